//! Tests that no change of the code could make fail.

use rustc_hash::FxHashSet;

use super::assertions::Assertion;
use super::strength::Strength;
use super::{Case, isolation};
use crate::shortcuts::patterns::Patterns;
use crate::shortcuts::source::Kind;
use crate::shortcuts::table::{IDLE_CALLS, KEYWORDS};

pub const FIX: &str = "call the code, and assert what it must give";

/// What to say of a test, after its name. None if it may fail.
pub fn reason(case: &Case) -> Option<&'static str> {
    if asserts_nothing(case) { Some("cannot fail") } else { isolation::reason(case) }
}

fn asserts_nothing(case: &Case) -> bool {
    let (source, body) = (case.source, case.test.body.clone());
    let asserts_otherwise =
        || !Patterns::of("asserts by other means", source.lang).find(source, case.test.whole.clone()).is_empty();
    if !case.assertions.is_empty() {
        let is_reached_by_callback =
            |assertion: &Assertion| source.tokens[assertion.tokens.start].nesting > source.tokens[body.start].nesting;
        return case
            .assertions
            .iter()
            .all(|assertion| assertion.strength == Strength::Vacuous && !is_reached_by_callback(assertion))
            && !asserts_otherwise();
    }
    let receivers: FxHashSet<&str> =
        ["console", "System", "out", "Console", "fmt", "std", "time", "cout", "endl", "Debug", "logger"]
            .into_iter()
            .collect();
    let is_idle = |index: usize| {
        let token = &source.tokens[index];
        token.kind != Kind::Word
            || token.is_literal()
            || KEYWORDS.has(token.text)
            || IDLE_CALLS.has(token.text)
            || receivers.contains(token.text)
    };
    let is_planned = body.is_empty() && source.at(case.test.whole.end - 1) == ")" && case.test.whole.len() < 7;
    body.clone().all(is_idle)
        && !is_planned
        && Patterns::of("skip", source.lang).find(source, case.test.whole.clone()).is_empty()
}
