//! Streams one transcript, and gives each line to the reader of its client.

use std::borrow::Cow;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde_json::Value;

use super::conversation::Conversation;
use super::{Turn, claude, codex, gemini, places};

/// A longer line is counted as unreadable.
const LONGEST_LINE: u64 = 16 << 20;

/// Enough of a line to tell whether the rest is needed.
#[derive(Deserialize)]
struct Head<'l> {
    #[serde(borrow, default, rename = "type")]
    kind: Cow<'l, str>,
}

/// Its turns, and how many of its lines could not be read.
pub fn replay(file: &Path, config: Option<&Path>) -> Result<(Vec<Turn>, usize)> {
    let mut input = BufReader::with_capacity(1 << 16, File::open(file)?);
    let mut conversation = Conversation::new(file.file_stem().unwrap_or_default().to_string_lossy().into(), config);
    let (mut claude, mut codex) = (claude::Reader::default(), codex::Reader::default());
    let mut gemini = gemini::Reader::new(file.ancestors().nth(2).and_then(places::gemini_root));
    let (mut line, mut unreadable, mut is_first) = (Vec::new(), 0, true);
    while (&mut input).take(LONGEST_LINE).read_until(b'\n', &mut line)? > 0 {
        if line.len() as u64 == LONGEST_LINE && !line.ends_with(b"\n") {
            input.skip_until(b'\n')?;
        }
        // Gemini CLI once kept a chat as one indented document.
        if std::mem::take(&mut is_first) && line.trim_ascii() == b"{" {
            (&mut input).take(LONGEST_LINE).read_to_end(&mut line)?;
            ensure!(input.fill_buf()?.is_empty(), "it is one JSON document of over 16 MiB");
        }
        let text = String::from_utf8_lossy(&line);
        let text = text.trim_start_matches('\u{feff}').trim();
        let whole = || serde_json::from_str::<Value>(text);
        let read = serde_json::from_str::<Head>(text).and_then(|head| match &*head.kind {
            "user" | "assistant" | "gemini" | "" => whole().map(|line| match line.get("message") {
                Some(_) => claude.read(&line, &mut conversation),
                None => gemini.read(line),
            }),
            "session_meta" | "turn_context" | "response_item" | "event_msg" => {
                whole().map(|line| codex.read(&line, &mut conversation))
            }
            _ => Ok(()),
        });
        if read.is_err() && !text.is_empty() {
            unreadable += 1;
            conversation.lose_sight("a line that could not be read");
        }
        gemini.flush(&mut conversation, false);
        line.clear();
    }
    gemini.flush(&mut conversation, true);
    ensure!(conversation.has_begun(), "it is no transcript of Claude Code, Codex or Gemini CLI");
    Ok((conversation.finish(), unreadable))
}
