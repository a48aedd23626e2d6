//! C, C++, C#, Dart, Kotlin and Swift: one lowering for six grammars, which checks calls and plain members.
//!
//! A called name counts as defined if the project has it anywhere other than in a bare call, or the standard library
//! has it. That holds up under macros, and under grammars that misread much valid code. Members and arguments are
//! judged only where the definition is beyond doubt.

mod definitions;
mod dialects;
mod imports;
mod lower;
mod reach;
mod shapes;
mod signatures;

pub use dialects::{C, C_SHARP, CPP, DART, KOTLIN, SWIFT};

use super::facts::{Def, Doubt, Excuse, Facts, Marks, Name, Node, ScopeId};
use super::{DefRef, File, Files, Language, Located, LookupScopes, Miss, Module, Policy, Source};
use crate::lang::notes::Topic;
use crate::project::Lang;
use crate::syntax::Refusal;
use crate::syntax::cst::Syntax;
use crate::table::Table;

/// What a constructor is defined as, so that it does not hide its class.
const CONSTRUCTOR: &str = "constructor";

/// Members that every value, record or optional has, beyond those in the lists of standard names.
const UNIVERSAL: [&str; 9] =
    ["Deconstruct", "EqualityContract", "PrintMembers", "call", "flatMap", "init", "javaClass", "map", "self"];

pub struct CallsOnly {
    lang: Lang,
    policy: &'static Policy,
    /// The standard library's names, and its headers or libraries in angle brackets.
    library: Table,
    /// What the node imports, if that brings in names which it does not spell.
    import: for<'t> fn(Syntax<'t>) -> Option<&'t str>,
    /// Whether names from elsewhere may be in reach inside the node, as in a class with a base.
    is_open: fn(Syntax) -> bool,
    /// Whether the compiler or the platform supplies names of this shape.
    is_foreign: fn(&str) -> bool,
}

impl CallsOnly {
    fn is_c(&self) -> bool {
        matches!(self.lang, Lang::C | Lang::Cpp)
    }

    fn is_standard(&self, name: &str) -> bool {
        self.library.has(name) || (self.is_foreign)(name)
    }

    /// Whether a call is shaped like one into a framework that the file imports and guard cannot read.
    fn may_be_frameworks(&self, miss: &Miss, unread: &[&str]) -> bool {
        let (name, facts) = (miss.name, &miss.at.file.facts);
        // `ListTile(...)` makes a widget, and `FreeLibrary(...)` is Windows'. In C# every method has a capital.
        let is_type_like = name.starts_with(char::is_uppercase) && self.lang != Lang::CSharp;
        // `grabGesture()` in a method of a `QWidget`. A framework's methods are in camel case.
        let is_inherited = || {
            let has_foreign_base = |def: &Def| {
                def.detail()
                    .bases
                    .iter()
                    .any(|base| facts[*base].name().is_none_or(|it| facts.named(ScopeId::FILE, it).is_empty()))
            };
            let is_in_open_scope = miss.doubt == Some(lower::UNREAD)
                || (self.lang != Lang::Kotlin && facts.defs.iter().any(has_foreign_base));
            is_in_open_scope && !name.contains('_')
        };
        let has_framework =
            !unread.is_empty() || (self.lang == Lang::Kotlin && reach::imports_foreign_package(miss.at.file));
        (!unread.is_empty() && is_type_like) || (has_framework && is_inherited())
    }

    /// Whether a member that its class lacks may be right all the same.
    fn excuses_member(&self, miss: &Miss, files: &dyn Files) -> bool {
        let (facts, at) = (&miss.at.file.facts, miss.at.get());
        let is_on_this = matches!(at.node, Node::Member { of, .. } if matches!(facts[of].node, Node::This(_)));
        // A type test may have narrowed the receiver to another class.
        let may_be_narrowed = || {
            let defines = |file: &&File| reach::defines(file, miss.name, files);
            matches!(self.lang, Lang::Dart | Lang::Kotlin) && files.mentioning(miss.name, self.lang).iter().any(defines)
        };
        (miss.doubt.is_some() && !(is_on_this && at.marks.has(Marks::CALLED)))
            || (!self.is_c() && (self.is_standard(miss.name) || UNIVERSAL.contains(&miss.name)))
            || may_be_narrowed()
    }
}

/// `gtk_widget_show` with `<gtk/gtk.h>`, and `evbuffer_add` with `<event2/buffer.h>`.
fn bears_prefix_of(name: &str, imports: &[&str]) -> bool {
    let Some((prefix, _)) = name.split_once('_').filter(|(prefix, _)| prefix.len() > 1) else { return false };
    let is_namesake = |word: &str| {
        word == prefix || (prefix.len() > 2 && word.starts_with(prefix)) || (word.len() > 3 && prefix.ends_with(word))
    };
    imports.iter().flat_map(|import| import.split(['/', '-', '.', '_'])).any(is_namesake)
}

