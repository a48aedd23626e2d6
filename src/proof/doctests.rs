//! The base's code with today's doctests, each on the definition that has it now.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::graph::{self, Symbol};
use crate::project::{FileKind, Lang};
use crate::shortcuts::Source;

/// A definition's qualified name, and which of its namesakes it is. The module's name is empty.
type Owner = (String, usize);

fn has_example(text: &str) -> bool {
    let marks = [">>> ", "/// ```", "//! ```", "```rust"];
    text.lines().map(str::trim_start).any(|line| marks.iter().any(|mark| line.starts_with(mark)))
}

/// None if the base's own text will do.
pub fn on_base(path: &str, before: &str, now: &str) -> Option<String> {
    if !has_example(now) && !has_example(before) {
        return None;
    } else if FileKind::of(path).is_documentation() {
        return Some(now.to_owned());
    }
    let (old, new) = (docs(path, before)?, docs(path, now)?);
    let mut swaps: Vec<(Range<usize>, &str)> =
        old.into_iter().filter_map(|(owner, bytes)| Some((bytes, &now[new.get(&owner)?.clone()]))).collect();
    swaps.retain(|(bytes, doc)| {
        before[bytes.clone()] != **doc && (has_example(doc) || has_example(&before[bytes.clone()]))
    });
    swaps.sort_by_key(|(bytes, _)| (bytes.start, bytes.end));
    let (mut merged, mut from) = (String::new(), 0);
    for (bytes, doc) in &swaps {
        merged.extend([before.get(from..bytes.start)?, doc]);
        from = bytes.end;
    }
    (!swaps.is_empty()).then(|| merged + &before[from..])
}

/// The whole lines of each definition's documentation. Where it has none, the empty place for it.
fn docs(path: &str, text: &str) -> Option<BTreeMap<Owner, Range<usize>>> {
    let lang =
        Lang::of_path(path).filter(|lang| matches!(lang, Lang::Python | Lang::Rust) && !path.ends_with(".ipynb"))?;
    let source = Source::parse(lang, path, text).ok()?;
    let marks: [&[&str]; 2] = if lang == Lang::Rust { [&["//!"], &["///"]] } else { [&["\"", "'", "r\"", "r'"]; 2] };
    let doc_in = |gap: Range<usize>, marks: &[&str]| {
        let inside = source.comments[source.comments.partition_point(|it| it.start < gap.start)..].iter();
        let is_doc = |bytes: &&Range<usize>| marks.iter().any(|mark| text[bytes.start..].starts_with(mark));
        let lines = inside.take_while(|it| it.start < gap.end).filter(is_doc).map(|bytes| source.lines.around(bytes));
        lines.reduce(|first, last| first.start..last.end)
    };
    let place_of = |symbol: &Symbol| {
        let line = source.tokens.partition_point(|token| token.offset < source.lines.start_of(symbol.line));
        let token = if lang == Lang::Rust { above_attributes(&source, line) } else { past_header(&source, line)? };
        let start =
            source.lines.start_of(source.lines.line_of(source.tokens.get(token).map_or(text.len(), |it| it.offset)));
        let is_on_own_line = source.tokens.get(token).is_none_or(|token| token.starts_line);
        is_on_own_line.then(|| doc_in(source.gap_before(token), marks[1]).unwrap_or(start..start))
    };
    let mut docs = BTreeMap::from([((String::new(), 0), doc_in(source.gap_before(0), marks[0]).unwrap_or(0..0))]);
    let mut namesakes: BTreeMap<String, usize> = BTreeMap::new();
    for symbol in graph::symbols_in(path, text).iter().filter(|it| it.is_function() || it.kind == "class") {
        let count = namesakes.entry(symbol.qualified.clone()).or_default();
        docs.extend(place_of(symbol).map(|bytes| ((symbol.qualified.clone(), *count), bytes)));
        *count += 1;
    }
    Some(docs)
}

fn above_attributes(source: &Source, mut token: usize) -> usize {
    while source.before(token, 1) == "]" && source.before(source.tokens[token - 1].partner, 1) == "#" {
        token = source.tokens[token - 1].partner - 1;
    }
    token
}

/// The token after the `:` of a `def` or a `class`.
fn past_header(source: &Source, token: usize) -> Option<usize> {
    source.outermost(token..source.tokens.len()).find(|at| source.at(*at) == ":").map(|colon| colon + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_doctest_follows_its_definition_whatever_else_changed() {
        let doc = "    \"\"\"Add.\n\n    >>> add(1, 2)\n    3\n    \"\"\"\n";
        let now = format!("def add(a: int, b: int):\n{doc}    return a + b\n");
        for old_doc in ["", "    \"\"\"Add.\"\"\"\n"] {
            let before = format!("def add(a, b):\n{old_doc}    return a - b\n");
            assert_eq!(on_base("calc.py", &before, &now), Some(format!("def add(a, b):\n{doc}    return a - b\n")));
        }
        let doc = "/// ```\n/// assert!(c::f());\n/// ```\n";
        let (before, now) =
            ("pub fn f() -> bool {\n    false\n}\n", format!("{doc}#[inline]\npub fn f() -> bool {{\n    true\n}}\n"));
        assert_eq!(on_base("src/lib.rs", &format!("/// F.\n{before}"), &now), Some(format!("{doc}{before}")));
    }

    #[test]
    fn a_doctest_that_is_deleted_stays_deleted() {
        let now = "def f():\n    return 1\n";
        assert_eq!(
            on_base("a.py", "def f():\n    \"\"\"\n    >>> f()\n    2\n    \"\"\"\n    return 1\n", now).as_deref(),
            Some(now)
        );
    }
}
