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
    /// Inside something that may not run, or whose failure is caught.
    is_conditional: bool,
}

impl<'a> Visitor<'a> for Uses<'a> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        let outer = self.is_conditional;
        self.is_conditional |= matches!(statement, Stmt::If(_) | Stmt::Match(_) | Stmt::FunctionDef(_))
            || statement.as_try_stmt().is_some_and(|attempt| !attempt.handlers.is_empty());
        visitor::walk_stmt(self, statement);
        self.is_conditional = outer;
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        let is_it = |expr: &Expr| expr.as_name_expr().is_some_and(|it| it.id == self.name);
        match expr {
            Expr::Call(call)
                if !self.is_conditional
                    && call.arguments.keywords.iter().any(|it| it.arg.is_none() && is_it(&it.value)) =>
            {
                self.call = Some(call)
            }
            Expr::Name(name) if is_it(expr) || name.id == "locals" => self.count += 1,
            _ => {}
        }
        let outer = self.is_conditional;
        self.is_conditional |= matches!(expr, Expr::If(_) | Expr::BoolOp(_) | Expr::Lambda(_));
        visitor::walk_expr(self, expr);
        self.is_conditional = outer;
    }
}

/// The parameters that are used where another parameter decides: `data` in `if as_frame: return data.to_string()`.
struct Switched<'a> {
    parameters: &'a ast::Parameters,
    /// The parameters in the conditions around this point.
    deciding: Vec<&'a str>,
    is_in_condition: bool,
    found: FxHashSet<&'a str>,
}

impl<'a> Switched<'a> {
    fn under(&mut self, conditions: impl Iterator<Item = &'a Expr>, branches: impl FnOnce(&mut Self)) {
        let (outer, was_in_condition) = (self.deciding.len(), std::mem::replace(&mut self.is_in_condition, true));
        conditions.for_each(|condition| self.visit_expr(condition));
        self.is_in_condition = false;
        branches(self);
        self.is_in_condition = was_in_condition;
        self.deciding.truncate(outer);
    }
}

impl<'a> Visitor<'a> for Switched<'a> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        match statement {
            Stmt::If(choice) => {
                let others = choice.elif_else_clauses.iter();
                self.under(
                    [&*choice.test].into_iter().chain(others.clone().filter_map(|it| it.test.as_ref())),
                    |this| {
                        [&choice.body]
                            .into_iter()
                            .chain(others.map(|it| &it.body))
                            .for_each(|body| this.visit_body(body))
                    },
                )
            }
            Stmt::Match(choice) => self.under([&*choice.subject].into_iter(), |this| {
                choice.cases.iter().for_each(|it| this.visit_body(&it.body))
            }),
            _ => visitor::walk_stmt(self, statement),
        }
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        match expr {
            Expr::If(choice) => self.under([&*choice.test].into_iter(), |this| {
                [&choice.body, &choice.orelse].into_iter().for_each(|it| this.visit_expr(it))
            }),
            Expr::Name(name) if self.parameters.includes(&name.id) => match self.is_in_condition {
                true => self.deciding.push(&name.id),
                false => self.found.extend(self.deciding.iter().any(|other| *other != name.id).then_some(&*name.id)),
            },
            _ => visitor::walk_expr(self, expr),
        }
    }
}

impl Lowering<'_> {
    /// The callee in `connect(**kwargs)`, if nothing else is done with `kwargs`. Call it after the body.
    pub fn forwarded_to(&mut self, function: &ast::StmtFunctionDef) -> Option<ExprId> {
        let name = function.parameters.kwarg.as_ref().filter(|_| !self.is_too_deep)?.name.as_str();
        let mut uses = Uses { name, count: 0, call: None, is_conditional: false };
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
        let is_typed = function.parameters.iter().all(|parameter| parameter.annotation().is_some());
        if is_typed || self.is_too_deep || !function.decorator_list.is_empty() || function.name.starts_with("test") {
            return;
        }
        let owner = |node: &Node| match node {
            Node::Member { of, .. } | Node::Key { of, .. } if let Node::Name { name, .. } = &self.out[*of].node => {
                Some(name.clone())
            }
            _ => None,
        };
        let owners: FxHashSet<_> = self.out.exprs.since(first_expr).filter_map(|expr| owner(&expr.node)).collect();
        let mut switched = Switched {
            parameters: &function.parameters,
            deciding: Vec::new(),
            is_in_condition: false,
            found: FxHashSet::default(),
        };
        switched.visit_body(&function.body);
        for parameter in (first.0..).map(DefId).take(function.parameters.len()) {
            let def = &self.out[parameter];
            if def.kind == DefKind::Parameter
                && def.declared.or(def.value).is_none()
                && owners.contains(&def.name)
                && !switched.found.contains(&*def.name)
            {
                self.out[parameter].value =
                    Some(self.out.synthetic(Node::Passed { function: function.name.as_str().into(), parameter }));
            }
        }
    }
}
