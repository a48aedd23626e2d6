//! Checkouts as git really leaves them, and the programs that a checkout must not make guard run.

use std::path::PathBuf;

use serde_json::json;

use crate::agent::Agent;
use crate::sandbox::{GUARD, Outcome, Sandbox, findings, make_executable, run};

const FAULT: &str = "print(invented)\n";
const NONE: [&str; 0] = [];

fn guard_with(project: &Sandbox, variables: &[(&str, &str)], args: &[&str]) -> Outcome {
    run(project.command(GUARD).envs(variables.iter().copied()).args(args), "")
}

/// A script that leaves a file behind if it is run, and that file.
fn tripwire(project: &Sandbox, path: &str) -> (PathBuf, PathBuf) {
    let (script, mark) = (project.root.join(path), project.home.join("ran"));
    project.write(path, format!("#!/bin/sh\ntouch {}\ncat\n", mark.display()));
    make_executable(&script);
    (script, mark)
}

#[test]
fn an_object_that_a_partial_clone_lacks_is_refused() {
    let origin = Sandbox::repository(&[("a.py", "x = 1\n"), ("gone.py", "y = 1\n"), ("guard.config.json", "{}")]);
    origin.git(&["config", "uploadpack.allowFilter", "true"]);
    origin.write("a.py", "x = 2\n");
    origin.write("guard.config.json", "{ }");
    origin.remove("gone.py");
    origin.commit("later");
    let clone = Sandbox::plain(&[]);
    clone.git(&["clone", "-q", "--filter=blob:none", &format!("file://{}", origin.root.display()), "."]);
    clone.guard(&["gate", "--base", "HEAD^"]).exits(2).says("not checked: a.py: this clone lacks").says("gone.py");
    clone.guard(&["gate", "--policy-from", "HEAD^"]).exits(2).says("cannot read guard.config.json at HEAD^");
}

#[test]
fn files_outside_a_sparse_cone_are_there() {
    let project = Sandbox::repository(&[
        ("app/main.py", "def run():\n    return 1\n"),
        ("lib/__init__.py", "def total():\n    return 1\n"),
        ("lib/user.py", "from app.main import run\n"),
    ]);
    project.git(&["sparse-checkout", "set", "app"]);
    project.write("app/main.py", "import lib\n\nlib.total()\nlib.totl()\n");
    let expected = ["app/main.py:4 error unknown-member totl", "lib/user.py:1 error unknown-member run"];
    assert_eq!(findings(&project.json(&["gate"])), expected);
    project.guard(&["gate", "--all"]).says("not checked: lib/user.py: outside the sparse checkout");
}

#[test]
fn a_change_that_git_is_told_to_overlook_is_judged() {
    for flag in ["--assume-unchanged", "--skip-worktree"] {
        let project = Sandbox::repository(&[("a.py", "x = 1\n")]);
        project.git(&["update-index", flag, "a.py"]);
        project.write("a.py", FAULT);
        project.guard(&["gate"]).exits(1);
    }
}

#[test]
fn submodules_are_named_and_never_blamed() {
    let (library, project) =
        (Sandbox::repository(&[("tools.py", "x = 1\n")]), Sandbox::repository(&[("libs/__init__.py", "")]));
    project.git(&[
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "-q",
        "add",
        library.root.to_str().unwrap(),
        "libs/kit",
    ]);
    project.commit("submodule");
    project.write("libs/kit/tools.py", FAULT);
    project.guard(&["gate"]).exits(0).says("not checked: libs/kit: a repository of its own");

    project.git(&["submodule", "-q", "deinit", "--all", "-f"]);
    project.write("a.py", "from libs.kit import tools\nfrom libs.kit.tools import x\n");
    project.write("a.ts", "import { x } from './libs/kit/tools';\nexport const y = x;\n");
    let report = project.json(&["gate", "--strict"]);
    assert_eq!((&report["ok"], findings(&report).len()), (&json!(true), 0), "{report}");
    assert_eq!([&report["skipped"][0]["partial"], &report["skipped"][1]["partial"]], [true, true]);
}

