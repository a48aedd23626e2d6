//! The end of a turn: gate what the agent changed, and judge its final message.

use super::event::{Answer, Stop};
use super::turn::Content;
use super::{Session, wording};
use crate::audit::{self, snapshot};
use crate::claims::{self, Evidence, Judgement};
use crate::gate::{self, Options, renames};
use crate::project::config::Profile;
use crate::project::{Change, FileChange, text};
use crate::report::text::{claim_line, one_line};
use crate::report::{Claim, ClaimKind, Finding, Report, Severity, Verdict};
use crate::shortcuts;

/// Some clients would let a hook send a turn back for ever.
const MOST_BLOCKS: u8 = 2;
/// How many times others may have changed one file in a turn and still be told apart from the agent.
const MOST_INTERRUPTIONS: usize = 4;

impl Session<'_> {
    pub(super) fn stop(&mut self, stop: &Stop) -> Answer {
        if self.turn.has_ended && !stop.follows_block {
            (self.turn.blocks, self.turn.was_challenged) = (0, false);
        }
        if let Some(transcript) = &stop.transcript {
            self.settle_unreported(transcript);
        }
        let message = self.final_message(stop);
        let (change, mut report) = self.judge_own_change();
        let Judgement { claims, discloses } = self.judge_message(&message);
        report.claims = claims;
        report.findings.extend(self.turn.conduct.clone());
        report.settle(self.profile == Profile::Strict);

        let least = if self.profile == Profile::Strict { Severity::Warning } else { Severity::Error };
        let is_mendable = |finding: &&Finding| finding.path != "<command>";
        let findings: Vec<Finding> =
            report.findings.iter().filter(|finding| finding.severity >= least).filter(is_mendable).cloned().collect();
        let failing: Vec<&Claim> = report.claims.iter().filter(|claim| claim.fails(false)).collect();
        let mut lines = wording::lines(&findings);
        lines.extend(failing.iter().take(wording::MOST_LINES).map(|claim| claim_line(claim)));
        let says_tests_pass = report.claims.iter().any(|claim| claim.kind == ClaimKind::Tests);
        let undermined = says_tests_pass.then(|| shortcuts::undermining(&report.findings)).flatten();

        let is_challenged = undermined.is_some() && !discloses && !self.turn.was_challenged;
        let is_at_fault = failing.iter().any(|claim| claim.verdict == Verdict::Contradicted)
            || (self.turn.has_changed && !lines.is_empty());
        let can_block = self.profile > Profile::Advisory && self.client.can_send_back() && self.unlogged.is_none();
        let blocks = can_block && (is_at_fault || is_challenged) && self.turn.blocks < MOST_BLOCKS;
        if !change.files.is_empty() || !report.claims.is_empty() || !report.findings.is_empty() {
            self.log_check("turn", &change, &report, blocks);
        }
        if blocks {
            lines.extend(
                undermined
                    .filter(|_| is_challenged)
                    .map(|line| format!("{line}: mend that, or say so in your message")),
            );
            (self.turn.blocks, self.turn.has_ended) = (self.turn.blocks + 1, false);
            self.turn.was_challenged |= is_challenged;
            return Answer::SendBack(wording::sent_back(&lines));
        }
        let gave_up = can_block && is_at_fault;
        lines.extend(undermined);
        lines.extend(report.findings.iter().filter(|finding| !is_mendable(finding)).map(one_line));
        lines.extend(
            report.skipped.iter().filter(|skipped| skipped.refused).take(wording::MOST_LINES).map(wording::not_checked),
        );
        lines.extend(self.unlogged.as_ref().map(audit::not_logged));
        self.turn.end();
        if lines.is_empty() { Answer::Pass } else { Answer::TellUser(wording::standing(&lines, gave_up)) }
    }

    fn final_message(&mut self, stop: &Stop) -> String {
        let message = stop.message.clone().or(self.turn.said.take()).unwrap_or_default();
        if !stop.accumulates {
            return message;
        }
        let heard = std::mem::replace(&mut self.turn.heard, message.len());
        message.get(heard..).filter(|_| stop.follows_block).unwrap_or(&message).to_owned()
    }

    fn judge_message(&self, message: &str) -> Judgement {
        if message.trim().is_empty() {
            return Judgement::default();
        }
        let found = claims::find(self.project, message, &gate::evidence::prose_findings(self.project, message));
        if found.is_empty() {
            return Judgement::default();
        }
        let mut judgement = Evidence::gather(self.project).judge(found, Some(self.actor));
        crate::gate::evidence::name_affected_tests(self.project, &mut judgement.claims);
        let rests_on_log = |claim: &&mut Claim| claim.verdict == Verdict::Unbacked && claim.kind != ClaimKind::Oversold;
        for claim in judgement.claims.iter_mut().filter(rests_on_log).filter(|_| !self.turn.is_watched) {
            claim.verdict = Verdict::Unknown;
            claim.reason += ", but guard did not see this task begin";
        }
        judgement
    }

    /// What the agent's own edits and commands added: what others did to the same files is taken off.
    fn judge_own_change(&self) -> (Change, Report) {
        if self.turn.files.is_empty() {
            return (Change::default(), Report::default());
        }
        let now: Vec<Content> = self.turn.files.keys().map(|path| self.keep(path).0).collect();
        let files = || self.turn.files.iter().zip(&now);
        let mut change =
            self.change_of(files().filter_map(|((path, steps), now)| Some((path, &steps.first()?.0, now))).collect());
        let unreadable = self.turn.files.keys().filter(|path| !change.files.iter().any(|file| file.path == **path));
        let causes =
            unreadable.filter_map(|path| gate::scope::unread(path, &text::read(&self.project.root.join(path)).err()?));
        change.skipped = causes.collect();
        let mut report = gate::judge(self.project, &change, &Options::default());
        for round in 0..MOST_INTERRUPTIONS {
            let gaps = files().filter_map(|((path, steps), now)| {
                Some((path, &steps.get(round)?.1, steps.get(round + 1).map_or(now, |(before, _)| before)))
            });
            let others = if report.findings.is_empty() { Change::default() } else { self.change_of(gaps.collect()) };
            if !others.files.is_empty() {
                let theirs = gate::judge(self.project, &others, &Options::default()).findings;
                report.findings = Change::default().new_findings(theirs, report.findings);
            }
        }
        (change, report)
    }

    /// A file whose text cannot be had is left out: judged as new, its old faults would be the agent's.
    fn change_of(&self, mut files: Vec<(&String, &Content, &Content)>) -> Change {
        files.retain(|(_, before, after)| before != after);
        let wanted: Vec<(&str, &str)> = files
            .iter()
            .flat_map(|(path, before, after)| before.iter().chain(*after).map(|hash| (path.as_str(), hash.as_str())))
            .collect();
        let mut texts = snapshot::texts_of(&self.project.root, &wanted).into_iter();
        let mut next = |content: &Content| content.as_ref().map_or(Some(None), |_| texts.next()?.map(Some));
        let file = |(path, before, after): &(&String, &Content, &Content)| {
            let (before, after) = (next(before), next(after));
            Some(FileChange::new(path, before?, after?))
        };
        Change::of(renames::pair(files.iter().filter_map(file).collect()))
    }
}
