//! Tests of what a value is and of what is there, which narrow types and excuse names.

use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::dynamic::{arguments, is_global_object};
use super::expressions::{literal_text, path_of};
use super::{Extractor, at};
use crate::lang::facts::{DefKind, ExprId, Node, Span};

/// Whether a function that returns this may be a type guard without saying so.
pub fn may_guard(returned: &Expression) -> bool {
    match returned {
        Expression::LogicalExpression(logical) => may_guard(&logical.left) || may_guard(&logical.right),
        Expression::UnaryExpression(unary) => unary.operator.is_not() && may_guard(&unary.argument),
        Expression::BinaryExpression(binary) => binary.operator.is_relational(),
        Expression::CallExpression(call) => {
            arguments(call).any(|argument| matches!(argument, Expression::Identifier(_)))
        }
        _ => false,
    }
}

/// The operand of `typeof value === "string"`, and the word that it is compared with.
fn compared_typeof<'e, 'a>(test: &'e BinaryExpression<'a>) -> Option<(&'e Expression<'a>, &'e str)> {
    let Expression::UnaryExpression(unary) = &test.left else { return None };
    (unary.operator.is_typeof() && test.operator.is_equality()).then_some((&unary.argument, literal_text(&test.right)?))
}

fn leaves(statement: &Statement) -> bool {
    match statement {
        Statement::BlockStatement(block) => block.body.last().is_some_and(leaves),
        _ => matches!(
            statement,
            Statement::ReturnStatement(_)
                | Statement::ThrowStatement(_)
                | Statement::ContinueStatement(_)
                | Statement::BreakStatement(_)
        ),
    }
}

impl Extractor {
    fn narrow(&mut self, expression: &Expression) {
        self.may_be(expression, ExprId::UNKNOWN, None);
    }

    /// `test` is the whole test, if its outcome says whether the value is of `class`.
    fn may_be(&mut self, tested: &Expression, class: ExprId, test: Option<oxc_span::Span>) {
        let Some(path) = path_of(tested) else { return };
        // Any call may change a field: `this.advance()` after `this.token instanceof Comma`.
        if let Some(test) = test.filter(|_| {
            class != ExprId::UNKNOWN && matches!(tested, Expression::Identifier(_)) && !self.reassigned.contains(&*path)
        }) {
            self.followed_tests.insert(test.end, (path.clone(), class));
        }
        self.tests.may_be(path, class, tested.span().end);
    }

    /// The value of `id`, which `expression` was lowered to, after the tests so far.
    pub(super) fn narrowed(&mut self, id: ExprId, expression: &Expression) -> ExprId {
        match (id != ExprId::UNKNOWN && !self.tests.is_empty()).then(|| path_of(expression)).flatten() {
            Some(path) => self.tests.narrowed(&mut self.facts, &path, id, expression.span().start),
            None => id,
        }
    }

    /// Within `reach`, a condition that has been lowered is known to have this value.
    pub(super) fn assume(&mut self, condition: &Expression, is_true: bool, reach: Span) {
        let has_passed = match condition {
            _ if self.followed_tests.is_empty() => return,
            Expression::UnaryExpression(unary) if unary.operator.is_not() => {
                return self.assume(&unary.argument, !is_true, reach);
            }
            Expression::LogicalExpression(logical)
                if !logical.operator.is_coalesce() && logical.operator.is_and() == is_true =>
            {
                return [&logical.left, &logical.right].into_iter().for_each(|part| self.assume(part, is_true, reach));
            }
            Expression::BinaryExpression(binary) if compared_typeof(binary).is_some() => {
                is_true == matches!(binary.operator, BinaryOperator::Equality | BinaryOperator::StrictEquality)
            }
            Expression::BinaryExpression(binary) if binary.operator.is_instance_of() => is_true,
            Expression::CallExpression(_) => is_true,
            _ => return,
        };
        if let Some((path, class)) = self.followed_tests.get(&condition.span().end) {
            self.tests.settle(path, *class, has_passed, reach);
        }
    }

    /// After `if (!(pet instanceof Cat)) return`, the rest of the block has a `Cat`.
    pub(super) fn assume_after(&mut self, statement: &Statement, block_end: u32) {
        if let Statement::IfStatement(branch) = statement
            && branch.alternate.is_none()
            && leaves(&branch.consequent)
        {
            self.assume(&branch.test, false, Span { start: at(branch.span).end, end: block_end });
        }
    }