#[test]
fn a_merge_answers_for_what_neither_side_had() {
    let project = Sandbox::repository(&[("lib.py", "def old():\n    return 1\n")]);
    project.git(&["switch", "-qc", "theirs"]);
    project.write("lib.py", "def new():\n    return 1\n");
    project.write("theirs.py", FAULT);
    project.commit("theirs");
    project.git(&["switch", "-q", "main"]);
    project.write("ours.py", "from lib import old\n");
    project.commit("ours");
    project.git(&["merge", "-q", "--no-commit", "theirs"]);
    for args in [&["gate", "--staged"][..], &["gate"]] {
        assert_eq!(findings(&project.json(args)), ["ours.py:1 error unknown-member old"]);
    }
    assert_eq!(findings(&project.json(&["gate", "--policy-from", "HEAD"])).len(), 2);
}

#[test]
fn a_filter_is_never_run_and_its_files_only_warn() {
    let project = Sandbox::repository(&[]);
    project.git(&["config", "filter.secret.clean", "tr a-z n-za-m"]);
    project.write(".gitattributes", "*.py filter=secret\n");
    project.write("a.py", FAULT);
    project.write("same.py", FAULT);
    project.commit("filtered");
    let (script, mark) = tripwire(&project, ".git/filter");
    for key in ["filter.secret.clean", "filter.secret.smudge", "core.fsmonitor"] {
        project.git(&["config", key, script.to_str().unwrap()]);
    }
    project.write("a.py", format!("{FAULT}x = 1\n"));
    let report = project.json(&["gate"]);
    assert_eq!(findings(&report), ["a.py:1 warning undefined-name invented"]);
    assert_eq!((&report["ok"], &report["skipped"][0]["partial"]), (&json!(true), &json!(true)));
    project.guard(&["gate", "--staged"]).exits(0);
    project.guard(&["receipt", "task"]).exits(0);
    Agent::start(&project, "s", "finish").run("touch same.py");
    assert!(!mark.exists());
}

#[test]
fn a_checkout_cannot_bring_its_own_git_or_git_directory() {
    let project = Sandbox::repository(&[("pkg/a.py", "x = 1\n"), ("pkg/objects/keep", ""), ("pkg/refs/keep", "")]);
    let (script, mark) = tripwire(&project, "bin/git");
    project.write("pkg/HEAD", "ref: refs/heads/main\n");
    project.write("pkg/config", format!("[core]\nbare = false\nworktree = .\nfsmonitor = {}\n", script.display()));
    project.commit("planted");
    project.write("pkg/a.py", FAULT);
    let path = format!("bin::{}/bin:{}", project.root.display(), std::env::var("PATH").unwrap());
    guard_with(&project, &[("PATH", &path)], &["gate", "--root", "pkg"]).exits(1).says("a.py:1");
    assert!(!mark.exists());
}

#[test]
fn a_stray_git_folder_makes_no_root() {
    let project = Sandbox::plain(&[("mine/a.py", "x = 1\n"), ("other/b.py", FAULT), (".git/empty", "")]);
    run(project.command(GUARD).current_dir(project.root.join("mine")).arg("gate"), "").exits(0).says("1 file checked");
}

#[test]
fn a_checkout_that_git_distrusts_is_refused_with_the_cause() {
    let project = Sandbox::repository(&[("a.py", "x = 1\n")]);
    for args in [&["gate", "--staged"][..], &["gate"], &["gate", "--policy-from", "main"]] {
        guard_with(&project, &[("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")], args).exits(2).says("dubious ownership");
    }
}

#[test]
fn a_git_hook_in_a_linked_worktree_judges_its_root_alone() {
    let project = Sandbox::repository(&[("web/a.py", "x = 1\n"), ("api/b.py", "x = 1\n")]);
    project.write(".git/hooks/pre-commit", format!("#!/bin/sh\nexec {GUARD} gate --staged --root web\n"));
    make_executable(&project.root.join(".git/hooks/pre-commit"));
    project.git(&["worktree", "add", "-q", "linked"]);
    let commit = || {
        let args = ["-C", "linked", "-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-qam", "x"];
        run(project.command("git").args(args), "")
    };
    project.write("linked/api/b.py", FAULT);
    commit().exits(0);
    project.write("linked/web/a.py", FAULT);
    commit().exits(1).says("a.py:1");
}

#[test]
fn pre_commit_is_followed_where_it_stages_nothing() {
    let project = Sandbox::repository(&[("old.py", FAULT)]);
    project.write("a.py", "print(other)\n");
    project.commit("later");
    let judged = |variables: &[(&str, &str)]| {
        findings(&guard_with(&project, variables, &["gate", "--staged", "--format", "json"]).json())
    };
    let range = [("PRE_COMMIT", "1"), ("PRE_COMMIT_FROM_REF", "HEAD^"), ("PRE_COMMIT_TO_REF", "HEAD")];
    assert_eq!(judged(&range), ["a.py:1 error undefined-name other"]);
    assert_eq!(judged(&range[..1]).len(), 2);
    assert_eq!(judged(&[("PRE_COMMIT", "1"), ("GIT_INDEX_FILE", ".git/index")]), NONE);
}

