//! From a file's text to oxc's tree, in the dialect that its name and content call for.

use std::path::Path;

use oxc_allocator::Allocator;
use oxc_parser::{ParseOptions, Parser, ParserReturn};
use oxc_span::SourceType;

use crate::lang::facts::{Problem, Span};
use crate::project::Lang;
use crate::report::Rule;
use crate::syntax::recovery::{self, Recovered};
use crate::syntax::{MAX_DEPTH, Refusal, cst};

/// What marks a file as a template of code, which need not parse.
const PLACEHOLDERS: [&str; 3] = ["<%", "{%", "<?php"];

pub struct Parsed<'a> {
    pub tree: ParserReturn<'a>,
    pub problem: Option<Problem>,
    /// The tree is of all the text, whatever rule that breaks.
    pub is_whole: bool,
}

pub fn dialect(path: &Path, is_typescript: bool) -> SourceType {
    match SourceType::from_path(path) {
        Ok(dialect) if dialect.is_typescript() => dialect,
        Ok(dialect) => dialect.with_jsx(true),
        Err(_) if is_typescript => SourceType::ts(),
        Err(_) => SourceType::unambiguous().with_jsx(true),
    }
}

pub fn parse<'a>(arena: &'a Allocator, text: &'a str, dialect: SourceType) -> Result<Parsed<'a>, Refusal> {
    if text.starts_with("<?xml") {
        return Err(Refusal::Malformed("it is XML".into()));
    }
    refuse_deep_nesting(text, dialect)?;
    let options = ParseOptions {
        allow_return_outside_function: true,
        preserve_parens: false,
        allow_v8_intrinsics: true,
        ..ParseOptions::default()
    };
    let attempt = |dialect| Parser::new(arena, text, dialect).with_options(options).parse();
    let clean = |dialect| Some(attempt(dialect)).filter(|tree| !tree.diagnostics.has_errors());
    let tree = attempt(dialect);
    let Some(error) = tree.diagnostics.errors().next() else {
        return Ok(Parsed { tree, problem: None, is_whole: true });
    };
    if tree.is_flow_language {
        return Err(Refusal::Dialect("Flow"));
    }
    // The text alone cannot tell a module from a script, nor a loose snippet's TypeScript from TSX.
    let others = [dialect.with_module(true), dialect.with_commonjs(true), dialect.with_jsx(true)];
    if let Some(tree) = others.into_iter().filter(|other| *other != dialect).find_map(clean) {
        return Ok(Parsed { tree, problem: None, is_whole: true });
    }
    let label = error.labels.iter().find(|label| label.primary()).or(error.labels.first());
    let start = text.floor_char_boundary(label.map_or(0, |label| label.offset() as usize).min(text.trim_end().len()));
    let symbol: String = text[start..].chars().take_while(|c| !c.is_whitespace()).take(20).collect();
    let span = Span::from(start..start + symbol.len());
    let message = error.message.to_string();
    // A build step may strip type annotations from JavaScript.
    let annotated = dialect.is_javascript().then(|| clean(SourceType::tsx())).flatten();
    let is_template = PLACEHOLDERS.iter().any(|mark| text.contains(mark));
    let proved = annotated.is_none() && !is_template && (tree.panicked || !error.code.is_some());
    let problem = Problem { rule: Rule::SyntaxError, span, symbol: symbol.into(), message, proved };
    let tree = annotated.unwrap_or(tree);
    Ok(Parsed { is_whole: !tree.panicked, tree, problem: Some(problem) })
}

/// The text less the statements at which the parser gives up.
pub fn recover(text: &str, dialect: SourceType) -> Option<Recovered<Problem>> {
    recovery::recover(text, |text| {
        let arena = Allocator::default();
        let problem = parse(&arena, text, dialect).ok().filter(|parsed| !parsed.is_whole)?.problem?;
        Some((problem.span.start as usize, problem))
    })
}

/// oxc recurses without a limit. A rough count of open constructs clears nearly every file; tree-sitter, which does
/// not recurse, measures the rest.
fn refuse_deep_nesting(text: &str, dialect: SourceType) -> Result<(), Refusal> {
    if text.len() <= MAX_DEPTH || rough_depth(text.as_bytes()) <= MAX_DEPTH {
        return Ok(());
    }
    let parsed = if dialect.is_jsx() { cst::Parsed::tsx(text) } else { cst::Parsed::new(Lang::TypeScript, text) }?;
    // Constructs that are never closed lie flat in an error node.
    let is_too_deep = parsed.root().descendants().any(|node| node.is("ERROR") && node.tokens().count() > MAX_DEPTH);
    if is_too_deep { Err(Refusal::TooDeep) } else { Ok(()) }
}

/// The most tokens that are ever pending at once: those since the last `;` or `,` within each open bracket.
fn rough_depth(text: &[u8]) -> usize {
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'\\') || !byte.is_ascii();
    let (mut opened, mut pending, mut most, mut at) = (Vec::new(), 0, 0, 0);
    while let Some(&byte) = text.get(at) {
        at += 1;
        let rest = &text[at..];
        match byte {
            b'/' if rest.starts_with(b"/") => at += memchr::memchr(b'\n', rest).unwrap_or(rest.len()),
            b'/' if rest.starts_with(b"*") => at += memchr::memmem::find(rest, b"*/").map_or(0, |end| end + 2),
            b'"' | b'\'' => {
                at += memchr::memchr2(byte, b'\n', rest).filter(|&end| rest[end] == byte).map_or(0, |end| end + 1)
            }
            b'(' | b'[' | b'{' => {
                pending += 1;
                opened.push(pending);
            }
            b')' | b']' | b'}' => pending = opened.pop().unwrap_or(pending),
            b';' | b',' if !rest.trim_ascii_start().starts_with(b"else") => {
                pending = opened.last().copied().unwrap_or(0)
            }
            // A table in a template, such as `\u0410\u0411`, is one word.
            _ if is_word(byte) => {
                at += rest.iter().take_while(|&&byte| is_word(byte)).count();
                pending += 1;
            }
            _ => pending += usize::from(!byte.is_ascii_whitespace()),
        }
        most = most.max(pending);
    }
    most
}

#[cfg(test)]
mod tests {
    use super::rough_depth;

    #[test]
    fn a_run_of_escapes_is_no_nesting_but_brackets_between_them_are() {
        assert_eq!(rough_depth(format!("`{}`", r"\u0410".repeat(500)).as_bytes()), 3);
        assert_eq!(rough_depth(r"\u0410(".repeat(500).as_bytes()), 1000);
    }
}
