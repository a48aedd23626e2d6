//! What a value may be once its type has been tested.

use std::rc::Rc;

use super::overloads::is_primitive;
use super::resolver::Resolver;
use super::value::{Exactness, Object, Value};
use crate::lang::facts::{Flags, Namespaces, Outcome};

impl<'i> Resolver<'i> {
    pub(super) fn narrowed(&self, value: &Value<'i>, class: impl Fn() -> Value<'i>, outcome: Outcome) -> Value<'i> {
        if *value == Value::Unknown && outcome != Outcome::Passed {
            return Value::Unknown;
        }
        let class = class().map(|class| match class {
            // `declare var Request: { prototype: Request }`
            Value::Object(_) => Value::type_of(self.member(class, "prototype", Namespaces::ANY).value()),
            _ => class.clone(),
        });
        let tested = match class.instance(Exactness::Declared) {
            // `isinstance(pet, (Cat, Dog))`
            Value::Tuple(classes) => Value::union(classes.iter().cloned()),
            tested => tested,
        };
        let as_object = |part: &Value<'i>| if let Value::Object(object) = part { Some(object.clone()) } else { None };
        let Some(classes) = tested.alternatives().iter().map(as_object).collect::<Option<Vec<_>>>() else {
            return Value::union([value.clone(), tested]);
        };
        let descends = |object: &Rc<Object<'i>>, base: &Rc<Object<'i>>| self.mro(object, None).includes(base.class);
        let passes =
            |part: &Value<'i>| as_object(part).is_some_and(|it| classes.iter().any(|class| descends(&it, class)));
        let parts = value.alternatives().iter();
        let is_interface = |class: &Rc<Object>| class.class.get().flags.has(Flags::INTERFACE);
        // A part of the tested class itself knows its type arguments.
        let is_new = |class: &&Rc<Object<'i>>| {
            !value.alternatives().iter().filter_map(as_object).any(|it| it.class == class.class)
        };
        let added = || classes.iter().filter(is_new).cloned().map(Value::Object);
        match outcome {
            // What stands behind an unknown value may be a subclass from a library that guard cannot read.
            Outcome::Passed if *value == Value::Unknown => {
                let is_final =
                    |class: &Rc<Object>| !is_interface(class) && (!class.class.file.is_library || is_primitive(class));
                if classes.iter().all(is_final) { tested } else { Value::Unknown }
            }
            Outcome::Passed if !classes.iter().any(is_interface) => {
                // `self` may have bases that its class has not, and so may a part that guard cannot read whole.
                let may_pass = |part: &&Value<'i>| {
                    let is_open =
                        |it: Rc<Object<'i>>| it.exactness == Exactness::This || self.mro(&it, None).has_unread_base;
                    passes(part) || as_object(part).is_none_or(is_open)
                };
                let is_related = |part: &Value<'i>| {
                    passes(part) || as_object(part).is_some_and(|it| classes.iter().any(|class| descends(class, &it)))
                };
                // A `Drawable` that is tested for `Sized` is both.
                let is_either = parts.clone().any(is_related) && !value.has_partial();
                let kept = parts.filter(|part| !is_either || may_pass(part)).cloned();
                Value::union(kept.chain(added()))
            }
            // `mode is "read"` fails for other strings too.
            Outcome::Failed
                if classes.iter().any(|it| {
                    it.is_partial || it.refinement.is_some() || it.arguments.iter().any(|it| *it != Value::Unknown)
                }) =>
            {
                value.clone()
            }
            Outcome::Failed => Value::union(parts.filter(|part| !passes(part)).cloned()),
            _ => Value::union(parts.cloned().chain(added())),
        }
    }

    /// The type that a function tests its argument for.
    pub(super) fn guarded_by(&self, function: &Value<'i>) -> Value<'i> {
        function.map(|part| match part {
            Value::Function(function) => Value::union(function.defs.iter().map(|def| {
                let guarded = |id| self.value(def.file, id).bound(&function.context);
                def.get().detail().guards.map_or(Value::Nothing, guarded)
            })),
            Value::Object(_) => self.guarded_by(&self.call_operator(part, false)),
            Value::Type(_) | Value::Namespace(_) | Value::Nothing => Value::Nothing,
            _ => Value::Unknown,
        })
    }
}
