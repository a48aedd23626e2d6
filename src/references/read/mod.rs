//! From a file's text to the references in it. They depend on that file alone.

mod commands;
mod dockerfile;
mod document;
mod manifests;
mod settings;
mod tasks;
mod workflow;

use rustc_hash::FxHashSet;

use super::reference::{Example, Position, Reference, Target};
use crate::project::{FileKind, Text, paths};
use crate::syntax::data;
use crate::syntax::markdown::{Page, Piece};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Format {
    Document,
    Workflow,
    Dockerfile,
    /// A manifest, or a tool's settings.
    Data,
}

impl Format {
    fn of(path: &str) -> Option<Self> {
        let kind = FileKind::of(path);
        let format = match () {
            () if kind.is_page() => Self::Document,
            () if kind.is_workflow() || kind.is_local_action() => Self::Workflow,
            () if kind.is_dockerfile() => Self::Dockerfile,
            () if kind.is_settings() => Self::Data,
            () => return None,
        };
        // A template's references are into the project that will be made from it.
        (!kind.is_test_input() && !kind.is_template() && !kind.is_chronicle()).then_some(format)
    }
}

/// Whether references are read from a file of this name.
pub fn is_referrer(path: &str) -> bool {
    Format::of(path).is_some()
}

/// A file, and what it refers to.
pub struct Referrer {
    pub path: String,
    pub text: Text,
    pub references: Vec<Reference>,
    pub examples: Vec<Example>,
    /// Empty unless it is a document.
    pub page: Page,
    /// The names of the files and folders that its own commands make.
    pub made: FxHashSet<String>,
}

impl Referrer {
    /// None if it does not parse.
    pub fn read(path: &str, text: &Text) -> Option<Self> {
        let mut file = Self {
            path: path.to_owned(),
            text: text.clone(),
            references: Vec::new(),
            examples: Vec::new(),
            page: Page::default(),
            made: FxHashSet::default(),
        };
        let parsed = || data::parse(FileKind::of(path).suffix(), text);
        match Format::of(path)? {
            Format::Document => document::read(&mut file),
            Format::Dockerfile => dockerfile::read(&mut file),
            Format::Workflow => workflow::read(&mut file, &parsed()?),
            Format::Data => {
                let data = parsed()?;
                manifests::read(&mut file, &data);
                settings::read(&mut file, &data);
            }
        }
        Some(file)
    }

    pub fn folder(&self) -> &str {
        paths::folder_of(&self.path)
    }

    pub fn is_document(&self) -> bool {
        FileKind::of(&self.path).is_page()
    }

    pub fn fenced_lines(&self) -> impl Iterator<Item = &String> {
        let lines = self.page.parts.iter().filter_map(|part| match &part.piece {
            Piece::Fence { lines, .. } => Some(lines),
            _ => None,
        });
        lines.flatten().map(|(_, line)| line)
    }

    /// Where a reference's symbol stands, or else the nearest place before it that is known.
    pub fn offset_of(&self, reference: &Reference) -> usize {
        let after = |from: usize, end: usize, needle: &str| {
            let from = self.text.floor_char_boundary(from);
            crate::project::text::find_word(&self.text[from..end.max(from)], needle).map_or(from, |at| from + at)
        };
        match &reference.position {
            Position::Part(part, from) => after(*from, self.page.parts[*part].bytes.end, &reference.symbol),
            Position::Trail(trail) => {
                trail.iter().chain([&reference.symbol]).fold(0, |from, needle| after(from, self.text.len(), needle))
            }
        }
    }

    fn add(&mut self, symbol: &str, target: Target, position: &Position) {
        let (symbol, position) = (symbol.to_owned(), position.clone());
        self.references.push(Reference { symbol, target, position, is_optional: false });
    }

    /// For a name that may be anyone's, and is reported only if a change takes it away.
    fn add_optional(&mut self, symbol: &str, target: Target, position: &Position) {
        let (symbol, position) = (symbol.to_owned(), position.clone());
        self.references.push(Reference { symbol, target, position, is_optional: true });
    }
}

fn trail(texts: &[&str]) -> Position {
    Position::Trail(texts.iter().map(|text| (*text).to_owned()).collect())
}

/// `EOF` of `cat > a <<'EOF'`.
fn here_document_end(line: &str) -> Option<&str> {
    let word = line.split_once("<<")?.1.split_whitespace().next()?.trim_matches(['-', '"', '\'']);
    word.starts_with(char::is_alphabetic).then_some(word)
}

/// Whether a word can be one path of a repository: no address, pattern, variable or placeholder.
fn is_plain_path(word: &str) -> bool {
    let is_plain = |c: char| c.is_alphanumeric() || "-_./@+".contains(c);
    word.chars().all(is_plain)
        && word.contains(char::is_alphanumeric)
        && !word.starts_with(['/', '-', '@'])
        && !["...", "//"].iter().any(|odd| word.contains(odd))
}
