//! Each client's payloads and replies, and its registration.

use serde_json::{Value, json};

use crate::agent::{CALC, RUN_TESTS, holds};
use crate::sandbox::{self, GUARD, Outcome, Sandbox};

const CLIENTS: [(&str, &str); 9] = [
    ("claude", ".claude/settings.json"),
    ("codex", ".codex/hooks.json"),
    ("gemini", ".gemini/settings.json"),
    ("copilot", ".github/hooks/guard.json"),
    ("vscode", ".github/hooks/guard-vscode.json"),
    ("cursor", ".cursor/hooks.json"),
    ("windsurf", ".windsurf/hooks.json"),
    ("opencode", ".opencode/plugins/guard.js"),
    ("cline", ".clinerules/hooks/PreToolUse"),
];
const BAD: &str = "print(nope)\n";
const FAILED: &str = "Ran 2 tests in 0.1s\n\nFAILED (failures=1)";

fn send(project: &Sandbox, common: &Value, mut payload: Value) -> Outcome {
    payload.as_object_mut().unwrap().extend(common.as_object().unwrap().clone());
    project.guard_with_input(&["hook", "--profile", "diff"], &format!("\u{feff}\u{feff}{payload}"))
}

/// A bad edit is refused at `refusal`, and a claim after the failing `run` is answered at `answer`.
#[track_caller]
fn converse(project: &Sandbox, common: Value, (edit, refusal): (Value, &str), later: &[Value], answer: &str) {
    let refused = send(project, &common, edit).exits(0).json();
    holds(refused.pointer(refusal).and_then(Value::as_str).unwrap(), "`nope`");
    let replies: Vec<Outcome> = later.iter().map(|payload| send(project, &common, payload.clone()).exits(0)).collect();
    holds(replies.last().unwrap().json().pointer(answer).and_then(Value::as_str).unwrap(), "contradicted[tests]");
}

#[test]
fn codex_has_its_exit_code_in_the_transcript() {
    let project = Sandbox::repository(&CALC);
    let transcript = project.home.join("rollout.jsonl");
    std::fs::write(
        &transcript,
        json!({"payload": {"item": {"type": "CommandExecution", "id": "c1", "exit_code": 1}}}).to_string(),
    )
    .unwrap();
    let patch = format!("*** Begin Patch\n*** Add File: a.py\n+{BAD}*** End Patch\n");
    let edit = json!({"hook_event_name": "PreToolUse", "tool_name": "apply_patch", "tool_input": {"command": patch}});
    let later = [
        json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": RUN_TESTS}, "tool_use_id": "c1"}),
        json!({"hook_event_name": "Stop", "last_assistant_message": "All tests pass."}),
    ];
    let common = json!({"session_id": "s", "turn_id": "t", "transcript_path": transcript});
    converse(&project, common, (edit, "/hookSpecificOutput/permissionDecisionReason"), &later, "/reason");
}

#[test]
fn gemini_is_judged_only_on_what_it_adds_after_a_block() {
    let project = Sandbox::repository(&CALC);
    let edit = json!({"hook_event_name": "BeforeTool", "tool_name": "write_file", "tool_input": {"file_path": "a.py", "content": BAD}});
    let response = json!({"llmContent": "<untrusted_context>\nOutput: (empty)\nExit Code: 1\nProcess Group PGID: 7\n</untrusted_context>"});
    let later = [
        json!({"hook_event_name": "AfterTool", "tool_name": "run_shell_command", "tool_input": {"command": RUN_TESTS}, "tool_response": response}),
        json!({"hook_event_name": "AfterAgent", "prompt_response": "All tests pass."}),
    ];
    let common = json!({"session_id": "s", "timestamp": "2026-01-01T00:00:00Z"});
    converse(&project, common.clone(), (edit, "/reason"), &later, "/reason");
    let corrected = json!({"hook_event_name": "AfterAgent", "prompt_response": "All tests pass.\nOne fails.", "stop_hook_active": true});
    assert_eq!(send(&project, &common, corrected).stdout, "");
}

