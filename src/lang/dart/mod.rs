//! Dart.

mod code;
mod declarations;
mod libraries;
mod members;
mod packages;
mod patterns;
mod sdk;

use libraries::{Directive, Library};

use super::facts::{Doubt, Excuse, Facts, Namespaces, ScopeId};
use super::{
    BUNDLED, DefRef, File, Files, Language, Located, LookupScopes, Miss, Module, Policy, Receivers, ScopeRef, Source,
};
use crate::project::Lang;
use crate::syntax::Refusal;

/// A file's import prefixes, which its library has and does not export.
const PREFIXES: ScopeId = ScopeId(1);
/// Of named constructors, which no bare name means: `parse(text)` in a class that has `Money.parse`.
const CONSTRUCTORS: Namespaces = Namespaces::TAG;

pub struct Dart;

impl Language for Dart {
    fn policy(&self) -> &'static Policy {
        &Policy {
            receivers: Some(Receivers::Last),
            has_smart_casts: true,
            has_extension_members: true,
            includes_text: true,
            root_class: Some("Object"),
            awaitables: &["Future"],
            ..Policy::CLASS_BASED
        }
    }

    fn extract(&self, source: &Source) -> Result<Facts, Refusal> {
        declarations::extract(source)
    }

    fn locate<'i>(&self, import: &str, from: &'i File, files: &'i dyn Files) -> Located<'i> {
        let directive = Directive::parse(import);
        let module = |places| Located::Module(Module { lang: Lang::Dart, name: directive.uri.into(), places });
        match packages::resolve(directive.uri, from, files) {
            packages::Target::Sdk(_) => module(Vec::new()),
            packages::Target::File(path) => module(vec![path]),
            packages::Target::Unread => Located::Unknown,
            packages::Target::Absent { present, doubt } => {
                Located::Absent { missing: directive.uri.into(), present, doubt }
            }
        }
    }

    fn members<'i>(&self, module: &Module, name: Option<&str>, files: &'i dyn Files) -> LookupScopes<'i> {
        libraries::members(module, name, files)
    }

    fn ambient<'i>(&self, from: &'i File, name: Option<&str>, files: &'i dyn Files) -> LookupScopes<'i> {
        match name {
            Some(name) if from.path.starts_with(BUNDLED) => LookupScopes::of(sdk::stub(name, files).map(File::top)),
            Some(name) => LookupScopes::of(Library::around(from, files).defining(name, files)),
            None => Library::around(from, files).listed(files),
        }
    }

    fn extension_members<'i>(&self, from: &'i File, name: &str, files: &'i dyn Files) -> LookupScopes<'i> {
        Library::around(from, files).extending(name, files)
    }

    fn standard_extension_members<'i>(&self, name: &str, files: &'i dyn Files) -> Vec<ScopeRef<'i>> {
        sdk::stub(name, files).map(File::top).into_iter().collect()
    }

    fn builtin<'i>(&self, _from: &'i File, name: &'i str, files: &'i dyn Files) -> (LookupScopes<'i>, &'i str) {
        (LookupScopes::of(sdk::stub(name, files).map(File::top)), name)
    }

    fn bundled(&self, path: &str) -> Option<&'static str> {
        sdk::stub_text(path)
    }

    fn import_for(&self, name: &str, from: &File, defined: &[DefRef], files: &dyn Files) -> Option<String> {
        let mut own = defined.iter().filter(|def| !def.file.is_library);
        let in_project = own.find_map(|def| packages::uri_of(Library::around(def.file, files).main?, from, files));
        let in_sdk =
            || sdk::libraries_with(name).find(|it| !it.starts_with('_')).map(|library| format!("dart:{library}"));
        Some(format!("import '{}';", in_project.or_else(in_sdk)?))
    }

    fn reconsider(&self, miss: &Miss, files: &dyn Files) -> Option<Doubt> {
        let library = Library::around(miss.at.file, files);
        let is_object = miss.class.is_some_and(|class| class.file.is_library && class.get().name == "Object");
        let of_open_owner = miss.of_open_owner(files);
        let is_standard = miss.mro.iter().filter(|class| class.file.path.starts_with(BUNDLED)).count() > 1
            || miss.module.is_some_and(|it| it.places.is_empty());
        match () {
            () if is_object || miss.name == "call" => Some(Doubt::Silent(Excuse::LanguageInternal)),
            () if miss.name.contains('$') && library.has_unread_part => Some(Doubt::Silent(Excuse::Generated)),
            () if matches!(of_open_owner, Some(Doubt::Silent(_))) => of_open_owner,
            () if miss.is_in_unparsed_code(files) => Some(Doubt::Silent(Excuse::Unparsed)),
            () if miss.is_bare() && library.may_have_unread(miss.name, files) => {
                miss.unless_new_call(Excuse::Unread, files)
            }
            () if miss.doubt.is_some() => of_open_owner.or(miss.doubt),
            () if is_standard && packages::wants_newer_sdk(miss.at.file, files) => Some(Doubt::Warn(Excuse::Unread)),
            () => None,
        }
    }

    fn describe_libraries(&self, files: &dyn Files) -> Vec<String> {
        let (major, minor) = sdk::release();
        let unread = files.paths_named("pubspec.yaml").into_iter().filter(|path| !packages::is_installed(path, files));
        let unread = unread.map(|path| format!("{path}: its packages are not checked (run `dart pub get` once)"));
        [format!("using the stubs of Dart {major}.{minor}")].into_iter().chain(unread).collect()
    }
}