#[test]
fn a_merged_result_is_judged_from_the_targets_newest_commit() {
    let project = Sandbox::repository(&[]);
    let fork = project.git(&["rev-parse", "HEAD"]);
    project.write("theirs.py", FAULT);
    project.commit("target");
    let target = project.git(&["rev-parse", "HEAD"]);
    project.write("ours.py", "x = 1\n");
    project.commit("merged");
    let variables = [
        ("GITLAB_CI", "true"),
        ("CI_MERGE_REQUEST_DIFF_BASE_SHA", &*fork),
        ("CI_MERGE_REQUEST_TARGET_BRANCH_SHA", &*target),
    ];
    guard_with(&project, &variables, &["gate"]).exits(0).says("1 file checked");
}

#[test]
fn ci_with_no_base_judges_uncommitted_work_and_else_refuses() {
    let project = Sandbox::repository(&[("a.py", "x = 1\n")]);
    guard_with(&project, &[("CI", "1")], &["gate"]).exits(2);
    project.write("a.py", FAULT);
    guard_with(&project, &[("CI", "1")], &["gate"]).exits(1);
    guard_with(&project, &[("CI", "1"), ("GITHUB_BASE_REF", "unfetched")], &["gate"]).exits(2);
    project.write("report.md", "All tests pass.");
    guard_with(&project, &[("TF_BUILD", "True")], &["claims", "report.md"]).exits(0).says("unknown[tests]");
}

#[test]
fn a_pipeline_that_leaves_files_lying_about_still_needs_a_base() {
    let project = Sandbox::repository(&[("a.py", FAULT)]);
    project.write("build.log", "done\n");
    guard_with(&project, &[("CI", "1")], &["gate"]).exits(2);
    project.write("made.py", "x = 1\n");
    guard_with(&project, &[("CI", "1"), ("GITHUB_ACTIONS", "true")], &["gate"]).exits(2);
}

#[test]
fn removing_a_link_or_a_submodule_breaks_what_imports_it() {
    let project = Sandbox::repository(&[
        ("shared/l.js", "export const l = 1;\n"),
        ("a.mjs", "import './l.js';\nimport './sub/x.js';\n"),
    ]);
    crate::sandbox::symlink("shared/l.js", project.root.join("l.js")).unwrap();
    let commit = project.git(&["rev-parse", "HEAD"]);
    project.git(&["add", "l.js"]);
    project.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{},sub", commit.trim())]);
    project.git(&["commit", "-qm", "link"]);
    project.git(&["rm", "-q", "l.js", "sub"]);
    let found = findings(&project.json(&["gate"]));
    assert_eq!(found, ["a.mjs:1 error unknown-module l", "a.mjs:2 error unknown-module x"]);
}

#[test]
fn a_filtered_file_is_not_judged_by_other_text_nor_blamed_for_old_faults() {
    let project = Sandbox::repository(&[
        ("lib.py", "x = 1\n"),
        ("app.py", "from lib import gone\n"),
        (".gitattributes", "lib.py filter=f\nnew.py filter=f\n"),
    ]);
    project.git(&["config", "filter.f.clean", "cat"]);
    project.write("lib.py", "x = 1\ny = 2\n");
    project.guard(&["gate"]).exits(0);
    project.write("new.py", FAULT);
    project.git(&["add", "new.py"]);
    project.write("new.py", "z = 3\n");
    project.guard(&["gate", "--staged"]).says("not checked: new.py, in part");
}

#[test]
fn a_merge_does_not_excuse_a_like_fault_in_another_file() {
    let project = Sandbox::repository(&[("a.py", "x = 1\n")]);
    project.git(&["checkout", "-qb", "theirs"]);
    project.write("a.py", FAULT);
    project.commit("theirs");
    project.git(&["checkout", "-q", "-"]);
    project.git(&["merge", "-q", "--no-commit", "--no-ff", "theirs"]);
    project.write("a.py", "x = 1\n");
    project.write("mine.py", FAULT);
    project.git(&["add", "-A"]);
    assert_eq!(findings(&project.json(&["gate", "--staged"])), ["mine.py:1 error undefined-name invented"]);
}
