//! Tells an agent's own changes from those that git brought in on the same command line.

use std::collections::BTreeSet;
use std::path::Path;

use super::conversation::{Conversation, repository};
use crate::audit::entry::Event;
use crate::audit::listing::Changes;
use crate::audit::snapshot::Snapshot;
use crate::audit::{log, texts};
use crate::evidence::CommandLine;
use crate::project::{Git, Project};

/// The agent's part of what a line changed. `head` is the commit that was checked out when it began.
pub fn own_part(project: &Project, line: &CommandLine, head: Option<&str>, mut changes: Changes) -> Changes {
    let Some(git) = project.git().filter(|_| line.imports_work() && !changes.is_empty()) else { return changes };
    let (Ok(differing), Ok(untracked)) = (git.differing(&["HEAD"]), git.untracked()) else { return changes };
    let committed = last_committed(&git, line.commit_count());
    let own: BTreeSet<&String> = differing.iter().chain(&untracked).chain(&committed).collect();
    let is_mixed = line.imports_uncommitted_work() || !git.checkout.merge_heads().is_empty();
    changes.retain(|path, _| own.contains(path) && (!is_mixed || line.may_write(path)));
    // After `git pull && sed -i s/a/b/ a.py`, the edit starts from what the pull brought.
    let pulled = head.and_then(|head| git.differing(&[head, "HEAD"]).ok()).unwrap_or_default();
    for (path, (before, _)) in changes.iter_mut().filter(|(path, _)| pulled.contains(path) && !committed.contains(path))
    {
        *before = git.committed_text(path).ok().map(|text| texts::keep(project, path, text.as_bytes()));
    }
    changes
}

/// The files of the last commits that were made here, wherever a rebase has put them since.
fn last_committed(git: &Git, count: usize) -> Vec<String> {
    let reflog = (count > 0).then(|| git.ask(&["reflog", "--no-show-signature", "-n", "200", "--format=%H %gs"]));
    let reflog = reflog.flatten().unwrap_or_default();
    let commits =
        reflog.lines().filter_map(|line| line.split_once(' ').filter(|(_, action)| action.starts_with("commit")));
    commits.take(count).flat_map(|(id, _)| git.differing(&[&format!("{id}^"), id]).unwrap_or_default()).collect()
}

/// Takes from other worktrees of the same repository the work that has arrived here, as by `git merge`.
/// It is the conversation's own, and from now on it is judged where it has landed.
pub fn bring_home(
    conversation: &mut Conversation,
    root: &Path,
    actor: &str,
    line: &CommandLine,
    changes: &Changes,
) -> Changes {
    let Some(own) = (!changes.is_empty() && line.imports_work()).then(|| repository(root)).flatten() else {
        return Changes::new();
    };
    let mut arrived = Changes::new();
    for (other, work) in conversation.work.iter_mut().filter(|(other, work)| *other != root && !work.files.is_empty()) {
        // A worktree is often removed on the line that merges it.
        if !other.exists() || repository(other).as_ref() == Some(&own) {
            let taken = changes.iter().filter(|(path, _)| work.files.remove(*path).is_some());
            let taken: Changes = taken.map(|(path, sides)| (path.clone(), sides.clone())).collect();
            if !taken.is_empty() {
                copy_runs(other, root, actor);
            }
            arrived.extend(taken);
            if work.files.is_empty() {
                (work.has_changed, work.first_change) = (false, None);
            }
        }
    }
    arrived
}

/// A run is bound to contents, so the last checks in a worktree count here too if the trees are alike.
fn copy_runs(from: &Path, to: &Path, actor: &str) {
    const MOST: usize = 6;
    let entries = log::read(from, 1, &["run"]).unwrap_or_default().into_iter().filter(|entry| entry.actor == actor);
    let checks: Vec<Event> =
        entries.map(|it| it.event).filter(|it| matches!(it, Event::Run(run) if !run.shows.is_empty())).collect();
    for check in &checks[checks.len().saturating_sub(MOST)..] {
        let Event::Run(run) = check else { continue };
        let tree = run.snapshot.as_ref().and_then(|id| Snapshot::load(from, id));
        if tree.is_some_and(|tree| tree.store(to).is_ok()) {
            // Without it, the claim is only asked to be shown again.
            let _ = log::append(to, actor, check);
        }
    }
}
