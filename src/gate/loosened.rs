//! A change that weakens the gate which judges it.

use std::collections::BTreeSet;

use super::baseline::{self, Baseline};
use crate::project::change::Unread;
use crate::project::config::{self, Level};
use crate::project::text::{Unreadable, lines_of};
use crate::project::{
    Change, Config, FileChange, FileKind, Lang, Lines, Medium, Project, Text, Tree, attributes, state,
};
use crate::report::text::{counted, listed};
use crate::report::{FileOutcome, Finding, LeftOut, Rule, Severity};
use crate::syntax::suppressions;
use crate::{audit, names};
use std::path::Path;

/// Only the policy from before the change can soften these findings.
pub fn check(project: &Project, change: &Change, is_distrusted: bool) -> Vec<Finding> {
    let (before, after) = change.trees(project);
    let mut level = project.config.level(Rule::GateLoosened);
    let mut found = Vec::new();
    for folder in folders_with_changed_config(project, change) {
        let [old, new] = [&before, &after].map(|tree| in_force(tree, folder, &config::FILE_NAMES));
        let [was, is] =
            [&old, &new].map(|it| it.as_ref().and_then(|(_, text)| Config::parse(text).ok()).unwrap_or_default());
        if folder.is_empty() {
            level = was.level(Rule::GateLoosened);
        }
        let (path, text) = new.or(old.map(|(path, _)| (path, Text::default()))).unwrap_or_default();
        found.extend(weakenings(&was, &is).into_iter().map(|(symbol, what)| placed(&path, &text, &symbol, what)));
    }
    if is_touched(project, change, &baseline::FILE_NAMES) {
        found.extend(grown_baseline(&before, &after));
    }
    found.extend(newly_generated(project, change, &before, &after));

    found.extend(change.files.iter().filter(|_| is_distrusted).filter_map(|file| self_exempted(project, file)));

    // Every other excuse can be set aside, but these keep guard from looking at all.
    let blinding =
        moved_out(project, change).into_iter().chain(made_submodules(project, change)).chain(planted_state(change));
    found.extend(
        blinding.map(|finding| finding.with_severity(if is_distrusted { Severity::Error } else { Severity::Warning })),
    );

    let judged = || change.files.iter().filter(|file| !project.config.ignores(&file.path));
    let old_marks = judged().flat_map(|file| inline_marks(&file.old_path, file.before.as_deref()));
    let new_marks = judged().flat_map(|file| inline_marks(&file.path, file.after.as_deref()));
    found.extend(change.new_findings(old_marks.collect(), new_marks.collect()));
    match level.map(Level::severity) {
        Some(None) => Vec::new(),
        Some(Some(severity)) => found.into_iter().map(|finding| finding.with_severity(severity)).collect(),
        None => found,
    }
}

fn placed(path: &str, text: &str, symbol: &str, message: String) -> Finding {
    let offset = text.find(&format!("\"{symbol}\"")).map_or(0, |quote| quote + 1);
    let finding = Lines::new(text).finding(Rule::GateLoosened, path, offset, symbol, message);
    finding.with_fix("mend what the gate found, or have a person approve this")
}

/// Each ends in `/`, but for the root.
fn folders_with_changed_config<'c>(project: &Project, change: &'c Change) -> BTreeSet<&'c str> {
    let folder = |path: &'c str| {
        let name = FileKind::of(path).name();
        path.strip_suffix(name).filter(|_| config::FILE_NAMES.contains(&name))
    };
    change.paths().filter_map(folder).chain(is_touched(project, change, &config::FILE_NAMES).then_some("")).collect()
}

/// Whether the change touches one of these files at the root, or what such a file is a link to.
fn is_touched(project: &Project, change: &Change, names: &[&str]) -> bool {
    let target = |name: &&str| {
        let link = Some(project.root.join(name)).filter(|path| path.is_symlink())?;
        project.relative(&dunce::canonicalize(link).ok()?)
    };
    let targets: Vec<String> = names.iter().filter_map(target).collect();
    change.paths().any(|path| names.contains(&path) || targets.iter().any(|target| target == path))
}

