//! Functions and lambdas: signatures, decorators and what they return.

use ruff_python_ast::{self as ast, Expr, Stmt};

use super::guards::Excused;
use super::lower::{Frame, Lowering, docstring, last_name, span};
use crate::lang::facts::{
    Def, DefId, DefKind, Detail, Doubt, ExprId, Flags, KeyUse, Namespaces, Node, Parameter, Passing, ScopeId,
    ScopeKind, Traits,
};
use crate::lang::notes::Topic;
use crate::lang::traits::{Decorator, FunctionTraits};

/// Standard decorators that change neither the arguments nor the result.
const TRANSPARENT: [&str; 11] = [
    "overload",
    "abstractmethod",
    "override",
    "final",
    "deprecated",
    "no_type_check",
    "lru_cache",
    "cache",
    "wraps",
    "type_check_only",
    "dataclass_transform",
];
const RECEIVERS: [&str; 7] = ["self", "cls", "_self", "__self", "__pydantic_self__", "klass", "this"];
/// Methods that set attributes by computed names without adding any.
const RESTORERS: [&str; 9] = [
    "__getattr__",
    "__setstate__",
    "__setattr__",
    "__copy__",
    "__deepcopy__",
    "copy",
    "__replace__",
    "__getstate__",
    "__delattr__",
];

impl<'a> Lowering<'a> {
    pub fn function(&mut self, function: &'a ast::StmtFunctionDef) {
        let name = function.name.as_str();
        let in_class = self.scope_kind() == ScopeKind::Class;
        if self.is_library && self.scope_kind() == ScopeKind::Function {
            // An inner function does not run as a part of the loop or the method that it is written in.
            let outer = (self.frame.loop_start.take(), self.frame.is_public_in_library);
            self.frame.is_public_in_library = !name.starts_with('_');
            self.body(&function.body);
            (self.frame.loop_start, self.frame.is_public_in_library) = outer;
            return;
        }
        self.notice_catch_all(function, in_class);
        self.notice_refusals(function);
        if self.is_hidden_from_checkers && in_class && name == "__getattr__" {
            return;
        }
        self.type_parameters(function.type_params.as_deref());
        let mut def = Def { extent: span(function), ..Def::new(name, DefKind::Function, span(&function.name)) };
        let mut detail = Detail {
            parameters: Some(signature(&function.parameters)),
            doc: docstring(&function.body),
            ..Detail::default()
        };
        def.flags = self.decorate(function, in_class, &mut detail);
        let declared = function.returns.as_ref().map(|returns| self.declared_result(function, returns));
        detail.guards = function.returns.as_ref().and_then(|returns| self.guarded_type(returns));
        let overload = has_decorator(function, "overload").then_some(name);
        let is_implementation =
            std::mem::replace(&mut self.last_overload, overload) == Some(name) && overload.is_none();
        let notice = self.removal_notice(function);
        detail.doc = notice.or(detail.doc);
        let is_implicit = in_class && matches!(name, "__new__" | "__init_subclass__" | "__class_getitem__");
        def.traits = Traits::Function(FunctionTraits {
            takes_class: is_implicit || has_decorator(function, "classmethod"),
            as_decorator: self.as_decorator(function),
            is_overload: overload.is_some(),
            has_vague_count: false,
            is_removed: notice.is_some(),
        });
        let id = self.bind(def);
        let is_conditional = function.decorator_list.iter().any(|decorator| self.tests_version(&decorator.expression));
        let excused = if is_conditional || self.excused == Excused::ALL { Excused::ALL } else { Excused::default() };
        let frame = self.with_excused(excused, |this| {
            let types = this.parameter_types(&function.parameters, overload.is_some());
            detail.parameters.iter_mut().flatten().zip(&types).for_each(|(parameter, it)| parameter.declared = *it);
            this.function_body(id, function, &types, declared)
        });
        detail.forwards = frame.forwards;
        let inferred = || if frame.yields || self.is_library { Vec::new() } else { frame.returned };
        detail.returns = match declared {
            // The overloads say what a call gives.
            _ if is_implementation => Some(self.out.synthetic(Node::Nothing)),
            _ if name == "__init__" => None,
            Some(declared) => Some(declared),
            None if !detail.decorators.is_empty()
                || function
                    .decorator_list
                    .iter()
                    .any(|given| last_name(&given.expression).ends_with("contextmanager")) =>
            {
                None
            }
            None => {
                let returned = inferred();
                let value = self.out.union(returned);
                Some(self.out.wrap(value, Node::TypeOf))
            }
        };
        if function.is_async && !frame.yields && !self.returns_async_iterator(function) {
            self.out[id].flags |= Flags::ASYNC;
        }
        self.out[id].detail = Some(Box::new(detail));
    }

