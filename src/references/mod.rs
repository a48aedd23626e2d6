//! Names that are not code: links, paths, scripts, symbols and settings in documents, manifests and workflows.
//!
//! `read` lists what a file refers to, `look_up` holds each against the project, and `stance` says whether the file
//! meant it to be there. A reference that only may be the project's is reported once a change takes its target away.

mod comparison;
mod lexicon;
mod look_up;
mod lost;
mod read;
mod reference;
mod stance;
mod survey;

use rustc_hash::FxHashSet;

use crate::names::Effort;
use crate::parallel;
use crate::project::text::Unreadable;
use crate::project::{Change, FileChange, Project, Text, Tree};
use crate::report::{Draft, FileOutcome, LeftOut};
use comparison::Comparison;
use lost::Lost;
pub use read::is_referrer;
use survey::Survey;

/// Every unknown reference in these files, old or new.
pub fn check_files(project: &Project, tree: &Tree, paths: &[&String]) -> Draft {
    let (mut draft, mut files) = (Draft::default(), Vec::new());
    for path in paths {
        let full = project.root.join(path);
        let text = if tree.is_link(&full) { Err(Unreadable::Link) } else { tree.read(&full) };
        let outcome = match text {
            Err(cause) => project.outcome_without_text(path, &cause),
            Ok(_) if !is_referrer(path) => {
                let why = "a plan, a changelog, a template or an input of tests names what need not exist";
                Some(FileOutcome::LeftOut(LeftOut::NoText(why.into())))
            }
            Ok(text) => project.left_out(path, &text).map(FileOutcome::LeftOut).or_else(|| {
                files.push(FileChange::new(path, None, Some(text)));
                None
            }),
        };
        outcome.into_iter().for_each(|outcome| draft.record(path, outcome));
    }
    let change = Change::of(files);
    let surveys = [tree, tree].map(|tree| Survey::new(project, tree.clone()));
    draft.absorb(Comparison { surveys, lost: Lost::default() }.judge(&change, change.files.iter().collect(), &[]));
    draft
}

/// The unknown references that a change adds, and the old ones that it breaks. For one edit, only its own files are
/// read, so that an edit of source code costs nothing here.
pub fn check_change(project: &Project, change: &Change, effort: Effort) -> Draft {
    let is_judged = |path: &str, text: &str| is_referrer(path) && project.left_out(path, text).is_none();
    let changed: Vec<&FileChange> = change.files.iter().filter(|file| is_judged(&file.path, file.text())).collect();
    if changed.is_empty() && effort == Effort::Edit {
        return Draft::default();
    }
    let (mut before, after) = change.trees(project);
    // A picture that a turn deleted was there, though nothing was kept of it.
    for file in change.unread.iter().filter(|file| matches!(file.cause, Unreadable::Lost | Unreadable::NotInClone)) {
        before.replace(&file.path, Some(Text::default()));
    }
    let comparison =
        Comparison { surveys: [before, after].map(|tree| Survey::new(project, tree)), lost: Lost::of(change) };
    let mut others = Vec::new();
    if effort == Effort::Full && !comparison.lost.is_empty() {
        let (tree, touched) = (comparison.surveys[1].tree(), change.paths().collect::<FxHashSet<_>>());
        let mut paths = tree.files();
        paths.retain(|path| is_referrer(path) && !touched.contains(&**path) && !tree.is_link(&project.root.join(path)));
        let unchanged = |path: &String| {
            let text = tree.read(&project.root.join(path)).ok()?;
            let is_wanted = comparison.lost.may_touch_text(&text) && is_judged(path, &text);
            is_wanted.then(|| FileChange::new(path, Some(text.clone()), Some(text)))
        };
        others = parallel::map(&paths, unchanged).into_iter().flatten().collect();
    }
    comparison.judge(change, changed, &others)
}
