//! Declarations of compiled libraries, in one small notation for every language. One a line:
//!
//! ```text
//! class Box<T> java.lang.Object      its bases follow; `end` closes it
//!   new(item:'T)
//!   static val EMPTY Box
//!   fn map<R>(change:('T)'R, limit?, rest*) Box<'R>
//! end
//! fn first<T>(this:Box<'T>) 'T       an extension; so is a `val` with a `this`
//! alias Boxes<T> List<Box<'T>>
//! ```
//!
//! A type is `?` if unknown, `Self`, a type parameter, a function type, or a name for `Language::builtin` with `/`
//! before each nested class. A parameter `_` has no name. Before a keyword may stand `static`, `interface`, `open` (a
//! class with more members than are listed), `unjudged` (more signatures), `lambda` (the method that one stands for)
//! and `companion` (a nested class whose members the class around it has too).

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64;

use super::builder_typed::with_rest_by_name;
use super::facts::{
    Def, DefId, DefKind, Doubt, ExprId, Facts, Flags, Namespaces, Node, Parameter, Passing, ScopeKind, Span,
};
use super::{BUNDLED, Builder, CONSTRUCTOR, File, Files, Policy};
use crate::project::Lang;
use crate::table::Table;

const SUFFIX: &str = ".guard-stub";
/// Types are nested no deeper than this.
const DEEPEST: usize = 24;

pub fn is_stub(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().ends_with(SUFFIX.as_bytes())
}

/// The path of the stub `key` in a compiled library, or in a folder below `BUNDLED`.
pub fn path_in(library: &Path, key: &str) -> PathBuf {
    library.join(format!("{key}{SUFFIX}"))
}

/// The reverse of `path_in`.
pub fn library_of(path: &Path) -> Option<(&Path, &str)> {
    is_stub(path).then(|| Some((path.parent()?, path.file_name()?.to_str()?.strip_suffix(SUFFIX)?)))?
}

/// Whether the notation can hold this name.
pub fn can_spell(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '$'))
}

/// `<a,b>`, or nothing.
pub fn bracketed(parts: &[String]) -> String {
    if parts.is_empty() { String::new() } else { format!("<{}>", parts.join(",")) }
}

/// A language's standard library, as one table of stubs.
#[derive(Clone, Copy)]
pub struct Standard {
    pub lang: Lang,
    pub table: Table,
}

impl Standard {
    pub fn load<'i>(self, key: &str, files: &'i dyn Files) -> Option<&'i File> {
        let path = self.table.has(key).then(|| path_in(&Path::new(BUNDLED).join(self.lang.name()), key))?;
        files.load(&path, self.lang)
    }

    /// For `Language::bundled`.
    pub fn text(self, path: &str) -> Option<&'static str> {
        self.table.get(library_of(Path::new(path))?.1)
    }

    /// `Kotlin 2.3`, from the table's heading.
    pub fn release(self) -> Option<&'static str> {
        self.table.heading().split("from ").nth(1)?.split(" (").next()
    }

    /// The keys that end in this simple name.
    pub fn keys_named(self, name: &str) -> impl Iterator<Item = &'static str> {
        let keys = self.table.starting_with("").map(|(key, _)| key);
        keys.filter(move |key| key.strip_suffix(name).is_some_and(|home| home.ends_with('.')))
    }

    /// The keys that are `prefix` and one more name.
    pub fn names_below(self, prefix: &str) -> impl Iterator<Item = &'static str> {
        self.table.starting_with(prefix).map(|(key, _)| &key[prefix.len()..]).filter(|name| can_spell(name))
    }
}

/// Compiled libraries on disk, each with the sorted hashes of the keys of its stubs.
pub struct Catalogue(Vec<(PathBuf, Vec<u64>)>);