    fn returns_async_iterator(&self, function: &ast::StmtFunctionDef) -> bool {
        function.returns.as_ref().is_some_and(|returns| {
            ["AsyncIter", "AsyncGenerator"].iter().any(|name| self.source(&**returns).contains(name))
        })
    }

    fn notice_catch_all(&mut self, function: &ast::StmtFunctionDef, in_class: bool) {
        let scope = self.out.scope;
        match function.name.as_str() {
            // It serves other modules alone: a bare name in this one never reaches it.
            "__getattr__" if scope == ScopeId::FILE => {
                let text = self.source(function);
                let compares = ["name == \"", "name == '", "name in {", "name in (", "name in ["]
                    .iter()
                    .any(|test| text.contains(test));
                let computes =
                    ["getattr(", "name.", "import_module", "name in _"].iter().any(|sign| text.contains(sign));
                let ends_in_refusal = function.body.last().is_some_and(Stmt::is_raise_stmt);
                self.out.note(Topic::Lazy, "");
                if compares && !computes && ends_in_refusal {
                    self.out.note(Topic::LazySpeltOut, "");
                }
            }
            "__getattr__" if in_class && !self.is_hidden_from_checkers => self.out.doubt(scope, Doubt::DYNAMIC),
            // Typeshed lists it for `object`, and for classes that merely implement it in C.
            "__getattribute__"
                if in_class && self.out[scope].owner.is_some_and(|class| self.out[class].name != "object") =>
            {
                self.out.doubt(scope, Doubt::DYNAMIC);
            }
            _ => {}
        }
    }

    fn decorate(&mut self, function: &'a ast::StmtFunctionDef, in_class: bool, detail: &mut Detail) -> Flags {
        let name = function.name.as_str();
        let takes_self = in_class && !has_decorator(function, "staticmethod");
        let mut flags = if takes_self { Flags::TAKES_SELF } else { Flags::default() };
        if matches!(name, "__init__" | "__new__") {
            flags |= Flags::CONSTRUCTOR;
        }
        for decorator in function.decorator_list.iter().map(|decorator| &decorator.expression) {
            let name = last_name(decorator);
            let is_known = TRANSPARENT.contains(&self.standard_name(decorator))
                || matches!(name, "classmethod" | "staticmethod" | "contextmanager" | "asynccontextmanager");
            let is_property =
                matches!(name, "property" | "cached_property" | "abstractproperty" | "setter" | "getter" | "deleter");
            if matches!(name, "classmethod" | "staticmethod") {
                flags |= Flags::STATIC;
            }
            if is_property {
                flags |= Flags::PROPERTY;
            }
            if is_property || is_known {
                self.values([decorator]);
                continue;
            }
            detail.decorators.push(self.value(decorator));
            flags |= Flags::ENTRY_POINT;
            // A decorator that is told a name, as for a renamed argument, may accept it in place of another.
            let given = self.source(decorator).split(['"', '\'']).skip(1).step_by(2);
            let names: Vec<&str> = given.filter(|text| !text.contains([' ', '.', '/'])).collect();
            if let Some(parameters) = detail.parameters.as_mut().filter(|_| !names.is_empty()) {
                parameters.iter_mut().for_each(|parameter| parameter.optional |= names.contains(&&*parameter.name));
                parameters.extend(names.iter().map(|&name| Parameter::new(name, Passing::Keyword, true)));
            }
        }
        flags
    }

