//! The project under check: its root, config, files and git history.

pub mod change;
pub mod config;
pub mod files;
mod generated;
pub mod git;
mod kind;
mod languages;
pub mod near;
pub mod state;
pub mod text;
mod tree;

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};

pub use change::{Change, FileChange};
pub use config::Config;
pub use git::Git;
pub use kind::{FileKind, Medium, TestRole};
pub use languages::Lang;
pub use text::{Lines, Text};
pub use tree::Tree;

#[derive(Debug, Clone)]
pub struct Project {
    /// Absolute, with links resolved.
    pub root: PathBuf,
    pub config: Config,
}

impl Project {
    /// The project whose root is exactly `root`.
    pub fn open(root: &Path, config_file: Option<&Path>) -> Result<Self> {
        let root = Self::unconfigured(root)?.root;
        Ok(Self { config: Config::load(&root, config_file)?, root })
    }

    /// As `open`, with the default config.
    pub fn unconfigured(root: &Path) -> Result<Self> {
        let root = dunce::canonicalize(root).with_context(|| format!("cannot open the root {}", root.display()))?;
        ensure!(root.is_dir(), "the root {} is not a folder", root.display());
        Ok(Self { root, config: Config::default() })
    }

    /// The project around `folder`.
    pub fn discover(folder: &Path, config_file: Option<&Path>) -> Result<Self> {
        Self::open(Self::root_above(folder).unwrap_or(folder), config_file)
    }

    /// The nearest folder at or above `folder` that holds a guard config or a git checkout.
    pub fn root_above(folder: &Path) -> Option<&Path> {
        folder.ancestors().find(|dir| [".git"].iter().chain(&config::FILE_NAMES).any(|name| dir.join(name).exists()))
    }

    pub fn git(&self) -> Option<Git> {
        Git::around(&self.root)
    }

    /// The files as they are on disk.
    pub fn tree(&self) -> Tree {
        Tree::new(&self.root)
    }

    /// `path` as reports give it: relative to the root, with `/`. The file need not exist. None outside the root.
    pub fn relative(&self, path: &Path) -> Option<String> {
        let path = normalize(&self.root.join(path));
        relative_to(&self.root, &path).or_else(|| {
            // The root has its links resolved; a client's path to it may not.
            let (existing, real) = path.ancestors().find_map(|dir| Some((dir, dunce::canonicalize(dir).ok()?)))?;
            relative_to(&self.root, &real.join(path.strip_prefix(existing).ok()?))
        })
    }
}

pub fn relative_to(root: &Path, path: &Path) -> Option<String> {
    let parts: Vec<_> = path.strip_prefix(root).ok()?.iter().map(|part| part.to_string_lossy()).collect();
    Some(parts.join("/"))
}

/// Resolves `.` and `..` without touching the disk.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(normal.pop()),
            part => normal.push(part),
        }
    }
    normal
}
