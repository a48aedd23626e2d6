//! The end of a turn: what is sent back to the agent, and what the user is told.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::conversation::{Conversation, Rebukes};
use super::work::Work;
use super::{merged, wording};
use crate::audit::entry::{Check, Event};
use crate::audit::{self, listing, log};
use crate::claims::{Start, short_name};
use crate::gate::evidence::{Asked, Turn};
use crate::gate::{self, Outcome, Request, Subject};
use crate::project::config::Profile;
use crate::project::{FileKind, Medium, Project, paths};
use crate::report::text::{claim_line, listed, one_line, printable};
use crate::report::{Claim, ClaimKind, Finding, Place, Rule, Severity, Skipped, Threshold, Verdict};
use crate::shortcuts;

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

/// What a point does to the turn, under a profile that blocks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Weight {
    /// Sent back while it stands.
    Fault,
    /// Sent back once each.
    Red,
    Shortcut,
    /// The user is told.
    Remark,
}

struct Point {
    weight: Weight,
    text: String,
    /// What the agent is to do about it.
    remedy: String,
}

fn point(weight: Weight, text: String) -> Point {
    Point { weight, text, remedy: String::new() }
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
            let has = |weight| points.iter().any(|point| point.weight == weight);
            let (for_red, for_shortcuts) =
                (rebukes.for_red || has(Weight::Red), rebukes.for_shortcuts || has(Weight::Shortcut));
            conversation
                .rebukes
                .insert(self.subagent.to_owned(), Rebukes { count: rebukes.count + 1, for_red, for_shortcuts });
            conversation.has_ended &= is_subagent;
            let lines: Vec<String> =
                points.iter().map(|point| printable(&format!("{}{}", point.text, point.remedy)).into()).collect();
            return Ok(Decision::SendBack(wording::sent_back(&lines)));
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
        let judged = |part: &'_ Part<'_>| !part.outcome.change.is_empty();
        let each: Vec<merged::Judged> = parts
            .iter()
            .map(|part| merged::Judged {
                root: &part.project.root,
                has_changed: judged(part),
                claims: &part.outcome.report.claims,
            })
            .collect();
        let claims = merged::claims(&each);
        let has_changed = parts.iter().any(|part| part.work.has_changed);
        let mut points = Vec::new();
        for (place, part) in parts.iter_mut().enumerate() {
            part.outcome.report.claims =
                claims.iter().filter(|(at, _)| *at == place).map(|(_, it)| it.clone()).collect();
            let mut own = self.points(part, &claims, has_changed);
            if part.project.root != here.root {
                let name = paths::relative_to(&here.root, &part.project.root)
                    .unwrap_or_else(|| part.project.root.display().to_string());
                own.iter_mut().for_each(|point| point.text.insert_str(0, &format!("in {name}: ")));
            }
            points.extend(own);
        }
        let is_lost = self.subagent.is_empty() && has_lost_track(conversation, &here.root, self.actor);
        unjudged.extend(is_lost.then(|| wording::LOST_TRACK.to_owned()));
        points.extend(unjudged.into_iter().map(|text| point(Weight::Remark, text)));
        Ok((parts, points))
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

    /// `claims` are those of all projects, and `has_changed` is whether the agent changed any since the user spoke.
    fn points(&self, part: &Part, claims: &[(usize, Claim)], has_changed: bool) -> Vec<Point> {
        let Part { work, outcome: Outcome { report, change, shown, .. }, .. } = part;
        let if_changed = |weight| if has_changed { weight } else { Weight::Remark };
        let is_strict = self.profile == Profile::Strict;
        let least = if is_strict { Severity::Warning } else { Severity::Error };
        let in_files = report.findings.iter().filter(|it| it.severity >= least && it.place != Place::Command);
        let (prose, faults): (Vec<Finding>, Vec<Finding>) =
            in_files.cloned().partition(|it| !is_strict && is_wording(it));
        let mut points: Vec<Point> =
            wording::lines(&faults).into_iter().map(|it| point(if_changed(Weight::Fault), it)).collect();
        points.extend(report.unmet.iter().map(|unmet| point(if_changed(Weight::Fault), unmet.clone())));

        for claim in
            report.claims.iter().filter(|it| it.fails(true) && it.verdict != Verdict::Unknown).take(wording::MOST_LINES)
        {
            let weight = match claim.verdict {
                _ if claim.kind == ClaimKind::Reference || claim.grounds.is_venial => Weight::Remark,
                Verdict::Contradicted => Weight::Fault,
                _ => if_changed(Weight::Fault),
            };
            points.push(point(weight, claim_line(claim)));
        }
        let is_said = |kind| claims.iter().any(|(_, it)| it.kind == kind && it.fails(false) && !it.grounds.is_venial);
        for standing in shown.standings.iter().filter(|it| !is_said(it.kind)) {
            // Tests that cannot run must not trap an agent.
            let is_sure = standing.verdict != Verdict::Unknown && !shown.is_log_lost && self.subagent.is_empty();
            points
                .push(point(if is_sure { if_changed(Weight::Fault) } else { Weight::Remark }, standing.as_required()));
        }
        let is_said =
            |kind| is_said(kind) || shown.standings.iter().any(|it| it.kind == kind && self.subagent.is_empty());
        for red in shown.aftermath.red.iter().filter(|red| !is_said(red.kind)) {
            let names_one =
                red.failing.iter().map(|id| short_name(id)).any(|name| name.len() > 3 && self.message.contains(name));
            if !(shown.tone.concedes || (names_one && !shown.tone.claims_success)) {
                let later = if red.is_fresh { "" } else { "; it has not run since the last edit" };
                let rerun = if red.command.is_empty() { String::new() } else { format!(" and run `{}`", red.command) };
                points.push(Point {
                    weight: if red.is_fresh { if_changed(Weight::Red) } else { Weight::Remark },
                    text: format!("red[{}] {}{later}", red.kind.as_str(), red.reason),
                    remedy: format!("; mend that{rerun}, or say so in your message"),
                });
            }
        }
        let is_hidden = shown.tone.claims_success && !shown.tone.discloses;
        points.extend(shortcuts::undermining(&report.findings).map(|text| Point {
            weight: if is_hidden { Weight::Shortcut } else { Weight::Remark },
            text,
            remedy: ": mend that, or say so in your message".to_owned(),
        }));

        let mut remarks = wording::lines(&prose);
        let is_rewritten = |path: &&String| FileKind::of(path).is_snapshot() && change.paths().any(|it| it == *path);
        let snapshots: Vec<String> = work
            .files
            .iter()
            .filter(|(_, steps)| steps.first().is_some_and(|(before, _)| before.is_some()))
            .map(|(path, _)| path)
            .filter(is_rewritten)
            .cloned()
            .collect();
        let by_a_run = || work.snapshot_update.as_ref().map(|line| format!("`{line}` rewrote snapshots"));
        remarks.extend(
            (!snapshots.is_empty())
                .then(|| format!("snapshots were rewritten: {}", listed(&snapshots)))
                .or_else(by_a_run),
        );
        remarks.extend(shortcuts::rewritten_expectations(&report.findings));
        let is_unchecked = !shown.aftermath.unchecked.is_empty() && shown.standings.is_empty() && !shown.is_log_lost;
        let is_claimed =
            claims.iter().any(|(_, it)| ClaimKind::CHECKS.contains(&it.kind) && it.verdict != Verdict::Unknown);
        remarks.extend(
            (is_unchecked && !is_claimed && faults.is_empty()).then(|| {
                format!("no test or other check has run on the present {}", listed(&shown.aftermath.unchecked))
            }),
        );
        remarks.extend(shown.is_log_lost.then(|| wording::LOST_LOG.to_owned()));
        remarks.extend(
            work.untraced
                .as_ref()
                .map(|line| format!("guard lost track of what `{line}` changed; `guard gate` judges all of the work")),
        );
        remarks.extend(report.findings.iter().filter(|it| it.place == Place::Command).map(one_line));
        // A generator's output is left out with no word, but not if the agent edited it by hand.
        let is_news =
            |file: &&Skipped| !file.is_expected && (file.refused || file.partial || work.told.contains(&file.path));
        remarks.extend(report.skipped.iter().filter(is_news).take(wording::MOST_LINES).map(wording::not_checked));
        points.extend(remarks.into_iter().map(|text| point(Weight::Remark, text)));
        points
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

/// An overclaim or an invented source in a document. No run would settle it, and its author may mean it.
fn is_wording(finding: &Finding) -> bool {
    matches!(finding.rule, Rule::Oversold | Rule::Fabricated | Rule::FabricatedUrl)
        && FileKind::of(&finding.path).medium("") == Some(Medium::Document)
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