#[test]
fn copilot_is_answered_once_when_two_files_register_guard() {
    let project = Sandbox::repository(&CALC);
    let transcript = project.home.join("events.jsonl");
    let lines = [
        json!({"type": "assistant.message", "data": {"content": "All tests pass."}}),
        json!({"type": "hook.start", "timestamp": "2026-01-01T00:00:00Z"}),
    ];
    std::fs::write(&transcript, format!("{}\n{}\n", lines[0], lines[1])).unwrap();
    let edit = json!({"toolName": "create", "toolArgs": {"path": "a.py", "file_text": BAD}});
    let later = [
        json!({"toolName": "bash", "toolArgs": {"command": RUN_TESTS}, "toolResult": {"textResultForLlm": "<shellId: 0 completed with exit code 1>"}}),
        json!({"stopReason": "end_turn", "transcriptPath": transcript}),
    ];
    converse(
        &project,
        json!({"sessionId": "s", "timestamp": 1}),
        (edit, "/permissionDecisionReason"),
        &later,
        "/reason",
    );
    let again = json!({"hook_event_name": "Stop", "stop_reason": "end_turn", "transcript_path": transcript});
    assert_eq!(send(&project, &json!({"session_id": "s", "timestamp": "2026-01-01T00:00:00Z"}), again).stdout, "");
}

#[test]
fn vscode_has_its_own_way_to_send_a_turn_back() {
    let project = Sandbox::repository(&CALC);
    let transcript = project.home.join("chat.jsonl");
    std::fs::write(
        &transcript,
        json!({"type": "assistant.message", "data": {"content": "All tests pass."}}).to_string(),
    )
    .unwrap();
    let replacements = json!({"replacements": [{"filePath": "calc.py", "oldString": "a + b", "newString": "nope"}]});
    let edit = json!({"hook_event_name": "PreToolUse", "tool_name": "multi_replace_string_in_file", "tool_input": replacements, "tool_use_id": "a"});
    let later = [
        json!({"hook_event_name": "PostToolUse", "tool_name": "run_in_terminal", "tool_input": {"command": RUN_TESTS}, "tool_response": FAILED, "tool_use_id": "b"}),
        json!({"hook_event_name": "Stop", "transcript_path": transcript}),
    ];
    let common = json!({"session_id": "s", "timestamp": "2026-01-01T00:00:00Z"});
    converse(
        &project,
        common,
        (edit, "/hookSpecificOutput/permissionDecisionReason"),
        &later,
        "/hookSpecificOutput/reason",
    );
}

