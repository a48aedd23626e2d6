//! One small adapter a client: its payloads in, its replies out.

pub mod claude;
mod cline;
pub mod codex;
mod copilot;
mod cursor;
pub mod gemini;
mod opencode;
mod vscode;
mod windsurf;

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::event::{Answer, Command, Event, Message, Reply};
use super::tool_input;
use crate::evidence::Ended;
use crate::project::environment;

/// How much of the end of a transcript or an output file is read.
const END_BYTES: u64 = 4 << 20;
const SHELL_TOOLS: [&str; 9] = [
    "execute_command",
    "Monitor",
    "Bash",
    "bash",
    "PowerShell",
    "powershell",
    "run_shell_command",
    "run_in_terminal",
    "Shell",
];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Client {
    #[default]
    #[value(alias = "claude-code")]
    Claude,
    Codex,
    Gemini,
    Copilot,
    Vscode,
    Cursor,
    Windsurf,
    Opencode,
    Cline,
}

impl Client {
    pub const ALL: [Self; 9] = [
        Self::Claude,
        Self::Codex,
        Self::Gemini,
        Self::Copilot,
        Self::Vscode,
        Self::Cursor,
        Self::Windsurf,
        Self::Opencode,
        Self::Cline,
    ];

    pub fn id(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Copilot => "copilot",
            Self::Vscode => "vscode",
            Self::Cursor => "cursor",
            Self::Windsurf => "windsurf",
            Self::Opencode => "opencode",
            Self::Cline => "cline",
        }
    }

    /// The file that registers its hooks: below the project's root, and below the user's home.
    pub fn hook_files(self) -> [&'static str; 2] {
        match self {
            Self::Claude => [".claude/settings.json"; 2],
            Self::Codex => [".codex/hooks.json"; 2],
            Self::Gemini => [".gemini/settings.json"; 2],
            Self::Copilot => [".github/hooks/guard.json", ".copilot/hooks/guard.json"],
            Self::Vscode => [".github/hooks/guard-vscode.json", ".copilot/hooks/guard-vscode.json"],
            Self::Cursor => [".cursor/hooks.json"; 2],
            Self::Windsurf => [".windsurf/hooks.json", ".codeium/windsurf/hooks.json"],
            Self::Opencode => [".opencode/plugins/guard.js", ".config/opencode/plugins/guard.js"],
            Self::Cline => [".clinerules/hooks/PreToolUse", "Documents/Cline/Hooks/PreToolUse"],
        }
    }

    /// Whether each event has a script of its own, side by side with the one in `hook_files`.
    pub fn has_hook_scripts(self) -> bool {
        self == Self::Cline
    }

    /// Whether a note that is sent before a tool runs reaches the model.
    pub(super) fn hears_before(self) -> bool {
        matches!(self, Self::Claude | Self::Codex | Self::Copilot | Self::Vscode)
    }

    pub(super) fn can_ask(self) -> bool {
        matches!(self, Self::Claude | Self::Copilot | Self::Vscode)
    }

    pub fn can_send_back(self) -> bool {
        !matches!(self, Self::Windsurf | Self::Opencode | Self::Cline)
    }

    /// Whether it throws away what a hook says at the end of a turn.
    pub(super) fn hides_endings(self) -> bool {
        matches!(self, Self::Windsurf | Self::Cline)
    }

    /// Several clients run each other's hook files, so the payload decides. `registered` only breaks ties.
    pub(super) fn of(payload: &Value, registered: Option<Self>) -> Self {
        let has = |field| payload.get(field).is_some();
        let is_set = |variable| environment::variable(variable).is_some();
        let name = text(payload, &["hook_event_name"]);
        if has("agent_action_name") {
            Self::Windsurf
        } else if has("clineVersion") {
            Self::Cline
        } else if has("cursor_version") || has("conversation_id") {
            Self::Cursor
        } else if has("input") || has("properties") {
            Self::Opencode
        } else if has("turn_id") {
            Self::Codex
        } else if name.starts_with("Before") || name.starts_with("After") {
            Self::Gemini
        } else if has("hookEventName") || (has("timestamp") && has("tool_use_id")) {
            Self::Vscode
        } else if has("sessionId")
            || (has("timestamp") && (has("tool_name") || has("stop_reason") || is_set("COPILOT_CLI")))
        {
            Self::Copilot
        } else if has("timestamp") {
            registered.filter(|client| *client == Self::Gemini).unwrap_or(Self::Vscode)
        } else {
            registered.filter(|client| *client == Self::Codex && !has("prompt_id")).unwrap_or(Self::Claude)
        }
    }

    /// `named` is the event that the command line gives, for a client whose payload has none.
    pub(super) fn read(self, payload: &Value, named: Option<&str>) -> Message {
        let name =
            text(payload, &["hook_event_name", "hookEventName", "hookName", "agent_action_name", "hook", "type"]);
        let name = if name.is_empty() { named.unwrap_or_default() } else { name };
        let event = match self {
            Self::Claude => claude::event(name, payload),
            Self::Codex => codex::event(name, payload),
            Self::Gemini => gemini::event(name, payload),
            Self::Copilot => copilot::event(name, payload),
            Self::Vscode => vscode::event(name, payload),
            Self::Cursor => cursor::event(name, payload),
            Self::Windsurf => windsurf::event(name, payload),
            Self::Opencode => opencode::event(name, payload),
            Self::Cline => cline::event(name, payload),
        };
        let places = [payload, &payload["input"], &payload["properties"], &payload["tool_info"]];
        let find = |fields: &[&str]| places.iter().map(|place| text(place, fields)).find(|found| !found.is_empty());
        let session = find(&["conversation_id", "session_id", "sessionId", "trajectory_id", "sessionID", "taskId"]);
        let folder = find(&["workspace_cwd", "cwd"])
            .or_else(|| payload["workspace_roots"][0].as_str().or(payload["workspaceRoots"][0].as_str()));
        let session = session.unwrap_or(self.id()).chars().take(200).collect();
        let subagent = text(payload, &["agent_id"]).chars().take(200).collect();
        Message { client: self, name: name.to_owned(), session, subagent, folder: folder.map(PathBuf::from), event }
    }

    pub(super) fn reply(self, event: &str, answer: &Answer) -> Reply {
        match self {
            Self::Claude | Self::Codex => claude::reply(event, answer),
            Self::Gemini => gemini::reply(event, answer),
            Self::Copilot => copilot::reply(answer),
            Self::Vscode => vscode::reply(event, answer),
            Self::Cursor => cursor::reply(answer),
            Self::Windsurf => windsurf::reply(answer),
            Self::Opencode => opencode::reply(answer),
            Self::Cline => cline::reply(answer),
        }
    }
}

