//! Parsing with tree-sitter, within limits of time and depth.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use super::{Lang, MAX_DEPTH, Refusal};

/// A grammar can take minutes on text that is not in its language.
const DEADLINE: Duration = Duration::from_secs(20);

/// A tree of at most `MAX_DEPTH` levels, so that walking it by recursion is safe on the threads of `parallel`.
pub fn parse(lang: Lang, path: &str, text: &str) -> Result<Tree, Refusal> {
    let grammar = if path.ends_with(".tsx") { tree_sitter_typescript::LANGUAGE_TSX.into() } else { lang.grammar() };
    let mut parser = Parser::new();
    parser.set_language(&grammar).map_err(|error| Refusal::Malformed(error.to_string()))?;
    let started = Instant::now();
    let mut in_time =
        |_: &ParseState| if started.elapsed() < DEADLINE { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
    let mut read = |offset: usize, _| text.as_bytes().get(offset..).unwrap_or_default();
    let options = ParseOptions::new().progress_callback(&mut in_time);
    let tree = parser.parse_with_options(&mut read, None, Some(options)).ok_or(Refusal::TooSlow)?;
    if is_too_deep(tree.root_node()) { Err(Refusal::TooDeep) } else { Ok(tree) }
}

fn is_too_deep(root: Node) -> bool {
    let mut pending = vec![(root, 0)];
    while let Some((node, depth)) = pending.pop() {
        if depth > MAX_DEPTH {
            return true;
        }
        if depth + node.descendant_count() > MAX_DEPTH {
            pending.extend(node.children(&mut node.walk()).map(|child| (child, depth + 1)));
        }
    }
    false
}
