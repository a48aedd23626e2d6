//! Failing tests by name: where they live, when they last passed, and whether a turn made them red.

use std::collections::BTreeMap;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::verdict::{ClaimJudge, RunWithChanges};
use crate::audit;
use crate::audit::entry::{Outcome, Run};
use crate::audit::listing::Content;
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
                let last_words: Vec<String> =
                    names.filter_map(|it| text::identifiers(it).last()).map(str::to_lowercase).collect();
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
            (last.is(Outcome::Passed) && is_whole && is_old).then_some(last.run.ended_at)
        };
        let failing = &red.seen.failing;
        let broken = failing.iter().take(MOST_TRACED).find_map(|id| Some((id, passed_at(id)?)));
        let detail = match (broken, failing.first()) {
            (Some((id, time)), _) => {
                let time = time.to_zoned(TimeZone::system()).strftime("%H:%M").to_string();
                format!("; `{id}` passed at {time}, before your edit, and fails now")
            }
            (None, Some(id)) if failing.len() > 1 => format!(": `{id}` and {} more", failing.len() - 1),
            (None, Some(id)) => format!(": `{id}`"),
            (None, None) => String::new(),
        };
        red.failure() + &detail
    }

    /// The newest failure among `own` runs that the turn brought about, and that no later run has cleared.
    pub fn left_red(&self, kind: ClaimKind, own: &[&Run], everyone: &[&Run], start: Start) -> Option<Red> {
        let all = self.weigh(everyone, kind);
        let saw_none_of_it = |one: &RunWithChanges| {
            let is_untouched = |tree: std::rc::Rc<crate::evidence::freshness::Earlier>| {
                start.files.iter().all(|(path, before)| tree.snapshot.files.get(path) == before.as_ref())
            };
            one.run.ended_at < start.time || self.freshness.tree_of(one.run).is_some_and(is_untouched)
        };
        let is_decisive = |one: &&RunWithChanges| one.is(Outcome::Passed) || one.is(Outcome::Failed);
        let stands = |(place, red): &(usize, &RunWithChanges)| {
            let later: Vec<&RunWithChanges> =
                all[..*place].iter().filter(is_decisive).filter(|it| !saw_none_of_it(it)).collect();
            let was_rerun = |id: &String| later.iter().any(|one| self.may_have_run(one, red, id));
            let is_cleared = later.iter().any(|one| self.supersedes(one.seen, red.seen))
                || match &*red.seen.failing {
                    [] => !red.is_fresh() && later.iter().any(|one| self.is_same_check(one.seen, red.seen)),
                    failing => failing.iter().all(was_rerun),
                };
            let bears = |path: &String| {
                self.layout.bears_on(&self.project.config, path, kind, &red.seen.package, self.languages(red.seen))
            };
            let is_own = own.iter().any(|run| std::ptr::eq(*run, red.run));
            red.is(Outcome::Failed) && is_own && !saw_none_of_it(red) && start.files.keys().any(bears) && !is_cleared
        };
        let was_red = |red: &RunWithChanges| {
            let before = || all.iter().filter(is_decisive).filter(|one| saw_none_of_it(one));
            let was_failing = |id: &String| {
                let last = before().find(|one| self.may_have_run(one, red, id));
                last.is_some_and(|it| {
                    it.seen.failing.contains(id) || (it.is(Outcome::Failed) && it.seen.failing.is_empty())
                })
            };
            let failed = |one: &RunWithChanges| one.seen.counts.map(|counts| counts.failed);
            match &*red.seen.failing {
                [] => before()
                    .find(|one| self.supersedes(one.seen, red.seen) || self.supersedes(red.seen, one.seen))
                    .is_some_and(|it| {
                        it.is(Outcome::Failed) && failed(it).zip(failed(red)).is_none_or(|(then, now)| now <= then)
                    }),
                failing => failing.iter().all(was_failing),
            }
        };
        let mut standing = all.iter().enumerate().filter(stands).map(|(_, red)| red);
        let red = standing.find(|red| !red.seen.implied && !was_red(red))?;
        let (command, failing) = (red.seen.rerun.clone(), red.seen.failing.clone());
        Some(Red { kind, reason: self.account_of(red, &all), command, failing, is_fresh: red.is_fresh() })
    }
}

/// The test's own name in an id: `b` in `a.py::A::b[1]`, in `b (a.A.b)` and in `a.test.ts > A > b`.
pub fn short_name(id: &str) -> &str {
    let id = id.split(['[', '(']).next().unwrap_or(id).trim();
    let last = ["::", " > ", " › ", "#"].iter().fold(id, |id, mark| id.rsplit(mark).next().unwrap_or(id));
    if last.contains(' ') { last } else { last.rsplit(['.', '/']).next().unwrap_or(last) }
}
