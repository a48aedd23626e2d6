//! Findings, and the formats in which they are printed.

pub mod ci;
mod claim;
mod finding;
mod rule;
pub mod text;

use serde::Serialize;
use serde_json::{Map, Value};

pub use claim::{Claim, ClaimKind, Verdict};
pub use finding::{Finding, Severity, Skipped};
pub use rule::{Family, Rule};

/// The version of every JSON report.
pub const VERSION: u32 = 1;

/// What a check found, and what it could not look at.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Report {
    pub version: u32,
    pub ok: bool,
    /// How many files were judged.
    pub checked: usize,
    pub findings: Vec<Finding>,
    /// Findings that config, a baseline or an inline mark silenced.
    pub suppressed: Vec<Finding>,
    pub claims: Vec<Claim>,
    pub skipped: Vec<Skipped>,
    /// Remarks for the reader that are no findings, such as the base that was used.
    pub notes: Vec<String>,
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
            extra: Map::new(),
        }
    }
}

impl Report {
    pub(crate) fn absorb(&mut self, other: Report) {
        self.checked = self.checked.max(other.checked);
        self.findings.extend(other.findings);
        self.suppressed.extend(other.suppressed);
        self.claims.extend(other.claims);
        self.skipped.extend(other.skipped);
        self.notes.extend(other.notes);
        self.extra.extend(other.extra);
    }

    pub(crate) fn set(&mut self, field: &str, value: impl Into<Value>) {
        self.extra.insert(field.to_owned(), value.into());
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }

    /// Puts the report in its one stable order and decides `ok`.
    pub(crate) fn settle(&mut self, strict: bool) {
        for findings in [&mut self.findings, &mut self.suppressed] {
            findings.sort_by(|a, b| a.order().cmp(&b.order()));
            findings.dedup_by(|a, b| a.order() == b.order());
        }
        self.skipped.sort();
        self.skipped.dedup();
        let fails = self.count(Severity::Error) > 0
            || (strict && self.count(Severity::Warning) > 0)
            || self.claims.iter().any(|claim| claim.fails(strict))
            || self.skipped.iter().any(|skipped| skipped.refused);
        self.ok = !fails;
    }
}
