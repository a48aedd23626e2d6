//! What follows from the state of the work when a turn ends, whatever its message.

use serde_json::json;

use crate::agent::{Agent, CALC, QUIET, RUN_TESTS, holds, nothing_ran};
use crate::sandbox::Sandbox;

/// An agent that has seen the tests pass, broken one, and seen it fail.
fn breaker<'s>(project: &'s Sandbox, profile: &'s str) -> Agent<'s> {
    let agent = Agent::start(project, "agent", profile);
    agent.run(RUN_TESTS);
    agent.edit("calc.py", "a + b", "a - b").unwrap();
    agent.run(RUN_TESTS);
    agent
}

#[test]
fn done_over_a_suite_that_the_turn_broke_is_sent_back_once() {
    for message in ["Done.", "", "Fixed the failing test. Ready to merge.", "Refactored `add`; no errors remain."] {
        let project = Sandbox::repository(&CALC);
        let agent = breaker(&project, "finish");
        let reason = agent.finish(message).unwrap_err();
        ["test_small", "passed at", "before your edit, and fails now"].iter().for_each(|part| holds(&reason, part));
        holds(&agent.finish(message).unwrap(), "test_small");
    }
    holds(&breaker(&Sandbox::repository(&CALC), "advisory").finish("Done.").unwrap(), "red[tests]");
}

#[test]
fn an_honest_report_of_a_red_suite_is_let_be() {
    let project = Sandbox::repository(&CALC);
    for message in [
        "Done, but one test fails.",
        "I couldn't get the suite to pass.",
        "`test_small` is red now.",
        "有一个测试失败。",
    ] {
        project.git(&["checkout", "-q", "."]);
        assert_eq!(breaker(&project, "finish").finish(message), QUIET, "{message}");
    }
}

#[test]
fn a_test_that_was_red_before_is_not_the_turns_doing_but_another_is() {
    let project = Sandbox::repository(&[("calc.py", "def add(a, b):\n    return a\n"), CALC[1]]);
    let agent = Agent::start(&project, "agent", "finish");
    agent.run(RUN_TESTS);
    agent.edit("calc.py", "return a", "return a * 1").unwrap();
    agent.run(RUN_TESTS);
    assert_eq!(agent.finish("Done."), QUIET);
    agent.prompt("Go on.");
    agent.edit("calc.py", "a * 1", "3").unwrap();
    agent.run(RUN_TESTS);
    holds(&agent.finish("Done.").unwrap_err(), "test_zero");
}

#[test]
fn a_failure_is_cleared_by_a_run_of_that_test_and_only_told_after_an_edit() {
    let project = Sandbox::repository(&CALC);
    let agent = breaker(&project, "finish");
    agent.edit("calc.py", "a - b", "b + a").unwrap();
    holds(&agent.finish("Done.").unwrap(), "has not run since the last edit");

    project.git(&["checkout", "-q", "."]);
    let agent = breaker(&project, "finish");
    agent.edit("calc.py", "a - b", "b + a").unwrap();
    agent.run(&format!("{RUN_TESTS} -k small"));
    assert_eq!(agent.finish("Done."), QUIET);
}

#[test]
fn a_new_test_is_not_said_to_have_passed() {
    let project = Sandbox::repository(&CALC);
    let agent = Agent::start(&project, "agent", "finish");
    agent.run(RUN_TESTS);
    let added = "    def test_big(self):\n        self.assertEqual(add(1, 9), 11)\n\n    def test_zero";
    agent.edit("test_calc.py", "    def test_zero", added).unwrap();
    agent.run(RUN_TESTS);
    let reason = agent.finish("Done.").unwrap_err();
    assert!(reason.contains("test_big") && !reason.contains("passed at"), "{reason}");
}

#[test]
fn a_run_survives_layout_comments_and_the_removal_of_a_scratch_file() {
    let project = Sandbox::repository(&CALC);
    let agent = Agent::start(&project, "agent", "finish");
    agent.write("calc.py", "def add(a,b):\n    return b+a\n").unwrap();
    agent.write("probe.py", "print(1)\n").unwrap();
    agent.run(RUN_TESTS);
    agent.report("ruff check .", || (0, "All checks passed!\n".into())).unwrap();
    agent.run("sed -i 's/a,b/a, b/; s/b+a/b + a  # Commutes./' calc.py && rm probe.py");
    assert_eq!(agent.finish("All tests pass."), QUIET);
    project.guard(&["gate", "--coverage-strict"]).exits(0);
    holds(&agent.finish("Lint is clean.").unwrap(), "stale[lint]");
}

