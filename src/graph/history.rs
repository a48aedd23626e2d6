//! The structure over time: its hash, labelled snapshots, differences and churn.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::structure::{self, Structure};
use super::{Answer, read_change, symbols};
use crate::audit::statement::Difference;
use crate::lang::Files;
use crate::project::{Project, scope, state};
use crate::{audit, names};

pub const COMMITS: usize = 100;
const VERSION: u32 = 1;
const FOLDER: &str = "structure";

pub fn commits() -> usize {
    COMMITS
}

pub fn head() -> String {
    "HEAD".into()
}

#[derive(Serialize, Deserialize)]
struct Snapshot {
    version: u32,
    files: Structure,
}

fn present(project: &Project) -> Structure {
    let tree = project.tree();
    let (files, _) = names::read_files(project, &tree, &symbols::source_paths(project, &tree), |index, file, path| {
        (path.to_owned(), structure::shapes(&symbols::of_file(index, file), &index.text(file).unwrap_or_default()))
    });
    files.into_iter().filter(|(_, shapes)| !shapes.is_empty()).collect()
}

/// Bodies are left out, so that it changes only when the interface does.
fn digest(structure: &Structure) -> String {
    let lines = structure.iter().flat_map(|(path, shapes)| {
        shapes.iter().map(move |(name, shape)| format!("{path}\0{name}\0{}\0{}\n", shape.kind, shape.signature))
    });
    audit::sha256(lines.collect::<String>())
}

pub fn hash(project: &Project) -> Answer {
    let mut answer = Answer::default();
    answer.show_as("hash", vec![digest(&present(project))]);
    answer
}

fn stored_name(label: &str) -> Option<String> {
    let is_plain =
        !label.is_empty() && label.len() <= 100 && label.chars().all(|c| c.is_alphanumeric() || "._-".contains(c));
    is_plain.then(|| format!("{FOLDER}/{label}.json"))
}

pub fn snapshot(project: &Project, label: &str) -> Result<Answer> {
    let name =
        stored_name(label).with_context(|| format!("`{label}` is no label: use letters, digits, `.`, `_` and `-`"))?;
    let snapshot = Snapshot { version: VERSION, files: present(project) };
    state::prepare(&project.root, FOLDER)?;
    state::write_atomically(&project.root.join(state::FOLDER).join(&name), &serde_json::to_vec(&snapshot)?)?;
    let mut answer = Answer::default();
    answer.set("label", label);
    answer.show_as("hash", vec![digest(&snapshot.files)]);
    answer.note(format!("stored as {}/{name}", state::FOLDER));
    Ok(answer)
}

pub fn diff(project: &Project, since: &str) -> Result<Answer> {
    let stored = stored_name(since).filter(|name| project.root.join(state::FOLDER).join(name).exists());
    let differences = match stored {
        Some(name) => {
            let unreadable = || format!("cannot read the snapshot `{since}`");
            let stored: serde_json::Value =
                serde_json::from_slice(&audit::read_state(&project.root, &name)?).with_context(unreadable)?;
            ensure!(
                stored["version"] == VERSION,
                "the snapshot `{since}` has version {}: upgrade guard",
                stored["version"]
            );
            structure::compare(&Snapshot::deserialize(stored).with_context(unreadable)?.files, &present(project))
        }
        None => structure::of_change(
            project,
            &read_change(project, Some(since), None).with_context(|| format!("`{since}` is no snapshot's label"))?,
        ),
    };
    let mut answer = Answer::default();
    for difference in differences {
        let Difference { change, path, name, kind, before, after, .. } = &difference;
        let signatures =
            before.as_ref().zip(after.as_ref()).map(|(old, new)| [format!("    was {old}"), format!("    now {new}")]);
        let heading = format!("{path}: {change} {kind} {name}");
        answer.row_of_lines(&difference, [heading].into_iter().chain(signatures.into_iter().flatten()).collect());
    }
    Ok(answer.or_note("no definition has changed"))
}

pub fn churn(project: &Project, commits: usize) -> Result<Answer> {
    let git = project.git().context("churn is read from git, and this is no git checkout")?;
    let log = git.run(&[
        "rev-list",
        "--first-parent",
        "--min-parents=1",
        &format!("--max-count={commits}"),
        "HEAD",
        "--",
        &git.pathspec(""),
    ])?;
    let mut counts: BTreeMap<(String, String), usize> = BTreeMap::new();
    for commit in log.lines() {
        let change = scope::between(project, &git, &format!("{commit}^"), commit, crate::project::Lang::may_be_source)?;
        for difference in
            structure::of_change(project, &change).into_iter().filter(|difference| difference.change != "added")
        {
            *counts.entry((difference.path, difference.name)).or_default() += 1;
        }
    }
    let present = present(project);
    let mut counts: Vec<_> = counts
        .into_iter()
        .filter(|((path, name), _)| present.get(path).is_some_and(|shapes| shapes.contains_key(name)))
        .collect();
    counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    let mut answer = Answer::default();
    answer.set("commits", log.lines().count());
    for ((path, name), count) in counts {
        answer.row(json!({"path": path, "name": name, "changes": count}), format!("{count:4} {path}: {name}"));
    }
    Ok(answer.or_note("no definition changed in those commits"))
}
