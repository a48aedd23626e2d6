//! What really ran, on which code, and whether that still says anything about the code as it is now.

pub mod layout;
pub mod reading;
mod record;
pub mod usual;

pub use record::{CommandLine, Ended, Recorded, Surroundings, log_run, run_and_record};
