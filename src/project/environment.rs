//! The process's variables, read once, so that every part of guard draws the same conclusions from them.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, PoisonError, RwLock, RwLockReadGuard};

/// Azure Pipelines sets no `CI`.
const CI_SWITCHES: [&str; 4] = ["CI", "GITHUB_ACTIONS", "GITLAB_CI", "TF_BUILD"];

/// A variable, what it moves out of the home folder, and where that goes below the variable's folder.
const CLIENT_FOLDERS: [(&str, &str, &str); 8] = [
    ("CLAUDE_CONFIG_DIR", ".claude", ""),
    ("CLAUDE_CONFIG_DIR", ".claude.json", ".claude.json"),
    ("CODEX_HOME", ".codex", ""),
    ("GEMINI_CLI_HOME", ".gemini", ".gemini"),
    ("COPILOT_HOME", ".copilot", ""),
    ("CLINE_DIR", ".cline", ""),
    ("XDG_CONFIG_HOME", ".config", ""),
    ("APPDATA", "AppData/Roaming", ""),
];

struct Environment {
    variables: BTreeMap<OsString, OsString>,
    home: Option<PathBuf>,
}

static CURRENT: LazyLock<RwLock<Environment>> = LazyLock::new(|| RwLock::new(Environment::read()));

impl Environment {
    fn read() -> Self {
        let spelt = |name: OsString| if cfg!(windows) { name.to_ascii_uppercase() } else { name };
        let variables = std::env::vars_os().map(|(name, value)| (spelt(name), value)).collect();
        Self { variables, home: std::env::home_dir() }
    }

    fn current() -> RwLockReadGuard<'static, Self> {
        CURRENT.read().unwrap_or_else(PoisonError::into_inner)
    }
}

/// For the library's door: the program around it may have set variables since its last call.
pub fn read_again() {
    *CURRENT.write().unwrap_or_else(PoisonError::into_inner) = Environment::read();
}

/// An empty value is as good as none.
pub fn variable(name: &str) -> Option<OsString> {
    Environment::current().variables.get(std::ffi::OsStr::new(name)).filter(|value| !value.is_empty()).cloned()
}

pub fn path(name: &str) -> Option<PathBuf> {
    variable(name).map(PathBuf::from)
}

pub fn text(name: &str) -> Option<String> {
    variable(name)?.into_string().ok()
}

/// As `text`, but CI services also spell "none" as `false` or `0`.
pub fn setting(name: &str) -> Option<String> {
    text(name).filter(|value| value != "0" && !value.eq_ignore_ascii_case("false"))
}

pub fn all() -> Vec<(OsString, OsString)> {
    Environment::current().variables.clone().into_iter().collect()
}

pub fn home() -> Option<PathBuf> {
    Environment::current().home.clone()
}

/// Where a client keeps what lies at this path below the home folder by default.
pub fn in_home(relative: &str) -> Option<PathBuf> {
    let moved = |(variable, usual, below): &(&str, &str, &str)| {
        let rest = Path::new(relative).strip_prefix(usual).ok()?;
        Some(path(variable)?.join(below).join(rest).components().collect())
    };
    CLIENT_FOLDERS.iter().find_map(moved).or_else(|| Some(home()?.join(relative)))
}

pub fn is_ci() -> bool {
    CI_SWITCHES.into_iter().any(|name| setting(name).is_some())
}

/// Whether a CI service names itself. An agent's shell sets `CI` alone.
pub fn is_pipeline() -> bool {
    let others = ["BUILDKITE", "CIRCLECI", "BITBUCKET_BUILD_NUMBER", "JENKINS_URL", "TRAVIS"];
    CI_SWITCHES.into_iter().filter(|name| *name != "CI").chain(others).any(|name| setting(name).is_some())
}

/// Whether a folder is the home folder or lies above it, and so holds far more than one project.
pub fn holds_home(folder: &Path) -> bool {
    folder.parent().is_none() || home().is_some_and(|home| home.starts_with(folder))
}

/// A program on PATH that `checkout` cannot have supplied. An empty or relative entry, or one such as
/// `node_modules/.bin`, would let a branch bring its own.
pub fn program_outside(name: &str, checkout: &Path) -> Option<PathBuf> {
    let absolute = std::env::split_paths(&variable("PATH")?).filter(|folder| folder.is_absolute()).collect::<Vec<_>>();
    let is_outside = |program: &PathBuf| {
        let real = dunce::canonicalize(program).unwrap_or_default();
        holds_home(checkout) || !(program.starts_with(checkout) || real.starts_with(checkout))
    };
    which::which_in_global(name, std::env::join_paths(absolute).ok()).ok()?.find(is_outside)
}
