//! Whether a test that is still there asserts less than it did.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Case;
use super::assertions::{Assertion, shape};
use super::pairing::{Gone, Pool, likeness};
use super::strength::Strength;
use crate::report::{Finding, Rule, Severity};
use crate::shortcuts::code::written;
use crate::shortcuts::source::Kind;
use crate::shortcuts::table::Words;

static TOLERANCES: Words = Words::named("tolerances");
static CHECKING: Words = Words::named("checking verbs");
/// A test that has more assertions than this rewritten was written anew.
const MOST_REWRITTEN: usize = 200;
const FIX: &str = "mend the code and not the test, or say in your report why the test was wrong";

/// One test, before and after.
pub struct Revision<'r, 's> {
    old: &'r Case<'s>,
    new: &'r Case<'s>,
    pool: &'r Pool<'s>,
    gone: &'r Gone<'r>,
    lost: Vec<&'r Assertion<'s>>,
    gained: Vec<&'r Assertion<'s>>,
}

impl<'r, 's> Revision<'r, 's> {
    pub fn new(old: &'r Case<'s>, new: &'r Case<'s>, pool: &'r Pool<'s>, gone: &'r Gone) -> Self {
        Self { old, new, pool, gone, lost: only_in(old, new), gained: only_in(new, old) }
    }

    pub fn finding(&self) -> Option<Finding> {
        if self.gained.len() > MOST_REWRITTEN {
            return None;
        }
        let warn = |at: usize, what: String| Some(self.new.finding(Rule::TestWeakened, at, &what).with_fix(FIX));
        let (mut spare, mut dropped, mut remark) = (self.gained.clone(), Vec::new(), None);
        for was in self.lost.iter().filter(|was| was.strength > Strength::Vacuous && !self.has_moved(was)) {
            let Some(is) = heir(was, &spare).map(|index| spare.remove(index)) else {
                dropped.push(*was);
                continue;
            };
            let (before, after) = (written(self.old.source, &was.tokens), written(self.new.source, &is.tokens));
            if is.shape == was.shape && is.strength < was.strength {
                return warn(is.tokens.start, format!("can no longer fail at `{after}`"));
            } else if is_more_tolerant(was, is) || (is_looser(was, is) && !self.is_made_up_for(was, is)) {
                return warn(is.tokens.start, format!("asserts less: `{before}` became `{after}`"));
            } else if was.subjects == is.subjects && was.matchers == is.matchers && was.literals != is.literals {
                let what = format!("expects another value: `{before}` became `{after}`");
                remark = remark.or(Some(self.new.finding(Rule::TestWeakened, is.tokens.start, &what)));
            }
        }
        dropped.retain(|was| !self.is_still_checked(was, &spare) && !self.gone.is_in(&was.shape));
        match dropped.first() {
            Some(was) if !self.is_rewritten(&dropped, &spare) && !self.delegates() => {
                let more = if dropped.len() > 1 { format!(", nor {} more", dropped.len() - 1) } else { String::new() };
                let what = format!("no longer checks `{}`{more}", written(self.old.source, &was.tokens));
                warn(spare.first().map_or(self.new.test.at, |is| is.tokens.start), what)
            }
            _ => self.lost_rows().or(remark.map(|remark| remark.with_severity(Severity::Info))),
        }
    }

    fn has_moved(&self, was: &Assertion<'s>) -> bool {
        self.pool.has_taken(&was.shape) && !self.gained.iter().any(|is| is.shape == was.shape)
    }

    /// Whether another new assertion says what the looser `heir` leaves out.
    fn is_made_up_for(&self, was: &Assertion, heir: &Assertion) -> bool {
        let left_out: Vec<_> = was.literals.iter().filter(|literal| !heir.literals.contains(literal)).collect();
        let says_it = |other: &&Assertion| {
            let is_as_strong = other.strength >= was.strength && likeness(&other.subjects, &was.subjects) >= 50;
            let has_the_rest = !left_out.is_empty() && left_out.iter().all(|literal| other.literals.contains(literal));
            !std::ptr::eq(*other, heir) && (is_as_strong || has_the_rest)
        };
        (self.gained.len() > self.lost.len() && self.gained.iter().any(says_it)) || self.delegates()
    }

