//! The gate before a commit: as git's own hook, or under the manager of hooks that a project uses.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::Plan;
use super::project::{checkout, create};
use crate::project::git::Git;
use crate::project::{Project, normalize, text};
use crate::syntax::data;

const COMMAND: &str = "guard gate --staged";
const LEFTHOOK: [&str; 6] =
    ["lefthook.yml", ".lefthook.yml", "lefthook.yaml", ".lefthook.yaml", "lefthook.toml", "lefthook.json"];

/// The file in which a project says what runs before a commit.
enum Place {
    Git(PathBuf),
    Husky(PathBuf),
    Lefthook(PathBuf),
    PreCommit(PathBuf),
    /// `core.hooksPath` leads out of the repository, to hooks that others share.
    Shared(PathBuf),
}

impl Place {
    /// `folder` is where git itself looks for hooks.
    fn of(git: &Git, folder: &Path) -> Self {
        let top = &git.checkout.top;
        let existing = |names: &[&str]| names.iter().map(|name| top.join(name)).find(|path| path.is_file());
        // husky writes `_` anew on each install, and calls the script one folder up.
        let husky = folder.ancestors().take(2).find(|it| it.ends_with(".husky")).map(Path::to_path_buf);
        let is_own = folder.starts_with(top) || git.ask(&["config", "core.hooksPath"]).is_none();
        match husky.or_else(|| Some(top.join(".husky")).filter(|it| it.is_dir())) {
            Some(husky) => Self::Husky(husky.join("pre-commit")),
            None if let Some(config) = existing(&LEFTHOOK) => Self::Lefthook(config),
            None if let Some(config) = existing(&[".pre-commit-config.yaml"])
                && folder.join("pre-commit").exists() =>
            {
                Self::PreCommit(config)
            }
            None if is_own => Self::Git(folder.join("pre-commit")),
            None => Self::Shared(folder.join("pre-commit")),
        }
    }

    /// The command by which a manager puts its own hook in place.
    fn installer(&self) -> Option<&'static str> {
        match self {
            Self::Husky(_) => Some("npx husky"),
            Self::Lefthook(_) => Some("lefthook install"),
            _ => None,
        }
    }

    fn file(&self) -> &Path {
        let (Self::Git(file) | Self::Husky(file) | Self::Lefthook(file) | Self::PreCommit(file) | Self::Shared(file)) =
            self;
        file
    }
}

/// What runs before a commit in one project.
struct BeforeCommit {
    /// The script that git starts.
    hook: PathBuf,
    place: Place,
    /// The option that names a project below its repository's top. Empty for one at the top.
    root_option: String,
}

impl BeforeCommit {
    fn of(project: &Project) -> Result<Self> {
        let git = project.git().context("this is no git checkout")?;
        let folder = git.run(&["rev-parse", "--path-format=absolute", "--git-path", "hooks"])?;
        let folder = normalize(Path::new(folder.trim_end()));
        let (_, way) = checkout(project)?;
        let root_option = if way == "." { String::new() } else { format!(" --root {}", shlex::try_quote(&way)?) };
        Ok(Self { hook: folder.join("pre-commit"), place: Place::of(&git, &folder), root_option })
    }

    fn runs_gate(&self, file: &Path) -> bool {
        let is_of_project = |line: &str| match &*self.root_option {
            "" => !line.contains("--root"),
            option => format!("{line} ").contains(&format!("{option} ")),
        };
        let is_gate = |line: &str| {
            (line.contains("guard gate") && is_of_project(line)) || matches!(line, "- id: guard" | "- id: guard-system")
        };
        text::read(file)
            .is_ok_and(|text| text.lines().map(str::trim).any(|line| !line.starts_with('#') && is_gate(line)))
    }

    /// A manager's file counts once git has a hook to start it.
    fn registration(&self) -> Option<&Path> {
        [&self.hook, self.place.file()].into_iter().find(|file| self.hook.exists() && self.runs_gate(file))
    }
}

