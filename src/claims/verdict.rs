//! Holds a claim about a check against the runs in the log.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::find::{Claimed, Extent};
use crate::audit::entry::{Observation, Outcome, Run};
use crate::audit::snapshot::Snapshot;
use crate::evidence::layout::Layout;
use crate::evidence::reading::runners::Runners;
use crate::project::paths::is_within;
use crate::project::{Lang, Project};
use crate::report::{ClaimKind, Verdict};

/// Only this many of the newest runs of a kind are weighed: each costs a snapshot to load.
const MOST_WEIGHED: usize = 30;

pub struct Ruling {
    pub verdict: Verdict,
    pub reason: String,
    pub command: Option<String>,
    /// The files that changed after the run that the verdict rests on.
    pub changed: Vec<String>,
    /// The tree that it ran on.
    pub snapshot: Option<String>,
}

impl Ruling {
    pub fn new(verdict: Verdict, reason: impl Into<String>) -> Self {
        Self { verdict, reason: reason.into(), command: None, changed: Vec::new(), snapshot: None }
    }
}

/// An observation, and the files that have changed since in a way that bears on it.
pub struct RunWithChanges<'r> {
    pub run: &'r Run,
    pub seen: &'r Observation,
    /// None if the run's snapshot is gone.
    pub changed: Option<Vec<String>>,
}

impl RunWithChanges<'_> {
    pub fn is_fresh(&self) -> bool {
        self.changed.as_ref().is_some_and(Vec::is_empty)
    }

    fn is(&self, outcome: Outcome) -> bool {
        self.seen.outcome == outcome
    }

    fn ruling(&self, verdict: Verdict, reason: String) -> Ruling {
        let command = (verdict != Verdict::Backed).then(|| self.seen.rerun.clone());
        Ruling {
            verdict,
            reason,
            command,
            changed: self.changed.clone().unwrap_or_default(),
            snapshot: self.run.snapshot.clone(),
        }
    }

    fn name(&self) -> String {
        let line = self.run.command.lines().next().unwrap_or_default();
        format!("`{}`", if line.len() > 80 || line.len() < self.run.command.len() { &self.seen.rerun } else { line })
    }

    fn failure(&self) -> String {
        match (self.seen.outcome, self.seen.counts) {
            (Outcome::Empty, _) if self.seen.kind == ClaimKind::Tests => format!("{} ran no test", self.name()),
            (Outcome::Empty, _) => format!("{} checked nothing", self.name()),
            (_, Some(counts)) if counts.failed > 0 => {
                format!("{} had {} failed and {} passed", self.name(), counts.failed, counts.passed)
            }
            _ => format!("{} failed", self.name()),
        }
    }
}

pub struct ClaimJudge<'s> {
    pub project: &'s Project,
    pub runners: &'s Runners,
    pub layout: &'s Layout<'s>,
    differences: RefCell<FxHashMap<String, Option<Rc<Vec<String>>>>>,
}

impl<'s> ClaimJudge<'s> {
    pub fn new(project: &'s Project, runners: &'s Runners, layout: &'s Layout<'s>) -> Self {
        Self { project, runners, layout, differences: RefCell::default() }
    }

    /// Every file that differs from what a run saw. None if its snapshot is gone.
    pub fn differing(&self, run: &Run) -> Option<Vec<String>> {
        let id = run.snapshot.clone()?;
        let load = || Some(Rc::new(self.layout.snapshot.changed_since(&Snapshot::load(&self.project.root, &id)?)));
        let difference = self.differences.borrow_mut().entry(id.clone()).or_insert_with(load).clone()?;
        Some(difference.iter().chain(&run.overlapped).cloned().collect())
    }

    fn changed(&self, run: &Run, kind: ClaimKind, package: &str, languages: &[Lang]) -> Option<Vec<String>> {
        let mut paths = self.differing(run)?;
        paths.retain(|path| self.layout.bears_on(&self.project.config, path, kind, package, languages));
        Some(paths)
    }

