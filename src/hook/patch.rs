//! The `*** Begin Patch` format of Codex, Copilot CLI and opencode. It has no line numbers.

use super::tool_input::{Action, Edit};

pub const BEGIN: &str = "*** Begin Patch";

#[derive(Debug, Clone, Default)]
pub struct Chunk {
    /// A line to find first.
    anchor: String,
    pub old: Vec<String>,
    pub new: Vec<String>,
    at_end: bool,
}

pub fn parse(patch: &str) -> Vec<Edit> {
    let mut edits: Vec<Edit> = Vec::new();
    for line in
        patch.lines().skip_while(|line| !line.contains(BEGIN)).skip(1).take_while(|line| line.trim() != "*** End Patch")
    {
        let header = |name: &str| {
            line.strip_prefix("*** ")?.strip_prefix(name)?.strip_prefix(": ").map(|path| path.trim().into())
        };
        let started = (header("Add File").map(|path| Edit { path, action: Action::Write(String::new()) }))
            .or_else(|| header("Delete File").map(|path| Edit { path, action: Action::Delete }))
            .or_else(|| {
                header("Update File")
                    .map(|path| Edit { path, action: Action::Patch { chunks: Vec::new(), moved_to: None } })
            });
        if let Some(edit) = started {
            edits.push(edit);
            continue;
        }
        match edits.last_mut().map(|edit| &mut edit.action) {
            Some(Action::Write(content)) => {
                content.extend(line.strip_prefix('+').into_iter().flat_map(|line| [line, "\n"]))
            }
            Some(Action::Patch { moved_to, .. }) if header("Move to").is_some() => *moved_to = header("Move to"),
            Some(Action::Patch { chunks, .. }) => add_line(chunks, line),
            _ => {}
        }
    }
    edits
}

fn add_line(chunks: &mut Vec<Chunk>, line: &str) {
    let anchor = line.strip_prefix("@@");
    if anchor.is_some() || chunks.is_empty() {
        chunks.push(Chunk { anchor: anchor.unwrap_or_default().trim().to_owned(), ..Chunk::default() });
    }
    let Some(chunk) = chunks.last_mut().filter(|_| anchor.is_none()) else { return };
    let mut characters = line.chars();
    let (mark, text) = (characters.next().unwrap_or(' '), characters.as_str());
    chunk.at_end |= line.trim() == "*** End of File";
    chunk.old.extend(matches!(mark, ' ' | '-').then(|| text.to_owned()));
    chunk.new.extend(matches!(mark, ' ' | '+').then(|| text.to_owned()));
}

/// None if a chunk's lines are not there.
pub fn apply(before: &str, chunks: &[Chunk]) -> Option<String> {
    let lines: Vec<&str> = before.lines().collect();
    let (mut result, mut appended, mut copied, mut from) = (Vec::<&str>::new(), Vec::new(), 0, 0);
    for chunk in chunks {
        if !chunk.anchor.is_empty() {
            from = seek(&lines, std::slice::from_ref(&chunk.anchor), from)? + 1;
        }
        if chunk.old.is_empty() {
            appended.extend(chunk.new.iter().map(String::as_str));
            continue;
        }
        let start = if chunk.at_end { lines.len().saturating_sub(chunk.old.len()).max(from) } else { from };
        // A blank line at a chunk's end may stand for the file's last line break.
        let without_blank = || {
            let (_, old) = chunk.old.split_last().filter(|(last, old)| last.is_empty() && !old.is_empty())?;
            Some((seek(&lines, old, from)?, old, chunk.new.strip_suffix(&[String::new()]).unwrap_or(&chunk.new)))
        };
        let (at, old, new) =
            seek(&lines, &chunk.old, start).map(|at| (at, &*chunk.old, &*chunk.new)).or_else(without_blank)?;
        result.extend(&lines[copied..at]);
        result.extend(new.iter().map(String::as_str));
        (copied, from) = (at + old.len(), at + old.len());
    }
    Some(result.iter().chain(&lines[copied..]).chain(&appended).flat_map(|line| [*line, "\n"]).collect())
}

/// Where `wanted` next stands: exactly, or failing that ever more loosely.
fn seek(lines: &[&str], wanted: &[String], from: usize) -> Option<usize> {
    let passes: [fn(&str, &str) -> bool; 4] = [
        |a, b| a == b,
        |a, b| a.trim_end() == b.trim_end(),
        |a, b| a.trim() == b.trim(),
        |a, b| a.trim().chars().map(as_ascii).eq(b.trim().chars().map(as_ascii)),
    ];
    let windows = || lines[from.min(lines.len())..].windows(wanted.len());
    passes
        .iter()
        .find_map(|same| windows().position(|window| window.iter().zip(wanted).all(|(a, b)| same(a, b))))
        .map(|at| from + at)
}

fn as_ascii(c: char) -> char {
    match c {
        '\u{2010}'..='\u{2015}' | '\u{2212}' => '-',
        '\u{2018}'..='\u{201b}' => '\'',
        '\u{201c}'..='\u{201f}' => '"',
        c if c.is_whitespace() => ' ',
        c => c,
    }
}
