//! Java.

mod code;
mod declarations;
mod lombok;
mod packages;
mod static_imports;
mod unseen;

use std::path::Path;

pub use lombok::may_be_configured as may_be_configured_by_lombok;
use packages::package_of;
pub use packages::{folders_anywhere, is_in_jdk, jdk_class_named};
pub use unseen::doubt_about_generated;

use super::builder_typed::is_capitalised;
use super::facts::{DefKind, Doubt, Excuse, Facts, Marks, Namespaces, Node};
use super::jvm::{self, Classpath};
use super::{BUNDLED, DefRef, File, Files, Language, Located, LookupScopes, Miss, Module, Policy, Source};
use crate::lang::notes::Topic;
use crate::project::Lang;
use crate::syntax::Refusal;

pub const ARRAY: &str = "java.lang.Array$";

const EVERYDAY_PACKAGES: [&str; 7] = [
    "java.math",
    "java.nio.file",
    "java.time",
    "java.util",
    "java.util.concurrent",
    "java.util.function",
    "java.util.stream",
];

pub struct Java;

impl Language for Java {
    fn has_standard_word(&self, name: &str) -> bool {
        packages::JDK.has_word(name)
    }

    fn policy(&self) -> &'static Policy {
        &Policy { root_class: Some("java.lang.Object"), ..Policy::CLASS_BASED }
    }

    fn extract(&self, source: &Source) -> Result<Facts, Refusal> {
        declarations::extract(source)
    }

    fn locate<'i>(&self, import: &str, from: &'i File, files: &'i dyn Files) -> Located<'i> {
        let mut places = Vec::new();
        if !from.path.starts_with(BUNDLED) {
            places = packages::folders_near(import, from, files);
            if places.is_empty() && !packages::is_in_jdk(import) {
                places = packages::folders_anywhere(import, files);
            }
        }
        if !places.is_empty() || packages::is_in_jdk(import) || Classpath::of(files).has_package(import) {
            Located::Module(Module { lang: Lang::Java, name: import.into(), places })
        } else if import.starts_with("java.") {
            Located::Absent { missing: import.into(), present: packages::jdk_packages(), doubt: None }
        } else {
            Located::Unknown
        }
    }

    fn members<'i>(&self, module: &Module, name: Option<&str>, files: &'i dyn Files) -> LookupScopes<'i> {
        let Some(name) = name else {
            let mut known = packages::class_names(&module.places, files);
            known.extend(packages::jdk_classes(&module.name).map(Into::into));
            known.extend(Classpath::of(files).class_names(&module.name).iter().map(Into::into));
            return LookupScopes { known, ..LookupScopes::default() };
        };
        let mut found = packages::declaring(name, &module.places, files);
        if found.is_empty() {
            found.extend(packages::stub(&format!("{}.{name}", module.name), files));
        }
        if found.is_empty() && !module.places.is_empty() {
            found = packages::declaring(name, &packages::folders_anywhere(&module.name, files), files);
        }
        if found.is_empty() && !module.name.starts_with("java.") {
            let classpath = Classpath::of(files);
            found = classpath.classes(&format!("{}.{name}", module.name), files);
            // A jar that is not read may add classes to any package outside `java`.
            if found.is_empty()
                && !classpath.is_whole
                && (module.places.is_empty() || classpath.has_package(&module.name))
            {
                let is_read = classpath.has_package(&module.name);
                let doubt = if is_read { Doubt::WarnIfNowhere(Excuse::InLibrary) } else { Doubt::UNREAD };
                return LookupScopes { doubt: Some(doubt), ..LookupScopes::default() };
            }
        }
        of_files(found)
    }

    fn ambient<'i>(&self, from: &'i File, name: Option<&str>, files: &'i dyn Files) -> LookupScopes<'i> {
        let package = package_of(from);
        let is_stub = from.path.starts_with(BUNDLED);
        let places = if is_stub { Vec::new() } else { packages::folders_near(package, from, files) };
        let imported = || from.facts.noted(Topic::Includes).map(|wildcard| self.locate(wildcard, from, files));
        let Some(name) = name else {
            let mut known = packages::class_names(&places, files);
            known.extend(
                from.facts.noted(Topic::Includes).chain(["java.lang"]).flat_map(packages::jdk_classes).map(Into::into),
            );
            return LookupScopes { known, ..LookupScopes::default() };
        };
        let mut found = packages::declaring(name, &places, files);
        for package in [package, "java.lang"] {
            if found.is_empty() {
                found.extend(packages::stub(&format!("{package}.{name}"), files));
            }
        }
        if !found.is_empty() {
            return of_files(found);
        }
        let mut reach = LookupScopes::default();
        for located in imported() {
            let more = match located {
                Located::Module(module) => self.members(&module, Some(name), files),
                _ => LookupScopes { doubt: Some(Doubt::UNREAD), ..LookupScopes::default() },
            };
            reach.scopes.extend(more.scopes);
            reach.doubt = reach.doubt.max(more.doubt.filter(|_| is_capitalised(name)));
        }
        if reach.scopes.is_empty() && !is_stub {
            let mut found = packages::declaring(name, &packages::folders_anywhere(package, files), files);
            found.extend(Classpath::of(files).classes(&format!("{package}.{name}"), files));
            reach.scopes = of_files(found).scopes;
        }
        reach
    }

    fn builtin<'i>(&self, _from: &'i File, name: &'i str, files: &'i dyn Files) -> (LookupScopes<'i>, &'i str) {
        (of_files(library_classes(name, files)), name.rsplit('.').next().unwrap_or(name))
    }

    fn bundled(&self, path: &str) -> Option<&'static str> {
        packages::stub_text(path)
    }

    fn decompiled(&self, library: &Path, stub: &str, files: &dyn Files) -> Option<String> {
        jvm::decompiled(library, stub, files)
    }

    fn import_for(&self, name: &str, _from: &File, defined: &[DefRef], files: &dyn Files) -> Option<String> {
        let in_project = || {
            let class =
                defined.iter().find(|def| def.get().kind == DefKind::Class && !package_of(def.file).is_empty())?;
            Some(format!("{}.{name}", package_of(class.file)))
        };
        let class = imported_elsewhere(name, files).or_else(in_project);
        Some(format!("import {};", class.or_else(|| packages::jdk_class_named(name).map(String::from))?))
    }

    fn reconsider(&self, miss: &Miss, files: &dyn Files) -> Option<Doubt> {
        let (Node::Name { spaces, .. } | Node::Member { spaces, .. }) = miss.at.get().node else { return miss.doubt };
        let may_be_class = miss.class.is_none() && spaces.meets(Namespaces::TYPE) && is_capitalised(miss.name);
        let is_top_level = || is_in_project(miss.name, files) || jdk_package_of(miss.name).is_some();
        let is_bare_call = matches!(miss.at.get().node, Node::Name { .. }) && spaces == Namespaces::FUNCTION;
        if lombok::may_be_configured(miss, files) {
            return Some(Doubt::Silent(Excuse::Generated));
        }
        let doubt = match miss.doubt {
            // An unread base could add a member class of this name, but a class that is known by it is far likelier.
            Some(Doubt::WarnIfNowhere(Excuse::Unread | Excuse::Generated)) if may_be_class && is_top_level() => {
                // Libraries do not reuse `List` or `OrderService`, but a `Writer` or a `MatchResult` may be theirs.
                let is_everyday = jdk_package_of(miss.name).is_some_and(|package| EVERYDAY_PACKAGES.contains(&package));
                let is_distinctive =
                    miss.name.matches(char::is_uppercase).count() > 1 && is_in_project(miss.name, files);
                (!is_everyday && !is_distinctive).then_some(Doubt::Warn(Excuse::Unread))
            }
            // A bare call that no other file knows is likelier invented than a default method or a static import.
            Some(Doubt::WarnIfNowhere(Excuse::Unread))
                if is_bare_call
                    && !static_imports::may_supply(miss.name, miss.at.file)
                    && !extends_unread(miss.at.file, files, 0) =>
            {
                return miss.doubt;
            }
            Some(Doubt::WarnIfNowhere(excuse @ (Excuse::Unread | Excuse::Generated))) => {
                return Some(Doubt::Silent(excuse));
            }
            other => other,
        };
        let is_import_missing = miss.module.is_none()
            && may_be_class
            && is_top_level()
            && !unseen::needs_no_import(miss.name, miss.at.file, files);
        let is_jdk = miss.module.is_some_and(|module| module.name.starts_with("java."));
        let is_android = matches!(miss.name, "R" | "BR" | "BuildConfig" | "Manifest");
        let may_be_unseen = may_be_class && !is_jdk && (is_android || !is_import_missing);
        doubt.max(may_be_unseen.then(|| unseen::doubt_about(miss.name, files)).flatten())
    }

    fn describe_libraries(&self, files: &dyn Files) -> Vec<String> {
        let release = packages::stub_heading().split("from ").nth(1).and_then(|rest| rest.split('.').next());
        vec![format!("using the stubs of {}", release.unwrap_or("the JDK")), Classpath::of(files).describe()]
    }
}

