//! All that a file includes, at any remove.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use bit_set::BitSet;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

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

/// Where the `#include` lines of one file lead.
#[derive(Default)]
struct Includes {
    own: Vec<PathBuf>,
    system: Vec<String>,
    unread: Vec<String>,
}

impl Includes {
    fn of(file: &File, files: &dyn Files) -> Self {
        let (mut includes, search) = (Self::default(), SearchPath::of(files));
        let forced = search.forced.iter().map(String::as_str).filter(|_| !is_header(&file.path));
        file.facts.noted(Topic::Includes).chain(forced).for_each(|written| includes.add(written, file, &search, files));
        includes
    }

    fn add(&mut self, written: &str, from: &File, search: &SearchPath, files: &dyn Files) {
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
        self.own.extend(found);
    }
}

/// For each word, the numbers of the files that have it.
type Holders = FxHashMap<Name, Vec<usize>>;

fn hold<'w>(holders: &mut Holders, words: impl Iterator<Item = &'w str>, number: usize) {
    for word in words {
        let numbers = holders.entry(word.into()).or_default();
        numbers.extend((numbers.last() != Some(&number)).then_some(number));
    }
}

/// For each file, the words that it has. They are numbered, so that a closure gathers them without hashing.
#[derive(Default)]
struct Lists {
    words: IndexSet<Name, FxBuildHasher>,
    by_file: Vec<Vec<usize>>,
}

impl Lists {
    fn set<'w>(&mut self, file: usize, words: impl Iterator<Item = &'w str>) {
        self.by_file.resize(self.by_file.len().max(file + 1), Vec::new());
        self.by_file[file].extend(words.map(|word| self.words.insert_full(word.into()).0));
    }

    fn of(&self, files: &BitSet) -> Vec<String> {
        let numbers: BitSet = files.iter().filter_map(|file| self.by_file.get(file)).flatten().copied().collect();
        let mut words: Vec<String> = numbers.iter().map(|number| self.words[number].to_string()).collect();
        words.sort();
        words
    }
}

/// The files that any closure holds, numbered, since thousands of closures may walk the same headers.
#[derive(Default)]
struct Graph {
    paths: IndexSet<PathBuf, FxBuildHasher>,
    /// What each file includes, once it has been read.
    edges: Vec<Option<Vec<usize>>>,
    names: Holders,
    macro_words: Holders,
    namespaces: Holders,
    pasted: Lists,
    system: Lists,
    unread: Lists,
}

fn with_graph<T>(files: &dyn Files, work: impl FnOnce(&mut Graph) -> T) -> T {
    work(&mut files.remember("", Mutex::<Graph>::default).lock().unwrap_or_else(PoisonError::into_inner))
}

impl Graph {
    fn number(&mut self, path: &Path) -> usize {
        let (number, _) = self.paths.insert_full(path.into());
        self.edges.resize(self.paths.len(), None);
        number
    }

    fn add(&mut self, number: usize, file: Option<&File>, includes: Includes) {
        // Another thread may have read it meanwhile.
        if self.edges[number].is_some() {
            return;
        }
        self.edges[number] = Some(includes.own.iter().map(|path| self.number(path)).collect());
        self.system.set(number, includes.system.iter().map(String::as_str));
        self.unread.set(number, includes.unread.iter().map(String::as_str));
        let Some(File { facts, .. }) = file else { return };
        let names = facts.def_ids().filter(|id| !facts.is_local(*id)).map(|id| facts[id].name.as_str());
        hold(&mut self.names, names.chain(facts.noted(Topic::Forward)), number);
        hold(&mut self.macro_words, facts.dynamic_members.iter().map(Name::as_str), number);
        self.pasted.set(number, facts.noted(Topic::Pastes));
        hold(&mut self.namespaces, facts.noted(Topic::Package).flat_map(prefixes), number);
    }

