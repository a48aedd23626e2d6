//! The definitions in a file that other files can reach, with their places and signatures.

use std::ops::Range;

use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::index::Index;
use crate::lang::facts::{Def, DefId, DefKind, ExprId, Facts, Flags, Node, ScopeKind};
use crate::lang::{File, Files};
use crate::names;
use crate::project::{Lang, Lines, Project, Tree};
use crate::report::Skipped;

#[derive(Debug, Clone, Serialize)]
pub struct Symbol {
    pub name: String,
    /// With the classes and namespaces around it.
    pub qualified: String,
    pub kind: &'static str,
    pub path: String,
    pub line: u32,
    pub end_line: u32,
    /// The definition's own header, on one line.
    pub signature: String,
    #[serde(skip)]
    pub lang: Lang,
    #[serde(skip)]
    pub def: DefId,
    #[serde(skip)]
    pub flags: Flags,
    #[serde(skip)]
    pub extent: Range<usize>,
}

impl Symbol {
    pub fn place(&self) -> String {
        format!("{}:{}", self.path, self.line)
    }

    pub fn line_of_text(&self) -> String {
        format!("{}: {} {}", self.place(), self.kind, self.qualified)
    }

    pub fn is_function(&self) -> bool {
        matches!(self.kind, "function" | "method")
    }

    pub fn is_member(&self) -> bool {
        matches!(self.kind, "method" | "field")
    }

    /// Whether code outside the project could use it.
    pub fn is_public(&self) -> bool {
        let is_hidden_folder = |part: &str| part == "internal" || (part.starts_with('_') && !part.starts_with("__"));
        let looks_public = !self.flags.has(Flags::PRIVATE) && !self.name.starts_with(['_', '#']);
        match self.lang {
            _ if self.is_member() => looks_public,
            Lang::Python => {
                self.flags.has(Flags::EXPORTED)
                    || (!self.name.starts_with('_') && !self.path.split('/').any(is_hidden_folder))
            }
            Lang::Go => looks_public && !self.path.split('/').any(|part| part == "internal" || part == "cmd"),
            Lang::JavaScript | Lang::TypeScript => self.flags.has(Flags::EXPORTED),
            _ => looks_public,
        }
    }

    /// Whether `query` is its name, with as many of its owners and folders before it as the user chose to give.
    pub fn answers_to(&self, query: &str) -> bool {
        let query = query.replace("::", ".").replace(['#', '/', ':'], ".");
        let in_file =
            |file: &str| format!(".{}.{}", file.replace('/', ".").trim_end_matches(".__init__"), self.qualified);
        let stem = self.path.rsplit_once('.').map_or(&*self.path, |(stem, _)| stem);
        query.ends_with(&self.name)
            && [stem, &self.path].into_iter().any(|file| in_file(file).ends_with(&format!(".{query}")))
    }
}

/// The identifier that a dotted name ends in.
pub fn last_part(query: &str) -> &str {
    query.rsplit(['.', ':', '#', '/']).next().unwrap_or(query)
}

/// In order of position. A variable that is assigned several times is listed where it first is.
pub fn of_facts(facts: &Facts, lang: Lang, path: &str, text: &str) -> Vec<Symbol> {
    let lines = Lines::new(text);
    let extended: FxHashMap<_, _> =
        facts.extensions.iter().map(|extension| (extension.body, type_name(facts, extension.target))).collect();
    let is_listed = |&id: &DefId| {
        let def = &facts[id];
        let is_first = || facts.named(def.scope, &def.name).first() == Some(&id);
        !def.name.is_empty()
            && def.span.end > def.span.start
            && matches!(facts[def.scope].kind, ScopeKind::Module | ScopeKind::Class)
            && !facts.is_local(id)
            && match def.kind {
                DefKind::Function | DefKind::Class | DefKind::Alias | DefKind::Namespace => true,
                DefKind::Variable => is_first(),
                DefKind::Parameter | DefKind::Import | DefKind::TypeParameter => false,
            }
    };
    let symbol = |id: DefId| {
        let def = &facts[id];
        let owners = facts.outward(def.scope).filter_map(|scope| match extended.get(&scope) {
            Some(target) => *target,
            None => Some(&*facts[facts[scope].owner?].name).filter(|name| !name.is_empty()),
        });
        let mut parts: Vec<&str> = std::iter::once(&*def.name).chain(owners).collect();
        parts.reverse();
        let written = written_as(facts, def);
        let extent =
            def.extent.start.min(written.extent.start) as usize..def.extent.end.max(written.extent.end) as usize;
        Symbol {
            name: def.name.to_string(),
            qualified: parts.join("."),
            kind: kind(written.kind, facts[def.scope].kind == ScopeKind::Class),
            path: path.to_owned(),
            line: lines.line_of(def.span.start as usize),
            end_line: lines.line_of(extent.end.saturating_sub(1).max(def.span.start as usize)),
            signature: header(
                text,
                lines.start_of(lines.line_of(def.span.start as usize)).max(extent.start),
                def.span.end as usize,
                extent.end,
                lang == Lang::Python && written.kind != DefKind::Variable,
                written.kind == DefKind::Function,
            ),
            lang,
            def: id,
            flags: def.flags,
            extent,
        }
    };
    let mut symbols: Vec<Symbol> = facts.def_ids().filter(is_listed).map(symbol).collect();
    symbols.sort_by_key(|symbol| (symbol.extent.start, std::cmp::Reverse(symbol.extent.end)));
    symbols
}

