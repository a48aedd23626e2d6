//! A receipt as its reviewer reads it: what needs a look first, and the hashes last.

use std::fmt::Write;

use super::entry::{Attested, Basis, Status};
use super::proof::{Proof, TestResult, Verdict};
use super::statement::{Coverage, Difference, Predicate, Receipt, StaleCheck, TestChange};
use crate::report::text::{counted, listed, printable};
use crate::report::{Claim, ClaimKind, Severity};

/// So that the whole stays near a screenful. The receipt's file has the rest.
const MOST_LINES: usize = 8;
/// A pull request's text has a size limit.
const MOST_FILES: usize = 50;
const LONGEST_TEXT: usize = 300;

/// Only the label is guard's own text.
pub struct Line {
    label: &'static str,
    subject: String,
    detail: String,
}

pub struct Section {
    title: &'static str,
    lines: Vec<Line>,
    omitted: usize,
}

/// What checking a receipt against the files has shown.
#[derive(Default)]
pub struct Checked {
    pub objections: Vec<String>,
    /// What limits a match, such as a base that has moved.
    pub caveats: Vec<String>,
}

fn line(label: &'static str, subject: impl AsRef<str>, detail: impl AsRef<str>) -> Line {
    let short = |text: &str| match text.floor_char_boundary(LONGEST_TEXT) {
        end if end < text.len() => format!("{} ...", &text[..end]),
        _ => text.to_owned(),
    };
    Line { label, subject: short(subject.as_ref()), detail: short(detail.as_ref()) }
}

impl Line {
    pub fn plain(&self) -> String {
        self.written(str::to_owned)
    }

    fn written(&self, as_text: impl Fn(&str) -> String) -> String {
        let label = if self.label.is_empty() { String::new() } else { format!("{}: ", self.label) };
        let detail = if self.detail.is_empty() { String::new() } else { format!(" ({})", as_text(&self.detail)) };
        format!("{label}{}{detail}", as_text(&self.subject))
    }
}

impl Section {
    fn items(&self, written: impl Fn(&Line) -> String) -> impl Iterator<Item = String> {
        self.lines.iter().map(written).chain((self.omitted > 0).then(|| format!("and {} more", self.omitted)))
    }
}

/// For a terminal or the log.
pub fn plain(predicate: &Predicate) -> Vec<String> {
    let lines = |section: &Section| {
        let items = section.items(Line::plain).map(|item| format!("- {item}"));
        std::iter::once(section.title.to_owned()).chain(items).collect::<Vec<_>>()
    };
    sections(predicate, &Checked::default()).iter().flat_map(lines).collect()
}

fn sections(predicate: &Predicate, checked: &Checked) -> Vec<Section> {
    let Predicate { claims, checks, stale, proof, coverage, tests, structure, .. } = predicate;
    let (unseen, judged): (Vec<&Claim>, Vec<&Claim>) = claims.iter().partition(|it| it.kind == ClaimKind::Unseen);
    let (observed, told): (Vec<&Attested>, Vec<&Attested>) = checks.iter().partition(|it| it.basis == Basis::Observed);
    let objections = checked.objections.iter().map(|text| line("This receipt does not hold", text, ""));
    let objections = objections.chain(checked.caveats.iter().map(|text| line("This receipt", text, "")));
    let word = unseen.iter().map(|claim| line("", &claim.text, "")).chain(told.into_iter().map(check));
    let ran =
        observed.into_iter().map(check).chain(stale.iter().map(stale_check)).chain(coverage.iter().map(lines_run));
    let mut tests: Vec<&TestChange> = tests.iter().collect();
    tests.sort_by_key(|test| test.change == "added");
    let mut api: Vec<&Difference> = structure.iter().filter(|it| it.public && it.change != "changed").collect();
    api.sort_by_key(|difference| difference.change == "added");
    let all: [(&str, Vec<Line>); 9] = [
        ("Needs a look", objections.chain(concerns(predicate)).collect()),
        ("Claims", judged.into_iter().map(claim).collect()),
        ("Only the agent's word", word.collect()),
        ("Checks", ran.collect()),
        ("Proof", proof.iter().flat_map(|proof| [verdict(proof)].into_iter().chain(proof_lines(proof))).collect()),
        ("Tests", tests.into_iter().map(test_change).collect()),
        ("Changed definitions that no test notices", proof.iter().flat_map(unnoticed).collect()),
        ("Public API", api.into_iter().map(api_change).collect()),
        ("Notes", predicate.notes.iter().map(|note| line("", note, "")).collect()),
    ];
    let section = |(title, mut lines): (&'static str, Vec<Line>)| {
        let omitted = lines.drain(MOST_LINES.min(lines.len())..).count();
        (!lines.is_empty()).then_some(Section { title, lines, omitted })
    };
    all.into_iter().filter_map(section).collect()
}

