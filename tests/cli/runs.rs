//! `guard run` and `guard sandbox`.

use serde_json::json;

use crate::agent::holds;
use crate::sandbox::{self, GUARD, Sandbox};

#[test]
fn output_is_passed_on_and_expectations_decide() {
    let project = Sandbox::plain(&[]);
    assert_eq!(project.guard(&["run", "--", "echo", "$HOME; ls"]).exits(0).stdout, "$HOME; ls\n");
    project.guard(&["run", "--", "sh", "-c", "exit 3"]).exits(1).says("exit 3");
    project.guard(&["sandbox", "--", "sh", "-c", "exit 3"]).exits(3);
    project.guard(&["run", "--expect-exit", "3", "--", "sh", "-c", "exit 3"]).exits(0);
    project.guard(&["run", "--expect-output", "there", "--", "echo", "hello"]).exits(1).says("the output lacks");
    project.guard(&["run", "--", "no-such-program"]).exits(2).says("on PATH");
    assert_eq!(project.json(&["sandbox", "--", "no-such-program"])["exit_code"], -2);
}

#[test]
fn a_child_that_ignores_signals_dies_with_its_children() {
    let project = Sandbox::plain(&[]);
    let script = "trap '' TERM INT; sleep 600 & echo $! > pid; wait";
    let report = project.json(&["run", "--timeout", "1", "--", "sh", "-c", script]);
    assert_eq!((&report["ok"], &report["timed_out"], &report["exit_code"]), (&json!(false), &json!(true), &json!(-1)));
    let state = std::fs::read_to_string(format!("/proc/{}/stat", project.read("pid").trim())).unwrap_or_default();
    assert!(state.is_empty() || state.contains(") Z "), "{state}");
}

#[test]
fn a_flood_is_cut_to_its_ends_and_still_searched() {
    let project = Sandbox::plain(&[]);
    let script = "echo first; yes | head -c 20000000; echo needle; yes | head -c 20000000; echo last";
    let report = project.json(&["run", "--expect-output", "needle", "--", "sh", "-c", script]);
    assert_eq!(report["ok"], true);
    assert!(report["stdout"].as_str().is_some_and(|output| output.len() <= 8000 && output.ends_with("last\n")));
    let log = project.read(".guard/audit.jsonl");
    assert!(log.len() < 10_000 && log.contains("\"first\\ny"), "{log:.500}");
    assert_eq!(project.json(&["run", "--timeout", "1", "--", "yes"])["timed_out"], true);
}

#[test]
fn the_memory_limit_holds() {
    let project = Sandbox::plain(&[]);
    project
        .guard(&["run", "--memory", "64", "--", "python3", "-c", "bytearray(200 << 20)"])
        .exits(1)
        .says("MemoryError");
}

#[test]
fn the_allowlist_and_scrubbing_are_honoured() {
    let project =
        Sandbox::plain(&[("guard.config.json", r#"{"sandbox_allowed_prefixes": ["env"], "sandbox_env": "scrub"}"#)]);
    project.guard(&["run", "--", "sh", "-c", "touch made"]).exits(2).says("sandbox_allowed_prefixes");
    assert!(!project.root.join("made").exists());
    let seen = sandbox::run(
        project.command(GUARD).env("MY_API_KEY", "abcdefgh12").env("KEYBOARD", "dvorak").args(["run", "env"]),
        "",
    )
    .exits(0);
    assert!(seen.stdout.contains("KEYBOARD=dvorak") && !seen.stdout.contains("MY_API_KEY"));
}

#[test]
fn secrets_are_not_stored() {
    let token = format!("ghp_{}", "a1".repeat(18));
    let printed = format!(
        "{token}\npostgres://me:hunter22@db/x\nAuthorization: Bearer abc.def.ghi\n\"password\": \"two words\"\nown-value-123\nplain words"
    );
    let project = Sandbox::plain(&[("printed", &printed), ("job.sh", "mkdir -p out; cat printed")]);
    let arguments = ["run", "--", "env", "DB_PASSWORD=swordfish", "sh", "job.sh", "--api-key", "k3yk3yk3y"];
    sandbox::run(project.command(GUARD).env("DEPLOY_TOKEN", "own-value-123").args(arguments), "").exits(0).says(&token);
    let log = project.read(".guard/audit.jsonl");
    holds(&log, "plain words");
    for secret in [&*token, "hunter22", "abc.def.ghi", "two words", "own-value-123", "swordfish", "k3yk3yk3y"] {
        assert!(!log.contains(secret), "{secret} in {log}");
    }
}
