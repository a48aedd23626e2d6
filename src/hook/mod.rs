//! The door for agent clients: one event in, one reply out. Whatever goes wrong here, the agent's work goes on.

mod clients;
mod commands;
mod event;
mod finish;
pub mod generic;
mod on_edit;
mod patch;
mod proposal;
mod protect;
mod tool_input;
mod turn;
mod wording;

use std::io::{self, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::audit::entry::{self, Check};
use crate::audit::{self, log, snapshot};
use crate::project::config::Profile;
use crate::project::{Change, Project, environment};
use crate::report::Report;
use crate::report::text::printable;
pub use clients::Client;
pub use event::Reply;
use event::{Answer, Event, Message};
pub use turn::last_fired;
use turn::{Store, Turn};

/// Every command that `guard install` registers holds this.
pub const REGISTRATION_MARK: &str = "guard hook";
/// An event may hold a file of the largest size twice, and escaped.
const MOST_BYTES: u64 = 96 << 20;

/// One run of the hook, as its command line set it up.
#[derive(Default)]
pub struct Hook {
    pub root: Option<PathBuf>,
    pub config: Option<PathBuf>,
    pub profile: Option<Profile>,
    /// The client whose settings registered this command. Another may be running it.
    pub client: Option<Client>,
    pub event: Option<String>,
    /// Who called, once that is known: the client, its conversation and the project's root.
    pub caller: OnceLock<(Client, String, PathBuf)>,
}

/// One event of one conversation, being answered.
struct Session<'s> {
    project: &'s Project,
    profile: Profile,
    client: Client,
    actor: &'s str,
    /// What the event's relative paths start from.
    folder: PathBuf,
    turn: Turn,
    /// Why guard's state could not be written.
    unlogged: Option<io::Error>,
}

impl Hook {
    pub fn respond(&self, input: impl Read) -> Reply {
        match catch_unwind(AssertUnwindSafe(|| self.answer(input))) {
            Ok(Ok(reply)) => reply,
            Ok(Err(error)) => self.fault(&format!("{error:#}")),
            Err(_) => self.fault("it crashed"),
        }
    }

    /// Logs why an event was not checked, and tells the user the first time in a conversation.
    pub fn fault(&self, cause: &str) -> Reply {
        let unknown = || (self.client.unwrap_or_default(), "hook".to_owned(), self.root_for(Path::new(".")));
        let (client, session, root) = self.caller.get().cloned().unwrap_or_else(unknown);
        let text = printable(&format!("an event went unchecked: {}", audit::redact(cause))).into_owned();
        let marker = format!("cache/turns/{:.32}.told", audit::sha256(format!("{session} {cause}")));
        let is_news = audit::read_state(&root, &marker).is_err();
        // With nowhere to write, the user is told each time; that is all that can be done about it.
        let _ = audit::write_state(&root, &marker, b"");
        let _ = log::append(&root, &session, &entry::Event::Notice { text: text.clone() });
        client.reply(
            "",
            &if is_news { Answer::TellUser(format!("guard: {text}. The work goes on.")) } else { Answer::Pass },
        )
    }

    fn root_for(&self, folder: &Path) -> PathBuf {
        let folder = std::path::absolute(folder).unwrap_or_default();
        let told = || environment::path("CLAUDE_PROJECT_DIR").filter(|root| folder.starts_with(root));
        self.root
            .clone()
            .or_else(|| Project::root_above(&folder).map(Path::to_path_buf))
            .or_else(told)
            .unwrap_or(folder)
    }

