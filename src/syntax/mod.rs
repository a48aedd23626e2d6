//! The syntax of a text, whatever is then asked of it: trees, comments, components, Markdown, settings and shell lines.

pub mod comments;
pub mod component;
pub mod cst;
pub mod data;
mod grammar;
pub mod markdown;
pub mod meaning;
pub mod powershell;
pub mod recovery;
pub mod shell;
pub mod suppressions;

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::report::{FileOutcome, Gap};

/// The deepest syntax tree that is checked.
pub const MAX_DEPTH: usize = 10_000;

/// Why a file could not be parsed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Refusal {
    TooDeep,
    TooSlow,
    Malformed(String),
    /// It is valid in a dialect, named here, that guard has no parser for.
    Dialect(&'static str),
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::TooDeep => write!(f, "nested more than {MAX_DEPTH} levels deep"),
            Self::TooSlow => f.write_str("its grammar could not parse it in time"),
            Self::Dialect(name) => write!(f, "guard does not check names in {name}"),
            Self::Malformed(cause) => f.write_str(cause),
        }
    }
}

/// Bytes of the file.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn contains(self, offset: u32) -> bool {
        self.start <= offset && offset < self.end
    }
}

impl From<Range<usize>> for Span {
    fn from(range: Range<usize>) -> Self {
        Self { start: range.start as u32, end: range.end as u32 }
    }
}

impl From<Refusal> for FileOutcome {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Dialect(_) => Self::Partial(Gap::Standing, refusal.to_string()),
            _ => Self::refused(refusal),
        }
    }
}
