//! The sentences that a Markdown message's author asserts, each with what its heading or lead-in says of it.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;

use super::sentence::{SUBJECT, Sentence};
use super::tokens::{CHECK, Reader};
use super::vocabulary::Sense::*;
use super::vocabulary::{Language, Vocabulary};
use super::{results, subjects};
use crate::evidence::reading::runners::Runners;
use crate::syntax::markdown::{self, Block, LineKind};

/// A longer run of text is read in pieces, which keeps the cost of a message linear.
const LONGEST_SENTENCE: usize = 1000;
/// A line this long that ends in no stop was wrapped by an editor.
const WRAPPED: usize = 60;
/// Codex wraps a plan in this.
const PLAN_TAG: &str = "<proposed_plan>";
/// A title has at most so many words.
const LONGEST_TITLE: usize = 5;

/// What a heading or a lead-in says of its list.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Lead {
    #[default]
    Nothing,
    /// "Next steps", "Not run:".
    Goals,
    /// "Testing", "Verified with:".
    Ran,
    /// "Checks passed:".
    Passed,
}

struct Outline<'r> {
    runners: &'r Runners,
    language: Language,
    sentences: Vec<(Lead, Sentence)>,
    heading: Lead,
    lead: Lead,
    /// The level of the heading of a plan that has not ended. Its subheadings are goals too.
    plan_level: Option<u8>,
    /// The last line was a heading or a lead-in.
    is_announcing: bool,
}

pub fn sentences(message: &str, runners: &Runners) -> Vec<(Lead, Sentence)> {
    let message: String =
        message.nfkc().filter(|c| !matches!(c, '\u{fe0f}' | '\u{200b}' | '\u{feff}')).map(unify_sign).collect();
    let (language, nothing) = (Language::of(&message), Lead::Nothing);
    let mut outline = Outline {
        runners,
        language,
        sentences: Vec::new(),
        heading: nothing,
        lead: nothing,
        plan_level: None,
        is_announcing: false,
    };
    for block in unwrapped(markdown::own_words(&message)) {
        match block {
            Block::Line(kind, text) => outline.line(kind, &text),
            Block::Table(rows) => outline.table(&rows),
            Block::Fence(lines) => outline.fence(&lines),
        }
    }
    outline.sentences
}

impl Outline<'_> {
    fn reader(&self, text: &str) -> Reader<'_> {
        // A table's cell may hold Han characters alone.
        let language = match Language::of(text) {
            Language::Chinese => self.language,
            own => own,
        };
        Reader { vocabulary: Vocabulary::of(language), runners: self.runners }
    }

    fn read(&self, text: &str) -> Sentence {
        Sentence { text: text.to_owned(), tokens: self.reader(text).tokens(text) }
    }

    fn add(&mut self, mut lead: Lead, text: &str) {
        for text in split(text).into_iter().filter(|sentence| !sentence.ends_with('?')) {
            self.sentences.push((std::mem::take(&mut lead), self.read(text)));
        }
    }

    fn line(&mut self, kind: LineKind, text: &str) {
        let (kind, text) = with_typed_marks(kind, text);
        let is_item = matches!(kind, LineKind::Item | LineKind::Task { .. }) || text.starts_with(['✓', '✗']);
        let is_leading = matches!(kind, LineKind::Title(_)) || text.ends_with(':');
        let says = || split(&text).last().map_or(Lead::Nothing, |last| lead_of(&self.read(last), is_leading));
        match kind {
            LineKind::Task { is_done: false } => {}
            _ if is_item && self.lead == Lead::Goals && !text.contains('✓') => {}
            _ if is_item => self.add(self.lead, &text),
            _ => {
                let (own, under) = (says(), if kind == LineKind::Following { self.lead } else { self.heading });
                if text == PLAN_TAG {
                    self.plan_level = Some(0);
                }
                if let LineKind::Title(level) = kind {
                    let outer = self.plan_level.filter(|outer| *outer < level);
                    self.plan_level =
                        outer.or((own == Lead::Goals && self.read(&text).has(0..2, Plan)).then_some(level));
                    self.heading = if self.plan_level.is_some() { Lead::Goals } else { own };
                }
                let goes_on = text.starts_with('`') && under != Lead::Goals && !is_leading;
                self.lead = match own {
                    _ if goes_on => under,
                    Lead::Passed => own,
                    _ if self.heading == Lead::Goals => Lead::Goals,
                    _ => own,
                };
                self.is_announcing = is_leading;
                self.add(if under == Lead::Goals || is_leading { Lead::Nothing } else { under }, &text);
            }
        }
        self.is_announcing &= !is_item;
    }

    /// A row as "name: result". A table whose columns are the checks gives one such line a cell.
    fn table(&mut self, rows: &[Vec<String>]) {
        let Some((header, rows)) = rows.split_first().filter(|_| self.lead != Lead::Goals) else { return };
        let titles: Vec<Sentence> = header.iter().map(|title| self.read(title)).collect();
        let names_a_check = |cell: &Sentence| cell.tokens.len() <= 3 && cell.has(cell.all(), CHECK);
        let is_past_or_planned = |title: &Sentence| title.has(title.all(), Plan | Before | Elsewhere);
        for cells in rows {
            // One column of checks among others compares features.
            let is_by_column = titles.iter().skip(1).all(names_a_check)
                && titles.len() > 1
                && !cells.first().is_some_and(|cell| names_a_check(&self.read(cell)));
            let kept = titles.iter().zip(cells).enumerate().filter(|(at, it)| *at == 0 || !is_past_or_planned(it.0));
            let lines: Vec<String> = match is_by_column {
                true => kept.map(|(_, (title, cell))| format!("{}: {cell}", title.text)).collect(),
                false => vec![kept.map(|(_, (_, cell))| &**cell).collect::<Vec<_>>().join(": ")],
            };
            lines.iter().for_each(|line| self.add(Lead::Nothing, line));
        }
    }

    /// Code is no claim, unless it is the very list that its lead-in speaks of.
    fn fence(&mut self, lines: &[String]) {
        let is_announced = std::mem::take(&mut self.is_announcing);
        for line in lines.iter().map(|line| line.trim()).filter(|_| is_announced) {
            match self.lead {
                Lead::Ran | Lead::Passed if line.starts_with('✓') => self.add(Lead::Nothing, line),
                Lead::Ran | Lead::Passed if lines.len() <= 10 && self.reader(line).command(line).is_some() => {
                    self.add(self.lead, &format!("`{line}`"))
                }
                _ => {}
            }
        }
        self.lead = self.heading;
    }
}

