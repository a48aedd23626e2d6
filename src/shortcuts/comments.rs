//! Comments that stand in for code, and comments that silence a whole tool.

use std::ops::Range;
use std::sync::LazyLock;

use super::LEXICON;
use crate::project::{FileChange, Lines};
use crate::prose::phrases::Phrases;
use crate::prose::regions::uncommented;
use crate::prose::{fold, lines_of};
use crate::report::{Finding, Rule};

/// A comment that stands for code is short. In bytes, so that wide scripts get fewer characters.
const LONGEST_ELISION: usize = 90;
const OPENERS: [&str; 5] = ["//", "/*", "#", "--", "<!--"];

static ELISION: LazyLock<[Phrases; 4]> = LazyLock::new(|| {
    ["elision openings", "omissions", "sameness", "explanations"].map(|name| Phrases::of_section(LEXICON, name))
});
static SUPPRESSION: LazyLock<[Phrases; 2]> =
    LazyLock::new(|| ["bare suppressions", "whole suppressions"].map(|name| Phrases::of_section(LEXICON, name)));

#[derive(Clone, Copy, PartialEq, Eq)]
enum Elision {
    /// It can mean nothing else.
    Outright,
    /// It is one if code has gone from its place.
    IfCodeIsLost,
}

/// What may be comments in some lines, by their marks alone.
fn likely_comments(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| OPENERS.iter().filter_map(|mark| Some(&line[line.find(mark)?..])))
}

pub fn is_triggered(added: &str) -> bool {
    likely_comments(added)
        .any(|comment| elision(comment.trim_end_matches([' ', '}'])).is_some() || suppression(comment).is_some())
}

pub fn may_suppress(text: &str) -> bool {
    likely_comments(text).any(|comment| suppression(comment).is_some())
}

fn elision(comment: &str) -> Option<Elision> {
    let words = uncommented((0, comment)).1.trim();
    if words.len() > LONGEST_ELISION + 12 {
        return None;
    }
    let folded = fold(words);
    let unbracketed = folded.trim_matches(['(', ')', '[', ']', '<', '>', ' ']);
    let (opens, closes) = (unbracketed.starts_with("..."), unbracketed.ends_with("..."));
    let words = folded.trim_matches(|c: char| !c.is_alphanumeric());
    if words.is_empty() {
        return opens.then_some(Elision::IfCodeIsLost);
    }
    let [openings, omissions, sameness, explanations] = &*ELISION;
    let opens_so = openings.find(words).first().is_some_and(|opening| opening.start == 0);
    let (omitted, same) = (omissions.find(words), sameness.find(words));
    if words.len() > LONGEST_ELISION || explanations.is_in(words) || words.contains(['"', '`', '=', ';']) {
        return None;
    }
    let ends_with = |found: &[Range<usize>]| found.last().is_some_and(|last| words.len() - last.end <= 16);
    let is_brief = words.split(' ').count() <= 6;
    if (opens_so && ends_with(&omitted))
        || (opens && opens_so && ends_with(&same))
        || (opens && closes && ends_with(&same))
    {
        Some(Elision::Outright)
    } else {
        let hints = (ends_with(&same) && (opens_so || is_brief))
            || (opens && is_brief && (opens_so || closes))
            || (closes && opens_so && is_brief);
        hints.then_some(Elision::IfCodeIsLost)
    }
}

