//! Rust.

mod cargo;
mod code;
mod expansion;
mod items;
mod macros;
mod modules;
mod paths;
mod places;
mod standard;

use std::path::Path;

use cargo::Package;
use modules::Declaration;

use super::facts::{Doubt, Excuse, Facts, Flags, Namespaces, Node, ScopeId};
use super::{BUNDLED, DefRef, File, Files, Inference, Language, Located, LookupScopes, Miss, Module, Policy, Source};
use crate::lang::notes::Topic;
use crate::project::Lang;
use crate::syntax::Refusal;

/// The first of the tab-separated fields of a `Node::Module`.
const CRATE: &str = "crate";
const SUPER: &str = "super";
const MODULE: &str = "mod";
const DERIVED: &str = "derived";
const EXTERNAL: &str = "extern";
const EXPANSION: &str = "expansion";

/// Macros follow no module's scope, so each file keeps them in one of their own.
const MACROS: ScopeId = ScopeId(1);

/// What follows a dot is a method or a field; what follows `::` is a value or a type.
const METHOD: Namespaces = Namespaces::FUNCTION;
const FIELD: Namespaces = Namespaces::FIELD;

pub struct Rust;

impl Language for Rust {
    fn has_standard_word(&self, name: &str) -> bool {
        standard::STUBS.has_word(name)
    }

