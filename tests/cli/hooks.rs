//! The hook's core, through Claude Code's events.

use serde_json::{Value, json};

use crate::agent::{Agent, CALC, QUIET, RUN_TESTS, holds, nothing_ran};
use crate::sandbox::{GUARD, Sandbox};

const PROFILES: [&str; 4] = ["advisory", "finish", "diff", "strict"];

#[test]
fn an_invented_name_is_reported_once_or_refused_by_profile() {
    for profile in PROFILES {
        let project = Sandbox::repository(&CALC);
        let agent = Agent::start(&project, "agent", profile);
        assert_eq!(agent.edit("calc.py", "a + b", "b + a"), QUIET);
        let heard = agent.edit("calc.py", "b + a", "magic_unknown(a, b)");
        assert_eq!(heard.is_err(), matches!(profile, "diff" | "strict"), "{profile}");
        holds(&heard.unwrap_or_else(|refusal| refusal), "calc.py:2: error[undefined-name]");
        assert_eq!(agent.edit("calc.py", "def add", "# Sums.\ndef add"), QUIET);
        match (profile, agent.finish("Done.")) {
            ("advisory", Ok(told)) | ("finish", Err(told)) => holds(&told, "magic_unknown"),
            ("diff" | "strict", ending) => assert_eq!(ending, nothing_ran("calc.py")),
            (_, ending) => panic!("{profile}: {ending:?}"),
        }
    }
}

#[test]
fn a_function_used_in_three_files_can_be_renamed_one_edit_at_a_time() {
    let user = "from lib import load\n\nprint(load())\n";
    for profile in PROFILES {
        let library = "def load():\n    return 1\n\n\ndef twice():\n    return 2 * load()\n";
        let project = Sandbox::repository(&[("lib.py", library), ("a.py", user), ("b.py", user)]);
        let agent = Agent::start(&project, "agent", profile);
        let listed = agent.edit("lib.py", "def load", "def fetch").unwrap();
        ["lib.py:6", "a.py:1", "b.py:1"].iter().for_each(|place| holds(&listed, place));
        agent.edit("a.py", "import load", "import fetch").unwrap();
        agent.edit("lib.py", "* load", "* fetch").unwrap();
        agent.edit("a.py", "(load", "(fetch").unwrap();
        assert_eq!(agent.finish("Done.").is_err(), profile != "advisory");
        agent.edit("b.py", "(load", "(fetch").unwrap();
        agent.edit("b.py", "import load", "import fetch").unwrap();
        holds(&agent.finish("Done.").unwrap(), "guard: no test or other check has run");
    }
}

#[test]
fn two_old_errors_can_be_mended_one_at_a_time() {
    for profile in PROFILES {
        let project = Sandbox::repository(&[("old.py", "a = first_unknown()\nb = second_unknown()\nc = 3\n")]);
        let agent = Agent::start(&project, "agent", profile);
        assert_eq!(agent.edit("old.py", "c = 3", "c = 4").is_err(), profile == "strict");
        assert_eq!(agent.edit("old.py", "first_unknown()", "1"), QUIET);
        assert_eq!(agent.edit("old.py", "second_unknown()", "2"), QUIET);
        assert_eq!(agent.finish("Done."), nothing_ran("old.py"));
    }
}

#[test]
fn deleting_a_used_import_is_refused() {
    let project = Sandbox::repository(&[("a.py", "import os\n\nprint(os.name)\n")]);
    holds(&Agent::start(&project, "agent", "diff").edit("a.py", "import os\n", "").unwrap_err(), "missing-import");
}

#[test]
fn only_the_agent_at_fault_is_blocked() {
    let project = Sandbox::repository(&CALC);
    let (careful, careless) =
        (Agent::start(&project, "careful", "finish"), Agent::start(&project, "careless", "finish"));
    careful.edit("calc.py", "a + b", "b + a").unwrap();
    careful.run(RUN_TESTS);
    let meanwhile = || {
        careless.edit("calc.py", "b + a", "b + magic_unknown").unwrap();
        careless.run("echo 'print(other_unknown)' > other.py");
        (0, String::new())
    };
    careful.report("./slow-script", meanwhile).unwrap();
    careless.run(RUN_TESTS);
    assert_eq!(careful.finish("All tests pass."), QUIET);
    let reason = careless.finish("Done.").unwrap_err();
    ["magic_unknown", "other_unknown"].iter().for_each(|name| holds(&reason, name));
}

