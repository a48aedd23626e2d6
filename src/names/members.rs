//! Finding a member: in a module, or along a class's bases and extensions.

use std::collections::VecDeque;
use std::rc::Rc;

use super::resolver::{Lookup, Resolver, language, policy};
use super::scopes::{defined_in, merged};
use super::value::{Context, Exactness, Object, Value};
use crate::lang::facts::{Def, DefKind, Doubt, Excuse, Extension, Flags, Marks, Name, Namespaces, Node, TypeOperator};
use crate::lang::traits::Form;
use crate::lang::{BUNDLED, DefRef, File, Inference, LookupScopes, ScopeRef};
use rustc_hash::FxHashSet;

/// A class with more ancestors than this is open-ended.
const MOST_ANCESTORS: usize = 200;
/// Fewer where traits do not count among them.
const MOST_CLASSES: usize = 64;

/// One class in a MRO, with everything that gives it members.
pub struct Ancestor<'i> {
    pub class: DefRef<'i>,
    /// Its body and its extensions, each with what its type parameters stand for.
    pub bodies: Vec<(ScopeRef<'i>, Vec<(DefRef<'i>, Value<'i>)>)>,
    /// A base that guard cannot read comes earlier, and may override its members.
    pub is_overshadowed: bool,
    /// The base that it was reached as, if that leaves members out or is part of an intersection.
    view: Option<Rc<Object<'i>>>,
}

/// A class and its ancestors, in the order in which members are looked for.
#[derive(Default)]
pub struct Mro<'i> {
    pub ancestors: Vec<Ancestor<'i>>,
    pub doubt: Option<Doubt>,
    pub has_unread_base: bool,
    /// The names of the bases that are marked `TRAIT_BOUND` and could not be read. Empty for one that has none.
    pub unread_traits: Vec<&'i str>,
    pub metaclass: Option<Value<'i>>,
}

impl Ancestor<'_> {
    pub fn hides(&self, member: &str) -> bool {
        self.view.as_ref().is_some_and(|view| view.hides(member))
    }
}

impl<'i> Mro<'i> {
    pub fn includes(&self, class: DefRef<'i>) -> bool {
        self.ancestors.iter().any(|ancestor| ancestor.class == class)
    }

    pub fn any_has(&self, flags: Flags) -> bool {
        self.ancestors.iter().any(|ancestor| ancestor.class.get().flags.has(flags))
    }

    pub fn any_is(&self, form: Form) -> bool {
        self.ancestors.iter().any(|ancestor| ancestor.class.get().class().form == form)
    }

    pub fn classes(&self) -> impl Iterator<Item = DefRef<'i>> {
        self.ancestors.iter().map(|ancestor| ancestor.class)
    }

    fn doubt(&mut self, doubt: Option<Doubt>) {
        self.doubt = self.doubt.max(doubt);
    }
}

pub fn is_bundled(def: DefRef) -> bool {
    def.file.path.starts_with(BUNDLED)
}

/// A library's file may hold thousands of extensions, and the name that each is written with rules most of them out.
/// One that goes through an alias from another file is left to the language's `reconsider`.
fn is_plainly_of_another(file: &File, extension: &Extension, class: DefRef) -> bool {
    let facts = &file.facts;
    let target = if let Node::Apply { of, .. } = facts[extension.target].node { of } else { extension.target };
    // Working out what `extension Cart.Item` is of would need all of `Cart`'s extensions, this one among them.
    if policy(file).receivers.is_some() {
        return facts[target].name() != Some(&class.get().name);
    }
    if !file.is_library || !policy(file).has_trait_methods {
        return false;
    }
    let Node::Name { name, scope, .. } = &facts[target].node else { return false };
    let renames = |def: &Def| match def.kind {
        DefKind::Import => def.value.is_some_and(|value| facts[value].name() == Some(&class.get().name)),
        kind => kind == DefKind::Alias,
    };
    *name != class.get().name
        && !facts.outward(*scope).flat_map(|scope| facts.named(scope, name)).any(|&def| renames(&facts[def]))
}

