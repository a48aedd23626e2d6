//! Writes a command into the log, with what it showed and the tree it ran on.

use std::io;
use std::time::Duration;

use serde::Serialize;

use super::CommandLine;
use super::layout::{Layout, is_leftover};
use super::order::{Doubt, EditOrder};
use super::reading::observe::{Observer, OutputVisibility, Seen};
use super::reading::summary;
use crate::audit::entry::{Event, Outcome, Run};
use crate::audit::listing::{self, Changes, Listing, Mark};
use crate::audit::snapshot::Snapshot;
use crate::audit::{self, log, redact, texts};
use crate::project::{Lang, Project, text};
use crate::report::LeftOut;
use crate::run::{self, Finished, NotRun, Request, capture};
use crate::syntax::shell;

const KEPT_COMMAND: usize = 2000;
const KEPT_HEAD: usize = 500;
const KEPT_TAIL: usize = 1500;
const MOST_PATHS: usize = 500;
const MOST_OBSERVATIONS: usize = 50;

/// How a command ended, as far as a client or guard itself could tell.
#[derive(Debug, Clone, Default)]
pub struct Ended {
    pub exit: Option<i32>,
    pub output: String,
    /// Some of the output was lost.
    pub is_cut: bool,
    /// It was stopped, or is still running, so what it printed so far proves no pass.
    pub is_unfinished: bool,
    pub duration: Option<Duration>,
}

impl From<Finished> for Ended {
    fn from(Finished { exit_code, stdout, stderr, duration, .. }: Finished) -> Self {
        Self {
            exit: exit_code,
            output: format!("{}\n{}", stdout.text(), stderr.text()),
            is_cut: stdout.is_cut() || stderr.is_cut(),
            is_unfinished: exit_code.is_none(),
            duration: Some(duration),
        }
    }
}

/// What is known of the tree around a command.
#[derive(Default)]
pub struct Surroundings {
    /// The tree that its checks saw. None if it ran no check.
    pub tree: Option<Snapshot>,
    /// What changed while it ran, before and after.
    pub changes: Changes,
    /// Files that someone else is known to have edited meanwhile.
    pub edited_by_others: Vec<String>,
}

impl Surroundings {
    /// For a command that counts for the tree as it was at `mark`.
    pub fn at(project: &Project, mark: Option<Mark>) -> Self {
        let earlier = |listing: &Listing| Some(undone(listing.snapshot(), listing.changes_since(mark?)?));
        Self { tree: mark.and_then(|_| listing::look(project, earlier)).flatten(), ..Self::default() }
    }
}

impl CommandLine {
    /// The mark from which `surroundings` will tell what it changed.
    pub fn mark(&self, project: &Project) -> Option<Mark> {
        (!self.only_reads()).then(|| listing::look(project, |listing| listing.mark())).flatten()
    }

    /// Looks at the tree once it has ended. Also says whether `mark` is still known.
    pub fn surroundings(&self, project: &Project, mark: Option<Mark>) -> (Surroundings, bool) {
        let look = |listing: &Listing| {
            let changes = mark.map_or(Some(Changes::new()), |mark| listing.changes_since(mark));
            let (is_known, tree) = (changes.is_some(), self.may_check().then(|| listing.snapshot()));
            (Surroundings { tree, changes: changes.unwrap_or_default(), edited_by_others: Vec::new() }, is_known)
        };
        (!self.only_reads()).then(|| listing::look(project, look)).flatten().unwrap_or((Surroundings::default(), true))
    }

