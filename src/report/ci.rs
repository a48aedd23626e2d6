//! Reports for CI services: SARIF, GitHub's annotations and step summary, and GitLab's Code Quality.

use std::fmt::Write;

use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::text::{self, printable};
use super::{Finding, Report, Rule, Severity, Skipped};
use crate::project::paths;

/// GitHub refuses a run with more results.
const MOST_RESULTS: usize = 25_000;
/// GitHub drops a whole summary of over 1 MiB.
const MOST_SUMMARY_BYTES: usize = 900_000;

/// A report, and the way from the repository's root to the project's, which ends in `/` unless it is empty.
pub struct Placed<'r> {
    pub report: &'r Report,
    pub prefix: String,
}

struct Remark {
    severity: Severity,
    path: Option<String>,
    text: String,
}

impl Placed<'_> {
    fn path(&self, path: &str) -> String {
        format!("{}{path}", self.prefix)
    }

    /// Each finding with an identity that holds no line number, so that it outlives edits elsewhere.
    fn fingerprinted(&self) -> Vec<(&Finding, String)> {
        let mut seen: FxHashMap<u64, usize> = FxHashMap::default();
        let mut fingerprint = |finding: &Finding| {
            let parts = [&self.path(&finding.path), finding.rule.id(), &finding.symbol, finding.source_line.trim()];
            let hash = xxhash_rust::xxh3::xxh3_64(parts.join("\0").as_bytes());
            format!("{hash:016x}:{}", seen.entry(hash).and_modify(|count| *count += 1).or_insert(1))
        };
        self.report.findings.iter().map(|finding| (finding, fingerprint(finding))).collect()
    }

    /// What the reader must hear of that is no finding: failing claims, unmet requirements and unchecked files.
    fn remarks(&self) -> Vec<Remark> {
        let claims = self.report.claims.iter().filter(|claim| claim.fails(!self.report.ok)).map(text::claim_line);
        let failure = |text: String| Remark { severity: Severity::Error, path: None, text };
        let unchecked = self.report.skipped.iter().map(|file| Remark {
            severity: match file {
                Skipped { refused: true, .. } => Severity::Error,
                Skipped { partial: true, is_expected: false, .. } => Severity::Warning,
                _ => Severity::Info,
            },
            path: Some(self.path(&file.path)),
            text: text::not_checked(file, &self.prefix),
        });
        claims.chain(self.report.unmet.iter().cloned()).map(failure).chain(unchecked).collect()
    }

    pub fn sarif(&self) -> Value {
        let mut findings = self.fingerprinted();
        let mut notices = self.remarks();
        if findings.len() > MOST_RESULTS {
            let text = format!("only {MOST_RESULTS} of {} findings are listed", findings.len());
            notices.push(Remark { severity: Severity::Error, path: None, text });
            findings.sort_by_key(|(finding, _)| std::cmp::Reverse(finding.severity));
            findings.truncate(MOST_RESULTS);
        }
        let results = findings.into_iter().map(|(finding, fingerprint)| {
            let (start, end) = utf16_columns(finding);
            json!({
                "ruleId": finding.rule.id(),
                "level": level(finding.severity, "note"),
                "message": sarif_message(&described(finding)),
                "locations": [{"physicalLocation": {
                    "artifactLocation": {"uri": uri(&self.path(&finding.path))},
                    "region": {"startLine": finding.line, "startColumn": start, "endLine": finding.line, "endColumn": end},
                }}],
                "partialFingerprints": {"primaryLocationLineHash": fingerprint},
            })
        });
        let rules = Rule::ALL.iter().map(|rule| {
            let (summary, manual) = rule.manual();
            json!({
                "id": rule.id(),
                "shortDescription": {"text": summary},
                "fullDescription": {"text": manual.split("\n\n").next()},
                "help": {"text": manual, "markdown": manual},
                "defaultConfiguration": {"level": level(rule.default_severity(), "note")},
            })
        });
        let notice = |Remark { severity, path, text }: &Remark| {
            let places = path.iter().map(|path| json!({"physicalLocation": {"artifactLocation": {"uri": uri(path)}}}));
            json!({"level": level(*severity, "note"), "message": sarif_message(text), "locations": places.collect::<Vec<_>>()})
        };
        let notices: Vec<Value> = notices.iter().map(notice).collect();
        json!({
            "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
            "version": "2.1.0",
            "runs": [{
                "tool": {"driver": {"name": "guard", "version": env!("CARGO_PKG_VERSION"), "rules": rules.collect::<Vec<_>>()}},
                "columnKind": "utf16CodeUnits",
                "invocations": [{
                    "executionSuccessful": !self.report.skipped.iter().any(|skipped| skipped.refused),
                    "toolExecutionNotifications": notices,
                }],
                "results": results.collect::<Vec<_>>(),
            }],
        })
    }

    pub fn gitlab(&self) -> Value {
        let issue = |description: &str, name: &str, fingerprint: &str, severity: &str, path: &str, line: u32| {
            json!({
                "description": description, "check_name": name, "fingerprint": fingerprint, "severity": severity,
                "location": {"path": path, "lines": {"begin": line}},
            })
        };
        let findings = self.fingerprinted().into_iter().map(|(finding, fingerprint)| {
            let severity = gitlab_severity(finding.severity);
            issue(
                &described(finding),
                finding.rule.id(),
                &fingerprint,
                severity,
                &self.path(&finding.path),
                finding.line,
            )
        });
        let others = self.remarks().into_iter().map(|Remark { severity, path, text }| {
            let fingerprint = format!("{:016x}", xxhash_rust::xxh3::xxh3_64(text.as_bytes()));
            issue(&text, "guard", &fingerprint, gitlab_severity(severity), path.as_deref().unwrap_or("."), 1)
        });
        findings.chain(others).collect()
    }

    /// Workflow commands. No source line is printed, since the runner could read one as a command.
    pub fn github(&self) -> String {
        let data = |text: &str| {
            printable(&text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")).replace("##[", "## [")
        };
        let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
        let mut out = String::new();
        for finding in &self.report.findings {
            let (kind, line, (start, end)) = (level(finding.severity, "notice"), finding.line, utf16_columns(finding));
            let (file, title) =
                (property(&self.path(&finding.path)), property(&format!("guard: {}", finding.rule.id())));
            let place = format!("file={file},line={line},endLine={line},col={start},endColumn={end}");
            let _ = writeln!(out, "::{kind} {place},title={title}::{}", data(&described(finding)));
        }
        for Remark { severity, path, text } in self.remarks() {
            let file = path.map(|path| format!("file={},", property(&path))).unwrap_or_default();
            let _ = writeln!(out, "::{} {file}title=guard::{}", level(severity, "notice"), data(&text));
        }
        for note in &self.report.notes {
            let _ = writeln!(out, "note: {}", data(note));
        }
        out + &text::summary(self.report) + "\n"
    }

    /// Markdown for GitHub's step summary.
    pub fn step_summary(&self) -> String {
        let report = self.report;
        let assurance = report.extra.get("assurance").and_then(Value::as_str).map(|word| format!(" ({word})"));
        let mut out = format!("### guard {}{}\n\n", text::summary(report), assurance.unwrap_or_default());
        if !report.findings.is_empty() {
            out += "| Severity | Place | Rule | Finding |\n|---|---|---|---|\n";
        }
        let rows = report.findings.iter().map(|finding| {
            let place = as_text(&format!("{}:{}", self.path(&finding.path), finding.line));
            format!(
                "| {} | {place} | {} | {} |\n",
                finding.severity.as_str(),
                finding.rule.id(),
                as_text(&described(finding))
            )
        });
        let skipped = report.skipped.iter().map(|file| text::not_checked(file, &self.prefix));
        let remarks = report.claims.iter().map(text::claim_line).chain(report.notes.iter().cloned()).chain(skipped);
        for row in rows.chain(remarks.map(|remark| format!("\n- {}", as_text(&remark)))) {
            if out.len() + row.len() > MOST_SUMMARY_BYTES {
                return out + "\n\nThe rest is cut; `--format json` lists it all.\n";
            }
            out += &row;
        }
        out + "\n"
    }
}

