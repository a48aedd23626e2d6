//! Interfaces that give their members to values of any class while they are in reach, as Rust's traits do.

use super::resolver::{Lookup, Resolver, language, policy};
use super::suspects::{Fault, Suspect};
use super::value::Value;
use crate::lang::facts::{DefKind, Doubt, Extension, Flags, Node, ScopeId, Spaces};
use crate::lang::{DefRef, ExprRef, ScopeRef};

impl<'i> Resolver<'i> {
    /// Whether a missing member, or a method whose call does not fit, may be one that an interface lends.
    pub fn may_be_lent(&self, suspect: &Suspect<'i>) -> bool {
        let Suspect { at, name, .. } = *suspect;
        let is_object = |owner: &Value| {
            owner.alternatives().iter().any(|part| part.as_object().is_some() || matches!(part, Value::Generic(_)))
        };
        policy(at.file).interfaces_lend
            && match &suspect.fault {
                Fault::Member(owner) => is_object(owner) && self.is_lent(name, at, &[]),
                Fault::Call { callee, .. } => match callee.get().node {
                    Node::Member { of, .. } if is_object(&self.value(at.file, of)) => {
                        self.is_lent(name, at, self.lookup(*callee).defs())
                    }
                    _ => false,
                },
                _ => false,
            }
    }

    /// Whether an interface that is in reach anywhere in the file of `at` has this member, or may. An import that guard cannot
    /// read counts if it is flagged `INTERFACE`. Definitions in `known` do not count.
    fn is_lent(&self, member: &str, at: ExprRef<'i>, known: &[DefRef<'i>]) -> bool {
        let file = at.file;
        let spaces = if let Node::Member { spaces, .. } = at.get().node { spaces } else { Spaces::ANY };
        let has_member = |value: &Value<'i>| {
            let is_interface =
                value.as_object().is_some_and(|(object, _)| object.class.get().flags.has(Flags::INTERFACE));
            is_interface && {
                let lookup = self.member(value, member, spaces);
                let is_open = matches!(lookup, Lookup::Missing(Some(Doubt::Total(_))));
                is_open || lookup.defs().iter().any(|def| !known.contains(def))
            }
        };
        // One that is flagged `CONDITIONAL` too lends only to classes that implement it, which the project's own do
        // in plain sight.
        let owner = if let Node::Member { of, .. } = at.get().node { self.value(file, of) } else { Value::Unknown };
        let is_own = owner.as_object().is_some_and(|(object, _)| {
            let lineage = self.lineage(object, Some(member));
            let is_ours = |class: DefRef| !class.file.is_library || class.get().flags.has(Flags::INTERFACE);
            !object.class.get().flags.has(Flags::INTERFACE)
                && !lineage.has_unread_lender
                && lineage.ancestors.iter().all(|ancestor| is_ours(ancestor.class))
        });
        let is_variant = member.starts_with(char::is_uppercase) && member.contains(char::is_lowercase);
        let may_be_interface = |import: &DefRef<'i>| {
            let target = import.get().value.map(|value| self.lookup(import.file.expr(value)));
            let flags = import.get().flags;
            flags.has(Flags::INTERFACE)
                && !is_variant
                && !(is_own && flags.has(Flags::CONDITIONAL))
                && !matches!(target, Some(Lookup::Missing(None)))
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
        let implemented = file.facts.extensions.iter().filter(is_around).flat_map(|extension| &extension.bases);
        if implemented.map(|&base| self.value(file, base)).any(|base| base == Value::Unknown || has_member(&base)) {
            return true;
        }
        let mut scopes: Vec<ScopeRef<'i>> =
            (0..file.facts.scopes.len() as u32).map(|id| file.scope(ScopeId(id))).collect();
        scopes.extend(language(file).ambient(file, None, self.files).scopes);
        let mut seen = rustc_hash::FxHashSet::default();
        while let Some(scope) = scopes.pop() {
            if !seen.insert(scope) {
                continue;
            }
            let may_lend = |def: &DefRef| {
                matches!(def.get().kind, DefKind::Import | DefKind::Class) && def.get().spaces.meets(Spaces::TYPE)
            };
            if scope.get().defs.iter().map(|&id| scope.file.def(id)).filter(may_lend).any(lends) {
                return true;
            }
            for &wildcard in &scope.get().wildcards {
                for source in self.value(scope.file, wildcard).alternatives() {
                    match source {
                        Value::Module(module) => {
                            let reach = self.module_reach(module, None);
                            if matches!(reach.doubt, Some(Doubt::Total(_))) {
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
