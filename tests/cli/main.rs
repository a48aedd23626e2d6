//! Tests of the real binary, in real git repositories. One test program, so that there is one link step.

mod agent;
mod audit;
mod cases;
mod changes;
mod ci_formats;
mod claims;
mod clients;
mod code;
mod engines;
mod fuzz;
mod gate;
mod hooks;
mod javascript;
mod receipts;
mod runs;
mod sandbox;
mod scan;
mod single_checks;
