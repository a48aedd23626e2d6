//! What the grammar misreads, mended in a copy of the text that keeps every offset.
//!
//! It takes `@Preview private fun Badge() {}` for a chain of calls, so annotations are blanked. It wants a line break
//! before the brace that closes `object { val size = 1 }`, so the space there becomes one. It takes a primary
//! constructor on a line of its own for a member, so that is joined to its class's line. It takes the body
//! of `class Cart : List<Item> by items { ... }` for a lambda, so that delegate is blanked. It takes
//! `open` in the statement `open(file)` for a modifier, so that word is respelt.

use std::ops::Range;

use crate::lang::declared::around;
use crate::lang::facts::Span;

/// Modifiers that may be names too, and how they are respelt.
const MODIFIERS: [(&str, &str); 11] = [
    ("abstract", "aBSTRACT"),
    ("external", "eXTERNAL"),
    ("final", "fINAL"),
    ("inline", "iNLINE"),
    ("internal", "iNTERNAL"),
    ("lateinit", "lATEINIT"),
    ("open", "oPEN"),
    ("override", "oVERRIDE"),
    ("private", "pRIVATE"),
    ("public", "pUBLIC"),
    ("sealed", "sEALED"),
];

/// A name as it was before the repair.
pub fn as_written(name: &str) -> &str {
    MODIFIERS.iter().find(|(_, respelt)| *respelt == name).map_or(name, |(word, _)| word)
}

/// The other spelling of the word at `at`, if that is a modifier's but starts a statement.
fn respelling(text: &str, at: usize) -> Option<&'static str> {
    let (before, rest) = text.split_at_checked(at)?;
    let (word, respelt) = MODIFIERS.iter().find(|(word, _)| rest.starts_with(word))?;
    let is_name = rest[word.len()..].trim_start_matches(' ').starts_with(['.', '(', '[', '=', '-', '?', '!', ',']);
    (is_name && before.trim_end_matches([' ', '\t']).ends_with(['\n', '{', ';'])).then_some(respelt)
}

pub struct Repaired {
    pub text: String,
    /// In order.
    pub annotations: Vec<Span>,
}

pub fn repair(text: &str) -> Repaired {
    let mut repaired = Repaired { text: text.to_owned(), annotations: Vec::new() };
    let (bytes, mut at) = (text.as_bytes(), 0);
    let mut brackets = Vec::new();
    while at < bytes.len() {
        let before = at.checked_sub(1).map_or(b'\n', |before| bytes[before]);
        match bytes[at] {
            open @ (b'{' | b'(') => brackets.push(open),
            b'}' | b')' => _ = brackets.pop(),
            _ if brackets.last() == Some(&b'{')
                && !is_letter(before)
                && let Some(word) = respelling(text, at) =>
            {
                repaired.text.replace_range(at..at + word.len(), word)
            }
            _ => {}
        }
        at = match bytes[at] {
            b'}' if before == b' ' => {
                repaired.text.replace_range(at - 1..at, "\n");
                at + 1
            }
            // After a word, it makes a label: `return@outer`.
            b'@' if !is_letter(before) && bytes.get(at + 1).is_some_and(|next| is_letter(*next)) => {
                let end = end_of_annotation(bytes, at);
                repaired.text.replace_range(at..end, &" ".repeat(end - at));
                repaired.annotations.push((at..end).into());
                end
            }
            _ => end_of_token(bytes, at, 0),
        };
    }
    for gap in
        around(&repaired.text, "constructor").filter_map(|(before, _)| gap_after_head(before)).collect::<Vec<_>>()
    {
        repaired.text.replace_range(gap.clone(), &" ".repeat(gap.len()));
    }
    let heads = ["class", "object"].into_iter().flat_map(|keyword| around(&repaired.text, keyword));
    let starts = heads.filter(|(before, _)| !before.ends_with("::")).map(|(_, rest)| text.len() - rest.len());
    for delegate in starts.filter_map(|start| last_delegate(&repaired.text, start)).collect::<Vec<_>>() {
        repaired.text.replace_range(delegate.clone(), &" ".repeat(delegate.len()));
    }
    repaired
}

