//! Members that a type is given from outside, and has only where they are in reach: `static int Words(this string s)`.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::members::Mro;
use super::resolver::{Lookup, Resolver, language, policy};
use super::scopes::{defined_in, enclosing, merged};
use super::value::{Context, Exactness, Object, Value};
use crate::lang::facts::{DefKind, Doubt, Excuse, Flags, Namespaces};
use crate::lang::{DefRef, File, ScopeRef};

/// The extension members of one name at one place.
#[derive(Default)]
pub struct InReach<'i> {
    pub defs: Vec<DefRef<'i>>,
    /// One of this very name is imported from what guard cannot read.
    is_unread: bool,
    pub has_unread_import: bool,
    has_unread_receiver: bool,
}

fn is_extension(def: &DefRef) -> bool {
    def.get().spaces.has(Namespaces::EXTENSION)
}

impl<'i> Resolver<'i> {
    /// A member as code in `scope` sees it.
    pub(super) fn member_from(
        &self,
        scope: ScopeRef<'i>,
        owner: &Value<'i>,
        name: &str,
        spaces: Namespaces,
    ) -> Lookup<'i> {
        let policy = policy(scope.file);
        let mut own = self.member(owner, name, spaces);
        let is_object = owner.alternatives().iter().any(|part| part.as_object().is_some());
        if !policy.has_extension_members || !is_object || spaces == Namespaces::TYPE {
            return own;
        }
        if own.defs().iter().all(|def| def.get().flags.has(Flags::PRIVATE) && def.file.lang != scope.file.lang)
            && spaces != Namespaces::ANY
        {
            own = self
                .through_getter(scope.file, owner, name)
                .filter(|_| !spaces.has(Namespaces::FUNCTION) || !own.is_found())
                .unwrap_or(own);
        }
        // A call that fits no method may fit an extension.
        let is_method = |def: &DefRef| def.get().kind == DefKind::Function;
        let may_be_overloaded = policy.overloads_inherit
            && spaces.has(Namespaces::FUNCTION)
            && (policy.calls_look_outward || own.defs().iter().all(is_method));
        // Of the types that a test may have narrowed a value to, one may have the member and another an extension.
        let may_be_narrowed = policy.has_smart_casts && owner.alternatives().len() > 1;
        if own.is_found() && !may_be_overloaded && !may_be_narrowed {
            return own;
        }
        let reach = self.extensions_in_reach(scope, name);
        let extended = owner.alternatives().iter().filter_map(|part| self.extended(part, &reach.defs, spaces));
        match (own, merged(extended.collect())) {
            (Lookup::Missing(doubt), None) => match self.doubt_about_extensions(owner, &reach) {
                silent @ Some(Doubt::Silent(_)) => Lookup::Missing(silent),
                slight => Lookup::Missing(doubt.or(slight)),
            },
            (Lookup::Missing(None), Some(found)) if !reach.is_unread => found,
            // What guard cannot read comes first, if it has such a member.
            (Lookup::Missing(_), Some(found)) => Lookup::Found { defs: found.defs().into(), value: Value::Unknown },
            (own, found) if reach.is_unread => {
                Lookup::Found { defs: found.as_ref().unwrap_or(&own).defs().into(), value: Value::Unknown }
            }
            (own, found) => merged([own].into_iter().chain(found).collect()).unwrap_or(Lookup::UNKNOWN),
        }
    }

    fn through_getter(&self, from: &'i File, owner: &Value<'i>, property: &str) -> Option<Lookup<'i>> {
        language(from).getters(property).iter().find_map(|getter| {
            let Lookup::Found { defs, value } = self.member(owner, getter, Namespaces::FUNCTION) else { return None };
            let result = |part: &Value<'i>| match part {
                Value::Function(it) => Value::union(it.defs.iter().map(|def| self.returned(*def, &it.context))),
                _ => Value::Unknown,
            };
            defs.iter()
                .any(|def| def.file.lang != from.lang || def.file.is_library)
                .then(|| Lookup::Found { defs, value: value.map(result) })
        })
    }

    /// Why `owner` may have an extension member that guard has not seen.
    pub(super) fn doubt_about_extensions(&self, owner: &Value<'i>, reach: &InReach<'i>) -> Option<Doubt> {
        // A library cannot name the project's classes. It could only extend every type at once, which few do.
        let is_own = |(object, _): (&Rc<Object<'i>>, bool)| {
            let (mro, root) = (self.mro(object, None), self.root_class(object.class.file));
            !object.class.file.is_library
                && mro.unread_traits.is_empty()
                && mro.classes().all(|class| !class.file.is_library || Some(class) == root)
        };
        match owner.alternatives().iter().filter_map(Value::as_object).all(is_own) {
            _ if reach.is_unread => Some(Doubt::UNREAD),
            true => reach.has_unread_import.then_some(Doubt::WarnIfNowhere(Excuse::Extension)),
            false => (reach.has_unread_import || reach.has_unread_receiver).then_some(Doubt::UNREAD),
        }
    }

    fn root_class(&self, from: &'i File) -> Option<DefRef<'i>> {
        Some(self.builtin(from, policy(from).root_class?).as_object()?.0.class)
    }

    pub(super) fn extensions_in_reach(&self, start: ScopeRef<'i>, name: &str) -> Rc<InReach<'i>> {
        self.kept(&self.extension_members, (start, name.into()), || {
            let (file, mut reach) = (start.file, InReach::default());
            let mut named: Vec<DefRef> = Vec::new();
            for scope in enclosing(start) {
                named.extend(defined_in(scope, name, Namespaces::EXTENSION));
                // In Kotlin a class may hold extensions, which are in reach wherever it is `this`.
                let receiver = scope.get().receiver.filter(|_| policy(file).calls_look_outward);
                if let Some(receiver) = receiver.map(|it| self.owner(file, it)).filter(|it| *it != Value::Nothing) {
                    let lookup = self.member(&receiver, name, Namespaces::EXTENSION);
                    reach.has_unread_receiver |= matches!(lookup, Lookup::Missing(Some(_)));
                    named.extend(lookup.defs());
                }
                let lookup = self.through_wildcards(scope, name, Namespaces::EXTENSION, &mut FxHashSet::default());
                reach.has_unread_import |= matches!(lookup, Lookup::Missing(Some(_)));
                named.extend(lookup.defs());
            }
            let supplied = language(file).extension_members(file, name, self.files);
            reach.has_unread_import |= supplied.doubt.is_some();
            named.extend(supplied.scopes.into_iter().flat_map(|scope| defined_in(scope, name, Namespaces::EXTENSION)));
            let origins = self.origins(&Lookup::Found { defs: named.into(), value: Value::Unknown });
            reach.is_unread = origins.iter().any(|def| def.get().kind == DefKind::Import);
            reach.defs = origins.into_iter().filter(is_extension).collect();
            Rc::new(reach)
        })
    }

    /// Those of these extension members that may be for `owner`.
    fn extended(&self, owner: &Value<'i>, candidates: &[DefRef<'i>], spaces: Namespaces) -> Option<Lookup<'i>> {
        let (object, _) = owner.as_object().filter(|_| !candidates.is_empty())?;
        let mro = self.mro(object, None);
        let is_called = spaces == Namespaces::ANY || spaces.has(Namespaces::FUNCTION);
        let mut defs: Vec<DefRef> = candidates.iter().copied().filter(|def| self.may_extend(*def, &mro)).collect();
        let is_property = |def: &DefRef| def.get().flags.has(Flags::PROPERTY);
        // Kotlin has both `list.count` and `list.count()`.
        if defs.iter().any(|def| is_property(def) != is_called) {
            defs.retain(|def| is_property(def) != is_called);
        }
        let value = |def: &DefRef<'i>| {
            let parameters = self.bound_by_receiver(*def, &Value::Object(object.clone()));
            self.function(vec![*def], Some(&Context { parameters, receiver: Some(object.clone()), is_static: false }))
        };
        let value = joined(defs.iter().map(value).collect());
        (!defs.is_empty()).then(|| Lookup::Found { defs: defs.into(), value })
    }

    pub(super) fn may_extend(&self, extension: DefRef<'i>, mro: &Mro<'i>) -> bool {
        let declared = self.value(extension.file, extension.get().detail().receiver.unwrap_or_default());
        let may_be = |part: &Value<'i>| match part {
            Value::Object(wanted) => mro.includes(wanted.class) || mro.has_unread_base || !mro.unread_traits.is_empty(),
            Value::Function(_) | Value::Tuple(_) => false,
            _ => true,
        };
        self.bounded(&declared.instance(Exactness::Declared)).alternatives().iter().any(may_be)
    }

    /// The import that would give `owner` this member.
    pub(super) fn import_of_extension(&self, owner: &Value<'i>, name: &str, from: &'i File) -> Option<String> {
        let (object, _) = owner.alternatives().first()?.as_object().filter(|_| policy(from).has_extension_members)?;
        let related = self.related(name, from);
        let own = related.iter().flat_map(|file| file.facts.def_ids().map(|id| file.def(id)));
        let standard = language(from).standard_extension_members(name, self.files);
        let all = own.chain(standard.into_iter().flat_map(|scope| defined_in(scope, name, Namespaces::EXTENSION)));
        let mro = self.mro(object, None);
        let is_wanted = |def: &DefRef<'i>| {
            def.get().name == name
                && is_extension(def)
                && !def.get().flags.has(Flags::PRIVATE)
                && self.may_extend(*def, &mro)
        };
        let defined: Vec<DefRef> = all.filter(is_wanted).collect();
        (!defined.is_empty()).then(|| language(from).import_for(name, from, &defined, self.files))?
    }
}

/// One function for many overloads, since a union has room for few.
fn joined(values: Vec<Value<'_>>) -> Value<'_> {
    let (mut all, mut others) = (None, Vec::new());
    for value in values {
        match (value, &mut all) {
            (Value::Function(first), None) => all = Some(Rc::unwrap_or_clone(first)),
            (Value::Function(next), Some(all)) => {
                all.defs.extend(&next.defs);
                all.context.parameters.extend(next.context.parameters.iter().cloned());
            }
            (other, _) => others.push(other),
        }
    }
    Value::union(all.map(|all| Value::Function(Rc::new(all))).into_iter().chain(others))
}
