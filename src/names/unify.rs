//! Binds type parameters by matching declared types with the values that a call gives for them. It only infers.

use std::rc::Rc;

use super::overloads::{Fit, Given, at_position, is_guard, parameters, taking};
use super::resolver::{Resolver, policy, type_argument};
use super::value::{Context, Exactness, Function, Object, Value};
use crate::lang::facts::{DefKind, ExprId, Flags, Namespaces, Node};
use crate::lang::{DefRef, File, Inference};

/// Types are matched this deep.
const DEEPEST: usize = 5;
/// A type with more members than this is not matched member by member, unless against a literal.
const MOST_MEMBERS: usize = 8;
/// Of a call's arguments, and of a literal's keys, so many are matched.
const MOST_MATCHED: usize = 40;

/// What has been learnt so far. A parameter that anything unknown flows into is unknown.
struct Unifier<'r, 'i> {
    resolver: &'r Resolver<'i>,
    from: &'i File,
    is_free: &'r dyn Fn(DefRef<'i>) -> bool,
    bindings: Vec<(DefRef<'i>, Value<'i>)>,
    /// The pairs that are being matched member by member. An iterator's `__iter__` leads back to its own.
    open: Vec<(Rc<Object<'i>>, DefRef<'i>)>,
}

impl<'i> Resolver<'i> {
    /// Whether a call of `function` decides this type parameter.
    pub(super) fn is_inferred(&self, parameter: DefRef<'i>, function: DefRef<'i>) -> bool {
        let owner = function.file.facts[function.get().scope].owner.map(|owner| function.file.def(owner));
        let is_of_class = || {
            owner.is_some_and(|class| {
                class.get().kind == DefKind::Class && self.type_parameters(class).contains(&parameter)
            })
        };
        match policy(function.file).inference {
            Inference::None => false,
            _ if function.get().flags.has(Flags::CONSTRUCTOR) && is_of_class() => true,
            Inference::Static => true,
            Inference::Nominal => !is_of_class(),
            Inference::Structural => self.type_parameters(function).contains(&parameter),
        }
    }

    /// What an extension's type parameters stand for when it is used on `receiver`.
    pub(super) fn bound_by_receiver(
        &self,
        extension: DefRef<'i>,
        receiver: &Value<'i>,
    ) -> Vec<(DefRef<'i>, Value<'i>)> {
        let own = self.type_parameters(extension);
        let is_free = |parameter| own.contains(&parameter);
        let mut unifier =
            Unifier { resolver: self, from: extension.file, is_free: &is_free, bindings: Vec::new(), open: Vec::new() };
        let declared = self.value(extension.file, extension.get().detail().receiver.unwrap_or_default());
        let receiver = receiver.with_objects(&|object| object.exactness = Exactness::Declared);
        unifier.unify(&declared.instance(Exactness::Declared), &receiver, 0);
        unifier.bindings
    }

