//! The files and submodules that a receipt binds, and their digests.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read};

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use crate::project::git::Mode;
use crate::project::text::MAX_FILE_BYTES;
use crate::project::{Git, Project, files, paths, scope};
use crate::{audit, parallel};

#[derive(Default)]
pub struct Subjects {
    pub files: BTreeSet<String>,
    /// Each with the commit that it is at.
    pub submodules: BTreeMap<String, String>,
}

impl Subjects {
    /// All that differs from `base`, images and all; with no base, everything.
    pub fn changed(project: &Project, base: Option<&str>) -> Result<Self> {
        let mut paths = changed_paths(project, base)?;
        let mut subjects = Self::default();
        for (path, commit) in submodules(project)?.into_iter().filter(|(path, _)| paths.remove(path)) {
            // Work that is not committed there is bound file by file.
            if let Some(inner) = checked_out(project, &path) {
                let inside = Self::changed(&inner, Some(&commit))?;
                subjects.files.extend(inside.files.iter().map(|file| format!("{path}/{file}")));
                subjects.submodules.extend(inside.submodules.into_iter().map(|(it, at)| (format!("{path}/{it}"), at)));
            }
            subjects.submodules.insert(path, commit);
        }
        subjects.files.extend(paths.into_iter().filter(|path| !is_folder(project, path)));
        Ok(subjects)
    }

    /// As `changed`, for a receipt that binds no submodule.
    pub fn changed_files(project: &Project, base: Option<&str>) -> Result<Self> {
        let files = changed_paths(project, base)?.into_iter().filter(|path| !is_folder(project, path)).collect();
        Ok(Self { files, ..Self::default() })
    }
}

fn is_folder(project: &Project, path: &str) -> bool {
    paths::on_disk(&project.root.join(path)).symlink_metadata().is_ok_and(|found| found.is_dir())
}

fn changed_paths(project: &Project, base: Option<&str>) -> Result<BTreeSet<String>> {
    let Some((git, base)) = project.git().zip(base) else {
        return Ok(files::list(&project.root).into_iter().collect());
    };
    let commit =
        git.commit(base).with_context(|| format!("the receipt's base {base:.12} is not in this clone; fetch it"))?;
    Ok(scope::changed_on_disk(project, &git, &commit)?.into_iter().map(|file| file.path).collect())
}

fn checked_out(project: &Project, path: &str) -> Option<Project> {
    let folder = project.root.join(path);
    Git::around(&folder).filter(|inner| inner.checkout.top == folder).map(|_| Project::absent(&folder))
}

/// The commit that each submodule is at: its checkout's, or else the one that the index names.
fn submodules(project: &Project) -> Result<BTreeMap<String, String>> {
    let rows = project.git().map(|git| git.unusual_rows()).transpose()?.unwrap_or_default();
    let rows = rows.into_iter().filter(|row| row.stored.mode == Mode::Submodule);
    let head = |path: &str| checked_out(project, path)?.git()?.commit("HEAD");
    Ok(rows.map(|row| (row.path.clone(), head(&row.path).unwrap_or(row.stored.id))).collect())
}

/// The commit of the submodule at `path`, which may lie inside another.
pub fn submodule_commit(project: &Project, path: &str) -> Result<Option<String>> {
    for (own, commit) in submodules(project)? {
        match path.strip_prefix(&own).map(|rest| (rest.is_empty(), rest.strip_prefix('/'))) {
            Some((true, _)) => return Ok(Some(commit)),
            Some((_, Some(rest))) => {
                return checked_out(project, &own).map_or(Ok(None), |it| submodule_commit(&it, rest));
            }
            _ => {}
        }
    }
    Ok(None)
}

/// None for a file that is not there. A link's digest is that of its target's name, as in git.
pub fn hash_all(project: &Project, paths: &BTreeSet<String>) -> Result<BTreeMap<String, Option<String>>> {
    let hash = |path: &str| -> io::Result<Option<String>> {
        let file = paths::on_disk(&project.root.join(path)).into_owned();
        match file.symlink_metadata() {
            Ok(found) if found.is_symlink() => {
                Ok(Some(audit::sha256(std::fs::read_link(file)?.as_os_str().as_encoded_bytes())))
            }
            Ok(found) if found.is_file() => {
                let (mut file, mut hasher, mut chunk) = (std::fs::File::open(file)?, Sha256::new(), vec![0; 64 << 10]);
                while let count @ 1.. = file.read(&mut chunk)? {
                    hasher.update(&chunk[..count]);
                }
                Ok(Some(hex::encode(hasher.finalize())))
            }
            _ => Ok(None),
        }
    };
    let entry = |path: &&String| Ok(((*path).clone(), hash(path).with_context(|| format!("cannot read {path}"))?));
    parallel::map(&paths.iter().collect::<Vec<_>>(), entry).into_iter().collect()
}

/// Whether a text file would have this digest in a checkout with another setting for line ends.
pub fn differs_in_line_ends(project: &Project, path: &str, digest: &str) -> bool {
    let file = paths::on_disk(&project.root.join(path)).into_owned();
    let is_small = file.symlink_metadata().is_ok_and(|found| found.is_file() && found.len() <= MAX_FILE_BYTES);
    let bytes = is_small.then(|| std::fs::read(file).ok()).flatten().filter(|bytes| !bytes.contains(&0));
    let with_ends = |bytes: &[u8], end: &[u8]| {
        let mut hasher = Sha256::new();
        for line in bytes.split_inclusive(|byte| *byte == b'\n') {
            let content = line.strip_suffix(b"\r\n").or_else(|| line.strip_suffix(b"\n"));
            content.map_or([line, b""], |content| [content, end]).iter().for_each(|part| hasher.update(part));
        }
        hex::encode(hasher.finalize())
    };
    bytes.is_some_and(|bytes| with_ends(&bytes, b"\n") == digest || with_ends(&bytes, b"\r\n") == digest)
}
