//! Runs the changes in `tests/changes`, whose README gives their form.

use std::path::Path;

use rayon::prelude::*;

use crate::sandbox::{NAME_RULES, Sandbox};

/// One side of a file: the lines that both share, and those marked `own`.
fn side(lines: &str, own: char) -> Option<String> {
    let kept = lines.lines().filter(|line| line.starts_with([own, ' ']) || line.is_empty());
    let text: String = kept.map(|line| format!("{}\n", line.get(1..).unwrap_or_default())).collect();
    (!text.trim().is_empty()).then_some(text)
}

fn failure(case: &str) -> Option<String> {
    let mut parts = case.split("\n@ ");
    let heading = parts.next().unwrap();
    let files: Vec<(&str, &str)> = parts.map(|file| file.split_once('\n').unwrap()).collect();
    let sandbox = Sandbox::plain(&[]);
    for (path, before) in files.iter().filter_map(|(path, lines)| Some((path, side(lines, '-')?))) {
        sandbox.write(path, before);
    }
    sandbox.git(&["init", "-q", "-b", "main"]);
    sandbox.commit("before");
    for (path, lines) in &files {
        side(lines, '+').map_or_else(|| sandbox.remove(path), |after| sandbox.write(path, after));
    }
    let report = sandbox.json(&["gate", "--base", "HEAD"]);
    let findings = report["findings"].as_array().unwrap().iter();
    // Code in a case is a fragment, so its names need not resolve.
    let findings: Vec<_> = findings.filter(|finding| !NAME_RULES.iter().any(|rule| finding["rule"] == *rule)).collect();
    let rule = |finding: &&serde_json::Value| {
        if finding["severity"] == "info" { "info".to_owned() } else { finding["rule"].as_str().unwrap().to_owned() }
    };
    let mut got: Vec<String> = findings.iter().map(rule).collect();
    let mut wanted: Vec<&str> = heading.split_once(" => ").map_or("", |(_, rules)| rules).split_whitespace().collect();
    got.sort();
    wanted.sort_unstable();
    let messages: Vec<&str> = findings.iter().map(|finding| finding["message"].as_str().unwrap()).collect();
    (got != wanted).then(|| format!("{heading}\n  got {got:?} {messages:?}"))
}

#[test]
fn changes_draw_exactly_their_findings() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/changes");
    let filter = std::env::var("CASE").unwrap_or_default();
    let mut cases = Vec::new();
    for entry in folder.read_dir().unwrap().flatten().filter(|entry| entry.file_name() != "README.md") {
        let text = format!("\n{}", std::fs::read_to_string(entry.path()).unwrap());
        cases.extend(text.split("\n== ").skip(1).map(|case| format!("{}: {case}", entry.file_name().display())));
    }
    cases.retain(|case| case.lines().next().is_some_and(|heading| heading.contains(&filter)));
    assert!(!cases.is_empty(), "no case matches {filter:?}");
    let failures: Vec<String> = cases.par_iter().filter_map(|case| failure(case)).collect();
    assert!(failures.is_empty(), "{} of {} cases failed:\n\n{}", failures.len(), cases.len(), failures.join("\n"));
}
