//! The name findings that a change adds, in its own files and in those that it breaks.

use std::collections::{BTreeMap, BTreeSet};

use super::resolver::Resolver;
use super::suspects::{Fault, Suspect};
use super::{Effort, Judged, changed_interface, dirty_exprs, findings, in_batches};
use crate::index::Index;
use crate::lang::{File, Files};
use crate::parallel;
use crate::project::text::identifiers;
use crate::project::{Change, FileChange, Lang, Project, Text};
use crate::report::{Finding, Report};

/// A change of more files than this is judged like a sweep of the project.
const FEW_FILES: usize = 50;

pub fn check_change(project: &Project, change: &Change, effort: Effort) -> Report {
    let (before, after) = change.trees(project);
    let index =
        |tree| if change.files.len() > FEW_FILES { Index::for_sweep(project, tree) } else { Index::new(project, tree) };
    let mut indexes = [index(before), index(after)];
    let lang = |file: &FileChange| Lang::of_file(&file.path, file.after.as_ref().or(file.before.as_ref())?);
    let sources: Vec<&FileChange> = change.files.iter().filter(|file| lang(file).is_some()).collect();

    let mut touched = BTreeSet::new();
    in_batches(
        &mut indexes,
        &sources,
        |file| file.before.as_ref().map_or(0, |text| text.len()),
        |[before, after], batch| {
            touched.extend(parallel::map(batch, |file| touched_by(before, after, file)).into_iter().flatten());
        },
    );
    let mut jobs: BTreeMap<String, Option<&FileChange>> = BTreeMap::new();
    if !touched.is_empty() && project.config.project_index != Some(false) {
        jobs.extend(changed_interface::users(&indexes[1], &mut touched).into_iter().map(|path| (path, None)));
    }
    jobs.extend(sources.iter().map(|file| (file.path.clone(), Some(*file))));

    let jobs: Vec<_> = jobs.into_iter().collect();
    let size = |(path, _): &(String, _)| project.root.join(path).metadata().map_or(0, |found| found.len() as usize);
    let (mut report, mut old, mut new) = (Report::default(), Vec::new(), Vec::new());
    in_batches(&mut indexes, &jobs, size, |[before, after], batch| {
        let comparison = Comparison { before, after, touched: &touched, effort, is_one_file: sources.len() == 1 };
        for ((_, changed), (judged, stood)) in
            batch.iter().zip(parallel::map(batch, |(path, changed)| comparison.judge(path, *changed)))
        {
            old.extend(stood);
            match judged {
                Judged::Findings(found) => {
                    report.checked += usize::from(changed.is_some());
                    new.extend(found);
                }
                Judged::Skipped(skipped) if changed.is_some() => report.skipped.push(skipped),
                Judged::Skipped(_) | Judged::NoSource => {}
            }
        }
    });
    if !new.is_empty() {
        // Code that moved out of a file brings its old faults along.
        let names: BTreeSet<&str> = new.iter().map(|finding| &*finding.symbol).collect();
        let stood_in = |file: &&FileChange| departed(&indexes[0], file, &names, &new, &old);
        let moved: Vec<Finding> = parallel::map(&sources, stood_in).into_iter().flatten().collect();
        old.extend(moved);
    }
    report.findings = change.new_findings(old, new);
    if effort == Effort::Edit {
        // A hook's process is about to end, and freeing the facts one by one would only delay it.
        std::mem::forget(indexes);
    }
    report.absorb(super::user_languages::check_change(project, change));
    report
}

fn load<'i>(index: &'i Index, path: &str) -> Option<&'i File> {
    index.load(&index.tree().root().join(path), index.lang_of(path)?)
}

fn touched_by(before: &Index, after: &Index, file: &FileChange) -> BTreeSet<String> {
    let Some(old) = file.before.as_ref().and_then(|_| load(before, &file.old_path)) else { return BTreeSet::new() };
    changed_interface::names(old, load(after, &file.path).filter(|_| file.path == file.old_path))
}

