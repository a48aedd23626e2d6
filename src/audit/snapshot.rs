//! The tree at one moment, as a hash for each path. Stored once by content, as a difference from a full listing.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{is_digest, listing, read_state};
use crate::project::{Project, state};

const VERSION: u32 = 1;
const FOLDER: &str = "snapshots";
const LATEST_FULL: &str = "cache/full-snapshot";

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

impl Snapshot {
    /// None in a home folder or above one.
    pub fn take(project: &Project) -> Option<Self> {
        listing::look(project, |listing| listing.snapshot())
    }

    /// Its id, which is the SHA-256 of its listing.
    pub fn store(&self, root: &Path) -> io::Result<String> {
        let id = self.id();
        let name = format!("{FOLDER}/{id}.json");
        if Stored::read(root, &id).is_some_and(|stored| stored.base.is_none_or(|base| is_stored(root, &base))) {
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
        let mut digest = Sha256::new();
        self.files.iter().flat_map(|(path, hash)| [hash, " ", path, "\0"]).for_each(|part| digest.update(part));
        hex::encode(digest.finalize())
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

fn is_stored(root: &Path, id: &str) -> bool {
    is_digest(id) && root.join(state::FOLDER).join(FOLDER).join(format!("{id}.json")).is_file()
}

impl Stored {
    fn read(root: &Path, id: &str) -> Option<Self> {
        let bytes = is_digest(id).then(|| read_state(root, &format!("{FOLDER}/{id}.json")))?.ok()?;
        serde_json::from_slice::<Self>(&bytes).ok().filter(|stored| stored.version == VERSION)
    }
}

/// Removes the snapshots that nothing in `used` needs, and says how many went.
pub fn sweep(root: &Path, used: BTreeSet<String>) -> usize {
    let bases: Vec<String> = used.iter().filter_map(|id| Stored::read(root, id)?.base).collect();
    let needed: BTreeSet<String> = used.into_iter().chain(bases).collect();
    let is_unused = |name: &str| name.strip_suffix(".json").is_some_and(|id| !needed.contains(id));
    // A command that is running now has a snapshot that no entry names yet.
    super::remove_old(root, FOLDER, Duration::from_secs(2 * 3600), is_unused)
}
