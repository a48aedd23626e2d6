//! Copilot CLI, with its own event names or with Claude Code's.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Call, claude, ended, last_in_transcript, number_after, path, read_end, text};
use crate::evidence::Ended;
use crate::hook::event::{Answer, Event, Reply, Stop};

const MOST_LAG: Duration = Duration::from_millis(1500);

pub fn event(name: &str, payload: &Value) -> Event {
    let field = |names: [&str; 2]| names.iter().find_map(|name| payload.get(name));
    let input = field(["toolArgs", "tool_input"]).unwrap_or(&Value::Null);
    // Older versions send the arguments as JSON in a string.
    let unpacked = input.as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
    let call =
        Call { tool: text(payload, &["toolName", "tool_name"]), input: unpacked.as_ref().unwrap_or(input), id: "" };
    let result =
        field(["toolResult", "tool_result"]).map(|result| text(result, &["textResultForLlm", "text_result_for_llm"]));
    if payload["notification_type"] == "shell_completed" {
        let message = text(payload, &["message"]);
        let exit = number_after(message, "exit code ").or(message.contains("successfully").then_some(0));
        return Event::BackgroundEnded(shell_id(message), Ended { is_cut: true, ..ended(exit, "") });
    }
    // Its own events carry no name, but each has fields that the others lack.
    match result {
        // The model that reads a command's end itself gets no notification of it.
        Some(result) if matches!(call.tool, "read_bash" | "read_powershell") => {
            let task = || text(call.input, &["shellId", "sessionId"]).to_owned();
            // It shows only what is new since the last look.
            finished(result)
                .map_or(Event::Other, |ended| Event::BackgroundEnded(task(), Ended { is_cut: true, ..ended }))
        }
        Some(result) => call.after(|command| match finished(result) {
            Some(ended) => Event::AfterCommand(command, ended),
            None => Event::Backgrounded(command, shell_id(result)),
        }),
        None if payload.get("error").is_some() => {
            call.after(|command| Event::AfterCommand(command, Ended { is_unfinished: true, ..Ended::default() }))
        }
        None if !call.tool.is_empty() => call.before(),
        None if name.to_ascii_lowercase().starts_with("subagent") || payload.get("agentName").is_some() => Event::Other,
        None if field(["stopReason", "stop_reason"]).is_some() => {
            await_transcript(payload);
            Event::Stop(stop(payload))
        }
        None if payload.get("prompt").is_some() => Event::Prompt(text(payload, &["prompt"]).to_owned()),
        None if payload.get("source").is_some() => Event::SessionStart,
        None => Event::Other,
    }
}

/// The client writes its transcript a moment late, so the final message may not be in it yet.
fn await_transcript(payload: &Value) -> Option<()> {
    let time =
        |value: &Value| value.as_i64().or_else(|| Some(value.as_str()?.parse::<Timestamp>().ok()?.as_millisecond()));
    let transcript = path(payload, &["transcriptPath", "transcript_path"]).filter(|path| path.exists())?;
    let (stopped, started) = (time(&payload["timestamp"])?, Instant::now());
    let logged = || last_in_transcript(&transcript, "hook.start", |line| time(&line["timestamp"]));
    while started.elapsed() < MOST_LAG && logged().is_none_or(|logged| logged < stopped.saturating_sub(1)) {
        std::thread::sleep(Duration::from_millis(20));
    }
    Some(())
}

/// The final message is only in the transcript.
pub fn stop(payload: &Value) -> Stop {
    let content =
        |line: &Value| (line["type"] == "assistant.message").then(|| text(&line["data"], &["content"]).to_owned());
    let transcript = path(payload, &["transcriptPath", "transcript_path"]);
    let message = transcript.and_then(|transcript| last_in_transcript(&transcript, "assistant.message", content));
    Stop { message, ..claude::stop(payload) }
}

/// None while the command goes on in the background.
fn finished(result: &str) -> Option<Ended> {
    let (output, last) = result.trim_end().rsplit_once('\n').unwrap_or(("", result));
    let code = number_after(last, "with exit code ").filter(|_| last.starts_with('<'))?;
    let saved = output.lines().next().filter(|first| first.starts_with("Output too large"));
    let Some(saved) = saved else { return Some(ended(Some(code), output)) };
    let file = saved.rsplit_once("Saved to: ").and_then(|(_, file)| read_end(file.trim().as_ref()));
    let (output, is_whole) = file.unwrap_or_else(|| (output.to_owned(), false));
    Some(Ended { is_cut: !is_whole, ..ended(Some(code), &output) })
}

fn shell_id(text: &str) -> String {
    let id = text.rsplit_once("shellId: ").and_then(|(_, rest)| rest.split([' ', ')', '>']).next());
    id.unwrap_or_default().to_owned()
}

pub fn reply(answer: &Answer) -> Reply {
    match answer {
        Answer::Note(note) => Reply::json(json!({"additionalContext": note})),
        Answer::Refuse(why) => Reply::json(json!({"permissionDecision": "deny", "permissionDecisionReason": why})),
        Answer::Ask(why) => Reply::json(json!({"permissionDecision": "ask", "permissionDecisionReason": why})),
        Answer::TellUser(news) => Reply { stderr: format!("{news}\n"), ..claude::reply("", answer) },
        Answer::Pass | Answer::SendBack(_) => claude::reply("", answer),
    }
}
