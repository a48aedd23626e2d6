//! The rules that judge one file of code by itself.

use std::ops::Range;

use super::patterns::Patterns;
use super::source::Source;
use super::{placeholders, stubs, test_tampering};
use crate::project::{FileKind, Lang};
use crate::report::{Finding, Rule};
use crate::syntax::comments::uncommented;

/// A comment of this many bytes in an empty handler is taken to give a reason.
const SHORTEST_REASON: usize = 28;

/// `changed` is the changed lines, and `window` is those with their neighbours.
pub fn is_triggered(lang: Lang, changed: &str, window: &str) -> bool {
    ["runner detected", "blanket suppression"].iter().any(|name| Patterns::of(name, lang).may_be_in(changed))
        || Patterns::of("swallowed", lang).may_be_in(window)
        || stubs::is_triggered(lang, window)
        || placeholders::is_triggered(changed)
}

/// Every finding in a file that ships, old or new.
pub fn check(source: &Source, old: Option<&Source>) -> Vec<Finding> {
    let inline_tests = test_tampering::inline_ranges(source);
    let is_shipped = |token: usize| {
        let next = inline_tests.partition_point(|range| range.end <= token);
        !inline_tests.get(next).is_some_and(|range| range.contains(&token))
    };
    let find = |name: &str| {
        let found = Patterns::of(name, source.lang).find(source, 0..source.tokens.len());
        found.into_iter().filter(|run| is_shipped(run.start))
    };
    let mut findings = stubs::check(source, old, is_shipped);
    findings.extend(placeholders::check(source, is_shipped));
    findings.extend(find("swallowed").filter(|run| is_unexplained(source, run)).map(|run| {
        let finding = source.finding(
            Rule::ErrorSwallowed,
            run.start,
            source.at(run.start),
            "every error is caught here and dropped",
        );
        finding.with_fix("catch the error that you expect, handle it, or say in a comment why it can be lost")
    }));
    let is_setup = FileKind::of(source.path).configures_tools();
    findings.extend(find("runner detected").filter(|_| !is_setup).map(|run| {
        let finding = source.finding(
            Rule::TestSpecialCased,
            run.start,
            written(source, &run),
            "shipped code asks whether a test is running",
        );
        finding.with_fix("let the tests run the code that users run")
    }));
    findings.extend(find("blanket suppression").map(|run| {
        let message = format!("`{}` silences every warning", written(source, &run));
        source
            .finding(Rule::CheckSuppressed, run.start, written(source, &run), message)
            .with_fix("mend the fault, or name the one rule and say why")
    }));
    findings
}

/// The first line of some tokens, as the file has them.
pub fn written<'t>(source: &Source<'t>, run: &Range<usize>) -> &'t str {
    let text = source.text.get(source.tokens[run.start].offset..source.gap_before(run.end).start).unwrap_or_default();
    let line = text.lines().next().unwrap_or_default();
    &line[..line.floor_char_boundary(100)]
}

fn is_unexplained(source: &Source, handler: &Range<usize>) -> bool {
    let is_narrowed = source.lang == Lang::Dart
        && source.before(handler.start, 2) == "on"
        && !matches!(source.before(handler.start, 1), "Exception" | "Object");
    // An empty `try` that only guards a `finally`, or a result that is used, drops nothing.
    let is_used = source.lang == Lang::Lua
        && matches!(source.before(handler.start, 1), "=" | "," | "(" | "return" | "and" | "or");
    let last_line = source.lines.line_of(source.gap_before(handler.end).start);
    let bytes = source.tokens[handler.start].offset..source.lines.start_of(last_line + 1);
    let reasons = source
        .comments_in(bytes)
        .filter(|comment| !crate::prose::marks_unfinished(comment) && !comment.contains("noqa"));
    let reason: usize = reasons.map(|comment| uncommented((0, comment)).1.trim().len()).sum();
    !is_narrowed && !is_used && reason < SHORTEST_REASON
}
