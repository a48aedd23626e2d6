//! The sentences of a Markdown message that its author asserts: no code, quotation, question, open box or plan.

use unicode_normalization::UnicodeNormalization;

use super::lexicon::Lexicon;
use crate::syntax::markdown::{self, Block, LineKind};

/// A longer run of text is read in pieces, which keeps the cost of a message linear.
const LONGEST_SENTENCE: usize = 1000;
/// A line this long that ends in no stop was wrapped by an editor.
const WRAPPED: usize = 60;

pub fn sentences(message: &str, lexicon: &Lexicon) -> Vec<String> {
    let message: String =
        message.nfkc().filter(|c| !matches!(c, '\u{fe0f}' | '\u{200b}' | '\u{feff}')).map(unify_sign).collect();
    let mut blocks: Vec<String> = Vec::new();
    let (mut in_plan, mut may_continue) = (false, false);
    for block in markdown::own_words(&message) {
        let was_wrapped = std::mem::take(&mut may_continue);
        let (kind, text) = match block {
            Block::Line(kind, text) => with_typed_marks(kind, text),
            Block::Table(rows) => {
                let cells: Vec<Vec<&str>> = rows.iter().map(|row| row.iter().map(String::as_str).collect()).collect();
                blocks
                    .extend(cells[1..].iter().filter(|_| !in_plan).flat_map(|row| table_row(&cells[0], row, lexicon)));
                continue;
            }
        };
        let is_item = matches!(kind, LineKind::Item | LineKind::Task { .. });
        let text = if kind == (LineKind::Task { is_done: true }) { format!("✓ {text}") } else { text };
        if !is_item && !text.starts_with(['✓', '✗']) {
            let last = text.rsplit(". ").next().unwrap_or_default().to_lowercase();
            in_plan = (kind == LineKind::Title || text.ends_with(':')) && lexicon.plans.is_match(&last);
        } else if kind == (LineKind::Task { is_done: false }) || (in_plan && !text.contains('✓')) {
            continue;
        }
        let continues =
            was_wrapped && kind == LineKind::Following && text.starts_with(|c: char| c.is_ascii_lowercase());
        may_continue = text.len() > WRAPPED && !text.ends_with(['.', '!', '?', ':']);
        match blocks.last_mut().filter(|_| continues) {
            Some(block) => block.extend([" ", &text]),
            None => blocks.push(text),
        }
    }
    blocks
        .iter()
        .flat_map(|block| split(block))
        .filter(|sentence| !sentence.ends_with('?'))
        .map(str::to_owned)
        .collect()
}

fn unify_sign(c: char) -> char {
    match c {
        '✅' | '✔' | '☑' | '🟢' | '√' => '✓',
        '❌' | '✘' | '✖' | '🔴' | '⛔' | '☐' | '⬜' | '⏳' | '⏭' => '✗',
        '\t' => ' ',
        c => c,
    }
}

/// People type bullets and boxes that Markdown does not know: `• done`, or `[x] done` outside a list.
fn with_typed_marks(kind: LineKind, text: String) -> (LineKind, String) {
    let (done, open) = (LineKind::Task { is_done: true }, LineKind::Task { is_done: false });
    let marks = [("•", LineKind::Item), ("・", LineKind::Item), ("[x]", done), ("[X]", done), ("[ ]", open)];
    let marked = marks.into_iter().find_map(|(mark, kind)| Some((kind, text.strip_prefix(mark)?.trim().to_owned())));
    marked.unwrap_or((kind, text))
}

/// A row as "name: result". A table whose columns are the checks gives one such line a cell.
fn table_row(header: &[&str], cells: &[&str], lexicon: &Lexicon) -> Vec<String> {
    let names_a_check = |title: &&&str| lexicon.tokens.is_match(&title.to_lowercase());

    if header.iter().skip(1).any(|title| names_a_check(&title))
        && !cells.first().is_some_and(|cell| names_a_check(&cell))
    {
        return header.iter().zip(cells).map(|(title, cell)| format!("{title}: {cell}")).collect();
    }
    let is_past_or_planned = |index: usize| {
        let title = header.get(index).map(|title| title.to_lowercase()).unwrap_or_default();
        index > 0 && (lexicon.plans.is_match(&title) || title.ends_with(['前', '전']))
    };
    let kept = cells.iter().enumerate().filter(|(index, _)| !is_past_or_planned(*index)).map(|(_, cell)| *cell);
    vec![kept.collect::<Vec<_>>().join(": ")]
}

fn split(block: &str) -> Vec<&str> {
    let (mut sentences, mut start, mut closer) = (Vec::new(), 0, None);
    for (offset, c) in block.char_indices() {
        let end = offset + c.len_utf8();
        let closes = |c| {
            block[end..block.ceil_char_boundary((end + LONGEST_SENTENCE).min(block.len()))].contains(c).then_some(c)
        };
        let stops = closer.is_none()
            && match c {
                '。' => true,
                '!' | '?' => !block[end..].starts_with(|next: char| next.is_ascii_graphic()),
                '.' => {
                    block[end..].starts_with(' ')
                        && !["e.g", "i.e", "vs"].iter().any(|short| block[..offset].ends_with(short))
                }
                _ => false,
            };
        closer = match (closer, c) {
            (Some(open), _) => Some(open).filter(|open| *open != c),
            (None, '`' | '"') => closes(c),
            (None, '“') => closes('”'),
            (None, '「') => closes('」'),
            _ => None,
        };
        if stops || end - start > LONGEST_SENTENCE {
            sentences.push(block[start..end].trim());
            start = end;
        }
    }
    sentences.push(block[start..].trim());
    sentences.retain(|sentence| !sentence.is_empty());
    sentences
}
