//! The command line: parse, call, print. Each command has a file with its `Args` and its `run`.

mod audit;
mod baseline;
mod claims;
mod code;
mod completions;
mod context;
mod contract;
mod doctor;
mod gate;
mod help;
mod hook;
mod imports;
mod init;
mod install;
mod mcp;
mod plugin;
mod prove;
mod quiet;
mod receipt;
mod replay;
mod rules;
mod run;
mod scan;
mod schema;
mod sources;
mod status;
mod stubs;
mod verifiers;
mod verify;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::parallel;
use crate::report::text::printable;
use context::{Context, Exit};

/// Makes a coding agent's "done" an observed fact.
#[derive(Parser)]
#[command(name = "guard", version, after_help = "Exit status: 0 passed, 1 failed a check, 2 could not do the job.")]
struct Cli {
    #[command(flatten)]
    context: Context,
    #[command(subcommand)]
    command: Command,
}

// Only the arguments of the command that is run are set up.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Report every wrong name or reference in files or folders, old or new
    Verify(verify::Args),
    /// List the toolchains that `verify --engine` can run
    Verifiers(verifiers::Args),
    /// Run every check on a change
    Gate(gate::Args),
    /// Show what has changed, and how the tests and other checks stand on it
    Status(status::Args),
    /// Show what guard would have said in your past conversations with agents
    Replay(replay::Args),
    /// Find overclaims, stub markers and fabrications in prose and comments
    Scan(scan::Args),
    /// Find imports and dependencies of packages that may not exist
    Imports(imports::Args),
    /// Hold code to the symbols it must define and the things it must not use
    Contract(contract::Args),
    /// Validate JSON or YAML against a JSON Schema
    Schema(schema::Args),
    /// List the rules, or explain one
    Rules(rules::Args),
    /// Stop reporting a name
    Suppress(quiet::Suppress),
    /// Stop reporting a word or phrase
    Allow(quiet::Allow),
    /// Accept the findings that stand now, or review those accepted
    Baseline(baseline::Args),
    /// Hold the claims in a message against what really ran
    Claims(claims::Args),
    /// Run a command, bounded, and record it as evidence
    Run(run::Args),
    /// As `run`, with AgentSeed's time limit and exit status
    #[command(hide = true)]
    Sandbox(run::Args),
    /// Show whether the tests would fail without the change
    Prove(prove::Args),
    /// Write a receipt for a change, or check one
    Receipt(receipt::Args),
    /// Log checks that you say were run
    Record(receipt::Record),
    /// Read, check and prune the log
    Audit(audit::Args),
    /// Answer one event of an agent client
    Hook(hook::Args),
    /// Serve guard's tools to an agent client over MCP
    Mcp(mcp::Args),
    /// Make, check, pack or try an Agent Plugins package
    Plugin(plugin::Args),
    /// The same as `plugin check`
    #[command(hide = true)]
    Check(plugin::Check),
    /// Set a project up: config, clients, CI and a first gate
    Init(init::Args),
    /// Register guard with an agent client
    Install(install::Install),
    /// Take guard out of a client's settings
    Uninstall(install::Uninstall),
    /// Show what is set up, and what is left to do
    Doctor(doctor::Args),
    /// Ask about the code: definitions, signatures, callers, impact, affected tests
    Code(code::Args),
    /// Print shell completions, or the man page
    Completions(completions::Args),
    /// Print the declarations that guard reads from compiled libraries
    #[command(hide = true)]
    Stubs(stubs::Args),
}

impl Command {
    fn run(self, context: &Context) -> anyhow::Result<Exit> {
        match self {
            Self::Verifiers(args) => verifiers::run(context, args),
            Self::Verify(args) => verify::run(context, args),
            Self::Gate(args) => gate::run(context, args),
            Self::Replay(args) => replay::run(context, args),
            Self::Status(args) => status::run(context, args),
            Self::Scan(args) => scan::run(context, args),
            Self::Imports(args) => imports::run(context, args),
            Self::Contract(args) => contract::run(context, args),
            Self::Schema(args) => schema::run(context, args),
            Self::Rules(args) => rules::run(context, args),
            Self::Suppress(args) => quiet::suppress(context, args),
            Self::Allow(args) => quiet::allow(context, args),
            Self::Baseline(args) => baseline::run(context, args),
            Self::Claims(args) => claims::run(context, args),
            Self::Run(args) => run::run(context, args),
            Self::Sandbox(args) => run::sandbox(context, args),
            Self::Prove(args) => prove::run(context, args),
            Self::Receipt(args) => receipt::run(context, args),
            Self::Record(args) => receipt::record(context, args),
            Self::Audit(args) => audit::run(context, args),
            Self::Hook(args) => hook::run(context, args),
            Self::Mcp(args) => mcp::run(context, args),
            Self::Plugin(args) => plugin::run(context, args),
            Self::Check(args) => plugin::check(context, args),
            Self::Init(args) => init::run(context, args),
            Self::Install(args) => install::install(context, args),
            Self::Uninstall(args) => install::uninstall(context, args),
            Self::Doctor(args) => doctor::run(context, args),
            Self::Code(args) => code::run(context, args),
            Self::Stubs(args) => stubs::run(context, args),
            Self::Completions(args) => completions::run(context, args),
        }
    }
}

pub fn main() -> ExitCode {
    // The grouped list is only made once it is known to be wanted.
    let cli = Cli::try_parse().unwrap_or_else(|_| {
        Cli::from_arg_matches(&help::grouped(Cli::command()).get_matches()).unwrap_or_else(|error| error.exit())
    });
    let exit = parallel::on_deep_stack(|| cli.command.run(&cli.context)).unwrap_or_else(|error| {
        eprintln!("guard: {}", printable(&format!("{error:#}").replace('\n', " ")));
        Exit::COULD_NOT
    });
    ExitCode::from(exit.0)
}
