//! Earlier texts of changed files, by hash, so that the end of a turn can see what a file was.

use std::path::Path;

use super::{is_digest, read_state, sha256, write_state};
use crate::project::{Text, state, text};

pub(super) const FOLDER: &str = "cache/texts";

/// The SHA-256 of `bytes`. They are kept if they are text and the cache can be written.
pub fn keep(root: &Path, bytes: &[u8]) -> String {
    let hash = sha256(bytes);
    let name = format!("{FOLDER}/{hash}");
    let is_text =
        memchr::memchr(0, bytes).is_none() || bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff");
    if is_text && !root.join(state::FOLDER).join(&name).exists() {
        // A reader that finds no text says that the file was not checked.
        let _ = write_state(root, &name, bytes);
    }
    hash
}

pub fn fetch(root: &Path, hash: &str) -> Option<Text> {
    let bytes = is_digest(hash).then(|| read_state(root, &format!("{FOLDER}/{hash}")))?.ok()?;
    text::decode(&bytes).ok().filter(|_| sha256(&bytes) == hash)
}
