//! Edits to the user's files, gathered first so that a dry run and a real one cannot differ.

use std::collections::BTreeMap;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use imara_diff::{Algorithm, BasicLineDiffPrinter, Diff, InternedInput, UnifiedDiffConfig};
use serde::Serialize;

use crate::audit::sha256;
use crate::project::{IgnoreRules, relative_to, state};
use crate::report::text::listed;
use crate::run::platform;

#[derive(Default)]
pub struct Plan {
    /// Each file's text on disk, and its planned text. None is no file.
    files: BTreeMap<PathBuf, (Option<String>, Option<String>)>,
    /// The project or home that guard is being taken out of.
    undoing: Option<PathBuf>,
    /// What only the user can do.
    pub left_to_do: Vec<String>,
}

#[derive(Serialize)]
pub struct Step {
    pub path: PathBuf,
    /// "create", "update" or "remove".
    pub action: &'static str,
    pub diff: String,
}

impl Plan {
    /// Passes a file's planned text through `edit`. A byte-order mark is kept out of its way.
    pub fn edit(&mut self, path: &Path, edit: impl FnOnce(Option<&str>) -> Result<Option<String>>) -> Result<()> {
        let context = || format!("{} was left as it is", path.display());
        let (before, planned) = match self.files.remove(path) {
            Some(file) => file,
            None => read(path).map(|text| (text.clone(), text)).with_context(context)?,
        };
        let mark = if planned.as_ref().is_some_and(|text| text.starts_with('\u{feff}')) { "\u{feff}" } else { "" };
        let after = edit(planned.as_deref().map(|text| &text[mark.len()..])).with_context(context)?;
        self.files.insert(path.to_path_buf(), (before, after.map(|text| format!("{mark}{text}"))));
        Ok(())
    }

    /// A file's text once the plan is carried out.
    pub(super) fn text(&self, path: &Path) -> Option<String> {
        self.files.get(path).map_or_else(|| read(path).ok()?, |(_, planned)| planned.clone())
    }

    pub fn leave_to_user(&mut self, step: String) {
        if !self.left_to_do.contains(&step) {
            self.left_to_do.push(step);
        }
    }

    /// Where a file is still as guard left it, plans to put back the very bytes that guard found.
    pub(super) fn restore_originals(&mut self, base: &Path, is_all_undone: bool) {
        self.undoing = Some(base.to_path_buf());
        if !is_all_undone {
            return;
        }
        for (path, (before, after)) in self.files.iter_mut().filter(|(_, (before, after))| before != after) {
            if let Some(original) = before.as_deref().and_then(|text| original(path, text)) {
                *after = Some(original);
            }
        }
    }

    fn changes(&self) -> impl Iterator<Item = (&PathBuf, Option<&str>, Option<&str>)> {
        let all = self.files.iter().map(|(path, (before, after))| (path, before.as_deref(), after.as_deref()));
        all.filter(|(_, before, after)| before != after)
    }

    pub fn steps(&self) -> Vec<Step> {
        let step = |(path, before, after): (&PathBuf, Option<&str>, Option<&str>)| {
            let action = if before.is_none() { "create" } else { after.map_or("remove", |_| "update") };
            let input = InternedInput::new(before.unwrap_or_default(), after.unwrap_or_default());
            let (printer, mut layout) = (BasicLineDiffPrinter(&input.interner), UnifiedDiffConfig::default());
            layout.context_len(0);
            let diff = Diff::compute(Algorithm::Myers, &input).unified_diff(&printer, layout, &input).to_string();
            Step { path: path.clone(), action, diff }
        };
        self.changes().map(step).collect()
    }

    /// Tells the user of what is planned below `root` and that git ignores, since others will not get it.
    pub fn warn_of_ignored(&mut self, root: &Path) {
        let written =
            self.changes().filter(|(.., after)| after.is_some()).filter_map(|(path, ..)| relative_to(root, path));
        let rules = IgnoreRules::around(root);
        let mut ignored: Vec<String> = written.filter(|path| !path.starts_with(".git/") && rules.hide(path)).collect();
        ignored.retain(|path| !path.contains("/references/"));
        if !ignored.is_empty() {
            self.leave_to_user(ignored_by_git(&ignored));
        }
    }

    pub fn apply(&self) -> Result<()> {
        for (path, before, after) in self.changes() {
            write(path, after).with_context(|| format!("cannot write {}", path.display()))?;
            if before.is_none() && after.is_some_and(|text| text.starts_with("#!")) {
                platform::make_executable(path)?;
            }
            // Folders that held nothing else go too.
            let is_below =
                |folder: &Path| self.undoing.as_ref().is_some_and(|base| folder.starts_with(base) && folder != base);
            let emptied = path.ancestors().skip(1).take_while(|folder| after.is_none() && is_below(folder));
            emptied.take_while(|folder| std::fs::remove_dir(folder).is_ok()).for_each(drop);
            if let Some(before) = before {
                let first = original(path, before);
                // Both are a courtesy: without the copy, uninstalling still takes guard's lines out.
                let _ = copy_path(path, before).map(std::fs::remove_file);
                let is_users_own =
                    first.is_some() || !before.split(|c: char| !c.is_alphanumeric()).any(|word| word == "guard");
                if let Some(after) = after.filter(|_| self.undoing.is_none() && is_users_own) {
                    let _ = keep_original(path, after, first.as_deref().unwrap_or(before));
                }
            }
        }
        Ok(())
    }
}

pub(super) fn ignored_by_git(paths: &[String]) -> String {
    format!(
        "git ignores {}, so no other checkout gets that: change .gitignore, or run `guard init` in each",
        listed(paths)
    )
}

pub(super) fn read(path: &Path) -> Result<Option<String>> {
    match path.metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        found => {
            ensure!(found?.is_file(), "it is not a regular file");
            Ok(Some(std::fs::read_to_string(path)?))
        }
    }
}

fn write(path: &Path, text: Option<&str>) -> std::io::Result<()> {
    let Some(text) = text else { return std::fs::remove_file(path) };
    path.parent().map(std::fs::create_dir_all).transpose()?;
    // Settings are often links into a repository of dotfiles, and must stay so.
    state::write_atomically(&dunce::canonicalize(path).unwrap_or_else(|_| path.to_path_buf()), text.as_bytes())
}

/// Where the text from before guard's edits is kept, for a file that guard left as `text`.
fn copy_path(path: &Path, text: &str) -> Option<PathBuf> {
    Some(state::user_cache()?.join("originals").join(sha256(format!("{}\0{text}", path.display()))))
}

fn original(path: &Path, text: &str) -> Option<String> {
    read(&copy_path(path, text)?).ok()?
}

fn keep_original(path: &Path, text: &str, original: &str) -> Option<()> {
    let copy = copy_path(path, text)?;
    std::fs::create_dir_all(copy.parent()?).ok()?;
    let mut file = platform::private_file().write(true).create(true).truncate(true).open(&copy).ok()?;
    file.write_all(original.as_bytes()).inspect_err(|_| drop(std::fs::remove_file(&copy))).ok()
}
