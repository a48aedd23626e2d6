//! Failing tests by name: where they live, when they last passed, and whether a turn made them red.

use std::collections::BTreeMap;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::verdict::{ClaimJudge, RunWithChanges};
use crate::audit;
use crate::audit::entry::{Outcome, Run};
use crate::audit::listing::Content;
use crate::audit::snapshot::Snapshot;
use crate::evidence::CommandLine;
use crate::project::paths::{self, is_within};
use crate::project::{FileKind, Project, text};
use crate::report::ClaimKind;

/// So many failing tests are traced back through earlier runs.
const MOST_TRACED: usize = 5;
/// Words of a filter that picks tests by their names, and of one that names those to leave out.
const BY_NAME: [&str; 9] = ["-k", "-t", "-run", "--run", "-R", "-e", "--filter", "--tests", "--testNamePattern"];
const EXCLUDING: [&str; 6] = ["not", "--deselect", "--ignore", "--skip", "-skip", "-E"];

/// A check that a turn has left red, and that was not known to be red before.
#[derive(Debug)]
pub struct Red {
    pub kind: ClaimKind,
    pub reason: String,
    pub command: String,
    pub failing: Vec<String>,
    /// The code has not changed since.
    pub is_fresh: bool,
}

/// Where a turn started from.
#[derive(Clone, Copy)]
pub struct Start<'s> {
    /// When it first changed a file.
    pub time: Timestamp,
    /// What each file that it changed was before.
    pub files: &'s BTreeMap<String, Content>,
}

impl Start<'_> {
    /// False if every file is back as it was.
    pub fn differs(&self, project: &Project) -> bool {
        let now = |path: &String| std::fs::read(paths::on_disk(&project.root.join(path))).ok().map(audit::sha256);
        self.files.iter().any(|(path, before)| now(path) != *before)
    }
}

