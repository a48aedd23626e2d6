//! Earlier texts of changed files, by SHA-256, so that the end of a turn can see what a file was.
//!
//! A text that git has is kept as the id of its blob. Any other is copied, if guard would judge it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use aho_corasick::AhoCorasick;
use sha1::{Digest, Sha1};

use super::{is_digest, private, sha256};
use crate::project::git::Objects;
use crate::project::{Checkout, FileKind, Git, IgnoreRules, Project, Text, paths, state, text};

/// No larger file is copied.
const LARGEST_COPY: usize = 2 << 20;
/// The copies of one checkout. The oldest go first.
pub(super) const MOST_BYTES: u64 = 32 << 20;
const KEPT_FOR: Duration = Duration::from_secs(7 * 24 * 3600);
const POINTER: &str = ".blob";
const FORMATTED: &str = ".formatted";

pub(super) type BlobId = [u8; 20];

fn subfolder(root: &Path) -> String {
    format!("{}/texts", private::of_checkout(root))
}

/// The ids that git may have given these bytes: it often stores CRLF as LF.
pub(super) fn blob_ids(bytes: &[u8]) -> Vec<BlobId> {
    let id =
        |bytes: &[u8]| Sha1::new().chain_update(format!("blob {}\0", bytes.len())).chain_update(bytes).finalize().0;
    let with_lf =
        str::from_utf8(bytes).ok().filter(|text| text.contains("\r\n")).map(|text| text.replace("\r\n", "\n"));
    [id(bytes)].into_iter().chain(with_lf.map(|text| id(text.as_bytes()))).collect()
}

/// Those of the blobs that one of the checkouts has in its index. No process is started: an id stands there as it is.
pub(super) fn in_index(checkouts: &[Checkout], ids: &[BlobId]) -> BTreeSet<BlobId> {
    let mut found = BTreeSet::new();
    if let Some(sought) = AhoCorasick::new(ids).ok().filter(|_| !ids.is_empty()) {
        for index in checkouts.iter().filter_map(|checkout| std::fs::read(checkout.git_dir.join("index")).ok()) {
            found.extend(sought.find_iter(&index).map(|place| ids[place.pattern()]));
        }
    }
    found
}

/// Keeps what is needed to give the text of a file back later, and gives its SHA-256.
pub fn keep(project: &Project, path: &str, bytes: &[u8]) -> String {
    let hash = sha256(bytes);
    let is_there =
        |folder: PathBuf| [hash.clone(), format!("{hash}{POINTER}")].iter().any(|it| folder.join(it).exists());
    if !private::folders(&project.root, &subfolder(&project.root)).any(is_there) {
        let checkouts = Vec::from_iter(project.git().map(|git| git.checkout));
        match in_index(&checkouts, &blob_ids(bytes)).first() {
            Some(blob) => point(&project.root, &hash, blob),
            None if is_worth_a_copy(project, path, bytes) && !IgnoreRules::around(&project.root).hide(path) => {
                write(&project.root, &hash, bytes)
            }
            None => {}
        }
    }
    hash
}

pub(super) fn is_worth_a_copy(project: &Project, path: &str, bytes: &[u8]) -> bool {
    let is_judged = |text: Text| FileKind::of(path).is_judged(&text) && project.left_out(path, &text).is_none();
    bytes.len() <= LARGEST_COPY && text::decode(bytes).is_ok_and(is_judged)
}

pub(super) fn point(root: &Path, hash: &str, blob: &BlobId) {
    write(root, &format!("{hash}{POINTER}"), hex::encode(blob).as_bytes());
}

/// Remembers that a formatter alone turned the text with one SHA-256 into that with another.
pub fn note_formatted(root: &Path, before: &str, after: &str) {
    write(root, &format!("{after}{FORMATTED}"), before.as_bytes());
}

/// The SHA-256 of the text that a formatter made this one from.
pub fn unformatted(root: &Path, hash: &str) -> Option<String> {
    let read = |folder: PathBuf| text::read(&folder.join(format!("{hash}{FORMATTED}"))).ok().map(|it| it.to_string());
    private::folders(root, &subfolder(root)).find_map(read).filter(|it| is_digest(it))
}

pub(super) fn write(root: &Path, name: &str, bytes: &[u8]) {
    // A reader that finds no text says that the file was not checked.
    let _ = private::write_in(root, &subfolder(root), |folder| state::write_privately(&folder.join(name), bytes));
}

/// Gives texts back, with one git process for each checkout that is asked.
pub struct Reader<'r> {
    root: &'r Path,
    objects: Vec<(Checkout, Objects)>,
}

impl<'r> Reader<'r> {
    pub fn new(root: &'r Path) -> Self {
        Self { root, objects: Vec::new() }
    }

    /// The text that `path` had when its SHA-256 was `hash`.
    pub fn text(&mut self, path: &str, hash: &str) -> Option<Text> {
        let file = paths::on_disk(&self.root.join(path)).into_owned();
        let kept = |name: String| private::folders(self.root, &subfolder(self.root)).map(|it| it.join(&name)).collect();
        let [copies, pointers]: [Vec<PathBuf>; 2] = [hash.to_owned(), format!("{hash}{POINTER}")].map(kept);
        let read = |file: &PathBuf| {
            let is_small = file.metadata().is_ok_and(|found| found.is_file() && found.len() <= text::MAX_FILE_BYTES);
            (is_small && is_digest(hash)).then(|| std::fs::read(file).ok()).flatten()
        };
        if let Some(bytes) = copies.iter().chain([&file]).filter_map(read).find(|bytes| sha256(bytes) == hash) {
            return text::decode(&bytes).ok();
        }
        let blob = hex::encode(hex::decode(pointers.iter().find_map(read)?).ok()?);
        let git = Git::around(file.parent()?)?;
        let known = self.objects.iter().position(|(checkout, _)| *checkout == git.checkout);
        let place = known.unwrap_or_else(|| {
            self.objects.push((git.checkout.clone(), git.objects()));
            self.objects.len() - 1
        });
        self.objects[place].1.read(&blob).ok()
    }
}

/// Holds the store to its limits of age and size. What a file holds now may be needed at any time, so it goes last.
pub(super) fn trim(root: &Path, is_present: impl Fn(&str) -> bool) {
    let describe = |entry: std::fs::DirEntry| {
        let found = entry.metadata().ok()?;
        Some((is_present(entry.file_name().to_str()?), found.modified().ok()?, found.len(), entry.path()))
    };
    let subfolder = subfolder(root);
    let entries = private::folders(root, &subfolder).filter_map(|folder| folder.read_dir().ok()).flatten().flatten();
    let mut files: Vec<(bool, SystemTime, u64, PathBuf)> = entries.filter_map(describe).collect();
    files.sort();
    let mut total: u64 = files.iter().map(|file| file.2).sum();
    for (is_present, written, size, path) in files {
        let is_old = !is_present && written.elapsed().is_ok_and(|age| age > KEPT_FOR);
        let is_own = path.file_stem().and_then(|stem| stem.to_str()).is_some_and(is_digest);
        if is_own && (is_old || total > MOST_BYTES) && std::fs::remove_file(path).is_ok() {
            total -= size;
        }
    }
}
