//! The log: its chain, its readers, and what it survives.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::agent::{Agent, CALC, RUN_TESTS, holds};
use crate::sandbox::{self, GUARD, Sandbox};

const LOG: &str = ".guard/audit.jsonl";

fn with_entries(count: usize) -> Sandbox {
    let project = Sandbox::repository(&CALC);
    (1..=count).for_each(|number| drop(project.guard(&["record", &format!("task {number}")]).exits(0)));
    project
}

#[test]
fn any_edited_dropped_or_reordered_entry_before_a_receipt_is_named() {
    let project = with_entries(3);
    project.guard(&["receipt", "task"]).exits(0);
    let log = project.read(LOG);
    let lines: Vec<String> = log.split_inclusive('\n').map(str::to_owned).collect();
    let tamperings: [fn(&mut Vec<String>, usize); 4] = [
        |lines, at| lines[at] = lines[at].replace("\"cli\"", "\"me\""),
        |lines, at| drop(lines.remove(at)),
        |lines, at| lines.truncate(at),
        |lines, at| lines.swap(at, at + 1),
    ];
    for (at, tamper) in (0..4).flat_map(|at| tamperings.map(|tamper| (at, tamper))) {
        let mut tampered = lines.clone();
        tamper(&mut tampered, at);
        project.write(LOG, tampered.concat());
        project.guard(&["audit", "verify"]).exits(1).says(&format!("broken at entry {} ", at + 1));
    }
    project.write(LOG, log);
    project.guard(&["audit", "verify"]).exits(0).says("5 entries");
}

#[test]
fn a_torn_last_line_is_reported_and_survived() {
    let project = with_entries(2);
    let log = project.read(LOG);
    for (cut, entries) in [(1, 3), (2, 2), (200, 2)] {
        project.write(LOG, &log[..log.len() - cut]);
        assert_eq!(project.guard(&["audit", "verify"]).exits(0).stdout.contains("is torn"), cut > 1);
        project.guard(&["record", "later"]).exits(0);
        assert_eq!(project.json(&["audit", "verify"])["entries"], entries);
    }
}

#[test]
fn the_log_rolls_over_and_verifies_once_pruned() {
    let project = with_entries(1);
    let padding = "\u{1}".repeat(100_000);
    (0..16).for_each(|_| drop(project.guard(&["record", "big", "--note", &padding]).exits(0)));
    project.guard(&["audit", "verify"]).exits(0).says("17 entries");
    project.guard(&["audit", "prune", "--keep", "1"]).exits(0).says("1 segment");
    let verified = project.json(&["audit", "verify"]);
    assert_eq!((&verified["ok"], &verified["pruned"], &verified["head"]["seq"]), (&json!(true), &json!(8), &json!(18)));
    std::fs::remove_dir_all(project.root.join(".guard/segments")).unwrap();
    project.guard(&["audit", "verify"]).exits(1).says("no pruning accounts");
}

#[test]
fn sixteen_writers_and_two_hundred_kills_lose_no_acknowledged_entry() {
    let project = &Sandbox::repository(&CALC);
    let padding = "\u{1}".repeat(4000);
    let write = |writer: u64| {
        let (mut acknowledged, mut kills, mut span) = (Vec::new(), 0, 20_000);
        for attempt in 0.. {
            let task = format!("<{writer} {attempt}>");
            let mut child = project
                .command(GUARD)
                .args(["record", &task, "--note", &padding])
                .stdout(Stdio::null())
                .spawn()
                .unwrap();
            if kills < 13 {
                let pause = xxhash_rust::xxh3::xxh3_64(task.as_bytes()) % span;
                std::thread::sleep(std::time::Duration::from_micros(pause));
                child.kill().unwrap();
            }
            // The span follows the machine's speed, so that kills land all through a writer's life.
            if child.wait().unwrap().success() {
                acknowledged.push(task);
                span = span * 2 / 3 + 1;
            } else {
                (kills, span) = (kills + 1, span * 3 / 2 + 1);
            }
            if kills >= 13 && acknowledged.len() >= 5 {
                break;
            }
        }
        acknowledged
    };
    let acknowledged: Vec<String> = std::thread::scope(|threads| {
        let writers: Vec<_> = (0..16).map(|writer| threads.spawn(move || write(writer))).collect();
        writers.into_iter().flat_map(|writer| writer.join().unwrap()).collect()
    });
    project.guard(&["audit", "verify"]).exits(0);
    let read = project.json(&["audit", "--all", "--limit", "100000"]);
    let tasks: Vec<&Value> = read["entries"].as_array().unwrap().iter().map(|entry| &entry["task"]).collect();
    assert!(acknowledged.iter().all(|task| tasks.iter().any(|logged| *logged == task)));
}

#[test]
fn sixteen_agents_on_a_cold_cache_each_get_their_own_verdict() {
    let project = &Sandbox::repository(&CALC);
    std::thread::scope(|threads| {
        for number in 0..16 {
            threads.spawn(move || {
                let name = format!("agent{number}");
                let agent = Agent::start(project, &name, "finish");
                agent.write(&format!("{name}.py"), if number % 2 == 0 { "x = 1\n" } else { "x = nope\n" }).unwrap();
                assert_eq!(agent.finish("Done.").is_ok(), number % 2 == 0);
            });
        }
    });
    project.guard(&["audit", "verify"]).exits(0).says("64 entries");
}

