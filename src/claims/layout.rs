//! The packages of a project, and which files can change the result of a run in one of them.

use std::collections::BTreeSet;

use crate::audit::snapshot::Snapshot;
use crate::project::{Config, FileKind, Lang, TestRole};
use crate::report::ClaimKind;

/// Settings of editors, agents and hosts, which no check reads.
const TOOLING: [&str; 12] = [
    ".github",
    ".gitignore",
    ".gitlab-ci.yml",
    ".vscode",
    ".idea",
    ".claude",
    ".codex",
    ".cursor",
    ".gemini",
    ".opencode",
    ".windsurf",
    "guard.config.json",
];
const LEFTOVER_SUFFIXES: [&str; 10] = ["log", "out", "tmp", "bak", "orig", "pyc", "o", "class", "tsbuildinfo", "swp"];
const LEFTOVER_NAMES: [&str; 10] = [
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    ".hypothesis",
    ".coverage",
    ".nyc_output",
    ".eslintcache",
    ".DS_Store",
    "htmlcov",
    "coverage.xml",
];

pub struct Layout<'s> {
    pub snapshot: &'s Snapshot,
    /// Folders below the root that hold a manifest or a `src` folder.
    packages: BTreeSet<&'s str>,
}

impl<'s> Layout<'s> {
    pub fn of(snapshot: &'s Snapshot) -> Self {
        let package = |path: &'s String| {
            let (folder, _) = path.rsplit_once('/')?;
            let above_source =
                || path.split_once("/src/").map(|(folder, _)| folder).filter(|_| !path.starts_with("src/"));
            FileKind::of(path).is_manifest().then_some(folder).or_else(above_source)
        };
        let packages =
            snapshot.files.keys().filter_map(package).filter(|folder| !FileKind::of_folder(&folder).is_test());
        Self { snapshot, packages: packages.collect() }
    }

    /// The innermost package at or above `path`. The root is the empty one.
    pub fn package_of(&self, path: &str) -> &'s str {
        let mut folders = std::iter::successors(Some(path), |path| Some(path.rsplit_once('/')?.0));
        folders.find_map(|folder| self.packages.get(folder).copied()).unwrap_or("")
    }

    /// The package that a workspace tool would know by this name.
    pub fn package_named(&self, name: &str) -> Option<&'s str> {
        let name = name.trim_end_matches('/').rsplit(['/', ':']).next()?;
        self.packages.iter().copied().find(|folder| folder.rsplit('/').next() == Some(name))
    }

    /// The files below `folder` that hold tests in one of these languages.
    pub fn tests_in(&self, folder: &str, languages: &[Lang]) -> Vec<&'s str> {
        let is_read =
            |path: &&str| Lang::of_path(path).is_some_and(|lang| languages.is_empty() || languages.contains(&lang));
        let tests: Vec<&str> = self
            .snapshot
            .files
            .keys()
            .map(String::as_str)
            .filter(|path| is_within(path, folder) && FileKind::of(path).is_test())
            .filter(is_read)
            .collect();
        let is_named_so = |path: &&str| FileKind::of(path).test_role() == Some(TestRole::Suite);
        if tests.iter().any(is_named_so) { tests.into_iter().filter(is_named_so).collect() } else { tests }
    }

    /// Whether a change to `path` can change what a check of `package` finds.
    pub fn bears_on(&self, config: &Config, path: &str, kind: ClaimKind, package: &str, languages: &[Lang]) -> bool {
        if is_leftover(path) || path.split('/').next().is_some_and(|top| TOOLING.contains(&top)) {
            return false;
        }
        if FileKind::of(path).is_documentation() {
            return config.docs_stale_runs;
        }
        let own = self.package_of(path);
        let is_foreign = |lang| !languages.is_empty() && !languages.contains(&lang);
        let is_other_language = Lang::of_path(path).is_some_and(is_foreign);
        if is_other_language && (own != package || matches!(kind, ClaimKind::Lint | ClaimKind::Types)) {
            return false;
        }
        is_within(own, package) || is_within(package, own)
    }
}

pub fn is_within(path: &str, folder: &str) -> bool {
    folder.is_empty() || path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// A log, a cache or some such thing that a command leaves behind.
pub fn is_leftover(path: &str) -> bool {
    path.split('/').any(|part| LEFTOVER_NAMES.contains(&part))
        || (!FileKind::of(path).is_test() || path.ends_with(".log"))
            && path.rsplit_once('.').is_some_and(|(_, suffix)| LEFTOVER_SUFFIXES.contains(&suffix))
}
