//! What a client reports and what guard answers, in terms that are the same for all clients.

use std::path::PathBuf;

use super::Client;
use super::tool_input::Edit;
use crate::evidence::Ended;

pub struct Message {
    pub client: Client,
    /// The client's own name for the event, which some replies must repeat.
    pub name: String,
    /// The client's conversation id.
    pub session: String,
    /// Empty unless the event is a subagent's.
    pub subagent: String,
    pub folder: Option<PathBuf>,
    pub event: Event,
}

pub enum Event {
    SessionStart,
    Prompt(String),
    BeforeEdit(Vec<Edit>),
    AfterEdit(Vec<Edit>),
    BeforeCommand(Command),
    AfterCommand(Command, Ended),
    /// A command has gone on in the background, and the client will know it by this id.
    Backgrounded(Command, String),
    BackgroundEnded(String, Ended),
    /// The model's text, from a client that leaves it out when the turn ends.
    Said(String),
    Stop(Stop),
    Other,
}

impl Event {
    pub fn kind(&self) -> &'static str {
        match self {
            Self::SessionStart => "start",
            Self::Prompt(_) => "prompt",
            Self::BeforeEdit(_) => "before edit",
            Self::AfterEdit(_) => "after edit",
            Self::BeforeCommand(_) => "before command",
            Self::AfterCommand(..) | Self::Backgrounded(..) => "after command",
            Self::BackgroundEnded(..) => "background",
            Self::Said(_) => "said",
            Self::Stop(stop) if stop.is_subagents => "subagent stop",
            Self::Stop(_) => "stop",
            Self::Other => "other",
        }
    }
}

pub struct Command {
    pub line: String,
    /// Empty for a client that gives its calls no id.
    pub call: String,
    /// Where it runs, if that is not the message's folder.
    pub folder: Option<PathBuf>,
}

#[derive(Default)]
pub struct Stop {
    pub message: Option<String>,
    /// The message holds all that was said since the user's prompt.
    pub accumulates: bool,
    /// A hook sent the turn back just before.
    pub follows_block: bool,
    /// It is a subagent that stops, and the turn goes on.
    pub is_subagents: bool,
    /// Where to look up commands whose end was never reported.
    pub transcript: Option<PathBuf>,
}

/// There is no answer that approves a tool call: that is the user's to give.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Answer {
    Pass,
    /// For the model.
    Note(String),
    Refuse(String),
    /// A refusal that the user may overrule.
    Ask(String),
    SendBack(String),
    TellUser(String),
}

/// What the hook's process prints, and how it exits.
#[derive(Debug, Default)]
pub struct Reply {
    pub stdout: String,
    pub stderr: String,
    pub exit: u8,
}

impl Reply {
    pub fn json(value: serde_json::Value) -> Self {
        Self { stdout: format!("{value}\n"), ..Self::default() }
    }
}
