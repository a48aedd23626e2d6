//! The one resolver: it evaluates the facts of any language, and never asks which language that is.

use std::cell::{Cell, RefCell};
use std::hash::Hash;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::callers::Mentions;
use super::extension_members::InReach;
use super::members::{Mro, is_bundled};
use super::memo::Memo;
use super::overloads::Given;
use super::value::{Context, Exactness, Function, Object, Refinement, Value};
use crate::lang::facts::{Arguments, DefKind, Doubt, Excuse, ExprId, Flags, Marks, Name, Namespaces, Node};
use crate::lang::traits::Decorator;
use crate::lang::{DefRef, ExprRef, File, Files, Inference, Language, Located, Module, Policy, ScopeRef};
use crate::project::Lang;
use rustc_hash::FxHashSet;

/// A chain of definitions longer than this is not followed.
const LONGEST_CHAIN: u32 = 400;
/// A variable that is assigned in more places than this may hold anything.
const MOST_ASSIGNMENTS: usize = 16;

/// What a name or a member came to.
#[derive(Clone)]
pub enum Lookup<'i> {
    /// `defs` is empty for a name that is known only to exist.
    Found { defs: Rc<[DefRef<'i>]>, value: Value<'i> },
    /// Absent as far as the lookup went, if there is no doubt.
    Missing(Option<Doubt>),
}

impl<'i> Lookup<'i> {
    pub const UNKNOWN: Self = Self::Missing(Some(Doubt::UNREAD));

    pub fn value_only(value: Value<'i>) -> Self {
        Self::Found { defs: Rc::default(), value }
    }

    pub fn value(&self) -> Value<'i> {
        match self {
            Self::Found { value, .. } => value.clone(),
            Self::Missing(_) => Value::Unknown,
        }
    }

    pub fn defs(&self) -> &[DefRef<'i>] {
        match self {
            Self::Found { defs, .. } => defs,
            Self::Missing(_) => &[],
        }
    }

    pub fn is_found(&self) -> bool {
        matches!(self, Self::Found { .. })
    }
}

type Kept<K, V> = RefCell<FxHashMap<K, V>>;

pub struct Resolver<'i> {
    pub files: &'i dyn Files,
    memo: RefCell<Memo<'i>>,
    builtins: Kept<(Lang, &'i str), Value<'i>>,
    /// What a language supplies to a file, and what a module has. Finding either looks at the file system.
    pub(super) supplied: Kept<(*const File, Name, Namespaces), Lookup<'i>>,
    pub(super) extension_members: Kept<(ScopeRef<'i>, Name), Rc<InReach<'i>>>,
    pub(super) module_members: Kept<(Rc<Module>, Name, Namespaces), Lookup<'i>>,
    type_parameters: Kept<DefRef<'i>, Rc<[DefRef<'i>]>>,
    /// By class, type arguments and the member that is sought.
    pub(super) mros: Kept<(DefRef<'i>, Vec<Value<'i>>, Option<Name>), Rc<Mro<'i>>>,
    /// The files that mention a word, for a language.
    pub(super) related: Kept<(Name, Lang), Rc<[&'i File]>>,
    pub(super) subclasses: Kept<(DefRef<'i>, Name), Rc<[DefRef<'i>]>>,
    /// By function and call.
    pub(super) overloads: Kept<(Function<'i>, *const Arguments), Vec<DefRef<'i>>>,
    /// By function, the type of its parameter, and how it was reached.
    pub(super) declared: Kept<(DefRef<'i>, ExprId, Context<'i>), Value<'i>>,
    pub(super) mentions: Kept<*const File, Rc<Mentions<'i>>>,
    /// It may sweep the project for what a function's callers pass.
    pub(super) follows_callers: bool,
    /// It is indexing a barrel, and so must use no such index.
    pub(super) is_indexing: bool,
    depth: Cell<u32>,
    /// Some lookup has led into a submodule that is not checked out.
    pub(super) has_met_absent_submodule: Cell<bool>,
}

pub fn language(file: &File) -> &'static dyn Language {
    file.lang.language()
}

pub fn policy(file: &File) -> &'static Policy {
    language(file).policy()
}

