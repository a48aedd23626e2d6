//! What a library has: its own file and parts, and what its imports export through `show` and `hide`.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::xxh3_64;

use super::packages::{Target, resolve};
use super::{PREFIXES, sdk};
use crate::lang::builder_typed::is_capitalised;
use crate::lang::facts::{Doubt, Namespaces, ScopeId};
use crate::lang::notes::Topic;
use crate::lang::{File, Files, LookupScopes, Module, ScopeRef};
use crate::project::Lang;

/// `dart:core` is imported into every library.
const CORE: &str = "core";
/// Stands, among a library's names, for all that it exports from what guard cannot read.
const ANY: &str = "*";

/// An import or an export, as the extractor wrote it down: its address, then each `show a b` or `hide c` after a tab.
#[derive(Clone, Copy)]
pub struct Directive<'t> {
    pub uri: &'t str,
    combinators: &'t str,
}

impl<'t> Directive<'t> {
    pub fn parse(text: &'t str) -> Self {
        let (uri, combinators) = text.split_once('\t').unwrap_or((text, ""));
        Self { uri, combinators }
    }

    fn lets_through(self, name: &str) -> bool {
        self.combinators.split('\t').all(|list| {
            let mut words = list.split(' ');
            let kind = words.next();
            kind == Some("") || (kind == Some("show")) == words.any(|word| word == name)
        })
    }

    /// An extension's name has a capital, and is seldom written again.
    fn may_show_extension(self, user: &File) -> bool {
        let Some(shown) = self.combinators.split('\t').find_map(|list| list.strip_prefix("show ")) else { return true };
        let is_used = |name: &str| user.facts.exprs.iter().filter(|expr| expr.name() == Some(name)).nth(1).is_some();
        shown.split(' ').any(|name| is_capitalised(name) && !is_used(name))
    }
}

fn load<'i>(path: &Path, files: &'i dyn Files) -> Option<&'i File> {
    files.load(path, Lang::Dart)
}

fn has(file: &File, name: &str, is_extension: bool) -> bool {
    file.facts
        .named(ScopeId::FILE, name)
        .iter()
        .any(|def| file.facts[*def].spaces.has(Namespaces::EXTENSION) == is_extension)
}

pub struct Library<'i> {
    /// None for a part that no library is known to hold.
    pub main: Option<&'i File>,
    /// It and its parts.
    files: Vec<&'i File>,
    pub has_unread_part: bool,
}

impl<'i> Library<'i> {
    pub fn around(file: &'i File, files: &'i dyn Files) -> Self {
        struct Paths(Option<PathBuf>, Vec<Option<PathBuf>>);
        let known = files.remember(&file.path.to_string_lossy(), || {
            let main = if file.facts.has_note(Topic::PartOf) { holder_of(file, files) } else { Some(file) };
            Paths(main.map(|main| main.path.clone()), main.into_iter().flat_map(|main| parts_of(main, files)).collect())
        });
        let main = known.0.as_ref().and_then(|path| load(path, files));
        let parts: Vec<Option<&File>> = known.1.iter().map(|path| load(path.as_ref()?, files)).collect();
        let has_unread_part = main.is_none() || parts.iter().any(Option::is_none);
        Self {
            main,
            files: [main.unwrap_or(file)].into_iter().chain(parts.into_iter().flatten()).collect(),
            has_unread_part,
        }
    }

