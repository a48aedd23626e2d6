//! Type names that are defined more than once.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use super::Answer;
use super::links::{Graph, Id};
use crate::project::{Lang, Project, Workspace};

/// Folder and file names, by the layer that they mark. One name in two layers is the same thing seen twice.
const LAYERS: [&[&str]; 5] = [
    &["orm", "db", "database", "persistence", "tables", "storage", "repository", "infrastructure", "sql"],
    &["domain", "entities", "entity", "core"],
    &["api", "schemas", "schema", "dto", "dtos", "serializers", "views", "requests", "responses"],
    &["models", "model"],
    &["proto", "generated", "client", "ui"],
];
/// Folders whose files each stand alone.
const APART: [&str; 8] = ["examples", "example", "docs", "docs_src", "scripts", "benchmarks", "migrations", "commands"];

pub fn conflicts(project: &Project, clashes_only: bool) -> Answer {
    let graph = Graph::build(project, &project.tree());
    let paths = project.tree().files();
    let workspace = Workspace::new(project.tree(), paths.iter().map(String::as_str));
    let mut by_name: BTreeMap<(&str, Lang), Vec<Id>> = BTreeMap::new();
    for (id, symbol) in graph.symbols.iter().enumerate() {
        let stands_apart =
            graph.files[graph.file_of(id)].is_test || symbol.path.split('/').any(|part| APART.contains(&part));
        if symbol.kind == "class"
            && graph.families[id].owner.is_none()
            && !stands_apart
            && !symbol.path.ends_with(".pyi")
            && !symbol.path.ends_with(".d.ts")
        {
            by_name.entry((&symbol.qualified, symbol.lang)).or_default().push(id);
        }
    }
    let mut groups = Vec::new();
    for ((name, _), mut ids) in by_name {
        // Within one file, they are alternatives for different platforms, or parts of one declaration.
        ids.dedup_by_key(|id| graph.file_of(*id));
        let pairs = ids.iter().enumerate().flat_map(|(index, &a)| ids[index + 1..].iter().map(move |&b| (a, b)));
        let reasons: Option<BTreeSet<&str>> = pairs.map(|(a, b)| accepted(&workspace, &graph, a, b)).collect();
        if ids.len() > 1 && (reasons.is_none() || !clashes_only) {
            groups.push((reasons, name, ids));
        }
    }
    groups.sort_by_key(|(reasons, ..)| reasons.is_some());
    let mut answer = Answer::default();
    for (reasons, name, ids) in groups {
        let definitions: Vec<_> = ids.iter().map(|&id| &graph.symbols[id]).collect();
        let reason = reasons.map(|reasons| reasons.into_iter().collect::<Vec<_>>().join("; "));
        let verdict = reason.as_ref().map_or_else(|| "clash".to_owned(), |reason| format!("accepted ({reason})"));
        let places: Vec<String> = definitions.iter().map(|symbol| symbol.place()).collect();
        answer.ok &= reason.is_some();
        let data = json!({"name": name, "clash": reason.is_none(), "reason": reason, "definitions": definitions});
        answer.row(data, format!("{name}: {verdict}: {}", places.join(", ")));
    }
    answer.or_note("no type name is defined twice")
}

/// Why two types of one name do not clash, if they do not.
fn accepted(workspace: &Workspace, graph: &Graph, a: Id, b: Id) -> Option<&'static str> {
    let (first, second) = (&graph.symbols[a], &graph.symbols[b]);
    let package = |path: &str| workspace.package_of(path);
    let layer = |path: &str| {
        path.split(['/', '.', '_']).rev().filter_map(|part| LAYERS.iter().position(|names| names.contains(&part))).min()
    };
    let is_versioned =
        |path: &str| path.split('/').any(|part| part.strip_prefix('v').is_some_and(|rest| rest.parse::<u32>().is_ok()));
    let (name_a, name_b) = (first.path.rsplit('/').next(), second.path.rsplit('/').next());
    let is_mapped = |id: Id| {
        graph.families[id].serves_outside
            || graph.families[id].ancestors.iter().any(|&base| graph.families[base].serves_outside)
    };
    let reasons = [
        (graph.families[a].ancestors.contains(&b) || graph.families[b].ancestors.contains(&a), "one extends the other"),
        (package(&first.path) != package(&second.path), "in different packages"),
        (layer(&first.path).zip(layer(&second.path)).is_some_and(|(one, other)| one != other), "in different layers"),
        (
            is_mapped(a) != is_mapped(b) && layer(&first.path) != layer(&second.path),
            "a framework's model beside its plain twin",
        ),
        (name_a == name_b && (is_versioned(&first.path) || is_versioned(&second.path)), "versions of one interface"),
        (matches!(first.lang, Lang::Go | Lang::Rust | Lang::Zig), "always named through their modules"),
    ];
    reasons.into_iter().find_map(|(holds, reason)| holds.then_some(reason))
}
