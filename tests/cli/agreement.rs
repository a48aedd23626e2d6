//! The gate and the hook take short cuts, and must still agree with a full check before and after.
//!
//! `AGREEMENT_CORPUS=FOLDER` mutates the repositories in `FOLDER/LANG/NAME` in place of the Markdown cases,
//! `AGREEMENT_MUTATIONS` says how often each, `AGREEMENT_SEED` varies them, and `AGREEMENT_GUARD` names the binary.

use std::collections::BTreeMap;
use std::path::Path;

use proptest::prelude::{Rng, RngExt};
use proptest::test_runner::{RngAlgorithm, TestRng};
use rayon::prelude::*;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::cases;
use crate::sandbox::{GUARD, NAME_RULES, Sandbox, run};

const SOURCE_SUFFIXES: [&str; 22] = [
    "py", "js", "ts", "tsx", "go", "rs", "java", "c", "h", "cc", "cpp", "cs", "php", "rb", "kt", "swift", "dart",
    "lua", "R", "zig", "sh", "ex",
];

/// For each path, its text, or None if it is gone.
type Files = BTreeMap<String, Option<String>>;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Found {
    path: String,
    rule: String,
    symbol: String,
    is_error: bool,
    /// What takes a sweep of the project to suspect, which the hook leaves for the end of the turn.
    is_deferred: bool,
}

fn setting(name: &str) -> Option<String> {
    std::env::var(format!("AGREEMENT_{name}")).ok()
}

fn found(sandbox: &Sandbox, cache: &Path, args: &[&str], input: &str) -> Vec<Found> {
    let mut command = sandbox.command(setting("GUARD").unwrap_or(GUARD.into()));
    let outcome = run(command.args(args).args(["--format", "json"]).env("GUARD_CACHE_DIR", cache), input);
    if outcome.stderr.contains("found no source file") {
        return Vec::new();
    }
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let of = |finding: &Value| Found {
        path: text(&finding["path"]),
        rule: text(&finding["rule"]).replace("missing-import", "undefined-name"),
        symbol: text(&finding["symbol"]),
        is_error: finding["severity"] == "error",
        is_deferred: ["nothing that guard can read", "callers pass"]
            .iter()
            .any(|it| text(&finding["message"]).contains(it)),
    };
    let report = outcome.json();
    let names = report["findings"].as_array().unwrap().iter().filter(|it| NAME_RULES.contains(&&*text(&it["rule"])));
    let mut all: Vec<Found> = names.map(of).collect();
    all.sort();
    all
}

/// Takes from `all` what `some` has too, and gives the rest of `some`.
fn cancel(all: &mut Vec<Found>, some: &[Found], is_same: impl Fn(&Found, &Found) -> bool) -> Vec<Found> {
    let mut is_left =
        |one: &&Found| all.iter().position(|other| is_same(other, one)).map(|at| all.remove(at)).is_none();
    some.iter().filter(|one| is_left(one)).cloned().collect()
}

/// What the gate reports and should not, and what it should and does not.
fn disagreement(before: &[Found], after: &[Found], gate: &[Found]) -> Option<String> {
    let is_like = |a: &Found, b: &Found| (&a.rule, &a.symbol) == (&b.rule, &b.symbol);
    let is_same = |a: &Found, b: &Found| is_like(a, b) && (&a.path, a.is_error) == (&b.path, b.is_error);
    let mut added = after.to_vec();
    let gone = cancel(&mut added, before, is_same);
    // An error that has become a warning is not new.
    let gone = cancel(&mut added, &gone, |new, old| is_like(new, old) && new.path == old.path && old.is_error);
    let surplus = cancel(&mut added, gate, is_same);
    // Nor is a fault that has moved to another file.
    cancel(&mut added, &gone, |new, old| is_like(new, old) && new.path != old.path);
    (!surplus.is_empty() || !added.is_empty()).then(|| format!("the gate adds {surplus:?} and misses {added:?}"))
}

fn put(sandbox: &Sandbox, files: &Files) {
    for (path, text) in files {
        match text {
            Some(text) => sandbox.write(path, text),
            None if sandbox.root.join(path).exists() => sandbox.remove(path),
            None => {}
        }
    }
}

