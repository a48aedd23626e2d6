//! The languages guard knows, and how a file is told to be in one.

use serde::{Deserialize, Serialize};

macro_rules! languages {
    ($($variant:ident $name:literal [$($alias:literal)*] [$($suffix:literal)*] $grammar:path,)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum Lang {
            $(#[serde(rename = $name)] $variant,)*
        }

        impl Lang {
            pub const ALL: &[Lang] = &[$(Self::$variant,)*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// Other names for the language, and the interpreters that a `#!` line names.
            fn aliases(self) -> &'static [&'static str] {
                match self { $(Self::$variant => &[$($alias),*],)* }
            }

            /// The usual one first.
            pub fn suffixes(self) -> &'static [&'static str] {
                match self { $(Self::$variant => &[$($suffix),*],)* }
            }

            pub fn grammar(self) -> tree_sitter::Language {
                match self { $(Self::$variant => $grammar.into(),)* }
            }
        }
    };
}

languages! {
    Python "python" ["pypy"] ["py" "pyi" "pyw" "ipynb"] tree_sitter_python::LANGUAGE,
    JavaScript "javascript" ["node" "nodejs"] ["js" "jsx" "mjs" "cjs" "gs"] tree_sitter_javascript::LANGUAGE,
    TypeScript "typescript" ["ts-node" "deno" "bun"] ["ts" "tsx" "mts" "cts" "vue" "svelte"] tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
    Go "go" ["golang"] ["go"] tree_sitter_go::LANGUAGE,
    Rust "rust" [] ["rs"] tree_sitter_rust::LANGUAGE,
    Java "java" [] ["java"] tree_sitter_java::LANGUAGE,
    C "c" [] ["c" "h"] tree_sitter_c::LANGUAGE,
    Cpp "cpp" ["c++"] ["cpp" "cc" "cxx" "hpp" "hh" "hxx"] tree_sitter_cpp::LANGUAGE,
    CSharp "csharp" ["c#" "c_sharp"] ["cs"] tree_sitter_c_sharp::LANGUAGE,
    Php "php" [] ["php"] tree_sitter_php::LANGUAGE_PHP,
    Ruby "ruby" [] ["rb" "rake" "gemspec"] tree_sitter_ruby::LANGUAGE,
    Kotlin "kotlin" [] ["kt" "kts"] tree_sitter_kotlin_ng::LANGUAGE,
    Swift "swift" [] ["swift"] tree_sitter_swift::LANGUAGE,
    Dart "dart" [] ["dart"] tree_sitter_dart::LANGUAGE,
    Lua "lua" ["luajit"] ["lua"] tree_sitter_lua::LANGUAGE,
    R "r" ["rscript"] ["R" "r"] tree_sitter_r::LANGUAGE,
    Zig "zig" [] ["zig"] tree_sitter_zig::LANGUAGE,
    Bash "bash" ["shell" "dash"] ["sh" "bash"] tree_sitter_bash::LANGUAGE,
}

impl Lang {
    /// Whether its parser reads nearly all released code, so that what it rejects is very likely broken.
    pub fn has_trusty_grammar(self) -> bool {
        matches!(self, Self::Python | Self::Go | Self::Rust | Self::Java | Self::Php | Self::Lua | Self::R)
    }

    /// By name, alias or suffix, as a user would type it.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase();
        let is_called = |lang: &Self| lang.name() == name || lang.aliases().contains(&&*name);
        Self::ALL.iter().copied().find(is_called).or_else(|| Self::of_suffix(&name))
    }

    /// The language that a user asked for, if any.
    pub fn asked_for(name: Option<&str>) -> anyhow::Result<Option<Self>> {
        name.map(|name| Self::named(name).ok_or_else(|| anyhow::anyhow!("unknown language `{name}`"))).transpose()
    }

    pub fn of_suffix(suffix: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|lang| lang.suffixes().contains(&suffix))
    }

    pub fn of_path(path: &str) -> Option<Self> {
        Self::of_suffix(suffix(path)?)
    }

    /// As a Ruby wrapper called `tool.py` is. Node runs TypeScript too, and a shell line may start any program.
    pub fn is_misnamed(path: &str, text: &str) -> bool {
        let interpreter =
            Self::of_file("", text).filter(|it| !matches!(it, Self::Bash | Self::JavaScript | Self::TypeScript));
        Self::of_path(path).zip(interpreter).is_some_and(|(named, run)| named != run)
    }

    /// By suffix, or by the `#!` line of a file that has none.
    pub fn of_file(path: &str, text: &str) -> Option<Self> {
        if let Some(suffix) = suffix(path) {
            return Self::of_suffix(suffix);
        }
        let mut words = text.lines().next()?.strip_prefix("#!")?.split_whitespace();
        words.find_map(|word| {
            Self::named(word.rsplit('/').next()?.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
        })
    }

    /// Whether a file can be source code, judged by its name alone.
    pub fn may_be_source(path: &str) -> bool {
        suffix(path).is_none_or(|suffix| Self::of_suffix(suffix).is_some())
    }
}

fn suffix(path: &str) -> Option<&str> {
    std::path::Path::new(path).extension()?.to_str()
}