    fn policy(&self) -> &'static Policy {
        &Policy {
            class_scope_encloses: false,
            wildcards_reexport: true,
            has_trait_methods: true,
            inference: Inference::Static,
            awaitables: &["Future"],
            future_class: Some("std/future/Future"),
            ..Policy::STATIC
        }
    }

    fn extract(&self, source: &Source) -> Result<Facts, Refusal> {
        items::extract(source)
    }

    fn locate<'i>(&self, import: &str, from: &'i File, files: &'i dyn Files) -> Located<'i> {
        if let Some(declaration) = Declaration::parse(import) {
            return declaration.locate(from, files);
        }
        let in_file = |name: &str, path| Module { lang: Lang::Rust, name: name.into(), places: vec![path] };
        let module = match import.split_once('\t').unwrap_or((import, "")) {
            (CRATE, _) if is_bundled(from) => Some(standard::module("std")),
            _ if is_bundled(from) => None,
            (CRATE, _) => modules::root_of(from, files).map(|root| in_file(CRATE, root)),
            (SUPER, steps) => steps.parse().ok().and_then(|steps| modules::above(from, steps, files)),
            (EXTERNAL, name) => external_crate(name, from, files).flatten(),
            _ => Some(in_file(import, from.path.clone())),
        };
        module.map_or(Located::Unknown, Located::Module)
    }

    fn members<'i>(&self, module: &Module, name: Option<&str>, files: &'i dyn Files) -> LookupScopes<'i> {
        let Some(first) = module.places.first() else { return standard::members(module, name, files) };
        let package = || Package::around(first, files);
        match module.name.split('\t').collect::<Vec<_>>()[..] {
            [EXPANSION, invoked, place, given] => {
                return expansion::names_made([invoked, place, given], name, &package(), files);
            }
            [DERIVED, item, given] => return expansion::names_derived(item, given, name),
            _ => {}
        }
        let mut reach = LookupScopes::default();
        for place in &module.places {
            match files.load(place, Lang::Rust) {
                Some(file) => reach.scopes.push(file.top()),
                None => reach.doubt = Some(Doubt::UNREAD),
            }
        }
        if name.is_none() && package().is_target(first) {
            reach.doubt = Some(Doubt::Silent(Excuse::Macro));
        }
        // An exported macro is a member of the crate's root, wherever it is written. A list of members lacks them.
        if let Some(name) = name.filter(|name| !standard::is_everywhere(name) && package().is_target(first)) {
            reach.scopes.extend(package().defining_macro(name, files).into_iter().map(|file| file.scope(MACROS)));
        }
        reach
    }

    fn ambient<'i>(&self, from: &'i File, name: Option<&str>, files: &'i dyn Files) -> LookupScopes<'i> {
        let prelude = standard::stub("prelude", files).into_iter().flat_map(|file| [file.top(), file.scope(MACROS)]);
        let mut reach =
            LookupScopes { scopes: prelude.chain([from.scope(MACROS)]).collect(), ..LookupScopes::default() };
        let Some(name) = name else { return reach };
        if standard::CRATES.contains(&name) {
            reach.submodule = Some(standard::module("std"));
        }
        if standard::is_everywhere(name) {
            reach.scopes.extend(standard::stub(&standard::primitive(name), files).map(File::top));
        }
        if is_bundled(from) || standard::is_everywhere(name) || (standard::has_macro(name) && !is_path_root(name, from))
        {
            return reach;
        }
        let package = Package::around(&from.path, files);
        let root = modules::root_of(from, files).and_then(|root| files.load(&root, Lang::Rust));
        match external_crate(name, from, files) {
            Some(Some(module)) => reach.submodule = Some(module),
            Some(None) => reach.known.push(name.into()),
            None if root.is_some_and(|root| root.facts.noted(Topic::ExternCrate).any(|alias| alias == name)) => {
                reach.known.push(name.into())
            }
            None => {}
        }
        reach.scopes.extend(package.defining_macro(name, files).into_iter().map(|file| file.scope(MACROS)));
        // There a `use` starts at the crate's root.
        if package.is_edition_2015 && reach.submodule.is_none() {
            reach.scopes.extend(root.map(File::top));
        }
        reach
    }

    fn builtin<'i>(&self, _from: &'i File, name: &'i str, files: &'i dyn Files) -> (LookupScopes<'i>, &'i str) {
        let scopes = standard::stub(name, files).map(File::top).into_iter().collect();
        (LookupScopes { scopes, ..LookupScopes::default() }, name.rsplit('/').next().unwrap_or(name))
    }

    fn bundled(&self, path: &str) -> Option<&'static str> {
        standard::stub_text(path)
    }

    fn extending<'i>(&self, class: DefRef<'i>, _member: Option<&str>, files: &'i dyn Files) -> Vec<&'i File> {
        let mut found = Vec::new();
        if !is_bundled(class.file) && !class.get().flags.has(Flags::INTERFACE) {
            found = Package::around(&class.file.path, files).implementing(&class.get().name, files);
        }
        found.retain(|file| !std::ptr::eq(*file, class.file));
        found.insert(0, class.file);
        found
    }

    fn import_for(&self, name: &str, from: &File, defined: &[DefRef], files: &dyn Files) -> Option<String> {
        let in_crate = |def: &DefRef| {
            let is_reachable =
                def.get().scope == ScopeId::FILE && modules::root_of(def.file, files) == modules::root_of(from, files);
            let parents = modules::ancestry(def.file, files).filter(|_| is_reachable)?;
            Some(parents.iter().rfold(CRATE.to_owned(), |path, parent| path + "::" + &parent.name) + "::" + name)
        };
        let is_type_or_module = name.starts_with(char::is_uppercase) || is_path_root(name, from);
        let in_standard = || standard::path_named(name).filter(|_| is_type_or_module);
        Some(format!("use {};", defined.iter().find_map(in_crate).or_else(in_standard)?))
    }

    fn reconsider(&self, miss: &Miss, files: &dyn Files) -> Option<Doubt> {
        let from = miss.at.file;
        let package = Package::around(&from.path, files);
        // What a type derefs to matters only after a dot.
        let is_path = matches!(miss.at.get().node, Node::Member { spaces, .. } if spaces != METHOD && spaces != FIELD);
        let is_concrete = miss.class.is_some_and(|class| !class.get().flags.has(Flags::INTERFACE));
        let doubt =
            miss.doubt.filter(|doubt| !(is_path && is_concrete && *doubt == Doubt::WarnIfNowhere(Excuse::Unread)));
        let miss = &Miss { doubt, ..*miss };
        let is_excused = expansion::is_reinterpreted(miss.at, &package, files)
            || match (&miss.at.get().node, miss.class) {
                (Node::Name { spaces, .. }, _) => may_come_from_elsewhere(miss.name, *spaces, from, &package, files),
                (Node::Member { .. }, Some(_)) => {
                    let may_gain = |class: &DefRef| {
                        !is_bundled(class.file)
                            && expansion::may_give(*class, miss.name, &Package::around(&class.file.path, files), files)
                    };
                    miss.doubt == Some(Doubt::WarnIfNowhere(Excuse::Unread)) || miss.mro.iter().any(may_gain)
                }
                _ => false,
            };
        if is_excused {
            return Some(Doubt::Silent(Excuse::Macro));
        }
        // An import of a crate that the manifest lacks is what `unknown-package` is elsewhere: a warning.
        let is_undeclared = miss.class.is_none()
            && miss.module.is_none()
            && from.facts.noted(Topic::ImportRoot).any(|root| root == miss.name);
        if is_undeclared && standard::path_named(miss.name).is_none() {
            return miss.doubt.max(Some(Doubt::Warn(Excuse::Unread)));
        }
        let is_standard = miss.mro.iter().any(|class| is_bundled(class.file))
            || miss.module.is_some_and(|module| module.places.is_empty());
        let is_downloaded = |path: &Path| !path.starts_with(BUNDLED) && !path.starts_with(files.tree().root());
        let homes =
            miss.class.map(|class| &class.file.path).into_iter().chain(miss.module.iter().flat_map(|it| &it.places));
        let may_be_newer = (is_standard && package.release > standard::stub_release())
            || (homes.into_iter().any(|path| is_downloaded(path)) && !package.is_locked(files));
        miss.doubt.max(may_be_newer.then_some(Doubt::Warn(Excuse::Unread)))
    }

    fn describe_libraries(&self, files: &dyn Files) -> Vec<String> {
        let mut lines = vec![format!("using the stubs of Rust 1.{}", standard::stub_release())];
        for manifest in files.paths().iter().filter(|path| Path::new(path).ends_with("Cargo.toml")) {
            let package = Package::around(&files.tree().root().join(manifest), files);
            let unread = package.unread_dependencies(files).join(", ");
            if !unread.is_empty() {
                lines.push(format!("{manifest}: not in Cargo's source cache, so not checked (build once): {unread}"));
            }
        }
        lines
    }
}

