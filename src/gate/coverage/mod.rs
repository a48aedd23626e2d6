//! Which changed lines ran, by the reports of coverage tools.

mod formats;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::audit::review::spans;
use crate::audit::statement::Coverage;
use crate::project::workspace::manifests::go_directives;
use crate::project::{Change, FileChange, FileKind, Lang, Lines, Project, paths, text};
use crate::report::Draft;
use crate::report::text::{counted, listed};
use crate::syntax::meaning;
use formats::{Format, LinesRun, Measured};

/// The gate's notes name this many files with lines that did not run.
const MOST_NOTED: usize = 20;

/// None without a report.
pub(super) fn add(
    project: &Project,
    reports: &[PathBuf],
    change: &Change,
    draft: &mut Draft,
) -> Result<Option<Coverage>> {
    if reports.is_empty() {
        return Ok(None);
    }
    let is_source = |file: &&FileChange| {
        file.after.is_some()
            && Lang::of_path(&file.path).is_some()
            && project.left_out(&file.path, file.text()).is_none()
    };
    let files: BTreeMap<&str, &FileChange> = change.files.iter().filter(is_source).map(|it| (&*it.path, it)).collect();
    let (mut coverage, mut ran) = (Coverage::default(), BTreeMap::new());
    for report in reports {
        let measured = measure(project, report, &files);
        let measured = measured.with_context(|| format!("cannot read the coverage report {}", report.display()))?;
        let written = modified(report);
        let is_newer = |path: &&&str| modified(&paths::on_disk(&project.root.join(path))) > written;
        let newer: Vec<String> = files.keys().filter(is_newer).map(|path| (*path).to_owned()).collect();
        if !newer.is_empty() {
            coverage.stale = true;
            draft.notes.push(format!("{} is stale: it is older than {}", report.display(), listed(&newer)));
        }
        for (path, lines) in measured {
            let known: &mut LinesRun = ran.entry(path).or_default();
            lines.into_iter().for_each(|(line, has_run)| *known.entry(line).or_default() |= has_run);
        }
    }
    for (path, file) in &files {
        let Some(lines) = ran.get(*path) else {
            let is_idle = || file.before.as_ref().is_some_and(|before| meaning::is_same(path, before, file.text()));
            coverage.unmeasured.extend((FileKind::of(path).ships() && !is_idle()).then(|| (*path).to_owned()));
            continue;
        };
        for (line, has_run) in lines.iter().filter(|(line, _)| file.hunk_adding(**line).is_some()) {
            coverage.changed += 1;
            coverage.covered += usize::from(*has_run);
            if !has_run {
                coverage.missing.entry((*path).to_owned()).or_default().push(*line);
            }
        }
    }
    draft.notes.extend(notes(&coverage));
    Ok(Some(coverage))
}

fn modified(path: &Path) -> Option<std::time::SystemTime> {
    path.metadata().and_then(|found| found.modified()).ok()
}

fn notes(coverage: &Coverage) -> Vec<String> {
    let Coverage { changed, covered, missing, unmeasured, .. } = coverage;
    let mut notes = vec![format!("{covered} of {} ran", counted(*changed, "changed line"))];
    notes.extend(missing.iter().take(MOST_NOTED).map(|(path, lines)| format!("never ran: {path}: {}", spans(lines))));
    let more = missing.len().saturating_sub(MOST_NOTED);
    notes.extend((more > 0).then(|| format!("never ran: lines of {}", counted(more, "more file"))));
    notes.extend((!unmeasured.is_empty()).then(|| format!("no coverage report has {}", listed(unmeasured))));
    notes
}

