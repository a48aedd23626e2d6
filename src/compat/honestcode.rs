//! The fields that HonestCode's callers, and AgentSeed's, read in the result of a check of names.

use serde_json::{Value, json};

use crate::project::Lang;
use crate::report::text::one_line;
use crate::report::{Finding, Report, Rule, Severity};

/// No more findings than this are looked up, or written out as text.
const MOST_DETAILED: usize = 50;

/// `defined_in` gives the project's files that define a name.
pub fn verdict(report: &Report, path: &str, lang: Lang, defined_in: impl Fn(&str) -> Value) -> Value {
    let standing: Vec<&Finding> = report.findings.iter().filter(|found| found.severity > Severity::Info).collect();
    let mut suspects: Vec<&Finding> = standing.iter().copied().filter(|f| f.rule != Rule::SyntaxError).collect();
    let mut seen = rustc_hash::FxHashSet::default();
    suspects.retain(|finding| seen.insert(finding.symbol.clone()));
    let detail = |found: &&Finding| json!({"name": found.symbol, "line": found.line, "suggestions": found.suggestions});
    let unimported = suspects.iter().filter(|found| found.rule == Rule::MissingImport).take(MOST_DETAILED);
    let with_home = |found: &&Finding| {
        let mut detailed = detail(found);
        detailed["defined_in"] = defined_in(&found.symbol);
        detailed
    };
    json!({
        "clean": standing.is_empty(),
        "status": if report.ok { "pass" } else { "fail" },
        "path": path,
        "file": path,
        "language": lang.name(),
        "suspects": suspects.iter().map(|found| &found.symbol).collect::<Vec<_>>(),
        "suspects_detail": suspects.iter().map(detail).collect::<Vec<_>>(),
        "missing_imports": unimported.map(with_home).collect::<Vec<_>>(),
        "suppressed": report.suppressed.iter().map(|found| &found.symbol).collect::<Vec<_>>(),
        "findings": report.findings.iter().map(with_peer_fields).collect::<Vec<_>>(),
        "text": standing.iter().take(MOST_DETAILED).map(|found| one_line(found)).collect::<Vec<_>>().join("\n"),
    })
}

fn with_peer_fields(finding: &Finding) -> Value {
    let kind = match finding.rule {
        Rule::SyntaxError => "syntax_error",
        Rule::UnknownMember | Rule::UnknownModule | Rule::UnknownPackage => "invented_api",
        Rule::UnknownArgument | Rule::ArgumentCount | Rule::NotCallable | Rule::NotIterable => "wrong_call",
        _ => "undefined_symbol",
    };
    let mut fields = json!({
        "file": finding.path,
        "name": finding.symbol,
        "kind": kind,
        "owner": finding.owner,
        "evidence": finding.source_line.trim(),
        "confidence": if finding.severity == Severity::Error { "high" } else { "medium" },
        "action": finding.advice(),
    });
    if let Value::Object(own) = json!(finding) {
        own.into_iter().for_each(|(name, value)| fields[name] = value);
    }
    fields
}
