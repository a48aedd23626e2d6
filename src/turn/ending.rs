//! The end of a turn: what is sent back to the agent, and what the user is told.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::conversation::{Conversation, Rebukes};
use super::points::{self, Point, Weight, point};
use super::work::Work;
use super::{merged, wording};
use crate::audit::entry::{Check, Event};
use crate::audit::{self, listing, log};
use crate::claims::Start;
use crate::gate::evidence::{Asked, Turn};
use crate::gate::{self, Outcome, Request, Subject};
use crate::project::config::Profile;
use crate::project::{Project, paths};
use crate::report::text::{one_line, printable};
use crate::report::{Claim, Finding, Place, Threshold, Verdict};
use crate::syntax::shell;

/// Some clients would let a hook send a turn back for ever.
const MOST_REBUKES: u8 = 2;

pub struct Ending<'e> {
    pub message: &'e str,
    pub actor: &'e str,
    /// Empty when the agent's own turn ends.
    pub subagent: &'e str,
    pub profile: Profile,
    /// False if the client cannot, or if guard could not count how often it had.
    pub can_send_back: bool,
    /// A config file that the command line names.
    pub config: Option<&'e Path>,
}

pub enum Decision {
    Quiet,
    Tell(String),
    SendBack(String),
}

/// One project that the turn touched.
struct Part<'p> {
    project: Project,
    work: &'p Work,
    outcome: Outcome,
}

