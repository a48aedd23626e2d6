//! Expressions, as values.

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, Expr, Number, Operator};

use super::guards::Excused;
use super::lower::{Lowering, last_name, span};
use crate::lang::facts::{ExprId, Namespaces, Node, ScopeKind, Span};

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

    /// The value of an expression whose member or item is taken.
    pub fn owner(&mut self, expr: &Expr) -> ExprId {
        let whole = self.value(expr);
        self.reaching(expr).map_or(whole, |reached| self.narrowed(reached, expr))
    }

    fn lower_value(&mut self, expr: &Expr) -> ExprId {
        match expr {
            Expr::Name(name) => {
                let id = self.out.name(&name.id, span(name), Namespaces::ANY);
                self.reference(id, expr, self.excused.names)
            }
            Expr::Attribute(attribute) => {
                let of = self.owner(&attribute.value);
                match attribute.attr.as_str() {
                    "__class__" => return self.out.wrap(of, Node::TypeOf),
                    "__name__" | "__qualname__" => return self.literal("str"),
                    _ => {}
                }
                let id = self.out.member(of, &attribute.attr, span(&attribute.attr), Namespaces::ANY);
                self.reference(id, expr, self.excused.members)
            }
            Expr::Call(call) => self.call(call),
            Expr::Subscript(subscript) if self.names_generic(&subscript.value) => self.type_in_value(expr),
            Expr::Subscript(subscript) => {
                let item = self.subscript(subscript);
                self.narrowed(item, expr)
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
                self.tests.reach_back(span(choice).start);
                self.assume(&choice.test, true, span(&*choice.body));
                self.assume(&choice.test, false, span(&*choice.orelse));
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
                    self.assume(part, chain.op.is_and(), Span { start: span(part).end, end: span(chain).end });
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
            Expr::Lambda(lambda) => self.lambda(lambda, ExprId::UNKNOWN),
            Expr::ListComp(list) => self.comprehension(&list.generators, &[&list.elt], Some("list")),
            Expr::SetComp(set) => self.comprehension(&set.generators, &[&set.elt], Some("set")),
            Expr::DictComp(dict) => match dict.key.as_deref() {
                Some(key) => self.comprehension(&dict.generators, &[key, &dict.value], Some("dict")),
                None => {
                    self.comprehension(&dict.generators, &[&dict.value], None);
                    self.literal("dict")
                }
            },
            Expr::Generator(generator) => self.comprehension(&generator.generators, &[&generator.elt], None),
            Expr::List(list) if let Some(value) = self.display("list", &list.elts) => value,
            Expr::Set(set) if let Some(value) = self.display("set", &set.elts) => value,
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
            Expr::Slice(_) => "slice",
            _ => return ExprId::UNKNOWN,
        };
        self.literal(class)
    }

    pub fn literal(&mut self, class: &'static str) -> ExprId {
        *self.literals.entry(class).or_insert_with(|| self.out.literal(class))
    }

    fn reference(&mut self, id: ExprId, expr: &Expr, is_excused: bool) -> ExprId {
        self.quiet_if(is_excused, id);
        self.narrowed(id, expr)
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
        self.element_of(whole, is_async)
    }
}

struct Parts<'l, 'a>(&'l mut Lowering<'a>);

impl Visitor<'_> for Parts<'_, '_> {
    fn visit_expr(&mut self, expr: &Expr) {
        self.0.value(expr);
    }
}
