//! `guard prove`: its verdicts, and what they do to a receipt.

use serde_json::{Value, json};

use crate::agent::holds;
use crate::mcp_client::Client;
use crate::sandbox::{Outcome, Sandbox};

pub const UNITTEST: [&str; 4] = ["python3", "-B", "-m", "unittest"];
pub const BROKEN: &str = "def total(prices):\n    return sum(prices[1:])\n";
pub const FIXED: &str = "def total(prices):\n    return sum(prices)\n";
const OLD_TESTS: &str = "import unittest\n\nimport cart\n\n\nclass Cart(unittest.TestCase):\n    def test_empty(self):\n        \
    self.assertEqual(cart.total([]), 0)\n";
const NEW_TEST: &str = "\n    def test_first(self):\n        self.assertEqual(cart.total([5]), 5)\n";
const NEW_ID: &str = "test_first (test_cart.Cart.test_first)";

pub fn tests() -> String {
    format!("{OLD_TESTS}{NEW_TEST}")
}

fn unfixed() -> Sandbox {
    Sandbox::repository(&[("cart.py", BROKEN), ("test_cart.py", OLD_TESTS), (".gitignore", "*.log\n")])
}

pub fn fixed() -> Sandbox {
    let project = unfixed();
    project.write("cart.py", FIXED);
    project.write("test_cart.py", tests());
    project
}

fn prove(project: &Sandbox, flags: &[&str], command: &[&str]) -> Outcome {
    project.guard(&[&["--format", "json", "prove"], flags, &["--"], command].concat())
}

#[track_caller]
pub fn proof(project: &Sandbox, command: &[&str], exit: i32, verdict: &str) -> Value {
    let answer = prove(project, &[], command).exits(exit).json();
    assert_eq!((&answer["proof"]["verdict"], &answer["ok"]), (&json!(verdict), &json!(exit == 0)), "{answer:#}");
    answer["proof"].clone()
}

/// Runs the tests after a line of shell, in which `$RUN` counts the runs from 1.
fn counting(project: &Sandbox, first: &str) -> String {
    let runs = project.home.join("runs").display().to_string();
    format!("echo >> {runs}; RUN=$(wc -l < {runs}); {first}; python3 -B -m unittest")
}

fn runs(project: &Sandbox) -> usize {
    std::fs::read_to_string(project.home.join("runs")).unwrap().len()
}

fn assurance(project: &Sandbox) -> Value {
    project.json(&["receipt", "task"])["receipt"]["predicate"]["assurance"].clone()
}

#[test]
fn a_test_that_goes_from_red_to_green_is_named() {
    let project = fixed();
    let found = proof(&project, &UNITTEST, 0, "proved");
    assert_eq!(found["tests"], json!([{"id": NEW_ID, "before": "failed", "after": "passed"}]));
    assert_eq!(found["reason"], "1 test fails without the change");
    project.guard(&["audit"]).says("proof").says(&format!("red to green: {NEW_ID}"));
    project.guard(&["audit", "verify"]).exits(0);
    project.guard_with_input(&["claims", "-"], "All 2 tests pass.").exits(0).says("backed");
}

#[test]
fn a_change_that_no_test_needs_is_unproved() {
    let project = unfixed();
    holds(proof(&project, &UNITTEST, 1, "unproved")["reason"].as_str().unwrap(), "nothing has changed");
    project.write("test_cart.py", format!("{OLD_TESTS}\n    def test_more(self):\n        cart.total([1])\n"));
    holds(proof(&project, &UNITTEST, 1, "unproved")["reason"].as_str().unwrap(), "no code");
    project.commit("a test");
    project.write("never_loaded.py", "def tax():\n    return 1 // 0\n");
    holds(proof(&project, &UNITTEST, 1, "unproved")["reason"].as_str().unwrap(), "adds or alters no test");
}

#[test]
fn red_tests_and_empty_runs_prove_nothing() {
    let project = unfixed();
    project.write("test_cart.py", tests());
    holds(proof(&project, &UNITTEST, 1, "failing")["reason"].as_str().unwrap(), NEW_ID);
    project.write("cart.py", FIXED);
    proof(&project, &["python3", "-m", "unittest", "-k", "nothing"], 2, "unknown");
    prove(&project, &[], &["no-such-runner"]).exits(2).says("no program");
    Sandbox::plain(&[]).guard(&["prove", "--", "true"]).exits(2).says("not in a git checkout");
}

