//! What a language gives the one resolver, and what it may ask of the index.

use std::any::{Any, TypeId};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::facts::{Def, DefId, Doubt, Expr, ExprId, Facts, Name, Scope, ScopeId};
use super::notes::{Place, Topic};
use crate::project::{Lang, Text, Tree, relative_to};
use crate::syntax::Refusal;

/// Files compiled into guard, such as standard-library stubs, have paths below this.
pub const BUNDLED: &str = "<bundled>";

/// What a constructor is defined as, so that it does not hide its class.
pub const CONSTRUCTOR: &str = "<init>";
/// The other name of the one method that a lambda can stand for: `run` in a `Runnable`.
pub const CALL: &str = "<call>";

/// A file to lower.
pub struct Source<'s> {
    pub path: &'s Path,
    pub text: &'s str,
    /// A library's file is never judged, so function bodies may be left out but for what they tell of its interface.
    pub is_library: bool,
}

pub struct File {
    /// Absolute, or below `BUNDLED`.
    pub path: PathBuf,
    pub lang: Lang,
    pub is_library: bool,
    pub facts: Facts,
}

macro_rules! references {
    ($($reference:ident $id:ident $row:ident,)*) => {$(
        #[derive(Clone, Copy)]
        pub struct $reference<'i> {
            pub file: &'i File,
            pub id: $id,
        }

        impl<'i> $reference<'i> {
            pub fn get(self) -> &'i $row {
                &self.file.facts[self.id]
            }
        }

        impl PartialEq for $reference<'_> {
            fn eq(&self, other: &Self) -> bool {
                std::ptr::eq(self.file, other.file) && self.id == other.id
            }
        }

        impl Eq for $reference<'_> {}

        impl std::hash::Hash for $reference<'_> {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                (std::ptr::from_ref(self.file), self.id).hash(state);
            }
        }
    )*};
}

references! {
    DefRef DefId Def,
    ScopeRef ScopeId Scope,
    ExprRef ExprId Expr,
}

impl File {
    pub fn def(&self, id: DefId) -> DefRef<'_> {
        DefRef { file: self, id }
    }

    pub fn scope(&self, id: ScopeId) -> ScopeRef<'_> {
        ScopeRef { file: self, id }
    }

    pub fn expr(&self, id: ExprId) -> ExprRef<'_> {
        ExprRef { file: self, id }
    }

    pub fn top(&self) -> ScopeRef<'_> {
        self.scope(ScopeId::FILE)
    }

    /// The scopes in which it adds to a namespace.
    pub fn scopes_of<'f>(&'f self, namespace: &str) -> impl Iterator<Item = ScopeRef<'f>> {
        self.facts.notes_on(Topic::Package).filter(move |note| note.text == namespace).map(|note| match note.place {
            Place::Scope(scope) => self.scope(scope),
            _ => self.top(),
        })
    }

    /// The namespace that a scope of this file adds to.
    pub fn namespace_of(&self, scope: ScopeId) -> Option<&str> {
        let is_it = |place: Place| place == Place::Scope(scope) || (place == Place::File && scope == ScopeId::FILE);
        self.facts.notes_on(Topic::Package).find(|note| is_it(note.place)).map(|note| &*note.text)
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }
}

/// The index, as a language sees it. Every answer is from one moment of the project and is kept for reuse.
pub trait Files: Sync {
    /// Use this and not `std::fs`: it shows proposed and former text.
    fn tree(&self) -> &Tree;

    /// The facts of a file in the project, outside it, or bundled. None if it cannot be read or lowered.
    fn load(&self, path: &Path, lang: Lang) -> Option<&File>;

    /// The text that a file's spans point into.
    fn text(&self, file: &File) -> Option<Text>;

    /// Every file of the project, relative to the root and sorted. The first call walks the tree: keep it off
    /// the path that a clean edit takes, where the language allows.
    fn paths(&self) -> &[String];

    /// The project's source files, in any language, that hold this identifier, in comments and strings too.
    /// The first call sweeps the project; later ones are cheap and load nothing.
    fn paths_mentioning(&self, word: &str) -> Vec<&str>;

    /// As `paths_mentioning`, for one language and with the facts loaded.
    fn mentioning(&self, word: &str, lang: Lang) -> Vec<&File> {
        self.each_mentioning(word, lang).collect()
    }

    /// As `mentioning`, for a search that may stop early: each file is loaded when its turn comes.
    fn each_mentioning(&self, word: &str, lang: Lang) -> Box<dyn Iterator<Item = &File> + '_>;

