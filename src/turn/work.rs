//! What a conversation has done in one project since its last turn was judged.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::audit::listing::Content;
use crate::audit::{self, texts};
use crate::project::scope::Scoped;
use crate::project::text::{self, MAX_FILE_BYTES, Text, Unreadable};
use crate::project::{Change, Project, paths};
use crate::report::Finding;

/// How many times others may have changed one file in a turn and still be told apart from the agent.
const MOST_INTERRUPTIONS: usize = 4;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Work {
    /// The agent has changed a file since the user last spoke.
    pub has_changed: bool,
    pub first_change: Option<Timestamp>,
    /// When a check of the agent's last entered the log.
    pub last_run: Option<Timestamp>,
    /// Each file's contents before and after the agent's own changes. A gap between two steps is someone else's.
    pub files: BTreeMap<String, Vec<(Content, Content)>>,
    /// The files that each subagent has changed.
    pub delegated: BTreeMap<String, BTreeSet<String>>,
    pub edits: BTreeMap<String, PendingEdit>,
    /// Findings that the agent has been told of.
    pub told: BTreeSet<String>,
    /// The files and names of callers that the agent broke, and is free to mend one at a time.
    pub broken: BTreeSet<(String, String)>,
    /// Findings about commands, which no look at the tree would bring back.
    pub conduct: Vec<Finding>,
    /// A test run that said it wrote snapshots anew.
    pub snapshot_update: Option<String>,
    /// A command whose changes could not be worked out.
    pub untraced: Option<String>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct PendingEdit {
    pub before: Content,
    /// A hash of the result that was foreseen, judged and reported on.
    pub judged: Option<u64>,
}

impl Work {
    /// `subagent` is empty for the agent itself.
    pub fn changed(&mut self, subagent: &str, path: &str, before: Content, after: Content) {
        let steps = self.files.entry(path.to_owned()).or_default();
        match steps.last_mut().filter(|(_, last)| *last == before) {
            Some((_, last)) => *last = after,
            None => steps.push((before, after)),
        }
        if !subagent.is_empty() {
            self.delegated.entry(subagent.to_owned()).or_default().insert(path.to_owned());
        }
        self.has_changed = true;
        self.first_change.get_or_insert_with(Timestamp::now);
    }

    /// Whether the agent has yet to be told of a finding. From now on it has been.
    pub fn is_news(&mut self, finding: &Finding) -> bool {
        self.told.insert(format!("{} {} {}", finding.rule.id(), finding.path, finding.symbol))
    }

    pub fn is_all_delegated(&self) -> bool {
        self.files.keys().all(|path| self.delegated.values().any(|files| files.contains(path)))
    }

    /// A turn has been judged, and is over.
    pub fn settle(&mut self) {
        *self = Self { last_run: self.last_run, ..Self::default() };
    }

    /// The steps of one subagent's files or, with no id, of all.
    fn steps(&self, subagent: &str) -> impl Iterator<Item = (&String, &Vec<(Content, Content)>)> + Clone {
        let (own, is_agent) = (self.delegated.get(subagent), subagent.is_empty());
        self.files.iter().filter(move |(path, _)| is_agent || own.is_some_and(|own| own.contains(*path)))
    }

    /// What each file was before the first change to it.
    pub fn origins(&self, subagent: &str) -> BTreeMap<String, Content> {
        self.steps(subagent).filter_map(|(path, steps)| Some((path.clone(), steps.first()?.0.clone()))).collect()
    }

    /// What the agent's own edits and commands changed, and what others did to the same files in between.
    pub fn own_change(&self, project: &Project, subagent: &str) -> Scoped {
        let now: Vec<Content> = self.steps(subagent).map(|(path, _)| on_disk(project, path, false).0).collect();
        let files = || self.steps(subagent).zip(&now);
        let mut texts = texts::Reader::new(&project.root);
        let own = files().filter_map(|((path, steps), now)| Some((path, &steps.first()?.0, now)));
        let change = change_of(project, &mut texts, own);
        let interruption = |round: usize| {
            let gaps = files().filter_map(|((path, steps), now)| {
                Some((path, &steps.get(round)?.1, steps.get(round + 1).map_or(now, |(before, _)| before)))
            });
            let mut theirs = change_of(project, &mut texts, gaps);
            theirs.files.retain(|file| file.before_unknown.is_none());
            theirs
        };
        Scoped { others: (0..MOST_INTERRUPTIONS).map(interruption).collect(), ..change.into() }
    }
}

/// A file as it is on disk. If it `is_kept`, its text can be had at the end of the turn.
pub fn on_disk(project: &Project, path: &str, is_kept: bool) -> (Content, Option<Text>) {
    let file = paths::on_disk(&project.root.join(path)).into_owned();
    let Some(size) = file.metadata().ok().filter(|found| found.is_file()).map(|found| found.len()) else {
        return (None, None);
    };
    match (size <= MAX_FILE_BYTES).then(|| std::fs::read(file).ok()).flatten() {
        Some(bytes) => {
            let hash = if is_kept { texts::keep(project, path, &bytes) } else { audit::sha256(&bytes) };
            (Some(hash), text::decode(&bytes).ok())
        }
        None => (Some(audit::sha256(size.to_string())), None),
    }
}

fn change_of<'f>(
    project: &Project,
    texts: &mut texts::Reader,
    files: impl Iterator<Item = (&'f String, &'f Content, &'f Content)>,
) -> Change {
    let sides = files.filter(|(_, before, after)| before != after).map(|(path, before, after)| {
        let [before, after] = [before, after].map(|it| {
            it.as_ref().map_or(Err(Unreadable::Missing), |hash| texts.text(path, hash).ok_or(Unreadable::Lost))
        });
        // A file that is too large, or no text, was never kept.
        let cause =
            |lost| text::read(&project.root.join(path)).err().filter(|_| lost == Unreadable::Lost).unwrap_or(lost);
        (path.clone(), before, after.map_err(cause))
    });
    Change::of_sides(sides)
}
