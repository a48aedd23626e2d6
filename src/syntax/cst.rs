//! A tree-sitter tree copied into one flat table, where walking in any direction is cheap and kinds are plain words.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use super::grammar::{self, Grammar};
use super::{Refusal, Span, component};
use crate::project::Lang;

/// A grammar's words, by the numbers that its nodes carry.
struct Vocabulary {
    kinds: Vec<Box<str>>,
    fields: Vec<Box<str>>,
}

impl Vocabulary {
    fn of(grammar: Grammar) -> &'static Self {
        static ALL: [OnceLock<Vocabulary>; Grammar::COUNT] = [const { OnceLock::new() }; Grammar::COUNT];
        ALL[grammar.index()].get_or_init(|| {
            let grammar = grammar.language();
            let word = |word: Option<&str>| word.unwrap_or_default().into();
            Self {
                kinds: (0..grammar.node_kind_count() as u16).map(|id| word(grammar.node_kind_for_id(id))).collect(),
                fields: (0..=grammar.field_count() as u16).map(|id| word(grammar.field_name_for_id(id))).collect(),
            }
        })
    }
}

/// Rows are in source order, each before its children. Row 0 is the absent node.
#[derive(Default)]
struct Row {
    kind: &'static str,
    field: &'static str,
    start: u32,
    end: u32,
    parent: u32,
    previous: u32,
    /// The first row that is not below this one.
    after: u32,
    is_named: bool,
    is_comment: bool,
    is_missing: bool,
    has_error: bool,
}

pub struct Parsed<'s> {
    text: Cow<'s, str>,
    rows: Vec<Row>,
    /// The part of `text` that is the file's own.
    own: Range<u32>,
    /// Where that part starts in the file.
    offset: u32,
}

impl<'s> Parsed<'s> {
    pub fn new(lang: Lang, text: &'s str) -> Result<Self, Refusal> {
        Self::build(Grammar::Of(lang), text.into(), 0..text.len(), 0)
    }

    /// TypeScript with JSX, which has a grammar of its own.
    pub fn tsx(text: &'s str) -> Result<Self, Refusal> {
        Self::build(Grammar::Tsx, text.into(), 0..text.len(), 0)
    }

    /// In the dialect that the file's name calls for. Of a component, the scripts alone.
    pub fn of_file(lang: Lang, path: &str, text: &'s str) -> Result<Self, Refusal> {
        let code: Cow<str> =
            if component::is_component(path) { component::scripts(text).code.into() } else { text.into() };
        let own = 0..code.len();
        Self::build(if path.ends_with(".tsx") { Grammar::Tsx } else { Grammar::Of(lang) }, code, own, 0)
    }

    /// A piece of a file that starts at `offset`, parsed between two made-up texts: a loose snippet inside a function,
    /// or a macro's arguments inside a call. Spans point into the file, and are empty for what was made up.
    pub fn wrapped(lang: Lang, [before, piece, after]: [&str; 3], offset: u32) -> Result<Self, Refusal> {
        Self::build(
            Grammar::Of(lang),
            [before, piece, after].concat().into(),
            before.len()..before.len() + piece.len(),
            offset,
        )
    }

    /// As `new`, but a short text that does not parse is tried between each pair of `frames`, as it may be a snippet.
    pub fn completed(lang: Lang, text: &'s str, frames: &[[&str; 2]]) -> Result<Self, Refusal> {
        const LONGEST_SNIPPET: usize = 8 << 10;
        let plain = Self::new(lang, text)?;
        let frames = frames.iter().filter(|_| plain.root().has_error() && text.len() <= LONGEST_SNIPPET);
        let mut framed = frames.filter_map(|[before, after]| Self::wrapped(lang, [before, text, after], 0).ok());
        Ok(framed.find(|parsed| !parsed.root().has_error()).unwrap_or(plain))
    }

    fn build(grammar: Grammar, text: Cow<'s, str>, own: Range<usize>, offset: u32) -> Result<Self, Refusal> {
        let tree = grammar::parse(grammar, &text)?;
        let vocabulary = Vocabulary::of(grammar);
        let is_broken = tree.root_node().has_error();
        let mut rows = Vec::with_capacity(tree.root_node().descendant_count() + 1);
        rows.push(Row::default());
        let mut cursor = tree.walk();
        let (mut parent, mut previous) = (0, 0);
        'walk: loop {
            let node = cursor.node();
            let kind = vocabulary.kinds.get(usize::from(node.kind_id())).map_or("ERROR", |kind| &**kind);
            let index = rows.len() as u32;
            rows.push(Row {
                kind,
                field: cursor.field_id().map_or("", |id| &vocabulary.fields[usize::from(id.get())]),
                start: node.start_byte() as u32,
                end: node.end_byte() as u32,
                parent,
                previous,
                after: index + 1,
                is_named: node.is_named(),
                is_comment: kind.ends_with("comment"),
                is_missing: is_broken && node.is_missing(),
                has_error: is_broken && node.has_error(),
            });
            if cursor.goto_first_child() {
                (parent, previous) = (index, 0);
                continue;
            }
            previous = index;
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    break 'walk;
                }
                rows[parent as usize].after = rows.len() as u32;
                (parent, previous) = (rows[parent as usize].parent, parent);
            }
        }
        Ok(Self { text, rows, own: own.start as u32..own.end as u32, offset })
    }

    pub fn root(&self) -> Syntax<'_> {
        Syntax { tree: self, index: 1 }
    }
}

