//! Which runs count at the end of a turn, for which tree, and for whom.

use crate::agent::{Agent, CALC, QUIET, RUN_TESTS, holds};
use crate::sandbox::Sandbox;

const ONE_RED: (&str, &str) = (
    "test_old.py",
    "import unittest\n\n\nclass Old(unittest.TestCase):\n    def test_old(self):\n        self.assertEqual(len('a'), 2)\n",
);

fn editor<'s>(project: &'s Sandbox, body: &str) -> Agent<'s> {
    let agent = Agent::start(project, "agent", "finish");
    agent.edit("calc.py", "a + b", body).unwrap();
    agent
}

fn saw(agent: &Agent, line: &str, exit: i32, output: &str) {
    agent.report(line, || (exit, output.to_owned())).unwrap();
}

#[test]
fn git_that_leaves_the_files_alone_erases_no_run() {
    for tail in ["git checkout -qb fix", "git stash list", "git worktree list", "git restore --staged calc.py"] {
        let project = Sandbox::repository(&CALC);
        let agent = editor(&project, "b + a");
        agent.run(&format!("{RUN_TESTS} && {tail}"));
        assert_eq!(agent.finish("All tests pass."), QUIET, "{tail}");
    }
}

#[test]
fn a_run_is_bound_to_the_tree_that_it_saw() {
    let project = Sandbox::repository(&CALC);
    let agent = Agent::start(&project, "agent", "finish");
    agent.run(&format!("{RUN_TESTS} && sed -i s/+/-/ calc.py"));
    holds(&agent.finish("All tests pass.").unwrap_err(), "stale");

    agent.run("sed -i 's/a - b/b + a/' calc.py");
    agent.run(RUN_TESTS);
    agent.run(&format!("sed -i s/+/-/ calc.py; {RUN_TESTS}; sed -i s/-/+/ calc.py"));
    assert_eq!(agent.finish("All tests pass."), QUIET);
}

#[test]
fn a_check_that_never_started_or_never_ended_is_not_red() {
    let project = Sandbox::repository(&[CALC[0], CALC[1], ("package.json", "{}")]);
    let agent = editor(&project, "b + a");
    agent.run(RUN_TESTS);
    saw(&agent, "npm run lint", 1, "npm error Missing script: \"lint\"");
    saw(&agent, "python3 -m mypy .", 1, "/usr/bin/python3: No module named mypy");
    saw(&agent, "timeout 1 pytest", 124, "");
    assert_eq!(agent.finish("Done."), QUIET);
}

