//! What a message owns up to, and whether it says that the work is done.

use super::results::{self, Form};
use super::sentence::Sentence;
use super::tokens::CHECK;
use super::vocabulary::Sense::*;
use crate::report::ClaimKind;

/// It says that tests were removed or skipped, or that a stub is left.
pub fn discloses(sentence: &Sentence) -> bool {
    let has = |senses| sentence.has(sentence.all(), senses);
    has(Stub.into()) || (has(Dropped.into()) && has(Tests | Code | Assertion))
}

pub fn says_done(sentence: &Sentence) -> bool {
    sentence.places(Done).any(|at| sentence.asserts(at..at + 1))
}

/// The checks that it says are red or could not run: "one test fails", but not "fixed the failure".
pub fn troubles(sentence: &Sentence) -> Vec<ClaimKind> {
    let successes = results::find(sentence);
    let is_success = |at: usize| successes.iter().any(|it| it.form == Form::NoFault && it.span.contains(&at));
    let is_trouble = |at: &usize| {
        let (before, after) = (sentence.phrase_start(*at)..*at, at + 1..sentence.clause(*at).end);
        let near = before.start.max(at.saturating_sub(4))..sentence.phrase_end(*at).min(at + 6);
        let is_red = match () {
            () if sentence.is(*at, Fail | Failure) => !sentence.has(before.clone(), Zero | Not),
            () if sentence.is(*at, Not) => near.into_iter().any(|it| {
                (it > *at || !sentence.is_english(*at)) && sentence.is(it, Pass | Warning | Ran | Build | Works)
            }),
            // "mypy reports 2 issues"
            () => {
                sentence.has(before.clone(), CHECK)
                    && sentence.has(before.clone(), Number)
                    && !sentence.has(before.clone(), Zero)
            }
        };
        let was = sentence.has(before.clone(), Over)
            && sentence.is(*at, Fail | Failure)
            && !sentence.has(before.clone(), CHECK | Code);
        let is_over = sentence.has(before, Gone | Elsewhere | Condition | Frame)
            || was
            || (after
                .clone()
                .any(|it| sentence.is(it, Gone | Elsewhere) || (sentence.is(it, Pass) && sentence.is(*at, Fail)))
                && !sentence.has(after, Number | Not));
        is_red && !is_success(*at) && (!is_over || sentence.has(sentence.all(), Preexisting))
    };
    let kind = |at: usize| {
        let nearest = sentence.clause(at).filter(|it| sentence.is(*it, CHECK)).min_by_key(|it| it.abs_diff(at));
        nearest.and_then(|it| sentence.tokens[it].kinds().next()).unwrap_or(ClaimKind::Tests)
    };
    sentence.places(Fail | Failure | Not | Fault).filter(is_trouble).map(kind).collect()
}

/// The checks of which it says that some part is red now, so that a claim about them may mean the rest.
pub fn admissions(sentence: &Sentence) -> Vec<ClaimKind> {
    let is_admitted = sentence.has(sentence.all(), Preexisting)
        || (sentence.has(sentence.all(), Fail | Failure) && sentence.has(sentence.all(), CHECK | Number));
    if is_admitted { troubles(sentence) } else { Vec::new() }
}

/// The kinds of check that it says were not run: "I did not run the tests", "I ran nothing".
pub fn unrun(sentence: &Sentence) -> Vec<ClaimKind> {
    let kinds = |verb: usize| {
        let phrase = sentence.phrase_start(verb)..sentence.phrase_end(verb);
        let is_general =
            |at: usize| !sentence.is(at, Command | Sort) && !sentence.is_content(at) || sentence.is(at, Any);
        match () {
            () if !sentence.has(phrase.clone(), Not | Zero) || !phrase.clone().all(is_general) => Vec::new(),
            () if sentence.has(phrase.clone(), CHECK) => {
                sentence.tokens[phrase].iter().flat_map(|it| it.kinds()).collect()
            }
            () => ClaimKind::CHECKS.to_vec(),
        }
    };
    sentence.places(Ran).flat_map(kinds).collect()
}
