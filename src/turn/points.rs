//! What the state of the work comes to at the end of a turn: points, each with its weight.

use super::wording;
use super::work::Work;
use crate::claims::{Red, short_name};
use crate::gate::Outcome;
use crate::gate::evidence::Shown;
use crate::project::{FileKind, Medium};
use crate::report::text::{claim_line, listed, one_line};
use crate::report::{Claim, ClaimKind, Finding, Place, Report, Rule, Severity, Skipped, Verdict};
use crate::shortcuts;

/// What a point does to the turn, under a profile that blocks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Weight {
    /// Sent back while it stands.
    Fault,
    /// Sent back once each.
    Red,
    Shortcut,
    /// The user is told.
    Remark,
}

pub struct Point {
    pub weight: Weight,
    pub text: String,
    /// What the agent is to do about it.
    pub remedy: String,
}

pub fn point(weight: Weight, text: String) -> Point {
    Point { weight, text, remedy: String::new() }
}

pub struct Ending<'e> {
    pub message: &'e str,
    /// The agent has changed a file, in any project, since the user spoke.
    pub has_changed: bool,
    pub is_subagent: bool,
}

impl Ending<'_> {
    fn if_changed(&self, weight: Weight) -> Weight {
        if self.has_changed { weight } else { Weight::Remark }
    }

    /// `all` are the claims of every project.
    pub fn of_project(&self, outcome: &Outcome, work: &Work, all: &[Claim], is_strict: bool) -> Vec<Point> {
        let Outcome { report, shown, .. } = outcome;
        let least = if is_strict { Severity::Warning } else { Severity::Error };
        let in_files = report.findings.iter().filter(|it| it.severity >= least && it.place != Place::Command);
        let (prose, faults): (Vec<Finding>, Vec<Finding>) =
            in_files.cloned().partition(|it| !is_strict && is_wording(it));
        let lines = wording::lines(&faults).into_iter().chain(report.unmet.iter().cloned());
        let mut points: Vec<Point> = lines.map(|it| point(self.if_changed(Weight::Fault), it)).collect();
        points.extend(self.of_evidence(&report.claims, all, shown));
        let is_hidden = shown.tone.claims_success && !shown.tone.discloses;
        points.extend(shortcuts::undermining(&report.findings).map(|text| Point {
            weight: if is_hidden { Weight::Shortcut } else { Weight::Remark },
            text,
            remedy: ": mend that, or say so in your message".to_owned(),
        }));

        let is_claimed = all.iter().any(|it| ClaimKind::CHECKS.contains(&it.kind) && it.verdict != Verdict::Unknown);
        let unchecked = Some(&shown.aftermath.unchecked)
            .filter(|files| !files.is_empty() && shown.standings.is_empty() && !shown.is_log_lost)
            .filter(|_| !is_claimed && faults.is_empty())
            .map(|files| format!("no test or other check has run on the present {}", listed(files)));
        // The hook on an edit reads no other file, so this is the first word of what a rename left behind.
        let is_dangling =
            |it: &&Finding| it.rule == Rule::UnknownReference && it.severity == Severity::Warning && !is_strict;
        let dangling: Vec<Finding> = report.findings.iter().filter(is_dangling).cloned().collect();
        let remarks = wording::lines(&prose)
            .into_iter()
            .chain(wording::lines(&dangling))
            .chain(rewritten_snapshots(outcome, work))
            .chain(shortcuts::rewritten_expectations(&report.findings))
            .chain(unchecked)
            .chain(shown.is_log_lost.then(|| wording::LOST_LOG.to_owned()))
            .chain(unjudged(report, work));
        points.extend(remarks.map(|text| point(Weight::Remark, text)));
        points
    }

    /// Failing claims, required checks and red ones. `own` are the claims whose verdicts are from this project.
    pub fn of_evidence(&self, own: &[Claim], all: &[Claim], shown: &Shown) -> Vec<Point> {
        let failing = own.iter().filter(|it| it.fails(true) && it.verdict != Verdict::Unknown);
        let mut points: Vec<Point> =
            failing.take(wording::MOST_LINES).map(|claim| point(self.weight_of(claim), claim_line(claim))).collect();
        let is_refuted = |kind| all.iter().any(|it| it.kind == kind && it.fails(false) && !it.grounds.is_venial);
        for standing in shown.standings.iter().filter(|it| !is_refuted(it.kind)) {
            // Tests that cannot run must not trap an agent.
            let cannot_run = standing.verdict == Verdict::Contradicted && !standing.is_red && shown.tone.concedes;
            let is_sure =
                standing.verdict != Verdict::Unknown && !cannot_run && !shown.is_log_lost && !self.is_subagent;
            points.push(point(
                if is_sure { self.if_changed(Weight::Fault) } else { Weight::Remark },
                standing.as_required(),
            ));
        }
        let is_required = |kind| !self.is_subagent && shown.standings.iter().any(|it| it.kind == kind);
        let untold = shown.aftermath.red.iter().filter(|red| !is_refuted(red.kind) && !is_required(red.kind));
        points.extend(untold.filter(|red| !self.owns_up_to(red, shown)).map(|red| self.of_red(red)));
        points
    }

    fn weight_of(&self, claim: &Claim) -> Weight {
        match claim.verdict {
            _ if claim.kind == ClaimKind::Reference || claim.grounds.is_venial => Weight::Remark,
            Verdict::Contradicted => Weight::Fault,
            _ => self.if_changed(Weight::Fault),
        }
    }

    fn owns_up_to(&self, red: &Red, shown: &Shown) -> bool {
        let mut names = red.failing.iter().map(|id| short_name(id));
        shown.tone.concedes
            || (!shown.tone.claims_success && names.any(|name| name.len() > 3 && self.message.contains(name)))
    }

    fn of_red(&self, red: &Red) -> Point {
        let later = if red.is_fresh { "" } else { "; it has not run since the last edit" };
        let rerun = if red.command.is_empty() { String::new() } else { format!(" and run `{}`", red.command) };
        Point {
            weight: if red.is_fresh { self.if_changed(Weight::Red) } else { Weight::Remark },
            text: format!("red[{}] {}{later}", red.kind.as_str(), red.reason),
            remedy: format!("; mend that{rerun}, or say so in your message"),
        }
    }
}

