//! Cline, as an editor's extension and as a command. The two name their events apart, and fill the same fields.

use serde_json::{Value, json};

use super::{Call, ended, number_after, text};
use crate::evidence::Ended;
use crate::hook::event::{Answer, Event, Reply, Stop};

pub fn event(name: &str, payload: &Value) -> Event {
    let is_after = matches!(name, "PostToolUse" | "tool_result");
    let used = &payload[if is_after { "postToolUse" } else { "preToolUse" }];
    let (tool, input) = (text(used, &["toolName"]), &used["parameters"]);
    let line = (tool == "run_commands").then(|| json!({"command": one_line(input)}));
    let call =
        line.as_ref().map_or(Call { tool, input, id: "" }, |input| Call { tool: "execute_command", input, id: "" });
    match name {
        "TaskStart" | "agent_start" => Event::SessionStart,
        "UserPromptSubmit" | "prompt_submit" => {
            Event::Prompt(text(&payload["userPromptSubmit"], &["prompt"]).to_owned())
        }
        "PreToolUse" | "tool_call" => call.before(),
        _ if is_after => call.after(|command| Event::AfterCommand(command, ending(text(used, &["result"])))),
        "TaskComplete" | "agent_end" => {
            let said =
                payload["turn"]["outputText"].as_str().or(payload["taskComplete"]["taskMetadata"]["result"].as_str());
            Event::Stop(Stop { message: said.map(str::to_owned), ..Stop::default() })
        }
        _ => Event::Other,
    }
}

/// `commands` is a list in a string, and each of them gets a shell of its own.
fn one_line(parameters: &Value) -> String {
    let given = text(parameters, &["commands", "command"]);
    match &serde_json::from_str::<Vec<String>>(given).unwrap_or_else(|_| vec![given.to_owned()])[..] {
        [only] => only.clone(),
        several => several.iter().map(|line| format!("( {line}\n)")).collect::<Vec<_>>().join(" ; "),
    }
}

/// `run_commands` gives a list of results. Otherwise there is only text, whose first line names the exit code of a failure.
fn ending(result: &str) -> Ended {
    let code = |said: &str| number_after(said, "exited with code ").or_else(|| number_after(said, "exit code "));
    let Ok(results) = serde_json::from_str::<Vec<Value>>(result) else {
        // The extension turns that list into `[object Object]`.
        return Ended { is_cut: result.starts_with("[object"), ..ended(result.lines().next().and_then(code), result) };
    };
    let exit = |last: &Value| if last["success"] == true { Some(0) } else { code(text(last, &["error"])) };
    ended(results.last().and_then(exit), &results.iter().map(|it| text(it, &["result"])).collect::<Vec<_>>().join("\n"))
}

pub fn reply(answer: &Answer) -> Reply {
    Reply::json(match answer {
        Answer::Pass => json!({"cancel": false}),
        Answer::Refuse(why) | Answer::Ask(why) => json!({"cancel": true, "errorMessage": why}),
        Answer::Note(news) | Answer::SendBack(news) | Answer::TellUser(news) => {
            json!({"cancel": false, "contextModification": news})
        }
    })
}
