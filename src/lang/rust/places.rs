//! Which files of a package define each macro and implement each type, found in one pass over their text.

use std::path::{Path, PathBuf};

use memchr::memmem;
use rustc_hash::FxHashMap;

use crate::lang::facts::Name;
use crate::project::Text;
use crate::project::text::words;

/// The head of an `impl` is read no further than this.
const LONGEST_HEAD: usize = 2000;

pub struct Places(FxHashMap<Name, Vec<PathBuf>>);

impl Places {
    pub fn of_macros(texts: &[(PathBuf, Text)]) -> Self {
        Self::gather(texts, "macro_rules!", |_, after| {
            words(after.trim_start().trim_start_matches("r#")).take(1).collect()
        })
    }

    pub fn of_implementations(texts: &[(PathBuf, Text)]) -> Self {
        Self::gather(texts, "impl", |before, after| {
            let lead = before.trim_end_matches([' ', '\t']).trim_end_matches("unsafe").trim_end_matches([' ', '\t']);
            let is_head = (lead.is_empty() || lead.ends_with(['\n', '{', '}', ';', ']']))
                && after.starts_with(|next: char| next == '<' || next.is_whitespace());
            if !is_head {
                return Vec::new();
            }
            let head = after[..after.floor_char_boundary(LONGEST_HEAD)].split('{').next().unwrap_or_default();
            let named: Vec<&str> = words(head).collect();
            // What stands before `for` is the trait, unless that `for` may bind a lifetime.
            let implemented = named.iter().position(|word| *word == "for").filter(|_| !head.contains("for<"));
            named[implemented.unwrap_or_default()..].to_vec()
        })
    }

    /// `names` is given the text before and after each `keyword`.
    fn gather(
        texts: &[(PathBuf, Text)],
        keyword: &str,
        names: impl for<'t> Fn(&'t str, &'t str) -> Vec<&'t str>,
    ) -> Self {
        let mut places: FxHashMap<Name, Vec<PathBuf>> = FxHashMap::default();
        for (path, text) in texts {
            let found = memmem::find_iter(text.as_bytes(), keyword);
            for name in found.flat_map(|at| names(&text[..at], &text[at + keyword.len()..])) {
                let paths = places.entry(name.into()).or_default();
                if paths.last().is_none_or(|last| last.as_os_str() != path.as_os_str()) {
                    paths.push(path.clone());
                }
            }
        }
        Self(places)
    }

    pub fn named(&self, name: &str) -> impl Iterator<Item = &Path> {
        self.0.get(name).into_iter().flatten().map(PathBuf::as_path)
    }
}
