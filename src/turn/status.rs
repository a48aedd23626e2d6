//! How the work stands, for a person or an agent who asks.

use anyhow::Result;

use super::wording;
use crate::claims::Standing;
use crate::gate::baseline::Baseline;
use crate::gate::evidence::Asked;
use crate::gate::policy::Policy;
use crate::gate::{self, Outcome, Request, Subject};
use crate::project::Project;
use crate::project::scope::Scope;
use crate::report::text::{counted, listed};
use crate::report::{ClaimKind, Report, Severity, Verdict};

pub struct State {
    pub report: Report,
    files: Vec<String>,
    checks: Vec<Standing>,
    required: Vec<ClaimKind>,
}

/// Nothing is run, and nothing is logged.
pub fn of(project: &Project, base: Option<String>) -> Result<State> {
    let required = &project.config.require;
    let request = Request {
        policy: Policy::WithBaseline(Some(Baseline::path(&project.root)).filter(|path| path.exists())),
        evidence: Asked::Work {
            message: None,
            requires_coverage: false,
            lists_checks: false,
            required,
            lists_standings: true,
        },
        ..Request::default()
    };
    let Outcome { report, change, shown, .. } = gate::run(project, Subject::Scope(Scope::Base(base)), request)?;
    let files: std::collections::BTreeSet<&str> = change.paths().collect();
    let files = files.into_iter().map(str::to_owned).collect();
    Ok(State { report, files, checks: shown.standings, required: required.iter().map(|it| it.kind()).collect() })
}

impl State {
    pub fn into_report(mut self) -> Result<Report> {
        self.report.set("files", self.files);
        self.report.set("checks", serde_json::to_value(self.checks)?);
        Ok(self.report)
    }

    pub fn lines(&self) -> Vec<String> {
        let Self { report, files, checks, required } = self;
        let row = |name: &str, text: String| format!("{name:<8} {text}");
        let mut lines = vec![row("changed", if files.is_empty() { "nothing".to_owned() } else { listed(files) })];
        let [errors, warnings] = [Severity::Error, Severity::Warning].map(|severity| report.count(severity));
        lines.push(row("gate", format!("{}, {}", counted(errors, "error"), counted(warnings, "warning"))));
        let gaps = report.skipped.iter().filter(|file| file.refused || file.partial).take(wording::MOST_LINES);
        let details = wording::lines(&report.findings).into_iter().chain(gaps.map(wording::not_checked));
        lines.extend(details.map(|line| row("", line)));
        for Standing { kind, verdict, reason, failing, command, is_red } in checks {
            let is_required = required.contains(kind);
            let state = match verdict {
                _ if *is_red => format!("red: {reason}"),
                Verdict::Backed => reason.clone(),
                Verdict::Unbacked => "not run".to_owned(),
                Verdict::Contradicted => reason.clone(),
                _ => format!("{}: {reason}", verdict.as_str()),
            };
            let need = if is_required && *verdict != Verdict::Backed { " (required)" } else { "" };
            let settle = command.as_ref().filter(|_| !is_red).map(|it| format!("; run `{it}`")).unwrap_or_default();
            lines.push(row(kind.as_str(), format!("{state}{need}{settle}")));
            lines.extend(
                failing.iter().take(wording::MOST_LINES).filter(|_| failing.len() > 1).map(|id| row("", id.clone())),
            );
        }
        lines
    }
}
