//! Facts by file, for one moment of the project. Files are lowered when first asked for.

mod cache;
mod words;

use std::any::TypeId;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use elsa::sync::FrozenMap;

use crate::lang::facts::{Facts, Name};
use crate::lang::{BUNDLED, File, Files, Shared, Source, stubs};
use crate::project::text::identifiers;
use crate::project::{Change, FileKind, Lang, Project, Text, Tree, relative_to};
use crate::report::{FileOutcome, LeftOut};
use cache::Cache;
use rustc_hash::FxHashSet;
use words::Words;

struct Loaded {
    file: File,
    /// Kept for project files that were lowered in this run, so that findings quote the very text that was judged.
    text: Option<Text>,
}

type Slot = OnceLock<Result<Loaded, FileOutcome>>;

pub struct Index<'p> {
    project: &'p Project,
    tree: Tree,
    cache: Cache,
    loaded: FrozenMap<(PathBuf, Lang), Box<Slot>>,
    remembered: FrozenMap<(TypeId, String), Box<OnceLock<Shared>>>,
    paths: OnceLock<Vec<String>>,
    words: OnceLock<Words>,
    words_of_data: OnceLock<Words>,
    caches_project_files: bool,
    /// The change that led to this moment, if it is being judged.
    change: Option<&'p Change>,
    /// Its paths, and the words that its files had before it.
    earlier: OnceLock<(FxHashSet<Name>, FxHashSet<Name>)>,
}

impl<'p> Index<'p> {
    /// For judging a few files: those that they lean on are kept in the cache.
    pub fn new(project: &'p Project, tree: Tree) -> Self {
        Self {
            project,
            tree,
            cache: Cache::new(&project.root),
            loaded: FrozenMap::new(),
            remembered: FrozenMap::new(),
            paths: OnceLock::new(),
            words: OnceLock::new(),
            words_of_data: OnceLock::new(),
            caches_project_files: true,
            change: None,
            earlier: OnceLock::new(),
        }
    }

    /// For judging most of the project, where lowering a file costs less than storing it.
    pub fn for_sweep(project: &'p Project, tree: Tree) -> Self {
        Self { caches_project_files: false, ..Self::new(project, tree) }
    }

    pub fn after(self, change: &'p Change) -> Self {
        Self { change: Some(change), ..self }
    }

    pub fn project(&self) -> &Project {
        self.project
    }

    /// Frees the facts read so far, so that a large project fits in memory batch by batch.
    pub fn release(&mut self) {
        self.loaded = FrozenMap::new();
    }

    /// The facts of a file, or why there are none.
    pub fn try_load(&self, path: &Path, lang: Lang) -> Result<&File, &FileOutcome> {
        match self.slot(path, lang).get_or_init(|| self.lower(path, lang)) {
            Ok(loaded) => Ok(&loaded.file),
            Err(reason) => Err(reason),
        }
    }

    /// The language of a project file, by its suffix or its `#!` line.
    pub fn lang_of(&self, path: &str) -> Option<Lang> {
        let by_text = || Lang::of_file(path, &self.tree.read(&self.tree.root().join(path)).ok()?);
        Lang::of_path(path).or_else(|| Lang::may_be_source(path).then(by_text)?)
    }

    /// Whether a file is a large bundle, which costs much to read and takes nothing from the project's other files.
    pub fn is_bundle(&self, path: &str) -> bool {
        const LARGE: u64 = 200_000;
        let file = self.tree.root().join(path);
        let by_text =
            || self.tree.read(&file).is_ok_and(|text| self.project.left_out(path, &text) == Some(LeftOut::Bundle));
        file.metadata().is_ok_and(|found| found.len() > LARGE)
            && *<dyn Files>::remember(self, &format!("is a bundle: {path}"), by_text)
    }

    /// A file's path as reports give it.
    pub fn shown_path(&self, file: &File) -> String {
        relative_to(self.tree.root(), &file.path).unwrap_or_else(|| file.path.display().to_string())
    }

    /// As `paths_mentioning`, for the files that are neither source code nor documents.
    pub fn data_mentioning(&self, word: &str) -> Vec<&str> {
        self.words_of_data.get_or_init(|| Words::of_data(&self.tree, self.paths(), &self.cache)).mentioning(word)
    }

    fn words(&self) -> &Words {
        self.words.get_or_init(|| Words::of_sources(&self.tree, self.paths(), &self.cache))
    }

    fn slot(&self, path: &Path, lang: Lang) -> &Slot {
        let key = (path.to_path_buf(), lang);
        self.loaded.get(&key).unwrap_or_else(|| self.loaded.insert(key, Box::default()))
    }

