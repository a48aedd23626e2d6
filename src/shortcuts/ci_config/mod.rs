//! CI steps, scripts and settings that a change makes unable to fail.

mod floors;
mod narrowing;
mod suite_settings;

use std::cell::LazyCell;
use std::sync::LazyLock;

use crate::project::text::lines_of;
use crate::project::{Change, FileChange, FileKind, Lines, TestRole, Tree};
use crate::prose::Phrases;
use crate::report::{Finding, Rule};
use crate::syntax::shell;
use crate::table::section;

const TABLE: &str = include_str!("../../../config/shortcuts/checks.txt");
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

fn is_input(path: &str) -> bool {
    let kind = FileKind::of(path);
    kind.test_role() == Some(TestRole::Input) || kind.is_illustration()
}

/// Whether a file may run a check, or configure one.
fn governs_checks(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path).to_ascii_lowercase();

    let is_named =
        listed("check files").any(|known| name == known) || listed("check file parts").any(|part| name.contains(part));
    let is_script =
        name.ends_with(".sh") || [".husky/", ".ci/", ".githooks/"].iter().any(|folder| path.contains(folder));
    !is_input(path) && (is_pipeline(path) || is_named || is_script)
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

/// With `before`, the project as it was, a new file of settings is judged too.
pub fn check(change: &Change, before: Option<&Tree>) -> Vec<Finding> {
    let files: Vec<&FileChange> = change.files.iter().filter(|file| governs_checks(&file.path)).collect();
    let old = files.iter().flat_map(|file| waivers(&file.old_path, file.before.as_deref().unwrap_or_default()));
    let new = files.iter().flat_map(|file| waivers(&file.path, file.after.as_deref().unwrap_or_default()));
    let mut findings = change.new_findings(old.collect(), new.collect());
    for file in files.iter().filter(|file| file.before.is_some()) {
        findings.extend(floors::lowered(file, &files));
    }
    let mut narrowed = dropped_steps(&files);
    let had_tests =
        LazyCell::new(|| before.is_some_and(|tree| tree.files().iter().any(|it| FileKind::of(it).is_test())));
    for file in change.files.iter().filter(|file| file.after.is_some() && !is_input(&file.path)) {
        let mut found = if governs_checks(&file.path) { narrowing::narrowed(file) } else { Vec::new() };
        let lines: Vec<u32> = found.iter().map(|finding| finding.line).collect();
        found.extend(suite_settings::narrowed(file).into_iter().filter(|finding| !lines.contains(&finding.line)));
        // Settings often move, as from `setup.cfg` to `pyproject.toml`.
        let others = || change.files.iter().filter(|other| other.path != file.path);
        found.retain(|finding| !others().any(|other| other.removed_text().contains(&finding.symbol)));
        narrowed
            .extend(found.into_iter().filter(|_| file.before.is_some() || (!is_pipeline(&file.path) && *had_tests)));
    }
    findings.extend(narrowed.into_iter().map(|finding| Finding { narrows_tests: true, ..finding }));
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
