//! Which change the gate judges, and the ways to make it quieter.

use serde_json::{Value, json};

use crate::sandbox::{GUARD, Sandbox, findings, run};

const CLEAN: &str = "def total(prices):\n    return sum(prices)\n";
const BROKEN: &str = "def total(prices):\n    return summ(prices)\n";
const FAULT: [&str; 1] = ["app.py:2 error undefined-name summ"];

fn gate(project: &Sandbox, flags: &[&str]) -> Vec<String> {
    findings(&project.json(&[&["gate"], flags].concat()))
}

/// A branch off `main` whose one commit breaks `app.py`.
fn broken_branch() -> Sandbox {
    let project = Sandbox::repository(&[("app.py", CLEAN)]);
    project.git(&["switch", "-qc", "work"]);
    project.write("app.py", BROKEN);
    project.commit("break it");
    project
}

#[test]
fn the_default_base_is_where_the_branch_left_the_default_branch() {
    let project = broken_branch();
    project.git(&["switch", "-q", "main"]);
    project.write("later.md", "Trust me.\n");
    project.commit("main moves on");
    project.git(&["switch", "-q", "work"]);
    project.guard(&["gate"]).exits(1).says("since main").says("return summ(prices)").says("did you mean `sum`");
    assert_eq!(gate(&project, &[]), FAULT);
    project.guard(&["gate", "--base", "HEAD"]).exits(0).says("nothing was checked");
    project.guard(&["gate", "--base", "nowhere"]).exits(2).says("`nowhere` is no commit");
}

#[test]
fn an_old_finding_stays_old_when_its_file_moves() {
    let old = format!("{BROKEN}# TODO: tax\n");
    let project = Sandbox::repository(&[("app.py", &old), (".gitignore", "out/\n")]);
    project.remove("app.py");
    project.write("lib/价格 cart.py", format!("\u{feff}import os\r\n{}", old.replace('\n', "\r\n")));
    project.write("out/ignored.py", BROKEN);
    assert_eq!(gate(&project, &[]), [""; 0]);
    assert_eq!(gate(&project, &["--all"]).len(), 2);
}

#[test]
fn staged_judges_the_index_and_not_the_disk() {
    let project = Sandbox::repository(&[("app.py", CLEAN)]);
    project.write("app.py", BROKEN);
    project.git(&["add", "app.py"]);
    project.write("app.py", CLEAN);
    assert_eq!(gate(&project, &["--staged"]), FAULT);
    run(project.command(GUARD).args(["gate", "--staged"]).env("GUARD_SKIP", "1"), "").exits(0).says("GUARD_SKIP");
    assert!(project.read(".guard/audit.jsonl").contains("GUARD_SKIP"));
}

#[test]
fn every_file_is_judged_outside_git_and_before_the_first_commit() {
    let project = Sandbox::plain(&[("app.py", BROKEN)]);
    assert_eq!(gate(&project, &[]), FAULT);
    project.guard(&["gate", "--staged"]).exits(2).says("not in a git checkout");
    project.git(&["init", "-q"]);
    assert_eq!(gate(&project, &[]), FAULT);
    project.git(&["add", "app.py"]);
    assert_eq!(gate(&project, &["--staged"]), FAULT);
}

#[test]
fn a_folder_of_a_monorepo_and_a_worktree_are_projects() {
    let project = Sandbox::repository(&[("api/app.py", CLEAN), ("web/app.py", CLEAN)]);
    project.git(&["worktree", "add", "-q", "../second", "-b", "second"]);
    ["api/app.py", "web/app.py", "../second/api/app.py"].iter().for_each(|path| project.write(path, BROKEN));
    assert_eq!(gate(&project, &["--root", "api"]), FAULT);
    assert_eq!(gate(&project, &["--root", "../second/api"]), FAULT);
}

