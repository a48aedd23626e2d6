//! The flat tables that every language lowers a file to. They depend on the file's text and name alone.
//!
//! Types and values share one kind of expression. A class name evaluates to a type, `Instance` turns a type into
//! a value of it, and `TypeOf` goes back. Every `Name`, `Member`, `Call`, `Module` and `Iterate` node is judged,
//! unless it is marked `QUIET`.

use std::ops::{BitOr, BitOrAssign};

use serde::{Deserialize, Serialize};

pub use crate::report::Excuse;
use crate::report::Rule;
pub use crate::syntax::Span;
use std::collections::BTreeSet;

pub type Name = compact_str::CompactString;

macro_rules! ids {
    ($($id:ident $table:ident $row:ident,)*) => {$(
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $id(pub u32);

        impl std::ops::Index<$id> for Facts {
            type Output = $row;
            fn index(&self, id: $id) -> &$row {
                &self.$table[id.0 as usize]
            }
        }

        impl std::ops::IndexMut<$id> for Facts {
            fn index_mut(&mut self, id: $id) -> &mut $row {
                &mut self.$table[id.0 as usize]
            }
        }
    )*};
}

ids! {
    ScopeId scopes Scope,
    DefId defs Def,
    ExprId exprs Expr,
}

impl ScopeId {
    pub const FILE: Self = Self(0);
}

impl ExprId {
    /// Anything that guard does not follow.
    pub const UNKNOWN: Self = Self(0);
}

