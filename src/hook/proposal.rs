//! What an edit would do to the project, and whether a profile lets it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;

use super::tool_input::{Action, Edit};
use crate::gate::evidence::Asked;
use crate::gate::{self, Request};
use crate::names::{self, Effort};
use crate::project::config::Profile;
use crate::project::text::{self, MAX_FILE_BYTES, Text, Unreadable};
use crate::project::{Change, FileChange, FileKind, Project, Unread};
use crate::report::{Finding, Report, Rule, Severity};

#[derive(Default)]
pub struct Proposal {
    /// The files whose result is known.
    pub change: Change,
    /// The files to which the edit could not be applied.
    pub unforeseen: Vec<String>,
}

/// The path of a file that is the project's own, from the root.
pub fn own_path(project: &Project, folder: &Path, path: &Path) -> Option<String> {
    project.relative(&folder.join(path)).filter(|path| !path.is_empty() && !FileKind::of(path).is_installed())
}

/// Every file that the edits name, the targets of moves too.
pub fn named_paths(edits: &[Edit]) -> impl Iterator<Item = &Path> {
    edits.iter().flat_map(|edit| {
        let moved_to = if let Action::Patch { moved_to, .. } = &edit.action { moved_to.as_deref() } else { None };
        [edit.path.as_path()].into_iter().chain(moved_to)
    })
}

impl Proposal {
    pub fn of(project: &Project, folder: &Path, edits: &[Edit]) -> Self {
        let mut files: BTreeMap<String, Result<FileChange, Unreadable>> = BTreeMap::new();
        let unknown = || Unreadable::Special;
        for edit in edits {
            let Some(path) = project.relative(&folder.join(&edit.path)).filter(|path| !path.is_empty()) else {
                continue;
            };
            if FileKind::of(&path).is_installed() {
                files.insert(path, Err(Unreadable::Installed));
                continue;
            }
            let as_it_stands = || match text::read(&project.root.join(&path)) {
                Err(Unreadable::Missing) => Ok(FileChange::new(&path, None, None)),
                read => read.map(|text| FileChange::new(&path, Some(text.clone()), Some(text))),
            };
            let mut file = files.remove(&path).unwrap_or_else(as_it_stands).and_then(|mut file| {
                match edit.action.apply(file.after.as_deref()).ok_or_else(unknown)? {
                    Some(after) if after.len() as u64 > MAX_FILE_BYTES => Err(Unreadable::TooLarge),
                    after => {
                        file.after = after.map(Text::from);
                        Ok(file)
                    }
                }
            });
            let moved_to = named_paths(std::slice::from_ref(edit)).nth(1).and_then(|to| own_path(project, folder, to));
            if let (Ok(file), Some(to)) = (&mut file, &moved_to) {
                file.path.clone_from(to);
            }
            files.insert(moved_to.unwrap_or(path), file);
        }
        let mut proposal = Self::default();
        for (path, file) in files {
            match file {
                Ok(file) => proposal.change.files.push(file),
                // The client will refuse such an edit, or it is judged once it is made.
                Err(Unreadable::Special) => proposal.unforeseen.push(path),
                Err(cause) => proposal.change.unread.push(Unread { path, cause, before: None }),
            }
        }
        proposal
    }
}

pub fn judge(project: &Project, change: &Change) -> Result<Report> {
    let names = names::Options { effort: Effort::Edit, explains: false };
    Ok(gate::run(project, change.clone().into(), Request { names, evidence: Asked::Nothing, ..Request::default() })?
        .report)
}

/// The errors for which `profile` refuses a change. `broken` holds the callers that earlier edits left to mend.
pub fn objections(
    project: &Project,
    profile: Profile,
    change: &Change,
    report: &Report,
    broken: &BTreeSet<(String, String)>,
) -> Result<Vec<Finding>> {
    if profile < Profile::Diff {
        return Ok(Vec::new());
    }
    let is_being_mended =
        |finding: &Finding| finding.rule == Rule::MissingImport && broken.iter().any(|(path, _)| *path == finding.path);
    let added: Vec<Finding> = errors(report, change)
        .filter(|finding| !is_broken_caller(change, finding) && !is_being_mended(finding))
        .cloned()
        .collect();
    if profile < Profile::Strict || !added.is_empty() {
        return Ok(added);
    }
    let sides = |sides: fn(&FileChange) -> (Option<Text>, Option<Text>)| {
        let side = |file: &FileChange| FileChange::new(&file.path, sides(file).0, sides(file).1);
        Change::of(change.files.iter().map(side).collect())
    };
    let is_excused = |finding: &&Finding| {
        let is_it = |path: &String, symbol: &String| *path == finding.path && *symbol == finding.symbol;
        is_being_mended(finding)
            || broken.iter().any(|(path, symbol)| is_it(path, symbol))
            || report.findings.iter().any(|new| is_it(&new.path, &new.symbol))
    };
    let whole = judge(project, &sides(|file| (None, file.after.clone())))?;
    let standing: Vec<Finding> = errors(&whole, change).filter(|finding| !is_excused(finding)).cloned().collect();
    let undone = || judge(project, &sides(|file| (file.after.clone(), file.before.clone())));
    let is_mending = !standing.is_empty() && errors(&undone()?, change).next().is_some();
    Ok(if is_mending { Vec::new() } else { standing })
}

/// The errors in the files that the change edits.
fn errors<'r>(report: &'r Report, change: &'r Change) -> impl Iterator<Item = &'r Finding> {
    let is_edited = |finding: &&Finding| change.files.iter().any(|file| file.path == finding.path);
    report.findings.iter().filter(|finding| finding.severity == Severity::Error).filter(is_edited)
}

/// Whether a finding is on a line that the change left alone, after a name that it uses was renamed or redefined.
pub fn is_broken_caller(change: &Change, finding: &Finding) -> bool {
    let Some(file) = change.files.iter().find(|file| file.path == finding.path) else { return true };
    let before = file.before.as_deref().unwrap_or_default();
    if file.path.ends_with(".ipynb") {
        return finding.rule != Rule::SyntaxError && before.contains(&finding.symbol);
    }
    let (hunks, lines): (_, Vec<&str>) = (file.hunks(), before.lines().collect());
    let is_written = hunks.iter().any(|(_, new)| new.contains(&(finding.line as usize).saturating_sub(1)));
    let mut naming = hunks
        .iter()
        .filter(|(old, _)| lines.get(old.clone()).unwrap_or_default().iter().any(|line| line.contains(&finding.symbol)))
        .peekable();
    let is_only_removed = naming.peek().is_some() && naming.all(|(_, new)| new.is_empty());
    finding.rule != Rule::SyntaxError && !is_written && !is_only_removed
}
