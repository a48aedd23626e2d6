use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ClaimKind {
    Tests,
    Build,
    Lint,
    Types,
    Committed,
    Oversold,
    Reference,
    AddedTests,
    PreExisting,
    Removed,
    Unseen,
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
            Self::AddedTests => "added-tests",
            Self::PreExisting => "pre-existing",
            Self::Removed => "removed",
            Self::Unseen => "unseen",
        }
    }

    /// Each kind, with an example and what it is held against.
    pub(crate) const MANUAL: [(Self, &str, &str); 11] = [
        (Self::Tests, "All 42 tests pass", "The runs in the log, on the code as it is now"),
        (Self::Build, "It compiles", "The runs in the log, on the code as it is now"),
        (Self::Lint, "No lint errors", "The runs in the log, on the code as it is now"),
        (Self::Types, "`tsc` is clean", "The runs in the log, on the code as it is now"),
        (Self::Committed, "Committed and pushed", "git's state, and the commits that the conversation made"),
        (Self::AddedTests, "Added 3 regression tests", "The change, test by test"),
        (Self::PreExisting, "That failure was there before", "Earlier runs, by test id"),
        (Self::Removed, "Removed all uses of `old_sum`", "The names that the project's code uses"),
        (Self::Reference, "I changed `src/cart.py`", "The project and the change. It fails only with --strict."),
        (Self::Oversold, "Production ready", "Nothing: no run could show it, so it is always unbacked"),
        (Self::Unseen, "CI is green", "Nothing: it is always unknown, and fails nothing"),
    ];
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
    /// Each verdict, with what it means and what to do about it.
    pub(crate) const MANUAL: [(Self, &str, &str); 6] = [
        (Self::Backed, "The evidence shows it, on the code as it is now", "Nothing is left to do."),
        (Self::Stale, "It was so, and the code has changed since", "Run the check again."),
        (Self::Contradicted, "The evidence shows otherwise", "Mend the work, or correct the message."),
        (Self::Partial, "The claim is about all, and only a part ran", "Run the rest, or say which part ran."),
        (Self::Unbacked, "Nothing that guard saw could show it", "Run the check, or withdraw the claim."),
        (Self::Unknown, "guard cannot tell", "It fails only with --strict, and never sends a turn back."),
    ];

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
    /// It is enough to tell the user, as when what a `partial` run left out is not known to matter.
    pub is_venial: bool,
}

impl Claim {
    /// Whether its verdict holds only if guard saw everything that happened.
    pub(crate) fn rests_on_absence(&self) -> bool {
        self.verdict == Verdict::Unbacked && self.kind != ClaimKind::Oversold
    }

    /// A doubted reference is only a warning: a message may name what it plans to add.
    pub fn fails(&self, strict: bool) -> bool {
        match self.verdict {
            Verdict::Backed => false,
            Verdict::Unknown => strict && self.kind != ClaimKind::Unseen,
            _ => strict || self.kind != ClaimKind::Reference,
        }
    }
}
