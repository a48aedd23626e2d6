//! AgentSeed's flags that no other test types.

use serde_json::json;

use crate::mcp_client::assert_has;
use crate::sandbox::Sandbox;

#[test]
fn verify_takes_inline_source_a_suppressed_name_and_a_config() {
    let project = Sandbox::repository(&[("other.json", r#"{"suppress_symbols": ["magic"]}"#)]);
    project.guard(&["verify", "magic(1)", "--language", "python"]).exits(1).says("`magic`");
    project.guard(&["verify", "magic(1)", "--suppress", "magic", "--engine", "builtin", "--strict"]).exits(0);
    project.guard(&["verify", "magic(1)", "--config", "other.json"]).exits(0);
    project.guard(&["verify", "missing.py"]).exits(2);
}

#[test]
fn sandbox_takes_a_folder() {
    let project = Sandbox::repository(&[("sub/only-here.txt", "")]);
    let listed = project.json(&["sandbox", "--cwd", "sub", "--timeout", "20", "--", "git", "ls-files"]);
    assert_has(&listed, json!({"/exit_code": 0, "/stdout": "only-here.txt\n"}));
}

#[test]
fn record_and_receipt_take_a_data_folder() {
    let project = Sandbox::repository(&[("a.py", "x = 1\n")]);
    let told = ["task", "--check", "pytest", "--file", "a.py", "--data-dir", "../data"];
    project.guard(&[&["record"], &told[..]].concat()).exits(0);
    assert!(project.read("../data/verification-log.jsonl").contains("pytest"));
    let receipt = project.json(&[&["receipt"], &told[..]].concat());
    assert!(receipt["path"].as_str().unwrap().contains("data/receipts/"), "{receipt}");
}

#[test]
fn hook_register_takes_a_settings_file() {
    let project = Sandbox::repository(&[]);
    project.guard(&["hook", "register", "--client", "claude", "--settings", "own.json"]).exits(0);
    assert!(project.read("own.json").contains("guard hook"));
    assert_eq!(project.git(&["status", "--porcelain"]), "?? own.json");
}
