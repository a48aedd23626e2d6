//! Lowers what can be known of Rust's macros and attributes without expanding them.
//!
//! An invocation that may define names becomes a wildcard of its scope, which `expansion` answers for.

use super::items::{Lowering, identifier, last_name};
use super::standard::is_listed;
use super::{DERIVED, EXPANSION, MACROS};
use crate::lang::facts::{Def, DefKind, Doubt, Excuse, ExprId, Flags, Namespaces, Node, ScopeId};
use crate::lang::notes::Topic;
use crate::project::Lang;
use crate::syntax::cst::{Parsed, Syntax};

/// Each level is parsed again, so deeper invocations are left alone.
const DEEPEST: u32 = 6;
const DEFINERS: [&str; 12] =
    ["fn", "struct", "enum", "union", "trait", "type", "const", "static", "ref", "mut", "mod", "crate"];
/// Words after which a `!` invokes no macro.
const BEFORE_NOT: [&str; 8] = ["break", "else", "if", "in", "macro_rules", "match", "return", "while"];
const FORMATTERS: [&str; 8] = ["eprint", "eprintln", "format", "format_args", "print", "println", "write", "writeln"];

pub fn attributes(node: Syntax<'_>) -> impl Iterator<Item = Syntax<'_>> {
    let above = node.preceding().filter(|other| !other.kind().ends_with("comment"));
    above.take_while(|other| other.is("attribute_item")).map(Syntax::first)
}

pub fn is_conditional(node: Syntax) -> bool {
    attributes(node).any(|attribute| attribute.first().text() == "cfg")
}

/// `#[cfg_attr(test, automock)]`
pub fn has_conditional_attribute(node: Syntax) -> bool {
    attributes(node).any(|attribute| attribute.first().text() == "cfg_attr")
}

pub fn derives(node: Syntax<'_>) -> impl Iterator<Item = &str> {
    let lists = attributes(node).flat_map(|attribute| attribute.text().split("derive(").skip(1));
    let paths = lists.flat_map(|list| list.split(')').next().unwrap_or_default().split(','));
    paths.filter_map(|path| path.rsplit("::").next()).map(str::trim).filter(|name| !name.is_empty())
}

/// Whether an attribute macro may have changed the item.
pub fn is_rewritten(node: Syntax) -> bool {
    let is_harmless = |attribute: Syntax| {
        let path = attribute.text().split(['(', '=', ' ']).next().unwrap_or_default();
        let is_tool = ["rustfmt::", "clippy::", "diagnostic::"].iter().any(|tool| path.starts_with(tool));
        is_tool || is_listed("harmless attributes", path.rsplit("::").next().unwrap_or(path))
    };
    !attributes(node).all(is_harmless)
}

fn is_word(token: Syntax) -> bool {
    token.tokens().next().is_none()
        && token.text().starts_with(|c: char| c.is_alphabetic() || c == '_')
        && !token.is("string_content")
}

/// The leaves below `tree`, each with the one before it and the one after.
fn leaves(tree: Syntax<'_>) -> Vec<[&str; 3]> {
    let is_code = |token: &Syntax| token.tokens().next().is_none() && !token.kind().contains("comment");
    let all: Vec<Syntax> = tree.descendants().filter(is_code).collect();
    let text = |index: usize| all.get(index).map_or("", |token| identifier(*token));
    let words =
        (0..all.len()).filter(|&index| is_word(all[index]) || all[index].is("metavariable") || all[index].is("*"));
    words.map(|index| [text(index.wrapping_sub(1)), text(index), text(index + 1)]).collect()
}

/// The words that an invocation could make names of.
fn candidates(tree: Syntax<'_>) -> Vec<&str> {
    let is_free = |[before, word, after]: &[&str; 3]| *before != "." && !matches!(*after, "::" | "!") && *word != "*";
    sorted(leaves(tree).into_iter().filter(is_free).map(|[_, word, _]| word).collect())
}

fn sorted(mut words: Vec<&str>) -> Vec<&str> {
    words.sort_unstable();
    words.dedup();
    words
}

impl Lowering {
    /// Notes `name`, what kind of macro it is, the names that it defines, and the macros that it invokes, with a `!`.
    pub fn macro_definition(&mut self, node: Syntax) {
        let name = node.field("name");
        let def = Def {
            name: identifier(name).into(),
            spaces: Namespaces::MACRO,
            ..Def::written(name, DefKind::Variable, node)
        };
        self.out.define_in(MACROS, Def { flags: Flags::EXPORTED, ..def });
        let (mut words, mut is_opaque) = (Vec::new(), false);
        let mut fragments = node.descendants().filter(|token| token.is("fragment_specifier"));
        // An argument that the macro drops need not name anything.
        let is_used = |fragment: Syntax| node.text().matches(fragment.parent().field("name").text()).nth(1).is_some();
        let takes_code = fragments
            .all(|fragment| matches!(fragment.text(), "expr" | "literal" | "item" | "meta") && is_used(fragment));
        for body in node.children().map(|rule| rule.field("right")) {
            let uses = body.text().split("use ").skip(1).map(|rest| rest.split(';').next().unwrap_or_default());
            for tree in uses {
                is_opaque |= tree.contains("::*") || tree.contains(" *");
                words.extend(crate::project::text::words(tree).map(String::from));
            }
            for [before, word, after] in leaves(body).into_iter().filter(|[_, word, _]| !word.starts_with(['$', '*'])) {
                self.out.note_dynamic_member(word);
                let is_method = || {
                    ["&self", "&mut self", "self"]
                        .iter()
                        .any(|receiver| body.text().contains(&format!("fn {word}({receiver}")))
                };
                if before == "fn" && is_method() {
                    continue;
                }
                if after == "!" && !BEFORE_NOT.contains(&word) {
                    words.push(format!("{word}!"));
                } else if DEFINERS.contains(&before)
                    || matches!(before, "!" | "as")
                    || matches!(word, "Deref" | "trait" | "derive")
                {
                    words.push(word.into());
                }
            }
        }
        words.sort_unstable();
        words.dedup();
        let kind = if is_opaque {
            "opaque"
        } else if takes_code {
            "plain"
        } else {
            "other"
        };
        self.out.note(Topic::MacroDefinition, &format!("{} {kind} {}", identifier(name), words.join(" ")));
    }

    fn wildcard(&mut self, scope: ScopeId, import: String) {
        let module = self.out.synthetic(Node::Module(import.into()));
        self.out[scope].wildcards.push(module);
    }

    /// A derive or an attribute may add items beside the one that it is on, mostly named after it or in its arguments.
    pub fn derived_names(&mut self, home: ScopeId, node: Syntax) {
        let mut words: Vec<&str> =
            attributes(node).flat_map(|attribute| crate::project::text::words(attribute.text())).collect();
        words.retain(|word| !is_listed("derives", word));
        let name = node.field("name").present().unwrap_or(node.field("type"));
        // `#[derive(Snafu)]` makes a struct for each variant.
        let is_foreign = derives(node).any(|derive| !is_listed("derives", derive));
        let variants = node.field("body").children().filter(|it| is_foreign && it.is("enum_variant"));
        words.extend(variants.map(|variant| variant.field("name").text()));
        let import = format!("{DERIVED}\t{}\t{}", last_name(name), sorted(words).join(" "));
        if self.out[home]
            .wildcards
            .last()
            .is_none_or(|&last| !matches!(&self.out[last].node, Node::Module(text) if *text == import))
        {
            self.wildcard(home, import);
        }
    }

    pub fn rewritten(&mut self, node: Syntax) {
        match &self.owner {
            Some(owner) if node.is("function_item") => self.out.doubt(owner.body, Doubt::WarnIfNowhere(Excuse::Macro)),
            Some(_) => {}
            None => self.derived_names(self.out.scope, node),
        }
    }

    /// `statement` is the invocation with its semicolon, if it has one.
    pub fn macro_statement(&mut self, node: Syntax, statement: Syntax) {
        let (name, tree) = (last_name(node.field("macro")), node.child("token_tree"));
        let is_in_block = statement.parent().is("block");
        let is_expression = is_listed("standard expressions", name) || is_listed("library expressions", name);
        if is_expression || (is_in_block && name.ends_with("matches")) {
            self.macro_expression(node);
            return;
        }
        let mut words = candidates(tree);
        let class = self.owner.as_ref().map(|owner| owner.name.clone()).unwrap_or_default();
        if !is_in_block || !self.is_library {
            self.out.note(Topic::MacroExpansion, &format!("{name} {class} {}", words.join(" ")));
        }
        if matches!(name, "cfg_if" | "cfg_select") {
            let branches = tree.children().filter(|branch| branch.text().starts_with('{'));
            let unparsed = branches.filter(|branch| !self.items_in(*branch, None)).count();
            if unparsed == 0 {
                words.clear();
            }
        } else if !is_in_block && self.items_in(tree, Some(name)) {
            let attributes =
                tree.descendants().filter(|inner| inner.preceding().next().is_some_and(|before| before.is("#")));
            words = sorted(attributes.flat_map(candidates).collect());
            words.retain(|word| word.starts_with(char::is_uppercase));
        } else if is_in_block {
            self.macro_expression(node);
            // Such a macro may declare its arguments anew, with another type.
            for argument in tree.children().filter(|word| word.is("identifier") && name.contains("pin")) {
                self.bind(argument, ExprId::UNKNOWN, node.span().end);
            }
        } else {
            leaves(tree).iter().for_each(|[_, word, _]| self.out.note_dynamic_member(word));
            self.path(node.field("macro"), Namespaces::MACRO);
        }
        match &self.owner {
            Some(owner) if self.out[owner.body].owner.is_some() => {
                self.out.doubt(owner.body, Doubt::Silent(Excuse::Macro))
            }
            Some(_) => {}
            None => {
                let place = if is_in_block { "block" } else { "module" };
                self.wildcard(self.out.scope, format!("{EXPANSION}\t{name}\t{place}\t{}", words.join(" ")));
            }
        }
    }

    /// Lowers what is between the brackets of `tree`, if it parses inside `frame`. With `unsure`, whether it is
    /// judged is left to what that macro turns out to be.
    fn reparse(
        &mut self,
        tree: Syntax,
        frame: [&str; 2],
        unsure: Option<&str>,
        lower: impl FnOnce(&mut Self, Syntax),
    ) -> bool {
        let inside = tree.text().get(1..tree.text().len().saturating_sub(1)).filter(|_| self.macro_depth < DEEPEST);
        let parsed = inside
            .and_then(|inside| Parsed::wrapped(Lang::Rust, [frame[0], inside, frame[1]], tree.span().start + 1).ok());
        let Some(parsed) = parsed.filter(|parsed| !parsed.root().has_error()) else { return false };
        if let Some(name) = unsure.filter(|_| !self.is_library) {
            self.out.note_at(Topic::MacroArguments, name, tree.span().into());
        }
        self.macro_depth += 1;
        self.unsure_depth += u32::from(unsure.is_some());
        lower(self, parsed.root());
        self.unsure_depth -= u32::from(unsure.is_some());
        self.macro_depth -= 1;
        true
    }

    fn items_in(&mut self, tree: Syntax, unsure: Option<&str>) -> bool {
        let mut are_items = false;
        self.reparse(tree, ["", "\n"], unsure, |this, root| {
            let is_item = |node: Syntax| {
                let kind = if node.is("expression_statement") { node.first().kind() } else { node.kind() };
                kind.ends_with("_item")
                    || kind.starts_with("macro_")
                    || matches!(kind, "use_declaration" | "extern_crate_declaration" | "empty_statement")
            };
            are_items = root.children().all(is_item) || unsure.is_none();
            if are_items {
                this.statements(root);
            }
        });
        are_items
    }

    pub fn macro_expression(&mut self, node: Syntax) -> ExprId {
        let (name, tree) = (last_name(node.field("macro")), node.child("token_tree"));
        self.path(node.field("macro"), Namespaces::MACRO);
        let unsure = Some(name).filter(|name| !is_listed("standard expressions", name));
        if name == "matches" {
            // The pattern that follows the value is no expression.
            let subject = tree.tokens().skip(1).take_while(|token| !token.is(","));
            if let Some(first) = subject
                .take(1)
                .find(|first| first.is("identifier") && tree.text()[1..].starts_with(&format!("{},", first.text())))
            {
                self.expression(first);
            }
        } else if !matches!(name, "cfg" | "stringify" | "concat" | "env" | "quote") {
            self.reparse(tree, ["const _: _ = [", "\n];"], unsure, |this, root| {
                let list = root.first().field("value");
                for argument in list.children() {
                    this.expression(if argument.is("assignment_expression") {
                        argument.field("right")
                    } else {
                        argument
                    });
                }
                if FORMATTERS.contains(&name) {
                    this.captures(list, usize::from(name.starts_with("write")));
                }
            });
        }
        match node.field("macro").text() {
            "format" => self.out.literal("std/string/String"),
            "vec" => self.out.literal("std/vec/Vec"),
            _ => ExprId::UNKNOWN,
        }
    }

    /// The variables that a format string names, as in `{total:>8}`.
    fn captures(&mut self, arguments: Syntax, position: usize) {
        let Some(literal) = arguments.children().nth(position).filter(|literal| literal.is("string_literal")) else {
            return;
        };
        let is_given = |name: &str| arguments.children().any(|argument| argument.field("left").text() == name);
        let mut rest = literal.text();
        while let Some((before, after)) = rest.split_once('{') {
            rest = after.strip_prefix('{').unwrap_or(after);
            let name = after.split(['}', ':']).next().unwrap_or_default();
            let is_name =
                name.starts_with(char::is_alphabetic) && name.chars().all(|c| c.is_alphanumeric() || c == '_');
            if is_name && !before.ends_with("\\u") && !is_given(name) {
                let start = literal.span().end as usize - after.len();
                self.out.name(name, start..start + name.len(), Namespaces::VALUE);
            }
        }
    }
}
