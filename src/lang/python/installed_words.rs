//! Every word in an environment's Python source, to tell a method that exists nowhere from one of an unknown receiver.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::imports::is_source;
use crate::lang::Files;

/// A larger environment is not read, and may then hold any word.
const MOST_BYTES: usize = 256 << 20;

pub struct InstalledWords(Option<Vec<u64>>);

impl InstalledWords {
    pub fn of(site: &Path, files: &dyn Files) -> Arc<Self> {
        files.remember(&site.to_string_lossy(), || Self(files.digest(site, &|| read(site, files))))
    }

    pub fn contains(&self, word: &str) -> bool {
        self.0.as_ref().is_none_or(|hashes| hashes.binary_search(&hash(word)).is_ok())
    }
}

fn hash(word: &str) -> u64 {
    xxhash_rust::xxh3::xxh3_64(word.as_bytes())
}

fn read(site: &Path, files: &dyn Files) -> Option<Vec<u64>> {
    let is_shipped = |entry: &ignore::DirEntry| !["tests", "__pycache__"].iter().any(|name| entry.file_name() == *name);
    let walk = ignore::WalkBuilder::new(site).standard_filters(false).filter_entry(is_shipped).build();
    let (mut hashes, mut bytes) = (FxHashSet::default(), 0);
    for entry in walk.flatten().filter(|entry| is_source(entry.path())) {
        let text = files.tree().read(entry.path()).unwrap_or_default();
        bytes += text.len();
        if bytes > MOST_BYTES {
            return None;
        }
        hashes.extend(text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').map(hash));
    }
    let mut hashes: Vec<u64> = hashes.into_iter().collect();
    hashes.sort_unstable();
    Some(hashes)
}
