//! Finds a checkout by git's own rules, with no process, since the hook has no time for one.

use std::path::{Path, PathBuf};

use crate::project::{environment, text};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Checkout {
    /// The top of the working tree.
    pub top: PathBuf,
    /// Its own `.git` folder, which for a worktree or a submodule lies elsewhere.
    pub git_dir: PathBuf,
}

impl Checkout {
    /// The checkout whose top is `folder`. A stray or empty `.git` makes none.
    pub fn at(folder: &Path) -> Option<Self> {
        let entry = folder.join(".git");
        let git_dir = match entry.metadata().ok()?.is_dir() {
            true => entry,
            false => folder.join(text::read(&entry).ok()?.strip_prefix("gitdir: ")?.trim_end()),
        };
        let head = text::read(&git_dir.join("HEAD")).ok()?;
        let is_head =
            head.starts_with("ref:") || (head.len() >= 40 && head.trim_end().bytes().all(|b| b.is_ascii_hexdigit()));
        let common = text::read(&git_dir.join("commondir")).map_or(git_dir.clone(), |to| git_dir.join(to.trim_end()));
        (is_head && common.join("objects").is_dir() && common.join("refs").is_dir())
            .then(|| Self { top: folder.to_path_buf(), git_dir })
    }

    pub fn around(folder: &Path) -> Option<Self> {
        Self::searched(folder).find_map(Self::at)
    }

    /// `folder` and those above it, up to `GIT_CEILING_DIRECTORIES`.
    pub fn searched(folder: &Path) -> impl Iterator<Item = &Path> {
        let listed = environment::variable("GIT_CEILING_DIRECTORIES");
        let ceilings: Vec<PathBuf> =
            listed.iter().flat_map(std::env::split_paths).filter_map(|path| dunce::canonicalize(path).ok()).collect();
        folder.ancestors().take_while(move |above| *above == folder || !ceilings.iter().any(|ceiling| ceiling == above))
    }

    /// Whether `git worktree add` made it.
    pub fn is_linked(&self) -> bool {
        self.git_dir.join("commondir").is_file()
    }

    /// The `.git` folder that all worktrees of its repository share.
    pub fn common_dir(&self) -> PathBuf {
        let way = text::read(&self.git_dir.join("commondir")).unwrap_or_default();
        dunce::canonicalize(self.git_dir.join(way.trim_end())).unwrap_or_else(|_| self.git_dir.clone())
    }

    /// Whether it may track files that are not on the disk.
    pub fn may_be_sparse(&self) -> bool {
        self.git_dir.join("info/sparse-checkout").is_file()
    }

    /// The commits that a merge in progress brings in.
    pub fn merge_heads(&self) -> Vec<String> {
        text::read(&self.git_dir.join("MERGE_HEAD")).unwrap_or_default().lines().map(str::to_owned).collect()
    }

    /// The folders of the submodules, at any depth, that are declared and not checked out.
    pub fn absent_submodules(&self) -> Vec<PathBuf> {
        let declared = text::read(&self.top.join(".gitmodules")).unwrap_or_default();
        let settings = declared.lines().filter_map(|line| line.split_once('='));
        let paths = settings.filter(|(key, _)| key.trim() == "path").map(|(_, path)| path.trim().trim_matches('"'));
        let is_plain = |path: &&str| path.split('/').all(|part| !matches!(part, "" | "." | ".."));
        let absent = |folder: PathBuf| match Self::at(&folder) {
            Some(inner) if dunce::canonicalize(&folder).is_ok_and(|real| real == folder) => inner.absent_submodules(),
            // A folder with files in it is the project's own, whatever is declared.
            _ => Vec::from_iter(folder.read_dir().is_ok_and(|mut inside| inside.next().is_none()).then_some(folder)),
        };
        paths.filter(is_plain).flat_map(|path| absent(self.top.join(path))).collect()
    }
}
