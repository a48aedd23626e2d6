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
