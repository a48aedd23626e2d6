//! The files that an agent's edit tools may not change under a blocking profile.

use std::path::Path;

use serde_json::Value;

use super::proposal::named_paths;
use super::tool_input::Edit;
use super::{Client, REGISTRATION_MARK};
use crate::gate::baseline::Baseline;
use crate::project::{Project, config, environment, normalize, state, text};

/// The first file of guard's own that the edits would change.
pub fn guarded(project: &Project, folder: &Path, edits: &[Edit]) -> Option<String> {
    let is_guarded = |given: &&Path| {
        let path = normalize(&folder.join(given));
        let real = dunce::canonicalize(&path).ok().filter(|real| *real != path);
        [path].iter().chain(&real).any(|path| is_own(project, path) || changes_registration(path, given, edits))
    };
    let path = named_paths(edits).find(is_guarded)?;
    Some(project.relative(&folder.join(path)).unwrap_or_else(|| path.display().to_string()))
}

fn is_own(project: &Project, path: &Path) -> bool {
    let is_named = |part: &std::ffi::OsStr, name: &str| part.eq_ignore_ascii_case(name);
    let below_root = path.strip_prefix(&project.root).unwrap_or(path);
    below_root.iter().any(|part| is_named(part, state::FOLDER))
        || path.file_name().is_some_and(|file| config::FILE_NAMES.iter().any(|name| is_named(file, name)))
        || project.config.source.as_deref() == Some(path)
        || Baseline::path(&project.root) == path
}

/// A client's other settings share the file, and stay the agent's to change.
fn changes_registration(path: &Path, given: &Path, edits: &[Edit]) -> bool {
    let holds_hooks = |client: &Client| {
        client.hook_files().into_iter().any(|file| {
            match Path::new(file).parent().filter(|_| client.has_hook_scripts()) {
                Some(folder) => path.parent().is_some_and(|it| it.ends_with(folder)),
                None => path.ends_with(file) || environment::in_home(file).is_some_and(|it| it == path),
            }
        })
    };
    if !Client::ALL.iter().any(holds_hooks) && !path.ends_with(".claude/settings.local.json") {
        return false;
    }
    let before = text::read(path).ok().map(|text| text.to_string());
    let mut own = edits.iter().filter(|edit| named_paths(std::slice::from_ref(edit)).any(|path| path == given));
    let is_moved = own.clone().any(|edit| named_paths(std::slice::from_ref(edit)).count() > 1);
    let after = own.try_fold(before.clone(), |text, edit| edit.action.apply(text.as_deref()));
    is_moved || after.is_none_or(|after| registration(after.as_deref()) != registration(before.as_deref()))
}

/// All in a settings file that decides whether guard's hooks run.
fn registration(settings: Option<&str>) -> Vec<String> {
    let text = settings.unwrap_or_default();
    let Ok(settings) = jsonc_parser::parse_to_serde_value::<Value>(text, &Default::default()) else {
        return text.contains(REGISTRATION_MARK).then(|| text.to_owned()).into_iter().collect();
    };
    let events = settings["hooks"].as_object().into_iter().flatten();
    let hooks = events
        .flat_map(|(event, hooks)| hooks.as_array().into_iter().flatten().map(move |hook| format!("{event} {hook}")));
    let switches =
        [&settings["disableAllHooks"], &settings["hooksConfig"]].into_iter().filter(|switch| !switch.is_null());
    hooks.filter(|hook| hook.contains(REGISTRATION_MARK)).chain(switches.map(Value::to_string)).collect()
}
