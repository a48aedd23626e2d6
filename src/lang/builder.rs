//! What an extractor fills `Facts` with.

use std::ops::{Deref, DerefMut, Range};

use rustc_hash::FxHashSet;

use super::facts::{
    Arguments, Def, DefId, DefKind, Doubt, Excuse, Expr, ExprId, Facts, Marks, Name, Namespaces, Node, Problem, Scope,
    ScopeId, ScopeKind, Span, name_key,
};
use super::notes::{Note, Place, Topic};
use crate::project::text::words;
use crate::report::Rule;

/// Derefs to the facts so far, so rows can be changed by id. A scope's `defs` are filled in by `finish`.
pub struct Builder {
    facts: Facts,
    /// Where definitions go, and where names are looked up from.
    pub scope: ScopeId,
    /// Given to every expression added from now on.
    pub marks: Marks,
}

impl Deref for Builder {
    type Target = Facts;
    fn deref(&self) -> &Facts {
        &self.facts
    }
}

impl DerefMut for Builder {
    fn deref_mut(&mut self) -> &mut Facts {
        &mut self.facts
    }
}

impl Default for Builder {
    fn default() -> Self {
        let unknown = Expr { node: Node::Unknown, span: Span::default(), marks: Marks::QUIET };
        let facts = Facts { scopes: vec![Scope::default()], exprs: vec![unknown].into(), ..Facts::default() };
        Self { facts, scope: ScopeId::FILE, marks: Marks::default() }
    }
}

impl Builder {
    /// A new scope that is not entered.
    pub fn add_scope(&mut self, kind: ScopeKind, parent: Option<ScopeId>) -> ScopeId {
        self.scopes.push(Scope { kind, parent, ..Scope::default() });
        ScopeId(self.scopes.len() as u32 - 1)
    }

    /// Enters a new scope inside the present one.
    pub fn enter(&mut self, kind: ScopeKind) -> ScopeId {
        self.scope = self.add_scope(kind, Some(self.scope));
        self.scope
    }

    /// Enters the body of `owner`.
    pub fn enter_body(&mut self, kind: ScopeKind, owner: DefId) -> ScopeId {
        let body = self.enter(kind);
        self[body].owner = Some(owner);
        self[owner].body = Some(body);
        body
    }

    pub fn leave(&mut self) {
        self.scope = self[self.scope].parent.unwrap_or(ScopeId::FILE);
    }

    /// The innermost scope of this kind around the present one, or that one itself.
    pub fn enclosing(&self, kind: ScopeKind) -> Option<ScopeId> {
        self.outward(self.scope).find(|&scope| self[scope].kind == kind)
    }

    pub fn doubt(&mut self, scope: ScopeId, doubt: Doubt) {
        self[scope].doubt = self[scope].doubt.max(Some(doubt));
    }

    pub fn define(&mut self, def: Def) -> DefId {
        self.define_in(self.scope, def)
    }

    pub fn define_in(&mut self, scope: ScopeId, def: Def) -> DefId {
        self.defs.built().push(Def { scope, ..def });
        DefId(self.defs.len() as u32 - 1)
    }

    /// Defines `name` here as another name for `value`.
    pub fn import(&mut self, name: &str, span: impl Into<Span>, value: ExprId) -> DefId {
        self.define(Def { value: Some(value), ..Def::new(name, DefKind::Import, span) })
    }

    pub fn add(&mut self, node: Node, span: impl Into<Span>) -> ExprId {
        let marks = self.marks;
        self.exprs.built().push(Expr { node, span: span.into(), marks });
        ExprId(self.exprs.len() as u32 - 1)
    }

    /// A node that stands for no text of the file, and is never reported.
    pub fn synthetic(&mut self, node: Node) -> ExprId {
        let id = self.add(node, Span::default());
        self.mark(id, Marks::QUIET)
    }

    pub fn mark(&mut self, id: ExprId, marks: Marks) -> ExprId {
        self[id].marks |= marks;
        id
    }

    pub fn name(&mut self, name: &str, span: impl Into<Span>, spaces: Namespaces) -> ExprId {
        self.add(Node::Name { name: name.into(), scope: self.scope, spaces }, span)
    }

