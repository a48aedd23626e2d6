//! Which change is judged, and the text of its files.

mod base;
mod sides;

use anyhow::{Context, Result, bail};

use super::text::Unreadable;
use super::{Change, FileKind, Git, Project, environment, files};
use crate::parallel;
pub use sides::{between, changed_on_disk, on_disk};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Scope {
    /// From the merge base with a revision, or with the default one, to the working tree.
    Base(Option<String>),
    /// From the merge base of two revisions to the second.
    Range(String, String),
    Staged,
    All,
}

#[derive(Default)]
pub struct Scoped {
    pub change: Change,
    /// The commit that the change starts from, if it comes from git.
    pub base: Option<String>,
    /// Every file counts as new.
    pub is_whole_project: bool,
    /// Work of others that the change holds too, such as the other side of a merge. Its findings are theirs.
    pub others: Vec<Change>,
    /// What was judged, for the reader.
    pub description: Option<String>,
}

impl From<Change> for Scoped {
    fn from(change: Change) -> Self {
        Self { change, ..Self::default() }
    }
}

pub fn read(project: &Project, scope: &Scope) -> Result<Scoped> {
    match (scope, project.git()) {
        (Scope::All, _) => Ok(everything(project, "all files")),
        (Scope::Base(None), None) => Ok(everything(project, "all files, since this is no git checkout")),
        (_, None) => bail!("{} is not in a git checkout; use --all", project.root.display()),
        (Scope::Staged, Some(git)) => staged(project, &git),
        (Scope::Range(from, to), Some(git)) => range(project, &git, from, to),
        (Scope::Base(revision), Some(git)) => match base::find(&git, revision.as_deref())? {
            Some(base) => since(project, &git, base, revision.as_deref().is_none_or(|revision| revision == "HEAD")),
            None => Ok(everything(project, "all files, since there is no commit yet")),
        },
    }
}

/// The commit that `Scope::Base` would start from. None before the first commit.
pub fn base_commit(git: &Git, revision: Option<&str>) -> Result<Option<String>> {
    Ok(base::find(git, revision)?.map(|base| base.commit))
}

fn everything(project: &Project, description: &str) -> Scoped {
    let (tree, git) = (project.tree(), project.git());
    let mut paths = files::list_with_installed(&project.root, git.as_ref());
    let is_installed = |path: &String| FileKind::of(path).is_installed();
    if let Some(git) = git.filter(|_| paths.iter().any(is_installed)) {
        let untracked: rustc_hash::FxHashSet<String> = git.untracked().unwrap_or_default().into_iter().collect();
        paths.retain(|path| !is_installed(path) || !untracked.contains(path));
    }
    let texts = parallel::map(&paths, |path| match () {
        () if is_installed(path) => Err(Unreadable::Installed),
        () if tree.id_outside_cone(&project.root.join(path)).is_some() => Err(Unreadable::OutsideCone),
        () => on_disk(project, path),
    });
    let change =
        Change::of_sides(paths.into_iter().zip(texts).map(|(path, text)| (path, Err(Unreadable::Missing), text)));
    Scoped { change, is_whole_project: true, description: Some(description.to_owned()), ..Scoped::default() }
}

/// `may_conclude_merge` is false where the user has named a base, and so asks about all that came since.
fn since(project: &Project, git: &Git, base: base::Base, may_conclude_merge: bool) -> Result<Scoped> {
    let change = sides::to_disk(project, git, &base.commit)?;
    if change.is_empty() && git.hides_root() {
        return Ok(everything(project, "all files, since git ignores this folder"));
    }
    let description = format!("the change since {} ({:.10})", base.name, base.commit);
    let scoped = Scoped { change, base: Some(base.commit), description: Some(description), ..Scoped::default() };
    if may_conclude_merge { less_merged_work(project, git, scoped) } else { Ok(scoped) }
}

fn staged(project: &Project, git: &Git) -> Result<Scoped> {
    let (head, is_pre_commit) = (git.head()?, environment::setting("PRE_COMMIT").is_some());
    // pre-commit stages nothing for `run --from-ref A --to-ref B`, for a push, or for `run --all-files`.
    let refs = environment::text("PRE_COMMIT_FROM_REF").zip(environment::text("PRE_COMMIT_TO_REF"));
    if let Some((from, to)) = refs.filter(|_| is_pre_commit) {
        return range(project, git, &from, &to);
    }
    let change = sides::to_index(project, git)?;
    let is_committing = environment::variable("GIT_INDEX_FILE").is_some();
    if is_pre_commit && !is_committing && change.is_empty() {
        return Ok(everything(project, "all files, since pre-commit runs with nothing staged"));
    }
    let description = Some("the staged change".to_owned());
    less_merged_work(
        project,
        git,
        Scoped { change, is_whole_project: head.is_none(), base: head, description, others: Vec::new() },
    )
}

fn range(project: &Project, git: &Git, from: &str, to: &str) -> Result<Scoped> {
    let commit = |revision: &str| git.commit(revision).with_context(|| format!("`{revision}` is no commit"));
    let (start, head) = (commit(from)?, commit(to)?);
    let base = git.ask(&["merge-base", &start, &head]).unwrap_or(start);
    let change = sides::with_surroundings(project, git, &base, &head)?;
    let description = Some(format!("the change from {base:.10} to {head:.10}"));
    Ok(Scoped { change, base: Some(base), description, ..Scoped::default() })
}

/// Against HEAD, a merge that is being concluded holds all that the other side did.
fn less_merged_work(project: &Project, git: &Git, mut scoped: Scoped) -> Result<Scoped> {
    let merged = git.checkout.merge_heads();
    if merged.is_empty() || git.commit("HEAD") != scoped.base {
        return Ok(scoped);
    }
    for theirs in merged.iter().filter_map(|head| git.commit(head)) {
        let fork = git.ask(&["merge-base", "HEAD", &theirs]);
        scoped.others.extend(fork.map(|fork| sides::with_surroundings(project, git, &fork, &theirs)).transpose()?);
    }
    scoped.description = scoped.description.map(|judged| judged + ", less what the merge brings in");
    Ok(scoped)
}
