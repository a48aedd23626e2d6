//! Which expressions of a file a change can have affected. Judging only those leaves most libraries unread.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::changed_interface::Altered;
use super::fingerprints::Fingerprints;
use super::resolver::policy;
use crate::lang::File;
use crate::lang::facts::{Def, DefId, DefKind, ExprId, Facts, Node, ScopeId, ScopeKind, Span};
use crate::lang::notes::Topic;
use std::collections::BTreeSet;

/// For each expression of a file, whether it may evaluate differently now.
pub struct Dirty {
    exprs: Vec<bool>,
    defs: Vec<bool>,
}

/// What an expression's or a definition's value can flow into.
#[derive(Clone, Copy)]
enum Item {
    Expr(ExprId),
    Def(DefId),
    /// The uses of a definition, and not the definition itself.
    Calls(DefId),
}

impl Dirty {
    /// The seeds, and all that leans on them: `b.size` after `a = seed(); b = a`.
    pub fn spread(facts: &Facts, is_seed: impl Fn(ExprId) -> bool, seed_defs: impl Iterator<Item = DefId>) -> Self {
        let mut dirty = Self { exprs: vec![false; facts.exprs.len()], defs: vec![false; facts.defs.len()] };
        let mut pending: Vec<Item> = facts.expr_ids().skip(1).filter(|id| is_seed(*id)).map(Item::Expr).collect();
        pending.extend(seed_defs.map(Item::Def));
        if pending.is_empty() {
            return dirty;
        }
        let mut flows = Flows::of(facts);
        while let Some(item) = pending.pop() {
            match item {
                Item::Expr(id) if !std::mem::replace(&mut dirty.exprs[id.0 as usize], true) => {
                    pending.extend(flows.users_of(id))
                }
                Item::Def(id) if !std::mem::replace(&mut dirty.defs[id.0 as usize], true) => {
                    pending.extend(flows.take_uses_of(facts, id).map(Item::Expr))
                }
                Item::Calls(id) => pending.extend(flows.take_uses_of(facts, id).map(Item::Expr)),
                _ => {}
            }
        }
        dirty
    }

    pub fn has(&self, id: ExprId) -> bool {
        self.exprs[id.0 as usize]
    }

    pub fn has_def(&self, id: DefId) -> bool {
        self.defs[id.0 as usize]
    }

    /// None if any name may now mean something else, since a wildcard or an implicit `this` is among them.
    fn unless_ambient(self, facts: &Facts) -> Option<Self> {
        let mut ambient = facts.scopes.iter().flat_map(|scope| scope.wildcards.iter().chain(&scope.receiver));
        let mut extended = facts.extensions.iter().flat_map(|it| it.bases.iter().chain([&it.target]));
        (!ambient.any(|id| self.has(*id)) && !extended.any(|id| self.has(*id))).then_some(self)
    }

    /// In a file that the change left alone. None if any may be.
    pub fn of_user(facts: &Facts, altered: &Altered) -> Option<Self> {
        Self::spread(facts, |id| altered.is_named_by(&facts[id]), std::iter::empty()).unless_ambient(facts)
    }

