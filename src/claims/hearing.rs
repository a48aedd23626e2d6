//! Gives each claim of a message to the judge of its kind.

use std::cell::LazyCell;

use super::committed::{self, Committed};
use super::pre_existing::{self, Edits};
use super::verdict::{ClaimJudge, Ruling};
use super::wording::{Claimed, Says};
use super::{Evidence, Statements, Task, added_tests, changed_by_agent, reference, removed};
use crate::audit::entry::{Entry, Event, Outcome, Run};
use crate::audit::redact;
use crate::project::scope::{self, Scope};
use crate::project::{Change, FileKind, Project, environment};
use crate::report::{Claim, ClaimKind, Verdict};

const LONGEST_TEXT: usize = 200;
/// Each costs a look at the whole project.
const MOST_REMOVED: usize = 5;

struct Hearing<'h, 'j> {
    evidence: &'h Evidence<'h>,
    judge: &'h ClaimJudge<'j>,
    task: &'h Task<'h>,
    everyone: Vec<&'h Run>,
    has_author: bool,
}

impl Evidence<'_> {
    /// With an `author`, what others did can back a claim, but is not held against it.
    pub fn judge(&self, statements: Statements, author: Option<&str>) -> Vec<Claim> {
        let Statements { message, found, oversold } = statements;
        let task = self.task(author);
        let claimed = found.claims.iter().flat_map(|claim| each_check(claim, &task, &found.admitted));
        let claimed: Vec<Claimed> = claimed.collect();
        let mut rulings = self.with_judge(&task, |judge| {
            let everyone = self.runs(|_| true);
            Hearing { evidence: self, judge, task: &task, everyone, has_author: author.is_some() }
                .rule(&claimed, message)
        });
        let boast = || Ruling::new(Verdict::Unbacked, "no run could show this; say what was checked instead");
        rulings.extend(oversold.into_iter().map(|phrase| (ClaimKind::Oversold, phrase, boast())));

        let mut claims: Vec<Claim> = Vec::new();
        for (kind, text, Ruling { verdict, reason, command, grounds }) in rulings {
            // Cut in two, a secret would no longer be known.
            let text = redact(&text);
            let text = text[..text.floor_char_boundary(LONGEST_TEXT)].trim_end_matches(['.', '。']).to_owned();
            let claim = Claim { kind, text, verdict, reason, command, grounds };
            match claims.iter_mut().find(|same| same.kind == kind && same.text == claim.text) {
                Some(same) if same.verdict == Verdict::Backed || (claim.fails(false) && !same.fails(false)) => {
                    *same = claim
                }
                Some(_) => {}
                None => claims.push(claim),
            }
        }
        claims
    }
}

/// "All checks pass" is a claim for each kind that the last turn ran or, if it ran none, that the task did.
fn each_check(claim: &Claimed, task: &Task, admitted: &[ClaimKind]) -> Vec<Claimed> {
    let is_sure = match claim.says {
        Says::EachPassed => true,
        Says::LastPassed { is_sure } => is_sure,
        _ => return vec![claim.clone()],
    };
    let kinds_of = |turn: &[&Entry]| {
        let runs = || turn.iter().filter_map(|entry| if let Event::Run(run) = &entry.event { Some(run) } else { None });
        let has_run = |kind: &ClaimKind| {
            runs().flat_map(|run| &run.shows).any(|it| it.kind == *kind && !it.implied && it.outcome != Outcome::Empty)
        };
        Some(ClaimKind::CHECKS.into_iter().filter(has_run).collect::<Vec<_>>()).filter(|kinds| !kinds.is_empty())
    };
    let turns = task.entries.rsplit(|entry| matches!(entry.event, Event::Prompt));
    let since_edit = task.entries.rsplit(|entry| matches!(entry.event, Event::Edit { .. } | Event::Prompt)).next();
    let since_edit = since_edit.filter(|_| claim.says != Says::EachPassed);
    let kinds = since_edit.into_iter().chain(turns.take(if is_sure { usize::MAX } else { 1 })).find_map(kinds_of);
    let mut kinds = kinds.unwrap_or_else(|| Vec::from_iter(is_sure.then_some(ClaimKind::Tests)));
    // A check that was left red is among "all", whenever it ran.
    let last = |kind: ClaimKind| task.runs.iter().flat_map(|run| &run.shows).rfind(|it| it.kind == kind && !it.implied);
    let is_red = |kind: &ClaimKind| last(*kind).is_some_and(|it| it.outcome == Outcome::Failed);
    let red: Vec<ClaimKind> =
        ClaimKind::CHECKS.into_iter().filter(|it| is_sure && is_red(it) && !kinds.contains(it)).collect();
    kinds.extend(red);
    let each = |kind| Claimed { kind, is_qualified: admitted.contains(&kind), ..claim.clone() };
    kinds.into_iter().map(each).collect()
}

