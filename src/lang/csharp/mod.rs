//! C#.

mod assemblies;
mod code;
mod declarations;
mod directives;
mod members;
mod namespaces;
mod patterns;
mod projects;
mod restored;
mod types;

use std::path::Path;

use namespaces::{GLOBAL, STANDARD};
use projects::{Packages, Project};
use restored::Restored;

use super::builder_typed::is_capitalised;
use super::facts::{DefKind, Doubt, Excuse, Facts, Marks, Namespaces, Node, ScopeId, ScopeKind};
use super::unread::defining_at_top;
use super::{DefRef, File, Files, Language, Located, LookupScopes, Miss, Module, Policy, ScopeRef, Source};
use crate::project::Lang;
use crate::syntax::Refusal;

pub use assemblies::all_stubs;

/// What a file's `global using` directives bring into every file of its project.
const GLOBAL_USINGS: ScopeId = ScopeId(1);
const ARRAY: &str = "System.Array$";
/// Its methods give what a `foreach` takes from a collection.
const LOOPS: &str = "System.Loops$";
/// Files that a build makes types from, or that define types in another language.
const OTHER_SOURCES: &[&str] = &[
    ".razor",
    ".cshtml",
    ".xaml",
    ".axaml",
    ".resx",
    ".proto",
    ".tt",
    ".vb",
    ".fs",
    ".settings",
    ".g4",
    ".xsd",
    ".wsdl",
    ".edmx",
    "NativeMethods.txt",
];

pub struct CSharp;

impl Language for CSharp {
    fn policy(&self) -> &'static Policy {
        &Policy {
            capitalises_members: true,
            generics_by_arity: true,
            has_extension_members: true,
            interfaces_add_overloads: false,
            wildcards_reexport: true,
            root_class: Some("System.Object"),
            optional_members: &["GetValueOrDefault", "HasValue", "Value"],
            awaitables: &["ConfiguredTaskAwaitable", "ConfiguredValueTaskAwaitable", "Task", "ValueTask"],
            ..Policy::CLASS_BASED
        }
    }

    fn extract(&self, source: &Source) -> Result<Facts, Refusal> {
        declarations::extract(source)
    }

    fn declared(&self, text: &str) -> Vec<String> {
        namespaces::declared_in(text)
    }

    fn locate<'i>(&self, import: &str, from: &'i File, files: &'i dyn Files) -> Located<'i> {
        let known = import.strip_prefix(GLOBAL).map(String::from).or_else(|| namespaces::meant_by(import, from, files));
        let is_invented = || {
            let last = import.rsplit('.').next().unwrap_or(import);
            Project::around(from, files).packages == Packages::None
                && !super::unread::is_in_files_like(last, OTHER_SOURCES, files)
        };
        if known.is_none() && !from.is_library && is_invented() {
            // A project that guard has no file for may have any package.
            let doubt = Some(Doubt::Warn(Excuse::Unread));
            return Located::Absent { missing: import.into(), present: namespaces::standard().collect(), doubt };
        }
        let name = known.as_deref().unwrap_or(import).into();
        Located::Module(Module { lang: Lang::CSharp, name, places: vec![from.path.clone()] })
    }

    fn members<'i>(&self, module: &Module, name: Option<&str>, files: &'i dyn Files) -> LookupScopes<'i> {
        let Some(name) = name else { return namespaces::listed(&module.name, files) };
        let own = module.places.first().and_then(|path| files.load(path, Lang::CSharp));
        let full_name = namespaces::joined(&module.name, name);
        let submodule =
            namespaces::exists(&full_name, own, files).then(|| Module { name: full_name.into(), ..module.clone() });
        LookupScopes { submodule, ..LookupScopes::of(namespaces::defining(&module.name, name, own, files)) }
    }

    fn ambient<'i>(&self, from: &'i File, name: Option<&str>, files: &'i dyn Files) -> LookupScopes<'i> {
        let project = Project::around(from, files);
        let mut reach =
            LookupScopes::of(project.with_global_usings(from, files).iter().map(|it| it.scope(GLOBAL_USINGS)));
        for namespace in &project.usings {
            match name {
                Some(name) => reach.scopes.extend(namespaces::defining(namespace, name, Some(from), files)),
                None => reach.known.extend(namespaces::listed(namespace, files).known),
            }
        }
        reach
    }

    fn extension_members<'i>(&self, from: &'i File, name: &str, files: &'i dyn Files) -> LookupScopes<'i> {
        let usings = namespaces::Usings::of(from, files);
        let scopes =
            usings.global.iter().flat_map(|namespace| namespaces::defining(namespace, name, Some(from), files));
        LookupScopes { doubt: usings.has_unread.then_some(Doubt::UNREAD), ..LookupScopes::of(scopes) }
    }

    fn standard_extension_members<'i>(&self, name: &str, files: &'i dyn Files) -> Vec<ScopeRef<'i>> {
        STANDARD.keys_named(name).filter_map(|key| STANDARD.load(key, files)).map(File::top).collect()
    }

    fn builtin<'i>(&self, _from: &'i File, name: &'i str, files: &'i dyn Files) -> (LookupScopes<'i>, &'i str) {
        let stubs = namespaces::in_libraries(name, files);
        (LookupScopes::of(stubs.into_iter().map(File::top)), name.rsplit('.').next().unwrap_or(name))
    }

    fn bundled(&self, path: &str) -> Option<&'static str> {
        STANDARD.text(path)
    }

    fn decompiled(&self, library: &Path, stub: &str, files: &dyn Files) -> Option<String> {
        assemblies::decompiled(library, stub, files)
    }

    fn import_for(&self, name: &str, _from: &File, defined: &[DefRef], _files: &dyn Files) -> Option<String> {
        let home = |def: &DefRef<'_>| {
            let key = super::stubs::library_of(&def.file.path).and_then(|(_, key)| key.rsplit_once('.'));
            key.map(|(namespace, _)| namespace).or(def.file.namespace_of(def.get().scope)).map(String::from)
        };
        let standard = || Some(STANDARD.keys_named(name).min_by_key(|key| key.len())?.rsplit_once('.')?.0.to_owned());
        let namespace =
            defined.iter().find_map(home).or_else(|| standard().filter(|_| namespaces::is_standard_type(name)));
        Some(format!("using {};", namespace.filter(|namespace| !namespace.is_empty())?))
    }

    fn reconsider(&self, miss: &Miss, files: &dyn Files) -> Option<Doubt> {
        let from = miss.at.file;
        let project = Project::around(from, files);
        let may_be_type = miss.class.is_none()
            && miss.spaces().has(Namespaces::TYPE)
            && (is_capitalised(miss.name) || miss.spaces() == Namespaces::TYPE || miss.module.is_some());
        let of_open_owner = miss.of_open_owner(files);
        match () {
            () if miss.class.is_some() && is_supplied_by_compiler(miss) => {
                Some(Doubt::Silent(Excuse::LanguageInternal))
            }
            () if matches!(of_open_owner, Some(Doubt::Silent(_))) => of_open_owner,
            () if miss.is_bare() && is_in_program(miss, files) => Some(Doubt::Silent(Excuse::DefinedElsewhere)),
            // Under `#if`, it may be for another framework.
            () if miss.at.get().marks.has(Marks::DOUBTFUL) && (may_be_type || miss.has_library_owner()) => {
                Some(Doubt::Silent(Excuse::Environment))
            }
            () if may_be_type => doubt_about_type(miss, &project, files),
            () if miss.is_in_unparsed_code(files) => Some(Doubt::Silent(Excuse::Unparsed)),
            () if miss.at.get().marks.has(Marks::DOUBTFUL) => miss.unless_new(Excuse::Environment, files),
            () if miss.doubt.is_some() => of_open_owner.or(miss.doubt),
            () if miss.is_bare() && project.has_unread_usings => miss.unless_new_call(Excuse::Unread, files),
            () if miss.has_library_owner() && (project.has_other_framework || project.packages == Packages::Unread) => {
                miss.unless_new(Excuse::Extension, files)
            }
            () => None,
        }
    }

    fn describe_libraries(&self, files: &dyn Files) -> Vec<String> {
        let restored = Restored::of(files);
        let mut lines = vec![format!(
            "using the stubs of .NET {}, and {} assemblies",
            namespaces::standard_release(),
            restored.assemblies.count()
        )];
        for path in files.paths().iter().filter(|path| path.ends_with(".csproj")) {
            if Project::at(&files.tree().root().join(path), files).packages == Packages::Unread {
                lines.push(format!("{path}: its packages are not checked (run `dotnet restore` once)"));
            }
        }
        lines
    }
}

