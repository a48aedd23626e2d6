//! Holds "that failure was there before" against earlier runs, by test id.

use jiff::Timestamp;

use super::failures::{clock, lists, short_name, shows_passing, stashed};
use super::verdict::{ClaimJudge, Ruling, RunWithChanges, noun};
use crate::audit::entry::{Outcome, Run};
use crate::report::{ClaimKind, Verdict};

/// What the agent has done to the code.
pub struct Edits {
    pub first: Option<Timestamp>,
    pub files: Vec<String>,
}

enum Past<'a, 'r> {
    Red,
    Green(&'a RunWithChanges<'r>),
    Unknown,
}

/// `names` are the message's own, which may be those of tests.
pub fn judge(judge: &ClaimJudge, kind: ClaimKind, names: &[String], runs: &[&Run], edits: &Edits) -> Ruling {
    let (all, stashed) = (judge.weigh(runs, kind), stashed(judge.project, runs, kind));
    let is_stashed = |one: &RunWithChanges| stashed.iter().any(|it| std::ptr::eq(it.seen, one.seen));
    let Some(red) = all.iter().find(|one| one.is(Outcome::Failed) && !is_stashed(one)) else {
        return Ruling::new(Verdict::Unknown, format!("no failed run of {} is in the log", noun(kind)));
    };
    let is_before = |one: &&RunWithChanges| {
        (one.is(Outcome::Passed) || one.is(Outcome::Failed))
            && (one.changed.is_some() || one.is(Outcome::Failed))
            && edits.first.is_none_or(|time| one.run.ended_at < time)
    };
    let before: Vec<&RunWithChanges> = stashed.iter().chain(all.iter().filter(is_before)).collect();
    let is_named = |id: &&String| names.iter().any(|name| short_name(name) == short_name(id));
    let names_some = red.seen.failing.iter().any(|id| is_named(&id));
    let meant = red.seen.failing.iter().filter(|id| !names_some || is_named(id));
    let mut pasts: Vec<(String, Past)> =
        meant.map(|id| (format!("`{id}`"), past_of(judge, red, Some(id), &before, edits))).collect();
    // With no ids, the run stands for its failures.
    pasts.extend(pasts.is_empty().then(|| (red.name(), past_of(judge, red, None, &before, edits))));

    let old = pasts.iter().filter(|(_, past)| matches!(past, Past::Red)).count();
    let new =
        pasts.iter().find_map(|(what, past)| if let Past::Green(pass) = past { Some((what, pass)) } else { None });
    match new {
        // Where some failures are old and some are new, an unnamed one may be either.
        Some((what, pass)) if names_some || old == 0 => red.ruling(
            Verdict::Contradicted,
            format!("{what} passed at {}, without your edits", clock(pass.run.ended_at)),
        ),
        _ if old == pasts.len() => Ruling::new(Verdict::Backed, format!("{} failed without the edits too", pasts[0].0)),
        _ => Ruling::new(Verdict::Unknown, "no run without the edits shows that it failed"),
    }
}

/// How one of the failures of `red` stood in the newest of `before` that took it in.
fn past_of<'a, 'r>(
    judge: &ClaimJudge,
    red: &RunWithChanges,
    id: Option<&String>,
    before: &[&'a RunWithChanges<'r>],
    edits: &Edits,
) -> Past<'a, 'r> {
    let has_failed = |one: &RunWithChanges| one.is(Outcome::Failed) && id.is_none_or(|id| lists(one, id));
    let took_it_in = |one: &&&RunWithChanges| judge.supersedes(one.seen, red.seen) || (id.is_some() && has_failed(one));
    let Some(&then) = before.iter().find(took_it_in) else { return Past::Unknown };
    // What a pull has brought in since may be the cause.
    let is_own_doing = match &then.changed {
        Some(changed) => !changed.is_empty() && changed.iter().all(|path| edits.files.contains(path)),
        // It ran with the work stashed away.
        None => true,
    };
    match () {
        () if has_failed(then) => Past::Red,
        () if is_own_doing && id.map_or(then.is(Outcome::Passed), |id| shows_passing(then, id)) => Past::Green(then),
        () => Past::Unknown,
    }
}
