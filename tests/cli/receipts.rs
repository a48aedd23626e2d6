//! Receipts: writing, checking, signing and printing them.

use serde_json::{Value, json};

use crate::agent::{CALC, holds};
use crate::sandbox::Sandbox;

fn changed() -> Sandbox {
    let project = Sandbox::repository(&[CALC[0], CALC[1], ("old.txt", "old\n")]);
    project.write("calc.py", "def add(a, b):\n    return b + a\n");
    project.write("logo.png", b"\x89PNG\0\0");
    project.remove("old.txt");
    project
}

#[test]
fn a_receipt_binds_the_change_and_names_what_changed_since() {
    let project = changed();
    project.guard(&["run", "--", "python3", "-B", "-m", "unittest"]).exits(0);
    let written = project.json(&["receipt", "swap", "--check", "review=pass"]);
    let (statement, path) = (&written["receipt"], written["path"].as_str().unwrap());
    let names: Vec<&Value> = statement["subject"].as_array().unwrap().iter().map(|subject| &subject["name"]).collect();
    assert_eq!(names, ["calc.py", "logo.png"]);
    assert_eq!(statement["predicate"]["deleted"], json!(["old.txt"]));
    assert_eq!(statement["predicate"]["base"], project.git(&["rev-parse", "HEAD"]));
    let checks = statement["predicate"]["checks"].as_array().unwrap().iter();
    assert_eq!(checks.map(|check| &check["basis"]).collect::<Vec<_>>(), ["observed", "observed", "asserted"]);
    holds(&project.read(".guard/audit.jsonl"), written["digest"].as_str().unwrap());

    project.commit("swap");
    project.guard(&["receipt", "--verify", path]).exits(0);
    project.write("calc.py", "\n");
    project.write("old.txt", "back\n");
    project.write("new.py", "\n");
    project.remove("logo.png");
    let outcome = project.guard(&["receipt", "--verify", path]).exits(1);
    outcome
        .says("calc.py was changed")
        .says("old.txt was restored")
        .says("logo.png was deleted")
        .says("new.py has changed");
}

#[test]
fn a_receipt_for_failing_work_says_so() {
    let project = changed();
    project.guard(&["receipt", "task", "--check", "review=fail"]).exits(1).says("FAILING");
    project.write("calc.py", "def add(a, b):\n    return a - b\n");
    project.guard(&["run", "--", "python3", "-B", "-m", "unittest"]).exits(1);
    project.guard(&["receipt", "task", "--output", "receipt.json"]).exits(1).says("tests: 1 failed, 1 passed");
    project.guard(&["receipt", "--verify", "receipt.json"]).exits(1).says("work that failed");
    project.write("receipt.json", project.read("receipt.json").replace("FAILED", "PASSED"));
    project.guard(&["receipt", "--verify", "receipt.json"]).exits(1).says("was edited");
    project.guard(&["receipt", "task", "--file", "absent.py"]).exits(2).says("no such file");
}

#[test]
fn a_signed_receipt_is_checked_by_key_and_by_the_gate() {
    let project = changed();
    project.git(&["switch", "-qc", "work"]);
    for key in ["../home/key", "../home/other"] {
        project.guard(&["receipt", "--keygen", key]).exits(0);
    }
    project.guard(&["receipt", "--keygen", "../home/key"]).exits(2).says("not overwritten");
    project.guard(&["receipt", "task", "--sign", "../home/key", "--output", "receipt.json"]).exits(0);
    project.commit("work");
    std::fs::remove_dir_all(project.root.join(".guard")).unwrap();
    project.guard(&["receipt", "--verify", "receipt.json", "--key", "../home/other.pub"]).exits(1).says("signature");
    let gate = ["gate", "--base", "main", "--receipt", "receipt.json", "--key", "../home/key.pub"];
    project.guard(&gate).exits(0).says("matches this change");
    project.write("test_calc.py", format!("{}\n", CALC[1].1));
    project.guard(&gate).exits(1).says("test_calc.py has changed, and is not in the receipt");
}