/// The lambda that a variable holds, or else the definition itself.
pub fn written_as<'f>(facts: &'f Facts, def: &'f Def) -> &'f Def {
    match def.value.map(|value| &facts[value].node) {
        Some(&Node::Def(held)) if def.kind == DefKind::Variable && facts[held].kind == DefKind::Function => {
            &facts[held]
        }
        _ => def,
    }
}

fn kind(kind: DefKind, is_member: bool) -> &'static str {
    match (kind, is_member) {
        (DefKind::Function, true) => "method",
        (DefKind::Function, false) => "function",
        (DefKind::Class, _) => "class",
        (DefKind::Alias, _) => "alias",
        (DefKind::Namespace, _) => "namespace",
        (_, true) => "field",
        (_, false) => "variable",
    }
}

fn type_name(facts: &Facts, id: ExprId) -> Option<&str> {
    facts[id].name().or_else(|| type_name(facts, facts[id].node.operands().next()?))
}

/// From the start of the name's line to the body or the value, with white space folded. A function that is a value
/// runs to its own body: `const add = (a, b)`.
fn header(text: &str, start: usize, name_end: usize, end: usize, ends_at_colon: bool, is_function: bool) -> String {
    const LONGEST: usize = 2000;
    let rest = text.get(name_end..end.max(name_end)).unwrap_or_default();
    let mut depth = 0i32;
    let is_end = |&(at, sign): &(usize, char)| {
        let is_body = depth == 0
            && (matches!(sign, '{' | '\n' | ';')
                || (ends_at_colon && sign == ':')
                || (rest[at..].starts_with(" = ") && (at > 0 || !is_function))
                || rest[at..].starts_with(" =>"));
        depth += i32::from(matches!(sign, '(' | '[')) - i32::from(matches!(sign, ')' | ']'));
        is_body || at > LONGEST
    };
    let length = rest.char_indices().find(is_end).map_or(rest.len(), |(at, _)| at);
    let header = text.get(start.max(name_end.saturating_sub(LONGEST))..name_end + length).unwrap_or_default();
    let folded = header.split_whitespace().collect::<Vec<_>>().join(" ");
    folded
        .replace("( ", "(")
        .replace(", )", ")")
        .replace(" )", ")")
        .trim_end_matches(" ...")
        .trim_end_matches(':')
        .to_owned()
}

/// The symbols of a text that may be on no disk. Empty if it is no source code, or cannot be lowered.
pub fn of_text(path: &str, text: &str) -> Vec<Symbol> {
    let lowered = Lang::of_file(path, text).and_then(|lang| Some((lang, names::outline(path, text, lang).ok()?)));
    lowered.map(|(lang, facts)| of_facts(&facts, lang, path, text)).unwrap_or_default()
}

pub fn of_file(index: &Index, file: &File) -> Vec<Symbol> {
    of_facts(&file.facts, file.lang, &index.shown_path(file), &index.text(file).unwrap_or_default())
}

pub fn source_paths(project: &Project, tree: &Tree) -> Vec<String> {
    tree.files().into_iter().filter(|path| Lang::may_be_source(path) && !project.config.ignores(path)).collect()
}

/// The symbols of the whole project, by file, and the files that were left out.
pub fn of_project(project: &Project) -> (Vec<(String, Vec<Symbol>)>, Vec<Skipped>) {
    let tree = project.tree();
    names::read_files(project, &tree, &source_paths(project, &tree), |index, file, path| {
        (path.to_owned(), of_file(index, file))
    })
}

/// The innermost function or class around each offset; a variable only where neither is. Offsets are asked in order.
pub struct Enclosing<'s> {
    symbols: &'s [Symbol],
    next: usize,
    open: Vec<usize>,
}

impl<'s> Enclosing<'s> {
    pub fn new(symbols: &'s [Symbol]) -> Self {
        Self { symbols, next: 0, open: Vec::new() }
    }

    pub fn at(&mut self, offset: usize) -> Option<usize> {
        while let Some(symbol) = self.symbols.get(self.next).filter(|symbol| symbol.extent.start <= offset) {
            self.close(symbol.extent.start);
            if symbol.is_function() || self.open.last().is_none_or(|&outer| !self.symbols[outer].is_function()) {
                self.open.push(self.next);
            }
            self.next += 1;
        }
        self.close(offset);
        self.open.last().copied()
    }

    fn close(&mut self, offset: usize) {
        while self.open.pop_if(|inner| self.symbols[*inner].extent.end <= offset).is_some() {}
    }
}
