//! What the hook remembers of one conversation from one event to the next.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Client;
use crate::audit;
use crate::project::config::Profile;
use crate::project::state;
use crate::report::Finding;
use crate::run::platform;

const VERSION: u32 = 1;
const FOLDER: &str = "cache/turns";
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 3600);

/// A file's SHA-256, or None while it does not exist.
pub type Content = Option<String>;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Turn {
    version: u32,
    pub client: Client,
    /// guard saw the task begin, so a run that it did not see did not happen.
    pub is_watched: bool,
    /// The agent has changed a file since the user last spoke.
    pub has_changed: bool,
    pub has_ended: bool,
    pub blocks: u8,
    /// The turn was already sent back once for removing, skipping or weakening tests.
    pub was_challenged: bool,
    /// How much of an accumulating message has been judged.
    pub heard: usize,
    pub said: Option<String>,
    /// Each file's contents before and after the agent's own changes. A gap between two steps is someone else's.
    pub files: BTreeMap<String, Vec<(Content, Content)>>,
    pub edits: BTreeMap<String, PendingEdit>,
    pub commands: Vec<PendingCommand>,
    /// Findings that the agent has been told of.
    pub told: BTreeSet<String>,
    /// The files and names of callers that the agent broke, and is free to mend one at a time.
    pub broken: BTreeSet<(String, String)>,
    /// Findings about commands, which no look at the tree would bring back.
    pub conduct: Vec<Finding>,
    /// For each kind of event, the registration that reported it first.
    pub doors: BTreeMap<String, (String, Profile)>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct PendingEdit {
    pub before: Content,
    /// A hash of the result that was foreseen, judged and reported on.
    pub judged: Option<u64>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct PendingCommand {
    pub id: String,
    pub line: String,
    pub folder: Option<String>,
    pub snapshot: Option<String>,
    pub started: Timestamp,
    /// For a client that hears nothing before a tool runs.
    pub note: Option<String>,
}

impl Turn {
    pub fn changed(&mut self, path: &str, before: Content, after: Content) {
        let steps = self.files.entry(path.to_owned()).or_default();
        match steps.last_mut().filter(|(_, last)| *last == before) {
            Some((_, last)) => *last = after,
            None => steps.push((before, after)),
        }
        self.has_changed = true;
    }

    /// Whether the agent has yet to be told of a finding. From now on it has been.
    pub fn is_news(&mut self, finding: &Finding) -> bool {
        self.told.insert(format!("{} {} {}", finding.rule.id(), finding.path, finding.symbol))
    }

    /// The user has spoken. Changes that no end of a turn has judged yet are kept.
    pub fn begin(&mut self) {
        (self.has_changed, self.has_ended, self.was_challenged) = (false, false, false);
        (self.blocks, self.heard, self.said) = (0, 0, None);
        self.doors.clear();
    }

    pub fn end(&mut self) {
        (self.has_changed, self.has_ended) = (false, true);
        self.files.clear();
        self.edits.clear();
        self.told.clear();
        self.broken.clear();
        self.conduct.clear();
    }
}

/// A conversation's file, locked so that its parallel tool calls take turns.
pub struct Store {
    file: File,
    saved: Vec<u8>,
}

impl Store {
    /// A file that is corrupt or of another version gives a turn that guard has not watched.
    pub fn open(root: &Path, session: &str) -> io::Result<(Self, Turn)> {
        let path = state::prepare(root, FOLDER)?.join(format!("{:.32}.json", audit::sha256(session)));
        let mut file = audit::open_plain(platform::plain_file().read(true).write(true).create(true), &path)?;
        file.lock()?;
        let mut saved = Vec::new();
        file.read_to_end(&mut saved)?;
        let turn = serde_json::from_slice::<Turn>(&saved).ok().filter(|turn| turn.version == VERSION);
        Ok((Self { file, saved }, turn.unwrap_or(Turn { version: VERSION, ..Turn::default() })))
    }

    /// Written in place and padded: a rename would lose the lock, and truncating costs a flush on some file systems.
    pub fn save(mut self, turn: &Turn) -> io::Result<()> {
        let mut bytes = serde_json::to_vec(turn)?;
        bytes.resize(bytes.len().max(self.saved.len()), b' ');
        self.file.rewind()?;
        self.file.write_all(&bytes)
    }
}

pub fn sweep(root: &Path) {
    audit::remove_old(root, FOLDER, KEPT_FOR, |_| true);
}

/// When each client's hook last ran in this project.
pub fn last_fired(root: &Path, client: Client) -> Option<SystemTime> {
    let fired = |file: std::fs::DirEntry| {
        let saved = audit::read_state(root, &format!("{FOLDER}/{}", file.file_name().to_str()?)).ok()?;
        serde_json::from_slice::<Turn>(&saved).ok().filter(|turn| turn.client == client)?;
        file.metadata().ok()?.modified().ok()
    };
    std::fs::read_dir(root.join(state::FOLDER).join(FOLDER)).ok()?.flatten().filter_map(fired).max()
}
