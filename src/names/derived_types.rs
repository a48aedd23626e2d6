//! Types that are worked out from others: `keyof T`, `T[K]`, `Pick`, `Omit`, `ReturnType` and `Awaited`.

use std::rc::Rc;

use super::members::Ancestor;
use super::resolver::{Resolver, policy};
use super::value::{Refinement, Value};
use crate::lang::facts::{Namespaces, TypeOperator};

/// A type may be derived from itself, so only this many steps are taken.
const MOST_STEPS: usize = 5;
/// `T[K]` with more keys than this is unknown.
const MOST_KEYS: usize = 24;

fn is_derived(value: &Value) -> bool {
    match value {
        Value::Type(inner) => is_derived(inner),
        Value::Union(parts) => parts.iter().any(is_derived),
        other => matches!(other, Value::Derived(..)),
    }
}

fn is_unbound(value: &Value) -> bool {
    value.alternatives().iter().any(|part| matches!(part, Value::Parameter(_) | Value::Receiver | Value::Derived(..)))
}

impl<'i> Resolver<'i> {
    /// With each derived type whose operands are known replaced by what it comes to.
    pub(super) fn worked_out(&self, value: &Value<'i>) -> Value<'i> {
        self.worked_out_in(value, MOST_STEPS)
    }

    fn worked_out_in(&self, value: &Value<'i>, steps: usize) -> Value<'i> {
        if !is_derived(value) {
            return value.clone();
        }
        value.map(|part| match part {
            Value::Type(inner) => Value::type_of(self.worked_out_in(inner, steps)),
            Value::Derived(..) if steps == 0 => Value::Unknown,
            Value::Derived(operator, operands) => {
                let operands: Rc<[_]> = operands.iter().map(|operand| self.worked_out_in(operand, steps - 1)).collect();
                if operands.iter().any(is_unbound) {
                    return Value::Derived(*operator, operands);
                }
                self.worked_out_in(&self.derive(*operator, &operands).unwrap_or_default(), steps - 1)
            }
            other => other.clone(),
        })
    }

    fn derive(&self, operator: TypeOperator, operands: &[Value<'i>]) -> Option<Value<'i>> {
        let (whole, key) = (operands.first()?, operands.get(1).and_then(|key| Some(key.as_object()?.0)));
        let keys = key.and_then(|key| key.spellings());
        let refined = |refinement: Refinement<'i>| {
            let refinement = Rc::new(refinement);
            // `Pick<Omit<T, "a">, "b">` keeps the outer one alone, which leaves more members and never fewer.
            whole.with_objects(&|object| object.refinement = Some(refinement.clone()))
        };
        Some(match operator {
            TypeOperator::Pick => keys.map_or_else(|| whole.clone(), |keys| refined(Refinement::Only(keys.to_vec()))),
            TypeOperator::Omit => keys
                .filter(|_| !operands[1].has_partial())
                .map_or_else(|| whole.clone(), |keys| refined(Refinement::Without(keys.to_vec()))),
            TypeOperator::Keys => self.keys_of(whole)?,
            TypeOperator::Indexed => match keys.filter(|keys| keys.len() <= MOST_KEYS) {
                _ if policy(key?.class.file).scalars.contains(&&*key?.class.get().name) => {
                    self.element(key?.class.file, whole)
                }
                keys => Value::union(keys?.iter().map(|key| self.member(whole, key, Namespaces::ANY).value())),
            },
            TypeOperator::ReturnType => whole.map(|part| match part {
                Value::Function(function) => {
                    Value::union(function.defs.iter().map(|def| self.returned(*def, &function.context)))
                }
                _ => Value::Unknown,
            }),
            TypeOperator::Awaited => whole.map(|part| match part {
                Value::Object(object) => self.awaited(part, policy(object.class.file)),
                _ => Value::Unknown,
            }),
        })
    }

    /// A string that names one of an object's members. A union's keys may be fewer or more than those of its parts.
    fn keys_of(&self, whole: &Value<'i>) -> Option<Value<'i>> {
        let Value::Object(object) = whole else { return None };
        let (file, mro) = (object.class.file, self.mro(object, None));
        let is_own = |class: &&Ancestor| Some(&*class.class.get().name) != policy(file).root_class;
        let bodies = mro.ancestors.iter().filter(is_own).flat_map(|ancestor| &ancestor.bodies);
        let names = bodies.flat_map(|(body, _)| body.get().defs.iter().map(|def| body.file.facts[*def].name.as_str()));
        let spelt = Rc::new(Refinement::Spelt(names.filter(|name| !object.hides(name)).collect()));
        mro.doubt.is_none().then(|| {
            self.string(file).with_objects(&|key| (key.refinement, key.is_partial) = (Some(spelt.clone()), true))
        })
    }
}