    fn directives(&self, topic: Topic) -> impl Iterator<Item = (Directive<'i>, &'i File)> + use<'i> {
        self.main
            .into_iter()
            .flat_map(move |main| main.facts.noted(topic).map(move |text| (Directive::parse(text), main)))
    }

    /// Its own names hide those that it imports, and those hide the SDK's.
    pub fn defining(&self, name: &str, files: &'i dyn Files) -> Vec<ScopeRef<'i>> {
        let prefixes =
            self.main.filter(|main| !main.facts.named(PREFIXES, name).is_empty()).map(|main| main.scope(PREFIXES));
        let own: Vec<ScopeRef> =
            self.files.iter().filter(|file| has(file, name, false)).map(|file| file.top()).chain(prefixes).collect();
        if !own.is_empty() || name.starts_with('_') {
            return own;
        }
        let mut search = self.search_imports(name, files);
        search.in_sdk.extend(sdk::exported(CORE, name, files));
        // What guard cannot read may hide a name of the SDK other than `dart:core`'s, as Flutter's `Flow` does.
        let is_sure = !search.is_open || sdk::libraries_with(name).any(|library| library == CORE);
        let found = if search.found.is_empty() && is_sure { search.in_sdk } else { search.found };
        found.into_iter().map(File::top).collect()
    }

    fn search_imports(&self, name: &str, files: &'i dyn Files) -> Search<'i> {
        let mut search = Search::new(name, false, files);
        self.directives(Topic::Includes).for_each(|(directive, from)| search.follow(directive, from));
        search
    }

    pub fn may_have_unread(&self, name: &str, files: &'i dyn Files) -> bool {
        self.has_unread_part || (!name.starts_with('_') && self.search_imports(name, files).is_open)
    }

    /// An extension applies even if it is imported under a prefix.
    pub fn extending(&self, name: &str, files: &'i dyn Files) -> LookupScopes<'i> {
        let mut search = Search::new(name, true, files);
        let imports = self.directives(Topic::Includes).chain(self.directives(Topic::Prefixed));
        imports.filter(|_| !name.starts_with('_')).for_each(|(directive, from)| search.follow(directive, from));
        let all =
            self.files.iter().copied().chain(search.found).chain(search.in_sdk).chain(sdk::exported(CORE, name, files));
        LookupScopes {
            doubt: (search.is_open || self.has_unread_part).then_some(Doubt::UNREAD),
            ..LookupScopes::of(all.map(File::top))
        }
    }

    pub fn listed(&self, files: &'i dyn Files) -> LookupScopes<'i> {
        let imported = self.directives(Topic::Includes).filter_map(|(directive, from)| {
            match resolve(directive.uri, from, files) {
                Target::File(path) => load(&path, files),
                _ => None,
            }
        });
        let scopes = self.files.iter().copied().chain(imported).map(File::top);
        LookupScopes { known: sdk::names_in(CORE).map(Into::into).collect(), ..LookupScopes::of(scopes) }
    }
}

/// None for a part that is not there.
fn parts_of(main: &File, files: &dyn Files) -> Vec<Option<PathBuf>> {
    let path = |uri| if let Target::File(path) = resolve(uri, main, files) { Some(path) } else { None };
    main.facts.noted(Topic::Part).map(path).collect()
}

fn holder_of<'i>(part: &File, files: &'i dyn Files) -> Option<&'i File> {
    let written = part.facts.noted(Topic::PartOf).next()?;
    let candidates = match written.ends_with(".dart").then(|| resolve(written, part, files)) {
        Some(Target::File(path)) => load(&path, files).into_iter().collect(),
        // `part of shop.cart;` names the library, and not its file.
        _ => files.mentioning(part.path.file_stem()?.to_str()?, Lang::Dart),
    };
    candidates.into_iter().find(|main| parts_of(main, files).contains(&Some(part.path.clone())))
}

/// For one name, through exports.
struct Search<'i> {
    name: String,
    is_extension: bool,
    files: &'i dyn Files,
    seen: FxHashSet<PathBuf>,
    found: Vec<&'i File>,
    in_sdk: Vec<&'i File>,
    /// A library that guard cannot read may have it too.
    is_open: bool,
}

impl<'i> Search<'i> {
    fn new(name: &str, is_extension: bool, files: &'i dyn Files) -> Self {
        Self {
            name: name.into(),
            is_extension,
            files,
            seen: FxHashSet::default(),
            found: Vec::new(),
            in_sdk: Vec::new(),
            is_open: false,
        }
    }

