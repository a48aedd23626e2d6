//! What guard reads from a command and its output. `tests/inputs/runners/README.md` describes the cases.

use std::time::{Duration, SystemTime};

use serde_json::Value;

use crate::agent::{Agent, CALC};
use crate::sandbox::Sandbox;

/// The run that was logged last, one line for each thing that it showed.
fn shown(project: &Sandbox) -> String {
    let log = project.read(".guard/audit.jsonl");
    let mut entries = log.lines().rev().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let run = entries.find(|entry| entry["event"] == "run").unwrap();
    let strings = |list: &Value| -> Vec<String> { serde_json::from_value(list.clone()).unwrap_or_default() };
    let mut lines = String::new();
    for seen in run["shows"].as_array().into_iter().flatten() {
        let text = |key: &str| seen[key].as_str().filter(|text| !text.is_empty());
        let is_implied = seen["implied"] == true;
        if is_implied && (seen["kind"] != "build" || (text("subset").is_none() && seen["outcome"] == "passed")) {
            continue;
        }
        let count = |key: &str| &seen["counts"][key];
        let facts = [
            Some(format!("{} {}", text("kind").unwrap(), text("outcome").unwrap())),
            seen.get("counts").map(|_| format!("{}/{}/{}", count("passed"), count("failed"), count("skipped"))),
            text("package").map(|package| format!("in {package}")),
            text("subset").map(|subset| format!("only {subset}")),
            seen.get("reach").map(|reach| format!("reach {}", strings(reach).join(" "))),
            Some(if is_implied {
                "implied".to_owned()
            } else {
                format!("rerun {}", text("rerun").unwrap_or("nothing"))
            }),
        ];
        lines += &(facts.into_iter().flatten().collect::<Vec<_>>().join("; ") + "\n");
        lines.extend(strings(&seen["failing"]).iter().map(|id| format!("  {id}\n")));
    }
    if run["opaque"] == true { lines + "opaque\n" } else { lines }
}

/// Replays the runs of one file of cases through the hook.
fn replay(name: &str) {
    let path = format!("{}/tests/inputs/runners/{name}.txt", env!("CARGO_MANIFEST_DIR"));
    let text = std::fs::read_to_string(path).unwrap();
    let (mut faults, mut runs) = (Vec::new(), 0);
    for case in text.split("\n@@ project").skip(1) {
        let sections: Vec<(&str, &str)> =
            case.split("\n@@ ").map(|it| it.split_once('\n').unwrap_or((it, ""))).collect();
        let files: Vec<_> =
            sections.iter().filter_map(|(head, body)| Some((head.strip_prefix("file ")?, *body))).collect();
        let project = Sandbox::repository(&files);
        let agent = Agent::start(&project, "agent", "advisory");
        let (mut line, mut written) = ("", Vec::new());
        for (head, body) in sections {
            match head.split_once(' ').unwrap_or((head, "")) {
                ("wrote", path) => written.push((path, body)),
                ("run", rest) => {
                    let (exit, command) = rest.split_once(' ').unwrap();
                    let output = body.replace("/project", project.root.to_str().unwrap()).replace('␛', "\x1b") + "\n";
                    let act = || {
                        written.iter().for_each(|(path, text)| project.write(path, text));
                        (exit.parse().unwrap(), output)
                    };
                    agent.report(command, act).unwrap();
                    for (path, _) in written.drain(..) {
                        let file = std::fs::File::options().write(true).open(project.root.join(path)).unwrap();
                        file.set_modified(SystemTime::now() - Duration::from_secs(60)).unwrap();
                    }
                    line = command;
                }
                ("shows", _) => {
                    runs += 1;
                    let found = shown(&project);
                    if found.trim() != body.trim() {
                        faults.push(format!("$ {line}\nwanted:\n{}\nfound:\n{found}", body.trim()));
                    }
                }
                _ => {}
            }
        }
    }
    assert!(runs > 1 && faults.is_empty(), "{}", faults.join("\n"));
}

