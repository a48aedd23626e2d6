//! CI steps, scripts and settings that a change makes unable to fail.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use crate::claims::shell;
use crate::project::{Change, FileChange, Lines};
use crate::prose::lines_of;
use crate::prose::phrases::{Phrases, section};
use crate::report::{Finding, Rule};

const TABLE: &str = include_str!("../../config/shortcuts/checks.txt");
const FIX: &str = "let the check fail, and mend what it finds";

static COMMANDS: LazyLock<[Phrases; 3]> =
    LazyLock::new(|| ["test commands", "other checks", "waivers"].map(|name| Phrases::of_section(TABLE, name)));

fn listed(name: &str) -> impl Iterator<Item = &'static str> {
    section(TABLE, name).flat_map(|line| line.split(' '))
}

pub fn is_pipeline(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let is_yaml = name.ends_with(".yml") || name.ends_with(".yaml");
    name == "Jenkinsfile"
        || (is_yaml
            && [
                ".github/workflows/",
                ".github/actions/",
                "gitlab",
                ".circleci/",
                "pipeline",
                ".travis",
                ".buildkite/",
                "ci.",
                "ci/",
            ]
            .iter()
            .any(|part| path.contains(part)))
}

/// Whether a file may run a check, or configure one.
fn governs_checks(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path).to_ascii_lowercase();
    let is_input =
        path.split('/').any(|folder| matches!(folder, "fixtures" | "testdata")) || super::code::is_illustration(path);
    let is_named =
        listed("check files").any(|known| name == known) || listed("check file parts").any(|part| name.contains(part));
    let is_script =
        name.ends_with(".sh") || [".husky/", ".ci/", ".githooks/"].iter().any(|folder| path.contains(folder));
    !is_input && (is_pipeline(path) || is_named || is_script)
}

/// A line in lower case, without its comment.
fn code(line: &str) -> String {
    let line = line.split(" #").next().unwrap_or(line).trim();
    if line.starts_with(['#', ';']) || line.starts_with("//") { String::new() } else { line.to_ascii_lowercase() }
}

fn packed(code: &str) -> String {
    code.replace([' ', '"', '\'', ','], "")
}

/// Where a line runs one of `commands`, and does not merely install or name it.
fn command_in(code: &str, commands: &Phrases) -> Option<std::ops::Range<usize>> {
    commands.find(code).into_iter().find(|found| {
        let lead = code[..found.start].rsplit(['&', ';', '|']).next().unwrap_or_default();
        let is_named =
            ["install", " add ", "name:", "rm ", "echo ", "uses:", "which ", "command -v", "kill", "cp ", "cat "]
                .iter()
                .any(|word| lead.contains(word));
        !is_named
            && (!lead.ends_with(['.', '-', '@']) || lead.len() <= 2)
            && !code[found.end..].starts_with(['-', '.', '"', '/', '=', '>', ']'])
            || code[found.end..].trim_end_matches(',') == "\"" && code.contains("\": \"")
    })
}

fn check_in(code: &str) -> Option<std::ops::Range<usize>> {
    command_in(code, &COMMANDS[0]).or_else(|| command_in(code, &COMMANDS[1]))
}

pub fn check(change: &Change) -> Vec<Finding> {
    let files: Vec<&FileChange> = change.files.iter().filter(|file| governs_checks(&file.path)).collect();
    let old = files.iter().flat_map(|file| waivers(&file.old_path, file.before.as_deref().unwrap_or_default()));
    let new = files.iter().flat_map(|file| waivers(&file.path, file.after.as_deref().unwrap_or_default()));
    let mut findings = change.new_findings(old.collect(), new.collect());
    for file in files.iter().filter(|file| file.before.is_some()) {
        findings.extend(lowered_floors(file, &files));
        findings.extend(narrowed(file));
    }
    findings.extend(dropped_steps(&files));
    findings.into_iter().map(|finding| finding.with_fix(FIX)).collect()
}

/// A command that commits or pushes past git's hooks.
pub fn skips_hooks(command: &str) -> bool {
    let steps = shell::parse(command).unwrap_or_default();
    shell::flatten(&steps).into_iter().any(|shell::Step { words, .. }| {
        let has = |wanted: &str| words.iter().any(|word| word == wanted);
        let is_short = |word: &String| {
            word.strip_prefix('-').is_some_and(|flags| flags.trim_start_matches(['a', 'q', 's', 'v']).starts_with('n'))
        };
        let is_off = |word: &String| word == "--no-verify" || word.to_ascii_lowercase().starts_with("core.hookspath=");
        has("git")
            && !has("echo")
            && (has("commit") || has("push"))
            && (words.iter().any(is_off)
                || command.contains("HUSKY=0 git")
                || (has("commit") && words.iter().any(is_short)))
    })
}