#[test]
fn a_failure_to_import_is_the_weaker_proof() {
    let project = unfixed();
    project.write("tax.py", "def rate():\n    return 19\n");
    let test = "import unittest\nfrom tax import rate\n\nclass T(unittest.TestCase):\n    def test_rate(self):\n        self.assertEqual(rate(), 19)\n";
    project.write("test_tax.py", test);
    assert_eq!(proof(&project, &UNITTEST, 0, "proved")["tests"][0]["before"], "error");
    assert_eq!(assurance(&project), "tested");
    prove(&project, &["--each"], &UNITTEST).exits(0);
    assert_eq!(assurance(&project), "proved");
}

#[test]
fn a_flaky_or_endless_run_is_unknown() {
    for odd_run in [1, 2] {
        let project = unfixed();
        project.write("cart.py", FIXED);
        let line = counting(&project, &format!("[ $RUN != {odd_run} ] || exit 1"));
        holds(proof(&project, &["sh", "-c", &line], 2, "unknown")["reason"].as_str().unwrap(), "flaky");
    }
    prove(&fixed(), &["--budget", "1"], &["sleep", "600"]).exits(2).says("time ran out");
}

#[test]
fn it_takes_two_runs_and_one_to_confirm() {
    let project = fixed();
    proof(&project, &["sh", "-c", &counting(&project, ":")], 0, "proved");
    assert_eq!(runs(&project), 3);
}

#[test]
fn a_fresh_pass_is_reused_but_never_hides_a_broken_copy() {
    let project = unfixed();
    project.write("cart.py", FIXED);
    let note = format!("open({:?}, 'a').write('x')\n", project.home.join("runs"));
    project.write("test_cart.py", format!("{note}{OLD_TESTS}"));
    project.guard(&[&["run", "--"], &UNITTEST[..]].concat()).exits(0);
    proof(&project, &UNITTEST, 1, "unproved");
    assert_eq!(runs(&project), 3, "the user's run, the base and the canary");

    project.write("test_cart.py", format!("import os\nassert 'guard-prove' not in os.getcwd()\n{OLD_TESTS}"));
    project.guard(&[&["run", "--"], &UNITTEST[..]].concat()).exits(0);
    holds(proof(&project, &UNITTEST, 2, "unknown")["reason"].as_str().unwrap(), "fail in a copy");
}

#[test]
fn each_definition_is_tried_by_itself() {
    let project = fixed();
    project.write("cart.py", format!("{FIXED}\n\ndef tax(total):\n    return total // 0\n"));
    let answer = prove(&project, &["--each"], &UNITTEST).exits(1).json();
    let each = answer["proof"]["definitions"].as_array().unwrap().iter();
    let each: Vec<Value> = each.map(|it| json!([it["path"], it["name"], it["noticed"]])).collect();
    assert_eq!(
        (&answer["proof"]["verdict"], each),
        (&json!("proved"), vec![json!(["cart.py", "total", true]), json!(["cart.py", "tax", false])])
    );
    let markdown = project.guard(&["receipt", "task", "--print", "markdown"]).exits(0).stdout;
    holds(&markdown, "**Changed definitions that no test notices**\n- unnoticed: `tax` (`cart.py:5`)");
}

#[test]
fn a_receipt_says_how_much_the_tests_show_of_this_very_change() {
    let project = fixed();
    assert_eq!(assurance(&project), "unverified");
    project.guard(&[&["run", "--"], &UNITTEST[..]].concat()).exits(0);
    assert_eq!(assurance(&project), "tested");
    proof(&project, &UNITTEST, 0, "proved");
    project.guard(&["receipt", "task", "--print", "markdown"]).says("### guard receipt: proved\n");
    project.guard(&["gate", "--format", "github"]).exits(0).says("proved: the tests pass, and fail without");
    project.write("cart.py", format!("# Sums.\n{FIXED}"));
    assert_eq!(assurance(&project), "proved");
    project.commit("the fix");
    assert_eq!(assurance(&project), "tested", "the proof is of another base");
    project.write("cart.py", FIXED.replace("(prices)\n", "(prices, 0)\n"));
    let markdown = project.guard(&["receipt", "task", "--print", "markdown"]).exits(0).stdout;
    holds(&markdown, "### guard receipt: unverified\n");
    holds(&markdown, "- stale: `python3 -B -m unittest` (`tests: 2 passed, before cart.py changed`)");
}

