//! Expressions, as types.

use ruff_python_ast::{self as ast, Expr, Operator};
use ruff_python_parser::typing::parse_type_annotation;

use super::guards::Excused;
use super::lower::{Lowering, keyword, last_name, span, string_of};
use crate::lang::facts::{Def, DefKind, Detail, ExprId, Flags, Name, Namespaces, Node, Parameter, ScopeKind};

const BUILTIN_GENERICS: [&str; 6] = ["list", "dict", "set", "frozenset", "tuple", "type"];

impl Lowering<'_> {
    /// The name in `typing` that an expression stands for.
    pub fn typing_name<'e>(&'e self, expr: &'e Expr) -> Option<&'e str> {
        match expr {
            Expr::Name(name) if self.is_typing_stub => Some(&name.id),
            Expr::Name(name) => self.typing.get(&*name.id).copied(),
            Expr::Attribute(attribute) => {
                let module = attribute.value.as_name_expr()?;
                (self.typing.get(&*module.id) == Some(&"")).then(|| attribute.attr.as_str())
            }
            _ => None,
        }
    }

    /// Whether subscripting this gives a type, and not an item. Classes are told by their capital.
    pub fn names_generic(&self, base: &Expr) -> bool {
        let name = if base.is_call_expr() { "" } else { last_name(base).trim_start_matches('_') };
        let is_class_like = name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase);
        is_class_like
            || self.typing_name(base).is_some()
            || (base.is_name_expr() && BUILTIN_GENERICS[..4].contains(&name))
    }

    /// A type written where a value stands. Its strings may be keys, so they are not held to be names.
    pub fn type_in_value(&mut self, expr: &Expr) -> ExprId {
        let Expr::Subscript(subscript) = expr else { return self.annotation(expr) };
        // `Table[["rooms", "area"]]` and `Grid[1:, "x"]` take items.
        fn is_key(part: &Expr) -> bool {
            match part {
                Expr::List(ast::ExprList { elts, .. }) | Expr::Tuple(ast::ExprTuple { elts, .. }) => {
                    elts.iter().any(is_key)
                }
                _ => part.is_string_literal_expr() || part.is_slice_expr(),
            }
        }
        if self.typing_name(&subscript.value).is_some() || !is_key(&subscript.slice) {
            return self.annotation(expr);
        }
        self.values([&*subscript.value, &*subscript.slice]);
        ExprId::UNKNOWN
    }

    pub fn annotation(&mut self, expr: &Expr) -> ExprId {
        let key = self.is_library.then(|| (self.out.scope, self.source(expr)));
        if let Some(known) = key.and_then(|key| self.annotations.get(&key)) {
            return *known;
        }
        let lowered = self.nested(|this| this.lower_annotation(expr));
        self.annotations.extend(key.map(|key| (key, lowered)));
        lowered
    }

    fn lower_annotation(&mut self, expr: &Expr) -> ExprId {
        match expr {
            Expr::StringLiteral(quoted) => match parse_type_annotation(quoted, self.text) {
                Ok(parsed) if parsed.kind().is_simple() => self.annotation(parsed.expression()),
                _ => ExprId::UNKNOWN,
            },
            Expr::BinOp(union) if union.op == Operator::BitOr => {
                let parts = vec![self.annotation(&union.left), self.annotation(&union.right)];
                self.out.union(parts)
            }
            Expr::Subscript(subscript) => self.generic(subscript),
            Expr::Name(_) | Expr::Attribute(_) => {
                let named = self.value(expr);
                match (self.typing_name(expr), last_name(expr)) {
                    (Some("Self"), _) => self.out.synthetic(Node::SelfType),
                    (Some("LiteralString" | "Text"), _) => self.out.builtin("str"),
                    (Some("Any" | "Callable" | "Type"), _) | (_, "object" | "type") => ExprId::UNKNOWN,
                    // Typeshed's mark for "rarely None".
                    (_, "MaybeNone") => self.out.synthetic(Node::Nothing),
                    _ => self.alias_of_class(expr).unwrap_or(named),
                }
            }
            Expr::List(ast::ExprList { elts, .. }) | Expr::Tuple(ast::ExprTuple { elts, .. }) => {
                for item in elts {
                    self.annotation(item);
                }
                ExprId::UNKNOWN
            }
            Expr::NoneLiteral(_) => self.value(expr),
            other => {
                self.values([other]);
                ExprId::UNKNOWN
            }
        }
    }

    /// The class behind `typing.List` and its kin.
    fn alias_of_class(&mut self, expr: &Expr) -> Option<ExprId> {
        let in_collections = match self.typing_name(expr)? {
            name @ ("List" | "Dict" | "FrozenSet" | "Tuple") => {
                return Some(name.to_lowercase()).map(|class| self.out.builtin(&class));
            }
            "Set" if !self.text.contains("collections.abc") => return Some(self.out.builtin("set")),
            "Deque" => "deque",
            "DefaultDict" => "defaultdict",
            "OrderedDict" => "OrderedDict",
            "Counter" => "Counter",
            _ => return None,
        };
        let module = self.out.synthetic(Node::Module("collections".into()));
        Some(self.out.synthetic_member(module, in_collections, Namespaces::ANY))
    }

    fn generic(&mut self, subscript: &ast::ExprSubscript) -> ExprId {
        let base = &*subscript.value;
        let named = self.value(base);
        let given =
            subscript.slice.as_tuple_expr().map_or(std::slice::from_ref(&*subscript.slice), |tuple| &tuple.elts);
        let is_builtin = base.is_name_expr() && BUILTIN_GENERICS.contains(&last_name(base));
        let special = self.typing_name(base).map(str::to_owned);
        match special.as_deref().unwrap_or(last_name(base)) {
            "Literal" => {
                let (strings, others): (Vec<_>, Vec<_>) = given.iter().partition(|it| it.is_string_literal_expr());
                let mut values: Vec<ExprId> = others.into_iter().map(|other| self.other_literal(other)).collect();
                if !strings.is_empty() {
                    let (of, spellings) =
                        (self.literal("str"), strings.into_iter().filter_map(string_of).map(Name::from));
                    values.push(self.out.synthetic(Node::Constant { of, spellings: spellings.collect() }));
                }
                let value = self.out.union(values);
                return self.out.wrap(value, Node::TypeOf);
            }
            "Callable" if let ([taken, result], true) = (given, special.is_some()) => {
                return self.callable(taken, result);
            }
            "Annotated" => {
                self.values(given.iter().skip(1));
                return given.first().map_or(ExprId::UNKNOWN, |inner| self.annotation(inner));
            }
            _ => {}
        }
        // Libraries give strings in their own generics other meanings, such as shapes.
        let is_standard = special.is_some() || is_builtin;
        let argument = |this: &mut Self, argument: &Expr| {
            let excused = if !is_standard && argument.is_string_literal_expr() { Excused::ALL } else { this.excused };
            this.with_excused(excused, |this| this.annotation(argument))
        };
        let arguments: Vec<ExprId> = given.iter().map(|given| argument(self, given)).collect();
        let first = arguments.first().copied().unwrap_or(ExprId::UNKNOWN);
        match special.as_deref().or(is_builtin.then(|| last_name(base))) {
            Some("Optional" | "ClassVar" | "Final" | "Required" | "NotRequired" | "ReadOnly") => first,
            Some("Union") => self.out.union(arguments),
            Some("Type" | "type") => self.out.wrap(first, Node::TypeOf),
            Some("Tuple" | "tuple")
                if !given.iter().any(|item| item.is_ellipsis_literal_expr() || item.is_starred_expr()) =>
            {
                self.out.synthetic(Node::Tuple(arguments.into()))
            }
            Some("Callable" | "Unpack" | "TypeGuard" | "TypeIs") => ExprId::UNKNOWN,
            _ => {
                let class = self.alias_of_class(base).unwrap_or(named);
                self.out.apply(class, arguments)
            }
        }
    }

    /// A name here is another literal type, or a member of an enum.
    fn other_literal(&mut self, literal: &Expr) -> ExprId {
        let value = self.value(literal);
        match literal {
            Expr::NoneLiteral(_) => value,
            _ if literal.is_literal_expr() => {
                self.out.synthetic(Node::Constant { of: value, spellings: [self.source(literal).into()].into() })
            }
            _ => ExprId::UNKNOWN,
        }
    }

    /// What is passed for it may take more, so its calls are not judged.
    fn callable(&mut self, taken: &Expr, result: &Expr) -> ExprId {
        let parameters = match taken {
            Expr::List(list) => list
                .iter()
                .map(|it| Parameter { declared: Some(self.annotation(it)), ..Parameter::positional("") })
                .collect(),
            other => {
                self.annotation(other);
                vec![Parameter::rest("")]
            }
        };
        let (returns, guards) = (Some(self.annotation(result)), self.guarded_type(result));
        let detail = Some(Box::new(Detail { parameters: Some(parameters), returns, guards, ..Detail::default() }));
        let def =
            self.out.define(Def { flags: Flags::CONDITIONAL, detail, ..Def::new("", DefKind::Function, span(taken)) });
        let function = self.out.synthetic(Node::Def(def));
        self.out.wrap(function, Node::TypeOf)
    }

    /// `Cat` in `TypeGuard[Cat]`.
    pub fn guarded_type(&mut self, result: &Expr) -> Option<ExprId> {
        let guard = result
            .as_subscript_expr()
            .filter(|it| matches!(self.typing_name(&it.value), Some("TypeGuard" | "TypeIs")))?;
        Some(self.with_excused(Excused::ALL, |this| this.annotation(&guard.slice)))
    }

    /// The bound of `TypeVar("T", bound=Shape)`, or the choices of `TypeVar("T", str, bytes)`.
    pub fn bound_in(&mut self, call: &ast::ExprCall) -> Option<ExprId> {
        let given = call.arguments.args.iter().skip(1).chain(keyword(&call.arguments, "bound"));
        let types: Vec<ExprId> = self.with_excused(Excused::ALL, |this| given.map(|it| this.annotation(it)).collect());
        (!types.is_empty()).then(|| self.out.union(types))
    }

    /// Defines type parameters in the nearest scope that is no class, where signatures and bodies both see them.
    pub fn type_parameters(&mut self, parameters: Option<&ast::TypeParams>) -> Vec<ExprId> {
        let scope = self
            .out
            .outward(self.out.scope)
            .find(|&scope| self.out[scope].kind != ScopeKind::Class)
            .unwrap_or_default();
        let mut defined = Vec::new();
        for parameter in parameters.iter().flat_map(|parameters| parameters.iter()) {
            let def =
                self.out.define_in(scope, Def::new(parameter.name(), DefKind::TypeParameter, span(parameter.name())));
            defined.push(self.out.synthetic(Node::Def(def)));
            let bound = parameter.as_type_var().and_then(|variable| variable.bound.as_deref());
            self.out[def].declared = bound.map(|bound| self.annotation(bound));
            parameter.default().into_iter().for_each(|default| _ = self.annotation(default));
        }
        defined
    }
}
