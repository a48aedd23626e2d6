//! Which project a call is about. A plugin's server starts in the plugin's folder, and a check of that would pass falsely.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::plugin;
use crate::project::config::SandboxEnv;
use crate::project::{Project, environment};

const PLUGIN_FOLDERS: [&str; 4] = ["PLUGIN_ROOT", "PLUGIN_DATA", "CLAUDE_PLUGIN_ROOT", "CLAUDE_PLUGIN_DATA"];

#[derive(Clone)]
pub struct Locator {
    /// From the command line.
    root: Option<PathBuf>,
    config: Option<PathBuf>,
    /// The client's roots.
    pub offered: Vec<PathBuf>,
}

impl Locator {
    pub fn new(root: Option<PathBuf>, config: Option<PathBuf>) -> Result<Self> {
        let root = root.map(|root| Project::unconfigured(&root)).transpose()?.map(|project| project.root);
        Ok(Self { root, config, offered: Vec::new() })
    }

    /// Whether the server has a better source than the client's roots.
    pub fn is_told(&self) -> bool {
        self.root.is_some() || folder_in("CLAUDE_PROJECT_DIR").is_some()
    }

    /// The project that holds `path`, an absolute one that the call gave; without one, the server's own.
    pub fn find(&self, path: Option<&Path>) -> Result<Option<Project>> {
        let own = self.own_root();
        let Some(path) = path else { return own.map(|root| self.open(&root)).transpose() };
        let Some(folder) = path.ancestors().filter(|dir| dir.is_dir()).find_map(|dir| dunce::canonicalize(dir).ok())
        else {
            bail!("no folder holds {}", path.display())
        };
        let around = own.clone().filter(|root| folder.starts_with(root));
        let marked = Project::root_above(&folder).filter(|root| !is_too_wide(root)).map(Path::to_path_buf);
        // Of two roots above one folder, the greater is the nearer.
        let mut project = self.open(&around.max(marked).unwrap_or(folder))?;
        if let Some(own) = own.filter(|own| *own != project.root) {
            keep_limits(&self.open(&own)?, &mut project);
        }
        Ok(Some(project))
    }

    pub fn open(&self, root: &Path) -> Result<Project> {
        Project::open(root, self.config.as_deref())
    }

    fn own_root(&self) -> Option<PathBuf> {
        let enclosing = |folder: PathBuf| {
            Project::root_above(&folder).filter(|root| !is_too_wide(root)).unwrap_or(&folder).to_path_buf()
        };
        let offered: Vec<PathBuf> = self.offered.iter().filter_map(|root| dunce::canonicalize(root).ok()).collect();
        let here = dunce::canonicalize(".").ok().filter(|here| !is_too_wide(here) && !is_plugins_own(here));
        let started_in = match &offered[..] {
            [] => here,
            [only] => Some(only.clone()),
            several => here.filter(|here| several.iter().any(|root| here.starts_with(root))),
        };
        let guessed = folder_in("CLAUDE_PROJECT_DIR").or(started_in).filter(|folder| !is_too_wide(folder));
        self.root.clone().or_else(|| guessed.map(enclosing))
    }
}

/// Naming another folder must not lift the limits that the user set on commands.
fn keep_limits(own: &Project, other: &mut Project) {
    let anchored = |entry: &String| match entry.contains(std::path::is_separator) {
        true => own.root.join(entry).display().to_string(),
        false => entry.clone(),
    };
    if !own.config.sandbox_allowed_prefixes.is_empty() {
        other.config.sandbox_allowed_prefixes = own.config.sandbox_allowed_prefixes.iter().map(anchored).collect();
    }
    if own.config.sandbox_env == SandboxEnv::Scrub {
        other.config.sandbox_env = SandboxEnv::Scrub;
    }
}

fn folder_in(variable: &str) -> Option<PathBuf> {
    dunce::canonicalize(environment::path(variable)?).ok()
}

/// Some clients start their servers in `/` or in the home folder.
fn is_too_wide(folder: &Path) -> bool {
    let home = environment::home().and_then(|home| dunce::canonicalize(home).ok());
    folder.parent().is_none() || home.is_some_and(|home| home == folder)
}

/// Not every client sets the variables, so guard's own manifest counts too.
fn is_plugins_own(folder: &Path) -> bool {
    PLUGIN_FOLDERS.into_iter().filter_map(folder_in).any(|own| folder.starts_with(own))
        || plugin::manifest_of(folder).is_ok_and(|manifest| manifest["name"] == "guard")
}
