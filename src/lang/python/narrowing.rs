//! Tests of a value's type, and where their outcomes hold.

use ruff_python_ast::{self as ast, BoolOp, Expr, Stmt, UnaryOp};

use super::lower::{Lowering, last_name, span};
use crate::lang::facts::{ExprId, Span};

/// `a.b.c` as text.
fn path(expr: &Expr) -> Option<String> {
    match expr {
        Expr::Name(name) => Some(name.id.to_string()),
        Expr::Named(named) => path(&named.target),
        Expr::Attribute(attribute) if attribute.attr.as_str() == "__class__" => path(&attribute.value),
        Expr::Attribute(attribute) => Some(path(&attribute.value)? + "." + &attribute.attr),
        Expr::Subscript(subscript) => Some(path(&subscript.value)? + "[]"),
        _ => None,
    }
}

/// Functions that are named like a type guard.
fn is_type_test(callee: &str) -> bool {
    let bare = callee.trim_start_matches('_');
    matches!(bare, "type" | "callable" | "assertIsInstance" | "assert_type")
        || bare.starts_with("is")
        || bare.starts_with("has_")
}

impl Lowering<'_> {
    /// From here to the end of the function, the type of `expr` is not known.
    pub fn narrow(&mut self, expr: &Expr) {
        if let Some(path) = path(expr).filter(|path| Some(&**path) != self.frame.receiver) {
            self.tests.may_be(path, ExprId::UNKNOWN, span(expr).end);
        }
    }

    /// The value of `id`, which `expr` was lowered to, after the tests so far.
    pub fn narrowed(&mut self, id: ExprId, expr: &Expr) -> ExprId {
        match (id != ExprId::UNKNOWN && !self.tests.is_empty()).then(|| path(expr)).flatten() {
            Some(path) => self.tests.narrowed(&mut self.out, &path, id, span(expr).start),
            None => id,
        }
    }

    /// `second` is the call's second argument, lowered.
    pub fn notice_type_test(&mut self, call: &ast::ExprCall, second: ExprId) {
        let name = last_name(&call.func);
        let Some(tested) = call.arguments.args.first().filter(|_| is_type_test(name)) else { return };
        let Some(path) = path(tested) else { return };
        let names_class = matches!(name, "isinstance" | "assertIsInstance") && !self.is_own(&call.func);
        let class = if names_class { second } else { ExprId::UNKNOWN };
        // Any call may change a field: `self.advance()` after `isinstance(self.token, Comma)`.
        if name == "isinstance" && class != ExprId::UNKNOWN && tested.is_name_expr() && !self.nonlocals.contains(&*path)
        {
            self.instance_tests.insert(span(call).end, (path.clone(), class));
        }
        self.tests.may_be(path, class, span(call).end);
    }

    /// Within `reach`, a condition that has been lowered is known to have this value.
    pub fn assume(&mut self, condition: &Expr, is_true: bool, reach: Span) {
        match condition {
            _ if self.instance_tests.is_empty() => {}
            Expr::UnaryOp(unary) if unary.op == UnaryOp::Not => self.assume(&unary.operand, !is_true, reach),
            // A later part may assign the variable again.
            Expr::BoolOp(chain) if (chain.op == BoolOp::And) == is_true && !self.source(condition).contains(":=") => {
                chain.values.iter().for_each(|part| self.assume(part, is_true, reach));
            }
            Expr::Call(call) if let Some((path, class)) = self.instance_tests.get(&span(call).end) => {
                self.tests.settle(path, *class, is_true, reach);
            }
            _ => {}
        }
    }

    /// After `if not isinstance(pet, Cat): return`, the rest of the suite has a `Cat`.
    pub fn assume_after(&mut self, branches: &ast::StmtIf) {
        let leaves =
            matches!(branches.body.last(), Some(Stmt::Return(_) | Stmt::Raise(_) | Stmt::Continue(_) | Stmt::Break(_)));
        if leaves && branches.elif_else_clauses.is_empty() {
            self.assume(&branches.test, false, Span { start: span(branches).end, end: self.suite_end });
        }
    }
}
