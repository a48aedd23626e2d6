//! From a command line and its output to the checks that it ran.

pub(super) mod arguments;
mod check;
mod git_hooks;
mod junit;
mod launch;
mod members;
pub mod observe;
pub mod program;
mod rerun;
pub mod runners;
mod scripts;
mod selection;
mod status;
pub mod summary;
mod tasks;
mod typescript;
mod visibility;

pub use launch::kinds_named_by;
pub use scripts::speaks_of_a_check;