    /// Adds all that `pending` leads to. Stops at a file that must be read first, and gives it.
    fn walk(&self, pending: &mut Vec<usize>, reached: &mut BitSet) -> Option<(usize, PathBuf)> {
        while let Some(&number) = pending.last() {
            let Some(edges) = &self.edges[number] else { return Some((number, self.paths[number].clone())) };
            pending.pop();
            pending.extend(edges.iter().filter(|next| reached.insert(**next)));
        }
        None
    }
}

#[derive(Default)]
pub struct Closure {
    /// By their numbers in the `Graph`. The file itself is among them.
    members: BitSet,
    /// The headers among them that the system has.
    pub system: Vec<String>,
    /// Those that are neither the system's nor the project's.
    pub unread: Vec<String>,
    /// The words that its macros paste to others.
    pasted: Vec<String>,
}

impl Closure {
    pub fn of(file: &File, files: &dyn Files) -> Arc<Self> {
        files.remember(&file.path.to_string_lossy(), || {
            let mut pending = vec![with_graph(files, |graph| graph.number(&file.path))];
            let mut closure = Self { members: pending.iter().copied().collect(), ..Self::default() };
            // Files are read outside the lock, so that other threads go on.
            while let Some((number, path)) = with_graph(files, |graph| graph.walk(&mut pending, &mut closure.members)) {
                let header = load(&path, files);
                let unreadable = || Includes { unread: vec![path.display().to_string()], ..Includes::default() };
                let includes = header.map_or_else(unreadable, |header| Includes::of(header, files));
                with_graph(files, |graph| graph.add(number, header, includes));
            }
            [closure.system, closure.unread, closure.pasted] = with_graph(files, |graph| {
                [&graph.system, &graph.unread, &graph.pasted].map(|it| it.of(&closure.members))
            });
            closure.unread.extend(SearchPath::of(files).is_unreadable.then(String::new));
            closure
        })
    }

    fn holders(&self, holders: &Holders, word: &str) -> impl Iterator<Item = usize> {
        holders.get(word).into_iter().flatten().copied().filter(|number| self.members.contains(*number))
    }

    fn has(&self, holders: &Holders, word: &str) -> bool {
        self.holders(holders, word).next().is_some()
    }

    /// Whether every header is the project's or a standard one. Another library's may differ from this machine's.
    pub fn is_whole(&self) -> bool {
        self.unread.is_empty() && self.system.iter().all(|name| WORDS.has(&format!("<{name}>")))
    }

    pub fn has_namespace(&self, namespace: &str, files: &dyn Files) -> bool {
        with_graph(files, |graph| self.has(&graph.namespaces, namespace))
    }

    pub fn files<'i>(&self, files: &'i dyn Files) -> Vec<&'i File> {
        load_all(with_graph(files, |graph| self.members.iter().map(|it| graph.paths[it].clone()).collect()), files)
    }

    /// Its files that define or declare a name outside their functions, in any scope.
    pub fn defining<'i>(&self, name: &str, files: &'i dyn Files) -> Vec<&'i File> {
        let paths = |graph: &mut Graph| self.holders(&graph.names, name).map(|it| graph.paths[it].clone()).collect();
        load_all(with_graph(files, paths), files)
    }

    /// Whether a macro writes the name, is given it or pastes a part of it, or a part that did not parse holds it.
    pub fn may_make_by_macro(&self, name: &str, files: &dyn Files) -> bool {
        let is_written = with_graph(files, |graph| {
            let has = |word: &str| self.has(&graph.macro_words, word);
            // `JOIN(cart, Size)`
            let mut halves = name.char_indices().skip(1).map(|(at, _)| name.split_at(at));
            has(name)
                || (self.pasted.iter().any(String::is_empty) && halves.any(|(left, right)| has(left) && has(right)))
        });
        is_written
            || self
                .pasted
                .iter()
                .any(|piece| piece.len() > 1 && (name.starts_with(&**piece) || name.ends_with(&**piece)))
            || SearchPath::of(files).macros.iter().any(|defined| defined == name)
    }
}

/// Sorted, since the files' numbers depend on which thread came first.
fn load_all(mut paths: Vec<PathBuf>, files: &dyn Files) -> Vec<&File> {
    paths.sort();
    paths.iter().filter_map(|path| load(path, files)).collect()
}
