//! Every check on a change, with the project's policy applied. All doors come in through `run`.

pub mod baseline;
mod checks;
pub mod contract;
mod coverage;
pub mod engines;
pub mod evidence;
pub mod finding_outcomes;
mod loosened;
pub mod policy;
pub mod receipt;
pub mod scan;
pub mod schema;
pub mod verify;

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::audit;
use crate::audit::statement::Coverage;
use crate::project::scope::{self, Scope, Scoped};
use crate::project::{Change, Project};
use crate::report::{Draft, Finding, Report, Threshold};
use crate::{names, plugin};
pub use checks::standing;
use evidence::Asked;
use policy::Policy;

/// What is to be judged.
pub enum Subject {
    /// A change that git knows.
    Scope(Scope),
    /// One that the caller has put together, such as an edit or a turn.
    Given(Scoped),
}

impl From<Change> for Subject {
    fn from(change: Change) -> Self {
        Self::Given(change.into())
    }
}

/// The default is a plain `guard gate` that is not logged.
#[derive(Default)]
pub struct Request<'r> {
    pub policy: Policy,
    pub threshold: Threshold,
    pub names: names::Options,
    pub evidence: Asked<'r>,
    /// Findings that no look at the files would bring back, such as those about commands.
    pub conduct: Vec<Finding>,
    /// The root must be an Agent Plugins package that conforms.
    pub requires_conformance: bool,
    /// A receipt that must vouch for the change, and the public key that must have signed it.
    pub receipt: Option<(&'r Path, Option<&'r Path>)>,
    /// Coverage reports to hold against the changed lines.
    pub coverage: &'r [PathBuf],
    /// The actor under whose name the check is logged.
    pub logged_as: Option<&'r str>,
}

pub struct Outcome {
    pub report: Report,
    pub change: Change,
    /// The commit that the change starts from.
    pub base: Option<String>,
    /// Where the baseline came from, if there was one.
    pub baseline: Option<String>,
    pub shown: evidence::Shown,
    pub receipt: Option<receipt::Comparison>,
    pub coverage: Option<Coverage>,
}

pub fn run(project: &Project, subject: Subject, request: Request) -> Result<Outcome> {
    let mut rules = request.policy.load(project)?;
    let Scoped { change, base, is_whole_project, mut others, description } = match subject {
        Subject::Scope(scope) => scope::read(&rules.project, &scope)?,
        Subject::Given(scoped) => scoped,
    };
    if let Policy::AtRevision(revision) = &request.policy {
        // Whoever wrote the change may have staged a merge.
        others.clear();
        if is_whole_project {
            rules.since_policy = Some(scope::read(&rules.project, &Scope::Base(Some(revision.clone())))?.change);
        }
    }
    let project = &rules.project;
    let mut draft = Draft::default();
    draft.notes.extend(
        description.map(|what| format!("judged {what}{}", if change.is_empty() { ": there is nothing" } else { "" })),
    );
    draft.absorb(checks::judge(&rules, &change, is_whole_project, request.names));
    if let Policy::AtRevision(revision) = &request.policy {
        let upshot = if draft.findings.is_empty() { "" } else { ", so a dismissal counts only once it is there" };
        draft.notes.push(format!("the config and the baseline are those of {revision}{upshot}"));
    }
    for theirs in others.iter().filter(|theirs| !theirs.files.is_empty()) {
        if !draft.findings.is_empty() {
            let their_findings = checks::judge(&rules, theirs, false, names::Options::default()).findings;
            draft.findings = change.new_findings_in_each_file(their_findings, draft.findings);
        }
    }
    draft.findings.extend(request.conduct);
    let shown = evidence::add(project, &request.evidence, &change, base.as_deref(), &mut draft);
    let coverage = coverage::add(project, request.coverage, &change, &mut draft)?;
    if request.requires_conformance {
        draft.findings.extend(plugin::check(&project.root, false)?.findings);
    }
    let receipt = request.receipt.map(|(file, key)| receipt::require(project, file, key, base.as_deref(), &mut draft));
    let (receipt, mut report) = (receipt.transpose()?, draft.finalize(request.threshold));
    if let Some(actor) = request.logged_as {
        audit::record_check(project, actor, "gate", &mut report, audit::judged(&change));
    }
    Ok(Outcome { report, change, base, baseline: rules.baseline_name, shown, receipt, coverage })
}
