//! Which names a change adds, removes or redefines, and so which other files it may have broken.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::Effort;
use super::dirty_exprs::{Dirty, feeding_interface};
use super::fingerprints::{Fingerprints, hash};
use super::resolver::{Resolver, policy};
use crate::index::Index;
use crate::lang::facts::{Def, DefKind, Expr, ExprId, Facts, Flags, Node, ScopeId, ScopeKind};
use crate::lang::notes::Topic;
use crate::lang::{DefRef, File, Files};
use crate::parallel;
use crate::project::text::identifiers;
use crate::project::workspace::manifests::Manifest;

/// How far a difference in a name can be felt.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    /// Only where the name, or an alias or subclass of it, is written: a parameter was added.
    Use,
    /// Also wherever its value flows: `make` returns another class, so `thing = make()` is one too.
    Value,
}

#[derive(Default)]
pub struct Altered {
    names: BTreeMap<String, Depth>,
    /// The definitions behind the names, by file.
    definitions: FxHashSet<(PathBuf, String)>,
    /// Words by which an import may name a module that has come, gone or changed as a whole.
    modules: BTreeSet<String>,
    /// Modules among those that an import may name by their package, as `@acme/core` names its `src/index.ts`.
    entry_points: BTreeSet<PathBuf>,
    /// Folders whose files share their names, and may now hold any.
    folders: BTreeSet<PathBuf>,
}

/// An owner's name, which is empty at the top of a file, and a member's.
type Key<'f> = (&'f str, &'f str);

/// What other files can see of a name, summed over its definitions.
#[derive(Default, PartialEq)]
struct Seen {
    meaning: u64,
    parameters: u64,
    is_import: bool,
    /// A constructor, or a field that one takes.
    shapes_owner: bool,
}

impl Altered {
    /// What differs between two versions of a file. For one edit, names that it only adds are left for the end of
    /// the turn, since looking for their users would walk the tree.
    pub fn between(before: Option<&File>, after: Option<&File>, effort: Effort) -> Self {
        let mut altered = Self::default();
        if before.is_none() && effort == Effort::Edit {
            return altered;
        }
        let is_same_file = before.zip(after).is_some_and(|(old, new)| {
            old.path == new.path && old.facts.noted(Topic::Package).eq(new.facts.noted(Topic::Package))
        });
        let (old, new) = (before.map(interface).unwrap_or_default(), after.map(interface).unwrap_or_default());
        let owners: FxHashSet<&str> = old.keys().map(|(_, name)| *name).collect();
        for (&key, was) in &old {
            let now = new.get(&key).filter(|_| is_same_file);
            if let Some(file) = before.filter(|_| now != Some(was)) {
                let is_signature = now.is_some_and(|now| now.meaning == was.meaning);
                altered.add_key(file, key, was, if is_signature { Depth::Use } else { Depth::Value });
            }
        }
        for (&key @ (owner, name), now) in new.iter().filter(|(key, _)| !is_same_file || !old.contains_key(key)) {
            let is_reachable = owner.is_empty() || owners.contains(owner);
            // An import that the file lacked gives a value to what was made with it: `first = make()`.
            let was_lacked = || before.is_some_and(|old| old.facts.exprs.iter().any(|expr| expr.name() == Some(name)));
            let matters =
                now.shapes_owner || name.is_empty() || (effort == Effort::Full && (!now.is_import || was_lacked()));
            after
                .filter(|_| is_reachable && matters)
                .into_iter()
                .for_each(|file| altered.add_key(file, key, now, Depth::Value));
        }
        if let Some(file) = before {
            altered.add_lost_excuses(file, after, &old);
        }
        if effort == Effort::Full {
            altered.add_notes(before, after);
        }
        for file in before.into_iter().chain(after).filter(|_| !is_same_file) {
            altered.add_module(&file.path);
        }
        altered
    }

    fn add_key(&mut self, file: &File, (owner, name): Key, seen: &Seen, depth: Depth) {
        let is_spelt_by_users = name != "default" && identifiers(name).next().is_some() && !name.contains("module.");
        if is_spelt_by_users {
            self.add_definition(file, name, depth);
        }
        match owner {
            "" if is_spelt_by_users => {}
            "" => {
                self.add_module(&file.path);
                self.folders.extend((!policy(file).duck_typed).then(|| file.folder().to_path_buf()));
            }
            // `__getattr__`, `__call__` and the like are used with no word of them.
            _ if !is_spelt_by_users || name.starts_with("__") && !seen.shapes_owner => {
                _ = self.add_definition(file, owner, Depth::Value)
            }
            _ if seen.shapes_owner => _ = self.add_definition(file, owner, Depth::Use),
            _ => {}
        }
    }