    /// In the file that an edit changes, given as its facts and text before and after. The edit must keep the file's
    /// outlook. None if any may be.
    pub fn of_edit(
        (before, old_text): (&Facts, &str),
        (after, text): (&Facts, &str),
        altered: &Altered,
    ) -> Option<Self> {
        // An import of a whole library may give any name a meaning.
        if before.noted(Topic::Includes).ne(after.noted(Topic::Includes)) {
            return None;
        }
        let (mut old, mut new) = (Fingerprints::of(before), Fingerprints::of(after));
        let sites: Vec<u64> = after.expr_ids().map(|id| new.site(id)).collect();
        let (removed, added) = edited_ranges(old_text, text);
        let lies_in =
            |span: Span, range: &Range<usize>| span != Span::default() && range.contains(&(span.start as usize));
        // A new use of `os` says nothing about its other uses, but one that is gone may have vouched for them.
        let mut growth: FxHashMap<u64, i32> = FxHashMap::default();
        let mut written: FxHashMap<u64, i32> = FxHashMap::default();
        for (id, site) in after.expr_ids().zip(&sites) {
            *if lies_in(after[id].span, &added) { &mut written } else { &mut growth }.entry(*site).or_default() += 1;
        }
        for id in before.expr_ids() {
            *if lies_in(before[id].span, &removed) { &mut written } else { &mut growth }
                .entry(old.site(id))
                .or_default() -= 1;
        }
        let has_changed =
            |site: u64| growth.get(&site).is_some_and(|by| *by != 0) || written.get(&site).is_some_and(|by| *by < 0);

        // Fingerprints are blind to order, which decides what a name means after `let x = 1; let x = "";`.
        let redefined = |facts: &Facts, def: &Def, range| {
            let is_receiver = def.value.is_some_and(|value| matches!(facts[value].node, Node::This(_)));
            lies_in(def.span, range) && !is_receiver
        };
        let gone: rustc_hash::FxHashSet<&str> =
            before.defs.iter().filter(|def| redefined(before, def, &removed)).map(|def| &*def.name).collect();
        let is_seed = |id: ExprId| {
            let expr = &after[id];
            let is_written = expr.span != Span::default();
            (is_written && has_changed(sites[id.0 as usize]))
                || lies_in(expr.span, &added)
                || expr.name().is_some_and(|name| gone.contains(name))
                || altered.is_named_by(expr)
        };
        let dirty = Self::spread(after, is_seed, after.def_ids().filter(|id| redefined(after, &after[*id], &added)));
        // What the edit does to an implicit `this` or an extension shows in `outlook`.
        let is_header_dirty = after
            .defs
            .iter()
            .any(|def| def.detail().bases.iter().any(|base| dirty.has(*base) && !lies_in(def.span, &added)));
        // `with(cart) { total }`
        let receivers =
            after.scopes.iter().filter(|it| it.kind != ScopeKind::Class).filter_map(|it| it.receiver.as_ref());
        let is_reach_dirty = after.scopes.iter().flat_map(|it| &it.wildcards).chain(receivers).any(|id| dirty.has(*id));
        (!is_header_dirty && !is_reach_dirty).then_some(dirty)
    }
}

/// For each expression, whether it may flow into something that other files can reach. Most of a function's body cannot.
pub fn feeding_interface(facts: &Facts) -> Vec<bool> {
    let (visible, local): (Vec<DefId>, Vec<DefId>) = facts.def_ids().partition(|id| !facts.is_local(*id));
    let mut locals: FxHashMap<&str, Vec<DefId>> = FxHashMap::default();
    local.into_iter().for_each(|id| locals.entry(&facts[id].name).or_default().push(id));
    let wildcards = facts.scopes.iter().flat_map(|scope| scope.wildcards.iter().copied());
    let mut pending: Vec<ExprId> =
        visible.into_iter().flat_map(|id| facts[id].operands().chain(facts[id].inputs())).chain(wildcards).collect();
    let mut feeds = vec![false; facts.exprs.len()];
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut feeds[id.0 as usize], true) {
            let named = facts[id].name().and_then(|name| locals.remove(name)).unwrap_or_default();
            let own = if let Node::Def(def) = facts[id].node { Some(def) } else { None };
            pending.extend(
                facts[id].node.operands().chain(
                    named.into_iter().chain(own).flat_map(|def| facts[def].operands().chain(facts[def].inputs())),
                ),
            );
        }
    }
    feeds
}

/// Whether an edit leaves alone all that can change the meaning of names which it does not spell.
pub fn keeps_outlook(before: &File, after: &File) -> bool {
    // `use std::hash::Hash` gives `self.hash(..)` its meaning.
    let loses_trait = policy(after).has_trait_methods && !imports(&before.facts).is_subset(&imports(&after.facts));
    outlook(&before.facts) == outlook(&after.facts)
        && !loses_trait
        && before.facts.noted_words().is_subset(&after.facts.noted_words())
}

/// The fingerprints of each import's scope and meaning.
fn imports(facts: &Facts) -> BTreeSet<(u64, u64)> {
    let mut prints = Fingerprints::of(facts);
    let imports = facts.def_ids().filter(|id| facts[*id].kind == DefKind::Import);
    imports.map(|id| (prints.scope(facts[id].scope), prints.meaning(id))).collect()
}

