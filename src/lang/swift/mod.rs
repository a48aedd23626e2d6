//! Swift.

mod code;
mod declarations;
mod members;
mod modules;
mod patterns;

use modules::{Imports, STANDARD};

use super::builder_typed::is_capitalised;
use super::declared::{after, around, first_path, heads};
use super::facts::{Doubt, Excuse, Facts, Marks, ScopeId};
use super::unread::defining_at_top;
use super::{DefRef, File, Files, Language, Located, LookupScopes, Miss, Module, Policy, Source};
use crate::project::Lang;
use crate::syntax::Refusal;

/// Objective-C and C declare names for Swift in these, and a build makes code from the others.
const OTHER_SOURCES: &[&str] =
    &[".h", ".m", ".mm", ".proto", ".gyb", ".graphql", ".intentdefinition", ".xcdatamodel/contents", ".mlmodel"];
/// What the compiler gives a type that asks for it, or every optional.
const COMPILERS_MEMBERS: [&str; 14] = [
    "AllCases",
    "CodingKeys",
    "ID",
    "RawValue",
    "flatMap",
    "hash",
    "hashValue",
    "map",
    "none",
    "some",
    "unownedExecutor",
    "assumeIsolated",
    "assertIsolated",
    "preconditionIsolated",
];

const FRAMEWORK_PREFIXES: [&str; 15] =
    ["AV", "CA", "CF", "CG", "CI", "CL", "MK", "NS", "OS", "SK", "Sec", "UI", "WK", "XCT", "k"];

pub struct Swift;

