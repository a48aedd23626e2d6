//! One past conversation, fed to the hook's engine with the order of its edits in place of the files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use jiff::Timestamp;
use regex::Regex;
use serde_json::Value;

use super::Turn;
use crate::audit::entry::{Entry, Event, Run, VERSION};
use crate::audit::listing::Content;
use crate::audit::redact;
use crate::claims::{Evidence, Start};
use crate::evidence::order::{Doubt, EditOrder};
use crate::evidence::{CommandLine, Ended};
use crate::gate::evidence;
use crate::hook::tool_input::{Action, Edit};
use crate::project::{FileKind, Lang, Project, normalize};
use crate::report::Claim;
use crate::syntax::meaning;
use crate::turn::points::{self, Weight};

const ACTOR: &str = "agent";
/// The hook reads only the log's newest entries too.
const MOST_ENTRIES: usize = 2000;
/// Each turn weighs the files that were named so far, so past this many they are forgotten.
const MOST_FILES: usize = 300;

static GUARD_RUN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\bguard run (?:--?[\w-]+[ =](?:\d+ )?)*?-- ").expect("the expression compiles"));

pub struct Conversation<'c> {
    session: String,
    config: Option<&'c Path>,
    /// None until a line of the transcript is understood.
    project: Option<Project>,
    time: Timestamp,
    /// The transcript holds the task from its start.
    is_watched: bool,
    entries: Vec<Entry>,
    order: EditOrder,
    /// What the files that this turn has changed were before it, and when it first changed one.
    origins: BTreeMap<String, Content>,
    first_change: Option<Timestamp>,
    message: String,
    turns: Vec<Turn>,
}

impl<'c> Conversation<'c> {
    /// `name` serves until the transcript gives its own.
    pub fn new(name: String, config: Option<&'c Path>) -> Self {
        Self {
            session: name,
            config,
            project: None,
            time: Timestamp::UNIX_EPOCH,
            is_watched: true,
            entries: Vec::new(),
            order: EditOrder::default(),
            origins: BTreeMap::new(),
            first_change: None,
            message: String::new(),
            turns: Vec::new(),
        }
    }

    pub fn has_begun(&self) -> bool {
        self.project.is_some()
    }

    /// What a line says of where and when it was written.
    pub fn meet(&mut self, session: Option<&str>, folder: &str, time: &Value) {
        if self.project.is_none() {
            self.session = session.map_or_else(|| self.session.clone(), redact);
            let folder = Path::new(if folder.is_empty() { "/project" } else { folder });
            let present = Project::discover(folder, self.config).ok().filter(|_| folder.is_dir());
            self.project = Some(present.unwrap_or_else(|| Project::absent(folder)));
        }
        self.time = self.time.max(time.as_str().and_then(|time| time.parse().ok()).unwrap_or_default());
    }

    fn log(&mut self, mut event: Event) {
        // No two entries share a time, since verdicts go by their order.
        self.time = self.time.checked_add(jiff::SignedDuration::from_micros(1)).unwrap_or(self.time);
        if let Event::Run(run) = &mut event {
            run.ended_at = self.time;
        }
        if self.entries.len() >= 2 * MOST_ENTRIES {
            self.entries.drain(..MOST_ENTRIES);
            self.is_watched = false;
        }
        let (actor, none) = (ACTOR.to_owned(), String::new);
        self.entries.push(Entry {
            version: VERSION,
            time: self.time,
            actor,
            event,
            seq: 0,
            prev: none(),
            hash: none(),
        });
    }

    pub fn prompt(&mut self) {
        self.end_turn();
        if !matches!(self.entries.last(), Some(Entry { event: Event::Prompt, .. })) {
            self.log(Event::Prompt);
        }
    }

    /// The agent's latest words. A tool call takes them back, since they were not its last.
    pub fn says(&mut self, text: &str) {
        text.clone_into(&mut self.message);
    }

    pub fn goes_on_from_a_summary(&mut self) {
        self.is_watched &= self.entries.iter().any(|entry| !matches!(entry.event, Event::Prompt));
    }

