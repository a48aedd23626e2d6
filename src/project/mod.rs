//! The project under check: its root, config, files and git history.

pub mod attributes;
pub mod change;
pub mod config;
pub mod environment;
pub mod files;
mod generated;
pub mod git;
mod ignore_rules;
mod kind;
mod languages;
pub mod near;
pub mod paths;
mod renames;
pub mod scope;
pub mod state;
pub mod text;
mod tree;
pub mod workspace;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use crate::report::{FileOutcome, Gap, LeftOut};
use attributes::Attributes;
pub use change::{Change, FileChange, Unread};
pub use config::Config;
pub use git::{Checkout, Git};
pub use ignore_rules::IgnoreRules;
pub use kind::{FileKind, Medium, TestRole};
pub use languages::Lang;
pub use paths::{normalize, relative_to};
use text::Unreadable;
pub use text::{Lines, Text};
pub use tree::Tree;
pub use workspace::Workspace;

#[derive(Debug, Clone)]
pub struct Project {
    /// Absolute, with links resolved.
    pub root: PathBuf,
    pub config: Config,
    on_disk: Tree,
    attributes: Arc<Attributes>,
}

impl Project {
    /// The project whose root is exactly `root`.
    pub fn open(root: &Path, config_file: Option<&Path>) -> Result<Self> {
        let project = Self::unconfigured(root)?;
        Ok(Self { config: Config::load(&project.root, config_file)?, ..project })
    }

    /// As `open`, with the default config.
    pub fn unconfigured(root: &Path) -> Result<Self> {
        let root = dunce::canonicalize(root).with_context(|| format!("cannot open the root {}", root.display()))?;
        ensure!(root.is_dir(), "the root {} is not a folder", root.display());
        Ok(Self::absent(&root))
    }

    /// With no look at the disk, for a project that may be on another machine.
    pub fn absent(root: &Path) -> Self {
        let on_disk = Tree::new(root);
        Self {
            root: root.into(),
            config: Config::default(),
            attributes: Arc::new(Attributes::of(on_disk.clone())),
            on_disk,
        }
    }

    /// Whether a file is in a submodule, or in another checkout below the root.
    pub fn is_in_inner_checkout(&self, path: &str) -> bool {
        Checkout::around(&self.root.join(path)).is_some_and(|it| it.top.starts_with(&self.root) && it.top != self.root)
    }

    pub fn with_config(&self, config: Config) -> Self {
        Self { config, ..self.clone() }
    }

    /// The same project, but with the `.gitattributes` files of another moment.
    pub fn with_attributes_of(&self, tree: &Tree) -> Self {
        Self { attributes: Arc::new(Attributes::of(tree.clone())), ..self.clone() }
    }

    /// The same project, but with the `.gitattributes` files of a commit.
    pub fn with_attributes_at(&self, commit: &str) -> Result<Self> {
        Ok(Self { attributes: Arc::new(Attributes::at(self.tree(), commit)?), ..self.clone() })
    }

    /// With nothing remembered about the disk, which may have changed since.
    pub fn afresh(&self) -> Self {
        let on_disk = Tree::new(&self.root);
        Self { on_disk: on_disk.clone(), ..self.with_attributes_of(&on_disk) }
    }

    pub fn is_declared_generated(&self, path: &str) -> bool {
        self.attributes.is_generated(path) == Some(true)
    }

    /// Why a file is not judged, though it is read for what it defines.
    pub fn left_out(&self, path: &str, text: &str) -> Option<LeftOut> {
        let kind = FileKind::of(path);
        Some(match () {
            () if self.config.ignores(path) => LeftOut::Ignored,
            () if kind.is_vendored() => LeftOut::Vendored,
            () if kind.is_never_built() => LeftOut::TestInput,
            // Qt keeps its translations in `.ts` files.
            () if Lang::of_path(path) == Some(Lang::TypeScript) && is_xml(text) => LeftOut::Xml,
            () if Lang::is_misnamed(path, text) => LeftOut::OtherInterpreter,
            () if text.starts_with("version https://git-lfs.github.com/spec/") => LeftOut::LfsPointer,
            () => match self.attributes.is_generated(path) {
                Some(true) => LeftOut::Generated,
                None if generated::is_generated(path, text) => LeftOut::Generated,
                None if generated::is_bundle(path, text) => LeftOut::Bundle,
                _ => return kind.is_installed().then_some(LeftOut::Installed),
            },
        })
    }

    /// The project around `folder`.
    pub fn discover(folder: &Path, config_file: Option<&Path>) -> Result<Self> {
        Self::open(Self::root_above(folder).unwrap_or(folder), config_file)
    }

    /// The nearest folder at or above `folder` that holds a guard config or a git checkout.
    pub fn root_above(folder: &Path) -> Option<&Path> {
        let has_config = |dir: &Path| config::FILE_NAMES.iter().any(|name| dir.join(name).exists());
        // Git refuses another user's checkout unless it is told to trust it.
        let is_top = |dir: &Path| {
            Checkout::at(dir).is_some()
                && (dir == folder
                    || files::has_same_owner(dir, folder)
                    || Git::around(dir).is_some_and(|git| git.head().is_ok()))
        };
        Checkout::searched(folder).find(|dir| has_config(dir) || is_top(dir))
    }

    /// What becomes of a file that has no text. An image needs no word.
    pub fn outcome_without_text(&self, path: &str, cause: &Unreadable) -> Option<FileOutcome> {
        let kind = FileKind::of(path);
        let is_source =
            Lang::of_path(path).is_some() || (kind.medium("") == Some(Medium::Document) && !path.ends_with(".txt"));
        let is_read =
            is_source || kind.medium("").is_some() || kind.is_manifest() || config::FILE_NAMES.contains(&kind.name());
        let left_out = || FileOutcome::LeftOut(self.left_out(path, "").unwrap_or(LeftOut::NoText(cause.to_string())));
        Some(match cause {
            Unreadable::Missing => return None,
            Unreadable::Repository => left_out(),
            _ if self.config.ignores(path) => return is_read.then(left_out),
            Unreadable::AbsentSubmodule => FileOutcome::Partial(Gap::Standing, cause.to_string()),
            Unreadable::Link | Unreadable::Installed | Unreadable::OutsideCone => {
                return (is_read || Lang::may_be_source(path)).then(left_out);
            }
            // It may have been a script.
            Unreadable::NotInClone if Lang::may_be_source(path) && self.left_out(path, "").is_none() => {
                FileOutcome::refused(cause)
            }
            Unreadable::Binary
            | Unreadable::Filtered
            | Unreadable::NotInClone
            | Unreadable::Lost
            | Unreadable::Special
                if !is_read =>
            {
                return None;
            }
            _ if self.left_out(path, "").is_some() || kind.test_role() == Some(TestRole::Input) => left_out(),
            Unreadable::Filtered | Unreadable::Lost => {
                FileOutcome::Partial(Gap::Added, format!("a text to compare is not at hand: {cause}"))
            }
            Unreadable::NotInClone => FileOutcome::refused(cause),
            // Tests of a decoder keep such files among them.
            Unreadable::Binary if kind.test_role() == Some(TestRole::Support) => left_out(),
            _ if is_source => FileOutcome::refused(cause),
            _ => left_out(),
        })
    }

    pub fn git(&self) -> Option<Git> {
        self.on_disk.git().cloned()
    }

    /// The files as they are on disk.
    pub fn tree(&self) -> Tree {
        self.on_disk.clone()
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

fn is_xml(text: &str) -> bool {
    ["<?xml", "<!DOCTYPE", "<TS "].iter().any(|start| text.trim_start().starts_with(start))
}
