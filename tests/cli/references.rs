//! `unknown-reference` at each door. What is a wrong reference is in `tests/cases/references`.

use serde_json::json;

use crate::sandbox::{Sandbox, findings};

fn shop() -> Sandbox {
    Sandbox::repository(&[
        ("AGENTS.md", "Prices are in `src/cart.py`. See [the guide](docs/guide.md).\n"),
        ("docs/guide.md", "# Guide\n\nRun `npm run test`.\n"),
        ("package.json", r#"{"scripts": {"test": "node --test"}}"#),
        ("src/cart.py", "def total():\n    return 0\n"),
    ])
}

fn hook(sandbox: &Sandbox, mut event: serde_json::Value) -> String {
    (event["session_id"], event["cwd"]) = ("one".into(), json!(sandbox.root));
    sandbox.guard_with_input(&["hook"], &event.to_string()).exits(0).stdout
}

#[test]
fn a_finding_says_where_its_target_has_moved() {
    let sandbox = shop();
    sandbox.git(&["mv", "src", "shop"]);
    sandbox.git(&["mv", "docs/guide.md", "docs/manual.md"]);
    let report = sandbox.json(&["gate"]);
    let meant: Vec<_> = report["findings"].as_array().unwrap().iter().map(|it| &it["suggestions"]).collect();
    assert_eq!(meant, [&json!(["shop/cart.py"]), &json!(["docs/manual.md"])]);
    sandbox.guard(&["gate", "--strict"]).exits(1);
    sandbox.guard(&["receipt", "Move", "--print", "markdown"]).says("unknown-reference: there is no 'src/cart.py'");
}

#[test]
fn the_hook_tells_of_an_added_reference_at_once_and_of_a_broken_one_at_the_end() {
    let sandbox = shop();
    hook(&sandbox, json!({"hook_event_name": "UserPromptSubmit", "prompt": "Tidy up"}));
    let edit = json!({"file_path": "docs/guide.md", "old_string": "run test", "new_string": "run tset"});
    let note = hook(&sandbox, json!({"hook_event_name": "PreToolUse", "tool_name": "Edit", "tool_input": edit}));
    assert!(note.contains("no script `tset`") && note.contains("did you mean `test`?"), "{note}");

    let command =
        |event| json!({"hook_event_name": event, "tool_name": "Bash", "tool_input": {"command": "rm src/cart.py"}});
    hook(&sandbox, command("PreToolUse"));
    sandbox.remove("src/cart.py");
    let told = hook(&sandbox, command("PostToolUse"))
        + &hook(&sandbox, json!({"hook_event_name": "Stop", "last_assistant_message": "Removed it."}));
    assert!(told.contains("AGENTS.md:1") && told.contains("there is no `src/cart.py`"), "{told}");
}

#[test]
fn a_document_reads_the_same_however_it_was_saved() {
    let sandbox = shop();
    let text = b"\xef\xbb\xbf# Caf\xe9\r\n\r\n[a](<\xe8\xaa\xaa \xe6\x98\x8e.md#usage>)\r\n\r\n```sh\r\nnpm run \\\r\n  tset\r\n```\r\n";
    sandbox.write("docs/說 明.md", "## Usage\r\n");
    sandbox.write("docs/a b.md", text);
    assert_eq!(findings(&sandbox.json(&["verify", "docs/a b.md"])), ["docs/a b.md:7 warning unknown-reference tset"]);
}

#[test]
fn a_false_alarm_can_be_dismissed() {
    let sandbox = shop();
    sandbox.write("README.md", "[a](a.md)\n\n<!-- guard: ignore[unknown-reference] -->\n[b](b.md)\n");
    sandbox.guard(&["suppress", "a.md"]).exits(0);
    let report = sandbox.json(&["verify", "README.md"]);
    assert_eq!((findings(&report).len(), report["suppressed"].as_array().unwrap().len()), (0, 2));
}

#[test]
fn what_is_not_read_is_said() {
    let sandbox = shop();
    sandbox.write(".github/workflows/ci.yml", "jobs: [\n");
    sandbox.guard(&["gate"]).says("its references, since it does not parse");
    sandbox.write("CHANGELOG.md", "[a](a.md)\n");
    sandbox.guard(&["verify", "CHANGELOG.md"]).exits(0).says("names what need not exist");
}
