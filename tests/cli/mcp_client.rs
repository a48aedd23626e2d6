//! A small MCP client over stdio.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::sandbox::{GUARD, Sandbox};

pub struct Client {
    pub child: Child,
    replies: BufReader<ChildStdout>,
    /// What it answers to `roots/list`.
    pub roots: Vec<String>,
}

pub fn server(project: &Sandbox, flags: &[&str]) -> Command {
    let mut command = project.command(GUARD);
    command.arg("mcp").args(flags);
    command
}

impl Client {
    /// Before any handshake.
    pub fn spawn(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { replies: BufReader::new(child.stdout.take().unwrap()), child, roots: Vec::new() }
    }

    pub fn greet(mut self, capabilities: Value) -> Self {
        let client = json!({"name": "test", "version": "1"});
        let hello = json!({"protocolVersion": "2024-11-05", "capabilities": capabilities, "clientInfo": client});
        assert_eq!(self.request("initialize", hello)["result"]["protocolVersion"], "2024-11-05");
        self.send(json!({"method": "notifications/initialized"}));
        self
    }

    pub fn start(project: &Sandbox, flags: &[&str]) -> Self {
        Self::spawn(&mut server(project, flags)).greet(json!({}))
    }

    pub fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        writeln!(self.child.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({"id": "asked", "method": method, "params": params}));
        self.reply()
    }

    /// The answer to the request whose id is "asked".
    pub fn reply(&mut self) -> Value {
        loop {
            let mut line = String::new();
            self.replies.read_line(&mut line).unwrap();
            let message: Value = serde_json::from_str(&line).unwrap();
            if message["method"] == "roots/list" {
                let roots: Vec<Value> = self.roots.iter().map(|uri| json!({"uri": uri})).collect();
                self.send(json!({"id": message["id"], "result": {"roots": roots}}));
            } else if message["id"] == "asked" {
                return message;
            }
        }
    }

    /// The result of a call that did its job.
    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.result(tool, arguments, false)
    }

    /// The result of a call that could not.
    #[track_caller]
    pub fn refusal(&mut self, tool: &str, arguments: Value) -> Value {
        self.result(tool, arguments, true)
    }

    #[track_caller]
    fn result(&mut self, tool: &str, arguments: Value, is_error: bool) -> Value {
        let reply = self.request("tools/call", json!({"name": tool, "arguments": arguments}));
        assert_eq!(reply["result"]["isError"], is_error, "{reply}");
        let text: Value = serde_json::from_str(reply["result"]["content"][0]["text"].as_str().unwrap()).unwrap();
        assert_eq!(text, reply["result"]["structuredContent"]);
        text
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        let _ = self.child.wait();
    }
}

/// Asserts that `result` has each of these values, by JSON pointer.
#[track_caller]
pub fn assert_has(result: &Value, wanted: Value) {
    for (pointer, value) in wanted.as_object().unwrap() {
        assert_eq!(result.pointer(pointer), Some(value), "at {pointer} in {result}");
    }
}

#[track_caller]
pub fn assert_mentions(result: &Value, text: &str) {
    assert!(result.to_string().contains(text), "no {text:?} in {result}");
}
