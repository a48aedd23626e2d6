//! Test commands and settings that a change points at fewer tests.

use rustc_hash::FxHashMap;

use super::{COMMANDS, code, command_in, indent, listed, packed};
use crate::project::{FileChange, Lines};
use crate::report::{Finding, Rule};

/// No more of a runner's arguments than this are compared.
const MOST_ARGUMENTS: usize = 200;

/// The changed lines that start one runner.
#[derive(Default)]
struct Runs<'t> {
    removed: usize,
    added: usize,
    old_arguments: Vec<&'t str>,
}

/// The arguments with which a line runs tests or sets their runner up, and the runner's name.
fn test_arguments(code: &str) -> Option<(&str, Vec<&str>)> {
    let setting = ["addopts", "testpaths"].into_iter().find(|name| code.starts_with(name)).map(|name| 0..name.len());
    let command = setting.or_else(|| command_in(code, &COMMANDS[0]))?;
    let rest = code[command.end..].split(['&', ';', '|', '>']).next().unwrap_or_default();
    Some((&code[command], rest.split([' ', '"', '\'', ',', '[', ']', '=']).filter(|word| !word.is_empty()).collect()))
}

/// The places where a change makes a command or a setting run fewer tests.
pub fn narrowed(file: &FileChange) -> Vec<Finding> {
    let text = file.after.as_deref().unwrap_or_default();
    let (lines, before) = (Lines::new(text), file.before.as_deref().unwrap_or_default().to_ascii_lowercase());
    let removed: Vec<String> = file.removed_text().lines().map(code).collect();
    let numbers = file.hunks().iter().flat_map(|(_, added)| added.clone()).map(|index| index as u32 + 1);
    let placed = |number: u32| (lines.start_of(number) + indent(lines.line(number)), code(lines.line(number)));
    let added: Vec<(usize, String)> = numbers.map(placed).collect();
    let mut runs: FxHashMap<&str, Runs> = FxHashMap::default();
    for (runner, arguments) in removed.iter().filter_map(|code| test_arguments(code)) {
        let runs = runs.entry(runner).or_default();
        runs.removed += 1;
        runs.old_arguments.extend(arguments.into_iter().take(MOST_ARGUMENTS.saturating_sub(runs.old_arguments.len())));
    }
    added
        .iter()
        .filter_map(|(_, code)| test_arguments(code))
        .for_each(|(runner, _)| runs.entry(runner).or_default().added += 1);
    let judge = |(offset, code): &(usize, String)| {
        let setting = open_setting(text, *offset, code);
        let word = match listed("narrowing settings").find(|name| setting.starts_with(name)) {
            Some(name) => code.split(['"', '\'', ' ', ',']).find(|entry| {
                let names_tests = (entry.contains("test") || entry.contains("spec")) && !entry.contains("fixtures");
                names_tests && !entry.contains(name) && !before.contains(entry)
            })?,
            None => {
                let (runner, arguments) = test_arguments(code)?;
                // More runs than before may be the same suite in parts.
                let runs = runs.get(runner).filter(|runs| runs.removed >= runs.added || runner == "addopts")?;
                narrowing(&runs.old_arguments, &arguments[..arguments.len().min(MOST_ARGUMENTS)])?
            }
        };
        let message = format!("`{word}` narrows which tests are run");
        Some(lines.finding(Rule::CheckSuppressed, &file.path, *offset, word, message))
    };
    added.iter().filter_map(judge).collect()
}

/// The line that opens the list in which the line at `offset` stands, or else that line, without spaces or quotes.
fn open_setting(text: &str, offset: usize, line: &str) -> String {
    let earlier = &text[text.ceil_char_boundary(offset.saturating_sub(2000))..offset];
    let opening = earlier.rsplit_once('[').filter(|(_, inside)| !inside.contains(']'));
    packed(&opening.and_then(|(setting, _)| setting.lines().next_back()).map_or(line.to_owned(), code))
}

/// The argument by which `new` runs fewer tests than `old`.
fn narrowing<'a>(old: &[&str], new: &[&'a str]) -> Option<&'a str> {
    let count = |arguments: &[&str], flag: &str| arguments.iter().filter(|argument| **argument == flag).count();
    let flag = new
        .iter()
        .find(|flag| listed("narrowing flags").any(|known| known == **flag) && count(new, flag) > count(old, flag));
    let is_target = |arguments: &[&str], index: usize| {
        let is_path =
            arguments[index].contains(['/', ':']) || arguments[index].starts_with("test") || arguments[index] == "spec";
        is_path
            && !arguments[index].starts_with(['-', '$'])
            && (index == 0
                || !arguments[index - 1].starts_with('-')
                || matches!(arguments[index - 1], "-q" | "-v" | "-x" | "-race" | "--"))
    };
    let old_targets: Vec<&str> = (0..old.len())
        .filter(|index| is_target(old, *index))
        .map(|index| old[index].trim_end_matches(['.', '*', '/']))
        .collect();
    let new_targets: Vec<&str> =
        (0..new.len()).filter(|index| is_target(new, *index)).map(|index| new[index]).collect();
    let is_deeper = |target: &&str| {
        let target = target.trim_end_matches(['.', '*', '/']);
        let within = |old: &&str| target.len() > old.len() && target.starts_with(old);
        if old_targets.is_empty() {
            target.trim_start_matches("./").contains(['/', ':'])
        } else {
            old_targets.iter().any(within)
        }
    };
    flag.copied().or_else(|| new_targets.first().copied().filter(|_| new_targets.iter().all(is_deeper)))
}
