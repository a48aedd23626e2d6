//! What in a project shows that a package is real, or is meant.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::ecosystem::Ecosystem;
use crate::project::{Project, Tree, environment, relative_to};

type Names = Rc<FxHashSet<String>>;

pub struct Evidence<'p> {
    project: &'p Project,
    tree: &'p Tree,
    names_by_file: RefCell<FxHashMap<PathBuf, Names>>,
    files_by_folder: RefCell<FxHashMap<PathBuf, Rc<[PathBuf]>>>,
}

impl<'p> Evidence<'p> {
    pub fn new(project: &'p Project, tree: &'p Tree) -> Self {
        Self { project, tree, names_by_file: RefCell::default(), files_by_folder: RefCell::default() }
    }

    /// Whether `known_packages` has a name. A trailing `*` matches any ending.
    pub fn is_listed(&self, ecosystem: Ecosystem, name: &str) -> bool {
        let name = ecosystem.normal(name);
        self.project.config.known_packages.iter().map(|known| ecosystem.normal(known)).any(|known| {
            match known.strip_suffix('*') {
                Some(prefix) => name.starts_with(prefix),
                None => ecosystem.prefixes(&name).any(|name| name == known),
            }
        })
    }

    /// The folders from that of `path` up to the root of the checkout, which may lie above the project's.
    fn folders(&self, path: &str) -> Vec<PathBuf> {
        let root = &self.project.root;
        let top = self.tree.top();
        root.join(path)
            .ancestors()
            .skip(1)
            .take_while(|folder| folder.starts_with(top))
            .map(Path::to_path_buf)
            .collect()
    }

    fn files_above(&self, path: &str, is_wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
        let mut by_folder = self.files_by_folder.borrow_mut();
        let mut found = Vec::new();
        for folder in self.folders(path) {
            let list = || [self.tree.entries(&folder), self.tree.entries(&folder.join("requirements"))].concat().into();
            let files = by_folder.entry(folder.clone()).or_insert_with(list);
            found.extend(
                files.iter().filter(|file| relative_to(&folder, file).is_some_and(|name| is_wanted(&name))).cloned(),
            );
        }
        found
    }

    /// Every word of a file that could be the name of a package.
    fn names_in(&self, ecosystem: Ecosystem, file: &Path) -> Names {
        let read = || {
            let text = self.tree.read(file).unwrap_or_default();
            let words = text
                .split(|c: char| !c.is_ascii_alphanumeric() && !"-_./@".contains(c))
                .filter(|word| !word.is_empty());
            let names = words.map(|word| word.rsplit("node_modules/").next().unwrap_or(word).trim_start_matches('/'));
            Rc::new(names.map(|name| ecosystem.normal(super::manifests::without_version(name))).collect())
        };
        self.names_by_file.borrow_mut().entry(file.to_path_buf()).or_insert_with(read).clone()
    }

    pub fn has_manifest(&self, ecosystem: Ecosystem, path: &str) -> bool {
        !self.files_above(path, |name| ecosystem.declares_in(name)).is_empty()
    }

    /// Whether a manifest or a lock file above `path` names a package that gives this import.
    pub fn declares_import(&self, ecosystem: Ecosystem, path: &str, import: &str) -> bool {
        let (manifests, locks) = (self.files_above(path, |name| ecosystem.declares_in(name)), || {
            self.files_above(path, |name| ecosystem.is_lock_file(name))
        });
        manifests.iter().any(|file| self.provides(ecosystem, file, import))
            || locks().iter().any(|file| self.provides(ecosystem, file, import))
    }

    pub fn provides(&self, ecosystem: Ecosystem, file: &Path, import: &str) -> bool {
        let (names, import_name) = (self.names_in(ecosystem, file), ecosystem.normal(import));
        // Python projects are often named as their module with a word before or after it.
        let is_variant = |name: &String| {
            let affixes = name.strip_suffix(&import_name).map(|lead| lead.ends_with('-') || lead == "py");
            affixes == Some(true)
                || name
                    .strip_prefix(&import_name)
                    .is_some_and(|rest| rest.starts_with('-') || matches!(rest, "2" | "3" | "4" | "py"))
        };
        ecosystem.providers(import).iter().any(|provider| ecosystem.prefixes(provider).any(|name| names.contains(name)))
            || names.contains(&format!("@types/{import_name}"))
            || ecosystem.aliased_by(import).is_some_and(|package| names.contains(package))
            || (ecosystem == Ecosystem::Python && names.iter().any(is_variant))
    }

    /// Whether a package that the file at `path` asks for is listed, well known, locked or installed.
    pub fn knows(&self, ecosystem: Ecosystem, path: &str, name: &str) -> bool {
        let is_locked = || {
            self.files_above(path, |file| ecosystem.is_lock_file(file))
                .iter()
                .any(|file| self.names_in(ecosystem, file).contains(&ecosystem.normal(name)))
        };
        self.is_listed(ecosystem, name)
            || ecosystem.is_well_known(name)
            || self.is_installed(ecosystem, path, name)
            || is_locked()
    }

    fn is_installed(&self, ecosystem: Ecosystem, path: &str, name: &str) -> bool {
        let folders = self.folders(path);
        match ecosystem {
            Ecosystem::Npm => folders.iter().any(|folder| folder.join("node_modules").join(name).is_dir()),
            Ecosystem::Cargo | Ecosystem::Go => folders.iter().any(|folder| folder.join("vendor").join(name).is_dir()),
            Ecosystem::Python => {
                let active = ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(environment::path);
                let prefixes = folders
                    .iter()
                    .flat_map(|folder| [".venv", "venv", "env"].map(|name| folder.join(name)))
                    .chain(active);
                let libraries = prefixes
                    .flat_map(|prefix| [self.tree.entries(&prefix.join("lib")), vec![prefix.join("Lib")]].concat());
                libraries.flat_map(|library| self.tree.entries(&library.join("site-packages"))).any(|entry| {
                    let record =
                        entry.file_name().and_then(|name| name.to_str()).filter(|name| name.ends_with("-info"));
                    record
                        .and_then(|record| record.split('-').next())
                        .is_some_and(|project| ecosystem.normal(project) == ecosystem.normal(name))
                })
            }
        }
    }
}
