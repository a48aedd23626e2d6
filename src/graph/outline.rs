//! The project at a glance: a map within a token budget, and counts.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::links::{Graph, Id};
use super::{Answer, symbols};
use crate::index::Index;
use crate::project::paths::is_within;
use crate::project::{Lang, Project};
use crate::report::text::counted;

pub const BUDGET: usize = 2000;
const BYTES_PER_TOKEN: usize = 4;
const LONGEST_SIGNATURE: usize = 140;

pub fn budget() -> usize {
    BUDGET
}

/// The definitions that the most other files use come first, until the budget is spent.
pub fn map(project: &Project, folder: Option<&str>, budget: usize) -> Result<Answer> {
    let folder = folder
        .map(|folder| project.relative(folder.as_ref()).with_context(|| format!("{folder} is outside the project")))
        .transpose()?;
    let folder = folder.unwrap_or_default();
    let graph = Graph::build(project, &project.tree());
    let is_inside = |path: &str| is_within(path, &folder);
    let files = graph.files.iter().filter(|file| is_inside(&file.path)).count();
    ensure!(files > 0, "found no source file in {}", if folder.is_empty() { "the project" } else { &folder });

    let line = |id: Id| {
        let (symbol, indent) = (&graph.symbols[id], if graph.families[id].owner.is_some() { "    " } else { "  " });
        format!("{indent}{}: {}", symbol.line, symbol.signature.chars().take(LONGEST_SIGNATURE).collect::<String>())
    };
    let mut ranked: Vec<Id> = (0..graph.symbols.len())
        .filter(|&id| is_inside(&graph.symbols[id].path) && graph.symbols[id].kind != "field")
        .collect();
    ranked.sort_by_cached_key(|&id| {
        let mut users: Vec<usize> = graph.proved_uses(id).map(|found| found.file).collect();
        users.dedup();
        (graph.files[graph.file_of(id)].is_test, std::cmp::Reverse(users.len()), graph.symbols[id].is_member())
    });
    let mut room = budget.saturating_mul(BYTES_PER_TOKEN);
    let mut chosen: BTreeMap<usize, Vec<Id>> = BTreeMap::new();
    for &id in &ranked {
        let file = graph.file_of(id);
        let listed = chosen.get(&file).map_or(&[][..], Vec::as_slice);
        let owner = graph.families[id].owner.filter(|&owner| graph.file_of(owner) == file);
        let new: Vec<Id> = owner.into_iter().chain([id]).filter(|id| !listed.contains(id)).collect();
        let heading = if listed.is_empty() { graph.files[file].path.len() + 1 } else { 0 };
        let Some(left) = room.checked_sub(heading + new.iter().map(|&id| line(id).len() + 1).sum::<usize>()) else {
            break;
        };
        room = left;
        chosen.entry(file).or_default().extend(new);
    }

    let mut answer = Answer::default().uncapped();
    let shown: usize = chosen.values().map(Vec::len).sum();
    for (file, mut ids) in chosen {
        ids.sort_unstable();
        let path = &graph.files[file].path;
        let symbols: Vec<_> = ids.iter().map(|&id| json!({"name": graph.symbols[id].qualified, "kind": graph.symbols[id].kind, "line": graph.symbols[id].line, "signature": graph.symbols[id].signature})).collect();
        answer.row_of_lines(
            json!({"path": path, "symbols": symbols}),
            [path.clone()].into_iter().chain(ids.into_iter().map(line)).collect(),
        );
    }
    answer.set("truncated", shown < ranked.len());
    answer.note(format!(
        "{shown} of {} in {}, the most used first",
        counted(ranked.len(), "definition"),
        counted(files, "file")
    ));
    Ok(answer)
}

pub fn stats(project: &Project) -> Answer {
    let (files, skipped) = symbols::of_project(project);
    let mut by_language: BTreeMap<&str, (usize, usize)> = BTreeMap::new();
    let index = Index::new(project, project.tree());
    for (path, symbols) in &files {
        let (files, count) = by_language.entry(index.lang_of(path).map_or("", Lang::name)).or_default();
        (*files, *count) = (*files + 1, *count + symbols.len());
    }
    let mut answer = Answer::default();
    for (language, (files, symbols)) in &by_language {
        let text = format!("{language}: {}, {}", counted(*files, "file"), counted(*symbols, "symbol"));
        answer.row(json!({"language": language, "files": files, "symbols": symbols}), text);
    }
    let libraries: Vec<String> =
        Lang::ALL.iter().map(|lang| lang.language()).flat_map(|known| known.describe_libraries(&index)).collect();
    libraries.iter().for_each(|line| answer.note(line));
    skipped.iter().for_each(|skipped| answer.note(format!("not read: {}: {}", skipped.path, skipped.reason)));
    answer.set("files", files.len());
    answer.set("symbols", by_language.values().map(|(_, symbols)| symbols).sum::<usize>());
    answer.set("libraries", libraries);
    answer.set("skipped", skipped);
    answer.or_note("found no source file")
}
