//! Claims about what was done: commits, new tests, old failures, removed names and changed files.

use crate::agent::{Agent, CALC, QUIET, RUN_TESTS, holds};
use crate::sandbox::Sandbox;

/// Each claim as `verdict[kind]`.
fn verdicts(project: &Sandbox, message: &str) -> String {
    let report = project.guard_with_input(&["claims", "-", "--format", "json"], message).json();
    let each = report["claims"].as_array().unwrap().iter().map(|it| format!("{}[{}]", it["verdict"], it["kind"]));
    each.collect::<Vec<_>>().join(" ").replace('"', "")
}

fn add_test(agent: &Agent, name: &str) {
    let test = format!("    def {name}(self):\n        self.assertEqual(add(2, 2), 4)\n\n    def test_zero");
    agent.edit("test_calc.py", "    def test_zero", &test).unwrap();
}

#[test]
fn added_tests_are_counted_in_the_change() {
    let project = Sandbox::repository(&CALC);
    let agent = Agent::start(&project, "agent", "finish");
    agent.edit("calc.py", "a + b", "b + a").unwrap();
    holds(&agent.finish("I added a regression test.").unwrap_err(), "the change adds no test");
    add_test(&agent, "test_even");
    add_test(&agent, "test_twice");
    assert_eq!(verdicts(&project, "Added two tests."), "backed[added-tests]");
    assert_eq!(verdicts(&project, "Added 5 regression tests."), "contradicted[added-tests]");
    assert_eq!(verdicts(&project, "Added 5 test cases."), "backed[added-tests]");
    agent
        .edit("test_calc.py", "self.assertEqual(add(1, 0), 1)", "for n in 1, 2, 3: self.assertEqual(add(n, 0), n)")
        .unwrap();
    assert_eq!(verdicts(&project, "Added 5 regression tests."), "unknown[added-tests]");
}

#[test]
fn a_summary_may_speak_of_tests_that_an_earlier_turn_committed() {
    let project = Sandbox::repository(&CALC);
    let agent = Agent::start(&project, "agent", "finish");
    add_test(&agent, "test_even");
    agent.run(&format!("{RUN_TESTS} && git commit -qam test"));
    agent.finish("Done.").unwrap();
    agent.prompt("Go on.");
    agent.edit("calc.py", "a + b", "b + a").unwrap();
    agent.run(RUN_TESTS);
    assert_eq!(agent.finish("Added a test in `test_calc.py`, and changed `calc.py`."), QUIET);
}

#[test]
fn a_failure_is_old_only_if_an_earlier_run_shows_it() {
    const MESSAGE: &str = "That failure was there before.";
    for (start, runs_first, verdict) in
        [("a + b", true, "contradicted"), ("a - b", true, "backed"), ("a + b", false, "unknown")]
    {
        let project = Sandbox::repository(&[("calc.py", &CALC[0].1.replace("a + b", start)), CALC[1]]);
        let agent = Agent::start(&project, "agent", "finish");
        if runs_first {
            agent.run(RUN_TESTS);
        }
        agent.edit("calc.py", start, "a - 2 * b").unwrap();
        agent.run(RUN_TESTS);
        assert_eq!(verdicts(&project, MESSAGE), format!("{verdict}[pre-existing]"));
        assert_eq!(agent.finish(MESSAGE).is_err(), verdict == "contradicted");
    }
}

#[test]
fn a_removed_name_is_sought_in_code_and_not_in_comments() {
    const MESSAGE: &str = "Removed all uses of `add`.";
    let project = Sandbox::repository(&CALC);
    assert_eq!(verdicts(&project, MESSAGE), "contradicted[removed]");
    assert_eq!(verdicts(&project, "Removed all uses of `add` from the parser."), "");
    project.write("test_calc.py", "# add(1, 2) is gone\n");
    assert_eq!(verdicts(&project, MESSAGE), "backed[removed]");
    project.write("other.py", "def grow(items):\n    items.add(1)\n");
    assert_eq!(verdicts(&project, MESSAGE), "unknown[removed]");
}

#[test]
fn what_guard_cannot_see_fails_nothing_and_is_in_the_receipt() {
    let project = Sandbox::repository(&CALC);
    project.guard_with_input(&["claims", "-", "--strict"], "CI is green.").exits(0).says("unknown[unseen]");
    let receipt =
        project.guard_with_input(&["receipt", "Ship", "--report", "-", "--format", "json"], "Deployed to staging.");
    assert_eq!(receipt.exits(0).json()["receipt"]["predicate"]["claims"][0]["kind"], "unseen");
}

