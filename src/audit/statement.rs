//! A receipt as it is stored: an in-toto Statement, bare or in a DSSE envelope.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::dsse::Envelope;
use super::entry::{Attested, Head, Noted};
use super::sha256;
use crate::project::{state, text};
use crate::report::Claim;
use crate::report::text::{counted, printable};

pub const FOLDER: &str = "receipts";
const STATEMENT_TYPE: &str = "https://in-toto.io/Statement/v1";
const PREDICATE_TYPE: &str = "urn:guard-gate:receipt:v1";
/// A pull request's text has a size limit.
const MOST_ROWS: usize = 50;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Statement {
    #[serde(rename = "_type")]
    kind: String,
    subject: Vec<Subject>,
    predicate_type: String,
    pub predicate: Predicate,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Subject {
    name: String,
    digest: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Verdict {
    Passed,
    Failed,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Predicate {
    pub task: String,
    pub result: Verdict,
    pub time: Timestamp,
    /// The version of guard that wrote it.
    pub guard: String,
    /// The commit that the change starts from; null if the subjects are all the files.
    pub base: Option<String>,
    pub deleted: Vec<String>,
    pub checks: Vec<Attested>,
    pub findings: Vec<Noted>,
    pub claims: Vec<Claim>,
    /// Changed source files that no passing test run saw.
    pub uncovered: Vec<String>,
    /// The definitions that the change adds, removes, changes or gives a new signature.
    #[serde(default)]
    pub structure: Vec<Difference>,
    pub notes: Vec<String>,
    /// The log's head; null if the log could not be written.
    pub log: Option<Head>,
}

impl Statement {
    /// `files` maps paths to their SHA-256.
    pub fn new(files: BTreeMap<String, String>, predicate: Predicate) -> Self {
        let subject = |name, algorithm: &str, digest| Subject { name, digest: [(algorithm.to_owned(), digest)].into() };
        let mut subjects: Vec<Subject> = files.into_iter().map(|(path, hash)| subject(path, "sha256", hash)).collect();
        // A statement must have a subject, so one with no file is about its base.
        if subjects.is_empty() {
            subjects.extend(predicate.base.clone().map(|commit| subject(".".to_owned(), "gitCommit", commit)));
        }
        Self {
            kind: STATEMENT_TYPE.to_owned(),
            subject: subjects,
            predicate_type: PREDICATE_TYPE.to_owned(),
            predicate,
        }
    }

    pub fn files(&self) -> BTreeMap<&str, &str> {
        self.subject.iter().filter_map(|subject| Some((&*subject.name, &**subject.digest.get("sha256")?))).collect()
    }

    pub fn passed(&self) -> bool {
        self.predicate.result == Verdict::Passed
    }
}

pub struct Receipt {
    pub statement: Statement,
    pub envelope: Option<Envelope>,
    /// The SHA-256 of the file.
    pub digest: String,
}

impl Receipt {
    pub fn read(path: &Path) -> Result<Self> {
        let receipt = text::read(path).map_err(Into::into).and_then(|text| Self::parse(&text));
        receipt.with_context(|| format!("cannot read the receipt {}", path.display()))
    }

    pub fn parse(text: &str) -> Result<Self> {
        let envelope = serde_json::from_str::<Envelope>(text).ok();
        let body = envelope.as_ref().map_or_else(|| Ok(text.as_bytes().to_vec()), Envelope::body)?;
        let value: serde_json::Value = serde_json::from_slice(&body).context("it is not JSON")?;
        let kind = value["predicateType"].as_str().context("it is not an in-toto statement")?;
        ensure!(kind == PREDICATE_TYPE, "its predicate is {kind}, and this guard reads {PREDICATE_TYPE}");
        Ok(Self { statement: serde_json::from_value(value)?, envelope, digest: sha256(text) })
    }

    /// Lines for the end of a commit message.
    pub fn trailer(&self) -> String {
        let result = if self.statement.passed() { "passed" } else { "failed" };
        let head =
            self.statement.predicate.log.as_ref().map(|head| format!("Guard-Head: {}:{}\n", head.seq, head.hash));
        format!("Guard-Receipt: {result} sha256:{}\n{}", self.digest, head.unwrap_or_default())
    }

    /// For a pull request.
    pub fn markdown(&self) -> String {
        let Predicate { task, time, base, deleted, checks, findings, claims, uncovered, notes, .. } =
            &self.statement.predicate;
        let (files, result) = (self.statement.files(), if self.statement.passed() { "passed" } else { "FAILED" });
        let mut out = format!("### guard receipt: {result}\n\nTask: {}\n", code(task));
        let mut table = |header: &[&str], rows: Vec<Vec<String>>| {
            let line = |cells: &[String]| format!("| {} |\n", cells.join(" | "));
            if !rows.is_empty() {
                let _ = write!(out, "\n| {} |\n{}", header.join(" | "), line(&vec!["---".to_owned(); header.len()]));
                out.extend(rows.iter().take(MOST_ROWS).map(|row| line(row)));
                out.extend(rows.len().checked_sub(MOST_ROWS + 1).map(|more| format!("\nand {} more\n", more + 1)));
            }
        };
        let check = |check: &Attested| {
            vec![
                code(&check.tool),
                check.status.as_str().into(),
                check.basis.as_str().into(),
                code(check.summary.as_deref().unwrap_or_default()),
            ]
        };
        table(&["Check", "Result", "Basis", "Detail"], checks.iter().map(check).collect());
        let claim = |claim: &Claim| vec![code(&claim.text), claim.verdict.as_str().into(), code(&claim.reason)];
        table(&["Claim", "Verdict", "Reason"], claims.iter().map(claim).collect());
        let finding = |found: &Noted| {
            vec![
                code(&format!("{}:{}", found.path, found.line)),
                code(&format!("{}[{}]", found.severity.as_str(), found.rule)),
                code(&found.message),
            ]
        };
        table(&["Place", "Finding", "Message"], findings.iter().map(finding).collect());
        let file = |(path, hash): (&&str, &&str)| {
            let remark = if uncovered.iter().any(|uncovered| uncovered == path) { "no passing test run" } else { "" };
            vec![code(path), code(&format!("{hash:.12}")), remark.to_owned()]
        };
        let gone = deleted.iter().map(|path| vec![code(path), String::new(), "deleted".to_owned()]);
        table(&["File", "SHA-256", "Remark"], files.iter().map(file).chain(gone).collect());
        table(&["Note"], notes.iter().map(|note| vec![code(note)]).collect());
        let since = base.as_ref().map(|base| format!(" since {}", code(&format!("{base:.10}")))).unwrap_or_default();
        let signed = if self.envelope.is_some() { "Signed" } else { "Unsigned" };
        let time = time.strftime("%Y-%m-%d %H:%M UTC");
        out + &format!(
            "\n{}{since}, {time}. {signed} receipt `sha256:{}`.\n",
            counted(files.len() + deleted.len(), "file"),
            self.digest
        )
    }
}

/// In a code span, where nothing is markup, a link or a mention.
fn code(text: &str) -> String {
    let text = printable(&text.replace('\n', " ")).replace('`', "'").replace('\\', "\u{29f5}").replace('|', "\\|");
    if text.trim().is_empty() { String::new() } else { format!("`{}`", text.trim()) }
}

/// The heads of the log that the project's own receipts name.
pub fn anchors(root: &Path) -> Vec<(String, Head)> {
    let listed = std::fs::read_dir(root.join(state::FOLDER).join(FOLDER)).into_iter().flatten().flatten();
    let anchor = |file: std::fs::DirEntry| {
        let name = format!("{}/{FOLDER}/{}", state::FOLDER, file.file_name().to_string_lossy());
        Some((name, Receipt::read(&file.path()).ok()?.statement.predicate.log?))
    };
    let mut anchors: Vec<(String, Head)> = listed.filter_map(anchor).collect();
    anchors.sort_by_key(|(_, head)| head.seq);
    anchors
}

/// How one definition differs.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Difference {
    /// `added`, `removed`, `changed` or `re-signed`.
    pub change: String,
    pub path: String,
    pub name: String,
    pub kind: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub before: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after: Option<String>,
}