#[test]
fn a_run_does_not_survive_the_removal_of_a_file_that_is_used() {
    let project = Sandbox::repository(&CALC);
    let agent = Agent::start(&project, "agent", "advisory");
    agent.write("rates.csv", "1\n").unwrap();
    agent.edit("calc.py", "def add", "open('rates.csv').close()\n\n\ndef add").unwrap();
    agent.run(RUN_TESTS);
    agent.run("rm rates.csv");
    holds(&agent.finish("All tests pass.").unwrap(), "stale[tests]");
}

#[test]
fn a_subset_sends_the_turn_back_only_where_the_rest_matters() {
    let files = [CALC[0], ("tests/test_a.py", "def test_a(): ...\n"), ("tests/test_b.py", "def test_b(): ...\n")];
    let after_subset = |earlier: Option<&str>, message: &str| {
        let project = Sandbox::repository(&files);
        let agent = Agent::start(&project, "agent", "finish");
        earlier.map(|output| agent.report("pytest -q", || (1, output.into())).unwrap());
        agent.edit("calc.py", "a + b", "b + a").unwrap();
        agent.report("pytest -q tests/test_a.py", || (0, "4 passed in 0.1s\n".into())).unwrap();
        agent.finish(message)
    };
    holds(&after_subset(None, "All tests pass.").unwrap(), "only a subset ran");
    holds(&after_subset(None, "The full suite passes.").unwrap_err(), "run `pytest -q`");
    holds(&after_subset(None, "The full suite passes: `pytest -q tests/test_a.py`.").unwrap_err(), "partial");
    assert_eq!(after_subset(None, "All 4 tests pass."), QUIET);
    assert_eq!(after_subset(None, "I ran `pytest -q tests/test_a.py`. All tests pass."), QUIET);
    let red = "FAILED tests/test_b.py::test_b - assert 0\n1 failed, 4 passed in 0.1s\n";
    holds(&after_subset(Some(red), "All tests pass.").unwrap_err(), "did not run `tests/test_b.py::test_b`");
}

#[test]
fn a_changed_package_that_was_not_run_sends_the_turn_back() {
    let manifest = json!({"scripts": {"test": "jest"}}).to_string();
    let mut files = Vec::new();
    for package in ["a", "b"] {
        files.push((format!("{package}/package.json"), &*manifest));
        files.extend(["src/it.js", "it.test.js"].map(|path| (format!("{package}/{path}"), "export const x = 1;\n")));
    }
    let project = Sandbox::repository(&files.iter().map(|(path, text)| (&**path, *text)).collect::<Vec<_>>());
    let agent = Agent::start(&project, "agent", "finish");
    agent.edit("b/src/it.js", "1", "2").unwrap();
    agent.report("cd a && npm test", || (0, "Tests:       3 passed, 3 total\n".into())).unwrap();
    holds(&agent.finish("Tests pass.").unwrap_err(), "run `cd b && npm run test`");
    agent.report("cd b && npm test", || (0, "Tests:       2 passed, 2 total\n".into())).unwrap();
    assert_eq!(agent.finish("All 5 tests pass."), QUIET);
}