    fn follow(&mut self, directive: Directive, from: &File) {
        // `show` names an extension, and not its members.
        if !self.is_extension && !directive.lets_through(&self.name) {
            return;
        }
        let target = self.files.remember(&format!("{} {}", from.folder().display(), directive.uri), || {
            resolve(directive.uri, from, self.files)
        });
        match &*target {
            Target::Sdk(library) => self.in_sdk.extend(sdk::exported(library, &self.name, self.files)),
            Target::File(path) => self.enter(path),
            _ => self.is_open |= !self.is_extension || directive.may_show_extension(from),
        }
    }

    fn enter(&mut self, path: &Path) {
        if !self.seen.insert(path.into()) {
            return;
        }
        let Some(file) = load(path, self.files) else { return self.is_open = true };
        // `material.dart` exports hundreds of files, and most names are in none of them.
        if let Some(names) = file.is_library.then(|| all_names(file, self.files))
            && !self.may_be_among(&names.0)
        {
            return;
        }
        let library = Library::around(file, self.files);
        self.is_open |= library.has_unread_part && !self.is_extension;
        self.found.extend(library.files.iter().filter(|file| has(file, &self.name, self.is_extension)));
        library.directives(Topic::Exports).for_each(|(directive, from)| self.follow(directive, from));
    }

    fn may_be_among(&self, hashes: &[u64]) -> bool {
        [self.name.as_str(), ANY].iter().any(|name| hashes.binary_search(&xxh3_64(name.as_bytes())).is_ok())
    }
}

struct Names(Vec<u64>);

/// The sorted hashes of all that an installed library may export.
fn all_names(main: &File, files: &dyn Files) -> std::sync::Arc<Names> {
    let gather = || {
        let (mut names, mut pending, mut seen) = (Vec::new(), vec![main.path.clone()], FxHashSet::default());
        while let Some(path) = pending.pop() {
            let Some(file) = seen.insert(path.clone()).then(|| load(&path, files)) else { continue };
            let library = file.map(|file| Library::around(file, files));
            names.extend(library.as_ref().is_none_or(|library| library.has_unread_part).then_some(ANY));
            for file in library.iter().flat_map(|library| &library.files) {
                names.extend(file.top().get().defs.iter().map(|def| file.facts[*def].name.as_str()));
            }
            for (directive, from) in library.iter().flat_map(|library| library.directives(Topic::Exports)) {
                match resolve(directive.uri, from, files) {
                    Target::File(path) => pending.push(path),
                    Target::Sdk(library) => names.extend(sdk::names_in(library).map(|name| name as &str)),
                    _ => names.push(ANY),
                }
            }
        }
        let mut hashes: Vec<u64> = names.into_iter().map(|name| xxh3_64(name.as_bytes())).collect();
        hashes.sort_unstable();
        hashes.dedup();
        Some(hashes)
    };
    files.remember(&main.path.to_string_lossy(), || Names(files.digest(&main.path, &gather).unwrap_or_default()))
}

/// What a library exports.
pub fn members<'i>(module: &Module, name: Option<&str>, files: &'i dyn Files) -> LookupScopes<'i> {
    let in_sdk = module.name.strip_prefix("dart:").unwrap_or_default();
    match (module.places.first(), name) {
        (None, Some(name)) => LookupScopes::of(sdk::exported(in_sdk, name, files).map(File::top)),
        (None, None) => {
            LookupScopes { known: sdk::names_in(in_sdk).map(Into::into).collect(), ..LookupScopes::default() }
        }
        (Some(path), None) => LookupScopes::of(load(path, files).map(File::top)),
        (Some(path), Some(name)) => {
            let mut search = Search::new(name, false, files);
            search.enter(path);
            let doubt = search.is_open.then_some(Doubt::UNREAD);
            LookupScopes { doubt, ..LookupScopes::of(search.found.into_iter().chain(search.in_sdk).map(File::top)) }
        }
    }
}
