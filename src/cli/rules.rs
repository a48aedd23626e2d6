use anyhow::{Result, anyhow};
use serde_json::json;

use super::context::{Context, Exit};
use crate::project::config::{self, Level};
use crate::report::{Rule, Severity};

#[derive(clap::Args)]
pub struct Args {
    /// The rule to explain [default: list them all]
    rule: Option<String>,
}

pub fn run(context: &Context, args: Args) -> Result<Exit> {
    let config = context.project()?.config;
    let severity = |rule: Rule| {
        config.level(rule).map_or(Some(rule.default_severity()), Level::severity).map_or("off", Severity::as_str)
    };
    let unknown = |name| anyhow!(config::unknown("rule", name, Rule::ALL.iter().map(|rule| rule.id())));
    let chosen = args.rule.as_deref().map(|name| Rule::named(name).ok_or_else(|| unknown(name))).transpose()?;
    let rules = Rule::ALL.iter().copied().filter(|rule| chosen.is_none_or(|chosen| chosen == *rule));
    let described = rules.clone().map(|rule| {
        let (summary, manual) = rule.manual();
        json!({
            "id": rule.id(), "family": rule.family(), "severity": severity(rule),
            "default_severity": rule.default_severity(), "summary": summary, "manual": manual,
        })
    });
    context.answer(true, &json!({"rules": described.collect::<Vec<_>>()}), || match chosen {
        Some(rule) => {
            let page = format!("{} ({})\n\n{}\n\n{}", rule.id(), severity(rule), rule.manual().0, rule.manual().1);
            page.lines().map(str::to_owned).collect()
        }
        None => {
            let rows = rules.map(|rule| format!("{:<19} {:<8} {}", rule.id(), severity(rule), rule.manual().0));
            rows.chain([String::new(), "`guard rules RULE` explains one.".to_owned()]).collect()
        }
    })
}
