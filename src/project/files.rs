//! Which files belong to the project.

use std::path::Path;

use super::kind::INSTALLED;
use super::{FileKind, Git, relative_to};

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

/// Whether a checkout's `.git` belongs to the owner of `folder`.
pub(super) fn has_same_owner(top: &Path, folder: &Path) -> bool {
    #[cfg(unix)]
    let owner = |path: &Path| path.metadata().ok().map(|found| std::os::unix::fs::MetadataExt::uid(&found));
    #[cfg(not(unix))]
    let owner = |path: &Path| path.exists();
    owner(&top.join(".git")) == owner(folder)
}
