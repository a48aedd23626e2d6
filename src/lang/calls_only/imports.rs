//! All that a file imports or includes, at any remove. Each import is followed once, however many files have it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};

use super::CallsOnly;
use crate::lang::facts::Name;
use crate::lang::notes::Topic;
use crate::lang::{File, Files};

/// What one import brings.
#[derive(Default)]
pub struct Closure {
    /// Positions in `Definers::paths`, sorted.
    files: Vec<usize>,
    /// The imports among them that are neither standard nor in the project.
    pub unread: Vec<Name>,
    /// The words that its macros paste to others.
    pub pasted: Vec<Name>,
}

/// The files that any closure holds, by the names that they define.
#[derive(Default)]
struct Definers {
    paths: Vec<PathBuf>,
    positions: FxHashMap<PathBuf, usize>,
    by_name: FxHashMap<Name, Vec<usize>>,
}

impl Definers {
    fn position_of(&mut self, file: &File) -> usize {
        if let Some(known) = self.positions.get(&file.path) {
            return *known;
        }
        let position = self.paths.len();
        self.paths.push(file.path.clone());
        self.positions.insert(file.path.clone(), position);
        for id in file.facts.def_ids().filter(|id| !file.facts.is_local(*id)) {
            let defining = self.by_name.entry(file.facts[id].name.clone()).or_default();
            defining.extend((defining.last() != Some(&position)).then_some(position));
        }
        position
    }
}

/// The name of the Dart package that a file is in.
fn package_around(file: &File, files: &dyn Files) -> Arc<String> {
    files.remember(&format!("pubspec above {}", file.folder().display()), || {
        let manifest = file.folder().ancestors().find_map(|above| files.tree().read(&above.join("pubspec.yaml")).ok());
        let name = manifest.as_deref().and_then(|text| text.lines().find_map(|line| line.strip_prefix("name:")));
        name.unwrap_or_default().trim().to_owned()
    })
}

/// `cart.dart` for `package:shop/cart.dart`, if `from` is in the package `shop`.
pub fn below_own_package<'i>(import: &'i str, from: &File, files: &dyn Files) -> Option<&'i str> {
    let (package, below) = import.strip_prefix("package:")?.split_once('/')?;
    (package == *package_around(from, files)).then_some(below)
}

impl CallsOnly {
    /// One closure for each import of a file that is not standard.
    pub fn imported(&self, from: &File, files: &dyn Files) -> Arc<Vec<Arc<Closure>>> {
        files.remember(&format!("{:?} {}", self.lang, from.path.display()), || {
            let closure =
                |ending: &str| files.remember(&format!("{:?} {ending}", self.lang), || self.follow(ending, files));
            self.endings(from, files).map(closure).collect()
        })
    }

    /// The imported files that define a name outside their functions, sorted.
    pub fn imported_definers(&self, name: &str, from: &File, files: &dyn Files) -> Vec<PathBuf> {
        let closures = self.imported(from, files);
        let is_imported = |position: &&usize| closures.iter().any(|it| it.files.binary_search(position).is_ok());
        let mut paths: Vec<PathBuf> = self.with_definers(files, |all| {
            all.by_name.get(name).into_iter().flatten().filter(is_imported).map(|at| all.paths[*at].clone()).collect()
        });
        paths.sort();
        paths
    }

    fn with_definers<T>(&self, files: &dyn Files, work: impl FnOnce(&mut Definers) -> T) -> T {
        let shared = files.remember(self.lang.name(), Mutex::<Definers>::default);
        work(&mut shared.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// How the paths of a file's imports must end, since the search path is not known.
    fn endings<'f>(&self, file: &'f File, files: &dyn Files) -> impl Iterator<Item = &'f str> {
        let is_standard = |import: &str| self.library.has(import) || self.library.has(&format!("<{import}>"));
        file.facts.noted(Topic::Includes).filter(move |import| !is_standard(import)).map(move |import| {
            let written = import.trim_matches(['<', '>']).rsplit("../").next().unwrap_or(import);
            below_own_package(written, file, files).unwrap_or(written)
        })
    }

    fn follow(&self, first: &str, files: &dyn Files) -> Closure {
        let (mut closure, mut pending, mut seen) = (Closure::default(), vec![first], FxHashSet::from_iter([first]));
        while let Some(ending) = pending.pop() {
            let mut paths = files.paths_named(ending.rsplit('/').next().unwrap_or(ending));
            paths.retain(|path| Path::new(path).ends_with(ending));
            let found: Vec<&File> =
                paths.iter().filter_map(|path| files.load(&files.tree().root().join(path), self.lang)).collect();
            closure.unread.extend((found.is_empty() || found.len() < paths.len()).then(|| ending.into()));
            for file in found {
                closure.files.push(self.with_definers(files, |all| all.position_of(file)));
                closure.pasted.extend(file.facts.noted(Topic::Pastes).map(Name::from));
                pending.extend(self.endings(file, files).filter(|ending| seen.insert(ending)));
            }
        }
        closure.files.sort_unstable();
        closure
    }
}
