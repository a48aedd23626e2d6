//! A change: some files, before and after. It may come from git, from an agent's turn, or from one proposed edit.

use std::ops::Range;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::{Git, Project, Text, Tree};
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
    hunks: OnceLock<Vec<Hunk>>,
}

/// A run of lines that differ, as lines before and lines after, counted from 0.
pub type Hunk = (Range<usize>, Range<usize>);

impl FileChange {
    pub fn new(path: &str, before: Option<Text>, after: Option<Text>) -> Self {
        Self::renamed(path, path, before, after)
    }

    pub fn renamed(old_path: &str, path: &str, before: Option<Text>, after: Option<Text>) -> Self {
        Self { path: path.to_owned(), old_path: old_path.to_owned(), before, after, hunks: OnceLock::new() }
    }

    /// The file's latest text: what it holds now, or held until it was deleted.
    pub fn text(&self) -> &str {
        self.after.as_deref().or(self.before.as_deref()).unwrap_or_default()
    }

    pub fn hunks(&self) -> &[Hunk] {
        self.hunks.get_or_init(|| diff(self.before.as_deref().unwrap_or(""), self.after.as_deref().unwrap_or("")))
    }

    /// The lines that the change adds or alters, joined.
    pub fn added_text(&self) -> String {
        pick_lines(self.after.as_deref(), self.hunks().iter().map(|(_, added)| added))
    }

    /// The lines that the change removes or alters, joined.
    pub fn removed_text(&self) -> String {
        pick_lines(self.before.as_deref(), self.hunks().iter().map(|(removed, _)| removed))
    }

    /// The hunk that adds a line, counted from 1.
    pub fn hunk_adding(&self, line: u32) -> Option<&Hunk> {
        let hunks = self.hunks();
        let index = hunks.partition_point(|(_, added)| added.end < line as usize);
        hunks.get(index).filter(|(_, added)| added.start < line as usize)
    }

    /// Whether a line of the old text, counted from 1, is removed or altered.
    pub fn removes_line(&self, line: u32) -> bool {
        let hunks = self.hunks();
        let index = hunks.partition_point(|(removed, _)| removed.end < line as usize);
        hunks.get(index).is_some_and(|(removed, _)| removed.start < line as usize)
    }
}

fn diff(before: &str, after: &str) -> Vec<Hunk> {
    let (old, new): (Vec<&str>, Vec<&str>) = (before.lines().collect(), after.lines().collect());
    let deadline = Instant::now() + Duration::from_secs(1);
    let steps = similar::capture_diff_slices_deadline(similar::Algorithm::Myers, &old, &new, Some(deadline));
    let mut hunks = Vec::new();
    let (mut old_line, mut new_line) = (0, 0);
    for step in steps {
        let hunk = (old_line..old_line + step.old_range().len(), new_line..new_line + step.new_range().len());
        (old_line, new_line) = (hunk.0.end, hunk.1.end);
        if step.tag() != similar::DiffTag::Equal {
            hunks.push(hunk);
        }
    }
    hunks
}

fn pick_lines<'r>(text: Option<&str>, runs: impl Iterator<Item = &'r Range<usize>>) -> String {
    let (mut lines, mut next) = (text.unwrap_or_default().split_inclusive('\n'), 0);
    let mut picked = String::new();
    for run in runs.filter(|run| !run.is_empty()) {
        picked.extend(lines.by_ref().skip(run.start - next).take(run.len()));
        next = run.end;
    }
    picked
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

    /// The change from one commit to another, in the files that `is_wanted` picks.
    pub fn between(git: &Git, base: &str, head: &str, is_wanted: impl Fn(&str) -> bool) -> anyhow::Result<Self> {
        let differing = git.differing(&[base, head])?;
        let paths: Vec<&str> = differing.iter().map(String::as_str).filter(|path| is_wanted(path)).collect();
        let texts = git.texts(base, &paths)?.into_iter().zip(git.texts(head, &paths)?);
        Ok(Self::of(
            paths.iter().zip(texts).map(|(path, (old, new))| FileChange::new(path, old.ok(), new.ok())).collect(),
        ))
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
