//! What a runner's output says.

use super::runners::Runner;
use crate::audit::entry::{Counts, Outcome};

#[derive(Debug, Clone, Copy)]
pub struct Reading {
    pub outcome: Outcome,
    pub counts: Option<Counts>,
}

/// Output as it would read on a terminal: no colours, and one kind of line end.
pub fn plain(output: &str) -> String {
    anstream::adapter::strip_str(output).to_string().replace("\r\n", "\n").replace('\r', "\n")
}

pub fn read(runner: &Runner, output: &str) -> Reading {
    let summaries: Vec<Counts> = runner.summary.all_in(output).iter().map(|summary| counts_in(summary)).collect();
    let sum = |part: fn(&Counts) -> u64| summaries.iter().map(part).fold(0, u64::saturating_add);
    let total = Counts { passed: sum(|c| c.passed), failed: sum(|c| c.failed), skipped: sum(|c| c.skipped) };
    let is_empty = runner.empty.is_in(output);
    let outcome = if total.failed > 0 || runner.failed.is_in(output) {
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
    Reading { outcome, counts: (summaries.len() == 1 || (runner.sums && !summaries.is_empty())).then_some(total) }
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
