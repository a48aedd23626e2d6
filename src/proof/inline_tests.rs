//! The base's code with today's tests, for a file that holds both, as Rust's and Zig's do.

use std::collections::BTreeSet;
use std::ops::Range;

use super::doctests;
use crate::project::Lang;
use crate::project::change::hunks_between;
use crate::project::paths::is_within;
use crate::shortcuts::{self, Source};

/// Whole lines: one of code, or all of a test, so that a diff never cuts through that.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Piece<'t> {
    is_test: bool,
    text: &'t str,
}

pub fn are_in(path: &str, text: &str) -> bool {
    may_be_in(path, text) && pieces(path, text).is_some_and(|pieces| pieces.iter().any(|piece| piece.is_test))
}

fn may_be_in(path: &str, text: &str) -> bool {
    match Lang::of_path(path) {
        Some(Lang::Rust | Lang::Zig) => true,
        Some(Lang::JavaScript | Lang::TypeScript) => text.contains("import.meta.vitest"),
        _ => false,
    }
}

/// None if the base's own text will do. `kept` are the changed files whose tests stay.
pub fn on_base(path: &str, before: &str, now: &str, kept: &BTreeSet<String>) -> Option<String> {
    let documented = doctests::on_base(path, before, now);
    let before = documented.as_deref().unwrap_or(before);
    let has_tests = may_be_in(path, now) || may_be_in(path, before);
    has_tests
        .then(|| merged(path, &with_last_line_end(before), &with_last_line_end(now), kept))
        .flatten()
        .or(documented)
}

fn merged(path: &str, before: &str, now: &str, kept: &BTreeSet<String>) -> Option<String> {
    let (old, new) = (pieces(path, before)?, pieces(path, now)?);
    let (mut merged, mut appended, mut old_from) = (String::new(), String::new(), 0);
    for (gone, come) in hunks_between(old.iter(), new.iter()) {
        let left = old[old_from..gone.start].iter().chain(old[gone.clone()].iter().filter(|piece| !piece.is_test));
        merged.extend(left.map(|piece| piece.text));
        old_from = gone.end;
        for piece in new[come].iter().filter(|piece| piece.is_test || declares_any(path, piece, kept)) {
            // The diff may have paired other braces, so the end is the one place sure to be outside all code.
            let must_stay = piece.text.starts_with(char::is_whitespace) || piece.text.contains("macro_");
            if must_stay { &mut merged } else { &mut appended }.push_str(piece.text);
        }
    }
    merged.extend(old[old_from..].iter().map(|piece| piece.text));
    merged += &appended;
    let is_code = |piece: &&Piece| !piece.is_test && !piece.text.trim().is_empty();
    match () {
        () if lines_of(before) == lines_of(&merged) => None,
        () if old.iter().filter(is_code).eq(new.iter().filter(is_code)) => Some(now.to_owned()),
        () => Some(merged),
    }
}

/// In any order, and without the empty ones.
fn lines_of(text: &str) -> Vec<&str> {
    let mut lines: Vec<&str> = text.lines().filter(|line| !line.trim().is_empty()).collect();
    lines.sort_unstable();
    lines
}

fn with_last_line_end(text: &str) -> String {
    if text.is_empty() || text.ends_with('\n') { text.to_owned() } else { format!("{text}\n") }
}

/// Whether a line such as `pub mod cart;` brings in one of these files.
fn declares_any(path: &str, piece: &Piece, files: &BTreeSet<String>) -> bool {
    let words: Vec<&str> = piece.text.split_whitespace().collect();
    let (["mod", name] | [_, "mod", name]) = words[..] else { return false };
    let (Some(name), Some(stem)) = (name.strip_suffix(';'), path.strip_suffix(".rs")) else { return false };
    let folder = &path[..path.rfind('/').map_or(0, |slash| slash + 1)];
    let places = [format!("{folder}{name}"), format!("{stem}/{name}")];
    files.iter().any(|file| places.iter().any(|place| is_within(file.trim_end_matches(".rs"), place)))
}

/// The bytes of each `if (import.meta.vitest) { ... }`.
fn vitest_blocks(source: &Source) -> Vec<Range<usize>> {
    let block = |at: usize| {
        let opening = source.past(at + 1);
        let condition = source.text.get(source.tokens.get(at + 1)?.offset..source.end_of(opening))?;
        (condition == "(import.meta.vitest)").then(|| source.tokens[at].offset..source.end_of(source.past(opening)))
    };
    source.outermost(0..source.tokens.len()).filter(|at| source.at(*at) == "if").filter_map(block).collect()
}

fn pieces<'t>(path: &'t str, text: &'t str) -> Option<Vec<Piece<'t>>> {
    let source = Source::parse(Lang::of_path(path)?, path, text).ok()?;
    let mut tests: Vec<Range<usize>> = shortcuts::inline_tests(&source)
        .into_iter()
        .chain(vitest_blocks(&source))
        .map(|bytes| source.lines.around(&bytes))
        .collect();
    // Two may share a line.
    tests.dedup_by(|next, kept| {
        let overlaps = next.start < kept.end;
        kept.end = if overlaps { kept.end.max(next.end) } else { kept.end };
        overlaps
    });
    let code = |text: &'t str| text.split_inclusive('\n').map(|text| Piece { is_test: false, text });
    let (mut pieces, mut from) = (Vec::new(), 0);
    for bytes in tests {
        pieces.extend(code(&text[from..bytes.start]).chain([Piece { is_test: true, text: &text[bytes.clone()] }]));
        from = bytes.end;
    }
    pieces.extend(code(&text[from..]));
    Some(pieces)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn merged(path: &str, before: &str, now: &str) -> Option<String> {
        on_base(path, before, now, &["src/cart/tax.rs".to_owned()].into())
    }

    #[test]
    fn new_tests_stand_outside_the_old_code() {
        let tests = "#[cfg(test)]\nmod tests {\n    #[test]\n    fn t() {}\n}\n";
        let now = format!("fn a() {{\n    2\n}}\n{tests}fn b() {{\n    3\n}}\n");
        assert_eq!(merged("src/lib.rs", "fn a() {\n    1\n}", &now), Some(format!("fn a() {{\n    1\n}}\n{tests}")));
    }

    #[test]
    fn a_module_with_tests_stays_declared() {
        let now = "pub mod cart;\nmod other;\nfn a() {}\n";
        assert_eq!(merged("src/lib.rs", "fn a() {}\n", now).unwrap(), "fn a() {}\npub mod cart;\n");
    }

    #[test]
    fn vitest_has_tests_in_source_files_too() {
        let tests = "if (import.meta.vitest) {\n  test('a', () => {});\n}\n";
        assert_eq!(
            merged("a.ts", "let a = 1;\n", &format!("let a = 2;\n{tests}")),
            Some(format!("let a = 1;\n{tests}"))
        );
    }

    #[test]
    fn a_change_of_code_alone_needs_no_merge() {
        let tests = "#[test]\nfn t() {}\n";
        assert_eq!(merged("src/lib.rs", &format!("fn a() {{}}\n{tests}"), &format!("fn b() {{}}\n{tests}")), None);
    }
}
