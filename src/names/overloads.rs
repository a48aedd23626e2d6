//! Which signatures a call's arguments may mean. A misfit only rules an overload out, and is never reported.

use std::rc::Rc;

use super::calls::{Signature, signature};
use super::members::is_bundled;
use super::resolver::{Resolver, policy};
use super::value::{Context, Exactness, Function, Object, Refinement, Value};
use crate::lang::facts::{Arguments, Flags, Namespaces, Parameter, Passing};
use crate::lang::traits::Form;
use crate::lang::{DefRef, File, Inference};

/// Type arguments and bounds are compared this deep.
const DEEPEST: usize = 3;

/// The arguments of a call, and the file that they stand in.
#[derive(Clone, Copy)]
pub struct Given<'a, 'i> {
    pub file: &'i File,
    pub arguments: &'a Arguments,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    No,
    Maybe,
    Yes,
}

/// A number, a string or the like, which no other class can stand in for.
pub fn is_primitive(object: &Object) -> bool {
    let policy = policy(object.class.file);
    let name = object.class.get().name.as_str();
    is_bundled(object.class)
        && policy.constants.contains(&name)
        && object.class.get().detail().type_parameters.is_empty()
}

/// The parameters that a call of a function fills, whether or not its calls are judged.
pub fn parameters<'i>(def: DefRef<'i>, context: &Context<'i>) -> &'i [Parameter] {
    let all = def.get().detail().parameters.as_deref().unwrap_or_default();
    let is_filled =
        def.get().function().takes_class || (context.has_receiver() && def.get().flags.has(Flags::TAKES_SELF));
    if is_filled && all.first().is_some_and(|first| first.passing != Passing::Rest) { &all[1..] } else { all }
}

pub fn at_position(parameters: &[Parameter], position: usize) -> Option<&Parameter> {
    let mut positional =
        parameters.iter().filter(|it| matches!(it.passing, Passing::Position | Passing::PositionOrKeyword));
    positional.nth(position).or_else(|| parameters.iter().find(|parameter| parameter.passing == Passing::Rest))
}

/// The index of the parameter that a trailing lambda fills: the last that is needed and not given, or else the last.
pub fn left_for_lambda(parameters: &[Parameter], arguments: &Arguments) -> Option<usize> {
    let mut by_position = arguments.positional().count().saturating_sub(1);
    let mut is_given = |parameter: &Parameter| match parameter.passing {
        Passing::Rest => std::mem::take(&mut by_position) > 0,
        Passing::Position | Passing::PositionOrKeyword if by_position > 0 => {
            by_position -= 1;
            true
        }
        _ => arguments.keyword(&parameter.name).is_some(),
    };
    let left: Vec<usize> = (0..parameters.len()).filter(|index| !is_given(&parameters[*index])).collect();
    let mut needed = left.iter().filter(|index| !parameters[**index].optional);
    needed.next_back().or(left.last()).copied()
}

/// The parameter that takes each of the arguments.
pub fn taking<'p>(parameters: &'p [Parameter], arguments: &Arguments) -> impl Iterator<Item = Option<&'p Parameter>> {
    let mut positions = 0..;
    arguments.given.iter().enumerate().map(move |(index, argument)| match &argument.keyword {
        _ if arguments.has_trailing_lambda && index + 1 == arguments.given.len() => {
            parameters.get(left_for_lambda(parameters, arguments)?)
        }
        None => at_position(parameters, positions.next()?),
        Some((keyword, _)) => {
            let named = parameters.iter().find(|it| it.name == keyword && it.passing != Passing::Position);
            named.or_else(|| parameters.iter().find(|parameter| parameter.passing == Passing::KeywordRest))
        }
    })
}

