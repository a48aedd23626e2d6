//! Names that a host puts in reach of a file, as the file, its linter's config or its loader shows.

use std::path::Path;

use super::libraries::mentions;
use crate::lang::facts::{Doubt, Excuse, Expr, Node};
use crate::lang::{File, Files};
use crate::project::Lang;
use crate::project::text::quotes;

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

        ["ModuleType", "import_module", "exec_module"].iter().any(|word| mentions(&text, word))
            && (file.facts.has_dynamic_member(name) || (quotes(&text, name) && mentions(&text, "setattr")))
    };
    files.mentioning_where("loads", name, Lang::Python, sets_it).first()?;
    let leans_on_it = |file: &File| {
        let uses = |expr: &Expr| matches!(&expr.node, Node::Name { name: used, .. } if used == name);
        file.facts.exprs.iter().any(uses) && file.facts.defs.iter().all(|def| def.name != name)
    };
    let users = files.mentioning_where("leans on", name, Lang::Python, leans_on_it);

    let siblings = users
        .iter()
        .filter(|file| file.folder() == from.folder() && file.path != from.path && !files.is_new_to(file, name));
    Some(if siblings.count() > 1 { Doubt::DYNAMIC } else { Doubt::Warn(Excuse::Dynamic) })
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
        let settings = text.lines().filter_map(|line| line.split_once('=')).filter(|(key, _)| key.trim() == "builtins");
        names.extend(settings.flat_map(|(_, listed)| listed.split(',')).map(|name| name.trim().to_owned()));
    }
    names
}