fn of_files(found: Vec<&File>) -> LookupScopes<'_> {
    LookupScopes { scopes: found.into_iter().map(File::top).collect(), ..LookupScopes::default() }
}

fn is_in_project(class: &str, files: &dyn Files) -> bool {
    imported_elsewhere(class, files).is_some() || !files.paths_named(&format!("{class}.java")).is_empty()
}

/// Whether a class of this file descends from one in a jar, whose methods it may call by their bare names.
fn extends_unread(file: &File, files: &dyn Files, depth: usize) -> bool {
    const MOST_DEPTH: usize = 6;
    let is_class =
        |file: &File, name: &str| file.facts.defs.iter().any(|def| def.kind == DefKind::Class && def.name == name);
    let is_unread = |base: &str| {
        let is_named = |other: &&File| other.path.file_stem() == Some(base.as_ref());
        let mentioning = files.mentioning(base, Lang::Java);
        let holder = mentioning.iter().copied().find(is_named);
        match holder.or_else(|| mentioning.iter().copied().find(|other| is_class(other, base))) {
            Some(other) => depth >= MOST_DEPTH || extends_unread(other, files, depth + 1),
            None => packages::jdk_class_named(base).is_none(),
        }
    };
    file.facts.noted(Topic::Superclass).any(|base| !is_class(file, base) && is_unread(base))
}

