//! Sets clients up for guard, and shows whether that worked.
//!
//! Each thing that can be installed is a `Part`. Parts only describe their edits in a `Plan`, which shows or makes them.

pub mod doctor;
mod hooks;
mod json;
mod plan;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::hook::Client;
use crate::project::config::Profile;
pub use plan::Plan;

const PARTS: [&dyn Part; 1] = [&hooks::Hooks];

/// One client, in one project or for the user.
#[derive(Debug, Clone)]
pub struct Target {
    pub client: Client,
    /// The project's root, or the user's home.
    pub base: PathBuf,
    pub is_user: bool,
    /// None leaves the profile to the project's config.
    pub profile: Option<Profile>,
    /// Takes the place of the client's usual file of hooks.
    pub settings: Option<PathBuf>,
}

impl Target {
    pub fn project(client: Client, root: &Path) -> Self {
        Self { client, base: root.to_path_buf(), is_user: false, profile: None, settings: None }
    }

    pub fn user(client: Client) -> Result<Self> {
        let home = std::env::home_dir().context("cannot find your home folder")?;
        Ok(Self { is_user: true, ..Self::project(client, &home) })
    }
}

trait Part {
    /// Doing it twice must change nothing more.
    fn install(&self, target: &Target, plan: &mut Plan) -> Result<()>;
    fn uninstall(&self, target: &Target, plan: &mut Plan) -> Result<()>;
}

pub fn install(target: &Target, plan: &mut Plan) -> Result<()> {
    PARTS.iter().try_for_each(|part| part.install(target, plan))
}

pub fn uninstall(target: &Target, plan: &mut Plan) -> Result<()> {
    PARTS.iter().try_for_each(|part| part.uninstall(target, plan))?;
    plan.restore_originals();
    Ok(())
}

/// What only the user can do before a client's hooks run.
pub fn left_to_do(client: Client) -> Vec<String> {
    let own = match client {
        Client::Codex => Some("in Codex, open /hooks and trust guard's hooks: until then it skips them without a word"),
        Client::Claude | Client::Gemini | Client::Copilot => {
            Some("start the client anew, and trust this folder if it asks")
        }
        Client::Opencode => Some("start opencode anew, so that it loads the plugin"),
        Client::Vscode | Client::Cursor | Client::Windsurf => None,
    };
    let on_path = which::which("guard")
        .is_err()
        .then_some("put guard on PATH: the hooks call it by name, and do nothing without it");
    on_path.into_iter().chain(own).map(str::to_owned).collect()
}
