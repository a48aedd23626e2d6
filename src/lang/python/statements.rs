//! Statements: control flow, assignments and imports.

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, Expr, Pattern, Stmt};

use super::containers::takes_from_context;
use super::guards::Excused;
use super::lower::{Lowering, last_name, span, string_of};
use super::origins::Origin;
use crate::lang::facts::{
    Def, DefKind, Doubt, ExprId, Flags, KeyUse, Marks, Namespaces, Node, ScopeId, ScopeKind, Span,
};
use crate::lang::notes::Topic;

const TYPING_MODULES: [&str; 3] = ["typing", "typing_extensions", "collections.abc"];
/// Magics that define no name.
const PLAIN_MAGICS: [&str; 8] = ["matplotlib", "pip", "conda", "load_ext", "autoreload", "config", "cd", "env"];

impl<'a> Lowering<'a> {
    pub fn body(&mut self, body: &'a [Stmt]) {
        let (outer, outer_end) = (self.excused, self.suite_end);
        self.suite_end = body.last().map_or(0, |last| span(last).end);
        for statement in body {
            self.nested(|this| {
                this.statement_end = span(statement).end;
                this.statement(statement);
                ExprId::UNKNOWN
            });
        }
        (self.excused, self.suite_end) = (outer, outer_end);
    }

    fn statement(&mut self, statement: &'a Stmt) {
        match statement {
            Stmt::FunctionDef(function) => self.function(function),
            Stmt::ClassDef(class) => self.class(class),
            Stmt::Import(import) => import.names.iter().for_each(|alias| self.import(alias)),
            Stmt::ImportFrom(import) => self.import_from(import),
            Stmt::Assign(assignment) => self.assignment(assignment),
            Stmt::AnnAssign(assignment) => self.annotated_assignment(assignment),
            Stmt::AugAssign(assignment) => {
                self.note_exports(&assignment.target, &assignment.value);
                self.notice_refill(&assignment.target);
                self.value(&assignment.target);
                self.value(&assignment.value);
            }
            Stmt::TypeAlias(alias) => {
                self.type_parameters(alias.type_params.as_deref());
                let value = self.annotation(&alias.value);
                self.bind(Def {
                    value: Some(value),
                    ..Def::new(last_name(&alias.name), DefKind::Alias, span(&*alias.name))
                });
            }
            Stmt::Return(ast::StmtReturn { value, .. }) => {
                let value = value.as_ref().map(|value| self.returned_value(value));
                self.frame.returned.extend(value);
            }
            Stmt::Delete(ast::StmtDelete { targets, .. }) => self.values(targets),
            Stmt::For(each) => self.in_loop(statement, |this| {
                let item = this.iterate(&each.iter, each.is_async);
                this.assign(&each.target, item);
                this.settle_assignment(&each.target, each.body.last().map_or(0, |last| span(last).end));
                this.body(&each.body);
                this.body(&each.orelse);
            }),
            Stmt::While(repeat) => self.in_loop(statement, |this| {
                this.value(&repeat.test);
                this.body(&repeat.body);
                this.body(&repeat.orelse);
            }),
            Stmt::If(branches) => self.branches(branches),
            Stmt::With(with) => self.with(with),
            Stmt::Try(attempt) => self.attempt(attempt),
            Stmt::Match(choice) => {
                self.value(&choice.subject);
                self.narrow(&choice.subject);
                for case in &choice.cases {
                    self.statement_end = span(&case.pattern).start;
                    Patterns(self).visit_pattern(&case.pattern);
                    self.values(case.guard.as_deref());
                    self.body(&case.body);
                }
            }
            Stmt::Raise(raise) => self.values(raise.exc.as_deref().into_iter().chain(raise.cause.as_deref())),
            Stmt::Assert(check) => {
                self.values([&*check.test].into_iter().chain(check.msg.as_deref()));
                self.assume(&check.test, true, Span { start: span(check).end, end: self.suite_end });
            }
            Stmt::Global(global) => self.redirect(&global.names, Some(ScopeId::FILE)),
            Stmt::Nonlocal(nonlocal) => {
                let outer =
                    self.out.outward(self.out.scope).skip(1).find(|&scope| self.out[scope].kind == ScopeKind::Function);
                self.nonlocals.extend(nonlocal.names.iter().map(ast::Identifier::as_str));
                self.redirect(&nonlocal.names, outer);
            }
            Stmt::Expr(ast::StmtExpr { value, .. }) => self.expression_statement(value),
            Stmt::IpyEscapeCommand(magic) => {
                let is_plain =
                    !magic.kind.is_magic() || PLAIN_MAGICS.iter().any(|plain| magic.value.starts_with(plain));
                let names_output = magic.value.starts_with("capture ")
                    || magic.value.contains(" -o")
                    || magic.value.contains("--out")
                    || magic.value.contains("<<");
                let is_closed =
                    (magic.kind == ast::IpyEscapeKind::Magic2 && !names_output) || magic.value.starts_with("timeit");
                if !is_plain && !is_closed {
                    self.out.doubt(ScopeId::FILE, Doubt::DYNAMIC);
                }
            }
            Stmt::Pass(_) | Stmt::Break(_) | Stmt::Continue(_) => {}
        }
    }

