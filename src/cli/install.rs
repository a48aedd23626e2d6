//! `guard install` and `guard uninstall`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use super::context::{Context, Exit};
use crate::hook::Client;
use crate::project::config::Profile;
use crate::setup::{self, Plan, Target};

#[derive(clap::Args)]
pub struct Place {
    /// For all your projects, not just this one
    #[arg(long)]
    user: bool,
    /// The file of hooks to edit [default: the client's own]
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,
    /// Show the edits and make none
    #[arg(long)]
    dry_run: bool,
}

#[derive(clap::Args)]
pub struct Install {
    /// The agent client; may be repeated
    #[arg(long, value_enum, required = true, value_delimiter = ',')]
    client: Vec<Client>,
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
    client: Vec<Client>,
    #[command(flatten)]
    place: Place,
}

impl Place {
    fn target(&self, context: &Context, client: Client) -> Result<Target> {
        let target = if self.user {
            Target::user(client)?
        } else {
            Target::project(client, &context.project_without_config()?.root)
        };
        Ok(Target { settings: self.settings.as_deref().map(std::path::absolute).transpose()?, ..target })
    }
}

pub fn install(context: &Context, args: Install) -> Result<Exit> {
    let (mut plan, mut to_do) = (Plan::default(), Vec::new());
    for client in args.client {
        setup::install(&Target { profile: args.profile, ..args.place.target(context, client)? }, &mut plan)?;
        let steps: Vec<String> = setup::left_to_do(client).into_iter().filter(|step| !to_do.contains(step)).collect();
        to_do.extend(steps);
    }
    carry_out(context, &plan, args.place.dry_run, "already installed; nothing changed", &to_do)
}

pub fn uninstall(context: &Context, args: Uninstall) -> Result<Exit> {
    let mut plan = Plan::default();
    for client in if args.client.is_empty() { Client::ALL.to_vec() } else { args.client } {
        setup::uninstall(&args.place.target(context, client)?, &mut plan)?;
    }
    carry_out(context, &plan, args.place.dry_run, "not installed; nothing changed", &[])
}

/// Makes a plan's edits unless this is a dry run, and prints them. `idle` is said when there are none.
pub fn carry_out(context: &Context, plan: &Plan, dry_run: bool, idle: &str, to_do: &[String]) -> Result<Exit> {
    let steps = plan.steps();
    if !dry_run {
        plan.apply()?;
    }
    context.answer(true, &json!({"dry_run": dry_run, "files": steps, "to_do": to_do}), || {
        let done = steps.iter().map(|step| match dry_run {
            true => format!("would {} {}\n{}", step.action, step.path.display(), step.diff.trim_end()),
            false => format!("{}d {}", step.action, step.path.display()),
        });
        let next = to_do.iter().filter(|_| !dry_run).map(|step| format!("to do: {step}"));
        steps.is_empty().then(|| idle.to_owned()).into_iter().chain(done).chain(next).collect::<Vec<_>>().join("\n")
    })
}
