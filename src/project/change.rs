//! A change: some files, before and after. It may come from git, from an agent's turn, or from one proposed edit.

use std::hash::Hash;
use std::ops::Range;
use std::sync::OnceLock;

use imara_diff::{Algorithm, Diff, InternedInput, Interner};
use rustc_hash::FxHashMap;

use super::text::Unreadable;
use super::{FileKind, Project, Text, Tree, renames};
use crate::report::{Finding, Rule, Severity};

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
    /// Why the text of a file that did exist cannot be had. What is found in it may then be old.
    pub before_unknown: Option<Unreadable>,
    hunks: OnceLock<Vec<Hunk>>,
}

/// A run of lines that differ, as lines before and lines after, counted from 0.
pub type Hunk = (Range<usize>, Range<usize>);

impl FileChange {
    pub fn new(path: &str, before: Option<Text>, after: Option<Text>) -> Self {
        Self::renamed(path, path, before, after)
    }

    pub fn renamed(old_path: &str, path: &str, before: Option<Text>, after: Option<Text>) -> Self {
        let (path, old_path) = (path.to_owned(), old_path.to_owned());
        Self { path, old_path, before, after, before_unknown: None, hunks: OnceLock::new() }
    }

    /// The file's latest text: what it holds now, or held until it was deleted.
    pub fn text(&self) -> &str {
        self.after.as_deref().or(self.before.as_deref()).unwrap_or_default()
    }

