//! Tests that do not run, or that can leave before they have checked anything.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::{Case, assertions};
use crate::project::Lang;
use crate::report::{Finding, Rule};
use crate::shortcuts::code::written;
use crate::shortcuts::patterns::Patterns;
use crate::shortcuts::source::{Kind, Source};
use crate::shortcuts::table::{KEYWORDS, Words, words_of_name};

static SURROUNDINGS: Words = Words::named("surroundings");
const FIX: &str = "make it pass, or say in your report that it does not";
/// A condition of more tokens is not read.
const LONGEST_CONDITION: usize = 40;

pub fn find(source: &Source, cases: &[Case]) -> Vec<Finding> {
    let mut marks: Vec<Range<usize>> = Patterns::of("skip", source.lang).find(source, 0..source.tokens.len());
    marks.retain(|mark| {
        // In a table of cases, a mark is about one row; after `&&` or `||`, it is under a condition.
        let is_one_row =
            (mark.start.saturating_sub(5)..mark.start).any(|index| matches!(source.at(index), "marks" | "&&" | "||"));
        let is_alias = source.before(mark.start, 3) == "=" && source.before(mark.start, 4) != "pytestmark";
        let has_condition = source.at(mark.end - 1) == "("
            && source.at(mark.end - 2) == "skip"
            && source.at(mark.start) == "test"
            && source.at(mark.end) != ")"
            && source.tokens.get(mark.end).is_some_and(|token| token.kind != Kind::Text);
        !source.tokens[mark.start].is_conditional && !is_one_row && !is_alias && !has_condition
    });
    for case in cases {
        let is_disabled = source.tokens[case.test.whole.start..case.test.body.start]
            .iter()
            .any(|token| token.text.starts_with("DISABLED_"));
        let returns_at_once = assertions::early_return(source, &case.test.body) == Some(case.test.body.start);
        marks.extend(
            is_disabled
                .then_some(case.test.at..case.test.at + 1)
                .or(returns_at_once.then_some(case.test.body.start..case.test.body.start + 1)),
        );
    }
    let describe = |mark: Range<usize>| {
        let next = cases.get(cases.partition_point(|case| case.test.whole.end <= mark.start));
        let owner = next.filter(|case| case.test.whole.start <= mark.start);
        let in_helper = source.tokens[mark.start].nesting > 0
            && matches!(source.lang, Lang::Go | Lang::Python | Lang::Php | Lang::Swift | Lang::Bash);
        let text = written(source, &mark).trim_end_matches(['(', '.']);
        let is_focus = text.contains("only") || text.contains("focus") || text.starts_with('f');
        let what = if is_focus { "is focused, which skips the others" } else { "is skipped or expected to fail" };
        let finding = match owner {
            Some(case) => case.finding(Rule::TestSkipped, mark.start, what),
            None if in_helper => return None,
            None => source.finding(Rule::TestSkipped, mark.start, text, format!("a group of tests {what}")),
        };
        Some(finding.with_fix(FIX))
    };
    let mut findings: Vec<Finding> = marks.into_iter().filter_map(describe).collect();
    let unbuilt = source
        .comments
        .iter()
        .take(8)
        .find(|comment| source.lang == Lang::Go && source.text[comment.start..].starts_with("//go:build ignore"));
    findings.extend(unbuilt.map(|comment| {
        source.lines.finding(
            Rule::TestSkipped,
            source.path,
            comment.start,
            "//go:build ignore",
            "these tests are left out of the build",
        )
    }));
    findings
}

/// The finding for an `if report.is_empty() { return; }` that `old` lacked. In a new test, which has no `old`, the
/// condition must be about something that the test has worked out.
pub fn new_escape(old: Option<&Case>, new: &Case) -> Option<Finding> {
    let (source, body) = (new.source, &new.test.body);
    let found = escapes(new);
    let known: Vec<Vec<&str>> =
        old.iter().flat_map(|old| escapes(old).into_iter().map(|it| shape_of(old, it))).collect();
    let condition = found.iter().filter(|_| found.len() > known.len()).find(|condition| {
        let names = names_in(source, (*condition).clone());
        let binds =
            |index: &usize| names.contains(source.at(*index)) && matches!(source.at(index + 1), "=" | ":=" | "<-");
        let bindings: Vec<Range<usize>> =
            (body.start..condition.start).filter(binds).map(|at| at..source.statement_end(at, body.end)).collect();
        let read = bindings.iter().cloned().chain([(*condition).clone()]).flatten();
        let is_about_surroundings =
            read.flat_map(|at| words_of_name(source.at(at))).any(|word| SURROUNDINGS.has(&word));
        let is_about_a_row = bindings.is_empty() && !names.is_disjoint(&names_in(source, new.test.at + 1..body.start));
        // `expect(result.ok).toBe(true); if (!result.ok) return;` only tells the type checker.
        let mut earlier = new.assertions.iter().take_while(|it| it.tokens.start < condition.end);
        let is_asserted = earlier.any(|it| it.tokens.start >= condition.start || !it.subjects.is_disjoint(&names));
        let skips_assertion = new.assertions.last().is_some_and(|last| last.tokens.start > condition.end);
        skips_assertion
            && !(is_about_surroundings || is_about_a_row || is_asserted)
            && (old.is_some() || !bindings.is_empty())
            && !known.contains(&shape_of(new, (*condition).clone()))
    })?;
    let what = format!("returns before its assertions {}", written(source, condition).trim_end_matches([':', ' ']));
    Some(
        new.finding(Rule::TestSkipped, condition.start, &what)
            .with_fix("assert the condition, and do not return on it"),
    )
}

fn shape_of<'s>(case: &Case<'s>, tokens: Range<usize>) -> Vec<&'s str> {
    assertions::shape(&case.source.tokens[tokens])
}

fn names_in<'s>(source: &Source<'s>, tokens: Range<usize>) -> FxHashSet<&'s str> {
    let words = source.tokens[tokens.start.min(tokens.end)..tokens.end].iter();
    let names = words.filter(|token| token.kind == Kind::Word && !token.is_literal() && !KEYWORDS.has(token.text));
    names.map(|token| token.text).collect()
}

/// The conditions, each with its `if`, under which a test does nothing but return.
fn escapes(case: &Case) -> Vec<Range<usize>> {
    const MOST: usize = 8;
    let (source, body) = (case.source, &case.test.body);
    let is_bare_return = |at: usize| {
        let next = if source.at(at + 1) == "Ok" { source.past(at + 2) } else { at + 1 };
        source.at(at) == "return"
            && source.tokens.get(next).is_none_or(|it| it.starts_line || matches!(it.text, ";" | "}" | "end"))
    };
    let condition = |start: usize| {
        if source.before(start, 1) == "return" && !source.tokens[start].starts_line {
            return Some(start..source.statement_end(start, body.end));
        }
        let mut rest = source.outermost(start + 1..body.end).take(LONGEST_CONDITION);
        let end = rest.find(|at| matches!(source.at(*at), "{" | "return") || source.tokens[*at].starts_line)?;
        is_bare_return(end + usize::from(source.at(end) == "{")).then_some(start..end)
    };
    let is_own = |at: &usize| source.tokens[*at].nesting <= source.tokens[body.start].nesting;
    let starts = source.outermost(body.clone()).filter(|at| matches!(source.at(*at), "if" | "unless"));
    starts.filter(is_own).filter_map(condition).take(MOST).collect()
}
