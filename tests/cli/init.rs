//! `guard init`, the MCP server and the skill in `install`, the CI files, and the commands in the skill.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::mcp_client::{Client, assert_has};
use crate::sandbox::{self, Outcome, Sandbox};

const OWN_ROOT: &str = env!("CARGO_MANIFEST_DIR");
const CALC: &str = "def add(a, b):\n    return a + b\n";
const TEST: &str = "import unittest\n\nfrom calc import add\n\n\nclass T(unittest.TestCase):\n    def test_add(self):\n        self.assertEqual(add(1, 2), 3)\n";
const SKILL: &str = ".claude/skills/verify-before-code";

fn calc() -> Sandbox {
    Sandbox::repository(&[
        ("calc.py", CALC),
        ("test_calc.py", TEST),
        ("README.md", "Adds.\n"),
        (".gitignore", "__pycache__/\n"),
    ])
}

fn shell(project: &Sandbox, line: &str) -> Outcome {
    sandbox::run(project.with_guard("bash").args(["-ec", line]), "")
}

fn pages(project: &Sandbox) -> Vec<PathBuf> {
    let references = std::fs::read_dir(project.root.join(SKILL).join("references")).unwrap();
    references.map(|entry| entry.unwrap().path()).chain([project.root.join(SKILL).join("SKILL.md")]).collect()
}

#[test]
fn init_sets_up_the_clients_in_use_and_uninstall_undoes_it() {
    let project = calc();
    let own = "# mine\nmodel = \"m\"\n";
    project.write(".codex/config.toml", own);
    project.write("old.py", "print(nope)\n");
    project.commit("more");
    std::fs::create_dir(project.home.join(".claude")).unwrap();
    project.guard(&["init", "--dry-run"]).exits(0).says("would create .mcp.json");
    assert_eq!(project.git(&["status", "--porcelain"]), "");

    project
        .guard(&["init"])
        .exits(0)
        .says("old.py:1")
        .says("accepts the 1 finding")
        .says("guard init --ci")
        .says("to undo");
    assert!(project.read(".codex/config.toml").starts_with(&format!("{own}\n[mcp_servers.guard]\n")));
    assert!(
        project.root.join(".agents/skills/verify-before-code/SKILL.md").exists()
            && !project.root.join(".gemini").exists()
    );
    project.guard(&["gate", "--all", "--strict"]).exits(0);
    let entry = serde_json::from_str::<Value>(&project.read(".mcp.json")).unwrap()["mcpServers"]["guard"].take();
    let mut server = project.with_guard(entry["command"].as_str().unwrap());
    server.args(entry["args"].as_array().unwrap().iter().map(|word| word.as_str().unwrap()));
    assert_has(
        &Client::spawn(&mut server).greet(json!({})).call("finish_task", json!({"task": "t"})),
        json!({"/ok": true}),
    );

    project.guard(&["uninstall"]).exits(0);
    assert_eq!(project.git(&["status", "--porcelain"]), "?? guard.baseline.json\n?? guard.config.json");
    assert!(!project.root.join(".claude").exists() && !project.root.join(".agents").exists());
}

