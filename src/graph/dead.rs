//! Definitions that nothing reaches. Whatever may be reached is taken to be.

use anyhow::Result;
use globset::{Glob, GlobSet, GlobSetBuilder};

use super::Answer;
use super::links::{Graph, Id, Role};
use super::mentions::Mentions;
use crate::lang::facts::Flags;
use crate::project::{Project, Tree};

/// Files whose definitions a framework or a tool reads by convention.
const CONVENTIONAL: [&str; 12] =
    ["settings", "conf", "config", "urls", "wsgi", "asgi", "setup", "noxfile", "conftest", "apps", "admin", "build"];

pub struct Options<'o> {
    pub entries: &'o [String],
    pub ignore: &'o [String],
    pub is_application: bool,
    pub reports_tests: bool,
}

fn patterns(given: &[String]) -> Result<GlobSet> {
    let mut set = GlobSetBuilder::new();
    for pattern in given {
        set.add(Glob::new(pattern)?);
    }
    Ok(set.build()?)
}

pub fn dead(project: &Project, options: &Options) -> Result<Answer> {
    let (entries, ignored) = (patterns(options.entries)?, patterns(options.ignore)?);
    let tree = project.tree();
    let (graph, mentions) = (Graph::build(project, &tree), Mentions::read(&tree));
    let is_library = !options.is_application && is_published(&tree);
    let count = graph.symbols.len();

    // What each definition keeps alive; the last row is what is alive in any case.
    let mut keeps: Vec<Vec<Id>> = vec![Vec::new(); count + 1];
    for (id, symbol) in graph.symbols.iter().enumerate() {
        let (file, owner) = (&graph.files[graph.file_of(id)], graph.families[id].owner);
        for (found, _) in graph.all_uses(id) {
            let is_reexport =
                found.role == Role::Import && is_library && is_package_front(&graph.files[found.file].path);
            if found.role != Role::Import || is_reexport {
                keeps[found.within.filter(|_| !found.is_eager).unwrap_or(count)].push(id);
            }
        }
        keeps[id].extend(owner);
        let is_test_root = file.is_test && (!options.reports_tests || symbol.name.to_lowercase().contains("test"));
        let is_entry = entries.is_match(&symbol.name) || entries.is_match(&symbol.qualified) || is_test_root;
        let is_implied = graph.is_called_implicitly(id)
            || is_read_by_convention(&graph, id)
            || mentions.of(&symbol.name).next().is_some();
        if is_entry {
            keeps[count].push(id);
        } else if is_implied || (is_library && graph.symbols[id].is_public()) {
            keeps[owner.unwrap_or(count)].push(id);
        }
    }
    let mut is_alive = vec![false; count];
    let mut pending = std::mem::take(&mut keeps[count]);
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut is_alive[id], true) {
            pending.append(&mut keeps[id]);
        }
    }

    let mut answer = Answer::default();
    for (id, symbol) in graph.symbols.iter().enumerate().filter(|(id, _)| !is_alive[*id]) {
        let is_within_dead = graph.families[id].owner.is_some_and(|owner| !is_alive[owner]);
        let is_ignored = [&symbol.name, &symbol.qualified, &symbol.path].into_iter().any(|text| ignored.is_match(text));
        if !is_within_dead && !is_ignored {
            let is_mentioned =
                graph.all_uses(id).any(|(found, _)| found.role != Role::Import && found.within != Some(id));
            let reason = if is_mentioned { "used only by dead code" } else { "never used" };
            let mut data = serde_json::json!(symbol);
            data["reason"] = reason.into();
            answer.row(data, format!("{} ({reason})", symbol.line_of_text()));
        }
    }
    if is_library {
        answer.note(
            "the project is a published package, so its public names count as used; --application reports them too",
        );
    }
    Ok(answer.or_note("found no dead definition"))
}

/// Whether code outside the project may use it, by its manifests.
fn is_published(tree: &Tree) -> bool {
    tree.files().iter().filter(|path| path.matches('/').count() <= 3).any(|path| {
        let says = |text: &str| tree.read(&tree.root().join(path)).is_ok_and(|all| all.replace(' ', "").contains(text));
        match path.rsplit('/').next().unwrap_or(path) {
            "pyproject.toml" => says("[build-system]"),
            "package.json" => !says("\"private\":true"),
            "setup.py" | "METADATA" | "lib.rs" | "go.mod" | "pom.xml" | "build.gradle" | "build.gradle.kts"
            | "composer.json" => true,
            "module-info.java" | "Package.swift" | "pubspec.yaml" | "DESCRIPTION" | "build.zig" | "CMakeLists.txt" => {
                true
            }
            name => [".gemspec", ".rockspec", ".podspec", ".csproj"].iter().any(|suffix| name.ends_with(suffix)),
        }
    })
}

fn is_package_front(path: &str) -> bool {
    let stem = path.rsplit('/').next().and_then(|name| name.split('.').next());
    matches!(stem, Some("__init__" | "index" | "lib" | "mod" | "init"))
}

/// Definitions that are used by being there: entry points, registered handlers, data fields and settings.
fn is_read_by_convention(graph: &Graph, id: Id) -> bool {
    let symbol = &graph.symbols[id];
    let stem = symbol.path.rsplit('/').next().unwrap_or_default();
    let is_conventional = stem.split('.').any(|part| CONVENTIONAL.contains(&part))
        || symbol.path.contains("migrations/")
        || stem.contains(".d.")
        || stem.ends_with(".pyi");
    let is_nested_class =
        symbol.kind == "class" && graph.families[id].owner.is_some_and(|owner| graph.families[owner].serves_outside);
    let is_registered_subclass = symbol.kind == "class"
        && graph.families[id].ancestors.iter().chain([&id]).any(|&class| graph.families[class].serves_outside);
    let is_language_hook = matches!(&*symbol.name, "main" | "default" | "_")
        || (symbol.name.starts_with("__") && symbol.name.ends_with("__"));
    matches!(symbol.kind, "field" | "namespace")
        // The members of an enum, which may be reached by value.
        || (symbol.kind == "variable" && symbol.qualified != symbol.name)
        || symbol.flags.has(Flags::ENTRY_POINT)
        || is_language_hook
        || is_conventional
        || is_nested_class
        || is_registered_subclass
}
