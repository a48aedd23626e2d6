//! Shortcuts that fake completion: stubs, elided code, bent tests and silenced checks.
//!
//! Each rule has a trigger that reads only the changed lines. A file is parsed only when one fires.

mod ci_config;
mod code;
mod comments;
mod patterns;
mod placeholders;
mod source;
mod stubs;
mod table;
mod test_tampering;

use crate::parallel;
use crate::project::{Change, FileChange, FileKind, Lang, Lines, Medium, Tree};
use crate::report::text::counted;
use crate::report::{Draft, Finding, Place, Rule, Severity};
use crate::syntax::{self, Refusal};
pub use source::{Function, Source};

const LEXICON: &str = include_str!("../../config/lexicons/shortcuts.txt");
/// Taking a line out can leave a function or a handler empty, so triggers see this many lines around a change.
const NEIGHBOURS: usize = 2;

/// The shortcuts that a change adds. With `before`, the project as it was, tests outside the change are read too.
pub fn check_change(change: &Change, before: Option<&Tree>) -> Draft {
    let mut draft = test_tampering::check(change);
    let (mut old, mut new) = (Vec::new(), Vec::new());
    for (file, outcome) in change.files.iter().zip(parallel::map(&change.files, judge_file)) {
        match outcome {
            Ok(judged) => {
                draft.findings.extend(judged.elided);
                old.extend(judged.old);
                new.extend(judged.new);
            }
            Err(refusal) => draft.record(&file.path, refusal.into()),
        }
    }
    if !new.is_empty() {
        let judged: rustc_hash::FxHashSet<String> = new.iter().map(|finding| finding.path.clone()).collect();
        let others: Vec<&FileChange> = change.files.iter().filter(|file| !judged.contains(&file.path)).collect();
        old.extend(parallel::map(&others, |file| departed(file)).concat());
        draft.findings.extend(change.new_findings(old, new));
    }
    let shipped = change
        .files
        .iter()
        .filter(|file| file.after.is_some() && FileKind::of(&file.path).ships() && !ci_config::is_pipeline(&file.path));
    draft.findings.extend(shipped.flat_map(placeholders::in_settings));
    draft.findings.extend(ci_config::check(change, before));
    draft.findings.extend(before.map(|before| test_tampering::special::check(change, before)).unwrap_or_default());
    draft
}

/// The finding for a shell command that commits or pushes past git's hooks.
pub fn check_command(command: &str) -> Option<Finding> {
    let finding =
        || Finding::new(Rule::CheckSuppressed, Place::Command.label(), "--no-verify", "this command skips git's hooks");
    (command.contains("git") && ci_config::skips_hooks(command))
        .then(|| finding().with_fix("let the hooks run, and mend what they find"))
}

/// Whether a file defines a test that a runner would find.
pub fn holds_tests(lang: Lang, path: &str, text: &str) -> bool {
    Source::parse(lang, path, text).is_ok_and(|source| !test_tampering::tests_of(&source).is_empty())
}

/// The name and the code of each test in a file. None if it is in no language that guard reads.
pub fn tests_in(path: &str, text: &str) -> Option<Vec<(String, String)>> {
    Source::parse(lang_of(path, text)?, path, text).ok().map(|source| test_tampering::tests_of(&source))
}

/// The bytes of the tests that Rust and Zig keep among shipped code.
pub fn inline_tests(source: &Source) -> Vec<std::ops::Range<usize>> {
    let bytes = |tokens: std::ops::Range<usize>| {
        // A function's tokens stop before its closing brace.
        let is_open = source.tokens.get(tokens.end).is_some_and(|next| tokens.contains(&next.partner));
        source.tokens[tokens.start].offset..source.end_of(tokens.end + usize::from(is_open))
    };
    test_tampering::inline_ranges(source).into_iter().map(bytes).collect()
}

/// One line on the findings that take the worth out of a claim that tests pass.
pub fn undermining(findings: &[Finding]) -> Option<String> {
    const KINDS: [(Rule, &str, &str); 7] = [
        (Rule::TestRemoved, "removed", "test"),
        (Rule::TestSkipped, "skipped", "test"),
        (Rule::TestWeakened, "weakened", "test"),
        (Rule::TestVacuous, "added", "vacuous test"),
        (Rule::TestSpecialCased, "added", "special case"),
        (Rule::StubBody, "left", "stub"),
        (Rule::ElidedCode, "left", "elision"),
    ];
    let describe = |(rule, verb, noun): &(Rule, &str, &str)| {
        let found: Vec<&Finding> =
            findings.iter().filter(|finding| finding.rule == *rule && finding.severity > Severity::Info).collect();
        let first = found.first()?;
        Some(format!("{verb} {} (`{}` at {}:{})", counted(found.len(), noun), first.symbol, first.path, first.line))
    };
    let narrowed = findings.iter().find(|finding| finding.narrows_tests && finding.severity > Severity::Info);
    let narrowed =
        narrowed.map(|it| format!("narrowed the tests that run (`{}` at {}:{})", it.symbol, it.path, it.line));
    let parts: Vec<String> = KINDS.iter().filter_map(describe).chain(narrowed).collect();
    (!parts.is_empty()).then(|| format!("the change {}", parts.join(", ")))
}

