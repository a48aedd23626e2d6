//! Findings, and the formats in which they are printed.

pub mod ci;
mod claim;
mod excuse;
mod finding;
mod outcome;
mod rule;
pub mod text;

use serde::Serialize;
use serde_json::{Map, Value};

pub use claim::{Claim, ClaimKind, Grounds, Verdict};
pub use excuse::{Excuse, Excused};
pub use finding::{Finding, Fix, Place, Severity, Skipped};
pub use outcome::{Draft, FileOutcome, Gap, LeftOut, Status, Threshold};
pub use rule::{Family, Rule};

/// The version of every JSON report.
pub const VERSION: u32 = 1;

/// What a check found, and what it could not look at.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Report {
    pub version: u32,
    pub ok: bool,
    /// How many files were judged in full.
    pub checked: usize,
    pub findings: Vec<Finding>,
    /// Findings that config, a baseline or an inline mark silenced.
    pub suppressed: Vec<Finding>,
    pub claims: Vec<Claim>,
    pub skipped: Vec<Skipped>,
    /// Remarks for the reader that are no findings, such as the base that was used.
    pub notes: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) excused: Option<Vec<Excused>>,
    /// Those of the notes that fail the report.
    #[serde(skip)]
    pub(crate) unmet: Vec<String>,
    #[serde(skip)]
    pub(crate) status: Status,
    /// Fields that only one command has.
    #[serde(flatten)]
    pub(crate) extra: Map<String, Value>,
}

impl Default for Report {
    fn default() -> Self {
        Self {
            version: VERSION,
            ok: true,
            checked: 0,
            findings: Vec::new(),
            suppressed: Vec::new(),
            claims: Vec::new(),
            skipped: Vec::new(),
            notes: Vec::new(),
            excused: None,
            unmet: Vec::new(),
            status: Status::Passed,
            extra: Map::new(),
        }
    }
}

impl Report {
    pub(crate) fn set(&mut self, field: &str, value: impl Into<Value>) {
        self.extra.insert(field.to_owned(), value.into());
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }
}
