//! What a function's body says about its parameters: where `**kwargs` go, and which need their callers' types.

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, Expr, Stmt};
use rustc_hash::FxHashSet;

use super::lower::{Lowering, last_name, span};
use crate::lang::facts::{DefId, DefKind, ExprId, Marks, Namespaces, Node};

/// The uses of a `**` parameter in a body.
struct Uses<'a> {
    name: &'a str,
    count: usize,
    /// The call that spreads it.
    call: Option<&'a ast::ExprCall>,
    is_trying: bool,
}

impl<'a> Visitor<'a> for Uses<'a> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        let was_trying = self.is_trying;
        self.is_trying |= statement.as_try_stmt().is_some_and(|attempt| !attempt.handlers.is_empty());
        visitor::walk_stmt(self, statement);
        self.is_trying = was_trying;
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        let is_it = |expr: &Expr| expr.as_name_expr().is_some_and(|it| it.id == self.name);
        match expr {
            Expr::Call(call)
                if !self.is_trying && call.arguments.keywords.iter().any(|it| it.arg.is_none() && is_it(&it.value)) =>
            {
                self.call = Some(call)
            }
            Expr::Name(name) if is_it(expr) || name.id == "locals" => self.count += 1,
            _ => {}
        }
        visitor::walk_expr(self, expr);
    }
}

impl Lowering<'_> {
    /// The callee in `connect(**kwargs)`, if nothing else is done with `kwargs`. Call it after the body.
    pub fn forwarded_to(&mut self, function: &ast::StmtFunctionDef) -> Option<ExprId> {
        let name = function.parameters.kwarg.as_ref().filter(|_| !self.is_too_deep)?.name.as_str();
        let mut uses = Uses { name, count: 0, call: None, is_trying: false };
        uses.visit_body(&function.body);
        let callee = &*uses.call.filter(|_| uses.count == 1)?.func;
        if !self.is_library {
            let at = callee.as_attribute_expr().map_or(span(callee), |method| span(&method.attr));
            let is_it = |id: &ExprId| self.out[*id].span == at && self.out[*id].name().is_some();
            return (0..self.out.exprs.len() as u32)
                .rev()
                .map(ExprId)
                .take_while(|id| self.out[*id].span.end == 0 || self.out[*id].span.start >= span(function).start)
                .find(is_it)
                .filter(|id| self.out[*id].marks.has(Marks::CALLED));
        }
        // A library's parameters are not defined, so a name must not be taken for a global of the same name.
        let mut root = callee;
        while let Expr::Attribute(attribute) = root {
            root = &attribute.value;
        }
        match (callee, root) {
            (Expr::Attribute(method), Expr::Name(name))
                if method.value.is_name_expr() && self.frame.receiver == Some("self") && name.id == "self" =>
            {
                let class = self.out.synthetic(Node::Def(self.frame.class?));
                let this = self.out.wrap(class, Node::This);
                Some(self.out.synthetic_member(this, &method.attr, Namespaces::ANY))
            }
            (_, Expr::Name(name))
                if !function.parameters.includes(&name.id) && !self.source(function).contains("import ") =>
            {
                Some(self.value(callee))
            }
            (_, Expr::Call(_)) if last_name(root) == "super" => Some(self.value(callee)),
            _ => None,
        }
    }

    /// Only a parameter whose members are used is worth the search for callers. A decorator or a test runner calls
    /// the function out of sight.
    pub fn learn_from_callers(&mut self, function: &ast::StmtFunctionDef, first: DefId, first_expr: usize) {
        if !function.decorator_list.is_empty() || function.name.starts_with("test") {
            return;
        }
        let owner = |node: &Node| match node {
            Node::Member { of, .. } | Node::Key { of, .. } if let Node::Name { name, .. } = &self.out[*of].node => {
                Some(name.clone())
            }
            _ => None,
        };
        let owners: FxHashSet<_> = self.out.exprs[first_expr..].iter().filter_map(|expr| owner(&expr.node)).collect();
        for parameter in (first.0..).map(DefId).take(function.parameters.len()) {
            let def = &self.out[parameter];
            if def.kind == DefKind::Parameter && def.declared.or(def.value).is_none() && owners.contains(&def.name) {
                self.out[parameter].value =
                    Some(self.out.synthetic(Node::Passed { function: function.name.as_str().into(), parameter }));
            }
        }
    }
}