fn is_bundled(file: &File) -> bool {
    file.path.starts_with(BUNDLED)
}

fn is_path_root(name: &str, file: &File) -> bool {
    file.is_library || file.facts.noted(Topic::PathRoot).any(|root| root == name)
}

/// None if no crate has this name; `Some(None)` if one has, or may, but it cannot be read.
fn external_crate(name: &str, from: &File, files: &dyn Files) -> Option<Option<Module>> {
    if standard::CRATES.contains(&name) {
        return Some(Some(standard::module("std")));
    }
    let package = Package::around(&from.path, files);
    let may_be_crate = || is_path_root(name, from) && standard::path_named(name).is_none();
    if matches!(name, "proc_macro" | "test") || (!package.has_manifest && may_be_crate()) {
        return Some(None);
    }
    if !package.has_crate(name) && !is_path_root(name, from) && name != package.library_name {
        return None;
    }
    // A procedural macro's names are in its attributes, which guard does not read.
    let found = package.crate_named(name, files)?.filter(|found| !found.is_procedural);
    Some(
        found.and_then(|found| {
            Some(Module { lang: Lang::Rust, name: name.into(), places: vec![found.library.clone()?] })
        }),
    )
}

/// Whether a name may be a macro of a `#[macro_use]` crate, or a name of a file that includes this one.
fn may_come_from_elsewhere(name: &str, spaces: Namespaces, from: &File, package: &Package, files: &dyn Files) -> bool {
    let is_macro_use = |before: &str| {
        before.trim_end().ends_with("extern")
            && before.rsplit(';').next().is_some_and(|item| item.contains("macro_use"))
    };
    let may_be_macro = spaces.meets(Namespaces::MACRO);
    let is_macro_made = || package.mentioning(name, files).iter().any(|file| file.facts.has_dynamic_member(name));
    if may_be_macro && (!package.search("crate", "macro_use", is_macro_use, files).is_empty() || is_macro_made()) {
        return true;
    }
    let stem = from.path.file_stem().unwrap_or_default().to_string_lossy();
    let is_included = |before: &str| before.rsplit(';').next().is_some_and(|item| item.contains("include"));
    // `automod::dir!("tests/regression")` declares a module for each file there.
    let is_declared_by_macro = || {
        let quoted = crate::project::relative_to(&package.folder, from.folder()).map(|folder| format!("\"{folder}\")"));
        let declares =
            |file: &&File| files.text(file).zip(quoted.as_ref()).is_some_and(|(text, quoted)| text.contains(quoted));
        package.mentioning("automod", files).iter().any(declares)
    };
    let is_unbuilt =
        || package.has_manifest && !from.path.starts_with(package.folder.join("src")) && !is_declared_by_macro();
    match modules::ancestry(from, files) {
        Some(parents) if !parents.is_empty() => false,
        Some(_) => {
            !package.search(&stem, "include", is_included, files).is_empty()
                && !from.path.ends_with("lib.rs")
                && !from.path.ends_with("main.rs")
        }
        None => is_unbuilt() || !package.search(&stem, "include", is_included, files).is_empty(),
    }
}