    fn answer(&self, input: impl Read) -> Result<Reply> {
        let mut bytes = Vec::with_capacity(32 << 10);
        ensure!(
            input.take(MOST_BYTES).read_to_end(&mut bytes)? < MOST_BYTES as usize,
            "it is larger than {} MiB",
            MOST_BYTES >> 20
        );
        let payload: Value = serde_json::from_str(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}'))
            .context("it is not JSON")?;
        ensure!(payload.is_object(), "it is not a JSON object");
        let Message { client, name, session, folder, event } =
            Client::of(&payload, self.client).read(&payload, self.event.as_deref());
        if matches!(event, Event::Other) {
            ensure!(!name.is_empty() || client != Client::Claude, "it names no event");
            return Ok(client.reply(&name, &Answer::Pass));
        }
        let folder =
            folder.filter(|folder| folder.is_dir()).or_else(|| self.root.clone()).unwrap_or_else(|| ".".into());
        let (_, actor, root) = self.caller.get_or_init(|| (client, session, self.root_for(&folder)));
        let project = Project::open(root, self.config.as_deref())?;
        let (store, turn, unlogged) = match Store::open(&project.root, actor) {
            Ok((store, turn)) => (Some(store), turn, None),
            Err(error) => (None, Turn::default(), Some(error)),
        };
        let profile = self.profile.unwrap_or(project.config.hook_profile);
        let mut session =
            Session { project: &project, profile, client, actor, folder: std::path::absolute(folder)?, turn, unlogged };
        let door = format!("{} {name}", self.client.map_or("", Client::id));
        let answer = if session.is_repeat(&event, door) { Answer::Pass } else { session.answer(&event)? };
        session.turn.client = client;
        // A turn that cannot be counted must not be sent back: nothing would end the loop.
        let answer = match (store.map(|store| store.save(&session.turn)), answer) {
            (Some(Err(_)), Answer::SendBack(reason)) => Answer::TellUser(reason),
            (_, answer) => answer,
        };
        Ok(client.reply(&name, &answer))
    }
}

impl Session<'_> {
    fn answer(&mut self, event: &Event) -> Result<Answer> {
        match event {
            Event::BeforeEdit(edits) => return self.before_edit(edits),
            Event::AfterEdit(edits) => return self.after_edit(edits),
            Event::BeforeCommand(command) => return Ok(self.before_command(command)),
            Event::AfterCommand(command, ended) => return Ok(self.after_command(command, ended)),
            Event::Backgrounded(command, task) => return Ok(self.backgrounded(command, task)),
            Event::Stop(stop) => return self.stop(stop),
            Event::BackgroundEnded(task, ended) => self.background_ended(task, ended),
            Event::Said(text) => self.turn.said = Some(audit::redact(text)),
            Event::Prompt(text) if text.contains(wording::SENT_BACK) && self.turn.blocks > 0 => {}
            Event::Prompt(_) => {
                self.turn.begin();
                self.turn.is_watched = true;
                self.log(&entry::Event::Prompt);
            }
            Event::SessionStart => {
                self.turn.is_watched = true;
                turn::sweep(&self.project.root);
                snapshot::sweep_texts(&self.project.root);
            }
            Event::Other => {}
        }
        Ok(Answer::Pass)
    }

    /// Whether another registration of guard, no less strict, reports these events too.
    fn is_repeat(&mut self, event: &Event, door: String) -> bool {
        // One registration gives a failed tool and a good one under two names.
        let door = door.replace("Failure", "");
        let first = self.turn.doors.entry(event.kind().to_owned()).or_insert_with(|| (door.clone(), self.profile));
        if first.1 < self.profile {
            *first = (door.clone(), self.profile);
        }
        first.0 != door && !matches!(event, Event::Prompt(_) | Event::AfterEdit(_))
    }

    fn log(&mut self, event: &entry::Event) {
        self.unlogged = log::append(&self.project.root, self.actor, event).err().or(self.unlogged.take());
    }

    fn log_check(&mut self, command: &str, change: &Change, report: &Report, blocked: bool) {
        let check = Check { blocked, files: audit::hashes(audit::judged(change)), ..audit::check_of(command, report) };
        self.unlogged = audit::log_check(self.project, self.actor, check).err().or(self.unlogged.take());
    }
}
