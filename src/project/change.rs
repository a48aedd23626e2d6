//! A change: some files, before and after. It may come from git, from an agent's turn, or from one proposed edit.

use std::ops::Range;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::{Project, Text, Tree};
use crate::report::{Finding, Skipped};

#[derive(Debug, Clone)]
pub struct FileChange {
    /// Where the file is now, or was until it was deleted.
    pub path: String,
    /// Where it was. The same as `path` unless it was renamed.
    pub old_path: String,
    /// None for a new file.
    pub before: Option<Text>,
    /// None for a deleted file.
    pub after: Option<Text>,
}

impl FileChange {
    pub fn new(path: &str, before: Option<Text>, after: Option<Text>) -> Self {
        Self { path: path.to_owned(), old_path: path.to_owned(), before, after }
    }

    /// The runs of lines that differ, as lines before and lines after, counted from 0.
    pub fn hunks(&self) -> Vec<(Range<usize>, Range<usize>)> {
        let (before, after) = (self.before.as_deref().unwrap_or(""), self.after.as_deref().unwrap_or(""));
        let diff = similar::TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(before, after);
        let differing = diff.ops().iter().filter(|op| op.tag() != similar::DiffTag::Equal);
        differing.map(|op| (op.old_range(), op.new_range())).collect()
    }
}

#[derive(Debug, Clone, Default)]
pub struct Change {
    /// The files to judge.
    pub files: Vec<FileChange>,
    /// Files that are no part of the change, but whose content on disk must not be seen, such as unstaged work.
    pub surroundings: Vec<(String, Option<Text>)>,
    /// Changed files whose text could not be had.
    pub skipped: Vec<Skipped>,
}

impl Change {
    pub fn of(files: Vec<FileChange>) -> Self {
        Self { files, ..Self::default() }
    }

    /// The project before the change, and after it.
    pub fn trees(&self, project: &Project) -> (Tree, Tree) {
        let mut before = project.tree();
        for (path, text) in &self.surroundings {
            before.replace(path, text.clone());
        }
        let mut after = before.clone();
        for file in &self.files {
            before.replace(&file.path, None);
            after.replace(&file.old_path, None);
        }
        for file in &self.files {
            if file.before.is_some() {
                before.replace(&file.old_path, file.before.clone());
            }
            after.replace(&file.path, file.after.clone());
        }
        (before, after)
    }

    /// The findings of `after` that did not stand in `before`, even on another line or in another file.
    pub fn new_findings(&self, before: Vec<Finding>, after: Vec<Finding>) -> Vec<Finding> {
        let moved: FxHashMap<&str, &str> = self.files.iter().map(|file| (&*file.old_path, &*file.path)).collect();
        let renamed =
            |old: Finding| Finding { path: moved.get(&*old.path).map_or(&*old.path, |new| new).into(), ..old };
        let (mut old, mut new): (Vec<Finding>, _) = (before.into_iter().map(renamed).collect(), after);
        // Surest pairing first, so that of two like findings it is the added one that is reported.
        for (same_file, same_line) in [(true, true), (true, false), (false, true)] {
            let key = |finding: &Finding| {
                let path = if same_file { &*finding.path } else { "" };
                let line = if same_line { finding.source_line.trim() } else { "" };
                (finding.rule, finding.severity, finding.symbol.clone(), path.to_owned(), line.to_owned())
            };
            let mut unpaired: FxHashMap<_, Vec<Finding>> = FxHashMap::default();
            for finding in old {
                unpaired.entry(key(&finding)).or_default().push(finding);
            }
            new.retain(|finding| unpaired.get_mut(&key(finding)).and_then(Vec::pop).is_none());
            old = unpaired.into_values().flatten().collect();
        }
        new
    }
}
