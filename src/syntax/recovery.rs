//! Blanks out the statements that do not parse, so that a strict parser can read the rest of a file.
//!
//! Statements are told apart by indentation, which still holds where the brackets no longer do.

use std::ops::Range;

use super::Span;
use crate::project::Lines;

/// A file with more broken statements than this is probably in another dialect.
const MOST_STATEMENTS: usize = 8;
/// All attempts together parse no more than this.
const MOST_PARSED_BYTES: usize = 32 << 20;
const MOST_CANDIDATES: usize = 16;
/// These go on with the statement above them.
const CONTINUATIONS: [&str; 8] = [")", "]", "}", "else", "elif", "except", "finally", "catch"];

pub struct Recovered<E> {
    /// It parses, and every offset is as it was.
    pub text: String,
    /// Each statement that was blanked out, with its error.
    pub blanked: Vec<(Span, E)>,
}

/// `first_error` parses a text, and gives the offset of its first error. None if no blanking helps.
pub fn recover<E>(text: &str, first_error: impl Fn(&str) -> Option<(usize, E)>) -> Option<Recovered<E>> {
    let mut attempts = 0..MOST_PARSED_BYTES / text.len().max(1);
    let (mut recovered, mut next) = (Recovered { text: text.to_owned(), blanked: Vec::new() }, first_error(text));
    while let Some((at, error)) = next {
        let mut best: Option<(usize, Range<usize>, String, _)> = None;
        for statement in candidates(&recovered.text, at).into_iter().take(MOST_CANDIDATES) {
            attempts.next()?;
            let attempt = blanked(&recovered.text, statement.clone());
            let left = first_error(&attempt);
            let reached = left.as_ref().map_or(usize::MAX, |(offset, _)| *offset);
            if reached > at.max(statement.end).max(best.as_ref().map_or(0, |(furthest, ..)| *furthest)) {
                best = Some((reached, statement, attempt, left));
            }
            if reached == usize::MAX {
                break;
            }
        }
        let (_, statement, text, left) = best.filter(|_| recovered.blanked.len() < MOST_STATEMENTS)?;
        recovered.blanked.push((statement.into(), error));
        (recovered.text, next) = (text, left);
    }
    Some(recovered)
}

/// A `0` stays in its place, since a block may not be empty.
fn blanked(text: &str, statement: Range<usize>) -> String {
    let spaces = text[statement.clone()].bytes().skip(1).map(|byte| if byte == b'\n' { '\n' } else { ' ' });
    format!("{}0{}{}", &text[..statement.start], spaces.collect::<String>(), &text[statement.end..])
}

/// A line that holds code.
struct Line<'t> {
    /// Where its code starts.
    start: usize,
    indent: usize,
    code: &'t str,
}

impl Line<'_> {
    fn is_continuation(&self) -> bool {
        let rest = CONTINUATIONS.iter().find_map(|start| Some((start.len(), self.code.strip_prefix(start)?)));
        rest.is_some_and(|(length, rest)| length == 1 || !rest.starts_with(|c: char| c.is_alphanumeric() || c == '_'))
    }
}

/// The statements that may hold the cause of an error, likeliest first: those around it or just before it, then any
/// earlier one at the top level whose brackets do not close.
fn candidates(text: &str, error: usize) -> Vec<Range<usize>> {
    let numbered = Lines::new(text);
    let line = |number: u32| {
        let (whole, code) = (numbered.line(number), numbered.line(number).trim_start());
        let indent = whole.len() - code.len();
        let is_code = !code.is_empty() && !code.starts_with("# ") && !code.starts_with("//");
        is_code.then(|| Line { start: numbered.start_of(number) + indent, indent, code: code.trim_end() })
    };
    let lines: Vec<Line> = (1..=numbered.line_of(text.len())).filter_map(line).collect();
    let statement = |first: usize| {
        let goes_on = |line: &&Line| {
            line.indent > lines[first].indent || (line.indent == lines[first].indent && line.is_continuation())
        };
        let last = lines[first + 1..].iter().take_while(goes_on).last().unwrap_or(&lines[first]);
        let decorators = lines[..first].iter().rev().take_while(|line| line.code.starts_with('@'));
        decorators.last().unwrap_or(&lines[first]).start..last.start + last.code.len()
    };
    let opens_statement = |index: &usize| {
        let is_operand = *index > 0 && lines[index - 1].code.ends_with([',', '(', '[', '\\', '=', '+', '&', '|']);
        !lines[*index].is_continuation() && (!is_operand || lines[*index].indent == 0)
    };
    let parent = |index: &usize| {
        let limit = lines[*index].indent + usize::from(lines[*index].is_continuation());
        lines[..*index].iter().rposition(|line| line.indent < limit)
    };
    let reached = lines.partition_point(|line| line.start <= error);
    let outward = |back: usize| std::iter::successors(reached.checked_sub(back), parent).take(MOST_CANDIDATES);
    let mut found: Vec<Range<usize>> = outward(1).chain(outward(2)).filter(opens_statement).map(statement).collect();
    found.sort_by_key(|statement| (statement.len(), statement.start));
    found.dedup();
    let is_unclosed = |statement: &Range<usize>| {
        let count = |brackets: [char; 3]| text[statement.clone()].matches(brackets).count();
        count(['(', '[', '{']) != count([')', ']', '}'])
    };
    let top_level = (0..reached).rev().filter(|index| lines[*index].indent == 0).filter(opens_statement);
    found.extend(top_level.map(statement).filter(is_unclosed).take(MOST_CANDIDATES));
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn blanked_parts(text: &str, first_error: fn(&str) -> Option<usize>) -> Option<Vec<&str>> {
        let recovered = recover(text, |text| Some((first_error(text)?, ())))?;
        assert_eq!(recovered.text.len(), text.len());
        Some(recovered.blanked.iter().map(|(span, ())| &text[span.range()]).collect())
    }

    #[test]
    fn the_smallest_statement_goes() {
        let text = "def f():\n    a\n    if ¿:\n        b\n    else:\n        c\n    d\n¿\n";
        let expected = vec!["if ¿:\n        b\n    else:\n        c", "¿"];
        assert_eq!(blanked_parts(text, |text| text.find('¿')), Some(expected));
    }

    #[test]
    fn a_bracket_that_is_missed_only_at_the_end_is_traced_back() {
        let unclosed = |text: &str| (text.matches('{').count() != text.matches('}').count()).then_some(text.len());
        assert_eq!(blanked_parts("a {\n  b {\n}\nc {\n}\nd {\n}\n", unclosed), Some(vec!["a {\n  b {\n}"]));
    }

    #[test]
    fn it_gives_up_where_no_blanking_helps() {
        assert_eq!(blanked_parts("a\nb\n", |_| Some(0)), None);
    }
}
