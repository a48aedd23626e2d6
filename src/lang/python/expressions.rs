//! Expressions, as values.

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, Expr, Number, Operator};

use super::guards::{Excused, expects_exception};
use super::lower::{Lowering, last_name, span};
use crate::lang::facts::{Arguments, ExprId, Marks, Namespaces, Node, ScopeKind};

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
    pub fn value(&mut self, expr: &Expr) -> ExprId {
        self.nested(|this| this.lower_value(expr))
    }

    /// For what they mention. A library's are not judged, and so not needed.
    pub fn values<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) {
        for expr in exprs.into_iter().filter(|_| !self.is_library).collect::<Vec<_>>() {
            self.value(expr);
        }
    }

    fn lower_value(&mut self, expr: &Expr) -> ExprId {
        match expr {
            Expr::Name(name) => {
                let id = self.out.name(&name.id, span(name), Namespaces::ANY);
                self.reference(id, expr, self.excused.names)
            }
            Expr::Attribute(attribute) => {
                let of = self.value(&attribute.value);
                if attribute.attr.as_str() == "__class__" {
                    return self.out.wrap(of, Node::TypeOf);
                }
                let id = self.out.member(of, &attribute.attr, span(&attribute.attr), Namespaces::ANY);
                self.reference(id, expr, self.excused.members)
            }
            Expr::Call(call) => self.call(call),
            Expr::Subscript(subscript) if self.names_generic(&subscript.value) => self.type_in_value(expr),
            Expr::Subscript(subscript) => {
                let container = self.value(&subscript.value);
                self.values([&*subscript.slice]);
                if self.is_narrowed(expr) { ExprId::UNKNOWN } else { self.out.synthetic_call(container, "__getitem__") }
            }
            Expr::Await(awaited) => {
                let of = self.value(&awaited.value);
                self.out.wrap(of, Node::Await)
            }
            Expr::Named(named) => {
                let value = self.value(&named.value);
                let inner = self.out.scope;
                let outer = self.out.outward(inner).find(|&scope| self.out[scope].kind != ScopeKind::Block);
                self.out.scope = outer.unwrap_or(inner);
                let def = self.bind_variable(last_name(&named.target), span(&*named.target), value);
                self.out[def].visible_from = 0;
                self.out.scope = inner;
                value
            }
            Expr::If(choice) => {
                self.values([&*choice.test]);
                let excused = if self.tests_version(&choice.test) { Excused::ALL } else { self.excused };
                let branches =
                    self.with_excused(excused, |this| vec![this.value(&choice.body), this.value(&choice.orelse)]);
                self.out.union(branches)
            }
            Expr::BoolOp(chain) => {
                let outer = self.excused;
                let mut parts = Vec::new();
                for part in &chain.values {
                    parts.push(self.value(part));
                    if part.is_compare_expr() && self.tests_version(part) {
                        self.excused = Excused::ALL;
                    }
                }
                self.excused = outer;
                self.out.union(parts)
            }
            Expr::BinOp(operation) => {
                let left = self.value(&operation.left);
                self.value(&operation.right);
                match operation.op {
                    Operator::Mod | Operator::Add if operation.left.is_string_literal_expr() => left,
                    Operator::Div if operation.right.is_string_literal_expr() => {
                        self.out.synthetic_call(left, "__truediv__")
                    }
                    _ => ExprId::UNKNOWN,
                }
            }
            Expr::Lambda(lambda) => self.lambda(lambda),
            Expr::ListComp(list) => self.comprehension(&list.generators, [Some(&*list.elt)], Some("list")),
            Expr::SetComp(set) => self.comprehension(&set.generators, [Some(&*set.elt)], Some("set")),
            Expr::DictComp(dict) => {
                self.comprehension(&dict.generators, [dict.key.as_deref(), Some(&*dict.value)], Some("dict"))
            }
            Expr::Generator(generator) => self.comprehension(&generator.generators, [Some(&*generator.elt)], None),
            Expr::Tuple(tuple) if !self.is_library && !tuple.iter().any(Expr::is_starred_expr) => {
                let items = tuple.iter().map(|item| self.value(item)).collect();
                self.out.synthetic(Node::Tuple(items))
            }
            Expr::NoneLiteral(_) => self.out.synthetic(Node::Nothing),
            _ => self.plain_value(expr),
        }
    }

    /// An expression whose parts matter only for what they mention.
    fn plain_value(&mut self, expr: &Expr) -> ExprId {
        self.frame.yields |= expr.is_yield_expr() || expr.is_yield_from_expr();
        if let Expr::Compare(comparison) = expr {
            self.notice_comparison(comparison);
        }
        if !self.is_library {
            visitor::walk_expr(&mut Parts(self), expr);
        }
        let class = match expr {
            Expr::StringLiteral(_) | Expr::FString(_) => "str",
            Expr::BytesLiteral(_) => "bytes",
            Expr::BooleanLiteral(_) => "bool",
            Expr::NumberLiteral(ast::ExprNumberLiteral { value: Number::Int(_), .. }) => "int",
            Expr::NumberLiteral(ast::ExprNumberLiteral { value: Number::Float(_), .. }) => "float",
            Expr::List(_) => "list",
            Expr::Tuple(_) => "tuple",
            Expr::Dict(_) => "dict",
            Expr::Set(_) => "set",
            _ => return ExprId::UNKNOWN,
        };
        self.literal(class)
    }

    pub fn literal(&mut self, class: &'static str) -> ExprId {
        *self.literals.entry(class).or_insert_with(|| self.out.literal(class))
    }

    fn reference(&mut self, id: ExprId, expr: &Expr, is_excused: bool) -> ExprId {
        if self.is_narrowed(expr) {
            self.out.mark(id, Marks::OPAQUE);
        }
        self.quiet_if(is_excused, id)
    }

    fn call(&mut self, call: &ast::ExprCall) -> ExprId {
        let (name, given) = (last_name(&call.func), &call.arguments);
        let callee = self.value(&call.func);
        let is_bare = call.func.is_name_expr();
        let mut first = ExprId::UNKNOWN;
        let excused = if given.args.len() > 1 && expects_exception(name) { Excused::ALL } else { self.excused };
        self.with_excused(excused, |this| {
            match given.args.first() {
                Some(wanted) if name == "cast" && this.typing_name(&call.func).is_some() => {
                    first = this.annotation(wanted)
                }
                Some(object) if is_bare && matches!(name, "type" | "super") => first = this.value(object),
                Some(object) if !this.is_library && name != "cast" => first = this.value(object),
                other => this.values(other),
            }
            this.values(given.args.iter().skip(1).chain(given.keywords.iter().map(|keyword| &keyword.value)));
        });
        self.notice_call(call, first);
        let own_class = self.frame.class.map(Node::Def);
        match (name, given.args.len(), own_class) {
            ("cast", 2, _) if first != ExprId::UNKNOWN => return self.out.instance(first),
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
        let arguments = Arguments {
            positional: given.args.iter().filter(|argument| !argument.is_starred_expr()).count() as u32,
            keywords: given
                .keywords
                .iter()
                .filter_map(|keyword| keyword.arg.as_ref())
                .map(|name| (name.as_str().into(), span(name)))
                .collect(),
            spreads: given.args.iter().any(Expr::is_starred_expr),
            spreads_keywords: given.keywords.iter().any(|keyword| keyword.arg.is_none()),
        };
        let id = self.out.call(callee, arguments);
        // `__new__` and its kin are called in ways that their signatures do not show.
        self.quiet_if(self.excused.calls || (super::is_dunder(name) && name != "__init__"), id)
    }

    /// The value of one item of `iterable`.
    pub fn iterate(&mut self, iterable: &Expr, is_async: bool) -> ExprId {
        if self.is_library {
            return ExprId::UNKNOWN;
        }
        let whole = self.value(iterable);
        let may_be_missing = |call: &ast::ExprCall| {
            call.func.is_attribute_expr() && last_name(iterable) == "get" && call.arguments.len() == 1
        };
        if !self.excused.calls
            && (iterable.is_name_expr()
                || iterable.is_attribute_expr()
                || iterable.as_call_expr().is_some_and(may_be_missing))
        {
            let at = self.out[whole].span;
            self.out.add(Node::Iterate(whole), at);
        }
        let iterator = self.out.synthetic_call(whole, if is_async { "__aiter__" } else { "__iter__" });
        let item = self.out.synthetic_call(iterator, if is_async { "__anext__" } else { "__next__" });
        if is_async { self.out.wrap(item, Node::Await) } else { item }
    }

    fn comprehension<const N: usize>(
        &mut self,
        clauses: &[ast::Comprehension],
        results: [Option<&Expr>; N],
        class: Option<&'static str>,
    ) -> ExprId {
        let outer = self.out.scope;
        for clause in clauses.iter().filter(|_| !self.is_library).collect::<Vec<_>>() {
            // Each clause sees the targets before it, and the first sees a class's own names.
            let item = self.iterate(&clause.iter, clause.is_async);
            self.out.enter(ScopeKind::Block);
            self.assign(&clause.target, item);
            self.values(&clause.ifs);
        }
        self.values(results.into_iter().flatten());
        self.out.scope = outer;
        class.map_or(ExprId::UNKNOWN, |class| self.literal(class))
    }
}

struct Parts<'l, 'a>(&'l mut Lowering<'a>);

impl Visitor<'_> for Parts<'_, '_> {
    fn visit_expr(&mut self, expr: &Expr) {
        self.0.value(expr);
    }
}
