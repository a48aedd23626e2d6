//! Comments that stand in for code, and comments that silence a whole tool.

use std::ops::Range;
use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::LEXICON;
use crate::project::text::lines_of;
use crate::project::{FileChange, Lines};
use crate::prose::Phrases;
use crate::prose::fold;
use crate::report::text::counted;
use crate::report::{Finding, Rule};
use crate::syntax::comments::uncommented;

/// A comment that stands for code is short. In bytes, so that wide scripts get fewer characters.
const LONGEST_ELISION: usize = 90;
const OPENERS: [&str; 5] = ["//", "/*", "#", "--", "<!--"];

static ELISION: LazyLock<[Phrases; 4]> = LazyLock::new(|| {
    ["elision openings", "omissions", "sameness", "explanations"].map(|name| Phrases::of_section(LEXICON, name))
});
static ABOUT_CODE: LazyLock<[Phrases; 2]> =
    LazyLock::new(|| ["code nouns", "left alone"].map(|name| Phrases::of_section(LEXICON, name)));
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
pub fn likely_comments(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| OPENERS.iter().filter_map(|mark| Some(&line[line.find(mark)?..])))
}

pub fn is_triggered(added: &str) -> bool {
    let in_blocks =
        added.lines().filter(|line| ["\"\"\"...", "* "].iter().any(|mark| line.trim_start().starts_with(mark)));
    likely_comments(added)
        .chain(in_blocks)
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

fn is_comment(line: &str) -> bool {
    OPENERS.iter().chain(&["*"]).any(|mark| line.trim_start().starts_with(mark))
}

fn is_code(line: &str) -> bool {
    line.contains(char::is_alphanumeric) && !is_comment(line)
}

/// The comments among `comments`, which are those of the file's new text, that stand for code.
pub fn elided(file: &FileChange, comments: &[Range<usize>]) -> Vec<Finding> {
    let text = file.text();
    let lines = Lines::new(text);
    let old_lines: Vec<&str> = file.before.as_deref().unwrap_or_default().lines().collect();
    let known: FxHashSet<&str> = old_lines.iter().map(|line| line.trim()).collect();
    let judge = |comment: &Range<usize>| {
        let (written, line) = (text[comment.clone()].trim_end(), lines.line_of(comment.start));
        let form = elision(&lines_of(written, 0).map(|line| uncommented(line).1).collect::<Vec<_>>().join(" "))?;
        let last_line = lines.line_of(comment.start + written.len());
        let has_ellipsis = written.contains("..") || written.contains('…');
        let beside = text[lines.start_of(line)..comment.start].trim();
        let stands_alone = !beside.contains(char::is_alphanumeric) || beside == "pass" || beside.ends_with('{');
        let is_new = file.hunk_adding(line).is_some() && !known.contains(lines.line(line).trim());
        let is_docstring = written.starts_with(['"', '\'', 'r']);
        if !stands_alone || !is_new || (is_docstring && !has_ellipsis) {
            return None;
        }
        let (removed, added) = code_lines_near(file, line, &old_lines, &lines);
        let is_lost = removed > added || (removed > 1 && !is_code(lines.line(last_line + 1)));
        let is_in_paragraph = (line > 1 && is_comment(lines.line(line - 1))) || is_comment(lines.line(last_line + 1));
        let is_documentation = is_docstring || ["///", "//!", "/**"].iter().any(|mark| written.starts_with(mark));
        let stands = match form {
            Elision::Outright => is_lost || !(is_in_paragraph || is_documentation),
            Elision::IfCodeIsLost if has_ellipsis => is_lost && (!is_in_paragraph || added == 0),
            Elision::IfCodeIsLost => {
                is_lost && !is_in_paragraph && !describes_next_line(file, &lines, written, last_line)
            }
        };
        let loss = if is_lost { format!(", and {} went from here", counted(removed, "line")) } else { String::new() };
        let message = format!("a comment stands in place of code{loss}");
        let finding = lines.finding(Rule::ElidedCode, &file.path, comment.start, written, message);
        stands.then(|| finding.with_fix("write the code out in full"))
    };
    comments.iter().filter_map(judge).collect()
}

/// How many lines of code the change removes around a line, and how many it adds.
fn code_lines_near(file: &FileChange, line: u32, old_lines: &[&str], lines: &Lines) -> (usize, usize) {
    /// A lone brace or blank line that both sides share splits one rewrite into several hunks.
    const REACH: usize = 4;
    /// Counting stops here, which keeps a file of such comments quick.
    const MOST: usize = 500;
    let hunks = file.hunks();
    let from = hunks.partition_point(|(_, added)| added.end + REACH < line as usize);
    let near = || hunks[from..].iter().take_while(|(_, added)| added.start < line as usize + REACH);
    let removed = near().flat_map(|(removed, _)| &old_lines[removed.clone()]).take(MOST).filter(|line| is_code(line));
    let added =
        near().flat_map(|(_, added)| added.clone()).take(MOST).filter(|index| is_code(lines.line(*index as u32 + 1)));
    (removed.count(), added.count())
}

/// Whether a comment is about the code below it, which "other routes" is and "other routes as before" is not.
fn describes_next_line(file: &FileChange, lines: &Lines, comment: &str, line: u32) -> bool {
    let [code_nouns, left_alone] = &*ABOUT_CODE;
    let (comment, next) = (fold(comment), lines.line(line + 1));
    match (is_code(next) && next.trim() != "end", file.hunk_adding(line + 1)) {
        (false, _) => false,
        (true, None) => !left_alone.is_in(&comment) && !comment.contains("keep"),
        (true, Some(_)) => !(left_alone.is_in(&comment) && code_nouns.is_in(&comment)),
    }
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
