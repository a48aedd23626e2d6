//! The import that would bring a name in.

use std::path::Path;

use super::extract::EXPORTS;
use super::{DECLARATIONS, bundled, manifest, mentioning};
use crate::lang::facts::{DefId, DefKind, Expr, Flags, Node, ScopeId};
use crate::lang::notes::Topic;
use crate::lang::{DefRef, File, Files};
use crate::project::Lang;
use crate::project::paths::joined;

/// Node's modules whose functions people import one by one.
const NODE_FUNCTIONS: [&str; 7] = ["fs", "path", "child_process", "util", "events", "url", "crypto"];

/// A module, and what is taken from it.
struct Source {
    specifier: String,
    shape: Shape,
}

enum Shape {
    Default,
    Whole,
    Named(String),
}

pub fn import_for(name: &str, from: &File, defined: &[DefRef], files: &dyn Files) -> Option<String> {
    let Source { specifier, shape } = as_others_import(name, from, files)
        .or_else(|| from_project(name, from, defined))
        .or_else(|| from_package(name, from, files))?;
    let is_commonjs = from.lang == Lang::JavaScript
        && from.facts.has_note(Topic::IsOwnDefault)
        && !manifest::upward(from.folder(), files)
            .iter()
            .any(|folder| manifest::json(&folder.join("package.json"), files)["type"] == "module");
    let taken = match shape {
        Shape::Whole if !is_commonjs => format!("* as {name}"),
        Shape::Default | Shape::Whole => name.to_owned(),
        Shape::Named(exported) if exported == name => format!("{{ {name} }}"),
        Shape::Named(exported) => format!("{{ {exported}{} {name} }}", if is_commonjs { ":" } else { " as" }),
    };
    Some(match is_commonjs {
        true => format!("const {taken} = require(\"{specifier}\");"),
        false => format!("import {taken} from \"{specifier}\";"),
    })
}

/// Whether the project treats the name as one that is imported, and so not as a global.
pub fn is_imported_or_exported(name: &str, from: &File, files: &dyn Files) -> bool {
    as_others_import(name, from, files).is_some()
        || mentioning(name, files).iter().any(|file| !file.facts.named(EXPORTS, name).is_empty())
}

fn as_others_import(name: &str, from: &File, files: &dyn Files) -> Option<Source> {
    mentioning(name, files).into_iter().find_map(|file| {
        let def = &file.facts[*file.facts.named(ScopeId::FILE, name).first()?];
        let value = def.value.filter(|_| def.kind == DefKind::Import)?;
        let (module, shape) = match &file.facts[value].node {
            Node::Member { of, name, .. } if name == "default" => (*of, Shape::Default),
            Node::Member { of, name, .. } => (*of, Shape::Named(name.to_string())),
            _ if file.facts.has_note(Topic::IsOwnDefault) => (value, Shape::Default),
            _ => (value, Shape::Whole),
        };
        let Node::Module(specifier) = &file.facts[module].node else { return None };
        if !specifier.starts_with('.') {
            return Some(Source { specifier: specifier.to_string(), shape });
        }
        let target = joined(file.folder(), specifier);
        let is_own = [&target, &target.with_extension("")].contains(&&from.path.with_extension(""));
        (!is_own).then(|| Source { specifier: relative(&target, from.folder()), shape })
    })
}

fn from_project(name: &str, from: &File, defined: &[DefRef]) -> Option<Source> {
    let file = defined.iter().find(|def| def.get().flags.has(Flags::EXPORTED))?.file;
    let is_default = |&def: &DefId| file.facts[def].value.is_some_and(|value| file.facts[value].name() == Some(name));
    let is_default = file.facts.named(EXPORTS, "default").iter().any(is_default);
    let shape = if is_default { Shape::Default } else { Shape::Named(name.into()) };
    let spells_suffix =
        |expr: &Expr| matches!(&expr.node, Node::Module(import) if import.starts_with('.') && import.ends_with(".js"));
    let path = match file.path.extension().and_then(|suffix| suffix.to_str()) {
        Some("ts" | "tsx" | "js") if from.facts.exprs.iter().any(spells_suffix) => file.path.with_extension("js"),
        Some("ts" | "tsx" | "jsx") => file.path.with_extension(""),
        _ => file.path.clone(),
    };
    Some(Source { specifier: relative(&path, from.folder()), shape })
}

fn from_package(name: &str, from: &File, files: &dyn Files) -> Option<Source> {
    if DECLARATIONS.has(&format!("node/{name}")) {
        return Some(Source { specifier: format!("node:{name}"), shape: Shape::Default });
    }
    if manifest::settings(from.folder(), files).dependencies.contains(name) {
        return Some(Source { specifier: name.into(), shape: Shape::Default });
    }
    // A plain word such as `parse` is more likely the project's own.
    let exports = |module: &&&str| {
        let has_name = |file: &File| file.facts.defs.iter().any(|def| def.name == name);
        name.contains(char::is_uppercase) && bundled(&format!("node/{module}"), files).is_some_and(has_name)
    };
    let module = NODE_FUNCTIONS.iter().find(exports)?;
    Some(Source { specifier: format!("node:{module}"), shape: Shape::Named(name.into()) })
}

fn relative(path: &Path, folder: &Path) -> String {
    let shared = path.iter().zip(folder).take_while(|(a, b)| a == b).count();
    let ups = folder.iter().count() - shared;
    let start = if ups == 0 { vec![".".into()] } else { vec!["..".into(); ups] };
    start.into_iter().chain(path.iter().skip(shared).map(|part| part.to_string_lossy())).collect::<Vec<_>>().join("/")
}
