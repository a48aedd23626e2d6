//! `verify --engine`, against the real tools. `.ci/run` installs those that a fresh machine lacks.

use crate::sandbox::{GUARD, Sandbox, findings, run};

const PYTHON: &str = "import json\nimport os\n\nmagic_unknown()\njson.parse('')\n";

#[track_caller]
fn finds(engine: &str, files: &[(&str, &str)], expected: &[&str]) {
    let project = Sandbox::plain(files);
    let mut command = project.command(GUARD);
    // Toolchain managers keep their installations in the real home folder.
    command.envs(std::env::vars().filter(|(name, _)| name == "HOME"));
    let report = run(command.args(["verify", ".", "--engine", engine, "--format", "json"]), "").exits(1).json();
    assert_eq!(findings(&report), expected);
    assert_eq!(report["engine"], engine);
}

#[test]
#[ignore = "needs ruff and pyflakes"]
fn ruff_and_pyflakes_keep_only_names() {
    for engine in ["ruff", "pyflakes"] {
        finds(engine, &[("my app.py", PYTHON)], &["my app.py:4 error undefined-name magic_unknown"]);
        finds(engine, &[("a.py", "x = = 1\n")], &["a.py:1 error syntax-error "]);
    }
}

#[test]
#[ignore = "needs mypy and ty"]
fn mypy_and_ty_keep_names_and_members() {
    for engine in ["mypy", "ty"] {
        let wrong_type = format!("{PYTHON}count: int = 'a'\n");
        finds(
            engine,
            &[("a.py", &wrong_type)],
            &["a.py:4 error undefined-name magic_unknown", "a.py:5 error unknown-member parse"],
        );
    }
}

#[test]
#[ignore = "needs tsc"]
fn tsc_runs_with_and_without_a_project() {
    let source = ("a.ts", "magicUnknown();\n[1].append(2);\nexport const n: number = 'a';\n");
    let expected = ["a.ts:1 error undefined-name magicUnknown", "a.ts:2 error unknown-member append"];
    finds("tsc", &[source], &expected);
    finds("tsc", &[source, ("tsconfig.json", "{}")], &expected);
}

#[test]
#[ignore = "needs eslint"]
fn eslint_knows_the_globals() {
    finds(
        "eslint",
        &[("a.js", "console.log(1);\n"), ("b.js", "\nmagicUnknown();\n")],
        &["b.js:2 error undefined-name magicUnknown"],
    );
}

#[test]
#[ignore = "needs go"]
fn go_vet() {
    let files = [("go.mod", "module a\n\ngo 1.18\n"), ("a.go", "package a\n\nfunc F() { magicUnknown() }\n")];
    finds("govet", &files, &["a.go:3 error undefined-name magicUnknown"]);
}

#[test]
fn cargo_check() {
    let manifest = ("Cargo.toml", "[package]\nname = \"a\"\nedition = \"2021\"\n");
    let source = ("src/lib.rs", "pub fn f() {\n    magic_unknown();\n    \"a\".length();\n}\n");
    finds(
        "cargo",
        &[manifest, source],
        &["src/lib.rs:2 error undefined-name magic_unknown", "src/lib.rs:3 error unknown-member length"],
    );
}

#[test]
#[ignore = "needs javac"]
fn javac() {
    let source =
        ("src/a/A.java", "package a;\nclass A {\n  void f(String s) {\n    magicUnknown();\n    s.size();\n  }\n}\n");
    finds(
        "javac",
        &[source],
        &["src/a/A.java:4 error undefined-name magicUnknown", "src/a/A.java:5 error unknown-member size"],
    );
}

#[cfg(unix)]
#[test]
fn a_named_engine_that_gives_no_verdict_is_never_clean() {
    use std::os::unix::fs::PermissionsExt;
    let project = Sandbox::plain(&[("a.py", "print(1)\n"), ("guard.config.json", r#"{"timeout": 1}"#)]);
    let verify =
        |engine| run(project.command(GUARD).args(["verify", "a.py", "--engine", engine]).env("PATH", "/nowhere"), "");
    verify("ruff").exits(2).says("not installed");
    verify("auto").exits(0).says("the built-in pass checked 1 file");
    verify("ruf").exits(2).says("did you mean `ruff`");
    verify("tsc").exits(2).says("checks none of these");
    for (script, complaint) in
        [("echo panicked; exit 1", "failed with exit 1: panicked"), ("/bin/sleep 30", "timed out")]
    {
        project.write(".venv/bin/ruff", format!("#!/bin/sh\n{script}\n"));
        std::fs::set_permissions(project.root.join(".venv/bin/ruff"), PermissionsExt::from_mode(0o755)).unwrap();
        verify("ruff").exits(2).says(complaint);
        verify("auto").exits(0).says(complaint).says("built-in");
    }
    project.guard(&["verifiers", "--language", "python"]).exits(0).says(".venv/bin/ruff");
}
