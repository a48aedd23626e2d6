use std::path::PathBuf;

use anyhow::{Result, bail, ensure};

use super::context::{Context, Exit, while_working};
use crate::replay::{self, places};

#[derive(clap::Args)]
pub struct Args {
    /// Transcripts, or folders of them [default: this project's, from Claude Code, Codex and Gemini CLI]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
}

pub fn run(context: &Context, args: Args) -> Result<Exit> {
    let files = match &args.paths[..] {
        [] => places::of_project(&context.project()?.root).collect(),
        paths => places::below(paths)?,
    };
    let place = if args.paths.is_empty() { "of this project in your home folder" } else { "there" };
    ensure!(!files.is_empty(), "found no transcript {place}; name a `.jsonl` file, or a folder that holds some");
    let replay = while_working(|| replay::run(&files, context.config.as_deref()));
    if let (0, Some(first)) = (replay.conversations, replay.skipped.first()) {
        bail!("cannot replay {}: {}", first.path, first.reason);
    }
    context.answer(replay.blocked().next().is_none(), &replay, || replay.lines())
}
