//! Source files as people save them, and as nobody should: each gets a right answer or a named refusal.

use crate::sandbox::{GUARD, Sandbox, findings, run};

/// For each language: a file name, and a function around an expression.
const FRAMES: [(&str, &str, &str); 6] = [
    ("a.py", "def f(x):\n    return ", "\n"),
    ("a.ts", "export function f(x: number) {\n  return ", ";\n}\n"),
    ("a.go", "package a\nfunc f(x int) int { return ", " }\n"),
    ("a.rs", "fn f(x: i32) -> i32 {\n", "\n}\n"),
    ("A.java", "class A {\nint f(int x) { return ", "; } }\n"),
    ("a.php", "<?php\nfunction f() { return ", "; }\n"),
];

fn symbols(project: &Sandbox, args: &[&str]) -> Vec<String> {
    let is_name = |finding: &&serde_json::Value| finding["rule"] == "undefined-name";
    let report = project.json(args);
    report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .filter(is_name)
        .map(|found| found["symbol"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn long_sums_and_deep_brackets_are_checked_to_their_last_term() {
    let sum = "1 + ".repeat(2000) + "magic_unknown()";
    let nest = format!("{}magic_unknown(){}", "(".repeat(5000), ")".repeat(5000));
    for (path, head, tail) in FRAMES {
        for expression in [&sum, &nest] {
            let project = Sandbox::plain(&[(path, &format!("{head}{expression}{tail}"))]);
            assert_eq!(symbols(&project, &["gate"]), ["magic_unknown"], "{path}");
        }
    }
}

#[test]
fn nesting_and_size_past_the_limits_are_refused_by_name() {
    let nest = format!("{}1{}", "(".repeat(30_000), ")".repeat(30_000));
    for (path, head, tail) in FRAMES {
        Sandbox::plain(&[(path, &format!("{head}{nest}{tail}"))]).guard(&["gate"]).exits(2).says("10000 levels deep");
    }
    let chain = format!("x = 1{}\n", " * 1".repeat(30_000));
    Sandbox::plain(&[("a.py", &chain)]).guard(&["verify", "."]).exits(2).says("10000 levels deep");
    let large = "# padding\n".repeat(1_700_000);
    Sandbox::plain(&[("a.py", &large)]).guard(&["verify", "."]).exits(2).says("larger than 16 MiB");
}

#[test]
fn a_file_of_ten_megabytes_is_checked() {
    let text = format!("{}magic_unknown()\n", format!("print('{}')\n", "x".repeat(1000)).repeat(10_000));
    assert_eq!(
        findings(&Sandbox::plain(&[("a.py", &text)]).json(&["verify", "."])),
        ["a.py:10001 error undefined-name magic_unknown"]
    );
}

#[test]
fn marks_line_ends_and_encodings_change_nothing() {
    let clean = "# caf\u{e9}\n\nmagic_unknown()\n";
    let utf16: Vec<u8> = "\u{feff}".encode_utf16().chain(clean.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let latin1: Vec<u8> = clean.chars().map(|c| c as u8).collect();
    for bytes in [format!("\u{feff}{clean}").into_bytes(), clean.replace('\n', "\r\n").into_bytes(), latin1, utf16] {
        let project = Sandbox::repository(&[]);
        project.write("my 代码/a b.py", bytes);
        assert_eq!(findings(&project.json(&["gate"])), ["my 代码/a b.py:3 error undefined-name magic_unknown"]);
    }
}

#[test]
fn control_codes_in_source_never_reach_the_terminal() {
    let project = Sandbox::plain(&[("a.py", "magic_unknown()  # \u{1b}]0;title\u{7} \u{202e}\n")]);
    let printed = run(project.command(GUARD).args(["verify", "."]).env("CLICOLOR_FORCE", "1"), "").exits(1).stdout;
    assert!(!printed.contains("\u{1b}]") && !printed.contains(['\u{7}', '\u{202e}']), "{printed:?}");
}

#[cfg(unix)]
#[test]
fn link_loops_outside_links_and_fifos_neither_hang_nor_pass() {
    use std::os::unix::fs::symlink;
    let project = Sandbox::plain(&[("a.py", "import pipe\nimport ring.ring.b\n\npipe.anything()\nmagic_unknown()\n")]);
    std::fs::write(project.home.join("secret.py"), "outside_the_root()\n").unwrap();
    symlink(project.home.join("secret.py"), project.root.join("link.py")).unwrap();
    symlink(".", project.root.join("ring")).unwrap();
    symlink("self.py", project.root.join("self.py")).unwrap();
    run(project.command("mkfifo").arg("pipe.py"), "").exits(0);
    for command in [&["verify", "."][..], &["gate"]] {
        assert_eq!(symbols(&project, command), ["magic_unknown"]);
    }
    project.guard(&["verify", "pipe.py"]).exits(2).says("not a regular file");
}

#[test]
fn a_file_rewritten_with_its_old_size_and_time_is_read_again() {
    let project = Sandbox::repository(&[("lib.py", "def old(): ...\n")]);
    let past = std::time::SystemTime::now() - std::time::Duration::from_secs(60);
    let backdate =
        || std::fs::File::options().write(true).open(project.root.join("lib.py")).unwrap().set_modified(past).unwrap();
    let edit = serde_json::json!({"session_id": "s", "cwd": project.root, "hook_event_name": "PreToolUse", "tool_name": "Write",
        "tool_input": {"file_path": project.root.join("app.py"), "content": "import lib\n\nlib.old()\n"}});
    let hook = || project.guard_with_input(&["hook", "--profile", "diff"], &edit.to_string());
    backdate();
    assert_eq!(hook().exits(0).stdout, "");
    project.write("lib.py", "def new(): ...\n");
    backdate();
    hook().says("has no member `old`");
}

#[test]
fn switching_branches_under_a_running_gate_leaves_no_stale_answer() {
    let sources =
        |name: &str| (0..30).map(|n| (format!("m{n}.py"), format!("def {name}(): ...\n"))).collect::<Vec<_>>();
    let project = Sandbox::repository(&[]);
    for branch in ["one", "two"] {
        project.git(&["switch", "-qc", branch]);
        sources(branch).iter().for_each(|(path, text)| project.write(path, text));
        project.commit(branch);
    }
    project.write("app.py", (0..30).map(|n| format!("import m{n}\nm{n}.two()\n")).collect::<String>());
    std::thread::scope(|threads| {
        threads.spawn(|| {
            ["one", "two"].repeat(10).into_iter().for_each(|branch| drop(project.git(&["switch", "-q", branch])))
        });
        for _ in 0..5 {
            let outcome = project.guard(&["gate", "--base", "HEAD"]);
            assert!(matches!(outcome.code, 0..=2) && !outcome.stderr.contains("panicked"), "{}", outcome.stderr);
        }
    });
    project.guard(&["gate", "--base", "HEAD"]).exits(0);
    project.git(&["switch", "-q", "one"]);
    assert_eq!(findings(&project.json(&["gate", "--base", "HEAD"])).len(), 30);
}

#[test]
fn source_is_taken_from_standard_input_or_inline() {
    let project = Sandbox::plain(&[("lib.py", "def real(): ...\n")]);
    project
        .guard_with_input(&["verify", "-", "--stdin-path", "app.py"], "from lib import rael\n")
        .exits(1)
        .says("app.py:1")
        .says("`real`");
    project.guard(&["verify", "def f():\n    return magic_unknown()"]).exits(1).says("magic_unknown");
    project.guard(&["verify", "x := magicUnknown()", "--language", "go"]).exits(1).says("magicUnknown");
    project.guard(&["verify", "missing.py"]).exits(2).says("no such file");
}
