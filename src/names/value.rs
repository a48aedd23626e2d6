//! What an expression may be, as far as guard follows it.

use std::rc::Rc;

use crate::lang::facts::{Flags, TypeOperator};
use crate::lang::{DefRef, Module, ScopeRef};

/// More alternatives than this are as good as unknown.
const WIDEST_UNION: usize = 24;
/// Type arguments are followed this deep, so that a recursive generic stays small.
const DEEPEST_ARGUMENT: usize = 6;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub enum Value<'i> {
    #[default]
    Unknown,
    Nothing,
    Module(Rc<Module>),
    Namespace(ScopeRef<'i>),
    Object(Rc<Object<'i>>),
    Function(Rc<Function<'i>>),
    /// The type of the value inside. A class is the type of an exact object.
    Type(Rc<Value<'i>>),
    /// A generic alias: its parameters, and the type they stand in.
    Generic(Rc<(Vec<DefRef<'i>>, Value<'i>)>),
    /// A value of a type parameter that is not yet bound.
    Parameter(DefRef<'i>),
    /// A value of the receiver's type, not yet bound.
    Receiver,
    Union(Rc<[Value<'i>]>),
    Tuple(Rc<[Value<'i>]>),
    /// What an async function returns.
    Awaitable(Rc<Value<'i>>),
    /// A value of a derived type whose operands hold type parameters that are not yet bound: `Pick<T, K>`.
    Derived(TypeOperator, Rc<[Value<'i>]>),
}

/// How well an object's class is known.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Exactness {
    Exact,
    /// It may be of a subclass.
    Declared,
    /// `self`: it may be of a subclass, which may have other bases too.
    This,
    /// As `This`, but lookups pass over the class itself.
    Super,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Object<'i> {
    pub class: DefRef<'i>,
    pub arguments: Vec<Value<'i>>,
    pub exactness: Exactness,
    /// The field or global with no declared type that it was read from. Other code may put something else there.
    pub read_from: Option<DefRef<'i>>,
    pub refinement: Option<Rc<Refinement<'i>>>,
    /// It stands for a type that may be narrower, as a part of an intersection does. Only its members can be trusted.
    pub is_partial: bool,
    /// Only a comment says that it is of this class.
    pub is_documented: bool,
    /// It is wrapped, as a `Point?` is.
    pub is_optional: bool,
}

/// What is known of an object beyond its class.
#[derive(PartialEq, Eq, Hash)]
pub enum Refinement<'i> {
    /// It is one of these literals.
    Spelt(Vec<&'i str>),
    /// Its type has only these of the class's members.
    Only(Vec<&'i str>),
    /// Its type has all but these.
    Without(Vec<&'i str>),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Function<'i> {
    /// Overloads, or alternatives: a call need fit only one.
    pub defs: Vec<DefRef<'i>>,
    pub context: Context<'i>,
}

/// What the type parameters and the receiver stand for in a member's signature.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Context<'i> {
    pub parameters: Vec<(DefRef<'i>, Value<'i>)>,
    pub receiver: Option<Rc<Object<'i>>>,
    /// Reached through the class, so no receiver is passed.
    pub is_static: bool,
}

struct Substitution<'s, 'i> {
    /// None leaves the parameter as it is.
    given: &'s dyn Fn(DefRef<'i>) -> Option<Value<'i>>,
    context: &'s Context<'i>,
}

impl<'i> Context<'i> {
    pub fn binding(&self, parameter: DefRef<'i>) -> Option<&Value<'i>> {
        self.parameters.iter().find(|(bound, _)| *bound == parameter).map(|(_, value)| value)
    }

    pub fn has_receiver(&self) -> bool {
        self.receiver.is_some() && !self.is_static
    }
}

impl<'i> Object<'i> {
    pub fn of(class: DefRef<'i>) -> Rc<Self> {
        Rc::new(Self {
            class,
            arguments: Vec::new(),
            exactness: Exactness::Exact,
            read_from: None,
            refinement: None,
            is_partial: false,
            is_documented: false,
            is_optional: false,
        })
    }

    pub fn with_arguments(&self, arguments: Vec<Value<'i>>) -> Rc<Self> {
        Rc::new(Self { arguments, refinement: self.refinement.clone(), ..*self })
    }

    pub fn spellings(&self) -> Option<&[&'i str]> {
        if let Refinement::Spelt(spellings) = self.refinement.as_deref()? { Some(spellings) } else { None }
    }

    /// Whether it is a trait that stands for some type which has it.
    fn stands_for_more(&self, is_static: bool) -> bool {
        let is_trait =
            self.class.get().flags.has(Flags::INTERFACE) && self.class.file.lang.language().policy().has_trait_methods;
        is_trait && (is_static || self.is_partial)
    }

    /// Whether its type leaves this member out, whatever the class has.
    pub fn hides(&self, member: &str) -> bool {
        match self.refinement.as_deref() {
            // What stands for indexing and calling is no key.
            _ if member.starts_with("__") => false,
            Some(Refinement::Only(kept)) => !kept.contains(&member),
            Some(Refinement::Without(dropped)) => dropped.contains(&member),
            _ => false,
        }
    }

    /// One object for two literals of a class, or for a literal and any value of its class.
    fn joined(&self, other: &Self) -> Option<Rc<Self>> {
        let refinement = match (self.spellings(), other.spellings()) {
            _ if self.class != other.class => return None,
            (None, None) => return None,
            (Some(own), Some(more)) => {
                let added = more.iter().filter(|spelling| !own.contains(spelling));
                Some(Rc::new(Refinement::Spelt(own.iter().chain(added).copied().collect())))
            }
            _ => None,
        };
        let exactness = if self.exactness == other.exactness { self.exactness } else { Exactness::Declared };
        Some(Rc::new(Self { refinement, exactness, is_partial: self.is_partial || other.is_partial, ..self.clone() }))
    }
}

impl<'i> Value<'i> {
    pub fn type_of(value: Self) -> Self {
        if value == Self::Unknown { value } else { Self::Type(Rc::new(value)) }
    }

    /// Unknown if any part is. `Nothing` gives way to the other parts.
    pub fn union(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut distinct: Vec<Self> = Vec::new();
        let mut has_nothing = false;
        for part in parts {
            for alternative in part.alternatives() {
                match alternative {
                    Self::Unknown => return Self::Unknown,
                    Self::Nothing => has_nothing = true,
                    other if distinct.iter_mut().any(|known| known.absorbs(other)) => {}
                    other => distinct.push(other.clone()),
                }
            }
            if distinct.len() > WIDEST_UNION {
                return Self::Unknown;
            }
        }
        match distinct.len() {
            0 if has_nothing => Self::Nothing,
            0 => Self::Unknown,
            1 => distinct.swap_remove(0),
            _ => Self::Union(distinct.into()),
        }
    }

    /// Whether this stands for `other` too, after widening to it if they are literals of one class.
    fn absorbs(&mut self, other: &Self) -> bool {
        if self == other {
            return true;
        }
        let (Self::Object(own), Self::Object(other)) = (self, other) else { return false };
        own.joined(other).map(|joined| *own = joined).is_some()
    }

    pub fn has_partial(&self) -> bool {
        self.alternatives().iter().any(|part| matches!(part, Self::Object(object) if object.is_partial))
    }

    pub fn alternatives(&self) -> &[Self] {
        match self {
            Self::Union(parts) => parts,
            only => std::slice::from_ref(only),
        }
    }

    /// `change` on each alternative.
    pub fn map(&self, mut change: impl FnMut(&Self) -> Self) -> Self {
        match self {
            Self::Union(parts) => Self::union(parts.iter().map(change)),
            only => change(only),
        }
    }

    /// A value of this type.
    pub fn instance(&self, exactness: Exactness) -> Self {
        self.map(|part| match part {
            Self::Type(value) => value.with_objects(&|object| object.exactness = exactness),
            Self::Generic(generic) => generic.1.bound(&Context::default()).instance(exactness),
            Self::Tuple(items) => Self::Tuple(items.iter().map(|item| item.instance(exactness)).collect()),
            // A namespace that is merged with a type adds nothing to its values.
            Self::Nothing | Self::Namespace(_) => Self::Nothing,
            _ => Self::Unknown,
        })
    }

    /// The same value, with `change` made to each object or class that it may be.
    pub fn with_objects(&self, change: &dyn Fn(&mut Object<'i>)) -> Self {
        self.map(|part| match part {
            Self::Object(object) => {
                let mut object = Object::clone(object);
                change(&mut object);
                Self::Object(Rc::new(object))
            }
            Self::Type(value) => Self::type_of(value.with_objects(change)),
            other => other.clone(),
        })
    }

    pub fn documented(&self) -> Self {
        self.with_objects(&|object| {
            object.is_documented = true;
            object.arguments = object.arguments.iter().map(Self::documented).collect();
        })
    }

    /// With type parameters and the receiver filled in. Those that `context` lacks become unknown.
    pub fn bound(&self, context: &Context<'i>) -> Self {
        let given = |parameter| Some(context.binding(parameter).cloned().unwrap_or_default());
        self.substituted(&Substitution { given: &given, context }, 0)
    }

    /// As `bound`, but the parameters that `is_kept` and that `context` lacks stay as they are.
    pub fn bound_except(&self, context: &Context<'i>, is_kept: &dyn Fn(DefRef<'i>) -> bool) -> Self {
        let given = |parameter| context.binding(parameter).cloned().or((!is_kept(parameter)).then_some(Self::Unknown));
        self.substituted(&Substitution { given: &given, context }, 0)
    }

    /// Without what lies too deep, once it stands at this depth.
    fn clipped(&self, depth: usize) -> Self {
        match self {
            Self::Object(object) if object.arguments.is_empty() => self.clone(),
            _ => self.substituted(&Substitution { given: &|_| None, context: &Context::default() }, depth),
        }
    }

    fn substituted(&self, by: &Substitution<'_, 'i>, depth: usize) -> Self {
        let inner = |value: &Self| value.substituted(by, depth + 1);
        self.map(|part| match part {
            _ if depth > DEEPEST_ARGUMENT => Self::Unknown,
            Self::Parameter(parameter) => (by.given)(*parameter).map_or_else(|| part.clone(), |it| it.clipped(depth)),
            // `Default::default()` gives some type that has the trait, and a `T: Clone + Shape` clones to both.
            Self::Receiver
                if by.context.receiver.as_ref().is_some_and(|it| it.stands_for_more(by.context.is_static)) =>
            {
                Self::Unknown
            }
            Self::Receiver => by.context.receiver.clone().map_or(Self::Unknown, |receiver| {
                let exactness =
                    if receiver.exactness == Exactness::Super { Exactness::This } else { receiver.exactness };
                Self::Object(Rc::new(Object { exactness, refinement: None, ..Object::clone(&receiver) })).clipped(depth)
            }),
            Self::Object(object) if !object.arguments.is_empty() => {
                Self::Object(object.with_arguments(object.arguments.iter().map(inner).collect()))
            }
            // A function type, whose signature is read only when it is called. It takes the bindings along.
            Self::Function(function) if function.context.receiver.is_none() => {
                let (own, is_new) = (&function.context, |it: &&(DefRef, _)| function.context.binding(it.0).is_none());
                let had =
                    own.parameters.iter().map(|(parameter, value)| (*parameter, value.substituted(by, depth + 2)));
                let added = by.context.parameters.iter().filter(is_new);
                let parameters = had.chain(added.map(|(parameter, value)| (*parameter, value.clipped(depth + 2))));
                let context = Context { parameters: parameters.collect(), ..Context::default() };
                Self::Function(Rc::new(Function { defs: function.defs.clone(), context }))
            }
            Self::Type(value) => Self::type_of(value.substituted(by, depth)),
            Self::Awaitable(value) => Self::Awaitable(Rc::new(inner(value))),
            Self::Tuple(items) => Self::Tuple(items.iter().map(inner).collect()),
            Self::Derived(operator, operands) => Self::Derived(*operator, operands.iter().map(inner).collect()),
            other => other.clone(),
        })
    }

    /// The object that this is, or whose class this is; and whether it is the class.
    pub fn as_object(&self) -> Option<(&Rc<Object<'i>>, bool)> {
        match self {
            Self::Object(object) => Some((object, false)),
            Self::Type(value) => match &**value {
                Self::Object(object) => Some((object, true)),
                _ => None,
            },
            _ => None,
        }
    }
}
