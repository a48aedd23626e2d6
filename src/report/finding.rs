use serde::{Deserialize, Serialize};

use super::Rule;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Info,
    Warning,
    Error,
}

impl Severity {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Info => "info",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

/// One fault at one place.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    pub rule: Rule,
    pub severity: Severity,
    /// Relative to the root, with `/`.
    pub path: String,
    pub line: u32,
    /// Counted in characters, from 1.
    pub column: u32,
    /// The offending identifier or phrase.
    pub symbol: String,
    pub message: String,
    /// Real names that were probably meant, best first.
    #[serde(default)]
    pub suggestions: Vec<String>,
    /// What to do, where that is more than taking a suggestion.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
    /// What silenced the finding.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suppressed_by: Option<String>,
    /// The source line. It is shown in text but never stored, since it may hold a secret.
    #[serde(skip)]
    pub(crate) source_line: String,
}

impl Finding {
    /// A finding about a whole file. `Lines::finding` places one on a line.
    pub(crate) fn new(rule: Rule, path: &str, symbol: impl Into<String>, message: impl Into<String>) -> Self {
        Self {
            rule,
            severity: rule.default_severity(),
            path: path.to_owned(),
            line: 1,
            column: 1,
            symbol: symbol.into(),
            message: message.into(),
            suggestions: Vec::new(),
            fix: None,
            suppressed_by: None,
            source_line: String::new(),
        }
    }

    pub(crate) fn with_fix(self, fix: impl Into<String>) -> Self {
        Self { fix: Some(fix.into()), ..self }
    }

    pub(crate) fn with_severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    /// The fix, or else the suggestions as a question.
    pub fn advice(&self) -> Option<String> {
        let names: Vec<String> = self.suggestions.iter().map(|name| format!("`{name}`")).collect();
        self.fix.clone().or_else(|| (!names.is_empty()).then(|| format!("did you mean {}?", names.join(" or "))))
    }

    pub(super) fn order(&self) -> (&str, u32, u32, Rule, &str) {
        (&self.path, self.line, self.column, self.rule, &self.symbol)
    }
}

/// A file that was not checked, and why.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Skipped {
    pub path: String,
    pub reason: String,
    /// The file should have been checked and could not be, so the report cannot pass.
    #[serde(default)]
    pub refused: bool,
}

impl Skipped {
    /// Left out on purpose, such as a generated file.
    pub(crate) fn new(path: &str, reason: impl Into<String>) -> Self {
        Self { path: path.to_owned(), reason: reason.into(), refused: false }
    }

    pub(crate) fn refused(path: &str, reason: impl Into<String>) -> Self {
        Self { refused: true, ..Self::new(path, reason) }
    }
}
