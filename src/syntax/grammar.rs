//! Parsing with tree-sitter, within limits of time and depth, and once for each text.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use tree_sitter::{Language, Node, ParseOptions, ParseState, Parser, Tree};

use super::{MAX_DEPTH, Refusal};
use crate::project::Lang;

/// A grammar can take minutes on text that is not in its language.
const DEADLINE: Duration = Duration::from_secs(20);
/// The trees of this much source are kept. That holds both sides of a usual change, for all the checks that read it.
const KEPT_BYTES: usize = 1 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Grammar {
    Of(Lang),
    Tsx,
}

impl Grammar {
    pub const COUNT: usize = Lang::ALL.len() + 1;

    pub fn index(self) -> usize {
        match self {
            Self::Of(lang) => lang as usize,
            Self::Tsx => Lang::ALL.len(),
        }
    }

    pub fn language(self) -> Language {
        match self {
            Self::Of(lang) => lang.grammar(),
            Self::Tsx => tree_sitter_typescript::LANGUAGE_TSX.into(),
        }
    }
}

struct Kept {
    /// The grammar, and a hash of the text.
    key: (Grammar, u128),
    bytes: usize,
    /// Empty while a thread is parsing it. Another that wants it waits.
    parsed: Arc<OnceLock<Result<Tree, Refusal>>>,
}

/// A tree of at most `MAX_DEPTH` levels, so that walking it by recursion is safe on the threads of `parallel`.
pub fn parse(grammar: Grammar, text: &str) -> Result<Tree, Refusal> {
    static NEWEST_FIRST: Mutex<VecDeque<Kept>> = Mutex::new(VecDeque::new());
    let key = (grammar, xxhash_rust::xxh3::xxh3_128(text.as_bytes()));
    let (parsed, _freed_after_unlocking) = {
        let mut kept = NEWEST_FIRST.lock().unwrap_or_else(PoisonError::into_inner);
        let known = kept.iter().find(|known| known.key == key).map(|known| Arc::clone(&known.parsed));
        let parsed = known.unwrap_or_else(|| {
            // A short text counts for more than its size, so that the list stays short.
            kept.push_front(Kept { key, bytes: text.len().max(KEPT_BYTES / 256), parsed: Arc::default() });
            Arc::clone(&kept[0].parsed)
        });
        let totals = kept.iter().scan(0, |total, known| Some(std::mem::replace(total, *total + known.bytes)));
        let count = totals.take_while(|newer| *newer < KEPT_BYTES).count();
        (parsed, kept.split_off(count))
    };
    parsed.get_or_init(|| parse_afresh(grammar, text)).clone()
}

fn parse_afresh(grammar: Grammar, text: &str) -> Result<Tree, Refusal> {
    let mut parser = Parser::new();
    parser.set_language(&grammar.language()).map_err(|error| Refusal::Malformed(error.to_string()))?;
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
