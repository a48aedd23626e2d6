//! The hash of every file of a project, kept up to date at the cost of one `lstat` a file.
//!
//! Git lists the files once. After that, only a folder whose own stamp has moved is read again.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use xxhash_rust::xxh3::xxh3_64;

use super::private::{self, Locked};
use super::snapshot::Snapshot;
use super::texts::{self, BlobId};
use crate::parallel;
use crate::project::text::MAX_FILE_BYTES;
use crate::project::{Checkout, FileKind, Project, environment, files, paths};
use crate::run::platform;

const VERSION: u32 = 2;
const NAME: &str = "listing";
/// A file this fresh could be rewritten without its timestamp moving, so its stamp is not remembered.
const TICK: Duration = Duration::from_secs(2);
/// Git is asked again after this long, since its ignore rules can change in places that guard does not watch.
const RELISTED_AFTER: Duration = Duration::from_secs(3600);
/// So many files are worth a thread.
const BATCH: usize = 512;
const MOST_JOURNALLED: usize = 50_000;
const UNSETTLED: u64 = 0;

type Hash = [u8; 32];

/// A file's SHA-256, or None while it does not exist.
pub type Content = Option<String>;

/// For each path, its content before and after.
pub type Changes = BTreeMap<String, (Content, Content)>;

/// One moment of one project's listing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark {
    /// When the listing was first made. One that was lost and made again knows nothing of earlier marks.
    lineage: u128,
    generation: u64,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Listing<'b> {
    version: u32,
    mark: Mark,
    listed_at: Duration,
    /// Sorted by path.
    #[serde(borrow)]
    rows: Vec<Row<'b>>,
    folders: Vec<(String, u64)>,
    /// What each file was before the generation that changed it, oldest first.
    journal: Vec<(u64, String, Option<Hash>)>,
    /// The journal has lost what came up to this generation.
    forgotten: u64,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Row<'b> {
    #[serde(borrow)]
    path: Cow<'b, str>,
    stamp: u64,
    /// None for a file that is gone. It may be tracked and ignored, and no walk would see it come back.
    #[serde(with = "packed")]
    hash: Option<Hash>,
    #[serde(with = "packed")]
    blob: Option<BlobId>,
}

/// Brings the listing up to date, and hands it to `read`.
///
/// None in a home folder or above one, which is no project and far too large to list.
pub fn look<T>(project: &Project, read: impl FnOnce(&Listing) -> T) -> Option<T> {
    let root = &project.root;
    if project.git().is_none() && environment::holds_home(root) {
        return None;
    }
    let file = Locked::open(root, &private::of_checkout(root), NAME).ok();
    let mut listing = file.as_ref().and_then(Listing::saved).unwrap_or_default();
    if listing.refresh(project)
        && let Some((file, bytes)) = file.as_ref().zip(postcard::to_stdvec(&listing).ok())
    {
        // Without it, the next look hashes everything again, and says that it has lost track.
        let _ = file.save(&bytes);
    }
    Some(read(&listing))
}

/// Holds the kept texts to their limits, with no look at the tree.
pub fn trim_texts(root: &Path) {
    let subfolder = private::of_checkout(root);
    let file = private::folders(root, &subfolder).find_map(|folder| Locked::peek(&folder.join(NAME)).ok());
    file.as_ref().and_then(Listing::saved).unwrap_or_default().trim_texts(root);
}

impl<'b> Listing<'b> {
    fn saved(file: &'b Locked) -> Option<Self> {
        postcard::from_bytes::<Self>(file.content()?).ok().filter(|listing| listing.version == VERSION)
    }

    pub fn mark(&self) -> Mark {
        self.mark
    }

    pub fn snapshot(&self) -> Snapshot {
        let files = self.rows.iter().filter_map(|row| Some((row.path.to_string(), in_hex(row.hash.as_ref()?))));
        Snapshot { files: files.collect() }
    }

