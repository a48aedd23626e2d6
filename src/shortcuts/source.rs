//! A file as the shortcut rules see it in every language: tokens, comments, functions and classes.

use std::ops::Range;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::table::CONSTANTS;
use crate::project::{Lang, Lines};
use crate::report::{Finding, Rule};
use crate::syntax::cst::{Parsed, Syntax};
use crate::syntax::{Refusal, comments};
use crate::table::section;

const TABLE: &str = include_str!("../../config/shortcuts/syntax.txt");

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Function,
    Class,
    Decorated,
    Text,
    Branch,
    Try,
    Block,
}

static ROLES: LazyLock<FxHashMap<&str, Role>> = LazyLock::new(|| {
    use Role::{Block, Branch, Class, Decorated, Function, Text, Try};
    let roles = [Function, Class, Decorated, Text, Branch, Try, Block];
    let named = ["function", "class", "decorated", "text", "branch", "try", "block"].into_iter().zip(roles);
    named
        .flat_map(|(name, role)| section(TABLE, name).flat_map(|line| line.split(' ')).map(move |kind| (kind, role)))
        .collect()
});

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Word,
    Text,
    Number,
    Mark,
}

#[derive(Debug, Clone, Copy)]
pub struct Token<'t> {
    pub kind: Kind,
    pub text: &'t str,
    pub offset: usize,
    /// The other end of a bracket or a block; else the token's own index.
    pub partner: usize,
    pub starts_line: bool,
    /// It runs only under some condition.
    pub is_conditional: bool,
    /// It never runs, or a failure in it is caught and dropped.
    pub is_inert: bool,
    /// How many functions enclose it.
    pub nesting: u16,
}

impl<'t> Token<'t> {
    /// What a string holds, without its quotes and prefix. Of any other token, its text.
    pub fn content(&self) -> &'t str {
        if self.kind == Kind::Text { unquoted(self.text) } else { self.text }
    }

    pub fn is_literal(&self) -> bool {
        matches!(self.kind, Kind::Text | Kind::Number) || (self.kind == Kind::Word && CONSTANTS.has(self.text))
    }
}

pub fn unquoted(text: &str) -> &str {
    let Some(open) = text.find(['"', '\'', '`']).filter(|open| *open <= 3) else { return text.trim() };
    text[open..].trim_end_matches('#').trim_matches(char::from(text.as_bytes()[open]))
}

/// Ranges count tokens, but for `bytes`.
pub struct Function {
    /// None if it is anonymous.
    pub name: Option<usize>,
    /// From its first attribute to its body.
    pub header: Range<usize>,
    /// Without its braces.
    pub body: Range<usize>,
    pub bytes: Range<usize>,
    pub class: Option<usize>,
}

pub struct Class {
    pub header: Range<usize>,
}

pub struct Source<'t> {
    pub path: &'t str,
    pub text: &'t str,
    pub lang: Lang,
    pub lines: Lines<'t>,
    pub tokens: Vec<Token<'t>>,
    /// Docstrings too.
    pub comments: Vec<Range<usize>>,
    pub functions: Vec<Function>,
    pub classes: Vec<Class>,
}

/// What a node inherits from those around it.
#[derive(Clone, Copy, Default)]
struct Around {
    is_conditional: bool,
    is_inert: bool,
    nesting: u16,
    class: Option<usize>,
    decorated_from: Option<usize>,
}

impl<'t> Source<'t> {
    pub fn parse(lang: Lang, path: &'t str, text: &'t str) -> Result<Self, Refusal> {
        let parsed = Parsed::of_file(lang, path, text)?;
        let (tokens, comments, functions, classes) = Default::default();
        let mut source = Self { path, text, lang, lines: Lines::new(text), tokens, comments, functions, classes };
        source.visit_children(parsed.root(), Around::default());
        source.pair_brackets();
        source.trim_functions();
        Ok(source)
    }