    fn expression_statement(&mut self, value: &'a Expr) {
        let method =
            value.as_call_expr().and_then(|call| Some((call.func.as_attribute_expr()?, call.arguments.args.first()?)));
        if let Some((method, argument)) = method {
            self.note_exports(&method.value, argument);
            if matches!(last_name(&method.value), "meta_path" | "__path__") {
                self.out.note(Topic::RewiresImports, "");
            }
        }
        match value {
            Expr::StringLiteral(_) | Expr::EllipsisLiteral(_) => {}
            Expr::Call(call) if self.is_library => self.notice_call(call, ExprId::UNKNOWN),
            _ => self.values([value]),
        }
    }

    fn redirect(&mut self, names: &'a [ast::Identifier], scope: Option<ScopeId>) {
        self.frame.redirected.extend(names.iter().filter_map(|name| Some((name.as_str(), scope?))));
    }

    fn in_loop(&mut self, statement: &Stmt, lower: impl FnOnce(&mut Self)) {
        let outer = (self.frame.loop_start, self.frame.innermost_loop.replace(span(statement).start));
        self.frame.loop_start.get_or_insert(span(statement).start);
        let outer_start = std::mem::replace(&mut self.tests.loop_start, span(statement).start);
        lower(self);
        self.tests.loop_start = outer_start;
        (self.frame.loop_start, self.frame.innermost_loop) = outer;
    }

    fn branches(&mut self, branches: &'a ast::StmtIf) {
        let rest = branches.elif_else_clauses.iter().map(|clause| (clause.test.as_ref(), &clause.body));
        let (outer, was_hidden) = (self.excused, self.is_hidden_from_checkers);
        let mut leaves_early = false;
        for (test, body) in [(Some(&*branches.test), &branches.body)].into_iter().chain(rest) {
            let decision = test.and_then(|test| self.decide(test));
            if decision == Some(false) {
                continue;
            }
            let condition = test.map_or("", |test| self.source(test));
            if !self.is_library {
                self.statement_end = test.map_or(0, |test| span(test).start);
                self.values(test);
                if test.is_some_and(|test| self.tests_version(test)) {
                    self.excused = Excused::ALL;
                    leaves_early |= body.last().is_some_and(|last| {
                        last.is_return_stmt() || last.is_raise_stmt() || self.source(last).contains("skip")
                    });
                }
            }
            let is_for_checkers = condition.ends_with("TYPE_CHECKING");
            let around = self.is_hidden_from_checkers;
            self.is_hidden_from_checkers |= is_for_checkers && condition.starts_with("not ");
            let was_for_checkers = self.is_for_checkers;
            self.is_for_checkers |= is_for_checkers && !condition.starts_with("not ");
            let (start, end) = (test.map_or(0, |test| span(test).end), body.last().map_or(0, |last| span(last).end));
            test.into_iter().for_each(|test| self.assume(test, true, Span { start, end }));
            self.body(body);
            test.into_iter().for_each(|test| self.assume(test, false, Span { start: end, end: span(branches).end }));
            self.is_for_checkers = was_for_checkers;
            self.is_hidden_from_checkers = around || (is_for_checkers && !condition.starts_with("not "));
            if decision == Some(true) {
                break;
            }
        }
        self.is_hidden_from_checkers = was_hidden;
        self.assume_after(branches);
        // What follows a version test that returns runs only on the other versions. `body` ends the excuse.
        self.excused = if leaves_early && self.scope_kind() == ScopeKind::Function { Excused::ALL } else { outer };
    }

