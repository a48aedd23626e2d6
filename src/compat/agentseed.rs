//! The fields that AgentSeed's callers read, added to guard's own reports.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::audit::entry::Attested;
use crate::audit::redact;
use crate::gate::Outcome;
use crate::gate::contract::Held;
use crate::gate::evidence::Shown;
use crate::packages::CheckedManifest;
use crate::project::{Change, Lang};
use crate::report::{Draft, Family, Finding, Report, Rule, Severity, Threshold};

/// `gate`.
pub fn add_stages(outcome: &mut Outcome, enforces_coverage: bool, elapsed: Duration) {
    let Outcome { report, change, baseline, shown: Shown { covered, uncovered, .. }, .. } = outcome;
    let status = match (enforces_coverage, uncovered.is_empty()) {
        (false, _) => "report",
        (true, true) => "pass",
        (true, false) => "fail",
    };
    let changed: Vec<&str> = change.files.iter().map(|file| &*file.path).collect();
    let mut stages = stages(report, baseline.as_deref());
    stages["coverage"] =
        json!({"status": status, "changed_files": changed, "verified_files": covered, "unverified": uncovered});
    report.set("verdict", if report.ok { "pass" } else { "fail" });
    report.set("elapsed_s", elapsed.as_secs());
    report.set("checks", stages);
}

fn stages(report: &Report, baseline: Option<&str>) -> Value {
    let of =
        |is_in: &dyn Fn(Rule) -> bool| report.findings.iter().filter(|finding| is_in(finding.rule)).collect::<Vec<_>>();
    let status = |findings: &[&Finding]| {
        if findings.iter().any(|finding| finding.severity == Severity::Error) { "fail" } else { "pass" }
    };
    let by_file = |findings: Vec<&Finding>| {
        let mut symbols = std::collections::BTreeMap::<String, Vec<String>>::new();
        findings
            .iter()
            .for_each(|finding| symbols.entry(finding.path.clone()).or_default().push(finding.symbol.clone()));
        symbols
    };
    let conformance = of(&|rule| rule == Rule::PluginConformance);
    let mut unparseable: Vec<&str> =
        of(&|rule| rule == Rule::SyntaxError).iter().map(|finding| &*finding.path).collect();
    unparseable.dedup();
    json!({
        "conformance": {
            "status": status(&conformance),
            "errors": conformance.iter().map(|finding| &finding.message).collect::<Vec<_>>(),
        },
        "symbols": {
            "status": status(&of(&|rule| rule.family() == Family::Names)),
            "files_checked": report.checked,
            "suspects": by_file(of(&|rule| {
                rule.family() == Family::Names && !matches!(rule, Rule::MissingImport | Rule::SyntaxError)
            })),
            "missing_imports": by_file(of(&|rule| rule == Rule::MissingImport)),
            "unparseable": unparseable,
        },
        "scan": {
            "status": status(&of(&|rule| matches!(rule.family(), Family::Prose | Family::Shortcuts))),
            "baseline": baseline,
        },
    })
}

/// `scan_hallucination`.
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

/// `check_imports`, on source code.
pub fn add_imports(report: &mut Report, lang: Option<Lang>) {
    report.set("language", lang.map(Lang::name));
    add_suspicious(report, "imports_ok");
}

/// `check_imports`, on a manifest.
pub fn add_manifest(report: &mut Report, manifest: &CheckedManifest) {
    report.set("kind", json!(manifest.kind));
    report.set("dependencies_checked", manifest.dependencies);
    report.set("preexisting_unknown", json!(manifest.stood));
    add_suspicious(report, "manifest_ok");
}

fn add_suspicious(report: &mut Report, verdict: &str) {
    let standing = report.findings.iter().filter(|finding| finding.severity > Severity::Info);
    let suspicious: Vec<Value> =
        standing.map(|finding| json!({"package": finding.symbol, "line": finding.line})).collect();
    report.set(verdict, suspicious.is_empty());
    report.set("suspicious", suspicious);
}

/// `check_contract`.
pub fn contract_report(held: Held) -> Report {
    let mut report = held.draft.finalize(Threshold::Errors);
    report.set("language", held.lang.map(Lang::name));
    report.set("contract_ok", report.count(Severity::Error) == 0);
    report.set("missing", held.missing);
    report.set("prohibited_hits", held.used);
    report
}

/// `schema_validate`.
pub fn schema_report(violations: Draft) -> Report {
    let mut report = violations.finalize(Threshold::Errors);
    report.set("valid", report.ok);
    report.set("errors", report.findings.iter().map(|finding| finding.message.clone()).collect::<Vec<_>>());
    report.set("validator", "jsonschema");
    report
}

/// `check_plugin`.
pub fn plugin_report(mut report: Report) -> Report {
    for (field, severity) in [("errors", Severity::Error), ("warnings", Severity::Warning)] {
        let findings = report.findings.iter().filter(|finding| finding.severity == severity);
        let lines: Vec<String> = findings.map(|finding| format!("{}: {}", finding.path, finding.message)).collect();
        report.set(field, lines);
    }
    report
}

/// The hook. `reason` is why the edit is blocked.
pub fn add_hook_verdict(report: &mut Report, change: &Change, reason: Option<String>) {
    let status = match () {
        () if reason.is_some() => "blocked",
        () if report.findings.iter().any(|finding| finding.severity > Severity::Info) => "flagged",
        () if report.checked == 0 => "skipped",
        () => "pass",
    };
    let names = report.findings.iter().filter(|finding| finding.rule.family() == Family::Names);
    let suspects: Vec<String> = names.map(|finding| finding.symbol.clone()).collect();
    report.set("status", status);
    report.set("blocking", reason.is_some());
    report.set("reason", reason);
    report.set("file", change.files.first().map(|file| file.path.clone()));
    report.set("suspects", suspects);
}

/// `record`: appends to the plain log in `folder`, and gives its path.
pub fn append_record(
    folder: &Path,
    task: &str,
    checks: Vec<Attested>,
    notes: &[String],
    files: &[String],
) -> Result<PathBuf> {
    let path = folder.join("verification-log.jsonl");
    let checks: Vec<Attested> =
        checks.into_iter().map(|check| Attested { tool: redact(&check.tool), ..check }).collect();
    let line = json!({
        "ts": jiff::Timestamp::now(), "plugin_version": env!("CARGO_PKG_VERSION"), "task": redact(task),
        "checks": checks, "summary": redact(&notes.join("; ")), "files": files,
    });
    let file =
        std::fs::create_dir_all(folder).and_then(|()| std::fs::File::options().append(true).create(true).open(&path));
    let written = file.and_then(|mut file| file.write_all(format!("{line}\n").as_bytes()));
    written.with_context(|| format!("cannot write {}", path.display()))?;
    Ok(path)
}
