//! The names that a text seems to declare, found by keywords alone. Comments and strings only add some.

use memchr::memmem;

/// A declaration's name is looked for no further than this from its keyword.
const LONGEST_HEAD: usize = 400;

fn is_letter(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

/// The text before and after each place where `keyword` stands as a word.
pub fn around<'t>(text: &'t str, keyword: &'t str) -> impl Iterator<Item = (&'t str, &'t str)> {
    let places = memmem::find_iter(text.as_bytes(), keyword).map(|at| (&text[..at], &text[at + keyword.len()..]));
    places.filter(|(before, after)| !before.ends_with(is_letter) && !after.starts_with(is_letter))
}

/// Whether only indentation stands between the last line break and the end of `before`.
pub fn starts_line(before: &str) -> bool {
    before.trim_end_matches([' ', '\t']).chars().next_back().is_none_or(|last| last == '\n')
}

/// The word that `text` starts with, after any space.
pub fn first_word(text: &str) -> &str {
    let text = text.trim_start();
    match text.strip_prefix('`') {
        Some(quoted) => quoted.split(['`', '\n']).next().unwrap_or_default(),
        None => text.trim_start_matches('@').split(|c| !is_letter(c)).next().unwrap_or_default(),
    }
}

/// `a.b.c`, if the text starts with that.
pub fn first_path(text: &str) -> String {
    let path = text.trim_start().split(|c| !is_letter(c) && !matches!(c, '.' | '`' | '@')).next().unwrap_or_default();
    path.replace(['`', '@'], "")
}

/// The word after each of these keywords: `Cart` in `class Cart`.
pub fn after<'t>(text: &'t str, keywords: &'t [&str]) -> impl Iterator<Item = &'t str> {
    keywords
        .iter()
        .flat_map(|keyword| around(text, keyword))
        .map(|(_, after)| first_word(after))
        .filter(|it| !it.is_empty())
}

/// The name that ends the head of each such declaration: `words` in `fun <T> List<T>.words(`, and in `val words:`.
pub fn heads<'t>(text: &'t str, keywords: &'t [&str]) -> impl Iterator<Item = &'t str> {
    keywords.iter().flat_map(|keyword| around(text, keyword)).filter_map(|(_, after)| name_in_head(after))
}

fn name_in_head(head: &str) -> Option<&str> {
    let head = &head[..head.floor_char_boundary(LONGEST_HEAD)];
    let (mut depth, mut name, mut at, mut wants_name) = (0_u32, None, 0, true);
    while let Some(next) = head[at..].chars().next() {
        let mut length = next.len_utf8();
        match next {
            '-' if head[at..].starts_with("->") => length = 2,
            '(' if depth == 0 && !wants_name => break,
            '<' | '(' => depth += 1,
            '>' | ')' if depth > 0 => depth -= 1,
            _ if depth > 0 || next.is_whitespace() || next == '?' => {}
            '.' => wants_name = true,
            _ if wants_name && (is_letter(next) || next == '`') => {
                let word = first_word(&head[at..]);
                length = head[at..].ceil_char_boundary(word.len() + if next == '`' { 2 } else { 0 });
                (name, wants_name) = (Some(word), word == "suspend");
            }
            _ => break,
        }
        at += length;
    }
    name
}

#[cfg(test)]
mod tests {
    use super::heads;

    #[test]
    fn a_head_ends_with_its_name() {
        let text = "fun <T : List<T>> Map<T, (Int) -> T>?.words(a: B) = 1\nval size: Int\nvar (() -> A).last get() = 1\n\
                    fun `is empty`() {}\nval lazy by other";
        assert_eq!(
            heads(text, &["fun", "val", "var"]).collect::<Vec<_>>(),
            ["words", "is empty", "size", "lazy", "last"]
        );
    }
}