    /// `context`, and what the arguments say of the function's own type parameters. `wanted` is the type that is to
    /// be bound by them. If it is that of the argument `asking`, lambdas from there on have no say.
    pub(super) fn infer(
        &self,
        function: DefRef<'i>,
        context: &Context<'i>,
        given: Given<'_, 'i>,
        wanted: &Value<'i>,
        asking: Option<usize>,
    ) -> Context<'i> {
        let mut context = context.clone();
        let written = given.arguments.types.iter().map(|id| self.value(given.file, *id).instance(Exactness::Declared));
        if !given.arguments.types.is_empty() {
            let own = self.type_parameters(function);
            context.parameters.extend(own.iter().copied().zip(written));
            // `get<User>()` leaves `R = Response<T>` to its default.
            for &parameter in own.iter().skip(given.arguments.types.len()) {
                let default = parameter.get().value.map(|id| self.value(parameter.file, id)).unwrap_or_default();
                context.parameters.push((parameter, default.instance(Exactness::Declared).bound(&context)));
            }
            return context;
        }
        let is_free = |parameter| context.binding(parameter).is_none() && self.is_inferred(parameter, function);
        let mut unifier =
            Unifier { resolver: self, from: given.file, is_free: &is_free, bindings: Vec::new(), open: Vec::new() };
        let needed = unifier.free_in(wanted);
        if needed.is_empty() || given.arguments.given.len() > MOST_MATCHED {
            return context;
        }
        let all = parameters(function, &context);
        for (index, (parameter, argument)) in taking(all, given.arguments).zip(&given.arguments.given).enumerate() {
            let declared = self.declared_for(function, parameter, &context);
            let is_to_come = asking.is_some_and(|asking| index >= asking && is_lambda(given.file, argument.value));
            if !is_to_come && unifier.free_in(&declared).iter().any(|free| needed.contains(free)) {
                let actual =
                    if asking == Some(index) { Value::Unknown } else { self.value(given.file, argument.value) };
                unifier.unify(&declared, &actual, 0);
            }
        }
        if given.arguments.spreads || given.arguments.spreads_keywords {
            let filled: Vec<_> = taking(all, given.arguments).flatten().map(|parameter| &parameter.name).collect();
            for parameter in all.iter().filter(|parameter| parameter.optional || !filled.contains(&&parameter.name)) {
                unifier.give_up(&self.declared_for(function, Some(parameter), &context));
            }
        }
        let bindings = unifier.bindings;
        context.parameters.extend(bindings);
        context
    }
}

fn is_lambda(file: &File, value: ExprId) -> bool {
    matches!(file.facts[value].node, Node::Def(def) if file.facts[def].kind == DefKind::Function)
}