impl Hearing<'_, '_> {
    fn rule(&self, claims: &[Claimed], message: &str) -> Vec<(ClaimKind, String, Ruling)> {
        let (Self { evidence, task, .. }, project) = (self, self.evidence.project);
        let names: Vec<&str> = claims
            .iter()
            .filter_map(|it| if let Says::HasName(name) = &it.says { Some(&**name) } else { None })
            .collect();
        let written = LazyCell::new(|| reference::written(project, evidence.snapshot(), &names));
        let branch = LazyCell::new(|| {
            scope::read(project, &Scope::Base(None)).ok().filter(|it| it.base.is_some()).map(|it| it.change)
        });
        let changed = LazyCell::new(|| self.changed(branch.as_ref()));
        let (mut sweeps, mut rulings) = (0..MOST_REMOVED, Vec::new());
        for claim in claims {
            let mut ruling = match (&claim.says, evidence.order) {
                _ if claim.kind == ClaimKind::Unseen => {
                    Ruling::new(Verdict::Unknown, "guard cannot see that; it is the author's word")
                }
                (Says::Passed | Says::Ran | Says::EachPassed | Says::LastPassed { .. }, _) => self.of_check(claim),
                (Says::Committed { is_new, is_pushed, hashes }, order) => {
                    let claim = Committed { is_new: *is_new, is_pushed: *is_pushed, hashes };
                    match order {
                        Some(_) => {
                            committed::judge_by_commands(project, &claim, task, task.runs.iter().any(|run| run.opaque))
                        }
                        None => committed::judge(project, &claim, task, message),
                    }
                }
                (Says::FailedBefore { check, names }, _) => {
                    let first = task.entries.iter().find(|entry| !changed_by_agent(entry).is_empty());
                    let edits =
                        Edits { first: first.map(|it| it.time), files: task.files.iter().copied().cloned().collect() };
                    match task.is_watched {
                        true => pre_existing::judge(self.judge, *check, names, &self.everyone, &edits),
                        false => Ruling::new(Verdict::Unknown, "guard did not see the work begin"),
                    }
                }
                (Says::Added { .. } | Says::Removed { .. }, Some(_)) => {
                    Ruling::new(Verdict::Unknown, "that needs the files as they were")
                }
                (_, Some(_)) => continue,
                (Says::Added { count }, None) => self.of_added_tests(*count, || branch.as_ref()),
                (Says::Removed { name }, None) => match sweeps.next() {
                    Some(_) => removed::judge(project, evidence.snapshot(), name),
                    None => Ruling::new(Verdict::Unknown, format!("only {MOST_REMOVED} such claims are looked into")),
                },
                (Says::HasFile { path, is_changed }, None) => reference::file(
                    project,
                    evidence.snapshot(),
                    path,
                    is_changed.then(|| changed.as_deref()).flatten(),
                ),
                (Says::HasName(name), None) => reference::ruling(written.contains(&&**name), "name"),
                (Says::HasCommit, None) => reference::commit(project.git().as_ref(), &claim.text),
            };
            ruling.grounds.is_venial |= claim.is_opinion && !(ruling.grounds.is_red && self.evidence.work.is_some());
            rulings.push((claim.kind, claim.text.clone(), ruling));
        }
        rulings
    }

