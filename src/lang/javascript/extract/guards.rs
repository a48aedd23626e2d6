//! Tests of what a value is and of what is there, which narrow types and excuse names.

use oxc_ast::ast::*;
use oxc_span::GetSpan;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Extractor;
use super::dynamic::{arguments, is_global_object};
use super::expressions::{literal_text, path_of};
use crate::lang::facts::{DefKind, ExprId, Marks};

impl Extractor {
    fn narrow(&mut self, expression: &Expression) {
        if let Some(path) = path_of(expression) {
            self.frame.narrowed.entry(path).or_insert(expression.span().end);
        }
    }

    /// Makes the values of the narrowed paths unknown, in the expressions from `first` on.
    pub(super) fn mark_narrowed(&mut self, narrowed: &FxHashMap<String, u32>, first: usize) {
        let last_names: FxHashSet<&str> = narrowed.keys().filter_map(|path| path.rsplit('.').next()).collect();
        for id in (first..self.facts.exprs.len()).take_while(|_| !narrowed.is_empty()).map(|index| ExprId(index as u32))
        {
            let expr = &self.facts[id];
            let path =
                expr.name().is_none_or(|name| last_names.contains(name)).then(|| self.facts.path_of(id)).flatten();
            if path.and_then(|path| narrowed.get(&path)).is_some_and(|&from| expr.span.start >= from) {
                self.facts.mark(id, Marks::OPAQUE);
            }
        }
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
            Expression::CallExpression(call) => return self.narrow_arguments(call),
            Expression::ChainExpression(chain) => match &chain.expression {
                ChainElement::CallExpression(call) => return self.narrow_arguments(call),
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
    pub(super) fn narrow_arguments(&mut self, call: &CallExpression) {
        arguments(call).for_each(|argument| self.narrow(argument));
        if let Some(member) = call.callee.as_member_expression() {
            let name = member.static_property_name().unwrap_or_default();
            let is_guard = ["is", "has", "assert"].iter().any(|word| name.len() > word.len() && name.starts_with(word));
            // A guard on `this` names a subclass, whose members are excused anyway.
            let is_this = matches!(member.object(), Expression::ThisExpression(_));
            if self.is_typed && !is_this && (name == "every" || is_guard) {
                self.narrow(member.object());
            }
        }
    }

    /// `typeof`, `instanceof` and `in`, wherever they stand.
    pub(super) fn notice_probe(&mut self, expression: &Expression) {
        match expression {
            Expression::UnaryExpression(unary) if unary.operator.is_typeof() => {
                if let Expression::Identifier(name) = &unary.argument {
                    self.probed.insert(name.name.as_str().into());
                }
                self.narrow(&unary.argument);
                self.test(&unary.argument);
            }
            Expression::UnaryExpression(unary) if unary.operator.is_not() => self.test(&unary.argument),
            Expression::BinaryExpression(binary) if binary.operator.is_instance_of() => self.narrow(&binary.left),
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
