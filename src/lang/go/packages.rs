//! The files of a package, and which of them define a name.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::lang::facts::{Doubt, Excuse, Name, ScopeId};
use crate::lang::notes::Topic;
use crate::lang::{BUNDLED, File, Files, LookupScopes};
use crate::project::Lang;

/// Sources that a build step turns into Go files beside them.
const TEMPLATES: [&str; 6] = ["templ", "proto", "y", "qtpl", "rl", "peg"];

pub struct Listing {
    pub sources: Vec<PathBuf>,
    /// A template has no Go file made from it.
    pub awaits_generation: bool,
}

pub fn listing(folder: &Path, files: &dyn Files) -> Arc<Listing> {
    files.remember(&folder.to_string_lossy(), || {
        if folder.starts_with(BUNDLED) {
            return Listing { sources: vec![folder.into()], awaits_generation: false };
        }
        let (sources, others): (Vec<_>, Vec<_>) =
            files.tree().entries(folder).into_iter().partition(|path| path.extension().is_some_and(|end| end == "go"));
        let stem = |path: &Path| path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let mut templates =
            others.iter().filter(|path| TEMPLATES.iter().any(|end| path.extension() == Some(end.as_ref())));
        let awaits_generation =
            templates.any(|template| !sources.iter().any(|source| stem(source).starts_with(&stem(template))));
        Listing { sources, awaits_generation }
    })
}

pub fn is_test(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().ends_with(b"_test.go")
}

pub fn package_of(file: &File) -> &str {
    file.facts.noted(Topic::Package).next().unwrap_or_default()
}

pub fn is_ignored(file: &File) -> bool {
    file.facts.has_note(Topic::Ignored)
}

/// The files of one package, for all platforms and build tags at once.
#[derive(Default)]
pub struct Package {
    pub name: Name,
    paths: Vec<PathBuf>,
    /// Positions in `paths`, by the names and by the methods that those files define.
    names: FxHashMap<Name, Vec<usize>>,
    methods: FxHashMap<Name, Vec<usize>>,
    doubt: Option<Doubt>,
}

impl Package {
    /// The package that an import of `folder` gives.
    pub fn imported(folder: &Path, with_tests: bool, files: &dyn Files) -> Arc<Self> {
        let chosen = files.remember(&folder.to_string_lossy(), || {
            let listing = listing(folder, files);
            let sources =
                listing.sources.iter().filter(|path| !is_test(path)).filter_map(|path| files.load(path, Lang::Go));
            let mut names = sources.filter(|file| !is_ignored(file)).map(package_of);
            ImportedName(names.find(|name| !matches!(*name, "" | "main" | "documentation")).unwrap_or("main").into())
        });
        Self::named(folder, &chosen.0, with_tests, false, files)
    }

    pub fn around(file: &File, files: &dyn Files) -> Arc<Self> {
        let folder = if file.path.starts_with(BUNDLED) { &file.path } else { file.folder() };
        Self::named(folder, package_of(file), is_test(&file.path), is_ignored(file), files)
    }

    /// With no `name`, as for a snippet that has no package clause, all of the folder's packages count.
    fn named(folder: &Path, name: &str, with_tests: bool, with_ignored: bool, files: &dyn Files) -> Arc<Self> {
        files.remember(&format!("{} {name} {with_tests} {with_ignored}", folder.display()), || {
            let listing = listing(folder, files);
            let doubt = listing.awaits_generation.then_some(Doubt::Warn(Excuse::Generated));
            let mut package = Self { name: name.into(), doubt, ..Self::default() };
            for path in listing.sources.iter().filter(|path| with_tests || !is_test(path)) {
                match files.load(path, Lang::Go) {
                    Some(file) if !name.is_empty() && package_of(file) != name => {}
                    Some(file) if is_ignored(file) && !with_ignored => {}
                    Some(file) => package.add(file),
                    None => package.doubt = Some(Doubt::UNREAD),
                }
            }
            package
        })
    }

    fn add(&mut self, file: &File) {
        let (facts, position) = (&file.facts, self.paths.len());
        self.paths.push(file.path.clone());
        self.doubt = self.doubt.max(facts[ScopeId::FILE].doubt);
        let list = |table: &mut FxHashMap<Name, Vec<usize>>, scope: ScopeId| {
            for &def in &facts[scope].defs {
                let positions = table.entry(facts[def].name.clone()).or_default();
                positions.extend((positions.last() != Some(&position)).then_some(position));
            }
        };
        list(&mut self.names, ScopeId::FILE);
        facts.extensions.iter().for_each(|extension| list(&mut self.methods, extension.body));
    }

    pub fn doubt(&self) -> Option<Doubt> {
        self.doubt
    }

    pub fn reach<'i>(&self, name: Option<&str>, files: &'i dyn Files) -> LookupScopes<'i> {
        let scopes = self.holding(&self.names, name, files).into_iter().map(File::top).collect();
        LookupScopes { scopes, doubt: self.doubt, ..LookupScopes::default() }
    }

    pub fn with_method<'i>(&self, name: Option<&str>, files: &'i dyn Files) -> Vec<&'i File> {
        self.holding(&self.methods, name, files)
    }

    fn holding<'i>(
        &self,
        table: &FxHashMap<Name, Vec<usize>>,
        name: Option<&str>,
        files: &'i dyn Files,
    ) -> Vec<&'i File> {
        let load = |path: &PathBuf| files.load(path, Lang::Go);
        match name {
            Some(name) => table.get(name).into_iter().flatten().filter_map(|&at| load(&self.paths[at])).collect(),
            None => self.paths.iter().filter_map(load).collect(),
        }
    }
}

struct ImportedName(Name);
