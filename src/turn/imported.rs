//! Tells an agent's own changes from those that git brought in on the same command line.

use std::collections::BTreeSet;
use std::path::Path;

use super::conversation::Conversation;
use crate::audit::listing::Changes;
use crate::audit::texts;
use crate::evidence::CommandLine;
use crate::project::{Checkout, Git, Project};

/// The agent's part of what a line changed. `head` is the commit that was checked out when it began.
pub fn own_part(project: &Project, line: &CommandLine, head: Option<&str>, mut changes: Changes) -> Changes {
    let Some(git) = project.git().filter(|_| line.imports_work() && !changes.is_empty()) else { return changes };
    let (Ok(differing), Ok(untracked)) = (git.differing(&["HEAD"]), git.untracked()) else { return changes };
    let committed = if line.commits() { last_committed(&git) } else { Vec::new() };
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

/// The files of the last commit that was made here, wherever a rebase has put it since.
fn last_committed(git: &Git) -> Vec<String> {
    let reflog = git.ask(&["reflog", "--no-show-signature", "-n", "200", "--format=%H %gs"]).unwrap_or_default();
    let commit =
        reflog.lines().find_map(|line| line.split_once(' ').filter(|(_, action)| action.starts_with("commit")));
    commit.and_then(|(id, _)| git.differing(&[&format!("{id}^"), id]).ok()).unwrap_or_default()
}

/// Takes from other worktrees of the same repository the work that has arrived here, as by `git merge`.
/// It is the conversation's own, and from now on it is judged where it has landed.
pub fn bring_home(conversation: &mut Conversation, root: &Path, line: &CommandLine, changes: &Changes) -> Changes {
    let repository = |root: &Path| Checkout::around(root).map(|checkout| checkout.common_dir());
    let Some(own) = (!changes.is_empty() && line.imports_work()).then(|| repository(root)).flatten() else {
        return Changes::new();
    };
    let mut arrived = Changes::new();
    for (other, work) in conversation.work.iter_mut().filter(|(other, work)| *other != root && !work.files.is_empty()) {
        // A worktree is often removed on the line that merges it.
        if !other.exists() || repository(other).as_ref() == Some(&own) {
            let taken = changes.iter().filter(|(path, _)| work.files.remove(*path).is_some());
            arrived.extend(taken.map(|(path, sides)| (path.clone(), sides.clone())));
            if work.files.is_empty() {
                (work.has_changed, work.first_change) = (false, None);
            }
        }
    }
    arrived
}
