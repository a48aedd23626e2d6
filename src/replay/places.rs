//! Where the clients keep their transcripts.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::audit;
use crate::project::environment;

/// The line that names a conversation's folder is among the first few.
const HEAD_LINES: usize = 20;
const HEAD_BYTES: u64 = 1 << 20;

/// The files that are named, and the transcripts in the folders that are.
pub fn below(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        ensure!(path.is_dir() || path.is_file(), "{} is no file or folder", path.display());
        files.extend(if path.is_dir() { in_folder(path) } else { vec![path.clone()] });
    }
    Ok(files)
}

fn in_folder(folder: &Path) -> Vec<PathBuf> {
    let is_transcript = |path: &PathBuf| {
        let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
        // A subagent's turns are part of its agent's.
        let is_subagents = name.starts_with("agent-") || path.parent().is_some_and(|it| it.ends_with("subagents"));
        (name.ends_with(".jsonl") || (name.starts_with("session-") && name.ends_with(".json"))) && !is_subagents
    };
    let walk = ignore::WalkBuilder::new(folder).standard_filters(false).sort_by_file_path(Path::cmp).build();
    walk.flatten().map(ignore::DirEntry::into_path).filter(|path| is_transcript(path) && path.is_file()).collect()
}

/// The transcripts in the user's home of conversations that began in this project.
pub fn of_project(root: &Path) -> impl Iterator<Item = PathBuf> {
    let inside = |folder: Option<PathBuf>| {
        folder.and_then(|it| it.read_dir().ok()).into_iter().flatten().flatten().map(|it| it.path())
    };

    // Claude Code names a folder for the path, with a dash for each other character.
    let slug: String =
        root.to_string_lossy().chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).collect();
    let claude = inside(environment::in_home(".claude/projects"))
        .filter(move |folder| folder.file_name().is_some_and(|name| name.to_string_lossy().starts_with(&slug)));
    let codex = [".codex/sessions", ".codex/archived_sessions"].into_iter().filter_map(environment::in_home);
    let hash = audit::sha256(root.as_os_str().as_encoded_bytes());
    let gemini = inside(environment::in_home(".gemini/tmp"))
        .filter(move |folder| folder.ends_with(&hash) || gemini_root(folder).is_some_and(|it| it == root))
        .flat_map(|folder| in_folder(&folder.join("chats")));
    let began_here = move |file: &PathBuf| first_folder(file).is_some_and(|folder| folder.starts_with(root));
    claude.chain(codex).flat_map(|folder| in_folder(&folder)).filter(began_here).chain(gemini)
}

/// The project whose chats Gemini CLI keeps in this folder.
pub fn gemini_root(folder: &Path) -> Option<PathBuf> {
    Some(crate::project::text::read(&folder.join(".project_root")).ok()?.trim().into())
}

fn first_folder(file: &Path) -> Option<PathBuf> {
    let lines = BufReader::new(File::open(file).ok()?.take(HEAD_BYTES)).split(b'\n').take(HEAD_LINES);
    lines.map_while(Result::ok).find_map(|line| {
        let line: Value = serde_json::from_slice(&line).ok()?;
        let folder = Path::new(line["cwd"].as_str().or(line["payload"]["cwd"].as_str())?);
        Some(dunce::canonicalize(folder).unwrap_or_else(|_| folder.into()))
    })
}
