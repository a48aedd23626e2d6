//! Claude Code. Codex, VS Code and Copilot CLI borrow its event names and most of its replies.

use std::path::Path;

use serde_json::{Value, json};

use super::{Call, ended, number_after, path, read_end, specific, text};
use crate::evidence::Ended;
use crate::hook::event::{Answer, Command, Event, Reply, Stop};

/// Output is cut at these lengths, and loses its end.
const MOST_OF_A_PASS: usize = 29_000;
const MOST_OF_A_FAILURE: usize = 9_500;

pub fn event(name: &str, payload: &Value) -> Event {
    match name {
        "SessionStart" => Event::SessionStart,
        "UserPromptSubmit" => prompt(text(payload, &["prompt"])),
        "PreToolUse" => Call::of(payload).before(),
        "PostToolUse" => Call::of(payload).after(|command| passed(command, &payload["tool_response"])),
        "PostToolUseFailure" => Call::of(payload).after(|command| Event::AfterCommand(command, failed(payload))),
        "Stop" => Event::Stop(stop(payload)),
        "SubagentStop" if !text(payload, &["agent_id"]).is_empty() => {
            Event::Stop(Stop { is_subagents: true, ..stop(payload) })
        }
        _ => Event::Other,
    }
}

pub fn stop(payload: &Value) -> Stop {
    let message = payload["last_assistant_message"].as_str().map(str::to_owned);
    Stop { message, follows_block: payload["stop_hook_active"] == true, ..Stop::default() }
}

fn passed(command: Command, response: &Value) -> Event {
    // The Monitor tool gives a `taskId`.
    if let Some(task) = response["backgroundTaskId"].as_str().or(response["taskId"].as_str()) {
        return Event::Backgrounded(command, task.to_owned());
    }
    let shown = || {
        let output = [text(response, &["stdout"]), text(response, &["stderr"])].join("\n");
        let is_whole = output.len() < MOST_OF_A_PASS;
        (output, is_whole)
    };
    let (output, is_whole) =
        path(response, &["persistedOutputPath"]).and_then(|path| read_end(&path)).unwrap_or_else(shown);
    let is_unfinished = response["interrupted"] == true;
    // An exit code that the client finds harmless, such as grep's 1, still comes as this event.
    let exit = (!is_unfinished && !response["returnCodeInterpretation"].is_string()).then_some(0);
    Event::AfterCommand(command, Ended { exit, output, is_cut: !is_whole, is_unfinished, duration: None })
}

fn failed(payload: &Value) -> Ended {
    let error = text(payload, &["error"]);
    if payload["is_interrupt"] == true {
        Ended { is_unfinished: true, ..ended(None, error) }
    } else {
        ending_of_failure(error)
    }
}

pub fn ending_of_failure(error: &str) -> Ended {
    let (first, output) = error.split_once('\n').unwrap_or((error, ""));
    match first.strip_prefix("Exit code ").and_then(|code| code.trim().parse().ok()) {
        Some(code) => Ended { is_cut: output.len() >= MOST_OF_A_FAILURE, ..ended(Some(code), output) },
        None => Ended { is_unfinished: true, ..ended(None, error) },
    }
}

/// The end of a background command arrives as a prompt, though the user has asked for nothing.
fn prompt(prompt: &str) -> Event {
    if !prompt.trim_start().starts_with("<task-notification>") {
        return Event::Prompt(prompt.to_owned());
    }
    let field = |tag: &str| Some(prompt.split_once(&format!("<{tag}>"))?.1.rsplit_once(&format!("</{tag}>"))?.0);
    let exit = field("summary").and_then(|summary| number_after(summary, "exit code "));
    let (output, is_whole) = field("output-file").and_then(|file| read_end(Path::new(file))).unwrap_or_default();
    let ended = Ended { exit, output, is_cut: !is_whole, is_unfinished: exit.is_none(), duration: None };
    Event::BackgroundEnded(field("task-id").unwrap_or_default().to_owned(), ended)
}

pub fn reply(event: &str, answer: &Answer) -> Reply {
    match answer {
        Answer::Pass => Reply::default(),
        Answer::Note(note) => specific(event, json!({"additionalContext": note})),
        Answer::Refuse(why) => specific(event, json!({"permissionDecision": "deny", "permissionDecisionReason": why})),
        Answer::Ask(why) => specific(event, json!({"permissionDecision": "ask", "permissionDecisionReason": why})),
        Answer::SendBack(why) => Reply::json(json!({"decision": "block", "reason": why})),
        Answer::TellUser(news) => Reply::json(json!({"systemMessage": news})),
    }
}