fn level(severity: Severity, lowest: &'static str) -> &'static str {
    if severity == Severity::Info { lowest } else { severity.as_str() }
}

fn gitlab_severity(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "major",
        Severity::Warning => "minor",
        Severity::Info => "info",
    }
}

/// Brackets would start a link.
fn sarif_message(text: &str) -> Value {
    json!({"text": text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]")})
}

fn described(finding: &Finding) -> String {
    finding.advice().map_or_else(|| finding.message.clone(), |advice| format!("{}; {advice}", finding.message))
}

/// Where a finding starts and one past where it ends.
fn utf16_columns(finding: &Finding) -> (usize, usize) {
    let before = (finding.column as usize).saturating_sub(1);
    let start = 1 + before + finding.source_line.chars().take(before).filter(|c| c.len_utf16() == 2).count();
    let left = finding.source_line.chars().skip(before).take(finding.symbol.chars().count());
    (start, start + left.map(char::len_utf16).sum::<usize>().max(1))
}

fn uri(path: &str) -> String {
    let segment = |part: &str| {
        url::form_urlencoded::byte_serialize(&paths::unspelt(part.as_bytes())).collect::<String>().replace('+', "%20")
    };
    path.split('/').map(segment).collect::<Vec<_>>().join("/")
}

/// Text that Markdown cannot read as markup.
fn as_text(text: &str) -> String {
    let is_markup = |c: char| "\\`*_[]<>|&~@#$!:".contains(c);
    printable(text).chars().map(|c| if is_markup(c) { format!("&#{};", c as u32) } else { c.to_string() }).collect()
}
