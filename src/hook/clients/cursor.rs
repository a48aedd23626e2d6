//! Cursor.

use serde_json::{Value, json};

use super::{Call, ended, number_after, text};
use crate::evidence::Ended;
use crate::hook::event::{Answer, Event, Reply, Stop};
use crate::hook::tool_input;

pub fn event(name: &str, payload: &Value) -> Event {
    match name.to_ascii_lowercase().as_str() {
        "sessionstart" => Event::SessionStart,
        "beforesubmitprompt" | "userpromptsubmit" => Event::Prompt(text(payload, &["prompt"]).to_owned()),
        "pretooluse" => Call::of(payload).before(),
        "posttooluse" => Call::of(payload).after(|command| {
            let raw = text(payload, &["tool_output"]);
            let result: Value = serde_json::from_str(raw).unwrap_or_default();
            let output = if result.is_object() { text(&result, &["output", "stdout"]) } else { raw };
            Event::AfterCommand(command, ended(result["exitCode"].as_i64().map(|code| code as i32), output))
        }),
        "posttoolusefailure" => Call::of(payload).after(|command| {
            let error = text(payload, &["error_message"]);
            let exit = error.lines().next().and_then(|first| number_after(first, " code "));
            Event::AfterCommand(command, Ended { is_unfinished: exit.is_none(), ..ended(exit, error) })
        }),
        "afterfileedit" => tool_input::of_input(payload).map_or(Event::Other, Event::AfterEdit),
        "afteragentresponse" => Event::Said(text(payload, &["text"]).to_owned()),
        "stop" if !matches!(text(payload, &["status"]), "aborted" | "error") => Event::Stop(Stop {
            follows_block: payload["loop_count"].as_u64().is_some_and(|count| count > 0),
            ..Stop::default()
        }),
        _ => Event::Other,
    }
}

pub fn reply(answer: &Answer) -> Reply {
    match answer {
        // It blocks on a reply that is not JSON, and an empty one may count as that.
        Answer::Pass => Reply::json(json!({})),
        Answer::Note(note) => Reply::json(json!({"additional_context": note})),
        Answer::Refuse(why) | Answer::Ask(why) => {
            Reply::json(json!({"permission": "deny", "agent_message": why, "user_message": why}))
        }
        Answer::SendBack(why) => Reply::json(json!({"followup_message": why})),
        Answer::TellUser(news) => Reply { stderr: format!("{news}\n"), ..Reply::json(json!({"user_message": news})) },
    }
}