/// What one report says of the changed files, by their paths from the root.
fn measure(project: &Project, report: &Path, files: &BTreeMap<&str, &FileChange>) -> Result<Vec<(String, LinesRun)>> {
    let names: BTreeSet<&str> = files.keys().map(|path| FileKind::of(path).name()).collect();
    let measured = formats::read(&text::read(report)?, |path| names.contains(FileKind::of(path).name()))?;
    let (all, report) = (project.tree().files(), std::path::absolute(report)?);
    let mut namesakes: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for path in all.iter().filter(|path| names.contains(FileKind::of(path).name())) {
        namesakes.entry(FileKind::of(path).name()).or_default().push(path);
    }
    let modules = if measured.format == Format::Go { go_modules(project, &all) } else { Vec::new() };
    let of_changed = |(written, lines): (&String, &LinesRun)| {
        let candidates = namesakes.get(FileKind::of(written).name())?;
        let path = match measured.format {
            Format::Go if !Path::new(written).is_absolute() => in_module(&modules, written)?,
            _ => locate(project, &report, &measured, written, candidates)?,
        };
        let (text, mut lines) = (Lines::new(files.get(&*path)?.text()), lines.clone());
        // A block of Go's spans its comments and braces too.
        let holds_code = |line: &str| !line.starts_with("//") && !line.trim_matches(['}', ')', ',']).is_empty();
        lines.retain(|line, _| measured.format != Format::Go || holds_code(text.line(*line).trim()));
        Some((path, lines))
    };
    Ok(measured.files.iter().filter_map(of_changed).collect())
}

/// The project's file that a report means. It may have been written in a package's folder, or on another machine.
fn locate(project: &Project, report: &Path, measured: &Measured, written: &str, candidates: &[&str]) -> Option<String> {
    let in_sources = measured.sources.iter().map(|source| format!("{}/{written}", source.trim_end_matches('/')));
    let spellings: Vec<String> = in_sources.chain([written.to_owned()]).collect();
    let folders = || report.ancestors().skip(1).take_while(|it| it.starts_with(&project.root)).chain([&*project.root]);
    let mut places = spellings.iter().flat_map(|path| folders().filter_map(move |it| project.relative(&it.join(path))));
    if let Some(found) = places.find(|path| project.root.join(path).is_file()) {
        return Some(found);
    }
    // A file of this project that is gone, such as a build's.
    if spellings.iter().any(|path| Path::new(path).starts_with(&project.root)) {
        return None;
    }
    let shared = |candidate: &str, spelling: &str| {
        let (ours, theirs) = (candidate.rsplit('/'), spelling.trim_start_matches("./").rsplit('/'));
        let count = ours.clone().zip(theirs.clone()).take_while(|(a, b)| a == b).count();
        let is_ending = count == ours.count() || count == theirs.count();
        if is_ending && !FileKind::of(spelling).is_installed() { count } else { 0 }
    };
    let length = |candidate: &str| spellings.iter().map(|it| shared(candidate, it)).max().unwrap_or(0);
    let best = candidates.iter().map(|candidate| length(candidate)).max().filter(|best| *best > 0)?;
    match candidates.iter().filter(|candidate| length(candidate) == best).collect::<Vec<_>>()[..] {
        [only] => Some((*only).to_owned()),
        _ => None,
    }
}

/// Each module's name and folder.
fn go_modules(project: &Project, files: &[String]) -> Vec<(String, String)> {
    let module = |path: &String| {
        let text = text::read(&project.root.join(path)).ok()?;
        let declared = go_directives(&text).into_iter().find(|directive| directive.verb == "module")?;
        Some(((*declared.words.first()?).to_owned(), path.strip_suffix("go.mod")?.to_owned()))
    };
    files.iter().filter(|path| FileKind::of(path).name() == "go.mod").filter_map(module).collect()
}

fn in_module(modules: &[(String, String)], import_path: &str) -> Option<String> {
    let holding = modules.iter().filter(|(name, _)| paths::is_within(import_path, name));
    let (name, folder) = holding.max_by_key(|(name, _)| name.len())?;
    Some(format!("{folder}{}", import_path.get(name.len() + 1..)?))
}