    fn lower(&self, path: &Path, lang: Lang) -> Result<Loaded, FileOutcome> {
        let language = lang.language();
        let is_replaced = self.tree.is_replaced(path);
        let is_library = !is_replaced
            && relative_to(self.tree.root(), path).is_none_or(|inside| FileKind::of(&inside).is_installed());
        let loaded = |facts: Facts, text| Loaded { file: File { path: path.into(), lang, is_library, facts }, text };
        let is_cached = !is_replaced && (is_library || self.caches_project_files);
        let entry = is_cached.then(|| self.cache.facts_entry(path, lang, is_library)).flatten();
        if let Some(facts) = entry.as_ref().and_then(cache::Entry::read) {
            return Ok(loaded(facts, None));
        }
        let text = self.read_code(path, lang)?;
        let facts = match stubs::is_stub(path) {
            true => stubs::extract(&text, language.policy()),
            false => language.extract(&Source { path, text: &text, is_library })?,
        };
        if let Some(entry) = entry {
            entry.write(&facts);
        }
        Ok(loaded(facts, (!is_library).then_some(text)))
    }

    fn read_code(&self, path: &Path, lang: Lang) -> Result<Text, FileOutcome> {
        let language = lang.language();
        if let Some(inside) = relative_to(Path::new(BUNDLED), path) {
            return language.bundled(&inside).map(Text::from).ok_or_else(|| FileOutcome::refused("not bundled"));
        }
        if let Some((library, stub)) = stubs::library_of(path) {
            let text = language.decompiled(library, stub, self);
            return text.map(Text::from).ok_or_else(|| FileOutcome::refused("not in its library"));
        }
        let text = self.tree.read(path).map_err(FileOutcome::refused)?;
        Ok(language.code_of(path, text)?)
    }
}

impl Files for Index<'_> {
    fn tree(&self) -> &Tree {
        &self.tree
    }

    fn load(&self, path: &Path, lang: Lang) -> Option<&File> {
        self.try_load(path, lang).ok()
    }

    fn text(&self, file: &File) -> Option<Text> {
        let kept = self.slot(&file.path, file.lang).get().and_then(|loaded| loaded.as_ref().ok()?.text.clone());
        kept.or_else(|| self.read_code(&file.path, file.lang).ok())
    }

    fn paths(&self) -> &[String] {
        self.paths.get_or_init(|| self.tree.files())
    }

    fn paths_mentioning(&self, word: &str) -> Vec<&str> {
        self.words().mentioning(word)
    }

    fn paths_declaring(&self, key: &str, lang: Lang) -> Vec<&str> {
        self.words().declaring(key, lang)
    }

    fn each_mentioning(&self, word: &str, lang: Lang) -> Box<dyn Iterator<Item = &File> + '_> {
        let in_language = self.paths_mentioning(word).into_iter().filter(move |path| self.lang_of(path) == Some(lang));
        Box::new(in_language.filter_map(move |path| self.load(&self.tree.root().join(path), lang)))
    }

    fn is_new_in(&self, path: &str, word: &str) -> bool {
        let Some(change) = self.change else { return false };
        let (paths, words) = self.earlier.get_or_init(|| {
            let texts = change.files.iter().filter_map(|file| file.before.as_deref());
            (
                change.files.iter().map(|file| Name::from(&file.path)).collect(),
                texts.flat_map(identifiers).map(Name::from).collect(),
            )
        });
        paths.contains(path) && identifiers(word).any(|part| !words.contains(part))
    }

    fn digest(&self, folder: &Path, make: &dyn Fn() -> Option<Vec<u64>>) -> Option<Vec<u64>> {
        let entry = self.cache.digest_entry(folder);
        entry.as_ref().and_then(cache::Entry::read).unwrap_or_else(|| {
            let digest = make();
            entry.inspect(|entry| entry.write(&digest));
            digest
        })
    }

    fn stored(
        &self,
        topic: &str,
        is_current: &dyn Fn(&[String]) -> bool,
        make: &dyn Fn() -> Vec<String>,
    ) -> Vec<String> {
        let entry = self.cache.project_entry(topic);
        entry.as_ref().and_then(cache::Entry::read::<Vec<String>>).filter(|known| is_current(known)).unwrap_or_else(
            || {
                let made = make();
                entry.inspect(|entry| entry.write(&made));
                made
            },
        )
    }

    fn remember_any(&self, key: (TypeId, String), make: &mut dyn FnMut() -> Shared) -> Shared {
        let slot = self.remembered.get(&key).unwrap_or_else(|| self.remembered.insert(key, Box::default()));
        Arc::clone(slot.get_or_init(make))
    }
}