/// The gravest first.
fn concerns(predicate: &Predicate) -> Vec<Line> {
    let Predicate { checks, claims, findings, uncovered, proof, coverage, tests, .. } = predicate;
    let found = |severity: Severity, label: &'static str| {
        let of_it = findings.iter().filter(move |it| it.severity == severity);
        of_it.map(move |it| line(label, format!("{}:{}", it.path, it.line), format!("{}: {}", it.rule, it.message)))
    };
    let mut lines: Vec<Line> = checks.iter().filter(|it| it.status == Status::Fail).map(check).collect();
    lines.extend(claims.iter().filter(|it| it.fails(false)).map(claim));
    lines.extend(found(Severity::Error, "Error"));
    lines.extend((!uncovered.is_empty()).then(|| line("No passing test run", listed(uncovered), "")));
    if let Some(proof) = proof {
        lines.extend((!proof.is_strong()).then(|| verdict(proof)));
        let names: Vec<&str> = proof.unnoticed().map(|definition| &*definition.name).collect();
        lines.extend((!names.is_empty()).then(|| line("No test notices", names.join(", "), "")));
    }
    let rewritten = tests.iter().filter(|test| test.change.ends_with("rewritten")).count();
    lines.extend((rewritten > 0).then(|| line("Expected results rewritten", counted(rewritten, "place"), "")));
    lines.extend(found(Severity::Warning, "Warning"));
    if let Some(Coverage { missing, unmeasured, .. }) = coverage {
        lines.extend(missing.iter().map(|(path, numbers)| line("Changed lines that never ran", path, spans(numbers))));
        lines.extend((!unmeasured.is_empty()).then(|| line("Not in the coverage report", listed(unmeasured), "")));
    }
    lines
}

fn claim(claim: &Claim) -> Line {
    line(claim.verdict.as_str(), &claim.text, &claim.reason)
}

fn check(check: &Attested) -> Line {
    line(check.status.as_str(), &check.tool, check.summary.as_deref().unwrap_or_default())
}

fn stale_check(check: &StaleCheck) -> Line {
    line("stale", &check.tool, format!("{}, before {} changed", check.summary, listed(&check.changed)))
}

fn lines_run(coverage: &Coverage) -> Line {
    let figure = format!("{} of {} ran", coverage.covered, counted(coverage.changed, "changed line"));
    line(if coverage.stale { "stale coverage" } else { "coverage" }, figure, "")
}

fn verdict(proof: &Proof) -> Line {
    let is_weak = proof.verdict == Verdict::Proved && !proof.is_strong();
    line(if is_weak { "proved, but weakly" } else { proof.verdict.as_str() }, &proof.command, &proof.reason)
}

pub fn proof_lines(proof: &Proof) -> Vec<Line> {
    let label = |before| if before == TestResult::Failed { "red to green" } else { "could not load before" };
    let tests = proof.tests.iter().map(|test| line(label(test.before), &test.id, ""));
    let untried = proof.definitions.iter().filter(|definition| definition.noticed.is_none());
    tests.chain(untried.map(|it| line("not tried", &it.name, &it.reason))).collect()
}

pub fn unnoticed(proof: &Proof) -> Vec<Line> {
    proof.unnoticed().map(|it| line("unnoticed", &it.name, format!("{}:{}", it.path, it.line))).collect()
}

