//! What a file says about itself that is no definition and no expression.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::facts::{DefId, Facts, Name, ScopeId, Span};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Note {
    pub topic: Topic,
    /// Empty where the topic says all.
    pub text: Name,
    pub place: Place,
}

/// What in the file a note is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Place {
    File,
    Scope(ScopeId),
    Def(DefId),
    /// From one offset to another.
    Text(u32, u32),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Topic {
    /// A package or namespace that the file belongs to.
    Package,
    /// An import that brings in names without spelling them: `#include "a.h"`, `import java.util.*`.
    Includes,
    /// A module or library that the file takes with `require`.
    Requires,
    /// The name of a script that the file sources, or `?` if it is computed.
    Sources,
    /// A class or object that the file gives members which guard cannot list.
    Opens,
    /// An imported table or module that is given computed members: `setattr(config, key, value)`.
    Fills,
    /// The fixed start, perhaps empty, of global names that are made at run time.
    MakesGlobals,

    /// C: a word that a macro pastes to another.
    Pastes,
    /// C++: a class or struct that is declared here and defined elsewhere.
    Forward,
    /// C++: a header with the suffix of C's.
    IsCpp,

    /// C#: a namespace that a `global using` brings into every file of the project.
    GlobalUsing,

    /// Dart: a library that is exported, written as an import is.
    Exports,
    /// Dart: a file that is a part of this library.
    Part,
    /// Dart: the file is a part of the library with this address or name.
    PartOf,
    /// Dart: an import under a prefix, which brings only its extensions into reach.
    Prefixed,

    /// Go: an import whose package's name is not written.
    UnnamedImport,
    /// Go: the file has a build constraint.
    Tagged,
    /// Go: the constraint holds `ignore`.
    Ignored,
    /// Go: a release that the constraint names.
    Release,

    /// Java: a listed class whose static members are imported whole. C#: the namespace of any such class.
    StaticWildcard,
    /// Java: Lombok writes members into the file's classes.
    Lombok,
    /// Java: a class that one of the file's classes extends.
    Superclass,

    /// JavaScript: the pattern of a `declare module`, at its scope.
    DeclaresModule,
    /// JavaScript: a name from an `eslint-env` comment.
    Environment,
    /// JavaScript: a package from a `<reference types>` comment.
    ReferencesTypes,
    /// JavaScript: a class that gives or takes members by copying: `Object.assign(Shape.prototype, drawing)`.
    Mixes,
    /// JavaScript: a type checker holds the file to its declarations.
    Typed,
    /// JavaScript: `// @ts-check`
    AsksForCheck,
    /// JavaScript: the file is no module, so its top level is global.
    Script,
    /// JavaScript: its default export, if it names none, is the module itself.
    IsOwnDefault,
    /// JavaScript: `{ [KIND]: 1 }`
    ComputesKeys,
    /// JavaScript: `window[name] = 1`
    ComputesGlobals,

    /// PHP: a class with an interface from another vendor, which may give it constants.
    HasForeignInterface,
    /// PHP: the name that `class_alias` gives.
    ClassAlias,
    /// PHP: an extension that the file tests for.
    TestsExtension,

    /// Python: the package changes `__path__`, `sys.modules` or the import hooks.
    RewiresImports,
    /// Python: the module has a `__getattr__`.
    Lazy,
    /// Python: that `__getattr__` only compares the name with strings.
    LazySpeltOut,
    /// Python: the module has an `__all__`.
    ListsExports,
    /// Python: a name that a library lists only to say that it is gone.
    Removed,

    /// R: a package that is attached, or `?` for code that is loaded by a name that guard cannot tell.
    Attaches,
    /// R: as `Attaches` and `Sources`, inside a function.
    MayAttach,

    /// Ruby: the full name of a class or module, at its definition.
    Class,
    /// Ruby: the file makes constants at run time.
    MakesConstants,
    /// Ruby: a fixed part of method names that are made at run time.
    NamePart,

    /// Rust: a crate that an `extern crate` names.
    ExternCrate,
    /// Rust: a `macro_rules!`, with its kind and the words that it writes.
    MacroDefinition,
    /// Rust: a macro that is invoked as an item, with the words that it is given.
    MacroExpansion,
    /// Rust: a macro, at those of its arguments that were lowered.
    MacroArguments,
    /// Rust: a name that starts a path.
    PathRoot,
    /// Rust: a name that starts a `use`.
    ImportRoot,
}

impl From<Span> for Place {
    fn from(span: Span) -> Self {
        Self::Text(span.start, span.end)
    }
}

impl Facts {
    pub fn notes_on(&self, topic: Topic) -> impl Iterator<Item = &Note> {
        self.notes.iter().filter(move |note| note.topic == topic)
    }

    pub fn noted(&self, topic: Topic) -> impl Iterator<Item = &str> {
        self.notes_on(topic).map(|note| note.text.as_str())
    }

    pub fn has_note(&self, topic: Topic) -> bool {
        self.notes_on(topic).next().is_some()
    }

    /// Each note's topic, alone and with each of its words, or with `-`.
    pub fn noted_words(&self) -> BTreeSet<(Topic, &str)> {
        let words = self.notes.iter().flat_map(|Note { topic, text, .. }| {
            if text.is_empty() { "-" } else { text }.split(' ').chain([""]).map(|word| (*topic, word))
        });
        words.collect()
    }
}