impl<'i> Resolver<'i> {
    /// A member of a union is absent only if every alternative lacks it.
    pub fn member(&self, owner: &Value<'i>, name: &str, spaces: Namespaces) -> Lookup<'i> {
        match owner {
            Value::Module(module) => self.kept(&self.module_members, (module.clone(), name.into(), spaces), || {
                let is_absent = || module.places.iter().any(|place| self.files.tree().is_in_absent_submodule(place));
                match self.in_reach(&self.module_reach(module, Some(name)), name, spaces, &mut FxHashSet::default()) {
                    Lookup::Missing(_) if is_absent() => Lookup::Missing(self.in_absent_submodule()),
                    lookup => lookup,
                }
            }),
            Value::Namespace(body) => self.in_reach(
                &LookupScopes { scopes: vec![*body], ..LookupScopes::default() },
                name,
                spaces,
                &mut FxHashSet::default(),
            ),
            Value::Generic(alias) => self.member(&alias.1.bound(&Context::default()), name, spaces),
            Value::Union(parts) => {
                let (mut doubt, mut found) = (None, Vec::new());
                let mut may_be_other = false;
                for part in parts.iter() {
                    match self.member(part, name, spaces) {
                        Lookup::Missing(more) => {
                            doubt = doubt.max(more);
                            // A function that is merged with a namespace has no members of its own to offer.
                            may_be_other |= more.is_some() && !matches!(part, Value::Function(_));
                        }
                        lookup => found.push(lookup),
                    }
                }
                if may_be_other && !found.is_empty() {
                    found.push(Lookup::value_only(Value::Unknown));
                }
                merged(found).unwrap_or(Lookup::Missing(doubt))
            }
            other => match other.as_object() {
                Some((object, is_static)) => self.member_of_class(object, is_static, name, spaces),
                None => Lookup::Missing(Some(Doubt::Silent(Excuse::UnknownReceiver))),
            },
        }
    }

    fn member_of_class(&self, object: &Rc<Object<'i>>, is_static: bool, name: &str, spaces: Namespaces) -> Lookup<'i> {
        let policy = policy(object.class.file);
        if object.is_optional && policy.optional_members.contains(&name) {
            return Lookup::value_only(Value::Unknown);
        }
        let mro = self.mro(object, Some(name));
        if object.hides(name) {
            return Lookup::Missing(mro.doubt);
        }
        let is_keyed = policy.indexer.is_some() && mro.any_is(Form::Keyed);
        let (mut all, mut values): (Vec<DefRef>, Vec<Value>) = (Vec::new(), Vec::new());
        for (index, ancestor) in
            mro.ancestors.iter().enumerate().skip(usize::from(object.exactness == Exactness::Super))
        {
            let is_interface = |class: DefRef| class.get().flags.has(Flags::INTERFACE);
            if !policy.interfaces_add_overloads
                && !all.is_empty()
                && is_interface(ancestor.class)
                && !is_interface(object.class)
            {
                continue;
            }
            for (body, parameters) in ancestor.bodies.iter().filter(|_| !ancestor.hides(name)) {
                let mut defs = defined_in(*body, name, spaces);
                defs.retain(|def| !is_keyed || def.get().variable().field.is_none());
                // Where a class and its instances each have a member of this name, each sees its own.
                let is_on_this_side = |def: &DefRef| def.get().flags.has(Flags::STATIC) == is_static;
                if !policy.overloads_inherit && !policy.duck_typed && defs.iter().any(is_on_this_side) {
                    defs.retain(is_on_this_side);
                }
                // `Policy.Rule` is the nested class, though each policy has a field `Rule` too.
                if is_static && !policy.duck_typed && defs.iter().any(|def| def.get().kind == DefKind::Class) {
                    defs.retain(|def| def.get().kind != DefKind::Variable || is_on_this_side(def));
                }
                if !defs.is_empty() {
                    let context = Context { parameters: parameters.clone(), receiver: Some(object.clone()), is_static };
                    let value = self.value_of_member(&defs, &context, &mro);
                    values.push(if ancestor.is_overshadowed { Value::Unknown } else { value });
                    all.extend(defs);
                }
            }
            let is_plain_field = |def: &DefRef| def.get().kind == DefKind::Variable && def.get().declared.is_none();
            let goes_on = (policy.overloads_inherit && all.iter().all(|def| def.get().kind == DefKind::Function))
                || (policy.duck_typed && all.iter().all(is_plain_field) && !mro.any_is(Form::Enum));
            // A base that is written once for each platform may be any of its versions.
            let is_twin = |other: &Ancestor| {
                other.class.get().name == ancestor.class.get().name
                    && other.class.file.folder() == ancestor.class.file.folder()
            };
            let has_twin = || index > 0 && !policy.duck_typed && mro.ancestors[index + 1..].iter().any(is_twin);
            // Each part of an intersection adds to a member's type, and a merged interface to its overloads.
            let is_shared = || {
                let is_merged =
                    policy.inference == Inference::Structural && all.iter().all(|def| def.get().function().is_overload);
                let mut later = mro.ancestors[index + 1..].iter();
                later.any(|other| (ancestor.view.is_some() && other.view.is_some()) || (is_merged && is_twin(other)))
            };
            if !all.is_empty() && !goes_on && !has_twin() && !is_shared() {
                return Lookup::Found { defs: all.into(), value: Value::union(values) };
            }
        }
        if !all.is_empty() {
            // An unread base, or a macro, may add an overload or assign the field too.
            let is_complete = !mro.has_unread_base && (policy.duck_typed || mro.doubt.is_none());
            return Lookup::Found {
                defs: all.into(),
                value: if is_complete { Value::union(values) } else { Value::Unknown },
            };
        }
        let class_class = || Some(self.builtin(object.class.file, policy.class_class?));
        if let Some(metaclass) = is_static.then(|| mro.metaclass.clone().or_else(class_class)).flatten() {
            return match self.member(&metaclass.instance(Exactness::Exact), name, spaces) {
                Lookup::Found { defs, .. } => Lookup::Found { defs, value: Value::Unknown },
                Lookup::Missing(doubt) => Lookup::Missing(doubt.max(mro.doubt)),
            };
        }
        // Any module may have an `extension Optional`.
        let may_be_wrappers = object.is_optional && policy.has_extensions;
        Lookup::Missing(mro.doubt.max(may_be_wrappers.then_some(Doubt::WarnIfNowhere(Excuse::Unread))))
    }

    fn value_of_member(&self, defs: &[DefRef<'i>], context: &Context<'i>, mro: &Mro<'i>) -> Value<'i> {
        let is_variable = |def: &DefRef| def.get().kind == DefKind::Variable;
        let is_undeclared = |def: &DefRef| is_variable(def) && def.get().declared.is_none();
        let policy = policy(defs[0].file);
        let is_on_class = |def: &DefRef| is_variable(def) && def.get().flags.has(Flags::STATIC);
        if mro.any_is(Form::Enum)
            && defs.iter().all(|def| is_undeclared(def) && (!policy.duck_typed || is_on_class(def)))
        {
            let owner = defs[0].file.facts[defs[0].get().scope].owner.map(|owner| defs[0].file.def(owner));
            if owner.is_some() && owner == mro.ancestors.first().map(|ancestor| ancestor.class) {
                return Value::Receiver.bound(context).with_objects(&|object| object.exactness = Exactness::Declared);
            }
        }
        let value = self.value_of_defs(defs, Some(context));
        let Some(descriptor) = policy.descriptor.filter(|_| defs.iter().any(is_on_class)) else { return value };
        // What a class body assigns is often not what its instances read: functions bind, descriptors compute, and
        // frameworks swap field objects for data.
        value.map(|part| match part {
            Value::Object(object) if !is_bundled(object.class) && defs.iter().all(is_undeclared) => Value::Unknown,
            Value::Object(object) if self.has_member(object, descriptor) == Some(true) => {
                self.described(part, descriptor, context)
            }
            Value::Function(_) => Value::Unknown,
            other => other.clone(),
        })
    }

    /// Whether an object has a member, with nothing evaluated but its ancestry. None if it may.
    pub(super) fn has_member(&self, object: &Rc<Object<'i>>, name: &str) -> Option<bool> {
        let mro = self.mro(object, Some(name));
        let mut bodies = mro.ancestors.iter().flat_map(|ancestor| &ancestor.bodies);
        let is_defined = bodies.any(|(body, _)| !body.file.facts.named(body.id, name).is_empty());
        (is_defined || mro.doubt.is_none()).then_some(is_defined)
    }

    /// `member` only narrows where extensions are looked for.
    pub fn mro(&self, object: &Rc<Object<'i>>, member: Option<&str>) -> Rc<Mro<'i>> {
        let policy = policy(object.class.file);
        let is_by_member = policy.has_extensions && policy.extends_by_member;
        let key = (object.class, object.arguments.clone(), member.filter(|_| is_by_member).map(Name::from));
        self.kept(&self.mros, key, || Rc::new(self.trace_mro(object, member)))
    }

    fn trace_mro(&self, object: &Rc<Object<'i>>, member: Option<&str>) -> Mro<'i> {
        let (file, policy) = (object.class.file, policy(object.class.file));
        let mut mro = Mro::default();
        let mut pending = VecDeque::from([Value::Object(object.clone())]);
        let mut root = policy.root_class;
        let (mut steps, mut met) = (0..MOST_ANCESTORS, FxHashSet::default());
        while let Some(next) =
            pending.pop_front().or_else(|| Some(self.builtin(file, root.take()?).instance(Exactness::Exact)))
        {
            let object = match next {
                Value::Nothing => continue,
                // Working out `keyof` here could lead back to this class, so such a base is taken whole.
                Value::Derived(TypeOperator::Pick | TypeOperator::Omit, ref operands) => {
                    let is_plain = operands.iter().all(|operand| matches!(operand, Value::Object(_)));
                    let whole = || operands[0].with_objects(&|object| object.is_partial = true);
                    pending.push_front(if is_plain { self.worked_out(&next) } else { whole() });
                    continue;
                }
                Value::Union(parts) => {
                    parts.iter().rev().for_each(|part| pending.push_front(part.clone()));
                    continue;
                }
                Value::Object(object)
                    if steps.next().is_some() && (policy.has_trait_methods || met.len() < MOST_CLASSES) =>
                {
                    object
                }
                _ => {
                    mro.has_unread_base = true;
                    mro.doubt(Some(Doubt::WarnIfNowhere(Excuse::Unread)));
                    continue;
                }
            };
            let is_repeat = !met.insert(object.class);
            let earlier =
                is_repeat.then(|| mro.ancestors.iter().position(|ancestor| ancestor.class == object.class)).flatten();
            // A class that is reached twice has all that either way gives it.
            let is_widened =
                earlier.is_some_and(|index| mro.ancestors[index].view.is_some() || object.refinement.is_some());
            let object = if is_widened {
                Rc::new(Object { refinement: None, is_partial: true, ..Object::clone(&object) })
            } else {
                object
            };
            match earlier {
                // Where several bases are searched in turn, a shared ancestor comes after all of them.
                Some(index) if policy.duck_typed && index > 0 => drop(mro.ancestors.remove(index)),
                Some(_) => continue,
                None => {}
            }
            let mut bases = self.add_ancestor(&mut mro, &object, member);
            if let Some(view) = mro.ancestors.last().and_then(|ancestor| ancestor.view.as_ref()) {
                let inherit = |base: &mut Object<'i>| {
                    base.refinement = view.refinement.clone().or(base.refinement.take());
                    base.is_partial = true;
                };
                bases = bases.iter().map(|base| base.with_objects(&inherit)).collect();
            }
            if policy.duck_typed {
                bases.into_iter().rev().for_each(|base| pending.push_front(base));
            } else {
                pending.extend(bases);
            }
        }
        mro
    }

    /// Returns the bases that the class has itself or through its extensions.
    fn add_ancestor(&self, mro: &mut Mro<'i>, object: &Object<'i>, member: Option<&str>) -> Vec<Value<'i>> {
        let (class, def) = (object.class, object.class.get());
        let is_view = !mro.ancestors.is_empty() && (object.is_partial || object.refinement.is_some());
        let view = is_view.then(|| Rc::new(object.clone()));
        let mut ancestor = Ancestor { class, bodies: Vec::new(), is_overshadowed: mro.has_unread_base, view };
        let is_of_interface = policy(class.file).has_trait_methods && object.is_partial
            || mro.ancestors.first().map_or(class, |first| first.class).get().flags.has(Flags::INTERFACE);
        let mut bases = Vec::new();
        let mut unread_traits = Vec::new();
        let mut add = |file: &'i File, body: Option<_>, given: &[_], parameters: Vec<_>| {
            let context = Context { parameters, ..Context::default() };
            for &base in given {
                let value = self.value(file, base).instance(Exactness::Declared).bound(&context);
                let is_idle =
                    !is_of_interface && file.facts[base].marks.has(Marks::TRAIT_BOUND) && value == Value::Unknown;
                let named = if let Node::Apply { of, .. } = file.facts[base].node { of } else { base };
                unread_traits.extend(is_idle.then(|| file.facts[named].name().unwrap_or_default()));
                bases.extend((!is_idle).then_some(value));
            }
            ancestor.bodies.extend(body.map(|body| (file.scope(body), context.parameters)));
        };
        let own = if object.arguments.is_empty() { Vec::new() } else { self.type_parameters(class).to_vec() };
        add(class.file, def.body, &def.detail().bases, own.into_iter().zip(object.arguments.iter().cloned()).collect());
        let extending =
            policy(class.file).has_extensions.then(|| language(class.file).extending(class, member, self.files));
        for file in extending.unwrap_or_default() {
            for extension in &file.facts.extensions {
                if let Some(parameters) = self.applies(file, extension, object) {
                    add(file, Some(extension.body), &extension.bases, parameters);
                }
            }
        }
        for (body, _) in &ancestor.bodies {
            mro.doubt(body.get().doubt);
        }
        if !self.is_left_as_written(class) {
            mro.doubt(Some(Doubt::WarnIfNowhere(Excuse::Decorated)));
        }
        if let Some(metaclass) = def.detail().metaclass.map(|metaclass| self.value(class.file, metaclass)) {
            let is_tame = |meta: DefRef| {
                is_bundled(meta) || matches!(meta.get().class().form, Form::MakesRecords | Form::PlainMetaclass)
            };
            if !metaclass.as_object().is_some_and(|(meta, _)| is_tame(meta.class)) {
                mro.doubt(Some(Doubt::DYNAMIC));
            }
            let plain = metaclass
                .as_object()
                .map(|(meta, _)| meta.class)
                .filter(|meta| meta.file.is_library && meta.get().class().form == Form::PlainMetaclass);
            mro.doubt(plain.and_then(|meta| meta.file.facts[meta.get().body?].doubt));
            mro.metaclass.get_or_insert(metaclass);
        }
        mro.unread_traits.extend(unread_traits);
        mro.ancestors.push(ancestor);
        bases
    }

    /// If the extension is of this object's class, what its type parameters stand for.
    fn applies(
        &self,
        file: &'i File,
        extension: &Extension,
        object: &Object<'i>,
    ) -> Option<Vec<(DefRef<'i>, Value<'i>)>> {
        if is_plainly_of_another(file, extension, object.class) {
            return None;
        }
        let target = self.value(file, extension.target);
        let mut targets = target.alternatives().iter().filter_map(Value::as_object);
        let (target, _) = targets.find(|(target, _)| target.class == object.class)?;
        let bind = |(pattern, actual): (&Value<'i>, &Value<'i>)| match pattern {
            Value::Parameter(parameter) => Some((*parameter, actual.clone())),
            _ => None,
        };
        let parameters = self.type_parameters(object.class);
        let own = parameters.iter().copied().zip(object.arguments.iter().cloned());
        Some(target.arguments.iter().zip(&object.arguments).filter_map(bind).chain(own).collect())
    }
}