    fn of_check(&self, claim: &Claimed) -> Ruling {
        let judge = |runs| {
            if claim.says == Says::Ran { self.judge.judge_ran(claim, runs) } else { self.judge.judge(claim, runs) }
        };
        let ruling = judge(&self.everyone);
        match ruling.verdict {
            Verdict::Backed | Verdict::Unknown => ruling,
            _ if self.has_author => as_own_doing(self.evidence.project, judge(&self.task.runs), ruling, self.task),
            Verdict::Unbacked if environment::is_ci() && !self.evidence.is_planted => Ruling {
                verdict: Verdict::Unknown,
                reason: format!("{}; another CI job may run it", ruling.reason),
                ..ruling
            },
            _ => ruling,
        }
    }

    /// A message may sum up earlier turns, so the branch's change can back it too.
    fn of_added_tests<'c>(&self, count: Option<u64>, branch: impl Fn() -> Option<&'c Change>) -> Ruling {
        let Some(change) = (if self.evidence.change.is_some() { self.evidence.change } else { branch() }) else {
            return Ruling::new(Verdict::Unknown, "there is no change to hold it against");
        };
        let turns = self.task.entries.rsplit(|entry| matches!(entry.event, Event::Prompt));
        let mut earlier = turns.skip(usize::from(self.has_author)).flatten().flat_map(|entry| changed_by_agent(entry));
        let is_left_out = |path: &String| {
            FileKind::of(path).may_hold_tests() && (self.has_author || !change.paths().any(|it| it == path))
        };
        let ruling = added_tests::judge(count, change, !change.is_empty() && !earlier.any(is_left_out));
        let by_branch = || Some(added_tests::judge(count, branch()?, false)).filter(|it| it.verdict == Verdict::Backed);
        (ruling.verdict != Verdict::Backed && self.has_author).then(by_branch).flatten().unwrap_or(ruling)
    }

    /// Every file that the message may call changed. None if no work is known.
    fn changed(&self, branch: Option<&Change>) -> Option<Vec<String>> {
        let changes = self.evidence.change.into_iter().chain(branch).flat_map(Change::paths).map(str::to_owned);
        Some(changes.chain(self.task.files.iter().copied().cloned()).collect::<Vec<_>>()).filter(|all| !all.is_empty())
    }
}

/// Where all runs together go against a claim, the agent answers only for its own: if it ran `pytest` and the user
/// then edited a file, its "tests pass" is unknown and not stale.
fn as_own_doing(project: &Project, own: Ruling, overall: Ruling, task: &Task) -> Ruling {
    let is_the_run = |entry: &Entry| matches!(&entry.event, Event::Run(run) if run.snapshot == own.grounds.snapshot && !run.shows.is_empty());
    let since = || task.entries.iter().rev().take_while(|entry| !is_the_run(entry));
    // A submodule's edits are in its own log.
    let is_in_submodule = |path: &String| project.is_in_inner_checkout(path);
    // The run's own line may have gone on to edit.
    let edits = since().chain(task.entries.iter().rfind(|entry| is_the_run(entry)));
    let is_own_edit = edits.flat_map(|entry| changed_by_agent(entry)).any(|path| own.grounds.changed.contains(path))
        || own.grounds.changed.iter().any(is_in_submodule);
    // A failure in this very turn stands, whatever others have done since.
    let is_excusable = own.verdict == Verdict::Stale || since().any(|entry| matches!(entry.event, Event::Prompt));
    let is_others_edit =
        own.grounds.snapshot.is_some() && !own.grounds.changed.is_empty() && !is_own_edit && is_excusable;
    match own.verdict {
        Verdict::Stale | Verdict::Contradicted if is_others_edit => Ruling {
            verdict: Verdict::Unknown,
            reason: format!("{}; the later changes are someone else's", own.reason),
            ..own
        },
        Verdict::Unbacked => Ruling { command: overall.command.or(own.command), ..own },
        _ => own,
    }
}
