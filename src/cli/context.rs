//! The flags that every command takes, and printing in the format they ask for.

use std::io::{ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;

use anyhow::{Context as _, Result};
use serde::Serialize;

use crate::project::{Project, Text, environment, text};
use crate::report::ci::Placed;
use crate::report::{self, Report, Status};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Exit(pub u8);

impl Exit {
    pub const PASSED: Self = Self(0);
    pub const FAILED: Self = Self(1);
    pub const COULD_NOT: Self = Self(2);

    pub fn from_ok(ok: bool) -> Self {
        if ok { Self::PASSED } else { Self::FAILED }
    }
}

impl From<Status> for Exit {
    fn from(status: Status) -> Self {
        match status {
            Status::Passed => Self::PASSED,
            Status::Failed => Self::FAILED,
            Status::Incomplete => Self::COULD_NOT,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// GitHub Actions annotations, and a step summary
    Github,
    /// A GitLab Code Quality report
    Gitlab,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Options for every command")]
pub struct Context {
    /// The project's root [default: the nearest folder with a guard config or a git checkout]
    #[arg(long, global = true, value_name = "DIR")]
    pub root: Option<PathBuf>,
    /// The config file [default: guard.config.json at the root]
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// How to print the result
    #[arg(long, global = true, value_enum, default_value = "text")]
    pub format: Format,
}

impl Context {
    pub fn project(&self) -> Result<Project> {
        let project = match &self.root {
            Some(root) => Project::open(root, self.config.as_deref()),
            None => Project::discover(&std::env::current_dir()?, self.config.as_deref()),
        }?;
        for warning in &project.config.warnings {
            eprintln!("warning: {}", report::text::printable(warning));
        }
        Ok(project)
    }

    /// The project, for a command that must work whatever state its config is in.
    pub fn project_without_config(&self) -> Result<Project> {
        let here = std::env::current_dir()?;
        Project::unconfigured(self.root.as_deref().or_else(|| Project::root_above(&here)).unwrap_or(&here))
    }

    /// Where a path on the command line leads. With `--root`, to the root's file if it has one.
    pub fn locate(&self, project: &Project, given: &Path) -> Result<PathBuf> {
        let (below_root, here) = (project.root.join(given), std::path::absolute(given)?);
        Ok(if below_root.exists() && (self.root.is_some() || !here.exists()) { below_root } else { here })
    }

    /// CI services take paths from the repository's root, which may lie above the project's.
    fn placed<'r>(&self, report: &'r Report) -> Result<Placed<'r>> {
        let git = self.project_without_config()?.git();
        Ok(Placed { report, prefix: git.map(|git| git.prefix().to_owned()).unwrap_or_default() })
    }

    pub fn report(&self, report: &Report) -> Result<Exit> {
        match self.format {
            Format::Text => print(&report::text::render(report))?,
            Format::Json => print_json(report)?,
            Format::Sarif => print_json(&self.placed(report)?.sarif())?,
            Format::Gitlab => print_json(&self.placed(report)?.gitlab())?,
            Format::Github => {
                let placed = self.placed(report)?;
                print(&placed.github())?;
                if let Some(path) = environment::path("GITHUB_STEP_SUMMARY") {
                    let file = std::fs::File::options().create(true).append(true).open(path);
                    let written = file.and_then(|mut file| file.write_all(placed.step_summary().as_bytes()));
                    written.context("cannot write the step summary")?;
                }
            }
        }
        Ok(report.status.into())
    }

    /// Prints an answer that is no list of findings. In JSON, `version` and `ok` join the fields of `answer`.
    /// Text comes as lines, so that a line break in a name or a task cannot start one.
    pub fn answer(&self, ok: bool, answer: &impl Serialize, as_lines: impl FnOnce() -> Vec<String>) -> Result<Exit> {
        let is_for_findings = matches!(self.format, Format::Sarif | Format::Gitlab);
        anyhow::ensure!(!is_for_findings, "this command lists no findings; use --format text or json");
        if self.format == Format::Json {
            let mut object = serde_json::Map::new();
            object.extend([("version".into(), report::VERSION.into()), ("ok".into(), ok.into())]);
            object.extend(serde_json::from_value::<serde_json::Map<_, _>>(serde_json::to_value(answer)?)?);
            print_json(&object)?;
        } else {
            print(&as_lines().iter().map(|line| report::text::printable(line) + "\n").collect::<String>())?;
        }
        Ok(Exit::from_ok(ok))
    }
}

/// The text of a file, or of standard input for `-`.
pub fn read_input(path: &Path) -> Result<Text> {
    let text = if path == Path::new("-") { text::read_stdin() } else { text::read(path) };
    text.with_context(|| format!("cannot read {}", path.display()))
}

/// Shows on a terminal that work is under way, once it has taken a moment.
pub fn while_working<T>(work: impl FnOnce() -> T) -> T {
    const MOMENT: Duration = Duration::from_millis(300);
    if !std::io::stderr().is_terminal() {
        return work();
    }
    let (working, done) = std::sync::mpsc::channel::<()>();
    std::thread::scope(|threads| {
        threads.spawn(move || {
            let spinner = indicatif::ProgressBar::new_spinner();
            while done.recv_timeout(MOMENT) == Err(RecvTimeoutError::Timeout) {
                spinner.set_message("checking");
            }
            spinner.finish_and_clear();
        });
        let _until_done = working;
        work()
    })
}

pub fn print_json(value: &impl Serialize) -> Result<()> {
    print(&(serde_json::to_string_pretty(value)? + "\n"))
}

/// A reader that has gone away, as `head` does, is no failure.
pub fn print(text: &str) -> Result<()> {
    match anstream::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error).context("cannot write the output"),
        _ => Ok(()),
    }
}
