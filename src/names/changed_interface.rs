//! Which names a change removes or redefines, and so which untouched files it may have broken.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHashSet, FxHasher};

use crate::index::Index;
use crate::lang::facts::{Def, DefKind, ExprId, Facts, Flags, Node, ScopeId};
use crate::lang::{File, Files};

/// How far into an expression a difference is looked for.
const DEPTH: u32 = 6;
/// How often a name may be handed on, by an alias or a subclass, and still be followed.
const ROUNDS: usize = 3;

/// The names that other files may have used, and that are gone or mean something else now.
pub fn names(before: &File, after: Option<&File>) -> BTreeSet<String> {
    let (old, new) = (interface(&before.facts), after.map(|file| interface(&file.facts)).unwrap_or_default());
    let mut touched = BTreeSet::new();
    for ((owner, name), hash) in &old {
        if new.get(&(owner, name)) != Some(hash) {
            touched.extend([*name, *owner].into_iter().filter(|name| !name.is_empty()).map(str::to_owned));
            if owner.is_empty() {
                touched.extend(module_words(before));
            }
        }
    }
    // A new member can be a constructor, or a field that the constructor now asks for.
    let shapes_its_class = |def: &&Def| def.flags.has(Flags::CONSTRUCTOR | Flags::FIELD);
    for (file, def) in
        after.iter().flat_map(|file| file.facts.defs.iter().filter(shapes_its_class).map(move |def| (file, def)))
    {
        let owner = owner_name(&file.facts, def.scope);
        if !old.contains_key(&(owner, &def.name)) && old.keys().any(|(_, name)| *name == owner) {
            touched.insert(owner.to_owned());
        }
    }
    let is_gone = |name: &&_| after.is_none_or(|file| !file.facts.dynamic_members.contains(name));
    touched.extend(before.facts.dynamic_members.iter().filter(is_gone).map(ToString::to_string));
    if after.is_none() {
        touched.extend(module_words(before));
    }
    touched
}

/// The words by which an import may name a file.
pub fn module_words(file: &File) -> impl Iterator<Item = String> {
    let stem = file.path.file_name().and_then(|name| name.to_str()?.split('.').next());
    let stands_for_folder = matches!(stem, Some("__init__" | "index" | "mod" | "init"));
    let folder = file.folder().file_name().and_then(|name| name.to_str()).filter(|_| stands_for_folder);
    stem.filter(|stem| *stem != "__init__").into_iter().chain(folder).map(str::to_owned)
}

/// The project's files that mention a touched name, or another name for it. Those other names join `touched`.
pub fn users(index: &Index, touched: &mut BTreeSet<String>) -> BTreeSet<String> {
    let mut paths = BTreeSet::new();
    let mut fresh = touched.clone();
    for _ in 0..ROUNDS {
        let mentioning: BTreeSet<&str> = fresh.iter().flat_map(|name| index.paths_mentioning(name)).collect();
        let mentioning: Vec<&str> = mentioning.into_iter().collect();
        let handed_on = crate::parallel::map(&mentioning, |path| {
            let file = index.lang_of(path).and_then(|lang| index.load(&index.tree().root().join(path), lang));
            file.map(|file| other_names(&file.facts, &fresh)).unwrap_or_default()
        });
        paths.extend(mentioning.into_iter().map(str::to_owned));
        fresh = handed_on.into_iter().flatten().filter(|name| touched.insert(name.clone())).collect();
    }
    paths
}

fn other_names(facts: &Facts, touched: &BTreeSet<String>) -> Vec<String> {
    let names_touched = |mut id: ExprId| {
        while let Node::Apply { of, .. } = facts[id].node {
            id = of;
        }
        facts[id].name().is_some_and(|name| touched.contains(name))
    };
    let hands_on = |def: &&Def| match def.kind {
        DefKind::Import | DefKind::Alias => def.value.is_some_and(names_touched),
        _ => def.detail().bases.iter().copied().any(names_touched),
    };
    facts.defs.iter().filter(hands_on).map(|def| def.name.to_string()).collect()
}

fn owner_name(facts: &Facts, scope: ScopeId) -> &str {
    facts[scope].owner.map_or("", |owner| &facts[owner].name)
}

/// A hash for each owner and name that other files can reach. Wildcards and doubts are under the empty name.
fn interface(facts: &Facts) -> FxHashMap<(&str, &str), u64> {
    let mut hashes: FxHashMap<(&str, &str), FxHashSet<u64>> = FxHashMap::default();
    for def in facts.def_ids().filter(|&id| !facts[id].name.is_empty() && !facts.is_local(id)).map(|id| &facts[id]) {
        let mut hasher = FxHasher::default();
        hash_def(facts, def, DEPTH, &mut hasher);
        hashes.entry((owner_name(facts, def.scope), &def.name)).or_default().insert(hasher.finish());
    }
    let is_reachable = |scope: &&crate::lang::facts::Scope| scope.owner.is_none_or(|owner| !facts.is_local(owner));
    for scope in
        facts.scopes.iter().filter(is_reachable).filter(|scope| !scope.wildcards.is_empty() || scope.doubt.is_some())
    {
        let mut hasher = FxHasher::default();
        scope.wildcards.iter().for_each(|&wildcard| hash_expr(facts, wildcard, DEPTH, &mut hasher));
        hashes.entry((scope.owner.map_or("", |owner| &facts[owner].name), "")).or_default().insert(hasher.finish());
    }
    hashes.into_iter().map(|(key, all)| (key, all.into_iter().fold(0, u64::wrapping_add))).collect()
}

fn hash_def(facts: &Facts, def: &Def, depth: u32, hasher: &mut FxHasher) {
    let detail = def.detail();
    (def.kind, def.flags, &detail.parameters).hash(hasher);
    for &id in
        def.declared.iter().chain(&def.value).chain(&detail.returns).chain(&detail.bases).chain(&detail.decorators)
    {
        hash_expr(facts, id, depth, hasher);
    }
}

fn hash_expr(facts: &Facts, id: ExprId, depth: u32, hasher: &mut FxHasher) {
    let Some(depth) = depth.checked_sub(1) else { return };
    let node = &facts[id].node;
    std::mem::discriminant(node).hash(hasher);
    match node {
        Node::Name { name, .. } | Node::Member { name, .. } | Node::Module(name) | Node::Builtin(name) => {
            name.hash(hasher)
        }
        Node::Def(def) => hash_def(facts, &facts[*def], depth, hasher),
        _ => {}
    }
    node.operands().for_each(|operand| hash_expr(facts, operand, depth, hasher));
}
