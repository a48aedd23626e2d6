//! Finds the tests of a file.

use std::ops::Range;

use crate::project::Lang;
use crate::shortcuts::source::{Function, Kind, Source};
use crate::shortcuts::table::Words;

static ATTRIBUTES: Words = Words::named("test attributes");
static CALLS: Words = Words::named("test calls");
static MACROS: Words = Words::named("test macros");

/// Ranges count tokens.
pub struct Test {
    pub name: String,
    /// The token that holds the name.
    pub at: usize,
    /// With its attributes and its table of cases.
    pub whole: Range<usize>,
    pub body: Range<usize>,
}

/// The tests of a file, in order. A test within a test is part of it.
pub fn tests(source: &Source) -> Vec<Test> {
    let declared = source.functions.iter().filter_map(|function| declared(source, function));
    let mut tests: Vec<Test> =
        declared.chain((0..source.tokens.len()).filter_map(|index| called(source, index))).collect();
    tests.sort_by_key(|test| test.whole.start);
    tests.dedup_by(|inner, outer| inner.whole.start < outer.whole.end);
    tests
}

/// The tokens of the tests that Rust and Zig keep among shipped code.
pub fn inline_ranges(source: &Source) -> Vec<Range<usize>> {
    if !matches!(source.lang, Lang::Rust | Lang::Zig) {
        return Vec::new();
    }
    let is_for_tests = |index: &usize| {
        source.at(*index) == "cfg"
            && source.tokens[*index..source.past(index + 1).min(source.tokens.len())]
                .iter()
                .take(6)
                .map(|token| token.text)
                .take_while(|text| *text != "not")
                .any(|text| text == "test")
            && source.before(*index, 1) == "["
    };
    let modules = (0..source.tokens.len()).filter(is_for_tests).filter_map(|index| {
        let item = source
            .outermost(source.past(index - 1)..source.tokens.len())
            .find(|next| matches!(source.at(*next), "{" | ";"))?;
        Some(index..source.past(item))
    });
    let mut ranges: Vec<Range<usize>> = modules.chain(tests(source).into_iter().map(|test| test.whole)).collect();
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|inner, outer| inner.start < outer.end);
    ranges
}

fn declared(source: &Source, function: &Function) -> Option<Test> {
    let at = function.name?;
    let name = source.at(at);
    let is_attribute = |index: usize| {
        let (word, follows) = (source.at(index), source.before(index, 1));
        (ATTRIBUTES.has(word) && matches!(follows, "@" | "[" | "#[" | "::" | "," | ".")) || word == "@Test"
    };
    let has_attribute = (function.header.start..at).any(is_attribute);
    let is_named = name.starts_with("test") && source.tokens[at].nesting <= 1;
    let class = function.class.map(|class| &source.tokens[source.classes[class].header.clone()]);
    let is_test = match source.lang {
        Lang::Python => {
            let is_fixture = source.tokens[function.header.start..at].iter().any(|token| token.text == "fixture");
            let is_suite = |header: &[crate::shortcuts::source::Token]| {
                header
                    .iter()
                    .any(|token| token.text.contains("Test") || token.text == "(" || token.text.ends_with("Mixin"))
            };
            is_named && !is_fixture && class.is_none_or(is_suite)
        }
        Lang::Go => ["Test", "Fuzz"].iter().any(|prefix| name.starts_with(prefix)) && name != "TestMain",
        Lang::Php => {
            is_named
                || has_attribute
                || source.comments_in(source.gap_before(function.header.start)).any(|doc| doc.contains("@test"))
        }
        Lang::Java => {
            has_attribute
                || (is_named && class.is_some_and(|header| header.iter().any(|token| token.text.ends_with("TestCase"))))
        }
        Lang::Swift => has_attribute || (is_named && source.at(at + 2) == ")"),
        Lang::Rust | Lang::Kotlin | Lang::CSharp => has_attribute,
        Lang::Ruby | Lang::Lua | Lang::Bash | Lang::C | Lang::Cpp => is_named,
        Lang::JavaScript | Lang::TypeScript | Lang::Dart | Lang::R | Lang::Zig => false,
    };
    is_test.then(|| Test {
        name: name.to_owned(),
        at,
        whole: function.header.start..function.body.end,
        body: function.body.clone(),
    })
}

/// A test that is written as a call, a macro or a block, and starts at `start`.
fn called(source: &Source, start: usize) -> Option<Test> {
    let word = source.at(start);
    let is_macro = matches!(source.lang, Lang::C | Lang::Cpp) && MACROS.has(word);
    let has_calls =
        !matches!(source.lang, Lang::Python | Lang::Go | Lang::Rust | Lang::Java | Lang::CSharp | Lang::Swift);
    let is_member = source.before(start, 1) == "." && source.before(start, 2) != "Deno";
    if source.tokens[start].kind != Kind::Word
        || !has_calls
        || is_member
        || !(is_macro || CALLS.has(word))
        || (source.lang == Lang::Bash && word != "@test")
    {
        return None;
    }
    let mut next = start + 1;
    while source.at(next) == "." {
        if matches!(source.at(next + 1), "describe" | "step" | "use" | "extend") {
            return None;
        }
        // A table or a condition comes between the modifier and the title.
        let has_argument = source.at(source.past(next + 2)) == "(" && source.at(next + 2) != ".";
        next = if has_argument { source.past(next + 2) } else { next + 2 };
    }
    let is_bracketed = source.at(next) == "(";
    let at = next + usize::from(is_bracketed);
    let title = source.tokens.get(at)?;
    let name = match is_macro {
        true => source
            .tokens
            .get(at..source.past(next) - 1)?
            .iter()
            .map(|token| token.text)
            .collect::<String>()
            .replace(',', ".")
            .replace("DISABLED_", ""),
        false if title.kind == Kind::Text => title.content().to_owned(),
        false => return None,
    };
    let rest = if is_bracketed { source.past(next) } else { at + 1 };
    let is_block = |index: &usize| matches!(source.at(*index), "{" | "do") && source.past(*index) > index + 1;
    let on_line = source
        .outermost(rest..source.tokens.len())
        .take(12)
        .take_while(|index| *index == rest || !source.tokens[*index].starts_line);
    let trailing = on_line.take(if is_bracketed { 1 } else { 12 }).find(is_block);
    let end = trailing.map_or(rest, |block| source.past(block));
    let callback = || {
        source
            .outermost(at..end - 1)
            .filter(is_block)
            .find(|index| matches!(source.before(*index, 1), ")" | "=>" | "async" | "void") || source.lang == Lang::R)
    };
    let body = match trailing.or_else(callback) {
        Some(block) => block + 1..source.past(block) - 1,
        None if is_bracketed => {
            let first = source.functions.partition_point(|function| function.header.start < at);
            let function = source.functions.get(first).filter(|function| function.body.end < end);
            function.map_or(at + 1..(end - 1).max(at + 1), |function| function.body.clone())
        }
        None => return None,
    };
    Some(Test { name, at, whole: start..end, body })
}