impl<'i> Resolver<'i> {
    /// Those of a function's definitions that a call may reach.
    pub(super) fn overloads(&self, function: &Function<'i>, given: Given<'_, 'i>) -> Vec<DefRef<'i>> {
        let has_shape = |def: &DefRef<'i>| {
            let fits = |known: Signature| known.argument_error(given.arguments).is_none();
            signature(*def, &function.context).is_none_or(fits)
        };
        let is_overload = |def: &DefRef| def.get().function().is_overload;
        // Beside overloads stands their implementation, which no call sees.
        let has_overloads = function.defs.iter().any(is_overload);
        let seen = function.defs.iter().copied().filter(|def| !has_overloads || is_overload(def));
        let shaped: Vec<DefRef> = seen.filter(has_shape).collect();
        if !has_overloads || shaped.len() < 2 {
            return shaped;
        }
        let fit_of = |def: DefRef<'i>| {
            let taken = taking(parameters(def, &function.context), given.arguments).zip(&given.arguments.given);
            let has_types = given.arguments.types.len() <= def.get().detail().type_parameters.len();
            let mut worst = if given.arguments.spreads || given.arguments.spreads_keywords || !has_types {
                Fit::Maybe
            } else {
                self.fit_of_shape(def, &function.context, given.arguments)
            };
            for (parameter, argument) in taken {
                let actual = self.value(given.file, argument.value);
                // Nothing rules an unknown argument out, so its declared type need not be read.
                if actual == Value::Unknown && worst == Fit::Maybe {
                    continue;
                }
                let declared = self.declared_for(def, parameter, &function.context);
                // An enum's type has no members either, and is not the type of `null`.
                let is_vague = declared == Value::Nothing && policy(def.file).inference == Inference::Structural;
                worst = worst.min(if is_vague { Fit::Maybe } else { self.fit(&declared, &actual, 0) });
                if worst == Fit::No {
                    break;
                }
            }
            worst
        };
        self.kept(&self.overloads, (function.clone(), std::ptr::from_ref(given.arguments)), || {
            first_that_fit(shaped, fit_of)
        })
    }

    /// What counts against an overload apart from the values of the arguments.
    fn fit_of_shape(&self, def: DefRef<'i>, context: &Context<'i>, arguments: &Arguments) -> Fit {
        let (all, filled) = (def.get().detail().parameters.as_deref().unwrap_or_default(), parameters(def, context));
        // `def read(self: IO[bytes])` is for some receivers alone.
        let is_for_some = filled.len() < all.len() && all[0].declared.is_some();
        let counted = Arguments { is_any_count: false, ..arguments.clone() };
        let is_miscounted = signature(def, context).is_some_and(|known| known.argument_error(&counted).is_some());
        if is_for_some || is_miscounted || def.get().function().has_vague_count { Fit::Maybe } else { Fit::Yes }
    }

    /// A value of a parameter's type, with the function's own type parameters left unbound.
    pub(super) fn declared_for(
        &self,
        def: DefRef<'i>,
        parameter: Option<&Parameter>,
        context: &Context<'i>,
    ) -> Value<'i> {
        let Some(declared) = parameter.and_then(|parameter| parameter.declared) else { return Value::Unknown };
        self.kept(&self.declared, (def, declared, context.clone()), || {
            let value = self.value(def.file, declared).instance(Exactness::Declared);
            self.worked_out(&value.bound_except(context, &|parameter| self.is_inferred(parameter, def)))
        })
    }

    /// What a class attribute that has `descriptor` gives to the receiver in `context`.
    pub(super) fn described(&self, attribute: &Value<'i>, descriptor: &str, context: &Context<'i>) -> Value<'i> {
        let instance = context.receiver.clone().filter(|_| !context.is_static).map_or(Value::Nothing, Value::Object);
        match self.member(attribute, descriptor, Namespaces::ANY).value() {
            // Only overloads tell what the class reads from what an instance does.
            Value::Function(getter) if getter.defs.len() > 1 => self.result_for(&getter, &instance),
            _ => Value::Unknown,
        }
    }

    /// What `collection["key"]` gives.
    pub(super) fn indexed(&self, from: &'i File, collection: &Value<'i>, indexer: &str, key: &'i str) -> Value<'i> {
        let spelt = Rc::new(Refinement::Spelt(vec![key]));
        let key = self.string(from).with_objects(&|object| object.refinement = Some(spelt.clone()));
        match self.member(collection, indexer, Namespaces::ANY).value() {
            Value::Function(function) => self.result_for(&function, &key),
            _ => Value::Unknown,
        }
    }

    pub(super) fn string(&self, from: &'i File) -> Value<'i> {
        policy(from).string_class.map(|class| self.builtin(from, class).instance(Exactness::Exact)).unwrap_or_default()
    }

    /// What a method gives that the language calls by itself, with this first argument.
    fn result_for(&self, method: &Function<'i>, argument: &Value<'i>) -> Value<'i> {
        let fit_of = |def: DefRef<'i>| {
            let first = parameters(def, &method.context).first();
            self.fit(&self.declared_for(def, first, &method.context), argument, 0)
        };
        let overloads: Vec<_> = method.defs.iter().copied().filter(|def| def.get().function().is_overload).collect();
        let defs = if overloads.is_empty() { method.defs.clone() } else { first_that_fit(overloads, fit_of) };
        Value::union(defs.into_iter().map(|def| self.returned(def, &method.context)))
    }

    pub(super) fn fit(&self, declared: &Value<'i>, actual: &Value<'i>, depth: usize) -> Fit {
        let best = |actual| declared.alternatives().iter().map(|it| self.fit_one(it, actual, depth)).max();
        let fits: Vec<Fit> = actual.alternatives().iter().filter_map(best).collect();
        match (fits.iter().min(), fits.iter().max()) {
            (_, Some(Fit::No)) => Fit::No,
            (Some(Fit::Yes), _) if !declared.has_partial() => Fit::Yes,
            _ => Fit::Maybe,
        }
    }

    fn fit_one(&self, declared: &Value<'i>, actual: &Value<'i>, depth: usize) -> Fit {
        let unless = |is_misfit: bool| if is_misfit { Fit::No } else { Fit::Maybe };
        match (declared, actual) {
            _ if depth > DEEPEST => Fit::Maybe,
            (Value::Parameter(parameter), _) => {
                self.bound_of(*parameter).map_or(Fit::Yes, |bound| self.fit(&bound, actual, depth + 1))
            }
            (Value::Nothing, Value::Nothing) => Fit::Yes,
            (Value::Nothing, Value::Object(_) | Value::Function(_) | Value::Type(_) | Value::Tuple(_)) => Fit::No,
            (Value::Object(declared), Value::Object(actual)) => self.fit_of_objects(declared, actual, depth),
            (Value::Object(object), Value::Function(actual)) => match self.call_operator(declared, false) {
                Value::Function(declared) => self.fit_of_functions(&declared, actual),
                _ => unless(
                    is_bundled(object.class)
                        && policy(object.class.file).constants.contains(&&*object.class.get().name),
                ),
            },
            (Value::Object(object), Value::Type(_) | Value::Tuple(_)) => unless(is_primitive(object)),
            (Value::Function(declared), Value::Function(actual)) => self.fit_of_functions(declared, actual),
            (Value::Function(declared), Value::Type(_)) => unless(is_guard(declared)),
            (Value::Function(_), Value::Object(object)) => {
                let operator = policy(object.class.file).call_operator.unwrap_or_default();
                unless(
                    object.exactness == Exactness::Exact && self.has_member(object, operator) == Some(false)
                        || is_primitive(object),
                )
            }
            (Value::Type(declared), Value::Type(actual)) => self.fit(declared, actual, depth + 1),
            (Value::Type(_) | Value::Tuple(_), Value::Object(object)) => unless(is_primitive(object)),
            (Value::Tuple(declared), Value::Tuple(actual)) => unless(declared.len() < actual.len()),
            _ => Fit::Maybe,
        }
    }

    fn fit_of_functions(&self, declared: &Function<'i>, actual: &Function<'i>) -> Fit {
        let ([wanted], [given]) = (&declared.defs[..], &actual.defs[..]) else { return Fit::Maybe };
        let (offered, taken) = (parameters(*wanted, &declared.context), parameters(*given, &actual.context));
        let needs = |it: &&Parameter| !it.optional && it.passing != Passing::Keyword;
        let needs_more =
            !offered.iter().any(|it| it.passing == Passing::Rest) && taken.iter().filter(needs).count() > offered.len();
        if needs_more || (is_guard(declared) && !is_guard(actual)) {
            return Fit::No;
        }
        // A lambda with no annotations takes its types from the first signature that asks nothing of its result.
        let is_bare = given.get().name.is_empty() && taken.iter().all(|it| it.declared.is_none() && !it.optional);
        let takes_any_result = matches!(self.declared_result(*wanted), Value::Unknown | Value::Parameter(_));
        if is_bare && takes_any_result && !is_guard(declared) { Fit::Yes } else { Fit::Maybe }
    }

    fn fit_of_objects(&self, declared: &Rc<Object<'i>>, actual: &Rc<Object<'i>>, depth: usize) -> Fit {
        if let Some(arguments) = self.arguments_as(actual, declared.class) {
            let of_argument = |(wanted, given)| self.fit(wanted, given, depth + 1).max(Fit::Maybe);
            let unknown = Value::Unknown;
            let given = arguments.iter().chain(std::iter::repeat(&unknown));
            let by_arguments = declared.arguments.iter().zip(given).map(of_argument).min().unwrap_or(Fit::Yes);
            // guard drops the `undefined`, the `readonly` and the `Partial` of a declared type, which may rule this out.
            let is_erased =
                actual.exactness != Exactness::Exact && policy(actual.class.file).inference == Inference::Structural;
            return by_arguments.min(if is_erased { Fit::Maybe } else { Fit::Yes }).min(
                match (declared.spellings(), actual.spellings()) {
                    (None, _) => Fit::Yes,
                    (Some(wanted), Some(given)) if given.iter().all(|it| wanted.contains(it)) => Fit::Yes,
                    (Some(wanted), Some(given)) if !given.iter().any(|it| wanted.contains(it)) => Fit::No,
                    _ => Fit::Maybe,
                },
            );
        }
        let (policy, mro) = (policy(declared.class.file), self.mro(actual, None));
        let is_scalar = |object: &Object| policy.scalars.contains(&&*object.class.get().name);
        let is_interface = |object: &Object| object.class.get().flags.has(Flags::INTERFACE);
        let is_misfit = if policy.inference == Inference::Structural {
            let is_closed =
                |object: &Rc<Object<'i>>| is_bundled(object.class) && self.mro(object, None).doubt.is_none();
            let is_written_out = actual.exactness == Exactness::Exact && actual.class.get().name.is_empty();
            (is_primitive(declared) && mro.doubt.is_none())
                || (is_closed(declared)
                    && (is_primitive(actual) || is_written_out)
                    && self.lacks_all_of(actual, declared))
        } else if is_interface(declared) {
            (is_primitive(actual) || actual.exactness == Exactness::Exact) && self.lacks_all_of(actual, declared)
        } else {
            // An `int` will do for a `float`, a `dict` for a `TypedDict`, and a base may turn out to be its subclass.
            let own = self.mro(declared, None);
            let may_be_one = (is_scalar(declared) && is_scalar(actual))
                || own.any_is(Form::Keyed)
                || (own.includes(actual.class) && actual.exactness != Exactness::Exact)
                || is_interface(actual);
            !mro.has_unread_base && !may_be_one
        };
        if is_misfit { Fit::No } else { Fit::Maybe }
    }

    /// Whether an object surely lacks the first members that a type names itself.
    pub(super) fn lacks_all_of(&self, object: &Rc<Object<'i>>, wanted: &Object<'i>) -> bool {
        const ENOUGH: usize = 3;
        let facts = &wanted.class.file.facts;
        let own = wanted.class.get().body.into_iter().flat_map(|body| &facts[body].defs);
        let mut names = own.map(|def| &facts[*def].name).take(ENOUGH).peekable();
        names.peek().is_some() && names.all(|name| self.has_member(object, name) == Some(false))
    }

    /// The type arguments that an object has as an instance of `class`. None if it is none.
    pub(super) fn arguments_as(&self, object: &Rc<Object<'i>>, class: DefRef<'i>) -> Option<Vec<Value<'i>>> {
        if object.class == class {
            return Some(object.arguments.clone());
        }
        let mro = self.mro(object, None);
        let ancestor = mro.ancestors.iter().find(|ancestor| ancestor.class == class)?;
        Some(ancestor.bodies.iter().take(1).flat_map(|(_, bound)| bound).map(|(_, value)| value.clone()).collect())
    }
}

pub fn is_guard(function: &Function) -> bool {
    function.defs.iter().any(|def| def.get().detail().guards.is_some())
}

/// Those that may fit, up to the first that surely does. All of them if none does: the misfit may be guard's.
fn first_that_fit<'i>(overloads: Vec<DefRef<'i>>, fit_of: impl Fn(DefRef<'i>) -> Fit) -> Vec<DefRef<'i>> {
    let mut kept = Vec::new();
    for &def in &overloads {
        let fit = fit_of(def);
        kept.extend((fit != Fit::No).then_some(def));
        if fit == Fit::Yes {
            break;
        }
    }
    if kept.is_empty() { overloads } else { kept }
}
