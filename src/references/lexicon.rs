//! The word lists of `config/references.txt`, and the keys of `config/settings.txt`.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::project::Lang;
use crate::table::{Table, section};

const LISTS: &str = include_str!("../../config/references.txt");
pub const SETTINGS: Table = Table::lines(include_str!("../../config/settings.txt"));

/// By list and entry. An entry such as `pip: -r -c` has the words after its colon.
static ENTRIES: LazyLock<FxHashMap<(&str, &str), &str>> = LazyLock::new(|| {
    let names = LISTS.lines().filter_map(|line| line.strip_prefix('[')?.strip_suffix(']'));
    let entries = |name| section(LISTS, name).flat_map(|line| line.split(", ")).map(move |entry| (name, entry));
    let split = |(name, entry): (_, &'static str)| {
        let (key, words) = entry.split_once(':').unwrap_or((entry, ""));
        ((name, key), words)
    };
    names.flat_map(entries).map(split).collect()
});

pub fn is_listed(list: &str, entry: &str) -> bool {
    row(list, entry).is_some()
}

pub fn row(list: &str, entry: &str) -> Option<std::str::SplitWhitespace<'static>> {
    let entries: &FxHashMap<(&str, &str), &'static str> = &ENTRIES;
    entries.get(&(list, entry)).map(|words| words.split_whitespace())
}

pub fn entries(list: &str) -> impl Iterator<Item = &'static str> {
    section(LISTS, list).flat_map(|line| line.split(", "))
}

/// Whether a name that ends in this is a file's, and not a member's as in `cart.total`.
pub fn is_file_suffix(suffix: &str) -> bool {
    Lang::of_suffix(suffix).is_some() || is_listed("suffixes", suffix)
}

/// The words of `dry-run`, `DRY_RUN` or `dryRun`, in lower case.
pub fn words_of(name: &str) -> Vec<String> {
    let mut words = Vec::new();
    for part in name.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty()) {
        let letters: Vec<char> = part.chars().collect();
        let humps = letters.chunk_by(|letter, next| !(letter.is_lowercase() && next.is_uppercase()));
        words.extend(humps.map(|word| String::from_iter(word).to_lowercase()));
    }
    words
}

/// One spelling for `dry-run`, `DRY_RUN` and `dryRun`.
pub fn letters(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The ways in which code may spell a name of these words.
pub fn spellings(words: &[String]) -> Vec<String> {
    let capitalized =
        |word: &String| word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect();
    let pascal: Vec<String> = words.iter().map(capitalized).collect();
    let camel = [&words[..words.len().min(1)], &pascal[words.len().min(1)..]].concat();
    vec![words.join("-"), words.join("_"), camel.concat(), pascal.concat(), words.join("_").to_uppercase()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_spelt_in_each_case() {
        assert_eq!(spellings(&words_of("--dryRun")), ["dry-run", "dry_run", "dryRun", "DryRun", "DRY_RUN"]);
    }
}
