//! opencode, through the plugin in `config/opencode-plugin.js`, which passes on its handlers' two arguments.

use serde_json::{Value, json};

use super::{Call, ended, path, read_end, text};
use crate::evidence::Ended;
use crate::hook::event::{Answer, Event, Reply, Stop};

pub fn event(name: &str, payload: &Value) -> Event {
    let (input, output) = (&payload["input"], &payload["output"]);
    let call = |arguments| Call { tool: text(input, &["tool"]), input: arguments, id: text(input, &["callID"]) };
    match name {
        "session.created" => Event::SessionStart,
        "session.idle" => Event::Stop(Stop::default()),
        "chat.message" => Event::Prompt(String::new()),
        _ if output["args"].is_object() => call(&output["args"]).before(),
        _ if input["args"].is_object() => call(&input["args"]).after(|command| {
            let exit = output["metadata"]["exit"].as_i64().map(|code| code as i32);
            let shown = Some(text(output, &["output"])).filter(|shown| *shown != "(no output)");
            let saved = path(&output["metadata"], &["outputPath"]).and_then(|file| read_end(&file));
            let (output, is_whole) = saved
                .unwrap_or_else(|| (shown.unwrap_or_default().to_owned(), output["metadata"]["truncated"] != true));
            Event::AfterCommand(
                command,
                Ended { is_cut: !is_whole, is_unfinished: exit.is_none(), ..ended(exit, &output) },
            )
        }),
        _ => output["text"].as_str().map_or(Event::Other, |said| Event::Said(said.to_owned())),
    }
}

pub fn reply(answer: &Answer) -> Reply {
    match answer {
        Answer::Pass => Reply::default(),
        Answer::Note(note) => Reply::json(json!({"note": note})),
        Answer::Refuse(why) | Answer::Ask(why) => Reply::json(json!({"refuse": why})),
        Answer::SendBack(news) | Answer::TellUser(news) => Reply::json(json!({"tell": news})),
    }
}
