//! The name findings that a change adds, in its own files and in those that it breaks.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::changed_interface::Altered;
use super::dirty_exprs::{Dirty, keeps_outlook};
use super::resolver::Resolver;
use super::suspects::{Fault, Suspect};
use super::{Effort, MOST_SUGGESTED_FILES, Options, callers, coverage, excused, findings, in_batches};
use crate::index::Index;
use crate::lang::{File, Files};
use crate::parallel;
use crate::project::text::identifiers;
use crate::project::{Change, FileChange, FileKind, Lang, Project, Text};
use crate::report::{Draft, Excused, Finding};
use crate::syntax::suppressions;

/// A change of more files than this is judged like a sweep of the project.
const FEW_FILES: usize = 50;

/// `is_whole_project` says that the change leaves no file out that it could break.
pub fn check_change(project: &Project, change: &Change, is_whole_project: bool, options: Options) -> Draft {
    let (before, after) = change.trees(project);
    let index =
        |tree| if change.files.len() > FEW_FILES { Index::for_sweep(project, tree) } else { Index::new(project, tree) };
    let mut indexes = [index(before), if is_whole_project { index(after) } else { index(after).after(change) }];
    let is_source = |file: &&FileChange| {
        let paths = [&file.path, &file.old_path];
        paths.iter().any(|path| Lang::of_file(path, file.text()).is_some() && !FileKind::of(path).is_installed())
    };
    let sources: Vec<&FileChange> = change.files.iter().filter(is_source).collect();

    let mut altered = Altered::default();
    let mut jobs: BTreeMap<String, Option<&FileChange>> = BTreeMap::new();
    if !is_whole_project {
        altered = altered_by(change, &sources, &mut indexes, options.effort);
    }
    if !altered.is_empty() && project.config.project_index != Some(false) {
        jobs.extend(altered.spread(indexes.each_ref()).into_iter().map(|path| (path, None)));
    }
    jobs.extend(sources.iter().map(|file| (file.path.clone(), Some(*file))));

    let jobs: Vec<_> = jobs.into_iter().collect();
    let size = |(path, _): &(String, _)| project.root.join(path).metadata().map_or(0, |found| found.len() as usize);
    let (mut draft, mut old) = (Draft { excused: options.explains.then(Vec::new), ..Draft::default() }, Vec::new());
    let mut suggested = 0;
    in_batches(&mut indexes, &jobs, size, |[before, after], batch| {
        let comparison = Comparison { before, after, altered: &altered, options, is_one_file: sources.len() == 1 };
        let judge =
            |(path, changed): &(String, Option<&FileChange>), suggests| comparison.judge(path, *changed, suggests);
        for (now, stood) in suggesting_for_first(batch, &mut suggested, judge, |(now, _)| !now.findings.is_empty()) {
            draft.absorb(now);
            old.extend(stood);
        }
    });
    let new = std::mem::take(&mut draft.findings);
    if !new.is_empty() {
        // Code that moved out of a file brings its old faults along.
        let names: BTreeSet<&str> = new.iter().map(|finding| &*finding.symbol).collect();
        let stood_in = |file: &&FileChange| departed(&indexes[0], file, &names, &new, &old);
        let moved: Vec<Finding> = parallel::map(&sources, stood_in).into_iter().flatten().collect();
        old.extend(moved);
    }
    draft.findings = change.new_findings(old, new);
    if options.effort == Effort::Edit {
        // A hook's process is about to end, and freeing the facts one by one would only delay it.
        std::mem::forget(indexes);
    }
    draft.absorb(super::user_languages::check_change(project, change));
    draft
}

/// `judge` on each job, with suggestions for the first that have findings. `suggested` counts those across batches.
fn suggesting_for_first<J: Sync, R: Send>(
    jobs: &[J],
    suggested: &mut usize,
    judge: impl Fn(&J, bool) -> R + Sync + Send,
    has_findings: impl Fn(&R) -> bool,
) -> Vec<R> {
    let room = MOST_SUGGESTED_FILES.saturating_sub(*suggested);
    let mut results = parallel::map(jobs, |job| judge(job, jobs.len() <= room));
    let first: Vec<usize> = (0..jobs.len()).filter(|at| has_findings(&results[*at])).take(room).collect();
    *suggested += first.len();
    if jobs.len() > room {
        first
            .iter()
            .zip(parallel::map(&first, |at| judge(&jobs[*at], true)))
            .for_each(|(at, result)| results[*at] = result);
    }
    results
}

