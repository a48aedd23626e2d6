//! Which files mention which identifier. It narrows every project-wide question to the few files worth lowering.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::cache::{Cache, Entry, settled_stamp};
use crate::parallel;
use crate::project::text::identifiers;
use crate::project::{FileKind, Lang, Tree};

/// After this many questions, sorting all words once is cheaper than asking every file each time.
const QUESTIONS_BEFORE_INVERTING: usize = 100;
/// The stored table is rewritten once this many of its rows are out of date.
const STALE_ROWS_BEFORE_STORING: usize = 20;

#[derive(Serialize, Deserialize)]
struct Row {
    path: String,
    stamp: Option<u64>,
    /// Hashes, sorted, as bytes so that reading them is one copy. A collision only adds a file to an answer.
    #[serde(with = "serde_bytes")]
    words: Vec<u8>,
}

impl Row {
    fn hashes(&self) -> &[[u8; 4]] {
        self.words.as_chunks().0
    }

    fn holds(&self, hash: u32) -> bool {
        self.hashes().binary_search_by_key(&hash, |bytes| u32::from_le_bytes(*bytes)).is_ok()
    }
}

pub struct Words {
    rows: Vec<Row>,
    questions: AtomicUsize,
    /// Word and row, sorted.
    inverted: OnceLock<Vec<(u32, u32)>>,
}

fn hash(word: &str) -> u32 {
    xxhash_rust::xxh3::xxh3_64(word.as_bytes()) as u32
}

fn hash_of_key(key: &str, lang: Lang) -> u32 {
    xxhash_rust::xxh3::xxh3_64_with_seed(key.as_bytes(), 1 + lang as u64) as u32
}

impl Words {
    pub fn of_sources(tree: &Tree, paths: &[String], cache: &Cache) -> Self {
        let sources = paths.iter().filter(|path| Lang::may_be_source(path)).collect();
        Self::sweep(tree, sources, cache.project_entry("words"), |path, text| {
            Some(hashes(text, Some(Lang::of_file(path, text)?)))
        })
    }

    /// Of the files that are neither source code, documents nor lock files: settings, templates and other languages.
    pub fn of_data(tree: &Tree, paths: &[String], cache: &Cache) -> Self {
        const LARGEST: usize = 1 << 20;
        let is_data = |path: &&String| {
            let kind = FileKind::of(path);
            let is_lock = kind.stem().ends_with("-lock") || matches!(kind.suffix(), "lock" | "sum" | "map");
            Lang::of_path(path).is_none() && !kind.is_page() && !kind.is_documentation() && !is_lock
        };
        let data = paths.iter().filter(is_data).collect();
        Self::sweep(tree, data, cache.project_entry("words of data"), |_, text| {
            (text.len() <= LARGEST).then(|| hashes(text, None))
        })
    }

    fn sweep(
        tree: &Tree,
        sources: Vec<&String>,
        entry: Option<Entry>,
        words_in: fn(&str, &str) -> Option<Vec<u8>>,
    ) -> Self {
        let stored: Vec<Row> = entry.as_ref().and_then(|entry| entry.read()).unwrap_or_default();
        let mut stored: FxHashMap<_, _> = stored.into_iter().map(|row| (row.path, (row.stamp, row.words))).collect();
        let looks = parallel::map(&sources, |path| {
            let full = tree.root().join(path);
            let stamp = match tree.id_outside_cone(&full) {
                Some(id) => Some(xxhash_rust::xxh3::xxh3_64(id.as_bytes())),
                None if tree.is_replaced(&full) => None,
                None => settled_stamp(&full),
            };
            let is_current = stamp.is_some() && stored.get(*path).is_some_and(|(known, _)| *known == stamp);
            let read = || tree.read(&full).ok().and_then(|text| words_in(path, &text));
            (stamp, (!is_current).then(|| read().unwrap_or_default()))
        });
        let stale = looks.iter().filter(|(stamp, fresh)| stamp.is_some() && fresh.is_some()).count();
        let row = |(path, (stamp, fresh)): (&String, (_, Option<_>))| {
            let words = fresh.or_else(|| Some(stored.remove(path)?.1)).unwrap_or_default();
            Row { path: path.clone(), stamp, words }
        };
        let rows: Vec<Row> = sources.into_iter().zip(looks).map(row).collect();
        if let Some(entry) = entry.filter(|_| stale >= STALE_ROWS_BEFORE_STORING) {
            entry.write(&rows);
        }
        Self { rows, questions: AtomicUsize::new(0), inverted: OnceLock::new() }
    }

    /// A name with punctuation in it, such as `is.na` or `empty?`, matches files that hold all of its parts.
    pub fn mentioning(&self, name: &str) -> Vec<&str> {
        self.holding(&identifiers(name).map(hash).collect::<Vec<_>>())
    }

    pub fn declaring(&self, key: &str, lang: Lang) -> Vec<&str> {
        let mut paths = self.holding(&[hash_of_key(key, lang)]);
        paths.retain(|path| Lang::of_path(path) == Some(lang));
        paths
    }

    fn holding(&self, parts: &[u32]) -> Vec<&str> {
        let Some(&first) = parts.first() else { return Vec::new() };
        let holds_all = |row: &&Row| parts.iter().all(|part| row.holds(*part));
        if self.questions.fetch_add(1, Ordering::Relaxed) < QUESTIONS_BEFORE_INVERTING {
            return self.rows.iter().filter(holds_all).map(|row| &*row.path).collect();
        }
        let inverted = self.inverted.get_or_init(|| self.invert());
        let matches = inverted[inverted.partition_point(|&(word, _)| word < first)..].iter();
        let rows = matches.take_while(|&&(word, _)| word == first).map(|&(_, row)| &self.rows[row as usize]);
        rows.filter(holds_all).map(|row| &*row.path).collect()
    }

    fn invert(&self) -> Vec<(u32, u32)> {
        let rows = self.rows.iter().zip(0..);
        let mut pairs: Vec<_> = rows
            .flat_map(|(row, index)| row.hashes().iter().map(move |&word| (u32::from_le_bytes(word), index)))
            .collect();
        pairs.sort_unstable();
        pairs
    }
}

fn hashes(text: &str, lang: Option<Lang>) -> Vec<u8> {
    let keys = |lang: Lang| lang.language().declared(text).into_iter().map(move |key| hash_of_key(&key, lang));
    let declared = lang.into_iter().flat_map(keys);
    let distinct: rustc_hash::FxHashSet<u32> = identifiers(text).map(hash).chain(declared).collect();
    let mut words: Vec<u32> = distinct.into_iter().collect();
    words.sort_unstable();
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}
