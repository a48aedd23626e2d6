//! Interfaces that give their members to values of any class while they are in reach, as Rust's traits do.

use super::resolver::{Lookup, Resolver, language, policy};
use super::suspects::{Fault, Suspect};
use super::value::Value;
use crate::lang::facts::{DefKind, Doubt, ExprId, Extension, Flags, Namespaces, Node};
use crate::lang::{DefRef, ExprRef, ScopeRef};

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
                    Node::Member { of, .. } if is_object(&self.owner(at.file, of)) => {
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
        let Node::Member { of, spaces, scope: start, .. } = at.get().node else { return false };
        if spaces == Namespaces::FIELD {
            return false;
        }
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
        let owner = self.value(file, of);
        let surely_lacks = |name: &str| {
            owner.as_object().is_some_and(|(object, _)| {
                let mro = self.mro(object, Some(member));
                let is_ours = |class: DefRef| !class.file.is_library || class.get().flags.has(Flags::INTERFACE);
                !object.class.get().flags.has(Flags::INTERFACE)
                    && !mro.unread_traits.iter().any(|unread| *unread == name || unread.is_empty())
                    && mro.ancestors.iter().all(|ancestor| is_ours(ancestor.class))
            })
        };
        let is_variant = member.starts_with(char::is_uppercase) && member.contains(char::is_lowercase);
        let may_be_interface = |import: &DefRef<'i>| {
            let target = import.get().value.map(|value| self.lookup(import.file.expr(value)));
            let flags = import.get().flags;
            let is_ruled_out = is_variant
                || (flags.has(Flags::CONDITIONAL) && surely_lacks(&import.get().name))
                || matches!(target, Some(Lookup::Missing(None)));
            flags.has(Flags::INTERFACE) && !is_ruled_out
        };
        let lends = |def: DefRef<'i>| {
            let lookup = self.found(&[def]);
            match lookup.value() {
                // A file that uses it as a type knows better than one that only hands it on.
                Value::Unknown if !def.get().flags.has(Flags::INTERFACE) => false,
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
            Value::Unknown => true,
            value => has_member(&value),
        };
        if implemented.any(is_providing_trait) {
            return true;
        }
        let mut scopes: Vec<ScopeRef<'i>> = file.facts.outward(start).map(|id| file.scope(id)).collect();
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
}
