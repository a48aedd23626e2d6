//! Tests of the real binary, in real git repositories. One test program, so that there is one link step.

mod agent;
mod agentseed;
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
mod init;
mod inputs;
mod javascript;
mod mcp;
mod mcp_client;
mod plugins;
mod receipts;
mod runs;
mod sandbox;
mod scan;
mod single_checks;