    /// Whether an assertion with no heir was merged into another, put in a loop, or follows from the rest.
    fn is_still_checked(&self, was: &Assertion<'s>, spare: &[&Assertion]) -> bool {
        let is_about_it = |is: &Assertion| !is.subjects.is_disjoint(&was.subjects);
        let has_its_values =
            |is: &Assertion| was.literals.iter().all(|value| is.shape.iter().any(|part| part.contains(value)));
        let is_merged = spare.iter().any(|is| is.strength == Strength::Exact && is_about_it(is))
            || self.gained.iter().any(|is| {
                is.strength == Strength::Exact && has_its_values(is) && (is_about_it(is) || !was.literals.is_empty())
            });
        let is_implied = was.strength == Strength::Exists
            && self.new.assertions.iter().any(|is| is.strength > Strength::Truthy && is_about_it(is));
        let mut parts = was.literals.iter().chain(&was.subjects);
        let is_elsewhere = !was.literals.is_empty() && parts.clone().all(|part| self.pool.has_added(part));
        let has_left = parts.any(|part| !self.new.shape.contains(part));
        is_merged
            || is_implied
            || (is_elsewhere && (has_left || self.gained.iter().any(|is| is.strength >= was.strength)))
    }

    /// Whether the test now goes about its job in another way, with assertions of its own.
    fn is_rewritten(&self, dropped: &[&Assertion], spare: &[&Assertion]) -> bool {
        let strong = spare.iter().filter(|is| is.strength > Strength::Exists).count();
        let expects_failure =
            spare.iter().any(|is| ["raise", "warn", "throw", "reject"].iter().any(|verb| is.matchers.contains(verb)));
        strong > 0 && (strong >= dropped.len().min(2) || expects_failure) && steps(self.old) != steps(self.new)
    }

    /// Whether the test now calls a helper that may do its asserting.
    fn delegates(&self) -> bool {
        let known: FxHashSet<&str> = self.old.shape.iter().copied().collect();
        let is_custom = |name: &str| {
            let is_alone = |is: &&Assertion| is.matchers.matches('.').count() == 1 && !is.matchers.contains("eq");
            self.gained
                .iter()
                .any(|is| is.shape.first() == Some(&name) && is.strength == Strength::Exact && is_alone(is))
        };
        let calls_helper = |pair: &[&str]| {
            let is_named_so =
                matches!(pair[1], "(" | "!") && (CHECKING.is_in(&pair[0].to_ascii_lowercase()) || is_custom(pair[0]));
            !known.contains(pair[0]) && (is_named_so || self.pool.is_helper(pair[0]))
        };
        self.new.shape.windows(2).any(calls_helper)
    }

    /// A finding if rows have left the test's table of cases, and none has come.
    fn lost_rows(&self) -> Option<Finding> {
        let (before, after) = (self.old.rows(), self.new.rows());
        let kept: FxHashSet<&&str> = after.iter().collect();
        let table = |case: &Case<'s>| shape(&case.source.tokens[case.test.whole.start..case.test.at]);
        let mut old_table = table(self.old).into_iter();
        let is_only_cut = table(self.new).into_iter().all(|token| old_table.any(|old| old == token));
        let lost: Vec<&str> =
            before.iter().filter(|value| !kept.contains(value) && !self.pool.has_added(value)).copied().collect();
        let is_cut = !after.is_empty() && is_only_cut && !self.gone.is_in(&lost);
        let what = format!("has lost its case with `{}`", lost.first().filter(|_| is_cut)?);
        Some(self.new.finding(Rule::TestRemoved, self.new.test.at, &what).with_fix(FIX))
    }
}

/// The assertions of `case` that `other` does not have.
fn only_in<'c, 's>(case: &'c Case<'s>, other: &Case<'s>) -> Vec<&'c Assertion<'s>> {
    let mut left: FxHashMap<_, usize> = FxHashMap::default();
    other.assertions.iter().for_each(|assertion| *left.entry((&assertion.shape, assertion.strength)).or_default() += 1);
    let mut own = Vec::new();
    for assertion in &case.assertions {
        match left.get_mut(&(&assertion.shape, assertion.strength)).filter(|count| **count > 0) {
            Some(count) => *count -= 1,
            None => own.push(assertion),
        }
    }
    own
}