impl Catalogue {
    /// One whose `keys` cannot be had is left out.
    pub fn of(libraries: &[PathBuf], files: &dyn Files, keys: fn(&Path) -> Option<Vec<String>>) -> Self {
        let listed = |path: &PathBuf| {
            let hashes = || {
                Some(
                    keys(path)?
                        .iter()
                        .map(|key| xxh3_64(key.as_bytes()))
                        .collect::<BTreeSet<_>>()
                        .into_iter()
                        .collect(),
                )
            };
            Some((path.clone(), files.digest(path, &hashes)?))
        };
        Self(libraries.iter().filter_map(listed).collect())
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn holding(&self, key: &str) -> impl Iterator<Item = &Path> {
        let hash = xxh3_64(key.as_bytes());
        self.0.iter().filter(move |(_, keys)| keys.binary_search(&hash).is_ok()).map(|(path, _)| path.as_path())
    }

    pub fn load<'i>(&self, key: &str, lang: Lang, files: &'i dyn Files) -> Vec<&'i File> {
        self.holding(key).filter_map(|library| files.load(&path_in(library, key), lang)).collect()
    }
}

pub fn extract(text: &str, policy: &Policy) -> Facts {
    let mut reader = Reader { out: Builder::default(), text, rest: "", generics: Vec::new(), open: Vec::new(), policy };
    for line in text.lines() {
        reader.rest = line;
        reader.line();
    }
    reader.out.finish()
}

struct Reader<'t> {
    out: Builder,
    text: &'t str,
    /// Of the present line.
    rest: &'t str,
    /// The type parameters in reach, innermost last.
    generics: Vec<(&'t str, ExprId)>,
    /// For each class that is not yet closed, how many `generics` there were before it.
    open: Vec<usize>,
    policy: &'t Policy,
}

impl<'t> Reader<'t> {
    fn take(&mut self, mark: char) -> bool {
        self.rest.trim_start().strip_prefix(mark).map(|rest| self.rest = rest).is_some()
    }

