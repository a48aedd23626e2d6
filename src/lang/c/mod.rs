//! C and C++. A header may be either, so one module reads both.

mod classes;
mod code;
mod declarations;
mod headers;
mod includes;
mod repair;
mod search_path;
mod types;

use std::path::Path;

use includes::Closure;

use super::declared::{around, first_word};
use super::facts::{DefKind, Doubt, Excuse, Expr, ExprId, Facts, Flags, Marks, Namespaces, Node, ScopeId};
use super::notes::Topic;
use super::stubs::Standard;
use super::unread::defining_at_top;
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
            outer.map(|outer| format!("{outer}::{import}")).find(|whole| closure.has_namespace(whole))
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
            let included = closure.paths(files).into_iter().filter_map(|path| includes::load(&path, files));
            return LookupScopes::of(included.flat_map(|file| file.scopes_of(&module.name)));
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
        reach.submodule =
            (whole == "std" || closure.has_namespace(&whole)).then(|| Module { name: whole.into(), ..module.clone() });
        reach
    }

    fn ambient<'i>(&self, from: &'i File, name: Option<&str>, _files: &'i dyn Files) -> LookupScopes<'i> {
        // The compiler's own names start with an underscore, and a build defines macros on the command line.
        let known =
            name.filter(|name| is_standard(name) || name.starts_with('_') || !name.contains(char::is_lowercase));
        // C has no overloads, so the project's `find` is the only one.
        let is_own = |name: &&str| !from.facts.has_note(Topic::IsCpp) && !from.facts.named(ScopeId::FILE, name).is_empty();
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
        let (from, name) = (miss.at.file, miss.name);
        let closure = Closure::of(from, files);
        let of_open_owner = miss.of_open_owner(files);
        let is_conditional = miss.at.get().marks.has(Marks::DOUBTFUL);
        let is_in_std = miss.module.is_some_and(|module| module.name == "std");
        match () {
            () if matches!(of_open_owner, Some(Doubt::Silent(_))) => of_open_owner,
            () if is_macro_like(name) || name.starts_with("__") || closure.may_make_by_macro(name, files) => {
                Some(Doubt::Silent(Excuse::Macro))
            }
            () if is_given_to_macro(miss, &closure, files) => Some(Doubt::Silent(Excuse::Macro)),
            // The stubs do not tell a nested type from any other member.
            () if miss.spaces() == Namespaces::TYPE && miss.class.is_some() => Some(Doubt::UNREAD),
            () if miss.class.is_some() => doubt_about_member(miss, &closure, files).max(of_open_owner),
            () if is_standard(name) && (is_in_std || miss.module.is_some_and(|it| it.name.is_empty())) => {
                Some(Doubt::Silent(Excuse::InLibrary))
            }
            // Lookup by argument, friends and the `using` of another header bring names into reach too.
            () if !is_in_std && !closure.defining(name, files).is_empty() => {
                Some(Doubt::Silent(Excuse::DefinedElsewhere))
            }
            () if headers::have(name, &closure.system, files) => Some(Doubt::Silent(Excuse::InLibrary)),
            () if is_in_std => is_conditional.then_some(Doubt::Silent(Excuse::Environment)),
            () if (bears_prefix_of(name, &closure.unread) && !is_own_prefix(miss))
                || (!closure.unread.is_empty() && miss.module.is_some()) =>
            {
                Some(Doubt::UNREAD)
            }
            // A header leans on what its includer has included, and a build may include a header in every file.
            () if !closure.is_whole()
                || is_header(&from.path)
                || is_conditional
                || of_open_owner.is_some()
                || is_elsewhere(miss, files) =>
            {
                match miss.is_called() {
                    _ if is_elsewhere(miss, files) && files.is_new_to(from, name) && !is_header(&from.path) => {
                        Some(Doubt::Warn(Excuse::DefinedElsewhere))
                    }
                    true => miss.unless_new(Excuse::Unread, files),
                    false if closure.unread.is_empty() && !is_conditional && !is_header(&from.path) => {
                        miss.unless_new(Excuse::Unread, files)
                    }
                    false => Some(Doubt::UNREAD),
                }
            }
            () => None,
        }
    }

    fn describe_libraries(&self, files: &dyn Files) -> Vec<String> {
        vec![search_path::SearchPath::of(files).describe()]
    }
}