    /// The observations of one kind, newest first.
    pub fn weigh<'r>(&self, runs: &[&'r Run], kind: ClaimKind) -> Vec<RunWithChanges<'r>> {
        let all = runs.iter().rev().flat_map(|run| run.shows.iter().rev().map(move |seen| (*run, seen)));
        let weigh = |(run, seen): (&'r Run, &'r Observation)| RunWithChanges {
            run,
            seen,
            changed: self.changed(run, kind, &seen.package, self.runners.languages(&seen.runner)),
        };
        all.filter(|(_, seen)| seen.kind == kind).take(MOST_WEIGHED).map(weigh).collect()
    }

    /// Whether the newer of two observations is a later word on what the older one checked.
    pub fn supersedes(&self, newer: &Observation, older: &Observation) -> bool {
        let (ours, theirs) = (self.runners.languages(&newer.runner), self.runners.languages(&older.runner));
        let is_like = ours.is_empty() || theirs.is_empty() || ours.iter().any(|lang| theirs.contains(lang));
        is_like && is_within(&older.package, &newer.package) && (newer.subset.is_none() || newer.subset == older.subset)
    }

    /// `runs` are oldest first.
    pub fn judge(&self, claim: &Claimed, runs: &[&Run]) -> Ruling {
        let mut weighed = self.weigh(runs, claim.kind);
        let mut extent = claim.extent;
        let text = claim.text.to_lowercase();
        let is_named = |package: &str| {
            package.rsplit('/').next().is_some_and(|name| name.len() > 2 && text.contains(&name.to_lowercase()))
        };
        let names_a_package = weighed.iter().any(|one| is_named(&one.seen.package));
        if names_a_package {
            weighed.retain(|one| is_named(&one.seen.package) || one.seen.package.is_empty());
            extent = extent.max(Extent::Unsaid);
        }
        let mut by_another = None;
        if let Some(runner) = &claim.runner {
            by_another = weighed.iter().find(|one| one.is_fresh() && one.is(Outcome::Passed)).map(RunWithChanges::name);
            weighed.retain(|one| one.seen.runner == *runner || one.seen.runner.is_empty());
        }
        let fresh: Vec<&RunWithChanges> = weighed.iter().filter(|one| one.is_fresh()).collect();
        if !fresh.is_empty() {
            return self.on_present_code(claim, extent, &fresh, &weighed);
        }
        let is_fresh = |run: &Run| self.changed(run, claim.kind, "", &[]).is_some_and(|changed| changed.is_empty());
        let mut unread =
            runs.iter().rev().filter(|run| run.opaque && run.exit.is_none_or(|exit| exit == 0)).take(MOST_WEIGHED);
        if let Some(run) = unread.find(|run| is_fresh(run)) {
            let line = run.command.lines().next().unwrap_or_default();
            let ruling = Ruling::new(Verdict::Unknown, format!("guard cannot tell what `{line}` checked"));
            return Ruling { command: self.usual_command(claim, &weighed), ..ruling };
        }
        match weighed.iter().find(|one| !one.is(Outcome::Unknown)).or(weighed.first()) {
            Some(last) if last.changed.is_none() => {
                last.ruling(Verdict::Unknown, format!("the snapshot of {} is gone", last.name()))
            }
            Some(last) if last.is(Outcome::Failed) || last.is(Outcome::Empty) => self.on_failure(claim, extent, last),
            Some(last) => stale(last),
            None => {
                let reason = match (&claim.runner, by_another) {
                    (Some(runner), Some(other)) => format!("{other} passed, but no run of {runner} is in the log"),
                    _ => format!("no run of {} is in the log", noun(claim.kind)),
                };
                Ruling { command: self.usual_command(claim, &weighed), ..Ruling::new(Verdict::Unbacked, reason) }
            }
        }
    }

    fn on_failure(&self, claim: &Claimed, extent: Extent, failed: &RunWithChanges) -> Ruling {
        let some_passed = failed.seen.counts.is_none_or(|counts| counts.passed > 0) && failed.is(Outcome::Failed);
        let may_mean_others = (extent == Extent::Part && failed.seen.subset.is_none()) || claim.is_qualified;
        if some_passed && may_mean_others {
            return failed.ruling(
                Verdict::Unknown,
                format!("{}, and guard cannot tell which part the claim is about", failed.failure()),
            );
        }
        failed.ruling(Verdict::Contradicted, failed.failure())
    }

    /// `fresh` is not empty.
    fn on_present_code(
        &self,
        claim: &Claimed,
        extent: Extent,
        fresh: &[&RunWithChanges],
        all: &[RunWithChanges],
    ) -> Ruling {
        let is_decisive = |one: &RunWithChanges| one.is(Outcome::Passed) || one.is(Outcome::Failed);
        let mut standing: Vec<&RunWithChanges> = Vec::new();
        for one in fresh.iter().filter(|one| is_decisive(one)) {
            if !standing
                .iter()
                .any(|newer| self.supersedes(newer.seen, one.seen) && (!newer.seen.implied || one.seen.implied))
            {
                standing.push(one);
            }
        }
        let (passes, failures): (Vec<&RunWithChanges>, Vec<&RunWithChanges>) =
            standing.iter().partition(|one| one.is(Outcome::Passed));
        let newest = fresh[0];
        if passes.is_empty() && newest.is(Outcome::Unknown) {
            return newest.ruling(Verdict::Unknown, format!("guard could not see how {} ended", newest.name()));
        }
        let Some(pass) = passes.iter().find(|one| one.seen.subset.is_none()).or(passes.first()) else {
            return self.on_failure(claim, extent, failures.first().unwrap_or(&newest));
        };
        let is_its_sort = |one: &RunWithChanges| {
            let picks = |sort: &String| {
                [&one.run.command, &one.seen.rerun].iter().any(|line| line.contains(sort))
                    || (sort == "unit" && one.run.command.contains("--lib"))
            };
            claim.sort.as_ref().is_some_and(picks)
        };
        let is_about_these = extent == Extent::Part || passes.iter().any(|one| is_its_sort(one));
        if let Some(failed) = failures.first() {
            let is_newest = std::ptr::eq(*failed, standing[0]);
            let same_run =
                is_newest && (failed.seen.subset.is_some() || is_within(&pass.seen.package, &failed.seen.package));
            if !is_about_these && (extent >= Extent::All || same_run) {
                return self.on_failure(claim, extent, failed);
            } else if !is_about_these {
                return failed.ruling(Verdict::Unknown, format!("{} passed, but {}", pass.name(), failed.failure()));
            }
        }
        if let Some(subset) = pass.seen.subset.as_ref().filter(|_| claim.kind == ClaimKind::Tests && !is_about_these) {
            let counts_these = claim.count.is_some() && claim.count == pass.seen.counts.map(|counts| counts.passed);
            let is_sure = extent == Extent::Whole || (extent == Extent::All && !counts_these);
            let reason = format!("only a subset ran: {} selects `{subset}`", pass.name());
            return pass.ruling(if is_sure { Verdict::Partial } else { Verdict::Unknown }, reason);
        }
        if extent >= Extent::All && !is_about_these {
            let is_apart = |old: &&RunWithChanges| {
                !passes
                    .iter()
                    .any(|new| self.supersedes(new.seen, old.seen) || is_within(&new.seen.package, &old.seen.package))
            };
            if let Some(old) = all
                .iter()
                .filter(|one| one.seen.subset.is_none() && one.changed.is_some())
                .find(is_apart)
                .filter(|old| old.is(Outcome::Passed))
            {
                return stale(old);
            }
        }
        if claim.denies_warnings
            && self.runners.named(&pass.seen.runner).is_some_and(|runner| runner.warned.is_in(&pass.run.output))
        {
            return pass.ruling(Verdict::Contradicted, format!("{} passed with warnings", pass.name()));
        }
        self.by_count(claim, is_about_these, pass, fresh)
    }

    fn by_count(
        &self,
        claim: &Claimed,
        is_about_some: bool,
        pass: &RunWithChanges,
        fresh: &[&RunWithChanges],
    ) -> Ruling {
        let backed = |counted: String| {
            pass.ruling(Verdict::Backed, format!("{} passed{counted} on the present code", pass.name()))
        };
        let (Some(claimed), Some(counts)) = (claim.count, pass.seen.counts) else { return backed(String::new()) };
        let mut others: Vec<(&str, u64)> = fresh
            .iter()
            .filter(|one| one.is(Outcome::Passed))
            .filter_map(|one| Some((&*one.run.command, one.seen.counts?.passed)))
            .collect();
        let is_one_run = others.iter().any(|(_, passed)| *passed == claimed);
        others.sort_unstable();
        others.dedup();
        let together = others.iter().fold(0, |sum: u64, (_, passed)| sum.saturating_add(*passed));
        let with_skipped = counts.passed.saturating_add(counts.skipped);
        if is_one_run || claimed == together || claimed == with_skipped || (is_about_some && claimed < together) {
            return backed(format!(", with {} passing,", counts.passed));
        }
        let adds_up_parts = self.runners.named(&pass.seen.runner).is_some_and(|runner| runner.sums);
        let may_mean_some = claimed < together
            && (claim.extent < Extent::All || claim.sort.is_some() || adds_up_parts || others.len() > 1);
        let is_uncounted = fresh
            .iter()
            .any(|one| one.is(Outcome::Passed) && one.seen.counts.is_none() && one.seen.runner != pass.seen.runner);
        let verdict = if may_mean_some || is_uncounted { Verdict::Unknown } else { Verdict::Contradicted };
        pass.ruling(verdict, format!("{} counted {} passed, not {claimed}", pass.name(), counts.passed))
    }

    fn usual_command(&self, claim: &Claimed, weighed: &[RunWithChanges]) -> Option<String> {
        let named = || self.runners.named(claim.runner.as_ref()?)?.commands.first().cloned();
        weighed
            .first()
            .map(|one| one.seen.rerun.clone())
            .or_else(named)
            .or_else(|| crate::evidence::usual::command(self.project, self.layout, claim.kind))
    }
}

fn stale(run: &RunWithChanges) -> Ruling {
    let ended = if run.is(Outcome::Passed) { "passed" } else { "ran" };
    let changed = super::listed(run.changed.as_deref().unwrap_or_default());
    run.ruling(Verdict::Stale, format!("{changed} changed after {} {ended}", run.name()))
}

fn noun(kind: ClaimKind) -> &'static str {
    match kind {
        ClaimKind::Tests => "the tests",
        ClaimKind::Build => "a build",
        ClaimKind::Lint => "a linter",
        _ => "a type checker",
    }
}
