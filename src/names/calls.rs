//! What a call gives, and whether its arguments fit.

use std::borrow::Cow;
use std::rc::Rc;

use super::members::{Ancestor, Mro};
use super::resolver::{Resolver, policy};
use super::scopes::defined_in;
use super::value::{Context, Exactness, Object, Value};
use crate::lang::DefRef;
use crate::lang::facts::{Arguments, DefKind, Doubt, Flags, Name, Namespaces, Parameter, Passing, Span};

/// The parameters that a call has to fill, less the receiver.
#[derive(Clone)]
pub struct Signature<'i> {
    pub parameters: Cow<'i, [Parameter]>,
}

#[derive(Clone, PartialEq)]
pub enum ArgumentError {
    UnknownKeyword(Name, Span),
    TooMany { most: usize, given: usize },
    Lacks(Vec<Name>),
    Twice(Name),
}

impl Signature<'_> {
    pub fn argument_error(&self, arguments: &Arguments) -> Option<ArgumentError> {
        let takes = |passing| self.parameters.iter().any(|parameter| parameter.passing == passing);
        let by_keyword =
            |parameter: &Parameter| matches!(parameter.passing, Passing::PositionOrKeyword | Passing::Keyword);
        let by_position =
            |parameter: &&Parameter| matches!(parameter.passing, Passing::Position | Passing::PositionOrKeyword);
        let is_named = |parameter: &Parameter| {
            by_keyword(parameter) && arguments.keywords.iter().any(|(name, _)| *name == parameter.name)
        };
        let is_accepted =
            |keyword: &Name| self.parameters.iter().any(|known| by_keyword(known) && known.name == keyword);
        if let Some((name, span)) =
            arguments.keywords.iter().find(|(name, _)| !takes(Passing::KeywordRest) && !is_accepted(name))
        {
            return Some(ArgumentError::UnknownKeyword(name.clone(), *span));
        }
        let positional: Vec<&Parameter> = self.parameters.iter().filter(by_position).collect();
        let given = arguments.positional as usize;
        if given > positional.len() && !takes(Passing::Rest) {
            return Some(ArgumentError::TooMany { most: positional.len(), given });
        }
        let (filled, unfilled) = positional.split_at(given.min(positional.len()));
        // Where a required parameter follows an optional one, the arguments may skip the optional one.
        let mut spare = filled.iter().filter(|parameter| parameter.optional).count();
        if let Some(twice) = filled.iter().find(|parameter| is_named(parameter)).filter(|_| spare == 0) {
            return Some(ArgumentError::Twice(twice.name.clone()));
        }
        let keyword_only = self.parameters.iter().filter(|parameter| parameter.passing == Passing::Keyword);
        let mut lacking = Vec::new();
        for parameter in unfilled.iter().filter(|_| !arguments.spreads).copied().chain(keyword_only) {
            if parameter.optional || is_named(parameter) || (arguments.spreads_keywords && by_keyword(parameter)) {
                continue;
            }
            if spare > 0 && parameter.passing != Passing::Keyword {
                spare -= 1;
            } else {
                lacking.push(parameter.name.clone());
            }
        }
        (!lacking.is_empty()).then_some(ArgumentError::Lacks(lacking))
    }
}

fn signature<'i>(def: DefRef<'i>, has_receiver: bool) -> Option<Signature<'i>> {
    let flags = def.get().flags;
    let mut parameters = def.get().detail().parameters.as_deref().filter(|_| !flags.has(Flags::CONDITIONAL))?;
    let is_filled = flags.has(Flags::TAKES_CLASS) || (has_receiver && flags.has(Flags::TAKES_SELF));
    if is_filled && parameters.first()?.passing != Passing::Rest {
        parameters = &parameters[1..];
    }
    Some(Signature { parameters: Cow::Borrowed(parameters) })
}

fn has_receiver(context: &Context) -> bool {
    context.receiver.is_some() && !context.is_static
}

