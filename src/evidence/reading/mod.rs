//! From a command line and its output to the checks that it ran.

pub mod observe;
pub mod program;
pub mod runners;
mod scripts;
mod selection;
mod status;
pub mod summary;
