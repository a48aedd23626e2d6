//! Splits a file's identifiers into bare calls, definitions, and all the rest.

use super::{Called, IMPORT, PASTES};
use crate::lang::facts::{Arguments, Def, DefKind, Doubt, Facts, Flags, Reason, ScopeId, ScopeKind, Spaces};
use crate::lang::lowering::words;
use crate::lang::parsed::{Parsed, Syntax};
use crate::lang::{Builder, Refusal, Source};

/// A statement may be loose, or stand where the language wants a function around it.
const FRAMES: [[&str; 2]; 4] = [["", "\n;"], ["void _() {", "\n;}"], ["fun _() {", "\n}"], ["class _ {", "\n}"]];

pub fn extract(dialect: &Called, source: &Source) -> Result<Facts, Refusal> {
    let parsed = Parsed::completed(dialect.lang, source.text, &FRAMES)?;
    let mut out = Builder::default();
    let open = out.add_scope(ScopeKind::Block, Some(ScopeId::FILE));
    out.doubt(open, Doubt::Fair(Reason::Unread));
    let conditional = out.add_scope(ScopeKind::Block, Some(ScopeId::FILE));
    out.doubt(conditional, Doubt::Fair(Reason::Environment));
    let mut conditional_until = 0;
    let is_broken = parsed.root().has_error();
    let (mut open_until, mut before) = (0, [""; 2]);
    for node in parsed.root().descendants().filter(|node| !node.kind().contains("comment")) {
        if let Some(import) = (dialect.import)(node) {
            out.note(IMPORT, import);
        }
        if node.first().exists() && node.span().end > open_until && (dialect.is_open)(node) {
            open_until = node.span().end;
        }
        let is_guard = || node.has("#ifndef") && node.parent() == parsed.root();
        if matches!(node.kind(), "preproc_if" | "preproc_ifdef") && !is_guard() {
            conditional_until = conditional_until.max(node.span().end);
        }
        if node.tokens().next().is_some() {
            continue;
        }
        let name = node.text().trim_matches('`');
        let is_on_self = matches!(before, ["this" | "self", "." | "->"]);
        if node.is("preproc_arg") {
            words(name).for_each(|word| out.supply(word));
            let pieces: Vec<&str> = name.split("##").collect();
            for pair in pieces.windows(2) {
                words(pair[0])
                    .last()
                    .into_iter()
                    .chain(words(pair[1]).next())
                    .for_each(|piece| out.note(PASTES, piece));
            }
        } else if node.kind().ends_with("identifier") && !name.is_empty() {
            match role(node, before[1]) {
                Role::Called if is_on_self || !matches!(before[1], "." | "?." | "->" | "::" | ".." | "?..") => {
                    out.scope =
                        if is_broken || is_on_self || node.span().start < open_until { open } else { ScopeId::FILE };
                    if node.span().start < conditional_until {
                        out.scope = conditional;
                    }
                    let callee = out.name(name, node, Spaces::ANY);
                    out.call(callee, Arguments::unknown());
                }
                Role::Defined(kind, whole) => {
                    // Uses other than bare calls are not followed, so none may be taken for unused.
                    let def = Def { name: name.into(), flags: Flags::ENTRY_POINT, ..Def::written(node, kind, whole) };
                    out.define_in(ScopeId::FILE, def);
                }
                Role::Called | Role::Other => out.supply(name),
            }
        }
        before = [before[1], node.text()];
    }
    Ok(out.finish())
}

enum Role<'t> {
    Called,
    Defined(DefKind, Syntax<'t>),
    Other,
}

fn role<'t>(name: Syntax<'t>, before: &str) -> Role<'t> {
    let parent = name.parent();
    // The callee may be wrapped, in `this.f` or by a grammar that binds a prefix operator first.
    let mut callee = name;
    while callee.parent().exists() && callee.parent().span().end == name.span().end && callee.parent().last() == callee
    {
        callee = callee.parent();
    }
    let call = callee.parent();
    let is_call = matches!(call.kind(), "call_expression" | "invocation_expression") && call.first() == callee;
    if is_call && call.text()[callee.text().len()..].starts_with('(') && !matches!(before, "@" | "#" | "~") {
        return Role::Called;
    }
    match (parent.kind(), name.role()) {
        ("function_declarator", "declarator") | ("function_signature", "name") => {
            Role::Defined(DefKind::Function, parent.parent())
        }
        ("function_declaration" | "method_declaration" | "preproc_function_def", "name") => {
            Role::Defined(DefKind::Function, parent)
        }
        ("class_declaration" | "struct_declaration" | "interface_declaration" | "object_declaration", "name") => {
            Role::Defined(DefKind::Class, parent)
        }
        _ => Role::Other,
    }
}