impl<'i> Resolver<'i> {
    pub fn result_of_call(&self, callee: &Value<'i>, arguments: &Arguments) -> Value<'i> {
        callee.map(|callee| match callee {
            Value::Function(function) => {
                let fits = |def: &DefRef<'i>| {
                    signature(*def, has_receiver(&function.context))
                        .is_none_or(|known| known.argument_error(arguments).is_none())
                };
                let results =
                    function.defs.iter().copied().filter(fits).map(|def| self.returned(def, &function.context));
                Value::union(results.collect::<Vec<_>>())
            }
            Value::Type(made) => match &**made {
                Value::Object(object) if self.may_make_another(object) => made.with_objects(&|object| {
                    object.exactness =
                        if object.exactness == Exactness::Exact { Exactness::Declared } else { object.exactness };
                }),
                made => made.clone(),
            },
            Value::Generic(alias) => self.result_of_call(&alias.1.bound(&Context::default()), arguments),
            Value::Namespace(_) => Value::Nothing,
            Value::Object(_) => self.result_of_call(&self.call_operator(callee), arguments),
            _ => Value::Unknown,
        })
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

    fn call_operator(&self, callee: &Value<'i>) -> Value<'i> {
        let operator = callee.as_object().and_then(|(object, _)| policy(object.class.file).call_operator);
        match operator.map(|name| self.member(callee, name, Namespaces::ANY).value()) {
            Some(function @ Value::Function(_)) => function,
            _ => Value::Unknown,
        }
    }

    /// Every signature that a call may be held to. None if the contract is open-ended or unknown.
    pub fn signatures(&self, callee: &Value<'i>) -> Option<Vec<Signature<'i>>> {
        let mut all = Vec::new();
        for part in callee.alternatives() {
            match (part, part.as_object()) {
                (Value::Function(function), _) => {
                    for &def in &function.defs {
                        all.push(signature(def, has_receiver(&function.context))?);
                    }
                }
                (Value::Namespace(_), _) => {}
                (_, Some((object, true))) => all.extend(self.constructors(object)?),
                _ => return None,
            }
        }
        (!all.is_empty()).then_some(all)
    }

    fn constructors(&self, object: &Rc<Object<'i>>) -> Option<Vec<Signature<'i>>> {
        let policy = policy(object.class.file);
        let mro = self.mro(object, policy.constructors.first().copied());
        let metaclass = mro.metaclass.as_ref().map(|metaclass| metaclass.instance(Exactness::Exact));
        let is_intercepted = |metaclass: &Value<'i>| {
            let operator = self.member(metaclass, policy.call_operator.unwrap_or_default(), Namespaces::ANY);
            let is_plain = |def: &DefRef| {
                let owner = def.file.facts[def.get().scope].owner;
                owner.is_some_and(|owner| Some(&*def.file.facts[owner].name) == policy.class_class)
            };
            !operator.is_found() || !operator.defs().iter().all(is_plain)
        };
        if mro.any_has(Flags::OPEN_CONSTRUCTOR) || metaclass.as_ref().is_some_and(is_intercepted) {
            return None;
        }
        for (index, ancestor) in mro.ancestors.iter().enumerate() {
            let def = ancestor.class.get();
            let is_in_doubt = !policy.duck_typed && ancestor.bodies.iter().any(|(body, _)| body.get().doubt.is_some());
            if ancestor.is_overshadowed || is_in_doubt || !self.is_left_as_written(ancestor.class) {
                return None;
            }
            if index > 0 && self.makes_records(ancestor.class) {
                return record_signature(&mro, 0..index, true, self.record_flags(ancestor.class));
            }
            let in_bodies =
                |name| ancestor.bodies.iter().flat_map(move |(body, _)| defined_in(*body, name, Namespaces::ANY));
            let own: Vec<DefRef> = policy.constructors.iter().copied().flat_map(in_bodies).collect();
            if !own.is_empty() {
                // A metaclass that guard does not know may have written a constructor in between.
                let is_sure = index == 0 || mro.metaclass.is_none() || mro.doubt != Some(Doubt::DYNAMIC);
                let is_plain =
                    |def: &DefRef<'i>| is_sure && def.get().kind == DefKind::Function && self.is_left_as_written(*def);
                return own.iter().map(|def| signature(*def, true).filter(|_| is_plain(def))).collect();
            }
            if def.flags.has(Flags::RECORD) {
                return record_signature(&mro, index..mro.ancestors.len(), false, Flags::default());
            }
            if !policy.constructors_inherit {
                break;
            }
        }
        None
    }

    /// The flags of a class and of its own metaclass.
    fn record_flags(&self, class: DefRef<'i>) -> Flags {
        let metaclass = class.get().detail().metaclass.map(|metaclass| self.value(class.file, metaclass));
        let inherited = metaclass.and_then(|metaclass| Some(metaclass.as_object()?.0.class.get().flags));
        class.get().flags | inherited.unwrap_or_default()
    }

    fn makes_records(&self, class: DefRef<'i>) -> bool {
        self.record_flags(class).has(Flags::MAKES_RECORDS)
    }
}

/// The constructor that is made from the fields of these ancestors, or of those of them that are records.
fn record_signature<'i>(
    mro: &Mro<'i>,
    range: std::ops::Range<usize>,
    takes_all: bool,
    made: Flags,
) -> Option<Vec<Signature<'i>>> {
    let is_open = |ancestor: &Ancestor| ancestor.class.get().flags.has(Flags::OPEN_FIELDS);
    if mro.has_unread_base || mro.ancestors[range.clone()].iter().any(is_open) {
        return None;
    }
    // A plain class that is mixed in after the maker of records lends its fields too.
    let mixed_in = mro.ancestors[range.end..].iter().skip(1);
    let mut parameters: Vec<Parameter> = Vec::new();
    for ancestor in mro.ancestors[range].iter().chain(mixed_in).rev() {
        let class = ancestor.class;
        let Some(body) = class.get().body.filter(|_| takes_all || class.get().flags.has(Flags::RECORD)) else {
            continue;
        };
        let mut ids = class.file.facts[body].defs.clone();
        ids.sort();
        for field in ids.into_iter().map(|id| class.file.def(id).get()) {
            let earlier = parameters.iter_mut().find(|known| known.name == field.name);
            let is_keyword_only = (field.flags | class.get().flags | made).has(Flags::KEYWORD_ONLY);
            let passing = if is_keyword_only { Passing::Keyword } else { Passing::PositionOrKeyword };
            let optional = field.flags.has(Flags::OPTIONAL);
            match earlier {
                Some(known) if field.flags.has(Flags::FIELD) => {
                    (known.passing, known.optional) = (passing, optional || known.optional)
                }
                None if field.flags.has(Flags::FIELD) => {
                    parameters.push(Parameter { name: field.name.clone(), passing, optional })
                }
                _ => {}
            }
        }
    }
    Some(vec![Signature { parameters: Cow::Owned(parameters) }])
}
