//! A throwaway copy of a checkout, which can show other content in place of some files.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;

use super::mirror::{self, Mirror};
use crate::project::{Git, Lang, Project, environment, paths};
use crate::report::text::listed;
use crate::run::platform;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Content {
    File(Vec<u8>),
    Link(String),
    Absent,
}

/// By path from the root.
pub type Edits = BTreeMap<String, Content>;

/// A file's length and time. None if it is not there.
type Stamp = Option<(u64, SystemTime)>;

pub struct WorkingCopy {
    _scratch: tempfile::TempDir,
    mirror: Mirror,
    /// The copy of the project's root.
    pub root: PathBuf,
    /// The checkout's top as the user's shell spells it, if that is through a link.
    alias: Option<PathBuf>,
    /// Each file as guard last wrote it, so that one which a test has written shows.
    stamps: BTreeMap<PathBuf, Stamp>,
    shown: BTreeMap<PathBuf, Content>,
    folders: BTreeSet<PathBuf>,
    /// The ignored files that a build has made, by their names less all suffixes.
    products: BTreeMap<String, Vec<PathBuf>>,
    pub notes: Vec<String>,
}

impl WorkingCopy {
    pub fn of(project: &Project, git: &Git) -> Result<Self> {
        let scratch = tempfile::Builder::new().prefix("guard-prove-").tempdir()?;
        // Ignored files are copied too, and may hold secrets.
        let private = dunce::canonicalize(scratch.path())?.join("copy");
        platform::private_folder().create(&private)?;
        let from = git.checkout.top.clone();
        let to = private.join(from.file_name().unwrap_or("project".as_ref()));
        let root = to.join(project.root.strip_prefix(&from)?);
        let mut mirror = Mirror::new(from, to);
        let listed_files: BTreeSet<PathBuf> = mirror.fill()?.into_iter().collect();
        let (folders, others) = entries(&mirror.to);
        let mut products: BTreeMap<String, Vec<PathBuf>> = BTreeMap::new();
        for file in others.iter().filter(|file| !listed_files.contains(*file) && !file.is_symlink()) {
            products.entry(stem(file)).or_default().push(file.clone());
        }
        let stamps = listed_files.into_iter().chain(others).map(|file| (file.clone(), stamp(&file))).collect();
        let shell_folder = environment::path("PWD").unwrap_or_default();
        let is_top = |folder: &&Path| dunce::canonicalize(folder).is_ok_and(|real| real == mirror.from);
        let alias = shell_folder.ancestors().find(is_top).filter(|top| *top != mirror.from).map(Path::to_path_buf);
        let too_large = (!mirror.left_out.is_empty()).then(|| listed(&mirror.left_out));
        let notes = too_large
            .map(|names| format!("the copy lacks {names}: ignored by git, and too large"))
            .into_iter()
            .collect();
        Ok(Self { _scratch: scratch, mirror, root, alias, stamps, shown: BTreeMap::new(), folders, products, notes })
    }

    /// Text in which each absolute path into the checkout leads into the copy.
    pub fn redirected(&self, text: &str) -> String {
        let tops = [&self.mirror.from].into_iter().chain(&self.alias);
        tops.fold(text.to_owned(), |text, top| replace_folder(&text, top, &self.mirror.to))
    }

    pub fn restored(&self, text: &str) -> String {
        replace_folder(text, &self.mirror.to, &self.mirror.from)
    }

    /// Makes the copy the project again, but for these edits. What is right already is left, to spare a build.
    pub fn show(&mut self, edits: &Edits) -> Result<()> {
        let place = |path: &String| paths::on_disk(&self.root.join(path)).into_owned();
        let mut wanted: BTreeMap<PathBuf, Content> = edits.iter().map(|(path, it)| (place(path), it.clone())).collect();
        // No build removes `dist/tax.js` when `src/tax.ts` is gone.
        let is_source =
            |(path, content): &(&String, &Content)| **content == Content::Absent && Lang::of_path(path).is_some();
        let stems: BTreeSet<String> = edits.iter().filter(is_source).map(|(path, _)| stem(Path::new(path))).collect();
        let is_sole = |name: &&String| {
            let sources = self.stamps.keys().filter(|file| stem(file) == **name && !wanted.contains_key(*file));
            sources.count() == self.products[*name].len()
        };
        let orphans = stems.iter().filter(|name| self.products.contains_key(*name)).filter(is_sole);
        let orphans: Vec<PathBuf> = orphans.flat_map(|name| self.products[name].clone()).collect();
        wanted.extend(orphans.into_iter().map(|file| (file, Content::Absent)));
        self.remove_leftovers()?;
        for file in wanted.keys() {
            self.stamps.entry(file.clone()).or_default();
        }
        let is_outdated =
            |(file, known): &(&PathBuf, &Stamp)| self.shown.get(*file) != wanted.get(*file) || stamp(file) != **known;
        let outdated: Vec<PathBuf> = self.stamps.iter().filter(is_outdated).map(|(file, _)| file.clone()).collect();
        // All go first, since a file may take the place of a folder.
        let executables: Vec<Option<fs::Permissions>> =
            outdated.iter().map(|file| self.remove(file)).collect::<Result<_>>()?;
        for (file, permissions) in outdated.into_iter().zip(executables) {
            self.write(&file, wanted.get(&file), permissions)?;
            self.stamps.insert(file.clone(), stamp(&file));
        }
        self.shown = wanted;
        Ok(())
    }

