//! The project's files at one moment: the disk, with some files replaced in memory.

use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Unbounded};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::git::{Mode, Objects};
use super::paths::on_disk;
use super::text::{self, Text, Unreadable};
use super::{FileKind, Git, files, relative_to};

/// Paths are absolute, and may lie outside the root, as libraries do. What a sparse checkout keeps off the disk is
/// here too.
#[derive(Debug, Clone)]
pub struct Tree {
    root: PathBuf,
    /// None is a file that does not exist at this moment.
    replaced: BTreeMap<PathBuf, Option<Text>>,
    /// Folders that are there at this moment, with content that is not known.
    hidden: Vec<PathBuf>,
    disk: Arc<Disk>,
}

/// What is found out about the disk when it is first asked, and holds for every moment.
#[derive(Debug, Default)]
struct Disk {
    git: OnceLock<Option<Git>>,
    files: OnceLock<Vec<String>>,
    /// Each with the id of its object.
    outside_cone: OnceLock<BTreeMap<PathBuf, String>>,
    objects: OnceLock<Mutex<Objects>>,
    absent_submodules: OnceLock<Vec<PathBuf>>,
}

impl Tree {
    pub fn new(root: &Path) -> Self {
        Self { root: root.to_path_buf(), replaced: BTreeMap::new(), hidden: Vec::new(), disk: Arc::default() }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub(super) fn git(&self) -> Option<&Git> {
        self.disk.git.get_or_init(|| Git::around(&self.root)).as_ref()
    }

    /// The top of the checkout, which may lie above the root. Outside git, the root.
    pub fn top(&self) -> &Path {
        self.git().map_or(&self.root, |git| &git.checkout.top)
    }

    fn outside_cone(&self) -> &BTreeMap<PathBuf, String> {
        self.disk.outside_cone.get_or_init(|| {
            let whole = self.git().filter(|git| git.checkout.may_be_sparse()).and_then(|_| Git::around(self.top()));
            let rows = whole.and_then(|git| git.unusual_rows().ok()).into_iter().flatten();
            let skipped = rows.filter(|row| row.is_skipped && row.stored.mode == Mode::File);
            skipped.map(|row| (self.top().join(row.path), row.stored.id)).collect()
        })
    }

    /// The id of the object that stands for a file which a sparse checkout keeps off the disk.
    pub fn id_outside_cone(&self, path: &Path) -> Option<&str> {
        let id = self.outside_cone().get(path).filter(|_| !self.is_replaced(path) && !on_disk(path).exists());
        id.map(String::as_str)
    }

    /// Whether a path lies in a submodule that is not checked out, so that nothing is known of what is there.
    pub fn is_in_absent_submodule(&self, path: &Path) -> bool {
        let list = || self.git().map(|git| git.checkout.absent_submodules()).unwrap_or_default();
        self.disk.absent_submodules.get_or_init(list).iter().chain(&self.hidden).any(|folder| path.starts_with(folder))
    }

    /// Makes a folder count as a submodule that is not checked out.
    pub fn hide_folder(&mut self, path: &str) {
        self.hidden.push(self.root.join(path));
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
            None => match (self.id_outside_cone(path), self.git()) {
                (Some(id), Some(git)) => {
                    let objects = self.disk.objects.get_or_init(|| Mutex::new(git.objects()));
                    objects.lock().unwrap_or_else(PoisonError::into_inner).read(id)
                }
                _ => text::read(path),
            },
        }
    }

    pub fn is_file(&self, path: &Path) -> bool {
        self.replaced
            .get(path)
            .map_or_else(|| on_disk(path).is_file() || self.outside_cone().contains_key(path), Option::is_some)
    }

    pub fn is_link(&self, path: &Path) -> bool {
        !self.is_replaced(path) && on_disk(path).is_symlink()
    }

    pub fn is_dir(&self, path: &Path) -> bool {
        let mut below = entries_below(&self.replaced, path).peekable();
        if below.peek().is_none() {
            return on_disk(path).is_dir() || entries_below(self.outside_cone(), path).next().is_some();
        }
        below.any(|(_, text)| text.is_some()) || !self.entries(path).is_empty()
    }

    /// The files and folders directly in `folder`, sorted.
    pub fn entries(&self, folder: &Path) -> Vec<PathBuf> {
        let listed = std::fs::read_dir(on_disk(folder)).into_iter().flatten().flatten();
        let spelt = listed.map(|entry| folder.join(super::paths::spelt(entry.file_name().as_encoded_bytes())));
        let child = |path: &Path| Some(folder.join(path.strip_prefix(folder).ok()?.iter().next()?));
        let stored = entries_below(self.outside_cone(), folder).filter_map(|(path, _)| child(path));
        let is_gone = |path: &PathBuf| {
            matches!(self.replaced.get(path), Some(None))
                || (entries_below(&self.replaced, path).next().is_some() && !self.is_dir(path))
        };
        let in_memory = entries_below(&self.replaced, folder)
            .filter(|(_, text)| text.is_some())
            .filter_map(|(path, _)| child(path));
        let mut entries: Vec<PathBuf> = spelt.chain(stored).filter(|path| !is_gone(path)).chain(in_memory).collect();
        entries.sort();
        entries.dedup();
        entries
    }

    /// Every file that git would see, relative to the root and sorted. The first call walks the whole tree.
    pub fn files(&self) -> Vec<String> {
        let mut all = self.disk.files.get_or_init(|| files::list(&self.root)).clone();
        if !self.replaced.is_empty() {
            let (present, gone): (Vec<_>, Vec<_>) = self.replaced.iter().partition(|(_, text)| text.is_some());
            let relative = |(path, _): (&PathBuf, _)| relative_to(&self.root, path);
            let gone: rustc_hash::FxHashSet<String> = gone.into_iter().filter_map(relative).collect();
            all.retain(|path| !gone.contains(path));
            all.extend(present.into_iter().filter_map(relative).filter(|path| !FileKind::of(path).is_installed()));
            all.sort();
            all.dedup();
        }
        all
    }
}

fn entries_below<'m, V>(map: &'m BTreeMap<PathBuf, V>, folder: &'m Path) -> impl Iterator<Item = (&'m PathBuf, &'m V)> {
    map.range::<Path, _>((Excluded(folder), Unbounded)).take_while(move |(path, _)| path.starts_with(folder))
}
