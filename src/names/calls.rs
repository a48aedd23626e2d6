//! The signatures that a call is held to, and whether its arguments fit them.

use std::borrow::Cow;
use std::rc::Rc;

use super::members::{Ancestor, Mro, is_bundled};
use super::overloads::{left_for_lambda, parameters};
use super::resolver::{Resolver, policy};
use super::scopes::defined_in;
use super::value::{Context, Exactness, Object, Value};
use crate::lang::DefRef;
use crate::lang::facts::{Arguments, DefKind, Doubt, Flags, Name, Namespaces, Parameter, Passing, Span};
use crate::lang::traits::{ClassTraits, Form};

/// The parameters that a call has to fill, less the receiver.
#[derive(Clone)]
pub struct Signature<'i> {
    pub parameters: Cow<'i, [Parameter]>,
    /// Where it is written, and how that was reached. None for a record's constructor.
    pub function: Option<(DefRef<'i>, Context<'i>)>,
}

#[derive(Clone, PartialEq)]
pub enum ArgumentError {
    UnknownKeyword(Name, Span),
    TooMany { most: usize, given: usize },
    Lacks(Vec<Name>),
    Twice(Name),
}

impl Signature<'_> {
    pub fn takes(&self, passing: Passing) -> bool {
        self.parameters.iter().any(|parameter| parameter.passing == passing)
    }

    pub fn keywords(&self) -> impl Iterator<Item = &Name> {
        self.parameters.iter().filter(|parameter| by_keyword(parameter)).map(|parameter| &parameter.name)
    }

    pub fn argument_error(&self, arguments: &Arguments) -> Option<ArgumentError> {
        if arguments.is_any_count {
            return None;
        }
        if let Some(filled) =
            arguments.has_trailing_lambda.then(|| left_for_lambda(&self.parameters, arguments)).flatten()
        {
            let (mut parameters, mut others) = (self.parameters.to_vec(), arguments.clone());
            parameters.remove(filled);
            others.given.pop();
            others.has_trailing_lambda = false;
            return Signature { parameters: parameters.into(), function: None }.argument_error(&others);
        }
        let takes = |passing| self.takes(passing);
        let by_position =
            |parameter: &&Parameter| matches!(parameter.passing, Passing::Position | Passing::PositionOrKeyword);
        let is_named = |parameter: &Parameter| by_keyword(parameter) && arguments.keyword(&parameter.name).is_some();
        let is_accepted = |keyword: &Name| self.keywords().any(|known| known == keyword);
        if let Some((name, span)) =
            arguments.keywords().find(|(name, _)| !takes(Passing::KeywordRest) && !is_accepted(name))
        {
            return Some(ArgumentError::UnknownKeyword(name.clone(), *span));
        }
        let positional: Vec<&Parameter> = self.parameters.iter().filter(by_position).collect();
        let given = arguments.positional().count();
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

fn by_keyword(parameter: &Parameter) -> bool {
    matches!(parameter.passing, Passing::PositionOrKeyword | Passing::Keyword)
}

/// None if calls of it are not judged.
pub fn signature<'i>(def: DefRef<'i>, context: &Context<'i>) -> Option<Signature<'i>> {
    let written = def.get().detail().parameters.as_deref().filter(|_| !def.get().flags.has(Flags::CONDITIONAL))?;
    let wants_receiver =
        def.get().function().takes_class || (context.has_receiver() && def.get().flags.has(Flags::TAKES_SELF));
    let parameters = Cow::Borrowed(parameters(def, context));
    (!wants_receiver || !written.is_empty()).then(|| Signature { parameters, function: Some((def, context.clone())) })
}

impl<'i> Resolver<'i> {
    /// Every signature that a call may be held to. None if the contract is open-ended or unknown.
    pub fn signatures(&self, callee: &Value<'i>) -> Option<Vec<Signature<'i>>> {
        let mut all = Vec::new();
        for part in callee.alternatives() {
            match (part, part.as_object()) {
                (Value::Function(function), _) => {
                    for &def in &function.defs {
                        all.push(signature(def, &function.context)?);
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
        if mro.any_is(Form::Keyed) {
            return keyed_signature(&mro);
        }
        let context = Context { receiver: Some(object.clone()), ..Context::default() };
        for (index, ancestor) in mro.ancestors.iter().enumerate() {
            let def = ancestor.class.get();
            let is_in_doubt = !policy.duck_typed && ancestor.bodies.iter().any(|(body, _)| body.get().doubt.is_some());
            if ancestor.is_overshadowed || is_in_doubt || !self.is_left_as_written(ancestor.class) {
                return None;
            }
            if let Some(maker) = self.maker_of_records(ancestor.class).filter(|_| index > 0) {
                return record_signature(&mro, 0..index, true, maker);
            }
            let in_bodies =
                |name| ancestor.bodies.iter().flat_map(move |(body, _)| defined_in(*body, name, Namespaces::ANY));
            let own: Vec<DefRef> = policy.constructors.iter().copied().flat_map(in_bodies).collect();
            if !own.is_empty() {
                // A metaclass that guard does not know may have written a constructor in between.
                let is_sure = index == 0 || mro.metaclass.is_none() || mro.doubt != Some(Doubt::DYNAMIC);
                let is_plain =
                    |def: &DefRef<'i>| is_sure && def.get().kind == DefKind::Function && self.is_left_as_written(*def);
                return own.iter().map(|def| signature(*def, &context).filter(|_| is_plain(def))).collect();
            }
            if def.class().form == Form::Record {
                return record_signature(&mro, index..mro.ancestors.len(), false, ClassTraits::default());
            }
            if !policy.constructors_inherit {
                break;
            }
        }
        None
    }

    /// The traits of a class, or of its own metaclass, if that makes its subclasses records.
    fn maker_of_records(&self, class: DefRef<'i>) -> Option<ClassTraits> {
        let metaclass = class.get().detail().metaclass.map(|metaclass| self.value(class.file, metaclass));
        let inherited = metaclass.and_then(|metaclass| Some(metaclass.as_object()?.0.class.get().class()));
        [class.get().class()].into_iter().chain(inherited).find(|traits| traits.form == Form::MakesRecords)
    }
}

/// A `TypedDict` is made from a mapping, from keywords, or from both. No key is required at run time.
fn keyed_signature<'i>(mro: &Mro<'i>) -> Option<Vec<Signature<'i>>> {
    let bodies = mro.classes().filter(|class| !is_bundled(*class)).filter_map(|it| Some(it.file.scope(it.get().body?)));
    let defs = bodies.flat_map(|body| body.get().defs.iter().map(move |def| &body.file.facts[*def]));
    let keys = defs.map(|key| Parameter::new(&key.name, Passing::Keyword, true));
    let parameters = [Parameter::new("mapping", Passing::Position, true)].into_iter().chain(keys).collect();
    mro.doubt.is_none().then(|| vec![Signature { parameters, function: None }])
}

/// The constructor that is made from the fields of these ancestors, or of those of them that are records.
fn record_signature<'i>(
    mro: &Mro<'i>,
    range: std::ops::Range<usize>,
    takes_all: bool,
    maker: ClassTraits,
) -> Option<Vec<Signature<'i>>> {
    let is_open = |ancestor: &Ancestor| ancestor.class.get().class().has_open_fields;
    if mro.has_unread_base || mro.ancestors[range.clone()].iter().any(is_open) {
        return None;
    }
    // A plain class that is mixed in after the maker of records lends its fields too.
    let mixed_in = mro.ancestors[range.end..].iter().skip(1);
    let mut parameters: Vec<Parameter> = Vec::new();
    for ancestor in mro.ancestors[range].iter().chain(mixed_in).rev() {
        let class = ancestor.class;
        let Some(body) = class.get().body.filter(|_| takes_all || class.get().class().form == Form::Record) else {
            continue;
        };
        let mut ids = class.file.facts[body].defs.clone();
        ids.sort();
        for def in ids.into_iter().map(|id| class.file.def(id).get()) {
            let Some(field) = def.variable().field else { continue };
            let is_keyword_only = field.is_keyword_only || class.get().class().is_keyword_only || maker.is_keyword_only;
            let passing = if is_keyword_only { Passing::Keyword } else { Passing::PositionOrKeyword };
            match parameters.iter_mut().find(|known| known.name == def.name) {
                Some(known) => (known.passing, known.optional) = (passing, field.is_optional || known.optional),
                None => parameters.push(Parameter::new(&def.name, passing, field.is_optional)),
            }
        }
    }
    Some(vec![Signature { parameters: Cow::Owned(parameters), function: None }])
}
