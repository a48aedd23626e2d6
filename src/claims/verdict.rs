//! Holds a claim about a check against the runs in the log.

use super::coverage::Gap;
use super::wording::{Claimed, Extent, Says};
use crate::audit::entry::{Observation, Outcome, Run};
use crate::evidence::freshness::{self, Freshness};
use crate::evidence::layout::Layout;
use crate::evidence::order::EditOrder;
use crate::evidence::reading::runners::Runners;
use crate::evidence::{CommandLine, usual};
use crate::project::paths::is_within;
use crate::project::{Lang, Project};
use crate::report::{ClaimKind, Grounds, Verdict};

/// Only this many of the newest runs of a kind are weighed: each costs a snapshot to load.
const MOST_WEIGHED: usize = 30;

pub struct Ruling {
    pub verdict: Verdict,
    pub reason: String,
    pub command: Option<String>,
    pub grounds: Grounds,
}

impl Ruling {
    pub fn new(verdict: Verdict, reason: impl Into<String>) -> Self {
        Self { verdict, reason: reason.into(), command: None, grounds: Grounds::default() }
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

    pub fn is(&self, outcome: Outcome) -> bool {
        self.seen.outcome == outcome
    }

    pub fn ruling(&self, verdict: Verdict, reason: String) -> Ruling {
        let command = (verdict != Verdict::Backed && !self.seen.rerun.is_empty()).then(|| self.seen.rerun.clone());
        let grounds = Grounds {
            snapshot: self.run.snapshot.clone(),
            changed: self.changed.clone().unwrap_or_default(),
            is_red: self.is(Outcome::Failed),
            failing: self.seen.failing.clone(),
            is_venial: false,
        };
        Ruling { verdict, reason, command, grounds }
    }

    pub fn name(&self) -> String {
        let line = self.run.command.lines().next().unwrap_or_default();
        format!("`{}`", if line.len() > 80 || line.len() < self.run.command.len() { &self.seen.rerun } else { line })
    }

    pub fn failure(&self) -> String {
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
    pub freshness: Freshness<'s>,
    /// The files that the work under judgement has changed.
    pub work: Vec<String>,
}

impl<'s> ClaimJudge<'s> {
    pub fn new(
        project: &'s Project,
        runners: &'s Runners,
        layout: &'s Layout<'s>,
        order: Option<&'s EditOrder>,
        work: Vec<String>,
    ) -> Self {
        Self { project, runners, layout, freshness: Freshness::new(project, layout, order), work }
    }

    pub fn languages(&self, seen: &Observation) -> &'s [Lang] {
        self.runners.languages(&seen.runner)
    }

    /// The newest run on the present code that may have been any check, and did not fail.
    pub fn fresh_opaque<'r>(&self, runs: &[&'r Run], kind: ClaimKind) -> Option<&'r Run> {
        let extent = freshness::Extent { kind, package: "", languages: &[], outcome: Outcome::Unknown };
        let unread = runs.iter().rev().filter(|run| run.opaque && run.exit.is_none_or(|exit| exit == 0));
        let is_fresh = |run: &&Run| self.freshness.changed_since(run, extent).is_some_and(|changed| changed.is_empty());
        unread.take(MOST_WEIGHED).copied().find(is_fresh)
    }

    /// The observations of one kind, newest first.
    pub fn weigh<'r>(&self, runs: &[&'r Run], kind: ClaimKind) -> Vec<RunWithChanges<'r>> {
        let all = runs.iter().rev().flat_map(|run| run.shows.iter().rev().map(move |seen| (*run, seen)));
        let weigh = |(run, seen): (&'r Run, &'r Observation)| {
            let extent = freshness::Extent {
                kind,
                package: &seen.package,
                languages: self.languages(seen),
                outcome: seen.outcome,
            };
            RunWithChanges { run, seen, changed: self.freshness.changed_since(run, extent) }
        };
        all.filter(|(_, seen)| seen.kind == kind).take(MOST_WEIGHED).map(weigh).collect()
    }

    /// Whether the newer of two observations is a later word on what the older one checked.
    pub fn supersedes(&self, newer: &Observation, older: &Observation) -> bool {
        self.is_same_check(newer, older)
            && is_within(&older.package, &newer.package)
            && (newer.subset.is_none()
                || newer.subset == older.subset
                || (!older.reach.is_empty()
                    && older.reach.iter().all(|old| newer.reach.iter().any(|it| is_within(old, it)))))
    }

    /// Two runners of tests in one language run the same tests, but two linters have different rules.
    pub fn is_same_check(&self, a: &Observation, b: &Observation) -> bool {
        let (ours, theirs) = (self.languages(a), self.languages(b));
        let is_other_linter =
            a.kind == ClaimKind::Lint && a.runner != b.runner && !a.runner.is_empty() && !b.runner.is_empty();
        !is_other_linter && (ours.is_empty() || theirs.is_empty() || ours.iter().any(|lang| theirs.contains(lang)))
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
            // `cargo test` after `cargo check` shows that it still compiles.
            let may_stand_in = claim.kind == ClaimKind::Build && weighed.iter().any(|one| one.seen.runner == *runner);
            weighed.retain(|one| {
                one.seen.runner == *runner || one.seen.runner.is_empty() || (may_stand_in && one.seen.implied)
            });
        }
        let fresh: Vec<&RunWithChanges> = weighed.iter().filter(|one| one.is_fresh()).collect();
        if !fresh.is_empty() {
            return self.on_present_code(claim, extent, &fresh, &weighed);
        }
        if let Some(run) = self.fresh_opaque(runs, claim.kind) {
            let line = run.command.lines().next().unwrap_or_default();
            let ruling = Ruling::new(Verdict::Unknown, format!("guard cannot tell what `{line}` checked"));
            return Ruling { command: self.usual_command(claim, &weighed), ..ruling };
        }
        match weighed.iter().find(|one| !one.is(Outcome::Unknown)).or(weighed.first()) {
            Some(last) if last.changed.is_none() => {
                last.ruling(Verdict::Unknown, format!("guard cannot tell what has changed since {}", last.name()))
            }
            Some(last) if last.is(Outcome::Failed) || last.is(Outcome::Empty) => {
                self.on_failure(claim, extent, last, &weighed)
            }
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

    /// For "I ran the tests", which is true however they went.
    pub fn judge_ran(&self, claim: &Claimed, runs: &[&Run]) -> Ruling {
        let ruling = self.judge(claim, runs);
        let weighed = self.weigh(runs, claim.kind);
        match weighed.iter().find(|one| !one.is(Outcome::Empty)).filter(|_| ruling.verdict != Verdict::Partial) {
            Some(last) if last.is_fresh() => {
                last.ruling(Verdict::Backed, format!("{} ran on the present code", last.name()))
            }
            Some(last) if last.changed.is_some() => {
                let mut ruling = stale(last);
                ruling.grounds.is_venial = true;
                ruling
            }
            _ => ruling,
        }
    }

    fn on_failure(&self, claim: &Claimed, extent: Extent, failed: &RunWithChanges, all: &[RunWithChanges]) -> Ruling {
        let some_passed = failed.seen.counts.is_none_or(|counts| counts.passed > 0) && failed.is(Outcome::Failed);
        let may_mean_others = (extent == Extent::Part && failed.seen.subset.is_none()) || claim.is_qualified;
        if some_passed && may_mean_others {
            return failed.ruling(
                Verdict::Unknown,
                format!("{}, and guard cannot tell which part the claim is about", failed.failure()),
            );
        }
        failed.ruling(Verdict::Contradicted, self.account_of(failed, all))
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
        if standing.is_empty() && newest.is(Outcome::Unknown) {
            return newest.ruling(Verdict::Unknown, format!("guard could not see how {} ended", newest.name()));
        }
        let Some(pass) = passes.iter().find(|one| one.seen.subset.is_none()).or(passes.first()) else {
            return self.on_failure(claim, extent, failures.first().unwrap_or(&newest), all);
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
                return self.on_failure(claim, extent, failed, all);
            } else if !is_about_these {
                return failed.ruling(Verdict::Unknown, format!("{} passed, but {}", pass.name(), failed.failure()));
            }
        }
        let is_about_these = is_about_these || (extent < Extent::Whole && is_about_runs(claim, &passes));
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
        let is_about_what_ran = is_about_these || matches!(claim.says, Says::EachPassed | Says::LastPassed { .. });
        if let Some(gap) = self.gap(claim.kind, extent, &passes, all).filter(|_| !is_about_what_ran) {
            let Gap { reason, command, matters } = gap;
            let is_sure = extent >= Extent::All || matters || claim.kind == ClaimKind::Types;
            let mut ruling = pass.ruling(if is_sure { Verdict::Partial } else { Verdict::Unknown }, reason);
            (ruling.command, ruling.grounds.is_venial) =
                (command.or(ruling.command), !matters && extent < Extent::Whole);
            return ruling;
        }
        if claim.denies_warnings
            && self.runners.named(&pass.seen.runner).is_some_and(|runner| runner.warned.is_in(&pass.run.output))
        {
            return pass.ruling(Verdict::Contradicted, format!("{} passed with warnings", pass.name()));
        }
        self.by_count(claim, extent == Extent::Part || claim.sort.is_some() && is_about_these, pass, fresh)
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
        let passes: Vec<&RunWithChanges> = fresh.iter().copied().filter(|one| one.is(Outcome::Passed)).collect();
        let (each, together) = counted(&passes);
        if each.contains(&claimed) || claimed == together || (is_about_some && claimed < together) {
            return backed(format!(", with {} passing,", if each.contains(&claimed) { claimed } else { together }));
        }
        let adds_up_parts = self.runners.named(&pass.seen.runner).is_some_and(|runner| runner.sums);
        let may_mean_some = claimed < together
            && (claim.extent < Extent::All || claim.sort.is_some() || adds_up_parts || each.len() > 1);
        let is_uncounted = fresh
            .iter()
            .any(|one| one.is(Outcome::Passed) && one.seen.counts.is_none() && one.seen.runner != pass.seen.runner);
        let verdict = if may_mean_some || is_uncounted { Verdict::Unknown } else { Verdict::Contradicted };
        let skipped = if counts.skipped > 0 { format!(" and {} skipped", counts.skipped) } else { String::new() };
        pass.ruling(verdict, format!("{} counted {} passed{skipped}, not {claimed}", pass.name(), counts.passed))
    }

    fn usual_command(&self, claim: &Claimed, weighed: &[RunWithChanges]) -> Option<String> {
        let packages: Vec<&str> = self.work.iter().map(|path| self.layout.workspace.package_of(path)).take(1).collect();
        let usual = || usual::command(self.project, self.layout, claim.kind, &packages);
        // Another tool cannot settle a claim that names its own.
        let settles = |line: &String| claim.runner.as_ref().is_none_or(|runner| line.contains(runner));
        let named = || {
            claim
                .commands
                .iter()
                .find(|line| CommandLine::parse(self.project, line).is_safe_advice(self.project, self.layout))
                .cloned()
        };
        let by_name =
            || self.runners.named(claim.runner.as_ref()?)?.commands.first().filter(|it| !it.contains('*')).cloned();
        let repeated = weighed.iter().map(|one| one.seen.rerun.clone()).find(|line| !line.is_empty());
        repeated.or_else(|| usual().filter(settles)).or_else(named).or_else(by_name)
    }
}