impl Ending<'_> {
    /// `here` is the project in which the agent stands.
    pub fn decide(&self, conversation: &mut Conversation, here: &Project) -> Result<Decision> {
        let is_subagent = !self.subagent.is_empty();
        if is_subagent && !conversation.work.values().any(|work| work.delegated.contains_key(self.subagent)) {
            return Ok(Decision::Quiet);
        }
        let rebukes = conversation.rebukes.get(self.subagent).copied().unwrap_or_default();
        let (parts, mut points) = self.judge(conversation, here)?;
        let is_due = |point: &Point| match point.weight {
            Weight::Fault => true,
            Weight::Red => !rebukes.for_red,
            Weight::Shortcut => !rebukes.for_shortcuts,
            Weight::Remark => false,
        };
        let can_send_back = self.can_send_back && self.profile > Profile::Advisory && conversation.unlogged.is_none();
        let sends_back = can_send_back && rebukes.count < MOST_REBUKES && points.iter().any(is_due);
        let unlogged = parts.iter().filter_map(|part| self.log(part, sends_back).err()).next();
        if sends_back {
            points.retain(is_due);
            let mut findings = parts.iter().flat_map(|part| &part.outcome.report.findings);
            let dismissal = findings
                .find(|it| points.iter().any(|point| point.text.ends_with(&one_line(it))))
                .map(Finding::dismissal);
            let has = |weight| points.iter().any(|point| point.weight == weight);
            let (for_red, for_shortcuts) =
                (rebukes.for_red || has(Weight::Red), rebukes.for_shortcuts || has(Weight::Shortcut));
            conversation
                .rebukes
                .insert(self.subagent.to_owned(), Rebukes { count: rebukes.count + 1, for_red, for_shortcuts });
            conversation.has_ended &= is_subagent;
            let lines: Vec<String> =
                points.iter().map(|point| printable(&format!("{}{}", point.text, point.remedy)).into()).collect();
            return Ok(Decision::SendBack(wording::sent_back(&lines, dismissal)));
        }
        // What a subagent leaves is judged again, and told once, when the agent's turn ends.
        if is_subagent {
            return Ok(Decision::Quiet);
        }
        parts
            .iter()
            .filter(|part| !part.work.files.is_empty())
            .for_each(|part| listing::trim_texts(&part.project.root));
        let unlogged = conversation.unlogged.take().or(unlogged.as_ref().map(audit::not_logged));
        conversation.end();
        let gave_up = can_send_back && points.iter().any(|point| point.weight == Weight::Fault);
        let mut lines: Vec<String> = points.iter().map(|point| printable(&point.text).into()).collect();
        lines.extend(unlogged);
        Ok(if lines.is_empty() { Decision::Quiet } else { Decision::Tell(wording::standing(&lines, gave_up)) })
    }

    fn judge<'c>(&self, conversation: &'c Conversation, here: &Project) -> Result<(Vec<Part<'c>>, Vec<Point>)> {
        let mut roots: Vec<(&PathBuf, &Work)> = conversation.work.iter().collect();
        roots.sort_by_key(|(root, _)| **root != here.root);
        let (mut parts, mut unjudged) = (Vec::new(), Vec::new());
        for (root, work) in roots {
            let is_idle =
                work.files.is_empty() && work.last_run.is_none() && work.conduct.is_empty() && work.untraced.is_none();
            if *root == here.root {
                parts.push(self.part(here.clone(), work, conversation)?);
            } else if root.is_dir() && (!is_idle || *root == conversation.home) {
                match Project::open(root, self.config).and_then(|it| self.part(it, work, conversation)) {
                    Ok(part) => parts.push(part),
                    Err(error) => unjudged.push(format!("the work in {} was not judged: {error:#}", root.display())),
                }
            }
        }
        unjudged.extend(vanished(conversation));
        let mut points = self.points(&mut parts, &here.root, !unjudged.is_empty());
        let is_lost = self.subagent.is_empty() && has_lost_track(conversation, &here.root, self.actor);
        unjudged.extend(is_lost.then(|| wording::LOST_TRACK.to_owned()));
        points.extend(unjudged.into_iter().map(|text| point(Weight::Remark, text)));
        Ok((parts, points))
    }

    /// Leaves in each part the claims whose verdicts are from it. With `has_gap`, some of the work was not judged.
    fn points(&self, parts: &mut [Part], here: &Path, has_gap: bool) -> Vec<Point> {
        // Where the agent did the work itself, a subagent's worktree holds an attempt that it may have dropped.
        let works_here = parts.iter().any(|part| part.project.root == here && !part.outcome.change.is_empty());
        let is_aside = |part: &Part| {
            let is_apart = part.project.root != here && !merged::encloses(here, &part.project.root);
            works_here && is_apart && self.subagent.is_empty() && part.work.is_all_delegated()
        };
        let each = parts.iter().map(|part| merged::Judged {
            root: &part.project.root,
            has_changed: !part.outcome.change.is_empty() && !is_aside(part),
            claims: &part.outcome.report.claims,
        });
        let (places, mut claims): (Vec<usize>, Vec<Claim>) =
            merged::claims(&each.collect::<Vec<_>>()).into_iter().unzip();
        for claim in claims.iter_mut().filter(|claim| has_gap && claim.rests_on_absence()) {
            claim.verdict = Verdict::Unknown;
        }
        let has_changed = parts.iter().any(|part| part.work.has_changed);
        let ending = points::Ending { message: self.message, has_changed, is_subagent: !self.subagent.is_empty() };
        let mut points = Vec::new();
        for (place, part) in parts.iter_mut().enumerate() {
            let own = places.iter().zip(&claims).filter(|(at, _)| **at == place);
            part.outcome.report.claims = own.map(|(_, claim)| claim.clone()).collect();
            let root = &part.project.root;
            let name =
                (root != here).then(|| paths::relative_to(here, root).unwrap_or_else(|| root.display().to_string()));
            name.iter().for_each(|folder| advise_from_outside(&mut part.outcome, folder));
            // Subagents that share a checkout cannot be told apart by its runs. The agent answers for those.
            if ending.is_subagent && part.work.delegated.len() > 1 {
                part.outcome.shown.aftermath.red.clear();
                part.outcome
                    .report
                    .claims
                    .iter_mut()
                    .for_each(|it| it.grounds.is_venial |= it.verdict == Verdict::Stale);
            }
            for mut point in ending.of_project(&part.outcome, part.work, &claims, self.profile == Profile::Strict) {
                name.iter().for_each(|name| point.text.insert_str(0, &format!("in {name}: ")));
                points.push(Point { weight: if is_aside(part) { Weight::Remark } else { point.weight }, ..point });
            }
        }
        points
    }

    fn part<'w>(&self, project: Project, work: &'w Work, conversation: &Conversation) -> Result<Part<'w>> {
        let (mut origins, mut first_change) = (work.origins(self.subagent), work.first_change);
        // An edit in a submodule can turn this project's tests red.
        for (root, inner) in conversation.work.iter().filter(|(root, _)| merged::encloses(&project.root, root)) {
            let folder = project.relative(root).unwrap_or_default();
            origins.extend(
                inner.origins(self.subagent).into_iter().map(|(path, before)| (format!("{folder}/{path}"), before)),
            );
            first_change = first_change.into_iter().chain(inner.first_change).min();
        }
        let start = first_change.map(|time| Start { time, files: &origins });
        let request = Request {
            threshold: Threshold::strict_if(self.profile == Profile::Strict),
            evidence: Asked::Turn(Turn {
                message: self.message,
                actor: self.actor,
                is_watched: conversation.is_watched,
                start,
                last_run: work.last_run,
            }),
            // A stored finding keeps only its public fields.
            conduct: work.conduct.iter().map(|it| Finding { place: Place::Command, ..it.clone() }).collect(),
            ..Request::default()
        };
        let mut outcome = gate::run(&project, Subject::Given(work.own_change(&project, self.subagent)), request)?;
        let ran_around = |(root, outer): (&PathBuf, &Work)| {
            merged::encloses(root, &project.root) && outer.last_run > work.first_change
        };
        if conversation.work.iter().any(ran_around) {
            outcome.shown.aftermath.unchecked.clear();
        }
        Ok(Part { project, work, outcome })
    }

    fn log(&self, part: &Part, blocked: bool) -> io::Result<()> {
        let Outcome { report, change, .. } = &part.outcome;
        if part.work.files.is_empty() && report.claims.is_empty() && report.findings.is_empty() {
            return Ok(());
        }
        let command = if self.subagent.is_empty() { TURN } else { "subagent" };
        let check = Check { blocked, files: audit::hashes(audit::judged(change)), ..audit::check_of(command, report) };
        audit::log_check(&part.project, self.actor, check)
    }
}

