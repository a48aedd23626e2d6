//! Fills a folder with a checkout's files. Installed packages are linked, and links to the project's own lead to the copy.

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};

use super::base::is_listed;
use crate::project::{Checkout, FileKind, Git, normalize, paths, text};
use crate::run::platform;

/// An ignored file or folder is copied up to this size, since tests may need what a build has made.
const MOST_IGNORED_BYTES: u64 = 256 << 20;
const MOST_IGNORED_FILES: usize = 5000;
/// A build folder with one of these records its own place, and would build the original.
const CACHE_MARKS: [&str; 3] = ["CACHEDIR.TAG", "CMakeCache.txt", "build.ninja"];
const PACKAGES: &str = "node_modules";

pub struct Mirror {
    pub from: PathBuf,
    pub to: PathBuf,
    /// The ignored files and folders that were too large.
    pub left_out: Vec<String>,
}

/// What git lists in one checkout, as absolute paths.
struct Listed {
    files: BTreeSet<PathBuf>,
    folders: BTreeSet<PathBuf>,
}

/// Whether a folder is a Python or conda environment, whose programs know their own place.
pub fn is_environment(folder: &Path) -> bool {
    folder.join("pyvenv.cfg").is_file() || folder.join("conda-meta").is_dir()
}

fn is_cache(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    is_listed(&name, "caches") || CACHE_MARKS.iter().any(|mark| path.join(mark).is_file())
}

/// Whether a tool owns a folder, and knows by itself what in it is out of date.
pub fn is_kept_by_tools(folder: &Path) -> bool {
    folder.ends_with(".git") || folder.ends_with(PACKAGES) || is_cache(folder) || is_environment(folder)
}

impl Mirror {
    pub fn new(from: PathBuf, to: PathBuf) -> Self {
        Self { from, to, left_out: Vec::new() }
    }

    /// Gives the copies of the files that git lists.
    pub fn fill(&mut self) -> Result<Vec<PathBuf>> {
        let mut copied = Vec::new();
        self.checkout(&self.from.clone(), &mut copied)?;
        self.link_neighbours(&copied)?;
        Ok(copied.iter().map(|file| self.counterpart(file)).collect())
    }

    fn counterpart(&self, original: &Path) -> PathBuf {
        original.strip_prefix(&self.from).map_or_else(|_| original.into(), |inside| self.to.join(inside))
    }

    fn checkout(&mut self, top: &Path, copied: &mut Vec<PathBuf>) -> Result<()> {
        let git = Git::around(top).with_context(|| format!("{} is no checkout", top.display()))?;
        let files: BTreeSet<PathBuf> =
            git.files()?.iter().map(|path| paths::on_disk(&top.join(path)).into_owned()).collect();
        let folders: BTreeSet<&Path> = files.iter().flat_map(|file| file.ancestors().skip(1)).collect();
        let folders = folders.into_iter().map(Path::to_path_buf).collect();
        self.folder(top, &Listed { files, folders }, copied)?;
        Ok(borrow_history(&git.checkout, &self.counterpart(top).join(".git"))?)
    }

