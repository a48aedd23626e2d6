//! Text folded to one spelling, with its wrapped lines joined.

use unicode_normalization::char::decompose_compatible;

use crate::project::text::lines_of;

/// A line at least this long was probably wrapped, not ended.
const WRAPPED_FROM: usize = 60;

#[derive(Default)]
pub struct Passage {
    /// Keeps ASCII capitals, which mark where sentences start.
    pub cased: String,
    /// What lexicons are matched against. Its offsets are those of `cased`.
    pub folded: String,
    /// For each byte, where its character stands in the source.
    origins: Vec<u32>,
}

/// `text` in the spelling of the lexicons.
pub fn fold(text: &str) -> String {
    Passage::of_lines(lines_of(text, 0)).folded.trim().to_owned()
}

impl Passage {
    pub fn of_lines<'t>(lines: impl IntoIterator<Item = (usize, &'t str)>) -> Self {
        let mut passage = Self::default();
        let mut previous = "";
        for (offset, line) in lines {
            let words = line.trim();
            let goes_on = words.starts_with(char::is_lowercase)
                || (previous.len() >= WRAPPED_FROM && words.starts_with(|c: char| c.is_alphabetic() || c == '`'));
            let is_joined = goes_on && !previous.is_empty() && !previous.starts_with('#');
            passage.push(if is_joined { ' ' } else { '\n' }, offset);
            passage.push_line(offset + line.len() - line.trim_start().len(), words);
            previous = words;
        }
        passage.folded = passage.cased.to_ascii_lowercase();
        passage
    }

    pub fn origin(&self, at: usize) -> usize {
        self.origins.get(at).map_or(0, |origin| *origin as usize)
    }

    fn push_line(&mut self, offset: usize, line: &str) {
        for (index, c) in line.char_indices() {
            let at = offset + index;
            let follows_word = self.cased.ends_with(|last: char| last.is_ascii_alphanumeric());
            match c {
                '*' if index == 0 && line.starts_with("* ") => self.push('-', at),
                '*' | '\u{200b}' | '\u{fe0f}' | '\u{ad}' => {}
                '-' | '\u{2010}' | '\u{2011}' | '－' if follows_word => self.push(' ', at),
                '’' | '‘' => self.push('\'', at),
                _ if c.is_whitespace() && self.cased.ends_with([' ', '\n']) => {}
                _ if c.is_whitespace() => self.push(' ', at),
                _ if c.is_ascii() => self.push(c, at),
                '\u{ff00}'..='\u{ffef}' | '…' => decompose_compatible(c, |plain| self.push(plain, at)),
                _ => c.to_lowercase().for_each(|lower| self.push(lower, at)),
            }
        }
    }

    fn push(&mut self, c: char, origin: usize) {
        self.cased.push(c);
        self.origins.resize(self.cased.len(), origin as u32);
    }
}
