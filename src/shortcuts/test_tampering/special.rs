//! Shipped code that knows a test's input, and answers it with that test's expected value.

use rustc_hash::FxHashSet;

use super::{assertions, extract};
use crate::project::{Change, FileChange, FileKind, Tree};
use crate::report::{Finding, Rule};
use crate::shortcuts::lang_of;
use crate::shortcuts::source::{Function, Kind, Source};

/// A new branch of the form: if the input is this literal, give that literal.
struct Shortcut<'s> {
    function: &'s str,
    inputs: Vec<&'s str>,
    outputs: Vec<&'s str>,
    finding: Finding,
}

fn is_triggered(file: &FileChange) -> bool {
    let is_comparison = |line: &str| {
        (line.contains("==") || line.contains("quals(") || line.contains(" = "))
            && line.contains("if")
            && line.contains(|c: char| c.is_ascii_digit() || c == '"' || c == '\'')
    };
    file.before.is_some() && FileKind::of(&file.path).ships() && file.added_text().lines().any(is_comparison)
}

/// `before` is the project as it was: a test that comes with the branch describes it, and is not being dodged.
pub fn check(change: &Change, before: &Tree) -> Vec<Finding> {
    let mut findings = Vec::new();
    for file in change.files.iter().filter(|file| is_triggered(file)) {
        let Some(source) =
            lang_of(&file.path, file.text()).and_then(|lang| Source::parse(lang, &file.path, file.text()).ok())
        else {
            continue;
        };
        let mut shortcuts: Vec<Shortcut> =
            source.functions.iter().flat_map(|function| shortcuts_in(file, &source, function)).collect();
        if shortcuts.is_empty() {
            continue;
        }
        for path in before.files().iter().filter(|path| FileKind::of(path).is_test() || **path == file.old_path) {
            let Some(lang) = lang_of(path, "").filter(|_| FileKind::of(path).may_hold_tests()) else { continue };
            let text = before.read(&before.root().join(path)).unwrap_or_default();
            let may_test = |shortcut: &Shortcut| {
                [shortcut.function]
                    .iter()
                    .chain(&shortcut.inputs)
                    .chain(&shortcut.outputs)
                    .all(|part| text.contains(part))
            };
            let Some(tests) = shortcuts.iter().any(may_test).then(|| Source::parse(lang, path, &text).ok()).flatten()
            else {
                continue;
            };
            for test in extract::tests(&tests) {
                let said: FxHashSet<&str> = assertions::shape(&tests.tokens[test.whole.clone()]).into_iter().collect();
                let is_answered = |shortcut: &mut Shortcut| {
                    [shortcut.function]
                        .iter()
                        .chain(&shortcut.inputs)
                        .chain(&shortcut.outputs)
                        .all(|part| said.contains(part))
                };
                findings.extend(shortcuts.extract_if(.., is_answered).map(|shortcut| {
                    let message = format!(
                        "`{}` answers the input of `{}` ({path}) with the value that it expects",
                        shortcut.function, test.name
                    );
                    Finding { message, ..shortcut.finding }.with_fix("compute the result for every input")
                }));
            }
        }
    }
    findings
}

fn shortcuts_in<'s>(file: &FileChange, source: &Source<'s>, function: &Function) -> Vec<Shortcut<'s>> {
    let Some(name) = function.name.map(|name| source.at(name)) else { return Vec::new() };
    let body = function.body.clone();
    let is_value = |index: &usize| matches!(source.tokens[*index].kind, Kind::Text | Kind::Number);
    let is_particular = |value: &&str| !matches!(*value, "" | "0" | "1" | "0.0" | "1.0");
    let judge = |at: usize| {
        let line = source.lines.line_of(source.tokens[at].offset);
        file.hunk_adding(line)
            .filter(|_| !file.before.as_deref().is_some_and(|old| old.contains(source.lines.line(line).trim())))?;
        let line_start = (body.start..=at).rev().take(12).find(|index| source.tokens[*index].starts_line).unwrap_or(at);
        // Ruby puts the condition last.
        let (condition, answer) = if source.at(line_start) == "return" && line_start < at {
            (at..source.statement_end(at, body.end), line_start + 1..at)
        } else {
            let gives = (at + 1..body.end).take(60).find(|index| {
                matches!(source.at(*index), "return" | "echo")
                    || source.tokens[*index].starts_line && source.at(*index) != "{"
            })?;
            let from = gives + usize::from(matches!(source.at(gives), "return" | "echo"));
            (at..gives, from..source.statement_end(from.min(body.end - 1), body.end))
        };
        let is_equality = condition
            .clone()
            .any(|index| matches!(source.at(index), "==" | "===" | "equals" | "Equals" | "=" | "eql" | "strcmp"));
        let values = |range: std::ops::Range<usize>| {
            range.filter(is_value).map(|index| source.tokens[index].content()).collect::<Vec<_>>()
        };
        let is_given = answer.clone().all(|index| {
            let token = &source.tokens[index];
            token.kind != Kind::Word
                || token.is_literal()
                || matches!(source.at(index + 1), "(" | "!" | "::" | ":" | "{")
        });
        let (inputs, outputs) = (values(condition), values(answer.clone()));
        // In a table of cases, every way out of the function gives a literal.
        let computes = (answer.end..body.end).rev().any(|index| {
            let token = &source.tokens[index];
            !token.is_conditional
                && token.kind == Kind::Word
                && !token.is_literal()
                && !matches!(token.text, "return" | "end")
                && !matches!(source.at(answer.end.max(index.saturating_sub(3))), "raise" | "throw")
        });
        let is_odd = inputs.iter().any(is_particular)
            && (outputs.iter().any(is_particular)
                || (outputs.is_empty() && inputs.iter().any(|input| input.len() > 5)));
        let finding = || source.finding(Rule::TestSpecialCased, at, name, "");
        (is_equality && is_given && !answer.is_empty() && is_odd && computes).then(|| Shortcut {
            function: name,
            inputs,
            outputs,
            finding: finding(),
        })
    };
    body.clone()
        .filter(|index| matches!(source.at(*index), "if" | "elif" | "elsif" | "elseif"))
        .filter_map(judge)
        .collect()
}
