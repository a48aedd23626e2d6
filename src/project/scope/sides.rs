//! Each changed file's text before and after, from a commit, the index or the disk.

use std::collections::BTreeMap;

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::base::has_uncommitted_work;
use crate::parallel;
use crate::project::change::Side;
use crate::project::git::{Difference, Mode, Objects, Stored, Tracked};
use crate::project::text::Unreadable;
use crate::project::{Change, Checkout, FileKind, Git, Project, Text, config, paths};

/// A link is not followed: its target is judged under its own name, or is no part of the project.
pub fn on_disk(project: &Project, path: &str) -> Side {
    let file = project.root.join(path);
    let real = paths::on_disk(&file);
    match real.symlink_metadata() {
        Ok(found) if found.is_symlink() => Err(Unreadable::Link),
        Ok(found) if found.is_dir() && Checkout::at(&real).is_some() => Err(Unreadable::Repository),
        Ok(found) if found.is_dir() && project.tree().is_in_absent_submodule(&file) => Err(Unreadable::AbsentSubmodule),
        Ok(found) if found.is_dir() => Err(Unreadable::Missing),
        _ => project.tree().read(&file),
    }
}

/// Reads what git has stored.
struct Store<'g> {
    project: &'g Project,
    objects: Objects,
    filtered: FxHashSet<String>,
}

impl<'g> Store<'g> {
    /// `commit` is the one whose attributes say which files went through a filter.
    fn of<'p>(
        project: &'g Project,
        git: &Git,
        commit: Option<&str>,
        files: impl Iterator<Item = &'p Difference>,
    ) -> Result<Self> {
        Ok(Self { project, objects: git.objects(), filtered: git.filtered(files.map(|file| &*file.path), commit)? })
    }

    fn side(&mut self, path: &str, stored: Option<&Stored>) -> Side {
        match stored.ok_or(Unreadable::Missing)? {
            Stored { mode: Mode::Link, .. } => Err(Unreadable::Link),
            Stored { mode: Mode::Submodule, .. } => Err(submodule(self.project, path)),
            _ if self.filtered.contains(path) => Err(Unreadable::Filtered),
            Stored { id, .. } => self.objects.read(id),
        }
    }

    /// As `side`, but a file that went through a filter is taken from the disk, where its real text is, unless
    /// it has been `edited` there.
    fn later_side(&mut self, path: &str, stored: Option<&Stored>, edited: &[Difference]) -> Side {
        match self.side(path, stored) {
            Err(Unreadable::Filtered) if edited.iter().all(|file| file.path != path) => {
                on_disk(self.project, path).or(Err(Unreadable::Filtered))
            }
            side => side,
        }
    }
}

fn submodule(project: &Project, path: &str) -> Unreadable {
    Checkout::at(&paths::on_disk(&project.root.join(path)))
        .map_or(Unreadable::AbsentSubmodule, |_| Unreadable::Repository)
}

/// What a commit has for `file`. A config that is a link counts for what it leads to.
fn earlier_side(git: &Git, store: &mut Store, commit: &str, file: &Difference) -> Side {
    match store.side(&file.path, file.old.as_ref()) {
        Err(Unreadable::Link) if config::FILE_NAMES.contains(&FileKind::of(&file.path).name()) => git
            .texts_at(commit, &[&file.path])
            .ok()
            .and_then(|mut texts| texts.pop())
            .unwrap_or(Err(Unreadable::NotInClone)),
        side => side,
    }
}