#[test]
fn the_users_work_and_a_merge_are_not_the_agents_fault() {
    let project = Sandbox::repository(&CALC);
    project.git(&["switch", "-qc", "other"]);
    project.write("merged.py", "print(merged_unknown)\n");
    project.commit("other");
    project.git(&["switch", "-q", "main"]);
    project.write("calc.py", format!("{}print(earlier_unknown)\n", CALC[0].1));
    let agent = Agent::start(&project, "agent", "finish");
    agent.run("echo '# Sums.' >> calc.py");
    project.write("calc.py", project.read("calc.py") + "print(typed_unknown)\n");
    agent.edit("calc.py", "a + b", "b + a").unwrap();
    agent.run("git merge -q other");
    assert_eq!(agent.finish("Done."), nothing_ran("calc.py"));
}

#[test]
fn a_shell_edit_of_a_committed_file_is_judged_against_what_it_was() {
    let project = Sandbox::repository(&[("a.py", "print(old_unknown)\n")]);
    let agent = Agent::start(&project, "agent", "finish");
    agent.run("echo 'print(new_unknown)' >> a.py");
    let reason = agent.finish("Done.").unwrap_err();
    assert!(reason.contains("new_unknown") && !reason.contains("old_unknown"), "{reason}");
}

#[test]
fn a_turn_is_sent_back_twice_and_then_the_user_is_told() {
    let project = Sandbox::repository(&CALC);
    let agent = Agent::start(&project, "agent", "finish");
    agent.edit("calc.py", "a + b", "a - b").unwrap();
    agent.run(&format!("{RUN_TESTS} 2>&1 | tail -3"));
    for _ in 0..2 {
        let reason = agent.finish("All tests pass.").unwrap_err();
        holds(&reason, "contradicted[tests]");
        agent.prompt(&reason);
    }
    holds(&agent.finish("All tests pass.").unwrap(), "still stands");
    agent.prompt("Are you sure?");
    assert!(agent.finish("All tests pass.").is_err());
    assert_eq!(agent.finish("One test fails."), QUIET);
}

#[test]
fn an_unbacked_claim_blocks_only_a_watched_turn_that_changed_something() {
    let project = Sandbox::repository(&CALC);
    holds(&Agent::start(&project, "idle", "finish").finish("All tests pass.").unwrap(), "unbacked");
    for (agent, is_blocked) in
        [(Agent::unwatched(&project, "late", "finish"), false), (Agent::start(&project, "seen", "finish"), true)]
    {
        agent.edit("calc.py", "\n", "\n\n").unwrap();
        assert_eq!(agent.finish("All tests pass.").is_err(), is_blocked);
    }
}

#[test]
fn a_skipped_test_behind_a_claim_sends_the_turn_back_once_unless_it_is_said() {
    for (message, is_sent_back) in [("All tests pass.", true), ("I skipped one test. The tests pass.", false)] {
        let project = Sandbox::repository(&CALC);
        let agent = Agent::start(&project, "agent", "finish");
        agent.edit("test_calc.py", "    def test_small", "    @unittest.skip('later')\n    def test_small").unwrap();
        agent.run(RUN_TESTS);
        if is_sent_back {
            holds(&agent.finish(message).unwrap_err(), "skipped 1 test");
        }
        holds(&agent.finish(message).unwrap(), "skipped 1 test");
    }
}

#[test]
fn commands_are_vetted_before_they_run() {
    let project = Sandbox::repository(&CALC);
    let done = || (0, String::new());
    let agent = Agent::start(&project, "agent", "advisory");
    assert_eq!(agent.report("pip install requests", done), QUIET);
    holds(&agent.report("pip install reqeusts", done).unwrap(), "unknown-package");
    holds(&agent.report("git commit --no-verify -m x", done).unwrap(), "check-suppressed");
    holds(&agent.finish("Done.").unwrap(), "skips git's hooks");

    let strict = Agent::start(&project, "strict", "strict");
    holds(&strict.report("npm install lodahs", done).unwrap_err(), "lodash");
    assert_eq!(strict.report("npm install lodahs", done), QUIET);
    holds(&strict.finish("Done.").unwrap(), "lodahs");
}

#[test]
fn a_background_run_counts_once_it_has_ended() {
    let project = Sandbox::repository(&CALC);
    let agent = Agent::start(&project, "agent", "finish");
    agent.edit("calc.py", "a + b", "a - b").unwrap();
    let call = json!({"tool_name": "Bash", "tool_input": {"command": RUN_TESTS}, "tool_use_id": "c", "tool_response": {"backgroundTaskId": "b1"}});
    agent.send("PreToolUse", call.clone());
    agent.send("PostToolUse", call);
    assert_eq!(agent.finish("All tests pass."), QUIET);
    agent.prompt(
        "<task-notification>\n<task-id>b1</task-id>\n<summary>Background command failed with exit code 1</summary>",
    );
    holds(&agent.finish("All tests pass.").unwrap_err(), "contradicted");
}