    /// A name elsewhere may have been let go because this file assigned it, or had a subclass with it.
    fn add_lost_excuses(&mut self, before: &File, after: Option<&File>, old: &FxHashMap<Key, Seen>) {
        let is_gone = |name: &&_| after.is_none_or(|file| !file.facts.dynamic_members.contains(name));
        before.facts.dynamic_members.iter().filter(is_gone).for_each(|name| self.add_word(name));
        let (was_on, is_on) = (dynamic_owners(before), after.map(dynamic_owners).unwrap_or_default());
        was_on
            .symmetric_difference(&is_on)
            .filter(|(name, _)| before.facts.has_dynamic_member(name))
            .for_each(|(name, _)| self.add_word(name));
        let members: Vec<&str> = old
            .keys()
            .filter(|(owner, _)| self.names.get(*owner) == Some(&Depth::Value))
            .map(|(_, name)| *name)
            .collect();
        members.into_iter().for_each(|name| self.add_word(name));
    }

    /// What a language notes of a file can decide names in others, as a macro that pastes names together does.
    fn add_notes(&mut self, before: Option<&File>, after: Option<&File>) {
        let Some(file) = before else { return };
        let (old, new) = (file.facts.noted_words(), after.map(|file| file.facts.noted_words()).unwrap_or_default());
        let is_new_kind = new.difference(&old).any(|(_, word)| word.is_empty());
        if is_new_kind || !old.is_subset(&new) {
            self.add_module(&file.path);
        }
        old.difference(&new).flat_map(|(_, word)| identifiers(word).last()).for_each(|word| self.add_word(word));
    }

    fn add_definition(&mut self, file: &File, name: &str, depth: Depth) -> bool {
        let known = self.names.entry(name.to_owned()).or_insert(depth);
        let is_deeper = std::mem::replace(known, depth.max(*known)) < depth;
        self.definitions.insert((file.path.clone(), name.to_owned())) || is_deeper
    }

    /// A word whose uses are to be judged again.
    pub fn add_word(&mut self, word: &str) {
        self.names.entry(word.to_owned()).or_insert(Depth::Use);
    }

    pub fn add_module_word(&mut self, word: &str) {
        self.modules.insert(word.to_owned());
    }

    pub fn add_module(&mut self, path: &Path) {
        let is_entry_point = path.file_stem().is_some_and(|stem| stem == "index" || stem == "main");
        self.entry_points.extend(is_entry_point.then(|| path.to_path_buf()));
        self.modules.extend(module_words(path).iter().flat_map(|word| identifiers(word).last()).map(str::to_owned));
    }

    pub fn merge(&mut self, other: Self) {
        for (name, depth) in other.names {
            self.names.entry(name).and_modify(|known| *known = depth.max(*known)).or_insert(depth);
        }
        self.definitions.extend(other.definitions);
        self.modules.extend(other.modules);
        self.entry_points.extend(other.entry_points);
        self.folders.extend(other.folders);
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty() && self.modules.is_empty()
    }

    pub fn has(&self, name: &str) -> bool {
        self.names.contains_key(name) || self.modules.contains(name)
    }

    pub fn is_named_by(&self, expr: &Expr) -> bool {
        self.depth_at(expr).is_some()
    }

    fn depth_at(&self, expr: &Expr) -> Option<Depth> {
        match &expr.node {
            Node::Module(import) => {
                // Ruby looks a constant up as it would an import.
                let is_constant = |word: &str| word.starts_with(char::is_uppercase) && self.names.contains_key(word);
                identifiers(import).any(|word| self.modules.contains(word) || is_constant(word)).then_some(Depth::Value)
            }
            Node::Passed { function, .. } => self.names.contains_key(&**function).then_some(Depth::Value),
            _ if self.modules.contains(expr.name()?) => Some(Depth::Value),
            _ => self.names.get(expr.name()?).copied(),
        }
    }

    /// Whether any name in a file may now mean something else.
    pub fn unsettles(&self, file: &File) -> bool {
        let mut noted = file.facts.notes.iter().flat_map(|note| identifiers(&note.text));
        self.folders.contains(file.folder())
            || (policy(file).includes_text && noted.any(|word| self.modules.contains(word)))
    }