    fn with(&mut self, with: &'a ast::StmtWith) {
        let mut excused = self.excused;
        for item in &with.items {
            let manager = self.value(&item.context_expr);
            excused = excused.expecting(&item.context_expr);
            if let Some(target) = &item.optional_vars {
                let entered = self.out.synthetic_call(manager, if with.is_async { "__aenter__" } else { "__enter__" });
                let entered = if with.is_async { self.out.wrap(entered, Node::Await) } else { entered };
                self.statement_end = span(item).end;
                self.assign(target, entered);
                self.settle_assignment(target, span(with).end);
            }
        }
        self.with_excused(excused, |this| this.body(&with.body));
    }

    fn attempt(&mut self, attempt: &'a ast::StmtTry) {
        let handlers = || attempt.handlers.iter().map(|ast::ExceptHandler::ExceptHandler(handler)| handler);
        // One plain statement under a bare `except` is a probe.
        let is_probe = attempt.body.len() == 1 && !self.source(&attempt.body[0]).contains('(');
        let excused = handlers().fold(self.excused, |excused, handler| match &handler.type_ {
            Some(caught) if !is_probe || last_name(caught) != "Exception" => excused.catching(caught),
            _ if is_probe => Excused::ALL,
            _ => Excused { imports: true, ..excused },
        });
        self.with_excused(excused, |this| this.body(&attempt.body));
        for handler in handlers() {
            let caught = handler.type_.as_ref().map_or(ExprId::UNKNOWN, |caught| self.caught(caught));
            if let Some(name) = &handler.name {
                self.statement_end = span(name).end;
                let value = self.out.instance(caught);
                self.bind_variable(name, span(name), value);
            }
            // The fallback for a missing name is written for another version.
            let falls_back = handler.type_.as_ref().map(|caught| Excused::default().catching(caught));
            let is_fallback = falls_back.is_some_and(|caught| caught.names || caught.members || caught.imports)
                && attempt.body.len() == 1;
            let is_specific = handler.type_.as_ref().is_some_and(|caught| !last_name(caught).ends_with("Exception"));
            let imports_first = attempt.body.iter().any(|first| first.is_import_stmt() || first.is_import_from_stmt());
            let excused = if is_fallback && is_specific && (is_probe || imports_first) {
                Excused::ALL
            } else {
                Excused { imports: self.excused.imports || imports_first, ..self.excused }
            };
            self.with_excused(excused, |this| this.body(&handler.body));
        }
        self.body(&attempt.orelse);
        self.body(&attempt.finalbody);
    }

    /// `Exception` says too little about what was caught to hold its attributes to.
    fn caught(&mut self, caught: &'a Expr) -> ExprId {
        match caught {
            Expr::Tuple(all) => {
                let classes = all.iter().map(|class| self.caught(class)).collect();
                self.out.union(classes)
            }
            _ => Some(self.value(caught))
                .filter(|_| !matches!(last_name(caught), "Exception" | "BaseException"))
                .unwrap_or(ExprId::UNKNOWN),
        }
    }

    fn assignment(&mut self, assignment: &'a ast::StmtAssign) {
        if let [Expr::Name(target)] = &assignment.targets[..] {
            self.note_exports(&assignment.targets[0], &assignment.value);
            if self.is_this_module(&assignment.value) || last_name(&assignment.value) == "getmodule" {
                self.namespaces.push(target.id.clone());
            }
            if self.is_library && self.out.scope == ScopeId::FILE {
                self.tables.insert(&target.id, &assignment.value);
            }
            if self.special_assignment(target, &assignment.value) {
                return;
            }
        }
        let is_wanted =
            !self.is_library || self.scope_kind() != ScopeKind::Function || self.is_plain(&assignment.value);
        let value = if is_wanted { self.value(&assignment.value) } else { ExprId::UNKNOWN };
        for target in &assignment.targets {
            let first = self.out.defs.len();
            self.assign(target, value);
            self.settle_assignment(target, self.suite_end);
            if let Some(def) = self.out.defs.built().get_mut(first).filter(|_| target.is_name_expr()) {
                def.extent = span(assignment);
                def.set_field(super::records::field(None, Some(&assignment.value), self.text));
            }
        }
    }

    /// In a library's method, only what needs no local variable is followed.
    fn is_plain(&self, value: &Expr) -> bool {
        let constructs = value.is_call_expr() && last_name(value).starts_with(char::is_uppercase);
        constructs || value.is_literal_expr() || value.is_list_expr() || value.is_dict_expr()
    }

