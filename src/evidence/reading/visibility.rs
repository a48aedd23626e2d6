//! How much of what a command printed got through the pipes and redirections after it.

use super::program::program_name;
use super::status;
use crate::syntax::shell::{Sink, Step};

/// How much of a command's output is in what guard saw.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum OutputVisibility {
    Nothing,
    /// Some lines, which need not hold a failure.
    Part,
    /// The lines that a search for failures lets through.
    Filtered,
    /// The start, so that no output means that there was none.
    Start,
    /// The end, where a failure would show.
    End,
    Whole,
}

/// How much of its first command's output a pipeline lets through, given the pipelines that follow it.
pub fn sight_of(pipeline: &[Step], later: &[&[Step]]) -> OutputVisibility {
    let through = |step: &Step| {
        let text = step.words.join(" ").to_ascii_lowercase();
        match step.words.first().map_or("", |word| program_name(word)) {
            "tee" | "cat" | "echo" | "printf" => OutputVisibility::Whole,
            "tail" => OutputVisibility::End,
            "head" => OutputVisibility::Start,
            "grep" | "egrep" | "rg" if text.contains(" -c") || text.contains(" -q") || text.contains(" -o") => {
                OutputVisibility::Nothing
            }
            "grep" | "egrep" | "rg" if text.contains("fail") != text.contains(" -v") || text.contains("result") => {
                OutputVisibility::Filtered
            }
            "grep" | "egrep" | "rg" | "sed" | "awk" | "sort" | "uniq" | "cut" => OutputVisibility::Part,
            _ => OutputVisibility::Nothing,
        }
    };
    let piped = |pipeline: &[Step]| pipeline.iter().map(through).min().unwrap_or(OutputVisibility::Whole);
    match pipeline.iter().map(|step| step.sink).find(|sink| *sink != Sink::Shown) {
        _ if pipeline[0].in_background => OutputVisibility::Nothing,
        None => piped(&pipeline[1..]),
        Some(Sink::Discarded) => OutputVisibility::Nothing,
        Some(Sink::Variable) => OutputVisibility::Part,
        Some(_) => {
            let shows_file = |pipeline: &&&[Step]| status::echoed(&pipeline[0]).is_none();
            later.iter().filter(shows_file).map(|pipeline| piped(pipeline)).max().unwrap_or(OutputVisibility::Nothing)
        }
    }
}