fn load<'i>(index: &'i Index, path: &str) -> Option<&'i File> {
    index.load(&index.tree().root().join(path), index.lang_of(path)?)
}

fn altered_by(change: &Change, sources: &[&FileChange], indexes: &mut [Index; 2], effort: Effort) -> Altered {
    let mut altered = Altered::default();
    in_batches(
        indexes,
        sources,
        |file| file.text().len(),
        |[before, after], batch| {
            let of_file = |file: &&FileChange| {
                if file.path == file.old_path && after.is_bundle(&file.path) {
                    let mut whole = Altered::default();
                    whole.add_module(&after.tree().root().join(&file.path));
                    return whole;
                }
                let (old, new) = match (&file.before, &file.after) {
                    (Some(_), Some(_)) => parallel::join(|| load(before, &file.old_path), || load(after, &file.path)),
                    (Some(_), None) => (load(before, &file.old_path), None),
                    (None, Some(_)) if effort == Effort::Full => (None, load(after, &file.path)),
                    (None, _) => (None, None),
                };
                let mut altered = Altered::between(old, new, effort);
                if effort == Effort::Full {
                    callers::called_otherwise(old, new, after).for_each(|function| altered.add_word(function));
                }
                altered
            };
            parallel::map(batch, of_file).into_iter().for_each(|part| altered.merge(part));
        },
    );
    if effort == Effort::Edit {
        return altered;
    }
    change.removed_folders.iter().for_each(|path| altered.add_module(path.as_ref()));
    for file in &change.files {
        // Code imports data too, and a manifest says where its imports lead.
        if file.before.is_some() && (file.after.is_none() || file.path != file.old_path) {
            altered.add_module(file.old_path.as_ref());
        }
        if file.before.is_some() && FileKind::of(&file.path).steers_imports() {
            let (removed, added) = (file.removed_text().replace('-', "_"), file.added_text().replace('-', "_"));
            let (old, new): (BTreeSet<&str>, BTreeSet<&str>) =
                (identifiers(&removed).collect(), identifiers(&added).collect());
            let words = old.symmetric_difference(&new).filter(|word| !word.starts_with(char::is_numeric));
            words.flat_map(|word| word.split('_').chain([*word])).for_each(|word| altered.add_module_word(word));
        }
    }
    // A name that one other file uses may have been let go because this one used it too.
    for file in sources.iter().filter(|file| file.before.is_some()) {
        let kept: FxHashSet<&str> = identifiers(file.after.as_deref().unwrap_or_default()).collect();
        let lost: BTreeSet<&str> =
            identifiers(file.before.as_deref().unwrap_or_default()).filter(|it| !kept.contains(it)).collect();
        lost.into_iter()
            .filter(|word| indexes[1].paths_mentioning(word).len() == 1)
            .for_each(|word| altered.add_word(word));
    }
    altered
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
    altered: &'c Altered,
    options: Options,
    is_one_file: bool,
}

