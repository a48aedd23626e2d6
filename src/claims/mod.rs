//! What a message says was done, held against what the log shows really ran.

mod added_tests;
mod checks_run;
mod committed;
mod coverage;
mod failures;
mod hearing;
mod pre_existing;
mod reference;
mod removed;
mod verdict;
mod wording;

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::Serialize;

use crate::audit::entry::{Entry, Event, Observation, Outcome, Run};
use crate::audit::snapshot::Snapshot;
use crate::audit::{self, COMMAND_LINE, log, texts};
use crate::evidence::layout::Layout;
use crate::evidence::order::EditOrder;
use crate::evidence::reading::runners::Runners;
use crate::evidence::usual;
use crate::project::paths::{self, is_within};
use crate::project::{Change, Lang, Project, text};
use crate::report::text::listed;
use crate::report::{ClaimKind, Finding, Rule, Severity, Verdict};
use crate::syntax::meaning;
pub use checks_run::ChecksRun;
pub use failures::{Red, Start, short_name};
use verdict::{ClaimJudge, Ruling};
use wording::{Claimed, Found};

/// Evidence comes from this many of the log's newest files, so that its cost does not grow with the log.
const RECENT_PARTS: usize = 2;
/// Each of these newest passing test runs costs a snapshot to load.
const MOST_COVERING: usize = 8;
const MOST_CLAIMS: usize = 200;

/// The recent runs and edits, and the tree as it is now.
pub struct Evidence<'p> {
    project: &'p Project,
    runners: Runners,
    entries: Cow<'p, [Entry]>,
    /// For a past conversation, whose files are gone.
    order: Option<&'p EditOrder>,
    /// Taken when first needed: with no run in the log, most questions need no look at the tree.
    snapshot: OnceCell<Snapshot>,
    /// The change that is being judged, if there is one.
    change: Option<&'p Change>,
    /// Its files, or those that a past turn changed.
    work: Option<Vec<String>>,
    /// The branch has put files of its own in the log's place, so even CI's own runs go unseen.
    is_planted: bool,
    /// What the reader must know about the evidence itself.
    pub notes: Vec<String>,
}

/// What one actor did, as far as the log shows.
#[derive(Default)]
struct Task<'e> {
    /// A hook reported on it.
    is_watched: bool,
    files: BTreeSet<&'e String>,
    runs: Vec<&'e Run>,
    /// Its own entries, and those of the command line.
    entries: Vec<&'e Entry>,
}

/// What a message says of the work as a whole.
#[derive(Debug, Clone, Copy, Default)]
pub struct Tone {
    /// Tests were removed or skipped, or a stub is left.
    pub discloses: bool,
    /// Something fails, or could not be run.
    pub concedes: bool,
    pub claims_success: bool,
}

/// How one kind of check stands: the verdict on a claim that it passes.
#[derive(Debug, Serialize)]
pub struct Standing {
    pub kind: ClaimKind,
    pub verdict: Verdict,
    pub reason: String,
    pub failing: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    #[serde(skip)]
    pub is_red: bool,
}

impl Standing {
    /// "tests is required: no run of the tests is in the log; run `pytest`".
    pub fn as_required(&self) -> String {
        let settle = self.command.as_ref().map(|command| format!("; run `{command}`")).unwrap_or_default();
        format!("{}[{}] is required: {}{settle}", self.verdict.as_str(), self.kind.as_str(), self.reason)
    }
}

/// What the log says of a turn that changed code, whatever its message.
#[derive(Debug, Default)]
pub struct Aftermath {
    pub red: Vec<Red>,
    /// The changed source files, if no check has seen them as they are.
    pub unchecked: Vec<String>,
}

/// What a message claims, before any evidence is looked at.
pub struct Statements<'m> {
    message: &'m str,
    found: Found,
    oversold: Vec<String>,
}

impl Statements<'_> {
    pub fn tone(&self) -> Tone {
        let Found { discloses, concedes, says_done, .. } = self.found;
        let claims_a_check = self.found.claims.iter().any(|claim| ClaimKind::CHECKS.contains(&claim.kind));
        Tone { discloses, concedes, claims_success: says_done || claims_a_check || !self.oversold.is_empty() }
    }

    pub fn is_empty(&self) -> bool {
        self.found.claims.is_empty() && self.oversold.is_empty()
    }
}