/// Makes a change and then undoes it, so that additions are tried as often as removals. HEAD must hold `old`.
fn try_both_ways(sandbox: &Sandbox, cache: &Path, start: &[Found], old: &Files, new: &Files) -> Vec<String> {
    let (mut failures, mut before) = (Vec::new(), start.to_vec());
    for (way, from, to) in [("making", old, new), ("undoing", new, old)] {
        let edit = match Vec::from_iter(to)[..] {
            [(path, Some(content))] => Some((path, json!({"path": path, "content": content}).to_string())),
            _ => None,
        };
        let hook = edit.map(|(path, request)| (path, found(sandbox, cache, &["hook", "--protocol"], &request)));
        put(sandbox, to);
        let after = if to == old { start.to_vec() } else { found(sandbox, cache, &["verify", "."], "") };
        let gate = found(sandbox, cache, &["gate", "--base", "HEAD"], "");
        // `verify` lets a doubtful name go if it is used twice. The gate knows when both uses are new.
        let old_words: Vec<&str> =
            from.values().flatten().flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && c != '_')).collect();
        let mut comparable = gate.clone();
        let beyond_verify = cancel(&mut after.clone(), &gate, PartialEq::eq);
        let is_repeated = |it: &Found| !it.is_error && !old_words.contains(&it.symbol.trim_end_matches(['?', '!']));
        cancel(&mut comparable, &beyond_verify.into_iter().filter(is_repeated).collect::<Vec<_>>(), PartialEq::eq);
        let mut problems = Vec::from_iter(disagreement(&before, &after, &comparable));
        if let Some((path, hook)) = hook {
            let [hook, gate] = [hook, gate]
                .map(|all| all.into_iter().filter(|it| it.path == *path && !it.is_deferred).collect::<Vec<_>>());
            problems.extend((hook != gate).then(|| format!("the hook finds {hook:?} and the gate {gate:?}")));
        }
        let patch = |(path, text): (&String, &Option<String>)| {
            let (old, new) = (from[path].as_deref().unwrap_or_default(), text.as_deref().unwrap_or_default());
            let diff =
                similar::TextDiff::from_lines(old, new).unified_diff().context_radius(1).header(path, path).to_string();
            diff.lines().take(16).flat_map(|line| [line, "\n"]).collect::<String>()
        };
        failures.extend(
            problems.iter().map(|problem| format!("{way}: {problem}\n{}", to.iter().map(patch).collect::<String>())),
        );
        sandbox.commit(way);
        before = after;
    }
    failures
}

/// One of the slips and refactorings that edits are made of.
fn mutate(text: &str, rng: &mut impl Rng) -> Option<String> {
    let mut lines: Vec<&str> = text.split_inclusive('\n').collect();
    let words: Vec<_> = regex::Regex::new(r"[A-Za-z_]\w{2,}").unwrap().find_iter(text).collect();
    if words.is_empty() {
        return None;
    }
    let (word, other) = (words[rng.random_range(..words.len())], words[rng.random_range(..words.len())]);
    let (line, place) = (text[..word.start()].matches('\n').count(), rng.random_range(..lines.len()));
    let replaced = |with: &str| format!("{}{with}{}", &text[..word.start()], &text[word.end()..]);
    let indent = |line: &str| line.len() - line.trim_start().len();
    match rng.random_range(0..16) {
        0 => return None,
        1 | 2 => return Some(replaced(&format!("{}_anew", word.as_str()))),
        3..=5 => return Some(replaced(other.as_str())),
        6..=8 => {
            let everywhere = regex::Regex::new(&format!(r"\b{}\b", word.as_str())).unwrap();
            return Some(everywhere.replace_all(text, format!("{}2", word.as_str())).into_owned());
        }
        9 | 10 => {
            let open = text[word.start()..].find('(').map_or(0, |at| word.start() + at + 1);
            return Some(format!("{}{}, {}", &text[..open], other.as_str(), &text[open..]));
        }
        11 => drop(lines.remove(line)),
        12 => lines.swap(line, place),
        // A whole statement or definition, with its closing line.
        _ => {
            let depth = indent(lines[line]);
            let body = lines[line + 1..].iter().take_while(|it| it.trim().is_empty() || indent(it) > depth).count();
            let closer = lines
                .get(line + 1 + body)
                .filter(|it| indent(it) == depth && it.trim_start().starts_with(['}', ')', 'e']));
            lines.drain(line..line + 1 + body + usize::from(closer.is_some()));
        }
    }
    Some(lines.concat())
}