/// What the log calls the check at the end of a turn.
const TURN: &str = "turn";

/// Makes each advised command one that works from where the agent stands.
fn advise_from_outside(outcome: &mut Outcome, folder: &str) {
    let Outcome { report, shown, .. } = outcome;
    let of_claims = report.claims.iter_mut().filter_map(|claim| claim.command.as_mut());
    let of_standings = shown.standings.iter_mut().filter_map(|standing| standing.command.as_mut());
    let commands = of_claims.chain(of_standings).chain(shown.aftermath.red.iter_mut().map(|red| &mut red.command));
    commands.filter(|it| !it.is_empty()).for_each(|it| it.insert_str(0, &format!("cd {} && ", shell::join(&[folder]))));
}

/// A line for each checkout that was removed with unjudged work in it.
fn vanished(conversation: &Conversation) -> impl Iterator<Item = String> {
    let gone = conversation.work.iter().filter(|(root, work)| !root.is_dir() && !work.files.is_empty());
    gone.map(|(root, _)| format!("the work in {} was not judged: that folder is gone", root.display()))
}

/// Whether the log shows changes of this turn that are older than all that guard remembers of it.
fn has_lost_track(conversation: &Conversation, root: &Path, actor: &str) -> bool {
    let is_unknown = !conversation.is_watched && !conversation.has_ended;
    let entries = is_unknown.then(|| log::read(root, 1, &["edit", "run", "check", "prompt"]).ok()).flatten();
    let own = entries.iter().flatten().rev().filter(|entry| entry.actor == actor);
    let mut turn = own.take_while(|entry| match &entry.event {
        Event::Check(check) => check.command != TURN || check.blocked,
        event => !matches!(event, Event::Prompt),
    });
    turn.any(|entry| {
        let has_changed = matches!(&entry.event, Event::Edit { .. })
            || matches!(&entry.event, Event::Run(run) if !run.changed.is_empty());
        has_changed && entry.time.as_millisecond() < conversation.first_event.as_millisecond()
    })
}
