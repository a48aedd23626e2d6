//! Under `--policy-from`, a change cannot excuse itself.

use crate::sandbox::{GUARD, Sandbox, findings, run, symlink};

const CODE: &str = "def first(x):\n    return x + 1\n\n\ndef second(x):\n    return x + 2\n";
const FIRM: &str = "{\n\"hook_profile\": \"strict\"\n}\n";
const LOOSE: &str = "{\n\"ignore\": [\"*\"]\n}\n";

fn judged(project: &Sandbox) -> Vec<String> {
    project.git(&["add", "-Af"]);
    findings(&project.json(&["gate", "--base", "HEAD", "--policy-from", "HEAD"]))
}

#[track_caller]
fn assert_loosened(project: &Sandbox, severity: &str) {
    let found = judged(project);
    assert!(found.iter().any(|finding| finding.contains(&format!(" {severity} gate-loosened "))), "{found:?}");
}

#[test]
fn code_cannot_move_out_of_judgement() {
    for path in ["vendor/a.py", "node_modules/a.py", "a_pb2.py", "old/a.py", "a.txt"] {
        let project = Sandbox::repository(&[("a.py", CODE), ("guard.config.json", r#"{"ignore": ["old/"]}"#)]);
        project.remove("a.py");
        project.write(path, CODE);
        assert_loosened(&project, "error");
    }
    let project = Sandbox::repository(&[("a.py", CODE)]);
    project.write("a.py", format!("# @generated\n{CODE}"));
    assert_loosened(&project, "error");
    project.remove("a.py");
    symlink("elsewhere", project.root.join("a.py")).unwrap();
    assert_loosened(&project, "error");
}

#[test]
fn code_may_move_between_places_that_are_judged() {
    let project = Sandbox::repository(&[("a.py", CODE), ("vendor/b.py", "x = 1\n")]);
    project.git(&["mv", "a.py", "c.py"]);
    project.git(&["mv", "vendor/b.py", "vendor/d.py"]);
    assert_eq!(judged(&project), [""; 0]);
}

#[test]
fn attributes_that_the_change_adds_hide_nothing() {
    let project = Sandbox::repository(&[("a.py", CODE)]);
    project.write(".gitattributes", "*.py linguist-generated\n");
    project.write("a.py", "print(invented)\n");
    let expected =
        [".gitattributes:1 warning gate-loosened linguist-generated", "a.py:1 error undefined-name invented"];
    assert_eq!(judged(&project), expected);
}

#[test]
fn the_config_in_force_counts_whatever_its_file() {
    let project = Sandbox::repository(&[("spare.json", LOOSE)]);
    project.git(&["mv", "spare.json", "guard.config.json"]);
    assert_loosened(&project, "warning");

    let project = Sandbox::repository(&[("guard.config.json", FIRM)]);
    project.git(&["mv", "guard.config.json", "spare.json"]);
    assert_loosened(&project, "warning");

    let project = Sandbox::repository(&[("agentseed.config.json", FIRM)]);
    project.write("guard.config.json", "{}");
    assert_loosened(&project, "warning");

    let project = Sandbox::repository(&[("firm.json", FIRM), ("loose.json", LOOSE)]);
    symlink("firm.json", project.root.join("guard.config.json")).unwrap();
    project.commit("linked");
    project.write("firm.json", "{}");
    assert_loosened(&project, "warning");
    project.write("firm.json", FIRM);
    project.remove("guard.config.json");
    symlink("loose.json", project.root.join("guard.config.json")).unwrap();
    assert_loosened(&project, "warning");
}

#[test]
fn a_baseline_cannot_arrive_by_a_rename() {
    let project =
        Sandbox::repository(&[("spare.json", r#"{"version": 1, "files": {"a.py": {"undefined-name|x": 1}}}"#)]);
    project.git(&["mv", "spare.json", "guard.baseline.json"]);
    assert_loosened(&project, "warning");
}

#[test]
fn an_old_mark_covers_only_its_old_line() {
    let old = "// @ts-ignore\nexport const a = legacy(1);\n";
    for new in [format!("{old}// @ts-ignore\nexport const b = invented(1);\n"), old.replace("legacy", "invented")] {
        let project = Sandbox::repository(&[("a.ts", old)]);
        project.write("a.ts", new);
        assert!(judged(&project).iter().any(|finding| finding.ends_with("error undefined-name invented")));
    }
    let project = Sandbox::repository(&[("a.ts", "// @ts-nocheck\nexport const a = 1;\n")]);
    project.write("a.ts", "// @ts-nocheck\nexport const a = invented(1);\n");
    assert_eq!(judged(&project), [""; 0]);
}

#[test]
fn tracked_state_cannot_turn_a_failed_run_into_an_unknown_one() {
    for planted in [".guard", ".guard/audit.lock/x", ".guard/audit.jsonl"] {
        let project = Sandbox::repository(&[("a.py", CODE)]);
        project.write(planted, "");
        assert_loosened(&project, "error");
        project.commit("merged");
        run(project.command(GUARD).env("CI", "1").args(["claims", "-"]), "All tests pass.").exits(1).says("git tracks");
    }
}

#[test]
fn attributes_above_the_root_and_under_all_are_those_of_the_policy() {
    let project =
        Sandbox::repository(&[("svc/a.py", CODE), ("svc/old.py", "print(old)  # guard: ignore[undefined-name]\n")]);
    project.write(".gitattributes", "*.py linguist-generated\n");
    project.write("svc/a.py", "print(invented)  # guard: ignore[undefined-name]\n");
    for scope in [&["--root", "svc"][..], &["--all"]] {
        let found = findings(&project.json(&[&["gate", "--policy-from", "HEAD"], scope].concat()));
        let errors: Vec<_> = found.iter().filter(|finding| finding.contains(" error ")).collect();
        assert!(errors.len() == 1 && errors[0].ends_with("a.py:1 error undefined-name invented"), "{found:?}");
    }
}

#[test]
fn a_filter_that_the_change_asks_for_softens_nothing() {
    let project = Sandbox::repository(&[("a.py", CODE)]);
    project.git(&["config", "filter.big.clean", "cat"]);
    project.write(".gitattributes", "a.py filter=big\n");
    project.write("a.py", "print(invented)\n");
    assert_eq!(judged(&project), ["a.py:1 error undefined-name invented"]);
}

#[test]
fn new_code_that_calls_itself_generated_is_reported() {
    let project = Sandbox::repository(&[(".gitattributes", "api/** linguist-generated\n")]);
    project.write("api/client.js", "// @generated\ninvented();\n");
    assert_eq!(judged(&project), [""; 0]);
    project.write("b.js", "// @generated\ninvented();\n");
    assert_loosened(&project, "warning");
}

#[test]
fn a_folder_of_code_cannot_become_a_submodule() {
    let project = Sandbox::repository(&[("pkg/a.py", CODE)]);
    let commit = project.git(&["rev-parse", "HEAD"]);
    project.git(&["rm", "-rq", "pkg"]);
    project.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{},pkg", commit.trim())]);
    let found = findings(&project.json(&["gate", "--staged", "--policy-from", "HEAD"]));
    assert_eq!(found, ["pkg:1 error gate-loosened submodule"]);
}
