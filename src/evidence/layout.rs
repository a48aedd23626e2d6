//! The packages of a project, and which files can change the result of a run in one of them.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use crate::audit::snapshot::Snapshot;
use crate::project::paths::is_within;
use crate::project::{Config, FileKind, Lang, Project, TestRole, Workspace};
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
    pub workspace: Workspace<'s>,
    /// Each package that was asked about, with all that a run in it loads from elsewhere.
    needed: RefCell<BTreeMap<String, BTreeSet<&'s str>>>,
}

impl<'s> Layout<'s> {
    pub fn of(project: &Project, snapshot: &'s Snapshot) -> Self {
        let workspace = Workspace::new(project.tree(), snapshot.files.keys().map(String::as_str));
        Self { snapshot, workspace, needed: RefCell::default() }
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
        let own = self.workspace.package_of(path);
        let is_foreign = |lang| !languages.is_empty() && !languages.contains(&lang);
        let is_other_language = Lang::of_path(path).is_some_and(is_foreign);
        if is_other_language && (own != package || matches!(kind, ClaimKind::Lint | ClaimKind::Types)) {
            return false;
        }
        let mut needed = self.needed.borrow_mut();
        is_within(own, package)
            || is_within(package, own)
            || needed.entry(package.to_owned()).or_insert_with(|| self.workspace.dependencies_of(package)).contains(own)
    }
}

/// A log, a cache or some such thing that a command leaves behind.
pub fn is_leftover(path: &str) -> bool {
    path.split('/').any(|part| LEFTOVER_NAMES.contains(&part))
        || (!FileKind::of(path).is_test() || path.ends_with(".log"))
            && path.rsplit_once('.').is_some_and(|(_, suffix)| LEFTOVER_SUFFIXES.contains(&suffix))
}
