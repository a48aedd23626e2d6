use anyhow::Result;
use clap::CommandFactory;

use super::Cli;
use super::context::{Context, Exit, print};

#[derive(clap::Args)]
pub struct Args {
    /// The shell to complete for
    #[arg(required_unless_present = "man")]
    shell: Option<clap_complete::Shell>,
    /// Print the man page instead
    #[arg(long, conflicts_with = "shell")]
    man: bool,
}

pub fn run(_: &Context, args: Args) -> Result<Exit> {
    let mut output = Vec::new();
    match args.shell {
        Some(shell) => clap_complete::generate(shell, &mut Cli::command(), "guard", &mut output),
        None => clap_mangen::Man::new(Cli::command()).render(&mut output)?,
    }
    print(&String::from_utf8(output)?)?;
    Ok(Exit::PASSED)
}
