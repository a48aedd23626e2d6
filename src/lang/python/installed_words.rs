//! The names in an environment's Python source, to tell a method that exists nowhere from one of an unknown receiver.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::xxh3_64 as hash;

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
        self.0.as_ref().is_none_or(|hashes| hashes.binary_search(&hash(word.as_bytes())).is_ok())
    }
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
        // A method is defined, called or assigned somewhere, so only the words before these signs matter.
        let text = text.as_bytes();
        for sign in memchr::memchr3_iter(b'(', b'=', b':', text) {
            let before = text[..sign].strip_suffix(b" ").unwrap_or(&text[..sign]);
            let length = before.iter().rev().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count();
            hashes.insert(hash(&before[before.len() - length..]));
        }
    }
    let mut hashes: Vec<u64> = hashes.into_iter().collect();
    hashes.sort_unstable();
    Some(hashes)
}
