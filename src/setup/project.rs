//! What `guard init` adds to a project besides its clients: a config, a CI workflow and a git hook.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::json;

use super::Plan;
use crate::project::Project;
use crate::project::config::{self, Profile};

const WORKFLOW: &str = include_str!("../../config/github-workflow.yml");

/// Plans a file unless one is there, in which case the user is told `otherwise`.
fn create(plan: &mut Plan, path: &Path, text: &str, force: bool, otherwise: &str) -> Result<bool> {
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
fn checkout(project: &Project) -> Result<(PathBuf, String)> {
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
    for (variable, value, meaning) in [
        ("GUARD_SOURCE", settings.source, "the git URL of guard's source"),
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

/// Gives the hook's path if it is planned; the caller makes it executable.
pub fn pre_commit(plan: &mut Plan, project: &Project) -> Result<Option<PathBuf>> {
    let (_, way) = checkout(project)?;
    let git = project.git().context("this is no git checkout")?;
    let path =
        PathBuf::from(git.run(&["rev-parse", "--path-format=absolute", "--git-path", "hooks/pre-commit"])?.trim_end());
    let root = if way == "." { String::new() } else { format!(" --root {}", shlex::try_quote(&way)?) };
    let command = format!("guard gate --staged{root}");
    let script = format!(
        "#!/bin/sh\n# GUARD_SKIP=1 lets one commit past, and is logged.\ncommand -v guard >/dev/null || exit 0\nexec {command}\n"
    );
    // Another hook is never replaced: git has no copy of it.
    Ok(create(plan, &path, &script, false, &format!("add `{command}` to it"))?.then_some(path))
}
