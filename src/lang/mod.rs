//! One module a language: text in, facts out.

mod bash;
mod builder;
mod called;
pub mod facts;
mod go;
mod java;
mod javascript;
mod language;
mod listed;
pub mod lowering;
mod lua;
pub mod parallel;
pub mod parsed;
mod php;
mod python;
mod r;
mod registry;
mod ruby;
mod rust;
pub mod syntax;
pub mod table;
mod zig;

pub use builder::Builder;
pub use language::{
    BUNDLED, Bindings, DefRef, ExprRef, File, Files, Language, Located, Miss, Module, Policy, Reach, ScopeRef, Shared,
    Source,
};
pub use registry::Lang;

impl Lang {
    /// None if names are not checked in this language.
    pub fn language(self) -> Option<&'static dyn Language> {
        match self {
            Self::Python => Some(&python::Python),
            Self::Go => Some(&go::Go),
            Self::Java => Some(&java::Java),
            Self::Rust => Some(&rust::Rust),
            Self::Zig => Some(&zig::Zig),
            Self::JavaScript => Some(&javascript::JavaScript { is_typescript: false }),
            Self::TypeScript => Some(&javascript::JavaScript { is_typescript: true }),
            Self::Php => Some(&php::Php),
            Self::Ruby => Some(&ruby::Ruby),
            Self::Lua => Some(&lua::Lua),
            Self::R => Some(&r::R),
            Self::Bash => Some(&bash::Bash),
            Self::C => Some(&called::C),
            Self::Cpp => Some(&called::CPP),
            Self::CSharp => Some(&called::C_SHARP),
            Self::Dart => Some(&called::DART),
            Self::Kotlin => Some(&called::KOTLIN),
            Self::Swift => Some(&called::SWIFT),
        }
    }
}

/// The deepest syntax tree that is checked.
pub const MAX_DEPTH: usize = 10_000;

/// Why a file could not be lowered to facts.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Refusal {
    TooDeep,
    TooSlow,
    Malformed(String),
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::TooDeep => write!(f, "nested more than {MAX_DEPTH} levels deep"),
            Self::TooSlow => f.write_str("its grammar could not parse it in time"),
            Self::Malformed(cause) => f.write_str(cause),
        }
    }
}