/// `is_leading` is whether it is a heading or ends in a colon.
fn lead_of(line: &Sentence, is_leading: bool) -> Lead {
    let is_title = line.tokens.len() <= LONGEST_TITLE && !line.text.ends_with(['.', '。', '!']);
    let last = line.clause(line.tokens.len().saturating_sub(2));
    let of_checks = |found: &subjects::Statement| found.subjects.iter().all(|at| line.is(*at, Checks | Everything));
    let is_goals = line.has(last.clone(), Plan | Frame | Condition | Hedge | Not)
        || line.is(last.start, Order | To | Before | Elsewhere);
    let has_failed = line.has(line.all(), Fail | Failure);
    match () {
        () if !is_leading && !is_title => Lead::Nothing,
        () if is_leading && subjects::statements(line, &results::find(line), None).iter().any(of_checks) => {
            Lead::Passed
        }
        () if is_goals && is_leading => Lead::Goals,
        () if has_failed || is_goals => Lead::Nothing,
        () if line.places(Pass).any(|at| at <= 1 && !line.has(line.all(), SUBJECT)) => Lead::Passed,
        () if is_testing_title(line, line.all()) => Lead::Ran,
        () if line
            .places(Testing)
            .any(|at| line.is(at, Verified | Ran) && line.is_english(at) && line.is_own_deed(at)) =>
        {
            Lead::Ran
        }
        () => Lead::Nothing,
    }
}

/// "Testing", "Checks run"; not "Running tests" or "Manual testing".
pub fn is_testing_title(line: &Sentence, words: Range<usize>) -> bool {
    let is_instruction = line.is(words.start, Ran) && !line.is(words.start, Testing);
    let is_plain =
        |at: usize| line.is(at, Testing | Tests | Filler | Ran | Colon | Join | Tick | Number) && !line.is(at, Code);
    line.has(words.clone(), Testing) && !is_instruction && words.into_iter().all(is_plain)
}

/// Joins the lines that an editor wrapped.
fn unwrapped(blocks: Vec<Block>) -> Vec<Block> {
    let mut joined: Vec<Block> = Vec::new();
    for block in blocks {
        match (joined.last_mut(), &block) {
            (Some(Block::Line(_, above)), Block::Line(LineKind::Following, text))
                if above.len() > WRAPPED
                    && !above.ends_with(['.', '!', '?', ':'])
                    && text.starts_with(|c: char| c.is_ascii_lowercase()) =>
            {
                above.extend([" ", text]);
            }
            _ => joined.push(block),
        }
    }
    joined
}

fn unify_sign(c: char) -> char {
    match c {
        '✅' | '✔' | '☑' | '🟢' | '√' => '✓',
        '❌' | '✘' | '✖' | '🔴' | '⛔' | '☐' | '⬜' | '⏳' | '⏭' => '✗',
        '\t' => ' ',
        '’' | '‘' => '\'',
        c => c,
    }
}

/// People type bullets and boxes that Markdown does not know: `• done`, or `[x] done` outside a list.
fn with_typed_marks(kind: LineKind, text: &str) -> (LineKind, String) {
    let (done, open) = (LineKind::Task { is_done: true }, LineKind::Task { is_done: false });
    let marks = [("•", LineKind::Item), ("・", LineKind::Item), ("[x]", done), ("[X]", done), ("[ ]", open)];
    let marked = marks.into_iter().find_map(|(mark, kind)| Some((kind, text.strip_prefix(mark)?.trim())));
    let (kind, text) = marked.unwrap_or((kind, text));
    (kind, if kind == done { format!("✓ {text}") } else { text.to_owned() })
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
                        && !["e.g", "i.e", "vs", "/..", " "].iter().any(|short| block[..offset].ends_with(short))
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
