//! Sets clients up for guard, and shows whether that worked.
//!
//! Each thing that can be installed is a `Part`. Parts only describe their edits in a `Plan`, which shows or makes them.

pub mod doctor;
pub mod git_hook;
mod hook_scripts;
mod hooks;
mod host;
mod json;
mod mcp;
mod plan;
pub mod project;
mod skill;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::ValueEnum;

use crate::hook::{Client, REGISTRATION_MARK};
use crate::project::config::Profile;
use crate::project::environment;
pub use host::Host;
pub use plan::Plan;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Part {
    Hooks,
    Mcp,
    Skill,
}

/// One client, in one project or for the user.
#[derive(Debug, Clone)]
pub struct Site<C = Host> {
    pub client: C,
    /// The project's root, or the user's home.
    pub base: PathBuf,
    pub is_user: bool,
    /// None leaves the profile to the project's config.
    pub profile: Option<Profile>,
    /// Takes the place of the client's usual file of hooks.
    pub settings: Option<PathBuf>,
}

/// A site whose client has hooks.
type Target = Site<Client>;

impl<C> Site<C> {
    pub fn project(client: C, root: &Path) -> Self {
        Self { client, base: root.to_path_buf(), is_user: false, profile: None, settings: None }
    }

    pub fn user(client: C) -> Result<Self> {
        let home = environment::home().context("cannot find your home folder")?;
        Ok(Self { is_user: true, ..Self::project(client, &home) })
    }

    /// A client's variable may have moved what lies below the user's home.
    fn path(&self, relative: &str) -> PathBuf {
        self.is_user.then(|| environment::in_home(relative)).flatten().unwrap_or_else(|| self.base.join(relative))
    }
}

impl Site {
    fn hooked(&self) -> Option<Target> {
        let Self { client: Host::Hooked(client), base, is_user, profile, settings } = self.clone() else { return None };
        Some(Target { client, base, is_user, profile, settings })
    }

    /// Whether hooks or a skill are there already, which installing would renew.
    pub fn has(&self, part: Part) -> bool {
        match part {
            Part::Hooks => self.hooked().is_some_and(|target| hooks::registration(&target).is_some()),
            Part::Skill => skill::folder(self).is_some_and(|folder| folder.exists()),
            Part::Mcp => false,
        }
    }

    /// Whether another client that keeps its hooks reads the same file or folder.
    fn shares(&self, plan: &Plan, place: fn(&Site) -> Option<PathBuf>) -> bool {
        let others = Client::ALL.into_iter().map(Host::Hooked).filter(|client| *client != self.client);
        let sharers = others.map(|client| Site { client, ..self.clone() }).filter(|other| place(other) == place(self));
        let mut settings = sharers.filter_map(|other| plan.text(&hooks::file(&other.hooked()?)));
        settings.any(|text| text.contains(REGISTRATION_MARK))
    }
}

/// Doing it twice changes nothing more.
pub fn install(site: &Site, parts: &[Part], plan: &mut Plan) -> Result<()> {
    for part in parts {
        match (part, site.hooked()) {
            (Part::Hooks, Some(target)) => {
                hooks::install(&target, plan)?;
                left_to_do(target.client).into_iter().for_each(|step| plan.leave_to_user(step));
            }
            (Part::Hooks, None) => plan.leave_to_user(format!(
                "guard has no hooks for {}, so only a pre-commit hook or CI enforces the gate",
                site.client.id()
            )),
            (Part::Mcp, _) => mcp::install(site, plan)?,
            (Part::Skill, _) => skill::install(site, plan)?,
        }
    }
    Ok(())
}

/// `is_last` says that no other client keeps what it shares with this one.
pub fn uninstall(site: &Site, parts: &[Part], is_last: bool, plan: &mut Plan) -> Result<()> {
    for part in parts {
        match part {
            Part::Hooks => site.hooked().iter().try_for_each(|target| hooks::uninstall(target, plan))?,
            Part::Mcp if is_last || !site.shares(plan, mcp::file) => mcp::uninstall(site, plan)?,
            Part::Skill if is_last || !site.shares(plan, skill::folder) => skill::uninstall(site, plan)?,
            Part::Mcp | Part::Skill => {}
        }
    }
    plan.restore_originals(&site.base, parts == Part::value_variants());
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
        Client::Cline => Some("in Cline's settings, make sure that hooks are enabled"),
        Client::Vscode | Client::Cursor | Client::Windsurf => None,
    };
    let on_path = which::which("guard")
        .is_err()
        .then_some("put guard on PATH: the hooks call it by name, and check nothing without it");
    on_path.into_iter().chain(own).map(str::to_owned).collect()
}