    /// The files in this language that have `key` among their `Language::declared`. It sweeps as `paths_mentioning` does.
    fn paths_declaring(&self, key: &str, lang: Lang) -> Vec<&str>;

    /// Whether the change that is being judged brings this word into a file. Its use there then vouches for nothing:
    /// an invention is no more real for being repeated.
    fn is_new_in(&self, path: &str, word: &str) -> bool;

    /// What `make` works out about a library's file or folder, kept between runs until that or its entries change.
    fn digest(&self, folder: &Path, make: &dyn Fn() -> Option<Vec<u64>>) -> Option<Vec<u64>>;

    /// What `make` works out about the project, kept between runs for as long as it `is_current`.
    fn stored(
        &self,
        topic: &str,
        is_current: &dyn Fn(&[String]) -> bool,
        make: &dyn Fn() -> Vec<String>,
    ) -> Vec<String>;

    /// Prefer the typed `remember`.
    fn remember_any(&self, key: (TypeId, String), make: &mut dyn FnMut() -> Shared) -> Shared;
}

pub type Shared = Arc<dyn Any + Send + Sync>;

impl dyn Files + '_ {
    /// Works a value out once for each type and key, such as a parsed manifest for a folder.
    pub fn remember<T: Any + Send + Sync>(&self, key: &str, mut make: impl FnMut() -> T) -> Arc<T> {
        let shared = self.remember_any((TypeId::of::<T>(), key.to_owned()), &mut || Arc::new(make()));
        shared.downcast().expect("the key holds the type")
    }

    /// Those of `mentioning` that pass a test, worked out once for each `question`.
    pub fn mentioning_where(&self, question: &str, word: &str, lang: Lang, test: impl Fn(&File) -> bool) -> Vec<&File> {
        let passing = self.remember(&format!("{question} {word} {lang:?}"), || {
            self.mentioning(word, lang)
                .into_iter()
                .filter(|file| test(file))
                .map(|file| file.path.clone())
                .collect::<Box<[PathBuf]>>()
        });
        passing.iter().filter_map(|path| self.load(path, lang)).collect()
    }

    /// As `paths_declaring`, with the facts loaded.
    pub fn declaring(&self, key: &str, lang: Lang) -> Vec<&File> {
        let paths = self.paths_declaring(key, lang).into_iter();
        paths.filter_map(|path| self.load(&self.tree().root().join(path), lang)).collect()
    }

    /// Whether a file keeps using a name that it had before the change. That is likelier a library's than a slip.
    pub fn is_habit(&self, file: &File, name: &str) -> bool {
        let mut uses = file.facts.exprs.iter().filter(|expr| expr.name() == Some(name) && expr.span.end > 0);
        uses.nth(1).is_some() && !self.is_new_to(file, name)
    }

    /// `is_new_in`, for a file that is loaded.
    pub fn is_new_to(&self, file: &File, word: &str) -> bool {
        relative_to(self.tree().root(), &file.path).is_some_and(|path| self.is_new_in(&path, word))
    }

    /// Those of `paths` whose last part is `name`.
    pub fn paths_named(&self, name: &str) -> Vec<&str> {
        struct ByName(Vec<usize>);
        let paths = self.paths();
        let name_of = |index: &usize| paths[*index].rsplit('/').next().unwrap_or_default();
        let sorted = self.remember("", || {
            let mut indexes: Vec<usize> = (0..paths.len()).collect();
            indexes.sort_by_cached_key(name_of);
            ByName(indexes)
        });
        let from_first = &sorted.0[sorted.0.partition_point(|index| name_of(index) < name)..];
        from_first.iter().take_while(|index| name_of(index) == name).map(|index| &*paths[*index]).collect()
    }
}

/// A module, package or namespace. Only its language gives the fields a meaning.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Module {
    pub lang: Lang,
    /// As messages give it.
    pub name: Name,
    /// Its files or folders, if it has any.
    pub places: Vec<PathBuf>,
}

/// Where an import leads.
pub enum Located<'i> {
    Module(Module),
    /// The import is this one value, as with `module.exports = f`, or a Lua file's `return`.
    Value(ExprRef<'i>),
    /// `unknown-module`.
    Absent {
        /// The part of the import that is not there.
        missing: String,
        /// What is there instead, to suggest from.
        present: Vec<String>,
        doubt: Option<Doubt>,
    },
    /// A package that is neither standard, local nor installed, by the name it is imported under.
    Uninstalled(String),
    /// It would be in a submodule that is not checked out.
    InAbsentSubmodule,
    /// It exists, or may, but guard cannot read it.
    Unknown,
}

