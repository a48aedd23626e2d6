//! What guard keeps of users' files and commands, and what it must not.

use std::path::PathBuf;

use crate::agent::{Agent, CALC, holds};
use crate::sandbox::Sandbox;

/// guard's own files, with their contents.
fn kept(project: &Sandbox) -> Vec<(PathBuf, String)> {
    let mut walk = ignore::WalkBuilder::new(&project.home);
    let entries = walk.add(project.root.join(".guard")).standard_filters(false).build().flatten();
    let read = |path: PathBuf| Some((path.clone(), String::from_utf8_lossy(&std::fs::read(path).ok()?).into_owned()));
    entries.filter_map(|entry| read(entry.into_path())).collect()
}

#[test]
fn only_a_text_that_is_judged_and_that_git_lacks_is_copied() {
    let project = Sandbox::repository(&[
        ("committed.py", "# Only in git.\r\nprint(old_unknown)\r\n"),
        (".gitignore", "local_*\n"),
    ]);
    project.write("local_settings.py", "# Only ignored.\n");
    project.write("server.log", "Only logged.\n");
    project.write("draft.py", "# Only drafted.\nprint(draft_unknown)\n");
    let agent = Agent::start(&project, "agent", "finish");
    agent.write("committed.py", "print(old_unknown)\nprint(new_unknown)\n").unwrap();
    agent.write("local_settings.py", "x = 1\n").unwrap();
    agent.run("echo more > server.log; echo 'print(draft_unknown)' > draft.py");
    assert_eq!(agent.finish("Done.").unwrap_err().matches("_unknown` is").count(), 1);

    let copies: Vec<(PathBuf, String)> =
        kept(&project).into_iter().filter(|(_, text)| text.contains("Only ")).collect();
    assert!(matches!(&copies[..], [(_, text)] if text.contains("Only drafted")), "{copies:?}");
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::PermissionsExt::mode(&copies[0].0.metadata().unwrap().permissions()) & 0o077, 0);
}

#[test]
fn the_copies_are_bounded() {
    let project = Sandbox::repository(&CALC);
    project.write("notes.txt", "A line of notes, of which there are many.\n".repeat(45_000));
    let agent = Agent::start(&project, "agent", "advisory");
    (0..20).for_each(|_| agent.run("echo more >> notes.txt"));
    let total: usize = kept(&project).iter().map(|(_, text)| text.len()).sum();
    assert!(total < 33 << 20, "{total}");
}

#[test]
fn copies_that_an_earlier_release_left_readable_are_removed() {
    let project = Sandbox::repository(&CALC);
    project.write(".guard/cache/texts/abc", "API_KEY=1\n");
    Agent::unwatched(&project, "agent", "advisory").send("SessionStart", serde_json::json!({"source": "startup"}));
    assert!(!project.root.join(".guard/cache/texts").exists());
}

#[test]
fn secrets_are_redacted_by_the_shapes_of_their_names_and_values() {
    let secret = [
        "SMTP_PASS=@",
        "SIGNING_SECRET_V2 = '@'",
        "\"clientSecret\": \"@\"",
        r#"{\"token\":\"@\"}"#,
        ":password => \"@\"",
        "Host=a;Pwd=@;",
        "SharedAccessKey=@",
        "Set-Cookie: sid=@; Path=/",
        "npm config set //r/:_authToken @",
        "machine a login b password @",
        "printf @ | gh auth login --with-token",
        "redis-cli -h a -a @ ping",
        "git clone https://@@host.invalid/a",
        "postgres://u:a/@@host.invalid/db",
        "https://a.invalid/b?sv=1&sig=@",
        "gsk_@",
    ];
    let plain =
        ["--- PASS: TestToken (0.00s)", "http://localhost:3000/a/b@2x.png", "tests/test_keys.py::test_a PASSED"];
    let project = Sandbox::repository(&CALC);
    let agent = Agent::start(&project, "agent", "advisory");
    for shape in secret {
        agent.report("./deploy", || (0, shape.replacen('@', "Vq3LmadeUpT8rW5nX2cK7", 1))).unwrap();
        assert!(kept(&project).iter().all(|(_, text)| !text.contains("madeUp")), "{shape}");
    }
    agent.report("./deploy", || (0, plain.join("\n"))).unwrap();
    plain.iter().for_each(|line| holds(&project.read(".guard/audit.jsonl"), line));
}