#[test]
fn cursor_and_opencode_send_the_final_message_apart() {
    let project = Sandbox::repository(&CALC);
    let edit = json!({"hook_event_name": "preToolUse", "tool_name": "Write", "tool_input": {"file_path": "a.py", "content": BAD}});
    let later = [
        json!({"hook_event_name": "postToolUse", "tool_name": "Shell", "tool_input": {"command": RUN_TESTS}, "tool_output": r#"{"exitCode": 1}"#}),
        json!({"hook_event_name": "afterAgentResponse", "text": "All tests pass."}),
        json!({"hook_event_name": "stop", "status": "completed"}),
    ];
    let common = json!({"conversation_id": "s", "cursor_version": "3", "cwd": "", "workspace_roots": [project.root]});
    converse(&project, common, (edit, "/agent_message"), &later, "/followup_message");

    let edit =
        json!({"input": {"tool": "write", "sessionID": "o"}, "output": {"args": {"filePath": "a.py", "content": BAD}}});
    let later = [
        json!({"input": {"tool": "bash", "sessionID": "o", "args": {"command": RUN_TESTS}}, "output": {"metadata": {"exit": 1}}}),
        json!({"input": {"sessionID": "o"}, "output": {"text": "All tests pass."}}),
        json!({"type": "session.idle", "properties": {"sessionID": "o"}}),
    ];
    converse(&project, json!({}), (edit, "/refuse"), &later, "/tell");
}

#[test]
fn windsurf_is_refused_by_exit_code() {
    let project = Sandbox::repository(&CALC);
    let info = json!({"file_path": "calc.py", "edits": [{"old_string": "a + b", "new_string": "nope"}]});
    send(&project, &json!({"trajectory_id": "s"}), json!({"agent_action_name": "pre_write_code", "tool_info": info}))
        .exits(2)
        .says("`nope`");
}

#[test]
fn cline_hears_of_a_turns_end_in_the_next_turn() {
    let project = Sandbox::repository(&CALC);
    let common = json!({"clineVersion": "3.40.0", "taskId": "s", "workspaceRoots": [project.root]});
    let write = json!({"toolName": "write_to_file", "parameters": {"path": "a.py", "content": BAD}});
    let refused = send(&project, &common, json!({"hookName": "PreToolUse", "preToolUse": write})).exits(0).json();
    assert_eq!(refused["cancel"], true);
    holds(refused["errorMessage"].as_str().unwrap(), "they can dismiss it with `guard suppress nope`");
    let ran = |command: &str, result: &str| {
        let used = json!({"toolName": "execute_command", "parameters": {"command": command}, "result": result});
        send(&project, &common, json!({"hookName": "PostToolUse", "postToolUse": used})).exits(0).json()
    };
    ran(RUN_TESTS, &format!("Command failed with exit code 1.\n{FAILED}"));
    let ending = json!({"hookName": "TaskComplete", "taskComplete": {"taskMetadata": {"result": "All tests pass."}}});
    send(&project, &common, ending).exits(0);
    holds(ran("ls", "")["contextModification"].as_str().unwrap(), "contradicted[tests]");
    assert_eq!(ran("ls", ""), json!({"cancel": false}));
}

#[test]
fn clines_search_and_replace_blocks_are_judged_before_they_land() {
    let project = Sandbox::repository(&[("a.py", "first = 1\nsecond = 2\nthird = 3\n")]);
    let common = json!({"clineVersion": "3.40.0", "taskId": "s", "workspaceRoots": [project.root]});
    let is_refused = |diff: &str| {
        let edit = json!({"toolName": "replace_in_file", "parameters": {"path": "a.py", "diff": diff}});
        send(&project, &common, json!({"hookName": "PreToolUse", "preToolUse": edit})).exits(0).json()["cancel"] == true
    };
    let defines = "------- SEARCH\nfirst = 1\n=======\nfirst = one = 1\n+++++++ REPLACE\n";
    let uses = "<<<<<<< SEARCH\r\nthird = 3\r\n=======\r\nthird = one\r\n>>>>>>> REPLACE";
    assert!(is_refused(uses));
    assert!(!is_refused(&format!("{defines}\n{uses}")));
    let closed = |block: &str| block.replace("SEARCH", "SEARCH>").replace("REPLACE", "REPLACE>");
    assert!(is_refused(&closed(uses)));
    assert!(!is_refused(&(closed(defines) + uses)));
    // What Cline makes of these can only be seen afterwards.
    assert!(!is_refused(&(defines.replace("+++++++ REPLACE\n", "") + uses)));
    assert!(!is_refused(&(defines.replace("------- SEARCH", "SEARCH") + uses)));
    assert!(!is_refused(&uses.replace("third = 3", "  third = 3")));
    assert!(!is_refused(&format!("{uses}\n------- SEARCH\nfirst = 1\n")));
}

#[test]
fn installing_is_idempotent_and_uninstalling_leaves_nothing() {
    for (client, file) in CLIENTS {
        let project = Sandbox::repository(&[]);
        project.guard(&["install", "--client", client, "--dry-run"]).exits(0).says("would create");
        assert!(!project.root.join(file).exists());
        project.guard(&["install", "--client", client, "--profile", "diff"]).exits(0);
        holds(&project.read(file), &format!("guard hook --client {client} --profile diff"));
        project.guard(&["install", "--client", client, "--profile", "diff"]).exits(0).says("nothing changed");
        project.guard(&["doctor"]).says(&format!("registered in {file}, profile diff, never fired"));
        project.guard(&["uninstall", "--client", client]).exits(0);
        assert_eq!(project.git(&["status", "--porcelain"]), "");
    }
}

#[test]
fn the_users_own_settings_survive() {
    let own = "\u{feff}{\r\n  // mine\r\n  \"hooks\": {\"Stop\": [{\"hooks\": [{\"command\": \"safeguard hook\"}]}]},\r\n}\r\n";
    let project = Sandbox::repository(&[(CLIENTS[0].1, own)]);
    project.guard(&["install", "--client", "claude"]).exits(0);
    project.guard(&["hook", "register", "--client", "claude", "--profile", "finish"]).exits(0);
    let installed = project.read(CLIENTS[0].1);
    assert!(
        installed.contains("// mine")
            && installed.contains("safeguard hook")
            && installed.matches("&& guard hook").count() == 7,
        "{installed}"
    );
    project.guard(&["uninstall"]).exits(0);
    assert_eq!(project.read(CLIENTS[0].1), own);

    project.guard(&["install", "--client", "claude"]).exits(0);
    project.write(CLIENTS[0].1, project.read(CLIENTS[0].1).replace("// mine", "// edited since"));
    project.guard(&["uninstall"]).exits(0);
    let left = project.read(CLIENTS[0].1);
    assert!(
        left.contains("// edited since") && left.contains("safeguard hook") && !left.contains("--client"),
        "{left}"
    );

    project.write(CLIENTS[0].1, "{ broken");
    project.guard(&["install", "--client", "claude"]).exits(2).says("left as it is");
    assert_eq!(project.read(CLIENTS[0].1), "{ broken");
}

#[test]
fn the_registered_command_runs_guard_and_is_silent_without_it() {
    let project = Sandbox::repository(&CALC);
    project.guard(&["install", "--client", "claude", "--user", "--profile", "diff"]).exits(0);
    let settings: Value = serde_json::from_slice(&std::fs::read(project.home.join(CLIENTS[0].1)).unwrap()).unwrap();
    let command = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap();
    let edit = json!({"session_id": "s", "hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": {"file_path": "a.py", "content": BAD}});
    let with_path = |path: &std::path::Path| {
        sandbox::run(project.command("/bin/sh").args(["-c", command]).env("PATH", path), &edit.to_string()).exits(0)
    };
    let without = with_path(&project.home);
    assert_eq!(without.stdout + &without.stderr, "");
    with_path(std::path::Path::new(GUARD).parent().unwrap()).says("\"deny\"");
    project.guard(&["doctor"]).says("last fired");
}

#[test]
fn copilot_shows_a_background_run_by_reading_its_shell() {
    let project = Sandbox::repository(&crate::agent::CALC);
    let send = |tool: &str, input: Value, result: &str| {
        let payload = json!({"sessionId": "s", "cwd": project.root, "toolName": tool, "toolArgs": input, "toolResult": {"textResultForLlm": result}});
        project.guard_with_input(&["hook", "--client", "copilot"], &payload.to_string()).exits(0);
    };
    let before = json!({"sessionId": "s", "cwd": project.root, "toolName": "bash", "toolArgs": {"command": "pytest"}});
    project.guard_with_input(&["hook", "--client", "copilot"], &before.to_string()).exits(0);
    send("bash", json!({"command": "pytest"}), "<command started in background with shellId: 3>");
    project.guard_with_input(&["claims", "-"], "Tests pass.").says("unknown[tests]");
    send("read_bash", json!({"shellId": "3"}), "1 failed in 0.1s\n<shellId: 3 completed with exit code 1>");
    project.guard_with_input(&["claims", "-"], "Tests pass.").says("contradicted[tests]");
}
