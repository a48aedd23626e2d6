//! Lowers a C# file's usings, namespaces and types.

use super::namespaces::{GLOBAL, joined, prefixes};
use super::{GLOBAL_USINGS, directives};
use crate::lang::facts::{
    Def, DefId, DefKind, Doubt, Excuse, ExprId, Facts, Flags, Marks, Namespaces, Node, ScopeId, ScopeKind,
};
use crate::lang::notes::{Place, Topic};
use crate::lang::{Builder, CONSTRUCTOR, Source};
use crate::project::Lang;
use crate::syntax::Refusal;
use crate::syntax::cst::{Parsed, Syntax};

#[derive(Default)]
pub struct Lowering {
    pub out: Builder,
    /// The present namespace, and the scope that holds what this file adds to it. Names are not looked up there, but
    /// through the namespace, since other files may hold more parts of a class.
    namespace: String,
    pub home: ScopeId,
    /// Where the `using` directives of the present namespace go.
    usings: ScopeId,
    /// The classes around the present place, outermost first.
    pub classes: Vec<ExprId>,
    /// What stands before the `?.` that is being lowered.
    pub tested: ExprId,
    directives: Vec<u32>,
}

pub fn extract(source: &Source) -> Result<Facts, Refusal> {
    let flat = directives::flatten(source.text);
    let parsed = match flat.as_ref().map(|flat| Parsed::new(Lang::CSharp, &flat.text)).transpose()? {
        Some(parsed) if !parsed.root().has_error() => parsed,
        _ => Parsed::completed(Lang::CSharp, source.text, &[["", "\n;"], ["class _ {", "\n}"]])?,
    };
    let directives = flat.as_ref().map(|flat| flat.directives.clone()).unwrap_or_default();
    let (mut lowering, root) = (Lowering { directives, ..Lowering::default() }, parsed.root());
    let shared = lowering.out.add_scope(ScopeKind::Block, None);
    debug_assert_eq!(shared, GLOBAL_USINGS);
    lowering.out.scope = lowering.out.add_scope(ScopeKind::Block, None);
    lowering.enter_namespace("");
    lowering.top_level(root);
    let mut out = lowering.out;
    out.mark_within(flat.as_ref().map_or(&[], |flat| &flat.conditional), Marks::DOUBTFUL);
    out.excuse_unparsed(root);
    root.descendants().filter(|node| node.is("preproc_else")).for_each(|skipped| out.note_unread(skipped));
    Ok(out.finish())
}

pub fn identifier(node: Syntax<'_>) -> &str {
    node.text().trim_start_matches('@')
}

pub fn has_modifier(node: Syntax, word: &str) -> bool {
    node.children().any(|child| child.is("modifier") && child.text() == word)
}

fn dotted(node: Syntax) -> String {
    let parts = node.descendants().filter(|part| part.is("identifier") && part.role() != "alias");
    parts.map(identifier).collect::<Vec<_>>().join(".")
}

impl Lowering {
    /// Whether an `#if` stands in a list, which then holds the items of every branch.
    pub fn has_branches(&self, list: Syntax) -> bool {
        let first = self.directives.partition_point(|start| *start < list.span().start);
        self.directives.get(first).is_some_and(|start| list.span().contains(*start))
    }

    fn open(&mut self, scope: ScopeId, namespace: &str) {
        let module = self.out.synthetic(Node::Module(format!("{GLOBAL}{namespace}").into()));
        self.out[scope].wildcards.push(module);
    }

    /// A namespace's own members come first, then its usings, then the namespaces around it.
    fn enter_namespace(&mut self, name: &str) {
        let whole = joined(&self.namespace, name);
        for outer in prefixes(&whole).filter(|it| it.len() > self.namespace.len() && *it != whole).collect::<Vec<_>>() {
            let scope = self.out.enter(ScopeKind::Block);
            self.open(scope, outer);
        }
        self.usings = self.out.enter(ScopeKind::Block);
        let scope = self.out.enter(ScopeKind::Block);
        self.open(scope, &whole);
        self.home = if whole.is_empty() { ScopeId::FILE } else { self.out.add_scope(ScopeKind::Module, None) };
        self.out.note_at(Topic::Package, &whole, Place::Scope(self.home));
        self.namespace = whole;
    }