/// `prose` holds the prose check's findings in the message. Its overclaims count unless they are about a check.
pub fn find<'m>(project: &Project, message: &'m str, prose: &[Finding]) -> Statements<'m> {
    let runners = Runners::of(&project.config);
    let is_boast = |finding: &&Finding| {
        finding.rule == Rule::Oversold
            && finding.severity == Severity::Error
            && !wording::names_a_check(&finding.symbol, &runners)
    };
    let oversold = prose.iter().filter(is_boast).take(MOST_CLAIMS).map(|finding| finding.symbol.clone()).collect();
    Statements { message, found: wording::find(message, &runners), oversold }
}

impl<'p> Evidence<'p> {
    pub fn gather(project: &'p Project) -> Self {
        Self::of(project, &["run", "edit", "prompt", "proof"])
    }

    /// Enough for `uncovered`, and quicker.
    pub fn of_runs(project: &'p Project) -> Self {
        Self::of(project, &["run"])
    }

    fn of(project: &'p Project, events: &[&str]) -> Self {
        let runners = Runners::of(&project.config);
        let mut notes = runners.warnings.clone();
        let mut entries = log::read(&project.root, RECENT_PARTS, events).unwrap_or_else(|error| {
            notes.push(format!("the log cannot be read, so it shows no run: {error}"));
            Vec::new()
        });
        let may_matter = !entries.is_empty() || events.len() > 1;
        let is_planted = may_matter && !audit::planted(project).is_empty();
        if is_planted {
            notes.push("git tracks files in .guard/, so that log came with the branch and is no evidence".to_owned());
            entries.clear();
        }
        Self {
            project,
            runners,
            entries: entries.into(),
            order: None,
            snapshot: OnceCell::new(),
            change: None,
            work: None,
            is_planted,
            notes,
        }
    }

    /// What a transcript shows, with no look at the log or the tree.
    pub fn of_past(project: &'p Project, entries: &'p [Entry], order: &'p EditOrder, work: Vec<String>) -> Self {
        let (runners, snapshot) = (Runners::of(&project.config), OnceCell::from(order.now.clone()));
        Self {
            project,
            runners,
            entries: entries.into(),
            order: Some(order),
            snapshot,
            change: None,
            work: Some(work).filter(|files| !files.is_empty()),
            is_planted: false,
            notes: Vec::new(),
        }
    }

    /// Without this, the work is what the hooks saw the last agent change.
    pub fn about(self, change: &'p Change) -> Self {
        Self { change: Some(change), work: Some(change.paths().map(str::to_owned).collect()), ..self }
    }

    fn with_judge<T>(&self, task: &Task, ask: impl FnOnce(&ClaimJudge) -> T) -> T {
        let layout = Layout::of(self.project, self.snapshot());
        let work = self.work.clone().unwrap_or_else(|| task.files.iter().copied().cloned().collect());
        ask(&ClaimJudge::new(self.project, &self.runners, &layout, self.order, work))
    }

    /// Whether the log still has a check that an actor ran at or after this time.
    pub fn has_run_since(&self, actor: &str, time: Timestamp) -> bool {
        let is_since = |run: &&Run| run.ended_at.as_millisecond() >= time.as_millisecond();
        self.runs(|by| by == actor).iter().any(|run| !run.shows.is_empty() && is_since(run))
    }

    pub fn standings(&self, kinds: &[ClaimKind]) -> Vec<Standing> {
        let runs = self.runs(|_| true);
        let standing = |judge: &ClaimJudge, kind: ClaimKind| {
            let Ruling { verdict, reason, command, grounds } = judge.judge(&Claimed::plain(kind), &runs);
            let is_red = grounds.is_red && verdict == Verdict::Contradicted;
            Standing { kind, verdict, reason, failing: grounds.failing, command, is_red }
        };
        self.with_judge(&self.task(None), |judge| kinds.iter().map(|kind| standing(judge, *kind)).collect())
    }

    /// `code` are the source files whose meaning the turn changed.
    pub fn aftermath(&self, actor: &str, start: Start, code: &[String]) -> Aftermath {
        let (task, everyone) = (self.task(Some(actor)), self.runs(|_| true));
        if everyone.iter().all(|run| run.snapshot.is_none()) {
            return Aftermath { red: Vec::new(), unchecked: code.to_vec() };
        }
        self.with_judge(&task, |judge| {
            let red: Vec<Red> = ClaimKind::CHECKS
                .iter()
                // A linter that is only being set up finds old faults.
                .filter(|kind| **kind != ClaimKind::Lint || !code.is_empty())
                .filter_map(|kind| judge.left_red(*kind, &task.runs, &everyone, start))
                .collect();
            // Changes that others made since are not the turn's to check.
            let saw_it = |one: &verdict::RunWithChanges| {
                one.run.ended_at >= start.time
                    && !one.is(Outcome::Empty)
                    && one.changed.as_ref().is_none_or(|changed| !changed.iter().any(|path| code.contains(path)))
            };
            let was_checked =
                |kind: &ClaimKind| judge.weigh(&everyone, *kind).iter().any(|one| one.is_fresh() || saw_it(one));
            let is_checked =
                ClaimKind::CHECKS.iter().any(was_checked) || judge.fresh_opaque(&everyone, ClaimKind::Tests).is_some();
            Aftermath { unchecked: if is_checked || !red.is_empty() { Vec::new() } else { code.to_vec() }, red }
        })
    }

