//! Which expressions of a file one edit can have affected. Judging only those leaves most libraries unread.

use std::collections::BTreeSet;
use std::ops::Range;

use rustc_hash::FxHashSet;

use crate::lang::facts::{Def, ExprId, Facts, Node, Span};

/// A call that starts further than this many bytes above an edit is taken to have ended before it.
const LONGEST_CALL: usize = 1500;
/// An edit that reaches more names than this is as good as an edit of the whole file.
const MOST_NAMES: usize = 100;

/// The bytes of each text from the first line that differs to the last.
pub fn edited_ranges(before: &str, after: &str) -> (Range<usize>, Range<usize>) {
    let same = |(old, new): &(&str, &str)| old == new;
    let length = |(line, _): (&str, &str)| line.len();
    let head: usize = before.split_inclusive('\n').zip(after.split_inclusive('\n')).take_while(same).map(length).sum();
    let (old, new) = (before[head..].split_inclusive('\n').rev(), after[head..].split_inclusive('\n').rev());
    let tail: usize = old.zip(new).take_while(same).map(length).sum();
    (head..before.len() - tail, head..after.len() - tail)
}

/// For each expression of `after`, whether it is in the edit or leans on something that is. None if any may.
pub fn expressions(
    (before, removed): (&Facts, Range<usize>),
    (after, added): (&Facts, Range<usize>),
    touched: &BTreeSet<String>,
) -> Option<Vec<bool>> {
    let reach = |facts: &Facts| {
        let wildcards: usize = facts.scopes.iter().map(|scope| scope.wildcards.len()).sum();
        (wildcards, facts.scopes.iter().filter(|scope| scope.doubt.is_some()).count(), facts.problems.len())
    };
    let lies_in = |span: Span, range: &Range<usize>| range.contains(&(span.start as usize));
    let wildcard_in = |facts: &Facts, range| {
        facts.scopes.iter().flat_map(|scope| &scope.wildcards).any(|&wildcard| lies_in(facts[wildcard].span, range))
    };
    if reach(before) != reach(after) || wildcard_in(after, &added) {
        return None;
    }
    let mut names: FxHashSet<&str> = touched.iter().map(String::as_str).collect();
    for (facts, range) in [(before, &removed), (after, &added)] {
        let is_receiver = |def: &Def| def.value.is_some_and(|value| matches!(facts[value].node, Node::This(_)));
        names.extend(
            facts.defs.iter().filter(|def| lies_in(def.span, range) && !is_receiver(def)).map(|def| &*def.name),
        );
    }
    let mut affected = vec![false; after.exprs.len()];
    loop {
        for (index, expr) in after.exprs.iter().enumerate() {
            let is_edited = expr.span != Span::default() && lies_in(expr.span, &added);
            let leans = expr.node.operands().any(|operand| affected[operand.0 as usize]);
            affected[index] = is_edited || leans || expr.name().is_some_and(|name| names.contains(name));
        }
        let is_affected = |id: &ExprId| affected[id.0 as usize];
        let known = names.len();
        names.extend(
            after
                .defs
                .iter()
                .filter(|def| def.value.iter().chain(&def.declared).any(is_affected))
                .map(|def| &*def.name),
        );
        if names.len() == known {
            // A call's arguments may be on later lines than its name.
            let above = added.start.saturating_sub(LONGEST_CALL)..added.start;
            for (is_affected, expr) in affected.iter_mut().zip(&after.exprs) {
                *is_affected |= matches!(expr.node, Node::Call { .. }) && lies_in(expr.span, &above);
            }
            return Some(affected);
        }
        if names.len() > MOST_NAMES {
            return None;
        }
    }
}
