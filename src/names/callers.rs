//! What a parameter with no declared type holds, where every call of its function is in sight and they agree.

use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::fingerprints::Fingerprints;
use super::overloads::taking;
use super::resolver::{Resolver, policy};
use super::value::{Exactness, Value};
use crate::lang::facts::{DefKind, ExprId, Marks, Node, Span};
use crate::lang::{DefRef, File, Files, Inference};
use crate::project::text::quoted_words;
use crate::project::{FileKind, relative_to};

/// A function whose name stands in more files than this has callers that are not followed.
const MOST_FILES: usize = 6;

/// Where a file mentions each name.
pub struct Mentions<'i> {
    written: FxHashMap<&'i str, Vec<ExprId>>,
    /// Each callee, with its call.
    calls: FxHashMap<ExprId, ExprId>,
    /// A string may name a function for `getattr`, a mock or `__all__`.
    quoted: FxHashSet<String>,
    /// `from jobs import run as start` calls it by another name.
    renamed: FxHashSet<&'i str>,
}

impl<'i> Resolver<'i> {
    pub(super) fn passed(&self, parameter: DefRef<'i>) -> Option<Value<'i>> {
        let home = parameter.file;
        let function = home.def(home.facts[parameter.get().scope].owner.filter(|_| self.follows_callers)?);
        let name = function.get().name.as_str();
        let paths = self.files.paths_mentioning(name);
        let files =
            (paths.len() <= MOST_FILES).then(|| self.related(name, home)).filter(|it| it.len() == paths.len())?;
        let is_test = |file: &File| {
            relative_to(self.files.tree().root(), &file.path).is_some_and(|it| FileKind::of(&it).is_test())
        };
        let (mut passed, mut has_real_caller) = (Vec::new(), false);
        for &file in files.iter() {
            for call in self.calls_of(function, file)? {
                let Node::Call { arguments, .. } = &file.facts[call].node else { return None };
                let mut taken = taking(function.get().detail().parameters.as_deref()?, arguments).zip(&arguments.given);
                let (_, argument) = taken.find(|(taker, _)| taker.is_some_and(|it| it.name == parameter.get().name))?;
                passed.push(self.value(file, argument.value).with_objects(&|object| {
                    object.refinement = None;
                    object.exactness =
                        if object.exactness == Exactness::This { Exactness::This } else { Exactness::Declared };
                }));
                // A test may pass a fake that has only what its path needs.
                has_real_caller |= !is_test(file) || is_test(home);
            }
        }
        Some(Value::union(passed)).filter(|value| has_real_caller && matches!(value, Value::Object(_)))
    }

    /// None if the file may reach the function in another way than by calling it.
    fn calls_of(&self, function: DefRef<'i>, file: &'i File) -> Option<Vec<ExprId>> {
        let (name, mentions) = (function.get().name.as_str(), self.mentions_in(file));
        if mentions.quoted.contains(name) || mentions.renamed.contains(name) {
            return None;
        }
        let mut calls = Vec::new();
        for &id in mentions.written.get(name).into_iter().flatten() {
            let origins = self.origins(&self.lookup(file.expr(id)));
            let is_unresolved = origins.is_empty() || origins.iter().any(|it| it.get().kind == DefKind::Import);
            if is_unresolved {
                return None;
            } else if origins.contains(&function) && !file.facts[id].marks.has(Marks::IMPORTED) {
                calls.push(*mentions.calls.get(&id)?);
            }
        }
        Some(calls)
    }

    fn mentions_in(&self, file: &'i File) -> Rc<Mentions<'i>> {
        let facts = &file.facts;
        let index = || {
            let quoted = quoted_words(&self.files.text(file).unwrap_or_default()).map(String::from).collect();
            let imports = facts.defs.iter().filter(|def| def.kind == DefKind::Import);
            let renamed = imports.filter_map(|def| facts[def.value?].name().filter(|name| *name != def.name)).collect();
            let mut mentions = Mentions { written: FxHashMap::default(), calls: FxHashMap::default(), quoted, renamed };
            for id in facts.expr_ids().filter(|id| facts[*id].span != Span::default()) {
                match (&facts[id].node, facts[id].name()) {
                    (Node::Call { callee, .. }, _) => drop(mentions.calls.insert(*callee, id)),
                    (_, Some(name)) => mentions.written.entry(name).or_default().push(id),
                    _ => {}
                }
            }
            Rc::new(mentions)
        };
        self.mentions.borrow_mut().entry(std::ptr::from_ref(file)).or_insert_with(index).clone()
    }
}

/// The functions whose parameters may hold something else, since two versions of a file call or mention them otherwise.
pub fn called_otherwise<'f>(
    before: Option<&'f File>,
    after: Option<&'f File>,
    files: &'f dyn Files,
) -> impl Iterator<Item = &'f str> {
    let uses = |file: Option<&'f File>| {
        let mut uses = FxHashSet::default();
        if let Some(File { facts, .. }) = file.filter(|file| policy(file).inference == Inference::Nominal) {
            let mut prints = Fingerprints::of(facts);
            for id in facts.expr_ids() {
                let named = if let Node::Call { callee, .. } = facts[id].node { callee } else { id };
                uses.extend(facts[named].name().map(|name| (name, prints.site(id))));
            }
        }
        uses
    };
    let (old, new) = (uses(before), uses(after));
    let names: BTreeSet<&str> = old.symmetric_difference(&new).map(|(name, _)| *name).collect();
    let lang = before.or(after).map(|file| file.lang);
    names.into_iter().filter(move |name| {
        let learns = |file: &&File| {
            file.facts.exprs.iter().any(|it| matches!(&it.node, Node::Passed { function, .. } if function == name))
        };
        files.paths_mentioning(name).len() <= MOST_FILES + 1
            && lang.is_some_and(|lang| files.mentioning(name, lang).iter().any(learns))
    })
}