/// The first of these fields that holds text.
pub(super) fn text<'v>(value: &'v Value, fields: &[&str]) -> &'v str {
    fields.iter().find_map(|field| value[field].as_str()).unwrap_or_default()
}

fn path(value: &Value, fields: &[&str]) -> Option<PathBuf> {
    Some(text(value, fields)).filter(|path| !path.is_empty()).map(PathBuf::from)
}

/// A tool call, as most clients send it.
struct Call<'p> {
    tool: &'p str,
    input: &'p Value,
    id: &'p str,
}

impl<'p> Call<'p> {
    fn of(payload: &'p Value) -> Self {
        Self { tool: text(payload, &["tool_name"]), input: &payload["tool_input"], id: text(payload, &["tool_use_id"]) }
    }

    fn command(&self) -> Option<Command> {
        let folder = path(self.input, &["dir_path", "workdir", "working_directory", "cwd"]);
        let line = self.input["command"].as_str().filter(|_| SHELL_TOOLS.contains(&self.tool))?;
        Some(Command { line: line.to_owned(), call: self.id.to_owned(), folder })
    }

    fn before(&self) -> Event {
        self.command().map(Event::BeforeCommand).or_else(|| self.edits().map(Event::BeforeEdit)).unwrap_or(Event::Other)
    }

    fn after(&self, ended: impl FnOnce(Command) -> Event) -> Event {
        self.command().map(ended).or_else(|| self.edits().map(Event::AfterEdit)).unwrap_or(Event::Other)
    }

    fn edits(&self) -> Option<Vec<tool_input::Edit>> {
        tool_input::of_tool(self.tool, self.input)
    }
}

fn ended(exit: Option<i32>, output: &str) -> Ended {
    Ended { exit, output: output.to_owned(), ..Ended::default() }
}

/// The number right after the last `label`.
pub fn number_after(text: &str, label: &str) -> Option<i32> {
    let (_, rest) = text.rsplit_once(label)?;
    rest[..rest.find(|c: char| !c.is_ascii_digit() && c != '-').unwrap_or(rest.len())].parse().ok()
}

/// The end of a file that a client wrote, and whether that is all of it.
fn read_end(path: &Path) -> Option<(String, bool)> {
    let length = path.metadata().ok().filter(|found| found.is_file())?.len();
    let (mut file, mut bytes) = (File::open(path).ok()?, Vec::new());
    file.seek(SeekFrom::Start(length.saturating_sub(END_BYTES))).ok()?;
    file.take(END_BYTES).read_to_end(&mut bytes).ok()?;
    Some((String::from_utf8_lossy(&bytes).into_owned(), length <= END_BYTES))
}

/// The last line of a JSON Lines transcript that holds `word` and from which `pick` takes something.
fn last_in_transcript<T>(path: &Path, word: &str, pick: impl Fn(&Value) -> Option<T>) -> Option<T> {
    let (transcript, _) = read_end(path)?;
    transcript.lines().rev().filter(|line| line.contains(word)).find_map(|line| pick(&serde_json::from_str(line).ok()?))
}

fn specific(event: &str, mut fields: Value) -> Reply {
    fields["hookEventName"] = event.into();
    Reply::json(json!({"hookSpecificOutput": fields}))
}
