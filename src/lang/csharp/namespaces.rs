//! What a namespace holds: in the project's files, in .NET's own assemblies, and in those of packages.

use std::sync::Arc;

use super::projects::Project;
use super::restored::Restored;
use crate::lang::declared::{after, around, first_path};
use crate::lang::notes::Topic;
use crate::lang::stubs::Standard;
use crate::lang::{File, Files, LookupScopes, ScopeRef};
use crate::project::Lang;
use crate::project::text::words;
use crate::table::Table;

pub const STANDARD: Standard = Standard {
    lang: Lang::CSharp,
    table: Table::packed_sections(include_bytes!(concat!(env!("OUT_DIR"), "/csharp-dotnet.deflate"))),
};
/// Before a namespace's name, it says that the name is whole.
pub const GLOBAL: &str = "global::";
/// The key under which a file with a `global using` is declared.
pub const HAS_GLOBAL_USING: &str = "global using";

pub fn standard_release() -> u32 {
    let release =
        STANDARD.table.heading().split_once(".NET ").and_then(|(_, rest)| rest.split('.').next()?.parse().ok());
    release.unwrap_or_default()
}

pub fn joined(namespace: &str, name: &str) -> String {
    if namespace.is_empty() { name.into() } else { format!("{namespace}.{name}") }
}

/// `A`, `A.B` and `A.B.C`.
pub fn prefixes(namespace: &str) -> impl Iterator<Item = &str> {
    let above = namespace.match_indices('.').map(|(dot, _)| &namespace[..dot]);
    above.chain((!namespace.is_empty()).then_some(namespace))
}

/// Types, extension members, and each namespace with a dot after it.
pub fn declared_in(text: &str) -> Vec<String> {
    const LONGEST_HEAD: usize = 300;
    let mut keys: Vec<String> =
        after(text, &["class", "enum", "interface", "record", "struct"]).map(String::from).collect();
    let heads = around(text, "delegate").map(|(_, rest)| rest.split([';', '{']).next().unwrap_or_default());
    // `static int Words(this string text)`
    let is_parameter = |(before, rest): &(&str, &str)| {
        rest.starts_with(char::is_whitespace)
            && ["(", "]", "ref", "in", "scoped", "readonly"].iter().any(|it| before.trim_end().ends_with(it))
    };
    let methods = around(text, "this")
        .filter(is_parameter)
        .map(|(before, _)| &before[before.floor_char_boundary(before.len().saturating_sub(LONGEST_HEAD))..]);
    let methods = methods.filter_map(|before| Some(before.rsplit_once("static")?.1));
    let blocks = around(text, "extension")
        .filter(|(_, rest)| rest.trim_start().starts_with(['(', '<']))
        .map(|(_, rest)| rest)
        .take(1);
    keys.extend(heads.chain(methods).chain(blocks).flat_map(words).map(String::from));
    // One namespace may stand inside another.
    let paths: Vec<String> =
        around(text, "namespace").filter(|(before, _)| starts_line(before)).map(|(_, rest)| first_path(rest)).collect();
    let nested = paths.iter().skip(1).flat_map(|inner| paths.iter().take(2).map(move |outer| joined(outer, inner)));
    for path in paths.iter().cloned().chain(nested) {
        keys.extend(prefixes(&path).map(|prefix| format!("{prefix}.")));
    }
    keys.extend(around(text, HAS_GLOBAL_USING).next().map(|_| HAS_GLOBAL_USING.into()));
    keys
}

fn starts_line(before: &str) -> bool {
    before.trim_end_matches([' ', '\t']).chars().next_back().is_none_or(|last| matches!(last, '\n' | '{' | '}' | ';'))
}

pub fn in_libraries<'i>(key: &str, files: &'i dyn Files) -> Vec<&'i File> {
    let mut stubs = Restored::of(files).assemblies.load(key, Lang::CSharp, files);
    stubs.extend(STANDARD.load(key, files));
    stubs
}

pub fn exists(namespace: &str, own: Option<&File>, files: &dyn Files) -> bool {
    let key = format!("{namespace}.");
    let is_in = |file: &File| file.facts.noted(Topic::Package).any(|noted| prefixes(noted).any(|it| it == namespace));
    STANDARD.table.has(&key)
        || own.is_some_and(is_in)
        || !files.paths_declaring(&key, Lang::CSharp).is_empty()
        || Restored::of(files).assemblies.holding(&key).next().is_some()
}

/// The namespace that a `using` names, which may lie inside one of the file's own.
pub fn meant_by(written: &str, from: &File, files: &dyn Files) -> Option<String> {
    let outer = from.facts.noted(Topic::Package).flat_map(prefixes);
    [""].into_iter().chain(outer).map(|outer| joined(outer, written)).find(|it| exists(it, Some(from), files))
}

/// The scopes of a namespace that may define a name.
pub fn defining<'i>(namespace: &str, name: &str, own: Option<&'i File>, files: &'i dyn Files) -> Vec<ScopeRef<'i>> {
    let mut sources = files.declaring(name, Lang::CSharp);
    sources.extend(own.filter(|own| !sources.iter().any(|file| std::ptr::eq(*file, *own))));
    let libraries = in_libraries(&joined(namespace, name), files).into_iter().map(File::top);
    sources.into_iter().flat_map(|file| file.scopes_of(namespace)).chain(libraries).collect()
}

pub fn listed<'i>(namespace: &str, files: &'i dyn Files) -> LookupScopes<'i> {
    const MOST_FILES: usize = 300;
    let key = format!("{namespace}.");
    let paths = files.paths_declaring(&key, Lang::CSharp).into_iter().take(MOST_FILES);
    let stems = paths.filter_map(|path| path.rsplit('/').next()?.split('.').next());
    LookupScopes {
        known: stems.chain(STANDARD.names_below(&key).map(|name| name as &str)).map(Into::into).collect(),
        ..LookupScopes::default()
    }
}

pub fn standard() -> impl Iterator<Item = String> {
    STANDARD.table.starting_with("").filter_map(|(key, _)| key.strip_suffix('.')).map(String::from)
}

pub fn is_standard_type(name: &str) -> bool {
    STANDARD.keys_named(name).filter_map(|key| STANDARD.table.get(key)).any(|stub| stub.ends_with("end"))
}

/// The namespaces that a file uses.
pub struct Usings {
    /// Those that it does not name itself.
    pub global: Vec<String>,
    /// Some namespace is neither the project's nor in an assembly that guard has read.
    pub has_unread: bool,
}

impl Usings {
    pub fn of(file: &File, files: &dyn Files) -> Arc<Self> {
        files.remember(&file.path.to_string_lossy(), || {
            let project = Project::around(file, files);
            let shared =
                project.with_global_usings(file, files).into_iter().flat_map(|it| it.facts.noted(Topic::GlobalUsing));
            let statics =
                file.facts.noted(Topic::StaticWildcard).filter(|namespace| exists(namespace, Some(file), files));
            let global: Vec<String> =
                shared.chain(statics).map(String::from).chain(project.usings.iter().cloned()).collect();
            let has_unread = project.has_unread_usings
                || file
                    .facts
                    .noted(Topic::Includes)
                    .chain(global.iter().map(String::as_str))
                    .any(|using| meant_by(using, file, files).is_none());
            Self { global, has_unread }
        })
    }
}
