//! Calls: their arguments, and those calls whose result the language itself decides.

use ruff_python_ast::{self as ast, Expr};

use super::containers::{FILLERS, FILLING_FUNCTIONS, takes_from_context};
use super::guards::{Excused, expects_exception};
use super::lower::{Lowering, last_name, span, string_of};
use crate::lang::facts::{Arguments, Def, DefKind, Doubt, ExprId, KeyUse, Node, ScopeKind, Span};

/// Calls that make a class, whose members guard does not follow.
const CLASS_FACTORIES: [&str; 12] = [
    "namedtuple",
    "NamedTuple",
    "TypedDict",
    "NewType",
    "Enum",
    "IntEnum",
    "StrEnum",
    "Flag",
    "IntFlag",
    "make_dataclass",
    "new_class",
    "create_model",
];

impl Lowering<'_> {
    pub fn call(&mut self, call: &ast::ExprCall) -> ExprId {
        let (name, given) = (last_name(&call.func), &call.arguments);
        let callee = self.value(&call.func);
        let is_bare = call.func.is_name_expr();
        let id = self.out.start_call();
        let excused = if given.args.len() > 1 && expects_exception(name) { Excused::ALL } else { self.excused };
        let arguments = self.with_excused(excused, |this| this.arguments(call, id));
        let [first, second] = [0, 1].map(|position| arguments.positional().nth(position).unwrap_or_default());
        self.notice_call(call, first);
        self.notice_type_test(call, second);
        if !is_bare && FILLERS.contains(&name) {
            self.notice_refill(&call.func);
        }
        given
            .args
            .first()
            .filter(|_| FILLING_FUNCTIONS.contains(&name))
            .into_iter()
            .for_each(|it| self.notice_refill(it));
        let is_cast = self.typing_name(&call.func) == Some("cast");
        match (name, given.args.len(), self.frame.class.map(Node::Def)) {
            (_, 2, _) if is_cast => return self.out.instance(first),
            ("type", 1, _) if is_bare => return self.out.wrap(first, Node::TypeOf),
            ("super", 0, Some(class)) if is_bare => {
                let class = self.out.synthetic(class);
                return self.out.wrap(class, Node::Super);
            }
            ("super", 2, _) if is_bare => return self.out.wrap(first, Node::Super),
            ("type" | "super", ..) if is_bare => return ExprId::UNKNOWN,
            _ if CLASS_FACTORIES.contains(&name) && !self.is_own(&call.func) => return ExprId::UNKNOWN,
            _ => {}
        }
        let is_namespace = self.origin(&call.func).is_some() && self.standard_name(&call.func) == "SimpleNamespace";
        let known = if is_namespace { self.namespace(call, &arguments) } else { self.model_call(call, first) };
        self.out.finish_call(id, callee, arguments);
        // `__new__` and its kin are called in ways that their signatures do not show.
        self.quiet_if(self.excused.calls || (super::is_dunder(name) && name != "__init__"), id);
        known.unwrap_or(id)
    }

    fn arguments(&mut self, call: &ast::ExprCall, id: ExprId) -> Arguments {
        let mut arguments = Arguments::default();
        let is_about_classes = call.func.is_name_expr() && matches!(last_name(&call.func), "type" | "super");
        for (index, argument) in call.arguments.args.iter().enumerate() {
            let value = match index {
                0 if self.typing_name(&call.func) == Some("cast") => self.annotation(argument),
                0 if is_about_classes => self.value(argument),
                _ => self.argument(argument, if arguments.spreads { ExprId::UNKNOWN } else { id }, &arguments),
            };
            if argument.is_starred_expr() { arguments.spreads = true } else { arguments.push(value) }
        }
        for keyword in &call.arguments.keywords {
            let value =
                self.argument(&keyword.value, if keyword.arg.is_some() { id } else { ExprId::UNKNOWN }, &arguments);
            match &keyword.arg {
                Some(name) => arguments.push_keyword(name, span(name), value),
                None => arguments.spreads_keywords = true,
            }
        }
        arguments
    }

    fn argument(&mut self, argument: &Expr, call: ExprId, earlier: &Arguments) -> ExprId {
        if self.is_library {
            return ExprId::UNKNOWN;
        }
        let expected = if takes_from_context(argument) { self.out.expected(call, earlier) } else { ExprId::UNKNOWN };
        let value = self.expected_value(argument, expected, KeyUse::Argument);
        match string_of(argument).or(argument.is_boolean_literal_expr().then(|| self.source(argument))) {
            Some(spelling) => self.out.constant(value, spelling),
            None => value,
        }
    }

    /// `SimpleNamespace(db=Database())` has a `db`, and may be given more.
    fn namespace(&mut self, call: &ast::ExprCall, arguments: &Arguments) -> Option<ExprId> {
        let is_telling = |value: ExprId| value != ExprId::UNKNOWN && !matches!(self.out[value].node, Node::Nothing);
        let fields: Vec<_> = arguments
            .given
            .iter()
            .filter_map(|it| Some((it.keyword.as_ref()?, it.value)))
            .filter(|it| is_telling(it.1))
            .collect();
        fields.first()?;
        let def = self.out.define(Def::new("", DefKind::Class, span(call)));
        let body = self.out.enter_body(ScopeKind::Class, def);
        self.out.doubt(body, Doubt::DYNAMIC);
        for ((name, _), value) in fields {
            self.out.define(Def { value: Some(value), ..Def::new(name, DefKind::Variable, Span::default()) });
        }
        self.out.leave();
        let class = self.out.synthetic(Node::Def(def));
        Some(self.out.wrap(class, Node::Literal))
    }
}
