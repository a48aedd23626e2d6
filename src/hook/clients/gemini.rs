//! Gemini CLI.

use serde_json::{Value, json};

use super::{Call, claude, ended, number_after, text};
use crate::evidence::Ended;
use crate::hook::event::{Answer, Event, Reply, Stop};

pub fn event(name: &str, payload: &Value) -> Event {
    match name {
        "SessionStart" => Event::SessionStart,
        "BeforeAgent" => Event::Prompt(text(payload, &["prompt"]).to_owned()),
        "BeforeTool" => Call::of(payload).before(),
        "AfterTool" => Call::of(payload)
            .after(|command| Event::AfterCommand(command, ending(text(&payload["tool_response"], &["llmContent"])))),
        "AfterAgent" => {
            let message = Some(text(payload, &["prompt_response"]).to_owned());
            Event::Stop(Stop { message, accumulates: true, ..claude::stop(payload) })
        }
        _ => Event::Other,
    }
}

/// The status stands on the lines just before the process group's; with none there, it is 0.
pub fn ending(content: &str) -> Ended {
    let Some((body, _)) = content.rsplit_once("\nProcess Group PGID: ") else {
        return Ended { is_unfinished: true, ..ended(None, content) };
    };
    let (mut output, mut exit) = (body.split_once("Output: ").map_or(body, |(_, output)| output), 0);
    for (label, base) in [("Background PIDs: ", None), ("Signal: ", Some(128)), ("Exit Code: ", Some(0))] {
        if let Some((rest, last)) = output.rsplit_once('\n').filter(|(_, last)| last.starts_with(label)) {
            output = rest;
            // Older versions print every line, with `(none)` or 0.
            let number = number_after(last, label).or((!last.ends_with("(none)")).then_some(1)).filter(|it| *it != 0);
            exit = base.zip(number).map_or(exit, |(base, number): (i32, i32)| base.saturating_add(number));
        }
    }
    ended(Some(exit), if output == "(empty)" { "" } else { output })
}

pub fn reply(event: &str, answer: &Answer) -> Reply {
    match answer {
        Answer::Refuse(why) => Reply::json(json!({"decision": "block", "reason": why})),
        _ => claude::reply(event, answer),
    }
}