/// The old findings on lines that this file has lost, and that have turned up as findings elsewhere.
fn departed(
    before: &Index,
    file: &FileChange,
    names: &BTreeSet<&str>,
    new: &[Finding],
    old: &[Finding],
) -> Vec<Finding> {
    let holds = |text: &Option<Text>, line: &str| text.as_ref().is_some_and(|text| text.contains(line.trim()));
    let has_left = |found: &Finding| {
        found.path != file.path && holds(&file.before, &found.source_line) && !holds(&file.after, &found.source_line)
    };
    let Some(source) = new.iter().any(has_left).then(|| load(before, &file.old_path)).flatten() else {
        return Vec::new();
    };
    let resolver = Resolver::new(before);
    let mut suspects = resolver.suspects(source);
    suspects
        .retain(|suspect| names.contains(suspect.name) || matches!(suspect.fault, Fault::Call { .. } | Fault::Module));
    let mut stood = findings(&resolver, source, &file.old_path, &suspects, false);
    stood.retain(|finding| !holds(&file.after, &finding.source_line) && !old.contains(finding));
    stood
}

struct Comparison<'c> {
    before: &'c Index<'c>,
    after: &'c Index<'c>,
    touched: &'c BTreeSet<String>,
    effort: Effort,
    is_one_file: bool,
}

impl Comparison<'_> {
    fn affected(&self, changed: &FileChange, file: &File) -> Option<Vec<bool>> {
        let old = load(self.before, &changed.old_path).filter(|_| changed.old_path == changed.path)?;
        let (removed, added) = dirty_exprs::edited_ranges(&self.before.text(old)?, &self.after.text(file)?);
        dirty_exprs::expressions((&old.facts, removed), (&file.facts, added), self.touched)
    }

    /// The file's findings now, and those that stood before. Suspects that the change did not affect are left out of
    /// both, since weighing a suspect sweeps the project.
    fn judge(&self, path: &str, changed: Option<&FileChange>) -> (Judged, Vec<Finding>) {
        let file = match super::open(self.after, path, None) {
            Ok(file) => file,
            Err(unjudged) => return (unjudged, Vec::new()),
        };
        let resolver = Resolver::new(self.after);
        // With several files in one edit, any part of one may lean on another.
        let affected = changed
            .filter(|_| self.effort == Effort::Edit && self.is_one_file)
            .and_then(|changed| self.affected(changed, file));
        let mut suspects =
            resolver.suspects_among(file, |id| affected.as_ref().is_none_or(|affected| affected[id.0 as usize]));
        let is_method = |suspect: &Suspect| matches!(suspect.fault, Fault::Method);
        match (self.effort, changed) {
            (Effort::Full, Some(changed)) => {
                let old_words: rustc_hash::FxHashSet<&str> =
                    identifiers(changed.before.as_deref().unwrap_or_default()).collect();
                suspects.retain(|suspect| {
                    !is_method(suspect) || !old_words.contains(suspect.name) || self.touched.contains(suspect.name)
                });
            }
            _ => suspects.retain(|suspect| !is_method(suspect) || self.touched.contains(suspect.name)),
        }
        let old_path = changed.map_or(path, |changed| &changed.old_path);
        let existed = changed.is_none_or(|changed| changed.before.is_some());
        let Some(old_file) = (existed && !suspects.is_empty()).then(|| load(self.before, old_path)).flatten() else {
            return (Judged::Findings(findings(&resolver, file, path, &suspects, true)), Vec::new());
        };
        let old_resolver = Resolver::new(self.before);
        let mut old_suspects = old_resolver.suspects(old_file);
        if affected.is_some() {
            // They are counted against all of the old file's.
            let names: BTreeSet<&str> = suspects.iter().map(|suspect| suspect.name).collect();
            suspects = resolver.suspects(file);
            suspects.retain(|suspect| names.contains(suspect.name));
        }
        let mut growth: BTreeMap<_, i32> = BTreeMap::new();
        for (all, step) in [(&suspects, 1), (&old_suspects, -1)] {
            all.iter().for_each(|suspect| *growth.entry(suspect.key()).or_default() += step);
        }
        suspects.retain(|suspect| growth[&suspect.key()] > 0 || self.touched.contains(suspect.name));
        let now = findings(&resolver, file, path, &suspects, true);
        let names: BTreeSet<&str> = suspects.iter().filter(|_| !now.is_empty()).map(|suspect| suspect.name).collect();
        let is_syntax = |suspect: &Suspect| matches!(suspect.fault, Fault::Problem(_)) && !now.is_empty();
        old_suspects.retain(|suspect| names.contains(suspect.name) || is_syntax(suspect));
        (Judged::Findings(now), findings(&old_resolver, old_file, old_path, &old_suspects, false))
    }
}
