//! The tree at one moment, as a hash for each path. Stored once by content, as a difference from a full listing.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::Metadata;
use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{is_digest, read_state, sha256, texts};
use crate::project::text::MAX_FILE_BYTES;
use crate::project::{Checkout, Git, Text, environment, files, paths};
use crate::run::platform;

const VERSION: u32 = 1;
const FOLDER: &str = "snapshots";
const HASHES: &str = "cache/hashes";
const LATEST_FULL: &str = "cache/full-snapshot";
/// A file this fresh could be rewritten without its timestamp moving, so its hash is not remembered.
const TICK: Duration = Duration::from_secs(2);
/// Below this many files to hash, threads cost more than they save.
const MANY: usize = 64;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Snapshot {
    pub files: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    /// The full snapshot that `files` differs from.
    base: Option<String>,
    files: BTreeMap<String, Option<String>>,
}

#[derive(Default, Serialize, Deserialize)]
struct Hashes {
    version: u32,
    /// A commit that has the text of every file whose own text was not kept.
    commit: Option<String>,
    files: BTreeMap<String, (Option<Stamp>, String)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
struct Stamp(u64, Duration, [i64; 3]);

impl Stamp {
    fn of(metadata: &Metadata) -> Self {
        let modified = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        Self(metadata.len(), modified.unwrap_or_default(), platform::rewrite_mark(metadata))
    }
}

impl Hashes {
    fn load(root: &Path) -> Option<Self> {
        postcard::from_bytes::<Self>(&read_state(root, HASHES).ok()?).ok().filter(|hashes| hashes.version == VERSION)
    }
}

impl Snapshot {
    /// Hashes the files that changed since the last snapshot, and keeps their text for `texts_of`.
    ///
    /// None in a home folder or above one, which is no project and far too large to list.
    pub fn take(root: &Path) -> Option<Self> {
        if Git::around(root).is_none() && environment::holds_home(root) {
            return None;
        }
        let settled = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().saturating_sub(TICK);
        let (known, uncommitted) = match Hashes::load(root) {
            Some(known) => (known, None),
            None => first_look(root),
        };
        let is_kept = |path: &String| uncommitted.as_ref().is_none_or(|uncommitted| uncommitted.contains(path));
        let (mut rows, mut unknown) = (BTreeMap::new(), Vec::new());
        for (path, metadata) in listed(root) {
            match known.files.get(&path) {
                Some(row) if row.0 == Some(Stamp::of(&metadata)) => drop(rows.insert(path, row.clone())),
                _ => unknown.push((path, metadata)),
            }
        }
        let hash = |(path, metadata): &(String, Metadata)| {
            let (file, stamp) = (paths::on_disk(&root.join(path)).into_owned(), Stamp::of(metadata));
            let hash = if metadata.is_symlink() {
                sha256(std::fs::read_link(file).ok()?.as_os_str().as_encoded_bytes())
            } else if metadata.len() > MAX_FILE_BYTES {
                sha256(format!("{} {:?}", stamp.0, stamp.1))
            } else {
                let bytes = std::fs::read(file).ok()?;
                if is_kept(path) { texts::keep(root, &bytes) } else { sha256(&bytes) }
            };
            Some((path.clone(), ((stamp.1 < settled).then_some(stamp), hash)))
        };
        if unknown.len() < MANY {
            rows.extend(unknown.iter().filter_map(hash));
        } else {
            rows.par_extend(unknown.par_iter().filter_map(hash));
        }
        let files = rows.iter().map(|(path, (_, hash))| (path.clone(), hash.clone())).collect();
        if rows != known.files
            && let Ok(bytes) = postcard::to_stdvec(&Hashes { version: VERSION, commit: known.commit, files: rows })
        {
            // Only a cache: without it the next snapshot hashes everything again.
            let _ = super::write_state(root, HASHES, &bytes);
        }
        Some(Self { files })
    }

    /// Its id, which is the SHA-256 of its listing.
    pub fn store(&self, root: &Path) -> io::Result<String> {
        let id = self.id();
        let name = format!("{FOLDER}/{id}.json");
        if Self::load(root, &id).is_some() {
            return Ok(id);
        }
        let base = read_state(root, LATEST_FULL).ok().and_then(|id| String::from_utf8(id).ok());
        let difference = base.and_then(|base| {
            let changed = self.changed_since(&Self::load_full(root, &base)?);
            (changed.len() * 8 < self.files.len()).then_some((base, changed))
        });
        let (base, paths) = difference.map_or((None, self.files.keys().cloned().collect()), |(id, d)| (Some(id), d));
        let files = paths.into_iter().map(|path| (path.clone(), self.files.get(&path).cloned())).collect();
        let stored = Stored { version: VERSION, base, files };
        super::write_state(root, &name, &serde_json::to_vec(&stored)?)?;
        if stored.base.is_none() {
            super::write_state(root, LATEST_FULL, id.as_bytes())?;
        }
        Ok(id)
    }

