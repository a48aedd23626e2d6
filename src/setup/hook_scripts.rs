//! Cline's hooks, which are scripts in one folder, each named for its event.

use std::path::Path;

use anyhow::Result;

use super::Plan;
use crate::hook::REGISTRATION_MARK;

const EVENTS: [&str; 5] = ["TaskStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "TaskComplete"];
pub const SUFFIX: &str = if cfg!(windows) { "ps1" } else { "" };
/// What a script holds before guard's command line, and after it.
const START: &str = match cfg!(windows) {
    true => "if (Get-Command guard -ErrorAction SilentlyContinue) { ",
    false => "#!/bin/sh\ncommand -v guard >/dev/null && ",
};
const END: &str = if cfg!(windows) { " } else { '{}' }\n" } else { " || echo '{}'\n" };

/// A script that does more than call guard is the user's, and stays.
fn is_own(script: &str) -> bool {
    let script = script.replace('\r', "");
    let call = script.strip_prefix(START).and_then(|rest| rest.strip_suffix(END));
    call.is_some_and(|it| it.starts_with("guard hook ") && it.chars().all(|c| c.is_alphanumeric() || " -".contains(c)))
}

/// `first` is one of the scripts, and `call` guard's command line.
pub fn install(first: &Path, call: &str, plan: &mut Plan) -> Result<()> {
    if let Some(file) = first.ancestors().skip(1).find(|folder| folder.is_file()) {
        plan.leave_to_user(format!("Cline's hooks need {} to be a folder: move that file into one", file.display()));
        return Ok(());
    }
    for path in EVENTS.map(|event| first.with_file_name(event).with_extension(SUFFIX)) {
        match plan.text(&path).filter(|text| !is_own(text)) {
            None => plan.edit(&path, |_| Ok(Some(format!("{START}{call}{END}"))))?,
            Some(text) if text.contains(REGISTRATION_MARK) => {}
            Some(_) => plan.leave_to_user(format!("{} is your own hook: have it run `{call}` too", path.display())),
        }
    }
    Ok(())
}

pub fn uninstall(first: &Path, plan: &mut Plan) -> Result<()> {
    let paths = EVENTS.map(|event| first.with_file_name(event).with_extension(SUFFIX));
    let own: Vec<_> = paths.iter().filter(|path| plan.text(path).is_some_and(|text| is_own(&text))).collect();
    own.into_iter().try_for_each(|path| plan.edit(path, |_| Ok(None)))
}
