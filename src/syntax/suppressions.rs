//! Comments that excuse a finding: guard's own, and each language's for the same fault.

use crate::project::change::Hunk;
use crate::project::{FileChange, Lines};
use crate::report::{Finding, Rule};
use crate::table::section;

const TABLE: &str = include_str!("../../config/marks.txt");

/// A mark for the whole file stands within this many lines of its top.
const TOP_LINES: u32 = 10;

/// Where `guard: ignore` stands in a line, and the rules that it names.
pub fn own_mark(line: &str) -> Option<(usize, &str)> {
    line.match_indices("guard:").find_map(|(at, word)| {
        let (rules, _) = line[at + word.len()..].trim_start().strip_prefix("ignore[")?.split_once(']')?;
        let opens_comment = line[..at].trim_end().ends_with(['#', '/', '*', '-', ';', '%']);
        let is_quoted = ['`', '"'].iter().any(|quote| line[..at].matches(*quote).count() % 2 == 1);
        (opens_comment && !is_quoted).then_some((at, rules))
    })
}

/// A comment that silences a finding.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Suppression {
    /// As `noqa` or `guard: ignore`.
    pub name: &'static str,
    pub line: u32,
    /// It stands at the top, and covers all that follows.
    pub is_for_file: bool,
}

/// Whether a change may take a suppression away from code that it leaves alone.
pub fn may_uncover(file: &FileChange) -> bool {
    let Some(before) = file.before.as_deref() else { return false };
    let lines = Lines::new(before);
    let marks = || ["same line", "line above", "top of the file"].into_iter().flat_map(|place| section(TABLE, place));
    let may_be_mark = |line: &str| {
        own_mark(line).is_some()
            || marks().filter_map(|row| row.split('|').next()).any(|mark| line.contains(mark.trim()))
    };
    // An edit at the very top may push a file's own mark too far down.
    let near = |(removed, _): &Hunk| removed.start as u32..=(removed.end as u32).max(TOP_LINES);
    file.hunks()
        .iter()
        .flat_map(near)
        .map(|number| lines.line(number))
        .any(|line| line.contains(['#', '/', '-']) && may_be_mark(line))
}

/// The comment that covers a finding: on its line, just above it, or at the top of the file.
pub fn covering(finding: &Finding, lines: &Lines) -> Option<Suppression> {
    /// Many findings may share one very long line, whose mark can only be at its end.
    const TAIL: usize = 400;
    let tail = |number: u32| {
        let line = lines.line(number);
        &line[line.ceil_char_boundary(line.len().saturating_sub(TAIL))..]
    };
    let above = finding.line.checked_sub(1).filter(|number| *number > 0 && is_comment(tail(*number)));
    let names_rule = |number: &u32| {
        own_mark(tail(*number))
            .is_some_and(|(_, rules)| rules.split(',').any(|name| Rule::named(name.trim()) == Some(finding.rule)))
    };
    if let Some(line) = [Some(finding.line), above].into_iter().flatten().find(names_rule) {
        return Some(Suppression { name: "guard: ignore", line, is_for_file: false });
    }
    let header = (1..=TOP_LINES).filter(|number| is_comment(tail(*number))).map(|number| ("top of the file", number));
    let mut places =
        [("same line", finding.line)].into_iter().chain(above.map(|number| ("line above", number))).chain(header);
    places.find_map(|(place, line)| {
        Some(Suppression {
            name: native_mark(place, tail(line), finding.rule)?,
            line,
            is_for_file: place == "top of the file",
        })
    })
}

fn is_comment(line: &str) -> bool {
    ["#", "//", "/*", "{/*", "--", "<!--", ";", "%"].iter().any(|mark| line.trim_start().starts_with(mark))
}

fn native_mark(place: &str, line: &str, rule: Rule) -> Option<&'static str> {
    section(TABLE, place).find_map(|row| {
        let mut cells = row.split('|').map(str::trim);
        let (mark, codes, rules) = (cells.next()?, cells.next()?, cells.next()?);
        let (before, rest) = line.split_once(mark)?;
        let opens_comment = before.trim_end().ends_with(['#', '/', '*', '-']);
        let is_for_rule = rules.split(' ').any(|id| id == rule.id() || (id == "names" && is_about_names(rule)));
        let rest = rest.split(" --").next().unwrap_or(rest).trim_end_matches(['*', '/', '}', ' ']);
        let is_bare = rest.is_empty() || rest.trim_start().starts_with('#');
        let mut given = rest.split(|c: char| !c.is_alphanumeric() && c != '-' && c != '_');
        let covers = codes == "any" || is_bare || given.any(|code| codes.split(' ').any(|known| known == code));
        (opens_comment && is_for_rule && covers).then_some(mark)
    })
}

fn is_about_names(rule: Rule) -> bool {
    rule.family() == crate::report::Family::Names && rule != Rule::SyntaxError
}
