//! The standard library, from the typeshed stubs that `build.rs` embeds.
//!
//! A stub's path holds the Python version that it is read for, since its facts depend on that.

use std::path::{Path, PathBuf};

use crate::lang::BUNDLED;
use crate::table::{Table, unpacked};

/// Each is compressed by itself, since a run reads few of them.
static STUBS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/typeshed-stubs.deflate"));
const INDEX: Table = Table::lines(include_str!(concat!(env!("OUT_DIR"), "/typeshed-index.txt")));
const NAMES: Table = Table::lines(include_str!(concat!(env!("OUT_DIR"), "/typeshed-names.txt")));

/// The minor version of Python 3. With none, a name of any version exists.
pub type Version = Option<u8>;

pub fn folder(version: Version) -> PathBuf {
    Path::new(BUNDLED).join(version.map_or_else(|| "python".to_owned(), |minor| format!("python3.{minor}")))
}

/// The version and the path within typeshed, for a bundled path.
pub fn split(path: &Path) -> Option<(Version, String)> {
    let inside = crate::project::relative_to(Path::new(BUNDLED), path)?;
    let (folder, rest) = inside.split_once('/').unwrap_or((&inside, ""));
    Some((folder.strip_prefix("python3.").and_then(|minor| minor.parse().ok()), rest.to_owned()))
}

pub fn text(path: &str) -> Option<&'static str> {
    let (start, end) = INDEX.get(path)?.split_once(' ')?;
    STUBS.get(start.parse().ok()?..end.parse().ok()?).map(unpacked)
}

pub fn has_file(path: &str) -> bool {
    INDEX.has(path)
}

pub fn paths_below(folder: &str) -> impl Iterator<Item = &'static str> {
    INDEX.starting_with(folder).map(|(path, _)| path)
}

pub fn defines(name: &str) -> bool {
    NAMES.has(name)
}

/// Whether a top-level module ships with this version, by typeshed's `VERSIONS`.
pub fn ships(module: &str, version: Version) -> bool {
    let Some(minor) = version else { return true };
    let range = text("VERSIONS").and_then(|versions| {
        let start = memchr::memmem::find(versions.as_bytes(), format!("\n{module}: ").as_bytes())?;
        versions[start + module.len() + 3..].split_whitespace().next()?.split_once('-')
    });
    let bound = |version: &str| version.strip_prefix("3.")?.parse::<u8>().ok();
    range.is_none_or(|(first, last)| {
        bound(first).is_none_or(|first| first <= minor) && bound(last).is_none_or(|last| minor <= last)
    })
}
