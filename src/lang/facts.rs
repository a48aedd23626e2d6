//! The flat tables that every language lowers a file to. They depend on the file's text and name alone.
//!
//! Types and values share one kind of expression. A class name evaluates to a type, `Instance` turns a type into
//! a value of it, and `TypeOf` goes back. Every `Name`, `Member`, `Key`, `Call`, `Module` and `Iterate` node is
//! judged, unless it is marked `QUIET`.

use std::ops::{BitOr, BitOrAssign};

use serde::{Deserialize, Serialize};

use super::notes::Note;
use super::rows::Rows;
pub use super::traits::Traits;
pub use crate::report::Excuse;
use crate::report::Rule;
pub use crate::syntax::Span;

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
        /// Members that are given to a type from outside, and only where they are in reach: `fun String.words()`.
        EXTENSION = 4,
        /// Fields, where a method or a constant may have the same name.
        FIELD = 5,
        /// What only a keyword or a class's name before it can mean: `struct stat`, and Dart's `Money.parse`.
        TAG = 6,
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
    Flags(u16) {
        /// A wildcard import does not bring it in, and no import is suggested for it: `def _helper()`.
        PRIVATE = 0,
        /// Public interface, which code outside the project may use: `pub fn parse()`.
        EXPORTED = 1,
        /// Belongs to the class, not to an instance: `static of() {}`.
        STATIC = 2,
        /// The first parameter is filled when the function is reached through an instance: `def area(self)`.
        TAKES_SELF = 3,
        /// Reading it gives what the function returns: `get size() {}`.
        PROPERTY = 4,
        /// A call gives something to await, and awaiting gives the declared return type: `async def load() -> User`.
        ASYNC = 5,
        /// A call of its class is held to it: `def __init__(self, x)`. `Policy::constructors` names them all.
        CONSTRUCTOR = 6,
        /// A class whose constructor takes arguments that guard cannot list: `class Color(Enum)`.
        OPEN_CONSTRUCTOR = 7,
        /// Other classes may stand in for it: `interface Shape {}`. On a Rust import, that it may be a trait.
        INTERFACE = 8,
        /// May be absent or replaced, so calls of it are not judged: `#[cfg(unix)] fn open()`.
        /// On a Rust import, a trait that is only named in a bound: `T: serde::Serialize`.
        CONDITIONAL = 9,
        /// Called by the runtime, a test runner or a framework, and not by name: `func main()`.
        ENTRY_POINT = 10,
    }
}

