//! `guard install` and `guard uninstall`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::ValueEnum;
use serde_json::json;

use super::context::{Context, Exit};
use crate::project::config::Profile;
use crate::setup::{self, Host, Part, Plan, Site};

#[derive(clap::Args)]
pub struct Place {
    /// For all your projects, not just this one
    #[arg(long)]
    user: bool,
    /// The file of hooks to edit [default: the client's own]
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,
    /// Only these parts [default: all; with --settings, the hooks]
    #[arg(long, value_enum, value_delimiter = ',', value_name = "PART")]
    only: Vec<Part>,
    /// Show the edits and make none
    #[arg(long)]
    dry_run: bool,
}

#[derive(clap::Args)]
pub struct Install {
    /// The agent client; may be repeated
    #[arg(long, value_enum, required = true, value_delimiter = ',')]
    client: Vec<Host>,
    /// What the hooks block [default: `hook_profile` in the config, else advisory]
    #[arg(long, value_enum)]
    profile: Option<Profile>,
    #[command(flatten)]
    place: Place,
}

#[derive(clap::Args)]
pub struct Uninstall {
    /// The agent client; may be repeated [default: all]
    #[arg(long, value_enum, value_delimiter = ',')]
    client: Vec<Host>,
    #[command(flatten)]
    place: Place,
}

impl Place {
    fn site(&self, context: &Context, client: Host) -> Result<Site> {
        let site = if self.user {
            Site::user(client)?
        } else {
            Site::project(client, &context.project_without_config()?.root)
        };
        Ok(Site { settings: self.settings.as_deref().map(std::path::absolute).transpose()?, ..site })
    }

    fn parts(&self) -> &[Part] {
        match (&self.only[..], &self.settings) {
            ([], None) => Part::value_variants(),
            ([], Some(_)) => &[Part::Hooks],
            (chosen, _) => chosen,
        }
    }
}

pub fn install(context: &Context, args: Install) -> Result<Exit> {
    let mut plan = Plan::default();
    for &client in &args.client {
        setup::install(
            &Site { profile: args.profile, ..args.place.site(context, client)? },
            args.place.parts(),
            &mut plan,
        )?;
    }
    if !args.place.user {
        plan.warn_of_ignored(&context.project_without_config()?.root);
    }
    let idle = if args.client == [Host::Other] { "nothing changed" } else { "already installed; nothing changed" };
    carry_out(context, &plan, args.place.dry_run, idle)
}

/// AgentSeed's `hook register`.
pub fn register_hooks(context: &Context, mut args: Install) -> Result<Exit> {
    args.place.only = vec![Part::Hooks];
    install(context, args)
}

pub fn uninstall(context: &Context, args: Uninstall) -> Result<Exit> {
    let (mut plan, is_every) = (Plan::default(), args.client.is_empty());
    for &client in if is_every { Host::value_variants() } else { &args.client } {
        setup::uninstall(&args.place.site(context, client)?, args.place.parts(), is_every, &mut plan)?;
    }
    carry_out(context, &plan, args.place.dry_run, "not installed; nothing changed")
}

/// Makes a plan's edits unless this is a dry run, and prints them. `idle` is said when there are none.
fn carry_out(context: &Context, plan: &Plan, dry_run: bool, idle: &str) -> Result<Exit> {
    if !dry_run {
        plan.apply()?;
    }
    context.answer(true, &json!({"dry_run": dry_run, "files": plan.steps(), "to_do": plan.left_to_do}), || {
        let mut lines = describe(plan, dry_run, None);
        lines.extend(lines.is_empty().then(|| idle.to_owned()));
        lines.extend(plan.left_to_do.iter().filter(|_| !dry_run).map(|step| format!("to do: {step}")));
        lines
    })
}

/// A line for each edit, with its path from `root`. A skill's references are one edit.
pub fn describe(plan: &Plan, dry_run: bool, root: Option<&Path>) -> Vec<String> {
    let mut lines = Vec::new();
    for step in plan.steps() {
        let path = root.and_then(|root| step.path.strip_prefix(root).ok()).unwrap_or(&step.path);
        let references = path.parent().filter(|folder| folder.ends_with("references"));
        let (action, shown) = (step.action, references.unwrap_or(path).display());
        lines.push(if dry_run { format!("would {action} {shown}") } else { format!("{action}d {shown}") });
        if dry_run && references.is_none() && !path.ends_with("SKILL.md") {
            lines.extend(step.diff.trim_end().lines().map(str::to_owned));
        }
    }
    lines.dedup_by(|a, b| a == b && a.ends_with("references"));
    lines
}
