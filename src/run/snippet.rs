//! Runs a piece of code in a temporary folder. It is no evidence about the project, so nothing is logged.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde::Serialize;

use super::{Request, bounded, capture};

const MEMORY_BYTES: u64 = 1 << 30;
const SHOWN_BYTES: usize = 8000;

#[derive(Debug, Default, Serialize)]
pub struct Ran {
    /// -1 if guard ended the snippet.
    pub exit_code: i32,
    pub stdout: String,
    pub stderr: String,
    pub timed_out: bool,
    /// Only the end of the output is given.
    pub is_cut: bool,
    #[serde(skip)]
    pub found_sought: bool,
}

/// `suffix` tells the language. `limits` holds for all steps together; its command and folder are not used.
pub fn run(suffix: &str, code: &str, mut limits: Request) -> Result<Ran> {
    let mut table: BTreeMap<String, Vec<Vec<String>>> =
        crate::table::from_toml(include_str!("../../config/snippets.toml"));
    let suffix = suffix.to_lowercase();
    let steps = table.remove(&suffix).with_context(|| format!("guard cannot run .{suffix} code"))?;
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join(format!("main.{suffix}")), code)?;
    limits.folder = folder.path().to_path_buf();
    // macOS refuses to set the limit, and Windows has none of that kind.
    limits.memory_bytes = limits.memory_bytes.or(cfg!(target_os = "linux").then_some(MEMORY_BYTES));
    let mut ran = Ran::default();
    for command in steps {
        limits.command = command;
        let finished = bounded(&limits)?;
        let (stdout, stderr) = (finished.stdout.text(), finished.stderr.text());
        ran = Ran {
            exit_code: finished.exit_code.unwrap_or(-1),
            is_cut: stdout.len().max(stderr.len()) > SHOWN_BYTES,
            stdout: capture::tail(&stdout, SHOWN_BYTES).to_owned(),
            stderr: capture::tail(&stderr, SHOWN_BYTES).to_owned(),
            timed_out: finished.timed_out,
            found_sought: finished.found_sought,
        };
        if ran.exit_code != 0 {
            break;
        }
        limits.timeout = limits.timeout.saturating_sub(finished.duration);
    }
    Ok(ran)
}
