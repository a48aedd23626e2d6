//! Claude Code's transcripts: one message a line, with tool calls and their results among its parts.

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::conversation::Conversation;
use crate::evidence::Ended;
use crate::hook::clients::claude::ending_of_failure;
use crate::hook::tool_input;

/// These subagents only read.
const READERS: [&str; 4] = ["Explore", "Plan", "claude-code-guide", "statusline-setup"];
/// The client's own notes, which it writes as if the user had.
const NOTES: [&str; 5] =
    ["<local-command-", "<bash-stdout>", "<system-reminder>", "<task-notification>", "Stop hook feedback"];

#[derive(Default)]
pub struct Reader {
    /// By id, the calls whose results have not come yet.
    pending: FxHashMap<String, Call>,
    /// Whether the file is a subagent's own.
    is_sidechain: Option<bool>,
}

struct Call {
    tool: String,
    input: Value,
    folder: String,
}

impl Reader {
    pub fn read(&mut self, line: &Value, conversation: &mut Conversation) {
        let is_sidechain = line["isSidechain"] == true;
        if is_sidechain != *self.is_sidechain.get_or_insert(is_sidechain) {
            return;
        }
        let folder = line["cwd"].as_str().unwrap_or_default();
        conversation.meet(line["sessionId"].as_str(), folder, &line["timestamp"]);
        let content = &line["message"]["content"];
        let parts = content.as_array().map_or(std::slice::from_ref(content), Vec::as_slice);
        for part in parts {
            let text = |name: &str| part[name].as_str().unwrap_or_default();
            match (line["type"] == "user", text("type")) {
                (false, "tool_use") => {
                    conversation.says("");
                    let call = Call { tool: text("name").into(), input: part["input"].clone(), folder: folder.into() };
                    self.pending.insert(text("id").to_owned(), call);
                }
                (false, "text" | "") if line["isApiErrorMessage"] != true => conversation.says(&text_of(part)),
                (true, "tool_result") => {
                    if let Some(call) = self.pending.remove(text("tool_use_id")) {
                        call.ended(part, &line["toolUseResult"], conversation);
                    }
                }
                (true, "text" | "") if line["isCompactSummary"] == true => conversation.goes_on_from_a_summary(),
                (true, "text" | "") if line["isMeta"] != true => user_says(&text_of(part), conversation),
                _ => {}
            }
        }
    }
}

fn user_says(text: &str, conversation: &mut Conversation) {
    match text.trim_start() {
        // No hook hears the end of such a turn.
        text if text.starts_with("[Request interrupted") => conversation.says(""),
        text if text.starts_with("<bash-input>") => {
            conversation.end_turn();
            conversation.lose_sight("a command of the user's");
        }
        text if NOTES.iter().any(|note| text.starts_with(note)) => conversation.end_turn(),
        _ => conversation.prompt(),
    }
}

impl Call {
    fn ended(&self, result: &Value, details: &Value, conversation: &mut Conversation) {
        let (Self { tool, input, folder }, has_failed) = (self, result["is_error"] == true);
        match &**tool {
            "Bash" => {
                let output = text_of(&result["content"]);
                let is_unfinished = details["interrupted"] == true
                    || details["backgroundTaskId"].is_string()
                    || input["run_in_background"] == true;
                let ended = match has_failed {
                    // It was refused, and never ran.
                    true if !output.starts_with("Exit code") && !output.contains("timed out") => return,
                    true => ending_of_failure(&output),
                    false => Ended {
                        exit: (!is_unfinished && !details["returnCodeInterpretation"].is_string()).then_some(0),
                        is_cut: output.starts_with("<persisted-output>") || output.contains(" truncated]"),
                        output,
                        is_unfinished,
                        duration: None,
                    },
                };
                conversation.ran(input["command"].as_str().unwrap_or_default(), folder, &ended);
            }
            _ if has_failed => {}
            "Task" | "Agent" if !READERS.iter().any(|it| input["subagent_type"] == *it) => {
                conversation.lose_sight("a subagent")
            }
            _ if may_act(tool) => conversation.lose_sight(tool),
            "Read" => conversation.read(input["file_path"].as_str().unwrap_or_default()),
            _ => conversation.edited(&tool_input::of_tool(tool, input).unwrap_or_default(), folder),
        }
    }
}

/// Whether a tool that guard cannot read may have edited, run or committed something.
pub fn may_act(tool: &str) -> bool {
    const ACTS: [&str; 12] =
        ["run", "exec", "execute", "test", "tests", "commit", "push", "edit", "write", "replace", "insert", "shell"];
    tool == "PowerShell" || (tool.starts_with("mcp__") && tool.split(['_', '-']).any(|word| ACTS.contains(&word)))
}

/// A string, a part with `text`, or a list of these.
pub fn text_of(content: &Value) -> String {
    match content {
        Value::Array(parts) => parts.iter().map(text_of).collect::<Vec<_>>().join("\n"),
        _ => content.as_str().or(content["text"].as_str()).unwrap_or_default().to_owned(),
    }
}
