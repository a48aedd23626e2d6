//! Java.

mod code;
mod declarations;
mod lombok;
mod packages;
mod static_imports;
mod unseen;

use declarations::is_capitalised;
use packages::package_of;

use super::facts::{DefKind, Doubt, Excuse, Facts, Marks, Namespaces, Node};
use super::{BUNDLED, DefRef, File, Files, Language, Located, LookupScopes, Miss, Module, Policy, Source};
use crate::lang::notes::Topic;
use crate::project::Lang;
use crate::syntax::Refusal;

const CONSTRUCTOR: &str = "<init>";
const ARRAY: &str = "java.lang.Array$";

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
    fn policy(&self) -> &'static Policy {
        &Policy {
            overloads_inherit: true,
            has_extensions: false,
            constructors: &[CONSTRUCTOR],
            root_class: Some("java.lang.Object"),
            ..Policy::STATIC
        }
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
        if !places.is_empty() || packages::is_in_jdk(import) {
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
            return LookupScopes { known, ..LookupScopes::default() };
        };
        let mut found = packages::declaring(name, &module.places, files);
        if found.is_empty() {
            found.extend(packages::stub(&format!("{}.{name}", module.name), files));
        }
        if found.is_empty() && !module.places.is_empty() {
            found = packages::declaring(name, &packages::folders_anywhere(&module.name, files), files);
        }
        // Libraries add classes to the packages of the JDK that are outside `java`.
        let is_shared = found.is_empty() && module.places.is_empty() && !module.name.starts_with("java.");
        LookupScopes { doubt: is_shared.then_some(Doubt::UNREAD), ..of_files(found) }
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
            reach.scopes =
                of_files(packages::declaring(name, &packages::folders_anywhere(package, files), files)).scopes;
        }
        reach
    }

    fn builtin<'i>(&self, _from: &'i File, name: &'i str, files: &'i dyn Files) -> (LookupScopes<'i>, &'i str) {
        (of_files(packages::stub(name, files).into_iter().collect()), name.rsplit('.').next().unwrap_or(name))
    }

    fn bundled(&self, path: &str) -> Option<&'static str> {
        packages::stub_text(path)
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
        let doubt = match miss.doubt {
            // An unread base, or Lombok, could add a member class of this name, but a class that is known by it is far likelier.
            Some(Doubt::WarnIfNowhere(Excuse::Unread | Excuse::Generated)) if may_be_class && is_top_level() => {
                // Libraries do not reuse `List` or `OrderService`, but a `Writer` or a `MatchResult` may be theirs.
                let is_everyday = jdk_package_of(miss.name).is_some_and(|package| EVERYDAY_PACKAGES.contains(&package));
                let is_distinctive =
                    miss.name.matches(char::is_uppercase).count() > 1 && is_in_project(miss.name, files);
                (!is_everyday && !is_distinctive).then_some(Doubt::Warn(Excuse::Unread))
            }
            // A bare call that no other file knows is likelier invented than a default method or a static import.
            Some(Doubt::WarnIfNowhere(Excuse::Unread | Excuse::Generated))
                if is_bare_call
                    && !lombok::may_generate(miss.name, miss.at.file)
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
        let is_import_missing = miss.module.is_none() && may_be_class && is_top_level();
        let is_jdk = miss.module.is_some_and(|module| module.name.starts_with("java."));
        let is_android = matches!(miss.name, "R" | "BR" | "BuildConfig" | "Manifest");
        let may_be_unseen = may_be_class && !is_jdk && (is_android || !is_import_missing);
        doubt.max(may_be_unseen.then(|| unseen::doubt_about(miss.name, files)).flatten())
    }

    fn describe_libraries(&self, _files: &dyn Files) -> Vec<String> {
        let release = packages::stub_heading().split("from ").nth(1).and_then(|rest| rest.split('.').next());
        vec![format!("using the stubs of {}; jars are not read", release.unwrap_or("the JDK"))]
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
    files.mentioning(name, Lang::Java).into_iter().find_map(|file| {
        file.facts.exprs.iter().filter(|expr| expr.marks.has(Marks::IMPORTED)).find_map(|expr| match &expr.node {
            Node::Member { of, name: class, .. } if class == name => match &file.facts[*of].node {
                Node::Module(package) => Some(format!("{package}.{name}")),
                _ => None,
            },
            _ => None,
        })
    })
}

pub fn is_jdk_class(name: &str) -> bool {
    is_capitalised(name) && packages::jdk_class_named(name).is_some()
}
