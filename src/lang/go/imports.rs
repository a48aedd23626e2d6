//! The names that a file's imports go by. An import path only hints at its package's name.

use std::path::Path;

use super::modules::{self, Build};
use super::packages::{self, Package};
use super::standard;
use crate::lang::facts::Node;
use crate::lang::notes::Topic;
use crate::lang::{File, Files, Located, LookupScopes, Module};
use crate::project::Lang;

/// Whether packages at such a path commonly have this name, as `yaml` for `gopkg.in/yaml.v3`.
fn suggests(path: &str, name: &str) -> bool {
    let last = standard::package_name(path);
    let unversioned = last.split(".v").next().unwrap_or(last);
    path.rsplit('/').next() == Some(name)
        || unversioned.split(['-', '.', '_']).any(|part| part == name)
        || [unversioned, unversioned.trim_start_matches("go-")].iter().any(|whole| whole.replace('-', "") == name)
}

/// The members that `file` takes from `name`, which it does not define.
fn members_taken(file: &File, is_wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = &str> {
    let facts = &file.facts;
    facts.exprs.iter().filter_map(move |expr| {
        let Node::Member { of, name: member, .. } = &expr.node else { return None };
        let Node::Name { name, scope, .. } = &facts[*of].node else { return None };
        let is_bound = |scope| facts.named(scope, name).iter().any(|&def| facts[def].visible_from <= expr.span.start);
        (!member.starts_with('_') && is_wanted(name) && !facts.outward(*scope).any(is_bound)).then_some(member.as_str())
    })
}

fn readable(path: &str, from: &File, files: &dyn Files) -> Option<Module> {
    if let Located::Module(module) = modules::locate(path, from, files) { Some(module) } else { None }
}

fn is_called(module: &Module, name: &str, files: &dyn Files) -> bool {
    Package::imported(&module.places[0], false, files).name == name
}

/// The import whose path suggests `name`.
pub fn likely<'i>(name: &str, from: &File, files: &dyn Files) -> Option<LookupScopes<'i>> {
    let paths = from.facts.noted(Topic::UnnamedImport).filter(|path| suggests(path, name));
    let modules: Vec<Option<Module>> = paths.map(|path| readable(path, from, files)).collect();
    match modules.iter().flatten().find(|module| is_called(module, name, files)) {
        Some(module) => Some(LookupScopes { submodule: Some(module.clone()), ..LookupScopes::default() }),
        None => modules.contains(&None).then(|| LookupScopes { known: vec![name.into()], ..LookupScopes::default() }),
    }
}

/// Any other import that is, or may be, called `name`.
pub fn unlikely<'i>(name: &str, from: &File, files: &dyn Files) -> Option<LookupScopes<'i>> {
    let members: Vec<&str> = members_taken(from, |taken_from| taken_from == name).collect();
    if members.is_empty() {
        return None;
    }
    let standard = standard::package_named(name, &members);
    let mut is_possible = false;
    for path in from.facts.noted(Topic::UnnamedImport) {
        match readable(path, from, files) {
            Some(module) if is_called(&module, name, files) => {
                return Some(LookupScopes { submodule: Some(module), ..LookupScopes::default() });
            }
            Some(_) => {}
            // Go demands that every import is used, so one with no use under a likely name has another name.
            None if standard.is_none() || path.contains(name) => {
                is_possible |= path.contains(name) || members_taken(from, |used| suggests(path, used)).next().is_none();
            }
            None => {}
        }
    }
    if is_possible {
        return Some(LookupScopes { known: vec![name.into()], ..LookupScopes::default() });
    }
    let is_snippet = packages::package_of(from).is_empty()
        && !from.facts.exprs.iter().any(|expr| matches!(expr.node, Node::Module(_)));
    let submodule = Some(readable(standard.filter(|_| is_snippet)?, from, files)?);
    Some(LookupScopes { submodule, ..LookupScopes::default() })
}

/// The path to import for `name`: what the package's other files import, else a standard package, one of the
/// project, or a required module.
pub fn path_for(name: &str, from: &File, files: &dyn Files) -> Option<String> {
    let members: Vec<&str> = members_taken(from, |taken_from| taken_from == name).collect();
    if members.is_empty() || !members.iter().all(|member| member.starts_with(char::is_uppercase)) {
        return None;
    }
    let build = Build::of(from, files);
    let in_siblings = || {
        let listing = packages::listing(from.folder(), files);
        let siblings = listing.sources.iter().filter_map(|path| files.load(path, Lang::Go));
        siblings.flat_map(|file| file.facts.exprs.iter()).find_map(|expr| match &expr.node {
            Node::Module(path) if suggests(path, name) && standard::package_named(name, &[]).is_none() => {
                Some(path.to_string())
            }
            _ => None,
        })
    };
    let in_project = || {
        let (module, home) = build.main.as_ref()?;
        let sources = files.paths().iter().filter(|path| path.ends_with(".go"));
        let folder = sources.filter_map(|path| Path::new(path).parent()).find(|folder| folder.ends_with(name))?;
        Some(format!("{module}/{}", crate::project::relative_to(home, &files.tree().root().join(folder))?))
    };
    let required =
        || build.dependencies(files).map(|(path, _)| path).find(|path| suggests(path, name)).map(String::from);
    in_siblings()
        .or_else(|| standard::package_named(name, &members).map(String::from))
        .or_else(in_project)
        .or_else(required)
}
