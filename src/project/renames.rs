//! Pairs deleted files with new ones. Git cannot do it, since the new file may be untracked.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::project::FileChange;

/// A line that more deleted files than this share says nothing about which one moved.
const MOST_HOLDERS: usize = 16;

fn distinct_lines(text: &str) -> FxHashSet<&str> {
    text.lines().map(str::trim).filter(|line| line.contains(char::is_alphanumeric)).collect()
}

/// Joins each deleted file with the new file that has at least half of their lines in common.
pub fn pair(files: Vec<FileChange>) -> Vec<FileChange> {
    let sources = sources(&files);
    let taken: FxHashSet<usize> = sources.values().copied().collect();
    let kept = files.iter().enumerate().filter(|(index, _)| !taken.contains(index));
    kept.map(|(index, file)| match sources.get(&index).map(|source| &files[*source]) {
        Some(old) => FileChange::renamed(&old.path, &file.path, old.before.clone(), file.after.clone()),
        None => file.clone(),
    })
    .collect()
}

/// For each new file that was moved, the deleted file that it was.
fn sources(files: &[FileChange]) -> FxHashMap<usize, usize> {
    let mut holders: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
    let mut sizes = FxHashMap::default();
    for (index, file) in files.iter().enumerate().filter(|(_, file)| file.after.is_none()) {
        let lines = distinct_lines(file.text());
        sizes.insert(index, lines.len());
        lines.into_iter().for_each(|line| holders.entry(line).or_default().push(index));
    }
    let name = |index: usize| files[index].path.rsplit('/').next();
    let mut candidates = Vec::new();
    for (new, file) in files
        .iter()
        .enumerate()
        .filter(|(_, file)| file.before.is_none() && file.before_unknown.is_none() && !holders.is_empty())
    {
        let lines = distinct_lines(file.text());
        let (mut shared, mut commonplace): (FxHashMap<usize, usize>, usize) = Default::default();
        for olds in lines.iter().filter_map(|line| holders.get(line)) {
            if olds.len() > MOST_HOLDERS {
                commonplace += 1;
            } else {
                olds.iter().for_each(|old| *shared.entry(*old).or_default() += 1);
            }
        }
        for (old, count) in shared {
            let percent = 200 * (count + commonplace) / (lines.len() + sizes[&old]);
            if percent >= 50 {
                candidates.push((percent, name(old) == name(new), new, old));
            }
        }
    }
    candidates.sort_unstable();
    let mut sources = FxHashMap::default();
    for (_, _, new, old) in candidates.into_iter().rev() {
        if !sources.contains_key(&new) && sizes.remove(&old).is_some() {
            sources.insert(new, old);
        }
    }
    sources
}