    /// A link in the copy may lead to the user's own files.
    fn is_behind_link(&self, file: &Path) -> bool {
        file.ancestors().skip(1).take_while(|folder| folder.starts_with(&self.mirror.to)).any(Path::is_symlink)
    }

    /// Gives the permissions that a plain file had. A folder left empty goes too: Python would import it.
    fn remove(&self, file: &Path) -> Result<Option<fs::Permissions>> {
        let Some(found) = file.symlink_metadata().ok().filter(|it| !it.is_dir() && !self.is_behind_link(file)) else {
            return Ok(None);
        };
        fs::remove_file(file)?;
        let above =
            file.ancestors().skip(1).take_while(|folder| folder.starts_with(&self.root) && *folder != self.root);
        above.take_while(|folder| fs::remove_dir(folder).is_ok()).for_each(drop);
        Ok(found.is_file().then(|| found.permissions()))
    }

    /// With no `content`, the project's own.
    fn write(&self, file: &Path, content: Option<&Content>, permissions: Option<fs::Permissions>) -> Result<()> {
        let original = self.mirror.from.join(file.strip_prefix(&self.mirror.to)?);
        let is_there = original.symlink_metadata().is_ok_and(|found| !found.is_dir());
        if content.map_or(!is_there, |content| *content == Content::Absent) {
            return Ok(());
        }
        anyhow::ensure!(!self.is_behind_link(file), "{} lies behind a link", original.display());
        fs::create_dir_all(file.parent().unwrap_or(file))?;
        match content {
            Some(Content::File(bytes)) => {
                io::Write::write_all(&mut fs::File::create_new(file)?, bytes)?;
                match permissions {
                    Some(permissions) => fs::set_permissions(file, permissions)?,
                    None if bytes.starts_with(b"#!") => platform::make_executable(file)?,
                    None => {}
                }
            }
            Some(Content::Link(target)) => self.mirror.link(&original, &paths::on_disk(Path::new(target)), file)?,
            _ if self.products.get(&stem(file)).is_some_and(|files| files.iter().any(|it| it == file)) => {
                self.mirror.copy_product(&original, file)?
            }
            _ => self.mirror.copy_entry(&original, file)?,
        }
        Ok(())
    }

    /// What one run leaves behind, such as a database or a build, must not decide the next.
    fn remove_leftovers(&self) -> io::Result<()> {
        let (folders, files) = entries(&self.mirror.to);
        files.iter().filter(|file| !self.stamps.contains_key(*file)).try_for_each(fs::remove_file)?;
        // One that is not empty holds a cache, or a file that is shown.
        folders.iter().rev().filter(|it| !self.folders.contains(*it)).for_each(|folder| drop(fs::remove_dir(folder)));
        Ok(())
    }
}

/// The folders, and the files and links, outside caches and installed packages. No link is followed.
fn entries(top: &Path) -> (BTreeSet<PathBuf>, BTreeSet<PathBuf>) {
    let is_folder = |entry: &ignore::DirEntry| entry.file_type().is_some_and(|kind| kind.is_dir());
    let is_own = move |entry: &ignore::DirEntry| !is_folder(entry) || !mirror::is_kept_by_tools(entry.path());
    let walk = ignore::WalkBuilder::new(top).standard_filters(false).filter_entry(is_own).build();
    let (folders, files): (Vec<_>, Vec<_>) = walk.flatten().partition(is_folder);
    let paths = |entries: Vec<ignore::DirEntry>| entries.into_iter().map(ignore::DirEntry::into_path).collect();
    (paths(folders), paths(files))
}

fn stem(file: &Path) -> String {
    file.file_name().unwrap_or_default().to_string_lossy().split('.').next().unwrap_or_default().to_owned()
}

fn stamp(file: &Path) -> Stamp {
    file.symlink_metadata().ok().filter(|found| !found.is_dir()).and_then(|it| Some((it.len(), it.modified().ok()?)))
}

/// `/work/app` is no part of `/work/app2` or of `/mnt/work/app`.
fn replace_folder(text: &str, from: &Path, to: &Path) -> String {
    let (from, to) = (from.to_string_lossy(), to.to_string_lossy());
    let is_of_name = |c: char| c.is_alphanumeric() || "_-.".contains(c);
    let (mut replaced, mut rest) = (String::new(), 0);
    for (at, found) in text.match_indices(&*from) {
        // `-I/work/app`
        let before = text[..at].rsplit(|c: char| !is_of_name(c)).next().unwrap_or_default();
        let is_option = before.starts_with('-') && before.len() == 2;
        if (before.is_empty() || is_option) && !text[at + found.len()..].starts_with(is_of_name) {
            replaced.extend([&text[rest..at], &*to]);
            rest = at + found.len();
        }
    }
    replaced + &text[rest..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_paths_into_the_folder_are_redirected() {
        let moved = |text| replace_folder(text, Path::new("/work/app"), Path::new("/t"));
        assert_eq!(moved("/work/app/src:/work/app --root=/work/app -I/work/app"), "/t/src:/t --root=/t -I/t");
        assert_eq!(moved("/work/app2 /mnt/work/app /work/app.git"), "/work/app2 /mnt/work/app /work/app.git");
    }
}