macro_rules! bit_set {
    ($(#[$about:meta])* $set:ident($bits:ty) { $($(#[$doc:meta])* $flag:ident = $bit:literal,)* }) => {
        $(#[$about])*
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub struct $set($bits);

        impl $set {
            $($(#[$doc])* pub const $flag: Self = Self(1 << $bit);)*

            /// Whether any of `other` is set.
            pub fn has(self, other: Self) -> bool {
                self.0 & other.0 != 0
            }
        }

        impl BitOr for $set {
            type Output = Self;
            fn bitor(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }
        }

        impl BitOrAssign for $set {
            fn bitor_assign(&mut self, other: Self) {
                self.0 |= other.0;
            }
        }
    };
}

bit_set! {
    /// The namespaces that a name lives in, where a language keeps them apart. The empty set matches all.
    Namespaces(u8) {
        VALUE = 0,
        TYPE = 1,
        /// Functions and methods, where a variable of the same name does not hide them.
        FUNCTION = 2,
        MACRO = 3,
    }
}

impl Flags {
    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl Namespaces {
    pub const ANY: Self = Self(0);

    pub fn meets(self, other: Self) -> bool {
        self == Self::ANY || other == Self::ANY || self.has(other)
    }
}

bit_set! {
    Flags(u32) {
        /// A wildcard import does not bring it in, and no import is suggested for it: `def _helper()`.
        PRIVATE = 0,
        /// Public interface, which code outside the project may use: `pub fn parse()`.
        EXPORTED = 1,
        /// Belongs to the class, not to an instance: `static of() {}`.
        STATIC = 2,
        /// The first parameter is filled when the function is reached through an instance: `def area(self)`.
        TAKES_SELF = 3,
        /// The first parameter is filled however the function is reached: `@classmethod def of(cls)`.
        TAKES_CLASS = 4,
        /// Reading it gives what the function returns: `get size() {}`.
        PROPERTY = 5,
        /// A call gives something to await, and awaiting gives the declared return type: `async def load() -> User`.
        ASYNC = 6,
        /// A call of its class is held to it: `def __init__(self, x)`. `Policy::constructors` names them all.
        CONSTRUCTOR = 7,
        /// Calling it gives a decorator that `PRESERVES`: `lru_cache` in `@lru_cache(maxsize=8)`.
        MAKES_PRESERVER = 25,
        /// A decorator that leaves what it decorates as it was, as `@final` does, or a metaclass that hides no member.
        PRESERVES = 8,
        /// A class whose constructor takes its `FIELD`s, after those of its bases: `@dataclass class Point`.
        RECORD = 9,
        /// A class, or a metaclass, whose subclasses are records: `BaseModel` in `class User(BaseModel)`.
        MAKES_RECORDS = 10,
        /// A variable that a record's constructor takes: `x: int` in a dataclass.
        FIELD = 11,
        /// A field that the constructor may be called without: `x: int = 0`.
        OPTIONAL = 12,
        /// A field that is passed by keyword alone: `x: int = field(kw_only=True)`. On a class, all of its fields.
        KEYWORD_ONLY = 13,
        /// A class whose constructor takes arguments that guard cannot list: `class Color(Enum)`.
        OPEN_CONSTRUCTOR = 14,
        /// Other classes may stand in for it: `interface Shape {}`. On a Rust import, that it may be a trait.
        INTERFACE = 15,
        /// A class whose `Variable` members with no declared type are instances of it: `RED = 1` in an `Enum`.
        ENUM = 16,
        /// May be absent or replaced, so calls of it are not judged: `#[cfg(unix)] fn open()`.
/// On a Rust import, a trait that is only named in a bound: `T: serde::Serialize`.
        CONDITIONAL = 17,
        /// Called by the runtime, a test runner or a framework, and not by name: `func main()`.
        ENTRY_POINT = 18,
        /// A record that takes more than its fields, or takes them under other names: `ConfigDict(extra="allow")`.
        OPEN_FIELDS = 24,
    }
}

bit_set! {
    Marks(u8) {
        /// Evaluated, but never reported: synthetic, or guarded, as `unicode` is under `except NameError`.
        QUIET = 0,
        /// At most a warning: a name under `if sys.platform == "win32"`.
        DOUBTFUL = 1,
        /// Judged itself, but its value is unknown: `x` in a function that asks `isinstance(x, Circle)`.
        OPAQUE = 2,
        /// A `Member` that an import statement names: `loads` in `from json import loads`.
        IMPORTED = 3,
        /// A `Member` that is called at once: `save` in `user.save()`. `Builder::call` sets it.
        CALLED = 4,
        /// `Display` in `impl Display for A`. Its methods work only where it is in scope, so `A` stays closed even if
/// the trait cannot be read.
        TRAIT_BOUND = 5,
        /// Read by type checkers alone, which may have stubs that guard has not: an import under `if TYPE_CHECKING`.
        TYPE_ONLY = 6,
    }
}

/// Why a name that was not found may still exist. The greater of two doubts wins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Doubt {
    /// It is very likely wrong, but not proved: a warning.
    Warn(Excuse),
    /// A warning only if the name exists nowhere that guard can read.
    WarnIfNowhere(Excuse),
    /// Any name may be right: silence.
    Silent(Excuse),
}

impl Doubt {
    pub const UNREAD: Self = Self::Silent(Excuse::Unread);
    pub const DYNAMIC: Self = Self::Silent(Excuse::Dynamic);

    pub fn excuse(self) -> Excuse {
        let (Self::Warn(excuse) | Self::WarnIfNowhere(excuse) | Self::Silent(excuse)) = self;
        excuse
    }
}

/// The key of a note whose last word is a package or namespace that the file belongs to.
pub const PACKAGE: &str = "package";

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Facts {
    pub scopes: Vec<Scope>,
    pub defs: Vec<Def>,
    /// A node's operands come before it.
    pub exprs: Vec<Expr>,
    pub extensions: Vec<Extension>,
    /// Member names that the file assigns on some object or tests for, sorted: `job.retries = 3`.
    pub dynamic_members: Vec<Name>,
    /// For those of `dynamic_members` whose objects are all written out, each such object: `job` for `retries`.
    pub dynamic_owners: Vec<(Name, ExprId)>,
    /// Faults that the extractor saw by itself, such as syntax errors.
    pub problems: Vec<Problem>,
    /// The places that did not parse, and so were not checked.
    pub unparsed: Vec<Span>,
    /// Whatever else the language wants to remember, such as a package name or build tags, as key and value.
    pub notes: Vec<(Name, Name)>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum ScopeKind {
    /// The file, or a namespace in it.
    #[default]
    Module,
    /// The members of a class or an extension.
    Class,
    Function,
    Block,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Scope {
    pub kind: ScopeKind,
    /// Where lookups go on. None ends them, as for a table of exports or a Rust `mod`.
    pub parent: Option<ScopeId>,
    /// The definition whose body this is.
    pub owner: Option<DefId>,
    /// Grouped by name, then in the order of definition.
    pub defs: Vec<DefId>,
    /// The `name_key` of each of `defs`, sorted, so that a lookup compares numbers and not text.
    pub keys: Vec<u16>,
    /// Modules, namespaces or types whose members are all in reach here. They are members of this scope too,
    /// unless `Policy::wildcards_reexport` is off.
    pub wildcards: Vec<ExprId>,
    /// A value whose members, inherited ones too, are in reach by bare name: `size()` for `this.size()` in Java.
    pub receiver: Option<ExprId>,
    /// Set if the scope may hold more than guard sees. On a class's body it makes the class open-ended.
    pub doubt: Option<Doubt>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum DefKind {
    /// Also fields, constants and enum members. Its value is `declared` if given, else `value`.
    #[default]
    Variable,
    Parameter,
    /// Another name for `value`: `import numpy as np`.
    Import,
    Function,
    /// Anything with members: struct, interface, enum, trait, object literal.
    Class,
    /// A type that stands for `value`: `type Pair<T> = [T, T]`.
    Alias,
    TypeParameter,
    /// A module written inside the file: its members are in `body`.
    Namespace,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Def {
    /// Empty for a lambda or an object literal, which only `Node::Def` reaches.
    pub name: Name,
    pub kind: DefKind,
    pub scope: ScopeId,
    pub spaces: Namespaces,
    pub flags: Flags,
    /// The name.
    pub span: Span,
    /// The whole definition, with its body.
    pub extent: Span,
    /// The offset from which it is in reach, as after the `;` of `let x = x + 1;`. 0 if hoisted. See `Policy::bindings`.
    pub visible_from: u32,
    /// The declared type.
    pub declared: Option<ExprId>,
    pub value: Option<ExprId>,
    /// The members of a class or namespace; the locals of a function.
    pub body: Option<ScopeId>,
    pub detail: Option<Box<Detail>>,
}

/// What only functions, classes and aliases have.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Detail {
    /// None if calls cannot be judged.
    pub parameters: Option<Vec<Parameter>>,
    /// The type that a call gives. For a plainly returned value, use `TypeOf`.
    pub returns: Option<ExprId>,
    /// Types whose members it has too: base classes, interfaces, embedded fields, a `Deref` target.
    pub bases: Vec<ExprId>,
    /// In order, each evaluating to a `TypeParameter`.
    pub type_parameters: Vec<ExprId>,
    pub metaclass: Option<ExprId>,
    /// Unless each is flagged `PRESERVES`, a function's value is unknown and a class is open-ended.
    pub decorators: Vec<ExprId>,
    /// The docstring or the doc comment.
    pub doc: Option<Span>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Passing {
    Position,
    PositionOrKeyword,
    Keyword,
    /// Any number of further positional arguments.
    Rest,
    /// Any further keywords.
    KeywordRest,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Parameter {
    pub name: Name,
    pub passing: Passing,
    pub optional: bool,
}

/// Members given to a type away from its definition: Go methods, an `impl`, an extension, a reopened class.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Extension {
    /// The type, applied to the extension's own type parameters if it has any.
    pub target: ExprId,
    pub body: ScopeId,
    /// Types whose members the target gains, such as the trait that is implemented.
    pub bases: Vec<ExprId>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Expr {
    pub node: Node,
    /// The identifier that a finding points at.
    pub span: Span,
    pub marks: Marks,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Node {
    Unknown,
    /// `None`, `null`, `nil`: both the value and its type. A union's other members decide what it can do.
    Nothing,
    Name {
        name: Name,
        scope: ScopeId,
        spaces: Namespaces,
    },
    Member {
        of: ExprId,
        name: Name,
        spaces: Namespaces,
    },
    /// Of a function, or of a type, which constructs it.
    Call {
        callee: ExprId,
        arguments: Box<Arguments>,
    },
    /// What `Language::locate` makes of this text.
    Module(Name),
    /// A type of the language's own, found by `Language::ambient` and never hidden by the file's names.
    Builtin(Name),
    /// A definition, reached without its name: `(a) => a`, `{ size: 1 }`.
    Def(DefId),
    /// A value of this type, or of a subclass: `user` in `def f(user: User)`.
    Instance(ExprId),
    /// A value of exactly this type: `"abc"`.
    Literal(ExprId),
    /// `self` or `this` within this type.
    This(ExprId),
    /// `super` within this type.
    Super(ExprId),
    /// The type of this value: `typeof config`.
    TypeOf(ExprId),
    /// In a signature, the type of whatever the receiver is: `-> Self`.
    SelfType,
    /// A generic type with its arguments: `list[User]`.
    Apply {
        of: ExprId,
        arguments: Box<[ExprId]>,
    },
    /// Any one of these, whether types or values: `Cat | Dog`, `a if ready else b`.
    Union(Box<[ExprId]>),
    Tuple(Box<[ExprId]>),
    /// An item of a tuple: `err` in `file, err := open()`. Item 0 of any other value is that value.
    Item {
        of: ExprId,
        index: u32,
    },
    /// A value of one type argument of this value, as the element of a slice or what `?` unwraps. -1 is the last.
    TypeArgument {
        of: ExprId,
        index: i32,
    },
    Await(ExprId),
    /// Marks a value as iterated, for `not-iterable`: `for x in count`. It has no value itself.
    Iterate(ExprId),
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Arguments {
    pub positional: u32,
    pub keywords: Vec<(Name, Span)>,
    /// There may be more positional arguments than are counted.
    pub spreads: bool,
    /// There may be more keywords than are listed.
    pub spreads_keywords: bool,
}

impl Arguments {
    pub fn positional(count: usize) -> Self {
        Self { positional: count as u32, ..Self::default() }
    }

    /// Arguments that fit any signature.
    pub fn unknown() -> Self {
        Self { spreads: true, spreads_keywords: true, ..Self::default() }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Problem {
    pub rule: Rule,
    pub span: Span,
    pub symbol: Name,
    pub message: String,
    /// An error if so, else a warning.
    pub proved: bool,
}

pub fn name_key(name: &str) -> u16 {
    xxhash_rust::xxh3::xxh3_64(name.as_bytes()) as u16
}

impl Facts {
    /// The definitions of `name` directly in `scope`, in order.
    pub fn named(&self, scope: ScopeId, name: &str) -> &[DefId] {
        let defs = &self[scope].defs;
        let keys = &self[scope].keys;
        let key = name_key(name);
        let mut start = keys.partition_point(|&other| other < key);
        let mut end = start + keys[start..].partition_point(|&other| other == key);
        while start < end && self[defs[start]].name != name {
            start += 1;
        }
        while start < end && self[defs[end - 1]].name != name {
            end -= 1;
        }
        &defs[start..end]
    }

    pub fn def_ids(&self) -> impl Iterator<Item = DefId> + use<> {
        (0..self.defs.len() as u32).map(DefId)
    }

    pub fn expr_ids(&self) -> impl Iterator<Item = ExprId> + use<> {
        (0..self.exprs.len() as u32).map(ExprId)
    }

    /// `scope` and those around it, innermost first.
    pub fn outward(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&scope| self[scope].parent)
    }

    /// Whether a definition lies inside a function, out of other files' reach.
    pub fn is_local(&self, def: DefId) -> bool {
        self.is_in_function(self[def].scope)
    }

    /// Whether a scope is a function's, or lies inside one.
    pub fn is_in_function(&self, scope: ScopeId) -> bool {
        self.outward(scope).any(|scope| self[scope].kind == ScopeKind::Function)
    }

    pub fn has_dynamic_member(&self, member: &str) -> bool {
        self.dynamic_members.binary_search_by(|name| name.as_str().cmp(member)).is_ok()
    }

    /// The objects on which the file assigns a member or tests for it. Empty if they may be any.
    pub fn dynamic_owners_of(&self, member: &str) -> impl Iterator<Item = ExprId> {
        let from = self.dynamic_owners.partition_point(|(name, _)| name.as_str() < member);
        self.dynamic_owners[from..].iter().take_while(move |(name, _)| name == member).map(|(_, owner)| *owner)
    }

    /// The package or namespaces that the file says it belongs to.
    pub fn packages(&self) -> impl Iterator<Item = &str> {
        self.noted(PACKAGE).filter_map(|note| note.split(' ').next_back())
    }

    /// Each note's key, alone and with each of its words, or with `-`. Numbers are places in the file, and are left out.
    pub fn noted_words(&self) -> BTreeSet<(&str, &str)> {
        let words = self.notes.iter().flat_map(|(key, value)| {
            if value.is_empty() { "-" } else { value }.split(' ').chain([""]).map(|word| (key.as_str(), word))
        });
        words.filter(|(_, word)| word.parse::<u32>().is_err()).collect()
    }

    /// The values noted under `key`.
    pub fn noted<'f>(&'f self, key: &'f str) -> impl Iterator<Item = &'f str> {
        self.notes.iter().filter(move |(noted, _)| noted == key).map(|(_, value)| value.as_str())
    }
}

impl Def {
    pub fn new(name: &str, kind: DefKind, span: impl Into<Span>) -> Self {
        let span = span.into();
        Self { name: name.into(), kind, span, extent: span, ..Self::default() }
    }

    pub fn detail(&self) -> &Detail {
        static NONE: Detail = Detail {
            parameters: None,
            returns: None,
            bases: Vec::new(),
            type_parameters: Vec::new(),
            metaclass: None,
            decorators: Vec::new(),
            doc: None,
        };
        self.detail.as_deref().unwrap_or(&NONE)
    }

    /// The expressions that say what it is: its type, value, result, bases, metaclass and decorators.
    pub fn operands(&self) -> impl Iterator<Item = ExprId> {
        let Detail { returns, bases, metaclass, decorators, .. } = self.detail();
        self.declared.iter().chain(&self.value).chain(returns).chain(bases).chain(metaclass).chain(decorators).copied()
    }

    pub fn detail_mut(&mut self) -> &mut Detail {
        self.detail.get_or_insert_default()
    }
}

impl Expr {
    /// The identifier of a `Name` or a `Member`.
    pub fn name(&self) -> Option<&str> {
        match &self.node {
            Node::Name { name, .. } | Node::Member { name, .. } => Some(name),
            _ => None,
        }
    }
}

impl Node {
    pub fn operands(&self) -> impl Iterator<Item = ExprId> {
        let (first, rest): (Option<&ExprId>, &[ExprId]) = match self {
            Self::Apply { of, arguments } => (Some(of), arguments),
            Self::Union(parts) | Self::Tuple(parts) => (None, parts),
            Self::Member { of, .. }
            | Self::Call { callee: of, .. }
            | Self::Item { of, .. }
            | Self::TypeArgument { of, .. } => (Some(of), &[]),
            Self::Instance(of) | Self::Literal(of) | Self::This(of) | Self::Super(of) => (Some(of), &[]),
            Self::TypeOf(of) | Self::Await(of) | Self::Iterate(of) => (Some(of), &[]),
            _ => (None, &[]),
        };
        first.into_iter().chain(rest).copied()
    }
}

impl std::fmt::Display for Parameter {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let name = if self.name.is_empty() { "_" } else { &self.name };
        match self.passing {
            Passing::Rest => write!(f, "*{name}"),
            Passing::KeywordRest => write!(f, "**{name}"),
            _ if self.optional => write!(f, "{name}=…"),
            _ => f.write_str(name),
        }
    }
}
