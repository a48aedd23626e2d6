//! All that a file includes, at any remove.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};

use super::search_path::SearchPath;
use super::{WORDS, headers, is_header};
use crate::lang::facts::Name;
use crate::lang::notes::Topic;
use crate::lang::{File, Files};
use crate::project::{Lang, normalize};

/// A header is one file, whichever language includes it.
pub fn load<'i>(path: &Path, files: &'i dyn Files) -> Option<&'i File> {
    let by_suffix = path.to_str().and_then(Lang::of_path).filter(|lang| matches!(lang, Lang::C | Lang::Cpp));
    files.load(path, by_suffix.unwrap_or(Lang::C))
}

/// `a` and `a::b`.
pub fn prefixes(namespace: &str) -> impl Iterator<Item = &str> {
    namespace.match_indices("::").map(|(at, _)| &namespace[..at]).chain((!namespace.is_empty()).then_some(namespace))
}

/// What one file adds to a closure.
#[derive(Default)]
struct Unit {
    /// Its place in `Definers::paths`.
    position: usize,
    included: Vec<PathBuf>,
    system: Vec<String>,
    unread: Vec<String>,
    namespaces: Vec<Name>,
    pasted: Vec<Name>,
}

/// The files that any closure holds, by the names that they define or that their macros write.
#[derive(Default)]
struct Definers {
    paths: Vec<PathBuf>,
    by_name: FxHashMap<Name, Vec<usize>>,
    by_macro_word: FxHashMap<Name, Vec<usize>>,
}

fn with_definers<T>(files: &dyn Files, work: impl FnOnce(&mut Definers) -> T) -> T {
    work(&mut files.remember("", Mutex::<Definers>::default).lock().unwrap_or_else(PoisonError::into_inner))
}

impl Unit {
    fn of(path: &Path, files: &dyn Files) -> Arc<Self> {
        files.remember(&path.to_string_lossy(), || {
            let Some(file) = load(path, files) else {
                return Self { position: usize::MAX, unread: vec![path.display().to_string()], ..Self::default() };
            };
            let mut unit = Self { position: with_definers(files, |all| all.add(file)), ..Self::default() };
            unit.namespaces = file.facts.noted(Topic::Package).flat_map(prefixes).map(Name::from).collect();
            unit.pasted = file.facts.noted(Topic::Pastes).map(Name::from).collect();
            let search = SearchPath::of(files);
            let forced = search.forced.iter().map(String::as_str).filter(|_| !is_header(path));
            file.facts
                .noted(Topic::Includes)
                .chain(forced)
                .for_each(|written| unit.include(written, file, &search, files));
            unit
        })
    }

    fn include(&mut self, written: &str, from: &File, search: &SearchPath, files: &dyn Files) {
        let (name, tree) = (written.trim_matches(['<', '>', '"']), files.tree());
        let is_standard = WORDS.has(&format!("<{name}>"));
        let beside = (!written.starts_with('<')).then(|| from.folder());
        let folders = beside.into_iter().chain(search.own.iter().map(PathBuf::as_path).filter(|_| !is_standard));
        let mut found: Vec<PathBuf> =
            folders.map(|folder| normalize(&folder.join(name))).filter(|it| tree.is_file(it)).collect();
        if found.first().is_some_and(|first| beside.is_some_and(|folder| *first == normalize(&folder.join(name)))) {
            found.truncate(1);
        }
        // With no search path, any header whose path ends so may be the one, unless the build makes one of that name.
        let file_name = name.rsplit('/').next().unwrap_or(name);
        let is_made = || ["in", "cmake"].iter().any(|it| !files.paths_named(&format!("{file_name}.{it}")).is_empty());
        if found.is_empty() && !is_standard && !is_made() {
            let ending = name.rsplit("../").next().unwrap_or(name);
            let named = files.paths_named(file_name).into_iter();
            found.extend(named.filter(|path| Path::new(path).ends_with(ending)).map(|path| tree.root().join(path)));
        }
        let is_system = is_standard || ((found.is_empty() || beside.is_none()) && headers::find(name, files).is_some());
        match found.is_empty() {
            _ if is_system => self.system.push(name.into()),
            true => self.unread.push(name.into()),
            false => {}
        }
        self.included.extend(found);
    }
}