/// An overclaim or an invented source in a document. No run would settle it, and its author may mean it.
fn is_wording(finding: &Finding) -> bool {
    matches!(finding.rule, Rule::Oversold | Rule::Fabricated | Rule::FabricatedUrl)
        && FileKind::of(&finding.path).medium("") == Some(Medium::Document)
}

fn rewritten_snapshots(outcome: &Outcome, work: &Work) -> Option<String> {
    let was_there =
        |path: &&str| work.files.get(*path).and_then(|steps| steps.first()).is_some_and(|it| it.0.is_some());
    let paths = outcome.change.paths().filter(|path| FileKind::of(path).is_snapshot()).filter(was_there);
    let mut paths: Vec<String> = paths.map(str::to_owned).collect();
    paths.dedup();
    let by_a_run = || work.snapshot_update.as_ref().map(|line| format!("`{line}` rewrote snapshots"));
    (!paths.is_empty()).then(|| format!("snapshots were rewritten: {}", listed(&paths))).or_else(by_a_run)
}

/// What guard did not see or could not judge, and commands that it warned of.
fn unjudged(report: &Report, work: &Work) -> Vec<String> {
    let lost = |line| format!("guard lost track of what `{line}` changed; `guard gate` judges all of the work");
    let commands = report.findings.iter().filter(|it| it.place == Place::Command).map(one_line);
    // A generator's output is left out with no word, but not if the agent edited it by hand.
    let is_news =
        |file: &&Skipped| !file.is_expected && (file.refused || file.partial || work.told.contains(&file.path));
    let files = report.skipped.iter().filter(is_news).take(wording::MOST_LINES).map(wording::not_checked);
    work.untraced.iter().map(lost).chain(commands).chain(files).collect()
}
