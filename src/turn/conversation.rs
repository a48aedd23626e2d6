//! What guard remembers of one conversation from one event to the next.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::work::Work;
use crate::audit;
use crate::audit::listing::Mark;
use crate::audit::private::{self, Locked};
use crate::project::Checkout;
use crate::project::config::Profile;

const VERSION: u32 = 2;
const FOLDER: &str = "conversations";
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 3600);
/// Of one id. A client that gives its conversations none has one for each project.
const MOST_CONVERSATIONS: usize = 16;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Conversation {
    version: u32,
    pub client: String,
    /// When guard first heard of it, and last did.
    pub first_event: Timestamp,
    pub last_event: Timestamp,
    /// The project in which it began, and the profile of that one's config, which holds wherever it goes.
    pub home: PathBuf,
    pub profile: Profile,
    /// guard saw the task begin, so a run that it did not see did not happen.
    pub is_watched: bool,
    pub has_ended: bool,
    /// For the agent, whose id is empty, and for each subagent.
    pub rebukes: BTreeMap<String, Rebukes>,
    /// How much of an accumulating message has been judged.
    pub heard: usize,
    pub said: Option<String>,
    /// What the last turn's end had to tell, in a client that shows nothing then.
    pub untold: Option<String>,
    /// Why something could not be logged in this turn. What the log lacks then proves nothing.
    pub unlogged: Option<String>,
    /// By the root of each project that it has touched.
    pub work: BTreeMap<PathBuf, Work>,
    pub commands: Vec<PendingCommand>,
    /// Where the client's one terminal was left, for a client that does not say.
    pub terminal: Option<PathBuf>,
    /// For each kind of event, the registration that reported it first.
    pub doors: BTreeMap<String, (String, Profile)>,
}

/// How often, and for what, a turn has been sent back.
#[derive(Debug, Default, Clone, Copy, Serialize, Deserialize)]
#[serde(default)]
pub struct Rebukes {
    pub count: u8,
    /// For tests that it removed, skipped, weakened or narrowed, or for a stub.
    pub for_shortcuts: bool,
    pub for_red: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct PendingCommand {
    pub id: String,
    pub line: String,
    pub folder: PathBuf,
    /// For each project that it may touch, how that stood.
    pub before: BTreeMap<PathBuf, Before>,
    pub started: Timestamp,
    /// For a client that hears nothing before a tool runs.
    pub note: Option<String>,
}

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct Before {
    pub mark: Option<Mark>,
    /// Only for a line that both brings work in and edits.
    pub head: Option<String>,
}

impl Conversation {
    /// For an event that has nowhere to be remembered.
    pub fn unsaved(error: &io::Error) -> Self {
        Self { unlogged: Some(audit::not_logged(error)), ..Self::default() }
    }

    pub fn work_in(&mut self, root: &Path) -> &mut Work {
        self.work.entry(root.to_path_buf()).or_default()
    }

    pub fn was_sent_back(&self) -> bool {
        self.rebukes.get("").is_some_and(|rebukes| rebukes.count > 0)
    }

    /// The user has spoken. Changes that no end of a turn has judged yet are kept.
    pub fn begin(&mut self) {
        (self.is_watched, self.has_ended, self.heard, self.said) = (true, false, 0, None);
        self.work.values_mut().for_each(|work| work.has_changed = false);
        self.rebukes.clear();
        self.doors.clear();
    }

    pub fn end(&mut self) {
        self.has_ended = true;
        self.work.retain(|root, _| root.is_dir());
        self.work.values_mut().for_each(Work::settle);
    }

    /// Whether a project is one that it has touched, or lies in or around one, or is another worktree of one.
    fn is_near(&self, root: &Path) -> bool {
        self.work.keys().any(|known| known.starts_with(root) || root.starts_with(known))
            || repository(root)
                .is_some_and(|own| self.work.keys().any(|known| repository(known).as_ref() == Some(&own)))
    }
}

/// What all worktrees of one repository share.
pub fn repository(root: &Path) -> Option<PathBuf> {
    Checkout::around(root).map(|checkout| checkout.common_dir())
}

/// The file of one conversation id, locked.
pub struct Store {
    file: Locked,
    /// Those with the same id in other projects, the latest last.
    others: Vec<Conversation>,
}

impl Store {
    /// An event from a new project goes on with the latest conversation, unless it `opens` one.
    /// A file that is damaged or of another version gives a conversation that guard has not watched.
    pub fn open(root: &Path, id: &str, opens: bool) -> io::Result<(Self, Conversation)> {
        let file = Locked::open(root, FOLDER, &format!("{:.32}", audit::sha256(id)))?;
        let mut others = saved(&file);
        let latest = others.len().checked_sub(1).filter(|last| !opens && others[*last].home.is_dir());
        let known = others.iter().rposition(|it| it.work.contains_key(root));
        let place = known.or_else(|| others.iter().rposition(|it| it.is_near(root))).or(latest);
        let new = || Conversation {
            version: VERSION,
            first_event: Timestamp::now(),
            home: root.into(),
            ..Conversation::default()
        };
        let conversation = place.map_or_else(new, |place| others.remove(place));
        Ok((Self { file, others }, conversation))
    }

    pub fn save(mut self, mut conversation: Conversation) -> io::Result<()> {
        conversation.last_event = Timestamp::now();
        self.others.drain(..self.others.len().saturating_sub(MOST_CONVERSATIONS - 1));
        self.others.push(conversation);
        self.file.save(&serde_json::to_vec(&self.others)?)
    }
}

fn saved(file: &Locked) -> Vec<Conversation> {
    let mut all: Vec<Conversation> =
        file.content().and_then(|json| serde_json::from_slice(json).ok()).unwrap_or_default();
    all.retain(|conversation| conversation.version == VERSION);
    all
}

/// Forgets the conversations and the checkouts that have been idle for a month.
pub fn sweep(root: &Path) {
    [FOLDER, private::CHECKOUTS].iter().for_each(|folder| private::forget_idle(root, folder, KEPT_FOR));
    audit::remove_open_copies(root);
}

/// When a client's hook last ran in this project.
pub fn last_fired(root: &Path, client: &str) -> Option<Timestamp> {
    let files = private::folders(root, FOLDER).filter_map(|folder| folder.read_dir().ok()).flatten().flatten();
    let all = files.filter_map(|file| Locked::peek(&file.path()).ok()).flat_map(|file| saved(&file));
    all.filter(|it| it.client == client && it.work.contains_key(root)).map(|it| it.last_event).max()
}