    /// Each file that differs from what it was at `mark`, before and after. None if that is no longer known.
    pub fn changes_since(&self, mark: Mark) -> Option<Changes> {
        if mark.lineage != self.mark.lineage || mark.generation < self.forgotten {
            return None;
        }
        let mut changes = BTreeMap::new();
        for (_, path, before) in self.journal.iter().rev().take_while(|(generation, ..)| *generation > mark.generation)
        {
            let after = self.place_of(path).ok().and_then(|place| self.rows[place].hash);
            changes.insert(path.clone(), (before.as_ref().map(in_hex), after.as_ref().map(in_hex)));
        }
        changes.retain(|_, (before, after)| before != after);
        Some(changes)
    }

    fn place_of(&self, path: &str) -> Result<usize, usize> {
        self.rows.binary_search_by(|row| (*row.path).cmp(path))
    }

    fn trim_texts(&self, root: &Path) {
        let copied = self.rows.iter().filter(|row| row.blob.is_none());
        let present: BTreeSet<String> = copied.filter_map(|row| row.hash.as_ref().map(in_hex)).collect();
        texts::trim(root, |hash| present.contains(hash));
    }

    /// Says whether there is anything new to save.
    fn refresh(&mut self, project: &Project) -> bool {
        let (root, now) = (&project.root, SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default());
        let (is_first, settled) = (self.version != VERSION, now.saturating_sub(TICK));
        if is_first {
            (self.version, self.mark.lineage) = (VERSION, now.as_nanos());
        }
        self.mark.generation += 1;
        let moved_folders = moved(root, &self.folders, |(path, stamp)| (path, *stamp));
        let mut moved_rows = self.moved_rows(root);
        let is_rules = |path: &str| FileKind::of(path).name() == ".gitignore";
        let has_new_rules = moved_rows
            .iter()
            .map(|place| &self.rows[*place])
            .any(|row| is_rules(&row.path) && read(root, &row.path, settled).0.hash != row.hash);
        let mut is_due = is_first || has_new_rules || now.abs_diff(self.listed_at) > RELISTED_AFTER;
        let mut is_news = is_due;
        if !is_due && !moved_folders.is_empty() {
            let (before, found) = (self.folders.clone(), self.walk(root, &moved_folders, settled));
            is_due = found.iter().any(|path| is_rules(path));
            is_news = before != self.folders || !found.is_empty();
            if !is_due && !found.is_empty() {
                let paths: Vec<String> = moved_rows.iter().map(|place| self.rows[*place].path.to_string()).collect();
                self.add(found.clone());
                moved_rows = paths.iter().chain(&found).filter_map(|path| self.place_of(path).ok()).collect();
            }
        }
        if is_due {
            self.relist(root, settled);
            (self.listed_at, moved_rows) = (now, self.moved_rows(root));
        }
        is_news |= self.rehash(project, &moved_rows, settled);
        if is_first {
            self.journal.clear();
        }
        let excess = self.journal.len().saturating_sub(MOST_JOURNALLED);
        self.forgotten = self.journal.drain(..excess).next_back().map_or(self.forgotten, |(generation, ..)| generation);
        self.mark.generation -= u64::from(!is_news);
        is_news
    }

    fn moved_rows(&self, root: &Path) -> Vec<usize> {
        moved(root, &self.rows, |row| (&row.path, row.stamp))
    }

    fn add(&mut self, paths: Vec<String>) {
        let row = |path: String| Row { path: path.into(), stamp: UNSETTLED, hash: None, blob: None };
        self.rows.extend(paths.into_iter().map(row));
        self.rows.sort_by(|a, b| a.path.cmp(&b.path));
        self.rows.dedup_by(|a, b| a.path == b.path);
    }

    /// Takes the list of files from git.
    fn relist(&mut self, root: &Path, settled: Duration) {
        self.folders = vec![(String::new(), UNSETTLED)];
        self.walk(root, &[0], settled);
        let listed = listed(root);
        let known: BTreeSet<&str> = listed.iter().map(String::as_str).collect();
        for row in self.rows.extract_if(.., |row| !known.contains(&*row.path)).filter(|row| row.hash.is_some()) {
            row.leave(root);
            // One that is only ignored from now on has not changed.
            if !paths::on_disk(&root.join(&*row.path)).exists() {
                self.journal.push((self.mark.generation, row.path.into_owned(), row.hash));
            }
        }
        self.add(listed);
    }

