//! The names that need no import: built in, supplied by a host or a tool, or made global by the project.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use javascript_globals::GLOBALS as SETS;
use serde::Deserialize;

use super::extract::GLOBALS;
use super::manifest::{self, Settings};
use super::{bundled, host_types, load, mentioning};
use crate::lang::facts::{Doubt, Excuse, Name, ScopeId};
use crate::lang::notes::Topic;
use crate::lang::{File, Files, LookupScopes, ScopeRef};
use crate::project::{FileKind, Lang, relative_to};
use crate::table::Table;

/// The global names of TypeScript's own declarations and of `@types/node`.
pub const TYPES: Table = Table::lines(include_str!("../../../config/javascript/types.txt"));

/// Much used names that the DOM does not define, and that are not worth reading it for.
const LANGUAGE_TYPES: [&str; 14] = [
    "AsyncIterable",
    "Buffer",
    "Exclude",
    "Extract",
    "InstanceType",
    "NodeJS",
    "Parameters",
    "PropertyKey",
    "__dirname",
    "__filename",
    "exports",
    "module",
    "process",
    "require",
];

/// `config/javascript/environments.toml` explains the fields.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Environment {
    always: bool,
    tests: bool,
    packages: Vec<String>,
    files: Vec<String>,
    suffixes: Vec<String>,
    sets: Vec<String>,
    names: Vec<String>,
    open_types: bool,
}

static ENVIRONMENTS: LazyLock<BTreeMap<String, Environment>> =
    LazyLock::new(|| crate::table::from_toml(include_str!("../../../config/javascript/environments.toml")));

impl Environment {
    fn supplies(&self, name: &str) -> bool {
        (self.open_types && name.starts_with(char::is_uppercase))
            || self.names.iter().any(|known| known == name)
            || self.sets.iter().any(|set| is_in_set(set, name))
    }

    fn applies(&self, from: &File, settings: &Settings, files: &dyn Files) -> bool {
        let path = relative_to(files.tree().root(), &from.path).unwrap_or_default();
        let is_near = |name: &String| manifest::upward(from.folder(), files).iter().any(|it| it.join(name).exists());
        let is_referenced =
            |package: &str| from.facts.noted(Topic::ReferencesTypes).any(|it| manifest::package_of(it) == package);
        self.always
            || (self.tests && FileKind::of(&path).is_test())
            || self.packages.iter().any(|package| settings.declares(package) || is_referenced(package))
            || self.suffixes.iter().any(|suffix| path.ends_with(suffix))
            || self.files.iter().any(is_near)
    }
}

fn is_in_set(set: &str, name: &str) -> bool {
    SETS.get(set).is_some_and(|set| set.contains_key(name))
}

pub fn is_standard_type(name: &str) -> bool {
    TYPES.has(name)
}

/// Whether the table knows which globals a package declares.
pub fn is_tabled(package: &str) -> bool {
    let package = package.strip_prefix("@types/").unwrap_or(package);
    package == "node" || ENVIRONMENTS.values().any(|known| known.packages.iter().any(|known| known == package))
}

/// The scopes of a file that every other file sees.
pub fn global_scopes(file: &File) -> impl Iterator<Item = ScopeRef<'_>> {
    let top = file.facts.has_note(Topic::Script).then_some(ScopeId::FILE);
    [GLOBALS].into_iter().chain(top).map(|scope| file.scope(scope))
}

pub fn ambient<'i>(from: &'i File, name: Option<&str>, files: &'i dyn Files) -> LookupScopes<'i> {
    let Some(name) = name else {
        let standard = ["builtin", "shared-node-browser"].into_iter().filter_map(|set| SETS.get(set));
        return LookupScopes {
            known: standard.flat_map(|set| set.keys()).map(|&name| name.into()).collect(),
            ..LookupScopes::default()
        };
    };
    let known = || LookupScopes { known: vec![Name::from(name)], ..LookupScopes::default() };
    if let Some(file) = bundled(name, files) {
        return LookupScopes { scopes: vec![file.top()], ..known() };
    }
    let is_common = ["builtin", "node", "browser"].iter().any(|set| is_in_set(set, name));
    if is_common || from.is_library || (from.lang == Lang::TypeScript && is_standard_type(name)) {
        let may_be_in_dom = is_standard_type(name) && !is_in_set("builtin", name) && !LANGUAGE_TYPES.contains(&name);
        let scopes = may_be_in_dom.then(|| host_types::in_dom(name, from, files)).flatten().into_iter().collect();
        return LookupScopes { scopes, ..known() };
    }
    let settings = manifest::settings(from.folder(), files);
    if !from.facts.named(GLOBALS, name).is_empty()
        || from.facts.noted(Topic::Environment).any(|set| is_in_set(set, name))
        || ENVIRONMENTS.values().any(|known| known.supplies(name) && known.applies(from, &settings, files))
    {
        return known();
    }
    // A listed declaration file may be one that a build writes and git ignores.
    let listed = settings.listed.iter().filter_map(|path| load(path, files));
    let mut defining: Vec<ScopeRef> = Vec::new();
    for scope in mentioning(name, files).into_iter().chain(listed).flat_map(global_scopes) {
        if !scope.file.facts.named(scope.id, name).is_empty() && !defining.contains(&scope) {
            defining.push(scope);
        }
    }
    match defining.len() {
        0 => LookupScopes {
            doubt: from.facts.has_note(Topic::ComputesGlobals).then_some(Doubt::WarnIfNowhere(Excuse::Dynamic)),
            ..LookupScopes::default()
        },
        // Scripts that are never loaded together may each have their own.
        _ if defining.len() > 1 => known(),
        _ => LookupScopes { scopes: defining, ..known() },
    }
}
