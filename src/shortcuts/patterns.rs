//! Finds the runs of tokens that `config/shortcuts/patterns.txt` describes.

use std::ops::Range;

use super::source::{Kind, Source, Token};
use crate::project::Lang;
use crate::table::section;

const TABLE: &str = include_str!("../../config/shortcuts/patterns.txt");
/// The most tokens that `$*` stands for.
const LONGEST_GAP: usize = 10;

/// The patterns of one section, for one language.
pub struct Patterns(Vec<Vec<&'static str>>);

impl Patterns {
    pub fn of(name: &str, lang: Lang) -> Self {
        let is_script = matches!(lang, Lang::JavaScript | Lang::TypeScript);
        let applies = |langs: &str| {
            langs.split(' ').any(|name| name == "*" || name == lang.name() || (name == "js" && is_script))
        };
        let rows = section(TABLE, name).filter_map(|row| row.split_once(": ")).filter(|(langs, _)| applies(langs));
        Self(rows.map(|(_, elements)| elements.split(' ').collect()).collect())
    }

    /// Whether `text` has all the words of some pattern. It need not be parsed to tell.
    pub fn may_be_in(&self, text: &str) -> bool {
        self.0
            .iter()
            .any(|pattern| has_words(pattern, text) && (!wants_empty_block(pattern) || may_hold_empty_block(text)))
    }

    pub fn find(&self, source: &Source, within: Range<usize>) -> Vec<Range<usize>> {
        let Some((first, last)) = source.tokens[within.clone()].first().zip(source.tokens[within.clone()].last())
        else {
            return Vec::new();
        };
        let text = source.text.get(first.offset..last.offset + last.text.len()).unwrap_or(source.text);
        let possible: Vec<_> = self.0.iter().filter(|pattern| has_words(pattern, text)).collect();
        let at = |start: usize| Some(start..possible.iter().find_map(|pattern| matched(pattern, source, start))?);
        let mut found: Vec<Range<usize>> = within.filter_map(at).collect();
        found.dedup_by(|later, kept| later.start < kept.end);
        found
    }
}

fn wants_empty_block(pattern: &[&str]) -> bool {
    pattern.windows(2).any(|pair| pair == ["{", "}"] || pair == ["{", "?continue"])
}

fn may_hold_empty_block(text: &str) -> bool {
    text.split('{')
        .skip(1)
        .any(|inside| ["}", "/", "#", "continue", ";"].iter().any(|start| inside.trim_start().starts_with(start)))
}

fn has_words(pattern: &[&str], text: &str) -> bool {
    pattern.iter().all(|element| match element.as_bytes() {
        [b'"', ..] => holds(&element.replacen("\"=", "", 1), text),
        [b'?' | b'~' | b'$', _, ..] | [b'^' | b'|'] => true,
        _ => element.split('|').any(|choice| choice.starts_with('$') || text.contains(choice)),
    })
}

fn holds(element: &str, text: &str) -> bool {
    let text = text.to_ascii_lowercase().replace(' ', "_");
    element.trim_matches('"').split('|').any(|part| text.contains(part))
}

fn accepts(element: &str, token: &Token) -> bool {
    if let Some(whole) = element.strip_prefix("\"=") {
        return token.kind == Kind::Text && token.content().eq_ignore_ascii_case(whole.trim_end_matches('"'));
    }
    if element.starts_with('"') {
        return token.kind == Kind::Text && holds(element, token.text);
    }
    element == token.text
        || element.split('|').any(|choice| match choice {
            "$word" => token.kind == Kind::Word,
            "$text" => token.kind == Kind::Text,
            _ => choice == token.text,
        })
}

/// One past the last token of a match that starts at `at`.
fn matched(pattern: &[&str], source: &Source, at: usize) -> Option<usize> {
    let Some((element, rest)) = pattern.split_first() else { return Some(at) };
    let token = source.tokens.get(at);
    let is = |element: &str| token.is_some_and(|token| accepts(element, token));
    let then = |next: usize| matched(rest, source, next);
    match element.as_bytes() {
        b"^" => token
            .is_none_or(|token| token.starts_line || matches!(source.before(at, 1), "{" | ";"))
            .then(|| then(at))?,
        b"$group" => (token?.partner > at).then(|| then(source.past(at)))?,
        b"$*" => {
            let stays = |next: &usize| *next == at || source.at(next - 1) != ";";
            (at..=at + LONGEST_GAP).take_while(stays).find_map(then)
        }
        [b'?', _, ..] => is(&element[1..]).then(|| then(at + 1)).flatten().or_else(|| then(at)),
        [b'~', _, ..] => (!is(&element[1..])).then(|| then(at))?,
        _ => is(element).then(|| then(at + 1))?,
    }
}
