//! C and C++. A header may be either, so one module reads both.

mod classes;
mod code;
mod declarations;
mod doubts;
mod headers;
mod includes;
mod repair;
mod search_path;
mod types;

use std::path::Path;

use includes::Closure;

use super::declared::{around, first_word};
use super::facts::{Doubt, Facts, Namespaces, ScopeId};
use super::notes::Topic;
use super::stubs::Standard;
use super::{DefRef, File, Files, Language, Located, LookupScopes, Miss, Module, Policy, Source};
use crate::project::Lang;
use crate::syntax::Refusal;
use crate::table::Table;

/// Every word of the standard and POSIX headers, and each header's name in angle brackets.
const WORDS: Table = Table::lines(include_str!("../../../config/c/words.txt"));
const STANDARD: Standard =
    Standard { lang: Lang::Cpp, table: Table::sections(include_str!("../../../config/c/std.txt")) };

/// Of the names that `struct`, `union` and `enum` give, which a typedef of the same name does not hide.
const TAGS: Namespaces = Namespaces::TAG;
const POINTER: &str = "pointer";
/// What `->` and `*` lead to, as members of a pointer or of a class that acts as one.
const ARROW: &str = "<arrow>";
const TARGET: &str = "<target>";
/// Before a namespace's name, it says that the name is whole.
const GLOBAL: &str = "::";

pub struct C;

pub fn is_standard(name: &str) -> bool {
    WORDS.has(name)
}

/// By the habit of both languages, a name in capitals is a macro's.
fn is_macro_like(name: &str) -> bool {
    name.len() > 1 && name.contains(char::is_uppercase) && !name.contains(char::is_lowercase)
}

fn is_header(path: &Path) -> bool {
    !matches!(path.extension().and_then(|suffix| suffix.to_str()), Some("c" | "cc" | "cpp" | "cxx"))
}

impl Language for C {
    fn policy(&self) -> &'static Policy {
        &Policy {
            calls_look_outward: true,
            variables_hide_functions: true,
            includes_text: true,
            constructors: &[],
            interop_languages: &[Lang::C, Lang::Cpp],
            ..Policy::CLASS_BASED
        }
    }

    fn extract(&self, source: &Source) -> Result<Facts, Refusal> {
        declarations::extract(source)
    }

    /// The classes that it defines, and does not only declare.
    fn declared(&self, text: &str) -> Vec<String> {
        const LONGEST_HEAD: usize = 200;
        let heads = ["class", "struct", "union"].into_iter().flat_map(|keyword| around(text, keyword)).filter_map(
            |(_, rest)| {
                let head = &rest[..rest.floor_char_boundary(LONGEST_HEAD)];
                let end = head
                    .find(['{', ';', '(', ')', '*', ',', '=', ':'])
                    .filter(|end| head[*end..].starts_with(['{', ':']))?;
                Some(head[..end].split_whitespace().map(first_word))
            },
        );
        heads.flatten().map(String::from).collect()
    }

    fn locate<'i>(&self, import: &str, from: &'i File, files: &'i dyn Files) -> Located<'i> {
        let closure = Closure::of(from, files);
        // `using namespace detail;` may name one inside the file's own.
        let inner = || {
            let outer = from.facts.noted(Topic::Package).flat_map(includes::prefixes);
            outer.map(|outer| format!("{outer}::{import}")).find(|whole| closure.has_namespace(whole, files))
        };
        let name = import.strip_prefix(GLOBAL).map(String::from).or_else(inner).unwrap_or_else(|| import.into());
        Located::Module(Module { lang: Lang::Cpp, name: name.into(), places: vec![from.path.clone()] })
    }

    fn members<'i>(&self, module: &Module, name: Option<&str>, files: &'i dyn Files) -> LookupScopes<'i> {
        let Some(from) = module.places.first().and_then(|path| includes::load(path, files)) else {
            return LookupScopes::default();
        };
        let closure = Closure::of(from, files);
        let Some(name) = name else {
            return LookupScopes::of(closure.files(files).into_iter().flat_map(|file| file.scopes_of(&module.name)));
        };
        let mut defining = closure.defining(name, files);
        // A header may only declare a class that its users include for themselves.
        let defines = |file: &&File| file.facts.defs.iter().any(|def| def.name == name);
        if !defining.iter().any(defines) && is_header(&from.path) && !is_standard(name) {
            let paths = [Lang::C, Lang::Cpp].into_iter().flat_map(|lang| files.paths_declaring(name, lang));
            defining.extend(paths.filter_map(|path| includes::load(&files.tree().root().join(path), files)));
        }
        let whole = if module.name.is_empty() { name.to_owned() } else { format!("{}::{name}", module.name) };
        let mut reach = LookupScopes::of(defining.into_iter().flat_map(|file| file.scopes_of(&module.name)));
        reach
            .scopes
            .extend(STANDARD.load(&whole.replace("::", "."), files).filter(|_| !module.name.is_empty()).map(File::top));
        reach.submodule = (whole == "std" || closure.has_namespace(&whole, files))
            .then(|| Module { name: whole.into(), ..module.clone() });
        reach
    }

    fn ambient<'i>(&self, from: &'i File, name: Option<&str>, _files: &'i dyn Files) -> LookupScopes<'i> {
        // The compiler's own names start with an underscore, and a build defines macros on the command line.
        let known =
            name.filter(|name| is_standard(name) || name.starts_with('_') || !name.contains(char::is_lowercase));
        // C has no overloads, so the project's `find` is the only one.
        let is_own =
            |name: &&str| !from.facts.has_note(Topic::IsCpp) && !from.facts.named(ScopeId::FILE, name).is_empty();
        let known = known.filter(|name| !is_own(name));
        LookupScopes { known: known.map(Into::into).into_iter().collect(), ..LookupScopes::default() }
    }

    fn builtin<'i>(&self, _from: &'i File, name: &'i str, files: &'i dyn Files) -> (LookupScopes<'i>, &'i str) {
        (LookupScopes::of(STANDARD.load(name, files).map(File::top)), name.rsplit('.').next().unwrap_or(name))
    }

    fn bundled(&self, path: &str) -> Option<&'static str> {
        STANDARD.text(path)
    }

    fn import_for(&self, _name: &str, from: &File, defined: &[DefRef], _files: &dyn Files) -> Option<String> {
        let header = defined.iter().map(|def| &def.file.path).find(|path| is_header(path))?;
        let below = from.folder().ancestors().find_map(|above| crate::project::relative_to(above, header))?;
        Some(format!("#include \"{}\"", below.strip_prefix("include/").unwrap_or(&below)))
    }

    fn reconsider(&self, miss: &Miss, files: &dyn Files) -> Option<Doubt> {
        doubts::reconsider(miss, files)
    }

    fn describe_libraries(&self, files: &dyn Files) -> Vec<String> {
        vec![search_path::SearchPath::of(files).describe()]
    }
}
