//! Finding a bare name: outward through scopes, wildcards and implicit receivers, then in what the language supplies.

use std::rc::Rc;

use super::resolver::{Lookup, Resolver, language, policy};
use super::value::Value;
use crate::lang::facts::{DefKind, Doubt, Flags, Namespaces, ScopeKind};
use crate::lang::{Bindings, DefRef, File, LookupScopes, Module, ScopeRef};
use rustc_hash::FxHashSet;

/// Of a name with more definitions in one scope than this, only the last are looked at.
pub const MOST_DEFINITIONS: usize = 200;

/// The definitions of `name` directly in a scope.
pub fn defined_in<'i>(scope: ScopeRef<'i>, name: &str, spaces: Namespaces) -> Vec<DefRef<'i>> {
    let file = scope.file;
    let named = file.facts.named(scope.id, name);
    let all = named[named.len().saturating_sub(MOST_DEFINITIONS)..].iter().map(|&id| file.def(id));
    let mut defs: Vec<_> = all.filter(|def| def.get().spaces.meets(spaces)).collect();
    if defs.is_empty() && policy(file).ignores_case {
        let matches = |def: &DefRef| {
            let def = def.get();
            !matches!(def.kind, DefKind::Variable | DefKind::Parameter)
                && def.spaces.meets(spaces)
                && def.name.eq_ignore_ascii_case(name)
        };
        defs.extend(scope.get().defs.iter().map(|&id| file.def(id)).filter(matches));
    }
    defs
}