    pub fn member(&mut self, of: ExprId, name: &str, span: impl Into<Span>, spaces: Namespaces) -> ExprId {
        self.add(Node::Member { of, name: name.into(), spaces, scope: self.scope }, span)
    }

    /// Findings about the call point at the callee's name.
    pub fn call(&mut self, callee: ExprId, arguments: Arguments) -> ExprId {
        self.mark(callee, Marks::CALLED);
        self.add(Node::Call { callee, arguments: Box::new(arguments) }, self[callee].span)
    }

    /// A place for a call, so that its arguments can refer to it. `finish_call` fills it.
    pub fn start_call(&mut self) -> ExprId {
        self.add(Node::Unknown, Span::default())
    }

    pub fn finish_call(&mut self, call: ExprId, callee: ExprId, arguments: Arguments) -> ExprId {
        self.mark(callee, Marks::CALLED);
        // `new Box<Item>(1)` is reported at `Box`.
        if let (Node::Apply { of, .. }, true) = (&self[callee].node, self[callee].span == Span::default()) {
            self[callee].span = self[*of].span;
        }
        self[call].span = self[callee].span;
        self[call].node = Node::Call { callee, arguments: Box::new(arguments) };
        call
    }

    /// What `call` expects of the argument that is to follow those in `arguments`.
    pub fn expected(&mut self, call: ExprId, arguments: &Arguments) -> ExprId {
        self.wrap(call, |call| Node::Expected { call, argument: arguments.given.len() as u32 })
    }

    pub fn parameter_of(&mut self, function: ExprId, index: usize) -> ExprId {
        self.wrap(function, |function| Node::ParameterOf { function, index: index as u32 })
    }

    /// The literal `of` with its spelling, if that is short and plain enough to choose an overload or name a key.
    pub fn constant(&mut self, of: ExprId, spelling: &str) -> ExprId {
        const LONGEST: usize = 48;
        if spelling.len() > LONGEST || spelling.contains(char::is_whitespace) {
            return of;
        }
        self.synthetic(Node::Constant { of, spellings: [spelling.into()].into() })
    }

    /// A value of exactly the built-in type `class`, whose type arguments are those of these values.
    pub fn container(&mut self, class: &str, contents: &[ExprId]) -> ExprId {
        let types = contents.iter().map(|value| self.wrap(*value, Node::TypeOf)).collect();
        let class = self.builtin(class);
        let class = self.apply(class, types);
        self.wrap(class, Node::Literal)
    }

    /// What a method that the language calls by itself returns, as in a `with` or a `for`.
    pub fn synthetic_call(&mut self, of: ExprId, method: &str) -> ExprId {
        self.synthetic_call_with(of, method, Arguments::unknown())
    }

    pub fn synthetic_call_with(&mut self, of: ExprId, method: &str, arguments: Arguments) -> ExprId {
        if of == ExprId::UNKNOWN {
            return of;
        }
        let callee = self.synthetic_member(of, method, Namespaces::ANY);
        self.synthetic(Node::Call { callee, arguments: Box::new(arguments) })
    }

    /// A value of exactly the built-in type `name`.
    pub fn literal(&mut self, name: &str) -> ExprId {
        let class = self.synthetic(Node::Builtin(name.into()));
        self.synthetic(Node::Literal(class))
    }

    pub fn union(&mut self, parts: Vec<ExprId>) -> ExprId {
        match parts[..] {
            [only] => only,
            _ if parts.is_empty() || parts.contains(&ExprId::UNKNOWN) => ExprId::UNKNOWN,
            _ => self.synthetic(Node::Union(parts.into())),
        }
    }

    /// Notes that the file assigns a member of this name on some object, or tests for it.
    pub fn note_dynamic_member(&mut self, member: &str) {
        self.dynamic_members.push(member.into());
    }

    /// As `note_dynamic_member`, where the object is known.
    pub fn note_member_of(&mut self, owner: ExprId, member: &str) {
        self.dynamic_owners.push((member.into(), owner));
    }

    pub fn note(&mut self, topic: Topic, text: &str) {
        self.note_at(topic, text, Place::File);
    }

    pub fn note_at(&mut self, topic: Topic, text: &str, place: Place) {
        self.notes.push(Note { topic, text: text.into(), place });
    }