macro_rules! replayed {
    ($($name:ident)*) => {
        $(#[test]
        fn $name() {
            replay(stringify!($name));
        })*
    };
}

replayed!(pytest unittest jest vitest mocha node bun go cargo nextest gradle maven ctest rspec phpunit dotnet);
replayed!(turbo nx pnpm mise just husky lefthook pre_commit);
replayed!(selections workspaces advice chores);

#[cfg(unix)]
fn with_hook(path: &str, source: &str) -> Sandbox {
    let project = Sandbox::repository(&CALC);
    project.git(&["config", "user.name", "test"]);
    project.git(&["config", "user.email", "test@example.com"]);
    project.write(path, source);
    let executable = std::os::unix::fs::PermissionsExt::from_mode(0o755);
    std::fs::set_permissions(project.root.join(path), executable).unwrap();
    project
}

#[cfg(unix)]
fn really(project: &Sandbox, line: &str) -> String {
    project.guard(&["run", "--", "sh", "-c", line]);
    shown(project)
}

#[cfg(unix)]
#[test]
fn a_real_hook_counts_unless_it_is_skipped() {
    let project = with_hook(".git/hooks/pre-commit", "#!/bin/sh\npython3 -B -m unittest\n");
    let passed = "tests passed; 2/0/0; rerun python3 -B -m unittest\n";
    assert_eq!(really(&project, "git commit --allow-empty -m '-n is no option here'"), passed);
    assert_eq!(really(&project, "git commit --allow-empty -m again 2>&1 | tail -9"), passed);
    assert_eq!(really(&project, "git commit --allow-empty --no-verify -m skipped"), "");
    assert_eq!(really(&project, "git -c core.hooksPath=/dev/null commit --allow-empty -m skipped"), "");
    assert_eq!(really(&project, "git commit --allow-empty -nm 'error TS2322: skipped'"), "");

    project.write("calc.py", "def add(a, b):\n    return a - b\n");
    let failed = really(&project, "git commit -am broken");
    assert!(
        failed.starts_with("tests failed; 1/1/0; rerun python3 -B -m unittest\n  test_small (test_calc.Add"),
        "{failed}"
    );
}

#[cfg(unix)]
#[test]
fn a_silent_hook_counts_if_it_surely_ran() {
    let project = with_hook("hooks/pre-push", "#!/bin/sh\npython3 -B -m unittest 2>/dev/null\n");
    project.git(&["init", "-q", "--bare", "../origin.git"]);
    let push = "git push -q ../origin.git main";
    assert_eq!(really(&project, push), "");
    project.git(&["config", "core.hooksPath", "hooks"]);
    assert_eq!(really(&project, push), "tests passed; rerun python3 -B -m unittest\n");
    project.write("hooks/pre-push", "#!/bin/sh\n[ -z \"$FULL\" ] && exit 0\npython3 -B -m unittest 2>/dev/null\n");
    assert_eq!(really(&project, push), "");
}

#[test]
fn failing_ids_are_few_short_and_hold_no_secret() {
    let project = Sandbox::repository(&CALC);
    let token = format!("ghp_{}", "a1".repeat(18));
    let mut output = format!("FAILED a.py::test_key[{token}]\nFAILED a.py::test_long[{}]\n", "é".repeat(500));
    output.extend((0..200).map(|number| format!("FAILED b.py::test_{number} - assert 0\n")));
    Agent::start(&project, "agent", "advisory").report("pytest", || (1, output)).unwrap();
    let found = shown(&project);
    let ids: Vec<&str> = found.lines().skip(1).map(str::trim).collect();
    assert_eq!((ids.len(), ids[0]), (50, "a.py::test_key[[redacted]]"));
    assert!(ids[1].starts_with("a.py::test_long[é") && ids[1].len() <= 200, "{}", ids[1]);
}
