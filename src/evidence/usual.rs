//! The command that a project would most likely run for a check, when the log has none to repeat.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use globset::GlobBuilder;

use super::CommandLine;
use super::layout::Layout;
use super::reading::runners::TABLE;
use crate::project::{Project, text};
use crate::report::ClaimKind;
use crate::syntax::shell;

/// Of the files that match a row, this many are read.
const MOST_READ: usize = 20;

type Row = BTreeMap<String, String>;

static USUAL: LazyLock<BTreeMap<String, Vec<Row>>> =
    LazyLock::new(|| crate::table::from_toml(include_str!("../../config/usual.toml")));

/// One for the root, or else for the first of `packages` that has one. It is a line to run from the root.
pub fn command(project: &Project, layout: &Layout, kind: ClaimKind, packages: &[&str]) -> Option<String> {
    [""].iter().chain(packages).find_map(|package| in_package(project, layout, kind, package))
}

pub fn in_package(project: &Project, layout: &Layout, kind: ClaimKind, package: &str) -> Option<String> {
    let files = &layout.snapshot.files;
    let read = |name: &str| text::read(&project.root.join(package).join(name)).ok();
    let is_for_it = |name: &str| TABLE.scripts[kind.as_str()].iter().any(|word| word == name);
    let from_root =
        |line: String| if package.is_empty() { line } else { format!("cd {} && {line}", shell::join(&[package])) };
    let is_safe = |line: &String| CommandLine::parse(project, line).is_safe_advice(project, layout);
    let script = || {
        let manifest: serde_json::Value = serde_json::from_str(&read("package.json")?).ok()?;
        let managers = [("pnpm-lock.yaml", "pnpm"), ("yarn.lock", "yarn"), ("bun.lock", "bun")];
        let manager = managers.iter().find(|(lock, _)| files.contains_key(*lock)).map_or("npm", |(_, manager)| manager);
        let is_check = |(name, line): &(&String, &serde_json::Value)| {
            is_for_it(name) && line.as_str().is_some_and(|line| !CommandLine::parse(project, line).only_reads())
        };
        let scripts = manifest["scripts"].as_object()?.iter().filter(is_check);
        scripts.map(|(name, _)| from_root(format!("{manager} run {name}"))).find(is_safe)
    };
    let task = |file: &str, program: &str| {
        let text = read(file)?;
        let targets = text
            .lines()
            .filter_map(|line| line.split_once(':'))
            .filter(|(name, rest)| is_for_it(name) && !rest.starts_with('='));
        targets.map(|(name, _)| from_root(format!("{program} {name}"))).find(is_safe)
    };
    let prefix = if package.is_empty() { String::new() } else { format!("{package}/") };
    let fits = |row: &&Row| {
        let glob = GlobBuilder::new(&row["file"]).literal_separator(true).empty_alternates(true).build();
        let glob = glob.expect("the patterns of config/usual.toml compile").compile_matcher();
        let mut matching = files
            .keys()
            .filter_map(|path| path.strip_prefix(&prefix))
            .filter(|path| glob.is_match(path))
            .take(MOST_READ);
        matching.any(|path| row.get("says").is_none_or(|words| read(path).is_some_and(|text| text.contains(words))))
    };
    let by_habit = || {
        let row = USUAL["usual"].iter().filter(|row| row.contains_key(kind.as_str())).find(fits)?;
        let program = row[kind.as_str()].split(' ').next()?;
        let is_python = ["pytest", "python3", "ruff", "flake8", "mypy", "pyright"].contains(&program);
        let locks = [("uv.lock", "uv run "), ("poetry.lock", "poetry run ")];
        let manager = locks.iter().find(|(lock, _)| is_python && files.contains_key(*lock)).map_or("", |(_, run)| run);
        Some(format!("{manager}{}", row[kind.as_str()]))
    };
    script()
        .or_else(|| task("Makefile", "make"))
        .or_else(|| task("justfile", "just"))
        .or_else(|| by_habit().map(from_root))
}