/// Of the definitions that are in reach so far, the last hides the others, unless all are hoisted.
pub fn unshadowed(visible: Vec<DefRef<'_>>) -> Vec<DefRef<'_>> {
    match visible.iter().max_by_key(|def| def.get().visible_from) {
        Some(&last) if last.get().visible_from > 0 => vec![last],
        _ => visible,
    }
}

/// The scopes that a bare name in `start` is looked for in, innermost first.
pub fn enclosing(start: ScopeRef<'_>) -> impl Iterator<Item = ScopeRef<'_>> {
    let sees_classes = policy(start.file).class_scope_encloses;
    let scopes = start.file.facts.outward(start.id).map(move |id| start.file.scope(id));
    scopes.filter(move |scope| sees_classes || *scope == start || scope.get().kind != ScopeKind::Class)
}

impl<'i> Resolver<'i> {
    /// `name` as used at offset `at` in `start`.
    pub fn name(&self, start: ScopeRef<'i>, name: &str, spaces: Namespaces, at: u32) -> Lookup<'i> {
        let (file, policy) = (start.file, policy(start.file));
        if let Some(receivers) = policy.receivers {
            return self.search(start, name, spaces, at, receivers).lookup;
        }
        let mut doubt = None;
        let mut is_deferred = false;
        let mut defined_later: Option<Vec<DefRef>> = None;
        for scope in enclosing(start) {
            let facts = scope.get();
            let all = defined_in(scope, name, spaces);
            let (visible, later): (Vec<_>, Vec<_>) = all.iter().partition(|def| def.get().visible_from <= at);
            let is_crowded = file.facts.named(scope.id, name).len() > MOST_DEFINITIONS;
            let defs = match policy.bindings {
                _ if is_crowded => return Lookup::Found { defs: all.into(), value: Value::Unknown },
                Bindings::Shadowing => unshadowed(visible),
                Bindings::Merged if is_deferred || (visible.is_empty() && facts.kind == ScopeKind::Function) => all,
                Bindings::Merged => {
                    if visible.is_empty() && !later.is_empty() {
                        defined_later.get_or_insert(later);
                    }
                    visible
                }
            };
            let receiver = facts.receiver.map(|receiver| self.value(file, receiver));
            // A method is taken through the receiver, which knows its inherited overloads too.
            let is_method =
                facts.kind == ScopeKind::Class && defs.iter().any(|def| def.get().kind == DefKind::Function);
            if let Some(receiver) = receiver.filter(|_| defs.is_empty() || is_method) {
                match self.member(&receiver, name, spaces) {
                    Lookup::Missing(more) => doubt = doubt.max(more),
                    found => return unless_hidden(found, doubt, &defined_later),
                }
            }
            if !defs.is_empty() {
                return unless_hidden(self.found(&defs), doubt, &defined_later);
            }
            match self.through_wildcards(scope, name, spaces, &mut FxHashSet::default()) {
                Lookup::Missing(more) => doubt = doubt.max(more),
                found => return unless_hidden(found, doubt, &defined_later),
            }
            if facts.kind != ScopeKind::Class || policy.class_scope_encloses {
                doubt = doubt.max(facts.doubt);
            }
            is_deferred |= facts.kind == ScopeKind::Function;
        }
        match (self.supplied(file, name, spaces), defined_later) {
            (Lookup::Missing(_), Some(defs)) => self.found(&defs),
            (Lookup::Missing(more), None) => Lookup::Missing(doubt.max(more)),
            (found, later) => unless_hidden(found, doubt, &later),
        }
    }

    /// What is in reach in a file though none of its scopes has it.
    pub(super) fn supplied(&self, file: &'i File, name: &str, spaces: Namespaces) -> Lookup<'i> {
        self.kept(&self.supplied, (std::ptr::from_ref(file), name.into(), spaces), || {
            let reach = language(file).ambient(file, Some(name), self.files);
            self.in_reach(&reach, name, spaces, &mut FxHashSet::default())
        })
    }

    /// `seen` holds the scopes already searched, since wildcards may form a cycle.
    pub fn in_reach(
        &self,
        reach: &LookupScopes<'i>,
        name: &str,
        spaces: Namespaces,
        seen: &mut FxHashSet<ScopeRef<'i>>,
    ) -> Lookup<'i> {
        let defs: Vec<_> = reach.scopes.iter().flat_map(|&scope| defined_in(scope, name, spaces)).collect();
        let submodule = || reach.submodule.clone().map(|module| Value::Module(Rc::new(module)));
        if !defs.is_empty() {
            // A package that imports its own submodule by name is a cycle, which the submodule settles.
            let is_import = defs.iter().all(|def| def.get().kind == DefKind::Import);
            let value = match (self.value_of_defs(&defs, None), submodule()) {
                (Value::Unknown, Some(module)) if is_import && self.leads_nowhere(&defs) => module,
                (value, Some(module)) => Value::union([value, module]),
                (value, None) => value,
            };
            return Lookup::Found { defs: defs.into(), value };
        }
        let mut doubt = reach.doubt;
        for &scope in &reach.scopes {
            doubt = doubt.max(scope.get().doubt);
            if policy(scope.file).wildcards_reexport && seen.insert(scope) {
                match self.through_wildcards(scope, name, spaces, seen) {
                    Lookup::Missing(more) => doubt = doubt.max(more),
                    Lookup::Found { defs, value } => {
                        return Lookup::Found { defs, value: Value::union([value].into_iter().chain(submodule())) };
                    }
                }
            }
        }
        match submodule() {
            Some(module) => Lookup::value_only(module),
            None if reach.known.iter().any(|known| known == name) => Lookup::value_only(Value::Unknown),
            None => Lookup::Missing(doubt),
        }
    }

    /// Whether these imports come back to nothing but themselves.
    fn leads_nowhere(&self, imports: &[DefRef<'i>]) -> bool {
        imports.iter().all(|import| {
            let target = import.get().value.map(|value| self.lookup(import.file.expr(value)));
            target.is_some_and(|target| target.defs().iter().all(|def| imports.contains(def)))
        })
    }

    pub fn module_reach(&self, module: &Module, name: Option<&str>) -> LookupScopes<'i> {
        module.lang.language().members(module, name, self.files)
    }

    /// What any of a scope's wildcards supplies. If several do, it may be any of them.
    pub(super) fn through_wildcards(
        &self,
        scope: ScopeRef<'i>,
        name: &str,
        spaces: Namespaces,
        seen: &mut FxHashSet<ScopeRef<'i>>,
    ) -> Lookup<'i> {
        let (wildcards, mut doubt) = self.wildcards_for(scope, name);
        let mut found = Vec::new();
        for &wildcard in wildcards.iter() {
            for source in self.value(scope.file, wildcard).alternatives() {
                let lookup = match source {
                    // Such a module has no wildcards of its own, and `member` keeps its answers.
                    Value::Module(_) if policy(scope.file).receivers.is_some() => self.member(source, name, spaces),
                    Value::Module(module) => self.in_reach(&self.module_reach(module, Some(name)), name, spaces, seen),
                    Value::Namespace(body) => self.in_reach(
                        &LookupScopes { scopes: vec![*body], ..LookupScopes::default() },
                        name,
                        spaces,
                        seen,
                    ),
                    other => self.member(other, name, spaces),
                };
                let is_private =
                    !lookup.defs().is_empty() && lookup.defs().iter().all(|def| def.get().flags.has(Flags::PRIVATE));
                match lookup {
                    Lookup::Missing(more) => doubt = doubt.max(more),
                    _ if is_private => {}
                    lookup => found.push(lookup),
                }
            }
        }
        merged(found).unwrap_or(Lookup::Missing(doubt))
    }
}

/// One lookup for several that may each be the one that holds.
pub fn merged(mut found: Vec<Lookup<'_>>) -> Option<Lookup<'_>> {
    if found.len() <= 1 {
        return found.pop();
    }
    let defs = found.iter().flat_map(Lookup::defs).copied().collect();
    Some(Lookup::Found { defs, value: Value::union(found.iter().map(Lookup::value)) })
}

/// What was found further out may be hidden by a function that guard could not see, or by a later definition.
fn unless_hidden<'i>(found: Lookup<'i>, doubt: Option<Doubt>, later: &Option<Vec<DefRef<'i>>>) -> Lookup<'i> {
    let is_redefined = later.iter().flatten().any(|def| def.file.facts[def.get().scope].kind != ScopeKind::Class);
    match found {
        Lookup::Found { defs, value } if is_redefined || (doubt.is_some() && matches!(value, Value::Function(_))) => {
            Lookup::Found { defs, value: Value::Unknown }
        }
        found => found,
    }
}
