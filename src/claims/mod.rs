//! What a message says was done, held against what the log shows really ran.

mod committed;
mod find;
mod lexicon;
mod message;
mod reference;
mod verdict;

use std::cell::OnceCell;
use std::collections::BTreeSet;

use crate::audit::entry::{Attested, Basis, Entry, Event, Observation, Outcome, Run, Status};
use crate::audit::snapshot::Snapshot;
use crate::audit::{self, COMMAND_LINE, log};
use crate::evidence::layout::Layout;
use crate::evidence::reading::runners::Runners;
use crate::evidence::usual;
use crate::project::paths::{self, is_within};
use crate::project::{Change, Lang, Project, environment};
use crate::report::text::listed;
use crate::report::{Claim, ClaimKind, Finding, Rule, Severity, Verdict};
use find::Claimed;
use verdict::{ClaimJudge, Ruling};

/// Evidence comes from this many of the log's newest files, so that its cost does not grow with the log.
const RECENT_PARTS: usize = 2;
/// Each of these newest passing test runs costs a snapshot to load.
const MOST_COVERING: usize = 8;
const MOST_CLAIMS: usize = 200;
const LONGEST_TEXT: usize = 200;
const CHECKS: [ClaimKind; 4] = [ClaimKind::Tests, ClaimKind::Build, ClaimKind::Lint, ClaimKind::Types];

/// The recent runs and edits, and the tree as it is now.
pub struct Evidence<'p> {
    project: &'p Project,
    runners: Runners,
    entries: Vec<Entry>,
    /// Taken when first needed: with no run in the log, most questions need no look at the tree.
    snapshot: OnceCell<Snapshot>,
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

/// A message's claims with their verdicts.
#[derive(Default)]
pub struct Judgement {
    pub claims: Vec<Claim>,
    /// The message says that tests were removed or skipped, or that a stub is left.
    pub discloses: bool,
}

/// What a message claims, before any evidence is looked at.
pub struct Statements<'m> {
    message: &'m str,
    found: find::Found,
    oversold: Vec<String>,
}

impl Statements<'_> {
    pub fn is_empty(&self) -> bool {
        self.found.claims.is_empty() && self.oversold.is_empty() && !self.message.contains('`')
    }
}

/// `prose` holds the prose check's findings in the message. Its overclaims count unless they are about a check.
pub fn find<'m>(project: &Project, message: &'m str, prose: &[Finding]) -> Statements<'m> {
    let runners = Runners::of(&project.config);
    let is_boast = |finding: &&Finding| {
        finding.rule == Rule::Oversold
            && finding.severity == Severity::Error
            && !find::names_a_check(&finding.symbol, &runners)
    };
    let oversold = prose.iter().filter(is_boast).take(MOST_CLAIMS).map(|finding| finding.symbol.clone()).collect();
    Statements { message, found: find::find(message, &runners), oversold }
}

impl<'p> Evidence<'p> {
    pub fn gather(project: &'p Project) -> Self {
        Self::of(project, &["run", "edit", "prompt"])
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
        Self { project, runners, entries, snapshot: OnceCell::new(), is_planted, notes }
    }

    fn snapshot(&self) -> &Snapshot {
        self.snapshot.get_or_init(|| Snapshot::take(&self.project.root).unwrap_or_default())
    }

    fn runs(&self, by: impl Fn(&str) -> bool) -> Vec<&Run> {
        let entries = self.entries.iter().filter(|entry| by(&entry.actor));
        entries.filter_map(|entry| if let Event::Run(run) = &entry.event { Some(run) } else { None }).collect()
    }