    /// Reads these folders again, and any new ones below them. Gives the files that have no row yet.
    fn walk(&mut self, root: &Path, places: &[usize], settled: Duration) -> Vec<String> {
        let stamp = |path: &str| metadata(root, path).map_or(ABSENT, |found| settled_stamp(&found, settled));
        for place in places {
            self.folders[*place].1 = stamp(&self.folders[*place].0);
        }
        let on_disk = |(path, _): &(String, u64)| paths::on_disk(&root.join(path)).into_owned();
        let known: BTreeSet<PathBuf> = self.folders.iter().map(on_disk).collect();
        let starts: Vec<PathBuf> = places.iter().map(|place| on_disk(&self.folders[*place])).collect();
        let top = root.to_path_buf();
        let is_entered = move |folder: &Path| !known.contains(folder) && !is_apart(&top, folder);
        let (folders, mut found) = files::below(root, &starts, is_entered);
        self.folders.extend(folders.into_iter().map(|path| (path.clone(), stamp(&path))));
        found.retain(|path| self.place_of(path).is_err());
        found
    }

    /// Hashes these rows again, and keeps their texts. Says whether any row is not as it was.
    fn rehash(&mut self, project: &Project, places: &[usize], settled: Duration) -> bool {
        let root = &project.root;
        let batches: Vec<&[usize]> = places.chunks(BATCH / 8).collect();
        let read_all =
            |batch: &&[usize]| -> Vec<_> { batch.iter().map(|at| read(root, &self.rows[*at].path, settled)).collect() };
        let read: Vec<(Row, Vec<BlobId>)> = parallel::map(&batches, read_all).concat();
        let differs = |(place, (row, _)): &(&usize, &(Row, Vec<BlobId>))| self.rows[**place].hash != row.hash;
        let changed: Vec<(&usize, &(Row, Vec<BlobId>))> = places.iter().zip(&read).filter(differs).collect();
        let ids: Vec<BlobId> = changed.iter().flat_map(|(_, (_, ids))| ids.iter().copied()).collect();
        let folders: BTreeSet<PathBuf> =
            changed.iter().filter_map(|(_, (row, _))| Some(root.join(&*row.path).parent()?.into())).collect();
        let in_git = texts::in_index(&checkouts_around(&folders), &ids);

        let (mut is_news, mut copied) = (false, 0);
        for (place, (new, ids)) in places.iter().zip(&read) {
            let row = &mut self.rows[*place];
            is_news |= (row.stamp, row.hash) != (new.stamp, new.hash);
            row.stamp = new.stamp;
            if row.hash == new.hash {
                continue;
            }
            row.leave(root);
            self.journal.push((self.mark.generation, row.path.to_string(), row.hash));
            (row.hash, row.blob) = (new.hash, ids.iter().copied().find(|id| in_git.contains(id)));
            if row.blob.is_none()
                && !ids.is_empty()
                && copied < texts::MOST_BYTES
                && let Ok(bytes) = std::fs::read(paths::on_disk(&root.join(&*row.path)))
                && texts::is_worth_a_copy(project, &row.path, &bytes)
            {
                texts::write(root, &super::sha256(&bytes), &bytes);
                copied += bytes.len() as u64;
            }
        }
        // Small copies wait for the end of the turn.
        if copied > texts::MOST_BYTES / 128 {
            self.trim_texts(root);
        }
        is_news
    }
}

impl Row<'_> {
    /// Its content is no longer on the disk, and may yet be asked for.
    fn leave(&self, root: &Path) {
        if let Some((hash, blob)) = self.hash.zip(self.blob) {
            texts::point(root, &in_hex(&hash), &blob);
        }
    }
}

/// The stamp of a path at which there is nothing.
const ABSENT: u64 = 1;

fn metadata(root: &Path, path: &str) -> Option<Metadata> {
    paths::on_disk(&root.join(path)).symlink_metadata().ok()
}

fn modified(found: &Metadata) -> Duration {
    found.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or_default()
}