    /// None if it is gone, or is not what its id says.
    pub fn load(root: &Path, id: &str) -> Option<Self> {
        let stored = Stored::read(root, id)?;
        let base = stored.base.as_ref().map_or(Some(Self::default()), |base| Self::load_full(root, base))?;
        Some(base.with(stored)).filter(|snapshot| snapshot.id() == id)
    }

    fn load_full(root: &Path, id: &str) -> Option<Self> {
        Stored::read(root, id).filter(|stored| stored.base.is_none()).map(|stored| Self::default().with(stored))
    }

    fn with(mut self, stored: Stored) -> Self {
        for (path, hash) in stored.files {
            match hash {
                Some(hash) => self.files.insert(path, hash),
                None => self.files.remove(&path),
            };
        }
        self
    }

    fn id(&self) -> String {
        sha256(self.files.iter().flat_map(|(path, hash)| [hash, " ", path, "\0"]).collect::<String>())
    }

    /// The paths that were added, changed or removed, sorted.
    pub fn changed_since(&self, earlier: &Self) -> Vec<String> {
        let differing = self.files.iter().filter(|(path, hash)| earlier.files.get(*path) != Some(hash));
        let removed = earlier.files.iter().filter(|(path, _)| !self.files.contains_key(*path));
        let mut paths: Vec<String> = differing.chain(removed).map(|(path, _)| path.clone()).collect();
        paths.sort();
        paths
    }
}

impl Stored {
    fn read(root: &Path, id: &str) -> Option<Self> {
        let bytes = is_digest(id).then(|| read_state(root, &format!("{FOLDER}/{id}.json")))?.ok()?;
        serde_json::from_slice::<Self>(&bytes).ok().filter(|stored| stored.version == VERSION)
    }
}

/// The text that each path had when a snapshot gave it that hash.
pub fn texts_of(root: &Path, wanted: &[(&str, &str)]) -> Vec<Option<Text>> {
    let mut found: Vec<Option<Text>> = wanted.iter().map(|(_, hash)| texts::fetch(root, hash)).collect();
    let missing: Vec<usize> = (0..wanted.len()).filter(|index| found[*index].is_none()).collect();
    if !missing.is_empty()
        && let Some((git, commit)) = Git::around(root).zip(Hashes::load(root).and_then(|hashes| hashes.commit))
        && let Some(commit) = git.commit(&commit)
    {
        let paths: Vec<&str> = missing.iter().map(|index| wanted[*index].0).collect();
        for (index, text) in missing.iter().zip(git.texts_at(&commit, &paths).unwrap_or_default()) {
            found[*index] = text.ok();
        }
    }
    found
}

/// Removes the snapshots that nothing in `used` needs, and says how many went.
pub fn sweep(root: &Path, used: BTreeSet<String>) -> usize {
    let bases: Vec<String> = used.iter().filter_map(|id| Stored::read(root, id)?.base).collect();
    let needed: BTreeSet<String> = used.into_iter().chain(bases).collect();
    let is_unused = |name: &str| name.strip_suffix(".json").is_some_and(|id| !needed.contains(id));
    // A command that is running now has a snapshot that no entry names yet.
    super::remove_old(root, FOLDER, Duration::from_secs(2 * 3600), is_unused)
}

/// Removes old kept texts that no present file has.
pub fn sweep_texts(root: &Path) {
    let present: BTreeSet<String> =
        Hashes::load(root).unwrap_or_default().files.into_values().map(|row| row.1).collect();
    super::remove_old(root, texts::FOLDER, Duration::from_secs(2 * 24 * 3600), |name| !present.contains(name));
}

/// With no hashes yet, git can give back the text of all but the uncommitted files.
fn first_look(root: &Path) -> (Hashes, Option<BTreeSet<String>>) {
    let look = |git: Git| {
        let commit = git.commit("HEAD")?;
        let (changed, untracked) = (git.differing(&[&commit]).ok()?, git.untracked().ok()?);
        Some((commit, changed.into_iter().chain(untracked).collect()))
    };
    let (commit, uncommitted) = Git::around(root).and_then(look).unzip();
    (Hashes { commit, ..Hashes::default() }, uncommitted)
}

/// Files and links, those of submodules too.
fn listed(root: &Path) -> Vec<(String, Metadata)> {
    let mut found = Vec::new();
    let mut pending = files::list(root);
    while let Some(path) = pending.pop() {
        let file = paths::on_disk(&root.join(&path)).into_owned();
        match file.symlink_metadata() {
            Ok(metadata) if metadata.is_file() || metadata.is_symlink() => found.push((path, metadata)),
            Ok(metadata) if metadata.is_dir() && Checkout::at(&file).is_some() && !path.starts_with('.') => {
                pending.extend(files::list(&file).into_iter().map(|inner| format!("{path}/{inner}")));
            }
            _ => {}
        }
    }
    found
}