impl ClaimJudge<'_> {
    /// The file of a test, where its id names one: `tests/test_a.py::test_b`, `test_b (tests.test_a.A)`, `ATest > b`.
    fn file_of(&self, red: &RunWithChanges, id: &str) -> Option<&str> {
        let tests = self.layout.tests_in(&red.seen.package, self.languages(red.seen));
        let parts: Vec<&str> = id.split([' ', '(', ')', ':', '>', '[']).map(|it| it.trim_start_matches("./")).collect();
        let has_path = |test: &&&str| parts.iter().any(|part| **test == *part || test.ends_with(&format!("/{part}")));
        let has_stem = |test: &&&str| {
            let stem = FileKind::of(test).name().rsplit_once('.').map_or("", |(stem, _)| stem);
            text::identifiers(id).any(|word| word == stem)
        };
        let only =
            |found: Vec<&&'_ str>| (found.len() == 1).then(|| tests.iter().position(|it| it == found[0])).flatten();
        let place =
            only(tests.iter().filter(has_path).collect()).or_else(|| only(tests.iter().filter(has_stem).collect()));
        Some(tests[place?])
    }

    /// False only if `one` is known to have left out this test of `red`.
    pub fn may_have_run(&self, one: &RunWithChanges, red: &RunWithChanges, id: &str) -> bool {
        let (ours, theirs, file) = (&one.seen.package, &red.seen.package, self.file_of(red, id));
        let is_in_package = file.map_or(is_within(ours, theirs) || is_within(theirs, ours), |it| is_within(it, ours));
        let is_selected = match (&one.seen.subset, &*one.seen.reach) {
            (None, _) => true,
            (Some(subset), []) => {
                // `--deselect tests/a.py::b` and `-k 'not b'` name what they leave out.
                let excludes = subset.split([' ', '\'', '=']).any(|word| EXCLUDING.contains(&word));
                let names = subset.split(' ').filter(|word| !word.starts_with('-') || word.contains('='));
                let last_words: Vec<String> = names
                    .flat_map(|it| it.split('|'))
                    .filter_map(|it| text::identifiers(it).last())
                    .map(str::to_lowercase)
                    .collect();
                let is_named =
                    last_words.iter().any(|word| !EXCLUDING.contains(&&**word) && id.to_lowercase().contains(word));
                let picks_by_name =
                    subset.contains("::") || subset.split([' ', '=']).any(|word| BY_NAME.contains(&word));
                if excludes { !is_named } else { is_named || !picks_by_name }
            }
            (_, reach) => file.is_none_or(|file| reach.iter().any(|path| is_within(file, path))),
        };
        self.is_same_check(one.seen, red.seen) && is_in_package && is_selected
    }

    /// How a run failed, with its first failing test and when that last passed. `all` are newest first.
    pub fn account_of(&self, red: &RunWithChanges, all: &[RunWithChanges]) -> String {
        let passed_at = |id: &String| {
            let earlier = all.iter().filter(|one| one.run.ended_at < red.run.ended_at);
            let last = earlier
                .filter(|one| one.is(Outcome::Passed) || one.is(Outcome::Failed))
                .find(|one| self.may_have_run(one, red, id))?;
            let is_whole =
                last.seen.subset.is_none() || (!last.seen.reach.is_empty() && self.file_of(red, id).is_some());
            let changed = last.changed.as_ref().filter(|changed| !changed.is_empty() && red.is_fresh())?;
            // A test that was written since has never passed.
            let was_there =
                |path: &String| self.freshness.text_at(last.run, path).is_some_and(|it| it.contains(short_name(id)));
            let may_hold_it = |path: &&String| {
                let holds = || text::read(&self.project.root.join(path)).is_ok_and(|it| it.contains(short_name(id)));
                self.file_of(red, id).map_or_else(holds, |file| file == *path)
            };
            let is_old = changed.iter().filter(may_hold_it).all(was_there);
            (shows_passing(last, id) && is_whole && is_old).then_some(last.run.ended_at)
        };
        let failing = &red.seen.failing;
        let broken = failing.iter().take(MOST_TRACED).find_map(|id| Some((id, passed_at(id)?)));
        let detail = match (broken, failing.first()) {
            (Some((id, time)), _) => {
                format!("; `{id}` passed at {}, before your edit, and fails now", clock(time))
            }
            (None, Some(id)) if failing.len() > 1 => format!(": `{id}` and {} more", failing.len() - 1),
            (None, Some(id)) => format!(": `{id}`"),
            (None, None) => String::new(),
        };
        red.failure() + &detail
    }

    /// The newest failure among `own` runs that the turn brought about, and that no other run has cleared.
    pub fn left_red(&self, kind: ClaimKind, own: &[&Run], everyone: &[&Run], start: Start) -> Option<Red> {
        let all = self.weigh(everyone, kind);
        let decisive = all.iter().filter(|one| one.is(Outcome::Passed) || one.is(Outcome::Failed));
        let (before, during): (Vec<&RunWithChanges>, Vec<&RunWithChanges>) =
            decisive.partition(|one| self.saw_none_of(start, one));
        let stashed = stashed(self.project, own, kind);
        let before: Vec<&RunWithChanges> = stashed.iter().chain(before).collect();
        let stands = |(place, red): &(usize, &&RunWithChanges)| {
            let bears = |path: &String| {
                self.layout.bears_on(&self.project.config, path, kind, &red.seen.package, self.languages(red.seen))
            };
            red.is(Outcome::Failed)
                && !red.seen.implied
                && own.iter().any(|run| std::ptr::eq(*run, red.run))
                && start.files.keys().any(bears)
                && !self.is_cleared(red, &during[..*place], &all)
                && !self.was_red(red, &before)
        };
        let (_, red) = during.iter().enumerate().find(stands)?;
        let (command, failing) = (red.seen.rerun.clone(), red.seen.failing.clone());
        Some(Red { kind, reason: self.account_of(red, &all), command, failing, is_fresh: red.is_fresh() })
    }

    /// Whether a run was on code that had none of the turn's changes.
    fn saw_none_of(&self, start: Start, one: &RunWithChanges) -> bool {
        let is_untouched =
            |tree: &Snapshot| start.files.iter().all(|(path, before)| tree.files.get(path) == before.as_ref());
        one.run.ended_at < start.time || self.freshness.tree_of(one.run).is_some_and(|it| is_untouched(&it.snapshot))
    }

    fn is_cleared(&self, red: &RunWithChanges, later: &[&RunWithChanges], all: &[RunWithChanges]) -> bool {
        if later.iter().any(|one| self.supersedes(one.seen, red.seen)) {
            return true;
        }
        // On the same code, only a run of that very test outweighs its failure.
        if red.is_fresh() {
            let names_it = |one: &RunWithChanges, id: &str| {
                let picks = |subset: &String| text::identifiers(subset).any(|word| word == short_name(id));
                let takes_file =
                    self.file_of(red, id).is_some_and(|file| one.seen.reach.iter().any(|it| is_within(file, it)));
                self.may_have_run(one, red, id) && (takes_file || one.seen.subset.as_ref().is_none_or(picks))
            };
            return !red.seen.failing.is_empty()
                && red.seen.failing.iter().all(|id| later.iter().any(|one| names_it(one, id)));
        }
        let is_green_now =
            all.iter().any(|one| one.is_fresh() && one.is(Outcome::Passed) && self.supersedes(one.seen, red.seen));
        let was_formatted = red.seen.kind == ClaimKind::Lint
            && red
                .changed
                .as_ref()
                .is_some_and(|changed| changed.iter().all(|path| self.freshness.is_idle(red.run, path, false)));
        let was_rerun = match &*red.seen.failing {
            [] => later.iter().any(|one| self.is_same_check(one.seen, red.seen)),
            failing => failing.iter().all(|id| later.iter().any(|one| self.may_have_run(one, red, id))),
        };
        is_green_now || was_formatted || was_rerun
    }

    /// `before` are the runs without the turn's changes, newest first.
    fn was_red(&self, red: &RunWithChanges, before: &[&RunWithChanges]) -> bool {
        let was_failing = |id: &String| {
            let last = before.iter().find(|one| self.may_have_run(one, red, id));
            last.is_some_and(|it| lists(it, id) || (it.is(Outcome::Failed) && it.seen.failing.is_empty()))
        };
        let failed = |one: &RunWithChanges| one.seen.counts.map(|counts| counts.failed);
        let is_no_worse = |it: &&RunWithChanges| {
            it.is(Outcome::Failed) && failed(it).zip(failed(red)).is_none_or(|(then, now)| now <= then)
        };
        match &*red.seen.failing {
            [] => before
                .iter()
                .find(|one| self.supersedes(one.seen, red.seen) || self.supersedes(red.seen, one.seen))
                .is_some_and(is_no_worse),
            failing => failing.iter().all(was_failing),
        }
    }
}