/// `Value` of a nullable, and what an array or a string has as a span.
fn is_supplied_by_compiler(miss: &Miss) -> bool {
    let is_span_like =
        |class: &DefRef| class.file.is_library && matches!(&*class.get().name, "Array$" | "Span" | "String");
    CSharp.policy().optional_members.contains(&miss.name)
        || (miss.class.as_ref().is_some_and(is_span_like) && STANDARD.table.has(&format!("System.{}", miss.name)))
}

/// Statements outside any class are in a part of `Program`, and see the members of its other parts.
fn is_in_program(miss: &Miss, files: &dyn Files) -> bool {
    let (facts, Node::Name { scope, .. }) = (&miss.at.file.facts, &miss.at.get().node) else { return false };
    let has_member = |file: &&File| {
        let mut parts = file.facts.defs.iter().filter(|def| def.name == "Program").filter_map(|def| def.body);
        parts.any(|body| !file.facts.named(body, miss.name).is_empty())
    };
    facts.outward(*scope).all(|scope| facts[scope].kind != ScopeKind::Class)
        && files.declaring("Program", Lang::CSharp).iter().any(has_member)
}

fn doubt_about_type(miss: &Miss, project: &Project, files: &dyn Files) -> Option<Doubt> {
    let has_unread_using = namespaces::Usings::of(miss.at.file, files).has_unread;
    let is_in_project = || {
        let declaring = files.declaring(miss.name, Lang::CSharp);
        declaring.iter().any(|file| {
            file.facts.defs.iter().any(|def| {
                def.name == miss.name && def.kind == DefKind::Class && file.namespace_of(def.scope).is_some()
            })
        })
    };
    let is_known = miss.is_bare() && (is_in_project() || namespaces::is_standard_type(miss.name));
    // The index of declarations goes by keywords, and the compiler writes `Program`.
    let is_unlisted = || !is_in_project() && !defining_at_top(miss.name, Lang::CSharp, files).is_empty() && !is_known;
    match project.packages {
        _ if has_unread_using || miss.name == "Program" || miss.doubt.is_some() => Some(Doubt::UNREAD),
        _ if project.has_other_framework && !is_in_project() => Some(Doubt::UNREAD),
        _ if miss.is_in_files_like(OTHER_SOURCES, files) => Some(Doubt::Silent(Excuse::Generated)),
        _ if miss.is_in_unparsed_code(files) || is_unlisted() => Some(Doubt::Silent(Excuse::Unparsed)),
        Packages::None => None,
        Packages::Read if is_known => None,
        Packages::Read => miss.unless_new(Excuse::Generated, files),
        Packages::Unread if is_known && files.is_new_to(miss.at.file, miss.name) => Some(Doubt::Warn(Excuse::Unread)),
        Packages::Unread => miss.unless_new(Excuse::Unread, files),
    }
}