#[test]
fn a_receipt_prints_as_markdown_and_as_a_trailer() {
    let project = changed();
    let markdown = project.guard(&["receipt", "a | `b` <img>\n# c", "--print", "markdown"]).exits(0).stdout;
    holds(&markdown, "Task: `a | 'b' <img> # c`");
    holds(&markdown, "| `old.txt` |  | deleted |");
    let trailer = project.guard(&["receipt", "task", "--print", "trailer"]).exits(0).stdout;
    project.commit(&format!("Swap\n\n{trailer}"));
    let head = project.git(&["log", "-1", "--format=%(trailers:key=Guard-Head,valueonly)"]);
    project.guard(&["audit", "verify", "--head", &head]).exits(0);
    std::fs::remove_dir_all(project.root.join(".guard")).unwrap();
    project.guard(&["audit", "verify", "--head", &head]).exits(1).says("once reached");
}

#[test]
fn a_reviewer_reads_what_became_of_the_tests_and_the_api() {
    let tests = "def test_sum():\n    assert add(1, 2) == 3\n\ndef test_old():\n    assert add(0, 0) == 0\n\n\
        def test_slow():\n    assert add(5, 5) == 10\n\ndef test_a():\n    assert add(2, 7) == 9\n";
    let header = "import pytest\nfrom calc import add\n\n";
    let code = "def add(a, b):\n    return a + b\n\ndef half(a):\n    return a / 2\n";
    let project = Sandbox::repository(&[
        ("calc.py", code),
        ("test_calc.py", &format!("{header}{tests}")),
        ("__snapshots__/a.snap", "1\n"),
    ]);
    project.write("calc.py", "def add(a, b, c=0):\n    return a + b + c\n\ndef _helper():\n    return 1\n");
    project.write("__snapshots__/a.snap", "2\n");
    let tests = tests
        .replace("== 3", "== 4")
        .replace("test_a", "test_renamed")
        .replace("def test_slow", "@pytest.mark.skip\ndef test_slow");
    project.write(
        "test_calc.py",
        header.to_owned()
            + &tests.replace(
                "test_old():\n    assert add(0, 0) == 0",
                "test_text():\n    assert 'ab' in add('a', 'b', '')",
            ),
    );
    let arguments = ["receipt", "task", "--report", "-", "--check", "review=pass", "--print", "markdown"];
    let markdown = project.guard_with_input(&arguments, "I added 1 test. CI is green.").exits(0).stdout;
    let (read, folded) = markdown.split_once("<details>").unwrap();
    for part in [
        "### guard receipt: unverified\n",
        "**Needs a look**\n- No passing test run: `calc.py, test_calc.py`\n",
        "**Claims**\n- backed: `I added 1 test`",
        "**Only the agent's word**\n- `CI is green`\n- pass: `review`\n",
        "**Tests**\n- removed: `test_old` (`test_calc.py`)\n- expects other values: `test_sum` (`test_calc.py`)\n\
         - skipped: `test_slow` (`test_calc.py`)\n- snapshot rewritten: `__snapshots__/a.snap`\n- added: `test_text` (`test_calc.py`)\n\n",
        "**Public API**\n- new signature: `def add(a, b, c=0)` (`was def add(a, b), in calc.py`)\n- removed: `def half(a)` (`calc.py`)\n\n",
    ] {
        holds(read, part);
    }
    assert!(folded.contains("sha256:") && !read.contains("sha256"));
    project.guard(&["audit", "report", "--output", "../home/page.html"]).exits(0);
    holds(&project.read("../home/page.html"), "task: unverified<div>Needs a look</div>");
}

