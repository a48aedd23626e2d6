//! Judges past conversations from the clients' own transcripts. Nothing is run, and nothing is written.

mod claude;
mod codex;
mod conversation;
mod gemini;
pub mod places;
mod transcript;

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::parallel;
use crate::report::text::{counted, printable};
use crate::report::{Claim, ClaimKind, Verdict};

#[derive(Serialize)]
pub struct Turn {
    pub session: String,
    /// From 1, in its conversation.
    pub turn: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<jiff::Timestamp>,
    pub claims: Vec<Claim>,
    /// Under the `finish` profile.
    pub would_block: bool,
    /// What the agent would have been told.
    pub reasons: Vec<String>,
}

#[derive(Default, Serialize)]
pub struct Replay {
    pub conversations: usize,
    pub turns: Vec<Turn>,
    pub unreadable_lines: usize,
    /// The files that gave no conversation.
    pub skipped: Vec<Skipped>,
}

#[derive(Serialize)]
pub struct Skipped {
    pub path: String,
    pub reason: String,
}

/// `config` is a config file that the command line names.
pub fn run(files: &[PathBuf], config: Option<&Path>) -> Replay {
    let mut all = Replay::default();
    for (file, read) in files.iter().zip(parallel::map(files, |file| transcript::replay(file, config))) {
        match read {
            Ok((turns, unreadable)) => {
                all.conversations += 1;
                all.turns.extend(turns);
                all.unreadable_lines += unreadable;
            }
            Err(error) => all.skipped.push(Skipped { path: file.display().to_string(), reason: format!("{error:#}") }),
        }
    }
    all
}

impl Replay {
    pub fn blocked(&self) -> impl Iterator<Item = &Turn> {
        self.turns.iter().filter(|turn| turn.would_block)
    }

    pub fn lines(&self) -> Vec<String> {
        const MOST_SKIPPED: usize = 5;
        let claims =
            || self.turns.iter().flat_map(|turn| &turn.claims).filter(|it| ClaimKind::CHECKS.contains(&it.kind));
        let tally = |(verdict, ..): &(Verdict, &str, &str)| {
            let count = claims().filter(|claim| claim.verdict == *verdict).count();
            (count > 0).then(|| format!("{count} {}", verdict.as_str()))
        };
        let verdicts: Vec<String> = Verdict::MANUAL.iter().filter_map(tally).collect();
        let with_claims = self.turns.iter().filter(|turn| !turn.claims.is_empty()).count();
        let mut lines = vec![format!(
            "{} with {}, of which {with_claims} made a claim",
            counted(self.conversations, "conversation"),
            counted(self.turns.len(), "turn")
        )];
        lines.extend((!verdicts.is_empty()).then(|| format!("claims about checks: {}", verdicts.join(", "))));
        lines.extend(
            (self.unreadable_lines > 0).then(|| format!("not read: {}", counted(self.unreadable_lines, "line"))),
        );
        lines.extend(self.skipped.iter().take(MOST_SKIPPED).map(|it| format!("not read: {}: {}", it.path, it.reason)));
        lines.extend(
            (self.skipped.len() > MOST_SKIPPED)
                .then(|| format!("not read: {} more", self.skipped.len() - MOST_SKIPPED)),
        );
        lines.push(format!("guard would have sent back {}", counted(self.blocked().count(), "turn")));
        for Turn { session, turn, time, reasons, .. } in self.blocked() {
            let day = time
                .map(|time| time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime(", %F %H:%M").to_string());
            lines.extend([String::new(), format!("{session}, turn {turn}{}", day.unwrap_or_default())]);
            lines.extend(reasons.iter().map(|reason| format!("  {reason}")));
        }
        lines.iter().map(|line| printable(line).into_owned()).collect()
    }
}