    fn top_level(&mut self, list: Syntax) {
        let (statements, declarations): (Vec<_>, Vec<_>) = list.children().partition(|it| it.is("global_statement"));
        for node in declarations {
            match node.kind() {
                "using_directive" => self.using(node),
                "namespace_declaration" | "file_scoped_namespace_declaration" => {
                    let outer = (self.namespace.clone(), self.home, self.usings, self.out.scope);
                    self.enter_namespace(&dotted(node.field("name")));
                    self.top_level(node.field("body").present().unwrap_or(node));
                    (self.namespace, self.home, self.usings, self.out.scope) = outer;
                }
                _ if node.role() != "name" => self.member(node),
                _ => {}
            }
        }
        if let Some(first) = statements.first() {
            self.out.enter(ScopeKind::Function);
            self.out.local_named("args", first.span(), ExprId::UNKNOWN, 0);
            statements.into_iter().for_each(|statement| _ = self.expression(statement));
            self.out.leave();
        }
    }

    fn using(&mut self, node: Syntax) {
        let (target, alias, is_global) = (node.last(), node.field("name"), node.has("global"));
        let scope = if is_global { GLOBAL_USINGS } else { self.usings };
        if !alias.exists() && !node.has("static") {
            let namespace = dotted(target);
            let module = self.out.add(Node::Module(namespace.as_str().into()), target);
            self.out[scope].wildcards.push(module);
            return self.out.note(if is_global { Topic::GlobalUsing } else { Topic::Includes }, &namespace);
        }
        // One `using` does not see another of the same namespace.
        let (outer, inner) = (self.out[self.usings].parent, self.out.scope);
        self.out.scope = self.out.add_scope(ScopeKind::Block, outer);
        self.open(self.out.scope, &self.namespace.clone());
        let value = self.type_of(target);
        self.out.scope = inner;
        if alias.exists() {
            let def = Def {
                spaces: Namespaces::TYPE,
                value: Some(value),
                ..Def::new(identifier(alias), DefKind::Import, alias)
            };
            self.out.define_in(scope, Def { flags: Flags::PRIVATE, ..def });
        } else {
            self.out[scope].wildcards.push(value);
            // It brings that class's extension methods too, which guard keeps by namespace.
            let namespace = dotted(target.field("qualifier"));
            self.out.note(Topic::StaticWildcard, &namespace);
        }
    }

    /// The definition that `node` makes, in the present class or namespace.
    pub fn define(&mut self, node: Syntax, name: Syntax, kind: DefKind, spaces: Namespaces) -> DefId {
        let mut def = Def { name: identifier(name).into(), spaces, ..Def::written(name, kind, node) };
        let is_member = self.out[self.out.scope].kind == ScopeKind::Class;
        let modifiers = [
            (Flags::STATIC, has_modifier(node, "static") || has_modifier(node, "const")),
            (
                Flags::EXPORTED,
                has_modifier(node, "public")
                    || has_modifier(node, "protected")
                    || node.parent().parent().is("interface_declaration"),
            ),
            (Flags::PRIVATE, is_member && has_modifier(node, "private")),
            (Flags::ENTRY_POINT, node.has("attribute_list") || has_modifier(node, "override") || def.name == "Main"),
        ];
        def.flags = modifiers.into_iter().filter(|(_, applies)| *applies).fold(def.flags, |all, (flag, _)| all | flag);
        // `void IDisposable.Dispose()` is reached through the interface alone.
        if node.has("explicit_interface_specifier") {
            def.name = Default::default();
        }
        let is_top_level = !is_member && !self.out.is_in_function(self.out.scope);
        self.out.define_in(if is_top_level { self.home } else { self.out.scope }, def)
    }