#[test]
fn init_overwrites_nothing_unasked() {
    let own = [
        ("guard.config.json", "{\"version\": 1}"),
        (".mcp.json", r#"{"mcpServers": {"guard": {"command": "guard", "args": ["mcp", "--tools", "code"]}}}"#),
        (".claude/skills/verify-before-code/SKILL.md", "another tool's"),
        (".github/workflows/guard.yml", "name: mine"),
    ];
    let project = Sandbox::repository(&own);
    project.write(".git/hooks/pre-commit", "mine");
    project.guard(&["install", "--client", "claude", "--profile", "diff"]).exits(0).says("another tool's skill");
    project.guard(&["init", "--ci", "--pre-commit"]).exits(0).says("nothing changed").says("add `guard gate --staged`");
    own.iter().for_each(|(path, text)| assert_eq!(project.read(path), *text));
    project.guard(&["init", "--client", "none", "--force", "--root", "."]).exits(0).says("updated guard.config.json");
    project.guard(&["init", "--client", "emacs"]).exits(2).says("unknown client");
}

#[test]
fn each_client_gets_its_own_shape_and_a_shared_file_outlives_one_of_them() {
    let project = calc();
    project
        .guard(&["install", "--client", "claude,copilot,vscode,opencode,gemini,cline"])
        .exits(0)
        .says("--client cline --user");
    for (file, pointer) in [
        (".vscode/mcp.json", "/servers/guard/args/0"),
        ("opencode.json", "/mcp/guard/command/1"),
        (".gemini/settings.json", "/mcpServers/guard/args/0"),
    ] {
        assert_has(&serde_json::from_str(&project.read(file)).unwrap(), json!({pointer: "mcp"}));
    }
    assert!(project.root.join(".cline/skills/verify-before-code/references/patterns.md").exists());
    project.guard(&["uninstall", "--client", "claude"]).exits(0);
    assert!(project.root.join(".mcp.json").exists());
    project.guard(&["uninstall"]).exits(0);
    assert_eq!(project.git(&["status", "--porcelain"]), "");

    project
        .guard(&["install", "--client", "cline", "--user", "--only", "mcp"])
        .exits(0)
        .says("cline_mcp_settings.json");
    project.guard(&["install", "--client", "other"]).exits(0).says(r#"{"mcpServers":{"guard":{"command":"guard""#);
    project.guard(&["hook", "register", "--client", "cursor"]).exits(0);
    assert!(!project.root.join(".cursor/mcp.json").exists());
}

#[test]
fn the_git_hook_blocks_a_bad_commit() {
    let project = calc();
    project.guard(&["init", "--pre-commit"]).exits(0);
    let commit = "git add -A; git -c user.name=t -c user.email=t@example.com commit -qm m";
    shell(&project, commit).exits(0);
    project.write("new.py", "print(nope)\n");
    shell(&project, commit).exits(1).says("`nope`");
}

#[test]
fn the_workflow_takes_the_base_policy_and_reads_the_text_as_data() {
    let project = calc();
    project.guard(&["init", "--ci", "--test-command", "python3 -m unittest"]).exits(0).says("GUARD_SOURCE");
    project.commit("set up");
    let (base, workflow) = (project.git(&["rev-parse", "HEAD"]), project.read(".github/workflows/guard.yml"));
    assert!(workflow.contains("GUARD_TEST_COMMAND: \"python3 -m unittest\""));
    let steps: Vec<&str> =
        workflow.lines().filter_map(|line| line.trim().strip_prefix("run: ")).filter(|run| *run != "|").collect();
    let job = || {
        let mut bash = project.with_guard("bash");
        bash.args(["-c", &steps.join("\n")]).env("CI", "true").env("GITHUB_BASE_REF", "main").env("BASE", &base);
        bash.env("GUARD_TEST_COMMAND", "python3 -B -m unittest")
            .env("TITLE", "$(touch ran)")
            .env("BODY", "All tests pass.");
        sandbox::run(&mut bash, "")
    };
    project.git(&["update-ref", "refs/remotes/origin/main", &base]);
    project.write("calc.py", CALC.replace("a + b", "b + a"));
    project.commit("sound");
    job().exits(0);
    project.write("calc.py", CALC.replace("a + b", "nope"));
    project.write("guard.config.json", r#"{"suppress_symbols": ["nope"]}"#);
    project.commit("unsound");
    job().exits(1).says("::error file=calc.py").says("contradicted");
    assert!(!project.root.join("ran").exists());
}

#[test]
#[ignore = "needs actionlint"]
fn the_workflow_and_the_action_pass_actionlint() {
    let project = calc();
    project.guard(&["init", "--ci"]).exits(0);
    project.write("action/action.yml", include_str!("../../action.yml"));
    let user = "on: pull_request\njobs:\n  a:\n    runs-on: ubuntu-latest\n    steps:\n      - uses: ./action\n        with:\n          test-command: make test\n";
    project.write(".github/workflows/user.yml", user);
    sandbox::run(&mut project.command("actionlint"), "").exits(0);
}

#[test]
#[ignore = "needs pre-commit"]
fn pre_commit_blocks_a_bad_commit() {
    let (project, hooks) =
        (calc(), Sandbox::repository(&[(".pre-commit-hooks.yaml", include_str!("../../.pre-commit-hooks.yaml"))]));
    let line = format!("git add -A; pre-commit try-repo '{}' guard-system", hooks.root.display());
    project.write("new.py", "print(1)\n");
    shell(&project, &line).exits(0).says("Passed");
    project.write("new.py", "print(nope)\n");
    shell(&project, &line).exits(1).says("`nope`");
}

#[test]
fn every_command_in_the_skill_and_its_references_passes() {
    let project = calc();
    project.guard(&["init", "--client", "claude"]).exits(0);
    project.write("calc.py", CALC.replace("a + b", "a - b"));
    project.commit("set up");
    project.write("calc.py", CALC);
    for entry in std::fs::read_dir(Path::new(OWN_ROOT).join("skills/verify-before-code/references")).unwrap().flatten()
    {
        std::fs::copy(entry.path(), project.root.join(SKILL).join("references").join(entry.file_name())).unwrap();
    }
    project.git(&["add", SKILL]);
    project.git(&["commit", "-qm", "every language"]);
    let (rules, mut ran) = (project.guard(&["rules"]).stdout, Vec::new());
    for page in pages(&project) {
        let text = std::fs::read_to_string(&page).unwrap();
        for span in text.split('`').skip(1).step_by(2).map(|span| span.replace("\\|", "|")) {
            let is_rule = span.contains('-') && span.chars().all(|c| c.is_ascii_lowercase() || c == '-');
            assert!(!is_rule || rules.contains(&span), "{span} is no rule");
            if (span.starts_with("guard ") || span.contains("| guard ")) && !ran.contains(&span) {
                shell(&project, &span).exits(0);
                ran.push(span);
            }
        }
        for link in text.split("](").skip(1).filter_map(|rest| rest.split(')').next()) {
            assert!(page.with_file_name(link).exists(), "{link}");
        }
    }
    assert!(ran.len() > 15, "{ran:?}");
}

#[test]
fn each_pattern_is_caught_by_its_rule() {
    let project = calc();
    let examples = |page: &'static str| -> Vec<(&str, &str)> {
        let spans = page.lines().map(|line| line.split('`').collect::<Vec<_>>());
        spans.filter(|spans| spans.len() == 5 && spans[2] == " | ").map(|spans| (spans[1], spans[3])).collect()
    };
    let english = examples(include_str!("../../skills/verify-before-code/references/patterns.md"));
    assert!(english.len() > 10);
    assert_eq!(english, examples(include_str!("../../skills/verify-before-code/references/patterns.zh.md")));
    assert_eq!(english, examples(include_str!("../../skills/verify-before-code/references/patterns.ja.md")));
    for (code, rule) in english {
        let file = if code.starts_with("def test") { "test_new.py" } else { "new.py" };
        project.write(file, format!("{code}\n"));
        project.guard(&["gate", "--strict"]).exits(1).says(&format!("[{rule}]"));
        project.remove(file);
    }
}
