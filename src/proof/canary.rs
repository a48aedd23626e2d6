//! Breaks code in the copy, to learn whether it is the copy that the tests load.

use std::collections::BTreeSet;

use super::base::is_setting;
use super::bench::{Bench, Halt};
use super::copy::Content;
use super::trial::{Ending, Trial};
use crate::evidence::reading::summary::MOST_IDS;
use crate::project::{FileKind, Lang, TestRole, text};

/// No language takes it for code.
const BROKEN: &str = "<?php ) ] } guard broke this copy, to see whether the tests load it\n";

/// A file that no test loads says nothing about where they load from, so after the `changed` files the whole package
/// is broken. If there are `witnesses`, one of those files of tests must fail: another may get at the code in another way.
pub fn is_loaded(
    bench: &mut Bench,
    package: &str,
    changed: &BTreeSet<&str>,
    witnesses: &[String],
) -> Result<bool, Halt> {
    if let Some(known) = bench.loaded.get(package) {
        return Ok(*known);
    }
    let (scripts, files) = (bench.scripts(), &bench.tree.files);
    let is_code = |path: &&String| {
        let kind = FileKind::of(path);
        let starts_tests = is_setting(kind) || kind.configures_tools() || scripts.contains(path);
        Lang::of_path(path).is_some() && kind.ships() && !starts_tests && bench.package_of(path) == package
    };
    let all: Vec<&String> = files.keys().filter(is_code).collect();
    let own: Vec<&String> = all.iter().copied().filter(|path| changed.contains(path.as_str())).collect();
    let suites: Vec<&String> =
        files.keys().filter(|path| FileKind::of(path).test_role() == Some(TestRole::Suite)).collect();
    let mut is_loaded = false;
    for broken in [&own[..], if all.len() > own.len() { &all } else { &[] }] {
        if !is_loaded && !broken.is_empty() {
            let edits = broken.iter().map(|path| ((*path).clone(), Content::File(BROKEN.into()))).collect();
            let trial = bench.run("checking that it is the copy that runs", &edits)?;
            is_loaded = trial.ending == Ending::Failed && !spares(&trial, witnesses, &suites);
        }
    }
    bench.loaded.insert(package.to_owned(), is_loaded);
    Ok(is_loaded)
}

/// Whether the ids of a run show that files of tests failed, and that none of the `witnesses` did.
fn spares(trial: &Trial, witnesses: &[String], suites: &[&String]) -> bool {
    let words: BTreeSet<&str> = trial.failing.keys().flat_map(|id| text::identifiers(id)).collect();
    let is_named = |path: &str| {
        text::identifiers(FileKind::of(path).name().split('.').next().unwrap_or_default()).all(|it| words.contains(it))
    };
    let is_witness = |path: &String| witnesses.contains(path);
    let has_others = suites.iter().any(|path| !is_witness(path) && is_named(path));
    let passed_some = super::trial::counts_of(&trial.run).is_some_and(|counts| counts.passed > 0);
    passed_some
        && has_others
        && trial.failing.len() < MOST_IDS
        && !witnesses.is_empty()
        && !witnesses.iter().any(|it| is_named(it))
}
