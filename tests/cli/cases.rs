//! Runs the Markdown cases in `tests/cases`, whose README gives their form.

use std::path::Path;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};
use rayon::prelude::*;

use crate::sandbox::{GUARD, Sandbox, findings, run};

#[derive(Default)]
pub struct Case {
    pub title: String,
    pub before: Vec<(String, String)>,
    pub after: Vec<(String, String)>,
    pub deleted: Vec<String>,
    /// From `expect` blocks, for findings whose line cannot carry a mark.
    listed: Vec<String>,
}

fn parse(file: &str, markdown: &str) -> Vec<Case> {
    let mut cases: Vec<Case> = Vec::new();
    let (mut info, mut text) = (String::new(), String::new());
    for event in Parser::new(markdown) {
        match event {
            Event::Start(Tag::Heading { .. }) => text.clear(),
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(words))) => {
                (info, text) = (words.to_string(), String::new())
            }
            Event::Text(part) | Event::Code(part) => text.push_str(&part),
            Event::End(TagEnd::Heading(_)) => cases.push(Case { title: format!("{file}: {text}"), ..Case::default() }),
            Event::End(TagEnd::CodeBlock) => {
                let case = cases.last_mut().expect("a heading before the first block");
                match info.split_whitespace().collect::<Vec<_>>()[..] {
                    ["expect"] => case.listed.extend(text.lines().map(str::to_owned)),
                    [_, path] => case.after.push((path.into(), text.clone())),
                    [_, path, "before"] => case.before.push((path.into(), text.clone())),
                    [_, path, "deleted"] => {
                        case.before.push((path.into(), text.clone()));
                        case.deleted.push(path.into());
                    }
                    _ => panic!("{}: cannot read the block `{info}`", case.title),
                }
            }
            _ => {}
        }
    }
    cases.retain(|case| !case.before.is_empty() || !case.after.is_empty());
    cases
}

/// The file without its marks, and the findings that they ask for.
pub fn unmarked(path: &str, text: &str, expected: &mut Vec<String>) -> String {
    let mut clean = String::new();
    for (index, line) in text.lines().enumerate() {
        let mut parts = line.split("<<-");
        let code = parts.next().unwrap();
        clean += if code.len() < line.len() { code.trim_end() } else { code };
        clean.push('\n');
        expected.extend(parts.map(|mark| format!("{path}:{} {}", index + 1, mark.trim())));
    }
    clean
}

fn failure(case: &Case, cache: &Path) -> Option<String> {
    let sandbox = Sandbox::plain(&[]);
    let mut expected = case.listed.clone();
    for (path, text) in &case.before {
        sandbox.write(path, unmarked(path, text, &mut expected));
    }
    let mut args = vec!["verify", "."];
    if !case.before.is_empty() {
        sandbox.git(&["init", "-q", "-b", "main"]);
        sandbox.commit("before");
        args = vec!["gate", "--base", "HEAD"];
    }
    case.deleted.iter().for_each(|path| sandbox.remove(path));
    for (path, text) in &case.after {
        sandbox.write(path, unmarked(path, text, &mut expected));
    }
    let outcome = run(sandbox.command(GUARD).args(args).args(["--format", "json"]).env("GUARD_CACHE_DIR", cache), "");
    if !matches!(outcome.code, 0 | 1) {
        return Some(format!("{}\n  exit {}: {}{}", case.title, outcome.code, outcome.stdout, outcome.stderr));
    }
    let mut unexpected = findings(&outcome.json());
    let mut problems = Vec::new();
    for wanted in expected {
        match unexpected.iter().position(|got| *got == wanted || got.starts_with(&format!("{wanted} "))) {
            Some(index) => drop(unexpected.remove(index)),
            None => problems.push(format!("  missing:    {wanted}")),
        }
    }
    problems.extend(unexpected.iter().map(|got| format!("  unexpected: {got}")));
    (!problems.is_empty()).then(|| format!("{}\n{}", case.title, problems.join("\n")))
}

/// Those that `CASE` picks, or all.
pub fn all() -> Vec<Case> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let filter = std::env::var("CASE").unwrap_or_default();
    let mut cases = Vec::new();
    for entry in ignore::Walk::new(&folder).flatten() {
        let name = entry.path().strip_prefix(&folder).unwrap().display().to_string();
        if name.ends_with(".md") && name != "README.md" {
            cases.extend(parse(&name, &std::fs::read_to_string(entry.path()).unwrap()));
        }
    }
    cases.retain(|case| case.title.contains(&filter));
    assert!(!cases.is_empty(), "no case matches {filter:?}");
    cases
}

#[test]
fn markdown_cases() {
    let (cases, cache) = (all(), tempfile::tempdir().unwrap());
    let failures: Vec<String> = cases.par_iter().filter_map(|case| failure(case, cache.path())).collect();
    assert!(failures.is_empty(), "{} of {} cases failed:\n\n{}", failures.len(), cases.len(), failures.join("\n\n"));
}
