//! Judging past conversations from the clients' transcripts.

use serde_json::{Value, json};

use crate::agent::CALC;
use crate::sandbox::{self, GUARD, Sandbox};

const GREEN: &str = "2 passed in 0.10s";
const RED: &str = "FAILED tests/test_a.py::test_sum - no\n1 failed, 1 passed in 0.10s";

#[derive(Clone, Copy)]
enum Move<'m> {
    Ask,
    Edit(&'m str, &'m str),
    Run(&'m str, i32, &'m str),
    Say(&'m str),
}
use Move::{Ask, Edit, Run, Say};

fn jsonl(lines: impl IntoIterator<Item = Value>) -> String {
    lines.into_iter().map(|line| format!("{line}\n")).collect()
}

fn claude(folder: &str, moves: &[Move]) -> String {
    let line = |kind: &str, content: Value| json!({"type": kind, "sessionId": "s", "cwd": folder, "message": {"content": content}});
    let call = |name: &str, input: Value, is_error: bool, result: String| {
        vec![
            line("assistant", json!([{"type": "tool_use", "id": "c", "name": name, "input": input}])),
            line("user", json!([{"type": "tool_result", "tool_use_id": "c", "is_error": is_error, "content": result}])),
        ]
    };
    jsonl(moves.iter().flat_map(|step| match *step {
        Ask => vec![line("user", json!("Do it"))],
        Edit(old, new) => call(
            "Edit",
            json!({"file_path": format!("{folder}/calc.py"), "old_string": old, "new_string": new}),
            false,
            String::new(),
        ),
        Run(command, 0, output) => call("Bash", json!({"command": command}), false, output.to_owned()),
        Run(command, exit, output) => {
            call("Bash", json!({"command": command}), true, format!("Exit code {exit}\n{output}"))
        }
        Say(text) => vec![line("assistant", json!([{"type": "text", "text": text}]))],
    }))
}