/// Where a name may be defined. Its definitions in all of `scopes` are taken together.
#[derive(Default)]
pub struct LookupScopes<'i> {
    /// Their wildcards and doubts count too.
    pub scopes: Vec<ScopeRef<'i>>,
    /// A module of that name, taken if no scope defines it.
    pub submodule: Option<Module>,
    /// Names that exist with no definition to read: the one asked for if so, or all of them when listing.
    pub known: Vec<Name>,
    pub doubt: Option<Doubt>,
}

impl<'i> LookupScopes<'i> {
    pub fn of(scopes: impl IntoIterator<Item = ScopeRef<'i>>) -> Self {
        Self { scopes: scopes.into_iter().collect(), ..Self::default() }
    }
}

/// A name or member that was looked for and not found.
pub struct Miss<'a, 'i> {
    pub at: ExprRef<'i>,
    pub name: &'a str,
    /// For a member of a class, that class.
    pub class: Option<DefRef<'i>>,
    /// That class and those whose members it has too.
    pub mro: &'a [DefRef<'i>],
    /// For a member of a module, that module.
    pub module: Option<&'a Module>,
    /// Only a comment says what the owner is.
    pub is_documented: bool,
    /// None if it is about to be an error.
    pub doubt: Option<Doubt>,
}

/// A keyword that goes into a function's `**` parameter.
pub struct LooseKeyword<'a, 'i> {
    pub name: &'a str,
    pub function: DefRef<'i>,
    pub from: &'i File,
    /// The receiver's class and its ancestors.
    pub receiver: &'a dyn Fn() -> Option<Vec<DefRef<'i>>>,
    /// Likewise for the receiver's first type argument: `Book` in `Rows[Book]`.
    pub subject: &'a dyn Fn() -> Option<Vec<DefRef<'i>>>,
    /// Likewise for a class. All are None if guard cannot read every ancestor, or if a subclass may be meant.
    pub ancestors: &'a dyn Fn(DefRef<'i>) -> Option<Vec<DefRef<'i>>>,
    /// Likewise for a class that an expression names.
    pub class_at: &'a dyn Fn(ExprRef<'i>) -> Option<Vec<DefRef<'i>>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Bindings {
    /// A scope's definitions of a name are one variable, which may hold any of their values. `visible_from` only
    /// narrows which: a use in the same function takes those that are visible, if any is.
    Merged,
    /// A definition is in reach only from `visible_from` on, and then hides earlier ones. Those with 0 are merged.
    Shadowing,
}

/// How the values of arguments decide type parameters and overloads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Inference {
    /// They do not.
    None,
    /// A value is of its class and that class's ancestors, and of the interfaces whose members it has. A type
    /// parameter may be defined apart from the function that it belongs to: `T = TypeVar("T")`.
    Nominal,
    /// A value is of any type whose members it has, and anything may be awaited.
    Structural,
    /// A value is of its class and that class's ancestors alone.
    Static,
}

/// When a bare name is tried as a member of `this`, in a language that knows the type of `this` when it compiles.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Receivers {
    /// In each class, before the scopes around that class.
    Nearest,
    /// As `Nearest`, but after all local variables. Extensions count as members.
    AfterLocals,
    /// After all that is declared around it or imported. Extensions count as members.
    Last,
}

