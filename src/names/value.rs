//! What an expression may be, as far as guard follows it.

use std::rc::Rc;

use crate::lang::{DefRef, Module, ScopeRef};

/// More alternatives than this are as good as unknown.
const WIDEST_UNION: usize = 24;
/// Type arguments are followed this deep, so that a recursive generic stays small.
const DEEPEST_ARGUMENT: usize = 6;

#[derive(Clone, Default, PartialEq)]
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
}

/// How well an object's class is known.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exactness {
    Exact,
    /// It may be of a subclass.
    Declared,
    /// `self`: it may be of a subclass, which may have other bases too.
    This,
    /// As `This`, but lookups pass over the class itself.
    Super,
}

#[derive(Clone, PartialEq)]
pub struct Object<'i> {
    pub class: DefRef<'i>,
    pub arguments: Vec<Value<'i>>,
    pub exactness: Exactness,
    /// The field or global with no declared type that it was read from. Other code may put something else there.
    pub read_from: Option<DefRef<'i>>,
}

#[derive(Clone, PartialEq)]
pub struct Function<'i> {
    /// Overloads, or alternatives: a call need fit only one.
    pub defs: Vec<DefRef<'i>>,
    pub context: Context<'i>,
}

/// What the type parameters and the receiver stand for in a member's signature.
#[derive(Clone, Default, PartialEq)]
pub struct Context<'i> {
    pub parameters: Vec<(DefRef<'i>, Value<'i>)>,
    pub receiver: Option<Rc<Object<'i>>>,
    /// Reached through the class, so no receiver is passed.
    pub is_static: bool,
}

impl<'i> Object<'i> {
    pub fn of(class: DefRef<'i>) -> Rc<Self> {
        Rc::new(Self { class, arguments: Vec::new(), exactness: Exactness::Exact, read_from: None })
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
                    other if !distinct.contains(other) => distinct.push(other.clone()),
                    _ => {}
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

    /// With type parameters and the receiver filled in. Those that `context` lacks become unknown.
    pub fn bound(&self, context: &Context<'i>) -> Self {
        self.bound_at(context, 0)
    }

    fn bound_at(&self, context: &Context<'i>, depth: usize) -> Self {
        let inner = |value: &Self| value.bound_at(context, depth + 1);
        self.map(|part| match part {
            _ if depth > DEEPEST_ARGUMENT => Self::Unknown,
            Self::Parameter(parameter) => {
                let binding = context.parameters.iter().find(|(bound, _)| bound == parameter);
                binding.map(|(_, value)| value.clone()).unwrap_or_default()
            }
            Self::Receiver => context.receiver.clone().map_or(Self::Unknown, |receiver| {
                let exactness =
                    if receiver.exactness == Exactness::Super { Exactness::This } else { receiver.exactness };
                Self::Object(Rc::new(Object { exactness, ..Object::clone(&receiver) }))
            }),
            Self::Object(object) if !object.arguments.is_empty() => {
                Self::Object(Rc::new(Object { arguments: object.arguments.iter().map(inner).collect(), ..**object }))
            }
            // A function type written in a member's declaration, whose signature is read only when it is called.
            Self::Function(function) if function.context == Context::default() => {
                let context = Context { parameters: context.parameters.clone(), ..Context::default() };
                Self::Function(Rc::new(Function { defs: function.defs.clone(), context }))
            }
            Self::Type(value) => Self::type_of(inner(value)),
            Self::Awaitable(value) => Self::Awaitable(Rc::new(inner(value))),
            Self::Tuple(items) => Self::Tuple(items.iter().map(inner).collect()),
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
