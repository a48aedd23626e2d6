use std::path::PathBuf;

use anyhow::Result;

use super::context::{Context, Exit, print};

#[derive(clap::Args)]
pub struct Args {
    /// Jars or .NET assemblies
    #[arg(required = true)]
    libraries: Vec<PathBuf>,
}

pub fn run(_: &Context, args: Args) -> Result<Exit> {
    print(&crate::lang::table_of_stubs(&args.libraries)?)?;
    Ok(Exit::PASSED)
}