impl<'i> Resolver<'i> {
    pub fn new(files: &'i dyn Files) -> Self {
        Self {
            files,
            memo: RefCell::default(),
            builtins: RefCell::default(),
            supplied: RefCell::default(),
            extension_members: RefCell::default(),
            module_members: RefCell::default(),
            type_parameters: RefCell::default(),
            mros: RefCell::default(),
            related: RefCell::default(),
            subclasses: RefCell::default(),
            overloads: RefCell::default(),
            declared: RefCell::default(),
            mentions: RefCell::default(),
            follows_callers: true,
            is_indexing: false,
            depth: Cell::new(0),
            has_met_absent_submodule: Cell::new(false),
        }
    }

    pub(super) fn for_indexing(files: &'i dyn Files) -> Self {
        Self { is_indexing: true, ..Self::new(files) }
    }

    /// One that learns nothing from a function's callers, and so needs no sweep for clean code.
    pub fn without_callers(files: &'i dyn Files) -> Self {
        Self { follows_callers: false, ..Self::new(files) }
    }

    /// `work`, done once for each key, unless it leant on an expression that is still being worked out.
    pub(super) fn kept<K: Eq + Hash, V: Clone>(&self, table: &Kept<K, V>, key: K, work: impl FnOnce() -> V) -> V {
        if let Some(known) = table.borrow().get(&key) {
            return known.clone();
        }
        let outer = self.memo.borrow_mut().watch();
        let value = work();
        if self.memo.borrow_mut().is_settled_since(outer) {
            table.borrow_mut().insert(key, value.clone());
        }
        value
    }

