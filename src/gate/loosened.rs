//! A change that weakens the gate which judges it.

use super::baseline::{self, Baseline};
use crate::project::config::{self, Level};
use crate::project::text::lines_of;
use crate::project::{Change, Config, FileChange, FileKind, Lines, Medium, files};
use crate::report::text::counted;
use crate::report::{Finding, Rule, Severity};
use crate::syntax::suppressions;

/// Only the policy from before the change can soften these findings.
pub fn check(config: &Config, change: &Change, is_distrusted: bool) -> Vec<Finding> {
    let (mut found, mut old_marks, mut new_marks) = (Vec::new(), Vec::new(), Vec::new());
    let mut level = config.level(Rule::GateLoosened);
    for file in &change.files {
        if config::FILE_NAMES.contains(&file.path.rsplit('/').next().unwrap_or_default()) {
            let parse = |text: Option<&str>| Config::parse(text.unwrap_or_default()).unwrap_or_default();
            let (before, after) = (parse(file.before.as_deref()), parse(file.after.as_deref()));
            if config::FILE_NAMES.contains(&&*file.path) {
                level = before.level(Rule::GateLoosened);
            }
            found.extend(weakenings(&before, &after).into_iter().map(|(symbol, what)| placed(file, &symbol, what)));
        } else if baseline::FILE_NAMES.contains(&&*file.path) {
            found.extend(grown_baseline(file));
        } else if !config.ignores(&file.path) {
            // Every other excuse can be set aside, but a file marked so is not read at all.
            let severity = if is_distrusted { Severity::Error } else { Severity::Warning };
            found.extend(newly_generated(file).map(|finding| finding.with_severity(severity)));
            old_marks.extend(inline_marks(&file.old_path, file.before.as_deref()));
            new_marks.extend(inline_marks(&file.path, file.after.as_deref()));
        }
    }
    found.extend(change.new_findings(old_marks, new_marks));
    match level.map(Level::severity) {
        Some(None) => Vec::new(),
        Some(Some(severity)) => found.into_iter().map(|finding| finding.with_severity(severity)).collect(),
        None => found,
    }
}

fn placed(file: &FileChange, symbol: &str, message: String) -> Finding {
    let text = file.after.as_deref().unwrap_or_default();
    let offset = text.find(&format!("\"{symbol}\"")).map_or(0, |quote| quote + 1);
    let finding = Lines::new(text).finding(Rule::GateLoosened, &file.path, offset, symbol, message);
    finding.with_fix("mend what the gate found, or have a person approve this")
}

/// Each way in which `after` lets more through, with the word that shows it.
fn weakenings(before: &Config, after: &Config) -> Vec<(String, String)> {
    let mut found = Vec::new();
    let mut gained = |key: &str, old: &[String], new: &[String]| {
        let added = new.iter().filter(|entry| !old.contains(entry) && !entry.starts_with('!'));
        found.extend(added.map(|entry| (entry.clone(), format!("`{key}` gains `{entry}`"))));
    };
    gained("ignore", &before.ignore, &after.ignore);
    gained("suppress_symbols", &before.suppress_symbols, &after.suppress_symbols);
    gained("known_packages", &before.known_packages, &after.known_packages);
    gained("extra_allowlist", &before.extra_allowlist, &after.extra_allowlist);
    gained(
        "allowlist",
        before.allowlist.as_deref().unwrap_or_default(),
        after.allowlist.as_deref().unwrap_or_default(),
    );
    if !before.sandbox_allowed_prefixes.is_empty() {
        gained("sandbox_allowed_prefixes", &before.sandbox_allowed_prefixes, &after.sandbox_allowed_prefixes);
    }
    for rule in Rule::ALL {
        let severity = |config: &Config| config.level(*rule).map_or(Some(rule.default_severity()), Level::severity);
        if severity(after) < severity(before) {
            let now = severity(after).map_or("off", Severity::as_str);
            found.push((rule.id().to_owned(), format!("`{}` is lowered to {now}", rule.id())));
        }
    }
    let lost_tokens = before.extra_tokens.iter().any(|(group, tokens)| {
        tokens.iter().any(|token| !after.extra_tokens.get(group).is_some_and(|kept| kept.contains(token)))
    });
    let weaker = [
        ("extra_tokens", lost_tokens),
        ("ignore", before.ignore.iter().any(|entry| entry.starts_with('!') && !after.ignore.contains(entry))),
        ("hook_profile", after.hook_profile < before.hook_profile),
        ("project_index", after.project_index == Some(false) && before.project_index != Some(false)),
        ("docs_stale_runs", before.docs_stale_runs && !after.docs_stale_runs),
        ("runners", after.runners.iter().any(|runner| !before.runners.contains(runner))),
        ("sandbox_env", before.sandbox_env != after.sandbox_env && after.sandbox_env == config::SandboxEnv::Inherit),
        (
            "sandbox_allowed_prefixes",
            after.sandbox_allowed_prefixes.is_empty() && !before.sandbox_allowed_prefixes.is_empty(),
        ),
    ];
    let weaker = weaker.into_iter().filter(|(_, is_weaker)| *is_weaker);
    found.extend(weaker.map(|(key, _)| (key.to_owned(), format!("`{key}` now lets more through"))));
    found
}

fn grown_baseline(file: &FileChange) -> Option<Finding> {
    let parse = |text: Option<&str>| text.and_then(|text| Baseline::parse(text).ok()).unwrap_or_default();
    let (before, after) = (parse(file.before.as_deref()), parse(file.after.as_deref()));
    let added = after.beyond(&before);
    let count = added.iter().fold(0, |sum: usize, entry| sum.saturating_add(entry.count));
    Some(placed(file, added.first()?.path, format!("the baseline accepts {}", counted(count, "more finding"))))
}

fn newly_generated(file: &FileChange) -> Option<Finding> {
    let is_marked = |text: &str| files::not_authored(&file.path, text).is_some();
    let is_new = is_marked(file.after.as_deref()?) && !is_marked(file.before.as_deref()?);
    is_new.then(|| placed(file, "generated", "the file is now marked as generated, so it is no longer judged".into()))
}

fn inline_marks(path: &str, text: Option<&str>) -> Vec<Finding> {
    let Some(text) = text.filter(|text| text.contains("guard:")) else { return Vec::new() };
    let mut own_words: Vec<(usize, &str)> = lines_of(text, 0).collect();
    if FileKind::of(path).medium(text) == Some(Medium::Document) {
        crate::syntax::markdown::without_quotations(&mut own_words, FileKind::of(path).is_markdown());
    }
    let lines = Lines::new(text);
    let marked = own_words.into_iter().filter_map(|(offset, line)| Some((offset, suppressions::own_mark(line)?)));
    marked
        .map(|(offset, (at, rules))| {
            let (symbol, message) =
                (format!("guard: ignore[{rules}]"), format!("a new inline mark silences `{rules}`"));
            let finding = lines.finding(Rule::GateLoosened, path, offset + at, symbol, message);
            finding.with_fix("mend what the gate found, or have a person approve this")
        })
        .collect()
}
