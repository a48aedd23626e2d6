//! What differs between systems: line ends, the spelling of paths, shells, and ending a process.
//!
//! These need only git, so that they run on Windows and under Wine too.

use serde_json::{Value, json};

use crate::sandbox::{self, GUARD, Sandbox, findings};

const CART: &str = "def total(prices):\n    return sum(prices)\n";

/// A checkout as Git for Windows makes it: LF in the repository, CRLF on disk.
fn checkout() -> Sandbox {
    let project = Sandbox::repository(&[("my shop/cart.py", CART), ("README.md", "See `my shop/cart.py`.\n")]);
    project.git(&["config", "core.autocrlf", "true"]);
    project.remove("my shop/cart.py");
    project.git(&["checkout", "--", "."]);
    assert!(project.read("my shop/cart.py").contains("\r\n"));
    project
}

fn hook(project: &Sandbox, event: &str, mut payload: Value) -> String {
    let common = json!({"session_id": "s", "cwd": project.root, "hook_event_name": event});
    payload.as_object_mut().unwrap().extend(common.as_object().unwrap().clone());
    project.guard_with_input(&["hook", "--profile", "diff"], &payload.to_string()).exits(0).stdout
}

#[test]
fn the_gate_judges_only_the_change_in_a_crlf_checkout() {
    let project = checkout();
    project.guard(&["gate"]).exits(0);
    let added = "import os\r\nprint(os.getcwdd())\r\n";
    project.write("my shop/cart.py", project.read("my shop/cart.py") + added);
    let expected = ["my shop/cart.py:4 error unknown-member getcwdd"];
    assert_eq!(findings(&project.json(&["gate"])), expected);
    let native = project.root.join("my shop").join("cart.py");
    assert_eq!(findings(&project.json(&["verify", native.to_str().unwrap()])), expected);
    project.git(&["add", "-A"]);
    assert_eq!(findings(&project.json(&["gate", "--staged"])), expected);
}

#[test]
fn imports_and_the_standard_tables_are_read() {
    let project = Sandbox::repository(&[
        ("web/lib/cart.ts", "export const total = 1;\r\n"),
        ("web/app.ts", "import { totl } from \"./lib/cart\";\r\nconsole.log(totl);\r\n"),
        ("shop/cart.py", CART),
        ("app.py", "from shop.cart import totl\r\n"),
        ("A.java", "class A { int f(String s) { return s.lenght() + s.length(); } }\r\n"),
        ("a.go", "package a\r\nimport \"strings\"\r\nvar A, B = strings.ToUpper(\"\"), strings.Uper(\"\")\r\n"),
    ]);
    let report = project.json(&["verify", "."]);
    let symbols: Vec<_> = report["findings"].as_array().unwrap().iter().map(|it| &it["symbol"]).collect();
    assert_eq!(symbols, ["lenght", "Uper", "totl", "totl"]);
}

#[test]
fn the_hook_takes_the_systems_paths_and_an_edit_with_other_line_ends() {
    let project = checkout();
    let native = project.root.join("my shop").join("cart.py").to_str().unwrap().to_owned();
    // VS Code writes the drive's letter in lower case, and other clients write slashes.
    let lowered = native[..1].to_lowercase() + &native[1..];
    for path in [native.replace('\\', "/"), lowered, native] {
        let edit = |new: &str| {
            let input = json!({"file_path": path, "old_string": "):\n    return sum(", "new_string": format!("):\n    return {new}(")});
            hook(&project, "PreToolUse", json!({"tool_name": "Edit", "tool_input": input}))
        };
        assert_eq!(edit("max"), "");
        let refusal = edit("summ");
        assert!(refusal.contains("\"deny\"") && refusal.contains("my shop/cart.py:2"), "{path}: {refusal}");
    }
}

#[test]
fn a_powershell_line_is_evidence() {
    for (output, verdict) in [("1 passed in 0.01s", ""), ("1 failed in 0.01s", "contradicted[tests]")] {
        let project = checkout();
        let line = r"$env:CI = '1'; & '.\.venv\Scripts\python.exe' -m pytest 2>&1 | Select-Object -Last 5";
        let ran =
            json!({"tool_name": "PowerShell", "tool_input": {"command": line}, "tool_response": {"stdout": output}});
        hook(&project, "PostToolUse", ran);
        let answer = hook(&project, "Stop", json!({"last_assistant_message": "All tests pass."}));
        assert!(answer.contains(verdict) && answer.is_empty() == verdict.is_empty(), "{answer}");
    }
}

#[test]
fn a_run_is_ended_at_its_time_limit_and_a_receipt_verifies() {
    let project = checkout();
    // A server that waits for its first client, and so never ends by itself.
    let server = dunce::canonicalize(GUARD).unwrap();
    let report = project.json(&["run", "--timeout", "1", "--", server.to_str().unwrap(), "mcp", "--http", "0"]);
    assert_eq!(report["timed_out"], true, "{report}");
    project.write("my shop/cart.py", project.read("my shop/cart.py").replace("sum", "max"));
    project.guard(&["run", "--", "git", "status"]).exits(0);
    let written = project.json(&["receipt", "a task"]);
    let verify = ["receipt", "--verify", written["path"].as_str().unwrap()];
    project.guard(&verify).exits(0);
    project.write("my shop/cart.py", CART);
    project.guard(&verify).exits(1);
}

#[test]
#[ignore = "needs pwsh"]
fn the_registered_commands_work_under_powershell() {
    let project = checkout();
    project.guard(&["install", "--client", "claude,copilot", "--profile", "diff", "--only", "hooks"]).exits(0);
    let input = json!({"file_path": "a.py", "content": "print(nope)\n"});
    let pwsh = which::which("pwsh").unwrap();
    for (file, pointer) in [
        (".claude/settings.json", "/hooks/PreToolUse/0/hooks/0/command"),
        (".github/hooks/guard.json", "/hooks/preToolUse/0/powershell"),
    ] {
        let edit =
            json!({"session_id": file, "hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": input});
        let settings: Value = serde_json::from_str(&project.read(file)).unwrap();
        let words = ["-NoProfile", "-Command", settings.pointer(pointer).unwrap().as_str().unwrap()];
        sandbox::run(project.with_guard(&pwsh).args(words), &edit.to_string()).exits(0).says("`nope`");
        let without = sandbox::run(project.command(&pwsh).args(words).env("PATH", "/usr/bin:/bin"), "{}").exits(0);
        assert_eq!(without.stdout + &without.stderr, "");
    }
}
