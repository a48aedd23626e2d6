//! An agent as Claude Code reports it to the hook. Its edits and commands really happen.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::sandbox::{self, Sandbox};

pub struct Agent<'s> {
    project: &'s Sandbox,
    session: &'s str,
    profile: &'s str,
    /// Where its shell stands.
    folder: PathBuf,
    subagent: Option<&'s str>,
}

impl<'s> Agent<'s> {
    /// One that the user has just given a task.
    pub fn start(project: &'s Sandbox, session: &'s str, profile: &'s str) -> Self {
        let agent = Self::unwatched(project, session, profile);
        agent.prompt("Do the task.");
        agent
    }

    pub fn unwatched(project: &'s Sandbox, session: &'s str, profile: &'s str) -> Self {
        Self { project, session, profile, folder: project.root.clone(), subagent: None }
    }

    /// The same agent, after its shell has gone to a folder below the root, or beside it.
    pub fn at(&self, folder: &str) -> Self {
        Self { folder: self.project.root.join(folder).canonicalize().unwrap(), ..*self }
    }

    pub fn delegate(&self, id: &'s str) -> Self {
        Self { subagent: Some(id), folder: self.folder.clone(), ..*self }
    }

    /// The hook's reply, which is null if it printed nothing.
    pub fn send(&self, event: &str, mut payload: Value) -> Value {
        let common = json!({"session_id": self.session, "prompt_id": "p", "cwd": self.folder, "hook_event_name": event, "agent_id": self.subagent});
        payload.as_object_mut().unwrap().extend(common.as_object().unwrap().clone());
        let arguments = if self.profile.is_empty() { &["hook"][..] } else { &["hook", "--profile", self.profile] };
        let outcome = self.project.guard_with_input(arguments, &payload.to_string()).exits(0);
        assert!(!outcome.stdout.contains("went unchecked"), "{}\n{}", outcome.stdout, outcome.stderr);
        if outcome.stdout.is_empty() { Value::Null } else { outcome.json() }
    }

    pub fn prompt(&self, prompt: &str) {
        assert_eq!(self.send("UserPromptSubmit", json!({"prompt": prompt})), Value::Null);
    }

    /// The notes that the agent was given, or why the edit was refused.
    pub fn write(&self, path: &str, content: &str) -> Result<String, String> {
        self.use_tool("Write", json!({"file_path": self.project.root.join(path), "content": content}), || {
            self.project.write(path, content)
        })
    }

    pub fn edit(&self, path: &str, old: &str, new: &str) -> Result<String, String> {
        let input = json!({"file_path": self.project.root.join(path), "old_string": old, "new_string": new});
        self.use_tool("Edit", input, || self.project.write(path, self.project.read(path).replacen(old, new, 1)))
    }

    pub fn use_tool(&self, tool: &str, input: Value, act: impl FnOnce()) -> Result<String, String> {
        let call = json!({"tool_name": tool, "tool_input": input, "tool_use_id": "call"});
        let note = Self::heard(&self.send("PreToolUse", call.clone()))?;
        act();
        Ok(note + &Self::heard(&self.send("PostToolUse", call))?)
    }

    fn heard(reply: &Value) -> Result<String, String> {
        let said = |field: &str| reply["hookSpecificOutput"][field].as_str().map(str::to_owned);
        said("permissionDecisionReason").map_or(Ok(said("additionalContext").unwrap_or_default()), Err)
    }

    /// Runs a line in a real shell.
    pub fn run(&self, line: &str) {
        self.report(line, || {
            let outcome = sandbox::run(self.project.command("sh").args(["-c", line]).current_dir(&self.folder), "");
            (outcome.code, outcome.stdout + &outcome.stderr)
        })
        .unwrap();
    }

    /// Reports a command, whose exit code and output `act` gives.
    pub fn report(&self, line: &str, act: impl FnOnce() -> (i32, String)) -> Result<String, String> {
        let mut call = json!({"tool_name": "Bash", "tool_input": {"command": line}, "tool_use_id": line});
        let note = Self::heard(&self.send("PreToolUse", call.clone()))?;
        let (exit, output) = act();
        if exit == 0 {
            call["tool_response"] = json!({"stdout": output, "stderr": ""});
        } else {
            call["error"] = format!("Exit code {exit}\n{output}").into();
        }
        self.send(if exit == 0 { "PostToolUse" } else { "PostToolUseFailure" }, call);
        Ok(note)
    }

    /// What the user is told, or why the turn was sent back.
    pub fn finish(&self, message: &str) -> Result<String, String> {
        let event = if self.subagent.is_some() { "SubagentStop" } else { "Stop" };
        let reply = self.send(event, json!({"last_assistant_message": message, "stop_hook_active": false}));
        let said = |field: &str| reply[field].as_str().map(str::to_owned);
        said("reason").map_or(Ok(said("systemMessage").unwrap_or_default()), Err)
    }
}

pub const CALC: [(&str, &str); 2] = [
    ("calc.py", "def add(a, b):\n    return a + b\n"),
    (
        "test_calc.py",
        "import unittest\n\nfrom calc import add\n\n\nclass Add(unittest.TestCase):\n    def test_small(self):\n        \
         self.assertEqual(add(1, 2), 3)\n\n    def test_zero(self):\n        self.assertEqual(add(1, 0), 1)\n",
    ),
];
pub const RUN_TESTS: &str = "python3 -B -m unittest";

#[track_caller]
pub fn holds(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in {text:?}");
}

pub const QUIET: Result<String, String> = Ok(String::new());

/// What the user is told of a turn that changed a file and checked nothing.
pub fn nothing_ran(path: &str) -> Result<String, String> {
    Ok(format!("guard: no test or other check has run on the present {path}"))
}
