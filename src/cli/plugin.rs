//! `guard plugin`, and `guard check`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use super::context::{Context, Exit, Format, print};
use crate::compat::agentseed;
use crate::plugin;
use crate::report::text::{self, counted};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Args)]
pub struct Check {
    #[command(flatten)]
    package: Package,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// Accepted for AgentSeed's sake: a breach always fails
    #[arg(long)]
    ci: bool,
}

#[derive(clap::Args)]
struct Package {
    /// The plugin's folder [default: the root if --root is given, else the current folder]
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Make a new plugin that conforms
    Init {
        name: String,
        /// The folder in which the plugin's own is made
        #[arg(long, default_value = ".", value_name = "DIR")]
        dir: PathBuf,
        /// What the plugin does, and when to use it
        #[arg(long, value_name = "TEXT")]
        description: Option<String>,
    },
    /// Check a plugin against the Agent Plugins specification
    #[command(visible_alias = "validate")]
    Check(Check),
    /// Write a reproducible zip archive and its SHA-256
    Pack {
        #[command(flatten)]
        package: Package,
        /// The archive, or a folder for it [default: NAME-VERSION.zip here]
        #[arg(long, value_name = "PATH")]
        out: Option<PathBuf>,
    },
    /// Start the plugin's stdio servers and list their tools. This runs the plugin's code.
    Doctor {
        #[command(flatten)]
        package: Package,
        /// How long each server may take
        #[arg(long, value_name = "S", default_value_t = 15, value_parser = clap::value_parser!(u32).range(1..))]
        timeout: u32,
    },
}

impl Package {
    fn folder(&self, context: &Context) -> PathBuf {
        let base = context.root.as_deref().unwrap_or(Path::new("."));
        self.folder
            .as_ref()
            .map_or_else(|| base.to_owned(), |own| if own.exists() { own.clone() } else { base.join(own) })
    }
}

pub fn run(context: &Context, args: Args) -> Result<Exit> {
    match args.command {
        Command::Check(args) => check(context, args),
        Command::Init { name, dir, description } => {
            let files = plugin::scaffold(&dir, &name, description.as_deref())?;
            let said = || files.iter().map(|file| format!("created {}", file.display())).collect();
            context.answer(true, &json!({"path": dir.join(&name), "files": files}), said)
        }
        Command::Pack { package, out } => pack(context, &package.folder(context), out.as_deref()),
        Command::Doctor { package, timeout } => doctor(context, &package.folder(context), timeout),
    }
}

pub fn check(context: &Context, args: Check) -> Result<Exit> {
    let folder = args.package.folder(context);
    let mut report = agentseed::plugin_report(plugin::check(&folder, args.strict)?);
    let way = context.project_without_config()?.relative(&std::path::absolute(&folder)?);
    if let Some(way) = way.filter(|way| !way.is_empty()) {
        report.findings.iter_mut().for_each(|finding| finding.path = format!("{way}/{}", finding.path));
    }
    context.report(&report)
}

fn pack(context: &Context, folder: &Path, out: Option<&Path>) -> Result<Exit> {
    let report = agentseed::plugin_report(plugin::check(folder, false)?);
    if !report.ok {
        return context.report(&report);
    }
    let packed = plugin::pack(folder, out.unwrap_or(Path::new(".")))?;
    context.answer(true, &packed, || {
        let left_out = packed.left_out.iter().map(|file| format!("left out {}: {}", file.path, file.reason));
        let (path, files) = (packed.path.display(), counted(packed.files, "file"));
        left_out.chain([format!("wrote {path} with {files}"), format!("sha256 {}", packed.sha256)]).collect()
    })
}

fn doctor(context: &Context, folder: &Path, seconds: u32) -> Result<Exit> {
    let report = agentseed::plugin_report(plugin::check(folder, false)?);
    if !report.ok {
        return context.report(&report);
    }
    if context.format == Format::Text {
        print(&text::render(&report))?;
    }
    let servers = plugin::probe(folder, Duration::from_secs(seconds.into()))?;
    let ok = servers.iter().all(|server| server.error.is_none());
    context.answer(ok, &json!({"servers": servers, "findings": report.findings}), || {
        let line = |server: &plugin::Probed| match (&server.error, &server.tools) {
            (Some(error), _) => format!("server {} failed: {error}", server.name),
            (_, Some(tools)) => {
                format!("server {} has {}: {}", server.name, counted(tools.len(), "tool"), tools.join(", "))
            }
            _ => format!("server {} is remote, and was not contacted", server.name),
        };
        if servers.is_empty() {
            vec!["the plugin declares no server".to_owned()]
        } else {
            servers.iter().map(line).collect()
        }
    })
}
