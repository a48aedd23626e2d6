//! Which runs are made, and the verdict that follows from them.

use std::collections::{BTreeMap, BTreeSet};

use super::base::Reversal;
use super::bench::{Bench, Halt};
use super::canary;
use super::copy::Edits;
use super::trial::{Ending, Trial, counts_of};
use crate::audit::entry::Run;
use crate::audit::proof::{Test, TestResult, Verdict};
use crate::report::text::{counted, listed};

const ON_BASE: &str = "running the tests on the base's code";

/// A verdict and its grounds.
pub struct Conclusion {
    pub verdict: Verdict,
    pub reason: String,
    pub tests: Vec<Test>,
    pub output: String,
}

impl Conclusion {
    pub fn new(verdict: Verdict, reason: impl Into<String>) -> Self {
        Self { verdict, reason: reason.into(), tests: Vec::new(), output: String::new() }
    }

    fn showing(self, trial: &Trial) -> Self {
        Self { output: trial.last_words(), ..self }
    }

    fn proved(tests: Vec<Test>) -> Self {
        let failed = tests.iter().filter(|test| test.before == TestResult::Failed).count();
        let fail = format!("{} fail{} without the change", counted(failed, "test"), if failed == 1 { "s" } else { "" });
        let reason = match (failed, tests.len() - failed) {
            (0, _) => "without the change the tests cannot import or compile, which is weaker than a failed assertion"
                .to_owned(),
            (_, 0) => fail,
            (_, errors) => format!("{fail}, and {errors} more cannot import or compile"),
        };
        Self { tests, ..Self::new(Verdict::Proved, reason) }
    }
}

/// With an `earlier` pass in the log, the present code runs only if a failure must be told from a fault of the copy.
pub fn reach(bench: &mut Bench, reversal: &Reversal, earlier: Option<&Run>) -> Result<Conclusion, Halt> {
    if earlier.is_none()
        && let Some(objection) = on_present_code(bench, false)?
    {
        return Ok(objection);
    }
    if reversal.code.is_empty() {
        return Ok(without_code(reversal));
    }
    let first = bench.run(ON_BASE, &reversal.code)?;
    if first.ending == Ending::Passed {
        let passed = |run: Option<&Run>| Some(counts_of(run?)?.passed);
        let now = passed(earlier.or(bench.present.as_ref().map(|trial| &trial.run)));
        let lost = now.zip(passed(Some(&first.run))).map_or(0, |(now, before)| now.saturating_sub(before));
        return unless_untested(bench, reversal, lost);
    }
    if earlier.is_some()
        && let Some(objection) = on_present_code(bench, true)?
    {
        return Ok(objection);
    }
    if first.ending == Ending::Empty {
        return Ok(Conclusion::new(Verdict::Unknown, "no test runs on the base's code").showing(&first));
    }
    confirm(bench, reversal, first)
}

/// The tests have failed once on the base's code, and have passed on the present code.
fn confirm(bench: &mut Bench, reversal: &Reversal, mut first: Trial) -> Result<Conclusion, Halt> {
    let mut edits = reversal.code.clone();
    // A new module's tests cannot compile, and would hide those that can and then fail.
    if let Some(fewer) = reversal.without_new_modules.as_ref().filter(|_| first.is_all_errors()) {
        let trial = bench.run(ON_BASE, fewer)?;
        if !trial.is_all_errors() {
            (first, edits) = (trial, fewer.clone());
        }
    }
    // The base's code may need a dependency that the change has dropped.
    let may_be_settings = first.is_all_errors() && !reversal.settings.is_empty();
    if may_be_settings {
        edits.extend(reversal.settings.clone());
    }
    let second = bench.run("confirming the failure", &edits)?;
    let tests = failing_in_both(&first, &second);
    let counts = bench.present.as_ref().and_then(|trial| counts_of(&trial.run)).zip(counts_of(&first.run));
    Ok(match () {
        () if tests.is_empty() && may_be_settings => {
            let settings = listed(&Vec::from_iter(reversal.settings.keys().cloned()));
            let reason = format!("the base's code does not load with the changed {settings}, so no test could tell");
            Conclusion::new(Verdict::Unknown, reason).showing(&first)
        }
        () if tests.is_empty() => flaky(&first, "on the base's code"),
        () if counts.is_some_and(|(now, before)| before.failed > 0 && now.passed <= before.passed) => {
            let reason = format!(
                "{} without the change, but no more tests pass with it: it may be skipped or gone",
                first.failures()
            );
            Conclusion::new(Verdict::Unknown, reason)
        }
        () => Conclusion::proved(tests),
    })
}