pub struct Policy {
    pub bindings: Bindings,
    /// Whether a function in a class sees the class's members by bare name. Inherited ones need `Scope::receiver`.
    pub class_scope_encloses: bool,
    pub receivers: Option<Receivers>,
    /// Whether a call that fits no function of the nearest scope goes on to those further out.
    pub calls_look_outward: bool,
    /// Whether members are spelt as types are, so that an unread base may hide a class: `User` in a controller.
    pub capitalises_members: bool,
    /// Whether `Task` and `Task<T>` are two types.
    pub generics_by_arity: bool,
    /// Whether a test or an assignment gives a variable the members of a subclass.
    pub has_smart_casts: bool,
    /// Whether a member may be a definition in `Namespaces::EXTENSION`.
    pub has_extension_members: bool,
    /// Whether what a scope's wildcards bring in can be reached through it from outside.
    pub wildcards_reexport: bool,
    /// Whether a method adds to inherited methods of its name, and does not hide them.
    pub overloads_inherit: bool,
    /// Whether a class has the overloads of its interfaces too.
    pub interfaces_add_overloads: bool,
    /// Whether a value may use members that only a subclass has, so that a subclass in reach excuses a miss.
    pub duck_typed: bool,
    /// Whether its facts may hold `Extension`s. With them, a class's MRO depends on the member that is sought.
    pub has_extensions: bool,
    /// Whether `Language::extending` gives other files for another member.
    pub extends_by_member: bool,
    /// A function that a call of a class may mean in place of a constructor.
    pub class_call_operator: Option<&'static str>,
    /// Whether a variable ends the search that `calls_look_outward` would go on with.
    pub variables_hide_functions: bool,
    /// Whether a file takes in all of another by naming it in a note, as `#include "a.h"` does.
    pub includes_text: bool,
    /// Whether an interface that is in reach may give its members to a value of any class.
    pub has_trait_methods: bool,
    /// Whether names of functions, classes and methods match in any case. The extractor then defines them as written.
    pub ignores_case: bool,
    /// The member names that a call of a class is held to. With none found, the call is not judged.
    pub constructors: &'static [&'static str],
    pub constructors_inherit: bool,
    /// The built-in class whose members every instance has.
    pub root_class: Option<&'static str>,
    /// The built-in class whose members every class has.
    pub class_class: Option<&'static str>,
    /// The built-in class of modules, such as `sys.modules[name]` gives.
    pub module_class: Option<&'static str>,
    /// The built-in class of the strings that name keys.
    pub string_class: Option<&'static str>,
    /// The built-in class of tuples, where they are objects. Any sequence can then be unpacked, so `Item` of a value
    /// that is no tuple is unknown.
    pub tuple_class: Option<&'static str>,
    /// The built-in class of what an async function gives, until it is awaited.
    pub future_class: Option<&'static str>,
    /// The method that makes an object callable.
    pub call_operator: Option<&'static str>,
    /// The method that makes an object something to construct.
    pub construct_operator: Option<&'static str>,
    /// The method that `value[key]` calls.
    pub indexer: Option<&'static str>,
    /// The member that stands for what indexing or unpacking a collection gives.
    pub element: Option<&'static str>,
    pub inference: Inference,
    /// The method by which a class attribute computes what its instances read.
    pub descriptor: Option<&'static str>,
    /// What the wrapper of an optional value has, which hides the value's own members of these names.
    pub optional_members: &'static [&'static str],
    /// Classes for which `Await` gives the last type argument.
    pub awaitables: &'static [&'static str],
    /// Built-in classes whose literals cannot be called.
    pub constants: &'static [&'static str],
    /// Built-in classes whose literals cannot be iterated.
    pub scalars: &'static [&'static str],
    /// The languages whose files share names with this one's, besides its own.
    pub interop_languages: &'static [Lang],
}

impl Policy {
    /// A compiled language with classes; others override fields of it.
    pub const STATIC: Self = Self {
        bindings: Bindings::Shadowing,
        class_scope_encloses: true,
        receivers: None,
        calls_look_outward: false,
        capitalises_members: false,
        generics_by_arity: false,
        has_smart_casts: false,
        has_extension_members: false,
        wildcards_reexport: false,
        overloads_inherit: false,
        interfaces_add_overloads: true,
        duck_typed: false,
        has_extensions: true,
        has_trait_methods: false,
        ignores_case: false,
        constructors: &[],
        constructors_inherit: false,
        root_class: None,
        class_class: None,
        module_class: None,
        extends_by_member: true,
        class_call_operator: None,
        variables_hide_functions: false,
        includes_text: false,
        string_class: None,
        tuple_class: None,
        future_class: None,
        call_operator: None,
        construct_operator: None,
        indexer: None,
        element: None,
        inference: Inference::None,
        descriptor: None,
        optional_members: &[],
        awaitables: &[],
        constants: &[],
        scalars: &[],
        interop_languages: &[],
    };

    /// Java, and the languages that took after it.
    pub const CLASS_BASED: Self = Self {
        receivers: Some(Receivers::Nearest),
        overloads_inherit: true,
        has_extensions: false,
        constructors: &[CONSTRUCTOR],
        call_operator: Some(CALL),
        inference: Inference::Static,
        ..Self::STATIC
    };
}

/// A `name` of None asks for everything in reach, to suggest from; that happens only after a miss.
pub trait Language: Sync {
    fn policy(&self) -> &'static Policy;

    fn extract(&self, source: &Source) -> Result<Facts, Refusal>;