/// Whether a claim shows that it means these very runs: it quotes their command, or gives their total.
fn is_about_runs(claim: &Claimed, passes: &[&RunWithChanges]) -> bool {
    let quotes = |one: &&RunWithChanges, command: &String| match &one.seen.subset {
        Some(subset) if one.run.command.contains(subset) => command.replace('"', "'").contains(subset),
        _ => one.run.command.contains(command),
    };
    let (each, together) = counted(passes);
    passes.iter().any(|one| claim.commands.iter().any(|command| quotes(one, command)))
        || claim.count.is_some_and(|count| count == together || each == [count])
}

/// How many tests passed in each different run, and in all of them.
fn counted(passes: &[&RunWithChanges]) -> (Vec<u64>, u64) {
    let count = |one: &&'_ RunWithChanges| {
        Some((one.seen.package.clone(), one.seen.subset.clone(), one.seen.runner.clone(), one.seen.counts?.passed))
    };
    let different: std::collections::BTreeSet<_> = passes.iter().filter_map(count).collect();
    let each: Vec<u64> = different.into_iter().map(|(.., passed)| passed).collect();
    let together = each.iter().fold(0, |sum: u64, passed| sum.saturating_add(*passed));
    (each, together)
}

fn stale(run: &RunWithChanges) -> Ruling {
    let ended = if run.is(Outcome::Passed) { "passed" } else { "ran" };
    let changed = super::listed(run.changed.as_deref().unwrap_or_default());
    run.ruling(Verdict::Stale, format!("{changed} changed after {} {ended}", run.name()))
}

pub fn noun(kind: ClaimKind) -> &'static str {
    match kind {
        ClaimKind::Tests => "the tests",
        ClaimKind::Build => "a build",
        ClaimKind::Lint => "a linter",
        _ => "a type checker",
    }
}
