use serde::{Deserialize, Serialize};

use super::{Family, Rule};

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
    #[serde(skip)]
    pub(crate) place: Place,
    /// What `fix` says, for programs.
    #[serde(skip)]
    pub(crate) typed_fix: Option<Fix>,
    /// The class or module that lacks the symbol.
    #[serde(skip)]
    pub(crate) owner: Option<String>,
    /// A comment such as `# noqa` covers it.
    #[serde(skip)]
    pub(crate) is_marked: bool,
    /// It is a setting or a script that makes fewer tests run.
    #[serde(skip)]
    pub(crate) narrows_tests: bool,
}

/// What a finding is in.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Place {
    #[default]
    File,
    Command,
    /// An agent's message, or a completion report.
    Message,
    /// Text that was given in place of a file.
    Text,
    Input,
}

impl Place {
    /// What stands for the path of a finding that is in no file.
    pub const fn label(self) -> &'static str {
        match self {
            Self::File => "",
            Self::Command => "<command>",
            Self::Message => "<report>",
            Self::Text => "<text>",
            Self::Input => "<stdin>",
        }
    }

    /// For a path as the log and the reports keep it.
    pub fn of(path: &str) -> Self {
        let others = [Self::Command, Self::Message, Self::Text, Self::Input];
        others.into_iter().find(|place| place.label() == path).unwrap_or_default()
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Fix {
    /// The whole statement.
    AddImport(String),
    AddDependency(String),
}

impl std::fmt::Display for Fix {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::AddImport(statement) => write!(f, "add `{statement}`"),
            Self::AddDependency(package) => write!(f, "add `{package}` to the project's dependencies"),
        }
    }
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
            place: Place::of(path),
            typed_fix: None,
            owner: None,
            is_marked: false,
            narrows_tests: false,
        }
    }

    pub(crate) fn with_fix(self, fix: impl Into<String>) -> Self {
        Self { fix: Some(fix.into()), ..self }
    }

    pub(crate) fn with_typed_fix(self, fix: Fix) -> Self {
        Self { fix: Some(fix.to_string()), typed_fix: Some(fix), ..self }
    }

    pub(crate) fn with_severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    /// The fix, or else the suggestions as a question.
    pub fn advice(&self) -> Option<String> {
        let names: Vec<String> = self.suggestions.iter().map(|name| format!("`{name}`")).collect();
        self.fix.clone().or_else(|| (!names.is_empty()).then(|| format!("did you mean {}?", names.join(" or "))))
    }

    /// What a user does who knows that it is wrong.
    pub(crate) fn dismissal(&self) -> String {
        let quoted =
            shlex::try_quote(&self.symbol).ok().filter(|word| !word.contains(['`', '\n']) && !self.symbol.is_empty());
        match (self.rule, self.rule.family(), quoted) {
            (Rule::UnknownPackage, ..) => "its name under `known_packages` in guard.config.json".to_owned(),
            (Rule::UnknownReference, _, Some(name)) | (_, Family::Names, Some(name))
                if self.rule != Rule::SyntaxError =>
            {
                format!("`guard suppress {}{name}`", if self.symbol.starts_with('-') { "-- " } else { "" })
            }
            (_, Family::Prose, Some(phrase)) => format!("`guard allow {phrase}`"),
            (rule, ..) if self.place == Place::File && !matches!(rule, Rule::GateLoosened | Rule::TestRemoved) => {
                format!("a comment `guard: ignore[{}]` on that line", rule.id())
            }
            (rule, ..) => format!("`{}` under `severities` in guard.config.json", rule.id()),
        }
    }

    pub(super) fn order(&self) -> (&str, u32, u32, Rule, &str) {
        (&self.path, self.line, self.column, self.rule, &self.symbol)
    }
}

/// A file that was not checked, or only in part, and why.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Skipped {
    pub path: String,
    pub reason: String,
    /// The file should have been checked and could not be, so the report cannot pass.
    #[serde(default)]
    pub refused: bool,
    /// The rest of the file was checked.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub partial: bool,
    /// The user asked for it, or it was so before the change: not worth an agent's tokens.
    #[serde(skip)]
    pub(crate) is_expected: bool,
}

impl Skipped {
    /// Left out on purpose, such as a generated file.
    pub(crate) fn new(path: &str, reason: impl Into<String>) -> Self {
        Self { path: path.to_owned(), reason: reason.into(), refused: false, partial: false, is_expected: false }
    }
}