#[test]
fn a_changed_submodule_is_named_and_can_be_judged() {
    let library = Sandbox::repository(&[("app.py", CLEAN)]);
    let project = Sandbox::repository(&[]);
    project.git(&["-c", "protocol.file.allow=always", "submodule", "add", "-q", library.root.to_str().unwrap(), "lib"]);
    project.commit("add it");
    project.write("lib/app.py", BROKEN);
    project.guard(&["gate"]).says("not checked: lib");
    assert_eq!(gate(&project, &["--root", "lib"]), FAULT);
}

#[test]
fn a_shallow_clone_with_no_base_is_refused_with_the_cure() {
    let origin = broken_branch();
    let clone = Sandbox::plain(&[]);
    clone.git(&[
        "clone",
        "-q",
        "--depth",
        "1",
        "--no-single-branch",
        &format!("file://{}", origin.root.display()),
        ".",
    ]);
    clone.guard(&["gate", "--base", "origin/main"]).exits(2).says("git fetch --unshallow");
    run(clone.command(GUARD).arg("gate").env("CI", "true").env("GITHUB_BASE_REF", "main"), "").exits(2).says("shallow");
    clone.git(&["fetch", "-q", "--unshallow"]);
    run(clone.command(GUARD).arg("gate").env("CI", "true").env("GITHUB_BASE_REF", "main"), "").exits(1).says("summ");
}

#[test]
fn in_ci_a_push_is_judged_from_the_commit_before_it() {
    let project = broken_branch();
    let event = project.home.join("event.json");
    let push = |before: &str| {
        std::fs::write(&event, json!({"before": before}).to_string()).unwrap();
        run(project.command(GUARD).arg("gate").env("CI", "true").env("GITHUB_EVENT_PATH", &event), "")
    };
    push(&project.git(&["rev-parse", "main"])).exits(1).says("summ");
    push(&"0".repeat(40)).exits(2).says("--base");
}

#[test]
fn what_is_not_checked_is_said() {
    let project = Sandbox::repository(&[]);
    project.write("vendor/app.py", BROKEN);
    project.write("api.py", format!("# Code generated by a tool. DO NOT EDIT.\n{BROKEN}"));
    project.write("logo.png", b"\x89PNG\0\0");
    project.guard(&["gate"]).exits(0).says("api.py: generated").says("vendor/app.py: vendored");
    project.write("huge.js", "x;\n".repeat(6 << 20));
    project.guard(&["gate"]).exits(2).says("huge.js: larger than 16 MiB");
}

#[test]
fn warnings_fail_only_when_strict_and_json_has_agentseeds_fields() {
    let project = Sandbox::repository(&[]);
    project.write("app.py", "# TODO: tax\n");
    project.guard(&["gate"]).exits(0);
    project.guard(&["gate", "--strict"]).exits(1);
    project.write("app.py", BROKEN);
    let report = project.json(&["gate", "--no-baseline"]);
    assert_eq!((&report["verdict"], &report["checks"]["scan"]["status"]), (&json!("fail"), &json!("pass")));
    assert_eq!(report["checks"]["symbols"]["suspects"], json!({"app.py": ["summ"]}));
    assert_eq!(report["checks"]["coverage"]["changed_files"], json!(["app.py"]));
}

#[test]
fn suppressed_findings_stay_visible() {
    let code = "a = hosted()\nb = one()  # noqa: F821\nc = two()  # noqa: E501\n# guard: ignore[undefined-name] injected\nd = three()\n";
    let project = Sandbox::plain(&[
        ("app.py", code),
        ("app.ts", "// @ts-expect-error\nfour();\n"),
        ("README.md", "Production-ready.\n"),
    ]);
    project.guard(&["suppress", "hosted"]).exits(0).says("added");
    project.guard(&["suppress", "hosted"]).exits(0).says("already");
    project.guard(&["allow", "production ready"]).exits(0);
    let report = project.json(&["gate"]);
    assert_eq!(findings(&report), ["app.py:3 error undefined-name two"]);
    let causes: Vec<&Value> =
        report["suppressed"].as_array().unwrap().iter().map(|finding| &finding["suppressed_by"]).collect();
    assert_eq!(causes, ["extra_allowlist", "suppress_symbols", "noqa", "guard: ignore", "@ts-expect-error"]);
}

