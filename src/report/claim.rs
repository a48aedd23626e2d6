use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ClaimKind {
    Tests,
    Build,
    Lint,
    Types,
    Committed,
    Oversold,
    Reference,
}

impl ClaimKind {
    /// The kinds that a run settles.
    pub(crate) const CHECKS: [Self; 4] = [Self::Tests, Self::Build, Self::Lint, Self::Types];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Tests => "tests",
            Self::Build => "build",
            Self::Lint => "lint",
            Self::Types => "types",
            Self::Committed => "committed",
            Self::Oversold => "oversold",
            Self::Reference => "reference",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Verdict {
    Backed,
    Stale,
    Contradicted,
    Partial,
    Unbacked,
    Unknown,
}

impl Verdict {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Backed => "backed",
            Self::Stale => "stale",
            Self::Contradicted => "contradicted",
            Self::Partial => "partial",
            Self::Unbacked => "unbacked",
            Self::Unknown => "unknown",
        }
    }
}

/// Something a message says was done, held against the evidence.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Claim {
    pub kind: ClaimKind,
    pub text: String,
    pub verdict: Verdict,
    pub reason: String,
    /// The command that would settle the claim.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    #[serde(skip)]
    pub(crate) grounds: Grounds,
}

/// What a verdict rests on, for the callers that act on it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Grounds {
    /// The tree that the run saw.
    pub snapshot: Option<String>,
    /// The files that have changed since.
    pub changed: Vec<String>,
    /// The run failed. One that checked nothing did not.
    pub is_red: bool,
    /// The ids of the tests that failed.
    pub failing: Vec<String>,
    /// What a `partial` run left out is not known to matter, so it is enough to tell the user.
    pub is_venial: bool,
}

impl Claim {
    /// A doubted reference is only a warning: a message may name what it plans to add.
    pub fn fails(&self, strict: bool) -> bool {
        match self.verdict {
            Verdict::Backed => false,
            Verdict::Unknown => strict,
            _ => strict || self.kind != ClaimKind::Reference,
        }
    }
}
