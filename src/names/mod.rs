//! Invented names, members, modules and arguments, in every language.
//!
//! `resolver`, `scopes`, `members` and `calls` evaluate facts. `suspects` lists what did not resolve, `excuses` asks
//! the project whether it may be right after all, and `wording` reports the rest.

mod calls;
mod change;
mod changed_interface;
mod dirty_exprs;
mod excuses;
mod members;
mod references;
mod resolver;
mod scopes;
mod suggest;
mod suspects;
mod traits;
mod user_languages;
mod value;
mod wording;

use std::path::Path;

use crate::index::Index;
use crate::lang::facts::{Facts, Marks};
use crate::lang::{File, Files, Source};
use crate::parallel;
use crate::project::text::Unreadable;
use crate::project::{Config, FileKind, Lang, Lines, Project, Tree, files};
use crate::report::{Finding, Report, Rule, Skipped};
use suspects::Suspect;

pub use change::check_change;
pub use references::Resolved;
pub use resolver::Resolver;
pub use suggest::best as suggestions;

/// The facts of this much source are held in memory at once.
const BATCH_BYTES: usize = 12 << 20;
/// A file's first findings get suggestions; a file with more than this has another trouble than spelling.
const MOST_SUGGESTED: usize = 50;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Effort {
    /// For one edit, while an agent waits: guesses about unknown receivers are left for the end of the turn.
    Edit,
    #[default]
    Full,
}

enum Judged {
    Findings(Vec<Finding>),
    Skipped(Skipped),
    NoSource,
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
    progress: &(dyn Fn() + Sync),
) -> Report {
    let mut tree = tree.clone();
    // Lowered as the project's own, wherever they lie.
    for path in paths.iter().filter(|path| Path::new(path).is_absolute() || FileKind::of(path).is_installed()) {
        if let Ok(text) = tree.read(&project.root.join(path)) {
            tree.replace(path, Some(text));
        }
    }
    let (found, skipped) = read_as(project, &tree, paths, lang, |index, file, path| {
        let resolver = Resolver::new(index);
        progress();
        findings(&resolver, file, path, &resolver.suspects(file), true)
    });
    let mut report = user_languages::check_files(project, &tree, paths);
    report.checked += found.len();
    report.findings.extend(found.into_iter().flatten());
    report.skipped.extend(skipped);
    report
}

/// What `read` makes of each source file that the project's own people wrote, and the files that were left out.
pub fn read_files<R: Send>(
    project: &Project,
    tree: &Tree,
    paths: &[String],
    read: impl Fn(&Index, &File, &str) -> R + Sync,
) -> (Vec<R>, Vec<Skipped>) {
    read_as(project, tree, paths, None, read)
}

fn read_as<R: Send>(
    project: &Project,
    tree: &Tree,
    paths: &[String],
    lang: Option<Lang>,
    read: impl Fn(&Index, &File, &str) -> R + Sync,
) -> (Vec<R>, Vec<Skipped>) {
    let (mut results, mut skipped) = (Vec::new(), Vec::new());
    let size = |path: &String| project.root.join(path).metadata().map_or(0, |found| found.len() as usize);
    in_batches(&mut [Index::for_sweep(project, tree.clone())], paths, size, |[index], batch| {
        for outcome in parallel::map(batch, |path| open(index, path, lang).map(|file| read(index, file, path))) {
            match outcome {
                Ok(result) => results.push(result),
                Err(Judged::Skipped(file)) => skipped.push(file),
                Err(_) => {}
            }
        }
    });
    (results, skipped)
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

pub fn uninstalled_imports(index: &Index, path: &str, lang: Option<Lang>) -> Vec<Uninstalled> {
    let Ok(file) = open(index, path, lang) else { return Vec::new() };
    let imports = Resolver::new(index).uninstalled(file);
    let text = if imports.is_empty() { None } else { index.text(file) }.unwrap_or_default();
    let lines = Lines::new(&text);
    let describe = |(package, at): (String, crate::lang::ExprRef)| {
        let message = format!("`{package}` is neither standard, local, declared nor installed");
        let finding = lines.finding(Rule::UnknownPackage, path, at.get().span.start as usize, &*package, message);
        Uninstalled { package, is_optional: at.get().marks.has(Marks::QUIET | Marks::DOUBTFUL), finding }
    };
    imports.into_iter().map(describe).collect()
}

/// The definitions and uses in one text, with nothing resolved.
pub fn outline(path: &str, text: &str, lang: Lang) -> Result<Facts, String> {
    let language = lang.language();
    language.extract(&Source { path: Path::new(path), text, is_library: false }).map_err(|why| why.to_string())
}

/// The facts of a file that is to be judged.
fn open<'i>(index: &'i Index, path: &str, lang: Option<Lang>) -> Result<&'i File, Judged> {
    let lang = lang.or_else(|| index.lang_of(path)).ok_or(Judged::NoSource)?;
    let full = index.tree().root().join(path);
    let skipped = |reason: &str| Judged::Skipped(Skipped::new(path, reason));
    if index.config().ignores(path) {
        return Err(Judged::NoSource);
    }

    if !index.tree().is_replaced(&full) && full.is_symlink() {
        return Err(skipped("a link"));
    }
    let text = match index.tree().read(&full) {
        Err(Unreadable::Missing) => return Err(Judged::NoSource),
        Err(why) if files::not_authored(path, "").is_none() => {
            return Err(Judged::Skipped(Skipped::refused(path, why.to_string())));
        }
        text => text.unwrap_or_default(),
    };
    if let Some(reason) = files::not_authored(path, &text).or_else(|| lang.language().never_builds(path)) {
        return Err(skipped(reason));
    }
    index.try_load(&full, lang).map_err(|reason| Judged::Skipped(Skipped::refused(path, reason)))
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
fn in_batches<'p, T, const N: usize>(
    indexes: &mut [Index<'p>; N],
    mut items: &[T],
    size: impl Fn(&T) -> usize,
    mut work: impl FnMut(&[Index<'p>; N], &[T]),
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