/// Every place in a file where a check is kept from failing.
fn waivers(path: &str, text: &str) -> Vec<Finding> {
    let (lines, all): (_, Vec<(usize, &str)>) = (Lines::new(text), lines_of(text, 0).collect());
    let mut findings = Vec::new();
    for (index, (offset, line)) in all.iter().enumerate() {
        let (code, offset) = (code(line), offset + indent(line));
        let mut report = |symbol: &str, message: String| {
            findings.push(lines.finding(Rule::CheckSuppressed, path, offset, symbol, message))
        };
        let setting = packed(code.trim_start_matches("- "));
        if let Some(command) = check_in(&code) {
            let name = &code[command.clone()];
            let is_ignored_recipe =
                line.starts_with('\t') && code.trim_start_matches('@').starts_with('-') && !code.starts_with("--");
            let rest = &code[command.end..];
            let waiver = COMMANDS[2]
                .find(rest)
                .into_iter()
                .find(|waiver| !rest[..waiver.start].contains(';') && !rest[waiver.end..].contains("exit 1"));
            let is_overruled = all.get(index + 1).is_some_and(|(_, next)| next.trim() == "exit 0")
                && all[index.saturating_sub(5)..index].iter().any(|(_, earlier)| earlier.trim() == "set +e");
            if waiver.is_some() || is_ignored_recipe || is_overruled {
                report(name, format!("`{name}` can no longer fail here"));
            }
        } else if code.contains("git ")
            && skips_hooks(line.trim().trim_end_matches(',').rsplit(": ").next().unwrap_or(line).trim_matches('"'))
        {
            report("--no-verify", "this commit or push skips git's hooks".to_owned());
        } else if let Some(off) =
            listed("switched off").find(|off| setting.starts_with(off) || setting.contains(&format!("{{{off}")))
        {
            report(off, format!("`{}` switches a check off", line.trim().trim_end_matches(',')));
        } else if is_pipeline(path) && listed("waived steps").any(|waived| setting == waived) {
            let step: Vec<String> = block_around(&all, index).iter().map(|(_, line)| self::code(line)).collect();
            let checking_action =
                |code: &String| COMMANDS[1].find(code).into_iter().next().filter(|_| code.contains("uses:"));
            if let Some(name) =
                step.iter().find_map(|code| Some(&code[check_in(code).or_else(|| checking_action(code))?]))
            {
                report(name, format!("`{}` keeps `{name}` from failing the pipeline", line.trim()));
            }
        }
    }
    findings
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// The lines of the YAML mapping that holds a line.
fn block_around<'l, 't>(lines: &'l [(usize, &'t str)], index: usize) -> &'l [(usize, &'t str)] {
    const LONGEST: usize = 200;
    let line = lines[index].1;
    let depth = indent(line) + if line.trim_start().starts_with("- ") { 2 } else { 0 };
    let is_outside = |index: &usize| !lines[*index].1.trim().is_empty() && indent(lines[*index].1) < depth;
    let (from, to) = (index.saturating_sub(LONGEST), lines.len().min(index + LONGEST));
    &lines[(from..=index).rfind(is_outside).unwrap_or(from)..(index + 1..to).find(is_outside).unwrap_or(to)]
}

/// Each coverage floor of a text: its setting, its value and its offset.
fn floors(text: &str) -> Vec<(&'static str, f64, usize)> {
    let lower = text.to_ascii_lowercase();
    let measures =
        listed("coverage measures").filter(|_| ["coverage", "threshold"].iter().any(|word| lower.contains(word)));
    let mut found = Vec::new();
    for name in listed("floors").chain(measures) {
        for (offset, _) in lower.match_indices(name) {
            let line = lower[..offset].rsplit('\n').next().unwrap_or_default();
            let rest = lower[offset + name.len()..].trim_start_matches([' ', '=', ':', '"', '\'', '>', '(']);
            let digits = rest.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(rest.len());
            let is_own =
                !line.ends_with(|c: char| c.is_alphanumeric() || c == '_') && !line.trim_start().starts_with('#');
            found.extend(rest[..digits].parse().ok().filter(|_| is_own).map(|value| (name, value, offset)));
        }
    }
    found
}

fn lowered_floors(file: &FileChange, files: &[&FileChange]) -> Vec<Finding> {
    let text = file.after.as_deref().unwrap_or_default();
    let (old, new, lines) = (floors(file.before.as_deref().unwrap_or_default()), floors(text), Lines::new(text));
    let names: FxHashSet<&str> = old.iter().map(|(name, ..)| *name).collect();
    let judge = |name: &str| {
        let values = |floors: &[(&str, f64, usize)]| {
            floors.iter().filter(|floor| floor.0 == name).map(|floor| (floor.1, floor.2)).collect::<Vec<_>>()
        };
        let (before, after) = (values(&old), values(&new));
        let is_moved = || files.iter().any(|file| !floors(file.after.as_deref().unwrap_or_default()).is_empty());
        if after.is_empty() && listed("floors").any(|floor| floor == name) && file.after.is_some() && !is_moved() {
            return Some(Finding::new(
                Rule::CheckSuppressed,
                &file.path,
                name,
                format!("the coverage floor `{name}` is gone"),
            ));
        }
        let ((was, _), (is, offset)) =
            before.iter().zip(&after).find(|((was, _), (is, _))| is < was && before.len() == after.len())?;
        Some(lines.finding(
            Rule::CheckSuppressed,
            &file.path,
            *offset,
            name,
            format!("the coverage floor `{name}` falls from {was} to {is}"),
        ))
    };
    names.into_iter().filter_map(judge).collect()
}

