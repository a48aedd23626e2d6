use anyhow::{Result, bail};
use serde_json::json;

use super::context::{Context, Exit};
use crate::project::config::{self, Level};
use crate::report::{ClaimKind, Rule, Severity, Verdict};

#[derive(clap::Args)]
pub struct Args {
    /// The rule, kind of claim or verdict to explain [default: list them all]
    rule: Option<String>,
}

pub fn run(context: &Context, args: Args) -> Result<Exit> {
    let config = context.project()?.config;
    let severity = |rule: Rule| {
        config.level(rule).map_or(Some(rule.default_severity()), Level::severity).map_or("off", Severity::as_str)
    };
    let is_asked = |id: &str| args.rule.as_deref().is_none_or(|name| name == id);
    let chosen = args.rule.as_deref().and_then(Rule::named);
    let rules = Rule::ALL.iter().copied().filter(|rule| args.rule.is_none() || chosen == Some(*rule));
    let kinds = ClaimKind::MANUAL.iter().map(|(kind, example, basis)| (kind.as_str(), *example, *basis));
    let verdicts = Verdict::MANUAL.iter().map(|(verdict, meaning, remedy)| (verdict.as_str(), *meaning, *remedy));
    let ids = Rule::ALL.iter().map(|rule| rule.id()).chain(kinds.clone().chain(verdicts.clone()).map(|it| it.0));
    let (kinds, verdicts) = (kinds.filter(|it| is_asked(it.0)), verdicts.filter(|it| is_asked(it.0)));
    if let Some(name) = args.rule.as_deref().filter(|name| chosen.is_none() && ids.clone().all(|id| id != *name)) {
        bail!(config::unknown("rule", name, ids));
    }
    let described = rules.clone().map(|rule| {
        let (summary, manual) = rule.manual();
        json!({
            "id": rule.id(), "family": rule.family(), "severity": severity(rule),
            "default_severity": rule.default_severity(), "summary": summary, "manual": manual,
        })
    });
    let answer = json!({
        "rules": Vec::from_iter(described),
        "kinds": Vec::from_iter(kinds.clone().map(|(id, example, basis)| json!({"id": id, "example": example, "held_against": basis}))),
        "verdicts": Vec::from_iter(verdicts.clone().map(|(id, meaning, remedy)| json!({"id": id, "meaning": meaning, "remedy": remedy}))),
    });
    context.answer(true, &answer, || {
        if args.rule.is_some() {
            let rules =
                rules.map(|it| format!("{} ({})\n\n{}\n\n{}", it.id(), severity(it), it.manual().0, it.manual().1));
            let kinds = kinds.map(|(id, example, basis)| {
                format!("{id} (a kind of claim)\n\nExample: \"{example}\"\nHeld against: {basis}")
            });
            let verdicts =
                verdicts.map(|(id, meaning, remedy)| format!("{id} (a verdict on a claim)\n\n{meaning}. {remedy}"));
            let pages: Vec<String> = rules.chain(kinds).chain(verdicts).collect();
            return pages.join("\n\n").lines().map(str::to_owned).collect();
        }
        let mut lines: Vec<String> =
            rules.map(|it| format!("{:<19} {:<8} {}", it.id(), severity(it), it.manual().0)).collect();
        lines.push(String::new());
        lines.extend(kinds.map(|(id, example, _)| format!("{id:<19} claim    \"{example}\"")));
        lines.push(String::new());
        lines.extend(verdicts.map(|(id, meaning, _)| format!("{id:<19} verdict  {meaning}")));
        lines.extend([String::new(), "`guard rules NAME` explains one.".to_owned()]);
        lines
    })
}