    pub fn syntax_error(&mut self, span: impl Into<Span>, symbol: &str, message: String) {
        self.problems.push(Problem {
            rule: Rule::SyntaxError,
            span: span.into(),
            symbol: symbol.into(),
            message,
            proved: true,
        });
    }

    /// Call it last, for a statement of `text` that was blanked out since it did not parse. Each of its words may be
    /// something that it defines: in the function, the class or else the file around it.
    pub fn note_unparsed(&mut self, text: &str, statement: Span) {
        let around = |kind: DefKind| {
            let holders = self.defs.iter().filter(|def| def.kind == kind && def.extent.contains(statement.start));
            holders.max_by_key(|def| def.extent.start).and_then(|def| def.body)
        };
        let (function, class) = (around(DefKind::Function), around(DefKind::Class));
        let code = &text[statement.range()];
        let names: FxHashSet<&str> = words(code).collect();
        let home = function.filter(|_| !names.contains("global")).unwrap_or(ScopeId::FILE);
        for (name, scope) in
            names.iter().flat_map(|name| class.into_iter().chain([home]).map(move |scope| (name, scope)))
        {
            self.define_in(scope, Def::new(name, DefKind::Import, Span { end: statement.start, ..statement }));
        }
        if names.contains("import") && code.contains('*') {
            self.doubt(home, Doubt::Silent(Excuse::Unparsed));
        }
        self.unparsed.push(statement);
    }

    /// Call it last, for a file of which no part can be trusted: what did not parse may have defined anything, and
    /// what was recovered may mean something else.
    pub fn give_up(&mut self, text: &str) {
        self.scopes.iter_mut().for_each(|scope| scope.doubt = Some(Doubt::Silent(Excuse::Unparsed)));
        self.exprs.built().iter_mut().for_each(|expr| expr.marks |= Marks::QUIET);
        self.unparsed = vec![Span::from(0..text.trim_end().len())];
    }

    /// `a.b.c` for a chain of a name and its members.
    pub fn path_of(&self, id: ExprId) -> Option<String> {
        match &self[id].node {
            Node::Name { name, .. } => Some(name.to_string()),
            Node::Member { of, name, .. } => Some(self.path_of(*of)? + "." + name),
            Node::This(_) => Some("this".into()),
            _ => None,
        }
    }

    /// Makes the value of these paths unknown in a run of expressions, such as a function that tests their types.
    pub fn mark_narrowed(&mut self, paths: &FxHashSet<String>, exprs: Range<usize>) {
        let last_names: FxHashSet<&str> = paths.iter().filter_map(|path| path.rsplit('.').next()).collect();
        for id in exprs.take_while(|_| !paths.is_empty()).map(|index| ExprId(index as u32)) {
            let may_match = self[id].name().is_none_or(|name| last_names.contains(name));
            if may_match && self.path_of(id).is_some_and(|path| paths.contains(&path)) {
                self.mark(id, Marks::OPAQUE);
            }
        }
    }

    pub fn finish(self) -> Facts {
        let mut facts = self.facts;
        let Facts { scopes, defs, dynamic_members, dynamic_owners, .. } = &mut facts;
        for (index, def) in defs.iter().enumerate().filter(|(_, def)| !def.name.is_empty()) {
            scopes[def.scope.0 as usize].defs.push(DefId(index as u32));
        }
        for scope in scopes {
            let name = |id: &DefId| defs[id.0 as usize].name.as_str();
            let mut keyed: Vec<_> = scope.defs.iter().map(|id| (name_key(name(id)), name(id), *id)).collect();
            keyed.sort_unstable();
            (scope.keys, scope.defs) = keyed.into_iter().map(|(key, _, id)| (key, id)).unzip();
        }
        let of_any: FxHashSet<Name> = dynamic_members.iter().cloned().collect();
        dynamic_owners.retain(|(name, _)| !of_any.contains(name));
        dynamic_owners.sort_unstable();
        dynamic_members.extend(dynamic_owners.iter().map(|(name, _)| name.clone()));
        dynamic_members.sort_unstable();
        dynamic_members.dedup();
        facts.exprs.built().shrink_to_fit();
        facts.defs.built().shrink_to_fit();
        facts
    }
}
