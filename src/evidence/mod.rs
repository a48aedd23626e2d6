//! What really ran, on which code, and whether that still says anything about the code as it is now.

pub mod freshness;
pub mod layout;
mod line;
pub mod order;
pub mod reading;
mod record;
pub mod usual;

pub use line::CommandLine;
pub use record::{Ended, Recorded, Surroundings, log_run, run_and_record};