#[test]
fn a_receipt_forgets_no_red_suite_and_keeps_no_proof_whose_test_is_gone() {
    let project = unfixed();
    project.write("cart.py", FIXED);
    project.write("test_new.py", tests());
    proof(&project, &UNITTEST, 0, "proved");
    project.remove("test_new.py");
    assert_ne!(assurance(&project), "proved");

    project.write("test_new.py", tests());
    project.write("test_red.py", OLD_TESTS.replace(", 0)", ", 1)"));
    proof(&project, &UNITTEST, 1, "failing");
    proof(&project, &[&UNITTEST[..], &["test_new"]].concat(), 0, "proved");
    project.guard(&["receipt", "task", "--print", "markdown"]).exits(1).says("### guard receipt: FAILED");
}

#[test]
fn a_test_that_is_now_skipped_or_cannot_be_moved_decides_nothing() {
    let skipping =
        tests().replace("    def test_first", "    @unittest.skipUnless(cart.IS_ON, '')\n    def test_first");
    let project = Sandbox::repository(&[("cart.py", &format!("IS_ON = True\n{BROKEN}")), ("test_cart.py", &skipping)]);
    project.write("cart.py", format!("IS_ON = False\n{BROKEN}"));
    holds(proof(&project, &UNITTEST, 2, "unknown")["reason"].as_str().unwrap(), "skipped or gone");

    let loading = format!(
        "{OLD_TESTS}\nimport doctest\ndef load_tests(loader, tests, _):\n    tests.addTests(doctest.DocTestSuite(cart))\n    return tests\n"
    );
    let project = Sandbox::repository(&[("cart.py", FIXED), ("test_cart.py", &loading)]);
    project
        .write("cart.py", format!("{FIXED}def tax():\n    \"\"\"\n    >>> tax()\n    19\n    \"\"\"\n    return 19\n"));
    holds(proof(&project, &UNITTEST, 2, "unknown")["reason"].as_str().unwrap(), "1 test cannot be run without");
}

#[test]
fn calling_a_name_that_the_base_lacks_is_a_failure_to_import() {
    let project = unfixed();
    project.write("cart.py", format!("{BROKEN}def tax():\n    return 19\n"));
    project.write("test_cart.py", format!("{OLD_TESTS}\n    def test_tax(self):\n        cart.tax()\n"));
    assert_eq!(proof(&project, &UNITTEST, 0, "proved")["tests"][0]["before"], "error");
    holds(proof(&project, &["grep", "-q", "tax", "cart.py"], 2, "unknown")["reason"].as_str().unwrap(), "runs no code");
    prove(&project, &[], &["sh", "-c", "python3 -m pip install -e . && pytest"]).exits(2).says("install them first");
}

#[test]
fn the_last_run_is_repeated_only_for_a_person_who_says_yes() {
    let project = fixed();
    project.guard(&["prove"]).exits(2).says("no run of all the tests");
    project.guard(&[&["run", "--"], &UNITTEST[..]].concat()).exits(0);
    project.guard_with_input(&["prove"], "y\n").exits(2).says("nobody is at a terminal");
    let at_terminal = |answer: &str| {
        let spawn = "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";
        crate::sandbox::run(project.command("python3").args(["-c", spawn, crate::sandbox::GUARD, "prove"]), answer)
    };
    at_terminal("n\n").exits(2).says("nothing was run");
    at_terminal("y\n").exits(0).says("proved: 1 test fails");
}

