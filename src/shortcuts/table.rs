//! The word lists of `config/shortcuts/words.txt`.

use std::sync::OnceLock;

use crate::table::section;

const TABLE: &str = include_str!("../../config/shortcuts/words.txt");

/// A list that is read when it is first needed.
pub struct Words {
    name: &'static str,
    words: OnceLock<Vec<&'static str>>,
}

impl Words {
    pub const fn named(name: &'static str) -> Self {
        Self { name, words: OnceLock::new() }
    }

    pub fn all(&self) -> &[&'static str] {
        self.words.get_or_init(|| section(TABLE, self.name).flat_map(|line| line.split(' ')).collect())
    }

    pub fn has(&self, word: &str) -> bool {
        self.all().contains(&word)
    }

    /// Whether one of the words is a part of `text`.
    pub fn is_in(&self, text: &str) -> bool {
        self.all().iter().any(|word| text.contains(word))
    }
}

pub static CONSTANTS: Words = Words::named("constants");
pub static KEYWORDS: Words = Words::named("keywords");
pub static IDLE_CALLS: Words = Words::named("idle calls");

/// The words of an identifier or a title, in lower case.
pub fn words_of_name(name: &str) -> impl Iterator<Item = String> {
    let mut spaced = String::new();
    for c in name.chars() {
        if c.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphanumeric() { c } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_lowercase).collect::<Vec<_>>().into_iter()
}
