//! The chained log: `.guard/audit.jsonl`, and the full segments that it has rolled over into.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use memchr::memmem;
use serde::Serialize;

use super::entry::{Entry, Event, Head, VERSION};
use super::{open_plain, sha256};
use crate::project::state;
use crate::run::platform;

const CURRENT: &str = "audit.jsonl";
const SEGMENTS: &str = "segments";
const SEGMENT_BYTES: u64 = 4 << 20;
/// A file far past the size at which segments roll over was not written by guard.
const MOST_BYTES: u64 = 256 << 20;
/// Every line ends with its number and its two hashes, so this much of a file's end gives the head.
const LINK_BYTES: u64 = 256;
pub(super) const LINE_START: &[u8] = b"{\"version\":";

/// The end of a line: its place in the chain.
pub(super) struct Link<'l> {
    pub seq: u64,
    pub prev: &'l str,
    pub hash: &'l str,
    /// The bytes that `hash` is of.
    covered: &'l [u8],
}

impl<'l> Link<'l> {
    pub fn of(line: &'l [u8]) -> Option<Self> {
        let start = memmem::rfind(line, b",\"seq\":")?;
        let end = str::from_utf8(&line[start + 7..]).ok()?.trim_end_matches('\r');
        let (seq, rest) = end.split_once(",\"prev\":\"")?;
        let (prev, hash) = rest.strip_suffix("\"}")?.split_once("\",\"hash\":\"")?;
        let covered = &line[..memmem::rfind(line, b",\"hash\":\"")?];
        (super::is_digest(prev) && super::is_digest(hash)).then_some(Self {
            seq: seq.parse().ok()?,
            prev,
            hash,
            covered,
        })
    }

    pub fn is_intact(&self) -> bool {
        sha256(self.covered) == self.hash
    }

    pub fn head(&self) -> Head {
        Head { seq: self.seq, hash: self.hash.to_owned() }
    }
}

impl Head {
    /// What the first entry follows.
    pub fn origin() -> Self {
        Self { seq: 0, hash: "0".repeat(64) }
    }
}

/// The right to append. Other writers wait until it is dropped; the system takes it from one that dies.
pub struct Writer {
    root: PathBuf,
    file: File,
    pub head: Head,
    _lock: File,
}

impl Writer {
    pub fn open(root: &Path) -> io::Result<Self> {
        let folder = state::prepare(root, "")?;
        let open = |name| open_plain(platform::plain_file().read(true).append(true).create(true), &folder.join(name));
        let lock = open("audit.lock")?;
        lock.lock()?;
        let mut file = open(CURRENT)?;
        let Some(head) = last_link(&mut file)? else {
            let earlier = segments(root).pop().map(|path| open_plain(platform::plain_file().read(true), &path));
            let head = earlier.map(|file| last_link(&mut file?)).transpose()?.flatten().unwrap_or_else(Head::origin);
            return Ok(Self { root: root.to_path_buf(), file, head, _lock: lock });
        };
        if file.metadata()?.len() >= SEGMENT_BYTES {
            drop(file);
            let segment = state::prepare(root, SEGMENTS)?.join(format!("{:012}.jsonl", head.seq));
            if segment.exists() {
                return Err(io::Error::other(format!("{} is in the way of the log", segment.display())));
            }
            std::fs::rename(folder.join(CURRENT), segment)?;
            file = open(CURRENT)?;
        }
        Ok(Self { root: root.to_path_buf(), file, head, _lock: lock })
    }

    /// One `write` and no `fsync`: an entry outlives a killed process, though not always a power cut.
    pub fn append(&mut self, actor: &str, event: &Event) -> io::Result<Head> {
        #[derive(Serialize)]
        struct Unsealed<'e> {
            version: u32,
            time: Timestamp,
            actor: &'e str,
            #[serde(flatten)]
            event: &'e Event,
            seq: u64,
            prev: &'e str,
        }
        let time = Timestamp::from_millisecond(Timestamp::now().as_millisecond()).map_err(io::Error::other)?;
        let seq = self.head.seq.saturating_add(1);
        let mut line =
            serde_json::to_vec(&Unsealed { version: VERSION, time, actor, event, seq, prev: &self.head.hash })?;
        line.pop();
        let hash = sha256(&line);
        writeln!(line, ",\"hash\":\"{hash}\"}}")?;

