//! The names and shapes of the tools that guard replaces: AgentSeed, HonestCode and registree.

pub mod agentseed;
pub mod honestcode;
pub mod names;
pub mod questions;