bit_set! {
    Marks(u8) {
        /// Evaluated, but never reported: synthetic, or guarded, as `unicode` is under `except NameError`.
        QUIET = 0,
        /// At most a warning: a name under `if sys.platform == "win32"`.
        DOUBTFUL = 1,
        /// Judged itself, but its value is unknown: `x` in a function that asks `hasattr(x, "radius")`.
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
        /// A `Member` that is only read, of a value whose type stands in a doc comment.
        DOCUMENTED = 7,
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

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Facts {
    pub scopes: Vec<Scope>,
    pub defs: Rows<Def>,
    /// A node's operands come before it, but that a call may come before its arguments.
    pub exprs: Rows<Expr>,
    pub extensions: Vec<Extension>,
    /// Member names that the file assigns on some object or tests for, sorted: `job.retries = 3`.
    pub dynamic_members: Vec<Name>,
    /// For those of `dynamic_members` whose objects are all written out, each such object: `job` for `retries`.
    pub dynamic_owners: Vec<(Name, ExprId)>,
    /// Faults that the extractor saw by itself, such as syntax errors.
    pub problems: Vec<Problem>,
    /// The places that did not parse, and so were not checked.
    pub unparsed: Vec<Span>,
    pub notes: Vec<Note>,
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
    pub traits: Traits,
    /// The name.
    pub span: Span,
    /// The whole definition, with its body.
    pub extent: Span,
    /// The offset from which it is in reach, as after the `;` of `let x = x + 1;`. 0 if hoisted. See `Policy::bindings`.
    pub visible_from: u32,
    /// The declared type; of a type parameter, its bound.
    pub declared: Option<ExprId>,
    /// Of a type parameter, its default.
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
    /// Unless each preserves it, a function's value is unknown and a class is open-ended.
    pub decorators: Vec<ExprId>,
    /// The type that an argument has if the function says so, or returns: `Cat` in `pet is Cat`.
    pub guards: Option<ExprId>,
    /// The function that its further keywords are passed straight on to: `connect` in `connect(**kwargs)`.
    pub forwards: Option<ExprId>,
    /// The type that an extension is for, or that is `this` in a lambda of this type: `Cart` in `Cart.() -> Unit`.
    pub receiver: Option<ExprId>,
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

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Parameter {
    pub name: Name,
    pub passing: Passing,
    pub optional: bool,
    /// The type of an argument that it takes.
    pub declared: Option<ExprId>,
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
        /// Where it is written, which decides the extensions and traits that are in reach.
        scope: ScopeId,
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
    /// A type with the members of all these: `Named & Dated`. It also serves for the two branches of a conditional type.
    Intersection(Box<[ExprId]>),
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
    /// The literal `of`, known to be spelt in one of these ways: `"rb"` in `open(path, "rb")`.
    Constant {
        of: ExprId,
        spellings: Box<[Name]>,
    },
    /// A key of a value whose type lists its keys.
    Key {
        of: ExprId,
        name: Name,
        usage: KeyUse,
    },
    /// A value of the type that a call declares for one of its arguments, by its index in `Arguments::given`.
    Expected {
        call: ExprId,
        argument: u32,
    },
    /// What a function of this kind is given: `user` in `users.map(user => user.id)`.
    ParameterOf {
        function: ExprId,
        index: u32,
    },
    /// What `this` is in a lambda of this kind. `Nothing` if it has none of its own.
    ReceiverOf(ExprId),
    /// The first of these that is not `Nothing`: `this` in a lambda, which may be that of the code around it.
    FirstOf(Box<[ExprId]>),
    /// What all the callers of `function` pass for a parameter with no declared type.
    Passed {
        function: Name,
        parameter: DefId,
    },
    /// A value whose type has been tested: `pet` after `isinstance(pet, Cat)`.
    Narrowed {
        of: ExprId,
        class: ExprId,
        outcome: Outcome,
    },
    /// A type whose value may be absent, and which then has `Policy::optional_members` too: `Point?`.
    Optional(ExprId),
    /// What an optional value holds: `point!`.
    Present(ExprId),
    /// A type that only a comment gives.
    Documented(ExprId),
    /// The type that this function tests its argument for. `Nothing` if it is no type guard.
    GuardedBy(ExprId),
    /// A type that is worked out from others: `Pick<User, "id">`.
    Derived {
        operator: TypeOperator,
        operands: Box<[ExprId]>,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum KeyUse {
    /// `movie["year"]`
    Read,
    /// `const movie: Movie = { year: 1 }`
    Written,
    /// `rate({ year: 1 })`
    Argument,
    /// `<Poster year={1} />`
    Attribute,
}

/// How a test of a type came out, at some place.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Outcome {
    Passed,
    Failed,
    Either,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum TypeOperator {
    /// `keyof T`
    Keys,
    /// `T[K]`
    Indexed,
    Pick,
    Omit,
    ReturnType,
    Awaited,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Argument {
    pub keyword: Option<(Name, Span)>,
    /// Unknown where it is not followed, and after a spread, which hides its position.
    pub value: ExprId,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Arguments {
    pub given: Vec<Argument>,
    /// `User` in `load<User>()`.
    pub types: Vec<ExprId>,
    /// There may be more positional arguments than are given.
    pub spreads: bool,
    /// There may be more keywords than are given.
    pub spreads_keywords: bool,
    /// The language allows any number of them, as plain JavaScript does.
    pub is_any_count: bool,
    /// The call is written with `new`.
    pub constructs: bool,
    /// The last of `given` stands after the brackets, and fills whichever parameter is left: `repeat(3) { }`.
    pub has_trailing_lambda: bool,
}

impl Arguments {
    /// So many by position, whose values are not followed.
    pub fn counted(count: usize) -> Self {
        Self { given: vec![Argument::default(); count], ..Self::default() }
    }

    /// Arguments that fit any signature.
    pub fn unknown() -> Self {
        Self { spreads: true, spreads_keywords: true, ..Self::default() }
    }

    pub fn push(&mut self, value: ExprId) {
        self.given.push(Argument { keyword: None, value: if self.spreads { ExprId::UNKNOWN } else { value } });
    }

    pub fn push_keyword(&mut self, name: &str, span: Span, value: ExprId) {
        self.given.push(Argument { keyword: Some((name.into(), span)), value });
    }

    pub fn positional(&self) -> impl Iterator<Item = ExprId> {
        self.given.iter().filter(|argument| argument.keyword.is_none()).map(|argument| argument.value)
    }

    pub fn keywords(&self) -> impl DoubleEndedIterator<Item = &(Name, Span)> {
        self.given.iter().filter_map(|argument| argument.keyword.as_ref())
    }

    pub fn keyword(&self, name: &str) -> Option<ExprId> {
        let is_it = |argument: &&Argument| argument.keyword.as_ref().is_some_and(|(keyword, _)| keyword == name);
        self.given.iter().find(is_it).map(|argument| argument.value)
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
            guards: None,
            forwards: None,
            receiver: None,
            doc: None,
        };
        self.detail.as_deref().unwrap_or(&NONE)
    }

    /// The expressions that say what it is, or what its call gives.
    pub fn operands(&self) -> impl Iterator<Item = ExprId> {
        let Detail { returns, bases, metaclass, decorators, guards, receiver, .. } = self.detail();
        let own = self.declared.iter().chain(&self.value).chain(returns).chain(guards).chain(receiver);
        own.chain(bases).chain(metaclass).chain(decorators).copied()
    }

    /// The expressions that say what a call of it may pass.
    pub fn inputs(&self) -> impl Iterator<Item = ExprId> {
        let Detail { parameters, forwards, .. } = self.detail();
        parameters.iter().flatten().filter_map(|parameter| parameter.declared).chain(*forwards)
    }

    pub fn detail_mut(&mut self) -> &mut Detail {
        self.detail.get_or_insert_default()
    }
}

impl Expr {
    /// The identifier of a `Name`, a `Member` or a `Key`.
    pub fn name(&self) -> Option<&str> {
        match &self.node {
            Node::Name { name, .. } | Node::Member { name, .. } | Node::Key { name, .. } => Some(name),
            _ => None,
        }
    }
}

impl Node {
    pub fn operands(&self) -> impl Iterator<Item = ExprId> {
        let (first, rest): (Option<&ExprId>, &[ExprId]) = match self {
            Self::Apply { of, arguments } => (Some(of), arguments),
            Self::Union(parts)
            | Self::Intersection(parts)
            | Self::Tuple(parts)
            | Self::FirstOf(parts)
            | Self::Derived { operands: parts, .. } => (None, parts),
            Self::Call { callee, arguments } => (Some(callee), &arguments.types),
            Self::Narrowed { of, class, .. } => (Some(of), std::slice::from_ref(class)),
            Self::Member { of, .. }
            | Self::Key { of, .. }
            | Self::Constant { of, .. }
            | Self::Expected { call: of, .. }
            | Self::ParameterOf { function: of, .. }
            | Self::Item { of, .. }
            | Self::TypeArgument { of, .. } => (Some(of), &[]),
            Self::Instance(of) | Self::Literal(of) | Self::This(of) | Self::Super(of) | Self::ReceiverOf(of) => {
                (Some(of), &[])
            }
            Self::TypeOf(of)
            | Self::Await(of)
            | Self::Iterate(of)
            | Self::GuardedBy(of)
            | Self::Documented(of)
            | Self::Optional(of)
            | Self::Present(of) => (Some(of), &[]),
            _ => (None, &[]),
        };
        let given = if let Self::Call { arguments, .. } = self { &arguments.given[..] } else { &[] };
        let values = given.iter().map(|argument| &argument.value).filter(|value| **value != ExprId::UNKNOWN);
        first.into_iter().chain(rest).chain(values).copied()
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