        let length = self.file.metadata()?.len();
        if read_end(&mut self.file, 1)?.first().is_some_and(|last| *last != b'\n') {
            line.insert(0, b'\n');
        }
        if let Err(error) = self.file.write_all(&line) {
            // If this fails too, the part that was written is a torn line, which readers survive.
            let _ = self.file.set_len(length);
            return Err(error);
        }
        self.head = Head { seq, hash };
        Ok(self.head.clone())
    }

    /// Removes all but the newest `keep` full segments, and says how many went.
    pub fn prune(&mut self, actor: &str, keep: usize) -> io::Result<usize> {
        let mut old = segments(&self.root);
        old.truncate(old.len().saturating_sub(keep));
        let Some(last) = old.last() else { return Ok(0) };
        let through = last_link(&mut open_plain(platform::plain_file().read(true), last)?)?;
        let through = through.ok_or_else(|| io::Error::other(format!("{} holds no entry", last.display())))?;
        self.append(actor, &Event::Prune { through })?;
        old.iter().try_for_each(std::fs::remove_file)?;
        Ok(old.len())
    }
}

pub fn append(root: &Path, actor: &str, event: &Event) -> io::Result<Head> {
    Writer::open(root)?.append(actor, event)
}

fn read_end(file: &mut File, most: u64) -> io::Result<Vec<u8>> {
    let length = file.metadata()?.len();
    file.seek(SeekFrom::Start(length.saturating_sub(most)))?;
    let mut bytes = vec![0; length.min(most) as usize];
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}

fn last_link(file: &mut File) -> io::Result<Option<Head>> {
    for most in [LINK_BYTES, 2 * SEGMENT_BYTES] {
        if let Some(link) = read_end(file, most)?.rsplit(|byte| *byte == b'\n').find_map(Link::of) {
            return Ok(Some(link.head()));
        }
    }
    Ok(None)
}

/// The full segments, oldest first.
fn segments(root: &Path) -> Vec<PathBuf> {
    let listed = std::fs::read_dir(root.join(state::FOLDER).join(SEGMENTS)).into_iter().flatten().flatten();
    let mut paths: Vec<PathBuf> = listed.map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension().is_some_and(|suffix| suffix == "jsonl"));
    paths.sort();
    paths
}

/// One file of the log.
pub(super) struct Part {
    pub path: PathBuf,
    /// The current file is read at once, since it may be appended to or renamed.
    content: Option<Vec<u8>>,
}

impl Part {
    pub fn read(self) -> io::Result<Vec<u8>> {
        if let Some(content) = self.content {
            return Ok(content);
        }
        let mut file = open_plain(platform::plain_file().read(true), &self.path)?;
        if file.metadata()?.len() > MOST_BYTES {
            return Err(io::Error::other(format!("{} is larger than {} MiB", self.path.display(), MOST_BYTES >> 20)));
        }
        read_end(&mut file, MOST_BYTES)
    }
}

/// The log's files as they stood at one moment, oldest first.
pub(super) fn parts(root: &Path) -> io::Result<Vec<Part>> {
    let folder = root.join(state::FOLDER);
    if folder.is_symlink() {
        return Err(io::Error::other(format!("{} is a link, not a folder", folder.display())));
    }
    let lock = open_plain(platform::plain_file().read(true), &folder.join("audit.lock")).ok();
    lock.as_ref().map(File::lock_shared).transpose()?;
    let mut parts: Vec<Part> = segments(root).into_iter().map(|path| Part { path, content: None }).collect();
    let path = folder.join(CURRENT);
    match (Part { path: path.clone(), content: None }).read() {
        Ok(content) => parts.push(Part { path, content: Some(content) }),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {}
        Err(error) => return Err(error),
    }
    Ok(parts)
}

/// The entries from `time` on, newest first. The cost is that of those entries.
pub fn read_since(root: &Path, time: Timestamp) -> io::Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for part in parts(root)?.into_iter().rev() {
        for entry in
            part.read()?.rsplit(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice::<Entry>(line).ok())
        {
            if entry.time < time {
                return Ok(entries);
            }
            entries.push(entry);
        }
    }
    Ok(entries)
}

/// The intact entries of the newest `most_parts` files, oldest first. With `events` given, only those are parsed.
pub fn read(root: &Path, most_parts: usize, events: &[&str]) -> io::Result<Vec<Entry>> {
    let marks: Vec<String> = events.iter().map(|event| format!(",\"event\":\"{event}\"")).collect();
    let finders: Vec<memmem::Finder> = marks.iter().map(memmem::Finder::new).collect();
    let is_wanted = |line: &&[u8]| finders.is_empty() || finders.iter().any(|finder| finder.find(line).is_some());
    let parts = parts(root)?;
    let older = parts.len().saturating_sub(most_parts);
    let mut entries = Vec::new();
    for part in parts.into_iter().skip(older) {
        let content = part.read()?;
        let lines = content.split(|byte| *byte == b'\n').filter(is_wanted);
        let intact = lines.filter(|line| Link::of(line).is_some_and(|link| link.is_intact()));
        entries.extend(intact.filter_map(|line| serde_json::from_slice::<Entry>(line).ok()));
    }
    entries.retain(|entry| entry.version <= VERSION);
    for entry in &mut entries {
        if let Event::Run(run) = &mut entry.event {
            run.ended_at = entry.time;
        }
    }
    Ok(entries)
}