fn stamp(found: &Metadata) -> u64 {
    let [inode, changed, nanoseconds] = platform::rewrite_mark(found);
    xxh3_64(
        [found.len() as i64, modified(found).as_nanos() as i64, inode, changed, nanoseconds]
            .map(i64::to_le_bytes)
            .as_flattened(),
    )
}

fn settled_stamp(found: &Metadata, settled: Duration) -> u64 {
    if modified(found) < settled { stamp(found) } else { UNSETTLED }
}

/// The places of the items whose stamps are not those on the disk.
fn moved<T: Sync>(root: &Path, items: &[T], known: impl Fn(&T) -> (&str, u64) + Sync) -> Vec<usize> {
    let in_batch = |start: &usize| -> Vec<usize> {
        let has_moved = |place: &usize| {
            let (path, known) = known(&items[*place]);
            metadata(root, path).map_or(ABSENT, |found| stamp(&found)) != known
        };
        (*start..items.len().min(start + BATCH)).filter(has_moved).collect()
    };
    parallel::map(&Vec::from_iter((0..items.len()).step_by(BATCH)), in_batch).concat()
}

/// A file's row as it is now, and the ids that git may know it by.
fn read(root: &Path, path: &str, settled: Duration) -> (Row<'static>, Vec<BlobId>) {
    let mut row = Row { path: path.to_owned().into(), stamp: ABSENT, hash: None, blob: None };
    let Some(found) = metadata(root, path) else { return (row, Vec::new()) };
    let (file, mut ids) = (paths::on_disk(&root.join(path)).into_owned(), Vec::new());
    let bytes = if found.is_symlink() {
        std::fs::read_link(file).ok().map(|target| target.into_os_string().into_encoded_bytes())
    } else if !found.is_file() {
        None
    } else if found.len() > MAX_FILE_BYTES {
        Some(format!("{} {:?}", found.len(), modified(&found)).into_bytes())
    } else {
        std::fs::read(file).ok().inspect(|bytes| ids = texts::blob_ids(bytes))
    };
    (row.stamp, row.hash) = (settled_stamp(&found, settled), bytes.map(|bytes| Sha256::digest(bytes).0));
    (row, ids)
}

/// The project's files, those of submodules too.
fn listed(root: &Path) -> Vec<String> {
    let (mut found, mut pending) = (Vec::new(), files::list(root));
    while let Some(path) = pending.pop() {
        let file = paths::on_disk(&root.join(&path)).into_owned();
        if !file.symlink_metadata().is_ok_and(|found| found.is_dir()) {
            found.push(path);
        } else if Checkout::at(&file).is_some() && !is_apart(root, &file) {
            pending
                .extend(files::list(&file).into_iter().map(|inner| format!("{}/{inner}", path.trim_end_matches('/'))));
        }
    }
    found
}

/// Whether a folder is a checkout that lies in the project and is no part of it, as `.claude/worktrees/a` does.
fn is_apart(root: &Path, folder: &Path) -> bool {
    let is_hidden = || paths::relative_to(root, folder).is_some_and(|path| path.starts_with('.'));
    Checkout::at(folder).is_some_and(|inner| inner.is_linked() || is_hidden())
}

fn checkouts_around(folders: &BTreeSet<PathBuf>) -> Vec<Checkout> {
    let above: BTreeSet<&Path> = folders.iter().flat_map(|folder| folder.ancestors()).collect();
    above.into_iter().filter_map(Checkout::at).collect()
}

fn in_hex(hash: &Hash) -> String {
    let mut digits = vec![0; 2 * hash.len()];
    hex::encode_to_slice(hash, &mut digits).expect("there are two digits for each byte");
    String::from_utf8(digits).expect("digits are text")
}

/// Writes an array of bytes in one piece. Byte by byte, that is most of the time that loading takes.
mod packed {
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer, const N: usize>(bytes: &Option<[u8; N]>, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_bytes(bytes.as_ref().map_or(&[], |bytes| bytes))
    }

    pub fn deserialize<'d, D: Deserializer<'d>, const N: usize>(from: D) -> Result<Option<[u8; N]>, D::Error> {
        Ok(<&[u8]>::deserialize(from)?.try_into().ok())
    }
}