    fn annotated_assignment(&mut self, assignment: &'a ast::StmtAnnAssign) {
        let ast::StmtAnnAssign { target, annotation, value, .. } = assignment;
        if self.is_library && self.scope_kind() == ScopeKind::Function && target.is_name_expr() {
            return;
        }
        if let (Expr::Name(name), Some(value)) = (&**target, value) {
            self.note_exports(target, value);
            if self.source(&**annotation).trim_matches(['"', '\'']).ends_with("TypeAlias") {
                self.annotation(annotation);
                let value = Some(self.annotation(value));
                self.bind(Def { value, ..Def::new(&name.id, DefKind::Alias, span(name)) });
                return;
            }
        }
        let declared = self.annotation(annotation);
        let is_inferred = matches!(last_name(annotation), "Final" | "ClassVar");
        let is_wanted = !self.is_library || is_inferred;
        let lower = |value: &Expr| {
            let expected = if takes_from_context(value) { self.out.instance(declared) } else { ExprId::UNKNOWN };
            self.expected_value(value, expected, KeyUse::Written)
        };
        let assigned = value.as_deref().filter(|_| is_wanted).map_or(ExprId::UNKNOWN, lower);
        let first = self.out.defs.len();
        self.assign(target, assigned);
        let text = self.text;
        let is_overruled = value.as_deref().is_some_and(super::models::overrules_annotation);
        let is_local = self.scope_kind() == ScopeKind::Function;
        if let Some(def) = self.out.defs.built().get_mut(first) {
            def.extent = span(assignment);
            def.declared = (!is_inferred).then_some(if is_overruled { ExprId::UNKNOWN } else { declared });
            if value.is_none() && def.flags.has(Flags::STATIC) {
                def.visible_from = u32::MAX;
            }
            if !is_local {
                def.set_field(super::records::field(Some(annotation), value.as_deref(), text));
            }
        }
    }

    /// Binds the names in `target`, or notes the attribute that it sets.
    pub fn assign(&mut self, target: &Expr, value: ExprId) {
        match target {
            Expr::Name(name)
                if self.is_library && self.scope_kind() == ScopeKind::Function && self.frame.redirected.is_empty() =>
            {
                self.tests.may_be(name.id.to_string(), ExprId::UNKNOWN, span(name).start);
            }
            Expr::Name(name) => {
                if name.id == "__path__" {
                    self.out.note(Topic::RewiresImports, "");
                }
                self.bind_variable(&name.id, span(name), value);
            }
            Expr::Tuple(ast::ExprTuple { elts, .. }) | Expr::List(ast::ExprList { elts, .. }) => {
                let whole = if elts.iter().any(Expr::is_starred_expr) { ExprId::UNKNOWN } else { value };
                for (index, part) in elts.iter().enumerate() {
                    let item = self.out.item(whole, index);
                    self.nested(|this| {
                        this.assign(part, item);
                        item
                    });
                }
            }
            Expr::Starred(rest) => self.assign(&rest.value, ExprId::UNKNOWN),
            Expr::Attribute(attribute) => self.assign_attribute(attribute, value),
            Expr::Subscript(subscript) => {
                self.notice_store_into(&subscript.value);
                self.notice_refill(target);
                if self.source(subscript) == "sys.modules[__name__]" {
                    self.out.doubt(ScopeId::FILE, Doubt::DYNAMIC);
                }
                self.values([&*subscript.value, &*subscript.slice]);
            }
            other => self.values([other]),
        }
    }

    fn assign_attribute(&mut self, attribute: &ast::ExprAttribute, value: ExprId) {
        let name = attribute.attr.as_str();
        let is_own = attribute.value.as_name_expr().is_some_and(|object| Some(&*object.id) == self.frame.receiver);
        match self.frame.class.and_then(|class| self.out[class].body).filter(|_| is_own) {
            Some(body) => {
                let def = Def {
                    value: Some(value),
                    visible_from: u32::MAX,
                    ..Def::new(name, DefKind::Variable, span(&attribute.attr))
                };
                self.out.define_in(body, def);
            }
            None => {
                let owner = if self.is_library { ExprId::UNKNOWN } else { self.value(&attribute.value) };
                self.out.note_member_of(owner, name);
            }
        }
        if matches!(name, "__dict__" | "__class__") {
            self.open_up(&attribute.value);
        }
    }