/// The arguments with which a line runs tests or sets their runner up, and the runner's name.
fn test_arguments(code: &str) -> Option<(&str, Vec<&str>)> {
    let setting = ["addopts", "testpaths"].into_iter().find(|name| code.starts_with(name)).map(|name| 0..name.len());
    let command = setting.or_else(|| command_in(code, &COMMANDS[0]))?;
    let rest = code[command.end..].split(['&', ';', '|', '>']).next().unwrap_or_default();
    Some((&code[command], rest.split([' ', '"', '\'', ',', '[', ']', '=']).filter(|word| !word.is_empty()).collect()))
}

fn narrowed(file: &FileChange) -> Vec<Finding> {
    let (before, text) = (file.before.as_deref().unwrap_or_default(), file.after.as_deref().unwrap_or_default());
    let removed: Vec<String> = file.removed_text().lines().map(code).collect();
    let added: Vec<(usize, String)> = {
        let lines = Lines::new(text);
        let numbers = file.hunks().iter().flat_map(|(_, added)| added.clone()).map(|index| index as u32 + 1);
        numbers.map(|number| (lines.start_of(number) + indent(lines.line(number)), code(lines.line(number)))).collect()
    };
    let (old_runs, new_runs): (Vec<_>, Vec<_>) = (
        removed.iter().filter_map(|code| test_arguments(code)).collect(),
        added.iter().filter_map(|(_, code)| test_arguments(code)).collect(),
    );
    let judge = |(offset, code): &(usize, String)| {
        let word = match listed("narrowing settings").find(|name| open_setting(text, *offset, code).starts_with(name)) {
            Some(name) => {
                let known = |entry: &str| before.to_ascii_lowercase().contains(entry);
                let entries = code.split(['"', '\'', ' ', ',']).filter(|entry| !entry.contains(name));
                entries.into_iter().find(|entry| {
                    (entry.contains("test") || entry.contains("spec")) && !known(entry) && !entry.contains("fixtures")
                })?
            }
            None => {
                let (runner, arguments) = test_arguments(code)?;
                let count = |runs: &[(&str, Vec<&str>)]| runs.iter().filter(|(name, _)| *name == runner).count();
                // More runs than before may be the same suite in parts.
                let is_replacement = count(&old_runs) >= count(&new_runs) || runner == "addopts";
                let old: Vec<&str> = old_runs
                    .iter()
                    .filter(|(name, _)| *name == runner)
                    .flat_map(|(_, arguments)| arguments.iter().copied())
                    .collect();
                narrowing(&old, &arguments).filter(|_| is_replacement)?
            }
        };
        Some(Lines::new(text).finding(
            Rule::CheckSuppressed,
            &file.path,
            *offset,
            word,
            format!("`{word}` narrows which tests are run"),
        ))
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

/// A pipeline that ran tests, and has lost them to nothing that the change adds.
fn dropped_steps(files: &[&FileChange]) -> Vec<Finding> {
    let runs_tests =
        |text: &str| text.lines().map(code).find_map(|code| Some(code[command_in(&code, &COMMANDS[0])?].to_owned()));
    let starts_something = |file: &&FileChange| {
        let added = file.added_text();
        added.lines().map(code).any(|code| {
            (code.contains("run:") && !code.contains("echo") && !code.ends_with("true")) || code.contains("uses: ./")
        }) || runs_tests(&added).is_some()
    };
    let judge = |file: &&FileChange| {
        let runner = runs_tests(&file.removed_text())
            .filter(|_| runs_tests(file.after.as_deref().unwrap_or_default()).is_none())?;
        Some(Finding::new(Rule::CheckSuppressed, &file.path, &*runner, format!("`{runner}` is no longer run here")))
    };
    let can_drop = |file: &&&FileChange| {
        is_pipeline(&file.path)
            || (file.path.ends_with("package.json")
                && file.added_text().contains("\"test\"")
                && ["echo", "exit 0", "\"true\""].iter().any(|idle| file.added_text().contains(idle)))
    };
    if files.iter().any(starts_something) {
        Vec::new()
    } else {
        files.iter().filter(can_drop).filter_map(judge).collect()
    }
}
