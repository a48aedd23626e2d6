//! Invented names, members, modules and arguments, in every language.
//!
//! `resolver` evaluates facts: names by `scopes`, members by `members` and `keys`, calls by `results`, `overloads` and
//! `unify`. `suspects` lists what did not resolve, `excuses` asks the project whether it may be right after all, and
//! `wording` reports the rest.

mod barrels;
mod callers;
mod calls;
mod change;
mod changed_interface;
mod coverage;
mod derived_types;
mod dirty_exprs;
mod example;
mod excuses;
mod extension_members;
mod fingerprints;
mod implicit_receivers;
mod keys;
mod loose_keywords;
mod members;
mod memo;
mod narrowing;
mod overloads;
mod references;
mod resolver;
mod results;
mod scopes;
mod suggest;
mod suspects;
mod traits;
mod unify;
mod user_languages;
mod value;
mod wording;

use std::path::Path;

use crate::index::Index;
use crate::lang::facts::{ExprId, Facts, Marks};
use crate::lang::{File, Files, Source};
use crate::parallel;
use crate::project::text::Unreadable;
use crate::project::{Config, FileKind, Lang, Lines, Project, Tree};
use crate::report::{Draft, Excused, FileOutcome, Finding, Gap, LeftOut, Rule, Skipped};
use suspects::Suspect;

pub use change::check_change;
pub use example::{check_example, may_import};
pub use references::Resolved;
pub use resolver::Resolver;
pub use suggest::best as suggestions;

/// The facts of this much source are held in memory at once.
const BATCH_BYTES: usize = 10 << 20;
/// A file's first findings get suggestions; a file with more than this has another trouble than spelling.
const MOST_SUGGESTED: usize = 50;
/// Likewise for the files of one run, since each suggestion lists every name in reach.
const MOST_SUGGESTED_FILES: usize = 100;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Effort {
    /// For one edit, while an agent waits: guesses about unknown receivers are left for the end of the turn.
    Edit,
    #[default]
    Full,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Options {
    pub effort: Effort,
    /// List the suspects that were let go.
    pub explains: bool,
}

/// Whether a path is, by its name, in a language of guard's own or in one that the config adds.
pub fn has_language(config: &Config, path: &str) -> bool {
    Lang::of_path(path).is_some() || user_languages::language_of(config, path).is_some()
}

/// Every name finding in these files, old or new. Paths are relative to the root, or absolute. `progress` is called
/// for each file.
pub fn check_files(
    project: &Project,
    tree: &Tree,
    paths: &[String],
    lang: Option<Lang>,
    explains: bool,
    progress: &(dyn Fn() + Sync),
) -> Draft {
    let mut tree = tree.clone();
    // Lowered as the project's own, wherever they lie.
    for path in paths.iter().filter(|path| Path::new(path).is_absolute() || FileKind::of(path).is_installed()) {
        if let Ok(text) = tree.read(&project.root.join(path)) {
            tree.replace(path, Some(text));
        }
    }
    let (drafts, unjudged) = read_as(project, &tree, paths, lang, |index, file, path| {
        let resolver = Resolver::new(index);
        progress();
        let mut draft = Draft::of(findings(&resolver, file, path, &resolver.suspects(file), true));
        draft.excused =
            explains.then(|| excused(&resolver, file, path, |_| true).into_iter().map(|(it, _)| it).collect());
        draft.record(path, coverage::outcome(&resolver, file, || None));
        draft
    });
    let mut draft = user_languages::check_files(project, &tree, paths);
    draft.excused = explains.then(Vec::new);
    drafts.into_iter().for_each(|of_file| draft.absorb(of_file));
    unjudged.into_iter().for_each(|(path, outcome)| draft.record(path, outcome));
    draft
}

/// What `read` makes of each source file that the project's own people wrote, and the files that were left out.
pub fn read_files<R: Send>(
    project: &Project,
    tree: &Tree,
    paths: &[String],
    read: impl Fn(&Index, &File, &str) -> R + Sync,
) -> (Vec<R>, Vec<Skipped>) {
    let (results, unjudged) = read_as(project, tree, paths, None, read);
    let skipped = unjudged.into_iter().filter_map(|(path, outcome)| outcome.skipped(path));
    (results, skipped.filter(|file| !project.config.ignores(&file.path)).collect())
}

fn read_as<'p, R: Send>(
    project: &Project,
    tree: &Tree,
    paths: &'p [String],
    lang: Option<Lang>,
    read: impl Fn(&Index, &File, &str) -> R + Sync,
) -> (Vec<R>, Vec<(&'p str, FileOutcome)>) {
    let (mut results, mut unjudged) = (Vec::new(), Vec::new());
    let size = |path: &String| project.root.join(path).metadata().map_or(0, |found| found.len() as usize);
    in_batches(&mut [Index::for_sweep(project, tree.clone())], paths, size, |[index], batch| {
        let read_one =
            |path: &String| match index.tree().id_outside_cone(&project.root.join(path)) {
                Some(_) => Err(Lang::of_path(path)
                    .map(|_| FileOutcome::LeftOut(LeftOut::NoText(Unreadable::OutsideCone.to_string())))),
                None => open(index, path, lang).map(|file| read(index, file, path)),
            };
        for (path, read) in batch.iter().zip(parallel::map(batch, read_one)) {
            match read {
                Ok(result) => results.push(result),
                Err(outcome) => unjudged.extend(outcome.map(|outcome| (path.as_str(), outcome))),
            }
        }
    });
    (results, unjudged)
}

/// An import of a package that is neither standard, local nor installed.
pub struct Uninstalled {
    /// The name that it is imported under.
    pub package: String,
    /// The code is ready for the import to fail.
    pub is_optional: bool,
    /// An `unknown-package` finding at the import.
    pub finding: Finding,
}

pub fn uninstalled_imports(index: &Index, path: &str, lang: Option<Lang>) -> (Vec<Uninstalled>, Option<FileOutcome>) {
    let (file, resolver) = match open(index, path, lang) {
        Ok(file) => (file, Resolver::new(index)),
        Err(outcome) => return (Vec::new(), outcome),
    };
    let imports = resolver.uninstalled(file);
    let text = if imports.is_empty() { None } else { index.text(file) }.unwrap_or_default();
    let lines = Lines::new(&text);
    let describe = |(package, at): (String, crate::lang::ExprRef)| {
        let message = format!("`{package}` is neither standard, local, declared nor installed");
        let finding = lines.finding(Rule::UnknownPackage, path, at.get().span.start as usize, &*package, message);
        Uninstalled { package, is_optional: at.get().marks.has(Marks::QUIET | Marks::DOUBTFUL), finding }
    };
    (imports.into_iter().map(describe).collect(), Some(coverage::outcome(&resolver, file, || None)))
}

/// The definitions and uses in one text, with nothing resolved.
pub fn outline(path: &str, text: &str, lang: Lang) -> Result<Facts, String> {
    let language = lang.language();
    language.extract(&Source { path: Path::new(path), text, is_library: false }).map_err(|why| why.to_string())
}

/// The facts of a file that is to be judged, or what became of it. One that is no source has no outcome.
fn open<'i>(index: &'i Index, path: &str, lang: Option<Lang>) -> Result<&'i File, Option<FileOutcome>> {
    let lang = lang.or_else(|| index.lang_of(path)).ok_or(None)?;
    let full = index.tree().root().join(path);
    let text = if index.tree().is_link(&full) { Err(Unreadable::Link) } else { index.tree().read(&full) };
    let text = text.map_err(|cause| index.project().outcome_without_text(path, &cause))?;
    // An installed file is only ever opened because the user named it.
    if let Some(why) = index.project().left_out(path, &text).filter(|why| *why != LeftOut::Installed) {
        return Err(Some(FileOutcome::LeftOut(why)));
    }
    if let Some(what) = lang.language().unchecked(path) {
        return Err(Some(FileOutcome::Partial(Gap::Standing, what.to_owned())));
    }
    index.try_load(&full, lang).map_err(|outcome| Some(outcome.clone()))
}

