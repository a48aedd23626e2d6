use std::io::Write;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Result;

use super::context::{Context, Exit, print_json, read_input};
use super::install;
use crate::hook::{Client, Hook, Reply, generic};
use crate::project::config::Profile;

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Args {
    /// What is blocked [default: `hook_profile` in the config, else advisory]
    #[arg(long, value_enum)]
    profile: Option<Profile>,
    /// The client whose settings hold this command; the event itself tells which client sent it
    #[arg(long, value_enum)]
    client: Option<Client>,
    /// The event's name, for a client that leaves it out
    #[arg(long, value_name = "NAME")]
    event: Option<String>,
    /// Let the work go on unchecked after this many seconds
    #[arg(long, value_name = "S", default_value_t = 25)]
    deadline: u64,
    /// Judge this saved file instead of an event: exit 1 if it has gained an error since the last commit
    #[arg(long, value_name = "PATH", conflicts_with = "protocol")]
    file: Option<PathBuf>,
    /// Judge the edit given as JSON on standard input, and print a verdict as JSON
    #[arg(long)]
    protocol: bool,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// The same as `guard install --only hooks`
    #[command(hide = true)]
    Register(install::Install),
}

pub fn run(context: &Context, args: Args) -> Result<Exit> {
    if let Some(Command::Register(args)) = args.command {
        return install::register_hooks(context, args);
    }
    if args.file.is_some() || args.protocol {
        let project = context.project()?;
        let profile = args.profile.unwrap_or(project.config.hook_profile);
        if let Some(file) = args.file {
            return context.report(&generic::judge_file(&project, &file, profile)?);
        }
        let report = generic::judge_request(&project, &read_input("-".as_ref())?, profile)?;
        print_json(&report)?;
        return Ok(Exit::from_ok(report.ok));
    }
    let Args { profile, client, event, deadline, .. } = args;
    let hook = Arc::new(Hook {
        root: context.root.clone(),
        config: context.config.clone(),
        profile,
        client,
        event,
        ..Hook::default()
    });
    let watched = hook.clone();
    std::thread::spawn(move || {
        std::thread::sleep(Duration::from_secs(deadline));
        // Whatever holds the check up may hold the log up too.
        std::thread::spawn(|| {
            std::thread::sleep(Duration::from_secs(2));
            deliver(&Reply::default())
        });
        deliver(&watched.fault(&format!("the check took more than {deadline} s")))
    });
    deliver(&hook.respond(std::io::stdin().lock()))
}

/// Prints the first reply that is ready, and ends the process.
fn deliver(reply: &Reply) -> ! {
    static FLOOR: Mutex<()> = Mutex::new(());
    let _held = FLOOR.lock();
    // A client that has stopped listening needs no reply.
    let _ = std::io::stdout().write_all(reply.stdout.as_bytes());
    let _ = std::io::stderr().write_all(reply.stderr.as_bytes());
    std::process::exit(reply.exit.into())
}