fn outlook(facts: &Facts) -> (Vec<u64>, Vec<Option<crate::lang::facts::Doubt>>, usize) {
    let mut prints = Fingerprints::of(facts);
    let wildcards = facts.scopes.iter().flat_map(|scope| &scope.wildcards);
    let bases =
        facts.defs.iter().flat_map(|def| &def.detail().bases).chain(facts.extensions.iter().flat_map(|it| &it.bases));
    let doubts = facts.scopes.iter().map(|scope| scope.doubt).filter(Option::is_some);
    (
        wildcards.chain(bases).map(|id| prints.value(*id)).collect(),
        doubts.collect(),
        facts.problems.len() + facts.unparsed.len(),
    )
}

struct Flows<'f> {
    /// Each operand with what it is an operand of, sorted.
    users: Vec<(ExprId, Item)>,
    /// By name, and by the scope that defines it. Members, and names from elsewhere, have no scope.
    uses: FxHashMap<(&'f str, Option<ScopeId>), Vec<ExprId>>,
    /// The `Node::Def`s of each definition.
    references: FxHashMap<DefId, Vec<ExprId>>,
}

impl<'f> Flows<'f> {
    fn of(facts: &'f Facts) -> Self {
        let mut flows = Self { users: Vec::new(), uses: FxHashMap::default(), references: FxHashMap::default() };
        for id in facts.expr_ids() {
            flows.users.extend(facts[id].node.operands().map(|operand| (operand, Item::Expr(id))));
            match &facts[id].node {
                Node::Name { name, scope, .. } => {
                    let home = facts.outward(*scope).find(|scope| !facts.named(*scope, name).is_empty());
                    flows.uses.entry((name, home.filter(|home| facts.is_in_function(*home)))).or_default().push(id);
                }
                Node::Member { name, .. } | Node::Key { name, .. } => {
                    flows.uses.entry((name, None)).or_default().push(id)
                }
                Node::Def(def) => flows.references.entry(*def).or_default().push(id),
                _ => {}
            }
        }
        flows
            .users
            .extend(facts.def_ids().flat_map(|id| facts[id].operands().map(move |operand| (operand, Item::Def(id)))));
        // A parameter's type matters to the calls of its function, and is no part of the function's value.
        let inputs = |id: DefId| facts[id].inputs().map(move |input| (input, Item::Calls(id)));
        flows.users.extend(facts.def_ids().flat_map(inputs));
        flows.users.sort_unstable_by_key(|(operand, _)| *operand);
        flows
    }

    fn users_of(&self, id: ExprId) -> impl Iterator<Item = Item> {
        let from_first = &self.users[self.users.partition_point(|(operand, _)| *operand < id)..];
        from_first.iter().take_while(move |(operand, _)| *operand == id).map(|(_, user)| *user)
    }

    fn take_uses_of(&mut self, facts: &'f Facts, id: DefId) -> impl Iterator<Item = ExprId> {
        let Def { name, scope, .. } = &facts[id];
        let is_variable = facts.is_in_function(*scope) && facts[*scope].kind != ScopeKind::Class;
        let homes = [Some(Some(*scope)), (!is_variable).then_some(None)];
        let named = homes.map(|home| self.uses.remove(&(name.as_str(), home?)));
        named.into_iter().chain([self.references.remove(&id)]).flatten().flatten()
    }
}

/// The bytes of each text from the first line that differs to the last.
fn edited_ranges(before: &str, after: &str) -> (Range<usize>, Range<usize>) {
    let same = |(old, new): &(&str, &str)| old == new;
    let length = |(line, _): (&str, &str)| line.len();
    let head: usize = before.split_inclusive('\n').zip(after.split_inclusive('\n')).take_while(same).map(length).sum();
    let (old, new) = (before[head..].split_inclusive('\n').rev(), after[head..].split_inclusive('\n').rev());
    let tail: usize = old.zip(new).take_while(same).map(length).sum();
    (head..before.len() - tail, head..after.len() - tail)
}
