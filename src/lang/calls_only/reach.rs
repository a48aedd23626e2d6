//! Which of the project's definitions a bare name means.

use std::ffi::OsStr;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::CallsOnly;
use crate::lang::facts::{DefId, DefKind, Flags, Name, Node, ScopeId};
use crate::lang::notes::Topic;
use crate::lang::{Builder, File, Files, LookupScopes};
use crate::project::Lang;
use crate::syntax::cst::Syntax;

/// A name that more files than this mention is only known to exist.
const MOST_FILES: usize = 40;

pub fn note(lang: Lang, node: Syntax, out: &mut Builder) {
    match (lang, node.kind()) {
        (Lang::CSharp, "namespace_declaration" | "file_scoped_namespace_declaration") => {
            out.note(Topic::Package, node.field("name").text())
        }
        (Lang::CSharp, "using_directive") if !node.has("=") => out.note(Topic::Sees, node.last().text()),
        (Lang::Kotlin, "package_header") => out.note(Topic::Package, node.last().text()),
        (Lang::Kotlin, "import") => {
            out.note(Topic::Sees, node.first().text());
            // The alias hides any other meaning of its name.
            node.children().skip(1).for_each(|alias| out.note(Topic::Sees, &format!("as.{}", alias.text())));
        }
        (Lang::Dart, "uri") if node.parent().parent().children().count() == 1 => {
            out.note(Topic::Sees, node.text().trim_matches(['"', '\'']))
        }
        _ => {}
    }
}

/// Each name that a file defines or asks of a receiver, with the scopes outside functions that define it.
fn names_in(file: &File, files: &dyn Files) -> Arc<FxHashMap<Name, Vec<ScopeId>>> {
    files.remember(&format!("{:?} {}", file.lang, file.path.display()), || {
        let mut names: FxHashMap<Name, Vec<ScopeId>> = FxHashMap::default();
        for id in file.facts.def_ids() {
            let def = &file.facts[id];
            names.entry(def.name.clone()).or_default().extend((!file.facts.is_local(id)).then_some(def.scope));
        }
        for expr in &file.facts.exprs {
            if let Node::Member { name, .. } = &expr.node {
                names.entry(name.clone()).or_default();
            }
        }
        names.values_mut().for_each(Vec::dedup);
        names
    })
}

pub fn defines(file: &File, name: &str, files: &dyn Files) -> bool {
    names_in(file, files).get(name).is_some_and(|scopes| !scopes.is_empty())
}

/// Whether a C# file uses a namespace, neither standard nor its own, which may hold extension methods.
pub fn uses_foreign_namespace(file: &File) -> bool {
    let root = |namespace: &'_ str| namespace.split('.').next().unwrap_or_default().to_owned();
    let is_known = |used: String| used == "System" || file.facts.noted(Topic::Package).any(|home| root(home) == used);
    !file.facts.noted(Topic::Sees).map(root).all(is_known)
}

/// Whether a Kotlin file imports from a package that is neither standard nor, by its first two parts, its own.
pub fn imports_foreign_package(file: &File) -> bool {
    let home: Vec<&str> = file.facts.noted(Topic::Package).flat_map(|home| home.split('.')).take(2).collect();
    let is_known = |import: &str| {
        matches!(import.split('.').next(), Some("kotlin" | "as")) || import.split('.').take(2).eq(home.iter().copied())
    };
    !file.facts.noted(Topic::Sees).all(is_known)
}

/// The folder of the Swift package's target that holds a file.
fn target_of(path: &Path) -> Option<&Path> {
    path.ancestors()
        .find(|folder| folder.parent().is_some_and(|above| above.ends_with("Sources") || above.ends_with("Tests")))
}

