//! What `guard init` adds to a project besides its clients: a config and a CI workflow.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::json;

use super::Plan;
use crate::project::Project;
use crate::project::config::{self, Profile};

const WORKFLOW: &str = include_str!("../../config/github-workflow.yml");
const INSTALLER: &str = include_str!("../../config/install-in-ci.sh");

/// Plans a file unless one is there, in which case the user is told `otherwise`.
pub(super) fn create(plan: &mut Plan, path: &Path, text: &str, force: bool, otherwise: &str) -> Result<bool> {
    if !force && plan.text(path).is_some_and(|old| old != text) {
        plan.leave_to_user(format!("{} was left as it is: {otherwise}", path.display()));
        return Ok(false);
    }
    plan.edit(path, |_| Ok(Some(text.to_owned()))).map(|()| true)
}

pub fn config(plan: &mut Plan, root: &Path, profile: Profile, force: bool) -> Result<()> {
    if !force && config::FILE_NAMES.iter().any(|name| root.join(name).exists()) {
        return Ok(());
    }
    let starter =
        json!({"version": 1, "hook_profile": profile, "ignore": [], "suppress_symbols": [], "known_packages": []});
    plan.edit(&root.join(config::FILE_NAMES[0]), |_| Ok(Some(format!("{starter:#}\n"))))
}

/// The repository's root, and the way from there to the project's.
pub(super) fn checkout(project: &Project) -> Result<(PathBuf, String)> {
    let git = project.git().context("this is no git checkout")?;
    Ok((git.checkout.top.clone(), git.prefix().strip_suffix('/').unwrap_or(".").to_owned()))
}

/// The settings of the workflow. One that is None is left to a variable of the repository.
pub struct Workflow {
    pub source: Option<String>,
    pub test_command: Option<String>,
}

pub fn workflow(plan: &mut Plan, project: &Project, settings: Workflow, force: bool) -> Result<()> {
    let (top, way) = checkout(project)?;
    let mut text = WORKFLOW.replace("working-directory: .", &format!("working-directory: {}", json!(way)));
    // The workflow cannot reach guard's files before guard is there, so it holds the script that fetches it.
    let script = INSTALLER.lines().skip_while(|line| line.starts_with('#')).collect::<Vec<_>>().join("\n          ");
    text = text.replace("INSTALLER", &script);
    if settings.source.as_ref().is_some_and(|source| source.contains("://")) {
        let step = "pin guard with a repository variable: GUARD_SHA256 for a download, or GUARD_REV for a git URL";
        plan.leave_to_user(step.to_owned());
    }
    for (variable, value, meaning) in [
        ("GUARD_SOURCE", settings.source, "guard's wheel, npm package, binary or git URL (the workflow says how)"),
        ("GUARD_TEST_COMMAND", settings.test_command, "the command that runs your tests"),
    ] {
        match value {
            Some(value) => text = text.replace(&format!("${{{{ vars.{variable} }}}}"), &json!(value).to_string()),
            None => plan.leave_to_user(format!("set the repository variable {variable} to {meaning}")),
        }
    }
    if create(plan, &top.join(".github/workflows/guard.yml"), &text, force, "--force replaces it")? {
        plan.leave_to_user("add to the workflow the steps that install what your tests need".to_owned());
    }
    Ok(())
}
