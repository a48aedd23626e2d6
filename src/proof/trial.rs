//! How one run of the tests ended, and which of them failed to load and not to pass.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::copy::WorkingCopy;
use crate::audit::entry::{Counts, Observation, Outcome, Run};
use crate::audit::proof::TestResult;
use crate::audit::redact;
use crate::evidence::Ended;
use crate::evidence::reading::runners::{Runners, TABLE};
use crate::evidence::reading::summary;
use crate::report::ClaimKind;
use crate::report::text::counted;

/// What a shell exits with when it cannot start a program.
const NOT_STARTED: [i32; 2] = [126, 127];
const LAST_LINES: usize = 15;
const LONGEST_LINE: usize = 300;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Passed,
    Failed,
    /// No test ran, and none failed to load.
    Empty,
}

#[derive(Clone)]
pub struct Trial {
    pub ending: Ending,
    /// Not empty if it failed: where no test is named, the command stands for them.
    pub failing: BTreeMap<String, TestResult>,
    /// The code did not compile.
    pub is_unbuilt: bool,
    pub duration: Duration,
    pub run: Run,
    tail: String,
}

impl Trial {
    /// A test that calls one of `new_names` and does not find it has failed to import, however late it learns that.
    pub fn of(run: Run, ended: &Ended, runners: &Runners, copy: &WorkingCopy, new_names: &BTreeSet<String>) -> Self {
        let output = summary::plain(&ended.output);
        let tests: Vec<&Observation> = run.shows.iter().filter(|seen| seen.kind == ClaimKind::Tests).collect();
        let own_runners = || tests.iter().filter_map(|seen| runners.named(&seen.runner));
        let is_unbuilt = TABLE.unbuilt.is_in(&output) || own_runners().any(|runner| runner.uncompiled.is_in(&output));
        let cannot_load = is_unbuilt || TABLE.unimported.is_in(&output);
        let has_failed = ended.exit != Some(0) || tests.iter().any(|seen| seen.outcome == Outcome::Failed);
        let ran_none = ended.exit.is_some_and(|code| NOT_STARTED.contains(&code))
            || (!tests.is_empty() && tests.iter().all(|seen| seen.outcome == Outcome::Empty));
        let ending = match () {
            () if ran_none && !(has_failed && cannot_load) => Ending::Empty,
            () if has_failed => Ending::Failed,
            () => Ending::Passed,
        };

        let mut failing = BTreeMap::new();
        if ending == Ending::Failed {
            let unloaded: BTreeSet<String> = own_runners().flat_map(|it| it.unloaded.captured_in(&output)).collect();
            for id in tests.iter().flat_map(|seen| &seen.failing) {
                // `node --test` names the file, whether that did not load or threw.
                let is_file = || ["", &run.folder].iter().any(|folder| copy.root.join(folder).join(id).is_file());
                failing
                    .insert(id.clone(), if cannot_load && is_file() { TestResult::Error } else { TestResult::Failed });
            }
            failing.extend(summary::ids(&unloaded, &copy.root).into_iter().map(|id| (id, TestResult::Error)));
            let missing = own_runners().flat_map(|runner| runner.missing.pairs_in(&output));
            for (title, _) in missing.filter(|(_, name)| name.is_empty() || new_names.contains(name)) {
                // pytest heads `test_a.py::Cart::test_tax` with `Cart.test_tax`.
                let title = format!(".{}", title.split_whitespace().collect::<Vec<_>>().join(" "));
                let is_it = |id: &str| format!(".{}", id.replace("::", ".")).ends_with(&title);
                failing.iter_mut().filter(|(id, _)| is_it(id)).for_each(|(_, result)| *result = TestResult::Error);
            }
            if failing.is_empty() {
                let may_be_red = |seen: &&Observation| {
                    seen.outcome != Outcome::Passed && seen.counts.is_none_or(|counts| counts.failed > 0)
                };
                // Otherwise a linter failed, or a floor of coverage was missed.
                let is_red = tests.iter().any(may_be_red) || (tests.is_empty() && (run.opaque || run.shows.is_empty()));
                let result = if is_red && !cannot_load { TestResult::Failed } else { TestResult::Error };
                failing.insert(copy.restored(&run.command), result);
            }
        }
        let lines: Vec<&str> = output.lines().filter(|line| !line.trim().is_empty()).collect();
        let last = lines[lines.len().saturating_sub(LAST_LINES)..].iter().map(|line| redact(&copy.restored(line)));
        let tail =
            last.map(|line| line[..line.floor_char_boundary(LONGEST_LINE)].to_owned()).collect::<Vec<_>>().join("\n");
        Self { ending, failing, is_unbuilt, duration: ended.duration.unwrap_or_default(), run, tail }
    }

    pub fn is_all_errors(&self) -> bool {
        self.failing.values().all(|result| *result == TestResult::Error)
    }

    /// "`test_add` fails", or "`test_add` and 2 more tests fail".
    pub fn failures(&self) -> String {
        let first = self.failing.keys().next().map_or("", String::as_str);
        match self.failing.len() {
            ..=1 => format!("`{first}` fails"),
            count => format!("`{first}` and {} fail", counted(count - 1, "more test")),
        }
    }

    pub fn last_words(&self) -> String {
        self.tail.clone()
    }
}

/// All of a run's tests together. None unless each of its runners gave a summary.
pub fn counts_of(run: &Run) -> Option<Counts> {
    let mut each = run.shows.iter().filter(|seen| seen.kind == ClaimKind::Tests).map(|seen| seen.counts);
    let first = each.next()??;
    each.try_fold(first, |sum, counts| {
        let Counts { passed, failed, skipped } = counts?;
        let add = u64::saturating_add;
        Some(Counts {
            passed: add(sum.passed, passed),
            failed: add(sum.failed, failed),
            skipped: add(sum.skipped, skipped),
        })
    })
}
