//! The system's headers. The grammars misread most of them, so they show only that a name exists.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64;

use super::search_path::SearchPath;
use crate::lang::Files;
use crate::project::text::words;

/// One header brings in no more than these.
const MOST_HEADERS: usize = 1500;

struct Words(Vec<u64>);

pub fn find(name: &str, files: &dyn Files) -> Option<PathBuf> {
    SearchPath::of(files).system.iter().map(|folder| folder.join(name)).find(|path| path.is_file())
}

/// Whether any of these headers, or of those that they include, holds the word.
pub fn have(word: &str, headers: &[String], files: &dyn Files) -> bool {
    let hash = xxh3_64(word.as_bytes());
    headers.iter().any(|name| {
        let read = |path: PathBuf| files.digest(&path, &|| Some(hashes(&path, files)));
        let known = files.remember(name, || Words(find(name, files).and_then(read).unwrap_or_default()));
        known.0.binary_search(&hash).is_ok()
    })
}

fn hashes(first: &Path, files: &dyn Files) -> Vec<u64> {
    let (mut pending, mut seen, mut hashes) = (vec![first.to_path_buf()], BTreeSet::new(), BTreeSet::new());
    while let Some(path) = pending.pop().filter(|_| seen.len() < MOST_HEADERS) {
        let Some(text) = seen.insert(path.clone()).then(|| files.tree().read(&path).ok()).flatten() else { continue };
        hashes.extend(words(&text).map(|word| xxh3_64(word.as_bytes())));
        let directives =
            text.lines().filter_map(|line| line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("include"));
        for name in directives.filter_map(|rest| rest.split(['<', '>', '"']).nth(1)) {
            let beside = Some(crate::project::normalize(&path.with_file_name(name))).filter(|beside| beside.is_file());
            pending.extend(beside.into_iter().chain(find(name, files)));
        }
    }
    hashes.into_iter().collect()
}
