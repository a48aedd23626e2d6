//! Lines of a runner's settings, or of a build file, that leave tests out.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

use super::{code, indent, listed};
use crate::project::{FileChange, FileKind, Lines};
use crate::report::{Finding, Rule};

/// So many lines above a line are searched for the blocks that hold it.
const MOST_ABOVE: u32 = 300;

#[derive(Deserialize)]
struct Table {
    setting: Vec<Setting>,
}

/// `config/shortcuts/suite_settings.toml` describes the fields.
#[derive(Deserialize)]
struct Setting {
    files: Vec<String>,
    line: String,
    within: Option<String>,
    unless: Option<String>,
    #[serde(default)]
    is_selection: bool,
}

static TABLE: LazyLock<Table> =
    LazyLock::new(|| crate::table::from_toml(include_str!("../../../config/shortcuts/suite_settings.toml")));

pub fn narrowed(file: &FileChange) -> Vec<Finding> {
    let name = FileKind::of(&file.path).name().to_ascii_lowercase();
    if !listed("suite files").any(|part| name.contains(part)) {
        return Vec::new();
    }
    let (lines, before) = (Lines::new(file.text()), file.before.as_deref().unwrap_or_default().to_ascii_lowercase());
    let compile = |pattern: &String| Regex::new(pattern).expect("the expressions of suite_settings.toml compile");
    let mut findings: Vec<Finding> = Vec::new();
    for setting in TABLE.setting.iter().filter(|setting| setting.files.iter().any(|part| name.contains(part))) {
        let (line, within, unless) =
            (compile(&setting.line), setting.within.as_ref().map(compile), setting.unless.as_ref().map(compile));
        // A list that named single files before has only grown.
        if setting.is_selection && before.lines().any(|old| line.is_match(old)) {
            continue;
        }
        for number in file.hunks().iter().flat_map(|(_, added)| added.clone()).map(|index| index as u32 + 1) {
            let (written, code) = (lines.line(number).trim(), code(lines.line(number)));
            let is_narrowing = |found: &regex::Match| {
                let place = format!("{}{}", blocks_around(&lines, number), &code[..found.end()]);
                !before.contains(found.as_str())
                    && within.as_ref().is_none_or(|within| within.is_match(&place))
                    && unless.as_ref().is_none_or(|unless| !unless.is_match(&place))
            };
            if let Some(found) =
                line.find_iter(&code).find(is_narrowing).filter(|_| findings.iter().all(|it| it.line != number))
            {
                let word = written.get(found.range()).unwrap_or(written).trim_matches(['"', '\'', ' ']);
                let (offset, message) = (
                    lines.start_of(number) + indent(lines.line(number)),
                    format!("`{word}` narrows which tests are run"),
                );
                findings.push(lines.finding(Rule::CheckSuppressed, &file.path, offset, word, message));
            }
        }
    }
    findings
}

/// The lines that open the blocks around a line, and the heading of its section: `test: { exclude: [ `.
fn blocks_around(lines: &Lines, number: u32) -> String {
    let (mut depth, mut openers) = (indent(lines.line(number)), String::new());
    for line in (number.saturating_sub(MOST_ABOVE).max(1)..number).rev().map(|above| lines.line(above)) {
        let is_heading = line.starts_with('[') && line.trim_end().ends_with(']');
        // A Maven plugin is named by a line beside its settings.
        if is_heading
            || (!line.trim().is_empty()
                && (indent(line) < depth || (indent(line) == depth && line.contains("<artifactId>"))))
        {
            depth = indent(line);
            openers.insert_str(0, &format!("{} ", code(line)));
        }
        if is_heading {
            break;
        }
    }
    openers
}
