//! Seeded property tests of the parsers for patches, shell lines, runner output, claims and the log.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{RngAlgorithm, TestRng, TestRunner};
use serde_json::json;

use crate::agent::{Agent, CALC};
use crate::sandbox::Sandbox;

/// `PROPTEST_CASES` asks for more.
fn check<S: Strategy>(cases: u32, strategy: S, test: impl Fn(S::Value)) {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |cases| cases.parse().unwrap());
    let config =
        ProptestConfig { cases, failure_persistence: None, max_shrink_iters: 100, ..ProptestConfig::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let outcome = runner.run(&strategy, |value| {
        test(value);
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}

/// Text made of these pieces, which `¦` separates.
fn soup(pieces: &'static str, most: usize) -> impl Strategy<Value = String> {
    proptest::collection::vec(select(pieces.split('¦').collect::<Vec<_>>()), 0..most).prop_map(|pieces| pieces.concat())
}

#[test]
fn no_shell_line_or_output_crashes_the_hook() {
    let lines = soup(
        "pytest ¦npm run ¦test ¦cargo ¦make ¦-j ¦uv run ¦timeout ¦cd ¦sh -c ¦python ¦-m ¦-C ¦-- ¦echo ¦set -e¦ ¦ ¦\n¦;¦&&¦||¦|¦&¦(¦)¦{ ¦ }¦'¦\"¦\\¦`¦$(¦$((¦${¦$?¦$A¦A=¦<<E¦\nE\n¦2>&1¦>¦<(¦if ¦fi ¦for ¦case ¦! ¦#¦測¦*¦::¦..",
        25,
    );
    let outputs = soup(
        "\n¦\r¦ ¦7¦99999999999999999999¦18446744073709551615¦ passed¦ failed¦, ¦ in 0.1s¦Ran ¦ tests¦OK¦# pass ¦test result: ok. ¦> jest¦pytest -q¦\u{1b}[¦測¦token=",
        30,
    );
    let project = Sandbox::repository(&CALC);
    let agent = Agent::start(&project, "agent", "advisory");
    check(120, (lines, outputs, 0..2), |(line, output, exit)| drop(agent.report(&line, || (exit, output))));
    for hostile in [
        "(".repeat(100_000),
        "! ".repeat(100_000),
        "a;".repeat(100_000),
        "A=$A$A$A;".repeat(400) + "$A",
        "eval ".repeat(2000),
    ] {
        agent.report(&hostile, || (0, String::new())).unwrap();
    }
    project.guard(&["audit", "verify"]).exits(0);
}

#[test]
fn no_patch_crashes_the_hook() {
    let patches = soup(
        "*** Update File: calc.py\n¦*** Add File: a.py\n¦*** Delete File: calc.py\n¦*** Move to: b.py\n¦*** Move to: \n¦*** End of File\n¦@@\n¦@@ def add(a, b):\n¦ def add(a, b):\n¦-    return a + b\n¦-def add(a, b):\n¦+x = 1\n¦\n¦ \n¦測\n¦\r\n",
        12,
    );
    let project = Sandbox::repository(&CALC);
    let agent = Agent::start(&project, "agent", "strict");
    check(100, patches, |patch| {
        drop(agent.use_tool("apply_patch", json!({"command": format!("*** Begin Patch\n{patch}")}), || {}))
    });
}

#[test]
fn a_patch_made_from_a_diff_gives_the_new_text() {
    let project = Sandbox::plain(&[]);
    let kept = || proptest::collection::vec(any::<bool>(), 12);
    check(30, (kept(), kept()), |(old, new)| {
        let text = |kept: &[bool]| (0..12).filter(|n| kept[*n]).map(|n| format!("v{n} = {n}\n")).collect::<String>();
        let (old, new) = (format!("x = 0\n{}", text(&old)), format!("x = 0\n{}", text(&new)));
        project.write("a.py", &old);
        let diff = similar::TextDiff::from_lines(&old, &new).unified_diff().context_radius(1).to_string();
        let body: String =
            diff.split_inclusive('\n').map(|line| if line.starts_with("@@") { "@@\n" } else { line }).collect();
        let request = json!({"patch": format!("*** Begin Patch\n*** Update File: a.py\n{body}*** End Patch\n")});
        project.guard_with_input(&["hook", "--protocol"], &request.to_string()).exits(0);
        let judged = &project.json(&["audit", "--limit", "1"])["entries"][0]["files"]["a.py"];
        assert_eq!(judged, &hex::encode(<sha2::Sha256 as sha2::Digest>::digest(&new)));
    });
}

#[test]
fn no_message_crashes_the_search_for_claims() {
    let messages = soup(
        "tests ¦all ¦pass¦ and ¦lint ¦build¦ they ¦, ¦. ¦: ¦;¦ but ¦7¦99999999999999999999¦/¦(¦)¦`¦`pytest`¦```\n¦\"¦\n¦\n- ¦\n| ¦ | ¦[x] ¦✅¦**¦~~¦committed¦ pushed¦added `a/b.py`¦测试¦通过¦。¦、¦テスト¦成功¦테스트¦통과¦Ⓣ¦İ¦ﬃ¦§",
        400,
    );
    let project = Sandbox::plain(&[]);
    check(25, messages, |message| {
        assert!(project.guard_with_input(&["claims", "-", "--format", "json"], &message).json()["claims"].is_array())
    });
}

#[test]
fn no_changed_byte_of_the_log_goes_unnoticed() {
    let project = Sandbox::plain(&[]);
    (0..3).for_each(|_| drop(project.guard(&["record", "task"]).exits(0)));
    let log = project.read(".guard/audit.jsonl").into_bytes();
    let head = project.json(&["audit", "verify"])["head"].clone();
    let head = format!("{}:{}", head["seq"], head["hash"].as_str().unwrap());
    check(80, (0..log.len() - 1, 1..=255u8), |(at, flip)| {
        let mut changed = log.clone();
        changed[at] ^= flip;
        project.write(".guard/audit.jsonl", changed);
        project.guard(&["audit", "verify", "--head", &head]).exits(1);
        project.guard(&["audit"]).exits(0);
        project.guard(&["record", "later"]).exits(0);
    });
}
