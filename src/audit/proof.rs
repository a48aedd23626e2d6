//! A proof as the log and receipts keep it.

use serde::{Deserialize, Serialize};

/// Whether the tests depend on a change.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Proof {
    pub verdict: Verdict,
    pub reason: String,
    /// The tests that go from red to green. There may have been more.
    pub tests: Vec<Test>,
    /// Empty unless each was to be tried.
    pub definitions: Vec<Definition>,
    pub command: String,
    pub base: String,
    /// The tree that it is about.
    pub snapshot: Option<String>,
    #[serde(default)]
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Proved,
    Unproved,
    Failing,
    #[serde(other)]
    Unknown,
}

impl Verdict {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Proved => "proved",
            Self::Unproved => "unproved",
            Self::Failing => "failing",
            Self::Unknown => "unknown",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Test {
    /// As its runner writes it; the command, if no runner named it.
    pub id: String,
    pub before: TestResult,
    pub after: TestResult,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TestResult {
    Passed,
    Failed,
    /// It could not even import or compile.
    #[serde(other)]
    Error,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Definition {
    pub path: String,
    pub name: String,
    pub line: u32,
    /// Whether a test fails without its change. Null if it was not tried, or did not build.
    pub noticed: Option<bool>,
    pub reason: String,
}

impl Proof {
    pub fn unnoticed(&self) -> impl Iterator<Item = &Definition> {
        self.definitions.iter().filter(|definition| definition.noticed == Some(false))
    }

    pub fn passed(&self) -> bool {
        self.verdict == Verdict::Proved && self.unnoticed().next().is_none()
    }

    /// A test that only fails to import shows that a name is new, and nothing about what it does.
    pub fn is_strong(&self) -> bool {
        let all_noticed = !self.definitions.is_empty() && self.definitions.iter().all(|it| it.noticed == Some(true));
        self.verdict == Verdict::Proved && (all_noticed || self.tests.iter().any(|it| it.before == TestResult::Failed))
    }
}

/// How much the tests say of a change.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Assurance {
    Proved,
    Tested,
    #[default]
    #[serde(other)]
    Unverified,
}

impl Assurance {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Proved => "proved",
            Self::Tested => "tested",
            Self::Unverified => "unverified",
        }
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::Proved => "the tests pass, and fail without the change",
            Self::Tested => "the tests pass on this code; nothing shows that they need the change",
            Self::Unverified => "no passing test run has seen all of the changed code",
        }
    }
}
