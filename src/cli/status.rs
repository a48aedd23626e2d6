use anyhow::Result;

use super::context::{Context, Exit, Format, print, while_working};
use crate::report::text::printable;
use crate::turn::status;

#[derive(clap::Args)]
pub struct Args {
    /// Count the change from the merge base with REV [default: the default branch]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
}

pub fn run(context: &Context, args: Args) -> Result<Exit> {
    let project = context.project()?;
    let state = while_working(|| status::of(&project, args.base))?;
    if context.format != Format::Text {
        return context.report(&state.into_report()?);
    }
    print(&state.lines().iter().map(|line| printable(line) + "\n").collect::<String>())?;
    Ok(state.report.status.into())
}
