//! Which files belong to the project.

use std::path::Path;

use super::kind::INSTALLED;
use super::{FileKind, Git, relative_to};

/// The project's files, relative to `root` and sorted: what git tracks or would offer to, else a walk.
pub fn list(root: &Path) -> Vec<String> {
    let listed = Git::around(root).and_then(|git| git.files().ok()).filter(|files| !files.is_empty());
    let mut files = listed.unwrap_or_else(|| walk(root, root));
    files.retain(|path| !FileKind::of(path).is_installed());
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

pub fn not_authored(path: &str, text: &str) -> Option<&'static str> {
    if FileKind::of(path).is_vendored() {
        return Some("vendored");
    }
    (super::generated::is_generated(path, text) || super::generated::is_bundle(path, text)).then_some("generated")
}