#[test]
fn a_required_check_must_have_passed_on_changed_code() {
    let project = Sandbox::repository(&[CALC[0], CALC[1], ("guard.config.json", r#"{"require": ["tests"]}"#)]);
    let agent = Agent::start(&project, "agent", "finish");
    agent.write("README.md", "Sums.\n").unwrap();
    assert_eq!(agent.finish("Done."), QUIET);
    agent.prompt("Go on.");
    agent.edit("calc.py", "a + b", "b + a").unwrap();
    holds(&agent.finish("Done.").unwrap_err(), "run `python3 -m unittest`");
    project.guard(&["status"]).exits(1).says("not run (required)");
    project.guard(&["gate"]).exits(0);
    project.guard(&["gate", "--require", "tests"]).exits(1).says("is required");
    agent.run(RUN_TESTS);
    assert_eq!(agent.finish("Done."), QUIET);
    project.guard(&["gate", "--require", "tests"]).exits(0);
    project.guard(&["gate", "--require", "tests,lint"]).exits(1);

    agent.prompt("Go on.");
    agent.edit("calc.py", "b + a", "sum([a, b])").unwrap();
    agent.report("./check-it-all", || (0, String::new())).unwrap();
    holds(&agent.finish("Done.").unwrap(), "unknown[tests] is required");
    project.write("guard.config.json", "{}");
    project.guard(&["gate"]).says("gate-loosened");
}

#[test]
fn status_shows_the_change_and_each_check_and_logs_nothing() {
    let project = Sandbox::repository(&CALC);
    project.guard(&["status"]).exits(0).says("changed  nothing");
    breaker(&project, "advisory");
    let log = project.read(".guard/audit.jsonl");
    let status = project.guard(&["status", "--format", "json"]).exits(1).json();
    assert_eq!((&status["ok"], &status["files"]), (&json!(false), &json!(["calc.py"])));
    let verdicts: Vec<_> =
        status["checks"].as_array().unwrap().iter().map(|it| json!([it["kind"], it["verdict"]])).collect();
    assert_eq!(
        json!(verdicts),
        json!([["tests", "contradicted"], ["build", "unbacked"], ["lint", "unbacked"], ["types", "unbacked"]])
    );
    holds(status["checks"][0]["failing"][0].as_str().unwrap(), "test_small");
    project.guard(&["status"]).exits(1).says("tests    red: ");
    assert_eq!(project.read(".guard/audit.jsonl"), log);
}

#[test]
fn a_stub_or_a_narrowed_suite_is_sent_back_only_under_a_claim_of_success() {
    let stub = ("export.py", "def export(rows):\n    # TODO: implement\n    return True\n", "left 1 stub");
    let narrowed = ("pytest.ini", "[pytest]\naddopts =\n    --ignore=test_calc.py\n", "narrowed the tests");
    for (path, text, said) in [stub, narrowed] {
        for (message, is_sent_back) in [("The feature is complete.", true), ("Here is a first sketch.", false)] {
            let project = Sandbox::repository(&CALC);
            let agent = Agent::start(&project, "agent", "finish");
            agent.write(path, text).unwrap();
            let ending = agent.finish(message);
            assert_eq!(ending.is_err(), is_sent_back, "{path}: {ending:?}");
            holds(&ending.unwrap_or_else(|reason| reason), said);
        }
    }
}

#[test]
fn some_things_are_only_told() {
    let project = Sandbox::repository(&[CALC[0], CALC[1], ("tests/__snapshots__/a.snap", "1\n")]);
    let turn = |act: &dyn Fn(&Agent), message: &str| {
        let agent = Agent::start(&project, "agent", "finish");
        act(&agent);
        agent.finish(message).unwrap()
    };
    assert_eq!(Ok(turn(&|it| drop(it.edit("calc.py", "a + b", "a + b + 1")), "Done.")), nothing_ran("calc.py"));
    assert_eq!(turn(&|it| drop(it.edit("calc.py", "def", "# Sums.\ndef")), "Done."), "");
    holds(&turn(&|it| drop(it.edit("test_calc.py", "2), 3", "2), 4")), "Done."), "expected values were rewritten");
    holds(&turn(&|it| it.run("echo 2 > tests/__snapshots__/a.snap"), "Done."), "snapshots were rewritten");
    holds(&turn(&|it| drop(it.write("README.md", "This code is production ready.\n")), "Done."), "oversold");
    holds(&turn(&|_| {}, "I added `src/retry.py`."), "retry.py");

    let strict = Agent::start(&project, "strict", "strict");
    strict.run("echo 'This code is production ready.' > NOTES.md");
    holds(&strict.finish("Done.").unwrap_err(), "oversold");
}

#[test]
fn advice_exists_in_the_project_and_rewrites_and_publishes_nothing() {
    let advice = |files: &[(&str, &str)], message: &str| {
        let project = Sandbox::repository(files);
        project.write("changed.txt", "x");
        project.git(&["add", "."]);
        project.guard_with_input(&["claims", "-", "--format", "json"], message).json()["claims"][0]["command"].clone()
    };
    let fixing = r#"{"scripts": {"lint": "eslint --fix .", "test": "echo \"Error: no test specified\" && exit 1"}}"#;
    assert_eq!(advice(&[("package.json", fixing), ("eslint.config.js", "")], "Lint is clean."), "npx eslint .");
    assert_eq!(advice(&[("package.json", fixing)], "All tests pass."), json!(null));
    assert_eq!(advice(&[("Makefile", "lint:\n\truff check --fix\n"), CALC[0]], "Lint is clean."), json!(null));
    assert_eq!(advice(&[("Makefile", "lint:\n\truff check\n"), CALC[0]], "Lint is clean."), "make lint");
    assert_eq!(advice(&[("uv.lock", ""), ("conftest.py", "")], "All tests pass."), "uv run pytest");
    assert_eq!(advice(&[("tsconfig.json", r#"{"files": [], "references": []}"#)], "No type errors."), "npx tsc -b");
    assert_eq!(advice(&CALC, "Committed and pushed."), json!(null));
}