impl<'i> Unifier<'_, 'i> {
    fn unify(&mut self, declared: &Value<'i>, actual: &Value<'i>, depth: usize) {
        let resolver = self.resolver;
        match (declared, actual) {
            (Value::Parameter(parameter), _) => self.bind(*parameter, actual),
            (_, Value::Nothing) => {}
            _ if self.free_in(declared).is_empty() => {}
            _ if depth > DEEPEST => self.give_up(declared),
            (_, Value::Union(parts)) => parts.iter().for_each(|part| self.unify(declared, part, depth)),
            (Value::Union(parts), _) => self.unify_with_one_of(parts, actual, depth),
            (Value::Type(declared), Value::Type(actual)) => {
                self.unify(declared, &actual.with_objects(&|object| object.exactness = Exactness::Declared), depth + 1)
            }
            (Value::Tuple(declared), Value::Tuple(actual)) if declared.len() == actual.len() => declared
                .iter()
                .zip(actual.iter())
                .for_each(|(declared, actual)| self.unify(declared, actual, depth + 1)),
            (Value::Function(declared), Value::Function(actual)) => self.unify_functions(declared, actual, depth),
            // A class serves as a function that makes its instances: `defaultdict(list)`.
            (Value::Function(function), Value::Type(made)) if !is_guard(function) => {
                self.unify(&self.result_of(function), made, depth + 1)
            }
            (Value::Awaitable(declared), Value::Awaitable(actual)) => self.unify(declared, actual, depth + 1),
            (Value::Object(object), Value::Awaitable(result))
                if policy(object.class.file).awaitables.contains(&&*object.class.get().name) =>
            {
                self.unify(&type_argument(declared, -1), result, depth + 1)
            }
            (Value::Object(_), Value::Function(_)) => match resolver.call_operator(declared, false) {
                operator @ Value::Function(_) => self.unify(&operator, actual, depth + 1),
                _ => self.give_up(declared),
            },
            (Value::Object(object), _) => match resolver.as_owner(self.from, actual) {
                Value::Object(actual) => self.unify_objects(object, &actual, depth),
                _ => self.give_up(declared),
            },
            _ => self.give_up(declared),
        }
    }

    /// In `T | Promise<T>`, a bare parameter takes only what no other part does.
    fn unify_with_one_of(&mut self, parts: &[Value<'i>], actual: &Value<'i>, depth: usize) {
        let (bare, shaped): (Vec<_>, Vec<_>) = parts.iter().partition(|part| matches!(part, Value::Parameter(_)));
        let fits: Vec<(&Value, Fit)> = shaped.into_iter().map(|part| (part, self.likeness(part, actual))).collect();
        match fits.iter().map(|(_, fit)| *fit).max().unwrap_or(Fit::No) {
            Fit::No if !bare.is_empty() => bare.into_iter().for_each(|part| self.unify(part, actual, depth)),
            best if best == Fit::Yes || (best == Fit::Maybe && bare.is_empty()) => {
                let likeliest = fits.iter().filter(|(_, fit)| *fit == best);
                likeliest.for_each(|(part, _)| self.unify(part, actual, depth + 1))
            }
            _ => parts.iter().for_each(|part| self.give_up(part)),
        }
    }

    /// Whether a value is of the kind of a type, whatever their type arguments.
    fn likeness(&self, declared: &Value<'i>, actual: &Value<'i>) -> Fit {
        let resolver = self.resolver;
        match (declared, &resolver.as_owner(self.from, actual)) {
            (Value::Function(_), Value::Function(_)) | (Value::Type(_), Value::Type(_)) => Fit::Yes,
            (Value::Function(_), Value::Object(object)) => {
                let operator = policy(object.class.file).call_operator.unwrap_or_default();
                if resolver.has_member(object, operator) == Some(false) { Fit::No } else { Fit::Maybe }
            }
            (Value::Object(wanted), Value::Object(object)) if resolver.arguments_as(object, wanted.class).is_some() => {
                Fit::Yes
            }
            (Value::Object(wanted), Value::Object(object))
                if !object.class.get().name.is_empty() && resolver.lacks_all_of(object, wanted) =>
            {
                Fit::No
            }
            _ => resolver.fit(declared, actual, 0).min(Fit::Maybe),
        }
    }

    fn unify_objects(&mut self, declared: &Rc<Object<'i>>, actual: &Rc<Object<'i>>, depth: usize) {
        let resolver = self.resolver;
        if let Some(arguments) = resolver.arguments_as(actual, declared.class) {
            let given = arguments.into_iter().chain(std::iter::repeat(Value::Unknown));
            return declared.arguments.iter().zip(given).for_each(|(wanted, it)| self.unify(wanted, &it, depth + 1));
        }
        if policy(self.from).inference == Inference::Static {
            return self.give_up(&Value::Object(declared.clone()));
        }
        let pair = (declared.clone(), actual.class);
        if self.open.contains(&pair) {
            return;
        }
        let is_structural = policy(declared.class.file).inference == Inference::Structural;
        let is_literal = actual.class.get().name.is_empty() && actual.exactness == Exactness::Exact;
        let (listed, most) = if is_literal { (actual, MOST_MATCHED) } else { (declared, MOST_MEMBERS) };
        let facts = &listed.class.file.facts;
        let own = listed.class.get().body.into_iter().flat_map(|body| &facts[body].defs);
        let mut names: Vec<&str> = own.map(|def| facts[*def].name.as_str()).take(most + 1).collect();
        let (wanted, given) = (Value::Object(declared.clone()), Value::Object(actual.clone()));
        let is_open = is_literal && resolver.mro(actual, None).doubt.is_some();
        if names.len() > most || is_open || !(is_structural || declared.class.get().flags.has(Flags::INTERFACE)) {
            return self.give_up(&wanted);
        }
        names.dedup();
        self.open.push(pair);
        for name in names.into_iter().filter(|name| resolver.has_member(declared, name) == Some(true)) {
            let member_of = |owner| resolver.worked_out(&resolver.member(owner, name, Namespaces::ANY).value());
            let declared = member_of(&wanted);
            if !self.free_in(&declared).is_empty() {
                self.unify(&declared, &member_of(&given), depth + 1);
            }
        }
        self.open.pop();
    }

    fn unify_functions(&mut self, declared: &Function<'i>, actual: &Function<'i>, depth: usize) {
        let resolver = self.resolver;
        let (&[wanted], &[given]) = (&declared.defs[..], &actual.defs[..]) else {
            return self.signature_of(declared).iter().for_each(|part| self.give_up(part));
        };
        let typed = |def: DefRef<'i>, id: ExprId| resolver.value(def.file, id).instance(Exactness::Declared);
        let result = self.result_of(declared);
        if !self.free_in(&result).is_empty() {
            self.unify(&result, &resolver.worked_out(&resolver.returned(given, &actual.context)), depth + 1);
        }
        if let Some(guarded) = wanted.get().detail().guards {
            let by = given.get().detail().guards.map(|id| typed(given, id).bound(&actual.context));
            self.unify(&self.within(declared, &typed(wanted, guarded)), &by.unwrap_or_default(), depth + 1);
        }
        // `(user: User) => …` says what it is given, where nothing else does.
        for (position, offered) in parameters(wanted, &declared.context).iter().enumerate() {
            let taken = at_position(parameters(given, &actual.context), position).and_then(|taken| taken.declared);
            let Some((offered, taken)) = offered.declared.zip(taken) else { continue };
            let (offered, taken) =
                (self.within(declared, &typed(wanted, offered)), typed(given, taken).bound(&actual.context));
            if taken != Value::Unknown
                && self.free_in(&offered).iter().all(|free| self.bindings.iter().all(|it| it.0 != *free))
            {
                self.unify(&offered, &taken, depth + 1);
            }
        }
    }

    fn bind(&mut self, parameter: DefRef<'i>, actual: &Value<'i>) {
        if !(self.is_free)(parameter) {
            return;
        }
        // `"a"` stays a literal for `K extends keyof Events`, and is otherwise any string.
        let is_spelt = |part: &Value| matches!(part, Value::Object(object) if object.spellings().is_some());
        let wants_any =
            || self.resolver.bound_of(parameter).is_none_or(|bound| bound != Value::Unknown && !is_spelt(&bound));
        let widens = actual.alternatives().iter().any(is_spelt) && wants_any();
        let actual = actual.with_objects(&|object| drop(object.refinement.take_if(|_| widens)));
        match self.bindings.iter_mut().find(|(bound, _)| *bound == parameter) {
            Some((_, known)) => *known = Value::union([known.clone(), actual]),
            None => self.bindings.push((parameter, actual)),
        }
    }

    fn give_up(&mut self, declared: &Value<'i>) {
        self.free_in(declared).into_iter().for_each(|parameter| self.bind(parameter, &Value::Unknown));
    }

    /// A part of a function type's signature, with what that type was given.
    fn within(&self, function: &Function<'i>, part: &Value<'i>) -> Value<'i> {
        part.bound_except(&function.context, self.is_free)
    }

    fn result_of(&self, function: &Function<'i>) -> Value<'i> {
        Value::union(function.defs.iter().map(|def| self.within(function, &self.resolver.declared_result(*def))))
    }

    /// The types in a function's signatures.
    fn signature_of(&self, function: &Function<'i>) -> Vec<Value<'i>> {
        let parts = function.defs.iter().flat_map(|def| {
            let detail = def.get().detail();
            let declared = parameters(*def, &function.context).iter().filter_map(|parameter| parameter.declared);
            let typed = |id| self.resolver.value(def.file, id).instance(Exactness::Declared);
            declared.chain(detail.guards).chain(detail.returns).chain(detail.receiver).map(typed)
        });
        parts.map(|part| self.within(function, &part)).collect()
    }

    fn free_in(&self, value: &Value<'i>) -> Vec<DefRef<'i>> {
        let mut free = Vec::new();
        self.gather_free(value, 0, &mut free);
        free
    }

    fn gather_free(&self, value: &Value<'i>, depth: usize, free: &mut Vec<DefRef<'i>>) {
        let mut each =
            |parts: &[Value<'i>], step| parts.iter().for_each(|part| self.gather_free(part, depth + step, free));
        match value {
            _ if depth > DEEPEST + 1 => {}
            Value::Object(object) => each(&object.arguments, 1),
            Value::Union(parts) | Value::Tuple(parts) | Value::Derived(_, parts) => each(parts, 1),
            Value::Type(inner) | Value::Awaitable(inner) => each(std::slice::from_ref(inner), 1),
            Value::Function(function) => each(&self.signature_of(function), 3),
            Value::Parameter(parameter) if !free.contains(parameter) && (self.is_free)(*parameter) => {
                free.push(*parameter)
            }
            _ => {}
        }
    }
}