    fn folder(&mut self, folder: &Path, listed: &Listed, copied: &mut Vec<PathBuf>) -> Result<()> {
        fs::create_dir_all(self.counterpart(folder))?;
        for entry in fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))? {
            let (kind, path) = entry.and_then(|entry| Ok((entry.file_type()?, entry.path())))?;
            let (name, copy) = (path.file_name().unwrap_or_default().to_string_lossy(), self.counterpart(&path));
            match () {
                () if name == ".git" || name == crate::project::state::FOLDER => {}
                () if name == PACKAGES && path.is_dir() => self.packages(&path, &copy)?,
                () if kind.is_dir() && is_environment(&path) => platform::make_link(&path, &copy)?,
                () if kind.is_dir() && name == "__pycache__" => {}
                () if kind.is_dir() && listed.folders.contains(&path) => self.folder(&path, listed, copied)?,
                () if !listed.files.contains(&path) => self.ignored(&path, &name)?,
                () if kind.is_dir() => match Checkout::at(&path) {
                    // An agent's worktree is no part of the project.
                    Some(inner) if inner.is_linked() => {}
                    Some(_) => self.checkout(&path, copied)?,
                    None => fs::create_dir(copy)?,
                },
                () => {
                    self.copy_entry(&path, &copy).with_context(|| format!("cannot copy {}", path.display()))?;
                    copied.push(path);
                }
            }
        }
        Ok(())
    }

    fn ignored(&mut self, path: &Path, name: &str) -> Result<()> {
        if is_cache(path) || Checkout::at(path).is_some_and(|inner| inner.is_linked()) {
            return Ok(());
        }
        let walk = ignore::WalkBuilder::new(path).standard_filters(false).build().flatten();
        let entries: Vec<ignore::DirEntry> =
            if path.is_symlink() { Vec::new() } else { walk.take(MOST_IGNORED_FILES + 1).collect() };
        let bytes: u64 = entries.iter().filter_map(|entry| entry.metadata().ok()).map(|found| found.len()).sum();
        if entries.len() > MOST_IGNORED_FILES || bytes > MOST_IGNORED_BYTES {
            match is_listed(name, "dependencies") {
                true => platform::make_link(path, &self.counterpart(path))?,
                false => self.left_out.extend(paths::relative_to(&self.from, path)),
            }
            return Ok(());
        }
        // A server's socket or a database's private files may lie here. A test that needs them will say so.
        let _ = path.is_symlink().then(|| self.copy_entry(path, &self.counterpart(path)));
        for entry in entries.iter().filter(|entry| !entry.path().iter().any(|part| part == "__pycache__")) {
            let (original, copy) = (entry.path(), self.counterpart(entry.path()));
            let _ = match entry.file_type().is_some_and(|kind| kind.is_dir()) {
                true => fs::create_dir_all(copy),
                false => self.copy_product(original, &copy),
            };
        }
        Ok(())
    }

    /// Each installed package is a link to the original, so that tools can add their caches beside them.
    fn packages(&self, folder: &Path, copy: &Path) -> io::Result<()> {
        fs::create_dir_all(copy)?;
        let is_programs = folder.ends_with(".bin");
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let (kind, path, name) = (entry.file_type()?, entry.path(), entry.file_name());
            let (spelt, copy) = (name.to_string_lossy(), copy.join(&name));
            match () {
                () if is_listed(&spelt, "caches") => {}
                () if kind.is_dir() && (spelt.starts_with('@') || spelt == ".bin") => self.packages(&path, &copy)?,
                () if kind.is_dir() => platform::make_link(&path, &copy)?,
                () if kind.is_symlink() && !is_programs => {
                    let Ok(real) = dunce::canonicalize(&path) else { continue };
                    let is_member =
                        real.strip_prefix(&self.from).is_ok_and(|it| it.iter().all(|part| part != PACKAGES));
                    platform::make_link(&if is_member { self.counterpart(&real) } else { real }, &copy)?;
                }
                () => self.copy_entry(&path, &copy)?,
            }
        }
        Ok(())
    }

    /// A file or a link. A file's time is now, so that no build takes an earlier copy's products for its own.
    pub fn copy_entry(&self, original: &Path, copy: &Path) -> io::Result<()> {
        let found = original.symlink_metadata()?;
        if found.is_symlink() {
            self.link(original, &fs::read_link(original)?, copy)
        } else if found.is_file() {
            io::copy(&mut fs::File::open(original)?, &mut fs::File::create_new(copy)?)?;
            fs::set_permissions(copy, found.permissions())
        } else {
            Ok(())
        }
    }

    /// An ignored file. It is as old as can be, so that whatever was built is built again.
    pub fn copy_product(&self, original: &Path, copy: &Path) -> io::Result<()> {
        self.copy_entry(original, copy)?;
        platform::plain_file().read(true).open(copy)?.set_modified(SystemTime::UNIX_EPOCH)
    }

    /// Makes `copy` lead where a link at `original` with this target would, but into the copy for the checkout.
    pub fn link(&self, original: &Path, target: &Path, copy: &Path) -> io::Result<()> {
        let destination = normalize(&original.with_file_name(target));
        match target.is_relative() && destination.starts_with(&self.from) {
            true => platform::make_link(target, copy),
            false => platform::make_link(&self.counterpart(&destination), copy),
        }
    }

    /// The folders beside the checkout that a manifest names, as in `path = "../shared"`.
    fn link_neighbours(&self, files: &[PathBuf]) -> io::Result<()> {
        let (Some(from), Some(to)) = (self.from.parent(), self.to.parent()) else { return Ok(()) };
        let steers =
            |file: &&PathBuf| FileKind::of(&file.file_name().unwrap_or_default().to_string_lossy()).steers_imports();
        for manifest in files.iter().filter(steers).filter_map(|file| text::read(file).ok()) {
            for rest in manifest.split("../").skip(1) {
                let name = rest.split(|c: char| c.is_whitespace() || "/\"'),<".contains(c)).next().unwrap_or_default();
                if !name.is_empty() && from.join(name).is_dir() && to.join(name).symlink_metadata().is_err() {
                    platform::make_link(&from.join(name), &to.join(name))?;
                }
            }
        }
        Ok(())
    }
}

/// A `.git` that reads the checkout's objects and writes none of them. Builds ask it for versions and lists of files.
fn borrow_history(checkout: &Checkout, copy: &Path) -> io::Result<()> {
    let common = checkout.common_dir();
    ["objects/info", "refs", "info"].iter().try_for_each(|folder| fs::create_dir_all(copy.join(folder)))?;
    fs::write(copy.join("objects/info/alternates"), common.join("objects").as_os_str().as_encoded_bytes())?;
    let refs = ignore::WalkBuilder::new(common.join("refs")).standard_filters(false).build().flatten();
    let shared = ["packed-refs", "shallow", "info/exclude"].map(|name| common.join(name));
    let files = refs.map(ignore::DirEntry::into_path).chain(shared).map(|file| (&common, file));
    let own = ["HEAD", "index"].map(|name| (&checkout.git_dir, checkout.git_dir.join(name)));
    for (folder, file) in files.chain(own).filter(|(_, file)| file.is_file()) {
        let place = copy.join(file.strip_prefix(folder).map_err(io::Error::other)?);
        fs::create_dir_all(place.parent().unwrap_or(copy))?;
        fs::copy(file, place)?;
    }
    Ok(())
}
