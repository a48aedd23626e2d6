//! What AgentSeed called its files and rules. These alone may be used from any layer.

use crate::report::Rule;

pub const CONFIG_FILE: &str = "agentseed.config.json";
pub const CONFIG_VARIABLE: &str = "AGENTSEED_CONFIG";
pub const BASELINE_FILE: &str = "baseline-scan.json";
pub const STATE_FOLDER: &str = ".agentseed";

/// The group of a prose rule.
pub fn group_of(rule: Rule) -> Option<&'static str> {
    match rule {
        Rule::StubMarker => Some("stub_code"),
        Rule::FabricatedUrl => Some("fabricated_url"),
        Rule::Oversold | Rule::Fabricated => Some(rule.id()),
        _ => None,
    }
}