impl Comparison<'_> {
    /// The expressions to judge, or None for all.
    fn dirty(&self, file: &File, changed: Option<&FileChange>, is_local_edit: bool) -> Option<Dirty> {
        let Some(changed) = changed else {
            return (!self.altered.unsettles(file)).then(|| Dirty::of_user(&file.facts, self.altered))?;
        };
        // With several files in one edit, any part of one may lean on another.
        let is_narrow = is_local_edit && self.is_one_file && changed.old_path == changed.path;
        let old = is_narrow.then(|| load(self.before, &changed.path))??;
        Dirty::of_edit((&old.facts, &self.before.text(old)?), (&file.facts, &self.after.text(file)?), self.altered)
    }

    /// What there is to say of a file now, and the findings that stood before under the same names.
    fn judge(&self, path: &str, changed: Option<&FileChange>, suggests: bool) -> (Draft, Vec<Finding>) {
        let mut draft = Draft::default();
        let file = match super::open(self.after, path, None) {
            Ok(file) => file,
            Err(outcome) => {
                outcome.filter(|_| changed.is_some()).into_iter().for_each(|outcome| draft.record(path, outcome));
                return (draft, Vec::new());
            }
        };
        let old_path = changed.map_or(path, |changed| &changed.old_path);
        // Faults in a file that was left out never stood as findings.
        let former =
            || changed.is_none_or(|it| it.before.is_some()).then(|| super::open(self.before, old_path, None).ok())?;
        let is_edit = self.options.effort == Effort::Edit;
        let resolver_of = if is_edit { Resolver::without_callers } else { Resolver::new };
        let (resolver, old_resolver) = (resolver_of(self.after), resolver_of(self.before));
        let is_local_edit = is_edit
            && changed.is_none_or(|changed| {
                !suppressions::may_uncover(changed) && former().is_some_and(|old| keeps_outlook(old, file))
            });
        let dirty = self.dirty(file, changed, is_local_edit);
        let is_dirty = |id| dirty.as_ref().is_none_or(|dirty| dirty.has(id));
        let mut suspects = resolver.suspects_among(file, is_dirty);
        let is_due =
            |suspect: &Suspect| !is_edit || !matches!(suspect.fault, Fault::Method) || self.altered.has(suspect.name);
        suspects.retain(is_due);
        if dirty.is_some() && !suspects.is_empty() {
            // Like findings are counted, so those that are not dirty must be among them.
            suspects = resolver.suspects_named(file, &suspects.iter().map(|suspect| suspect.name).collect());
            suspects.retain(is_due);
        }
        if let Some(old) = (is_local_edit && !suspects.is_empty()).then(former).flatten() {
            let old_suspects = old_resolver.suspects_named(old, &suspects.iter().map(|suspect| suspect.name).collect());
            self.drop_unchanged(&mut suspects, &old_suspects);
        }
        draft.findings = findings(&resolver, file, path, &suspects, suggests);
        let mut stood = Vec::new();
        if let Some(old) = (!draft.findings.is_empty()).then(former).flatten() {
            // A finding bears its suspect's name, but for an argument's or a module's.
            let symbols: BTreeSet<&str> = draft.findings.iter().map(|finding| &*finding.symbol).collect();
            let is_reported =
                |it: &&Suspect| symbols.contains(it.name) || matches!(it.fault, Fault::Call { .. } | Fault::Module);
            let names =
                suspects.iter().filter(is_reported).map(|suspect| suspect.name).chain(symbols.clone()).collect();
            stood = findings(&old_resolver, old, old_path, &old_resolver.suspects_named(old, &names), false);
        }
        if self.options.explains {
            let before = former().map(|old| excused(&old_resolver, old, old_path, |_| true)).unwrap_or_default();
            draft.excused = Some(newly_excused(before, excused(&resolver, file, path, is_dirty)));
        }
        if changed.is_some() {
            draft.record(
                path,
                coverage::outcome(&resolver, file, || former().and_then(|old| Some((old, self.before.text(old)?)))),
            );
        }
        (draft, stood)
    }

    /// Weighing a suspect sweeps the project, which an edit that leaves it as it was should not pay for.
    fn drop_unchanged(&self, suspects: &mut Vec<Suspect>, old: &[Suspect]) {
        let mut growth: BTreeMap<_, i32> = BTreeMap::new();
        suspects.iter().for_each(|suspect| *growth.entry(suspect.key()).or_default() += 1);
        old.iter().for_each(|suspect| *growth.entry(suspect.key()).or_default() -= 1);
        let moved: BTreeSet<&str> = growth.iter().filter(|(_, growth)| **growth != 0).map(|(key, _)| &*key.0).collect();
        suspects.retain(|suspect| moved.contains(suspect.name) || self.altered.has(suspect.name));
    }
}

fn newly_excused(before: Vec<(Excused, u64)>, after: Vec<(Excused, u64)>) -> Vec<Excused> {
    let mut stood: FxHashMap<_, usize> = FxHashMap::default();
    for (Excused { symbol, reason, .. }, line) in before {
        *stood.entry((symbol, reason, line)).or_default() += 1;
    }
    let mut is_old = |it: &Excused, line| {
        stood.get_mut(&(it.symbol.clone(), it.reason, line)).filter(|left| **left > 0).map(|left| *left -= 1).is_some()
    };
    after.into_iter().filter(|(excused, line)| !is_old(excused, *line)).map(|(excused, _)| excused).collect()
}
