//! The words that a change takes away. Only a reference that bears one of them can have been broken by it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::lexicon::{is_listed, letters, words_of};
use super::reference::{Example, Reference, Target};
use crate::project::text::identifiers;
use crate::project::{Change, FileChange, FileKind, Lang};

#[derive(Default)]
pub struct Lost {
    /// Each as `letters` gives it.
    words: FxHashSet<String>,
    /// The identifiers that a source file no longer has, or that headed a line which it lost, and the names of modules.
    names: FxHashSet<String>,
    /// The old and the new path of each file that moved.
    moves: FxHashMap<String, String>,
}

/// The names that lines seem to define: `total` in `def total(self):`, `Cart` in `class Cart {`.
fn headed(lines: &str) -> impl Iterator<Item = &str> {
    let words = lines.lines().flat_map(|line| identifiers(line).zip(identifiers(line).skip(1)));
    let after_keywords = words.filter(|(keyword, _)| is_listed("words that define", keyword)).map(|(_, name)| name);
    let heads = lines.lines().filter(|line| line.trim_end().ends_with('{')).filter_map(|line| line.split_once('('));
    let methods = heads.filter_map(|(head, _)| identifiers(head).last());
    let is_keyword =
        |word: &&str| matches!(*word, "if" | "for" | "while" | "switch" | "catch" | "function" | "func" | "async");
    after_keywords.chain(methods.filter(move |word| !is_keyword(word)))
}

impl Lost {
    pub fn of(change: &Change) -> Self {
        let mut lost = Self::default();
        let gone = change
            .files
            .iter()
            .filter(|file| file.before.is_some() && (file.after.is_none() || file.path != file.old_path));
        let unread = change.unread.iter().map(|file| &file.path);
        for path in gone.map(|file| &file.old_path).chain(unread).chain(&change.removed_folders) {
            lost.words.extend(identifiers(path).map(letters));
            lost.names.extend(path.rsplit('/').take(2).map(|part| FileKind::of(part).stem().to_owned()));
        }
        for file in change.files.iter().filter(|file| file.before.is_some()) {
            lost.add_lines(file);
            if file.path != file.old_path {
                lost.moves.insert(file.old_path.clone(), file.path.clone());
            }
        }
        lost
    }

    fn add_lines(&mut self, file: &FileChange) {
        let (removed, kind) = (file.removed_text(), FileKind::of(&file.old_path));
        if removed.is_empty() {
            return;
        }
        if kind.is_page() {
            // A link to one of its headings names it.
            return self.words.extend(identifiers(kind.stem()).map(letters));
        }
        let (added, is_source) = (file.added_text(), Lang::of_path(&file.old_path).is_some());
        let kept: FxHashSet<&str> = identifiers(&added).filter(|_| is_source).collect();
        self.words.extend(identifiers(&removed).filter(|word| !kept.contains(word)).map(letters));
        if is_source {
            let left: FxHashSet<&str> = identifiers(file.after.as_deref().unwrap_or_default()).collect();
            self.names.extend(identifiers(&removed).filter(|word| !left.contains(word)).map(str::to_owned));
            // A name may stay in the file, as a local's or in a comment, and be no longer defined.
            let still_defined: FxHashSet<&str> = headed(&added).collect();
            for name in headed(&removed).filter(|name| !still_defined.contains(name)) {
                self.words.insert(letters(name));
                self.names.insert(name.to_owned());
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    /// The quick test, which spares reading most files for references.
    pub fn may_touch_text(&self, text: &str) -> bool {
        let words: FxHashSet<&str> = text.split(|c: char| !c.is_alphanumeric() && !"-_".contains(c)).collect();
        words.into_iter().any(|word| self.touches_name(word))
    }

    fn touches_name(&self, name: &str) -> bool {
        self.words.contains(&letters(name)) || identifiers(name).any(|part| self.words.contains(&letters(part)))
    }

    pub fn touches(&self, reference: &Reference) -> bool {
        match &reference.target {
            Target::Symbol { owners, .. } => {
                owners.iter().chain([&reference.symbol]).any(|it| self.words.contains(&letters(it)))
            }
            Target::Variable => {
                self.touches_name(&reference.symbol)
                    || words_of(&reference.symbol).iter().any(|it| self.words.contains(it))
            }
            Target::Link(path) | Target::Heading { page: path, .. } => self.touches_name(path),
            Target::Module { dotted, .. } => self.touches_name(dotted) || self.touches_name(&reference.symbol),
            _ => self.touches_name(&reference.symbol),
        }
    }

    pub fn touches_example(&self, example: &Example) -> bool {
        example.lines.iter().flat_map(|(_, line)| identifiers(line)).any(|word| self.names.contains(word))
    }

    /// Where a file has moved to, or a folder whose files have.
    pub fn moved(&self, path: &str) -> Option<String> {
        let as_folder = |(old, new): (&String, &String)| {
            new.strip_suffix(old.strip_prefix(path).filter(|it| it.starts_with('/'))?).map(str::to_owned)
        };
        self.moves.get(path).cloned().or_else(|| self.moves.iter().filter_map(as_folder).min())
    }
}
