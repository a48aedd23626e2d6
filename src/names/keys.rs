//! Keys that are held to a declared type: those of an object literal, a tag's attributes, and a `TypedDict`'s.

use std::rc::Rc;

use super::members::is_bundled;
use super::overloads::is_primitive;
use super::resolver::{Lookup, Resolver, policy};
use super::scopes::{defined_in, merged};
use super::value::{Context, Exactness, Object, Value};
use crate::lang::File;
use crate::lang::facts::{Doubt, Excuse, KeyUse, Name, Namespaces};
use crate::lang::traits::Form;

const OPEN: Lookup<'static> = Lookup::Missing(Some(Doubt::Silent(Excuse::UnknownReceiver)));

impl<'i> Resolver<'i> {
    /// A key is absent only if every type that could take the literal is read whole, and lacks it.
    pub(super) fn key(&self, from: &'i File, owner: &Value<'i>, name: &'i str, usage: KeyUse) -> Lookup<'i> {
        let holders = self.holders_of_keys(from, owner, usage);
        let (mut found, mut is_open) = (Vec::new(), *holders.alternatives() == [Value::Nothing]);
        for holder in holders.alternatives() {
            match self.key_of(from, holder, name, usage) {
                Lookup::Missing(doubt) => is_open |= doubt.is_some(),
                lookup => found.push(lookup),
            }
        }
        match merged(found) {
            Some(Lookup::Found { defs, .. }) if is_open => Lookup::Found { defs, value: Value::Unknown },
            Some(lookup) => lookup,
            None if is_open => OPEN,
            None => Lookup::Missing(None),
        }
    }

    /// In `string | Options | (() => Options)`, a literal with keys can only be `Options`.
    pub(super) fn holders_of_keys(&self, from: &'i File, owner: &Value<'i>, usage: KeyUse) -> Value<'i> {
        if usage == KeyUse::Read {
            return self.as_owner(from, owner);
        }
        let is_plain = |object: &Object| {
            is_primitive(object)
                || (is_bundled(object.class) && Some(&*object.class.get().name) == policy(from).tuple_class)
        };
        owner.map(|part| match part {
            Value::Object(object) if is_plain(object) => Value::Nothing,
            // A type checker goes by the declared type, whatever its subtypes have.
            Value::Object(_) => part.with_objects(&|object| object.exactness = Exactness::Exact),
            Value::Function(_) | Value::Tuple(_) => Value::Nothing,
            _ => Value::Unknown,
        })
    }

    fn key_of(&self, from: &'i File, holder: &Value<'i>, name: &'i str, usage: KeyUse) -> Lookup<'i> {
        let Value::Object(object) = holder else { return OPEN };
        match policy(from).indexer {
            Some(_) if self.mro(object, None).any_is(Form::Keyed) => self.field(object, name),
            Some(indexer) if usage == KeyUse::Read => Lookup::value_only(self.indexed(from, holder, indexer, name)),
            Some(_) => OPEN,
            None => match self.member(holder, name, Namespaces::ANY) {
                Lookup::Missing(Some(Doubt::DYNAMIC)) => Lookup::value_only(self.element(from, holder)),
                // A type with no members takes any literal.
                Lookup::Missing(None) if self.keys_of_holder(holder).is_empty() => OPEN,
                lookup => lookup,
            },
        }
    }

    fn field(&self, object: &Rc<Object<'i>>, name: &str) -> Lookup<'i> {
        let mro = self.mro(object, None);
        for (body, parameters) in mro.ancestors.iter().flat_map(|ancestor| &ancestor.bodies) {
            let defs = defined_in(*body, name, Namespaces::ANY);
            if defs.iter().any(|def| def.get().variable().field.is_some()) {
                let context = Context { parameters: parameters.clone(), ..Context::default() };
                return Lookup::Found { value: self.value_of_defs(&defs, Some(&context)), defs: defs.into() };
            }
        }
        Lookup::Missing(mro.doubt)
    }

    /// The keys that a type names, to suggest from.
    pub(super) fn keys_of_holder(&self, holder: &Value<'i>) -> Vec<Name> {
        let mut names = Vec::new();
        for (object, _) in holder.alternatives().iter().filter_map(Value::as_object) {
            let mro = self.mro(object, None);
            let bodies =
                mro.classes().filter(|class| !is_bundled(*class)).filter_map(|it| Some(it.file.scope(it.get().body?)));
            let defs = bodies.flat_map(|body| body.get().defs.iter().map(move |def| &body.file.facts[*def].name));
            names.extend(defs.filter(|name| !object.hides(name) && !name.starts_with("__")).cloned());
        }
        names
    }
}