    /// The project's files that may feel the change. The names under which they hand it on are added.
    pub fn spread(&mut self, [before, after]: [&Index; 2]) -> BTreeSet<String> {
        let root = after.tree().root();
        let is_unsettled =
            |path: &&String| root.join(path).parent().is_some_and(|folder| self.folders.contains(folder));
        let mut paths: BTreeSet<String> = after.paths().iter().filter(is_unsettled).cloned().collect();
        self.name_packages(after);
        let mut fresh: BTreeSet<String> = self.names.keys().chain(&self.modules).cloned().collect();
        while !fresh.is_empty() {
            let mentioning: BTreeSet<&str> = fresh.iter().flat_map(|name| after.paths_mentioning(name)).collect();
            let files = parallel::map(&Vec::from_iter(mentioning), |path| {
                let lang = after.lang_of(path).filter(|_| !after.is_bundle(path))?;
                let file = after.load(&root.join(path), lang)?;
                Some((*path, file, self.handed_on(file, before, after)))
            });
            fresh.clear();
            for (path, file, handed_on) in files.into_iter().flatten() {
                paths.insert(path.to_owned());
                let modules = self.modules.len();
                // A header hands on all that it includes.
                if policy(file).includes_text && self.unsettles(file) {
                    self.add_module(&file.path);
                }
                for (name, depth) in handed_on {
                    if name == "default" || name.is_empty() || name.contains("module.") {
                        self.add_module(&file.path);
                    } else if self.add_definition(file, name, depth) {
                        fresh.insert(name.to_owned());
                    }
                }
                fresh.extend(module_words(&file.path).into_iter().filter(|_| self.modules.len() > modules));
            }
            fresh.extend(self.name_packages(after));
        }
        paths
    }

    /// Adds the names of the packages whose entry points have changed, and gives those that are new.
    fn name_packages(&mut self, index: &Index) -> Vec<String> {
        let (tree, entry_points) = (index.tree(), std::mem::take(&mut self.entry_points));
        let manifest_of = |entry: &PathBuf| {
            let mut folders = entry.strip_prefix(tree.root()).ok()?.ancestors().skip(1);
            folders.find_map(|folder| Manifest::read(tree, folder.join("package.json").to_str()?))
        };
        let names = entry_points.iter().filter_map(manifest_of).flat_map(|manifest| manifest.names);
        let words = names.filter_map(|name| identifiers(&name).last().map(str::to_owned));
        words.filter(|word| self.modules.insert(word.clone())).collect()
    }

    /// The file's own names that stand for something altered, or take their value from it. A wildcard has no name.
    fn handed_on<'i>(&self, file: &'i File, before: &'i Index, after: &'i Index) -> Vec<(&'i str, Depth)> {
        let facts = &file.facts;
        let feeds = feeding_interface(facts);
        let through = |depth_of: &dyn Fn(ExprId) -> Option<Depth>| {
            let is_seed = |id: ExprId| feeds[id.0 as usize] && depth_of(id) == Some(Depth::Value);
            let dirty = Dirty::spread(facts, is_seed, std::iter::empty());
            let is_alias = |def: &Def| {
                let targets = def.value.iter().chain(&def.detail().bases).chain(&def.detail().forwards);
                targets.map(|id| unapplied(facts, *id)).any(|id| depth_of(id).is_some())
                    || def.inputs().any(|id| dirty.has(id))
            };
            let visible = facts.def_ids().filter(|id| !facts[*id].name.is_empty() && !facts.is_local(*id));
            let depth =
                |id| if dirty.has_def(id) { Some(Depth::Value) } else { is_alias(&facts[id]).then_some(Depth::Use) };
            // What is imported under its own name is looked for under that name already.
            let is_news = |(id, depth): &(_, Depth)| {
                let def: &Def = &facts[*id];
                def.kind != DefKind::Import
                    || (self.names.get(&*def.name) < Some(depth) && may_pass_imports_on(file, def))
            };
            let named = visible
                .filter_map(|id| Some((id, depth(id)?)))
                .filter(is_news)
                .map(|(id, depth)| (&*facts[id].name, depth));
            let mut wildcards =
                facts.scopes.iter().flat_map(|scope| &scope.wildcards).filter(|_| policy(file).wildcards_reexport);
            named.chain(wildcards.any(|id| dirty.has(*id)).then_some(("", Depth::Value))).collect::<Vec<_>>()
        };
        // Resolving costs more than matching names, and most files hand nothing on even by name.
        if through(&|id| self.depth_at(&facts[id])).is_empty() {
            return Vec::new();
        }
        let former = before.load(&file.path, file.lang).filter(|_| !after.tree().is_replaced(&file.path));
        let (resolver, former_resolver) = (Resolver::new(after), Resolver::new(before));
        let leads_to_change = |id: ExprId| {
            let Some(former) = former.filter(|former| former.facts.exprs.len() == facts.exprs.len()) else {
                return true;
            };
            let (now, then) = (resolver.lookup(file.expr(id)), former_resolver.lookup(former.expr(id)));
            let identity = |def: DefRef| (def.file.path.clone(), def.get().name.to_string());
            let origins: Vec<_> = resolver.origins(&now).into_iter().map(identity).collect();
            matches!(facts[id].node, Node::Module(_))
                || now.is_found() != then.is_found()
                || origins.iter().any(|origin| self.definitions.contains(origin))
                || !former_resolver.origins(&then).into_iter().map(identity).eq(origins)
        };
        through(&|id| self.depth_at(&facts[id]).filter(|_| leads_to_change(id)))
    }
}

