//! What a call gives, and what it expects of each argument.

use std::rc::Rc;

use super::overloads::{Given, at_position, parameters, taking};
use super::resolver::{Resolver, policy};
use super::value::{Context, Exactness, Function, Object, Value};
use crate::lang::facts::Namespaces;
use crate::lang::traits::Form;
use crate::lang::{CALL, DefRef, Inference};

impl<'i> Resolver<'i> {
    pub fn result_of_call(&self, callee: &Value<'i>, given: Given<'_, 'i>) -> Value<'i> {
        let has_operator = |name| self.member(callee, name, Namespaces::FUNCTION).is_found();
        callee.map(|callee| match callee {
            Value::Function(function) => Value::union(self.overloads(function, given).into_iter().map(|def| {
                let declared = self.declared_result(def);
                declared.bound(&self.infer(def, &function.context, given, &declared, None))
            })),
            Value::Type(made) => match &**made {
                _ if policy(given.file).class_call_operator.is_some_and(has_operator) => Value::Unknown,
                Value::Object(object) if self.may_make_another(object) => made.with_objects(&|object| {
                    object.exactness =
                        if object.exactness == Exactness::Exact { Exactness::Declared } else { object.exactness };
                }),
                Value::Object(object) => self.constructed(object, given).unwrap_or_else(|| Value::clone(made)),
                made => made.clone(),
            },
            Value::Generic(alias) => self.result_of_call(&alias.1.bound(&Context::default()), given),
            Value::Namespace(_) => Value::Nothing,
            Value::Object(_) => match self.call_operator(callee, given.arguments.constructs) {
                Value::Nothing => Value::Nothing,
                operator => self.result_of_call(&operator, given),
            },
            _ => Value::Unknown,
        })
    }

    /// An instance of a generic class, with the type arguments that its constructor's arguments show.
    fn constructed(&self, object: &Rc<Object<'i>>, given: Given<'_, 'i>) -> Option<Value<'i>> {
        let is_open = object.arguments.is_empty() && !object.class.get().detail().type_parameters.is_empty();
        let constructor = (is_open && !given.arguments.given.is_empty()).then(|| self.constructor(object))??;
        let own = self.with_own_parameters(&Value::Object(object.clone()));
        let made = Value::union(self.overloads(&constructor, given).into_iter().map(|def| {
            // `zip.__new__` says in its result what its arguments become.
            let declared = match self.declared_result(def) {
                Value::Object(result) if result.class == object.class => Value::Object(result),
                _ => own.clone(),
            };
            declared.bound(&self.infer(def, &constructor.context, given, &declared, None))
        }));
        Some(made.with_objects(&|made| made.exactness = object.exactness)).filter(|made| *made != Value::Unknown)
    }

    /// The function that takes the arguments of a class's call, where types are inferred.
    fn constructor(&self, object: &Rc<Object<'i>>) -> Option<Rc<Function<'i>>> {
        let (policy, mro) = (policy(object.class.file), self.mro(object, None));
        if policy.inference == Inference::None
            || mro.any_is(Form::Record)
            || mro.metaclass.is_some() && !object.class.file.is_library
        {
            return None;
        }
        let defines = |class: DefRef, name: &str| {
            class.get().body.is_some_and(|body| !class.file.facts.named(body, name).is_empty())
        };
        let name = mro.classes().find_map(|class| policy.constructors.iter().find(|name| defines(class, name)))?;
        match self.member(&Value::Object(object.clone()), name, Namespaces::ANY).value() {
            Value::Function(function) => Some(function),
            _ => None,
        }
    }

    /// Whether a constructor returns its result, which may then be of a subclass.
    fn may_make_another(&self, object: &Rc<Object<'i>>) -> bool {
        let class = Value::type_of(Value::Object(object.clone()));
        let policy = policy(object.class.file);
        let returns = |def: &DefRef| def.get().detail().returns.is_some() && !def.file.is_library;
        policy.duck_typed
            && policy
                .constructors
                .iter()
                .any(|name| self.member(&class, name, Namespaces::ANY).defs().iter().any(returns))
    }

    /// The function that a call of an object runs. `Nothing` for the part of `Handler & { id: string }` that has none.
    pub(super) fn call_operator(&self, callee: &Value<'i>, constructs: bool) -> Value<'i> {
        let Value::Object(object) = callee else { return Value::Unknown };
        let policy = policy(object.class.file);
        let Some(name) = (if constructs { policy.construct_operator } else { policy.call_operator }) else {
            return Value::Unknown;
        };
        match self.has_member(object, name) {
            Some(false) if policy.inference == Inference::Structural => Value::Nothing,
            Some(true) if let function @ Value::Function(_) = self.member(callee, name, Namespaces::ANY).value() => {
                function
            }
            _ => Value::Unknown,
        }
    }

    /// A value of the type that is declared for an argument.
    pub(super) fn expected(&self, callee: &Value<'i>, given: Given<'_, 'i>, argument: usize) -> Value<'i> {
        callee.map(|callee| match (callee, callee.as_object()) {
            (Value::Function(function), _) => Value::union(self.overloads(function, given).into_iter().map(|def| {
                let parameter = taking(parameters(def, &function.context), given.arguments).nth(argument).flatten();
                let declared = self.declared_for(def, parameter, &function.context);
                let inferred = self.infer(def, &function.context, given, &declared, Some(argument));
                declared.bound(&inferred)
            })),
            (_, Some((class, true))) => {
                let written =
                    given.arguments.types.iter().map(|id| self.value(given.file, *id).instance(Exactness::Declared));
                let class = if given.arguments.types.is_empty() {
                    class.clone()
                } else {
                    class.with_arguments(written.collect())
                };
                self.constructor(&class)
                    .map(|it| self.expected(&Value::Function(it), given, argument))
                    .unwrap_or_default()
            }
            (_, Some(_)) => self.expected(&self.call_operator(callee, given.arguments.constructs), given, argument),
            (Value::Namespace(_) | Value::Nothing, _) => Value::Nothing,
            _ => Value::Unknown,
        })
    }

    /// What `this` is in a lambda of this type.
    pub(super) fn receiver_of(&self, function: &Value<'i>) -> Value<'i> {
        function.map(|part| match part {
            Value::Function(function) => Value::union(function.defs.iter().map(|def| {
                let typed = |id| self.value(def.file, id).instance(Exactness::Declared).bound(&function.context);
                def.get().detail().receiver.map_or(Value::Nothing, typed)
            })),
            // The other overloads of its callee may take a plain value in that place.
            Value::Object(object) if self.has_member(object, CALL) == Some(false) => Value::Nothing,
            Value::Object(_) => self.receiver_of(&self.call_operator(part, false)),
            Value::Nothing => Value::Nothing,
            _ => Value::Unknown,
        })
    }

    /// What a function of this type is given at a position.
    pub(super) fn parameter_of(&self, function: &Value<'i>, position: usize) -> Value<'i> {
        function.map(|part| match part {
            Value::Function(function) => Value::union(function.defs.iter().map(|&def| {
                let declared = at_position(parameters(def, &function.context), position).and_then(|it| it.declared);
                let declared = declared.map(|declared| self.value(def.file, declared)).unwrap_or_default();
                declared.instance(Exactness::Declared).bound(&function.context)
            })),
            Value::Object(_) => self.parameter_of(&self.call_operator(part, false), position),
            Value::Nothing | Value::Tuple(_) => Value::Nothing,
            _ => Value::Unknown,
        })
    }
}