    /// Whether it is a decorator that gives back what it was given, or makes one.
    fn as_decorator(&self, function: &ast::StmtFunctionDef) -> Decorator {
        let plain = |expr: &Expr| self.source(expr).replace([' ', '\n', '"', '\''], "");
        let is_same_function = |taken: &Expr, given: &Expr| {
            let given = plain(given);
            plain(taken) == given && !given.contains("...") && !given.ends_with("Callable") && given != "Any"
        };
        let first =
            function.parameters.iter_non_variadic_params().find(|first| !RECEIVERS.contains(&first.name().as_str()));
        let Some(returns) = function.returns.as_deref() else {
            let returned =
                function.body.last().and_then(|last| last.as_return_stmt()?.value.as_deref()?.as_name_expr());
            let gives_back = returned.zip(first).is_some_and(|(returned, first)| returned.id == first.name().id);
            let may_replace = |statement: &Stmt| {
                statement.is_if_stmt()
                    || statement.as_assign_stmt().is_some_and(|set| set.targets.iter().any(Expr::is_name_expr))
            };
            return if gives_back && !function.body.iter().any(may_replace) {
                Decorator::Preserves
            } else {
                Decorator::MayReplace
            };
        };
        // A wrapper that fills in a keyword changes the signature, whatever its annotations say.
        let edits = ["kwargs[", "kwargs.setdefault(", "kwargs.pop(", "kwargs.update("];
        if edits.iter().any(|edit| self.source(function).contains(edit)) {
            return Decorator::MayReplace;
        }
        let callable = returns.as_subscript_expr().filter(|made| last_name(&made.value) == "Callable");
        match callable.and_then(|made| made.slice.as_tuple_expr()).map(|made| &made.elts[..]) {
            _ if first.and_then(|first| first.annotation()).is_some_and(|taken| is_same_function(taken, returns)) => {
                Decorator::Preserves
            }
            Some([Expr::List(taken), given]) if taken.len() == 1 && is_same_function(&taken.elts[0], given) => {
                Decorator::MakesPreserver
            }
            // The usual name of an alias or a protocol for that shape.
            _ if last_name(returns).contains("Identity") => Decorator::MakesPreserver,
            _ => Decorator::MayReplace,
        }
    }

    fn declared_result(&mut self, function: &ast::StmtFunctionDef, returns: &Expr) -> ExprId {
        let declared = self.annotation(returns);
        let manager = match (has_decorator(function, "contextmanager"), has_decorator(function, "asynccontextmanager"))
        {
            (true, _) => "_GeneratorContextManager",
            (_, true) => "_AsyncGeneratorContextManager",
            _ => return declared,
        };
        let generator = self.out.instance(declared);
        let yielded = self.out.type_argument(generator, 0);
        let yielded = self.out.wrap(yielded, Node::TypeOf);
        let module = self.out.synthetic(Node::Module("contextlib".into()));
        let manager = self.out.synthetic_member(module, manager, Namespaces::ANY);
        self.out.apply(manager, vec![yielded])
    }

