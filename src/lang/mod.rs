//! One module a language: text in, facts out.

mod bash;
mod builder;
mod builder_ext;
mod calls_only;
pub mod facts;
mod go;
mod java;
mod javascript;
mod language;
mod lua;
mod narrowing;
pub mod notes;
mod php;
mod python;
mod r;
mod ruby;
mod rust;
mod stub_classes;
pub mod traits;
mod zig;

use crate::project::Lang;

pub use builder::Builder;
pub use language::{
    BUNDLED, Bindings, DefRef, ExprRef, File, Files, Inference, Language, Located, LookupScopes, LooseKeyword, Miss,
    Module, Policy, ScopeRef, Shared, Source,
};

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
            Self::C => &calls_only::C,
            Self::Cpp => &calls_only::CPP,
            Self::CSharp => &calls_only::C_SHARP,
            Self::Dart => &calls_only::DART,
            Self::Kotlin => &calls_only::KOTLIN,
            Self::Swift => &calls_only::SWIFT,
        }
    }
}