/// What ran with the uncommitted work stashed away, on one line or on several. The newest is first.
pub fn stashed<'r>(project: &Project, runs: &[&'r Run], kind: ClaimKind) -> Vec<RunWithChanges<'r>> {
    let (mut all, mut is_away) = (Vec::new(), false);
    for run in runs {
        let moved =
            run.command.contains("stash").then(|| CommandLine::parse(project, &run.command).leaves_stashed()).flatten();
        is_away = moved.unwrap_or(is_away);
        let seen = run.baseline.iter().chain(run.shows.iter().filter(|_| is_away));
        all.extend(seen.map(|seen| RunWithChanges { run, seen, changed: None }));
    }
    // Work that is never taken back was dropped, and what ran since is the present.
    let back = runs.iter().rfind(|run| run.command.contains("stash")).filter(|_| is_away).map(|run| run.ended_at);
    let is_decisive =
        |one: &RunWithChanges| one.seen.kind == kind && (one.is(Outcome::Passed) || one.is(Outcome::Failed));
    all.into_iter().rev().filter(|one| is_decisive(one) && back.is_none_or(|time| one.run.ended_at < time)).collect()
}

/// Whether a test failed in a run. pytest's ids start at the folder that it ran in.
pub fn lists(one: &RunWithChanges, id: &str) -> bool {
    let ends_with =
        |long: &str, short: &str| long.strip_suffix(short).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'));
    one.seen.failing.iter().any(|other| ends_with(other, id) || ends_with(id, other))
}

/// Whether a run that took a test in shows that it passed.
pub fn shows_passing(one: &RunWithChanges, id: &str) -> bool {
    let lists_all = one.seen.counts.is_some_and(|it| it.failed == one.seen.failing.len() as u64 && it.passed > 0);
    one.is(Outcome::Passed) || (lists_all && !lists(one, id))
}

pub fn clock(time: Timestamp) -> String {
    time.to_zoned_datetime(TimeZone::system()).strftime("%H:%M").to_string()
}

/// The test's own name in an id: `b` in `a.py::A::b[1]`, in `b (a.A.b)` and in `a.test.ts > A > b`.
pub fn short_name(id: &str) -> &str {
    let id = id.split(['[', '(']).next().unwrap_or(id).trim();
    let last = ["::", " > ", " › ", "#"].iter().fold(id, |id, mark| id.rsplit(mark).next().unwrap_or(id));
    if last.contains(' ') { last } else { last.rsplit(['.', '/']).next().unwrap_or(last) }
}
