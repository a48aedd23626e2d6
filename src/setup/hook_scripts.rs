//! Cline's hooks, which are scripts in one folder, each named for its event.

use std::path::Path;

use anyhow::Result;

use super::Plan;
use crate::hook::REGISTRATION_MARK;

const EVENTS: [&str; 5] = ["TaskStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "TaskComplete"];
pub const SUFFIX: &str = if cfg!(windows) { "ps1" } else { "" };

/// `first` is one of the scripts, and `call` guard's command line.
pub fn install(first: &Path, call: &str, plan: &mut Plan) -> Result<()> {
    if let Some(file) = first.ancestors().skip(1).find(|folder| folder.is_file()) {
        plan.leave_to_user(format!("Cline's hooks need {} to be a folder: move that file into one", file.display()));
        return Ok(());
    }
    let script = match cfg!(windows) {
        true => format!("if (Get-Command guard -ErrorAction SilentlyContinue) {{ {call} }} else {{ '{{}}' }}\n"),
        false => format!("#!/bin/sh\ncommand -v guard >/dev/null && {call} || echo '{{}}'\n"),
    };
    for path in EVENTS.map(|event| first.with_file_name(event).with_extension(SUFFIX)) {
        match plan.text(&path).is_some_and(|text| !text.contains(REGISTRATION_MARK)) {
            true => plan.leave_to_user(format!("{} is your own hook: have it run `{call}` too", path.display())),
            false if plan.text(&path).is_some_and(|text| text.lines().count() > script.lines().count()) => {}
            false => plan.edit(&path, |_| Ok(Some(script.clone())))?,
        }
    }
    Ok(())
}

/// A script that does more than call guard is the user's, and stays.
pub fn uninstall(first: &Path, plan: &mut Plan) -> Result<()> {
    let is_own = |text: &String| text.lines().all(|line| line.starts_with("#!") || line.contains(REGISTRATION_MARK));
    let paths = EVENTS.map(|event| first.with_file_name(event).with_extension(SUFFIX));
    let own: Vec<_> = paths.iter().filter(|path| plan.text(path).filter(is_own).is_some()).collect();
    own.into_iter().try_for_each(|path| plan.edit(path, |_| Ok(None)))
}