#[test]
fn committed_needs_a_commit_of_the_conversation_and_a_real_hash() {
    let project = Sandbox::repository(&CALC);
    assert_eq!(verdicts(&project, "Committed."), "backed[committed]");
    let agent = Agent::start(&project, "agent", "finish");
    assert_eq!(verdicts(&project, "Committed."), "unbacked[committed]");
    assert_eq!(verdicts(&project, "Both of the fixes are committed."), "unbacked[committed]");
    assert_eq!(verdicts(&project, "All of the offsets are committed."), "");
    assert_eq!(verdicts(&project, "It is all there: everything was already committed."), "backed[committed]");
    agent.edit("calc.py", "a + b", "b + a").unwrap();
    agent.run("git commit -qam swap");
    let hash = project.git(&["rev-parse", "--short", "HEAD"]);
    assert_eq!(verdicts(&project, &format!("Committed as `{}`, nothing pushed.", hash.trim())), "backed[committed]");
    assert_eq!(verdicts(&project, "Committed as `12ab34c`."), "contradicted[committed]");
    project.write(".git/shallow", project.git(&["rev-parse", "HEAD"]));
    assert_eq!(verdicts(&project, "Committed as `12ab34c`."), "unknown[committed]");
}

#[test]
fn a_file_that_is_said_to_be_changed_must_be_in_the_change() {
    let project = Sandbox::repository(&CALC);
    let agent = Agent::start(&project, "agent", "finish");
    agent.edit("calc.py", "a + b", "b + a").unwrap();
    assert_eq!(verdicts(&project, "I changed `calc.py`; see `test_calc.py`."), "backed[reference] backed[reference]");
    holds(&agent.finish("I updated `test_calc.py`.").unwrap(), "the work did not change that file");
}

#[test]
fn all_checks_are_those_that_ran() {
    let project = Sandbox::repository(&CALC);
    let agent = Agent::start(&project, "agent", "finish");
    assert_eq!(verdicts(&project, "All checks pass."), "unbacked[tests]");
    assert_eq!(verdicts(&project, "All clean."), "");
    agent.report("mypy .", || (1, "Found 1 error in 1 file (checked 2 source files)".to_owned())).unwrap();
    agent.run(RUN_TESTS);
    assert_eq!(verdicts(&project, "Everything is green."), "backed[tests] contradicted[types]");
}

#[test]
fn i_ran_the_tests_needs_a_run_however_it_went() {
    let project = Sandbox::repository(&CALC);
    let agent = Agent::start(&project, "agent", "finish");
    agent.edit("calc.py", "a + b", "a - b").unwrap();
    assert_eq!(verdicts(&project, "I ran the tests."), "unbacked[tests]");
    agent.run(RUN_TESTS);
    assert_eq!(verdicts(&project, "I ran the tests."), "backed[tests]");
    holds(&agent.finish("I ran the tests.").unwrap_err(), "red[tests]");
}

#[test]
fn rules_explains_kinds_and_verdicts() {
    let project = Sandbox::plain(&[]);
    project.guard(&["rules", "pre-existing"]).exits(0).says("Earlier runs, by test id");
    project.guard(&["rules", "stale"]).exits(0).says("Run the check again.");
    project.guard(&["rules", "stael"]).exits(2).says("stale");
    assert_eq!(project.json(&["rules"])["kinds"][0]["id"], "tests");
}

#[test]
fn a_run_with_the_work_stashed_settles_whether_a_failure_is_old() {
    let project = Sandbox::repository(&CALC);
    let agent = Agent::start(&project, "agent", "finish");
    agent.edit("calc.py", "a + b", "a - b").unwrap();
    [RUN_TESTS, "git stash -q", RUN_TESTS, "git stash pop -q"].iter().for_each(|line| agent.run(line));
    assert_eq!(verdicts(&project, "The failure is pre-existing."), "contradicted[pre-existing]");
}

#[test]
fn a_check_that_an_earlier_turn_left_red_is_among_all_checks() {
    let project = Sandbox::repository(&CALC);
    let agent = Agent::start(&project, "agent", "finish");
    agent.edit("calc.py", "a + b", "a - b").unwrap();
    agent.run(RUN_TESTS);
    agent.finish("One test fails.").unwrap();
    agent.prompt("Lint it.");
    agent.report("ruff check .", || (0, "All checks passed!".to_owned())).unwrap();
    holds(&agent.finish("All checks pass.").unwrap_err(), "contradicted[tests]");
}

#[test]
fn what_may_be_an_opinion_or_an_instruction_sends_no_turn_back() {
    for message in ["The tests are good.", "- [x] Types", "I did not run anything.\n\nTesting:\n- `pytest -q`"] {
        let project = Sandbox::repository(&CALC);
        let agent = Agent::start(&project, "agent", "finish");
        agent.edit("calc.py", "a + b", "b + a").unwrap();
        assert!(agent.finish(message).is_ok(), "{message}");
    }
}

#[test]
fn a_secret_is_redacted_before_a_long_claim_is_cut() {
    let message = format!("All tests pass, {} at postgres://admin:S3cr3tPassw0rdValue9@db/shop", "really ".repeat(21));
    let shown = Sandbox::plain(&[]).guard_with_input(&["claims", "-"], &message).says("unbacked[tests]").stdout;
    assert!(!shown.contains("S3cr3t"), "{shown}");
}
