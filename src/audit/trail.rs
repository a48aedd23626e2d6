//! The log as a timeline for people.

use jiff::Timestamp;

use super::entry::{Check, Entry, Event, Noted, Observation, Outcome, Run};
use super::proof::Assurance;
use super::{COMMAND_LINE, review};
use crate::report::text::{claim_line, counted};

/// A row names this many files.
const MOST_NAMED: usize = 4;

pub struct Row {
    pub seq: u64,
    pub time: Timestamp,
    pub actor: String,
    /// "prompt", "edit", "check", "run", "proof", "turn", "record", "receipt" or "notice".
    pub kind: &'static str,
    pub headline: String,
    pub details: Vec<String>,
    pub is_trouble: bool,
}

/// The latest conversation, with what was typed at the command line since it began.
pub fn latest_task(mut entries: Vec<Entry>) -> Vec<Entry> {
    if let Some(actor) = entries.iter().rev().map(|entry| entry.actor.clone()).find(|actor| actor != COMMAND_LINE) {
        entries.drain(..entries.iter().position(|entry| entry.actor == actor).unwrap_or(0));
        entries.retain(|entry| entry.actor == actor || entry.actor == COMMAND_LINE);
    }
    entries
}

/// The check of a clean edit has no row: the edit has one.
pub fn rows(entries: &[Entry]) -> Vec<Row> {
    let row = |entry: &Entry| {
        let (kind, headline, details, is_trouble) = match &entry.event {
            Event::Prompt => ("prompt", "the user asked for something".to_owned(), Vec::new(), false),
            Event::Edit { files } => ("edit", named(files.keys()), Vec::new(), false),
            Event::Check(check) if check.command == "edit" && check.findings.is_empty() && check.ok => return None,
            Event::Check(check) => {
                let details = check.findings.iter().map(finding).chain(check.claims.iter().map(claim_line));
                let omitted = (check.omitted > 0).then(|| format!("and {} more", check.omitted));
                (
                    if check.command == "turn" { "turn" } else { "check" },
                    verdict(check),
                    details.chain(omitted).collect(),
                    !check.ok || check.blocked,
                )
            }
            Event::Run(run) => {
                ("run", command(run), run_details(run), run.shows.iter().any(|seen| seen.outcome == Outcome::Failed))
            }
            Event::Record { task, checks, notes, .. } => {
                let checks = checks.iter().map(|check| format!("{}: {} (asserted)", check.tool, check.status.as_str()));
                ("record", task.clone(), checks.chain(notes.iter().cloned()).collect(), false)
            }
            Event::Proof(proof) => {
                let details = review::proof_lines(proof).into_iter().chain(review::unnoticed(proof));
                let headline = format!("{}: {}", proof.verdict.as_str(), proof.reason);
                ("proof", headline, details.map(|line| line.plain()).collect(), !proof.passed())
            }
            Event::Receipt { task, ok, path, assurance, review, .. } => {
                let result = if *ok { assurance.map_or("passed", Assurance::as_str) } else { "failed" };
                ("receipt", format!("{task}: {result}"), review.iter().chain([path]).cloned().collect(), !ok)
            }
            Event::Notice { text } => ("notice", text.clone(), Vec::new(), true),
            Event::Prune { through } => {
                ("notice", format!("entries up to {} were pruned", through.seq), Vec::new(), false)
            }
            Event::Other => ("notice", "an entry of a later guard".to_owned(), Vec::new(), false),
        };
        Some(Row { seq: entry.seq, time: entry.time, actor: entry.actor.clone(), kind, headline, details, is_trouble })
    };
    entries.iter().filter_map(row).collect()
}

pub fn render(rows: &[Row]) -> Vec<String> {
    let (mut lines, mut heading) = (Vec::new(), String::new());
    for row in rows {
        let day = format!(
            "{} UTC, {}",
            row.time.strftime("%Y-%m-%d"),
            if row.actor == COMMAND_LINE { "command line" } else { &row.actor }
        );
        if day != heading {
            heading = day;
            lines.push(heading.clone());
        }
        lines.push(format!(
            "  {} {} {:<8}{}",
            row.time.strftime("%H:%M:%S"),
            if row.is_trouble { '!' } else { ' ' },
            row.kind,
            row.headline.replace('\n', " ")
        ));
        lines.extend(row.details.iter().map(|detail| format!("{:21}{}", "", detail.replace('\n', " "))));
    }
    lines
}

fn named<'p>(paths: impl ExactSizeIterator<Item = &'p String>) -> String {
    if paths.len() > MOST_NAMED {
        counted(paths.len(), "file")
    } else {
        paths.map(String::as_str).collect::<Vec<_>>().join(", ")
    }
}

fn finding(found: &Noted) -> String {
    format!("{}:{}: {}[{}] {}", found.path, found.line, found.severity.as_str(), found.rule, found.message)
}

fn verdict(check: &Check) -> String {
    match (&*check.command, check.blocked, check.ok) {
        ("edit", true, _) => format!("refused an edit of {}", named(check.files.keys())),
        ("edit", ..) => format!("flagged an edit of {}", named(check.files.keys())),
        ("command", true, _) => "stopped a command".to_owned(),
        ("command", ..) => "flagged a command".to_owned(),
        ("turn", true, _) => "sent back".to_owned(),
        ("turn", _, true) => "ended, and passed".to_owned(),
        ("turn", ..) => "ended with faults standing".to_owned(),
        (command, _, ok) => format!("guard {command}: {}", if ok { "passed" } else { "failed" }),
    }
}

fn command(run: &Run) -> String {
    let first = run.command.lines().next().unwrap_or_default();
    let shown = &first[..first.floor_char_boundary(120)];
    let exit = run.exit.map_or("exit not seen".to_owned(), |code| format!("exit {code}"));
    format!("{shown}{} ({exit})", if shown.len() < run.command.trim_end().len() { " ..." } else { "" })
}

fn run_details(run: &Run) -> Vec<String> {
    let changed = (!run.changed.is_empty()).then(|| format!("changed {}", named(run.changed.iter())));
    run.shows.iter().filter(|seen| !seen.implied).map(Observation::describe).chain(changed).collect()
}
