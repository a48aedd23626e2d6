//! How `init` and `doctor` fit a user's machine: moved folders, managers of git hooks, ignored files, the locale.

use crate::sandbox::{self, GUARD, Outcome, Sandbox};

const SKILL: &str = ".claude/skills/verify-before-code";

fn commit(project: &Sandbox, text: &str) -> Outcome {
    project.write("new.py", text);
    project.git(&["add", "-A"]);
    sandbox::run(project.with_guard("git").args(["commit", "-qm", "m"]), "")
}

#[track_caller]
fn assert_commits_are_gated(project: &Sandbox, by: &str) {
    project.guard(&["doctor"]).says(&format!("gated by {by}"));
    commit(project, "print(1)\n").exits(0);
    commit(project, "print(nope)\n").exits(1).says("`nope`").says("guard suppress nope");
}

#[test]
fn help_starts_with_the_daily_commands_and_leaves_aliases_out() {
    let project = Sandbox::plain(&[]);
    let help = project.guard(&["--help"]).exits(0).stdout;
    let listed: Vec<&str> = help.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next()).collect();
    assert_eq!(listed[..6], ["init", "status", "gate", "run", "prove", "receipt"]);
    assert!(!listed.contains(&"sandbox") && !listed.contains(&"check"));
    project.guard(&["sandbox", "--", "git", "--version"]).exits(0);
}

#[test]
fn a_clients_variable_moves_its_folder() {
    let project = Sandbox::repository(&[]);
    let guard = |args: &[&str]| {
        let mut command = project.command(GUARD);
        command.env("CLAUDE_CONFIG_DIR", project.home.join("a")).env("CODEX_HOME", project.home.join("b"));
        sandbox::run(command.args(args), "")
    };
    guard(&["install", "--client", "claude,codex", "--user"]).exits(0);
    for file in ["a/settings.json", "a/.claude.json", "a/skills/verify-before-code", "b/hooks.json", "b/config.toml"] {
        assert!(project.home.join(file).exists(), "{file}");
    }
    assert!(!project.home.join(".claude").exists() && !project.home.join(".codex").exists());
    guard(&["doctor"]).says("settings.json, profile").says("MCP server in").says("skill in");
}

#[test]
fn doctor_names_a_missing_server_a_stale_skill_and_ignored_files() {
    let project = Sandbox::repository(&[(".gitignore", ".claude/\n")]);
    project.guard(&["init", "--client", "claude"]).exits(0).says("git ignores .claude/settings.json");
    project.remove(".mcp.json");
    let skill = format!("{SKILL}/SKILL.md");
    project.write(&skill, project.read(&skill) + "An older step.\n");
    project.guard(&["doctor"]).says("--only mcp` adds it").says("--only skill` renews it").says("git ignores");
}

#[test]
fn the_skill_comes_in_the_users_language() {
    for (locale, present, absent) in [("ja_JP.UTF-8", ".ja.md", ".md"), ("de_DE.UTF-8", ".md", ".ja.md")] {
        let project = Sandbox::repository(&[]);
        sandbox::run(project.command(GUARD).env("LANG", locale).args(["init", "--client", "claude"]), "").exits(0);
        let has = |ending: &str| project.root.join(format!("{SKILL}/references/patterns{ending}")).exists();
        assert!(has(present) && !has(absent) && !has(".zh.md"));
        assert!(project.read(&format!("{SKILL}/SKILL.md")).contains(&format!("(references/patterns{present})")));
    }
}

#[test]
fn the_git_hook_goes_where_core_hooks_path_says_unless_others_share_it() {
    let project = Sandbox::repository(&[]);
    project.git(&["config", "core.hooksPath", project.home.to_str().unwrap()]);
    project.guard(&["init", "--pre-commit"]).exits(0).says("other repositories too");
    assert!(!project.home.join("pre-commit").exists());
    project.git(&["config", "core.hooksPath", "hooks"]);
    project.guard(&["init", "--pre-commit"]).exits(0);
    assert_commits_are_gated(&project, "hooks/pre-commit");
}

#[test]
fn doctor_calls_commits_gated_only_if_git_would_gate_this_project() {
    let project = Sandbox::repository(&[("p/a.py", ""), ("q/a.py", "")]);
    project.guard(&["init", "--root", "p", "--pre-commit"]).exits(0);
    project.guard(&["doctor", "--root", "p"]).says("gated by");
    project.guard(&["init", "--root", "q", "--pre-commit"]).exits(0).says("add `guard gate --staged --root q`");
    project.guard(&["doctor", "--root", "q"]).says("not gated");

    let project = Sandbox::repository(&[(".husky/pre-commit", "exec npm test \\\n  --silent\n")]);
    project.guard(&["init", "--pre-commit"]).exits(0).says("run `npx husky`");
    assert!(project.read(".husky/pre-commit").starts_with("if command -v guard"));
    project.guard(&["doctor"]).says("not gated");
}

#[test]
fn doctors_advice_keeps_the_profile() {
    let older = r#"{"hooks": {"Stop": [{"hooks": [{"command": "guard hook --client claude --profile strict"}]}]}}"#;
    let project = Sandbox::repository(&[(".claude/settings.json", older)]);
    project.guard(&["doctor"]).says("`guard install --client claude --profile strict` renews");
}

#[test]
fn a_cline_script_that_does_more_than_call_guard_is_kept() {
    let own = [
        (".clinerules/hooks/PreToolUse", "#!/bin/sh\n./audit.sh; guard hook --client cline\n"),
        (".clinerules/hooks/TaskStart", ""),
    ];
    let project = Sandbox::repository(&own);
    for command in ["install", "uninstall"] {
        project.guard(&[command, "--client", "cline"]).exits(0);
        own.iter().for_each(|(path, text)| assert_eq!(project.read(path), *text));
    }
}

#[test]
#[ignore = "needs husky"]
fn husky_runs_the_gate_after_its_own_commands() {
    let project = Sandbox::repository(&[(".husky/pre-commit", "touch ../linted\n")]);
    sandbox::run(&mut project.command("husky"), "").exits(0);
    project.guard(&["init", "--pre-commit"]).exits(0);
    project.guard(&["init", "--pre-commit"]).exits(0).says("nothing changed");
    assert_commits_are_gated(&project, ".husky/pre-commit");
    assert!(project.root.join("../linted").exists());
}

#[test]
#[ignore = "needs lefthook"]
fn lefthook_runs_the_gate_beside_its_own_commands() {
    let own = ["  commands:\n    lint:\n", "  jobs:\n    - name: lint\n"];
    for list in own {
        let config = format!("# mine\npre-commit:\n{list}      run: touch ../linted\n");
        let project = Sandbox::repository(&[("lefthook.yml", &config)]);
        project.guard(&["init", "--pre-commit"]).exits(0);
        sandbox::run(project.command("lefthook").arg("install"), "").exits(0);
        assert_commits_are_gated(&project, "lefthook.yml");
        assert!(project.root.join("../linted").exists() && project.read("lefthook.yml").starts_with("# mine"));
    }
}
