//! `guard prove`.

use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;

use super::context::{Context, Exit, Format};
use crate::audit::proof::{Proof, Verdict};
use crate::audit::{COMMAND_LINE, review};
use crate::claims::Evidence;
use crate::project::Project;
use crate::proof::{self, Concluded, Progress};
use crate::report::text::{counted, printable};
use crate::run::Request;

#[derive(clap::Args)]
#[command(after_help = "The tests run in a throwaway copy. Exit status: 0 proved; 1 unproved, failing, or a \
    definition unnoticed; 2 unknown.")]
pub struct Args {
    /// Take back the change from the merge base with REV [default: as `guard gate`]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Also take back each changed definition by itself, and say whether a test notices
    #[arg(long)]
    each: bool,
    /// Stop after this many seconds in all
    #[arg(long, value_name = "S", default_value_t = 1800, value_parser = clap::value_parser!(u32).range(1..))]
    budget: u32,
    /// The program that runs the tests, and its arguments [default: the last full run in the log, once you confirm it]
    #[arg(trailing_var_arg = true, value_name = "CMD")]
    command: Vec<String>,
}

pub fn run(context: &Context, args: Args) -> Result<Exit> {
    ensure!(
        !matches!(context.format, Format::Sarif | Format::Gitlab),
        "a proof has no findings; use --format text or json"
    );
    let project = context.project()?;
    let mut tests = Request::new(&project, args.command);
    if tests.command.is_empty() {
        tests.command = confirmed_last_run(&project)?;
    } else if context.root.is_none() {
        tests.folder = std::env::current_dir()?;
    }
    (tests.timeout, tests.foreground) = (Duration::from_secs(args.budget.into()), true);
    let bar = ProgressBar::new_spinner();
    bar.enable_steady_tick(Duration::from_millis(200));
    let show = |progress: Progress| show(&bar, progress);
    let request = proof::Request { tests, base: args.base, tries_each: args.each, on_progress: &show };
    let concluded = proof::run(&project, COMMAND_LINE, request);
    bar.finish_and_clear();
    let Concluded { proof, output } = concluded?;
    let exit = context.answer(proof.passed(), &json!({"proof": proof, "output": output}), || lines(&proof, &output))?;
    Ok(if proof.verdict == Verdict::Unknown { Exit::COULD_NOT } else { exit })
}

fn show(bar: &ProgressBar, progress: Progress) {
    match progress {
        Progress::Stage(stage) => bar.set_message(stage),
        Progress::Definition { name, done, total } => {
            let style = ProgressStyle::with_template("{bar:24} {pos}/{len} {elapsed} {wide_msg}");
            bar.set_style(style.expect("the template is well formed"));
            bar.set_length(total as u64);
            bar.set_position(done as u64);
            bar.set_message(printable(name).into_owned());
        }
    }
}

/// An agent may have written the log, so nothing in it runs on its word alone.
fn confirmed_last_run(project: &Project) -> Result<Vec<String>> {
    const HOW: &str = "give the command, as in `guard prove -- pytest`";
    let line = Evidence::of_runs(project).last_full_test_run();
    let line = line.with_context(|| format!("the log has no run of all the tests; {HOW}"))?;
    ensure!(
        io::stdin().is_terminal() && io::stderr().is_terminal(),
        "nobody is at a terminal to confirm the last full run, `{line}`; {HOW}"
    );
    eprint!("Run `{}` in a copy of the project? [y/N] ", printable(&line));
    io::stderr().flush()?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    ensure!(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"), "nothing was run");
    Ok(proof::words_of(&line))
}

fn lines(proof: &Proof, output: &str) -> Vec<String> {
    let mut lines: Vec<String> = output.lines().map(|line| format!("| {line}")).collect();
    lines.extend(review::proof_lines(proof).iter().chain(&review::unnoticed(proof)).map(review::Line::plain));
    lines.extend(proof.notes.iter().map(|note| format!("note: {note}")));
    let noticed = proof.definitions.iter().filter(|definition| definition.noticed == Some(true)).count();
    let each = match proof.definitions.len() {
        0 => String::new(),
        total => format!("; the tests notice {noticed} of {}", counted(total, "changed definition")),
    };
    lines.push(format!("{}: {}{each}", proof.verdict.as_str(), proof.reason));
    lines
}
