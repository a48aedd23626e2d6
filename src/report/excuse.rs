use serde::{Deserialize, Serialize};

/// Why a name that was not found may be right all the same. `--explain` shows it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Excuse {
    /// `@attach class A`
    Decorated,
    /// `def __getattr__(self, name)`, `globals()[name] = 1`
    Dynamic,
    /// `define_errors! { NotFound }`
    Macro,
    /// `class A(not_installed.Base)`
    Unread,
    Unparsed,
    /// `describe(...)`, which the test runner defines.
    Environment,
    /// `from ._version import version`
    Generated,
    /// `self.render()` in a base class, where only a subclass has `render`.
    Subclass,
    /// `def f(x): x.anything()`
    UnknownReceiver,
    /// `for item in data.get("items")`
    KeyPresent,
    AbsentSubmodule,
    /// `try: unicode` with `except NameError`
    Guarded,
    /// `job.retries = 3` or `hasattr(job, "retries")`, somewhere in the project.
    AssignedElsewhere,
    /// `app.db = Postgres()`, where `db` began as a `Sqlite`.
    Reassigned,
    /// `extension String { func trimmed() }`
    Extension,
    /// `use itertools::Itertools;` gives every iterator `sorted`.
    TraitMethod,
    /// The project defines something of this name, and the owner is not wholly known.
    DefinedElsewhere,
    /// Other code uses the name too, and the owner is not wholly known.
    UsedElsewhere,
    /// A library has something of this name, and the owner is not wholly known.
    InLibrary,
    /// `x.__wrapped__`, `self._Base__secret`
    LanguageInternal,
}

impl Excuse {
    pub fn explain(self) -> &'static str {
        match self {
            Self::Decorated => "a decorator may add it",
            Self::Dynamic => "it may be made at run time",
            Self::Macro => "a macro may make it",
            Self::Unread => "it may come from code that guard cannot read",
            Self::Unparsed => "part of the code did not parse",
            Self::Environment => "the environment may supply it",
            Self::Generated => "a build step may make it",
            Self::Subclass => "the value may be of another class",
            Self::UnknownReceiver => "the receiver's type is unknown",
            Self::KeyPresent => "the key may always be there",
            Self::AbsentSubmodule => "it may be in a submodule that is not checked out",
            Self::Guarded => "the code around it is ready for it to be missing, or may never run it",
            Self::AssignedElsewhere => "other code assigns it, or tests for it",
            Self::Reassigned => "other code may put another value there",
            Self::Extension => "an extension defines it",
            Self::TraitMethod => "a trait that is in scope may have it",
            Self::DefinedElsewhere => "the project defines something of this name",
            Self::UsedElsewhere => "other code uses this name too",
            Self::InLibrary => "a library has something of this name",
            Self::LanguageInternal => "the language makes such names itself",
        }
    }
}

/// A suspect that was let go.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Excused {
    pub path: String,
    pub line: u32,
    pub symbol: String,
    pub reason: Excuse,
}
