//! The tests of types that an extractor has met, and what each says about the places that follow.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::Builder;
use super::facts::{ExprId, Marks, Node, Outcome, Span};
use crate::syntax::cst::Syntax;

/// A value that is under more tests than this may be anything.
const MOST_TESTS: usize = 16;

struct TypeTest {
    /// Unknown for a test that guard cannot follow.
    class: ExprId,
    outcome: Outcome,
    reach: Span,
}

/// By path, such as `pet` or `self.pet`. Code must be lowered in the order in which it is written.
pub struct TypeTests {
    by_path: FxHashMap<String, Vec<TypeTest>>,
    /// Each path in `by_path` with the offset of its test, in the order in which they were met.
    met: Vec<(String, u32)>,
    /// The innermost function around what is being lowered.
    function: Span,
    /// Where the innermost loop around it starts.
    pub loop_start: u32,
}

/// `cart.owner`, for `this.cart?.owner` and for `(cart!!).owner`.
fn path_of(node: Syntax) -> Option<String> {
    const LONGEST: usize = 120;
    let text = Some(node.text()).filter(|text| !text.is_empty() && text.len() <= LONGEST)?;
    let path: String = text.chars().filter(|c| !c.is_whitespace() && !matches!(c, '?' | '!' | '(' | ')')).collect();
    Some(path.strip_prefix("this.").map(String::from).unwrap_or(path))
}

impl Default for TypeTests {
    fn default() -> Self {
        Self {
            by_path: FxHashMap::default(),
            met: Vec::new(),
            function: Span { start: 0, end: u32::MAX },
            loop_start: 0,
        }
    }
}

impl TypeTests {
    pub fn is_empty(&self) -> bool {
        self.by_path.is_empty()
    }

    /// Returns what `leave` needs.
    pub fn enter(&mut self, function: Span) -> Span {
        std::mem::replace(&mut self.function, function)
    }

    pub fn leave(&mut self, outer: Span) {
        let left = std::mem::replace(&mut self.function, outer);
        while let Some((path, _)) = self.met.pop_if(|(_, at)| *at > left.start) {
            if let Entry::Occupied(mut tests) = self.by_path.entry(path) {
                tests.get_mut().retain(|test| test.reach.start <= left.start);
                if tests.get().is_empty() {
                    tests.remove();
                }
            }
        }
    }

    /// From this offset to the end of the function, the value may be of `class` too.
    pub fn may_be(&mut self, path: String, class: ExprId, from: u32) {
        let tests = self.by_path.entry(path.clone()).or_default();
        if !tests.iter().any(|test| test.class == ExprId::UNKNOWN) {
            let class = if tests.len() < MOST_TESTS { class } else { ExprId::UNKNOWN };
            tests.push(TypeTest {
                class,
                outcome: Outcome::Either,
                reach: Span { start: from, end: self.function.end },
            });
            self.met.push((path, from));
        }
    }

    /// As `may_be`, for the value that `node` spells.
    pub fn may_be_at(&mut self, node: Syntax, class: ExprId) {
        if let Some(path) = path_of(node) {
            self.may_be(path, class, node.span().end);
        }
    }

    /// As `narrowed`, for the value that `node` spells.
    pub fn narrowed_at(&self, out: &mut Builder, node: Syntax, id: ExprId) -> ExprId {
        match (!self.is_empty()).then(|| path_of(node)).flatten() {
            Some(path) => self.narrowed(out, &path, id, node.span().start),
            None => id,
        }
    }

    /// Within `reach`, the path's test for `class` is known to have passed, or to have failed.
    pub fn settle(&mut self, path: &str, class: ExprId, has_passed: bool, reach: Span) {
        let Some(tests) = self.by_path.get_mut(path).filter(|tests| tests.len() < MOST_TESTS) else { return };
        let outcome = if has_passed { Outcome::Passed } else { Outcome::Failed };
        tests.push(TypeTest { class, outcome, reach });
    }

    /// The tests that were met after this offset count from it on, as in `[pet.purr() for pet in pets if is_cat(pet)]`.
    pub fn reach_back(&mut self, offset: u32) {
        for (path, _) in self.met.iter().rev().take_while(|(_, at)| *at > offset) {
            let open = self.by_path.get_mut(path).into_iter().flatten().filter(|test| test.outcome == Outcome::Either);
            open.for_each(|test| test.reach.start = test.reach.start.min(offset));
        }
    }

    /// A variable is given another value, of which the outcomes so far say nothing.
    pub fn forget(&mut self, name: &str) {
        if let Some(tests) = self.by_path.get_mut(name) {
            tests.retain(|test| test.outcome == Outcome::Either);
        }
    }

    /// The value of `id`, which spells `path` at this offset.
    pub fn narrowed(&self, out: &mut Builder, path: &str, id: ExprId, at: u32) -> ExprId {
        let tests = || self.by_path.get(path).into_iter().flatten().filter(|test| test.reach.contains(at));
        if tests().any(|test| test.class == ExprId::UNKNOWN) {
            return out.mark(id, Marks::OPAQUE);
        }
        // An inner function may run at any time, and a loop's later lines may assign the variable before its next turn.
        let since = self.function.start.max(self.loop_start);
        let is_settled = |test: &&TypeTest| test.outcome != Outcome::Either && test.reach.start > since;
        let is_open = |test: &&TypeTest| !tests().filter(is_settled).any(|settled| settled.class == test.class);
        let open = tests().filter(|test| test.outcome == Outcome::Either).filter(is_open);
        let narrow =
            |of, test: &TypeTest| out.synthetic(Node::Narrowed { of, class: test.class, outcome: test.outcome });
        tests().filter(is_settled).chain(open).fold(id, narrow)
    }
}
