//! The word lists of `config/claims/`, whose README says what each sense is for.

use std::ops::BitOr;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde::de::IntoDeserializer;

const LISTS: [&str; 4] = [
    include_str!("../../../config/claims/english.txt"),
    include_str!("../../../config/claims/chinese.txt"),
    include_str!("../../../config/claims/japanese.txt"),
    include_str!("../../../config/claims/korean.txt"),
];

#[rustfmt::skip]
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Sense {
    Tests, Build, Lint, Types, Checks, Remote, Attributive, Itself, Product, Container, Pronoun, Everything,
    Pass, Fine, Finished, Takes, Adjective, Generic, Opinion, Fault, Warning, Failure, Fail, #[serde(rename = "none")] Zero, Any, Gone,
    Not, Hedge, Partly, Frame, Condition, Elsewhere, Before, Now, Order, Except, Plan, Testing, Reports, Sequel,
    Break, Join, Filler, Be, Determiner, Preposition, Relative, To, Of, Counter, Author, Managed, Did, Already, Idiom,
    Whole, All, Part, Sort, General,
    Ran, Verified, With, Committed, Pushed, Commit, Push, Made, Work, Upstream,
    Added, Changed, Removed, Handled, Points, Inside, Uses, Remains, Holds, New, Example, Preexisting, Deployed, ByHand, Faster,
    Dropped, Assertion, Stub, Done, Works, Over, Numbers,
    // These come from a token's shape, and from no list.
    Comma, Colon, Open, Close, Tick, Number, Ratio, Code, Command, Hash, Quote,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Senses(u128);

impl Senses {
    pub const fn of(senses: &[Sense]) -> Self {
        let (mut bits, mut place) = (0, 0);
        while place < senses.len() {
            bits |= 1 << senses[place] as u8;
            place += 1;
        }
        Self(bits)
    }

    pub const fn and(self, senses: &[Sense]) -> Self {
        Self(self.0 | Self::of(senses).0)
    }

    pub fn has_any(self, others: impl Into<Self>) -> bool {
        self.0 & others.into().0 != 0
    }

    pub fn only(self, others: Self) -> Self {
        Self(self.0 & others.0)
    }

    pub fn without(self, others: impl Into<Self>) -> Self {
        Self(self.0 & !others.into().0)
    }
}

impl From<Sense> for Senses {
    fn from(sense: Sense) -> Self {
        Self::of(&[sense])
    }
}

impl<T: Into<Senses>> BitOr<T> for Senses {
    type Output = Self;
    fn bitor(self, other: T) -> Self {
        Self(self.0 | other.into().0)
    }
}

impl<T: Into<Senses>> BitOr<T> for Sense {
    type Output = Senses;
    fn bitor(self, other: T) -> Senses {
        Senses::from(self) | other
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Entry {
    pub senses: Senses,
    /// The value of a number that is written as a word.
    pub number: Option<u64>,
}

/// In the order of `LISTS`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Language {
    English,
    Chinese,
    Japanese,
    Korean,
}

impl Language {
    /// By its script. Han characters alone are taken for Chinese.
    pub fn of(text: &str) -> Self {
        let of_letter = |letter: char| match letter {
            '\u{ac00}'..='\u{d7a3}' => Self::Korean,
            '\u{3041}'..='\u{30fa}' => Self::Japanese,
            '\u{4e00}'..='\u{9fff}' => Self::Chinese,
            _ => Self::English,
        };
        text.chars().map(of_letter).max().unwrap_or(Self::English)
    }
}

/// The words of English and of one other language.
pub struct Vocabulary {
    entries: FxHashMap<&'static str, Entry>,
    /// The length in bytes of the longest entry.
    pub longest: usize,
}

impl Vocabulary {
    pub fn of(language: Language) -> &'static Self {
        static EACH: [OnceLock<Vocabulary>; 4] = [const { OnceLock::new() }; 4];
        EACH[language as usize].get_or_init(|| Self::read(&[LISTS[0], LISTS[language as usize]]))
    }

    fn read(lists: &[&'static str]) -> Self {
        let mut entries: FxHashMap<&str, Entry> = FxHashMap::default();
        let mut sense = Sense::Idiom;
        for line in lists.iter().flat_map(|list| list.lines()) {
            if let Some(heading) = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
                let read: Result<_, serde::de::value::Error> = Sense::deserialize(heading.into_deserializer());
                sense = read.expect("each heading in config/claims/ names a sense");
                continue;
            }
            for (word, value) in line.split(", ").zip(1..).filter(|(word, _)| !word.is_empty()) {
                let entry = entries.entry(word).or_default();
                entry.senses = entry.senses | if sense == Sense::Numbers { Sense::Number } else { sense };
                entry.number = entry.number.or((sense == Sense::Numbers).then_some(value));
            }
        }
        Self { longest: entries.keys().map(|word| word.len()).max().unwrap_or_default(), entries }
    }

    pub fn get(&self, words: &str) -> Option<Entry> {
        self.entries.get(words).copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lists_hold_words_and_no_sentences_or_patterns() {
        for language in [Language::English, Language::Chinese, Language::Japanese, Language::Korean] {
            for word in Vocabulary::of(language).entries.keys() {
                let is_plain = word.chars().all(|c| c.is_alphanumeric() || " './、・·".contains(c));
                assert!(is_plain && word.split(' ').count() <= 4 && *word == word.trim().to_lowercase(), "{word}");
            }
        }
    }
}
