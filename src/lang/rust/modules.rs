//! A crate's tree of modules: which file a `mod` item means, and which module a file is.

use std::path::{Path, PathBuf};

use super::MODULE;
use super::cargo::Package;
use crate::lang::facts::Node;
use crate::lang::{File, Files, Located, Module};
use crate::project::{Lang, normalize};

/// Files that declare each other are followed no further than this.
const DEEPEST: usize = 32;

/// A `mod name;` item, as the extractor wrote it down.
pub struct Declaration<'t> {
    name: &'t str,
    /// The folders of the modules that are written around it.
    inside: &'t str,
    /// From `path` attributes.
    paths: Vec<&'t str>,
}

impl<'t> Declaration<'t> {
    pub fn parse(import: &'t str) -> Option<Self> {
        let mut fields = import.strip_prefix(MODULE)?.strip_prefix('\t')?.split('\t');
        Some(Self { name: fields.next()?, inside: fields.next().unwrap_or_default(), paths: fields.collect() })
    }

    /// A crate's root, a `mod.rs` and a file named by a `path` have their modules beside them, and other files in a
    /// folder of their name. The likelier place is tried first.
    fn folders(&self, from: &Path) -> [PathBuf; 2] {
        let (beside, below) = (from.parent().unwrap_or(from).to_path_buf(), from.with_extension(""));
        let owns_folder = ["mod.rs", "lib.rs", "main.rs"].iter().any(|name| from.ends_with(name));
        (if owns_folder { [beside, below] } else { [below, beside] }).map(|folder| folder.join(self.inside))
    }

    fn files(&self, from: &Path, files: &dyn Files) -> Vec<PathBuf> {
        let folders = self.folders(from);
        let exists = |path: &PathBuf| files.tree().is_file(path);
        let usual = folders
            .iter()
            .flat_map(|folder| [folder.join(format!("{}.rs", self.name)), folder.join(self.name).join("mod.rs")]);
        let given = self.paths.iter().filter_map(|path| {
            let beside = from.parent().filter(|_| self.inside.is_empty());
            beside
                .into_iter()
                .chain(folders.iter().map(PathBuf::as_path))
                .map(|folder| normalize(&folder.join(path)))
                .find(exists)
        });
        given.chain(usual.map(|path| normalize(&path)).find(exists)).collect()
    }

    pub fn locate<'i>(&self, from: &File, files: &dyn Files) -> Located<'i> {
        let places = self.files(&from.path, files);
        if !places.is_empty() {
            return Located::Module(Module { lang: Lang::Rust, name: self.name.into(), places });
        }
        if !self.paths.is_empty() || ancestry(from, files).is_none() {
            return Located::Unknown;
        }
        if files.tree().is_in_absent_submodule(&self.folders(&from.path)[0].join(self.name)) {
            return Located::InAbsentSubmodule;
        }
        let beside = files.tree().entries(&self.folders(&from.path)[0]);
        let present = beside.iter().filter_map(|path| Some(path.file_stem()?.to_str()?.into())).collect();
        Located::Absent { missing: self.name.into(), present, doubt: None }
    }
}

/// Where a file is declared.
#[derive(Clone)]
pub struct Parent {
    pub path: PathBuf,
    /// The file's module, from that of the declaring file.
    pub name: String,
    pub is_direct: bool,
}

fn parent(file: &File, files: &dyn Files) -> Option<Parent> {
    let found = files.remember(&file.path.to_string_lossy(), || {
        let package = Package::around(&file.path, files);
        if package.library.as_ref() == Some(&file.path) || file.path.ends_with("src/main.rs") {
            return None;
        }
        let own = if file.path.ends_with("mod.rs") { file.folder() } else { &file.path };
        let (folder, stem) = (own.parent()?, own.file_stem()?.to_str()?);
        let declares = |other: &File| {
            let imports = other
                .facts
                .exprs
                .iter()
                .filter_map(|expr| if let Node::Module(import) = &expr.node { Some(import) } else { None });
            let mut declarations = imports.filter_map(|import| Declaration::parse(import));
            let may_be_ours =
                |found: &Declaration| other.path != file.path && (found.name == stem || !found.paths.is_empty());
            let found = declarations
                .find(|found| may_be_ours(found) && found.files(&other.path, files).contains(&file.path))?;
            let name = found
                .inside
                .split('/')
                .filter(|part| !part.is_empty())
                .chain([found.name])
                .collect::<Vec<_>>()
                .join("::");
            Some(Parent { path: other.path.clone(), name, is_direct: found.inside.is_empty() })
        };
        let usual = [folder.join("mod.rs"), folder.with_extension("rs"), folder.join("lib.rs"), folder.join("main.rs")];
        let mut near =
            usual.iter().filter(|path| files.tree().is_file(path)).filter_map(|path| files.load(path, Lang::Rust));
        let is_declared =
            |before: &str| before.ends_with(['"', '/']) || before.trim_end_matches("r#").trim_end().ends_with("mod");
        near.find_map(declares)
            .or_else(|| package.search(stem, "mod", is_declared, files).into_iter().find_map(declares))
    });
    Option::clone(&found)
}

/// The declarations from a file up to its crate's root, nearest first. None if no crate is known to hold it.
pub fn ancestry(file: &File, files: &dyn Files) -> Option<Vec<Parent>> {
    let (mut parents, mut last): (Vec<Parent>, _) = (Vec::new(), file);
    while let Some(next) = parent(last, files).filter(|_| parents.len() < DEEPEST) {
        last = files.load(&next.path, Lang::Rust)?;
        parents.push(next);
    }
    Package::around(&last.path, files).is_target(&last.path).then_some(parents)
}

pub fn root_of(file: &File, files: &dyn Files) -> Option<PathBuf> {
    Some(ancestry(file, files)?.pop().map_or_else(|| file.path.clone(), |root| root.path))
}

/// The module that is `steps` above the file's own.
pub fn above(file: &File, steps: usize, files: &dyn Files) -> Option<Module> {
    let mut last = file;
    for _ in 0..steps {
        last = files.load(&parent(last, files).filter(|parent| parent.is_direct)?.path, Lang::Rust)?;
    }
    let name = if steps == 0 { "self".into() } else { vec!["super"; steps].join("::") };
    Some(Module { lang: Lang::Rust, name: name.into(), places: vec![last.path.clone()] })
}
