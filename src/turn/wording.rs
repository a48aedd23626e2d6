//! What guard says to agents and their users. Every word costs the agent a token.

use crate::report::text::{one_line, printable};
use crate::report::{Finding, Skipped};

pub const MOST_LINES: usize = 10;
/// The user gets no more lines than this.
const MOST_TOLD: usize = 8;
/// Some clients hand the reason back as if the user had typed it; this tells the two apart.
pub const SENT_BACK: &str = "guard sent this turn back";

pub const LOST_TRACK: &str =
    "guard lost its record of this turn, so some of its changes were not judged; `guard gate` judges all of the work";
pub const LOST_LOG: &str = "the log in .guard/ was erased during this task, and its runs with it";

/// One line a finding, errors first.
pub fn lines(findings: &[Finding]) -> Vec<String> {
    let mut findings: Vec<&Finding> = findings.iter().collect();
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    let more = findings.len().checked_sub(MOST_LINES).filter(|more| *more > 0);
    let rest = more.map(|more| format!("and {more} more, which `guard gate` lists"));
    findings.into_iter().take(MOST_LINES).map(one_line).chain(rest).collect()
}

pub fn not_checked(skipped: &Skipped) -> String {
    let extent = if skipped.partial { "was only partly checked" } else { "was not checked" };
    printable(&format!("{} {extent}: {}", skipped.path, skipped.reason)).into_owned()
}

pub fn note(lines: &[String]) -> String {
    format!("guard: {}", lines.join("\n"))
}

/// The last line of every block. It is for the user to act on: an agent that silences its own gate has none.
pub fn if_wrong(dismissal: Option<String>) -> String {
    let dismissal = dismissal.unwrap_or_else(|| {
        "the profile `advisory`, as the hook's `--profile` or else `hook_profile` in the config".to_owned()
    });
    printable(&format!("If this is wrong, tell the user why; they can dismiss it with {dismissal}.")).into_owned()
}

pub fn refused_edit(objections: &[Finding]) -> String {
    let last = if_wrong(objections.first().map(Finding::dismissal));
    format!("guard refused this edit; the file is unchanged.\n{}\n{last}", lines(objections).join("\n"))
}

pub fn refused_command(findings: &[Finding]) -> String {
    let last = "If this is wrong, run the command again, and the user will be told.";
    format!("guard stopped this command.\n{}\n{last}", lines(findings).join("\n"))
}

pub fn sent_back(lines: &[String], dismissal: Option<String>) -> String {
    format!("{SENT_BACK}. Settle each point, or correct your message:\n{}\n{}", lines.join("\n"), if_wrong(dismissal))
}

pub fn standing(lines: &[String], gave_up: bool) -> String {
    let lead = if gave_up {
        "guard: the turn was sent back twice, and this still stands:"
    } else {
        "guard: at the end of this turn:"
    };
    match lines {
        [line] if !gave_up => format!("guard: {line}"),
        _ => {
            let rest = lines.len().checked_sub(MOST_TOLD).filter(|more| *more > 0);
            let rest = rest.map(|more| format!("\nand {more} more, which `guard status` shows")).unwrap_or_default();
            format!("{lead}\n{}{rest}", lines[..lines.len().min(MOST_TOLD)].join("\n"))
        }
    }
}
