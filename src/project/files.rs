//! Which files belong to the project.

use std::path::{Path, PathBuf};

use super::kind::INSTALLED;
use super::{Checkout, FileKind, Git, relative_to};

/// The project's files, relative to `root` and sorted: what git tracks or would offer to, else a walk.
pub fn list(root: &Path) -> Vec<String> {
    let mut files = list_with_installed(root, Git::around(root).as_ref());
    files.retain(|path| !FileKind::of(path).is_installed());
    files
}

/// As `list`, with what git sees in folders such as `node_modules`.
pub fn list_with_installed(root: &Path, git: Option<&Git>) -> Vec<String> {
    let listed = git.and_then(|git| git.files().ok()).filter(|files| !files.is_empty());
    let mut files = listed.unwrap_or_else(|| walk(root, root));
    files.sort();
    files.dedup();
    files
}

/// The files below `folder` that no `.gitignore` hides, relative to `root`. Links are not followed.
pub fn walk(root: &Path, folder: &Path) -> Vec<String> {
    ignore::WalkBuilder::new(folder)
        .hidden(false)
        .require_git(false)
        .parents(folder != root)
        .filter_entry(|entry| !INSTALLED.iter().any(|name| entry.file_name() == *name))
        .build()
        .flatten()
        .filter(|entry| entry.file_type().is_some_and(|kind| !kind.is_dir()))
        .map(|entry| relative_to(root, entry.path()).unwrap_or_else(|| entry.path().display().to_string()))
        .collect()
}

/// The folders and the files that no ignore rule hides, in these folders and in those below that `is_entered` takes.
pub fn below(
    root: &Path,
    folders: &[PathBuf],
    is_entered: impl Fn(&Path) -> bool + Send + Sync + 'static,
) -> (Vec<String>, Vec<String>) {
    let is_folder = |entry: &ignore::DirEntry| entry.file_type().is_some_and(|kind| kind.is_dir());
    let mut walk = ignore::WalkBuilder::from_iter(folders);
    let is_checkout = Checkout::around(root).is_some();
    walk.hidden(false).ignore(false).require_git(is_checkout).filter_entry(move |entry| {
        !INSTALLED.iter().any(|name| entry.file_name() == *name) && (!is_folder(entry) || is_entered(entry.path()))
    });
    let (folders, files): (Vec<_>, Vec<_>) = walk.build().flatten().filter(|it| it.depth() > 0).partition(is_folder);
    let spelt = |entries: Vec<ignore::DirEntry>| entries.iter().filter_map(|it| relative_to(root, it.path())).collect();
    (spelt(folders), spelt(files))
}

/// Whether a checkout's `.git` belongs to the owner of `folder`.
pub(super) fn has_same_owner(top: &Path, folder: &Path) -> bool {
    #[cfg(unix)]
    let owner = |path: &Path| path.metadata().ok().map(|found| std::os::unix::fs::MetadataExt::uid(&found));
    #[cfg(not(unix))]
    let owner = |path: &Path| path.exists();
    owner(&top.join(".git")) == owner(folder)
}