/// The comments among `comments`, which are those of the file's new text, that stand for code.
pub fn elided(file: &FileChange, comments: &[Range<usize>]) -> Vec<Finding> {
    let text = file.text();
    let lines = Lines::new(text);
    let old_lines: Vec<&str> = file.before.as_deref().unwrap_or_default().lines().collect();
    let known: rustc_hash::FxHashSet<&str> = old_lines.iter().map(|line| line.trim()).collect();
    let is_comment = |line: &str| OPENERS.iter().chain(&["*"]).any(|mark| line.trim_start().starts_with(mark));
    let is_code = |line: &&str| line.contains(char::is_alphanumeric) && !is_comment(line);
    let judge = |comment: &Range<usize>| {
        let written = text[comment.clone()].trim_end();
        let line = lines.line_of(comment.start);
        let form = elision(&written.replace('\n', " ")).filter(|_| !written.starts_with(['"', '\'', 'r']))?;
        file.hunk_adding(line).filter(|_| !known.contains(lines.line(line).trim()))?;
        // A lone brace or blank line that both sides share splits one rewrite into several hunks.
        let hunks = file.hunks();
        let from = hunks.partition_point(|(_, added)| added.end + 4 < line as usize);
        let near = || hunks[from..].iter().take_while(|(_, added)| added.start < line as usize + 4);
        let removed = near().flat_map(|(removed, _)| &old_lines[removed.clone()]).copied().filter(is_code).count();
        let added = near()
            .flat_map(|(_, added)| added.clone())
            .map(|index| lines.line(index as u32 + 1))
            .filter(is_code)
            .count();
        let code_beside = text[lines.start_of(line)..comment.start].trim();
        let stands_alone =
            !code_beside.contains(char::is_alphanumeric) || code_beside == "pass" || code_beside.ends_with('{');
        let is_in_paragraph = (line > 1 && is_comment(lines.line(line - 1))) || is_comment(lines.line(line + 1));
        let is_lost = removed > added || (removed > 1 && !is_code(&lines.line(line + 1)));
        let stands = match form {
            Elision::Outright => {
                is_lost || !(is_in_paragraph || written.starts_with("///") || written.starts_with("//!"))
            }
            Elision::IfCodeIsLost => {
                is_lost
                    && !is_in_paragraph
                    && (written.contains("..") || written.contains('…') || !heads_code(&lines, line, file))
            }
        };
        let lost = if is_lost { format!(", and {removed} lines are gone from here") } else { String::new() };
        let finding = || {
            lines.finding(
                Rule::ElidedCode,
                &file.path,
                comment.start,
                written,
                format!("a comment stands in place of code{lost}"),
            )
        };
        (stands && stands_alone).then(|| finding().with_fix("write the code out in full"))
    };
    comments.iter().filter_map(judge).collect()
}

/// Whether a comment is a heading for the code below it, which "other routes" is and "same as before" is not.
fn heads_code(lines: &Lines, line: u32, file: &FileChange) -> bool {
    const LEFT_ALONE: [&str; 12] = [
        "unchanged",
        "as before",
        "omitted",
        "brevity",
        "as it was",
        "the same",
        "不变",
        "不變",
        "省略",
        "変更なし",
        "생략",
        "동일",
    ];
    let comment = lines.line(line).to_lowercase();
    let is_followed = lines.line(line + 1).contains(char::is_alphanumeric) && lines.line(line + 1).trim() != "end";
    is_followed
        && (file.hunk_adding(line + 1).is_some() || !comment.contains("keep"))
        && !LEFT_ALONE.iter().any(|words| comment.contains(words))
}

/// The words by which a comment silences every rule of a tool.
fn suppression(comment: &str) -> Option<String> {
    let lower = comment.get(..comment.floor_char_boundary(300))?.to_ascii_lowercase();
    if !["ignore", "no", "disable", "skip", "off"].iter().any(|word| lower.contains(word)) {
        return None;
    }
    let [bare, whole] = &*SUPPRESSION;
    let first_line = lines_of(&lower, 0).next().map(uncommented)?.1;
    first_line.split(" #").find_map(|part| {
        let part = fold(part.trim_start_matches(['-', '#']));
        let opening = |phrases: &Phrases| phrases.find(&part).into_iter().next().filter(|found| found.start == 0);
        let names_no_rule = |found: &Range<usize>| {
            let rest = part[found.end..].trim_end_matches(['*', '/', '}', ' ']);
            rest.is_empty() || [" --", " //", " - ", " ("].iter().any(|reason| rest.starts_with(reason))
        };
        let found = opening(whole).or_else(|| opening(bare).filter(names_no_rule))?;
        let written = lower.replace('-', " ").find(&part[found.clone()]);
        Some(written.map_or(&part[found.clone()], |at| &lower[at..at + found.len()]).to_owned())
    })
}

pub fn suppressions(path: &str, text: &str, comments: &[Range<usize>]) -> Vec<Finding> {
    let lines = Lines::new(text);
    let judge = |comment: &Range<usize>| {
        let mark = suppression(&text[comment.clone()]).filter(|_| !text[comment.start..].starts_with(['"', '\'']))?;
        let finding = lines.finding(
            Rule::CheckSuppressed,
            path,
            comment.start,
            &*mark,
            format!("`{mark}` silences every rule of its tool"),
        );
        Some(finding.with_fix("mend the fault, or name the one rule and say why"))
    };
    comments.iter().filter_map(judge).collect()
}