impl Definers {
    fn add(&mut self, file: &File) -> usize {
        let position = self.paths.len();
        self.paths.push(file.path.clone());
        let names = file.facts.def_ids().filter(|id| !file.facts.is_local(*id)).map(|id| file.facts[id].name.as_str());
        for name in names.chain(file.facts.noted(Topic::Forward)) {
            let defining = self.by_name.entry(name.into()).or_default();
            defining.extend((defining.last() != Some(&position)).then_some(position));
        }
        file.facts
            .dynamic_members
            .iter()
            .for_each(|word| self.by_macro_word.entry(word.clone()).or_default().push(position));
        position
    }
}

#[derive(Default)]
pub struct Closure {
    /// Places in `Definers::paths`, sorted. The file itself is among them.
    positions: Vec<usize>,
    /// The headers among them that the system has.
    pub system: Vec<String>,
    /// Those that are neither the system's nor the project's.
    pub unread: Vec<String>,
    namespaces: FxHashSet<Name>,
    /// The words that its macros paste to others.
    pasted: BTreeSet<Name>,
}

impl Closure {
    pub fn of(file: &File, files: &dyn Files) -> Arc<Self> {
        files.remember(&file.path.to_string_lossy(), || {
            let mut closure = Self::default();
            closure.unread.extend(SearchPath::of(files).is_unreadable.then(String::new));
            let (mut pending, mut seen) = (vec![file.path.clone()], FxHashSet::from_iter([file.path.clone()]));
            while let Some(path) = pending.pop() {
                let unit = Unit::of(&path, files);
                closure.positions.push(unit.position);
                closure.system.extend_from_slice(&unit.system);
                closure.unread.extend_from_slice(&unit.unread);
                closure.namespaces.extend(unit.namespaces.iter().cloned());
                closure.pasted.extend(unit.pasted.iter().cloned());
                pending.extend(unit.included.iter().filter(|path| seen.insert((*path).clone())).cloned());
            }
            closure.positions.sort_unstable();
            closure.system.sort();
            closure.system.dedup();
            closure
        })
    }

    /// Whether every header is the project's or a standard one. Another library's may differ from this machine's.
    pub fn is_whole(&self) -> bool {
        self.unread.is_empty() && self.system.iter().all(|name| WORDS.has(&format!("<{name}>")))
    }

    pub fn has_namespace(&self, namespace: &str) -> bool {
        self.namespaces.contains(namespace)
    }

    pub fn paths(&self, files: &dyn Files) -> Vec<PathBuf> {
        with_definers(files, |all| {
            self.positions.iter().filter_map(|position| all.paths.get(*position)).cloned().collect()
        })
    }

    /// Its files that define or declare a name outside their functions, in any scope.
    pub fn defining<'i>(&self, name: &str, files: &'i dyn Files) -> Vec<&'i File> {
        let mut paths: Vec<PathBuf> = with_definers(files, |all| {
            let held =
                all.by_name.get(name).into_iter().flatten().filter(|it| self.positions.binary_search(it).is_ok());
            held.map(|position| all.paths[*position].clone()).collect()
        });
        paths.sort();
        paths.iter().filter_map(|path| load(path, files)).collect()
    }

    /// Whether a macro writes the name, is given it or pastes a part of it, or a part that did not parse holds it.
    pub fn may_make_by_macro(&self, name: &str, files: &dyn Files) -> bool {
        let is_written = with_definers(files, |all| {
            let has = |word: &str| {
                all.by_macro_word.get(word).into_iter().flatten().any(|it| self.positions.binary_search(it).is_ok())
            };
            // `JOIN(cart, Size)`
            let mut halves = name.char_indices().skip(1).map(|(at, _)| name.split_at(at));
            has(name) || (self.pasted.contains("") && halves.any(|(left, right)| has(left) && has(right)))
        });
        is_written
            || self
                .pasted
                .iter()
                .any(|piece| piece.len() > 1 && (name.starts_with(&**piece) || name.ends_with(&**piece)))
            || SearchPath::of(files).macros.iter().any(|defined| defined == name)
    }
}