#[test]
fn required_tests_that_cannot_run_trap_no_agent() {
    let project = Sandbox::repository(&[CALC[0], CALC[1], ("guard.config.json", r#"{"require": ["tests"]}"#)]);
    let agent = editor(&project, "b + a");
    saw(&agent, "pytest", 127, "sh: 1: pytest: not found");
    holds(&agent.finish("I could not run the tests.").unwrap(), "is required");
}

#[test]
fn only_the_red_test_itself_clears_a_failure_on_the_same_code() {
    let project = Sandbox::repository(&CALC);
    let agent = editor(&project, "a - b");
    saw(&agent, "pytest -q", 1, "FAILED test_calc.py::test_small_sums - no\n1 failed, 1 passed in 0.1s");
    saw(&agent, "pytest -q test_calc.py::test_small", 0, "1 passed in 0.1s");
    saw(&agent, "pytest -q -m fast", 0, "1 passed, 1 deselected in 0.1s");
    saw(&agent, "pytest -q >/dev/null; true", 0, "");
    project.guard(&["status"]).exits(1).says("red: ");
    holds(&agent.finish("Done.").unwrap_err(), "test_small_sums");
}

#[test]
fn a_pass_on_the_present_code_clears_a_later_failure_on_other_code() {
    let project = Sandbox::repository(&CALC);
    let agent = editor(&project, "b + a");
    agent.run(RUN_TESTS);
    agent.edit("calc.py", "b + a", "b - a").unwrap();
    agent.run(RUN_TESTS);
    agent.edit("calc.py", "b - a", "b + a").unwrap();
    assert_eq!(agent.finish("Done."), QUIET);
}

#[test]
fn a_failure_with_the_work_stashed_away_is_not_the_turns() {
    let project = Sandbox::repository(&[CALC[0], CALC[1], ONE_RED]);
    let agent = editor(&project, "b + a");
    agent.run(RUN_TESTS);
    agent.run(&format!("git stash -q && {RUN_TESTS}; git stash pop -q"));
    assert_eq!(agent.finish("Done."), QUIET);
}

#[test]
fn of_an_old_failure_and_a_new_one_the_new_is_named() {
    let project = Sandbox::repository(&[CALC[0], CALC[1], ("test_a.py", ONE_RED.1)]);
    let agent = Agent::start(&project, "agent", "finish");
    agent.run(RUN_TESTS);
    agent.edit("calc.py", "a + b", "a - b").unwrap();
    agent.run(RUN_TESTS);
    let reason = agent.finish("Done.").unwrap_err();
    assert!(reason.contains("test_small") && !reason.contains("test_old"), "{reason}");
}

#[test]
fn whatever_a_formatter_alone_changed_leaves_a_run_fresh() {
    let project = Sandbox::repository(&[CALC[0], CALC[1], ("site.css", "a{color:red}\n")]);
    let agent = editor(&project, "b + a");
    agent.run(RUN_TESTS);
    let rewrite = |line: &str, text: &str| {
        let act = || {
            project.write("site.css", text);
            (0, String::new())
        };
        agent.report(line, act).unwrap();
    };
    rewrite("npx prettier --write .", "a {\n  color: red;\n}\n");
    assert_eq!(agent.finish("All tests pass."), QUIET);
    agent.prompt("Go on.");
    rewrite("sed -i s/red/blue/ site.css", "a {\n  color: blue;\n}\n");
    holds(&agent.finish("All tests pass.").unwrap_err(), "stale");
}

#[test]
fn a_run_in_a_folder_that_guard_cannot_tell_shows_nothing_here() {
    let project = Sandbox::repository(&CALC);
    let agent = editor(&project, "b + a");
    agent.run(RUN_TESTS);
    saw(&agent, "T=$(mktemp -d) && cp -r . $T && cd $T && pytest -q", 1, "1 failed in 0.1s");
    assert_eq!(agent.finish("All tests pass."), QUIET);
    agent.prompt("Go on.");
    agent.edit("calc.py", "b + a", "b - a").unwrap();
    saw(&agent, "cd \"$(git rev-parse --show-toplevel)\" && pytest -q", 1, "1 failed in 0.1s");
    holds(&agent.finish("All tests pass.").unwrap_err(), "contradicted");
}

#[test]
fn runs_follow_the_work_out_of_a_worktree() {
    for (body, is_green) in [("b + a", true), ("a - b", false)] {
        let project = Sandbox::repository(&CALC);
        let agent = Agent::start(&project, "agent", "finish");
        agent.run("git worktree add -q -b w ../w");
        agent.edit("../w/calc.py", "a + b", body).unwrap();
        agent.at("../w").run(RUN_TESTS);
        agent.at("../w").run("git commit -qam work");
        agent.run("git merge -q --ff-only w");
        assert_eq!(agent.finish("Merged. All tests pass.") == QUIET, is_green, "{body}");
    }
}

#[test]
fn work_in_a_worktree_that_is_gone_is_said_to_be_unjudged() {
    let project = Sandbox::repository(&CALC);
    let agent = Agent::start(&project, "agent", "finish");
    agent.run("git worktree add -q -b w ../w");
    agent.edit("../w/calc.py", "a + b", "nope").unwrap();
    agent.run("git worktree remove --force ../w");
    holds(&agent.finish("Done.").unwrap(), "was not judged");
}

#[test]
fn a_subagent_is_not_sent_back_for_its_siblings_failure() {
    let project = Sandbox::repository(&CALC);
    let agent = Agent::start(&project, "agent", "finish");
    agent.delegate("a").write("util.py", "X = 2\n").unwrap();
    agent.delegate("b").edit("calc.py", "a + b", "a - b").unwrap();
    agent.delegate("b").run(RUN_TESTS);
    assert_eq!(agent.delegate("a").finish("Done."), QUIET);
    holds(&agent.finish("Done.").unwrap_err(), "red[tests]");
}

#[test]
fn a_linter_that_was_given_other_files_backs_nothing() {
    let project = Sandbox::repository(&[CALC[0], CALC[1], ("tools/a.py", "x = 1\n")]);
    let agent = editor(&project, "b + a");
    saw(&agent, "ruff check tools", 0, "All checks passed!");
    holds(&agent.finish("Lint passes.").unwrap_err(), "was not given calc.py; run `ruff check tools calc.py`");
}

#[test]
fn advice_follows_scripts_to_what_they_run() {
    let scripts =
        r#"{"scripts": {"test": "npm run unit", "unit": "vitest run -u", "build": "tsc", "postbuild": "npm publish"}}"#;
    let makefile = "tidy:\n\truff check --fix .\nlint: tidy\n\truff check .\n";
    let project = Sandbox::repository(&[CALC[0], ("package.json", scripts), ("Makefile", makefile)]);
    let reason = editor(&project, "b + a").finish("Tests pass. Lint passes. The build passes.").unwrap_err();
    assert!(reason.contains("unbacked[build]") && !reason.contains("`npm") && !reason.contains("`make"), "{reason}");
}