    fn snapshot(&self) -> &Snapshot {
        self.snapshot.get_or_init(|| Snapshot::take(self.project).unwrap_or_default())
    }

    fn runs(&self, by: impl Fn(&str) -> bool) -> Vec<&Run> {
        let entries = self.entries.iter().filter(|entry| by(&entry.actor));
        entries.filter_map(|entry| if let Event::Run(run) = &entry.event { Some(run) } else { None }).collect()
    }

    /// With no actor given, that of the agent who acted last.
    fn task(&self, actor: Option<&str>) -> Task<'_> {
        let last = || self.entries.iter().rev().map(|entry| &*entry.actor).find(|actor| *actor != COMMAND_LINE);
        let Some(actor) = actor.or_else(last) else {
            return Task { runs: self.runs(|_| true), entries: self.entries.iter().collect(), ..Task::default() };
        };
        let mut task =
            Task { is_watched: true, runs: self.runs(|by| by == actor || by == COMMAND_LINE), ..Task::default() };
        task.entries =
            self.entries.iter().filter(|entry| entry.actor == actor || entry.actor == COMMAND_LINE).collect();
        task.files = task.entries.iter().flat_map(|entry| changed_by_agent(entry)).collect();
        task
    }

    /// The changed source files that no passing test run saw at their present content.
    pub fn uncovered(&self, change: &Change) -> Vec<String> {
        let mut paths: Vec<String> = coverable(self.project, change).map(str::to_owned).collect();
        let is_pass = |seen: &&Observation| seen.kind == ClaimKind::Tests && seen.outcome == Outcome::Passed;
        let (runs, mut texts) = (self.runs(|_| true), texts::Reader::new(&self.project.root));
        let mut hashes: BTreeMap<String, String> = BTreeMap::new();
        for run in runs.iter().rev().filter(|run| run.shows.iter().any(|seen| is_pass(&seen))).take(MOST_COVERING) {
            let id = run.snapshot.as_ref().filter(|_| !paths.is_empty());
            let Some(then) = id.and_then(|id| Snapshot::load(&self.project.root, id)) else { continue };
            paths.retain(|path| {
                let reaches = |seen: &Observation| {
                    let languages = self.runners.languages(&seen.runner);
                    is_within(path, &seen.package)
                        && (languages.is_empty() || Lang::of_path(path).is_some_and(|lang| languages.contains(&lang)))
                };
                let file = self.project.root.join(path);
                let now = hashes
                    .entry(path.clone())
                    .or_insert_with(|| audit::sha256(std::fs::read(paths::on_disk(&file)).unwrap_or_default()));
                let mut means_the_same = |hash: &str| {
                    texts
                        .text(path, hash)
                        .zip(text::read(&file).ok())
                        .is_some_and(|(then, now)| meaning::is_same(path, &then, &now))
                };
                let is_reached = run.shows.iter().filter(is_pass).any(reaches) && !run.overlapped.contains(path);
                !(is_reached && then.files.get(path).is_some_and(|hash| hash == now || means_the_same(hash)))
            });
        }
        paths
    }
}

/// The files of a change that tests could cover.
pub fn coverable<'c>(project: &'c Project, change: &'c Change) -> impl Iterator<Item = &'c str> {
    let is_source =
        |(path, text): &(&str, &str)| Lang::of_path(path).is_some() && project.left_out(path, text).is_none();
    audit::judged(change).filter(is_source).map(|(path, _)| path)
}

fn changed_by_agent(entry: &Entry) -> Vec<&String> {
    match &entry.event {
        Event::Edit { files } => files.keys().collect(),
        Event::Run(run) if entry.actor != COMMAND_LINE => run.changed.iter().collect(),
        _ => Vec::new(),
    }
}

/// The command that most likely runs the project's tests.
pub fn usual_test_command(project: &Project) -> Option<String> {
    usual::command(project, &Layout::of(project, &Snapshot::take(project)?), ClaimKind::Tests, &[])
}
