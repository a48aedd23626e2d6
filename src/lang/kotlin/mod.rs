//! Kotlin, on the JVM.

mod code;
mod declarations;
mod members;
mod packages;
mod repair;
mod types;

use std::path::Path;

use packages::{DEFAULT_IMPORTS, STANDARD};

use super::builder_typed::is_capitalised;
use super::facts::{Doubt, Excuse, Facts, Name, Namespaces, ScopeId};
use super::jvm::{self, Classpath};
use super::notes::Topic;
use super::unread::defining_at_top;
use super::{
    DefRef, File, Files, Language, Located, LookupScopes, Miss, Module, Policy, Receivers, ScopeRef, Source, java,
};
use crate::project::Lang;
use crate::syntax::Refusal;

/// Ends an import that takes all of a package.
const WILDCARD: &str = ".*";
/// Files that a build makes code from, or that define classes in another language.
const OTHER_SOURCES: &[&str] =
    &[".proto", ".sq", ".graphql", ".graphqls", ".aidl", ".avsc", ".g4", ".thrift", ".scala", ".groovy", ".udl"];
/// What a compiler plugin or the compiler itself adds to a class, or has under another name than Java.
const COMPILERS_MEMBERS: [&str; 4] = ["Companion", "MutableEntry", "declaringJavaClass", "serializer"];
/// How the names of source sets for other platforms than the JVM start.
const OTHER_PLATFORMS: [&str; 13] = [
    "androidNative",
    "apple",
    "darwin",
    "ios",
    "js",
    "linux",
    "macos",
    "mingw",
    "native",
    "tvos",
    "wasm",
    "watchos",
    "web",
];

pub struct Kotlin;

impl Language for Kotlin {
    fn policy(&self) -> &'static Policy {
        &Policy {
            receivers: Some(Receivers::AfterLocals),
            calls_look_outward: true,
            class_call_operator: Some("invoke"),
            has_smart_casts: true,
            has_extension_members: true,
            root_class: Some("java.lang.Object"),
            ..Policy::CLASS_BASED
        }
    }

    fn extract(&self, source: &Source) -> Result<Facts, Refusal> {
        declarations::extract(source)
    }

    fn unchecked(&self, path: &str) -> Option<&'static str> {
        path.ends_with(".kts").then_some("the names of a script, which its host supplies")
    }

    fn declared(&self, text: &str) -> Vec<String> {
        packages::declared_in(text)
    }

    fn locate<'i>(&self, import: &str, _from: &'i File, files: &'i dyn Files) -> Located<'i> {
        // What an unread wildcard may supply is weighed in `reconsider`.
        let whole = import.strip_suffix(WILDCARD);
        if whole.is_some() || packages::exists(import, files) {
            Located::Module(Module { lang: Lang::Kotlin, name: whole.unwrap_or(import).into(), places: Vec::new() })
        } else {
            Located::Unknown
        }
    }

    fn members<'i>(&self, module: &Module, name: Option<&str>, files: &'i dyn Files) -> LookupScopes<'i> {
        match name {
            Some(name) => LookupScopes::of(packages::defining(&module.name, name, files).into_iter().map(File::top)),
            None => packages::listed(&module.name, files),
        }
    }

    fn ambient<'i>(&self, _from: &'i File, name: Option<&str>, files: &'i dyn Files) -> LookupScopes<'i> {
        let Some(name) = name else {
            let known = DEFAULT_IMPORTS
                .iter()
                .flat_map(|package| STANDARD.names_below(&format!("{package}.")).collect::<Vec<_>>());
            return LookupScopes { known: known.map(Into::into).collect(), ..LookupScopes::default() };
        };
        let mut stubs = packages::imported_by_default(name, files);
        if stubs.is_empty() {
            stubs = java::library_classes(&format!("java.lang.{name}"), files);
        }
        LookupScopes::of(stubs.into_iter().map(File::top))
    }

    fn extension_members<'i>(&self, from: &'i File, name: &str, files: &'i dyn Files) -> LookupScopes<'i> {
        let is_open = packages::has_unread_wildcard(from, files) || is_for_other_platform(from);
        let stubs = packages::imported_by_default(name, files);
        LookupScopes { doubt: is_open.then_some(Doubt::UNREAD), ..LookupScopes::of(stubs.into_iter().map(File::top)) }
    }

    fn standard_extension_members<'i>(&self, name: &str, files: &'i dyn Files) -> Vec<ScopeRef<'i>> {
        STANDARD.keys_named(name).filter_map(|key| STANDARD.load(key, files)).map(File::top).collect()
    }

    /// `getUrl` or `getURL` for `url`, and `isOpen` for itself.
    fn getters(&self, property: &str) -> Vec<Name> {
        let first = property.chars().next().map_or(0, char::len_utf8);
        let word = property.find(|c: char| !c.is_lowercase()).unwrap_or(property.len()).max(first);
        let raised =
            [first, word].map(|end| format!("get{}{}", property[..end].to_uppercase(), &property[end..]).into());
        raised
            .into_iter()
            .filter(|_| !is_capitalised(property))
            .chain(property.starts_with("is").then(|| property.into()))
            .collect()
    }

    fn builtin<'i>(&self, _from: &'i File, name: &'i str, files: &'i dyn Files) -> (LookupScopes<'i>, &'i str) {
        let stubs = STANDARD.load(name, files).map_or_else(|| java::library_classes(name, files), |stub| vec![stub]);
        (LookupScopes::of(stubs.into_iter().map(File::top)), name.rsplit('.').next().unwrap_or(name))
    }

    fn bundled(&self, path: &str) -> Option<&'static str> {
        STANDARD.text(path)
    }

    fn decompiled(&self, library: &Path, stub: &str, files: &dyn Files) -> Option<String> {
        jvm::decompiled(library, stub, files)
    }

    fn import_for(&self, name: &str, _from: &File, defined: &[DefRef], files: &dyn Files) -> Option<String> {
        let path = |def: &DefRef| match super::stubs::library_of(&def.file.path) {
            Some((_, key)) => Some(key.to_owned()),
            None => Some(format!("{}.{name}", def.file.namespace_of(def.get().scope).filter(|it| !it.is_empty())?)),
        };
        let in_java = || {
            let class =
                files.each_mentioning(name, Lang::Java).find(|it| !it.facts.named(ScopeId::FILE, name).is_empty())?;
            Some(format!("{}.{name}", class.namespace_of(ScopeId::FILE)?))
        };
        let standard = || STANDARD.keys_named(name).next().or_else(|| java::jdk_class_named(name)).map(String::from);
        let is_extension = defined.iter().any(|def| def.get().spaces.has(Namespaces::EXTENSION));
        let found = defined.iter().find_map(path).or_else(|| in_java().or_else(standard).filter(|_| !is_extension));
        Some(format!("import {}", found?))
    }

    fn reconsider(&self, miss: &Miss, files: &dyn Files) -> Option<Doubt> {
        let from = miss.at.file;
        // A contract can make an `Any` into anything: `assertIs<Cart>(found)`.
        let is_any = miss.class.is_some_and(|class| class.file.is_library && class.get().name == "Object");
        let of_open_owner = miss.of_open_owner(files);
        match () {
            () if is_any || COMPILERS_MEMBERS.contains(&miss.name) => Some(Doubt::Silent(Excuse::LanguageInternal)),
            () if matches!(of_open_owner, Some(Doubt::Silent(_))) => of_open_owner,
            () if miss.is_in_unparsed_code(files) => Some(Doubt::Silent(Excuse::Unparsed)),
            () if java::may_be_configured_by_lombok(miss, files) => Some(Doubt::Silent(Excuse::Generated)),
            () if miss.class.is_some() => of_open_owner.or(miss.doubt),
            () if miss.is_bare() && (packages::has_unread_wildcard(from, files) || is_for_other_platform(from)) => {
                miss.unless_new_call(Excuse::Unread, files)
            }
            () => of_open_owner.or(miss.doubt).max(doubt_about_top_level(miss, files)),
        }
    }

    fn describe_libraries(&self, files: &dyn Files) -> Vec<String> {
        let release = STANDARD.release();
        vec![
            format!("using the stubs of {} and of the JDK", release.unwrap_or("Kotlin")),
            Classpath::of(files).describe(),
        ]
    }
}