    fn word(&mut self) -> &'t str {
        let rest = self.rest.trim_start();
        // `<item>` and its like are names too.
        let own = rest.strip_prefix('<').and_then(|name| name.find('>')).map(|end| end + 2);
        let end = own.or_else(|| rest.find([' ', '<', '>', '(', ')', ',', ':', '?', '*', '/'])).unwrap_or(rest.len());
        self.rest = &rest[end..];
        &rest[..end]
    }

    fn span_of(&self, part: &str) -> Span {
        let start = part.as_ptr().addr() - self.text.as_ptr().addr();
        (start..start + part.len()).into()
    }

    /// Items up to a closing mark, or to the end of the line.
    fn list<T>(&mut self, close: char, mut item: impl FnMut(&mut Self) -> T) -> Vec<T> {
        let mut items = Vec::new();
        while !self.take(close) && !self.rest.is_empty() {
            let left = self.rest.len();
            items.push(item(self));
            self.take(',');
            if self.rest.len() == left {
                self.rest = "";
            }
        }
        items
    }

    fn line(&mut self) {
        let (extent, mut flags, mut is_open, mut is_lambda) = (self.span_of(self.rest), Flags::EXPORTED, false, false);
        let mut is_companion = false;
        let keyword = loop {
            match self.word() {
                "static" => flags |= Flags::STATIC,
                "interface" => flags |= Flags::INTERFACE,
                "unjudged" => flags |= Flags::CONDITIONAL | Flags::OPEN_CONSTRUCTOR,
                "open" => is_open = true,
                "lambda" => is_lambda = true,
                "companion" => is_companion = true,
                keyword => break keyword,
            }
        };
        let (kind, spaces) = match keyword {
            "class" => (DefKind::Class, Namespaces::TYPE),
            "alias" => (DefKind::Alias, Namespaces::TYPE),
            "fn" | "new" => (DefKind::Function, Namespaces::FUNCTION),
            "val" => (DefKind::Variable, Namespaces::VALUE),
            "end" => {
                self.generics.truncate(self.open.pop().unwrap_or_default());
                return self.out.leave();
            }
            _ => return,
        };
        let name = if keyword == "new" { keyword } else { self.word() };
        let id = self.out.define(Def { spaces, flags, extent, ..Def::new(name, kind, self.span_of(name)) });
        if keyword == "new" {
            (self.out[id].name, self.out[id].flags) = (CONSTRUCTOR.into(), flags | Flags::CONSTRUCTOR);
        }
        let outer = self.generics.len();
        if self.rest.starts_with('<') && self.take('<') {
            self.out[id].detail_mut().type_parameters = self.list('>', Self::type_parameter);
        }
        match kind {
            DefKind::Class => {
                self.out[id].detail_mut().bases = self.list('\n', |this| this.type_of(0));
                if is_companion {
                    self.out.lend_members(id);
                }
                let body = self.out.enter_body(ScopeKind::Class, id);
                self.out[body].doubt = is_open.then_some(Doubt::UNREAD);
                // Swift's extensions see the type parameters: `extension Array { var last: Element }`.
                for &(name, value) in self.generics[outer..].iter().filter(|_| self.policy.has_extensions) {
                    let def = Def::new(name, DefKind::Import, Span::default());
                    self.out.define(Def { spaces: Namespaces::TYPE, value: Some(value), ..def });
                }
                return self.open.push(outer);
            }
            DefKind::Alias => self.out[id].value = Some(self.type_of(0)),
            DefKind::Variable if !self.rest.starts_with('(') => self.out[id].declared = Some(self.type_of(0)),
            _ => self.signature(id),
        }
        if is_lambda {
            self.out.let_lambdas_implement(id);
        }
        self.generics.truncate(outer);
    }

    fn type_parameter(&mut self) -> ExprId {
        let name = self.word();
        let (_, parameter) = self.out.type_parameter("", Span::default());
        self.generics.push((name, parameter));
        parameter
    }

    fn signature(&mut self, id: DefId) {
        let (receiver, parameters) = if self.take('(') { self.parameters() } else { Default::default() };
        let returns = self.type_of(0);
        let def = &mut self.out[id];
        if def.kind == DefKind::Variable {
            (def.kind, def.flags) = (DefKind::Function, def.flags | Flags::PROPERTY);
        }
        if receiver.is_some() {
            def.spaces = Namespaces::EXTENSION;
        }
        let detail = def.detail_mut();
        (detail.receiver, detail.parameters, detail.returns) =
            (receiver, Some(with_rest_by_name(parameters)), Some(returns));
    }

    fn parameters(&mut self) -> (Option<ExprId>, Vec<Parameter>) {
        let mut parameters = self.list(')', |this| {
            let mut parameter = match this.word() {
                name if this.take('*') => Parameter::rest(name),
                "_" => Parameter::new("", Passing::Position, this.take('?')),
                name => Parameter::new(name, Passing::PositionOrKeyword, this.take('?')),
            };
            parameter.declared = this.take(':').then(|| this.type_of(0));
            parameter
        });
        let is_extension = parameters.first().is_some_and(|first| first.name == "this");
        (is_extension.then(|| parameters.remove(0).declared.unwrap_or_default()), parameters)
    }

    fn type_of(&mut self, depth: usize) -> ExprId {
        if depth > DEEPEST {
            self.rest = "";
        }
        if self.take('(') {
            let has_receiver = self.rest.strip_prefix("this:").map(|rest| self.rest = rest).is_some();
            let mut parameters = self.list(')', |this| this.type_of(depth + 1));
            let receiver = (has_receiver && !parameters.is_empty()).then(|| parameters.remove(0));
            let returns = self.type_of(depth + 1);
            return self.out.function_type(receiver, &parameters, returns);
        }
        if self.take('?') || self.rest.is_empty() {
            return ExprId::UNKNOWN;
        }
        let mut named = match self.word() {
            "Self" => return self.out.synthetic(Node::SelfType),
            word if let Some(name) = word.strip_prefix('\'') => {
                return self.generics.iter().rfind(|(known, _)| *known == name).map(|(_, id)| *id).unwrap_or_default();
            }
            word => self.out.builtin(word),
        };
        let mut is_nested = false;
        while self.take('/') {
            let name = self.word();
            (named, is_nested) = (self.out.synthetic_member(named, name, Namespaces::TYPE), true);
        }
        let is_applied = self.rest.starts_with('<') && self.take('<');
        let arguments = if is_applied { self.list('>', |this| this.type_of(depth + 1)) } else { Vec::new() };
        match self.policy.generics_by_arity && !is_nested {
            true => self.out.synthetic(Node::Apply { of: named, arguments: arguments.into() }),
            false => self.out.apply(named, arguments),
        }
    }
}