#[test]
fn the_tool_proves_under_the_allowlist() {
    let project = fixed();
    project.write("guard.config.json", r#"{"sandbox_allowed_prefixes": ["python3"]}"#);
    let mut client = Client::start(&project, &[]);
    holds(
        &client.refusal("prove_change", json!({"command": ["sh", "-c", "true"]})).to_string(),
        "sandbox_allowed_prefixes",
    );
    assert_eq!(client.call("prove_change", json!({"command": UNITTEST}))["proof"]["verdict"], "proved");
    assert_eq!(client.call("finish_task", json!({"task": "fix"}))["assurance"], "proved");
}

#[test]
#[ignore = "needs pytest"]
fn pytest_names_what_failed_apart_from_what_did_not_load() {
    let project = fixed();
    project.write("tax.py", "RATE = 19\n");
    project.write("test_tax.py", "from tax import RATE\n\ndef test_rate():\n    assert RATE == 19\n");
    project.write("test_late.py", "class TestLate:\n    def test_rate(self):\n        import tax\n");
    let found = proof(&project, &["pytest", "-q"], 0, "proved");
    let results: Vec<Value> =
        found["tests"].as_array().unwrap().iter().map(|it| json!([it["id"], it["before"]])).collect();
    assert_eq!(
        results,
        [
            json!(["test_cart.py::Cart::test_first", "failed"]),
            json!(["test_late.py::TestLate::test_rate", "error"]),
            json!(["test_tax.py", "error"])
        ]
    );
}

#[test]
#[ignore = "needs go"]
fn go_tests_fail_or_do_not_build() {
    let code = |body: &str| format!("package cart\n\nfunc Total(n int) int {{ return {body} }}\n");
    let test = |call: &str| {
        format!(
            "package cart\n\nimport \"testing\"\n\nfunc TestOne(t *testing.T) {{\n\tif {call} != 1 {{\n\t\tt.Fail()\n\t}}\n}}\n"
        )
    };
    let project = Sandbox::repository(&[("go.mod", "module shop/cart\n\ngo 1.19\n"), ("cart.go", &code("0"))]);
    project.write("cart.go", code("n"));
    project.write("cart_test.go", test("Total(1)"));
    assert_eq!(
        proof(&project, &["go", "test", "./..."], 0, "proved")["tests"][0],
        json!({"id": "TestOne", "before": "failed", "after": "passed"})
    );
    project.write("one.go", "package cart\n\nfunc One() int { return 1 }\n");
    project.write("cart_test.go", test("One()"));
    assert_eq!(proof(&project, &["go", "test", "./..."], 0, "proved")["tests"][0]["before"], "error");
}

#[test]
fn rust_keeps_the_tests_that_share_a_file_with_the_code() {
    let manifest = "[package]\nname = \"cart\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";
    let code = |body: &str| format!("pub fn total(n: u8) -> u8 {{\n    {body}\n}}\n");
    let project = Sandbox::repository(&[("Cargo.toml", manifest), ("src/lib.rs", &code("n * 0"))]);
    let tests =
        "#[cfg(test)]\nmod tests {\n    #[test]\n    fn one() {\n        assert_eq!(super::total(1), 1);\n    }\n}\n";
    project.write("src/lib.rs", format!("{}pub fn unused() {{\n    total(2);\n}}\n{tests}", code("n")));
    project.write("src/lib.rs", project.read("src/lib.rs") + "mod tax;\n");
    project.write("src/tax.rs", "const RATE: u8 = 19;\n#[test]\nfn rate() {\n    assert_eq!(RATE, 19);\n}\n");
    let mut command = project.command(crate::sandbox::GUARD);
    command.args(["--format", "json", "prove", "--each", "--", env!("CARGO"), "test", "--offline", "--lib"]);
    let answer =
        crate::sandbox::run(command.env("RUSTC", std::path::Path::new(env!("CARGO")).with_file_name("rustc")), "");
    let found = &answer.exits(1).json()["proof"];
    assert_eq!(found["tests"], json!([{"id": "tests::one", "before": "failed", "after": "passed"}]));
    let noticed: Vec<&Value> = found["definitions"].as_array().unwrap().iter().map(|it| &it["noticed"]).collect();
    assert_eq!(noticed, [true, false]);
    assert!(!project.root.join("target").exists() && !project.root.join("Cargo.lock").exists());
}

#[test]
fn overloads_that_are_added_do_not_make_their_function_new() {
    let project = unfixed();
    let overload = |kind: &str| format!("@overload\ndef total(prices: {kind}) -> int: ...\n");
    let same_result = "def total(prices):\n    return sum(list(prices)[1:])\n";
    project.write(
        "cart.py",
        format!("from typing import overload\n{}{}{same_result}", overload("list"), overload("tuple")),
    );
    let definitions = prove(&project, &["--each"], &UNITTEST).exits(1).json()["proof"]["definitions"].take();
    let tried: Vec<_> = definitions.as_array().unwrap().iter().map(|it| json!([it["name"], it["noticed"]])).collect();
    assert_eq!(tried, [json!(["total", false])]);
}
