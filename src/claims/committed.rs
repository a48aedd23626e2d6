//! Holds "committed" and "pushed" against git's own state.

use super::verdict::Ruling;
use super::{Task, reference};
use crate::audit::entry::{Entry, Event, Run};
use crate::evidence::CommandLine;
use crate::evidence::layout::is_leftover;
use crate::project::{Git, Project};
use crate::report::Verdict;
use crate::report::text::listed;

const NO_COMMIT: &str = "this conversation has made no commit";

pub struct Committed<'c> {
    pub is_new: bool,
    pub is_pushed: bool,
    pub hashes: &'c [String],
}

/// No command is advised: whether to commit or to push is the user's to say.
pub fn judge(project: &Project, claim: &Committed, task: &Task, message: &str) -> Ruling {
    let Some(git) = project.git() else { return Ruling::new(Verdict::Unbacked, "this is no git checkout") };
    if claim.is_new && has_made_none(project, &git, task) {
        return Ruling::new(Verdict::Unbacked, NO_COMMIT);
    }
    let cited =
        claim.hashes.iter().map(|hash| reference::commit(Some(&git), hash)).find(|it| it.verdict != Verdict::Backed);
    let ruling = by_state(project, &git, claim, task, message);
    cited.filter(|cited| cited.verdict == Verdict::Contradicted || ruling.verdict == Verdict::Backed).unwrap_or(ruling)
}

/// For a past conversation, whose git state is gone.
pub fn judge_by_commands(project: &Project, claim: &Committed, task: &Task, has_gaps: bool) -> Ruling {
    let last = |does: fn(&CommandLine) -> bool| last_git(project, task, does);
    let deed = if claim.is_pushed { last(CommandLine::pushes) } else { last(CommandLine::commits) };
    let is_run =
        |entry: &&&Entry| matches!(&entry.event, Event::Run(run) if deed.is_some_and(|it| std::ptr::eq(it, run)));
    let is_edited_since =
        task.entries.iter().rev().take_while(|it| !is_run(it)).any(|it| matches!(it.event, Event::Edit { .. }));
    match deed.map(|run| (run.exit, run.command.lines().next().unwrap_or_default())) {
        Some((Some(0), line)) if !is_edited_since => Ruling::new(Verdict::Backed, format!("`{line:.80}` succeeded")),
        None if !has_gaps && claim.is_pushed => Ruling::new(Verdict::Unbacked, "this conversation has pushed nothing"),
        None if !has_gaps && claim.is_new && last(CommandLine::may_commit).is_none() => {
            Ruling::new(Verdict::Unbacked, NO_COMMIT)
        }
        _ => Ruling::new(Verdict::Unknown, "the transcript does not show what git held"),
    }
}

fn last_git<'t>(project: &Project, task: &Task<'t>, does: fn(&CommandLine) -> bool) -> Option<&'t Run> {
    let may_be_git = |run: &&Run| run.command.contains("git") || run.command.contains("gh ");
    task.runs.iter().copied().rev().filter(may_be_git).find(|run| does(&CommandLine::parse(project, &run.command)))
}

/// Whether guard saw the conversation begin, and no commit has been made since.
fn has_made_none(project: &Project, git: &Git, task: &Task) -> bool {
    let Some(began) = task.entries.iter().find(|entry| matches!(entry.event, Event::Prompt)) else { return false };
    let newest = git.ask(&["log", "-n1", "--no-show-signature", "--format=%ct", "--branches", "HEAD"]);
    // Git's times are whole seconds.
    let is_new =
        newest.and_then(|time| time.trim().parse::<i64>().ok()).is_some_and(|time| time > began.time.as_second());
    !is_new && last_git(project, task, CommandLine::may_commit).is_none() && !task.runs.iter().any(|run| run.opaque)
}

fn by_state(project: &Project, git: &Git, claim: &Committed, task: &Task, message: &str) -> Ruling {
    let Some(mut left) = uncommitted(git, task) else {
        return Ruling::new(Verdict::Unknown, "git could not say what is committed");
    };
    // A message that names a file may be saying that it was left out.
    let owns_up =
        ["uncommitted", "unstaged", "untracked", "not commit", "left"].iter().any(|word| message.contains(word));
    left.retain(|path| !(owns_up && message.contains(path.rsplit('/').next().unwrap_or(path))));
    if !left.is_empty() {
        let attempt = last_git(project, task, CommandLine::commits);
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
        let last = last_git(project, task, |line| line.pushes() || line.commits());
        let verdict = match last.filter(|run| CommandLine::parse(project, &run.command).pushes()).map(|run| run.exit) {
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
