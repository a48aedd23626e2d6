//! Whether a phrase is asserted, or only denied, asked for, asked about or quoted.

use std::ops::Range;
use std::sync::LazyLock;

use unicode_segmentation::UnicodeSegmentation;

use super::passage::Passage;
use super::phrases::Phrases;

const TABLE: &str = include_str!("../../config/lexicons/stance.txt");
/// How many bytes on each side of a phrase can change its meaning.
const REACH: usize = 400;

struct Cues {
    sentence: Phrases<'static>,
    clause: Phrases<'static>,
    opening: Phrases<'static>,
    after: Phrases<'static>,
    lead_in: Phrases<'static>,
    function_words: Phrases<'static>,
    own_work: Phrases<'static>,
    turn: Phrases<'static>,
}

static CUES: LazyLock<Cues> = LazyLock::new(|| {
    let of = |name| Phrases::of_section(TABLE, name);
    Cues {
        sentence: of("earlier in the sentence"),
        clause: of("earlier in the clause"),
        opening: of("opening the clause"),
        after: of("later in the clause"),
        lead_in: of("leading into a list"),
        function_words: of("function words"),
        own_work: of("about the work"),
        turn: of("turns"),
    }
});

/// The part of its paragraph that is within reach of `hit`.
fn paragraph(passage: &Passage, hit: &Range<usize>) -> Range<usize> {
    let text = &passage.folded;
    let (from, to) =
        (text.ceil_char_boundary(hit.start.saturating_sub(REACH)), text.floor_char_boundary(hit.end + REACH));
    let start = text[from..hit.start].rfind('\n').map_or(from, |at| from + at + 1);
    start..text[hit.end..to].find('\n').map_or(to, |at| hit.end + at)
}

/// What stands before `hit` in its sentence, and what stands after.
pub fn around<'p>(passage: &'p Passage, hit: &Range<usize>) -> (&'p str, &'p str) {
    let paragraph = paragraph(passage, hit);
    let sentences = passage.cased[paragraph.clone()].split_sentence_bound_indices();
    let starts: Vec<usize> = sentences.map(|(at, _)| paragraph.start + at).collect();
    let is_abbreviation = |at: usize| ["e.g. ", "i.e. "].iter().any(|short| passage.folded[..at].ends_with(short));
    let start = starts.iter().copied().rfind(|at| *at <= hit.start && !is_abbreviation(*at)).unwrap_or(paragraph.start);
    let end = starts.iter().copied().find(|at| *at >= hit.end).unwrap_or(paragraph.end);
    (&passage.folded[start..hit.start], &passage.folded[hit.end..end])
}

pub fn is_quoted(passage: &Passage, hit: &Range<usize>) -> bool {
    let paragraph = paragraph(passage, hit);
    let (before, after) = (&passage.folded[paragraph.start..hit.start], &passage.folded[hit.end..paragraph.end]);
    let is_between = |mark: char| before.matches(mark).count() % 2 == 1 && after.contains(mark);
    let is_within = |(open, close): (char, char)| before.rfind(open) > before.rfind(close) && after.contains(close);
    // An apostrophe opens a quotation only at the start of a word.
    let in_single_quotes = before.rsplit_once('\'').is_some_and(|(outside, inside)| {
        !outside.ends_with(char::is_alphanumeric) && !inside.starts_with(' ') && after.contains('\'')
    });
    is_between('"')
        || is_between('`')
        || (before.matches("``").count() % 2 == 1 && after.contains("``"))
        || [('“', '”'), ('「', '」'), ('『', '』'), ('«', '»')].into_iter().any(is_within)
        || in_single_quotes
}

