//! The log of checks and runs, and the snapshots that bind them to content.

pub mod dsse;
pub mod entry;
pub mod listing;
pub mod log;
pub mod page;
pub mod private;
pub mod proof;
mod redact;
pub mod review;
pub mod snapshot;
pub mod statement;
pub mod texts;
pub mod trail;
pub mod verify;

use std::collections::BTreeMap;
use std::fs::{File, OpenOptions};
use std::io::{self, Read};
use std::path::Path;
use std::time::Duration;

use sha2::{Digest, Sha256};

use crate::project::{Change, Project, state};
use crate::report::{Claim, Finding, Report};
use crate::run::platform;
pub use entry::COMMAND_LINE;
use entry::{Check, Event, Noted};
pub use redact::redact;
use snapshot::Snapshot;

/// An entry lists this many files and findings.
const MOST_LISTED: usize = 200;
const MOST_STATE_BYTES: u64 = 256 << 20;

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

fn is_digest(text: &str) -> bool {
    text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Logs a settled report with the paths and texts that it judged. If that fails, the report says so in a note.
pub fn record_check<P: AsRef<str>, T: AsRef<str>>(
    project: &Project,
    actor: &str,
    command: &str,
    report: &mut Report,
    files: impl IntoIterator<Item = (P, T)>,
) {
    if let Err(error) = log_check(project, actor, Check { files: hashes(files), ..check_of(command, report) }) {
        report.notes.push(not_logged(&error));
    }
}

pub fn hashes<P: AsRef<str>, T: AsRef<str>>(files: impl IntoIterator<Item = (P, T)>) -> BTreeMap<String, String> {
    files.into_iter().map(|(path, text)| (path.as_ref().to_owned(), sha256(text.as_ref()))).collect()
}

/// The files of a change as `record_check` takes them.
pub fn judged(change: &Change) -> impl Iterator<Item = (&str, &str)> {
    change.files.iter().filter_map(|file| Some((&*file.path, file.after.as_deref()?)))
}

pub fn not_logged(error: &io::Error) -> String {
    format!("nothing was logged: cannot write {}/: {error}", state::FOLDER)
}

/// The entry for a report, as yet without its files.
pub fn check_of(command: &str, report: &Report) -> Check {
    let noted = |finding: &Finding| Noted {
        rule: finding.rule.id().to_owned(),
        severity: finding.severity,
        path: finding.path.clone(),
        line: finding.line,
        symbol: redact(&finding.symbol),
        message: redact(&finding.message),
    };
    let claim = |claim: &Claim| Claim { text: redact(&claim.text), reason: redact(&claim.reason), ..claim.clone() };
    Check {
        command: command.to_owned(),
        ok: report.ok,
        findings: report.findings.iter().take(MOST_LISTED).map(noted).collect(),
        omitted: report.findings.len().saturating_sub(MOST_LISTED),
        claims: report.claims.iter().take(MOST_LISTED).map(claim).collect(),
        ..Check::default()
    }
}

pub fn log_check(project: &Project, actor: &str, mut check: Check) -> io::Result<()> {
    if check.files.len() > MOST_LISTED {
        let files = std::mem::take(&mut check.files);
        check.snapshot = Some(Snapshot { files }.store(&project.root)?);
    }
    log::append(&project.root, actor, &Event::Check(check)).map(drop)
}

/// Logs something that guard let pass, such as a hook that the user skipped.
pub fn notice(project: &Project, actor: &str, text: &str) -> io::Result<()> {
    log::append(&project.root, actor, &Event::Notice { text: redact(text) }).map(drop)
}

/// Removes old segments, and the snapshots that only they named. Says how many of each went.
pub fn prune(root: &Path, keep: usize) -> io::Result<(usize, usize)> {
    let segments = log::Writer::open(root)?.prune(COMMAND_LINE, keep)?;
    let named = |entry: entry::Entry| match entry.event {
        Event::Run(run) => run.snapshot,
        Event::Check(check) => check.snapshot,
        Event::Proof(proof) => proof.snapshot,
        _ => None,
    };
    let used = log::read(root, usize::MAX, &["run", "check", "proof"])?.into_iter().filter_map(named).collect();
    Ok((segments, snapshot::sweep(root, used)))
}

/// Removes what guard once kept in `.guard/cache`, where other users could read it.
pub fn remove_open_copies(root: &Path) {
    let cache = root.join(state::FOLDER).join("cache");
    if dunce::canonicalize(&cache).is_ok_and(|real| real == cache) {
        // They are usually not there.
        let _ = ["texts", "turns"].map(|name| std::fs::remove_dir_all(cache.join(name)));
        let _ = std::fs::remove_file(cache.join("hashes"));
    }
}

/// The tracked files that stand where guard keeps its log and what the log rests on. They came with the branch, so
/// the log shows nothing about this machine. Receipts and keys may be committed.
pub fn planted(project: &Project) -> Vec<String> {
    let is_there = project.root.join(state::FOLDER).symlink_metadata().is_ok();
    let tracked = project.git().filter(|_| is_there).and_then(|git| git.tracked_below(state::FOLDER).ok());
    tracked.into_iter().flatten().filter(|path| is_state(path)).collect()
}

/// Whether a path from the root is `.guard` itself, or a part of it that guard alone writes.
pub fn is_state(path: &str) -> bool {
    let mut parts = path.split('/').map(str::to_ascii_lowercase);
    let is_own = |name: String| {
        ["audit.jsonl", "audit.lock", "segments", "snapshots", "cache", private::FALLBACK].contains(&&*name)
    };
    parts.next().is_some_and(|folder| folder == state::FOLDER) && parts.next().is_none_or(is_own)
}

/// A regular file: a link or a FIFO in its place may have come with the branch under review.
pub fn open_plain(options: &OpenOptions, path: &Path) -> io::Result<File> {
    let refusal = || io::Error::other(format!("{} is not a regular file", path.display()));
    let file = options.open(path).map_err(|error| if path.is_symlink() { refusal() } else { error })?;
    if file.metadata()?.is_file() { Ok(file) } else { Err(refusal()) }
}

/// A file below `.guard/`.
pub fn read_state(root: &Path, name: &str) -> io::Result<Vec<u8>> {
    let file = open_plain(platform::plain_file().read(true), &root.join(state::FOLDER).join(name))?;
    let mut bytes = Vec::with_capacity(file.metadata()?.len().min(MOST_STATE_BYTES) as usize);
    file.take(MOST_STATE_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub fn write_state(root: &Path, name: &str, content: &[u8]) -> io::Result<()> {
    let (folder, file) = name.rsplit_once('/').unwrap_or(("", name));
    state::write_atomically(&state::prepare(root, folder)?.join(file), content)
}

/// Removes the chosen files of a folder below `.guard/` that are older than `age`, and says how many went.
pub fn remove_old(root: &Path, folder: &str, age: Duration, is_chosen: impl Fn(&str) -> bool) -> usize {
    let is_old = |file: &std::fs::DirEntry| {
        let modified = file.metadata().and_then(|metadata| metadata.modified());
        modified.is_ok_and(|time| time.elapsed().is_ok_and(|elapsed| elapsed > age))
    };
    let listed = state::prepare(root, folder).and_then(std::fs::read_dir).into_iter().flatten().flatten();
    let old = listed.filter(|file| is_chosen(&file.file_name().to_string_lossy()) && is_old(file));
    old.filter(|file| std::fs::remove_file(file.path()).is_ok()).count()
}