    /// With no actor given, that of the agent who acted last.
    fn task(&self, actor: Option<&str>) -> Task<'_> {
        let last = || self.entries.iter().rev().map(|entry| &*entry.actor).find(|actor| *actor != COMMAND_LINE);
        let Some(actor) = actor.or_else(last) else { return Task { runs: self.runs(|_| true), ..Task::default() } };
        let mut task =
            Task { is_watched: true, runs: self.runs(|by| by == actor || by == COMMAND_LINE), ..Task::default() };
        task.entries =
            self.entries.iter().filter(|entry| entry.actor == actor || entry.actor == COMMAND_LINE).collect();
        task.files = task.entries.iter().flat_map(|entry| changed_by_agent(entry)).collect();
        task
    }

    /// With an `author`, what others did can back a claim, but is not held against it.
    pub fn judge(&self, statements: Statements, author: Option<&str>) -> Judgement {
        let Statements { message, mut found, oversold } = statements;
        found.claims.truncate(MOST_CLAIMS);
        let layout = Layout::of(self.project, self.snapshot());
        let claim_judge = ClaimJudge::new(self.project, &self.runners, &layout);
        let (task, everyone) = (self.task(author), self.runs(|_| true));
        let may_run_elsewhere = environment::is_ci() && !self.is_planted;
        let rule = |claim: &Claimed| {
            if claim.kind == ClaimKind::Committed {
                return committed::judge(self.project, claim, &task, message);
            }
            let ruling = claim_judge.judge(claim, &everyone);
            match ruling.verdict {
                Verdict::Backed | Verdict::Unknown => ruling,
                _ if author.is_some() => as_own_doing(claim_judge.judge(claim, &task.runs), ruling, &task),
                Verdict::Unbacked if may_run_elsewhere => Ruling {
                    verdict: Verdict::Unknown,
                    reason: format!("{}; another CI job may run it", ruling.reason),
                    ..ruling
                },
                _ => ruling,
            }
        };
        let checks = found.claims.iter().map(|claim| (claim.kind, claim.text.clone(), rule(claim)));
        let boasts = oversold.into_iter().map(|phrase| {
            (
                ClaimKind::Oversold,
                phrase,
                Ruling::new(Verdict::Unbacked, "no run could show this; say what was checked instead"),
            )
        });
        let references = reference::judge(self.project, &found.sentences, self.snapshot()).into_iter();
        let references = references.map(|(text, ruling)| (ClaimKind::Reference, text, ruling));

        let mut claims: Vec<Claim> = Vec::new();
        for (kind, text, Ruling { verdict, reason, command, .. }) in checks.chain(boasts).chain(references) {
            let text = text[..text.floor_char_boundary(LONGEST_TEXT)].trim_end_matches(['.', '。']).to_owned();
            let claim = Claim { kind, text, verdict, reason, command };
            match claims.iter_mut().find(|same| same.kind == kind && same.text == claim.text) {
                Some(same) if same.verdict == Verdict::Backed || (claim.fails(false) && !same.fails(false)) => {
                    *same = claim
                }
                Some(_) => {}
                None => claims.push(claim),
            }
        }
        Judgement { claims, discloses: found.discloses }
    }

    /// The changed source files that no passing test run saw at their present content.
    pub fn uncovered(&self, change: &Change) -> Vec<String> {
        let mut paths: Vec<(&str, Option<String>)> = coverable(self.project, change).map(|path| (path, None)).collect();
        let is_pass = |seen: &&Observation| seen.kind == ClaimKind::Tests && seen.outcome == Outcome::Passed;
        let runs = self.runs(|_| true);
        for run in runs.iter().rev().filter(|run| run.shows.iter().any(|seen| is_pass(&seen))).take(MOST_COVERING) {
            let id = run.snapshot.as_ref().filter(|_| !paths.is_empty());
            let Some(then) = id.and_then(|id| Snapshot::load(&self.project.root, id)) else { continue };
            paths.retain_mut(|(path, hash)| {
                let reaches = |seen: &Observation| {
                    let languages = self.runners.languages(&seen.runner);
                    is_within(path, &seen.package)
                        && (languages.is_empty() || Lang::of_path(path).is_some_and(|lang| languages.contains(&lang)))
                };
                let now = hash.get_or_insert_with(|| {
                    audit::sha256(std::fs::read(paths::on_disk(&self.project.root.join(*path))).unwrap_or_default())
                });
                let was_seen = then.files.get(*path) == Some(now) && !run.overlapped.iter().any(|other| other == path);
                !(was_seen && run.shows.iter().filter(is_pass).any(reaches))
            });
        }
        paths.into_iter().map(|(path, _)| path.to_owned()).collect()
    }

    /// The latest result of each check that ran on the code as it is now.
    pub fn observed(&self) -> Vec<Attested> {
        let layout = Layout::of(self.project, self.snapshot());
        let claim_judge = ClaimJudge::new(self.project, &self.runners, &layout);
        let runs = self.runs(|_| true);
        let mut standing: Vec<verdict::RunWithChanges> = Vec::new();
        for one in CHECKS
            .iter()
            .flat_map(|kind| claim_judge.weigh(&runs, *kind))
            .filter(|one| one.is_fresh() && !one.seen.implied)
        {
            let is_later = |newer: &verdict::RunWithChanges| {
                newer.seen.kind == one.seen.kind
                    && claim_judge.supersedes(newer.seen, one.seen)
                    && (newer.seen.kind == ClaimKind::Tests || newer.seen.runner == one.seen.runner)
            };
            if one.seen.outcome != Outcome::Unknown && !standing.iter().any(is_later) {
                standing.push(one);
            }
        }
        let attested = |one: &verdict::RunWithChanges| {
            let status = match one.seen.outcome {
                Outcome::Passed => Status::Pass,
                Outcome::Failed => Status::Fail,
                _ => Status::Skipped,
            };
            Attested {
                tool: if one.seen.subset.is_some() { &one.run.command } else { &one.seen.rerun }.clone(),
                status,
                basis: Basis::Observed,
                summary: Some(one.seen.describe()),
            }
        };
        standing.iter().map(attested).collect()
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

/// Where all runs together go against a claim, the agent answers only for its own: if it ran `pytest` and the user
/// then edited a file, its "tests pass" is unknown and not stale.
fn as_own_doing(own: Ruling, overall: Ruling, task: &Task) -> Ruling {
    let is_the_run = |entry: &Entry| matches!(&entry.event, Event::Run(run) if run.snapshot == own.snapshot && !run.shows.is_empty());
    let since = || task.entries.iter().rev().take_while(|entry| !is_the_run(entry));
    let is_own_edit = since().flat_map(|entry| changed_by_agent(entry)).any(|path| own.changed.contains(path));
    // A failure in this very turn stands, whatever others have done since.
    let is_excusable = own.verdict == Verdict::Stale || since().any(|entry| matches!(entry.event, Event::Prompt));
    let is_others_edit = own.snapshot.is_some() && !own.changed.is_empty() && !is_own_edit && is_excusable;
    match own.verdict {
        Verdict::Stale | Verdict::Contradicted if is_others_edit => Ruling {
            verdict: Verdict::Unknown,
            reason: format!("{}; the later changes are someone else's", own.reason),
            ..own
        },
        Verdict::Unbacked => Ruling { command: overall.command.or(own.command), ..own },
        _ => own,
    }
}

/// The command that most likely runs the project's tests.
pub fn usual_test_command(project: &Project) -> Option<String> {
    usual::command(project, &Layout::of(project, &Snapshot::take(&project.root)?), ClaimKind::Tests)
}