/// Whether some file of the project that is not included here defines the name.
fn is_elsewhere(miss: &Miss, files: &dyn Files) -> bool {
    [Lang::C, Lang::Cpp].into_iter().any(|lang| !defining_at_top(miss.name, lang, files).is_empty())
}

fn doubt_about_member(miss: &Miss, closure: &Closure, files: &dyn Files) -> Option<Doubt> {
    let is_macro = |file: &&File| {
        file.facts
            .defs
            .iter()
            .any(|def| def.name == miss.name && def.spaces == Namespaces::ANY && def.kind == DefKind::Variable)
    };
    let is_in_c = || !miss.at.file.facts.has_note(Topic::IsCpp);
    match () {
        // `#define st_mtime st_mtim.tv_sec`
        () if closure.defining(miss.name, files).iter().any(is_macro)
            || (is_in_c() && is_standard(miss.name) && miss.name.contains('_')) =>
        {
            Some(Doubt::Silent(Excuse::Macro))
        }
        () if miss.at.get().marks.has(Marks::DOUBTFUL) => miss.unless_new(Excuse::Environment, files),
        () => None,
    }
}

/// `entry` in `list_for_each(item, &list, entry)`: a macro may take any word.
fn is_given_to_macro(miss: &Miss, closure: &Closure, files: &dyn Files) -> bool {
    let (facts, at) = (&miss.at.file.facts, miss.at.get().span.start);
    let is_macro = |name: &str| {
        let defs = closure
            .defining(name, files)
            .into_iter()
            .flat_map(|file| file.facts.defs.iter().filter(move |def| def.name == name));
        let kinds: Vec<bool> = defs.map(|def| def.spaces == Namespaces::ANY).collect();
        kinds.contains(&true)
            || matches!(name, "offsetof" | "va_arg")
            || (kinds.is_empty() && !is_standard(name) && !closure.is_whole())
    };
    // It may declare the word too, for the code that follows.
    let takes = |expr: &Expr| {
        let Node::Call { callee, arguments } = &expr.node else { return false };
        let is_it = |given: ExprId| {
            facts[given].name() == Some(miss.name)
                && facts[given].span.start <= at
                && !facts[given].marks.has(Marks::CALLED)
        };
        matches!(&facts[*callee].node, Node::Name { name, .. } if arguments.positional().any(is_it) && is_macro(name))
    };
    miss.is_bare() && facts.exprs.iter().any(takes)
}

/// Whether the file's own public functions start with the same word as the name.
fn is_own_prefix(miss: &Miss) -> bool {
    let (facts, prefix) = (&miss.at.file.facts, miss.name.split('_').next());
    facts.defs.iter().any(|def| {
        def.kind == DefKind::Function && def.flags.has(Flags::EXPORTED) && def.name.split('_').next() == prefix
    })
}

/// `gtk_widget_show` with `<gtk/gtk.h>`, and `evbuffer_add` with `<event2/buffer.h>`.
fn bears_prefix_of(name: &str, headers: &[String]) -> bool {
    let Some((prefix, _)) = name.split_once('_').filter(|(prefix, _)| prefix.len() > 1) else { return false };
    let is_namesake = |word: &str| {
        word == prefix || (prefix.len() > 2 && word.starts_with(prefix)) || (word.len() > 3 && prefix.ends_with(word))
    };
    headers.iter().flat_map(|header| header.split(['/', '-', '.', '_'])).any(is_namesake)
}
