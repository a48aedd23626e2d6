//! What the log adds to a gate's report: the claims of a completion report, and the files that no test run covers.

use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use super::scope::{self, Scope, Scoped};
use crate::claims::{self, Evidence};
use crate::project::{Change, Project};
use crate::report::{Claim, ClaimKind, Finding, Report, Rule, Verdict};
use crate::{graph, shortcuts};

/// The settled report on the claims of one message. Nothing is logged.
pub fn judge_message(project: &Project, message: &str, strict: bool) -> Report {
    let evidence = Evidence::gather(project);
    let mut claims = evidence.judge(claims::find(project, message, &prose_findings(project, message)), None).claims;
    name_affected_tests(project, &mut claims);
    let mut report = Report { claims, notes: evidence.notes, ..Report::default() };
    report.notes.extend(report.claims.is_empty().then(|| "the message makes no claim".to_owned()));
    report.settle(strict);
    report
}

/// Adds the tests that the change reaches to the reason of each stale or partial claim about tests.
pub fn name_affected_tests(project: &Project, claims: &mut [Claim]) {
    /// Finding them reads every source file, which in a larger project would keep an agent waiting.
    const MOST_FILES: usize = 5000;
    let wants_tests =
        |claim: &Claim| claim.kind == ClaimKind::Tests && matches!(claim.verdict, Verdict::Stale | Verdict::Partial);
    if !claims.iter().any(wants_tests) || project.tree().files().len() > MOST_FILES {
        return;
    }
    let Ok(Scoped { change, base: Some(_), .. }) = scope::read(project, &Scope::Base(None)) else { return };
    let tests = graph::tests_reached(project, &change);
    for claim in claims.iter_mut().filter(|claim| wants_tests(claim) && !tests.is_empty()) {
        claim.reason += &format!("; the change reaches {}", claims::listed(&tests));
    }
}

/// What the prose check finds in a message, under the project's policy.
pub fn prose_findings(project: &Project, message: &str) -> Vec<Finding> {
    super::scan::texts(project, &[("<report>".to_owned(), message.into())]).findings
}

/// Returns the changed source files that no passing test run saw. The caller settles the report.
pub fn add(
    project: &Project,
    evidence: &Evidence,
    change: &Change,
    message: Option<&str>,
    report: &mut Report,
) -> Vec<String> {
    if let Some(message) = message {
        let prose = prose_findings(project, message);
        report.claims = evidence.judge(claims::find(project, message, &prose), None).claims;
        name_affected_tests(project, &mut report.claims);
        // Its overclaims are among the claims already, where the log can back them.

        report
            .findings
            .extend(prose.into_iter().filter(|finding| matches!(finding.rule, Rule::Fabricated | Rule::FabricatedUrl)));
        let says_tests_pass = report.claims.iter().any(|claim| claim.kind == ClaimKind::Tests);
        report.notes.extend(shortcuts::undermining(&report.findings).filter(|_| says_tests_pass));
        report.notes.extend(report.claims.is_empty().then(|| "the report makes no claim".to_owned()));
    }
    let uncovered = evidence.uncovered(change);
    report.notes.extend(
        (!uncovered.is_empty())
            .then(|| format!("no passing test run is recorded for the present {}", claims::listed(&uncovered))),
    );
    report.notes.extend(evidence.notes.iter().cloned());
    uncovered
}

/// The coverage stage, as AgentSeed's gate gives it.
pub fn coverage(project: &Project, change: &Change, uncovered: &[String], is_enforced: bool) -> Value {
    let missing: FxHashSet<&str> = uncovered.iter().map(String::as_str).collect();
    let verified: Vec<&str> = claims::coverable(project, change).filter(|path| !missing.contains(path)).collect();
    let changed: Vec<&str> = change.files.iter().map(|file| &*file.path).collect();
    let status = match (is_enforced, uncovered) {
        (false, _) => "report",
        (true, []) => "pass",
        (true, _) => "fail",
    };
    json!({"status": status, "changed_files": changed, "verified_files": verified, "unverified": uncovered})
}