    pub fn class(&mut self, node: Syntax) {
        let name = node.field("name");
        let class = self.define(node, name, DefKind::Class, Namespaces::TYPE);
        let is_partial = has_modifier(node, "partial");
        if node.is("interface_declaration") {
            self.out[class].flags |= Flags::INTERFACE;
        }
        self.attributes(node);
        self.out.enter(ScopeKind::Block);
        self.type_parameters(class, node);
        let mut this = self.out.own_type(class);
        if is_partial {
            self.out[class].flags |= Flags::OPEN_CONSTRUCTOR;
            let parts = self.out.synthetic(Node::Name {
                name: identifier(name).into(),
                scope: self.out.scope,
                spaces: Namespaces::TYPE,
            });
            let arguments = self.out[class].detail().type_parameters.clone().into();
            this = self.out.synthetic(Node::Apply { of: parts, arguments });
        }
        let primary = node.child("parameter_list").present().map(|list| self.parameters(list));
        self.bases(class, node);
        let body = self.out.enter_body(ScopeKind::Class, class);
        self.out[body].receiver = Some(self.out.synthetic(Node::This(this)));
        // A source generator, or a compiler of XAML or Razor, may write another part.
        if is_partial || node.is("union_declaration") {
            self.out.doubt(body, Doubt::WarnIfNowhere(Excuse::Generated));
        }
        self.classes.push(this);
        let members = node.field("body");
        let is_struct = node.is("struct_declaration") || node.has("struct");
        let has_constructor =
            members.children().any(|it| it.is("constructor_declaration") && !has_modifier(it, "static"));
        if is_struct || (node.has("class") || node.has("record")) && primary.is_none() && !has_constructor {
            self.out.implicit_method(CONSTRUCTOR, Some(Vec::new()), this, Flags::CONSTRUCTOR);
        }
        if node.is("record_declaration") {
            for component in primary.iter().flatten() {
                self.out.implicit_field(&component.name, component.declared.unwrap_or_default(), Flags::default());
            }
            for method in ["Deconstruct", "PrintMembers"] {
                self.out.implicit_method(method, None, ExprId::UNKNOWN, Flags::default());
            }
            self.out.implicit_field("EqualityContract", ExprId::UNKNOWN, Flags::default());
        }
        if let Some(parameters) = primary {
            self.out.implicit_method(CONSTRUCTOR, Some(parameters), this, Flags::CONSTRUCTOR);
        }
        members.children().for_each(|member| self.member(member));
        self.classes.pop();
        self.out.leave();
        self.out.leave();
    }

    fn bases(&mut self, class: DefId, node: Syntax) {
        let mut bases = Vec::new();
        for (index, written) in node.child("base_list").children().enumerate() {
            let arguments = if written.is("argument_list") { written } else { written.child("argument_list") };
            self.expression(arguments);
            if written.is("argument_list") || node.is("enum_declaration") {
                continue;
            }
            let written = written.field("type").present().filter(|_| arguments.exists()).unwrap_or(written);
            let base = self.type_of(written);
            let base = if base == ExprId::UNKNOWN { self.out.synthetic(Node::Unknown) } else { base };
            // A class has no member of an interface that it does not spell out, so one that is not read hides nothing.
            let mut letters = written.field("name").present().unwrap_or(written).text().chars();
            let is_interface = index > 0
                || node.has("struct")
                || letters.next() == Some('I')
                    && letters.next().is_some_and(char::is_uppercase)
                    && letters.next().is_some_and(char::is_lowercase);
            bases.push(if is_interface { self.out.mark(base, Marks::TRAIT_BOUND) } else { base });
        }
        bases.extend(node.is("enum_declaration").then(|| self.out.builtin("System.Enum")));
        self.out[class].detail_mut().bases = bases;
    }

    pub fn delegate(&mut self, node: Syntax) {
        let class = self.define(node, node.field("name"), DefKind::Class, Namespaces::TYPE);
        self.out.enter(ScopeKind::Block);
        self.type_parameters(class, node);
        self.out[class].detail_mut().bases = vec![self.out.builtin("System.MulticastDelegate")];
        let (returns, parameters) = (self.type_of(node.field("type")), self.parameters(node.field("parameters")));
        self.out.enter_body(ScopeKind::Class, class);
        let invoke = self.out.implicit_method("Invoke", Some(parameters), returns, Flags::default());
        self.out.let_lambdas_implement(invoke);
        for method in ["BeginInvoke", "EndInvoke"] {
            self.out.implicit_method(method, None, ExprId::UNKNOWN, Flags::default());
        }
        self.out.leave();
        self.out.leave();
    }
}
