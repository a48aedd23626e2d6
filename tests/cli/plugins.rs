//! The conformance linter, and making, packing and trying a plugin.

use std::path::Path;

use serde_json::{Value, json};

use crate::mcp_client::{assert_has, assert_mentions};
use crate::sandbox::{self, GUARD, Sandbox};

const OWN_ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn scaffolded() -> Sandbox {
    let project = Sandbox::repository(&[]);
    project.guard(&["plugin", "init", "project", "--dir", "..", "--description", "x"]).exits(2).says("left as it is");
    project.guard(&["plugin", "init", "notes.kit", "--description", "Notes: \"take\" them"]).exits(0);
    project
}

fn servers(servers: Value) -> String {
    json!({"$schema": "https://agent-plugins.org/schemas/1.0.0/mcp.schema.json", "mcpServers": servers}).to_string()
}

#[test]
#[cfg(unix)]
fn every_labelled_case_is_right() {
    for line in include_str!("../../benchmark/cases/plugins.jsonl").lines() {
        let (case, package): (Value, _) = (serde_json::from_str(line).unwrap(), Sandbox::plain(&[]));
        case["files"].as_object().unwrap().iter().for_each(|(path, text)| package.write(path, text.as_str().unwrap()));
        for (path, target) in case["symlinks"].as_object().into_iter().flatten() {
            std::fs::create_dir_all(package.root.join(path).parent().unwrap()).unwrap();
            std::os::unix::fs::symlink(target.as_str().unwrap(), package.root.join(path)).unwrap();
        }
        let report = package.json(&["plugin", "check"]);
        assert_eq!(report["ok"], case["ok"], "{}: {report}", case["id"]);
    }
}

#[test]
fn guard_itself_conforms_under_every_name_of_the_command() {
    let elsewhere = Sandbox::plain(&[]);
    for command in [&["plugin", "check"][..], &["plugin", "validate"], &["check", "--ci"]] {
        elsewhere.guard(&[command, &[OWN_ROOT]].concat()).exits(0);
    }
    for manifest in ["plugin.json", ".claude-plugin/plugin.json", ".codex-plugin/plugin.json"] {
        let manifest: Value =
            serde_json::from_slice(&std::fs::read(Path::new(OWN_ROOT).join(manifest)).unwrap()).unwrap();
        assert_eq!(manifest["version"], env!("CARGO_PKG_VERSION"));
    }
}

#[test]
fn a_breach_has_its_section_place_effect_and_fix_and_never_the_secret() {
    let project = scaffolded();
    project.guard(&["plugin", "check", "notes.kit", "--strict"]).exits(0);
    let env = json!({"DB_PASSWORD": "hunter2hunter2", "MAX_TOKENS": "4096", "TOKEN_FILE": "./Token1.txt", "AUTH_MODE": "oauth2-pkce"});
    project.write("notes.kit/mcp.json", servers(json!({"db": {"type": "stdio", "command": "node db.js", "env": env}})));
    let outcome = project.guard(&["plugin", "check", "notes.kit"]).exits(1).says("notes.kit/mcp.json:1:");
    let outcome = outcome
        .says("§7.2.1")
        .says("skips this server")
        .says("move the arguments")
        .says("DB_PASSWORD")
        .says("2 errors");
    assert!(!outcome.stdout.contains("hunter2"));
}

#[test]
fn the_gate_lints_what_a_change_adds_to_a_package_and_no_other_manifest() {
    let foreign = Sandbox::repository(&[]);
    foreign.write("plugin.json", r#"{"id": "a-grafana-panel", "type": "panel"}"#);
    foreign.guard(&["gate"]).exits(0);
    foreign.guard(&["gate", "--require-conformance"]).exits(1).says("`$schema` is missing");

    let manifest =
        r#"{"$schema": "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json", "name": "a", "old": 1}"#;
    let package = Sandbox::repository(&[("plugin.json", manifest)]);
    package.write("skills/one/SKILL.md", "---\nname: one\ndescription: d\n---\n");
    package.guard(&["gate"]).exits(0);
    package.guard(&["gate", "--all"]).exits(1).says("`old`");
    package.write("skills/one/SKILL.md", "---\nname: two\ndescription: d\n---\n");
    assert_has(&package.json(&["gate"]), json!({"/checks/conformance/status": "fail", "/findings/0/line": 2}));
}

#[test]
fn packing_is_reproducible_and_leaves_state_and_secrets_out() {
    let project = scaffolded();
    let first = project.json(&["plugin", "pack", "notes.kit", "--out", "notes.kit"]);
    project.write("notes.kit/plugin.json", project.read("notes.kit/plugin.json"));
    project.write("notes.kit/.guard/audit.jsonl", "{}");
    project.write("notes.kit/.env", "A=1");
    project.write("notes.kit/notes.txt", format!("use ghp_{}", "a1B2".repeat(9)));
    let second = project.json(&["plugin", "pack", "notes.kit", "--out", "dist"]);
    assert_has(
        &second,
        json!({"/sha256": first["sha256"], "/files": 3, "/left_out/0/path": ".env", "/left_out/1/path": "notes.txt"}),
    );
    let digest = "import hashlib, sys; print(hashlib.sha256(open(sys.argv[1], 'rb').read()).hexdigest())";
    let measured = sandbox::run(project.command("python3").args(["-c", digest, "dist/notes.kit-0.1.0.zip"]), "");
    assert_eq!(
        project.read("dist/notes.kit-0.1.0.zip.sha256"),
        format!("{}  notes.kit-0.1.0.zip\n", measured.stdout.trim())
    );
    sandbox::run(project.command("python3").args(["-m", "zipfile", "-e", "dist/notes.kit-0.1.0.zip", "unpacked"]), "")
        .exits(0);
    project.guard(&["plugin", "check", "unpacked"]).exits(0).says("3 files checked");
    project.write("notes.kit/mcp.json", servers(json!({"own": {"type": "stdio", "command": "./build/server"}})));
    project.write("notes.kit/build/server", "");
    project.write("notes.kit/.gitignore", "build/\n");
    project.guard(&["plugin", "pack", "notes.kit"]).exits(2).says("build/server, which is left out");
    project.write("notes.kit/plugin.json", "{}");
    project.guard(&["plugin", "pack", "notes.kit"]).exits(1);
}

#[test]
fn doctor_starts_the_servers() {
    let project = scaffolded();
    std::fs::copy(Path::new(OWN_ROOT).join("mcp.json"), project.root.join("notes.kit/mcp.json")).unwrap();
    let mut doctor = project.command(GUARD);
    doctor.args(["plugin", "doctor", "notes.kit"]).env("PATH", Path::new(GUARD).parent().unwrap());
    sandbox::run(&mut doctor, "").exits(0).says("server guard has 12 tools").says("finish_task");
    let broken = json!({"type": "stdio", "command": "python3", "args": ["-c", "import sys; sys.exit(sys.argv[1])", "${PLUGIN_ROOT}"]});
    project.write("notes.kit/mcp.json", servers(json!({"broken": broken})));
    let found = project.json(&["plugin", "doctor", "notes.kit"]);
    assert_eq!(found["ok"], false);
    assert_mentions(&found["servers"][0]["error"], "project/notes.kit");
}
