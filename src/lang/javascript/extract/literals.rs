//! Object and array literals, and what a declared type tells of them and of the functions in them.

use oxc_ast::ast::*;
use oxc_ast_visit::Visit;
use oxc_span::GetSpan;

use super::expressions::ELEMENT;
use super::{Extractor, This, at};
use crate::lang::facts::{Def, DefId, DefKind, Doubt, ExprId, Flags, KeyUse, Marks, Namespaces, Node, ScopeId};

/// A longer array is a table of data, whose elements are not followed.
const MOST_ELEMENTS: usize = 8;

/// A value of the type that is declared where an expression stands.
#[derive(Clone, Copy)]
pub struct Expectation {
    pub of: ExprId,
    pub usage: KeyUse,
}

impl Expectation {
    pub const NONE: Self = Self { of: ExprId::UNKNOWN, usage: KeyUse::Written };
}

/// Whether a declared type would tell anything about this expression.
pub fn takes_from_context(expression: &Expression) -> bool {
    match expression {
        Expression::ObjectExpression(object) => !object.properties.is_empty(),
        Expression::ArrayExpression(array) => {
            array.elements.iter().filter_map(|it| it.as_expression()).any(takes_from_context)
        }
        Expression::ConditionalExpression(it) => {
            takes_from_context(&it.consequent) || takes_from_context(&it.alternate)
        }
        _ => expression.is_function(),
    }
}

impl Extractor {
    pub(super) fn declared_value(&mut self, expression: &Expression, declared: Option<ExprId>) -> ExprId {
        let of = declared.filter(|_| takes_from_context(expression)).map(|declared| self.facts.instance(declared));
        self.expected_value(expression, Expectation { of: of.unwrap_or_default(), usage: KeyUse::Written })
    }

    pub(super) fn expected_value(&mut self, expression: &Expression, expected: Expectation) -> ExprId {
        match expression {
            Expression::ObjectExpression(object) => self.object(object, expected),
            Expression::ArrayExpression(array) => self.array(array, expected),
            Expression::ConditionalExpression(conditional) => self.conditional(conditional, expected),
            _ => {
                self.expected_function = if expression.is_function() { expected.of } else { ExprId::UNKNOWN };
                self.value(expression)
            }
        }
    }

    /// Only a type checker holds a literal to its type's keys.
    pub(super) fn key_of(
        &mut self,
        expected: Expectation,
        name: &str,
        span: oxc_span::Span,
        is_open: bool,
    ) -> Expectation {
        if expected.of == ExprId::UNKNOWN || name.is_empty() || name.starts_with(char::is_numeric) {
            return Expectation::NONE;
        }
        let key = self.facts.add(Node::Key { of: expected.of, name: name.into(), usage: expected.usage }, at(span));
        if is_open || !self.is_typed {
            self.facts.mark(key, Marks::QUIET);
        }
        Expectation { of: key, ..expected }
    }

    pub(super) fn array(&mut self, array: &ArrayExpression, expected: Expectation) -> ExprId {
        let expected =
            Expectation { of: self.facts.synthetic_member(expected.of, ELEMENT, Namespaces::VALUE), ..expected };
        let mut values = Vec::new();
        for element in &array.elements {
            values.push(match element {
                ArrayExpressionElement::SpreadElement(spread) => {
                    let whole = self.value(&spread.argument);
                    self.facts.synthetic_member(whole, ELEMENT, Namespaces::VALUE)
                }
                ArrayExpressionElement::Elision(_) => ExprId::UNKNOWN,
                _ => self.expected_value(element.to_expression(), expected),
            });
        }
        values.dedup();
        // Nothing keeps plain JavaScript from adding other things later.
        let element =
            if self.is_typed && values.len() <= MOST_ELEMENTS { self.facts.union(values) } else { ExprId::UNKNOWN };
        if element == ExprId::UNKNOWN { self.literal("Array") } else { self.facts.container("Array", &[element]) }
    }

    pub(super) fn object(&mut self, object: &ObjectExpression, expected: Expectation) -> ExprId {
        // An empty object is there to be filled.
        if object.properties.is_empty() {
            return ExprId::UNKNOWN;
        }
        let (def, body) = self.anonymous_class(object.span);
        self.expected_properties(body, object, This::Unknown, expected);
        let class = self.facts.synthetic(Node::Def(def));
        self.facts.synthetic(Node::Literal(class))
    }

    pub(super) fn properties(&mut self, body: ScopeId, object: &ObjectExpression, this: This) {
        self.expected_properties(body, object, this, Expectation::NONE);
    }

    fn expected_properties(&mut self, body: ScopeId, object: &ObjectExpression, this: This, expected: Expectation) {
        let is_open = object.properties.iter().any(ObjectPropertyKind::is_spread);
        let mut replaceable: Vec<DefId> = Vec::new();
        for property in &object.properties {
            let ObjectPropertyKind::ObjectProperty(property) = property else {
                self.visit_object_property_kind(property);
                self.facts.doubt(body, Doubt::DYNAMIC);
                // What is spread in may replace any member before it.
                for def in std::mem::take(&mut replaceable) {
                    let Def { name, span, .. } = self.facts[def].clone();
                    self.facts.define_in(body, Def::new(&name, DefKind::Variable, span));
                }
                continue;
            };
            self.item_start = property.span.start;
            let def = self.member_def(body, &property.key, property.span);
            replaceable.push(def);
            let name = self.facts[def].name.clone();
            if matches!(name.as_str(), "" | "__proto__") {
                self.facts.doubt(body, Doubt::DYNAMIC);
            }
            let is_wanted = self.is_typed || takes_from_context(&property.value);
            let expected =
                self.key_of(if is_wanted { expected } else { Expectation::NONE }, &name, property.key.span(), is_open);
            if property.kind != PropertyKind::Init {
                self.flag(def, Flags::PROPERTY);
            }
            if property.value.is_function() {
                self.expected_function =
                    if property.kind == PropertyKind::Init { expected.of } else { ExprId::UNKNOWN };
                self.fill(def, &property.value, this);
            } else if takes_from_context(&property.value) {
                self.facts[def].value = Some(self.expected_value(&property.value, expected));
            } else {
                self.facts[def].value = Some(self.held_value(&property.value));
            }
        }
    }
}
