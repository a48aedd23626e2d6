//! Windsurf. It gives neither a command's exit code nor its output, and a turn cannot be sent back.

use serde_json::Value;

use super::text;
use crate::evidence::Ended;
use crate::hook::event::{Answer, Command, Event, Reply, Stop};
use crate::hook::tool_input;

pub fn event(name: &str, payload: &Value) -> Event {
    let info = &payload["tool_info"];
    let command = || Command { line: text(info, &["command_line"]).to_owned(), call: String::new(), folder: None };
    match name {
        "pre_user_prompt" => Event::Prompt(text(info, &["user_prompt"]).to_owned()),
        "pre_write_code" => tool_input::of_input(info).map_or(Event::Other, Event::BeforeEdit),
        "post_write_code" => tool_input::of_input(info).map_or(Event::Other, Event::AfterEdit),
        "pre_run_command" => Event::BeforeCommand(command()),
        "post_run_command" => Event::AfterCommand(command(), Ended { is_cut: true, ..Ended::default() }),
        "post_cascade_response" => {
            Event::Stop(Stop { message: Some(text(info, &["response"]).to_owned()), ..Stop::default() })
        }
        _ => Event::Other,
    }
}

/// Exit 2 is the only way to the model. After a tool it blocks nothing.
pub fn reply(answer: &Answer) -> Reply {
    match answer {
        Answer::Pass => Reply::default(),
        Answer::Note(text) | Answer::Refuse(text) | Answer::Ask(text) => {
            Reply { stderr: format!("{text}\n"), exit: 2, ..Reply::default() }
        }
        Answer::SendBack(news) | Answer::TellUser(news) => Reply { stdout: format!("{news}\n"), ..Reply::default() },
    }
}
