//! Whether a test that is still there asserts less than it did.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Case;
use super::assertions::{Assertion, Strength, TOLERANCES};
use super::pairing::{Gone, Pool, likeness};
use crate::report::{Finding, Rule, Severity};
use crate::shortcuts::code::written;
use crate::shortcuts::source::Kind;

/// A test that has more assertions than this rewritten was written anew.
const MOST_REWRITTEN: usize = 200;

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

pub fn check<'s>(old: &Case<'s>, new: &Case<'s>, pool: &Pool<'s>, gone: &Gone) -> Option<Finding> {
    let (mut lost, gained) = (only_in(old, new), only_in(new, old));
    let has_more = gained.len() > lost.len();
    let is_disarmed = |was: &Assertion| gained.iter().any(|is| is.shape == was.shape);
    lost.retain(|was| was.strength > Strength::Vacuous && (is_disarmed(was) || !pool.has_taken(&was.shape)));
    if lost.is_empty() || gained.len() > MOST_REWRITTEN {
        return None;
    }
    let shown = |case: &Case<'s>, assertion: &Assertion| written(case.source, &assertion.tokens);
    let warn = |at: usize, what: String| {
        Some(
            new.finding(Rule::TestWeakened, at, &what)
                .with_fix("mend the code and not the test, or say in your report why the test was wrong"),
        )
    };
    let (mut unused, mut dropped, mut remark) = (gained.clone(), Vec::new(), None);
    for was in lost {
        let closeness = |is: &Assertion| {
            let literals = |assertion: &Assertion<'s>| assertion.literals.iter().copied().collect::<FxHashSet<_>>();
            (
                likeness(&was.subjects, &is.subjects),
                is.shape == was.shape,
                is.literals.iter().filter(|literal| literals(was).contains(*literal)).count(),
            )
        };
        let heir = (0..unused.len())
            .rev()
            .max_by_key(|index| closeness(unused[*index]))
            .filter(|index| closeness(unused[*index]).0 >= 50 || unused[*index].shape == was.shape);
        let Some(is) = heir.map(|index| unused.remove(index)) else {
            dropped.push(was);
            continue;
        };
        let is_made_up_for = gained.iter().any(|other| {
            other.strength >= was.strength
                && likeness(&other.subjects, &was.subjects) >= 50
                && !std::ptr::eq(*other, is)
                && has_more
        });
        if is.shape == was.shape && is.strength == Strength::Vacuous {
            return warn(is.tokens.start, format!("can no longer fail at `{}`", shown(new, is)));
        } else if (is_looser(was, is) && !is_made_up_for && !delegates(old, new, pool)) || is_more_tolerant(was, is) {
            return warn(is.tokens.start, format!("asserts less: `{}` became `{}`", shown(old, was), shown(new, is)));
        } else if was.subjects == is.subjects && was.matchers == is.matchers && was.literals != is.literals {
            let what = format!("expects another value: `{}` became `{}`", shown(old, was), shown(new, is));
            remark =
                remark.or(Some(new.finding(Rule::TestWeakened, is.tokens.start, &what).with_severity(Severity::Info)));
        }
    }
    let is_merged = |was: &Assertion| {
        gained.iter().any(|is| {
            is.strength == Strength::Exact
                && is.subjects.iter().any(|name| was.subjects.contains(name))
                && (unused.iter().any(|free| std::ptr::eq(*free, *is))
                    || was.literals.iter().all(|literal| is.shape.iter().any(|part| part.contains(literal))))
        })
    };
    // That something is there follows from any assertion about its parts.
    let is_implied = |was: &Assertion| {
        was.strength == Strength::Exists
            && new.assertions.iter().any(|is| is.strength > Strength::Truthy && !is.subjects.is_disjoint(&was.subjects))
    };
    dropped.retain(|was| !is_merged(was) && !is_implied(was) && !gone.is_in(&was.shape));
    let is_rewritten = unused.iter().filter(|is| is.strength > Strength::Exists).count() >= dropped.len().min(2)
        && (steps(old) != steps(new)
            || dropped
                .iter()
                .all(|was| unused.iter().any(|is| !was.literals.is_empty() && is.literals == was.literals)));
    match dropped.first() {
        Some(was) if !is_rewritten && !delegates(old, new, pool) => {
            let more = if dropped.len() > 1 { format!(", nor {} more", dropped.len() - 1) } else { String::new() };
            warn(
                unused.first().map_or(new.test.at, |is| is.tokens.start),
                format!("no longer checks `{}`{more}", shown(old, was)),
            )
        }
        _ => remark,
    }
}

