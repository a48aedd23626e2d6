//! The real names that a wrong one was probably meant to be.

use super::resolver::{Resolver, language, policy};
use super::scopes::enclosing;
use super::value::Value;
use crate::lang::facts::Name;
use crate::lang::{LookupScopes, ScopeRef};
use crate::project::near;
use rustc_hash::FxHashSet;

const HABITS: &str = include_str!("../../config/habits.txt");

/// First the name for the same thing here, if `name` is another language's; then near spellings.
pub fn best(name: &str, candidates: &[Name]) -> Vec<String> {
    let folded = |name: &str| name.replace('_', "").to_lowercase();
    let wanted = folded(name);
    let meanings =
        HABITS.lines().filter(|line| !line.starts_with('#') && line.split(' ').any(|word| folded(word) == wanted));
    let real = |synonym: &str| {
        let synonym = folded(synonym);
        candidates.iter().find(|real| *real != name && !real.starts_with('_') && folded(real) == synonym)
    };
    let mut best: Vec<String> =
        meanings.flat_map(|line| line.split(' ')).find_map(real).map(Name::to_string).into_iter().collect();
    let spelt_alike = near::nearest(name, candidates.iter().map(Name::as_str));
    best.extend(spelt_alike.into_iter().filter(|near| Some(near) != best.first()).collect::<Vec<_>>());
    best.truncate(3);
    best
}

fn names_in(scope: ScopeRef<'_>) -> impl Iterator<Item = Name> {
    scope.get().defs.iter().map(move |&def| scope.file.facts[def].name.clone())
}

impl<'i> Resolver<'i> {
    /// Every name in reach in a scope.
    pub fn names_around(&self, start: ScopeRef<'i>) -> Vec<Name> {
        let (file, mut names) = (start.file, Vec::new());
        for scope in enclosing(start) {
            names.extend(names_in(scope));
            for &source in scope.get().wildcards.iter().chain(&scope.get().receiver) {
                names.extend(self.members_of(&self.value(file, source)));
            }
        }
        self.list_reach(language(file).ambient(file, None, self.files), &mut names, &mut FxHashSet::default());
        names
    }

    pub fn members_of(&self, owner: &Value<'i>) -> Vec<Name> {
        let mut names = Vec::new();
        self.list_members(owner, &mut names, &mut FxHashSet::default());
        // `<init>` and its like are guard's own.
        names.retain(|name| !name.starts_with('<'));
        names
    }

    fn list_members(&self, owner: &Value<'i>, names: &mut Vec<Name>, seen: &mut FxHashSet<ScopeRef<'i>>) {
        for part in owner.alternatives() {
            match (part, part.as_object()) {
                (Value::Module(module), _) => self.list_reach(self.module_reach(module, None), names, seen),
                (Value::Namespace(body), _) => {
                    self.list_reach(LookupScopes { scopes: vec![*body], ..LookupScopes::default() }, names, seen)
                }
                (_, Some((object, _))) => {
                    let mro = self.mro(object, None);
                    names.extend(
                        mro.ancestors
                            .iter()
                            .flat_map(|ancestor| &ancestor.bodies)
                            .flat_map(|(body, _)| names_in(*body))
                            .filter(|name| !object.hides(name)),
                    );
                }
                _ => {}
            }
        }
    }

    fn list_reach(&self, reach: LookupScopes<'i>, names: &mut Vec<Name>, seen: &mut FxHashSet<ScopeRef<'i>>) {
        names.extend(reach.known);
        for scope in reach.scopes {
            if seen.insert(scope) {
                names.extend(names_in(scope));
                for &wildcard in scope.get().wildcards.iter().filter(|_| policy(scope.file).wildcards_reexport) {
                    self.list_members(&self.value(scope.file, wildcard), names, seen);
                }
            }
        }
    }
}