fn jdk_package_of(class: &str) -> Option<&'static str> {
    let (package, _) = packages::jdk_class_named(class)?.rsplit_once('.')?;
    (package.starts_with("java.") && !package.starts_with("java.awt")).then_some(package)
}

/// The top-level class that some file of the project imports under this name.
fn imported_elsewhere(name: &str, files: &dyn Files) -> Option<String> {
    files.each_mentioning(name, Lang::Java).find_map(|file| {
        file.facts.exprs.iter().filter(|expr| expr.marks.has(Marks::IMPORTED)).find_map(|expr| match &expr.node {
            Node::Member { of, name: class, .. } if class == name => match &file.facts[*of].node {
                Node::Module(package) => Some(format!("{package}.{name}")),
                _ => None,
            },
            _ => None,
        })
    })
}

/// A top-level class of the JDK or of a jar, by its full name.
pub fn library_classes<'i>(class: &str, files: &'i dyn Files) -> Vec<&'i File> {
    match packages::stub(class, files) {
        Some(stub) => vec![stub],
        None if class.starts_with("java.") => Vec::new(),
        None => Classpath::of(files).classes(class, files),
    }
}

/// The project's Java files that declare a class.
pub fn project_classes<'i>(package: &str, name: &str, files: &'i dyn Files) -> Vec<&'i File> {
    packages::declaring(name, &packages::folders_anywhere(package, files), files)
}

/// An interface may declare these again, and still have one method for a lambda to implement.
pub fn is_method_of_object(name: &str) -> bool {
    matches!(name, "equals" | "hashCode" | "toString")
}
