//! The checks and proofs in the log, as a receipt lists them and as a new proof builds on them.

use super::Evidence;
use super::verdict::{ClaimJudge, RunWithChanges};
use crate::audit::entry::{Attested, Basis, Entry, Event, Outcome, Run, Status};
use crate::audit::proof::{Proof, Verdict};
use crate::audit::statement::StaleCheck;
use crate::evidence::freshness::Extent;
use crate::report::ClaimKind;

/// Each of these newest proofs costs a snapshot to load.
const MOST_PROOFS: usize = 8;

/// The latest result of each check.
#[derive(Default)]
pub struct ChecksRun {
    /// Those that ran on the code as it is now.
    pub fresh: Vec<Attested>,
    pub stale: Vec<StaleCheck>,
    /// A runner or a script of tests is among them.
    pub has_tests: bool,
    /// Tests have passed on this code, and none stands red.
    pub do_tests_pass: bool,
}

impl Evidence<'_> {
    fn weighing<T>(&self, ask: impl FnOnce(&ClaimJudge, &[&Run]) -> T) -> T {
        self.with_judge(&super::Task::default(), |judge| ask(judge, &self.runs(|_| true)))
    }

    pub fn checks_run(&self) -> ChecksRun {
        self.weighing(|judge, runs| {
            let mut all: Vec<RunWithChanges> =
                ClaimKind::CHECKS.iter().flat_map(|kind| judge.weigh(runs, *kind)).collect();
            all.retain(|one| !one.seen.implied && !one.is(Outcome::Unknown) && one.changed.is_some());
            all.sort_by_key(|one| !one.is_fresh());
            let mut standing: Vec<RunWithChanges> = Vec::new();
            for one in all {
                let is_later = |newer: &RunWithChanges| {
                    newer.seen.kind == one.seen.kind
                        && judge.supersedes(newer.seen, one.seen)
                        && (newer.seen.kind == ClaimKind::Tests || newer.seen.runner == one.seen.runner)
                };
                if !standing.iter().any(is_later) {
                    standing.push(one);
                }
            }
            let (fresh, stale): (Vec<_>, Vec<_>) = standing.iter().partition(|one| one.is_fresh());
            let has_tests = |outcome| fresh.iter().any(|one| one.seen.kind == ClaimKind::Tests && one.is(outcome));
            ChecksRun {
                has_tests: has_tests(Outcome::Passed) || has_tests(Outcome::Failed),
                do_tests_pass: has_tests(Outcome::Passed) && !has_tests(Outcome::Failed),
                fresh: fresh.into_iter().map(attested).collect(),
                stale: stale.into_iter().map(stale_check).collect(),
            }
        })
    }

    /// The latest proof from `base` to the code as it is now. One that decided nothing hides no earlier one, and
    /// one that tried no definitions does not hide those that were.
    pub fn fresh_proof(&self, base: &str) -> Option<Proof> {
        let of_base = |entry: &'_ Entry| match &entry.event {
            Event::Proof(proof) if proof.base == base => Some(proof.clone()),
            _ => None,
        };
        let proofs: Vec<Proof> = self.entries.iter().rev().filter_map(of_base).take(MOST_PROOFS).collect();
        // It rests on a failure, so a file that is gone counts: that may have been the very test.
        let extent = Extent { kind: ClaimKind::Tests, package: "", languages: &[], outcome: Outcome::Failed };
        self.weighing(|judge, _| {
            let is_fresh = |proof: &Proof| {
                let run = Run { snapshot: proof.snapshot.clone(), ..Run::default() };
                judge.freshness.changed_since(&run, extent).is_some_and(|changed| changed.is_empty())
            };
            let fresh: Vec<Proof> = proofs.into_iter().filter(is_fresh).collect();
            let latest = fresh.iter().min_by_key(|proof| proof.verdict == Verdict::Unknown)?.clone();
            let tried =
                fresh.into_iter().map(|proof| proof.definitions).find(|all| all.iter().any(|it| it.noticed.is_some()));
            Some(Proof { definitions: tried.unwrap_or(latest.definitions), ..latest })
        })
    }

    /// This command's latest run from `folder`, if that passed its tests on the code as it is now.
    pub fn fresh_pass(&self, command: &str, folder: &str) -> Option<Run> {
        let is_it = |one: &&RunWithChanges| {
            (one.run.command == command && one.run.folder == folder)
                || (one.seen.rerun == command && one.seen.subset.is_none() && folder.is_empty())
        };
        let has_passed = |one: &&RunWithChanges| one.is_fresh() && one.is(Outcome::Passed) && one.run.exit == Some(0);
        self.weighing(|judge, runs| {
            judge.weigh(runs, ClaimKind::Tests).iter().find(is_it).filter(has_passed).map(|one| one.run.clone())
        })
    }

    /// The line, to be run from the root, that repeats the latest run of a whole suite.
    pub fn last_full_test_run(&self) -> Option<String> {
        let shown = self.runs(|_| true).into_iter().rev().flat_map(|run| &run.shows);
        let mut full = shown.filter(|seen| seen.kind == ClaimKind::Tests && seen.subset.is_none());
        let last =
            full.find(|seen| matches!(seen.outcome, Outcome::Passed | Outcome::Failed) && !seen.rerun.is_empty());
        last.map(|seen| seen.rerun.clone())
    }
}

fn tool(one: &RunWithChanges) -> String {
    if one.seen.subset.is_some() || one.seen.rerun.is_empty() { &one.run.command } else { &one.seen.rerun }.clone()
}

fn attested(one: &RunWithChanges) -> Attested {
    let status = match one.seen.outcome {
        Outcome::Passed => Status::Pass,
        Outcome::Failed => Status::Fail,
        _ => Status::Skipped,
    };
    Attested { tool: tool(one), status, basis: Basis::Observed, summary: Some(one.seen.describe()) }
}

fn stale_check(one: &RunWithChanges) -> StaleCheck {
    const MOST_NAMED: usize = 3;
    let changed = one.changed.iter().flatten().take(MOST_NAMED).cloned().collect();
    StaleCheck { tool: tool(one), summary: one.seen.describe(), changed }
}
