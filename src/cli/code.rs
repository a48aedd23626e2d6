use anyhow::Result;

use super::context::{Context, Exit, Format};
use crate::graph::{self, Page, Question};
use crate::report::text::printable;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    question: Question,
    #[command(flatten)]
    page: Page,
}

pub fn run(context: &Context, args: Args) -> Result<Exit> {
    let answer = graph::ask(&context.project()?, &args.question)?.page(args.page);
    let exit = context.answer(answer.ok, &answer, || answer.lines.clone())?;
    if context.format != Format::Json {
        answer.notes.iter().for_each(|note| eprintln!("note: {}", printable(note)));
    }
    Ok(exit)
}
