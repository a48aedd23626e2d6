//! What was worked out in earlier runs. One file an entry, replaced atomically and checked when read, so any number
//! of processes can share it and a damaged or foreign entry is only a miss.

use std::fs::Metadata;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::{Xxh3, xxh3_64_with_seed};

use crate::lang::{BUNDLED, stubs};
use crate::project::{Lang, state, text};

/// A file changed this recently could change again with no new timestamp, so nothing is kept about it.
const SETTLING_TIME: Duration = Duration::from_secs(2);

/// Tells this build of guard from any other, since another may lower the same text differently.
static BUILD: LazyLock<Option<u64>> = LazyLock::new(|| Some(stamp_of(&std::env::current_exe().ok()?.metadata().ok()?)));

pub struct Cache {
    root: PathBuf,
    user: Option<PathBuf>,
}

pub struct Entry<'c> {
    /// The root whose `.guard/` holds the entry, if it is not in the user's cache.
    project: Option<&'c Path>,
    path: PathBuf,
    /// Everything that the content depends on. It seeds the checksum, so a stale entry reads as a damaged one.
    seed: u64,
}

impl Cache {
    pub fn new(root: &Path) -> Self {
        Self { root: root.to_path_buf(), user: state::user_cache() }
    }

    pub fn facts_entry(&self, path: &Path, lang: Lang, is_library: bool) -> Option<Entry<'_>> {
        self.entry_about(path, lang.name(), is_library)
    }

    pub fn digest_entry(&self, folder: &Path) -> Option<Entry<'_>> {
        self.entry_about(folder, "digest", true)
    }

    fn entry_about(&self, path: &Path, topic: &str, is_library: bool) -> Option<Entry<'_>> {
        let on_disk = stubs::library_of(path).map_or(path, |(library, _)| library);
        let stamp = if path.starts_with(BUNDLED) { 0 } else { settled_stamp(on_disk)? };
        let (name, seed) = (format!("{:016x}", hash((path, topic))), hash(((*BUILD)?, stamp, path, is_library)));
        Some(match &self.user {
            Some(user) if is_library => Entry { project: None, path: user.join("facts").join(name), seed },
            _ => self.in_project(&name, seed),
        })
    }

    pub fn project_entry(&self, topic: &str) -> Option<Entry<'_>> {
        Some(self.in_project(topic, (*BUILD)?))
    }

    fn in_project(&self, name: &str, seed: u64) -> Entry<'_> {
        Entry { project: Some(&self.root), path: self.root.join(state::FOLDER).join("cache").join(name), seed }
    }
}

impl Entry<'_> {
    pub fn read<T: DeserializeOwned>(&self) -> Option<T> {
        // Not a link or a FIFO that a branch planted, nor larger than anything guard writes.
        self.path.symlink_metadata().ok().filter(|found| found.is_file() && found.len() < 64 * text::MAX_FILE_BYTES)?;
        let bytes = std::fs::read(&self.path).ok()?;
        let (body, checksum) = bytes.split_last_chunk()?;
        (xxh3_64_with_seed(body, self.seed) == u64::from_le_bytes(*checksum))
            .then(|| postcard::from_bytes(body).ok())?
    }

    /// A cache that cannot be written only costs time, so failure is not reported.
    pub fn write(&self, value: &impl Serialize) {
        let _ = self.try_write(value);
    }

    fn try_write(&self, value: &impl Serialize) -> anyhow::Result<()> {
        match (self.project, self.path.parent()) {
            (Some(root), _) => drop(state::prepare(root, "cache")?),
            (None, folder) => folder.map_or(Ok(()), std::fs::create_dir_all)?,
        }
        let mut bytes = postcard::to_stdvec(value)?;
        bytes.extend(xxh3_64_with_seed(&bytes, self.seed).to_le_bytes());
        Ok(state::write_atomically(&self.path, &bytes)?)
    }
}

/// A number that changes whenever the file does. None while that cannot be promised.
pub fn settled_stamp(path: &Path) -> Option<u64> {
    let metadata = path.metadata().ok()?;
    let is_settled = metadata.modified().ok()?.elapsed().is_ok_and(|age| age > SETTLING_TIME);
    is_settled.then(|| stamp_of(&metadata))
}

fn stamp_of(metadata: &Metadata) -> u64 {
    #[cfg(unix)]
    let identity = {
        use std::os::unix::fs::MetadataExt;
        (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
    };
    #[cfg(not(unix))]
    let identity = metadata.created().ok();
    hash((metadata.len(), metadata.modified().ok(), identity))
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = Xxh3::new();
    value.hash(&mut hasher);
    hasher.finish()
}