    /// The entry for this line, started in `folder`, which is None outside the root.
    pub fn entry(
        &self,
        project: &Project,
        folder: Option<String>,
        ended: &Ended,
        around: &Surroundings,
    ) -> io::Result<Run> {
        let mut run = self.bare_entry(folder.as_deref(), ended);
        if let Some(after) = &around.tree {
            let (edits_before, edits_after) = self.edits_around_checks(&project.root);
            // In `pytest && sed -i s/a/b/ a.py`, the tests saw the tree from before the line.
            let earlier = (edits_after && !edits_before).then(|| undone(after.clone(), around.changes.clone()));
            let tree = earlier.as_ref().unwrap_or(after);
            self.add_checks(project, &mut run, folder, ended, tree);
            if run.opaque || !run.shows.is_empty() {
                run.snapshot = Some(tree.store(&project.root)?);
            }
        }
        if self.only_formats() {
            let sides = around.changes.values().filter_map(|(before, after)| before.as_ref().zip(after.as_ref()));
            sides.take(MOST_PATHS).for_each(|(before, after)| texts::note_formatted(&project.root, before, after));
        }
        let only_checks = self.only_checks(false);
        let is_handwritten = |path: &String| {
            let is_authored =
                |text: text::Text| project.left_out(path, &text).is_none_or(|why| why == LeftOut::Ignored);
            Lang::of_path(path).is_some()
                && around.changes[path].0.is_some()
                && text::read(&project.root.join(path)).is_ok_and(is_authored)
        };
        let changed = around.changes.keys().filter(|path| !is_leftover(path)).cloned();
        (run.overlapped, run.changed) =
            changed.partition(|path| around.edited_by_others.contains(path) || (only_checks && is_handwritten(path)));
        if self.imports_work() && !self.writes_own_work() {
            run.changed.clear();
        } else if self.only_checks(true) && !run.shows.is_empty() {
            // A script's formatter cannot be told from a user who typed meanwhile, so nobody is blamed.
            run.changed.retain(|path| !is_handwritten(path));
        }
        Ok(run)
    }

    /// The entry for a line of a past conversation, whose effect on the files can only be guessed.
    pub fn past_entry(&self, project: &Project, folder: Option<String>, ended: &Ended, order: &mut EditOrder) -> Run {
        let (edits_before, edits_after) = self.edits_around_checks(&project.root);
        if edits_before || self.switches_tree() {
            order.doubt(Doubt::Grave);
        } else if self.writes_own_work() && !self.only_checks(false) {
            order.doubt(Doubt::Slight);
        }
        let mut run = Run { snapshot: Some(order.moment()), ..self.bare_entry(folder.as_deref(), ended) };
        if self.may_check() {
            self.add_checks(project, &mut run, folder, ended, &order.now);
        }
        if edits_after {
            order.doubt(Doubt::Grave);
        }
        run
    }

    /// The entry for a line that ran in `copy`, which was made from `tree`. It has no snapshot yet.
    pub fn entry_in_copy(&self, copy: &Project, folder: &str, ended: &Ended, tree: &Snapshot) -> Run {
        let mut run = self.bare_entry(Some(folder), ended);
        self.add_checks(copy, &mut run, Some(folder.to_owned()), ended, tree);
        run
    }

    fn bare_entry(&self, folder: Option<&str>, ended: &Ended) -> Run {
        Run {
            command: clipped(&redact(&self.text), KEPT_COMMAND, 0),
            folder: folder.unwrap_or_default().to_owned(),
            exit: ended.exit,
            duration_ms: ended.duration.map(|duration| duration.as_millis() as u64),
            ..Run::default()
        }
    }

    fn add_checks(&self, project: &Project, run: &mut Run, folder: Option<String>, ended: &Ended, tree: &Snapshot) {
        let layout = Layout::of(project, tree);
        let visibility =
            if ended.is_cut || ended.is_unfinished { OutputVisibility::Part } else { OutputVisibility::Whole };
        let seen = self.steps.as_ref().map_or_else(Seen::opaque, |steps| {
            let observer = Observer::new(project, &self.runners, &layout, ended);
            observer.line(steps, folder, visibility)
        });
        (run.shows, run.baseline, run.opaque) = (seen.shows, seen.baseline, seen.opaque);
        run.baseline.truncate(MOST_OBSERVATIONS);
        // With edits on both sides, the checks saw a tree that guard did not.
        let is_unbound = self.edits_around_checks(&project.root) == (true, true);
        run.shows.dedup();
        run.shows.drain(..run.shows.len().saturating_sub(MOST_OBSERVATIONS));
        for observation in run.shows.iter_mut().chain(&mut run.baseline) {
            if is_unbound || (ended.is_unfinished && observation.outcome != Outcome::Failed) {
                observation.outcome = Outcome::Unknown;
            }
            observation.rerun = clipped(&redact(&observation.rerun), KEPT_COMMAND, 0);
            observation.subset = observation.subset.as_deref().map(|subset| clipped(&redact(subset), KEPT_HEAD, 0));
        }
        if run.opaque || !run.shows.is_empty() {
            run.output = clipped(&redact(summary::plain(&ended.output).trim_end()), KEPT_HEAD, KEPT_TAIL);
        }
    }
}

