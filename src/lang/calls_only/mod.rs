//! C, C++, C#, Dart, Kotlin and Swift: one lowering for six grammars, which checks calls and plain members.
//!
//! A called name counts as defined if the project has it anywhere other than in a bare call, or the standard library
//! has it. That holds up under macros, and under grammars that misread much valid code. Members and arguments are
//! judged only where the definition is beyond doubt.

mod definitions;
mod dialects;
mod lower;
mod reach;
mod shapes;
mod signatures;

use rustc_hash::FxHashSet;

pub use dialects::{C, C_SHARP, CPP, DART, KOTLIN, SWIFT};

use super::facts::{Doubt, Excuse, Facts, Marks, Node, ScopeId};
use super::{DefRef, File, Files, Language, Located, LookupScopes, Miss, Module, Policy, Source};
use crate::project::Lang;
use crate::syntax::Refusal;
use crate::syntax::cst::Syntax;
use crate::table::Table;

/// Notes: each import that brings in names without spelling them, and each word that a macro pastes to another.
const IMPORT: &str = "import";
const PASTES: &str = "pastes";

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

/// A file and all that it imports, at any remove.
struct Imported<'i> {
    files: Vec<&'i File>,
    /// Something is neither standard nor in the project.
    has_unread: bool,
}

impl CallsOnly {
    fn is_c(&self) -> bool {
        matches!(self.lang, Lang::C | Lang::Cpp)
    }

    fn is_standard(&self, name: &str) -> bool {
        self.library.has(name) || (self.is_foreign)(name)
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

    fn imported<'i>(&self, from: &'i File, files: &'i dyn Files) -> Imported<'i> {
        let mut all = Imported { files: vec![from], has_unread: false };
        let (mut next, mut seen) = (0, FxHashSet::default());
        while let Some(&file) = all.files.get(next) {
            next += 1;
            let is_standard = |import: &str| self.library.has(import) || self.library.has(&format!("<{import}>"));
            for import in file.facts.noted(IMPORT).filter(|import| !is_standard(import) && seen.insert(*import)) {
                let written = import.trim_matches(['<', '>']).rsplit("../").next().unwrap_or(import);
                let ending = match written.strip_prefix("package:").and_then(|rest| rest.split_once('/')) {
                    Some((_, below)) if is_own_package(import, from, files) => below,
                    _ => written,
                };
                let paths = files.paths().iter().filter(|path| std::path::Path::new(path).ends_with(ending));
                let found: Vec<_> = paths.map(|path| files.load(&files.tree().root().join(path), self.lang)).collect();
                all.has_unread |= found.is_empty() || found.iter().any(Option::is_none);
                all.files.extend(found.into_iter().flatten());
            }
        }
        all
    }
}

/// Whether a Dart import such as `package:shop/cart.dart` names the package that `from` is in.
fn is_own_package(import: &str, from: &File, files: &dyn Files) -> bool {
    let manifest = from.folder().ancestors().find_map(|above| files.tree().read(&above.join("pubspec.yaml")).ok());
    let name = manifest.as_deref().and_then(|text| text.lines().find_map(|line| line.strip_prefix("name:")));
    name.is_some_and(|name| import.starts_with(&format!("package:{}/", name.trim())))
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
            let is_global = |file: &&File| file.facts.noted(IMPORT).any(|import| import.starts_with("global"));
            self.lang == Lang::CSharp && files.mentioning("global", self.lang).iter().any(is_global)
        };
        let imported = self.imported(from, files);
        let pieces: Vec<&str> = imported.files.iter().flat_map(|file| file.facts.noted(PASTES)).collect();
        let is_sure = match self.lang {
            // What is imported can add members only by extensions, which must name the class in Swift.
            Lang::C | Lang::Cpp | Lang::Swift if is_member => true,
            Lang::CSharp if is_member => {
                let mut users = files.mentioning("global", self.lang).into_iter().chain([from]);
                !miss.at.get().marks.has(Marks::CALLED) || !users.any(reach::uses_foreign_namespace)
            }
            _ => !is_header && !has_global_import() && !imported.has_unread && pieces.is_empty(),
        };
        let is_macro = !miss.name.contains(char::is_lowercase) && self.is_c();
        if is_sure && !is_macro && miss.doubt.is_none() {
            return None;
        }
        let is_pasted =
            pieces.iter().any(|piece| piece.len() > 2 && (miss.name.starts_with(piece) || miss.name.ends_with(piece)));
        // A name that the file keeps calling, or calls on one platform only, is far likelier a library's than a slip.
        let mut uses = from.facts.exprs.iter().filter(|expr| expr.name() == Some(miss.name) && expr.span.end > 0);
        let is_habit = uses.nth(1).is_some();

        Some(match () {
            () if is_macro || is_pasted => Doubt::Silent(Excuse::Macro),
            () if is_habit => Doubt::Silent(Excuse::UsedElsewhere),
            () if miss.doubt == Some(Doubt::WarnIfNowhere(Excuse::Environment)) => Doubt::Silent(Excuse::Environment),
            () => Doubt::WarnIfNowhere(Excuse::Unread),
        })
    }
}