impl Language for CallsOnly {
    fn policy(&self) -> &'static Policy {
        self.policy
    }

    fn extract(&self, source: &Source) -> Result<Facts, Refusal> {
        lower::extract(self, source)
    }

    fn unchecked(&self, path: &str) -> Option<&'static str> {
        path.ends_with(".kts").then_some("the names of a script, which its host supplies")
    }

    fn locate<'i>(&self, _import: &str, _from: &'i File, _files: &'i dyn Files) -> Located<'i> {
        Located::Unknown
    }

    fn members<'i>(&self, _module: &Module, _name: Option<&str>, _files: &'i dyn Files) -> LookupScopes<'i> {
        LookupScopes::default()
    }

    fn ambient<'i>(&self, from: &'i File, name: Option<&str>, files: &'i dyn Files) -> LookupScopes<'i> {
        let Some(name) = name else {
            return LookupScopes { known: from.facts.dynamic_members.clone(), ..LookupScopes::default() };
        };
        let known = || LookupScopes { known: vec![name.into()], ..LookupScopes::default() };
        let is_own = !from.facts.named(ScopeId::FILE, name).is_empty() && matches!(self.lang, Lang::C | Lang::Dart);
        if !is_own && self.library.has(name) {
            return known();
        }
        let mentioned = || ((self.is_foreign)(name) || self.is_mentioned(from, name, files)).then(known);
        self.definitions(from, name, files).or_else(mentioned).unwrap_or_default()
    }

    fn extending<'i>(&self, class: DefRef<'i>, _member: Option<&str>, files: &'i dyn Files) -> Vec<&'i File> {
        // Only in Swift can an extension give a class bases.
        let others = if self.lang == Lang::Swift { files.mentioning(&class.get().name, self.lang) } else { Vec::new() };
        others.into_iter().filter(|file| file.path != class.file.path).chain([class.file]).collect()
    }

    fn reconsider(&self, miss: &Miss, files: &dyn Files) -> Option<Doubt> {
        let from = miss.at.file;
        let is_member = miss.class.is_some();
        if is_member && self.excuses_member(miss, files) {
            return Some(Doubt::UNREAD);
        }
        // A header leans on what its includer has included.
        let is_header = from.path.extension().is_some_and(|end| end.as_encoded_bytes().starts_with(b"h"));
        let has_global_import = || {
            let is_global = |file: &&File| file.facts.noted(Topic::Includes).any(|import| import.starts_with("global"));
            self.lang == Lang::CSharp && files.mentioning("global", self.lang).iter().any(is_global)
        };
        let imported = self.imported(from, files);
        let pasted = imported.iter().flat_map(|closure| &closure.pasted).map(Name::as_str);
        let pieces: Vec<&str> = from.facts.noted(Topic::Pastes).chain(pasted).collect();
        let unread: Vec<&str> = imported.iter().flat_map(|closure| &closure.unread).map(Name::as_str).collect();
        let is_sure = match self.lang {
            // What is imported can add members only by extensions, which must name the class in Swift.
            Lang::C | Lang::Cpp | Lang::Swift if is_member => true,
            Lang::CSharp if is_member => {
                let mut users = files.mentioning("global", self.lang).into_iter().chain([from]);
                !miss.at.get().marks.has(Marks::CALLED) || !users.any(reach::uses_foreign_namespace)
            }
            _ => !is_header && !has_global_import() && unread.is_empty() && pieces.is_empty(),
        };
        let is_macro = !miss.name.contains(char::is_lowercase) && self.is_c();
        if is_sure && !is_macro && miss.doubt.is_none() {
            return None;
        }
        let is_pasted =
            pieces.iter().any(|piece| piece.len() > 2 && (miss.name.starts_with(piece) || miss.name.ends_with(piece)));
        // A build writes `config.h`, which is no framework.
        let frameworks: Vec<&str> = unread.into_iter().filter(|it| it.rsplit('/').next() != Some("config.h")).collect();
        Some(match () {
            () if is_macro || is_pasted => Doubt::Silent(Excuse::Macro),
            () if !is_member && bears_prefix_of(miss.name, &frameworks) => Doubt::UNREAD,
            // Only code that stood before gets this benefit: most inventions have a framework's shape too.
            () if !is_member && self.may_be_frameworks(miss, &frameworks) && !files.is_new_to(from, miss.name) => {
                Doubt::UNREAD
            }
            () if files.is_habit(from, miss.name) => Doubt::Silent(Excuse::UsedElsewhere),
            () if miss.doubt == Some(Doubt::WarnIfNowhere(Excuse::Environment)) => Doubt::Silent(Excuse::Environment),
            () => Doubt::WarnIfNowhere(Excuse::Unread),
        })
    }
}