/// A limit on file size fails a write part-way, as a full disk does, and needs no privilege to set.
#[test]
fn a_write_that_runs_out_of_room_is_refused_by_name_and_leaves_the_log_whole() {
    let project = with_entries(1);
    let before = project.read(LOG);
    let cramped = |arguments: &str| {
        let line = format!("trap '' XFSZ; ulimit -f 1; exec \"$0\" {arguments}");
        sandbox::run(project.command("sh").args(["-c", &line, GUARD]), "")
    };
    cramped(&format!("record task --note {}", "x".repeat(2000))).exits(2).says("nothing was logged");
    cramped(&format!("run echo {}", "x".repeat(1500))).exits(0).says("nothing was logged");
    assert_eq!(project.read(LOG), before);
}

/// Permissions do not stop root, so here something else stands where the state would go.
#[test]
fn checks_work_where_no_state_can_be_written() {
    let project = Sandbox::repository(&[CALC[0], (".guard", "")]);
    project.guard(&["gate"]).exits(0).says("nothing was logged");
    project.guard(&["receipt", "task"]).exits(2).says("--output");
    project.guard(&["receipt", "task", "--output", "../receipt.json"]).exits(0);
    let agent = Agent::start(&project, "agent", "diff");
    holds(&agent.write("a.py", "print(nope)\n").unwrap_err(), "`nope`");
    holds(&agent.finish("Done.").unwrap(), "nothing was logged");
}

#[cfg(unix)]
#[test]
fn planted_links_and_fifos_are_not_written_through() {
    for name in ["", "/audit.jsonl", "/audit.lock"] {
        let project = Sandbox::repository(&CALC);
        let (planted, victim) = (project.root.join(format!(".guard{name}")), project.home.join("victim"));
        std::fs::create_dir_all(planted.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(if name.is_empty() { &project.home } else { &victim }, &planted).unwrap();
        project.guard(&["record", "task"]).exits(2).says("nothing was logged");
        assert_eq!(std::fs::read_dir(&project.home).unwrap().count(), 0);
        std::fs::remove_file(&planted).unwrap();
        sandbox::run(project.command("mkfifo").arg(&planted), "").exits(0);
        project.guard(&["gate"]).exits(0).says("nothing was logged");
    }
}

#[test]
fn a_log_that_came_with_the_branch_is_no_evidence() {
    let project = Sandbox::repository(&CALC);
    Agent::start(&project, "agent", "advisory").run(RUN_TESTS);
    project.guard_with_input(&["claims", "-"], "All tests pass.").exits(0);
    project.git(&["add", "-f", ".guard"]);
    project.guard_with_input(&["claims", "-"], "All tests pass.").exits(1).says("came with the branch");
}

#[test]
fn a_corrupt_cache_changes_no_verdict() {
    let project = Sandbox::repository(&CALC);
    let agent = Agent::start(&project, "agent", "finish");
    agent.run(RUN_TESTS);
    for file in ignore::WalkBuilder::new(project.root.join(".guard/cache")).standard_filters(false).build().flatten() {
        file.path().is_file().then(|| std::fs::write(file.path(), b"\x02\xff\xff\xff\xff\x7f{").unwrap());
    }
    assert_eq!(agent.finish("All tests pass."), Ok(String::new()));
    project.guard_with_input(&["claims", "-"], "All tests pass.").exits(0).says("backed[tests]");
}

#[test]
fn the_timeline_and_the_page_show_a_task_as_text() {
    let project = Sandbox::repository(&CALC);
    let agent = Agent::start(&project, "\"><script>", "diff");
    agent.edit("calc.py", "a + b", "nope").unwrap_err();
    agent.run("echo '\u{1b}[2J<img src=x><!--rows-->'");
    let timeline = project.guard(&["audit"]).exits(0).says("refused an edit of calc.py").stdout;
    assert!(!timeline.contains('\u{1b}'));
    let page = project.guard(&["audit", "report", "--output", "-"]).exits(0).stdout;
    assert_eq!(
        (page.matches("<script>").count(), page.matches("<img").count(), page.matches("<rect").count()),
        (1, 0, 1)
    );
    holds(&page, "&lt;img src=x&gt;");
}

#[test]
fn stats_tell_what_became_of_each_finding() {
    let project = Sandbox::repository(&CALC);
    project.write("a.py", "mended_name()\nearly_name()\nquiet_name()\nstanding_name()\n");
    project.guard(&["gate"]).exits(1);
    project.write("a.py", "def early_name():\n    return 1\n\n\nearly_name()\nquiet_name()\nstanding_name()\n");
    project.guard(&["suppress", "quiet_name"]).exits(0);
    assert_eq!(
        project.json(&["audit", "stats"])["totals"],
        json!({"mended": 1, "early": 1, "suppressed": 1, "stands": 1, "unknown": 0})
    );
}