fn is_for_other_platform(file: &File) -> bool {
    let is_source_set = |part: &&str| part.ends_with("Main") || part.ends_with("Test");
    let mut sets = file.path.iter().filter_map(|part| part.to_str()).filter(is_source_set);
    sets.any(|set| OTHER_PLATFORMS.iter().any(|platform| set.to_lowercase().contains(&platform.to_lowercase())))
}

/// Why a package may have a name that no file of it declares.
fn doubt_about_top_level(miss: &Miss, files: &dyn Files) -> Option<Doubt> {
    let own = miss.at.file.facts.noted(Topic::Package).next().unwrap_or_default();
    let package = miss.module.map_or(own, |module| &module.name);
    let is_unlisted =
        || defining_at_top(miss.name, Lang::Kotlin, files).iter().any(|it| it.scopes_of(package).next().is_some());
    let is_standard = packages::is_standard(package);
    match () {
        () if !miss.is_bare() && is_for_other_platform(miss.at.file) => Some(Doubt::Silent(Excuse::Environment)),
        () if package.starts_with("java.") => None,
        () if miss.is_in_files_like(OTHER_SOURCES, files) => Some(Doubt::Silent(Excuse::Generated)),
        () if miss.module.is_some() && is_unlisted() => Some(Doubt::Silent(Excuse::DefinedElsewhere)),
        // Libraries share packages, with one another and with `kotlin.reflect`.
        () if miss.module.is_some() && (is_standard || !packages::is_in_project(package, files)) => {
            let is_whole = Classpath::of(files).is_whole && !is_standard;
            (!is_whole).then(|| miss.unless_new(Excuse::InLibrary, files)).flatten()
        }
        () if !is_capitalised(miss.name) && miss.is_bare() => None,
        () => java::doubt_about_generated(miss.name, files)
            .or_else(|| packages::has_generators(files).then(|| miss.unless_new(Excuse::Generated, files)).flatten()),
    }
}