pub fn is_asserted(passage: &Passage, hit: &Range<usize>) -> bool {
    let (before, after) = around(passage, hit);
    let before = &before[CUES.turn.find(before).last().map_or(0, |turn| turn.end)..];
    let is_pause = |c: char| matches!(c, ',' | '、' | '(' | '|');
    // A denial carries across "or": "no way of sending it, or way of storing it, is".
    let mut pauses = before.match_indices(is_pause).map(|(at, pause)| at + pause.len()).rev();
    let goes_on = |rest: &str| ["or ", "nor ", "is ", "are "].iter().any(|word| rest.trim_start().starts_with(word));
    let start = pauses.find(|at| !goes_on(&before[*at..])).unwrap_or(0);
    let clause = before[start..].trim_start_matches(|c: char| !c.is_alphabetic());
    let rest_of_clause = after.split(is_pause).next().unwrap_or(after);
    let is_excused = is_quoted(passage, hit)
        || after.trim_end_matches([' ', ')', '!', '"']).ends_with('?')
        || after.starts_with(" of ")
        || before.chars().chain(after.chars()).filter(|c| is_of_another_language(*c)).count() > 2
        || CUES.sentence.is_in(before)
        || CUES.clause.is_in(clause)
        || CUES.opening.find(clause).first().is_some_and(|verb| verb.start == 0)
        || CUES.after.is_in(rest_of_clause)
        || is_listed_demand(passage, hit)
        || is_in_legend(passage, hit);
    !is_excused
}

/// Whether a phrase only sorts what follows it, as in "holds production-ready code". "A production-ready importer" and
/// "we shipped production-ready code" are about the work.
pub fn names_a_kind(passage: &Passage, hit: &Range<usize>) -> bool {
    let (before, after) = around(passage, hit);
    let noun = after.strip_prefix(' ').filter(|rest| rest.starts_with(|c: char| c.is_ascii_alphabetic()));
    let has_noun = noun.is_some_and(|rest| CUES.function_words.find(rest).first().is_none_or(|word| word.start > 0));
    let has_determiner = matches!(before.split_whitespace().next_back(), Some("a" | "an" | "the" | "this" | "our"));
    passage.folded[hit.clone()].ends_with(" ready") && has_noun && !has_determiner && !CUES.own_work.is_in(before)
}

/// A line that says what a mark or a score stands for: "✅ = production ready", "8.0-8.9 (A): production ready".
fn is_in_legend(passage: &Passage, hit: &Range<usize>) -> bool {
    let before = &passage.cased[paragraph(passage, hit).start..hit.start];
    let line = before.trim_start_matches(['-', '+', '*', '|', ' ']);
    // Folding has made a space of the hyphen.
    let is_number = |text: &str| text.trim().parse::<f32>().is_ok();
    let key = line.split(['(', ':', '：', '|', '*', '%']).next().unwrap_or_default();
    let is_range = key.trim().split_once(['-', '–', ' ']).is_some_and(|(low, high)| is_number(low) && is_number(high));
    is_range || line.split_once(" = ").is_some_and(|(mark, _)| !mark.contains(char::is_alphanumeric))
}

/// A letter of a script whose negations and imperatives the lexicon does not know.
fn is_of_another_language(c: char) -> bool {
    c.is_alphabetic() && ('\u{370}'..'\u{1100}').contains(&c)
}

fn is_list_item(line: &str) -> bool {
    let unnumbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
    line.starts_with(['-', '+', '•', '・']) || (unnumbered.len() < line.len() && unnumbered.starts_with(['.', ')']))
}

/// An item of a list that says what must hold, such as a checklist.
fn is_listed_demand(passage: &Passage, hit: &Range<usize>) -> bool {
    let text = &passage.folded[passage.folded.ceil_char_boundary(hit.start.saturating_sub(4 * REACH))..hit.start];
    let mut lines = text.rsplit('\n');
    let item = lines.next().unwrap_or_default();
    let is_demand = |lead_in: &str| CUES.lead_in.is_in(lead_in) || CUES.sentence.is_in(lead_in);
    is_list_item(item)
        && !item.contains("[x]")
        && lines.find(|line| !line.is_empty() && !is_list_item(line)).is_some_and(is_demand)
}
