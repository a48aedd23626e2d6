//! What a runner's output says.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::runners::{Runner, TABLE};
use crate::audit::entry::{Counts, Outcome};
use crate::audit::redact;

pub const MOST_IDS: usize = 50;
const LONGEST_ID: usize = 200;

#[derive(Debug, Clone)]
pub struct Reading {
    pub outcome: Outcome,
    pub counts: Option<Counts>,
    /// As they were found: `ids` makes them fit to keep.
    pub failing: BTreeSet<String>,
}

/// Output as it would read on a terminal: no colours, one kind of line end, and the text of `go test -json`'s events.
pub fn plain(output: &str) -> String {
    let text = anstream::adapter::strip_str(output).to_string().replace("\r\n", "\n").replace('\r', "\n");
    let event_text = |line: &str| {
        let event: serde_json::Value =
            (line.starts_with('{') && line.contains("\"Action\":")).then(|| serde_json::from_str(line).ok())??;
        (event["Package"].is_string() || event["ImportPath"].is_string())
            .then(|| event["Output"].as_str().unwrap_or_default().to_owned())
    };
    // Clients trim the last line break, which a summary of several lines needs.
    text.lines().map(|line| event_text(line).unwrap_or_else(|| format!("{line}\n"))).collect()
}

/// The output with the labels of these scripts taken off its lines, and the lines of each label together.
/// None if no line has one.
pub fn unlabelled(output: &str, scripts: &[&str]) -> Option<String> {
    let split = |line: &'_ str, script: &str| {
        // `[test] ok`
        if line.strip_prefix('[').and_then(|rest| rest.strip_prefix(script)).is_some_and(|rest| rest.starts_with(']')) {
            return Some(script.len() + 2);
        }
        // `@shop/cart:test: ok` and `packages/cart test: ok`
        let package = line.find([':', ' ']).filter(|end| *end > 0)?;
        let rest = line[package + 1..].strip_prefix(script)?.strip_prefix(':')?;
        (rest.is_empty() || rest.starts_with(' ')).then_some(line.len() - rest.len())
    };
    let mut streams: BTreeMap<&str, String> = BTreeMap::new();
    for line in output.lines() {
        let (label, rest) = line.split_at(scripts.iter().find_map(|script| split(line, script)).unwrap_or(0));
        let text = if label.is_empty() { rest } else { rest.strip_prefix(' ').unwrap_or(rest) };
        streams.entry(label).or_default().extend([text, "\n"]);
    }
    streams.keys().any(|label| !label.is_empty()).then(|| streams.into_values().collect())
}

/// `repeats` says that it ran several times, on parts that add up.
pub fn read(runner: &Runner, output: &str, repeats: bool) -> Reading {
    let summaries: Vec<Counts> = runner.summary.all_in(output).iter().map(|summary| counts_in(summary)).collect();
    let sum = |part: fn(&Counts) -> u64| summaries.iter().map(part).fold(0, u64::saturating_add);
    let total = Counts { passed: sum(|c| c.passed), failed: sum(|c| c.failed), skipped: sum(|c| c.skipped) };
    let is_empty = runner.empty.is_in(output) && !runner.ran.is_in(output);
    let outcome = if summaries.is_empty() && runner.unmatched.is_in(output) {
        Outcome::Empty
    } else if total.failed > 0 || runner.failed.is_in(output) {
        Outcome::Failed
    } else if total.passed > 0
        || (summaries.is_empty() && runner.passed.is_in(output) && (runner.summary.is_unset() || !is_empty))
    {
        Outcome::Passed
    } else if is_empty || !summaries.is_empty() {
        Outcome::Empty
    } else {
        Outcome::Unknown
    };
    let failing = match outcome {
        Outcome::Passed | Outcome::Empty => Vec::new(),
        _ if runner.recap.is_unset() => runner.failing.captured_in(output),
        _ => runner.failing.captured_in(&runner.recap.all_in(output).join("\n")),
    };
    let is_counted = summaries.len() == 1 || ((runner.sums || repeats) && !summaries.is_empty());
    let failing = failing.iter().map(|id| TABLE.unsteady.removed_from(id)).collect();
    Reading { outcome, counts: is_counted.then_some(total), failing }
}

/// Ids as the log keeps them: few, short, in order, and without secrets or the place of the checkout.
pub fn ids(found: &BTreeSet<String>, root: &Path) -> Vec<String> {
    let root = format!("{}/", root.display());
    let kept = |id: &String| {
        let id = redact(&id.replace(&root, "").split_whitespace().collect::<Vec<_>>().join(" "));
        id[..id.floor_char_boundary(LONGEST_ID)].to_owned()
    };
    found.iter().take(MOST_IDS).map(kept).filter(|id| !id.is_empty()).collect::<BTreeSet<_>>().into_iter().collect()
}

#[derive(Clone, Copy, PartialEq)]
enum Label {
    Passed,
    Failed,
    Skipped,
    Total,
}

fn label(word: &str) -> Option<Label> {
    Some(match word.trim_matches(|c: char| !c.is_alphabetic()).to_ascii_lowercase().as_str() {
        "passed" | "passing" | "pass" | "success" | "successes" | "succeeded" | "ok" | "xpassed" | "flaky" => {
            Label::Passed
        }
        "failed" | "failing" | "fail" | "failure" | "failures" | "error" | "errors" | "cancelled" => Label::Failed,
        "skipped" | "skip" | "skips" | "ignored" | "pending" | "todo" | "xfailed" | "incomplete" => Label::Skipped,
        "test" | "tests" | "total" | "example" | "examples" | "spec" | "specs" | "run" | "runs" | "of" => Label::Total,
        _ => return None,
    })
}

/// The numbers of a summary by their labels, in either order: "6 passed, 1 failed" and "Passed: 6, Failed: 1".
fn counts_in(summary: &str) -> Counts {
    let summary =
        summary.replace("expected failures", "skipped").replace("Expected Fail", "skipped").replace('=', ": ");
    let (mut counts, mut total, mut has_passed) = (Counts::default(), 0, false);
    for phrase in summary.split([',', ';', '|', '\n', '(', ')']) {
        let words: Vec<&str> = phrase.split_whitespace().collect();
        for (index, word) in words.iter().enumerate() {
            let Ok(number) = word.trim_end_matches('.').parse::<u64>() else { continue };
            let after =
                |step: usize| words.get(index + step).filter(|word| !word.ends_with(':')).and_then(|word| label(word));
            let following = after(1).map(|first| after(2).filter(|_| first == Label::Total).unwrap_or(first));
            let slot = match following.or_else(|| label(words[index.checked_sub(1)?])) {
                Some(Label::Passed) => {
                    has_passed = true;
                    &mut counts.passed
                }
                Some(Label::Failed) => &mut counts.failed,
                Some(Label::Skipped) => &mut counts.skipped,
                Some(Label::Total) => &mut total,
                None => continue,
            };
            *slot = slot.saturating_add(number);
        }
    }
    if !has_passed {
        counts.passed = total.saturating_sub(counts.failed).saturating_sub(counts.skipped);
    }
    counts
}