/// Installed libraries and the config are the ground that a change stands on, and no part of it.
fn is_ground(path: &str) -> bool {
    path.split('/').any(|part| ["node_modules", ".venv", "guard.config.json"].contains(&part))
}

/// HEAD must hold what is on the disk.
fn try_mutations(sandbox: &Sandbox, cache: &Path, title: &str, count: usize) -> Vec<String> {
    let seed = Sha256::digest(format!("{title} {}", setting("SEED").unwrap_or_default()));
    let mut rng = TestRng::from_seed(RngAlgorithm::ChaCha, &seed);
    let is_source = |path: &&str| SOURCE_SUFFIXES.contains(&path.rsplit('.').next().unwrap()) && !is_ground(path);
    let read = |path: &str| Some((path.to_owned(), std::fs::read_to_string(sandbox.root.join(path)).ok()?));
    let sources: Vec<(String, String)> =
        sandbox.git(&["ls-files"]).lines().filter(is_source).filter_map(read).collect();
    let start = found(sandbox, cache, &["verify", "."], "");
    let mut failures = Vec::new();
    for _ in (0..count).filter(|_| !sources.is_empty()) {
        let (path, text) = &sources[rng.random_range(..sources.len())];
        let (old, new) = ([(path.clone(), Some(text.clone()))].into(), [(path.clone(), mutate(text, &mut rng))].into());
        failures.extend(try_both_ways(sandbox, cache, &start, &old, &new));
    }
    failures
}

fn try_case(case: &cases::Case, cache: &Path, count: usize) -> Vec<String> {
    let plain = |(path, text): &(String, String)| (path.clone(), Some(cases::unmarked(path, text, &mut Vec::new())));
    let before: Files = case.before.iter().map(plain).collect();
    let new: Files = case.after.iter().map(plain).chain(case.deleted.iter().map(|path| (path.clone(), None))).collect();
    let old: Files = new.keys().map(|path| (path.clone(), before.get(path).cloned().flatten())).collect();
    let sandbox = Sandbox::repository(&[]);
    put(&sandbox, &before);
    sandbox.commit("before");
    let (ground, new): (Files, Files) = new.into_iter().partition(|(path, _)| is_ground(path));
    let old: Files = old.into_iter().filter(|(path, _)| !is_ground(path)).collect();
    put(&sandbox, &ground);
    sandbox.commit("ground");
    let mut failures = try_both_ways(&sandbox, cache, &found(&sandbox, cache, &["verify", "."], ""), &old, &new);
    put(&sandbox, &new);
    sandbox.commit("after");
    failures.extend(try_mutations(&sandbox, cache, &case.title, count));
    failures
}

#[test]
fn gate_equals_verify_after_less_before_and_the_hook_equals_the_gate() {
    let count = setting("MUTATIONS").map_or(1, |count| count.parse().unwrap());
    let cache = tempfile::tempdir().unwrap();
    let titled = |title: &str, failures: Vec<String>| {
        failures.iter().map(|failure| format!("{title}: {failure}")).inspect(|it| eprintln!("{it}")).count()
    };
    let failures: Vec<usize> = match setting("CORPUS") {
        None => cases::all().par_iter().map(|case| titled(&case.title, try_case(case, cache.path(), count))).collect(),
        Some(corpus) => {
            let below =
                |folder: &Path| folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect::<Vec<_>>();
            let projects: Vec<_> = below(corpus.as_ref()).iter().flat_map(|lang| below(lang)).collect();
            let try_project = |project: &std::path::PathBuf| {
                let (sandbox, title) = (Sandbox::plain(&[]), project.file_name().unwrap().to_str().unwrap());
                sandbox.git(&["clone", "-q", project.to_str().unwrap(), "."]);
                titled(title, try_mutations(&sandbox, cache.path(), title, count))
            };
            projects.par_iter().with_max_len(1).map(try_project).collect()
        }
    };
    assert_eq!(failures.iter().sum::<usize>(), 0, "disagreements in {} projects, listed above", failures.len());
}
