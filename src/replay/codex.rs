//! Codex's rollouts. A command is a function call, or a call within a script that the model wrote.

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::claude::{may_act, text_of};
use super::conversation::Conversation;
use crate::evidence::Ended;
use crate::hook::clients::number_after;
use crate::hook::tool_input::{self, Action, Edit};
use crate::syntax::shell;

#[derive(Default)]
pub struct Reader {
    folder: String,
    /// By id, the calls whose results have not come yet.
    pending: FxHashMap<String, Call>,
    /// The commands that went on after their call had returned, the latest last.
    running: Vec<Running>,
}

enum Call {
    /// Each line, with its folder.
    Commands(Vec<(String, String)>),
    /// It asks how a running command stands.
    Poll(Option<i32>),
    Patch(Vec<Edit>),
}

struct Running {
    id: i32,
    commands: Vec<(String, String)>,
    output: String,
}

impl Reader {
    pub fn read(&mut self, line: &Value, conversation: &mut Conversation) {
        let payload = &line["payload"];
        let text = |name: &str| payload[name].as_str().unwrap_or_default();
        if let Some(folder) = payload["cwd"].as_str().filter(|_| line["type"] != "event_msg") {
            folder.clone_into(&mut self.folder);
        }
        let session = payload["id"].as_str().filter(|_| line["type"] == "session_meta");
        conversation.meet(session, &self.folder, &line["timestamp"]);
        if session.is_some() && (payload["forked_from_id"].is_string() || payload["source"]["subagent"].is_object()) {
            conversation.goes_on_from_a_summary();
        }
        match text("type") {
            "message" if text("role") == "user" => conversation.prompt(),
            "message" if text("role") == "assistant" && text("phase") != "commentary" => {
                conversation.says(&text_of(&payload["content"]))
            }
            "turn_aborted" => conversation.says(""),
            "task_complete" => conversation.end_turn(),
            "function_call" | "custom_tool_call" | "local_shell_call" => {
                conversation.says("");
                match text("name") {
                    "spawn_agent" | "wait_agent" => conversation.lose_sight("a subagent"),
                    name if may_act(format!("{}__{name}", text("namespace")).trim_start_matches('_')) => {
                        conversation.lose_sight(name)
                    }
                    _ => {}
                }
                self.pending.extend(self.call(payload).map(|call| (text("call_id").to_owned(), call)));
            }
            "patch_apply_end" if payload["success"] == true => self.patched(payload, conversation),
            "item_completed" if payload["item"]["type"] == "FileChange" && payload["item"]["status"] == "completed" => {
                self.patched(&payload["item"], conversation)
            }
            "function_call_output" | "custom_tool_call_output" => {
                if let Some(call) = self.pending.remove(text("call_id")) {
                    self.ended(call, &text_of(&payload["output"]), conversation);
                }
            }
            _ => {}
        }
    }

    /// A patch that a script applied is told only by an event.
    fn patched(&self, event: &Value, conversation: &mut Conversation) {
        if !self.pending.values().any(|call| matches!(call, Call::Patch(_))) {
            let paths = event["changes"].as_object().into_iter().flat_map(|changes| changes.keys());
            let edits: Vec<Edit> =
                paths.map(|path| Edit { path: path.into(), action: Action::Unforeseeable }).collect();
            conversation.edited(&edits, &self.folder);
        }
    }

    fn call(&self, payload: &Value) -> Option<Call> {
        let input = match payload["arguments"].as_str() {
            Some(arguments) => serde_json::from_str(arguments).ok()?,
            None => payload.get("input").unwrap_or(&payload["action"]).clone(),
        };
        let folder = |given: Option<&str>| given.unwrap_or(&self.folder).to_owned();
        match (payload["name"].as_str().unwrap_or("shell"), input.as_str()) {
            ("apply_patch", _) => tool_input::of_input(&input).map(Call::Patch),
            ("write_stdin" | "wait", _) => Some(Call::Poll(input["session_id"].as_i64().map(|id| id as i32))),
            ("exec", Some(script)) if script.contains("tools.write_stdin(") => Some(Call::Poll(None)),
            ("exec", Some(script)) => {
                let command =
                    |call: &str| Some((literal_after(call, "cmd")?, folder(literal_after(call, "workdir").as_deref())));
                // A command that the script computes may be any.
                let unknown = || ("$command".to_owned(), folder(None));
                Some(Call::Commands(
                    script.split("tools.exec_command(").skip(1).map(|it| command(it).unwrap_or_else(unknown)).collect(),
                ))
            }
            ("exec_command" | "shell" | "shell_command" | "container.exec", _) => {
                let command = input.get("cmd").unwrap_or(&input["command"]);
                let words = command.as_array().map(|words| words.iter().filter_map(Value::as_str).collect::<Vec<_>>());
                let line = words.map(|words| shell::join(&words)).or(command.as_str().map(str::to_owned))?;
                Some(Call::Commands(vec![(line, folder(input["workdir"].as_str()))]))
            }
            _ => None,
        }
    }

    fn ended(&mut self, call: Call, result: &str, conversation: &mut Conversation) {
        let Reply { exit, running, output } = Reply::of(result);
        let (commands, output) = match call {
            Call::Patch(edits) if exit == Some(0) || output.contains("Success") => {
                return conversation.edited(&edits, &self.folder);
            }
            Call::Patch(_) => return,
            Call::Commands(commands) => (commands, output),
            Call::Poll(id) => match self.running.iter().rposition(|it| id.is_none_or(|id| it.id == id)) {
                Some(place) => {
                    let earlier = self.running.remove(place);
                    (earlier.commands, earlier.output + &output)
                }
                None => return,
            },
        };
        // One result cannot say which of several commands it is of.
        let is_alone = commands.len() == 1;
        let ended = Ended {
            exit: exit.filter(|_| is_alone),
            is_cut: output.contains(" truncated") || !is_alone,
            output,
            is_unfinished: running.is_some(),
            duration: None,
        };
        commands.iter().for_each(|(line, folder)| conversation.ran(line, folder, &ended));
        self.running.extend(running.map(|id| Running { id, commands, output: ended.output }));
    }
}

/// What the model was told of a command.
struct Reply {
    exit: Option<i32>,
    /// The id by which it can be asked after.
    running: Option<i32>,
    output: String,
}

impl Reply {
    fn of(result: &str) -> Self {
        let (head, body) = result.split_once("\nOutput:\n").unwrap_or(("", result));
        let fields: Value = serde_json::from_str(body.trim()).unwrap_or_default();
        let field = |value: &Value| value.as_i64().map(|number| number as i32);
        let after = |labels: [&str; 2]| labels.iter().find_map(|label| number_after(head, label));
        Self {
            exit: after(["exited with code ", "Exit code: "])
                .or(field(&fields["exit_code"]))
                .or(field(&fields["metadata"]["exit_code"])),
            running: after(["running with session ID ", "running with cell ID "]).or(field(&fields["session_id"])),
            output: fields["output"].as_str().unwrap_or(body).to_owned(),
        }
    }
}

/// The string in `cmd: "ls"` or `"cmd":"ls"`.
fn literal_after(script: &str, key: &str) -> Option<String> {
    let value = script.split_once(key)?.1.trim_start_matches('"').trim_start().strip_prefix(':')?;
    serde_json::Deserializer::from_str(value).into_iter().next()?.ok()
}