    fn function_body(
        &mut self,
        id: DefId,
        function: &'a ast::StmtFunctionDef,
        types: &[Option<ExprId>],
        result: Option<ExprId>,
    ) -> Frame<'a> {
        if self.is_stub && self.is_library {
            return Frame::default();
        }
        let (in_class, flags) = (self.scope_kind() == ScopeKind::Class, self.out[id].flags);
        let takes_class = self.out[id].function().takes_class;
        let first = function.parameters.iter_non_variadic_params().next().filter(|_| in_class);
        let receiver = first.filter(|first| {
            (takes_class || flags.has(Flags::TAKES_SELF))
                && (RECEIVERS.contains(&first.name().as_str()) || flags.has(Flags::CONSTRUCTOR))
        });
        let class = if in_class { self.out[self.out.scope].owner } else { self.frame.class };
        let is_hidden = |name: &&str| function.parameters.includes(name);
        let frame = Frame {
            class,
            receiver: if in_class {
                receiver.map(|receiver| receiver.name().as_str())
            } else {
                self.frame.receiver.filter(|name| !is_hidden(name))
            },
            expected_result: result.filter(|_| !self.is_library).map(|it| self.out.instance(it)).unwrap_or_default(),
            is_public_in_library: self.is_library && !function.name.starts_with('_'),
            parameters: Some(&function.parameters),
            is_restoring_state: RESTORERS.contains(&function.name.as_str()),
            ..Frame::default()
        };
        // `self: Any` only quietens a type checker. Any other annotation says what `self` is.
        let is_own_class =
            receiver.is_some_and(|receiver| receiver.annotation().is_none_or(|given| last_name(given) == "Any"));
        let scope = self.out.scope;
        let first_parameter = self.enter_function(id, &function.parameters, types);
        if let (Some(class), Some(parameter)) = (class, first_parameter.filter(|_| is_own_class)) {
            let class = self.out.synthetic(Node::Def(class));
            let this = self.out.wrap(class, Node::This);
            self.out[parameter].declared = None;
            // Without `classmethod`, a `cls` belongs to a metaclass or to a decorator that guard does not know.
            let instance = (!matches!(frame.receiver, Some("cls" | "klass"))).then_some(this);
            self.out[parameter].value = if takes_class { Some(self.out.wrap(this, Node::TypeOf)) } else { instance };
        }
        let outer = std::mem::replace(&mut self.frame, frame);
        let (outer_function, first_expr) = (self.tests.enter(span(function)), self.out.exprs.len());
        self.body(&function.body);
        self.frame.forwards = self.forwarded_to(function);
        if let Some(first) = first_parameter.filter(|_| scope == ScopeId::FILE) {
            self.learn_from_callers(function, first, first_expr);
        }
        self.tests.leave(outer_function);
        self.out.scope = scope;
        std::mem::replace(&mut self.frame, outer)
    }

    /// A library's `str` or `int` can only tell overloads apart.
    fn parameter_types(&mut self, parameters: &ast::Parameters, is_overload: bool) -> Vec<Option<ExprId>> {
        let mut lower = |annotation: &Expr| {
            let is_plain = || !self.source(annotation).replace("None", "").contains(char::is_uppercase);
            (!self.is_library || is_overload || !is_plain()).then(|| self.annotation(annotation))
        };
        parameters.iter().map(|parameter| lower(parameter.annotation()?)).collect()
    }

    /// Lowers defaults where the function stands, then enters it. Returns its first parameter.
    fn enter_function(&mut self, id: DefId, parameters: &ast::Parameters, types: &[Option<ExprId>]) -> Option<DefId> {
        let mut defs = Vec::new();
        for (index, parameter) in parameters.iter().enumerate().filter(|_| !self.is_library).collect::<Vec<_>>() {
            self.values(parameter.default());
            let declared = types.get(index).copied().flatten();
            let def = Def::new(parameter.name(), DefKind::Parameter, span(parameter.name()));
            let is = |variadic: &Option<Box<ast::Parameter>>| {
                variadic.as_ref().is_some_and(|variadic| variadic.name == *parameter.name())
            };
            defs.push(match (is(&parameters.vararg), is(&parameters.kwarg)) {
                (true, _) => Def { value: Some(self.literal("tuple")), ..def },
                (_, true) => Def { value: Some(self.literal("dict")), ..def },
                _ => Def { declared, ..def },
            });
        }
        self.out.enter_body(ScopeKind::Function, id);
        defs.into_iter().map(|def| self.out.define(def)).min()
    }

    pub fn lambda(&mut self, lambda: &ast::ExprLambda, expected: ExprId) -> ExprId {
        if self.is_library {
            return ExprId::UNKNOWN;
        }
        let none = ast::Parameters::default();
        let parameters = lambda.parameters.as_deref().unwrap_or(&none);
        let id = self.out.define(Def::new("", DefKind::Function, span(lambda)));
        let scope = self.out.scope;
        let first = self.enter_function(id, parameters, &[]).unwrap_or_default();
        // `lambda event, row=row: …` keeps a value, and is not given one.
        for (index, _) in
            parameters.posonlyargs.iter().chain(&parameters.args).enumerate().filter(|it| it.1.default.is_none())
        {
            self.out[DefId(first.0 + index as u32)].value = Some(self.out.parameter_of(expected, index));
        }
        let outer = self.tests.enter(span(lambda));
        let result = self.value(&lambda.body);
        self.tests.leave(outer);
        self.out.scope = scope;
        let returns = Some(self.out.wrap(result, Node::TypeOf));
        *self.out[id].detail_mut() = Detail { parameters: Some(signature(parameters)), returns, ..Detail::default() };
        self.out.synthetic(Node::Def(id))
    }

    /// `return self` gives the caller's own class.
    pub fn returned_value(&mut self, value: &Expr) -> ExprId {
        if self.is_library {
            return ExprId::UNKNOWN;
        }
        let lowered = self.expected_value(value, self.frame.expected_result, KeyUse::Written);
        if self.source(value) == "self" && self.frame.receiver == Some("self") {
            let own = self.out.synthetic(Node::SelfType);
            return self.out.instance(own);
        }
        lowered
    }
}

fn has_decorator(function: &ast::StmtFunctionDef, name: &str) -> bool {
    function.decorator_list.iter().any(|decorator| last_name(&decorator.expression) == name)
}

fn signature(parameters: &ast::Parameters) -> Vec<Parameter> {
    let plain = |passing| {
        move |given: &ast::ParameterWithDefault| Parameter::new(given.name(), passing, given.default.is_some())
    };
    let variadic = |passing| move |given: &ast::Parameter| Parameter::new(&given.name, passing, true);
    (parameters.posonlyargs.iter().map(plain(Passing::Position)))
        .chain(parameters.args.iter().map(plain(Passing::PositionOrKeyword)))
        .chain(parameters.vararg.as_deref().map(variadic(Passing::Rest)))
        .chain(parameters.kwonlyargs.iter().map(plain(Passing::Keyword)))
        .chain(parameters.kwarg.as_deref().map(variadic(Passing::KeywordRest)))
        .collect()
}
