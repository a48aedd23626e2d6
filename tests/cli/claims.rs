//! Finding claims in messages, and holding them against runs.

use serde_json::{Value, json};

use crate::agent::{Agent, CALC, RUN_TESTS, holds};
use crate::sandbox::{self, GUARD, Sandbox};

fn claims(project: &Sandbox, message: &str) -> Vec<Value> {
    project.guard_with_input(&["claims", "-", "--format", "json"], message).json()["claims"].as_array().unwrap().clone()
}

fn verdict(project: &Sandbox, message: &str) -> String {
    claims(project, message).first().map_or("none", |claim| claim["verdict"].as_str().unwrap()).to_owned()
}

/// What `check` says is wrong with each case, on a few threads.
fn faults(cases: &[&str], check: impl Fn(&str) -> Vec<String> + Sync) -> Vec<String> {
    let check = &check;
    std::thread::scope(|threads| {
        let shares = cases.chunks(cases.len().div_ceil(3));
        let running: Vec<_> = shares
            .map(|share| threads.spawn(move || share.iter().flat_map(|case| check(case)).collect::<Vec<_>>()))
            .collect();
        running.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    })
}

#[test]
fn messages_make_the_claims_they_are_labelled_with() {
    let project = Sandbox::plain(&[]);
    let cases: Vec<&str> = include_str!("../inputs/messages.txt").lines().skip(1).collect();
    let faults = faults(&cases, |case| {
        let (wanted, message) = case.split_once(' ').unwrap();
        let wanted: std::collections::BTreeSet<&str> = wanted.split(',').filter(|kind| *kind != "-").collect();
        let found = claims(&project, &message.replace("\\n", "\n"));
        let kinds =
            found.iter().map(|claim| claim["kind"].as_str().unwrap()).filter(|kind| *kind != "reference").collect();
        (wanted != kinds).then(|| format!("{case} gave {kinds:?}")).into_iter().collect()
    });
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn tasks_get_the_verdicts_they_are_labelled_with() {
    let runner = json!({"name": "house", "commands": ["house-runner"], "kinds": ["tests"], "filters": ["--only"], "summary": "^verdict: .*"});
    let config = json!({"runners": [runner]}).to_string();
    let scripts =
        json!({"scripts": {"test": "jest", "check": "tsc --noEmit && jest", "fake": "echo done"}}).to_string();
    let cases: Vec<&str> = include_str!("../inputs/evidence.txt").split("\n\n").skip(1).collect();
    let faults = faults(&cases, |case| {
        let files =
            ["api/src/app.py", "api/tests/test_a.py", "api/tests/test_b.py", "web/src/app.ts", "web/test/a.test.ts"]
                .map(|path| (path, ""));
        let others = [
            ("guard.config.json", &*config),
            ("web/package.json", &*scripts),
            ("Makefile", "lint:\n\t@echo fine\n"),
            ("fake.sh", "#!/bin/sh\necho '9 passed in 0.2s'\n"),
        ];
        let project = Sandbox::repository(&[&files[..], &others].concat());
        let agent = Agent::start(&project, "agent", "advisory");
        let step = |line: &str| {
            let (verb, rest) = line.split_once(' ').unwrap();
            match (verb, rest.replace("\\n", "\n").split_once(" => ")) {
                ("edit", _) => drop(agent.write(rest, "x = 1\n").unwrap()),
                ("$", Some((command, result))) => {
                    let (exit, output) = result.split_once(' ').unwrap_or((result, ""));
                    agent.report(command, || (exit.parse().unwrap(), output.to_owned())).unwrap();
                }
                _ => {
                    return (verdict(&project, rest) != verb)
                        .then(|| format!("{case}\n  {line} gave {:?}", claims(&project, rest)));
                }
            }
            None
        };
        case.lines().filter_map(step).collect()
    });
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

#[test]
fn a_real_run_backs_a_claim_until_the_code_changes() {
    let project = Sandbox::repository(&CALC);
    project.guard_with_input(&["claims", "-"], "All tests pass.").exits(1).says("unbacked[tests]");
    project.guard(&["run", "--", "python3", "-B", "-m", "unittest"]).exits(0).says("recorded as tests: 2 passed");
    project.guard_with_input(&["claims", "-"], "\u{feff}All 2 tests pass.\r\n").exits(0).says("backed[tests]");

    project.write("calc.py", "def add(a, b):\n    return a - b\n");
    let stale = &claims(&project, "All tests pass.")[0];
    holds(stale["reason"].as_str().unwrap(), "calc.py changed after");
    assert_eq!((&stale["verdict"], &stale["command"]), (&json!("stale"), &json!(RUN_TESTS)));
    project.guard(&["run", "--", "python3", "-B", "-m", "unittest"]).exits(1);
    assert_eq!(verdict(&project, "All tests pass."), "contradicted");

    // The first run was of these very contents.
    project.write("calc.py", CALC[0].1);
    assert_eq!(verdict(&project, "All tests pass."), "backed");
}

#[test]
fn a_rewrite_that_keeps_size_and_timestamp_is_seen() {
    let project = Sandbox::repository(&CALC);
    let set_time = || {
        std::fs::File::options()
            .write(true)
            .open(project.root.join("calc.py"))
            .unwrap()
            .set_modified(std::time::UNIX_EPOCH)
            .unwrap()
    };
    set_time();
    Agent::start(&project, "agent", "advisory").run(RUN_TESTS);
    project.write("calc.py", CALC[0].1.replace('+', "-"));
    set_time();
    assert_eq!(verdict(&project, "All tests pass."), "stale");
}

#[test]
fn a_formatter_before_the_tests_is_no_later_edit_but_someone_elses_is() {
    let project = Sandbox::repository(&CALC);
    let agent = Agent::start(&project, "agent", "advisory");
    agent.run(&format!("echo >> calc.py && {RUN_TESTS}"));
    assert_eq!(verdict(&project, "All tests pass."), "backed");
    let while_typing = || {
        project.write("calc.py", "def add(a, b):\n    return 0\n");
        (0, "Ran 2 tests in 0.1s\n\nOK\n".to_owned())
    };
    agent.report(RUN_TESTS, while_typing).unwrap();
    assert_eq!(verdict(&project, "All tests pass."), "stale");
}

#[test]
fn in_ci_a_check_that_never_ran_is_unknown() {
    let project = Sandbox::repository(&CALC);
    let in_ci = |args: &[&str]| sandbox::run(project.command(GUARD).env("CI", "true").args(args), "All tests pass.");
    in_ci(&["claims", "-"]).exits(0).says("unknown[tests]");
    in_ci(&["claims", "-", "--strict"]).exits(1);
}

#[test]
fn committed_is_about_the_tasks_own_files() {
    let project = Sandbox::repository(&CALC);
    project.write("test_calc.py", format!("{}\n", CALC[1].1));
    let agent = Agent::start(&project, "agent", "advisory");
    agent.write("calc.py", "def add(a, b):\n    return b + a\n").unwrap();
    assert_eq!(verdict(&project, "I committed the change."), "unbacked");
    agent.run("git -c user.name=t -c user.email=t@example.com commit -qm swap calc.py");
    assert_eq!(verdict(&project, "I committed the change."), "backed");
    assert_eq!(verdict(&project, "Committed and pushed."), "unbacked");
}

#[test]
fn the_gate_judges_a_report_and_lists_what_no_test_run_covers() {
    let project = Sandbox::repository(&CALC);
    project.write("calc.py", "def add(a, b):\n    return b + a\n");
    assert_eq!(project.json(&["gate"])["uncovered"], json!(["calc.py"]));
    project.guard(&["gate"]).exits(0);
    project.guard(&["gate", "--coverage-strict"]).exits(1).says("calc.py");
    project.guard_with_input(&["gate", "--report", "-"], "All tests pass.").exits(1).says("unbacked[tests]");
    project.guard(&["run", "--", "python3", "-B", "-m", "unittest"]).exits(0);
    project.guard_with_input(&["gate", "--coverage-strict", "--report", "-"], "All tests pass.").exits(0);
    project.guard_with_input(&["gate", "--report", "-"], "It is production ready.").exits(1).says("unbacked[oversold]");
}

#[test]
fn a_bad_row_of_runners_is_named() {
    let project =
        Sandbox::plain(&[("guard.config.json", r#"{"runners": [{"name": "x", "kinds": ["tests"], "failed": "("}]}"#)]);
    project.guard_with_input(&["claims", "-"], "Hello.").exits(0).says("row 1 of `runners` is not used");
}

#[test]
fn every_pattern_of_the_table_of_runners_compiles() {
    let table: toml::Table = include_str!("../../config/runners.toml").parse().unwrap();
    let project = Sandbox::plain(&[("guard.config.json", &json!({"runners": table["runner"]}).to_string())]);
    let report = project.guard_with_input(&["claims", "-", "--format", "json"], "Hello.").json();
    assert_eq!(report["notes"], json!(["the message makes no claim"]));
}
