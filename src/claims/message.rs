//! The sentences of a Markdown message that its author asserts: no code, quotation, question, open box or plan.

use unicode_normalization::UnicodeNormalization;

use super::lexicon::Lexicon;

/// A longer run of text is read in pieces, which keeps the cost of a message linear.
const LONGEST_SENTENCE: usize = 1000;
/// A line this long that ends in no stop was wrapped by an editor.
const WRAPPED: usize = 60;

pub fn sentences(message: &str, lexicon: &Lexicon) -> Vec<String> {
    let message: String =
        message.nfkc().filter(|c| !matches!(c, '\u{fe0f}' | '\u{200b}' | '\u{feff}')).map(unify_sign).collect();
    let mut blocks: Vec<String> = Vec::new();
    let (mut fence, mut header, mut in_plan, mut may_continue) = (None::<&str>, None::<Vec<&str>>, false, false);
    let mut in_comment = false;
    for line in message.lines().map(str::trim) {
        let continues = std::mem::take(&mut may_continue) && line.starts_with(|c: char| c.is_ascii_lowercase());
        let marker = ["```", "~~~"]
            .into_iter()
            .find(|marker| line.starts_with(marker) && !line.trim_start_matches('`').contains("```"));
        if fence.is_some() || marker.is_some() {
            fence = if fence.is_some() { fence.filter(|open| marker != Some(open)) } else { marker };
            continue;
        }
        if in_comment || line.starts_with("<!--") {
            in_comment = !line.contains("-->");
            continue;
        }
        if line.starts_with('|') {
            let cells: Vec<&str> = line.trim_matches('|').split('|').map(str::trim).collect();
            match &header {
                Some(header) if !in_plan => blocks.extend(table_row(header, &cells, lexicon)),
                Some(_) => {}
                None => header = Some(cells),
            }
            continue;
        }
        header = None;
        if line.is_empty() || line.starts_with('>') {
            continue;
        }
        let item = list_item(line);
        let text = without_emphasis(item.unwrap_or(line).trim_start_matches('#').trim());
        let text = ["[x]", "[X]"]
            .iter()
            .find_map(|tick| text.strip_prefix(tick))
            .map_or(text.clone(), |done| format!("✓{done}"));
        if item.is_none() && !text.starts_with(['✓', '✗']) {
            let is_title =
                line.starts_with('#') || text.ends_with(':') || (line.starts_with("**") && line.ends_with("**"));
            let last = text.rsplit(". ").next().unwrap_or_default().to_lowercase();
            in_plan = is_title && lexicon.plans.is_match(&last);
        } else if text.starts_with("[ ]") || (in_plan && !text.contains('✓')) {
            continue;
        }
        may_continue = text.len() > WRAPPED && !text.ends_with(['.', '!', '?', ':']);
        match blocks.last_mut().filter(|_| continues && item.is_none()) {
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

fn list_item(line: &str) -> Option<&str> {
    let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let bullets: &[&str] =
        if after_number.len() < line.len() { &[". ", ") "] } else { &["- ", "* ", "+ ", "• ", "・"] };
    bullets.iter().find_map(|bullet| after_number.strip_prefix(bullet))
}

/// Without `*` and `__`, and without what `~~` strikes out. Code spans stay as they are.
fn without_emphasis(text: &str) -> String {
    let kept: String = text.split("~~").step_by(2).collect();
    let plain = |(index, part): (usize, &str)| {
        if index % 2 == 0 { part.replace('*', "").replace("__", "") } else { part.to_owned() }
    };
    kept.split('`').enumerate().map(plain).collect::<Vec<_>>().join("`").trim_matches('_').to_owned()
}

/// A row as "name: result". A table whose columns are the checks gives one such line a cell.
fn table_row(header: &[&str], cells: &[&str], lexicon: &Lexicon) -> Vec<String> {
    let names_a_check = |title: &&&str| lexicon.tokens.is_match(&title.to_lowercase());
    if cells.iter().all(|cell| cell.chars().all(|c| matches!(c, '-' | ':' | ' '))) {
        return Vec::new();
    }
    if header.iter().skip(1).any(|title| names_a_check(&title))
        && !cells.first().is_some_and(|cell| names_a_check(&cell))
    {
        return header.iter().zip(cells).map(|(title, cell)| without_emphasis(&format!("{title}: {cell}"))).collect();
    }
    let is_past_or_planned = |index: usize| {
        let title = header.get(index).map(|title| without_emphasis(title).to_lowercase()).unwrap_or_default();
        index > 0 && (lexicon.plans.is_match(&title) || title.ends_with(['前', '전']))
    };
    let kept = cells.iter().enumerate().filter(|(index, _)| !is_past_or_planned(*index)).map(|(_, cell)| *cell);
    vec![without_emphasis(&kept.collect::<Vec<_>>().join(": "))]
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
