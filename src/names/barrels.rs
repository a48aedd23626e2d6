//! Scopes with many wildcards, such as a barrel of `export *` or a prelude, indexed once by what each supplies.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::resolver::{Resolver, policy};
use super::value::Value;
use crate::lang::ScopeRef;
use crate::lang::facts::{Doubt, ExprId, Name};

/// With fewer wildcards than this, trying each is quicker than indexing them.
const FEWEST_WILDCARDS: usize = 16;

#[derive(Default)]
struct Barrel {
    supplying: FxHashMap<Name, Vec<ExprId>>,
    /// The wildcards whose names cannot be listed, and so are tried for every name.
    unlisted: Vec<ExprId>,
    /// That of the listed ones.
    doubt: Option<Doubt>,
}

impl<'i> Resolver<'i> {
    /// Those of a scope's wildcards that may supply `name`, and the doubt that the others bring.
    pub(super) fn wildcards_for(&self, scope: ScopeRef<'i>, name: &str) -> (Cow<'i, [ExprId]>, Option<Doubt>) {
        let all = &scope.get().wildcards;
        let can_list = !policy(scope.file).ignores_case && policy(scope.file).receivers.is_none();
        if all.len() < FEWEST_WILDCARDS || self.is_indexing || !can_list {
            return (all.into(), None);
        }
        let key = format!("{} {:?} {}", scope.id.0, scope.file.lang, scope.file.path.display());
        // An index must not depend on which file first asked for it, nor wait for itself.
        let barrel = self.files.remember(&key, || Self::for_indexing(self.files).index(scope));
        let mut chosen: Vec<ExprId> =
            barrel.supplying.get(name).into_iter().flatten().chain(&barrel.unlisted).copied().collect();
        chosen.sort_unstable();
        chosen.dedup();
        (chosen.into(), barrel.doubt)
    }

    fn index(&self, scope: ScopeRef<'i>) -> Barrel {
        let mut barrel = Barrel::default();
        for &wildcard in &scope.get().wildcards {
            // The `use crate::*` of a module that the root re-exports leads back here, and adds nothing.
            let leads_back =
                |source: &ScopeRef<'i>| source.get().wildcards.iter().all(|id| self.is_module_of(source, *id, scope));
            let Some(sources) = self.scopes_behind(&scope, wildcard).filter(|all| all.iter().all(leads_back)) else {
                barrel.unlisted.push(wildcard);
                continue;
            };
            for source in sources {
                barrel.doubt = barrel.doubt.max(source.get().doubt);
                for &def in &source.get().defs {
                    barrel.supplying.entry(source.file.facts[def].name.clone()).or_default().push(wildcard);
                }
            }
        }
        barrel
    }

    /// The scopes that hold all that a wildcard names, if nothing else does.
    fn scopes_behind(&self, scope: &ScopeRef<'i>, wildcard: ExprId) -> Option<Vec<ScopeRef<'i>>> {
        match self.value(scope.file, wildcard) {
            Value::Namespace(body) => Some(vec![body]),
            Value::Module(module) => {
                let reach = self.module_reach(&module, None);
                let is_whole =
                    reach.doubt.is_none() && reach.known.is_empty() && reach.scopes.len() == module.places.len();
                let is_own = reach.scopes.iter().all(|it| module.places.contains(&it.file.path));
                (is_whole && is_own && !reach.scopes.is_empty()).then_some(reach.scopes)
            }
            _ => None,
        }
    }

    fn is_module_of(&self, from: &ScopeRef<'i>, wildcard: ExprId, scope: ScopeRef<'i>) -> bool {
        matches!(self.value(from.file, wildcard), Value::Module(module) if self.module_reach(&module, None).scopes == [scope])
    }
}
