//! The door for agent clients: one event in, one reply out. Whatever goes wrong here, the agent's work goes on.

pub mod clients;
mod commands;
mod event;
pub mod generic;
mod on_edit;
mod patch;
mod places;
mod proposal;
mod protect;
pub mod tool_input;

use std::io::{self, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::audit::entry::{self, Check};
use crate::audit::{self, log};
use crate::project::config::Profile;
use crate::project::{Change, Project, environment};
use crate::report::Report;
use crate::report::text::printable;
use crate::turn::conversation::{self, Conversation, Store};
use crate::turn::ending::{Decision, Ending};
use crate::turn::wording;
use crate::turn::work::Work;
pub use clients::Client;
pub use event::Reply;
use event::{Answer, Event, Message, Stop};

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
    hook: &'s Hook,
    project: &'s Project,
    profile: Profile,
    client: Client,
    actor: &'s str,
    /// Empty for the agent itself.
    subagent: &'s str,
    /// What the event's relative paths start from.
    folder: &'s Path,
    conversation: &'s mut Conversation,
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
        let marker = format!("cache/told/{:.32}", audit::sha256(format!("{session} {cause}")));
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
        let Message { client, name, session, subagent, folder, event } =
            Client::of(&payload, self.client).read(&payload, self.event.as_deref());
        if matches!(event, Event::Other) {
            ensure!(!name.is_empty() || client != Client::Claude, "it names no event");
            return Ok(client.reply(&name, &Answer::Pass));
        }
        let folder =
            folder.filter(|folder| folder.is_dir()).or_else(|| self.root.clone()).unwrap_or_else(|| ".".into());
        let (_, actor, root) = self.caller.get_or_init(|| (client, session, self.root_for(&folder)));
        let project = Project::open(root, self.config.as_deref())?;
        let opens = matches!(event, Event::SessionStart | Event::Prompt(_));
        let (store, mut conversation) = match Store::open(&project.root, actor, opens) {
            Ok((store, conversation)) => (Some(store), conversation),
            Err(error) => (None, Conversation::unsaved(&error)),
        };
        if conversation.home == project.root {
            conversation.profile = project.config.hook_profile;
        }
        conversation.client = client.id().to_owned();
        conversation.work_in(&project.root);
        let mut session = Session {
            hook: self,
            project: &project,
            profile: self.profile.unwrap_or(project.config.hook_profile.max(conversation.profile)),
            client,
            actor,
            subagent: &subagent,
            folder: &places::resolved(&std::path::absolute(folder)?),
            conversation: &mut conversation,
        };
        let door = format!("{} {name}", self.client.map_or("", Client::id));
        let answer = if session.is_repeat(&event, door) { Answer::Pass } else { session.answer(&event)? };
        let answer = match (answer, &event) {
            (Answer::TellUser(news), Event::Stop(_)) if client.hides_endings() => {
                conversation.untold = Some(news.replacen("guard:", "guard, on the last turn:", 1));
                Answer::TellUser(news)
            }
            (Answer::Pass, Event::AfterEdit(_) | Event::AfterCommand(..)) => {
                conversation.untold.take().map_or(Answer::Pass, Answer::TellUser)
            }
            (answer, _) => answer,
        };
        // A turn that cannot be counted must not be sent back: nothing would end the loop.
        let answer = match (store.map(|store| store.save(conversation)), answer) {
            (Some(Err(_)), Answer::SendBack(reason)) => Answer::TellUser(reason),
            (_, answer) => answer,
        };
        Ok(client.reply(&name, &answer))
    }
}

impl Session<'_> {
    fn answer(&mut self, event: &Event) -> Result<Answer> {
        match event {
            Event::BeforeEdit(edits) => {
                return self.in_each_checkout(edits, |session, edits| session.before_edit(edits));
            }
            Event::AfterEdit(edits) => return self.in_each_checkout(edits, |session, edits| session.after_edit(edits)),
            Event::BeforeCommand(command) => return self.before_command(command),
            Event::AfterCommand(command, ended) => return self.after_command(command, ended),
            Event::Backgrounded(command, task) => return self.backgrounded(command, task),
            Event::Stop(stop) => return self.stop(stop),
            Event::BackgroundEnded(task, ended) => self.background_ended(task, ended)?,
            Event::Said(text) => self.conversation.said = Some(audit::redact(text)),
            Event::Prompt(text) if text.contains(wording::SENT_BACK) && self.conversation.was_sent_back() => {}
            Event::Prompt(_) => {
                self.conversation.begin();
                self.log(&entry::Event::Prompt);
            }
            Event::SessionStart => {
                self.conversation.is_watched = true;
                conversation::sweep(&self.project.root);
            }
            Event::Other => {}
        }
        Ok(Answer::Pass)
    }

    fn stop(&mut self, stop: &Stop) -> Result<Answer> {
        let subagent = if stop.is_subagents { self.subagent } else { "" };
        if self.conversation.has_ended && !stop.follows_block && subagent.is_empty() {
            self.conversation.rebukes.clear();
        }
        if let Some(transcript) = &stop.transcript {
            self.settle_unreported(transcript)?;
        }
        let mut message = stop.message.clone().or(self.conversation.said.take()).unwrap_or_default();
        if stop.accumulates {
            let heard = std::mem::replace(&mut self.conversation.heard, message.len());
            message = message.get(heard..).filter(|_| stop.follows_block).unwrap_or(&message).to_owned();
        }
        let ending = Ending {
            message: &message,
            actor: self.actor,
            subagent,
            profile: self.profile,
            can_send_back: self.client.can_send_back(),
            config: self.hook.config.as_deref(),
        };
        Ok(match ending.decide(self.conversation, self.project)? {
            Decision::Quiet => Answer::Pass,
            Decision::Tell(news) => Answer::TellUser(news),
            Decision::SendBack(reason) => Answer::SendBack(reason),
        })
    }

    fn work(&mut self) -> &mut Work {
        self.conversation.work_in(&self.project.root)
    }

    /// Whether another registration of guard, no less strict, reports these events too.
    fn is_repeat(&mut self, event: &Event, door: String) -> bool {
        // One registration gives a failed tool and a good one under two names.
        let door = door.replace("Failure", "");
        let first =
            self.conversation.doors.entry(event.kind().to_owned()).or_insert_with(|| (door.clone(), self.profile));
        if first.1 < self.profile {
            *first = (door.clone(), self.profile);
        }
        first.0 != door && !matches!(event, Event::Prompt(_) | Event::AfterEdit(_))
    }

    fn log(&mut self, event: &entry::Event) {
        self.note_failure(log::append(&self.project.root, self.actor, event).err());
    }

    fn log_check(&mut self, command: &str, change: &Change, report: &Report, blocked: bool) {
        let check = Check { blocked, files: audit::hashes(audit::judged(change)), ..audit::check_of(command, report) };
        self.note_failure(audit::log_check(self.project, self.actor, check).err());
    }

    fn note_failure(&mut self, error: Option<io::Error>) {
        self.conversation.unlogged = error.as_ref().map(audit::not_logged).or(self.conversation.unlogged.take());
    }
}