    /// Why names are not checked in the file at this path, though it is in the language.
    fn unchecked(&self, _path: &str) -> Option<&'static str> {
        None
    }

    /// Keys for `Files::declaring`, found without parsing. Too many only cost time.
    fn declared(&self, _text: &str) -> Vec<String> {
        Vec::new()
    }

    /// Where the text of a `Node::Module` in `from` leads.
    fn locate<'i>(&self, import: &str, from: &'i File, files: &'i dyn Files) -> Located<'i>;

    /// Where a member of `module` may be defined.
    fn members<'i>(&self, module: &Module, name: Option<&str>, files: &'i dyn Files) -> LookupScopes<'i>;

    /// What is in reach in `from` with no import, once its own scopes have failed: the other files of its package,
    /// what it includes, globals and built-in names.
    fn ambient<'i>(&self, from: &'i File, name: Option<&str>, files: &'i dyn Files) -> LookupScopes<'i>;

    /// As `ambient`, for extension members. It has a doubt if `from` imports what guard cannot read.
    fn extension_members<'i>(&self, _from: &'i File, _name: &str, _files: &'i dyn Files) -> LookupScopes<'i> {
        LookupScopes::default()
    }

    /// The standard library's scopes that define this extension member, whether in reach or not.
    fn standard_extension_members<'i>(&self, _name: &str, _files: &'i dyn Files) -> Vec<ScopeRef<'i>> {
        Vec::new()
    }

    /// The methods that a property of this name stands for in a class from another language: `getSize` for `size`.
    fn getters(&self, _property: &str) -> Vec<Name> {
        Vec::new()
    }

    /// Where the type that a `Node::Builtin` names is defined, and under which name.
    fn builtin<'i>(&self, from: &'i File, name: &'i str, files: &'i dyn Files) -> (LookupScopes<'i>, &'i str) {
        (self.ambient(from, Some(name), files), name)
    }

    /// The text of a file below `BUNDLED`, by its path below that.
    fn bundled(&self, _path: &str) -> Option<&'static str> {
        None
    }

    /// The text of a stub whose path lies below that of a compiled library.
    fn decompiled(&self, _library: &Path, _stub: &str, _files: &dyn Files) -> Option<String> {
        None
    }

    /// The code inside a file that holds more than code, such as a notebook. Offsets in facts point into this,
    /// and findings take their lines from it.
    fn code_of(&self, _path: &Path, text: Text) -> Result<Text, Refusal> {
        Ok(text)
    }

    /// The files whose `Extension`s may give `class` this member. Before a member is called absent, the resolver also
    /// sweeps the project for extensions, so this list is for speed and for libraries.
    fn extending<'i>(&self, class: DefRef<'i>, _member: Option<&str>, _files: &'i dyn Files) -> Vec<&'i File> {
        vec![class.file]
    }

    /// The files of the library that `file` is in which mention `word`, where subclasses of its classes may be.
    fn library_mentioning<'i>(&self, file: &'i File, _word: &str, _files: &'i dyn Files) -> Vec<&'i File> {
        vec![file]
    }

    /// The statement that would bring `name` into `from`, which makes the finding a `missing-import`.
    /// `defined` holds the project's definitions of that name at the top of a file or namespace.
    fn import_for(&self, _name: &str, _from: &File, _defined: &[DefRef], _files: &dyn Files) -> Option<String> {
        None
    }

    /// The last word on how sure a miss is. It is asked about every miss but those of `Doubt::Silent`.
    fn reconsider(&self, miss: &Miss, _files: &dyn Files) -> Option<Doubt> {
        miss.doubt
    }

    /// If a function refuses at run time a keyword that its signature takes, the keywords that it does take.
    fn refuses<'i>(&self, _keyword: &LooseKeyword<'_, 'i>, _files: &'i dyn Files) -> Option<Vec<Name>> {
        None
    }

    /// The quick part of `replacement`, asked about every member.
    fn may_be_removed(&self, _name: &str) -> bool {
        false
    }

    /// What to use instead of a member that the installed library has removed, however that hides its absence.
    fn replacement(&self, _used: &Miss, _files: &dyn Files) -> Option<&'static str> {
        None
    }

    /// Why an import may lead elsewhere than `locate` said.
    fn doubt_about_import(&self, _import: &str, _from: &File, _files: &dyn Files) -> Option<Doubt> {
        None
    }

    /// Whether the standard library is known to have a function, method or type of this name, in any module.
    fn has_standard_word(&self, _name: &str) -> bool {
        false
    }

    /// The quick part of `may_have_method`, asked before the project is swept.
    fn is_standard_method(&self, name: &str, from: &File, files: &dyn Files) -> bool {
        self.may_have_method(name, from, files)
    }

    /// Whether a method of this name may exist in the standard library or in what `from` depends on. If not, and the
    /// project has none either, calling it is worth a warning even on an unknown receiver.
    fn may_have_method(&self, _name: &str, _from: &File, _files: &dyn Files) -> bool {
        true
    }

    /// One line for `doctor` about each library or toolchain that guard looked for in this project.
    fn describe_libraries(&self, _files: &dyn Files) -> Vec<String> {
        Vec::new()
    }
}