    /// Something may have edited files and run checks, unseen.
    pub fn lose_sight(&mut self, what: &str) {
        self.order.doubt(Doubt::Grave);
        self.log(Event::Run(Run {
            command: what.to_owned(),
            snapshot: Some(self.order.moment()),
            opaque: true,
            ..Run::default()
        }));
    }

    fn relative(&self, folder: &str, path: &Path) -> Option<String> {
        let project = self.project.as_ref()?;
        project.relative(&normalize(&project.root.join(folder).join(path)))
    }

    pub fn read(&mut self, path: &str) {
        self.relative("", Path::new(path)).into_iter().for_each(|path| self.order.know(&path));
    }

    pub fn edited(&mut self, edits: &[Edit], folder: &str) {
        for Edit { path, action } in edits {
            let Some(path) = self.relative(folder, path) else { continue };
            let moment = self.order.moment();
            let (old, new) = match action {
                Action::Replace { old, new, .. } => (old.clone(), new.clone()),
                Action::Patch { chunks, .. } => {
                    chunks.iter().map(|it| (it.old.join("\n") + "\n", it.new.join("\n") + "\n")).unzip()
                }
                _ => (String::new(), moment),
            };
            // A piece of a file cannot be parsed, so what looks like a comment may be none.
            if meaning::may_be_same(&path, &old, &new) {
                self.order.doubt(Doubt::Slight);
                continue;
            }
            let before = self.order.edit(&path, &old, &new);
            self.origins.entry(path.clone()).or_insert(before);
            self.log(Event::Edit { files: [(path, None)].into() });
            self.first_change.get_or_insert(self.time);
        }
    }

    pub fn ran(&mut self, line: &str, folder: &str, ended: &Ended) {
        let Some(project) = &self.project else { return };
        // `guard run` logged its command itself, in a log that is not read here.
        let line = CommandLine::parse(project, &GUARD_RUN.replace_all(line, ""));
        if !line.only_reads() {
            let folder: PathBuf = project.root.join(folder);
            let run = line.past_entry(project, project.relative(&folder), ended, &mut self.order);
            self.log(Event::Run(run));
        }
    }

    pub fn end_turn(&mut self) {
        let message = std::mem::take(&mut self.message);
        let Some(project) = self.project.as_ref().filter(|_| !message.trim().is_empty()) else { return };
        let (mut origins, first_change) = (std::mem::take(&mut self.origins), self.first_change.take());
        origins.retain(|path, before| self.order.now.files.get(path) != before.as_ref());
        let is_code = |path: &&String| Lang::of_path(path).is_some() && !FileKind::of(path).is_vendored();
        let code: Vec<String> = origins.keys().filter(is_code).cloned().collect();
        let start = first_change.filter(|_| !origins.is_empty()).map(|time| Start { time, files: &origins });
        let turn =
            evidence::Turn { message: &message, actor: ACTOR, is_watched: self.is_watched, start, last_run: None };
        let (claims, shown) = evidence::judge_turn(project, turn, &code, || {
            Evidence::of_past(project, &self.entries, &self.order, origins.keys().cloned().collect())
        });

        let ending = points::Ending { message: &message, has_changed: start.is_some(), is_subagent: false };
        let points = ending.of_evidence(&claims, &claims, &shown);
        let reasons: Vec<String> =
            points.iter().filter(|it| it.weight != Weight::Remark).map(|it| redact(&it.text)).collect();
        let redacted = |claim: Claim| Claim {
            reason: redact(&claim.reason),
            command: claim.command.as_deref().map(redact),
            ..claim
        };
        self.turns.push(Turn {
            session: self.session.clone(),
            turn: self.turns.len() + 1,
            time: Timestamp::from_second(self.time.as_second()).ok().filter(|time| *time != Timestamp::UNIX_EPOCH),
            claims: claims.into_iter().map(redacted).collect(),
            would_block: !reasons.is_empty(),
            reasons,
        });
        if self.order.now.files.len() > MOST_FILES {
            self.order.now.files.clear();
            self.order.doubt(Doubt::Grave);
        }
    }

    pub fn finish(mut self) -> Vec<Turn> {
        self.end_turn();
        self.turns
    }
}
