//! The prose check on whole texts, old findings and new.

use std::collections::BTreeMap;

use serde_json::json;

use super::policy;
use crate::project::{FileKind, Medium, Project, Text};
use crate::report::{Report, Rule, Severity, Skipped};
use crate::{parallel, prose};

/// The findings in each text, with all policy but the baseline applied.
pub fn texts(project: &Project, texts: &[(String, Text)]) -> Report {
    let outcomes = parallel::map(texts, |(path, text)| prose::scan_text(&project.config, path, text));
    let (mut report, mut tree) = (Report::default(), project.tree());
    for ((path, text), outcome) in texts.iter().zip(outcomes) {
        tree.replace(path, Some(text.clone()));
        match outcome {
            Ok(findings) => {
                report.checked += 1;
                report.findings.extend(findings);
            }
            Err(refusal) => report.skipped.push(Skipped::refused(path, refusal.to_string())),
        }
    }
    policy::apply_config(&project.config, &tree, None, &mut report);
    if texts.iter().any(|(path, text)| matches!(FileKind::of(path).medium(text), Some(Medium::Code(_)))) {
        report.notes.push("of code, scan reads the comments; `guard verify` checks its names".to_owned());
    }
    report
}

/// Adds to a settled report the fields of AgentSeed's `scan_hallucination`.
pub fn add_hits(report: &mut Report) {
    let groups = Rule::ALL.iter().filter_map(|rule| Some((rule.group()?, *rule)));
    let count = |rule: Rule| report.findings.iter().filter(|finding| finding.rule == rule).count();
    let groups: BTreeMap<_, _> = groups.map(|(group, rule)| (group, count(rule))).collect();
    let severities = [Severity::Error, Severity::Warning, Severity::Info];
    let severities = BTreeMap::from(severities.map(|severity| (severity.as_str(), report.count(severity))));
    let hits = report.findings.iter().map(|finding| {
        json!({"word": finding.symbol, "group": finding.rule.group(), "line": finding.line, "severity": finding.severity})
    });
    report.set("hits", hits.collect::<Vec<_>>());
    report.set("clean", report.findings.is_empty());
    report.set("blocking", report.count(Severity::Error) > 0);
    report.set("groups", json!(groups));
    report.set("severities", json!(severities));
}