/// None if the tests pass.
fn on_present_code(bench: &mut Bench, has_passed: bool) -> Result<Option<Conclusion>, Halt> {
    let first = bench.run_present()?;
    if bench.only_reads() {
        return Ok(Some(Conclusion::new(Verdict::Unknown, "the command only reads files, and runs no code")));
    }
    let conclusion = match first.ending {
        Ending::Passed => return Ok(None),
        Ending::Empty => Conclusion::new(Verdict::Unknown, "the command ran no test"),
        Ending::Failed if has_passed => {
            Conclusion::new(Verdict::Unknown, "the tests passed in the project, and fail in a copy of it")
        }
        Ending::Failed => match bench.run("confirming the failure", &Edits::new())?.ending {
            Ending::Failed => Conclusion::new(Verdict::Failing, format!("{} with the change", first.failures())),
            _ => flaky(&first, "with the change"),
        },
    };
    Ok(Some(conclusion.showing(&first)))
}

fn flaky(first: &Trial, place: &str) -> Conclusion {
    let reason = format!("the result is flaky: {} {place}, but not when run again", first.failures());
    Conclusion::new(Verdict::Unknown, reason).showing(first)
}

fn without_code(reversal: &Reversal) -> Conclusion {
    match () {
        () if !reversal.left.is_empty() => cannot_take_back(reversal),
        () if reversal.is_empty => {
            Conclusion::new(Verdict::Unproved, "nothing has changed; --base names an earlier commit")
        }
        () => Conclusion::new(Verdict::Unproved, "the change has no code for a test to depend on"),
    }
}

fn cannot_take_back(reversal: &Reversal) -> Conclusion {
    Conclusion::new(Verdict::Unknown, format!("guard cannot take back the change to {}", listed(&reversal.left)))
}

/// The tests pass on the base's code. That means something only if it was the copy that they loaded, and if none was
/// `lost` with the change, as the doctest of a new function is.
fn unless_untested(bench: &mut Bench, reversal: &Reversal, lost: u64) -> Result<Conclusion, Halt> {
    if !reversal.left.is_empty() {
        return Ok(cannot_take_back(reversal));
    }
    if lost > 0 {
        let reason =
            format!("{} cannot be run without the change; the others pass without it", counted(lost as usize, "test"));
        return Ok(Conclusion::new(Verdict::Unknown, reason));
    }
    let mut by_package: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for path in reversal.shipped() {
        by_package.entry(bench.package_of(path)).or_default().insert(path);
    }
    // Of several packages, each may have tests of its own that did not change.
    let witnesses = if by_package.len() == 1 { &reversal.suites[..] } else { &[] };
    for (package, changed) in by_package {
        if !canary::is_loaded(bench, package, &changed, witnesses)? {
            let place = if package.is_empty() { "the copy".to_owned() } else { format!("{package} in the copy") };
            let reason = format!(
                "tests pass even with the code of {place} broken, so they load it from elsewhere or not at all"
            );
            return Ok(Conclusion::new(Verdict::Unknown, reason));
        }
    }
    let lack = if reversal.has_tests { "" } else { ", and it adds or alters no test" };
    Ok(Conclusion::new(Verdict::Unproved, format!("the tests pass without the change too{lack}")))
}

fn failing_in_both(first: &Trial, second: &Trial) -> Vec<Test> {
    let steady = first.failing.iter().filter(|(id, _)| second.failing.contains_key(*id));
    let mut tests: Vec<Test> =
        steady.map(|(id, before)| Test { id: id.clone(), before: *before, after: TestResult::Passed }).collect();
    tests.sort_by_key(|test| test.before != TestResult::Failed);
    tests
}
