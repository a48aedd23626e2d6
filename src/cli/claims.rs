use std::path::PathBuf;

use anyhow::Result;

use super::context::{Context, Exit, read_input};
use crate::audit;
use crate::gate::evidence;
use crate::report::Threshold;

#[derive(clap::Args)]
pub struct Args {
    /// The message, or `-` for standard input
    file: PathBuf,
    /// Fail on claims that guard cannot settle, and on references that it cannot find
    #[arg(long)]
    strict: bool,
}

pub fn run(context: &Context, args: Args) -> Result<Exit> {
    let (project, message) = (context.project()?, read_input(&args.file)?);
    let mut report = evidence::judge_message(&project, &message, Threshold::strict_if(args.strict));
    audit::record_check(&project, audit::COMMAND_LINE, "claims", &mut report, [("", ""); 0]);
    context.report(&report)
}
