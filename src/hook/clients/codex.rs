//! Codex. A command's exit code is not in the payload, only in the transcript.

use std::path::Path;

use serde_json::Value;

use super::{Call, claude, ended, last_in_transcript, path, text};
use crate::evidence::Ended;
use crate::hook::event::{Event, Stop};

pub fn event(name: &str, payload: &Value) -> Event {
    let transcript = path(payload, &["transcript_path"]);
    match name {
        "PostToolUse" => Call::of(payload).after(|command| {
            let shown = text(payload, &["tool_response"]);
            let unsure = || Ended { is_cut: shown.contains(" truncated"), ..ended(None, shown) };
            let ended = transcript.and_then(|transcript| ending(&transcript, &command.call)).unwrap_or_else(unsure);
            Event::AfterCommand(command, ended)
        }),
        "Stop" => Event::Stop(Stop { transcript, ..claude::stop(payload) }),
        _ => claude::event(name, payload),
    }
}

/// How the command with this call id ended, if the transcript has it yet.
pub fn ending(transcript: &Path, call: &str) -> Option<Ended> {
    last_in_transcript(transcript, call, |line| {
        let item =
            Some(&line["payload"]["item"]).filter(|item| item["type"] == "CommandExecution" && item["id"] == call)?;
        let output = text(item, &["aggregated_output"]);
        Some(Ended { is_cut: output.contains(" truncated"), ..ended(Some(item["exit_code"].as_i64()? as i32), output) })
    })
}
