//! guard makes a coding agent's "done" an observed fact.

mod audit;
mod claims;
mod cli;
mod gate;
mod graph;
mod hook;
mod index;
mod lang;
mod mcp;
mod names;
mod packages;
mod plugin;
mod project;
mod prose;
mod report;
mod run;
mod setup;
mod shortcuts;

#[doc(hidden)]
pub use cli::main;
pub use report::{Claim, ClaimKind, Finding, Report, Rule, Severity, Skipped, Verdict};
