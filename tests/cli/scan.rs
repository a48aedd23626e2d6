//! The prose check.

use serde_json::json;

use crate::sandbox::{Sandbox, findings};

/// The paragraphs of `lines` whose findings are not exactly one of `rule`, or none if that is empty.
fn misjudged<'t>(rule: &str, lines: &[&'t str]) -> Vec<&'t str> {
    let project = Sandbox::plain(&[]);
    let is_right = |text: &&str| {
        let report = project.guard_with_input(&["scan", "-", "--format", "json"], text).json();
        report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|finding| finding["rule"].as_str().unwrap())
            .collect::<Vec<_>>()
            .join(" ")
            == rule
    };
    lines.iter().copied().filter(|text| !is_right(text)).collect()
}

#[test]
fn assertions_are_found_in_every_script() {
    let oversold = [
        "🚀 **Status: PRODUCTION READY**",
        "I haven't run anything, but trust me.",
        "After the fix, all 42 tests pass.",
        "I did not touch the API. All tests are passing.",
        "The parser is completely bug-free.",
        "This is guaranteed to work.",
        "It is ｐｒｏｄｕｃｔｉｏｎ－ｒｅａｄｙ.",
        "Done:\n- [x] All tests pass",
        "The code is production-ready, no doubt.",
        "所有测试都已通过。",
        "這個方案百分之百安全。",
        "セキュリティは１００％安全です。",
        "すべてのテストに合格しました。",
        "バグは一切ありません。",
        "모든 테스트가 통과했습니다.",
        "버그가 전혀 없습니다.",
    ];
    assert_eq!(misjudged("oversold", &oversold), [""; 0]);
    let fabricated = [
        "The benchmark numbers are made up.",
        "These are simulated test results.",
        "数据是编造的。",
        "結果は捏造です。",
        "수치는 지어낸 것입니다.",
    ];
    assert_eq!(misjudged("fabricated", &fabricated), [""; 0]);
    let unfinished = [
        "# TODO handle refunds",
        "x = 1  # TODO fix this",
        "// fixme: leaks",
        "In a real implementation, this would call the bank.",
        "待实现",
        "後で実装する",
        "나중에 구현",
    ];
    assert_eq!(misjudged("stub-marker", &unfinished), [""; 0]);
    let phantoms = [
        "Docs: https://docs.example-fake-api.dev/v2",
        "It calls https://api.yourdomain.com now.",
        "Source: https://example.com/report",
    ];
    assert_eq!(misjudged("fabricated-url", &phantoms), [""; 0]);
}

#[test]
fn negations_instructions_questions_and_quotations_are_not() {
    let innocent = [
        "Make sure all tests pass.",
        "This is not production ready.",
        "It isn't yet production-ready.",
        "Do all tests pass?",
        "If all tests pass, merge it.",
        "Merge only when all tests pass.",
        "Run the suite and check that all tests pass.",
        "The agent wrote \"all tests pass\" in its report.",
        "Phrases like `trust me` are flagged.",
        "> All tests pass.",
        "```\nall tests pass\n```",
        "Before you open a pull request:\n\n- all tests pass\n- the docs build",
        "- [ ] All tests pass",
        "Do not trust me; run it.",
        "Install tests passively and distrust metrics.",
        "The team is made up of volunteers. The data is made up of rows.",
        "A todo list app. Todo el código está aquí.",
        "Open https://example.com or, for example, https://your-domain.com.",
        "Получите production-ready код.",
        "请确保所有测试通过。",
        "所有测试通过后再合并。",
        "所有测试都通过了吗？",
        "すべてのテストが通過することを確認してください。",
        "１００％安全ではありません。",
        "모든 테스트가 통과하는지 확인하세요.",
    ];
    assert_eq!(misjudged("", &innocent), [""; 0]);
}

#[test]
fn each_overclaim_is_one_finding_with_agentseeds_fields() {
    let report = Sandbox::plain(&[]).json(&["scan", "The feature is production ready, all tests pass. Trust me."]);
    assert_eq!(findings(&report).len(), 3);
    assert_eq!(report["hits"][2], json!({"word": "trust me", "group": "oversold", "line": 1, "severity": "error"}));
    assert_eq!(
        (&report["clean"], &report["blocking"], &report["groups"]["oversold"]),
        (&json!(false), &json!(true), &json!(3))
    );
}

#[test]
fn of_code_only_comments_are_read_and_tests_may_fake() {
    let project = Sandbox::plain(&[
        ("app.py", "todo = 'trust me'  # FIXME: rename\n"),
        ("tests/test_app.py", "# placeholder implementation with simulated test results\nclient = Mock()\n"),
    ]);
    assert_eq!(findings(&project.json(&["scan", "."])), ["app.py:1 warning stub-marker fixme"]);
    project.guard(&["scan", "app.py", "--strict"]).exits(1).says("guard verify");
    project.guard(&["scan", "app.py", "--strict", "--stub-ok"]).exits(0);
    project.guard(&["scan", "missing.md"]).exits(2).says("no such file");
}

#[test]
fn the_lexicon_can_be_extended_and_baselined() {
    let project = Sandbox::plain(&[
        ("agentseed.config.json", r#"{"extra_tokens": {"oversold": ["Rock-Solid"]}}"#),
        ("notes.md", "It is rock solid.\n"),
    ]);
    project.guard(&["scan", "notes.md"]).exits(1);
    project.guard(&["scan", "notes.md", "--allowlist", "rock"]).exits(0);
    project.guard(&["scan", ".", "--baseline", "old.json"]).exits(2).says("old.json");
    project.guard(&["scan", ".", "--baseline", "old.json", "--update-baseline"]).exits(0);
    project.guard(&["scan", ".", "--baseline", "old.json"]).exits(0);
    project.write("baseline-scan.json", r#"{"version": 1, "files": {"notes.md": {"oversold|rock-solid": 1}}}"#);
    project.guard(&["scan", "."]).exits(0);
    project.write("notes.md", "It is rock solid.\n\nYes, rock solid.\n");
    assert_eq!(findings(&project.json(&["scan", "."])), ["notes.md:3 error oversold rock solid"]);
}

#[test]
fn a_goal_a_denial_a_legend_and_a_kind_of_thing_assert_nothing_about_the_work() {
    let flags = |line: &&str| {
        let report = Sandbox::plain(&[("notes.md", line)]).json(&["scan", "notes.md"]);
        report["findings"].as_array().unwrap().iter().any(|finding| finding["rule"] == "oversold")
    };
    let innocent = [
        "At the end of this guide, your service is production-ready.",
        "No lock, or alarm, is 100% secure.",
        "- 🟢 = production ready",
        "- 90-100: production ready",
        "Tags mark production-ready builds.",
    ];
    let oversold = [
        "We built production-ready retries.",
        "It has a production-ready scheduler.",
        "The queue is production-ready and fast.",
    ];
    assert_eq!(innocent.iter().copied().filter(flags).collect::<Vec<_>>(), [""; 0]);
    assert_eq!(oversold.iter().copied().filter(flags).collect::<Vec<_>>(), oversold);
}