impl CallsOnly {
    /// Whether `name`, defined at the top of `file`, is in reach in `from`.
    fn sees(&self, from: &File, file: &File, name: &str, files: &dyn Files) -> bool {
        let is_private = |&id: &DefId| file.facts[id].flags.has(Flags::PRIVATE);
        let (home, own) = (file.facts.noted(Topic::Package).next(), from.facts.noted(Topic::Package).next());
        let mut seen = from.facts.noted(Topic::Sees);
        if self.lang == Lang::Kotlin
            && let Some(import) = from.facts.noted(Topic::Sees).find(|import| import.rsplit('.').next() == Some(name))
        {
            return import.rsplit_once('.').map(|(package, _)| package) == home;
        }
        std::ptr::eq(from, file)
            || !file.facts.named(ScopeId::FILE, name).iter().all(is_private)
                && match self.lang {
                    Lang::CSharp => home.is_none_or(|home| {
                        let is_around = own.is_some_and(|own| format!("{own}.").starts_with(&format!("{home}.")));
                        is_around || seen.any(|used| used == home)
                    }),
                    Lang::Kotlin => home == own,
                    Lang::Swift => target_of(&from.path) == target_of(&file.path),
                    Lang::Dart => seen.any(|uri| {
                        let below = uri.strip_prefix("package:").and_then(|rest| rest.split_once('/'));
                        match below {
                            Some((_, below)) => {
                                file.path.ends_with(below)
                                    && super::imports::below_own_package(uri, file, files).is_some()
                            }
                            None => file.path.file_name() == uri.rsplit('/').next().map(OsStr::new),
                        }
                    }),
                    _ => true,
                }
    }

    /// Every definition that `name` may mean in `from`, if one of them is surely in reach and none can be hidden.
    pub fn definitions<'i>(&self, from: &'i File, name: &str, files: &'i dyn Files) -> Option<LookupScopes<'i>> {
        if self.lang == Lang::Dart && !from.facts.named(ScopeId::FILE, name).is_empty() {
            return Some(LookupScopes { scopes: vec![from.top()], ..LookupScopes::default() });
        }
        let candidates: Vec<&File> = if self.is_c() {
            let defining = self.imported_definers(name, from, files);
            defining.iter().filter_map(|path| files.load(path, self.lang)).chain([from]).collect()
        } else {
            let paths = files.paths_mentioning(name);
            let is_java = |path: &&str| self.lang == Lang::Kotlin && path.ends_with(&format!("/{name}.java"));
            if paths.len() > MOST_FILES || paths.iter().any(is_java) {
                return None;
            }
            let others = files.mentioning(name, self.lang).into_iter().filter(|file| file.path != from.path);
            others.chain([from]).collect()
        };
        let (mut scopes, mut is_in_reach) = (Vec::new(), false);
        for file in candidates {
            let is_unparsed = file.facts[ScopeId::FILE].doubt.is_some() && file.facts.has_dynamic_member(name);
            let names = names_in(file, files);
            let defining = names.get(name).map_or(&[][..], Vec::as_slice);
            // What did not parse may hold an overload.
            if is_unparsed && !self.is_c() && !name.starts_with(char::is_uppercase) {
                return None;
            }
            let is_function = |&id: &DefId| file.facts[id].kind == DefKind::Function;
            let is_own_method = self.lang == Lang::Kotlin
                && std::ptr::eq(file, from)
                && defining.iter().any(|&scope| file.facts.named(scope, name).iter().any(is_function));
            is_in_reach |= (defining.contains(&ScopeId::FILE) || is_own_method) && self.sees(from, file, name, files);
            scopes.extend(defining.iter().map(|&scope| file.scope(scope)));
        }
        let has_wildcard = self.lang == Lang::Kotlin && from.facts.has_note(Topic::Includes);
        let may_be_overloaded = has_wildcard && !name.starts_with(char::is_uppercase);
        (is_in_reach && !may_be_overloaded).then(|| LookupScopes { scopes, ..LookupScopes::default() })
    }

    /// Whether the project has `name` anywhere other than in a bare call.
    pub fn is_mentioned(&self, from: &File, name: &str, files: &dyn Files) -> bool {
        let has = |file: &File| file.facts.has_dynamic_member(name) || names_in(file, files).contains_key(name);
        has(from)
            || files.paths_mentioning(name).into_iter().any(|path| {
                // Kotlin calls Java, and Swift calls C.
                let lang = Lang::of_path(path)
                    .filter(|lang| *lang == self.lang || self.policy.interop_languages.contains(lang));
                lang.and_then(|lang| files.load(&files.tree().root().join(path), lang)).is_none_or(has)
            })
    }
}
