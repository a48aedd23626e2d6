//! The word lists of `config/shortcuts/words.txt`.

use std::sync::OnceLock;

use crate::prose::phrases::section;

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
