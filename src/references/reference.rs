//! A name outside the code's own identifiers, as one file writes it.

use crate::project::Lang;

#[derive(Debug, Clone)]
pub struct Reference {
    /// As findings give it.
    pub symbol: String,
    pub target: Target,
    pub position: Position,
    /// The file is ready for it to be missing, as under `if [ -f x ]`, or may have fetched it.
    pub is_optional: bool,
}

#[derive(Debug, Clone)]
pub enum Position {
    /// In a document: the number of the page's part, and an offset at or before the symbol.
    Part(usize, usize),
    /// In data: texts that lead to the symbol, each found after the one before.
    Trail(Vec<String>),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Target {
    Link(String),
    /// `page` is empty for the document's own.
    Heading {
        page: String,
        fragment: String,
    },
    Path(String, Folder),
    /// A folder with an `action.yml`, or a workflow.
    Action(String),
    Task(Runner, Folder),
    /// A name that may be one of npm's scripts or a dependency's program: `yarn jest`.
    ScriptOrProgram(Folder),
    /// `python -m shop.cli`, or with a function, the entry point `shop.cli:main`.
    Module {
        dotted: String,
        function: Option<String>,
        folder: Folder,
    },
    /// `owners` are the parts before the last.
    Symbol {
        owners: Vec<String>,
        is_call: bool,
    },
    Flag(Command),
    Variable,
    /// A key that is not among those of a `section` in `config/settings.txt`.
    Setting {
        section: String,
    },
}

impl Target {
    pub fn is_like(&self, other: &Self) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other)
    }
}

/// Where a command runs, or what a path starts from.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Folder {
    /// From the root, as in a manifest or a workflow.
    Exactly(String),
    /// This way from the file's folder or one above it, as in a document. It is sure if the same line says so.
    Near {
        way: String,
        is_sure: bool,
    },
    /// The package that a workspace tool knows by this name.
    Package(String),
    /// Any of the project's packages.
    Any,
    Unknown,
}

impl Folder {
    pub const AROUND: Self = Self::Near { way: String::new(), is_sure: false };
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Runner {
    Npm,
    Make,
    Just,
}

/// What is given a flag.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Command {
    Program(String),
    Script(String, Folder),
    Module(String),
    /// `cargo run`.
    CargoBinary,
}

/// A fenced block of code.
#[derive(Debug)]
pub struct Example {
    pub lang: Lang,
    pub part: usize,
    /// Each with its offset in the document.
    pub lines: Vec<(usize, String)>,
}

/// In order, from the surest that the target is there.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Found,
    /// Git ignores it, or nothing can be known about it.
    Excused,
    /// Another folder has it, which a document may mean.
    Elsewhere,
    /// It is not there, but need not be the project's.
    Unproved,
    Absent,
}
