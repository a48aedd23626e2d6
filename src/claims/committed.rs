//! Holds "committed" and "pushed" against git's own state.

use super::Task;
use super::find::Claimed;
use super::verdict::Ruling;
use crate::evidence::CommandLine;
use crate::evidence::layout::is_leftover;
use crate::project::{Git, Project};
use crate::report::Verdict;
use crate::report::text::listed;

/// No command is advised: whether to commit or to push is the user's to say.
pub fn judge(project: &Project, claim: &Claimed, task: &Task, message: &str) -> Ruling {
    let Some(git) = project.git() else { return Ruling::new(Verdict::Unbacked, "this is no git checkout") };
    let Some(mut left) = uncommitted(&git, task) else {
        return Ruling::new(Verdict::Unknown, "git could not say what is committed");
    };
    // A message that names a file may be saying that it was left out.
    let owns_up =
        ["uncommitted", "unstaged", "untracked", "not commit", "left"].iter().any(|word| message.contains(word));
    left.retain(|path| !(owns_up && message.contains(path.rsplit('/').next().unwrap_or(path))));
    if !left.is_empty() {
        let attempt = task
            .runs
            .iter()
            .rev()
            .find(|run| run.command.contains("commit") && CommandLine::parse(project, &run.command).commits());
        let files = listed(&left);
        let (verdict, reason) = match attempt.map(|run| run.exit) {
            Some(Some(1..)) => {
                (Verdict::Contradicted, format!("the last `git commit` failed, and git still shows changes in {files}"))
            }
            Some(_) => (Verdict::Stale, format!("the last commit does not hold the changes in {files}")),
            None => (Verdict::Unbacked, format!("git shows uncommitted changes in {files}")),
        };
        return Ruling::new(verdict, reason);
    }
    let Some(head) = git.commit("HEAD") else { return Ruling::new(Verdict::Unbacked, "there is no commit yet") };
    if claim.is_pushed && git.ask(&["rev-list", "-n1", "HEAD", "--not", "--remotes"]).is_some() {
        // A push to a URL, or from a clone of one branch, moves no remote branch here.
        let was_pushed =
            task.runs.iter().rev().find(|run| run.command.contains("push") || run.command.contains("commit"));
        let verdict = match was_pushed.filter(|run| run.command.contains("push")).map(|run| run.exit) {
            Some(Some(1..)) => Verdict::Contradicted,
            Some(_) => Verdict::Unknown,
            None => Verdict::Unbacked,
        };
        return Ruling::new(verdict, format!("commit {head:.10} is on no remote branch"));
    }
    Ruling::new(Verdict::Backed, format!("nothing that the task changed differs from commit {head:.10}"))
}

/// The task's files that differ from HEAD. If guard did not see the task, any tracked file that does.
fn uncommitted(git: &Git, task: &Task) -> Option<Vec<String>> {
    let mut paths = match git.commit("HEAD") {
        Some(head) => git.differing(&[&head]).ok()?,
        None => git.differing(&["--cached"]).ok()?,
    };
    if task.is_watched {
        paths.extend(git.untracked().ok()?);
        paths.retain(|path| task.files.contains(path));
    }
    paths.retain(|path| !is_leftover(path));
    Some(paths)
}