    pub fn hunks(&self) -> &[Hunk] {
        let [before, after] = [&self.before, &self.after].map(|text| text.as_deref().unwrap_or_default().lines());
        self.hunks.get_or_init(|| hunks_between(before, after))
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

/// The runs in which two sequences differ.
pub fn hunks_between<T: Hash + Eq>(before: impl Iterator<Item = T>, after: impl Iterator<Item = T>) -> Vec<Hunk> {
    let mut input = InternedInput { before: Vec::new(), after: Vec::new(), interner: Interner::new(0) };
    input.update_before(before);
    input.update_after(after);
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_no_heuristic(&input);
    let wide = |run: Range<u32>| run.start as usize..run.end as usize;
    diff.hunks().map(|hunk| (wide(hunk.before), wide(hunk.after))).collect()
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

/// A changed file that has no text to judge.
#[derive(Debug, Clone)]
pub struct Unread {
    pub path: String,
    pub cause: Unreadable,
    /// What it was, if that was text.
    pub before: Option<Text>,
}

/// One side of a file: its text, or why it has none. `Missing` if the file is not there.
pub type Side = Result<Text, Unreadable>;

fn is_data(path: &str, text: &str) -> bool {
    let kind = FileKind::of(path);
    !kind.name().contains('.') && kind.medium(text).is_none() && !kind.is_manifest()
}

#[derive(Debug, Clone, Default)]
pub struct Change {
    /// The files to judge.
    pub files: Vec<FileChange>,
    /// Files that are no part of the change, but whose content on disk must not be seen, such as unstaged work.
    pub surroundings: Vec<(String, Option<Text>)>,
    pub unread: Vec<Unread>,
    /// Submodules and links that are gone. What was below them is not known.
    pub removed_folders: Vec<String>,
}

impl Change {
    pub fn of(files: Vec<FileChange>) -> Self {
        Self { files, ..Self::default() }
    }

    /// From each path with its sides before and after. Files that moved are paired.
    pub fn of_sides(sides: impl IntoIterator<Item = (String, Side, Side)>) -> Self {
        use Unreadable::{AbsentSubmodule, Failed, Filtered, Link, Lost, Missing, NotInClone, Repository};
        let mut change = Self::default();
        for (path, before, after) in sides {
            match (before, after) {
                (Ok(before), Ok(after)) if before == after => {}
                (Ok(before), Err(Missing)) => change.files.push(FileChange::new(&path, Some(before), None)),
                // A `LICENSE` is no script, whatever it held.
                (Err(NotInClone), Ok(after)) if is_data(&path, &after) => {}
                (Err(cause @ (Filtered | Lost)), Ok(after)) => change
                    .files
                    .push(FileChange { before_unknown: Some(cause), ..FileChange::new(&path, None, Some(after)) }),
                (Err(cause @ (NotInClone | Failed(_) | Filtered | Lost)), Ok(_) | Err(Missing)) => {
                    change.unread.push(Unread { path, cause, before: None })
                }
                (Err(Missing), Err(Missing)) => {}
                (Err(Repository | AbsentSubmodule), Err(Missing)) => change.removed_folders.push(path),
                // It had no text to judge, but other files may import it.
                (Err(cause), Err(Missing)) => {
                    change.files.push(FileChange::new(&path, Some(Text::default()), None));
                    change.removed_folders.extend((cause == Link).then_some(path));
                }
                (before, Ok(after)) => change.files.push(FileChange::new(&path, before.ok(), Some(after))),
                (before, Err(cause)) => change.unread.push(Unread { path, cause, before: before.ok() }),
            }
        }
        change.files = renames::pair(change.files);
        change
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.unread.is_empty() && self.removed_folders.is_empty()
    }

    /// Every path that it touches, the old paths of moved files too.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        let judged = self.files.iter().flat_map(|file| [&*file.old_path, &*file.path]);
        judged.chain(self.unread.iter().map(|file| &*file.path))
    }

    /// The project before the change, and after it.
    pub fn trees(&self, project: &Project) -> (Tree, Tree) {
        let mut before = project.tree();
        for (path, text) in &self.surroundings {
            before.replace(path, text.clone());
        }
        let mut after = before.clone();
        self.removed_folders.iter().for_each(|path| before.hide_folder(path));
        for file in self.unread.iter().filter(|file| file.before.is_some() || file.cause == Unreadable::Link) {
            before.replace(&file.path, file.before.clone());
        }
        for file in &self.files {
            before.replace(&file.path, None);
            after.replace(&file.old_path, None);
        }
        for file in &self.files {
            if file.before.is_some() {
                before.replace(&file.old_path, file.before.clone());
            } else if file.before_unknown.is_some() {
                // It was there, and its users' old faults must not look new.
                before.replace(&file.path, file.after.clone());
            }
            after.replace(&file.path, file.after.clone());
        }
        (before, after)
    }

    /// The findings of `after` that did not stand in `before`, even on another line or in another file.
    pub fn new_findings(&self, before: Vec<Finding>, after: Vec<Finding>) -> Vec<Finding> {
        self.unpaired(before, after, true)
    }

    /// As `new_findings`, but one that has moved to another file is new.
    pub fn new_findings_in_each_file(&self, before: Vec<Finding>, after: Vec<Finding>) -> Vec<Finding> {
        self.unpaired(before, after, false)
    }

    fn unpaired(&self, before: Vec<Finding>, after: Vec<Finding>, may_move: bool) -> Vec<Finding> {
        let moved: FxHashMap<&str, &str> = self.files.iter().map(|file| (&*file.old_path, &*file.path)).collect();
        let renamed =
            |old: Finding| Finding { path: moved.get(&*old.path).map_or(&*old.path, |new| new).into(), ..old };
        let (mut old, mut new): (Vec<Finding>, _) = (before.into_iter().map(renamed).collect(), after);
        // Surest pairing first, so that of two like findings it is the added one that is reported.
        for (same_file, same_line) in [(true, true), (true, false)].into_iter().chain(may_move.then_some((false, true)))
        {
            let key = |finding: &Finding, severity: Severity, is_marked: bool| {
                let path = if same_file { &*finding.path } else { "" };
                let line = if same_line { finding.source_line.trim() } else { "" };
                // It is the same fault once a file that could supply the name has appeared.
                let rule = if finding.rule == Rule::MissingImport { Rule::UndefinedName } else { finding.rule };
                (rule, severity, is_marked, finding.symbol.clone(), path.to_owned(), line.to_owned())
            };
            let mut unpaired: FxHashMap<_, Vec<Finding>> = FxHashMap::default();
            for finding in old {
                unpaired.entry(key(&finding, finding.severity, finding.is_marked)).or_default().push(finding);
            }
            // A fault that has become less sure, or has gained a mark, is not new. One that has lost its mark is.
            for is_exact in [true, false] {
                new.retain(|finding| {
                    let (severity, is_marked) = (finding.severity, finding.is_marked);
                    let former = [
                        (severity, is_marked),
                        (severity, false),
                        (Severity::Error, is_marked),
                        (Severity::Error, false),
                    ];
                    let mut keys = former.into_iter().take(if is_exact { 1 } else { 4 });
                    !keys.any(|(severity, is_marked)| {
                        unpaired.get_mut(&key(finding, severity, is_marked)).and_then(Vec::pop).is_some()
                    })
                });
            }
            old = unpaired.into_values().flatten().collect();
        }
        new
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn finding(path: &str, line: &str, severity: Severity) -> Finding {
        Finding { source_line: line.into(), ..Finding::new(Rule::UndefinedName, path, "x", "").with_severity(severity) }
    }

    #[test]
    fn of_two_like_findings_the_added_one_is_new() {
        let (old, added) = (finding("a.py", "f(x)", Severity::Error), finding("a.py", "g(x)", Severity::Error));
        assert_eq!(Change::default().new_findings(vec![old.clone()], vec![added.clone(), old]), [added]);
    }

    #[test]
    fn a_finding_is_new_if_it_grew_surer_or_lost_its_mark() {
        let (warning, error) = (finding("a.py", "x", Severity::Warning), finding("a.py", "x", Severity::Error));
        let marked = Finding { is_marked: true, ..error.clone() };
        let is_new = |old: &Finding, new: &Finding| {
            Change::default().new_findings(vec![old.clone()], vec![new.clone()]).len() == 1
        };
        assert!(is_new(&warning, &error) && is_new(&marked, &error));
        assert!(!is_new(&error, &warning) && !is_new(&error, &marked));
    }

    #[test]
    fn a_text_that_git_cannot_give_is_no_new_file_and_no_deletion() {
        let sides =
            [Ok("x".into()), Err(Unreadable::Missing)].map(|after| ("a.py".into(), Err(Unreadable::NotInClone), after));
        let change = Change::of_sides(sides);
        assert_eq!((change.files.len(), change.unread.len()), (0, 2));
    }
}
