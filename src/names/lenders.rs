//! Interfaces that give their members to values of any class while they are in reach, as Rust's traits do.

use super::resolver::{Lookup, Resolver, language};
use super::value::Value;
use crate::lang::facts::{DefKind, Doubt, Flags, ScopeId, Spaces};
use crate::lang::{DefRef, File, ScopeRef};

impl<'i> Resolver<'i> {
    /// Whether an interface that is in reach anywhere in `file` has this member, or may. An import that guard cannot
    /// read counts if it is flagged `INTERFACE`. Definitions in `known` do not count.
    pub fn is_lent(&self, member: &str, file: &'i File, known: &[DefRef<'i>]) -> bool {
        let has_member = |value: &Value<'i>| {
            let is_interface =
                value.as_object().is_some_and(|(object, _)| object.class.get().flags.has(Flags::INTERFACE));
            is_interface && {
                let lookup = self.member(value, member, Spaces::ANY);
                let is_open = matches!(lookup, Lookup::Missing(Some(Doubt::Total(_))));
                is_open || lookup.defs().iter().any(|def| !known.contains(def))
            }
        };
        let lends = |def: DefRef<'i>| {
            let lookup = self.found(&[def]);
            match lookup.value() {
                Value::Unknown => self.origins(&lookup).iter().any(|origin| origin.get().flags.has(Flags::INTERFACE)),
                value => value.alternatives().iter().any(has_member),
            }
        };
        let mut implemented = file.facts.extensions.iter().flat_map(|extension| &extension.bases);
        if implemented.any(|&base| has_member(&self.value(file, base))) {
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
