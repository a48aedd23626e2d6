//! One module a language: text in, facts out.

mod bash;
mod builder;
mod builder_ext;
mod builder_typed;
mod c;
mod csharp;
mod dart;
mod declared;
pub mod facts;
mod go;
mod java;
mod javascript;
mod jvm;
mod kotlin;
mod language;
mod lua;
mod narrowing;
pub mod notes;
mod php;
mod python;
mod r;
mod rows;
mod ruby;
mod rust;
mod stub_classes;
pub mod stubs;
mod swift;
pub mod traits;
mod unread;
mod zig;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Context;

use crate::project::Lang;

pub use builder::Builder;
pub use language::{
    BUNDLED, Bindings, CALL, CONSTRUCTOR, DefRef, ExprRef, File, Files, Inference, Language, Located, LookupScopes,
    LooseKeyword, Miss, Module, Policy, Receivers, ScopeRef, Shared, Source,
};
pub use python::installed_version;

impl Lang {
    pub fn language(self) -> &'static dyn Language {
        match self {
            Self::Python => &python::Python,
            Self::Go => &go::Go,
            Self::Java => &java::Java,
            Self::Rust => &rust::Rust,
            Self::Zig => &zig::Zig,
            Self::JavaScript => &javascript::JavaScript { is_typescript: false },
            Self::TypeScript => &javascript::JavaScript { is_typescript: true },
            Self::Php => &php::Php,
            Self::Ruby => &ruby::Ruby,
            Self::Lua => &lua::Lua,
            Self::R => &r::R,
            Self::Bash => &bash::Bash,
            Self::C | Self::Cpp => &c::C,
            Self::CSharp => &csharp::CSharp,
            Self::Dart => &dart::Dart,
            Self::Kotlin => &kotlin::Kotlin,
            Self::Swift => &swift::Swift,
        }
    }
}

/// The table of stubs for some jars or assemblies, as `config/` holds them for the standard libraries.
pub fn table_of_stubs(libraries: &[PathBuf]) -> anyhow::Result<String> {
    let mut sections: BTreeMap<String, String> = BTreeMap::new();
    for library in libraries {
        let is_jar = library.extension().is_some_and(|suffix| suffix == "jar");
        let stubs = if is_jar { jvm::all_stubs(library) } else { csharp::all_stubs(library) };
        for (key, text) in stubs.with_context(|| format!("cannot read {}", library.display()))? {
            sections.entry(key).or_default().push_str(&text);
        }
    }
    Ok(sections.iter().map(|(key, text)| format!("== {key}\n{text}")).collect())
}
