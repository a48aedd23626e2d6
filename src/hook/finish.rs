//! The end of a turn: gate what the agent changed, and judge its final message.

use anyhow::Result;

use super::event::{Answer, Stop};
use super::turn::Content;
use super::{Session, wording};
use crate::audit::{self, snapshot};
use crate::gate::evidence::Asked;
use crate::gate::{self, Outcome, Request, Subject};
use crate::project::Change;
use crate::project::config::Profile;
use crate::project::scope::Scoped;
use crate::project::text::{self, Unreadable};
use crate::report::text::{claim_line, one_line, printable};
use crate::report::{Claim, ClaimKind, Finding, Place, Severity, Skipped, Threshold, Verdict};
use crate::shortcuts;

/// Some clients would let a hook send a turn back for ever.
const MOST_BLOCKS: u8 = 2;
/// How many times others may have changed one file in a turn and still be told apart from the agent.
const MOST_INTERRUPTIONS: usize = 4;

impl Session<'_> {
    pub(super) fn stop(&mut self, stop: &Stop) -> Result<Answer> {
        if self.turn.has_ended && !stop.follows_block {
            (self.turn.blocks, self.turn.was_challenged) = (0, false);
        }
        if let Some(transcript) = &stop.transcript {
            self.settle_unreported(transcript);
        }
        let message = self.final_message(stop);
        let request = Request {
            threshold: Threshold::strict_if(self.profile == Profile::Strict),
            evidence: Asked::Turn { message: &message, actor: self.actor, is_watched: self.turn.is_watched },
            // A stored finding keeps only its public fields.
            conduct: self.turn.conduct.iter().map(|it| Finding { place: Place::Command, ..it.clone() }).collect(),
            ..Request::default()
        };
        let Outcome { report, change, discloses, .. } =
            gate::run(self.project, Subject::Given(self.own_work()), request)?;

        let least = if self.profile == Profile::Strict { Severity::Warning } else { Severity::Error };
        let is_mendable = |finding: &&Finding| finding.place != Place::Command;
        let findings: Vec<Finding> =
            report.findings.iter().filter(|finding| finding.severity >= least).filter(is_mendable).cloned().collect();
        let failing: Vec<&Claim> = report.claims.iter().filter(|claim| claim.fails(false)).collect();
        let mut lines = wording::lines(&findings);
        lines.extend(report.unmet.iter().map(|unmet| printable(unmet).into_owned()));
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
            return Ok(Answer::SendBack(wording::sent_back(&lines)));
        }
        let gave_up = can_block && is_at_fault;
        lines.extend(undermined);
        lines.extend(report.findings.iter().filter(|finding| !is_mendable(finding)).map(one_line));
        // A generator's output is left out with no word, but not if the agent edited it by hand.
        let is_news = |file: &&Skipped| {
            !file.is_expected && (file.refused || file.partial || self.turn.told.contains(&file.path))
        };
        lines.extend(report.skipped.iter().filter(is_news).take(wording::MOST_LINES).map(wording::not_checked));
        lines.extend(self.unlogged.as_ref().map(audit::not_logged));
        self.turn.end();
        Ok(if lines.is_empty() { Answer::Pass } else { Answer::TellUser(wording::standing(&lines, gave_up)) })
    }

    fn final_message(&mut self, stop: &Stop) -> String {
        let message = stop.message.clone().or(self.turn.said.take()).unwrap_or_default();
        if !stop.accumulates {
            return message;
        }
        let heard = std::mem::replace(&mut self.turn.heard, message.len());
        message.get(heard..).filter(|_| stop.follows_block).unwrap_or(&message).to_owned()
    }

    /// What the agent's own edits and commands changed, and what others did to the same files in between.
    fn own_work(&self) -> Scoped {
        let now: Vec<Content> = self.turn.files.keys().map(|path| self.keep(path).0).collect();
        let files = || self.turn.files.iter().zip(&now);
        let change =
            self.change_of(files().filter_map(|((path, steps), now)| Some((path, &steps.first()?.0, now))).collect());
        let interruption = |round: usize| {
            let gaps = files().filter_map(|((path, steps), now)| {
                Some((path, &steps.get(round)?.1, steps.get(round + 1).map_or(now, |(before, _)| before)))
            });
            let mut theirs = self.change_of(gaps.collect());
            theirs.files.retain(|file| file.before_unknown.is_none());
            theirs
        };
        Scoped { others: (0..MOST_INTERRUPTIONS).map(interruption).collect(), ..change.into() }
    }

    fn change_of(&self, mut files: Vec<(&String, &Content, &Content)>) -> Change {
        files.retain(|(_, before, after)| before != after);
        let wanted: Vec<(&str, &str)> = files
            .iter()
            .flat_map(|(path, before, after)| before.iter().chain(*after).map(|hash| (path.as_str(), hash.as_str())))
            .collect();
        let mut texts = snapshot::texts_of(&self.project.root, &wanted).into_iter();
        let mut next = |content: &Content| match content {
            Some(_) => texts.next().flatten().ok_or(Unreadable::Lost),
            None => Err(Unreadable::Missing),
        };
        Change::of_sides(files.iter().map(|(path, before, after)| {
            let (before, after) = (next(before), next(after));
            // A file that is too large, or no text, was never kept.
            let cause = |lost| {
                text::read(&self.project.root.join(path)).err().filter(|_| lost == Unreadable::Lost).unwrap_or(lost)
            };
            ((*path).clone(), before, after.map_err(cause))
        }))
    }
}
