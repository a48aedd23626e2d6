//! Gemini CLI's chats: one document with `messages`, or one message a line, written again whenever it grows.

use std::path::PathBuf;

use serde_json::Value;

use super::claude::text_of;
use super::conversation::Conversation;
use crate::hook::clients::gemini::ending;
use crate::hook::tool_input;

pub struct Reader {
    /// The chat itself does not name its project.
    folder: String,
    session: Option<String>,
    /// The last may yet be replaced.
    messages: Vec<Value>,
}

impl Reader {
    pub fn new(root: Option<PathBuf>) -> Self {
        Self {
            folder: root.map(|it| it.to_string_lossy().into()).unwrap_or_default(),
            session: None,
            messages: Vec::new(),
        }
    }

    pub fn read(&mut self, mut line: Value) {
        self.session = self.session.take().or(line["sessionId"].as_str().map(str::to_owned));
        match line.get_mut("messages").map(Value::take) {
            Some(Value::Array(messages)) => self.messages.extend(messages),
            _ if line["type"].is_string() => {
                self.messages.pop_if(|last| last["id"] == line["id"]);
                self.messages.push(line);
            }
            _ => {}
        }
    }

    pub fn flush(&mut self, conversation: &mut Conversation, is_end: bool) {
        let settled = self.messages.len().saturating_sub(usize::from(!is_end));
        for message in self.messages.drain(..settled).filter(|_| self.session.is_some()) {
            conversation.meet(self.session.as_deref(), &self.folder, &message["timestamp"]);
            let (calls, text) =
                (message["toolCalls"].as_array().map_or(&[][..], Vec::as_slice), text_of(&message["content"]));
            match message["type"].as_str() {
                Some("user") if !text.trim().is_empty() => conversation.prompt(),
                Some("gemini") => conversation.says(if calls.is_empty() { &text } else { "" }),
                _ => {}
            }
            for call in calls.iter().filter(|call| call["status"] == "success") {
                let (tool, input) = (call["name"].as_str().unwrap_or_default(), &call["args"]);
                let output = call["result"][0]["functionResponse"]["response"]["output"].as_str().unwrap_or_default();
                match input["command"].as_str().filter(|_| tool == "run_shell_command") {
                    Some(line) => {
                        conversation.ran(line, input["dir_path"].as_str().unwrap_or_default(), &ending(output))
                    }
                    None => conversation.edited(&tool_input::of_tool(tool, input).unwrap_or_default(), ""),
                }
            }
        }
    }
}
