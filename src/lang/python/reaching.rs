//! Which assignments of a local variable can reach a use. One that surely ran hides those before it.

use ruff_python_ast::Expr;

use super::lower::{Lowering, span};
use crate::lang::facts::{DefId, DefKind, ExprId, Node, ScopeKind};

/// A variable that is assigned more often than this is taken as a whole.
const MOST_ASSIGNMENTS: usize = 16;

pub struct Assignment {
    def: DefId,
    at: u32,
    /// It has surely run for the code from there to this offset.
    sure_until: u32,
}

impl Lowering<'_> {
    pub fn note_assignment(&mut self, def: DefId) {
        if self.scope_kind() == ScopeKind::Function {
            let assignment = Assignment { def, at: self.out[def].span.start, sure_until: 0 };
            self.frame.assignments.entry(self.out[def].name.clone()).or_default().push(assignment);
        }
    }

    /// The variables in a target have just been assigned, for sure up to this offset.
    pub fn settle_assignment(&mut self, target: &Expr, until: u32) {
        match target {
            Expr::Name(name) => {
                let last = self.frame.assignments.get_mut(name.id.as_str()).and_then(|all| all.last_mut());
                last.filter(|last| last.at == span(name).start).into_iter().for_each(|last| last.sure_until = until);
            }
            Expr::Tuple(parts) => parts.iter().for_each(|part| self.settle_assignment(part, until)),
            _ => {}
        }
    }

    /// For `line` in `for line in lines: line = line.strip()`, the loop's target alone. None if any may reach it.
    pub fn reaching(&mut self, used: &Expr) -> Option<ExprId> {
        let (name, at) = (used.as_name_expr()?.id.as_str(), span(used).start);
        let all = self
            .frame
            .assignments
            .get(name)
            .filter(|all| all.len() <= MOST_ASSIGNMENTS && !self.nonlocals.contains(name))?;
        let sure = all.iter().rposition(|assignment| at < assignment.sure_until)?;
        let is_plain = |it: &Assignment| {
            let def = &self.out[it.def];
            def.scope == self.out.scope && def.kind == DefKind::Variable
        };
        let is_repeated = self.frame.innermost_loop.is_some_and(|start| start > all[sure].at);
        let hides_some =
            self.frame.loop_start.is_some() || sure > 0 || self.frame.parameters.is_some_and(|it| it.includes(name));
        let defs: Vec<DefId> = (hides_some && !is_repeated && all[sure..].iter().all(is_plain))
            .then(|| all[sure..].iter().map(|it| it.def).collect())?;
        let values = defs.into_iter().map(|def| self.out.synthetic(Node::Def(def))).collect();
        Some(self.out.union(values))
    }
}