/// A tree as it was before these changes.
fn undone(mut tree: Snapshot, changes: Changes) -> Snapshot {
    for (path, (before, _)) in changes {
        match before {
            Some(hash) => tree.files.insert(path, hash),
            None => tree.files.remove(&path),
        };
    }
    tree
}

/// Logs a run. The lists of files are cut to a length that suits a line of the log.
pub fn log_run(project: &Project, actor: &str, mut run: Run) -> io::Result<()> {
    run.changed.truncate(MOST_PATHS);
    run.overlapped.truncate(MOST_PATHS);
    log::append(&project.root, actor, &Event::Run(run)).map(drop)
}

fn clipped(text: &str, head: usize, tail: usize) -> String {
    if text.len() <= head + tail {
        return text.to_owned();
    }
    format!("{} [...] {}", &text[..text.floor_char_boundary(head)], capture::tail(text, tail))
}

/// What `guard run` and the MCP tool report. The fields are those of AgentSeed's `sandbox_run`, and more.
#[derive(Debug, Serialize)]
pub struct Recorded {
    /// -1 if guard ended the command.
    pub exit_code: i32,
    pub stdout: String,
    pub stderr: String,
    pub timed_out: bool,
    pub duration_ms: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expectations: Option<Expectations>,
    pub shows: Vec<audit::entry::Observation>,
    pub notes: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Expectations {
    pub expected_exit: Option<i32>,
    pub exit_met: bool,
    pub expected_output: Option<String>,
    pub output_met: bool,
    pub met: bool,
}

impl Recorded {
    /// The expectations were met, and the exit was 0 unless another was expected.
    pub fn passed(&self) -> bool {
        let expects_exit = self.expectations.as_ref().is_some_and(|wanted| wanted.expected_exit.is_some());
        self.expectations.as_ref().is_none_or(|wanted| wanted.met) && (expects_exit || self.exit_code == 0)
    }
}

/// Runs a command and logs it as evidence. `request.sought` is the output that is expected.
pub fn run_and_record(
    project: &Project,
    actor: &str,
    request: &Request,
    expected_exit: Option<i32>,
) -> Result<Recorded, NotRun> {
    const SHOWN_STDOUT: usize = 8000;
    const SHOWN_STDERR: usize = 4000;
    let line = CommandLine::parse(project, &shell::join(&request.command));
    let mark = line.mark(project);
    let finished = run::bounded(request)?;
    let Finished { exit_code, timed_out, found_sought, duration, .. } = finished;
    let (stdout, stderr, ended) = (finished.stdout.text(), finished.stderr.text(), Ended::from(finished));
    let logged = line.entry(project, project.relative(&request.folder), &ended, &line.surroundings(project, mark).0);
    let shows = logged.as_ref().map(|run| run.shows.clone()).unwrap_or_default();
    let failure = logged.and_then(|run| log_run(project, actor, run)).err();

    let exit_met = exit_code.is_some() && expected_exit.is_none_or(|expected| exit_code == Some(expected));
    let expectations = (expected_exit.is_some() || request.sought.is_some()).then(|| Expectations {
        expected_exit,
        exit_met,
        expected_output: request.sought.clone(),
        output_met: found_sought,
        met: exit_met && found_sought,
    });
    Ok(Recorded {
        exit_code: exit_code.unwrap_or(-1),
        stdout: capture::tail(&stdout, SHOWN_STDOUT).to_owned(),
        stderr: capture::tail(&stderr, SHOWN_STDERR).to_owned(),
        timed_out,
        duration_ms: duration.as_millis() as u64,
        expectations,
        shows,
        notes: line.runners.warnings.iter().cloned().chain(failure.as_ref().map(audit::not_logged)).collect(),
    })
}
