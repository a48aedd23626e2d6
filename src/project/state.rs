//! Where guard keeps what it writes, and how it writes it.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;

use super::environment;

pub const FOLDER: &str = ".guard";

/// `.guard/<subfolder>` at the root, made if need be. It ignores itself in git.
///
/// A link is refused: the branch under review could point it at any folder of the user's.
pub fn prepare(root: &Path, subfolder: &str) -> io::Result<PathBuf> {
    let mut folder = root.to_path_buf();
    for part in [FOLDER].into_iter().chain(subfolder.split('/')).filter(|part| !part.is_empty()) {
        folder.push(part);
        match folder.symlink_metadata() {
            Ok(found) if found.is_dir() => {}
            Ok(_) => return Err(io::Error::other(format!("{} is a link or a file, not a folder", folder.display()))),
            Err(_) => std::fs::create_dir_all(&folder)?,
        }
    }
    let ignore = root.join(FOLDER).join(".gitignore");
    if ignore.symlink_metadata().is_err() {
        write_atomically(&ignore, b"*\n")?;
    }
    Ok(folder)
}

/// The user's cache folder for guard, which need not exist yet.
pub fn user_cache() -> Option<PathBuf> {
    let default = || Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("guard"));
    environment::path("GUARD_CACHE_DIR").or_else(default)
}

/// The user's state folder for guard, which need not exist yet.
pub fn user_state() -> Option<PathBuf> {
    let folders = etcetera::choose_base_strategy().ok()?;
    Some(folders.state_dir().unwrap_or_else(|| folders.cache_dir()).join("guard"))
}

/// As `write_atomically`, for a file that only its owner may read.
pub fn write_privately(path: &Path, content: &[u8]) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
    file.write_all(content)?;
    file.persist(path).map(drop).map_err(|failure| failure.error)
}

/// Readers see the old content or the new, never a part. An existing file keeps its permissions.
pub fn write_atomically(path: &Path, content: &[u8]) -> io::Result<()> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // Opened like any new file, so that the user's umask decides who may read it.
    let mut file = tempfile::Builder::new().make_in(folder, |name| std::fs::File::create_new(name))?;
    file.write_all(content)?;
    if let Ok(old) = path.metadata() {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.persist(path).map(drop).map_err(|failure| failure.error)
}