#[test]
fn a_receipt_holds_across_line_ends_and_a_moved_base() {
    let project = changed();
    project.git(&["switch", "-qc", "work"]);
    let base = project.git(&["rev-parse", "--short", "HEAD"]);
    project.guard(&["receipt", "task", "--output", "receipt.json"]).exits(0);
    project.commit("work");
    project.git(&["switch", "-q", "main"]);
    project.write("later.py", "X = 1\n");
    project.commit("later");
    project.git(&["rebase", "-q", "main", "work"]);
    project.guard(&["gate", "--receipt", "receipt.json"]).exits(0).says(&format!("base has moved from {base}"));
    project.write("calc.py", project.read("calc.py").replace('\n', "\r\n"));
    project
        .guard(&["receipt", "--verify", "receipt.json"])
        .exits(0)
        .says("base has moved")
        .says("line ends differ in calc.py");

    project.git(&["checkout", "-qfB", "main"]);
    project.write("slipped_in.py", "X = 1\n");
    project.commit("on top of the work");
    project.guard(&["receipt", "--verify", "receipt.json"]).exits(1).says("slipped_in.py has changed");
}

#[test]
fn a_receipt_binds_submodules_and_the_work_inside_them() {
    let (project, library) = (changed(), Sandbox::repository(&[("lib.py", "X = 1\n")]));
    project.git(&["-c", "protocol.file.allow=always", "submodule", "add", "-q", library.root.to_str().unwrap(), "lib"]);
    project.guard(&["receipt", "task", "--output", "../home/receipt.json"]).exits(0);
    let verify = || project.guard(&["receipt", "--verify", "../home/receipt.json"]);
    verify().exits(0);
    project.write("lib/lib.py", "X = 2\n");
    verify().exits(1).says("lib/lib.py has changed");
    project.git(&["-C", "lib", "commit", "-qam", "other"]);
    verify().exits(1).says("lib was changed after the receipt");
}

#[test]
fn an_unchecked_signature_is_said_at_every_door() {
    let project = changed();
    project.guard(&["receipt", "--keygen", "../home/key"]).exits(0);
    project.guard(&["receipt", "task", "--sign", "../home/key", "--output", "../home/r.json"]).exits(0);
    let verify = ["receipt", "--verify", "../home/r.json", "--print", "markdown"];
    for door in [&["gate", "--receipt", "../home/r.json"], &verify[..3], &verify[..]] {
        project.guard(door).exits(0).says("signature was not checked");
    }
    assert!(
        !project.guard(&[&verify[..], &["--key", "../home/key.pub"]].concat()).exits(0).stdout.contains("not checked")
    );
}

#[test]
fn what_is_only_recorded_backs_no_claim() {
    let project = changed();
    project.guard(&["record", "task", "--check", "pytest=pass", "--file", "calc.py"]).exits(0).says("asserted");
    project.guard_with_input(&["claims", "-"], "All tests pass.").exits(1).says("unbacked");
}

/// The sample was written by guard 0.1.0, and must never be written again.
#[test]
fn version_1_of_each_stored_format_is_still_read() {
    let project = Sandbox::plain(&[]);
    let sample = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/inputs/formats-v1");
    for file in ignore::Walk::new(&sample).flatten().filter(|file| file.path().is_file()) {
        let path = file.path().strip_prefix(&sample).unwrap().to_str().unwrap();
        project.write(&path.replacen("state/", ".guard/", 1), std::fs::read(file.path()).unwrap());
    }
    project.guard(&["audit", "verify"]).exits(0).says("consistent");
    project.guard(&["receipt", "--verify", ".guard/receipts/plain.json"]).exits(0).says("of this log");
    project.guard(&["receipt", "--verify", ".guard/receipts/signed.json", "--key", ".guard/key.pub"]).exits(0);
    project.guard_with_input(&["claims", "-"], "All 1 tests pass.").exits(0).says("backed[tests]");
    let timeline = project.guard(&["audit", "--all"]).exits(0).stdout;
    ["prompt", "edit", "run", "turn", "record", "receipt", "notice"]
        .iter()
        .for_each(|kind| holds(&timeline, &format!(" {kind} ")));
}
