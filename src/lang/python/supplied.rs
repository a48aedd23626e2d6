//! Names that a host puts in reach of a file, as the file, its linter's config or its loader shows.

use std::path::Path;

use super::libraries::mentions;
use crate::lang::facts::{DefKind, Doubt, Excuse, Expr, ExprId, Node, ScopeId};
use crate::lang::notes::Topic;
use crate::lang::{File, Files, Module};
use crate::project::Lang;
use crate::project::text::{identifiers, quotes};

const DATABRICKS_HEADER: &str = "# Databricks notebook source";
const DATABRICKS: [&str; 10] =
    ["dbutils", "display", "displayHTML", "getArgument", "sc", "spark", "sql", "sqlContext", "table", "udf"];

pub fn by_host(name: &str, from: &File, files: &dyn Files) -> bool {
    let is_databricks = || match super::is_notebook(&from.path) {
        true => files.tree().read(&from.path).is_ok_and(|text| text.contains("\"application/vnd.databricks.")),
        false => files.text(from).is_some_and(|text| text.starts_with(DATABRICKS_HEADER)),
    };
    let mut folders = from.folder().ancestors().take_while(|folder| folder.starts_with(files.tree().root()));
    let lists_it = |folder: &Path| {
        let listed = files.remember(&format!("builtins in {}", folder.display()), || declared_builtins(folder, files));
        listed.iter().any(|listed| listed == name)
    };
    (DATABRICKS.contains(&name) && *files.remember(&format!("databricks {}", from.path.display()), is_databricks))
        || folders.any(lists_it)
}

/// A loader may set names on the modules that it loads: `engine = import_module(name); engine.logger = …`.
pub fn by_loader(name: &str, from: &File, files: &dyn Files) -> Option<Doubt> {
    let sets_it = |file: &File| {
        let Some(text) = files.text(file) else { return false };
        let is_set = file.facts.dynamic_owners_of(name).any(|owner| may_hold_module(file, owner));
        ["ModuleType", "import_module", "exec_module"].iter().any(|word| mentions(&text, word))
            && (is_set || (quotes(&text, name) && mentions(&text, "setattr")))
    };
    files.mentioning_where("loads", name, Lang::Python, sets_it).first()?;
    let leans_on_it = |file: &File| {
        let uses = |expr: &Expr| matches!(&expr.node, Node::Name { name: used, .. } if used == name);
        let may_import_it = !file.facts[ScopeId::FILE].wildcards.is_empty();
        !may_import_it && file.facts.exprs.iter().any(uses) && file.facts.defs.iter().all(|def| def.name != name)
    };
    let users = files.mentioning_where("leans on", name, Lang::Python, leans_on_it);

    let siblings = users
        .iter()
        .filter(|file| file.folder() == from.folder() && file.path != from.path && !files.is_new_to(file, name));
    Some(if siblings.count() > 1 { Doubt::DYNAMIC } else { Doubt::Warn(Excuse::Dynamic) })
}

/// Whether an expression is a variable that was given no instance of a class: `engine = load(name)`, or a parameter.
fn may_hold_module(file: &File, owner: ExprId) -> bool {
    let facts = &file.facts;
    let is_constructed = |value: ExprId| match facts[value].node {
        Node::Call { callee, .. } => {
            facts[callee].name().is_some_and(|it| it.starts_with(char::is_uppercase) && it != "ModuleType")
        }
        _ => false,
    };
    let Node::Name { name, scope, .. } = &facts[owner].node else { return false };
    let mut defs = facts.outward(*scope).flat_map(|scope| facts.named(scope, name)).map(|def| &facts[*def]);
    defs.any(|def| {
        !matches!(def.kind, DefKind::Import | DefKind::Class | DefKind::Function)
            && !def.value.is_some_and(is_constructed)
    })
}

/// Another file may fill a module of the project: `for key, value in env: setattr(config, key, value)`.
pub fn by_setattr(module: &Module, files: &dyn Files) -> Option<Doubt> {
    let name = module.name.rsplit('.').next()?;
    let is_ours = module.places.iter().filter_map(|place| files.load(place, Lang::Python)).any(|file| !file.is_library);
    let fills = |file: &File| file.facts.noted(Topic::Fills).any(|filled| filled == name);
    (is_ours && !files.mentioning_where("fills", name, Lang::Python, fills).is_empty())
        .then_some(Doubt::Warn(Excuse::Dynamic))
}

/// The `builtins` of ruff's and flake8's configs in a folder.
fn declared_builtins(folder: &Path, files: &dyn Files) -> Vec<String> {
    let read = |name: &str| files.tree().read(&folder.join(name)).ok();
    let mut names = Vec::new();
    for (name, pointer) in
        [("ruff.toml", "/builtins"), (".ruff.toml", "/builtins"), ("pyproject.toml", "/tool/ruff/builtins")]
    {
        let config: serde_json::Value = read(name).and_then(|text| toml::from_str(&text).ok()).unwrap_or_default();
        let listed = config.pointer(pointer).and_then(|listed| listed.as_array()).into_iter().flatten();
        names.extend(listed.filter_map(|name| name.as_str()).map(String::from));
    }
    for text in [".flake8", "setup.cfg", "tox.ini"].into_iter().filter_map(read) {
        // A value goes on over the indented lines below its key.
        let joined = text.replace("\n ", ",").replace("\n\t", ",");
        let settings =
            joined.lines().filter_map(|line| line.split_once('=')).filter(|(key, _)| key.trim() == "builtins");
        names.extend(settings.flat_map(|(_, listed)| identifiers(listed)).map(String::from));
    }
    names
}
