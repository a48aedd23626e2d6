//! Takes the changed definitions back one at a time, and sees whether a test notices.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;

use super::bench::{Bench, Halt};
use super::copy::{Content, Edits};
use super::definitions::Changed;
use super::trial::{Ending, Trial};
use super::{Progress, canary};
use crate::audit::proof::Definition;
use crate::graph;
use crate::project::{Change, FileChange};

/// A suite that is quicker than this runs whole: choosing tests would take as long.
const QUICK: Duration = Duration::from_secs(1);
/// More files than this save little, and may not fit on a command line.
const MOST_PICKED: usize = 20;
/// An old body may loop for ever. A run gets this many times as long as the present code took.
const PATIENCE: u32 = 10;
const LEAST_PATIENCE: Duration = Duration::from_secs(60);

type Noticed = (Option<bool>, String);

fn definition(changed: &Changed, (noticed, reason): Noticed) -> Definition {
    Definition { path: changed.path.clone(), name: changed.name.clone(), line: changed.line, noticed, reason }
}

pub fn skip_all(changed: &[Changed]) -> Vec<Definition> {
    changed
        .iter()
        .map(|it| definition(it, (None, "the tests gave no sound result to compare with".to_owned())))
        .collect()
}

pub fn try_all(bench: &mut Bench, changed: &[Changed]) -> Result<Vec<Definition>> {
    let (mut tried, mut passes_alone) = (Vec::new(), BTreeMap::new());
    for (done, one) in changed.iter().enumerate() {
        (bench.on_progress)(Progress::Definition { name: &one.name, done, total: changed.len() });
        let noticed = match bench.time_left().and_then(|_| try_one(bench, one, &mut passes_alone)) {
            Ok(noticed) => noticed,
            Err(Halt::OutOfTime) => (None, "time ran out".to_owned()),
            Err(Halt::Interrupted) => (None, "it was interrupted".to_owned()),
            Err(Halt::Failed(error)) => return Err(error),
        };
        tried.push(definition(one, noticed));
    }
    Ok(tried)
}

/// `passes_alone` remembers, for each choice of test files, whether they pass by themselves on the present code.
fn try_one(
    bench: &mut Bench,
    changed: &Changed,
    passes_alone: &mut BTreeMap<Vec<String>, bool>,
) -> Result<Noticed, Halt> {
    let text = changed.taken_back();
    let patience = (bench.usual_duration() * PATIENCE).max(LEAST_PATIENCE);
    let mut files = affected_tests(bench, changed, &text);
    if !files.is_empty() && !passes_alone.contains_key(&files) {
        let control = bench.run_some(&Edits::new(), &files, patience)?;
        passes_alone.insert(files.clone(), control.is_some_and(|trial| trial.ending == Ending::Passed));
    }
    if passes_alone.get(&files) != Some(&true) {
        files.clear();
    }
    let edits = Edits::from([(changed.path.clone(), Content::File(text.into()))]);
    let mut first = bench.run_some(&edits, &files, patience)?;
    // The choice may have missed a test, and "no test notices" is said of all of them.
    if !files.is_empty() && first.as_ref().is_some_and(|trial| trial.ending != Ending::Failed) {
        files.clear();
        first = bench.run_some(&edits, &files, patience)?;
    }
    let Some(first) = first else { return Ok((None, "the tests did not end".to_owned())) };
    let package = bench.package_of(&changed.path);
    let how = if changed.is_new { "when it throws" } else { "with its old code" };
    Ok(match first.ending {
        Ending::Empty => (None, format!("no test runs {how}")),
        Ending::Failed if first.is_unbuilt && first.is_all_errors() => (None, format!("it does not build {how}")),
        Ending::Failed if fails_again(&first, bench.run_some(&edits, &files, patience)?) => {
            bench.loaded.insert(package.to_owned(), true);
            (Some(true), format!("{} {how}", first.failures()))
        }
        Ending::Failed => (None, format!("the result is flaky: {} {how}, but not when run again", first.failures())),
        Ending::Passed if canary::is_loaded(bench, package, &[&*changed.path].into(), &[])? => {
            (Some(false), format!("the tests pass {how}"))
        }
        Ending::Passed => (None, "the tests load its package from elsewhere, or not at all".to_owned()),
    })
}

fn fails_again(first: &Trial, second: Option<Trial>) -> bool {
    second.is_some_and(|second| first.failing.keys().any(|id| second.failing.contains_key(id)))
}

/// The test files that a definition reaches, as further arguments of the command. Empty if all are to run.
fn affected_tests(bench: &Bench, changed: &Changed, taken_back: &str) -> Vec<String> {
    if bench.usual_duration() < QUICK || !bench.takes_test_files() {
        return Vec::new();
    }
    let change = Change::of(vec![FileChange::new(&changed.path, Some(taken_back.into()), Some(changed.text.clone()))]);
    let prefix = if bench.folder().is_empty() { String::new() } else { format!("{}/", bench.folder()) };
    let reached = graph::tests_reached(bench.project, &change);
    let files = reached.iter().filter_map(|path| path.strip_prefix(&prefix)).filter(|path| !path.starts_with('-'));
    Some(files.map(str::to_owned).collect::<Vec<_>>()).filter(|files| files.len() <= MOST_PICKED).unwrap_or_default()
}
