//! What guard remembers between events, out of the reach of `git clean` and of other users.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use xxhash_rust::xxh3::xxh3_64;

use super::open_plain;
use crate::project::state;
use crate::run::platform;

/// Below `.guard/`, for where the user's state folder cannot be written, as in a client's sandbox.
pub(super) const FALLBACK: &str = "state";
pub const CHECKOUTS: &str = "checkouts";
/// A checksum and a length.
const HEADER_BYTES: usize = 16;

/// Where `subfolder` may be, the user's state folder first.
pub fn folders(root: &Path, subfolder: &str) -> impl Iterator<Item = PathBuf> {
    let bases = state::user_state().into_iter().chain([root.join(state::FOLDER).join(FALLBACK)]);
    bases.map(move |base| base.join(subfolder))
}

/// What `write` gives in the first place where it works.
pub fn write_in<T>(root: &Path, subfolder: &str, write: impl Fn(&Path) -> io::Result<T>) -> io::Result<T> {
    let below = |base: PathBuf| {
        let folder = base.join(subfolder);
        platform::private_folder().create(&folder)?;
        write(&folder)
    };
    let in_home = state::user_state().ok_or(io::ErrorKind::NotFound.into()).and_then(below);
    in_home.or_else(|_| below(state::prepare(root, &format!("{FALLBACK}/{subfolder}")).map(|_| fallback(root))?))
}

fn fallback(root: &Path) -> PathBuf {
    root.join(state::FOLDER).join(FALLBACK)
}

/// The subfolder for what is kept of one checkout.
pub fn of_checkout(root: &Path) -> String {
    format!("{CHECKOUTS}/{:.32}", super::sha256(root.as_os_str().as_encoded_bytes()))
}

/// Removes the files and folders in `subfolder` that nothing has written to for so long.
pub fn forget_idle(root: &Path, subfolder: &str, age: Duration) {
    let is_idle = |path: &Path| {
        let modified = path.symlink_metadata().and_then(|found| found.modified());
        modified.is_ok_and(|time| time.elapsed().is_ok_and(|elapsed| elapsed > age))
    };
    let inside = |folder: &Path| folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    for path in folders(root, subfolder).take(1).flat_map(|folder| inside(&folder)) {
        if is_idle(&path) && inside(&path).all(|inner| is_idle(&inner)) {
            // What stays is tried again next time.
            let _ = if path.is_dir() { std::fs::remove_dir_all(path) } else { std::fs::remove_file(path) };
        }
    }
}

/// A file that is locked while it is open, so that parallel tool calls take turns.
pub struct Locked {
    file: File,
    bytes: Vec<u8>,
}

impl Locked {
    pub fn open(root: &Path, subfolder: &str, name: &str) -> io::Result<Self> {
        let open =
            |folder: &Path| open_plain(platform::plain_file().read(true).write(true).create(true), &folder.join(name));
        let file = write_in(root, subfolder, open)?;
        file.lock()?;
        Self::read(file)
    }

    /// For a reader, which neither makes the file nor waits for it.
    pub fn peek(path: &Path) -> io::Result<Self> {
        Self::read(open_plain(platform::plain_file().read(true), path)?)
    }

    fn read(mut file: File) -> io::Result<Self> {
        let mut bytes = Vec::with_capacity(file.metadata()?.len().min(super::MOST_STATE_BYTES) as usize + 1);
        (&mut file).take(super::MOST_STATE_BYTES).read_to_end(&mut bytes)?;
        Ok(Self { file, bytes })
    }

    /// None for a new file, and for one that is torn or damaged.
    pub fn content(&self) -> Option<&[u8]> {
        let number = |at: usize| Some(u64::from_le_bytes(*self.bytes.get(at..)?.first_chunk()?));
        let content = self.bytes.get(HEADER_BYTES..)?.get(..usize::try_from(number(8)?).ok()?)?;
        (xxh3_64(content) == number(0)?).then_some(content)
    }

    /// In place: a rename would lose the lock, and truncating costs a flush on some file systems.
    pub fn save(&self, content: &[u8]) -> io::Result<()> {
        let mut file = &self.file;
        file.rewind()?;
        file.write_all(&[xxh3_64(content), content.len() as u64].map(u64::to_le_bytes).concat())?;
        file.write_all(content)
    }
}