/// The suspects that were let go, each with a hash of its line.
fn excused<'i>(
    resolver: &Resolver<'i>,
    file: &'i File,
    path: &str,
    is_wanted: impl Fn(ExprId) -> bool,
) -> Vec<(Excused, u64)> {
    let text = resolver.files.text(file).unwrap_or_default();
    let lines = Lines::new(&text);
    let describe = |(suspect, reason): (Suspect, _)| {
        let line = lines.line_of(suspect.at.get().span.start as usize);
        // A language may pack an import into fields, with the name in the first.
        let symbol = suspect.name.split('\t').find(|field| !field.is_empty()).unwrap_or_default().to_owned();
        (
            Excused { path: path.to_owned(), line, symbol, reason },
            xxhash_rust::xxh3::xxh3_64(lines.line(line).trim().as_bytes()),
        )
    };
    resolver.excused(file, is_wanted).into_iter().map(describe).collect()
}

fn findings<'i>(
    resolver: &Resolver<'i>,
    file: &'i File,
    path: &str,
    suspects: &[Suspect<'i>],
    suggests: bool,
) -> Vec<Finding> {
    let Some(text) = (!suspects.is_empty()).then(|| resolver.files.text(file)).flatten() else { return Vec::new() };
    let lines = Lines::new(&text);
    let mut found: Vec<Finding> = Vec::new();
    let mut acquitted = rustc_hash::FxHashSet::default();
    for suspect in suspects {
        let is_method = matches!(suspect.fault, suspects::Fault::Method);
        if is_method && acquitted.contains(suspect.name) {
            continue;
        }
        match resolver.finding(suspect, path, &lines, suggests && found.len() < MOST_SUGGESTED) {
            Some(finding) => found.push(finding),
            None if is_method => drop(acquitted.insert(suspect.name)),
            None => {}
        }
    }
    found
}

/// Runs `work` on runs of items whose sizes add up to about `BATCH_BYTES`, and frees the facts in between.
fn in_batches<'p, 't, T, const N: usize>(
    indexes: &mut [Index<'p>; N],
    mut items: &'t [T],
    size: impl Fn(&T) -> usize,
    mut work: impl FnMut(&[Index<'p>; N], &'t [T]),
) {
    while !items.is_empty() {
        let mut total = 0;
        let count = items.iter().take_while(|item| {
            let has_room = total < BATCH_BYTES;
            total += size(item);
            has_room
        });
        let (batch, rest) = items.split_at(count.count());
        work(indexes, batch);
        if !rest.is_empty() {
            indexes.iter_mut().for_each(Index::release);
        }
        items = rest;
    }
}
