//! `guard run`, and AgentSeed's `sandbox`, which differs in its time limit and its exit status.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use super::context::{Context, Exit, Format, read_input};
use crate::audit::COMMAND_LINE;
use crate::evidence::{self, Recorded};
use crate::project::Lang;
use crate::project::config::SandboxEnv;
use crate::report::text::printable;
use crate::run::{Request, snippet};

const SANDBOX_SECONDS: u64 = 30;
const SANDBOX_MOST_SECONDS: u64 = 3600;
/// What `timeout` from coreutils exits with.
const TIMED_OUT: u8 = 124;

#[derive(clap::Args)]
#[command(after_help = "This is a bounded channel and no security sandbox: the command can do all that you can.")]
pub struct Args {
    /// Pass only on this exit code [default: 0]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    expect_exit: Option<i32>,
    /// Pass only if the output holds this text
    #[arg(long, value_name = "TEXT")]
    expect_output: Option<String>,
    /// End the command, and all that it started, after this many seconds [default: 3600; for sandbox, 30]
    #[arg(long, value_name = "S", value_parser = clap::value_parser!(u64).range(1..))]
    timeout: Option<u64>,
    /// Let each process allocate at most this many MiB
    #[arg(long, value_name = "MIB", value_parser = clap::value_parser!(u32).range(1..))]
    memory: Option<u32>,
    /// Start in this folder [default: the current one, or the root if --root is given]
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// Whether variables that look like credentials are passed on [default: `sandbox_env` in the config]
    #[arg(long, value_enum)]
    env: Option<SandboxEnv>,
    /// Run a snippet of this language in a temporary folder [limits: `timeout` in the config or 30 s, 1024 MiB]. CMD is then its text, its file or `-`.
    #[arg(long, value_name = "LANG", conflicts_with = "cwd")]
    code: Option<String>,
    /// The program and its arguments. No shell is used.
    #[arg(required = true, trailing_var_arg = true, value_name = "CMD")]
    command: Vec<String>,
}

pub fn run(context: &Context, args: Args) -> Result<Exit> {
    if args.code.is_some() {
        return run_snippet(context, args);
    }
    Ok(Exit::from_ok(execute(context, args, false)?.passed()))
}

pub fn sandbox(context: &Context, args: Args) -> Result<Exit> {
    if args.code.is_some() {
        return run_snippet(context, args);
    }
    let recorded = execute(context, args, true)?;
    let own = || Exit(u8::try_from(recorded.exit_code).unwrap_or(TIMED_OUT));
    Ok(recorded.expectations.as_ref().map_or_else(own, |wanted| Exit::from_ok(wanted.met)))
}

fn sandbox_seconds(asked: Option<u64>) -> u64 {
    asked.unwrap_or(SANDBOX_SECONDS).clamp(1, SANDBOX_MOST_SECONDS)
}

fn run_snippet(context: &Context, args: Args) -> Result<Exit> {
    let lang = Lang::asked_for(args.code.as_deref())?.unwrap_or(Lang::Python);
    let [given] = &args.command[..] else { anyhow::bail!("--code takes one argument: the snippet, its file or `-`") };
    let is_file = given == "-" || Path::new(given).is_file();
    let code = if is_file { read_input(given.as_ref())? } else { given.as_str().into() };
    let project = context.project()?;
    let mut limits = Request::new(&project, Vec::new());
    let seconds = args.timeout.unwrap_or_else(|| sandbox_seconds(project.config.timeout));
    limits.timeout = Duration::from_secs(seconds);
    limits.environment = args.env.unwrap_or(limits.environment);
    limits.memory_bytes = args.memory.map(|mebibytes| u64::from(mebibytes) << 20);
    limits.sought = args.expect_output;
    (limits.foreground, limits.stream) = (true, context.format != Format::Json);
    let ran = snippet::run(lang.suffixes()[0], &code, limits)?;
    let ok = ran.found_sought && ran.exit_code == args.expect_exit.unwrap_or(0);
    if context.format != Format::Json {
        let end =
            if ran.timed_out { format!("timed out after {seconds} s") } else { format!("exit {}", ran.exit_code) };
        let lack = if ran.found_sought { "" } else { "; the output lacks the expected text" };
        eprintln!("guard: {}: {end}{lack}; a snippet is no evidence for a claim", if ok { "passed" } else { "failed" });
    }
    context.answer(ok, &ran, Vec::new)
}

fn execute(context: &Context, args: Args, as_sandbox: bool) -> Result<Recorded> {
    let project = context.project()?;
    let mut request = Request::new(&project, args.command);
    if let Some(folder) = args.cwd.or_else(|| context.root.is_none().then(|| ".".into())) {
        request.folder = std::path::absolute(folder)?;
    }
    let sandbox_limit = || sandbox_seconds(args.timeout.or(project.config.timeout));
    request.timeout = as_sandbox.then(sandbox_limit).or(args.timeout).map_or(request.timeout, Duration::from_secs);
    request.environment = args.env.unwrap_or(request.environment);
    request.memory_bytes = args.memory.map(|mebibytes| u64::from(mebibytes) << 20);
    request.sought = args.expect_output;
    (request.foreground, request.stream) = (true, context.format != Format::Json);

    let recorded = evidence::run_and_record(&project, COMMAND_LINE, &request, args.expect_exit);
    if let Some(cause) = recorded.as_ref().err().filter(|_| !request.stream) {
        let answer = json!({"exit_code": cause.code(), "stdout": "", "stderr": cause.to_string(), "timed_out": false});
        context.answer(false, &answer, Vec::new)?;
    }
    let recorded = recorded?;
    if request.stream {
        // Standard output is the command's alone, so that it can be piped.
        recorded.notes.iter().for_each(|note| eprintln!("note: {}", printable(note)));
        eprintln!("{}", printable(&summary(&recorded, request.timeout)));
    } else {
        context.answer(recorded.passed(), &recorded, Vec::new)?;
    }
    Ok(recorded)
}

fn summary(recorded: &Recorded, timeout: Duration) -> String {
    let mut parts = vec![match recorded.exit_code {
        _ if recorded.timed_out => format!("timed out after {} s", timeout.as_secs()),
        -1 => "interrupted".to_owned(),
        code => format!("exit {code} in {:.1} s", recorded.duration_ms as f64 / 1000.0),
    }];
    if let Some(wanted) = &recorded.expectations {
        parts.extend(wanted.expected_exit.filter(|_| !wanted.exit_met).map(|code| format!("expected exit {code}")));
        parts.extend(
            wanted
                .expected_output
                .iter()
                .filter(|_| !wanted.output_met)
                .map(|text| format!("the output lacks {text:?}")),
        );
    }
    parts.extend(
        recorded.shows.iter().filter(|seen| !seen.implied).map(|seen| format!("recorded as {}", seen.describe())),
    );
    format!("guard: {}: {}", if recorded.passed() { "passed" } else { "failed" }, parts.join("; "))
}
