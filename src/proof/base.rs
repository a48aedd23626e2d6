//! The edits that take a change's code back to the base, and leave its tests.

use std::collections::BTreeSet;

use anyhow::Result;

use super::copy::{Content, Edits};
use super::inline_tests;
use crate::evidence::layout::is_leftover;
use crate::project::git::{Difference, Mode, Stored};
use crate::project::{Change, FileChange, FileKind, Git, Lang, Project, TestRole, paths, scope};
use crate::table::section;

const TABLE: &str = include_str!("../../config/proof.txt");

#[derive(Default)]
pub struct Reversal {
    pub code: Edits,
    /// Manifests and the settings of runners. The new tests may need them as they are, so they stay.
    pub settings: Edits,
    /// As `code`, but with no test of a module that is new. None if there is no such test.
    pub without_new_modules: Option<Edits>,
    /// The files of tests that the change adds or alters, and the other source files that stay with them.
    pub suites: Vec<String>,
    pub helpers: Vec<String>,
    /// Changed files whose earlier content cannot be had.
    pub left: Vec<String>,
    pub has_tests: bool,
    pub is_empty: bool,
}

impl Reversal {
    /// `scripts` are the files that the command runs, which belong to the tests whatever their names.
    pub fn of(project: &Project, git: &Git, base: &str, change: &Change, scripts: &[String]) -> Result<Self> {
        let mut files = scope::changed_on_disk(project, git, base)?;
        files.retain(|file| file.old.is_some() || !is_clutter(project, &file.path));
        let filtered =
            git.filtered(files.iter().filter(|file| file.old.is_some()).map(|file| &*file.path), Some(base))?;
        let (mut reversal, mut objects) = (Self { is_empty: files.is_empty(), ..Self::default() }, git.objects());
        let mut kept = BTreeSet::new();
        for Difference { path, old, new } in files {
            let kind = FileKind::of(&path);
            if is_for_tests(kind, &path) || scripts.contains(&path) {
                reversal.has_tests = true;
                if Lang::of_path(&path).is_some() && project.root.join(&path).is_file() {
                    let is_suite = kind.test_role() == Some(TestRole::Suite);
                    if is_suite { &mut reversal.suites } else { &mut reversal.helpers }.push(path.clone());
                }
                kept.insert(path);
                continue;
            }
            let content = match (&old, &new) {
                (Some(Stored { mode: Mode::Submodule, .. }), _) | (_, Some(Stored { mode: Mode::Submodule, .. })) => {
                    None
                }
                _ if filtered.contains(&path) => None,
                (Some(Stored { mode: Mode::Link, id }), _) => {
                    objects.bytes(id).ok().map(|to| Content::Link(paths::spelt(&to)))
                }
                (Some(Stored { id, .. }), _) => objects.bytes(id).ok().map(Content::File),
                (None, _) => Some(Content::Absent),
            };
            match content {
                Some(content) if is_setting(kind) => drop(reversal.settings.insert(path, content)),
                Some(content) => drop(reversal.code.insert(path, content)),
                None if kind.is_documentation() => {}
                None => reversal.left.push(path),
            }
        }
        reversal.left.extend(outside_root(git, base)?);
        reversal.keep_inline_tests(change, kept);
        Ok(reversal)
    }

    /// Gives the base's code the tests that stand beside it now. `kept` are the files of tests, which stay whole.
    fn keep_inline_tests(&mut self, change: &Change, kept: BTreeSet<String>) {
        let is_taken_back = |file: &&FileChange| file.after.is_some() && self.code.contains_key(&file.old_path);
        let files: Vec<&FileChange> = change.files.iter().filter(is_taken_back).collect();
        let has_own_tests =
            |file: &&&FileChange| file.before.is_none() && inline_tests::are_in(&file.path, file.text());
        let new_modules: BTreeSet<String> = files.iter().filter(has_own_tests).map(|file| file.path.clone()).collect();
        let merged = |kept: &BTreeSet<String>, takes_new: bool| {
            let mut edits = self.code.clone();
            for file in files.iter().filter(|file| takes_new || file.before.is_some()) {
                let before = file.before.as_deref().unwrap_or_default();
                match inline_tests::on_base(&file.old_path, before, file.text(), kept) {
                    Some(text) if text.trim_end() == file.text().trim_end() && file.path == file.old_path => {
                        edits.remove(&file.path)
                    }
                    Some(text) => edits.insert(file.old_path.clone(), Content::File(text.into())),
                    None => None,
                };
            }
            edits
        };
        // A new module whose tests stay must still be declared, and so must the new modules above it.
        let code = merged(&(&kept | &new_modules), true);
        self.without_new_modules = (!new_modules.is_empty()).then(|| merged(&kept, false));
        self.has_tests |= code != self.code;
        self.code = code;
    }

    /// The files taken back that tests can be expected to load.
    pub fn shipped(&self) -> impl Iterator<Item = &str> {
        let is_shipped = |path: &&String| !FileKind::of(path).is_documentation() && FileKind::of(path).ships();
        let has_source = self.code.keys().filter(is_shipped).any(|path| Lang::of_path(path).is_some());
        // Beside source files, a workflow or an editor's settings would only bring in packages that nothing tests.
        self.code
            .keys()
            .filter(is_shipped)
            .filter(move |path| !has_source || Lang::of_path(path).is_some())
            .map(String::as_str)
    }
}

/// The changed source files in the rest of the checkout, which the copy has as they are now.
fn outside_root(git: &Git, base: &str) -> Result<Vec<String>> {
    let Some(whole) = Git::around(&git.checkout.top).filter(|_| !git.prefix().is_empty()) else {
        return Ok(Vec::new());
    };
    let is_outside =
        |path: &String| !path.starts_with(git.prefix()) && Lang::of_path(path).is_some() && FileKind::of(path).ships();
    Ok(whole.differing(&[base])?.into_iter().filter(is_outside).collect())
}

/// An untracked file that is no part of anyone's work.
fn is_clutter(project: &Project, path: &str) -> bool {
    let file = project.root.join(path);
    let mut above = file.ancestors().take_while(|folder| *folder != project.root);
    is_leftover(path) || file.is_dir() || above.any(super::mirror::is_environment)
}

/// Whether a list of `config/proof.txt` has this name.
pub fn is_listed(name: &str, list: &str) -> bool {
    let fits = |entry: &str| entry.strip_suffix('*').map_or(entry == name, |start| name.starts_with(start));
    listed_in(list).flat_map(str::split_whitespace).any(fits)
}

pub fn listed_in(list: &str) -> impl Iterator<Item = &'static str> {
    section(TABLE, list)
}

fn is_for_tests(kind: FileKind, path: &str) -> bool {
    kind.is_test() || kind.is_snapshot() || path.split('/').any(|part| is_listed(part, "test helpers"))
}

pub fn is_setting(kind: FileKind) -> bool {
    kind.steers_imports() || kind.is_requirements() || is_listed(kind.name(), "settings")
}
