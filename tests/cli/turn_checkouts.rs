//! A turn is judged wherever it goes: worktrees, submodules, other repositories and subagents.

use crate::agent::{Agent, CALC, QUIET, RUN_TESTS, holds, nothing_ran};
use crate::sandbox::Sandbox;

const WORKTREE: &str = ".claude/worktrees/a";

fn with_inner_checkout() -> Sandbox {
    let project = Sandbox::repository(&CALC);
    project.write("libs/sub/lib.py", "x = 1\n");
    for arguments in [&["init", "-q"][..], &["add", "."], &["commit", "-qm", "sub"]] {
        project.git(&[&["-C", "libs/sub"], arguments].concat());
    }
    project.commit("with sub");
    project
}

#[test]
fn an_edit_belongs_to_the_checkout_that_holds_its_file() {
    let project = with_inner_checkout();
    let agent = Agent::start(&project, "agent", "finish");
    holds(&agent.at("libs/sub").write("outer.py", "print(outer_unknown)\n").unwrap(), "outer_unknown");
    agent.write("libs/sub/inner.py", "print(inner_unknown)\n").unwrap();
    agent.at("libs/sub").run("echo 'print(shell_unknown)' > ../../by_shell.py");
    agent.run("cd libs/sub && echo 'print(once_unknown)' > once.py");
    for place in [".", "libs/sub"] {
        let reason = agent.at(place).finish("Done.").unwrap_err();
        for name in ["outer_unknown", "inner_unknown", "shell_unknown", "once_unknown"] {
            assert_eq!(reason.matches(&format!("`{name}`")).count(), 1, "{name} in {reason}");
        }
    }
}

#[test]
fn a_run_of_the_project_takes_its_submodule_in() {
    let project = with_inner_checkout();
    let agent = Agent::start(&project, "agent", "finish");
    agent.edit("libs/sub/lib.py", "1", "2").unwrap();
    agent.run(RUN_TESTS);
    assert_eq!(agent.finish("All tests pass."), QUIET);
    agent.prompt("Go on.");
    agent.edit("libs/sub/lib.py", "2", "3").unwrap();
    holds(&agent.finish("All tests pass.").unwrap_err(), "stale");
    agent.run(RUN_TESTS);
    assert_eq!(agent.finish("Done."), QUIET);

    project.write("test_lib.py", "import unittest\nfrom libs.sub.lib import x\nclass X(unittest.TestCase):\n    def test_x(self):\n        self.assertEqual(x, 3)\n");
    agent.prompt("Go on.");
    agent.edit("libs/sub/lib.py", "3", "4").unwrap();
    agent.run(RUN_TESTS);
    holds(&agent.finish("Done.").unwrap_err(), "test_x");
}

#[test]
fn a_run_belongs_to_the_worktree_that_it_ran_in() {
    for worktree in [WORKTREE, "trees/a", "../beside"] {
        let project = Sandbox::repository(&CALC);
        let agent = Agent::start(&project, "agent", "finish");
        agent.run(&format!("git worktree add -q -b a {worktree}"));
        agent.edit(&format!("{worktree}/calc.py"), "a + b", "b + a").unwrap();
        agent.run(RUN_TESTS);
        holds(&agent.at(worktree).finish("All tests pass.").unwrap_err(), "unbacked");
        agent.run(&format!("cd {worktree} && {RUN_TESTS}"));
        assert_eq!(agent.finish("All tests pass."), QUIET, "{worktree}");

        agent.prompt("Go on.");
        agent.edit(&format!("{worktree}/calc.py"), "b + a", "b - a").unwrap();
        agent.at(worktree).run(RUN_TESTS);
        holds(&agent.finish("Done.").unwrap_err(), "red[tests]");
    }
}