/// `by items`, if that ends the head which goes on from `start` and a body follows.
fn last_delegate(text: &str, start: usize) -> Option<Range<usize>> {
    const LONGEST_HEAD: usize = 4000;
    let bytes = &text.as_bytes()[..text.len().min(start + LONGEST_HEAD)];
    let (mut at, mut delegate) = (start, None);
    loop {
        let word = bytes[at..].split(|byte| !is_letter(*byte)).next()?;
        at = match (word, bytes.get(at)?) {
            (b"class" | b"fun" | b"interface" | b"object" | b"val" | b"var", _) | (_, b')' | b'}' | b'=') => {
                return None;
            }
            (_, b'{') => return Some(delegate?..at),
            (_, b'(') => end_of_brackets(bytes, at, *b"()", 0),
            ([], first) => {
                delegate = delegate.filter(|_| !matches!(first, b',' | b'\n'));
                end_of_token(bytes, at, 0)
            }
            _ => {
                delegate = if word == b"by" { Some(at) } else { delegate };
                at + word.len()
            }
        };
    }
}

/// If the text ends with the head of a class and then only a comment and modifiers, where those and the space around them lie.
fn gap_after_head(text: &str) -> Option<Range<usize>> {
    let head = ["internal", "private", "protected", "public", "actual"]
        .iter()
        .fold(text.trim_end(), |head, word| head.trim_end_matches(word).trim_end());
    let comment = if head.ends_with("*/") { head.rfind("/*") } else { None };
    let head = head[..comment.unwrap_or(head.len())].trim_end();
    let line = head.rsplit('\n').next()?;
    (around(line, "class").next().is_some() && !line.contains(['{', '(', '/', '=', '*']))
        .then_some(head.len()..text.len())
}

fn is_letter(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// Of `@get:JvmName("size")`.
fn end_of_annotation(bytes: &[u8], start: usize) -> usize {
    let is_in_name = |byte: &u8| is_letter(*byte) || matches!(byte, b'.' | b':');
    let mut at = start + 1 + bytes[start + 1..].iter().take_while(|byte| is_in_name(byte)).count();
    for (open, close) in [(b'<', b'>'), (b'[', b']'), (b'(', b')')] {
        if bytes.get(at) == Some(&open) {
            at = end_of_brackets(bytes, at, [open, close], 0);
        }
    }
    at
}

fn end_of_brackets(bytes: &[u8], mut at: usize, [open, close]: [u8; 2], nesting: usize) -> usize {
    let mut depth = 0;
    while at < bytes.len() {
        depth += i32::from(bytes[at] == open) - i32::from(bytes[at] == close);
        at = end_of_token(bytes, at, nesting);
        if depth == 0 {
            break;
        }
    }
    at
}

/// After the comment, string or quoted name that starts here, or else after one byte.
fn end_of_token(bytes: &[u8], start: usize, nesting: usize) -> usize {
    const DEEPEST_TEMPLATE: usize = 16;
    let rest = &bytes[start..];
    let (open, close): (&[u8], &[u8]) = match rest {
        [b'/', b'/', ..] => (b"//", b"\n"),
        [b'/', b'*', ..] => (b"/*", b"*/"),
        [b'"', b'"', b'"', ..] => (&rest[..3], &rest[..3]),
        [b'"' | b'\'' | b'`', ..] => (&rest[..1], &rest[..1]),
        _ => return start + 1,
    };
    let mut at = start + open.len();
    while at < bytes.len() && !bytes[at..].starts_with(close) {
        at = match &bytes[at..] {
            [b'\n', ..] if open.len() == 1 => return at,
            [b'\\', _, ..] if open.len() == 1 => at + 2,
            [b'$', b'{', ..] if open[0] == b'"' && nesting < DEEPEST_TEMPLATE => {
                end_of_brackets(bytes, at + 1, *b"{}", nesting + 1)
            }
            _ => at + 1,
        };
    }
    // `""""` ends with its last three quotes.
    let more = bytes.iter().skip(at + close.len()).take_while(|byte| open.len() == 3 && **byte == b'"').count();
    (at + close.len() + more).min(bytes.len())
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_code_is_changed() {
        let text = "@A(\")\") fun f() { return@f \"@b ${g(\"@\") }\" } // @c }";
        assert_eq!(super::repair(text).text, "        fun f() { return@f \"@b ${g(\"@\") }\"\n} // @c }");
    }
}