/// Each member that a file assigns from outside, with the fingerprint of the object.
fn dynamic_owners(file: &File) -> FxHashSet<(&str, u64)> {
    let mut prints = Fingerprints::of(&file.facts);
    file.facts.dynamic_owners.iter().map(|(name, owner)| (name.as_str(), prints.value(*owner))).collect()
}

/// Whether other files can import what this one imports. In Java they cannot.
fn may_pass_imports_on(file: &File, import: &Def) -> bool {
    policy(file).duck_typed || !import.flags.has(Flags::PRIVATE)
}

/// `Base` in `Base[T]`.
fn unapplied(facts: &Facts, id: ExprId) -> ExprId {
    if let Node::Apply { of, .. } = facts[id].node { unapplied(facts, of) } else { id }
}

/// The words by which an import may name a file.
pub fn module_words(path: &Path) -> Vec<String> {
    let stem = path.file_name().and_then(|name| name.to_str()?.split('.').next());
    // In Go, and for `index.js` and its like, an import names the folder.
    let names_folder =
        matches!(stem, Some("__init__" | "index" | "mod" | "init")) || path.extension().is_some_and(|it| it == "go");
    let folder = path.parent().and_then(|folder| folder.file_name()?.to_str()).filter(|_| names_folder);
    stem.filter(|stem| *stem != "__init__").into_iter().chain(folder).map(str::to_owned).collect()
}

/// Each owner and name that other files can reach. Wildcards and doubts are under the empty name.
fn interface(file: &File) -> FxHashMap<Key<'_>, Seen> {
    let (facts, mut prints) = (&file.facts, Fingerprints::of(&file.facts));
    let extended: FxHashMap<ScopeId, &str> = facts
        .extensions
        .iter()
        .map(|it| (it.body, facts[unapplied(facts, it.target)].name().unwrap_or_default()))
        .collect();
    let owner_of =
        |scope: ScopeId| facts[scope].owner.map(|it| &*facts[it].name).or(extended.get(&scope).copied()).unwrap_or("");
    let mut seen: FxHashMap<Key, Seen> = FxHashMap::default();
    // Equal definitions count once: a second `self.count = 0` changes nothing.
    let mut counted = FxHashSet::default();
    let mut add = |key, part: Seen| {
        if counted.insert((key, part.meaning, part.parameters)) {
            let sum = seen.entry(key).or_insert(Seen { is_import: true, ..Seen::default() });
            (sum.meaning, sum.parameters) =
                (sum.meaning.wrapping_add(part.meaning), sum.parameters.wrapping_add(part.parameters));
            (sum.is_import, sum.shapes_owner) =
                (sum.is_import && part.is_import, sum.shapes_owner || part.shapes_owner);
        }
    };
    for id in facts.def_ids().filter(|id| !facts[*id].name.is_empty() && !facts.is_local(*id)) {
        let def = &facts[id];
        let shapes_owner = def.flags.has(Flags::CONSTRUCTOR)
            || def.variable().field.is_some()
            || policy(file).constructors.contains(&&*def.name);
        let (meaning, parameters) = (prints.meaning(id), prints.parameters(id));
        add(
            (owner_of(def.scope), &*def.name),
            Seen { meaning, parameters, is_import: def.kind == DefKind::Import, shapes_owner },
        );
    }
    for (id, scope) in (0..).map(ScopeId).zip(&facts.scopes).filter(|(id, _)| !facts.is_in_function(*id)) {
        let given = facts
            .extensions
            .iter()
            .filter(|_| scope.kind == ScopeKind::Class && scope.owner.is_none())
            .filter(|it| it.body == id);
        let reached: Vec<u64> =
            scope.wildcards.iter().chain(given.flat_map(|it| &it.bases)).map(|id| prints.value(*id)).collect();
        if !reached.is_empty() || scope.doubt.is_some() {
            add((owner_of(id), ""), Seen { meaning: hash((reached, scope.doubt)), ..Seen::default() });
        }
    }
    seen
}
