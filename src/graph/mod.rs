//! Answers about the code, by resolved identity. Each is worked out from the files as they are now.

mod affected;
mod answer;
mod conflicts;
mod dead;
mod find;
mod history;
mod links;
mod mentions;
mod outline;
mod reach;
mod search;
mod similar;
pub mod structure;
mod symbols;

use anyhow::Result;
use serde::Deserialize;

use crate::project::scope::{self, Scope};
use crate::project::{Change, Project};

pub use affected::tests_reached;
pub use answer::{Answer, Page};
pub use symbols::{Symbol, of_text as symbols_in};

/// One question. The command line and the MCP tools both fill this in.
#[derive(Debug, Clone, clap::Subcommand, Deserialize)]
#[serde(tag = "question", rename_all = "snake_case")]
pub enum Question {
    /// Where a project or library symbol is defined, by exact, partial or fuzzy name
    Find {
        name: String,
        /// Only this kind: function, method, class, field, variable, alias or namespace
        #[arg(long)]
        kind: Option<String>,
    },
    /// An outline of a folder, or a summary of the project, within a token budget
    Map {
        folder: Option<String>,
        /// About how many tokens the answer may take
        #[arg(long, default_value_t = outline::BUDGET)]
        #[serde(default = "outline::budget")]
        budget: usize,
    },
    /// The arguments, fields and docstring of every definition of a name
    Signature { name: String },
    /// Every use of a name; proved uses apart from likely ones
    Usages {
        name: String,
        /// Leave out uses in tests
        #[arg(long)]
        #[serde(default)]
        no_tests: bool,
    },
    /// A function's callers and callees
    Calls {
        name: String,
        /// Print a Mermaid graph
        #[arg(long)]
        #[serde(default)]
        mermaid: bool,
    },
    /// All that a change to a definition reaches
    Impact {
        name: String,
        /// How many steps to follow [default: all]
        #[arg(long)]
        depth: Option<usize>,
        /// Print a Mermaid graph
        #[arg(long)]
        #[serde(default)]
        mermaid: bool,
    },
    /// The tests that a change reaches, one a line, as a test runner takes them
    Affected {
        /// The change runs from here [default: as for `gate`]
        #[arg(long, value_name = "REV")]
        base: Option<String>,
        /// And up to here [default: the working tree]
        #[arg(long, value_name = "REV")]
        head: Option<String>,
        /// List every file that is reached, not only tests
        #[arg(long)]
        #[serde(default)]
        files: bool,
    },
    /// Type names that are defined more than once; exits 1 on a real clash
    Conflicts {
        /// Leave out accepted layering
        #[arg(long)]
        #[serde(default)]
        clashes_only: bool,
    },
    /// Definitions that nothing reaches
    Dead {
        /// A further entry point, by name; `*` matches any text
        #[arg(long = "entry", value_name = "NAME")]
        #[serde(default)]
        entries: Vec<String>,
        /// Do not report names or paths that match this pattern
        #[arg(long, value_name = "PATTERN")]
        #[serde(default)]
        ignore: Vec<String>,
        /// Nothing outside the project uses it, so being public keeps nothing alive
        #[arg(long)]
        #[serde(default)]
        application: bool,
        /// Report unused helpers in tests too
        #[arg(long)]
        #[serde(default)]
        tests: bool,
    },
    /// Near-duplicate functions
    Similar {
        /// The share of token runs that two functions must have in common, from 0.5 to 1
        #[arg(long, default_value_t = similar::THRESHOLD)]
        #[serde(default = "similar::threshold")]
        threshold: f64,
    },
    /// Matches of a regular expression, each with the definition around it
    Search {
        pattern: String,
        /// Only in paths that match this
        #[arg(long)]
        glob: Option<String>,
    },
    /// Store the project's structure under a label
    Snapshot { label: String },
    /// Definitions added, removed, changed or given a new signature
    Diff {
        /// A snapshot's label or a commit
        #[arg(default_value = "HEAD")]
        #[serde(default = "history::head")]
        since: String,
    },
    /// A hash of the project's definitions and signatures
    Hash,
    /// The definitions that change most often
    Churn {
        /// How many commits to read
        #[arg(long, default_value_t = history::COMMITS)]
        #[serde(default = "history::commits")]
        commits: usize,
    },
    /// Files, symbols and libraries indexed, and what could not be read
    Stats,
}

#[derive(Default)]
pub struct Uses {
    pub definitions: usize,
    /// The places that surely mean the one thing of that name.
    pub proved: Vec<String>,
}

pub fn uses_of(project: &Project, name: &str) -> Uses {
    let graph = links::Graph::build(project, &project.tree());
    let definitions = graph.symbols.iter().filter(|symbol| *symbol.name == *name).count();
    let is_proved =
        |it: &&links::Use| *it.name == *name && definitions <= 1 && !(it.dispatches && it.targets.is_empty());
    let proved = graph.uses.iter().filter(is_proved).map(|it| format!("{}:{}", graph.files[it.file].path, it.line));
    Uses { definitions, proved: proved.collect() }
}

pub fn ask(project: &Project, question: &Question) -> Result<Answer> {
    match question {
        Question::Find { name, kind } => Ok(find::find(project, name, kind.as_deref())),
        Question::Map { folder, budget } => outline::map(project, folder.as_deref(), *budget),
        Question::Signature { name } => Ok(find::signature(project, name)),
        Question::Usages { name, no_tests } => Ok(reach::usages(project, name, *no_tests)),
        Question::Calls { name, mermaid } => Ok(reach::calls(project, name, *mermaid)),
        Question::Impact { name, depth, mermaid } => Ok(reach::impact(project, name, *depth, *mermaid)),
        Question::Affected { base, head, files } => {
            Ok(affected::answer(project, &read_change(project, base.as_deref(), head.as_deref())?, *files))
        }
        Question::Conflicts { clashes_only } => Ok(conflicts::conflicts(project, *clashes_only)),
        Question::Dead { entries, ignore, application, tests } => {
            dead::dead(project, &dead::Options { entries, ignore, is_application: *application, reports_tests: *tests })
        }
        Question::Similar { threshold } => similar::similar(project, *threshold),
        Question::Search { pattern, glob } => search::search(project, pattern, glob.as_deref()),
        Question::Snapshot { label } => history::snapshot(project, label),
        Question::Diff { since } => history::diff(project, since),
        Question::Hash => Ok(history::hash(project)),
        Question::Churn { commits } => history::churn(project, *commits),
        Question::Stats => Ok(outline::stats(project)),
    }
}

/// The change from a base to a head, or to the working tree.
fn read_change(project: &Project, base: Option<&str>, head: Option<&str>) -> Result<Change> {
    let scope = match head {
        Some(head) => Scope::Range(base.map_or_else(|| format!("{head}^"), str::to_owned), head.to_owned()),
        None => Scope::Base(base.map(str::to_owned)),
    };
    Ok(scope::read(project, &scope)?.change)
}