    /// The text of a token; empty past either end.
    pub fn at(&self, index: usize) -> &'t str {
        self.tokens.get(index).map_or("", |token| token.text)
    }

    pub fn before(&self, index: usize, steps: usize) -> &'t str {
        index.checked_sub(steps).map_or("", |index| self.at(index))
    }

    /// The token after this one, or after all that it opens.
    pub fn past(&self, index: usize) -> usize {
        self.tokens.get(index).map_or(index, |token| token.partner.max(index)) + 1
    }

    /// The tokens of `range` that no bracket within it encloses.
    pub fn outermost(&self, range: Range<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(range.start), |index| Some(self.past(*index)))
            .take_while(move |index| *index < range.end)
    }

    /// One past the last token of the statement that goes on at `index`.
    pub fn statement_end(&self, index: usize, limit: usize) -> usize {
        let ends_here = |next: &usize| {
            let (token, previous) = (&self.tokens[*next], self.at(next - 1));
            let goes_on = matches!(token.text, "." | "?." | "->" | "&&" | "||" | "<<")
                || matches!(previous, "." | "," | "=" | "==" | "&&" | "||" | "+" | "\\" | "=>" | "and" | "or");
            token.text == ";" || token.partner < *next || (token.starts_line && !goes_on)
        };
        self.outermost(index..limit).skip(1).find(ends_here).unwrap_or(limit)
    }

    /// The comments that start within some bytes.
    pub fn comments_in(&self, bytes: Range<usize>) -> impl Iterator<Item = &'t str> {
        let first = self.comments.partition_point(|comment| comment.start < bytes.start);
        self.comments[first..]
            .iter()
            .take_while(move |comment| comment.start < bytes.end)
            .map(|comment| &self.text[comment.clone()])
    }

    /// The bytes between a token and the one before it.
    pub fn gap_before(&self, index: usize) -> Range<usize> {
        let previous = index.checked_sub(1).and_then(|previous| self.tokens.get(previous));
        previous.map_or(0, |token| token.offset + token.text.len())
            ..self.tokens.get(index).map_or(self.text.len(), |token| token.offset)
    }

    /// The offset at which the tokens before this one end.
    pub fn end_of(&self, index: usize) -> usize {
        self.gap_before(index.min(self.tokens.len())).start
    }

    pub fn finding(&self, rule: Rule, token: usize, symbol: impl Into<String>, message: impl Into<String>) -> Finding {
        self.lines.finding(rule, self.path, self.tokens[token].offset, symbol, message)
    }

    fn token_from(&self, offset: usize) -> usize {
        self.tokens.partition_point(|token| token.offset < offset)
    }

    fn visit_children(&mut self, node: Syntax, around: Around) {
        node.tokens().for_each(|child| self.visit(child, around));
    }

    fn visit(&mut self, node: Syntax, outer: Around) {
        if comments::is_comment(node, self.lang) {
            return self.comments.push(node.span().range());
        }
        let role = node.is_named().then(|| ROLES.get(node.kind()).copied()).flatten();
        if role == Some(Role::Text) || node.tokens().next().is_none() {
            return self.push_token(node.span().range(), role == Some(Role::Text), outer);
        }
        let first = self.tokens.len();
        let start = outer.decorated_from.unwrap_or(first);
        let mut around = Around { decorated_from: None, ..outer };
        match role {
            Some(Role::Decorated) => around.decorated_from = Some(first),
            Some(Role::Function) => (around.nesting, around.class) = (outer.nesting.saturating_add(1), None),
            Some(Role::Class) => {
                around.class = Some(self.classes.len());
                self.classes.push(Class { header: start..start });
            }
            Some(Role::Branch) => {
                let condition = node.field("condition").present().map(|node| &self.text[node.span().range()]);
                match condition.map(|text| text.trim_matches(['(', ')', ' '])) {
                    Some("true" | "True" | "TRUE" | "1") => {}
                    Some("false" | "False" | "FALSE" | "0") => (around.is_conditional, around.is_inert) = (true, true),
                    _ => around.is_conditional = true,
                }
            }
            _ => {}
        }
        self.visit_children(node, around);
        let end = self.tokens.len();
        match (role, around.class) {
            (Some(Role::Function), _) => self.push_function(node, start, first, outer.class),
            (Some(Role::Class), Some(class)) => {
                let opens = (first..end).take(60).find(|index| self.at(*index) == "{").unwrap_or(first);
                let body =
                    node.field("body").present().map_or(opens, |body| self.token_from(body.span().range().start));
                self.classes[class].header.end = body.max(start);
            }
            (Some(Role::Try), _) => self.mark_if_dropped(node, first),
            (Some(Role::Block), _) if end > first => {
                (self.tokens[first].partner, self.tokens[end - 1].partner) = (end - 1, first);
            }
            _ => {}
        }
    }

    fn push_token(&mut self, bytes: Range<usize>, is_text: bool, around: Around) {
        let written = self.text.get(bytes.clone()).unwrap_or_default();
        let (text, offset) = (written.trim(), bytes.start + written.len() - written.trim_start().len());
        let Some(initial) = text.trim_start_matches(['@', '.', '-', '#']).chars().next().or(text.chars().next()) else {
            return;
        };
        let kind = match initial {
            _ if is_text => Kind::Text,
            '0'..='9' => Kind::Number,
            _ if initial.is_alphabetic() || initial == '_' => Kind::Word,
            _ => Kind::Mark,
        };
        let index = self.tokens.len();
        let gap = self.text.get(self.gap_before(index).start..offset);
        let Around { is_conditional, is_inert, nesting, .. } = around;
        let starts_line = index == 0 || gap.is_some_and(|gap| gap.contains('\n'));
        self.tokens.push(Token { kind, text, offset, partner: index, starts_line, is_conditional, is_inert, nesting });
    }

    fn push_function(&mut self, node: Syntax, start: usize, first: usize, class: Option<usize>) {
        let end = self.tokens.len();
        let unnamed_body = || node.tokens().find(|child| child.kind() == "function_body");
        let body = match node.field("body").present().or_else(unnamed_body) {
            Some(body) => self.token_from(body.span().range().start)..self.token_from(body.span().range().end),
            None if self.before(end, 1) == "end" => end - 1..end - 1,
            None => return,
        };
        let is_assigned = first >= 2
            && matches!(self.at(first - 1), "=" | "<-")
            && self.tokens[first - 2].kind == Kind::Word
            && !matches!(self.before(first, 3), "," | "(");
        let declared = declared_name(node).filter(|_| self.lang != Lang::R);
        let name = declared
            .and_then(|name| self.token_from(name.span().range().end).checked_sub(1))
            .or(is_assigned.then(|| first - 2));
        let header = name.map_or(start, |name| name.min(start))..body.start;
        self.functions.push(Function { name, header, body, bytes: node.span().range(), class });
    }

    /// Marks what a `try` covers if its first handler would take a failed assertion and let it go.
    fn mark_if_dropped(&mut self, node: Syntax, first: usize) {
        let is_handler =
            |child: &Syntax| ["except", "catch", "rescue"].iter().any(|word| child.kind().starts_with(word));
        let Some(handler) = node.tokens().find(is_handler) else { return };
        let from = self.token_from(handler.span().range().start);
        let words = || {
            self.tokens[from..].iter().skip(1).take(80).filter(|token| token.kind == Kind::Word).map(|token| token.text)
        };
        let caught = self.tokens[from..].iter().skip(1).take_while(|token| !token.starts_line && token.text != "{");
        let mut types =
            caught.take(12).map(|token| token.text).filter(|text| text.starts_with(char::is_uppercase)).peekable();
        let takes_failure = types.peek().is_none()
            || types.any(|name| {
                name.starts_with("Assert")
                    || matches!(name, "Throwable" | "BaseException")
                    || (name == "Exception" && !matches!(self.lang, Lang::Java | Lang::Kotlin))
            });
        let reports = |word: &str| {
            let word = word.to_ascii_lowercase();
            word != "assertionerror"
                && ["raise", "throw", "fail", "assert", "expect", "reject", "done", "equal", "record"]
                    .iter()
                    .any(|verb| word.contains(verb) && word != "throwable")
        };
        if takes_failure && !words().any(reports) {
            self.tokens[first..from].iter_mut().for_each(|token| token.is_inert = true);
        }
    }

    fn pair_brackets(&mut self) {
        let mut open: Vec<(usize, char)> = Vec::new();
        for index in 0..self.tokens.len() {
            let token = self.tokens[index];
            match token.text.chars().next_back().filter(|_| token.kind == Kind::Mark) {
                Some('(') => open.push((index, ')')),
                Some('[') => open.push((index, ']')),
                Some('{') => open.push((index, '}')),
                Some(last) => {
                    if let Some((opening, _)) = open.pop_if(|(_, closing)| *closing == last) {
                        (self.tokens[opening].partner, self.tokens[index].partner) = (index, opening);
                    }
                }
                None => {}
            }
        }
    }

    /// Takes the punctuation off each body, and joins Rust's attributes to their function.
    fn trim_functions(&mut self) {
        let mut functions = std::mem::take(&mut self.functions);
        for Function { body, header, .. } in &mut functions {
            while body.start < body.end
                && matches!(self.at(body.start), "=" | "=>" | "async")
                && self.lang != Lang::Python
            {
                body.start += 1;
            }
            if self.at(body.start) == "{" && self.past(body.start) == body.end && body.len() > 1 {
                *body = body.start + 1..body.end - 1;
            }
            while self.lang == Lang::Rust && self.before(header.start, 1) == "]" {
                let opening = self.tokens[header.start - 1].partner;
                if self.before(opening, 1) != "#" {
                    break;
                }
                header.start = opening - 1;
            }
        }
        functions.sort_by_key(|function| function.header.start);
        self.functions = functions;
    }
}

/// The node that ends with a function's name, which C and Dart bury in a declarator or a signature.
fn declared_name(node: Syntax) -> Option<Syntax> {
    let is_signature = |child: &Syntax| child.kind().ends_with("signature") || child.kind() == "function_declarator";
    let inner = node.field("declarator").present().or_else(|| node.tokens().find(is_signature));
    match (node.field("name").present(), inner) {
        (Some(name), _) => Some(name),
        (None, Some(inner)) => declared_name(inner),
        (None, None) => node.kind().ends_with("identifier").then_some(node),
    }
}