    /// Notes what is put into `__all__`, if that is `list`. Each name listed there must exist.
    fn note_exports(&mut self, list: &Expr, added: &'a Expr) {
        if list.as_name_expr().is_none_or(|name| name.id != "__all__") || self.out.scope != ScopeId::FILE {
            return;
        }
        let items = match added {
            Expr::List(ast::ExprList { elts, .. }) | Expr::Tuple(ast::ExprTuple { elts, .. }) => elts,
            single => std::slice::from_ref(single),
        };
        let (names, is_complete) = self.exported.get_or_insert_with(|| (Default::default(), true));
        names.extend(items.iter().filter_map(string_of));
        *is_complete &= items.iter().all(Expr::is_string_literal_expr);
        // A package may list its submodules.
        let is_judged = !self.is_library && !self.is_package;
        for (name, item) in items.iter().filter_map(|item| Some((string_of(item)?, item))).filter(|_| is_judged) {
            let at = span(item);
            let listed = self.out.name(name, Span { start: at.start + 1, ..at }, Namespaces::ANY);
            self.quiet_if(self.excused.names, listed);
        }
    }

    fn module(&mut self, path: &str, at: Span) -> ExprId {
        let module = self.out.add(Node::Module(path.into()), at);
        self.quiet_if(self.excused.imports, module)
    }

    fn bind_import(&mut self, alias: &ast::Alias, name: &str, value: ExprId) {
        // A stub hands on only what it imports as itself.
        let is_private = self.is_stub && alias.asname.as_ref().is_none_or(|new| new.id != alias.name.id);
        let flags = if is_private { Flags::PRIVATE } else { Flags::default() };
        let at = span(alias.asname.as_ref().unwrap_or(&alias.name));
        if !self.is_library || self.scope_kind() != ScopeKind::Function {
            self.bind(Def { value: Some(value), flags, ..Def::new(name, DefKind::Import, at) });
        }
    }

    fn import(&mut self, alias: &'a ast::Alias) {
        let module = self.module(&alias.name, span(&alias.name));
        let (name, value) = match (&alias.asname, alias.name.split_once('.')) {
            (Some(name), _) => (name.as_str(), module),
            (None, None) => (alias.name.as_str(), module),
            (None, Some((top, _))) => (top, self.out.synthetic(Node::Module(top.into()))),
        };
        if TYPING_MODULES.contains(&alias.name.as_str()) {
            self.typing.insert(name, "");
        }
        self.origins.insert(name.into(), Origin::Import { module: &alias.name, name: "", is_relative: false });
        self.bind_import(alias, name, value);
    }

    fn import_from(&mut self, import: &'a ast::StmtImportFrom) {
        let dotted = import.module.as_ref().map_or("", |module| module.as_str());
        let path = ".".repeat(import.level as usize) + dotted;
        let module = self.module(&path, import.module.as_ref().map_or(span(import), span));
        for alias in &import.names {
            if alias.name.as_str() == "*" {
                let scope = self.out.scope;
                self.out[scope].wildcards.push(module);
                continue;
            }
            let name = alias.asname.as_ref().unwrap_or(&alias.name).as_str();
            if TYPING_MODULES.contains(&&*path) {
                self.typing.insert(name, &alias.name);
            }
            let origin = Origin::Import { module: dotted, name: &alias.name, is_relative: import.level > 0 };
            let earlier = self.origins.insert(name.into(), origin);
            let member = self.out.member(module, &alias.name, span(&alias.name), Namespaces::ANY);
            self.out.mark(member, Marks::IMPORTED);
            if self.is_for_checkers {
                self.out.mark(member, Marks::TYPE_ONLY);
            }
            self.quiet_if(self.excused.imports || path == "__future__", member);
            // `from .rounds import Round`, and `from rounds import Round` should that fail, are one class.
            let is_bound_here =
                || self.out.defs.iter().rfind(|def| def.name == name).is_some_and(|def| def.scope == self.out.scope);
            if !(self.excused.imports
                && earlier.is_some_and(|it| it.is_relative_spelling_of(origin))
                && is_bound_here())
            {
                self.bind_import(alias, name, member);
            }
        }
    }
}

struct Patterns<'l, 'a>(&'l mut Lowering<'a>);

impl<'a> Visitor<'a> for Patterns<'_, 'a> {
    fn visit_expr(&mut self, expr: &'a Expr) {
        self.0.value(expr);
    }

    fn visit_pattern(&mut self, pattern: &'a Pattern) {
        let captured = match pattern {
            Pattern::MatchAs(ast::PatternMatchAs { name, .. })
            | Pattern::MatchStar(ast::PatternMatchStar { name, .. }) => name,
            Pattern::MatchMapping(mapping) => &mapping.rest,
            _ => &None,
        };
        if let Some(name) = captured {
            self.0.bind_variable(name, span(name), ExprId::UNKNOWN);
        }
        visitor::walk_pattern(self, pattern);
    }
}