/// Every file on the disk that differs from a commit: untracked ones too, and those that git is told to overlook.
pub fn changed_on_disk(project: &Project, git: &Git, commit: &str) -> Result<Vec<Difference>> {
    // Each walks the whole tree or index, so they run side by side.
    let (tracked, others) = std::thread::scope(|threads| {
        let others = threads.spawn(|| anyhow::Ok((git.untracked()?, git.unusual_rows()?)));
        (git.differences(&[commit]), others.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    });
    let mut found: BTreeMap<String, Difference> = tracked?.into_iter().map(|file| (file.path.clone(), file)).collect();
    let (untracked, unusual) = others?;
    let mut objects = git.objects();
    let mut has_hidden_change = |row: &Tracked| match row.stored.mode {
        Mode::Submodule => {
            let folder = project.root.join(&row.path);
            let inner = Git::around(&folder).filter(|inner| inner.checkout.top == folder);
            inner.is_some_and(|inner| has_uncommitted_work(&inner).unwrap_or(true))
        }
        Mode::File if row.is_skipped && !paths::on_disk(&project.root.join(&row.path)).exists() => false,
        Mode::File => (row.is_skipped || row.is_assumed) && objects.read(&row.stored.id) != on_disk(project, &row.path),
        Mode::Link => false,
    };
    for Tracked { path, stored, .. } in unusual.into_iter().filter(|row| has_hidden_change(row)) {
        found.entry(path.clone()).or_insert(Difference { path, old: Some(stored.clone()), new: Some(stored) });
    }
    for path in untracked.into_iter().filter(|path| !FileKind::of(path).is_installed()) {
        found.entry(path.clone()).or_insert(Difference { path, old: None, new: None });
    }
    Ok(found.into_values().collect())
}

pub fn to_disk(project: &Project, git: &Git, commit: &str) -> Result<Change> {
    let files = changed_on_disk(project, git, commit)?;
    let mut store = Store::of(project, git, Some(commit), files.iter().filter(|file| file.old.is_some()))?;
    let before: Vec<Side> = files.iter().map(|file| earlier_side(git, &mut store, commit, file)).collect();
    // Where a folder has become a link, its old files are gone, though their paths still lead somewhere.
    let is_behind_link =
        |path: &str| path.match_indices('/').any(|(end, _)| project.root.join(&path[..end]).is_symlink());
    let after = parallel::map(&files, |file| match &file.new {
        Some(Stored { mode: Mode::Submodule, .. }) => Err(submodule(project, &file.path)),
        None if file.old.is_some() && is_behind_link(&file.path) => Err(Unreadable::Missing),
        _ => on_disk(project, &file.path),
    });
    Ok(Change::of_sides(
        files.into_iter().zip(before).zip(after).map(|((file, before), after)| (file.path, before, after)),
    ))
}

pub fn to_index(project: &Project, git: &Git) -> Result<Change> {
    let unstaged = git.differences(&[])?;
    let mut change = of_stored(project, git, "HEAD", git.differences(&["--cached"])?, &unstaged)?;
    let untracked = git.untracked()?.into_iter().map(|path| Difference { path, old: None, new: None });
    change.surroundings = hidden(project, git, unstaged.into_iter().chain(untracked).collect())?;
    Ok(change)
}

/// The change from one commit to another, in the files that `is_wanted` picks.
pub fn between(project: &Project, git: &Git, base: &str, head: &str, is_wanted: fn(&str) -> bool) -> Result<Change> {
    let mut files = git.differences(&[base, head])?;
    files.retain(|file| is_wanted(&file.path));
    of_stored(project, git, base, files, &[])
}

/// As `between`, with the rest of the project seen as it is at `head` too.
pub fn with_surroundings(project: &Project, git: &Git, base: &str, head: &str) -> Result<Change> {
    let edited = changed_on_disk(project, git, head)?;
    let change = of_stored(project, git, base, git.differences(&[base, head])?, &edited)?;
    Ok(Change { surroundings: hidden(project, git, edited)?, ..change })
}

fn of_stored(
    project: &Project,
    git: &Git,
    base: &str,
    files: Vec<Difference>,
    edited: &[Difference],
) -> Result<Change> {
    let mut earlier = Store::of(project, git, Some(base), files.iter().filter(|file| file.old.is_some()))?;
    let mut later = Store::of(project, git, None, files.iter())?;
    Ok(Change::of_sides(files.into_iter().map(|file| {
        let before = earlier_side(git, &mut earlier, base, &file);
        let after = later.later_side(&file.path, file.new.as_ref(), edited);
        (file.path, before, after)
    })))
}

/// The stored text of files whose text on the disk must not be seen.
fn hidden(project: &Project, git: &Git, files: Vec<Difference>) -> Result<Vec<(String, Option<Text>)>> {
    let mut store = Store::of(project, git, None, files.iter().filter(|file| file.old.is_some()))?;
    let is_file =
        |file: &Difference| !FileKind::of(&file.path).is_installed() && !project.root.join(&file.path).is_dir();
    let stored = |file: Difference| match store.side(&file.path, file.old.as_ref()) {
        Ok(text) => Some((file.path, Some(text))),
        Err(Unreadable::Missing) => Some((file.path, None)),
        // It is there, and the disk's text is the nearest that can be had.
        Err(_) => None,
    };
    Ok(files.into_iter().filter(is_file).filter_map(stored).collect())
}