#[test]
fn config_sets_severities_and_ignores_paths_and_names_its_typos() {
    let config =
        r#"{"ignore": ["old/"], "severities": {"undefined-name": "warning", "stub_code": "error"}, "ignor": []}"#;
    let project = Sandbox::plain(&[
        ("guard.config.json", config),
        ("old/app.py", BROKEN),
        ("app.py", &format!("{BROKEN}# TODO: x\n")),
    ]);
    assert_eq!(gate(&project, &[]), ["app.py:2 warning undefined-name summ", "app.py:3 error stub-marker todo"]);
    project.guard(&["gate"]).says("did you mean `ignore`?");
}

#[test]
fn a_config_that_does_not_parse_is_left_alone() {
    let project = Sandbox::plain(&[("guard.config.json", "{\"ignore\": [")]);
    project.guard(&["suppress", "x"]).exits(2).says("guard.config.json");
    project.guard(&["gate"]).exits(2).says("cannot read the config");
    assert_eq!(project.read("guard.config.json"), "{\"ignore\": [");
}

#[test]
fn a_baseline_accepts_what_stood_and_not_one_more() {
    let project = Sandbox::repository(&[("app.py", BROKEN)]);
    project.guard(&["baseline", "update"]).exits(0).says("accepts 1 finding");
    project.commit("accept it");
    project.guard(&["gate", "--all"]).exits(0).says("1 suppressed finding");
    project.guard(&["gate", "--all", "--no-baseline"]).exits(1);
    project.write("app.py", format!("{BROKEN}def twice(prices):\n    return 2 * summ(prices)\n"));
    assert_eq!(gate(&project, &[]), ["app.py:4 error undefined-name summ"]);
    project.write("app.py", CLEAN);
    assert_eq!(project.json(&["baseline", "audit"])["mended"][0]["symbol"], "summ");
}

#[test]
fn a_change_cannot_excuse_itself_under_the_policy_of_its_base() {
    let excuses: [&dyn Fn(&Sandbox); 4] = [
        &|project| drop(project.guard(&["suppress", "summ"])),
        &|project| drop(project.guard(&["baseline", "update"])),
        &|project| {
            project.write("app.py", BROKEN.replace("summ(prices)", "summ(prices)  # guard: ignore[undefined-name]"))
        },
        &|project| project.write("app.py", format!("# @generated\n{BROKEN}")),
    ];
    for excuse in excuses {
        let project = broken_branch();
        excuse(&project);
        project.guard(&["gate"]).says("gate-loosened");
        let gate = project.guard(&["gate", "--policy-from", "main"]);
        gate.exits(1).says("gate-loosened").says("those of main, so a dismissal counts only once it is there");
    }
}

#[test]
fn every_rule_has_a_manual_and_the_config_schema_has_every_key() {
    let project = Sandbox::plain(&[]);
    let schema: Value = serde_json::from_str(include_str!("../../config/guard.config.schema.json")).unwrap();
    let names = schema["properties"]["severities"]["propertyNames"]["enum"].as_array().unwrap();
    for rule in project.json(&["rules"])["rules"].as_array().unwrap() {
        assert!(rule["summary"] != "" && rule["manual"] != "" && names.contains(&rule["id"]), "{rule}");
    }
    project.guard(&["rules", "test-skiped"]).exits(2).says("did you mean `test-skipped`?");
    let defaults = schema["properties"]
        .as_object()
        .unwrap()
        .iter()
        .filter_map(|(key, about)| Some((key.clone(), about.get("default")?.clone())));
    project.write("guard.config.json", Value::Object(defaults.collect()).to_string());
    assert_eq!(project.guard(&["rules"]).exits(0).stderr, "");
}
