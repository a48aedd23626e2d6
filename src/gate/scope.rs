//! Which change is judged, and the text of its files.

use anyhow::{Result, bail};

use super::{base, renames};
use crate::parallel;
use crate::project::text::{self, Text, Unreadable};
use crate::project::{Change, FileChange, FileKind, Git, Lang, Medium, Project, files};
use crate::report::Skipped;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Scope {
    /// From the merge base with a revision, or with the default one, to the working tree.
    Base(Option<String>),
    Staged,
    All,
}

pub struct Scoped {
    pub change: Change,
    /// The commit that the change starts from. None if every file counts as new.
    pub base: Option<String>,
    /// What was judged, for the reader.
    pub description: String,
}

type Read = Result<Text, Unreadable>;

pub fn read(project: &Project, scope: &Scope) -> Result<Scoped> {
    match (scope, project.git()) {
        (Scope::All, _) => Ok(everything(project, "all files")),
        (Scope::Base(None), None) => Ok(everything(project, "all files, since this is no git checkout")),
        (_, None) => bail!("{} is not in a git checkout; use --all", project.root.display()),
        (Scope::Staged, Some(git)) => staged(project, &git),
        (Scope::Base(revision), Some(git)) => match base::find(&git, revision.as_deref())? {
            Some(base) => since(project, &git, base),
            None => Ok(everything(project, "all files, since there is no commit yet")),
        },
    }
}

fn everything(project: &Project, description: &str) -> Scoped {
    let mut paths = files::list(&project.root);
    paths.retain(|path| !project.config.ignores(path));
    let texts = parallel::map(&paths, |path| on_disk(project, path));
    let sides = texts.into_iter().map(|after| (Err(Unreadable::Missing), after));
    Scoped { change: assemble(&paths, sides), base: None, description: description.to_owned() }
}

fn since(project: &Project, git: &Git, base: base::Base) -> Result<Scoped> {
    // Each of the two walks the whole tree, so they run side by side.
    let (tracked, untracked) = std::thread::scope(|threads| {
        let untracked = threads.spawn(|| git.untracked());
        (git.differing(&[&base.commit]), untracked.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    });
    let mut paths = [tracked?, untracked?].concat();
    paths.retain(|path| !FileKind::of(path).is_installed());
    paths.sort();
    paths.dedup();
    if paths.is_empty() && git.hides_root() {
        return Ok(everything(project, "all files, since git ignores this folder"));
    }
    let before = git.texts(&base.commit, &borrowed(&paths))?;
    let after = parallel::map(&paths, |path| on_disk(project, path));
    let description = format!("the change since {} ({:.10})", base.name, base.commit);
    Ok(Scoped { change: assemble(&paths, before.into_iter().zip(after)), base: Some(base.commit), description })
}

fn staged(project: &Project, git: &Git) -> Result<Scoped> {
    let head = git.commit("HEAD");
    let mut paths = git.differing(&["--cached"])?;
    paths.retain(|path| !FileKind::of(path).is_installed() && !project.root.join(path).is_symlink());
    let before = match &head {
        Some(head) => git.texts(head, &borrowed(&paths))?,
        None => vec![Err(Unreadable::Missing); paths.len()],
    };
    let mut change = assemble(&paths, before.into_iter().zip(git.texts("", &borrowed(&paths))?));
    let unstaged = git.differing(&[])?;
    let in_index = git.texts("", &borrowed(&unstaged))?.into_iter().map(Result::ok);
    let untracked =
        git.untracked()?.into_iter().filter(|path| !FileKind::of(path).is_installed() && !path.ends_with('/'));
    let is_file = |(path, _): &(String, Option<Text>)| !project.root.join(path).is_dir();
    change.surroundings =
        unstaged.into_iter().zip(in_index).filter(is_file).chain(untracked.map(|path| (path, None))).collect();
    Ok(Scoped { change, base: head, description: "the staged change".to_owned() })
}

fn borrowed(paths: &[String]) -> Vec<&str> {
    paths.iter().map(String::as_str).collect()
}

/// A link is not followed: its target is judged under its own name, or is no part of the project.
fn on_disk(project: &Project, path: &str) -> Read {
    let path = project.root.join(path);
    match path.symlink_metadata() {
        Ok(found) if found.is_symlink() => Err(Unreadable::Special),
        Ok(found) if found.is_dir() && path.join(".git").exists() => {
            Err(Unreadable::Failed("a repository of its own; run guard inside it".to_owned()))
        }
        Ok(found) if found.is_dir() => Err(Unreadable::Missing),
        _ => text::read(&path),
    }
}

fn assemble(paths: &[String], sides: impl Iterator<Item = (Read, Read)>) -> Change {
    let mut change = Change::default();
    for (path, (before, after)) in paths.iter().zip(sides) {
        match (before.ok(), after) {
            (Some(before), Ok(after)) if before == after => {}
            (before, Ok(after)) => change.files.push(FileChange::new(path, before, Some(after))),
            (Some(before), Err(Unreadable::Missing)) => change.files.push(FileChange::new(path, Some(before), None)),
            (_, Err(cause)) => change.skipped.extend(unread(path, &cause)),
        }
    }
    change.files = renames::pair(change.files);
    change
}

/// What the reader must be told of a file that has no text. An image needs no word.
pub fn unread(path: &str, cause: &Unreadable) -> Option<Skipped> {
    let is_judged = Lang::of_path(path).is_some()
        || (FileKind::of(path).medium("") == Some(Medium::Document) && !path.ends_with(".txt"));
    match cause {
        Unreadable::Missing | Unreadable::Special => None,
        Unreadable::Binary if !is_judged || FileKind::of(path).is_test() => None,
        _ if is_judged && files::not_authored(path, "").is_none() => Some(Skipped::refused(path, cause.to_string())),
        _ => Some(Skipped::new(path, cause.to_string())),
    }
}