/// The path and text of the first of these files that a folder has.
fn in_force(tree: &Tree, folder: &str, names: &[&str]) -> Option<(String, Text)> {
    names.iter().find_map(|name| {
        let (path, file) = (format!("{folder}{name}"), tree.root().join(folder).join(name));
        let real = if tree.is_link(&file) { dunce::canonicalize(file).ok()? } else { file };
        Some((path, tree.read(&real).ok()?))
    })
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
        ("require", before.require.iter().any(|kind| !after.require.contains(kind))),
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

fn grown_baseline(before: &Tree, after: &Tree) -> Option<Finding> {
    let old = in_force(before, "", &baseline::FILE_NAMES).and_then(|(_, text)| Baseline::parse(&text).ok());
    let (path, text) = in_force(after, "", &baseline::FILE_NAMES)?;
    let new = Baseline::parse(&text).ok()?;
    let added = new.beyond(&old.unwrap_or_default());
    let count = added.iter().fold(0, |sum: usize, entry| sum.saturating_add(entry.count));
    Some(placed(&path, &text, added.first()?.path, format!("the baseline accepts {}", counted(count, "more finding"))))
}

/// A `.gitattributes` that now calls code generated which was judged until this change.
fn newly_generated(project: &Project, change: &Change, before: &Tree, after: &Tree) -> Option<Finding> {
    let patterns = |text: &Option<Text>| attributes::patterns_in(text.as_deref().unwrap_or_default());
    let is_cause = |file: &&FileChange| {
        [&file.path, &file.old_path].iter().any(|path| FileKind::of(path).name() == attributes::FILE_NAME)
            && (file.path != file.old_path || patterns(&file.before) != patterns(&file.after))
    };
    let cause = change.files.iter().find(is_cause)?;
    let (was, is) = (project.with_attributes_of(before), project.with_attributes_of(after));
    let is_hidden = |path: &String| {
        let text = || before.read(&project.root.join(path)).unwrap_or_default();
        Lang::of_path(path).is_some()
            && is.left_out(path, "") != was.left_out(path, "")
            && was.left_out(path, &text()).is_none()
    };
    let hidden: Vec<String> = before.files().into_iter().filter(is_hidden).collect();
    let message = format!("`linguist-generated` now keeps {} from being judged", listed(&hidden));
    (!hidden.is_empty())
        .then(|| placed(&cause.path, cause.after.as_deref().unwrap_or_default(), "linguist-generated", message))
}

/// Files that were judged, and that are still there but no longer are.
fn moved_out(project: &Project, change: &Change) -> Vec<Finding> {
    let is_code =
        |path: &str, text: &str| Lang::of_file(path, text).is_some() || names::has_language(&project.config, path);
    let moved = change.files.iter().filter_map(|file| {
        let (before, after) = file.before.as_deref().zip(file.after.as_deref())?;
        let was_code = is_code(&file.old_path, before);
        let why = match project.left_out(&file.path, after) {
            Some(why)
                if was_code || (file.path == file.old_path && FileKind::of(&file.path).medium(before).is_some()) =>
            {
                why.to_string()
            }
            None if was_code && !is_code(&file.path, after) => "no source file".to_owned(),
            _ => return None,
        };
        Some((&file.old_path, before, &file.path, why))
    });
    let emptied = change.unread.iter().filter_map(|file| {
        let before = file.before.as_deref().filter(|text| is_code(&file.path, text))?;
        let is_refused = matches!(project.outcome_without_text(&file.path, &file.cause), Some(FileOutcome::Refused(_)));
        (!is_refused).then(|| (&file.path, before, &file.path, file.cause.to_string()))
    });
    let was_judged =
        |(old_path, before, ..): &(&String, &str, &String, String)| project.left_out(old_path, before).is_none();
    let describe = |(old_path, _, path, why): (&String, &str, &String, String)| {
        let message = match old_path == path {
            true => format!("the file is no longer judged: {why}"),
            false => format!("{old_path} has moved here, where it is not judged: {why}"),
        };
        placed(path, "", &why, message)
    };
    moved.chain(emptied).filter(was_judged).map(describe).collect()
}

/// A new source file that is left out on its own word: its name, its notice or its source map.
fn self_exempted(project: &Project, file: &FileChange) -> Option<Finding> {
    let text = file.after.as_deref().filter(|_| file.before.is_none() && file.before_unknown.is_none())?;
    let why = project.left_out(&file.path, text).filter(|why| matches!(why, LeftOut::Generated | LeftOut::Bundle))?;
    let is_by_policy = project.is_declared_generated(&file.path);
    let finding =
        placed(&file.path, "", &why.to_string(), format!("this new file is not judged, on its own word: {why}"));
    (Lang::of_file(&file.path, text).is_some() && !is_by_policy)
        .then(|| finding.with_fix("have a person approve this, or list it as `linguist-generated` on the base branch"))
}

/// Submodules in the place of folders whose code was judged.
fn made_submodules(project: &Project, change: &Change) -> Vec<Finding> {
    let held_code = |folder: &&Unread| {
        let is_below = |file: &&FileChange| Path::new(&file.old_path).starts_with(&folder.path);
        let was_judged = |file: &FileChange| {
            Lang::of_path(&file.old_path).is_some() && project.left_out(&file.old_path, file.text()).is_none()
        };
        matches!(folder.cause, Unreadable::AbsentSubmodule | Unreadable::Repository)
            && change.files.iter().filter(is_below).any(was_judged)
    };
    let describe = |folder: &Unread| {
        placed(&folder.path, "", "submodule", "the folder is no longer judged: it is a submodule".to_owned())
    };
    change.unread.iter().filter(held_code).map(describe).collect()
}

/// Files in the place of guard's log, which keep the runs of this machine from counting.
fn planted_state(change: &Change) -> Option<Finding> {
    let added = change.files.iter().filter(|file| file.after.is_some()).map(|file| &file.path);
    let path = added.chain(change.unread.iter().map(|file| &file.path)).find(|path| audit::is_state(path))?;
    Some(placed(path, "", state::FOLDER, "git tracks this in the place of guard's log, so no run counts".to_owned()))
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