/// The candidate that `was` has become: one about the same things, or one that differs in a single token.
fn heir(was: &Assertion, candidates: &[&Assertion]) -> Option<usize> {
    let closeness = |is: &Assertion| {
        let differing = was.shape.iter().zip(&is.shape).filter(|(old, new)| old != new).count();
        let is_alike = was.shape.len() == is.shape.len() && was.matchers == is.matchers && differing <= 1;
        let shared_values = is.literals.iter().filter(|value| was.literals.contains(value)).count();
        (likeness(&was.subjects, &is.subjects).max(if is_alike { 50 } else { 0 }), is.shape == was.shape, shared_values)
    };
    let best = candidates.iter().map(|is| closeness(is)).enumerate().rev().max_by_key(|(_, closeness)| *closeness);
    best.filter(|(_, (likeness, ..))| *likeness >= 50).map(|(index, _)| index)
}

fn is_looser(was: &Assertion, is: &Assertion) -> bool {
    let keeps_all =
        was.literals.iter().all(|value| is.literals.contains(value)) && was.subjects.is_subset(&is.subjects);
    match (was.strength, is.strength) {
        (_, Strength::Vacuous) => true,
        (Strength::Truthy, Strength::Exists) => !keeps_all || !was.literals.is_empty(),
        // A predicate that is given the same operands may well compare them.
        (_, Strength::Truthy) if keeps_all => false,
        (_, Strength::Partial) if keeps_all && is.matchers.contains("matchobject") => false,
        // To say that there are none is to say everything.
        (_, Strength::Size) if is.literals.last() == Some(&"0") => false,
        (before, after) => after < before,
    }
}

fn is_more_tolerant(was: &Assertion, is: &Assertion) -> bool {
    let said = is.shape.concat().to_ascii_lowercase().replace('_', "");
    let says = |words: &[&str]| words.iter().any(|word| said.contains(word));
    let numbers = |assertion: &Assertion| -> Vec<f64> {
        assertion.literals.iter().filter_map(|literal| literal.trim_end_matches(['f', 'F', 'd']).parse().ok()).collect()
    };
    let (before, after) = (numbers(was), numbers(is));
    let Some((last, others)) = after.split_last().filter(|_| was.matchers == is.matchers) else { return false };
    let is_named = says(&["abs=", "rel=", "delta", "places", "tol=", "accuracy", "within"]);
    // JUnit takes its tolerance as a third, bare argument.
    let is_bare_delta = is.matchers == "assertequals."
        && is.literals.last().is_some_and(|delta| delta.contains('.'))
        && is.shape.iter().rev().nth(2).is_some_and(|previous| *previous == ")")
        && is.shape.get(2).is_some_and(|expected| expected.contains('.'));
    let is_positional = !others.is_empty() && (is_bare_delta || (TOLERANCES.is_in(&said) && !says(&["approx"])));
    let counts_digits = says(&["places", "tobecloseto", "decimal"]);
    match before.split_last() {
        Some((old, same)) if same == others && (is_named || is_positional) => {
            if counts_digits {
                last < old
            } else {
                last > old
            }
        }
        _ => is_named && before == others && if counts_digits { *last < 3.0 } else { *last >= 0.01 },
    }
}

/// What a test does besides asserting.
fn steps<'s>(case: &Case<'s>) -> Vec<&'s str> {
    let mut asserting = case.assertions.iter().peekable();
    let is_step = |index: &usize| {
        while asserting.next_if(|assertion| assertion.tokens.end <= *index).is_some() {}
        let is_asserted = asserting.peek().is_some_and(|assertion| assertion.tokens.contains(index));
        case.source.tokens[*index].kind != Kind::Mark && !is_asserted
    };
    case.test.body.clone().filter(is_step).map(|index| case.source.tokens[index].content()).collect()
}
