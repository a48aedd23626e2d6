//! The project's files at one moment: the disk, with some files replaced in memory.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::text::{self, Text, Unreadable};
use super::{files, relative_to};

/// Paths are absolute, and may lie outside the root, as libraries do.
#[derive(Debug, Clone)]
pub struct Tree {
    root: PathBuf,
    /// None is a file that does not exist at this moment.
    replaced: BTreeMap<PathBuf, Option<Text>>,
    on_disk: Arc<OnceLock<Vec<String>>>,
}

impl Tree {
    pub fn new(root: &Path) -> Self {
        Self { root: root.to_path_buf(), replaced: BTreeMap::new(), on_disk: Arc::default() }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Gives a file other content, or removes it. `path` may be relative to the root.
    pub fn replace(&mut self, path: &str, text: Option<Text>) {
        self.replaced.insert(self.root.join(path), text);
    }

    pub fn is_replaced(&self, path: &Path) -> bool {
        self.replaced.contains_key(path)
    }

    pub fn read(&self, path: &Path) -> Result<Text, Unreadable> {
        match self.replaced.get(path) {
            Some(text) => text.clone().ok_or(Unreadable::Missing),
            None => text::read(path),
        }
    }

    pub fn is_file(&self, path: &Path) -> bool {
        self.replaced.get(path).map_or_else(|| path.is_file(), Option::is_some)
    }

    pub fn is_dir(&self, path: &Path) -> bool {
        let mut below = self.replaced_below(path).peekable();
        if below.peek().is_none() {
            return path.is_dir();
        }
        below.any(|(_, text)| text.is_some()) || !self.entries(path).is_empty()
    }

    /// The files and folders directly in `folder`, sorted.
    pub fn entries(&self, folder: &Path) -> Vec<PathBuf> {
        let on_disk = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let is_gone = |path: &PathBuf| {
            matches!(self.replaced.get(path), Some(None))
                || (self.replaced_below(path).next().is_some() && !self.is_dir(path))
        };
        let in_memory = self
            .replaced_below(folder)
            .filter(|(_, text)| text.is_some())
            .filter_map(|(path, _)| Some(folder.join(path.strip_prefix(folder).ok()?.iter().next()?)));
        let mut entries: Vec<PathBuf> = on_disk.filter(|path| !is_gone(path)).chain(in_memory).collect();
        entries.sort();
        entries.dedup();
        entries
    }

    /// Every file that git would see, relative to the root and sorted. The first call walks the whole tree.
    pub fn files(&self) -> Vec<String> {
        let mut all = self.on_disk.get_or_init(|| files::list(&self.root)).clone();
        if !self.replaced.is_empty() {
            let (present, gone): (Vec<_>, Vec<_>) = self.replaced.iter().partition(|(_, text)| text.is_some());
            let relative = |(path, _): (&PathBuf, _)| relative_to(&self.root, path);
            let gone: rustc_hash::FxHashSet<String> = gone.into_iter().filter_map(relative).collect();
            all.retain(|path| !gone.contains(path));
            all.extend(present.into_iter().filter_map(relative));
            all.sort();
            all.dedup();
        }
        all
    }

    fn replaced_below<'t>(&'t self, folder: &'t Path) -> impl Iterator<Item = (&'t PathBuf, &'t Option<Text>)> {
        use std::ops::Bound::{Excluded, Unbounded};
        self.replaced
            .range::<Path, _>((Excluded(folder), Unbounded))
            .take_while(move |(path, _)| path.starts_with(folder))
    }
}
