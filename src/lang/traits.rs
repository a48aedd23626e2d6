//! What only one kind of definition has.

use serde::{Deserialize, Serialize};

use super::facts::Def;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Traits {
    #[default]
    None,
    Function(FunctionTraits),
    Class(ClassTraits),
    Variable(VariableTraits),
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FunctionTraits {
    /// The first parameter is filled however the function is reached: `@classmethod def of(cls)`.
    pub takes_class: bool,
    pub as_decorator: Decorator,
    /// One of several signatures, of which the first that fits holds: `@overload def get(key: str)`.
    pub is_overload: bool,
    /// Some parameter is optional only if its type turns out to allow that: `key: K extends string ? K : void`.
    pub has_vague_count: bool,
    /// A library's function that is there only to raise that it is gone. `Detail::doc` is what it says.
    pub is_removed: bool,
}

/// What a function does to a definition that it decorates.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Decorator {
    #[default]
    MayReplace,
    /// Leaves it as it was, as `@final` does.
    Preserves,
    /// Calling it gives a decorator that preserves: `lru_cache` in `@lru_cache(maxsize=8)`.
    MakesPreserver,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ClassTraits {
    pub form: Form,
    /// All the fields of its records are passed by keyword alone.
    pub is_keyword_only: bool,
    /// A record that takes more than its fields, or takes them under other names: `ConfigDict(extra="allow")`.
    pub has_open_fields: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Form {
    #[default]
    Plain,
    /// Its constructor takes its fields, after those of its bases: `@dataclass class Point`.
    Record,
    /// A class, or a metaclass, whose subclasses are records: `BaseModel` in `class User(BaseModel)`.
    MakesRecords,
    /// Its variables with no declared type are instances of it: `RED = 1` in an `Enum`.
    Enum,
    /// Its fields are keys, and no attributes: `class Movie(TypedDict)`.
    Keyed,
    /// A metaclass that hides no member.
    PlainMetaclass,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct VariableTraits {
    /// Set if a record's constructor would take it: `x: int` in a class body.
    pub field: Option<Field>,
    /// It may be given other elements than it began with: `items` after `items.append(other)`.
    pub is_refilled: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Field {
    /// `x: int = 0`
    pub is_optional: bool,
    /// `x: int = field(kw_only=True)`
    pub is_keyword_only: bool,
}

impl Def {
    pub fn function(&self) -> FunctionTraits {
        if let Traits::Function(traits) = self.traits { traits } else { FunctionTraits::default() }
    }

    pub fn class(&self) -> ClassTraits {
        if let Traits::Class(traits) = self.traits { traits } else { ClassTraits::default() }
    }

    pub fn variable(&self) -> VariableTraits {
        if let Traits::Variable(traits) = self.traits { traits } else { VariableTraits::default() }
    }

    pub fn set_field(&mut self, field: Option<Field>) {
        self.traits = Traits::Variable(VariableTraits { field, ..self.variable() });
    }

    pub fn set_refilled(&mut self) {
        self.traits = Traits::Variable(VariableTraits { is_refilled: true, ..self.variable() });
    }
}
