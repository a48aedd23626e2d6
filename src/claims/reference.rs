//! Holds the files, functions and commits that a message names against the project and the change.

use super::verdict::Ruling;
use crate::audit::snapshot::Snapshot;
use crate::parallel;
use crate::project::{Git, Lang, Project, text};
use crate::report::Verdict;

/// `changed` are the files that the work changed, if the message says that this is one of them and they are known.
pub fn file(project: &Project, snapshot: &Snapshot, path: &str, changed: Option<&[String]>) -> Ruling {
    let ending = format!("/{path}");
    let is_it = |known: &String| known == path || known.ends_with(&ending);
    match (snapshot.files.keys().any(is_it), changed.map(|changed| changed.iter().any(is_it))) {
        (_, Some(true)) => Ruling::new(Verdict::Backed, "the work changed that file"),
        (true, Some(false)) => Ruling::new(Verdict::Contradicted, "the work did not change that file"),
        (is_known, _) => ruling(is_known || project.root.join(path).exists(), "file"),
    }
}

/// Those of the names that some source file holds.
pub fn written<'n>(project: &Project, snapshot: &Snapshot, names: &[&'n str]) -> Vec<&'n str> {
    let sources: Vec<&String> = snapshot.files.keys().filter(|path| Lang::of_path(path).is_some()).collect();
    let in_file = |path: &&String| {
        let source = text::read(&project.root.join(path)).unwrap_or_default();
        names.iter().copied().filter(|name| source.contains(name)).collect::<Vec<&str>>()
    };
    parallel::map(&sources, in_file).concat()
}

pub fn commit(git: Option<&Git>, hash: &str) -> Ruling {
    let is_shallow = |git: &Git| git.checkout.common_dir().join("shallow").exists();
    match git.is_some_and(|git| git.commit(hash).is_some()) {
        false if git.is_some_and(is_shallow) => {
            Ruling::new(Verdict::Unknown, format!("this shallow clone lacks commit {hash}"))
        }
        false => Ruling::new(Verdict::Contradicted, format!("the project has no commit {hash}")),
        true => ruling(true, "commit"),
    }
}

pub fn ruling(is_there: bool, noun: &str) -> Ruling {
    match is_there {
        true => Ruling::new(Verdict::Backed, format!("the project has that {noun}")),
        false => Ruling::new(Verdict::Contradicted, format!("the project has no such {noun}")),
    }
}
