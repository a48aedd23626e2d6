//! Finds the phrases of a lexicon. `config/lexicons/README.md` gives their form.

use std::ops::Range;
use std::sync::OnceLock;

use aho_corasick::AhoCorasick;

use crate::table::section;

/// Below this many bytes, searching for each anchor in turn is quicker than building the automaton.
const AUTOMATON_FROM: usize = 16 << 10;
/// The most bytes that `~` stands for.
const LONGEST_GAP: usize = 28;

#[derive(Clone, Copy)]
enum Part<'t> {
    Literal(&'t str),
    Choice(&'t str),
    Gap,
    /// A number and the space after it, or nothing.
    Count,
}

impl<'t> Part<'t> {
    fn spellings(self) -> impl Iterator<Item = &'t str> {
        let (text, most) = match self {
            Self::Literal(text) => (text, 1),
            Self::Choice(text) => (text, usize::MAX),
            Self::Gap | Self::Count => ("", 0),
        };
        text.splitn(most, '|')
    }
}

/// One spelling of the part by which a phrase is searched for.
struct Anchor<'t> {
    text: &'t str,
    phrase: usize,
    part: usize,
}

pub struct Phrases<'t> {
    phrases: Vec<Vec<Part<'t>>>,
    anchors: Vec<Anchor<'t>>,
    automaton: OnceLock<Option<AhoCorasick>>,
}

impl<'t> Phrases<'t> {
    pub fn of_section(table: &'t str, name: &str) -> Self {
        Self::of_parts(section(table, name).map(parse).collect())
    }

    /// Phrases in which no character is special.
    pub fn literal(phrases: &'t [String]) -> Self {
        Self::of_parts(phrases.iter().filter(|text| !text.is_empty()).map(|text| vec![Part::Literal(text)]).collect())
    }

    fn of_parts(phrases: Vec<Vec<Part<'t>>>) -> Self {
        let mut anchors = Vec::new();
        for (phrase, parts) in phrases.iter().enumerate() {
            let shortest = |part: &usize| parts[*part].spellings().map(str::len).min();
            let part = (0..parts.len()).max_by_key(shortest).unwrap_or_default();
            anchors.extend(parts[part].spellings().map(|text| Anchor { text, phrase, part }));
        }
        Self { phrases, anchors, automaton: OnceLock::new() }
    }

    pub fn is_in(&self, text: &str) -> bool {
        !self.find(text).is_empty()
    }

    /// Where the phrases stand in folded text, in order. Of two that overlap, the earlier and longer is kept.
    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        let complete = |anchor: &Anchor, at: usize| {
            let parts = &self.phrases[anchor.phrase];
            let end = forward(&parts[anchor.part + 1..], text, at + anchor.text.len())?;
            Some(backward(&parts[..anchor.part], text, at)?..end)
        };
        let build = || AhoCorasick::new(self.anchors.iter().map(|anchor| anchor.text)).ok();
        let automaton =
            if text.len() < AUTOMATON_FROM { self.automaton.get() } else { Some(self.automaton.get_or_init(build)) };
        let mut found: Vec<Range<usize>> = match automaton.and_then(Option::as_ref) {
            Some(automaton) => automaton
                .find_overlapping_iter(text)
                .filter_map(|hit| complete(&self.anchors[hit.pattern().as_usize()], hit.start()))
                .collect(),
            None => {
                let is_ascii = text.is_ascii();
                let may_occur = |anchor: &&Anchor| (!is_ascii || anchor.text.is_ascii()) && text.contains(anchor.text);
                let present = self.anchors.iter().filter(may_occur);
                present
                    .flat_map(|anchor| text.match_indices(anchor.text).filter_map(|(at, _)| complete(anchor, at)))
                    .collect()
            }
        };
        found.sort_by_key(|range| (range.start, std::cmp::Reverse(range.end)));
        found.dedup_by(|later, kept| later.start < kept.end);
        found
    }
}

fn parse(mut line: &str) -> Vec<Part<'_>> {
    let mut parts = Vec::new();
    while !line.is_empty() {
        let (part, rest) = if let Some(rest) = line.strip_prefix('~') {
            (Part::Gap, rest)
        } else if let Some(rest) = line.strip_prefix('^') {
            (Part::Count, rest)
        } else if let Some((choice, rest)) = line.strip_prefix('{').and_then(|rest| rest.split_once('}')) {
            (Part::Choice(choice), rest)
        } else {
            let end = line
                .bytes()
                .skip(1)
                .position(|byte| matches!(byte, b'{' | b'~' | b'^'))
                .map_or(line.len(), |at| at + 1);
            (Part::Literal(&line[..end]), &line[end..])
        };
        parts.push(part);
        line = rest;
    }
    parts
}

fn is_boundary(text: &str, at: usize) -> bool {
    let in_word = |byte: Option<&u8>| byte.is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
    !(in_word(text.as_bytes()[..at].last()) && in_word(text.as_bytes().get(at)))
}

fn is_in_count(c: char) -> bool {
    c.is_ascii_digit() || c == ' '
}

fn gap_lengths(chars: impl Iterator<Item = char>) -> impl Iterator<Item = usize> {
    let within_clause = chars.take_while(|c| !matches!(c, '.' | ',' | ';' | '!' | '?' | '\n' | '。' | '、'));
    // A character of a wide script says about as much as three letters.
    let lengths = within_clause.scan(0, |length, c| {
        *length += c.len_utf8();
        Some(*length)
    });
    std::iter::once(0).chain(lengths.take_while(|length| *length <= LONGEST_GAP))
}

fn forward(parts: &[Part], text: &str, at: usize) -> Option<usize> {
    match parts.split_first() {
        None => is_boundary(text, at).then_some(at),
        Some((Part::Count, rest)) => forward(rest, text, text.len() - text[at..].trim_start_matches(is_in_count).len()),
        Some((Part::Gap, rest)) => {
            gap_lengths(text[at..].chars()).filter_map(|length| forward(rest, text, at + length)).max()
        }
        Some((part, rest)) => part
            .spellings()
            .filter(|spelling| text[at..].starts_with(spelling))
            .filter_map(|spelling| forward(rest, text, at + spelling.len()))
            .max(),
    }
}

fn backward(parts: &[Part], text: &str, at: usize) -> Option<usize> {
    match parts.split_last() {
        Some((Part::Count, rest)) => {
            let uncounted = text[..at].trim_end_matches(is_in_count).len();
            backward(rest, text, at.min(uncounted + 1))
        }
        None => is_boundary(text, at).then_some(at),
        Some((Part::Gap, rest)) => {
            gap_lengths(text[..at].chars().rev()).find_map(|length| backward(rest, text, at - length))
        }
        Some((part, rest)) => part
            .spellings()
            .filter(|spelling| text[..at].ends_with(spelling))
            .filter_map(|spelling| backward(rest, text, at - spelling.len()))
            .min(),
    }
}