impl Language for Swift {
    fn policy(&self) -> &'static Policy {
        &Policy {
            has_extensions: true,
            extends_by_member: false,
            optional_members: &["flatMap", "map"],
            ..Policy::CLASS_BASED
        }
    }

    fn extract(&self, source: &Source) -> Result<Facts, Refusal> {
        declarations::extract(source)
    }

    fn unchecked(&self, path: &str) -> Option<&'static str> {
        let name = path.rsplit('/').next().unwrap_or(path);
        (name == "Package.swift" || name.starts_with("Package@"))
            .then_some("the names of a package's manifest, which SwiftPM supplies")
    }

    fn declared(&self, text: &str) -> Vec<String> {
        let types = after(text, &["actor", "class", "enum", "protocol", "struct", "typealias"]);
        // A member is indented. One that is missed here is sought again before it is reported.
        let has_conditions = text.contains("#if");
        let is_outermost = |line: &&str| !line.starts_with([' ', '\t']) || has_conditions;
        let values = text.lines().filter(is_outermost).flat_map(|line| heads(line, &["func", "let", "var"]));
        let extended = around(text, "extension")
            .map(|(_, rest)| extension_key(first_path(rest).rsplit('.').next().unwrap_or_default()));
        types
            .chain(values)
            .map(String::from)
            .chain(extended)
            .chain(text.contains("@_exported").then(|| modules::EXPORTS.into()))
            .collect()
    }

    fn locate<'i>(&self, _import: &str, _from: &'i File, _files: &'i dyn Files) -> Located<'i> {
        Located::Unknown
    }

    fn members<'i>(&self, _module: &Module, _name: Option<&str>, _files: &'i dyn Files) -> LookupScopes<'i> {
        LookupScopes::default()
    }

    fn ambient<'i>(&self, from: &'i File, name: Option<&str>, files: &'i dyn Files) -> LookupScopes<'i> {
        match name {
            Some(name) => modules::defining(name, from, files),
            None => LookupScopes {
                known: STANDARD.names_below("").map(Into::into).collect(),
                ..LookupScopes::of([from.top()])
            },
        }
    }

    fn builtin<'i>(&self, _from: &'i File, name: &'i str, files: &'i dyn Files) -> (LookupScopes<'i>, &'i str) {
        (LookupScopes::of(STANDARD.load(name, files).map(File::top)), name)
    }

    fn bundled(&self, path: &str) -> Option<&'static str> {
        STANDARD.text(path)
    }

    fn extending<'i>(&self, class: DefRef<'i>, _member: Option<&str>, files: &'i dyn Files) -> Vec<&'i File> {
        let mut found = files.declaring(&extension_key(&class.get().name), Lang::Swift);
        found.retain(|file| !std::ptr::eq(*file, class.file));
        found.insert(0, class.file);
        found
    }

    fn import_for(&self, _name: &str, from: &File, defined: &[DefRef], files: &dyn Files) -> Option<String> {
        defined.iter().find_map(|def| modules::import_of(def.file, from, files))
    }

    fn reconsider(&self, miss: &Miss, files: &dyn Files) -> Option<Doubt> {
        let (from, name) = (miss.at.file, miss.name);
        let imports = Imports::of(from, files);
        let of_open_owner = miss.of_open_owner(files);
        let is_unlisted = || {
            let mut defining = defining_at_top(name, Lang::Swift, files).into_iter();
            defining.any(|file| {
                !file.facts.named(ScopeId::FILE, name).is_empty() && modules::import_of(file, from, files).is_none()
            })
        };
        // Apple's frameworks and C have names like `CGRect`, `kCFBooleanTrue` and `sqrt`.
        let is_foreign = || {
            let has_prefix = |prefix: &&str| name.strip_prefix(prefix).is_some_and(is_capitalised);
            FRAMEWORK_PREFIXES.iter().any(has_prefix)
                || (!miss.is_called() && (is_capitalised(name) || name.contains('_')))
                || super::c::is_standard(name)
        };
        match () {
            () if COMPILERS_MEMBERS.contains(&name) || name.starts_with('_') => {
                Some(Doubt::Silent(Excuse::LanguageInternal))
            }
            () if matches!(of_open_owner, Some(Doubt::Silent(_))) => of_open_owner,
            () if miss.is_bare() && imports.has_any && is_foreign() => Some(Doubt::UNREAD),
            () if miss.is_in_unparsed_code(files) => Some(Doubt::Silent(Excuse::Unparsed)),
            () if miss.is_bare() && is_unlisted() => Some(Doubt::Silent(Excuse::DefinedElsewhere)),
            () if miss.is_in_files_like(OTHER_SOURCES, files) && (miss.is_bare() || is_from_objective_c(miss)) => {
                Some(Doubt::UNREAD)
            }
            () if miss.at.get().marks.has(Marks::DOUBTFUL) => miss.unless_new_call(Excuse::Environment, files),
            () if miss.doubt.is_some() => of_open_owner.or(miss.doubt),
            // Any module may extend the standard types, and a newer Swift may have more.
            () if miss.class.is_some_and(|class| class.file.is_library) && imports.has_unread => Some(Doubt::UNREAD),
            () if is_from_objective_c(miss) && name.to_lowercase().contains("accessibility") => Some(Doubt::UNREAD),
            () if miss.class.is_some_and(|class| class.file.is_library)
                || (is_from_objective_c(miss) && imports.may_extend_objects) =>
            {
                miss.unless_new(Excuse::Extension, files)
            }
            () if miss.is_bare() && imports.has_any => miss.unless_new(Excuse::Unread, files),
            () => None,
        }
    }

    fn describe_libraries(&self, _files: &dyn Files) -> Vec<String> {
        let release = STANDARD.release();
        vec![format!("using the stubs of {}; packages and Apple's frameworks are not read", release.unwrap_or("Swift"))]
    }
}

/// The key under which a file is declared if it extends a type of this name.
fn extension_key(class: &str) -> String {
    format!("extension {class}")
}

/// Any framework may add members to `NSObject`.
fn is_from_objective_c(miss: &Miss) -> bool {
    miss.mro.iter().any(|class| class.file.is_library && class.get().name.starts_with("NSObject"))
}