/// The file that has the gate run before a commit, if one does.
pub fn registration(project: &Project) -> Option<PathBuf> {
    BeforeCommit::of(project).ok()?.registration().map(Path::to_path_buf)
}

pub fn install(plan: &mut Plan, project: &Project) -> Result<()> {
    let found = BeforeCommit::of(project)?;
    if found.registration().is_some() {
        return Ok(());
    }
    let BeforeCommit { hook, place, root_option } = &found;
    let command = format!("{COMMAND}{root_option}");
    if let Some(step) = place.installer().filter(|_| !hook.exists()) {
        plan.leave_to_user(format!("run `{step}`, since git has no pre-commit hook yet"));
    }
    if found.runs_gate(place.file()) {
        return Ok(());
    }
    // A colleague who has no guard can still commit.
    let line = format!("if command -v guard >/dev/null; then {command} || exit 1; fi");
    let (file, shown) = (place.file(), place.file().display());
    match place {
        Place::Git(_) => {
            let script = format!("#!/bin/sh\n# GUARD_SKIP=1 lets one commit past, and is logged.\n{line}\n");
            // Another hook is never replaced: git has no copy of it.
            create(plan, file, &script, false, &format!("add `{command}` to it"))?;
        }
        Place::Husky(_) => plan.edit(file, |script| Ok(Some(with_line(script.unwrap_or("#!/bin/sh\n"), &line))))?,
        Place::Lefthook(_) => match plan.text(file).and_then(|config| with_lefthook_command(&config, &line)) {
            Some(config) => plan.edit(file, |_| Ok(Some(config)))?,
            None => plan.leave_to_user(format!("add `{command}` to the pre-commit commands in {shown}")),
        },
        Place::PreCommit(_) => plan.leave_to_user(format!(
            "add to {shown} a local hook with `entry: {command}`, `language: system` and `pass_filenames: false`"
        )),
        Place::Shared(_) => plan.leave_to_user(format!(
            "core.hooksPath makes {shown} the hook of other repositories too, so guard left it: add `{command}` to it if all are to be gated"
        )),
    }
    Ok(())
}

/// At the end, so that a formatter has had its turn, but before a line that would never return.
fn with_line(script: &str, line: &str) -> String {
    let mut lines: Vec<&str> = script.trim_end().lines().collect();
    let leaves = |line: &&str| matches!(line.split(' ').next(), Some("exec" | "exit"));
    // husky runs it with `sh -e`, so an earlier failure still counts.
    lines.insert(lines.iter().position(leaves).unwrap_or(lines.len()), line);
    lines.join("\n") + "\n"
}

/// None if its layout is one that a few added lines would not do for.
fn with_lefthook_command(config: &str, run: &str) -> Option<String> {
    let (mut lines, run): (Vec<String>, _) = (config.lines().map(str::to_owned).collect(), serde_json::json!(run));
    let depth = |line: &String| line.len() - line.trim_start().len();
    match lines.iter().position(|line| line.trim_end() == "pre-commit:") {
        None => lines.push(format!("pre-commit:\n  commands:\n    guard:\n      run: {run}")),
        Some(start) => {
            let mut inside = (start + 1..lines.len()).take_while(|at| depth(&lines[*at]) > 0 || lines[*at].is_empty());
            let list = inside.find(|at| matches!(lines[*at].trim(), "commands:" | "jobs:"))?;
            let indent = " ".repeat(depth(lines[list + 1..].iter().find(|line| !line.trim().is_empty())?));
            let head = if lines[list].trim() == "jobs:" { "- name: guard" } else { "guard:" };
            lines.insert(list + 1, format!("{indent}{head}\n{indent}  run: {run}"));
        }
    }
    let edited = lines.join(if config.contains('\r') { "\r\n" } else { "\n" }) + "\n";
    data::parse("yaml", &edited).filter(|parsed| parsed["pre-commit"].to_string().contains(COMMAND)).map(|_| edited)
}