    pub fn value(&self, file: &'i File, id: ExprId) -> Value<'i> {
        if id == ExprId::UNKNOWN || file.facts[id].marks.has(Marks::OPAQUE) {
            return Value::Unknown;
        }
        self.lookup(file.expr(id)).value()
    }

    /// Any expression, with the definitions that it names if it is a name or a member.
    pub fn lookup(&self, expr: ExprRef<'i>) -> Lookup<'i> {
        if let Some(known) = self.memo.borrow_mut().get(expr) {
            return known;
        }
        if self.depth.get() > LONGEST_CHAIN {
            return Lookup::UNKNOWN;
        }
        let started = self.memo.borrow_mut().start(expr);
        self.depth.set(self.depth.get() + 1);
        let mut result = self.evaluate(expr);
        if let Lookup::Found { value, .. } = &mut result {
            *value = self.worked_out(value);
        }
        self.depth.set(self.depth.get() - 1);
        self.memo.borrow_mut().finish(started, result.clone());
        result
    }

    fn evaluate(&self, expr: ExprRef<'i>) -> Lookup<'i> {
        let file = expr.file;
        let value = |id: &ExprId| self.value(file, *id);
        Lookup::value_only(match &expr.get().node {
            Node::Name { name, scope, spaces } => {
                return self.name(file.scope(*scope), name, *spaces, expr.get().span.start);
            }
            Node::Member { of, name, spaces, scope } => {
                return self.member_from(file.scope(*scope), &self.owner(file, *of), name, *spaces);
            }
            Node::Key { of, name, usage } => return self.key(file, &value(of), name, *usage),
            Node::Def(def) => return self.found(&[file.def(*def)]),
            Node::Module(import) => match language(file).locate(import, file, self.files) {
                Located::Module(module) => Value::Module(Rc::new(module)),
                Located::Value(target) => return self.lookup(target),
                Located::Absent { doubt, .. } => return Lookup::Missing(doubt),
                Located::InAbsentSubmodule => return Lookup::Missing(self.in_absent_submodule()),
                Located::Uninstalled(_) | Located::Unknown => return Lookup::UNKNOWN,
            },
            Node::Unknown | Node::Iterate(_) => Value::Unknown,
            Node::Nothing => Value::Nothing,
            Node::Builtin(name) => self.builtin(file, name),
            Node::Call { callee, arguments } => {
                self.result_of_call(&self.owner(file, *callee), Given { file, arguments })
            }
            Node::Instance(of) => value(of).instance(Exactness::Declared),
            Node::Literal(of) => value(of).instance(Exactness::Exact),
            Node::This(of) => self.with_own_parameters(&value(of).instance(Exactness::This)),
            Node::Super(of) => value(of).instance(Exactness::Super),
            Node::TypeOf(of) => Value::type_of(value(of)),
            Node::SelfType => Value::type_of(Value::Receiver),
            Node::Apply { of, arguments } => {
                let generic = match value(of) {
                    named if policy(file).generics_by_arity => of_arity(&named, arguments.len()),
                    named => named,
                };
                if arguments.is_empty() && policy(file).generics_by_arity {
                    return Lookup::value_only(generic);
                }
                let implied =
                    (policy(file).inference == Inference::Nominal).then(|| as_generic(&generic, arguments.len()));
                apply(&implied.flatten().unwrap_or(generic), || {
                    arguments.iter().map(|id| value(id).instance(Exactness::Declared)).collect()
                })
            }
            Node::Union(parts) => Value::union(parts.iter().map(value)),
            Node::Intersection(parts) => Value::union(parts.iter().map(value)).with_objects(&|it| it.is_partial = true),
            Node::Tuple(items) => Value::Tuple(items.iter().map(value).collect()),
            Node::Item { of, index } => value(of).map(|whole| match whole {
                Value::Tuple(items) => items.get(*index as usize).cloned().unwrap_or_default(),
                other if *index == 0 && policy(file).tuple_class.is_none() => other.clone(),
                other => self.element(file, other),
            }),
            Node::TypeArgument { of, index } => value(of).map(|whole| type_argument(whole, *index)),
            Node::Await(of) => self.awaited(&value(of), policy(file)),
            Node::Constant { of, spellings } => {
                let spelt = Rc::new(Refinement::Spelt(spellings.iter().map(Name::as_str).collect()));
                value(of).with_objects(&|object| object.refinement = Some(spelt.clone()))
            }
            Node::Expected { call, argument } => match &file.facts[*call].node {
                Node::Call { callee, arguments } => {
                    self.expected(&self.owner(file, *callee), Given { file, arguments }, *argument as usize)
                }
                _ => Value::Unknown,
            },
            Node::ParameterOf { function, index } => self.parameter_of(&value(function), *index as usize),
            Node::ReceiverOf(function) => self.receiver_of(&value(function)),
            Node::FirstOf(parts) => parts.iter().map(value).find(|it| *it != Value::Nothing).unwrap_or_default(),
            Node::Passed { parameter, .. } => self.passed(file.def(*parameter)).unwrap_or_default(),
            Node::Narrowed { of, class, outcome } => {
                self.narrowed(&self.bounded(&value(of)), || value(class), *outcome)
            }
            Node::Optional(of) => value(of).with_objects(&|object| object.is_optional = true),
            Node::Present(of) => value(of).with_objects(&|object| object.is_optional = false),
            Node::Documented(of) => value(of).documented(),
            Node::GuardedBy(function) => self.guarded_by(&value(function)),
            Node::Derived { operator, operands } => {
                let operands = operands.iter().map(|operand| value(operand).instance(Exactness::Declared));
                Value::type_of(Value::Derived(*operator, operands.collect()))
            }
        })
    }

    pub(super) fn awaited(&self, value: &Value<'i>, policy: &Policy) -> Value<'i> {
        self.worked_out(value).map(|awaited| match awaited {
            Value::Awaitable(result) => Value::clone(result),
            Value::Object(object) if policy.awaitables.contains(&&*object.class.get().name) => {
                let result = type_argument(awaited, -1);
                if policy.inference == Inference::Structural { self.awaited(&result, policy) } else { result }
            }
            _ if policy.inference != Inference::Structural => Value::Unknown,
            Value::Object(object) if self.has_member(object, "then") == Some(false) => awaited.clone(),
            Value::Tuple(_) | Value::Nothing => awaited.clone(),
            _ => Value::Unknown,
        })
    }

    /// What indexing or unpacking a collection gives.
    pub(super) fn element(&self, from: &'i File, collection: &Value<'i>) -> Value<'i> {
        let of = |name| self.member(&self.as_owner(from, collection), name, Namespaces::ANY).value();
        policy(from).element.map(of).unwrap_or_default()
    }

    /// Within `class Box<T>`, `this` is a `Box<T>`.
    pub(super) fn with_own_parameters(&self, this: &Value<'i>) -> Value<'i> {
        this.with_objects(&|object| {
            if object.arguments.is_empty() && policy(object.class.file).inference != Inference::None {
                object.arguments = self.type_parameters(object.class).iter().copied().map(Value::Parameter).collect();
            }
        })
    }

    pub(super) fn in_absent_submodule(&self) -> Option<Doubt> {
        self.has_met_absent_submodule.set(true);
        Some(Doubt::Silent(Excuse::AbsentSubmodule))
    }

    /// The value of an expression whose member is asked for.
    pub fn owner(&self, file: &'i File, id: ExprId) -> Value<'i> {
        self.as_owner(file, &self.value(file, id))
    }

    pub(super) fn as_owner(&self, from: &'i File, value: &Value<'i>) -> Value<'i> {
        self.bounded(value).map(|part| match (part, policy(from).tuple_class) {
            (Value::Tuple(items), Some(class)) => {
                let item = Value::union(items.iter().cloned());
                let tuple = self.builtin(from, class).instance(Exactness::Declared);
                tuple.with_objects(&|object| object.arguments = vec![item.clone()])
            }
            (Value::Awaitable(_), _) if let Some(class) = policy(from).future_class => {
                self.builtin(from, class).instance(Exactness::Declared)
            }
            _ => part.clone(),
        })
    }

    /// A value of `T extends User` is a `User`.
    pub(super) fn bounded(&self, value: &Value<'i>) -> Value<'i> {
        value.map(|part| match part {
            Value::Parameter(parameter) => self.bound_of(*parameter).unwrap_or_else(|| part.clone()),
            _ => part.clone(),
        })
    }

    pub(super) fn bound_of(&self, parameter: DefRef<'i>) -> Option<Value<'i>> {
        Some(self.value(parameter.file, parameter.get().declared?).instance(Exactness::Declared))
    }

    pub fn builtin(&self, from: &'i File, name: &'i str) -> Value<'i> {
        self.kept(&self.builtins, (from.lang, name), || {
            let (reach, defined_as) = language(from).builtin(from, name, self.files);
            self.in_reach(&reach, defined_as, Namespaces::TYPE, &mut FxHashSet::default()).value()
        })
    }

    pub fn found(&self, defs: &[DefRef<'i>]) -> Lookup<'i> {
        Lookup::Found { defs: defs.into(), value: self.value_of_defs(defs, None) }
    }

    /// The value of a name that has these definitions. Members come with the context of their owner.
    pub fn value_of_defs(&self, defs: &[DefRef<'i>], context: Option<&Context<'i>>) -> Value<'i> {
        if let ([only], None) = (defs, context)
            && only.get().kind != DefKind::Function
        {
            return self.value_of_def(*only);
        }
        let is_function = |def: &&DefRef| def.get().kind == DefKind::Function;
        let (functions, others): (Vec<&DefRef>, Vec<_>) = defs.iter().partition(is_function);
        // C# has 17 classes named `Func`.
        let is_by_arity = |def: &&DefRef| def.get().kind == DefKind::Class && policy(def.file).generics_by_arity;
        if others.len() > MOST_ASSIGNMENTS && !others.iter().all(is_by_arity) {
            return Value::Unknown;
        }
        // A field's declared type holds for every assignment to it.
        let is_declared = |def: &DefRef| def.get().declared.is_some();
        let declared_only = context.is_some() && defs.iter().any(is_declared);
        let others = others.into_iter().filter(|def| !declared_only || is_declared(def)).map(|&def| {
            let value = self.value_of_def(def);
            context.map_or_else(|| value.clone(), |context| value.bound(context))
        });
        let function =
            (!functions.is_empty()).then(|| self.function(functions.into_iter().copied().collect(), context));
        Value::union(function.into_iter().chain(others))
    }

    pub(super) fn function(&self, defs: Vec<DefRef<'i>>, context: Option<&Context<'i>>) -> Value<'i> {
        if !defs.iter().all(|&def| self.is_left_as_written(def)) {
            return Value::Unknown;
        }
        let context = context.cloned().unwrap_or_default();
        match defs.iter().find(|def| def.get().flags.has(Flags::PROPERTY)) {
            Some(_) if (context.is_static || context.receiver.is_none()) && policy(defs[0].file).duck_typed => {
                Value::Unknown
            }
            Some(&getter) => self.returned(getter, &context),
            None => Value::Function(Rc::new(Function { defs, context })),
        }
    }

    /// Whether no decorator may have changed it.
    pub fn is_left_as_written(&self, def: DefRef<'i>) -> bool {
        def.get().detail().decorators.iter().all(|&decorator| {
            let (named, wanted) = match def.file.facts[decorator].node {
                Node::Call { callee, .. } => (callee, Decorator::MakesPreserver),
                _ => (decorator, Decorator::Preserves),
            };
            let origins = self.origins(&self.lookup(def.file.expr(named)));
            !origins.is_empty() && origins.iter().all(|origin| origin.get().function().as_decorator == wanted)
        })
    }

    /// The definitions behind a lookup, through imports and re-exports.
    pub fn origins(&self, lookup: &Lookup<'i>) -> Vec<DefRef<'i>> {
        let (mut pending, mut seen, mut origins) = (lookup.defs().to_vec(), Vec::new(), Vec::new());
        while let Some(def) = pending.pop() {
            if seen.contains(&def) {
                continue;
            }
            seen.push(def);
            let target = def.get().value.filter(|_| def.get().kind == DefKind::Import);
            match target.map(|target| self.lookup(def.file.expr(target))) {
                Some(next) if !next.defs().is_empty() => pending.extend(next.defs()),
                _ => origins.push(def),
            }
        }
        origins.reverse();
        origins
    }

    fn value_of_def(&self, reference: DefRef<'i>) -> Value<'i> {
        let (file, def) = (reference.file, reference.get());
        let assigned = || match def.value.map_or(Value::Unknown, |value| self.value(file, value)) {
            value if def.variable().is_refilled => value.map(without_elements),
            value => value,
        };
        match (def.kind, def.declared) {
            (DefKind::Class, _) => Value::type_of(Value::Object(Object::of(reference))),
            (DefKind::TypeParameter, _) => Value::type_of(Value::Parameter(reference)),
            (DefKind::Namespace, _) => def.body.map_or(Value::Unknown, |body| Value::Namespace(file.scope(body))),
            (DefKind::Alias, _) if !def.detail().type_parameters.is_empty() => {
                Value::Generic(Rc::new((self.type_parameters(reference).to_vec(), assigned())))
            }
            (DefKind::Alias | DefKind::Import, _) => assigned(),
            (_, Some(declared)) => self.value(file, declared).instance(Exactness::Declared),
            (_, None) => match assigned() {
                value if policy(file).duck_typed && !file.facts.is_local(reference.id) => {
                    value.with_objects(&|object| object.read_from = object.read_from.or(Some(reference)))
                }
                value => value,
            },
        }
    }

    pub fn type_parameters(&self, generic: DefRef<'i>) -> Rc<[DefRef<'i>]> {
        let parameter = |&id: &ExprId| match self.value(generic.file, id).instance(Exactness::Declared) {
            Value::Parameter(parameter) => Some(parameter),
            _ => None,
        };
        self.kept(&self.type_parameters, generic, || {
            generic.get().detail().type_parameters.iter().filter_map(parameter).collect()
        })
    }

    /// What a call of one function gives.
    pub fn returned(&self, function: DefRef<'i>, context: &Context<'i>) -> Value<'i> {
        self.declared_result(function).bound(context)
    }

    /// With its type parameters unbound.
    pub(super) fn declared_result(&self, function: DefRef<'i>) -> Value<'i> {
        let def = function.get();
        let declared = def.detail().returns.map_or(Value::Unknown, |returns| self.value(function.file, returns));
        let value = declared.instance(Exactness::Declared);
        if def.flags.has(Flags::ASYNC) { Value::Awaitable(Rc::new(value)) } else { value }
    }
}

/// A collection's first elements say nothing of its later ones. A declared `list[User]` stays one, but a `list[str]`
/// is often made over in place: `row[1] = int(row[1])`.
fn without_elements<'i>(value: &Value<'i>) -> Value<'i> {
    let is_own_class = |element: &Value| element.as_object().is_some_and(|(object, _)| !is_bundled(object.class));
    match value {
        Value::Object(object)
            if object.exactness == Exactness::Exact || !object.arguments.last().is_some_and(is_own_class) =>
        {
            Value::Object(object.with_arguments(Vec::new()))
        }
        other => other.clone(),
    }
}

/// Of the types of one name, those with so many type parameters.
fn of_arity<'i>(named: &Value<'i>, count: usize) -> Value<'i> {
    let fits = |part: &&Value<'i>| match part.as_object() {
        Some((object, true)) if object.arguments.is_empty() => {
            object.class.get().detail().type_parameters.len() == count
        }
        _ => count == 0,
    };
    Value::union(named.alternatives().iter().filter(fits).cloned())
}

/// `Key = Union[type[T], Mapper[T]]` is generic in the type parameters that it mentions, in their order.
fn as_generic<'i>(alias: &Value<'i>, count: usize) -> Option<Value<'i>> {
    fn gather<'i>(value: &Value<'i>, found: &mut Vec<DefRef<'i>>) -> Option<()> {
        match value {
            Value::Parameter(parameter) if !found.contains(parameter) => found.push(*parameter),
            Value::Type(inner) => gather(inner, found)?,
            Value::Object(object) => object.arguments.iter().try_for_each(|it| gather(it, found))?,
            Value::Union(parts) | Value::Tuple(parts) => parts.iter().try_for_each(|it| gather(it, found))?,
            Value::Function(_) => return None,
            _ => {}
        }
        Some(())
    }
    let mut parameters = Vec::new();
    gather(alias, &mut parameters)?;
    (parameters.len() == count).then(|| Value::Generic(Rc::new((parameters, alias.clone()))))
}

fn apply<'i>(generic: &Value<'i>, arguments: impl Fn() -> Vec<Value<'i>>) -> Value<'i> {
    generic.map(|part| match (part, part.as_object()) {
        (Value::Generic(alias), _) => alias
            .1
            .bound(&Context { parameters: alias.0.iter().copied().zip(arguments()).collect(), ..Context::default() }),
        // An alias that has arguments already would take these for its own parameters, which are not known here.
        (_, Some((object, true))) if !object.arguments.is_empty() => part.bound(&Context::default()),
        (_, Some((object, true))) => Value::type_of(Value::Object(object.with_arguments(arguments()))),
        (Value::Function(_) | Value::Namespace(_), _) => part.clone(),
        _ => Value::Unknown,
    })
}

pub(super) fn type_argument<'i>(value: &Value<'i>, index: i32) -> Value<'i> {
    let Value::Object(object) = value else { return Value::Unknown };
    let index = if index < 0 {
        object.arguments.len().checked_sub(index.unsigned_abs() as usize)
    } else {
        Some(index as usize)
    };
    index.and_then(|index| object.arguments.get(index)).cloned().unwrap_or_default()
}