#[test]
fn the_config_of_the_project_holds_in_its_submodule() {
    let project = with_inner_checkout();
    project.write("guard.config.json", r#"{"hook_profile": "finish"}"#);
    let agent = Agent::start(&project, "agent", "");
    agent.write("bad.py", "print(nope)\n").unwrap();
    holds(&agent.at("libs/sub").finish("Done.").unwrap_err(), "`nope`");
}

#[test]
fn a_subagent_answers_for_its_own_work_and_the_agent_for_all() {
    let project = Sandbox::repository(&CALC);
    let agent = Agent::start(&project, "agent", "finish");
    agent.write("own.py", "print(own_unknown)\n").unwrap();
    assert_eq!(agent.delegate("reader").finish("All tests pass."), QUIET);
    let worker = agent.delegate("worker");
    worker.edit("calc.py", "a + b", "a - b").unwrap();
    worker.run(RUN_TESTS);
    let reason = worker.finish("Done.").unwrap_err();
    assert!(reason.contains("red[tests]") && !reason.contains("own_unknown"), "{reason}");
    assert_eq!(worker.finish("One test fails."), QUIET);
    let reason = agent.finish("Done.").unwrap_err();
    ["red[tests]", "own_unknown"].iter().for_each(|part| holds(&reason, part));
}

#[test]
fn work_that_is_merged_from_a_worktree_is_judged_where_it_lands() {
    let project = Sandbox::repository(&CALC);
    let agent = Agent::start(&project, "agent", "finish");
    project.git(&["worktree", "add", "-q", "-b", "a", WORKTREE]);
    agent.delegate("worker").at(WORKTREE).run("echo 'print(nope)' > bad.py && git add . && git commit -qm work");
    agent.run(&format!("git merge -q a && git worktree remove --force {WORKTREE}"));
    assert_eq!(agent.finish("Done.").unwrap_err().matches("`nope`").count(), 1);
}

#[test]
fn git_on_the_same_line_neither_hides_an_edit_nor_adds_to_it() {
    let edit = "echo 'print(own_unknown)' >> calc.py";
    for line in [
        format!("git merge -q other && {edit}"),
        format!("git checkout -q calc.py; {edit}; git stash list"),
        format!("{edit} && git commit -qam own && git rebase -q other~1"),
        format!("git checkout -q other -- merged.py && {edit}"),
    ] {
        let project = Sandbox::repository(&CALC);
        project.git(&["switch", "-qc", "other"]);
        project.write("merged.py", "print(merged_unknown)\n");
        project.commit("one file");
        project.write("calc.py", format!("print(pulled_unknown)\n{}", CALC[0].1));
        project.commit("the same file");
        project.git(&["switch", "-q", "main"]);
        let agent = Agent::start(&project, "agent", "finish");
        agent.run(&line);
        let reason = agent.finish("Done.").unwrap_err();
        assert_eq!(
            (reason.contains("own_unknown"), reason.matches("_unknown` is").count()),
            (true, 1),
            "{line}: {reason}"
        );
    }
}

#[test]
fn git_clean_erases_no_turn_and_lost_state_is_told() {
    let project = Sandbox::repository(&CALC);
    let agent = Agent::start(&project, "agent", "finish");
    agent.run("git clean -qxfd && echo 'print(nope)' >> calc.py");
    holds(&agent.finish("Done.").unwrap_err(), "`nope`");
    std::fs::remove_dir_all(project.home.join(".local/state")).unwrap();
    holds(&agent.finish("Done.").unwrap(), "lost its record of this turn");

    agent.prompt("Go on.");
    agent.edit("calc.py", "print(nope)", "").unwrap();
    agent.run(RUN_TESTS);
    agent.run("git clean -qxfd");
    holds(&agent.finish("All tests pass.").unwrap(), "erased");
}

#[test]
fn state_goes_to_the_checkout_where_the_home_folder_cannot_be_written() {
    let project = Sandbox::repository(&CALC);
    std::fs::write(project.home.join(".local"), "").unwrap();
    let agent = Agent::start(&project, "agent", "finish");
    agent.run("echo 'x = 1' >> calc.py");
    assert_eq!(agent.finish("Done."), nothing_ran("calc.py"));
    assert!(project.root.join(".guard/state").is_dir());
}

#[test]
fn files_are_seen_wherever_a_command_puts_them() {
    let project = Sandbox::repository(&[CALC[0], (".gitignore", "build/\n*.gen.py\n")]);
    std::fs::create_dir(project.root.join("empty")).unwrap();
    let agent = Agent::start(&project, "agent", "finish");
    agent.run("touch first");
    agent.run(
        "mkdir -p a/b build && for f in a/b/deep empty/later build/made x.gen; do echo 'print(nope)' > $f.py; done",
    );
    let reason = agent.finish("Done.").unwrap_err();
    assert!(
        reason.contains("a/b/deep.py") && reason.contains("empty/later.py") && reason.matches("`nope`").count() == 2,
        "{reason}"
    );
    agent.run("rm -r a empty");
    assert_eq!(agent.finish("Done."), QUIET);
}