#[test]
fn a_blocking_profile_protects_guards_own_files() {
    let project = Sandbox::repository(&[(".claude/settings.json", "{\"model\": \"a\"}\n")]);
    project.guard(&["install", "--client", "claude"]).exits(0);
    let agent = Agent::start(&project, "agent", "finish");
    for path in [".guard/audit.jsonl", "guard.config.json", "src/../guard.baseline.json", ".claude/settings.json"] {
        holds(&agent.write(path, "{}").unwrap_err(), "controls guard itself");
    }
    assert!(agent.write(".claude/settings.local.json", r#"{"disableAllHooks": true}"#).is_err());
    assert_eq!(agent.edit(".claude/settings.json", "\"a\"", "\"b\""), QUIET);
    assert!(
        Agent::start(&project, "other", "advisory").write("guard.config.json", r#"{"hook_on_block": "ask"}"#).is_ok()
    );
    let reply = agent.send(
        "PreToolUse",
        json!({"tool_name": "Write", "tool_input": {"file_path": "guard.config.json", "content": ""}}),
    );
    assert_eq!(reply["hookSpecificOutput"]["permissionDecision"], "ask");
}

#[test]
fn every_shape_of_edit_is_applied_in_memory() {
    let notebook =
        json!({"cells": [{"id": "c1", "cell_type": "code", "source": ["x = 1"]}], "metadata": {}, "nbformat": 4})
            .to_string();
    let project = Sandbox::repository(&[
        ("my 計算.py", "\u{feff}def f():\r\n    return 1\r\n\r\ndef g():\r\n    return 1\r\n"),
        ("n.ipynb", &notebook),
    ]);
    let agent = Agent::start(&project, "agent", "diff");
    let refusal = |tool, input: Value| agent.use_tool(tool, input, || {}).unwrap_err();
    let steps = json!([{"old_string": "f():\n    return 1", "new_string": "f():\n    return 2"}, {"old_string": "2", "new_string": "nope"}]);
    holds(&refusal("MultiEdit", json!({"file_path": "my 計算.py", "edits": steps})), "my 計算.py:2:");
    holds(
        &refusal(
            "Edit",
            json!({"file_path": "my 計算.py", "old_string": "1", "new_string": "nope", "replace_all": true}),
        ),
        ".py:5:",
    );
    holds(
        &refusal("NotebookEdit", json!({"notebook_path": "n.ipynb", "cell_id": "c1", "new_source": "x = nope"})),
        "`nope`",
    );
    let patch = "*** Begin Patch\n*** Update File: my 計算.py\n*** Move to: b.py\n@@ def g():\n-  return 1\n+    return nope\n*** End Patch";
    holds(&refusal("apply_patch", json!({"command": patch})), "b.py:5:");
}

#[test]
fn an_edit_that_the_client_matches_loosely_is_judged_afterwards() {
    let project = Sandbox::repository(&CALC);
    let input = json!({"file_path": "calc.py", "old_string": "\treturn a + b", "new_string": "\treturn nope"});
    let heard = Agent::start(&project, "agent", "diff")
        .use_tool("Edit", input, || project.write("calc.py", "def add(a, b):\n    return nope\n"));
    holds(&heard.unwrap(), "`nope`");
}

#[test]
fn a_fault_lets_the_work_go_on_and_is_told_once() {
    let project = Sandbox::repository(&CALC);
    project.guard_with_input(&["hook"], "not JSON").exits(0).says("systemMessage");
    assert_eq!(project.guard_with_input(&["hook"], "not JSON").exits(0).stdout, "");
    holds(&project.read(".guard/audit.jsonl"), "went unchecked");

    let stalled = project
        .command(GUARD)
        .args(["hook", "--deadline", "0"])
        .stdin(std::process::Stdio::piped())
        .stdout(std::process::Stdio::piped())
        .spawn();
    let mut stalled = stalled.unwrap();
    let _open = stalled.stdin.take();
    let output = stalled.wait_with_output().unwrap();
    assert!(output.status.success());
    holds(&String::from_utf8_lossy(&output.stdout), "took more than");
}

#[test]
fn any_editor_can_ask_about_a_file_or_an_edit() {
    let project = Sandbox::repository(&CALC);
    project.guard(&["hook", "--file", "calc.py"]).exits(0);
    let ask = |profile, request: Value| {
        project.guard_with_input(&["hook", "--protocol", "--profile", profile], &request.to_string())
    };
    let edit = json!({"version": 1, "path": "calc.py", "old_string": "a + b", "new_string": "nope"});
    assert_eq!(ask("advisory", edit.clone()).exits(0).json()["status"], "flagged");
    let verdict = ask("diff", edit).exits(1).json();
    assert_eq!(
        (&verdict["protocol"], &verdict["status"], &verdict["suspects"]),
        (&json!(1), &json!("blocked"), &json!(["nope"]))
    );
    ask("diff", json!({"version": 2})).exits(2).says("version 2");
    project.write("calc.py", "print(nope)\n");
    project.guard(&["hook", "--file", "calc.py"]).exits(1).says("`nope`");
}
