//! Reading files as text, and finding places in it.

use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use crate::report::{Finding, Rule};
use std::cell::Cell;

/// A file's text, with no byte-order mark and with `\n` line ends.
pub type Text = Arc<str>;

pub const MAX_FILE_BYTES: u64 = 16 << 20;

/// Why a file has no text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Unreadable {
    Missing,
    TooLarge,
    Binary,
    /// A folder, a FIFO, a socket or a device.
    Special,
    Link,
    /// A submodule that is checked out, or a repository nested in this one.
    Repository,
    AbsentSubmodule,
    /// Tracked in a folder such as `node_modules`, and so not read.
    Installed,
    /// Tracked, and kept off the disk by a sparse checkout.
    OutsideCone,
    /// Git stores it through a filter, as Git LFS and git-crypt do.
    Filtered,
    /// Git names the object and cannot give it, as in a partial clone.
    NotInClone,
    /// The hook's copy of it is gone.
    Lost,
    Failed(String),
}

impl std::fmt::Display for Unreadable {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Missing => f.write_str("no such file"),
            Self::TooLarge => write!(f, "larger than {} MiB", MAX_FILE_BYTES >> 20),
            Self::Binary => f.write_str("not text: it holds NUL bytes"),
            Self::Special => f.write_str("not a regular file"),
            Self::Link => f.write_str("a link"),
            Self::Repository => f.write_str("a repository of its own; run guard inside it"),
            Self::AbsentSubmodule => f.write_str("a submodule that is not checked out"),
            Self::Installed => f.write_str("in a folder of installed packages or tool state"),
            Self::OutsideCone => f.write_str("outside the sparse checkout"),
            Self::Filtered => f.write_str("git stores it through a filter, which guard does not run"),
            Self::NotInClone => f.write_str("this clone lacks its stored text; fetch it, or clone without --filter"),
            Self::Lost => f.write_str("guard's copy of it is gone"),
            Self::Failed(cause) => f.write_str(cause),
        }
    }
}

impl std::error::Error for Unreadable {}

impl From<io::Error> for Unreadable {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => Self::Missing,
            _ => Self::Failed(error.to_string()),
        }
    }
}

pub fn decode(bytes: &[u8]) -> Result<Text, Unreadable> {
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(Unreadable::TooLarge);
    }
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    if text.contains('\0') {
        return Err(Unreadable::Binary);
    }
    Ok(if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text.into() })
}

pub fn read(path: &Path) -> Result<Text, Unreadable> {
    let path = &*super::paths::on_disk(path);
    let metadata = std::fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(Unreadable::Special);
    }
    if metadata.len() > MAX_FILE_BYTES {
        return Err(Unreadable::TooLarge);
    }
    decode(&std::fs::read(path)?)
}

pub fn read_stdin() -> Result<Text, Unreadable> {
    let mut bytes = Vec::new();
    io::stdin().take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    decode(&bytes)
}

/// Turns byte offsets into lines and columns.
pub struct Lines<'t> {
    text: &'t str,
    starts: Vec<usize>,
    /// The offset that was last placed, and the characters before it on its line.
    last: Cell<(usize, u32)>,
}

impl<'t> Lines<'t> {
    /// A finding keeps this many characters of its line, so that many on one long line cost no more than the line.
    const KEPT: usize = 500;

    pub fn new(text: &'t str) -> Self {
        let after_breaks = memchr::memchr_iter(b'\n', text.as_bytes()).map(|offset| offset + 1);
        Self { text, starts: std::iter::once(0).chain(after_breaks).collect(), last: Cell::default() }
    }

    /// The line that holds `offset`, from 1.
    pub fn line_of(&self, offset: usize) -> u32 {
        self.starts.partition_point(|&start| start <= offset) as u32
    }

    /// Where a line starts; the end of the text for a line past it.
    pub fn start_of(&self, line: u32) -> usize {
        self.starts.get((line as usize).saturating_sub(1)).copied().unwrap_or(self.text.len())
    }

    /// The bytes of the whole lines that these bytes touch.
    pub fn around(&self, bytes: &std::ops::Range<usize>) -> std::ops::Range<usize> {
        let last = self.line_of(bytes.end.saturating_sub(1).max(bytes.start));
        self.start_of(self.line_of(bytes.start))..self.start_of(last + 1)
    }

    /// The text of a line, without its line end.
    pub fn line(&self, line: u32) -> &'t str {
        self.text[self.start_of(line)..self.start_of(line + 1)].trim_end_matches('\n')
    }

    /// Line and column, both from 1.
    pub fn position(&self, offset: usize) -> (u32, u32) {
        let offset = self.text.floor_char_boundary(offset);
        let line = self.line_of(offset);
        // Findings come mostly in order, so counting goes on from the last one on the line.
        let (from, counted) = Some(self.last.get())
            .filter(|(last, _)| (self.start_of(line)..=offset).contains(last))
            .unwrap_or((self.start_of(line), 0));
        let count = counted + self.text[from..offset].chars().count() as u32;
        self.last.set((offset, count));
        (line, count + 1)
    }

    pub fn finding(
        &self,
        rule: Rule,
        path: &str,
        offset: usize,
        symbol: impl Into<String>,
        message: impl Into<String>,
    ) -> Finding {
        let (line, column) = self.position(offset);
        let source_line = self.line(line).chars().take(Self::KEPT).collect();
        Finding { line, column, source_line, ..Finding::new(rule, path, symbol, message) }
    }
}

/// Each line with its offset, for text that starts at `start`.
pub fn lines_of(text: &str, start: usize) -> impl Iterator<Item = (usize, &str)> {
    text.split('\n').scan(start, |next, line| Some((std::mem::replace(next, *next + line.len() + 1), line)))
}

/// The runs of letters, digits and `_` in a text.
pub fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// Where `phrase` first stands with no letter, digit or `_` joined to its ends.
pub fn find_word(text: &str, phrase: &str) -> Option<usize> {
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
    memchr::memmem::find_iter(text.as_bytes(), phrase).filter(|at| text.is_char_boundary(*at)).find(|at| {
        let joins_before = phrase.starts_with(is_in_word) && text[..*at].ends_with(is_in_word);
        let joins_after = phrase.ends_with(is_in_word) && text[at + phrase.len()..].starts_with(is_in_word);
        !joins_before && !joins_after
    })
}

/// As `identifiers`, less the numbers.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    identifiers(text).filter(|word| !word.starts_with(char::is_numeric))
}
/// Whether the text holds a string that is just this name, as `__all__ = ["name"]` does.
pub fn quotes(text: &str, name: &str) -> bool {
    ['"', '\'', '`'].iter().any(|mark| text.contains(&format!("{mark}{name}{mark}")))
}

/// The identifiers that a quotation mark follows, as `run` in `"run"` and in `"jobs.run"`.
pub fn quoted_words(text: &str) -> impl Iterator<Item = &str> {
    let before_marks =
        text.split(['"', '\'']).map(|part| part.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next());
    before_marks.flatten().filter(|word| !word.is_empty())
}