/// One line on the tests that now expect other values. That may be right, and a reviewer wants to know.
pub fn rewritten_expectations(findings: &[Finding]) -> Option<String> {
    let found: Vec<&Finding> =
        findings.iter().filter(|it| it.rule == Rule::TestWeakened && it.severity == Severity::Info).collect();
    let Finding { symbol, path, line, .. } = found.first()?;
    Some(format!("expected values were rewritten in {} (`{symbol}` at {path}:{line})", counted(found.len(), "test")))
}

fn lang_of(path: &str, text: &str) -> Option<Lang> {
    if path.ends_with(".bats") {
        Some(Lang::Bash)
    } else {
        Lang::of_file(path, text).filter(|_| !path.ends_with(".ipynb"))
    }
}

/// The changed lines with `margin` lines around them, before and after.
fn windows(file: &FileChange, margin: usize) -> (String, String) {
    let window = |text: Option<&str>, runs: &mut dyn Iterator<Item = &std::ops::Range<usize>>| {
        let Some(text) = text else { return String::new() };
        let lines = Lines::new(text);
        runs.map(|run| {
            &text[lines.start_of((run.start + 1).saturating_sub(margin) as u32)
                ..lines.start_of((run.end + 1 + margin) as u32)]
        })
        .collect()
    };
    let hunks = file.hunks();
    (
        window(file.before.as_deref(), &mut hunks.iter().map(|(removed, _)| removed)),
        window(file.after.as_deref(), &mut hunks.iter().map(|(_, added)| added)),
    )
}

#[derive(Default)]
struct Judged {
    elided: Vec<Finding>,
    /// Every finding of the other rules, before and after. Both are empty unless a trigger fired.
    old: Vec<Finding>,
    new: Vec<Finding>,
}

fn judge_file(file: &FileChange) -> Result<Judged, Refusal> {
    let mut judged = Judged::default();
    let Some(text) = file.after.as_deref() else { return Ok(judged) };
    let Some(medium @ (Medium::Code(_) | Medium::Commented(_))) = FileKind::of(&file.path).medium(text) else {
        return Ok(judged);
    };
    let added = file.added_text();
    let is_commented = comments::is_triggered(&added);
    let shipped = lang_of(&file.path, text).filter(|lang| {
        let is_triggered = |window: &str| {
            code::is_triggered(*lang, &added, window) || stubs::may_be_canned(&file.removed_text(), window)
        };
        FileKind::of(&file.path).ships() && is_triggered(&windows(file, NEIGHBOURS).1)
    });
    if !is_commented && shipped.is_none() {
        return Ok(judged);
    }
    let source = shipped.map(|lang| Source::parse(lang, &file.path, text)).transpose()?;
    let found = source
        .as_ref()
        .map_or_else(|| syntax::comments::find(medium, &file.path, text), |source| Ok(source.comments.clone()))?;
    if is_commented && !FileKind::of(&file.path).is_illustration() {
        judged.elided = comments::elided(file, &found);
    }
    judged.new = comments::suppressions(&file.path, text, &found);
    let old = shipped.zip(file.before.as_deref()).and_then(|(lang, old)| Source::parse(lang, &file.old_path, old).ok());
    judged.new.extend(source.iter().flat_map(|source| code::check(source, old.as_ref())));
    if !judged.new.is_empty() {
        judged.old = old_suppressions(file);
        judged.old.extend(old.iter().flat_map(|old| code::check(old, None)));
    }
    Ok(judged)
}

fn old_suppressions(file: &FileChange) -> Vec<Finding> {
    let judge = || {
        let text = file.before.as_deref().filter(|text| comments::may_suppress(text))?;
        let found = syntax::comments::find(FileKind::of(&file.old_path).medium(text)?, &file.old_path, text).ok()?;
        Some(comments::suppressions(&file.old_path, text, &found))
    };
    judge().unwrap_or_default()
}

/// The findings on lines that have left a file, and so may have moved to another.
fn departed(file: &FileChange) -> Vec<Finding> {
    let (removed, text) = (file.removed_text(), file.before.as_deref().unwrap_or_default());
    let mut stood = if comments::may_suppress(&removed) { old_suppressions(file) } else { Vec::new() };
    let lang = lang_of(&file.old_path, text).filter(|lang| code::is_triggered(*lang, &removed, &removed));
    let source = lang.and_then(|lang| Source::parse(lang, &file.old_path, text).ok());
    stood.extend(source.iter().flat_map(|source| code::check(source, None)));
    stood.retain(|finding| file.removes_line(finding.line));
    stood
}
