//! Copilot in VS Code.

use serde_json::{Value, json};

use super::{Call, claude, copilot, ended, number_after, specific, text};
use crate::evidence::Ended;
use crate::hook::event::{Answer, Event, Reply};

pub fn event(name: &str, payload: &Value) -> Event {
    match name {
        "PostToolUse" => Call::of(payload).after(|command| {
            // A code is given only above 0, and not always then, so its absence proves nothing.
            let output = text(payload, &["tool_response"]);
            let exit =
                output.trim_end().lines().last().and_then(|last| number_after(last, "Command exited with code "));
            let is_unfinished = payload["tool_input"]["isBackground"] == true;
            Event::AfterCommand(command, Ended { is_unfinished, ..ended(exit, output) })
        }),
        "Stop" => Event::Stop(copilot::stop(payload)),
        _ => claude::event(name, payload),
    }
}

pub fn reply(event: &str, answer: &Answer) -> Reply {
    match answer {
        Answer::SendBack(why) => specific(event, json!({"decision": "block", "reason": why})),
        _ => claude::reply(event, answer),
    }
}
