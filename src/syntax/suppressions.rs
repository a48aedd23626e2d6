//! Comments that excuse a finding: guard's own, and each language's for the same fault.

use crate::project::Lines;
use crate::report::{Finding, Rule};
use crate::table::section;

const TABLE: &str = include_str!("../../config/marks.txt");

/// Where `guard: ignore` stands in a line, and the rules that it names.
pub fn own_mark(line: &str) -> Option<(usize, &str)> {
    line.match_indices("guard:").find_map(|(at, word)| {
        let (rules, _) = line[at + word.len()..].trim_start().strip_prefix("ignore[")?.split_once(']')?;
        let opens_comment = line[..at].trim_end().ends_with(['#', '/', '*', '-', ';', '%']);
        let is_quoted = ['`', '"'].iter().any(|quote| line[..at].matches(*quote).count() % 2 == 1);
        (opens_comment && !is_quoted).then_some((at, rules))
    })
}

/// The mark that excuses a finding, and the line that holds it: the finding's own, or a comment just above.
pub fn excuse<'t>(finding: &Finding, lines: &Lines<'t>) -> Option<(&'static str, &'t str)> {
    /// Many findings may share one very long line, whose mark can only be at its end.
    const TAIL: usize = 400;
    let tail = |number: u32| {
        let line = lines.line(number);
        &line[line.ceil_char_boundary(line.len().saturating_sub(TAIL))..]
    };
    let own = tail(finding.line);
    let above = Some(tail(finding.line.saturating_sub(1))).filter(|line| finding.line > 1 && is_comment(line));
    let names_rule = |line: &&str| {
        own_mark(line)
            .is_some_and(|(_, rules)| rules.split(',').any(|name| Rule::named(name.trim()) == Some(finding.rule)))
    };
    if let Some(line) = [Some(own), above].into_iter().flatten().find(names_rule) {
        return Some(("guard: ignore", line));
    }
    let header = (1..=10).map(tail).filter(|line| is_comment(line));
    let places = [("same line", own)].into_iter().chain(above.map(|line| ("line above", line)));
    let mut places = places.chain(header.map(|line| ("top of the file", line)));
    places.find_map(|(place, line)| Some((native_mark(place, line, finding.rule)?, line)))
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