/// A node. One that is asked for and not there is *absent*: its kind and text are empty and it has no children, so
/// chains such as `node.field("a").field("b")` need no checks.
#[derive(Clone, Copy)]
pub struct Syntax<'t> {
    tree: &'t Parsed<'t>,
    index: u32,
}

impl<'t> Syntax<'t> {
    fn row(self) -> &'t Row {
        &self.tree.rows[self.index as usize]
    }

    fn at(self, index: u32) -> Self {
        Self { index, ..self }
    }

    fn or_absent(self, found: Option<Self>) -> Self {
        found.unwrap_or(self.at(0))
    }

    pub fn exists(self) -> bool {
        self.index != 0
    }

    pub fn present(self) -> Option<Self> {
        self.exists().then_some(self)
    }

    pub fn kind(self) -> &'static str {
        self.row().kind
    }

    pub fn is(self, kind: &str) -> bool {
        self.kind() == kind
    }

    /// False for punctuation and keywords.
    pub fn is_named(self) -> bool {
        self.row().is_named
    }

    /// The field of its parent that it fills, or nothing.
    pub fn role(self) -> &'static str {
        self.row().field
    }

    pub fn text(self) -> &'t str {
        self.tree.text.get(self.row().start as usize..self.row().end as usize).unwrap_or_default()
    }

    pub fn span(self) -> Span {
        let Parsed { own, offset, .. } = self.tree;
        let place = |byte: u32| byte.clamp(own.start, own.end) - own.start + offset;
        Span { start: place(self.row().start), end: place(self.row().end) }
    }

    /// Every child: punctuation, keywords and comments too.
    pub fn tokens(self) -> impl Iterator<Item = Self> + Clone {
        let end = self.row().after;
        let within = move |index: u32| (index < end).then(|| self.at(index));
        std::iter::successors(within(self.index + 1), move |child| within(child.row().after))
    }

    /// The named children, less comments.
    pub fn children(self) -> impl Iterator<Item = Self> + Clone {
        self.tokens().filter(|child| child.row().is_named && !child.row().is_comment)
    }

    /// This node and all below it, in source order.
    pub fn descendants(self) -> impl Iterator<Item = Self> {
        (self.index..self.row().after).map(move |index| self.at(index))
    }

    pub fn fields(self, name: &'static str) -> impl Iterator<Item = Self> + Clone {
        self.tokens().filter(move |child| child.role() == name && child.kind() != ",")
    }

    pub fn field(self, name: &'static str) -> Self {
        self.or_absent(self.fields(name).next())
    }

    /// The first child of this kind, which may be a keyword or punctuation.
    pub fn child(self, kind: &str) -> Self {
        self.or_absent(self.tokens().find(|child| child.is(kind)))
    }

    pub fn has(self, kind: &str) -> bool {
        self.child(kind).exists()
    }

    pub fn first(self) -> Self {
        self.or_absent(self.children().next())
    }

    pub fn last(self) -> Self {
        self.or_absent(self.children().last())
    }

    pub fn parent(self) -> Self {
        self.at(self.row().parent)
    }

    /// The siblings before it, nearest first, with punctuation and comments.
    pub fn preceding(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |node| node.at(node.row().previous).present()).skip(1)
    }

    /// Whether it or anything below it did not parse.
    pub fn has_error(self) -> bool {
        self.row().has_error
    }

    /// The outermost places below it that did not parse. A missing `;` changes no meaning and is not one.
    pub fn errors(self) -> Vec<Self> {
        let (mut found, mut index) = (Vec::new(), self.index);
        while index < self.row().after {
            let node = self.at(index);
            let is_error = node.is("ERROR") || (node.row().is_missing && !node.is(";"));
            found.extend(is_error.then_some(node));
            index = if is_error || !node.has_error() { node.row().after } else { index + 1 };
        }
        found
    }

    /// Every place below it that did not parse, a missing `;` too.
    pub fn unparsed(self) -> Vec<Span> {
        let (mut found, mut index) = (Vec::new(), self.index);
        while index < self.row().after {
            let node = self.at(index);
            // A missing token that the grammar hides shows only on the node around it.
            let is_error = node.is("ERROR") || (node.has_error() && !node.tokens().any(Self::has_error));
            found.extend(is_error.then(|| node.span()));
            index = if is_error || !node.has_error() { node.row().after } else { index + 1 };
        }
        found
    }

    /// The comments directly above it, each on a line of its own. Attributes may stand in between.
    pub fn doc(self) -> Option<Span> {
        let text = self.tree.text.as_bytes();
        let (mut doc, mut below): (Option<Span>, _) = (None, self.row().start as usize);
        for node in self.preceding().filter(|node| !node.text().trim().is_empty()) {
            let start = node.row().start as usize;
            let end = start + node.text().trim_end().len();
            let is_adjacent = memchr::memchr_iter(b'\n', &text[end..below]).nth(1).is_none();
            let before = text[..start].iter().rfind(|byte| !matches!(byte, b' ' | b'\t'));
            let is_attribute = node.kind().starts_with("attribute");
            if !is_adjacent || before.is_some_and(|&byte| byte != b'\n') || !(node.row().is_comment || is_attribute) {
                break;
            }
            if !is_attribute {
                doc = Some(Span { end: doc.unwrap_or(node.span()).end, ..node.span() });
            }
            below = start;
        }
        doc
    }
}

impl PartialEq for Syntax<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.tree, other.tree) && self.index == other.index
    }
}

impl From<Syntax<'_>> for Span {
    fn from(node: Syntax<'_>) -> Self {
        node.span()
    }
}