    /// Lowers `value instanceof Class` and `typeof value === "string"`. False for any other expression.
    pub(super) fn type_test(&mut self, test: &BinaryExpression) -> bool {
        if test.operator.is_instance_of() {
            self.value(&test.left);
            let class = self.value(&test.right);
            self.may_be(&test.left, class, Some(test.span));
            return true;
        }
        let Some((tested, word)) = compared_typeof(test) else { return false };
        self.probe(tested);
        self.value(tested);
        let (class, is_exact) = match word {
            "string" => (self.builtin("String"), true),
            "number" => (self.builtin("Number"), true),
            "boolean" => (self.builtin("Boolean"), true),
            "undefined" => return true,
            "object" if self.is_typed => return true,
            "function" if self.is_typed => (self.builtin("FunctionPrototype"), false),
            _ => (ExprId::UNKNOWN, false),
        };
        self.may_be(tested, class, is_exact.then_some(test.span));
        true
    }

    fn probe(&mut self, tested: &Expression) {
        if let Expression::Identifier(name) = tested {
            self.probed.insert(name.name.as_str().into());
        }
        self.test(tested);
    }

    /// Notes what a condition tests for. It lowers nothing.
    pub(super) fn test(&mut self, condition: &Expression) {
        let member = match condition {
            // The left side is seen when the operator itself is lowered.
            Expression::LogicalExpression(logical) => return self.test(&logical.right),
            Expression::UnaryExpression(unary) => return self.test(&unary.argument),
            Expression::Identifier(name) if !self.is_typed => {
                let imports = self.lookup(&name.name, self.facts.scope).iter().map(|&def| &self.facts[def]);
                let tested: Vec<_> =
                    imports.filter(|def| def.kind == DefKind::Import).map(|def| def.extent.start).collect();
                self.tested_imports.extend(tested);
                return;
            }
            Expression::BinaryExpression(binary) if binary.operator.is_equality() => {
                return [&binary.left, &binary.right].into_iter().for_each(|side| self.test(side));
            }
            Expression::CallExpression(call) => return self.tested_calls.extend([call.span.end]),
            Expression::ChainExpression(chain) => match &chain.expression {
                ChainElement::CallExpression(call) => return self.tested_calls.extend([call.span.end]),
                element => element.as_member_expression(),
            },
            _ => condition.as_member_expression(),
        };
        let Some((object, name)) = member.and_then(|it| Some((it.object(), it.static_property_name()?))) else {
            return;
        };
        if is_global_object(object) {
            self.probed.insert(name.into());
        }
        if name == "constructor" {
            self.narrow(object);
        }
        if !self.is_typed {
            self.facts.note_dynamic_member(name);
        }
    }

    /// Any call may be a type guard for an argument, and one named like a guard for its receiver.
    pub(super) fn narrow_arguments(&mut self, call: &CallExpression, callee: ExprId) {
        if !self.tested_calls.remove(&call.span.end) {
            return;
        }
        let is_declared = self.is_typed || call.callee.is_specific_member_access("Array", "isArray");
        let class = self.facts.wrap(if is_declared { callee } else { ExprId::UNKNOWN }, Node::GuardedBy);
        let test = (call.arguments.len() == 1 && !call.optional).then_some(call.span);
        arguments(call).for_each(|argument| self.may_be(argument, class, test));
        if let Some(member) = call.callee.as_member_expression() {
            let name = member.static_property_name().unwrap_or_default();
            let is_guard = ["is", "has", "assert"].iter().any(|word| name.len() > word.len() && name.starts_with(word));
            // A guard on `this` names a subclass, whose members are excused anyway.
            let is_this = matches!(member.object(), Expression::ThisExpression(_));
            if self.is_typed && !is_this && (name == "every" || is_guard) {
                self.may_be(member.object(), if is_guard { class } else { ExprId::UNKNOWN }, None);
            }
        }
    }

    /// `typeof` and `in`, wherever they stand.
    pub(super) fn notice_probe(&mut self, expression: &Expression) {
        match expression {
            Expression::UnaryExpression(unary) if unary.operator.is_typeof() => {
                self.probe(&unary.argument);
                self.narrow(&unary.argument);
            }
            Expression::UnaryExpression(unary) if unary.operator.is_not() => self.test(&unary.argument),
            Expression::BinaryExpression(binary) if binary.operator.is_in() => {
                self.narrow(&binary.right);
                if let Some(name) = literal_text(&binary.left) {
                    self.facts.note_dynamic_member(name);
                    self.probed.extend(is_global_object(&binary.right).then(|| name.into()));
                }
            }
            Expression::PrivateInExpression(test) => self.narrow(&test.right),
            _ => {}
        }
    }
}
