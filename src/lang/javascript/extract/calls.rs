//! Calls, `new` and JSX tags, with what each expects of its arguments.

use oxc_ast::ast::*;
use oxc_ast_visit::Visit;
use oxc_span::GetSpan;

use super::expressions::{literal_text, member_name, prototype_owner};
use super::literals::{Expectation, takes_from_context};
use super::{Extractor, at};
use crate::lang::facts::{Arguments, ExprId, KeyUse, Marks, Namespaces, Node};

/// What a framework or a compiler takes from any tag, whatever the component declares.
const TAKEN_FROM_ANY_TAG: [&str; 7] = ["children", "class", "css", "key", "ref", "slot", "tw"];

impl Extractor {
    fn callee(&mut self, callee: &Expression) -> ExprId {
        match callee.as_member_expression().and_then(|member| Some((member.object(), member_name(member)?))) {
            Some((object, (name, span))) if name != "constructor" => {
                let of = self.receiver(object, &name);
                let id = self.facts.member(of, &name, at(span), Namespaces::VALUE);
                self.facts.mark(id, Marks::CALLED);
                self.narrowed(id, callee)
            }
            _ => self.value(callee),
        }
    }

    pub(super) fn call(&mut self, call: &CallExpression) -> ExprId {
        if let Some(value) = self.require(call).or_else(|| self.idiom(call)) {
            return value;
        }
        if call.optional {
            self.test(&call.callee);
        }
        self.notice_call(call);
        let mut callee = self.callee(&call.callee);
        if call.callee.is_super() {
            callee = self.facts.synthetic_member(callee, "constructor", Namespaces::VALUE);
            if callee != ExprId::UNKNOWN {
                self.facts[callee].span = at(call.callee.span());
            }
        }
        let shape = Arguments { types: self.type_arguments(call.type_arguments.as_deref()), ..Arguments::default() };
        let result = self.invoke(callee, shape, &call.arguments);
        self.narrow_arguments(call, callee);
        result
    }

    pub(super) fn construct(&mut self, new: &NewExpression) -> ExprId {
        let callee = self.callee(&new.callee);
        let types = self.type_arguments(new.type_arguments.as_deref());
        let mut value = self.invoke(
            callee,
            Arguments { types: types.clone(), constructs: true, ..Arguments::default() },
            &new.arguments,
        );
        if !types.is_empty() {
            let class = self.facts.apply(callee, types);
            value = self.facts.instance(class);
        }
        self.constructed = (value != ExprId::UNKNOWN).then_some(value);
        value
    }

    fn invoke(&mut self, callee: ExprId, mut shape: Arguments, arguments: &[Argument]) -> ExprId {
        let call = if callee == ExprId::UNKNOWN { callee } else { self.facts.start_call() };
        let copies = self.facts[callee]
            .name()
            .is_some_and(|name| matches!(name, "assign" | "defineProperties" | "defineProperty"));
        shape.is_any_count = !self.is_typed;
        for argument in arguments {
            let value = match argument.as_expression() {
                // `notice_call` has seen to what the call may do to a prototype.
                Some(expression) if copies && prototype_owner(expression).is_some() => {
                    self.receiver(expression, "");
                    ExprId::UNKNOWN
                }
                Some(expression) => {
                    self.argument(expression, if shape.spreads { ExprId::UNKNOWN } else { call }, &shape)
                }
                None => {
                    self.visit_argument(argument);
                    shape.spreads = true;
                    continue;
                }
            };
            shape.push(value);
        }
        if callee == ExprId::UNKNOWN { callee } else { self.facts.finish_call(call, callee, shape) }
    }

    fn argument(&mut self, argument: &Expression, call: ExprId, earlier: &Arguments) -> ExprId {
        let of = if takes_from_context(argument) { self.facts.expected(call, earlier) } else { ExprId::UNKNOWN };
        let value = self.expected_value(argument, Expectation { of, usage: KeyUse::Argument });
        let spelling = match argument {
            Expression::BooleanLiteral(literal) => Some(literal.as_str()),
            _ => literal_text(argument),
        };
        spelling.map_or(value, |spelling| self.facts.constant(value, spelling))
    }

    /// A tag is a call of its component with one object of props.
    pub(super) fn tag(&mut self, tag: &JSXOpeningElement) {
        let component = match &tag.name {
            JSXElementName::IdentifierReference(identifier) => self.identifier(identifier),
            JSXElementName::MemberExpression(member) => self.jsx_member(member),
            _ => ExprId::UNKNOWN,
        };
        let types = self.type_arguments(tag.type_arguments.as_deref());
        let mut props = ExprId::UNKNOWN;
        if self.is_typed && !tag.attributes.is_empty() {
            let arguments = Box::new(Arguments { types, is_any_count: true, ..Arguments::counted(1) });
            let call = self.facts.wrap(component, |callee| Node::Call { callee, arguments });
            props = self.facts.expected(call, &Arguments::default());
        }
        let is_open = tag.attributes.iter().any(|attribute| attribute.as_attribute().is_none());
        for item in &tag.attributes {
            let named =
                item.as_attribute().and_then(|attribute| Some((attribute.name.as_identifier()?, &attribute.value)));
            let Some((name, value)) =
                named.filter(|(it, _)| !it.name.contains('-') && !TAKEN_FROM_ANY_TAG.contains(&&*it.name))
            else {
                self.visit_jsx_attribute_item(item);
                continue;
            };
            let expected =
                self.key_of(Expectation { of: props, usage: KeyUse::Attribute }, &name.name, name.span, is_open);
            match value {
                Some(JSXAttributeValue::ExpressionContainer(held))
                    if let Some(value) = held.expression.as_expression() =>
                {
                    self.expected_value(value, Expectation { usage: KeyUse::Argument, ..expected });
                }
                other => other.iter().for_each(|value| self.visit_jsx_attribute_value(value)),
            }
        }
    }

    fn jsx_member(&mut self, member: &JSXMemberExpression) -> ExprId {
        let of = match &member.object {
            JSXMemberExpressionObject::IdentifierReference(identifier) => self.identifier(identifier),
            JSXMemberExpressionObject::MemberExpression(inner) => self.jsx_member(inner),
            JSXMemberExpressionObject::ThisExpression(_) => ExprId::UNKNOWN,
        };
        self.read_member(of, &member.property.name, member.property.span)
    }
}
