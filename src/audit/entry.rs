//! What a line of the log holds. `docs/formats.md` describes it; fields may be added, and never changed.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::proof::{Assurance, Proof};
use crate::report::{Claim, ClaimKind, Severity};

pub const VERSION: u32 = 1;
/// The actor of everything that is typed at a command line.
pub const COMMAND_LINE: &str = "cli";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Entry {
    pub version: u32,
    pub time: Timestamp,
    pub actor: String,
    #[serde(flatten)]
    pub event: Event,
    pub seq: u64,
    pub prev: String,
    pub hash: String,
}

/// A place in the chain.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Head {
    pub seq: u64,
    pub hash: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
pub enum Event {
    /// The user asked an agent for something. The words are not stored.
    Prompt,
    /// Files that an agent's edit tool changed, with their SHA-256; null for a deleted one.
    Edit {
        files: BTreeMap<String, Option<String>>,
    },
    Check(Check),
    Run(Run),
    Proof(Proof),
    /// What someone says was checked.
    Record {
        task: String,
        checks: Vec<Attested>,
        files: Vec<String>,
        notes: Vec<String>,
    },
    Receipt {
        task: String,
        ok: bool,
        path: String,
        digest: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        assurance: Option<Assurance>,
        /// What its reviewer reads, so that the log can show it once the file is gone.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        review: Vec<String>,
    },
    /// Something that guard let pass, such as a fault of its own or a skipped hook.
    Notice {
        text: String,
    },
    /// Entries up to this one were removed.
    Prune {
        through: Head,
    },
    /// Written by a later guard.
    #[serde(other)]
    Other,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Check {
    pub command: String,
    pub ok: bool,
    /// The hook refused the edit, or sent the turn back.
    #[serde(skip_serializing_if = "is_false")]
    pub blocked: bool,
    /// The SHA-256 of the text of each file that was judged.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, String>,
    /// The snapshot that lists the files instead, when they are many.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snapshot: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Noted>,
    /// How many findings were too many to list.
    #[serde(skip_serializing_if = "is_zero")]
    pub omitted: usize,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub claims: Vec<Claim>,
}

/// A finding as the log keeps it. The rule is text, so that a later guard's rules can be read.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Noted {
    pub rule: String,
    pub severity: Severity,
    pub path: String,
    pub line: u32,
    pub symbol: String,
    pub message: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Run {
    pub command: String,
    /// Where it started, relative to the root.
    pub folder: String,
    /// Null if it is not known, or the command has not ended.
    pub exit: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration_ms: Option<u64>,
    /// The head and the tail.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub output: String,
    /// The tree when the command ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snapshot: Option<String>,
    /// Files that the command changed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changed: Vec<String>,
    /// Files that someone else changed while it ran.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub overlapped: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub shows: Vec<Observation>,
    /// What it showed with the uncommitted work stashed away.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub baseline: Vec<Observation>,
    /// It ran something that guard could not classify, which may have been any check.
    #[serde(skip_serializing_if = "is_false")]
    pub opaque: bool,
    /// The time of its entry.
    #[serde(skip)]
    pub ended_at: Timestamp,
}

/// What one run showed about one kind of check.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Observation {
    pub kind: ClaimKind,
    /// A row of the table of runners, or empty for a script that was told by its name.
    pub runner: String,
    pub outcome: Outcome,
    /// The package that was checked, relative to the root.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub package: String,
    /// The command that runs the same check with no filter, from the root.
    pub rerun: String,
    /// What narrowed the run to a part of the package.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subset: Option<String>,
    /// The files and folders, from the root, all of whose tests a subset ran. Empty if it picked tests by name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reach: Vec<String>,
    /// The ids of tests that failed, as the runner writes them. There may have been more.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failing: Vec<String>,
    /// Present only if the whole summary was seen.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub counts: Option<Counts>,
    /// It follows from another check, as a build does from tests that ran.
    #[serde(default, skip_serializing_if = "is_false")]
    pub implied: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Passed,
    Failed,
    /// It checked nothing: no test was found, all were skipped, or the program is missing.
    Empty,
    #[serde(other)]
    Unknown,
}

impl Observation {
    /// "tests: 7 passed, 1 skipped, only `-k add`".
    pub fn describe(&self) -> String {
        let outcome = match self.outcome {
            Outcome::Passed => "passed",
            Outcome::Failed => "failed",
            Outcome::Empty => "nothing ran",
            Outcome::Unknown => "result not seen",
        };
        let Counts { passed, failed, skipped } = self.counts.unwrap_or_default();
        let counts = [(failed, "failed"), (passed, "passed"), (skipped, "skipped")];
        let counts: Vec<String> =
            counts.iter().filter(|(n, _)| *n > 0).map(|(n, label)| format!("{n} {label}")).collect();
        let result = if counts.is_empty() || (self.outcome == Outcome::Failed && failed == 0) {
            outcome.to_owned()
        } else {
            counts.join(", ")
        };
        let subset = self.subset.as_ref().map(|subset| format!(", only `{subset}`")).unwrap_or_default();
        format!("{}: {result}{subset}", self.kind.as_str())
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    pub passed: u64,
    pub failed: u64,
    pub skipped: u64,
}

/// One check in a receipt or a record.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attested {
    pub tool: String,
    pub status: Status,
    pub basis: Basis,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[value(alias = "passed")]
    Pass,
    #[value(alias = "failed")]
    Fail,
    #[value(alias = "skip")]
    Skipped,
}

impl Status {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Fail => "fail",
            Self::Skipped => "skipped",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Basis {
    /// guard saw it happen.
    Observed,
    /// guard was told.
    Asserted,
}

fn is_false(value: &bool) -> bool {
    !value
}

fn is_zero(value: &usize) -> bool {
    *value == 0
}
