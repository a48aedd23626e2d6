//! Interfaces that give their members to values of any class while they are in reach, as Rust's traits do.

use super::resolver::{Lookup, Resolver, language, policy};
use super::suspects::{Fault, Suspect};
use super::value::Value;
use crate::lang::facts::{DefKind, Doubt, ExprId, Extension, Flags, Namespaces, Node, ScopeId};
use crate::lang::{DefRef, ExprRef, ScopeRef};

/// Imports may form a cycle, so a path is followed no further than this.
const LONGEST_PATH: usize = 16;

impl<'i> Resolver<'i> {
    /// Whether a missing member, or a method whose call does not fit, may be one that an interface lends.
    pub fn may_be_trait_method(&self, suspect: &Suspect<'i>) -> bool {
        let Suspect { at, name, .. } = *suspect;
        let is_object = |owner: &Value| {
            owner.alternatives().iter().any(|part| part.as_object().is_some() || matches!(part, Value::Generic(_)))
        };
        policy(at.file).has_trait_methods
            && match &suspect.fault {
                Fault::Member(owner) => is_object(owner) && self.is_trait_method(name, at, &[]),
                Fault::Call { callee, .. } => match callee.get().node {
                    Node::Member { of, .. } if is_object(&self.value(at.file, of)) => {
                        self.is_trait_method(name, at, self.lookup(*callee).defs())
                    }
                    _ => false,
                },
                _ => false,
            }
    }

    /// Whether an interface that is in reach at `at` has this member, or may. An import that guard cannot
    /// read counts if it is flagged `INTERFACE`. Definitions in `known` do not count.
    fn is_trait_method(&self, member: &str, at: ExprRef<'i>, known: &[DefRef<'i>]) -> bool {
        let file = at.file;
        let spaces = if let Node::Member { spaces, .. } = at.get().node { spaces } else { Namespaces::ANY };
        let has_member = |value: &Value<'i>| {
            let is_interface =
                value.as_object().is_some_and(|(object, _)| object.class.get().flags.has(Flags::INTERFACE));
            is_interface && {
                let lookup = self.member(value, member, spaces);
                let is_open = matches!(lookup, Lookup::Missing(Some(Doubt::Silent(_))));
                is_open || lookup.defs().iter().any(|def| !known.contains(def))
            }
        };
        // A trait that is only named in a bound, `T: Serialize`, gives its methods to the types that implement it.
        // For a type of the project, every `impl` is in sight.
        let owner = if let Node::Member { of, .. } = at.get().node { self.value(file, of) } else { Value::Unknown };
        let is_own = owner.as_object().is_some_and(|(object, _)| {
            let mro = self.mro(object, Some(member));
            let is_ours = |class: DefRef| !class.file.is_library || class.get().flags.has(Flags::INTERFACE);
            !object.class.get().flags.has(Flags::INTERFACE)
                && !mro.has_unread_trait
                && mro.ancestors.iter().all(|ancestor| is_ours(ancestor.class))
        });
        let is_variant = member.starts_with(char::is_uppercase) && member.contains(char::is_lowercase);
        let may_be_interface = |import: &DefRef<'i>| {
            let target = import.get().value.map(|value| self.lookup(import.file.expr(value)));
            let flags = import.get().flags;
            let is_ruled_out = is_variant
                || (is_own && flags.has(Flags::CONDITIONAL))
                || matches!(target, Some(Lookup::Missing(None)));
            flags.has(Flags::INTERFACE)
                && !is_ruled_out
                && import.get().value.is_none_or(|value| self.may_library_provide(import.file.expr(value), member))
        };
        let lends = |def: DefRef<'i>| {
            let lookup = self.found(&[def]);
            match lookup.value() {
                Value::Unknown => self.origins(&lookup).iter().any(may_be_interface),
                value => value.alternatives().iter().any(has_member),
            }
        };
        // An interface is in reach inside an extension that implements it.
        let is_around = |extension: &&Extension| {
            file.facts[extension.body].defs.iter().any(|&def| file.facts[def].extent.contains(at.get().span.start))
        };
        let mut implemented = file.facts.extensions.iter().filter(is_around).flat_map(|extension| &extension.bases);
        let is_providing_trait = |&base: &ExprId| match self.value(file, base) {
            Value::Unknown => self.may_library_provide(file.expr(base), member),
            value => has_member(&value),
        };
        if implemented.any(is_providing_trait) {
            return true;
        }
        let mut scopes: Vec<ScopeRef<'i>> = match scope_of(at) {
            Some(start) => file.facts.outward(start).map(|id| file.scope(id)).collect(),
            None => (0..file.facts.scopes.len() as u32).map(|id| file.scope(ScopeId(id))).collect(),
        };
        scopes.extend(language(file).ambient(file, None, self.files).scopes);
        let mut seen = rustc_hash::FxHashSet::default();
        while let Some(scope) = scopes.pop() {
            if !seen.insert(scope) {
                continue;
            }
            let may_provide_trait_method = |def: &DefRef| {
                matches!(def.get().kind, DefKind::Import | DefKind::Class) && def.get().spaces.meets(Namespaces::TYPE)
            };
            if scope.get().defs.iter().map(|&id| scope.file.def(id)).filter(may_provide_trait_method).any(lends) {
                return true;
            }
            for &wildcard in &scope.get().wildcards {
                for source in self.value(scope.file, wildcard).alternatives() {
                    match source {
                        Value::Module(module) => {
                            let reach = self.module_reach(module, None);
                            if matches!(reach.doubt, Some(Doubt::Silent(_))) {
                                return true;
                            }
                            scopes.extend(reach.scopes);
                        }
                        Value::Namespace(body) => scopes.push(*body),
                        Value::Unknown => return true,
                        _ => {}
                    }
                }
            }
        }
        false
    }

    /// Whether the library that an unread path starts at may have an interface with this member.
    fn may_library_provide(&self, mut path: ExprRef<'i>, member: &str) -> bool {
        for _ in 0..LONGEST_PATH {
            path = match (self.lookup(path).defs(), &path.get().node) {
                ([def], _) if let (DefKind::Import, Some(value)) = (def.get().kind, def.get().value) => {
                    def.file.expr(value)
                }
                ([], Node::Member { of, .. } | Node::Apply { of, .. }) => path.file.expr(*of),
                ([], Node::Name { name, .. }) => {
                    return language(path.file).may_provide_trait_method(name, member, path.file, self.files);
                }
                _ => break,
            };
        }
        true
    }
}

/// The scope that a chain of members and calls is written in, if it starts with a name.
fn scope_of(mut expr: ExprRef) -> Option<ScopeId> {
    loop {
        expr = expr.file.expr(match expr.get().node {
            Node::Name { scope, .. } => return Some(scope),
            Node::Member { of, .. } | Node::Apply { of, .. } | Node::Call { callee: of, .. } | Node::Await(of) => of,
            _ => return None,
        });
    }
}
