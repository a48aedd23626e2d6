//! JavaScript and TypeScript, with JSX and the scripts of Vue and Svelte files.

mod auto_imports;
mod doubts;
mod entry_points;
mod extract;
mod globals;
mod host_types;
mod libraries;
mod locate;
mod manifest;
mod parse;
mod suggest;

use std::path::Path;

use self::extract::EXPORTS;
use super::facts::{Doubt, Facts};
use super::{
    BUNDLED, Bindings, DefRef, File, Files, Inference, Language, Located, LookupScopes, Miss, Module, Policy, Source,
};
use crate::lang::notes::Topic;
use crate::project::Lang;
use crate::syntax::Refusal;
use crate::table::Table;

/// The built-in classes by name, and Node's modules as `node/NAME`.
const DECLARATIONS: Table = Table::sections(include_str!("../../../config/javascript/declarations.txt"));

static POLICY: Policy = Policy {
    bindings: Bindings::Merged,
    class_scope_encloses: false,
    wildcards_reexport: true,
    duck_typed: true,
    constructors: &["constructor"],
    constructors_inherit: true,
    root_class: Some("ObjectPrototype"),
    class_class: Some("FunctionPrototype"),
    string_class: Some("String"),
    tuple_class: Some("Array"),
    call_operator: Some(extract::CALL),
    construct_operator: Some(extract::CONSTRUCT),
    element: Some(extract::ELEMENT),
    inference: Inference::Structural,
    awaitables: &["Promise", "PromiseLike"],
    constants: &["String", "Number", "Boolean", "Array"],
    scalars: &["Number", "Boolean"],
    interop_languages: &[Lang::JavaScript, Lang::TypeScript],
    ..Policy::STATIC
};

pub struct JavaScript {
    /// Decides the dialect of a file whose name does not.
    pub is_typescript: bool,
}

impl Language for JavaScript {
    fn has_standard_word(&self, name: &str) -> bool {
        DECLARATIONS.has_word(name) || globals::TYPES.has_word(name)
    }

    fn policy(&self) -> &'static Policy {
        &POLICY
    }

    fn extract(&self, source: &Source) -> Result<Facts, Refusal> {
        extract::extract(source, self.is_typescript)
    }

    fn locate<'i>(&self, import: &str, from: &'i File, files: &'i dyn Files) -> Located<'i> {
        locate::locate(import, from, files)
    }

    fn members<'i>(&self, module: &Module, name: Option<&str>, files: &'i dyn Files) -> LookupScopes<'i> {
        let Some(file) = module.places.first().and_then(|path| load(path, files)) else {
            return LookupScopes { doubt: Some(Doubt::UNREAD), ..LookupScopes::default() };
        };
        let declared = name
            .zip(module.places.get(1))
            .and_then(|(name, types)| Some(host_types::declaring(load(types, files)?, name)));
        if let Some(scopes) = declared.filter(|scopes| !scopes.is_empty()) {
            // Node may have as a value what these declare as a type alone.
            return LookupScopes {
                scopes,
                known: name.map(Into::into).into_iter().collect(),
                ..LookupScopes::default()
            };
        }
        let exports = file.scope(EXPORTS);
        if name != Some("default") || !file.facts.named(EXPORTS, "default").is_empty() {
            return LookupScopes { scopes: vec![exports], ..LookupScopes::default() };
        }
        // `export *` never passes a default on.
        let submodule = file.facts.has_note(Topic::IsOwnDefault).then(|| module.clone());
        LookupScopes { submodule, doubt: exports.get().doubt, ..LookupScopes::default() }
    }

    fn ambient<'i>(&self, from: &'i File, name: Option<&str>, files: &'i dyn Files) -> LookupScopes<'i> {
        globals::ambient(from, name, files)
    }

    fn bundled(&self, path: &str) -> Option<&'static str> {
        DECLARATIONS.get(path.strip_suffix(".d.ts")?)
    }

    fn import_for(&self, name: &str, from: &File, defined: &[DefRef], files: &dyn Files) -> Option<String> {
        suggest::import_for(name, from, defined, files)
    }

    fn reconsider(&self, miss: &Miss, files: &dyn Files) -> Option<Doubt> {
        miss.doubt.max(doubts::reconsider(miss, files))
    }

    fn doubt_about_import(&self, import: &str, from: &File, files: &dyn Files) -> Option<Doubt> {
        locate::guessed_package(import, from, files).map(|_| Doubt::Warn(crate::lang::facts::Excuse::Generated))
    }

    fn describe_libraries(&self, files: &dyn Files) -> Vec<String> {
        libraries::describe(files)
    }
}

fn load<'i>(path: &Path, files: &'i dyn Files) -> Option<&'i File> {
    let lang = Lang::of_suffix(path.extension()?.to_str()?).filter(|lang| POLICY.interop_languages.contains(lang))?;
    files.load(path, lang)
}

fn bundled<'i>(key: &str, files: &'i dyn Files) -> Option<&'i File> {
    DECLARATIONS.has(key).then(|| load(&Path::new(BUNDLED).join(format!("{key}.d.ts")), files))?
}

/// The project's JavaScript and TypeScript files that hold a word.
fn mentioning<'i>(word: &str, files: &'i dyn Files) -> Vec<&'i File> {
    POLICY.interop_languages.iter().flat_map(|&lang| files.mentioning(word, lang)).collect()
}

/// Whether `word` stands in `text` as a whole identifier.
fn holds_word(text: &str, word: &str) -> bool {
    let is_part = |c: char| c.is_alphanumeric() || matches!(c, '_' | '$');
    memchr::memmem::find_iter(text.as_bytes(), word)
        .any(|start| !text[..start].ends_with(is_part) && !text[start + word.len()..].starts_with(is_part))
}
