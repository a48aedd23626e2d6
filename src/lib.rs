//! guard makes a coding agent's "done" an observed fact.
//!
//! ```
//! let project = tempfile::tempdir()?;
//! let guard = guard::Guard::open(project.path())?;
//!
//! let report = guard.verify_source("app.py", "import json\njson.parse('{}')\n")?;
//! assert_eq!(report.findings[0].rule, guard::Rule::UnknownMember);
//! assert_eq!(report.findings[0].suggestions[0], "loads");
//!
//! assert_eq!(guard.claims("All tests pass.")?.claims[0].kind, guard::ClaimKind::Tests);
//! assert!(guard.gate(None)?.ok);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod audit;
mod claims;
mod cli;
mod compat;
mod evidence;
mod facade;
mod gate;
mod graph;
mod hook;
mod index;
mod lang;
mod mcp;
mod names;
mod packages;
mod parallel;
mod plugin;
mod project;
mod proof;
mod prose;
mod references;
mod replay;
mod report;
mod run;
mod setup;
mod shortcuts;
mod syntax;
mod table;
mod turn;

#[doc(hidden)]
pub use cli::main;
pub use facade::{Error, Guard};
pub use report::{Claim, ClaimKind, Finding, Report, Rule, Severity, Skipped, Verdict};
