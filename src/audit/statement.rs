//! A receipt as it is stored: an in-toto Statement, bare or in a DSSE envelope.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::dsse::Envelope;
use super::entry::{Attested, Head, Noted};
use super::proof::{Assurance, Proof};
use super::sha256;
use crate::project::{state, text};
use crate::report::Claim;

pub const FOLDER: &str = "receipts";
const STATEMENT_TYPE: &str = "https://in-toto.io/Statement/v1";
const PREDICATE_TYPE: &str = "urn:guard-gate:receipt:v1";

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
    /// A receipt that lacks it lacks the fields from `proof` to `tests` too, and binds no submodule.
    #[serde(default)]
    pub assurance: Option<Assurance>,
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
    /// The latest proof of this very change.
    #[serde(default)]
    pub proof: Option<Proof>,
    #[serde(default)]
    pub coverage: Option<Coverage>,
    #[serde(default)]
    pub stale: Vec<StaleCheck>,
    #[serde(default)]
    pub tests: Vec<TestChange>,
    pub notes: Vec<String>,
    /// The log's head; null if the log could not be written.
    pub log: Option<Head>,
}

impl Statement {
    /// `files` maps paths to their SHA-256, and `submodules` to their commits.
    pub fn new(files: BTreeMap<String, String>, submodules: BTreeMap<String, String>, predicate: Predicate) -> Self {
        let subject = |name, algorithm: &str, digest| Subject { name, digest: [(algorithm.to_owned(), digest)].into() };
        let mut subjects: Vec<Subject> = files.into_iter().map(|(path, hash)| subject(path, "sha256", hash)).collect();
        subjects.extend(submodules.into_iter().map(|(path, commit)| subject(path, "gitCommit", commit)));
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
        self.subjects_by("sha256").collect()
    }

    pub fn submodules(&self) -> BTreeMap<&str, &str> {
        self.subjects_by("gitCommit").filter(|(path, _)| *path != ".").collect()
    }

    fn subjects_by(&self, algorithm: &str) -> impl Iterator<Item = (&str, &str)> {
        self.subject.iter().filter_map(move |subject| Some((&*subject.name, &**subject.digest.get(algorithm)?)))
    }

    /// The one word that sums it up.
    pub fn heading(&self) -> &'static str {
        if self.passed() { self.predicate.assurance.map_or("passed", Assurance::as_str) } else { "FAILED" }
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
    /// Code outside the project can use it. Only receipts say so.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub public: bool,
}

/// A check whose latest run was on other code.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct StaleCheck {
    pub tool: String,
    pub summary: String,
    /// Some of the files that have changed since.
    pub changed: Vec<String>,
}

/// What a change does to one test.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestChange {
    /// `added`, `removed`, `skipped`, `weakened`, `expectation-rewritten` or `snapshot-rewritten`.
    pub change: String,
    pub path: String,
    /// Empty for a snapshot.
    pub name: String,
}

/// Which of the changed lines ran, by a coverage report. Only lines that it measures count.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Coverage {
    pub changed: usize,
    pub covered: usize,
    pub missing: BTreeMap<String, Vec<u32>>,
    /// Changed source files of which it says nothing.
    pub unmeasured: Vec<String>,
    /// It is older than a changed source file.
    pub stale: bool,
}