fn is_looser(was: &Assertion, is: &Assertion) -> bool {
    let keeps_all =
        was.literals.iter().all(|literal| is.literals.contains(literal)) && was.subjects.is_subset(&is.subjects);
    match (was.strength, is.strength) {
        (_, Strength::Vacuous) => true,
        (Strength::Truthy, Strength::Exists) => !keeps_all || !was.literals.is_empty(),
        // A predicate that is given the same operands may well compare them.
        (_, Strength::Truthy) if keeps_all => false,
        (before, after) => after < before,
    }
}

fn is_more_tolerant(was: &Assertion, is: &Assertion) -> bool {
    let said = is.shape.concat().to_ascii_lowercase().replace('_', "");
    if !TOLERANCES.is_in(&said) || was.matchers != is.matchers {
        return false;
    }
    let numbers = |assertion: &Assertion| {
        assertion
            .literals
            .iter()
            .filter_map(|literal| literal.trim_end_matches(['f', 'F', 'd']).parse::<f64>().ok())
            .collect::<Vec<_>>()
    };
    let (before, after) = (numbers(was), numbers(is));
    let counts_digits = said.contains("places") || said.contains("tobecloseto") || said.contains("decimal");
    let has_keyword =
        ["abs=", "rel=", "delta", "places", "tol", "accuracy", "within"].iter().any(|word| said.contains(word));
    match (before.split_last(), after.split_last()) {
        (Some((old, same)), Some((new, rest)))
            if same == rest && (has_keyword || !rest.is_empty()) && (has_keyword || !said.contains("approx")) =>
        {
            if counts_digits {
                new < old
            } else {
                new > old
            }
        }
        (_, Some((new, rest))) if rest == before && has_keyword => {
            if counts_digits {
                *new < 3.0
            } else {
                *new >= 0.01
            }
        }
        _ => false,
    }
}

/// What a test does besides asserting.
fn steps<'s>(case: &Case<'s>) -> Vec<&'s str> {
    let mut asserting = case.assertions.iter().peekable();
    let is_step = |index: &usize| {
        while asserting.next_if(|assertion| assertion.tokens.end <= *index).is_some() {}
        case.source.tokens[*index].kind != Kind::Mark
            && !asserting.peek().is_some_and(|assertion| assertion.tokens.contains(index))
    };
    case.test.body.clone().filter(is_step).map(|index| case.source.tokens[index].content()).collect()
}

/// Whether a test now calls a helper that may do its asserting.
fn delegates(old: &Case, new: &Case, pool: &Pool) -> bool {
    let known: FxHashSet<&str> = old.shape.iter().copied().collect();
    let is_helper = |name: &str| {
        let lower = name.to_ascii_lowercase();
        let is_named_so =
            ["check", "verify", "validate", "ensure", "compare", "snapshot"].iter().any(|verb| lower.contains(verb));
        let is_custom = new.assertions.iter().any(|is| {
            is.shape.first() == Some(&name)
                && is.strength == Strength::Exact
                && !is.matchers.contains("equal")
                && is.matchers.matches('.').count() == 1
                && name.len() > "assert_eq".len()
        });
        pool.is_helper(name) || is_named_so || is_custom
    };
    new.shape.windows(2).any(|pair| {
        !known.contains(pair[0]) && (pair[1] == "(" || pair[1] == "!" || pool.is_helper(pair[0])) && is_helper(pair[0])
    })
}
