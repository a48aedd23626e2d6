//! The types that plain JavaScript gives in its doc comments.

use oxc_allocator::Allocator;
use oxc_ast::ast::{Program, Statement};
use oxc_parser::Parser;
use oxc_span::SourceType;

use super::Extractor;
use super::functions::Body;
use crate::lang::facts::{Def, DefId, DefKind, ExprId, Marks, Namespaces, Node, ScopeId, Span};

/// A longer type is not followed.
const LONGEST_TYPE: usize = 300;
/// The built-in classes that a comment can only mean as such. `Map` and `Node` are as often the project's own.
const UNMISTAKABLE: [&str; 10] =
    ["Array", "Boolean", "Date", "Number", "Omit", "Partial", "Pick", "Promise", "RegExp", "String"];

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Parameter,
    Returns,
    Type,
    Typedef,
    Property,
    Template,
}

/// `@param {string} name`
#[derive(Clone)]
pub struct Tag {
    kind: Kind,
    written: String,
    name: String,
}

fn tags_in(comment: &str) -> Vec<Tag> {
    let lines: Vec<&str> = comment.lines().map(|line| line.trim_start().trim_start_matches('*')).collect();
    format!(" {}", lines.join(" ")).split(" @").skip(1).filter_map(tag).collect()
}

fn tag(text: &str) -> Option<Tag> {
    let (word, rest) = text.split_at(text.find(|c: char| !c.is_alphabetic())?);
    let kind = match word {
        "param" | "arg" | "argument" => Kind::Parameter,
        "return" | "returns" => Kind::Returns,
        "type" => Kind::Type,
        "typedef" => Kind::Typedef,
        "prop" | "property" => Kind::Property,
        "template" | "overload" | "callback" => {
            return Some(Tag { kind: Kind::Template, written: String::new(), name: String::new() });
        }
        _ => return None,
    };
    let (rest, mut depth) = (rest.trim_start().strip_prefix('{')?, 1);
    let end = rest.find(|c: char| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        depth == 0
    })?;
    let name = rest[end + 1..].trim_start().trim_start_matches('[').split([' ', ']', '=']).next()?;
    Some(Tag { kind, written: rest[..end].to_owned(), name: name.to_owned() })
}

impl Extractor {
    pub(super) fn read_tags(&mut self, program: &Program) {
        for comment in program.comments.iter().filter(|it| it.is_jsdoc() && !program.source_type.is_typescript()) {
            let tags = tags_in(comment.content_span().source_text(program.source_text));
            if tags.iter().any(|tag| tag.kind == Kind::Template) {
                continue;
            }
            for group in
                tags.chunk_by(|_, next| next.kind == Kind::Property).filter(|group| group[0].kind == Kind::Typedef)
            {
                self.typedef(&group[0], &group[1..]);
            }
            self.tags.insert(comment.span.start, tags);
        }
    }

    fn typedef(&mut self, tag: &Tag, properties: &[Tag]) {
        let def = self.declare_in(
            ScopeId::FILE,
            Def { spaces: Namespaces::TYPE, ..Def::new(&tag.name, DefKind::Alias, Span::default()) },
        );
        if properties.is_empty() || !tag.written.eq_ignore_ascii_case("object") {
            self.facts[def].value = properties.is_empty().then(|| self.written_type(&tag.written));
            return;
        }
        let body = self.members_of(def);
        for property in properties.iter().filter(|property| !property.name.contains('.')) {
            let declared = Some(self.written_type(&property.written));
            self.facts
                .define_in(body, Def { declared, ..Def::new(&property.name, DefKind::Variable, Span::default()) });
        }
    }

    fn tagged(&mut self, doc: Option<Span>, is_wanted: impl Fn(&Tag) -> bool) -> Option<ExprId> {
        let written = self.tags.get(&doc?.start)?.iter().find(|tag| is_wanted(tag))?.written.clone();
        Some(self.written_type(&written)).filter(|declared| *declared != ExprId::UNKNOWN)
    }

    pub(super) fn documented_parameter(&mut self, function: DefId, name: &str) -> Option<ExprId> {
        self.tagged(self.facts[function].detail().doc, |tag| tag.kind == Kind::Parameter && tag.name == name)
    }

    pub(super) fn documented_result(&mut self, function: DefId, body: Option<Body>) -> Option<ExprId> {
        // People write `@returns {User}` over an async function, and what a generator yields.
        let body = body.filter(|body| !body.is_generator)?;
        let is_wanted = |tag: &Tag| tag.kind == Kind::Returns && (!body.is_async || tag.written.starts_with("Promise"));
        self.tagged(self.facts[function].detail().doc, is_wanted)
    }

    /// The `@type` of the variable or field that is being lowered.
    pub(super) fn documented_type(&mut self) -> Option<ExprId> {
        let declared = self.tagged(self.docs.get(&self.item_start).copied(), |tag| tag.kind == Kind::Type)?;
        self.docs.remove(&self.item_start);
        Some(declared)
    }

    /// Nothing in it is reported, and its spans point into no file.
    fn written_type(&mut self, written: &str) -> ExprId {
        let plain = written.trim().trim_start_matches(['?', '!']).trim_end_matches('=').replace(".<", "<");
        let (arena, text) = (Allocator::default(), format!("type Written = {plain};"));
        let parsed = (plain.len() <= LONGEST_TYPE).then(|| Parser::new(&arena, &text, SourceType::ts()).parse());
        let Some([Statement::TSTypeAliasDeclaration(alias)]) =
            parsed.as_ref().filter(|parsed| !parsed.diagnostics.has_errors()).map(|parsed| &parsed.program.body[..])
        else {
            return ExprId::UNKNOWN;
        };
        let (first_expr, first_def) = (self.facts.exprs.len(), self.facts.defs.len());
        let outer = (std::mem::take(&mut self.docs), std::mem::take(&mut self.tests), self.item_start, self.is_typed);
        self.is_typed = true;
        let declared = self.type_of(&alias.type_annotation);
        (self.docs, self.tests, self.item_start, self.is_typed) = outer;
        self.facts.defs.built()[first_def..].iter_mut().for_each(|def| (def.span, def.extent) = Default::default());
        for id in (first_expr as u32..self.facts.exprs.len() as u32).map(ExprId) {
            self.facts[id].span = Span::default();
            self.facts.mark(id, Marks::QUIET);
        }
        self.documented.extend((first_expr as u32..self.facts.exprs.len() as u32).map(ExprId).chain([declared]));
        self.facts.wrap(declared, Node::Documented)
    }

    /// A comment may name a class that the file never imports, and one that it takes with `require`.
    pub(super) fn settle_documented(&mut self) {
        for id in std::mem::take(&mut self.documented) {
            let Node::Name { name, scope, .. } = self.facts[id].node.clone() else { continue };
            let defs = self.lookup(&name, scope);
            if defs.is_empty() && !UNMISTAKABLE.contains(&&*name) {
                self.facts[id].node = Node::Unknown;
            } else if !defs.is_empty() && defs.iter().all(|def| self.facts[*def].spaces == Namespaces::VALUE) {
                self.facts[id].node = Node::Name { name, scope, spaces: Namespaces::VALUE };
            }
        }
    }
}