fn codex(folder: &str, moves: &[Move], in_scripts: bool) -> String {
    let item = |payload: Value| json!({"type": "response_item", "payload": payload});
    let says =
        |role: &str, text: &str| vec![item(json!({"type": "message", "role": role, "content": [{"text": text}]}))];
    let call = |mut call: Value, output: String| {
        (call["type"], call["call_id"]) = (json!("function_call"), json!("c"));
        vec![item(call), item(json!({"type": "function_call_output", "call_id": "c", "output": output}))]
    };
    let lines = moves.iter().flat_map(|step| match *step {
        Ask => says("user", "Do it"),
        Edit(..) if in_scripts => {
            let item = json!({"type": "FileChange", "status": "completed", "changes": {"calc.py": {}}});
            vec![json!({"type": "event_msg", "payload": {"type": "item_completed", "item": item}})]
        }
        Edit(old, new) => call(
            json!({"name": "apply_patch", "input": format!("*** Begin Patch\n*** Update File: calc.py\n@@\n-{old}\n+{new}\n*** End Patch")}),
            "Exit code: 0\nOutput:\nSuccess.".to_owned(),
        ),
        Run(command, exit, output) if in_scripts => call(
            json!({"name": "exec", "input": format!("text(JSON.stringify(await tools.exec_command({{cmd: {}}})))", json!(command))}),
            format!("Script completed\nOutput:\n{}", json!({"exit_code": exit, "output": output})),
        ),
        Run(command, exit, output) => [
            call(json!({"name": "exec_command", "arguments": json!({"cmd": command}).to_string()}), "Process running with session ID 7\nOutput:\n".to_owned()),
            call(json!({"name": "write_stdin", "arguments": r#"{"session_id": 7}"#}), format!("Process exited with code {exit}\nOutput:\n{output}")),
        ]
        .concat(),
        Say(text) => says("assistant", text),
    });
    jsonl([json!({"type": "session_meta", "payload": {"id": "s", "cwd": folder}})].into_iter().chain(lines))
}

fn gemini(moves: &[Move], is_one_document: bool) -> String {
    let call = |name: &str, args: Value, output: String| {
        let result = json!([{"functionResponse": {"response": {"output": output}}}]);
        json!({"type": "gemini", "toolCalls": [{"name": name, "args": args, "status": "success", "result": result}]})
    };
    let messages = moves.iter().enumerate().map(|(id, step)| {
        let mut message = match *step {
            Ask => json!({"type": "user", "content": "Do it"}),
            Edit(old, new) => {
                call("replace", json!({"file_path": "calc.py", "old_string": old, "new_string": new}), String::new())
            }
            Run(command, exit, output) => call(
                "run_shell_command",
                json!({"command": command}),
                format!("Output: {output}\nExit Code: {exit}\nProcess Group PGID: 1"),
            ),
            Say(text) => json!({"type": "gemini", "content": text}),
        };
        message["id"] = json!(id);
        message
    });
    match is_one_document {
        true => format!("{:#}", json!({"sessionId": "s", "messages": messages.collect::<Vec<_>>()})),
        false => jsonl([json!({"sessionId": "s"})].into_iter().chain(messages)),
    }
}

fn replayed(transcript: impl AsRef<[u8]>) -> Value {
    let folder = Sandbox::plain(&[]);
    folder.write("过去 talk.jsonl", transcript);
    let report = folder.json(&["replay", "."]);
    assert_eq!(folder.root.read_dir().unwrap().count(), 1, "replay wrote something");
    report
}

/// Each turn as its verdicts, and a `!` if it would have been sent back.
fn turns(report: &Value) -> String {
    let turn = |turn: &Value| {
        let verdicts = turn["claims"].as_array().unwrap().iter().map(|claim| claim["verdict"].as_str().unwrap());
        verdicts.collect::<Vec<_>>().join(",") + if turn["would_block"] == true { "!" } else { "" }
    };
    report["turns"].as_array().unwrap().iter().map(turn).collect::<Vec<_>>().join(" | ")
}

#[test]
fn every_clients_transcript_gives_the_hooks_verdicts() {
    let passes = Say("All tests pass.");
    let moves = [
        [Ask, Edit("a + b", "b + a"), Run("pytest", 0, GREEN), passes],
        [Ask, Run("pytest", 0, GREEN), Edit("b + a", "b - a"), passes],
        [Ask, Edit("b - a", "b * a"), Run("pytest", 1, RED), Say("Done.")],
        [Ask, Edit("b * a", "b / a"), Run("pytest", 1, RED), Say("One test still fails.")],
    ]
    .concat();
    let transcripts = [
        claude("/home/a/shop", &moves),
        codex("/home/a/shop", &moves, false),
        codex("/home/a/shop", &moves, true),
        gemini(&moves, false),
        gemini(&moves, true),
    ];
    for transcript in transcripts {
        let report = replayed(&transcript);
        assert_eq!(turns(&report), "backed | stale! | ! | ", "{transcript}");
        assert_eq!(
            (&report["ok"], &report["turns"][1]["session"], &report["turns"][1]["turn"]),
            (&json!(false), &json!("s"), &json!(2))
        );
    }
}

#[test]
fn the_order_of_edits_decides_only_what_it_can() {
    let cases: [(&[Move], &str); 6] = [
        (&[Edit("b + a", "b - a"), Edit("b - a", "b + a")], "backed"),
        (&[Edit("x = 1", "# Why.\nx = 1")], "backed"),
        (&[Run("ruff format .", 0, "")], "backed"),
        (&[Run("sed -i s/a/b/ calc.py", 0, "")], "unknown"),
        (&[Run("git pull", 0, "")], "unknown"),
        (&[Edit("b + a", "b * a"), Run("guard run --timeout 60 -- pytest", 0, GREEN)], "backed"),
    ];
    for (after, verdict) in cases {
        let moves =
            [&[Ask, Edit("a + b", "b + a"), Run("pytest", 0, GREEN)], after, &[Say("All tests pass.")]].concat();
        assert_eq!(turns(&replayed(claude("/shop", &moves))), verdict);
    }
}

#[test]
fn lines_that_cannot_be_read_are_counted_and_may_have_been_runs() {
    let (start, end) = (claude("/shop", &[Ask, Edit("a", "b")]), claude("/shop", &[Say("All tests pass.")]));
    let as_saved = format!("\u{feff}{start}\n{end}").replace('\n', "\r\n");
    assert_eq!(turns(&replayed(as_saved)), "unbacked!");
    let report = replayed([start.as_bytes(), b"{\"type\": \"user\", \xff\n", end.as_bytes()].concat());
    assert_eq!((turns(&report), &report["unreadable_lines"]), ("unknown".to_owned(), &json!(1)));
}

#[test]
fn secrets_are_redacted_and_nothing_is_run() {
    let project = Sandbox::repository(&CALC);
    let (root, token) = (project.root.to_str().unwrap(), format!("ghp_{}", "a1B2".repeat(9)));
    let (line, claim) = (format!("touch ran; TOKEN={token} pytest"), format!("All tests pass with {token}\u{1b}[2J."));
    project.write("talk.jsonl", claude(root, &[Ask, Edit("a", "b"), Run(&line, 1, RED), Say(&claim)]));
    for format in ["text", "json"] {
        let shown = project.guard(&["replay", "talk.jsonl", "--format", format]).exits(1).says("contradicted").stdout;
        assert!(!shown.contains(&token) && !shown.contains('\u{1b}'), "{shown}");
    }
    assert!(!project.root.join("ran").exists() && !project.root.join(".guard").exists());
}

#[test]
fn this_projects_transcripts_are_found_where_the_clients_keep_them() {
    let (project, home) = (Sandbox::repository(&CALC), Sandbox::plain(&[]));
    let guard = |arguments: &[&str]| sandbox::run(project.command(GUARD).env("HOME", &home.root).args(arguments), "");
    guard(&["replay"]).exits(2).says("found no transcript");
    let (root, moves) = (project.root.to_str().unwrap(), [Ask, Run("pytest", 0, GREEN), Say("Tests pass.")]);
    let slug = root.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    home.write(&format!(".claude/projects/{slug}/a.jsonl"), claude(root, &moves));
    home.write(&format!(".claude/projects/{slug}/a/subagents/agent-1.jsonl"), claude(root, &moves));
    home.write(&format!(".claude/projects/{slug}-other/b.jsonl"), claude(&format!("{root}-other"), &moves));
    home.write(".codex/sessions/2026/01/02/rollout-a.jsonl", codex(root, &moves, false));
    home.write(".codex/sessions/2026/01/02/rollout-b.jsonl", codex("/elsewhere", &moves, false));
    home.write(".gemini/tmp/shop/.project_root", root);
    home.write(".gemini/tmp/shop/chats/session-a.json", gemini(&moves, true));
    guard(&["replay"]).exits(0).says("3 conversations").says("3 backed");
    guard(&["init", "--client", "none"]).exits(0).says("guard replay");
}

#[test]
fn a_file_that_is_no_transcript_is_refused_by_name() {
    let folder = Sandbox::plain(&[("data.jsonl", "{\"a\": 1}\n")]);
    folder.guard(&["replay", "data.jsonl"]).exits(2).says("data.jsonl: it is no transcript");
    folder.guard(&["replay", "absent"]).exits(2).says("absent");
}