fn test_change(test: &TestChange) -> Line {
    let label = match &*test.change {
        "added" => "added",
        "removed" => "removed",
        "skipped" => "skipped",
        "weakened" => "weakened",
        "snapshot-rewritten" => return line("snapshot rewritten", &test.path, ""),
        _ => "expects other values",
    };
    line(label, &test.name, &test.path)
}

fn api_change(difference: &Difference) -> Line {
    let Difference { path, before, after, .. } = difference;
    match (before, after) {
        (Some(before), Some(after)) => line("new signature", after, format!("was {before}, in {path}")),
        (Some(before), None) => line("removed", before, path),
        (None, after) => line("added", after.as_ref().unwrap_or(&difference.name), path),
    }
}

/// Ascending numbers as "7-9, 12".
pub fn spans(numbers: &[u32]) -> String {
    let span = |run: &[u32]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    numbers.chunk_by(|a, b| a.checked_add(1) == Some(*b)).map(span).collect::<Vec<_>>().join(", ")
}

/// For a pull request.
pub fn markdown(receipt: &Receipt, checked: &Checked) -> String {
    let (statement, predicate) = (&receipt.statement, &receipt.statement.predicate);
    let holds = checked.objections.is_empty();
    let heading = if holds { statement.heading() } else { "FAILED" };
    let mut out = format!("### guard receipt: {heading}\n\nTask: {}\n", code(&predicate.task));
    if let Some(assurance) = predicate.assurance.filter(|_| holds && statement.passed()) {
        let (initial, rest) = assurance.meaning().split_at(1);
        let _ = writeln!(out, "\n{}{rest}.", initial.to_uppercase());
    }
    for section in sections(predicate, checked) {
        let _ = writeln!(out, "\n**{}**", section.title);
        out.extend(section.items(|line| line.written(code)).map(|item| format!("- {item}\n")));
    }
    out + &hashes(receipt)
}

fn hashes(receipt: &Receipt) -> String {
    let (statement, Predicate { time, base, deleted, .. }) = (&receipt.statement, &receipt.statement.predicate);
    let row = |path: &str, hash: &str, remark: &str| {
        format!(
            "| {} | {} | {remark} |\n",
            code(path).replace('|', "\\|"),
            code(&format!("{hash:.12}")).replace('|', "")
        )
    };
    let mut rows: Vec<String> = statement.files().iter().map(|(path, hash)| row(path, hash, "")).collect();
    rows.extend(statement.submodules().iter().map(|(path, commit)| row(path, commit, "submodule")));
    rows.extend(deleted.iter().map(|path| row(path, "", "deleted")));
    let mut out = format!("\n<details><summary>{} and their hashes</summary>\n\n", counted(rows.len(), "file"));
    if rows.len() == 1 {
        out = out.replace("their hashes", "its hash");
    }
    if !rows.is_empty() {
        out += "| File | Hash | Remark |\n| --- | --- | --- |\n";
        out.extend(rows.iter().take(MOST_FILES).map(String::as_str));
        out.extend(rows.len().checked_sub(MOST_FILES + 1).map(|more| format!("\nand {} more\n", more + 1)));
        out += "\n";
    }
    let base = base.as_ref().map(|base| format!("Base {}, ", code(&format!("{base:.10}")))).unwrap_or_default();
    let signed = if receipt.envelope.is_some() { "Signed" } else { "Unsigned" };
    let time = time.strftime("%Y-%m-%d %H:%M UTC");
    out + &format!("{base}{time}. {signed} receipt `sha256:{}`.\n\n</details>\n", receipt.digest)
}

/// In a code span, where nothing is markup, a link or a mention.
fn code(text: &str) -> String {
    let text = printable(&text.replace('\n', " ")).replace('`', "'").replace('\\', "\u{29f5}");
    if text.trim().is_empty() { String::new() } else { format!("`{}`", text.trim()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbouring_lines_are_one_span() {
        assert_eq!(spans(&[1, 3, 4, 5, 9, 10]), "1, 3-5, 9-10");
    }
}
