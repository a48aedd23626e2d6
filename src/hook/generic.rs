//! For any other client or editor: a verdict on one saved file, or on an edit given as JSON.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::proposal::{self, Proposal};
use super::{protect, tool_input, wording};
use crate::audit;
use crate::audit::entry::Check;
use crate::compat::agentseed;
use crate::project::config::Profile;
use crate::project::text::{self, Unreadable};
use crate::project::{Change, FileChange, Project};
use crate::report::Report;

const PROTOCOL: u64 = 1;

/// Fails on the errors that the file has gained since the last commit; under `strict`, on all that it holds.
pub fn judge_file(project: &Project, file: &Path, profile: Profile) -> Result<Report> {
    let path = project
        .relative(&std::path::absolute(file)?)
        .with_context(|| format!("{} is outside the project", file.display()))?;
    let after = text::read(file).with_context(|| format!("cannot read {}", file.display()))?;
    let mut edited = FileChange::new(&path, None, Some(after));
    match project.git().filter(|_| profile < Profile::Strict).map(|git| git.committed_text(&path)) {
        Some(Ok(before)) => edited.before = Some(before),
        Some(Err(cause @ (Unreadable::Filtered | Unreadable::NotInClone))) => edited.before_unknown = Some(cause),
        Some(Err(Unreadable::Failed(cause))) => bail!("cannot read {path} as it was committed: {cause}"),
        _ => {}
    }
    let change = Change::of(vec![edited]);
    let mut report = proposal::judge(project, &change)?;
    let lines = wording::lines(&report.findings).into_iter().chain(report.skipped.iter().map(wording::not_checked));
    let reason = (!report.ok).then(|| lines.collect::<Vec<_>>().join("\n"));
    conclude(project, audit::COMMAND_LINE, &change, &mut report, reason);
    Ok(report)
}

/// `ok` says whether the edit may go ahead under `profile`.
pub fn judge_request(project: &Project, request: &str, profile: Profile) -> Result<Report> {
    let request: Value =
        serde_json::from_str(request.trim_start_matches('\u{feff}')).context("the request is not JSON")?;
    let version = request["version"].as_u64().unwrap_or(PROTOCOL);
    ensure!(version <= PROTOCOL, "the request has version {version}, and this guard reads {PROTOCOL}");
    let edits = tool_input::of_input(&request).filter(|edits| !edits.is_empty());
    let edits = edits.context("the request needs `patch`, or `path` with `content`, `old_string` or `edits`")?;
    let Proposal { change, unforeseen } = Proposal::of(project, &project.root, &edits);
    let mut report = proposal::judge(project, &change)?;
    report.notes.extend(
        unforeseen.iter().map(|path| format!("the edit of {path} could not be applied, so it was not checked")),
    );
    let objections = proposal::objections(project, profile, &change, &report, &BTreeSet::new())?;
    let guarded = (profile > Profile::Advisory).then(|| protect::guarded(project, &project.root, &edits)).flatten();
    let reason = guarded.map(|path| format!("{path} controls guard itself"));
    let reason = reason.or_else(|| (!objections.is_empty()).then(|| wording::lines(&objections).join("\n")));
    let mut report = report.with_ruling(objections, reason.clone());
    conclude(project, request["session"].as_str().unwrap_or(audit::COMMAND_LINE), &change, &mut report, reason);
    Ok(report)
}

fn conclude(project: &Project, actor: &str, change: &Change, report: &mut Report, reason: Option<String>) {
    let check = Check {
        blocked: reason.is_some(),
        files: audit::hashes(audit::judged(change)),
        ..audit::check_of("edit", report)
    };
    report.notes.extend(audit::log_check(project, actor, check).err().as_ref().map(audit::not_logged));
    report.set("protocol", PROTOCOL);
    agentseed::add_hook_verdict(report, change, reason);
}
