//! The import that would supply a missing name.

use std::path::Path;

use super::{imports, typeshed};
use crate::lang::facts::{DefKind, Flags, Node, ScopeId};
use crate::lang::{File, Files};
use crate::project::Lang;

const USUAL_ALIASES: [(&str, &str); 7] = [
    ("np", "numpy"),
    ("pd", "pandas"),
    ("pl", "polars"),
    ("plt", "matplotlib.pyplot"),
    ("sns", "seaborn"),
    ("tf", "tensorflow"),
    ("ET", "xml.etree.ElementTree"),
];
/// The standard modules whose names are usually imported one by one.
const USUAL_SOURCES: [&str; 16] = [
    "typing",
    "collections",
    "dataclasses",
    "pathlib",
    "functools",
    "itertools",
    "enum",
    "abc",
    "contextlib",
    "datetime",
    "decimal",
    "io",
    "uuid",
    "copy",
    "urllib.parse",
    "unittest.mock",
];

pub fn import_for(name: &str, from: &File, files: &dyn Files) -> Option<String> {
    let as_others_do = || files.each_mentioning(name, Lang::Python).find_map(|file| import_in(file, name, from));
    let defines =
        |file: &&File| file.facts.named(ScopeId::FILE, name).iter().any(|&def| file.facts[def].kind != DefKind::Import);
    let definer = || files.each_mentioning(name, Lang::Python).find(defines);
    let from_project = || Some(format!("from {} import {name}", module_name(&definer()?.path, files)?));
    let whole_module =
        || (imports::is_standard_anywhere(name) && !name.starts_with('_')).then(|| format!("import {name}"));
    let by_alias = || {
        USUAL_ALIASES.iter().find(|(alias, _)| *alias == name).map(|(_, module)| format!("import {module} as {name}"))
    };
    let from_standard = || {
        USUAL_SOURCES
            .iter()
            .find(|module| exports(module, name, files))
            .map(|module| format!("from {module} import {name}"))
    };
    let importable = || {
        matches!(imports::locate(name, from, files), crate::lang::Located::Module(_)).then(|| format!("import {name}"))
    };
    as_others_do()
        .or_else(whole_module)
        .or_else(from_project)
        .or_else(by_alias)
        .or_else(from_standard)
        .or_else(importable)
}

/// The statement by which `file` imports the name, if it would mean the same in `from`.
fn import_in(file: &File, name: &str, from: &File) -> Option<String> {
    let facts = &file.facts;
    let import =
        facts.named(ScopeId::FILE, name).iter().map(|&def| &facts[def]).find(|def| def.kind == DefKind::Import)?;
    let (module, statement) = match &facts[import.value?].node {
        Node::Module(module) if module == name => (module, format!("import {name}")),
        Node::Module(module) => (module, format!("import {module} as {name}")),
        Node::Member { of, name: member, .. } => match &facts[*of].node {
            Node::Module(module) if member == name => (module, format!("from {module} import {name}")),
            Node::Module(module) => (module, format!("from {module} import {member} as {name}")),
            _ => return None,
        },
        _ => return None,
    };
    let is_of_itself = from.path.file_stem().is_some_and(|stem| module.rsplit('.').next() == stem.to_str());
    (!is_of_itself && (!module.starts_with('.') || file.folder() == from.folder())).then_some(statement)
}

fn module_name(path: &Path, files: &dyn Files) -> Option<String> {
    let tree = files.tree();
    let is_package = |folder: &&Path| *folder != tree.root() && tree.is_file(&folder.join("__init__.py"));
    let top = path.ancestors().skip(1).take_while(is_package).last().and_then(Path::parent);
    let source_root = [tree.root().join("src"), tree.root().into()].into_iter().find(|root| path.starts_with(root))?;
    let dotted = crate::project::relative_to(top.unwrap_or(&source_root), &path.with_extension(""))?.replace('/', ".");
    Some(dotted.trim_end_matches(".__init__").to_owned()).filter(|_| imports::is_source(path))
}

fn exports(module: &str, name: &str, files: &dyn Files) -> bool {
    let stem = module.replace('.', "/");
    [format!("{stem}.pyi"), format!("{stem}/__init__.pyi")].iter().any(|stub| {
        let file = typeshed::text(stub)
            .filter(|text| text.contains(name))
            .and_then(|_| files.load(&typeshed::folder(None).join(stub), Lang::Python));
        file.is_some_and(|file| {
            file.facts.named(ScopeId::FILE, name).iter().any(|&def| !file.facts[def].flags.has(Flags::PRIVATE))
        })
    })
}
