//! What `.gitattributes` says is generated. It is read here and not by git, since the hook has no time for a process.

use std::path::{Path, PathBuf};

use elsa::sync::FrozenMap;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::{FileKind, Git, Text, Tree, normalize};
use anyhow::{Context, Result};
use rustc_hash::FxHashMap;

pub const FILE_NAME: &str = ".gitattributes";
const GENERATED: &str = "linguist-generated";

pub struct Attributes {
    tree: Tree,
    /// The attribute files of a commit, by folder, if those count in place of the tree's.
    stored: Option<FxHashMap<PathBuf, Text>>,
    /// Each folder's patterns. One that unsets the attribute is negated.
    by_folder: FrozenMap<PathBuf, Box<Gitignore>>,
}

impl std::fmt::Debug for Attributes {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Attributes").finish_non_exhaustive()
    }
}

impl Attributes {
    pub fn of(tree: Tree) -> Self {
        Self { tree, stored: None, by_folder: FrozenMap::new() }
    }

    /// Those of a commit, with the ones above the root.
    pub fn at(tree: Tree, commit: &str) -> Result<Self> {
        let git = Git::around(tree.top()).context("this is no git checkout")?;
        let listed = git.run(&["ls-tree", "-r", "-z", "--name-only", commit])?;
        let paths: Vec<&str> = listed.split('\0').filter(|path| FileKind::of(path).name() == FILE_NAME).collect();
        let folder = |path: &str| normalize(&tree.top().join(path).join(".."));
        let texts = paths.iter().zip(git.texts_at(commit, &paths)?);
        let stored = texts.filter_map(|(path, text)| Some((folder(path), text.ok()?))).collect();
        Ok(Self { stored: Some(stored), ..Self::of(tree) })
    }

    /// Whether `linguist-generated` is set or unset for a path from the root. None if nothing speaks of it.
    pub fn is_generated(&self, path: &str) -> Option<bool> {
        let (file, top) = (self.tree.root().join(path), self.tree.top());
        let folders = file.ancestors().skip(1).take_while(|folder| folder.starts_with(top));
        let mut verdicts = folders.map(|folder| self.patterns(folder).matched(&file, false));
        verdicts.find(|verdict| !verdict.is_none()).map(|verdict| verdict.is_ignore())
    }

    fn patterns(&self, folder: &Path) -> &Gitignore {
        self.by_folder.get(folder).unwrap_or_else(|| {
            let text = match &self.stored {
                Some(stored) => stored.get(folder).cloned(),
                None => self.tree.read(&folder.join(FILE_NAME)).ok(),
            };
            let lines = patterns_in(&text.unwrap_or_default());
            let mut patterns = GitignoreBuilder::new(folder);
            // Git passes a pattern that it cannot read by, too.
            let count = lines.iter().filter(|line| patterns.add_line(None, line).is_ok()).count();
            let built = (count > 0).then(|| patterns.build().ok()).flatten();
            self.by_folder.insert(folder.into(), Box::new(built.unwrap_or_else(Gitignore::empty)))
        })
    }
}

/// The lines about `linguist-generated`, as a `.gitignore` would have them.
pub fn patterns_in(text: &str) -> Vec<String> {
    let pattern = |line: &str| {
        let (pattern, attributes) = match line.strip_prefix('"') {
            Some(quoted) => quoted.split_once('"')?,
            None => line.split_once([' ', '\t'])?,
        };
        // Git has no `{a,b}`.
        let pattern = pattern.replace('{', "\\{").replace('}', "\\}");
        attributes.split_whitespace().rev().find_map(|attribute| match attribute.split_once(GENERATED)? {
            ("", "" | "=true") => Some(pattern.clone()),
            ("-" | "!", "") | ("", "=false") => Some(format!("!{pattern}")),
            _ => None,
        })
    };
    text.lines().map(str::trim).filter(|line| !line.starts_with(['#', '!', '['])).filter_map(pattern).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_file_and_its_last_line_decide() {
        let mut tree = Tree::new(Path::new("/nowhere"));
        let top = "api/** linguist-generated=true\napi/own.py -linguist-generated\n\"a b.py\" text linguist-generated\n*.{py,js} linguist-generated\n";
        tree.replace(FILE_NAME, Some(top.into()));
        tree.replace("api/v2/.gitattributes", Some("*.py linguist-generated=false\n".into()));
        let attributes = Attributes::of(tree);
        let verdicts =
            ["api/v1/a.py", "api/own.py", "api/v2/a.py", "x/a b.py", "b.py"].map(|it| attributes.is_generated(it));
        assert_eq!(verdicts, [Some(true), Some(false), Some(false), Some(true), None]);
    }
}
