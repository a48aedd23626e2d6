//! The costly half of judging: before a suspect is reported, the whole project is asked for a reason why it may be right.

use std::rc::Rc;

use super::calls::ArgumentError;
use super::resolver::{Lookup, Resolver, language, policy};
use super::suspects::{Fault, Suspect};
use super::value::{Exactness, Object, Value};
use crate::lang::facts::{
    Def, DefKind, Doubt, Excuse, ExprId, Extension, Flags, Marks, Name, Namespaces, Node, ScopeKind,
};
use crate::lang::traits::Form;
use crate::lang::{DefRef, ExprRef, File, Miss, Receivers};
use crate::project::Lang;
use crate::project::text::quotes;

/// A class with more subclasses than this may be anything.
const MOST_SUBCLASSES: usize = 500;

/// The language of a file, and those whose names it can use.
fn sharing_names(file: &File) -> impl Iterator<Item = Lang> + use<> {
    let own = file.lang;
    std::iter::once(own).chain(policy(file).interop_languages.iter().copied().filter(move |lang| *lang != own))
}

impl<'i> Resolver<'i> {
    /// How sure a suspect is once the project has been asked. `Silent` is an acquittal, and `WarnIfNowhere` is not returned.
    pub fn weigh(&self, suspect: &Suspect<'i>) -> Option<Doubt> {
        // Correct code is full of trait methods, and this needs no sweep.
        if self.may_be_trait_method(suspect) {
            return Some(Doubt::Silent(Excuse::TraitMethod));
        }
        let Suspect { at, name, .. } = *suspect;
        let owner = match &suspect.fault {
            Fault::Member(owner) | Fault::Key(owner, _) | Fault::Removed(Some(owner), _) => owner.alternatives(),
            _ => &[],
        };
        // An excuse could only agree, and seeking one loads every file that mentions the name.
        let may_be_acquitted = matches!(suspect.fault, Fault::Name | Fault::Member(_))
            && (policy(at.file).includes_text
                || matches!(suspect.doubt, Some(Doubt::Silent(_) | Doubt::WarnIfNowhere(_))));
        if may_be_acquitted && let acquittal @ Some(Doubt::Silent(_)) = self.settle(suspect, owner, suspect.doubt) {
            return acquittal;
        }
        let excuse = match &suspect.fault {
            Fault::Member(_) if self.may_be_lambda_in_reach(at) => Some(Doubt::Silent(Excuse::Extension)),
            Fault::Member(_) => owner.iter().map(|part| self.excuse_member(part, name, at.file)).max().flatten(),
            // An attribute that is assigned somewhere is no key of a mapping.
            Fault::Key(..) if policy(at.file).indexer.is_some() => {
                let has_key =
                    |class: &DefRef| class.get().body.is_some_and(|it| !class.file.facts.named(it, name).is_empty());
                let mut open =
                    owner.iter().filter_map(Value::as_object).filter(|it| it.0.exactness != Exactness::Exact);
                open.any(|(it, _)| self.subclasses(it.class, name).iter().any(has_key))
                    .then_some(Doubt::Silent(Excuse::Subclass))
            }
            Fault::Key(..) => self.is_declared_elsewhere(name, at.file).then_some(Doubt::Silent(Excuse::Extension)),
            Fault::Removed(..) => {
                at.file.facts.has_dynamic_member(name).then_some(Doubt::Silent(Excuse::AssignedElsewhere))
            }
            // A `TypedDict` takes any key at run time, and a project that reads one, or copies it to a field, means it.
            Fault::Call { callee, argument_error: ArgumentError::UnknownKeyword(key, _) } if self.is_keyed(*callee) => {
                let is_field =
                    |file: &File, def: &Def| def.name == key && file.facts[def.scope].kind == ScopeKind::Class;
                let is_borrowed = self.origins(&self.lookup(*callee)).iter().all(|class| class.file.is_library);
                let spells = |file: &&File| {
                    self.files.text(file).is_some_and(|text| quotes(&text, key))
                        || (is_borrowed && file.facts.defs.iter().any(|def| is_field(file, def)))
                };
                self.related(key, at.file).iter().any(spells).then_some(Doubt::Silent(Excuse::UsedElsewhere))
            }
            Fault::Call { callee, .. } if self.may_call_unread(*callee) || self.may_be_lambda_in_reach(*callee) => {
                Some(Doubt::UNREAD)
            }
            Fault::Call { callee, .. } => {
                self.excuse_call(callee.file, callee.id, name).max(self.doubt_about_import_of(callee.file, callee.id))
            }
            Fault::NotCallable(_) | Fault::NotIterable(_) => {
                self.is_dynamic_member(name, at.file).then_some(Doubt::Silent(Excuse::Reassigned))
            }
            Fault::Name => self.excuse_name(suspect),
            Fault::Problem(_) | Fault::Module | Fault::Method => None,
        };
        self.settle(suspect, owner, suspect.doubt.max(excuse))
    }

    /// Gives the language its say, which may also take a doubt away.
    fn settle(&self, suspect: &Suspect<'i>, owner: &[Value<'i>], mut doubt: Option<Doubt>) -> Option<Doubt> {
        let Suspect { at, name, .. } = *suspect;
        if matches!(suspect.fault, Fault::Name | Fault::Member(_) | Fault::Key(..))
            && !matches!(doubt, Some(Doubt::Silent(_)))
        {
            let class = owner.iter().find_map(|part| Some(part.as_object()?.0.class));
            let module =
                owner.iter().find_map(|part| if let Value::Module(module) = part { Some(&**module) } else { None });
            let mros = owner.iter().filter_map(|part| Some(self.mro(part.as_object()?.0, Some(name))));
            let mro: Vec<DefRef> =
                mros.collect::<Vec<_>>().iter().flat_map(|found| &found.ancestors).map(|found| found.class).collect();
            let is_documented = owner.iter().filter_map(Value::as_object).any(|(object, _)| object.is_documented);
            doubt = language(at.file)
                .reconsider(&Miss { at, name, class, mro: &mro, module, is_documented, doubt }, self.files);
        }
        match doubt {
            // That another class has such a member says nothing for an extension of that name.
            Some(Doubt::WarnIfNowhere(Excuse::Extension)) if self.is_member_elsewhere(name, at.file) => {
                Some(Doubt::Warn(Excuse::Extension))
            }
            Some(Doubt::WarnIfNowhere(excuse)) => {
                Some(self.exists_as(suspect).map_or(Doubt::Warn(excuse), Doubt::Silent))
            }
            None if at.get().marks.has(Marks::DOUBTFUL) => Some(Doubt::Warn(Excuse::Environment)),
            other => other,
        }
    }

    /// The project's files that mention a word and share names with `from`.
    pub fn related(&self, word: &str, from: &File) -> Rc<[&'i File]> {
        let key = (Name::from(word), from.lang);
        if let Some(known) = self.related.borrow().get(&key) {
            return known.clone();
        }
        let files: Rc<[_]> = sharing_names(from).flat_map(|lang| self.files.mentioning(word, lang)).collect();
        self.related.borrow_mut().insert(key, files.clone());
        files
    }

    /// Those of `related` that assign the member from outside, or test for it.
    fn assigning(&self, member: &str, from: &'i File) -> impl Iterator<Item = &'i File> {
        let assigns = |file: &File| file.facts.has_dynamic_member(member);
        let others: Vec<_> = sharing_names(from)
            .flat_map(|lang| self.files.mentioning_where("assigns", member, lang, assigns))
            .filter(|file| !std::ptr::eq(*file, from))
            .collect();
        assigns(from).then_some(from).into_iter().chain(others)
    }

    /// The extensions in `related` that define the member.
    fn extending(&self, member: &str, from: &File) -> Vec<(&'i File, &'i Extension)> {
        let defines = |file: &File, extension: &Extension| !file.facts.named(extension.body, member).is_empty();
        let extends = |file: &File| file.facts.extensions.iter().any(|extension| defines(file, extension));
        sharing_names(from)
            .flat_map(|lang| self.files.mentioning_where("extends", member, lang, extends))
            .flat_map(|file| file.facts.extensions.iter().map(move |extension| (file, extension)))
            .filter(|(file, extension)| defines(file, extension))
            .collect()
    }

    /// Whether a class of the project has such a member, and the change brings its name into `from`.
    fn is_member_elsewhere(&self, name: &str, from: &'i File) -> bool {
        let has = |file: &&File| {
            file.facts.defs.iter().any(|def| def.name == name && file.facts[def.scope].kind == ScopeKind::Class)
        };
        self.files.is_new_to(from, name) && self.related(name, from).iter().any(has)
    }

    fn is_keyed(&self, class: ExprRef<'i>) -> bool {
        self.value(class.file, class.id)
            .as_object()
            .is_some_and(|(object, _)| self.mro(object, None).any_is(Form::Keyed))
    }

    /// Whether a declaration in the project adds this member to an interface that is declared elsewhere.
    fn is_declared_elsewhere(&self, name: &str, from: &'i File) -> bool {
        self.assigning(name, from).any(|file| {
            let adds = |def: &Def| def.name == name && file.facts[def.scope].doubt == Some(Doubt::UNREAD);
            file.facts.defs.iter().any(adds)
        })
    }

    fn is_dynamic_member(&self, name: &str, from: &'i File) -> bool {
        self.assigning(name, from).next().is_some()
    }

    /// How likely it is that code assigns this member on `owner`, or tests for it. `box.parse = 1` is not about `json`.
    fn assigned_on(&self, owner: &Value<'i>, name: &str, from: &'i File) -> Option<Doubt> {
        let doubt_from = |file: &'i File| {
            let mut written = file.facts.dynamic_owners_of(name).peekable();
            if written.peek().is_none() {
                return Some(Doubt::Silent(Excuse::AssignedElsewhere));
            }
            let of_one =
                |id| self.value(file, id).alternatives().iter().map(|other| self.may_be_same(owner, other)).max();
            written.filter_map(of_one).max().flatten()
        };
        self.assigning(name, from).map(doubt_from).max().flatten()
    }

    fn may_be_same(&self, owner: &Value<'i>, other: &Value<'i>) -> Option<Doubt> {
        let descends = |object: &Rc<Object<'i>>, base: &Rc<Object<'i>>| {
            let mro = self.mro(object, None);
            mro.has_unread_base || base.class.get().flags.has(Flags::INTERFACE) || mro.includes(base.class)
        };
        let may_be = match (owner, other, owner.as_object().zip(other.as_object())) {
            (.., Some(((one, _), (other, _)))) => {
                let is_open = |object: &Rc<Object>| object.exactness != Exactness::Exact;
                let is_both = |subclass: &DefRef<'i>| descends(&Object::of(*subclass), other);
                descends(one, other)
                    || descends(other, one)
                    || (is_open(one)
                        && is_open(other)
                        && self.subclasses(one.class, &other.class.get().name).iter().any(is_both))
            }
            (Value::Module(one), Value::Module(other), _) => one.places == other.places,
            (Value::Module(_), Value::Object(object), _)
                if Some(&*object.class.get().name) != policy(object.class.file).module_class =>
            {
                false
            }
            (Value::Module(_), Value::Type(_) | Value::Function(_), _) => false,
            // Modules are seldom passed about.
            (Value::Module(_), ..) => return Some(Doubt::Warn(Excuse::AssignedElsewhere)),
            (Value::Object(_) | Value::Type(_), Value::Module(_), _) => false,
            _ => true,
        };
        may_be.then_some(Doubt::Silent(Excuse::AssignedElsewhere))
    }

    /// How a name whose owner is not wholly known is known to exist somewhere.
    fn exists_as(&self, suspect: &Suspect<'i>) -> Option<Excuse> {
        let (file, name) = (suspect.at.file, suspect.name);
        let is_elsewhere =
            |path: &&str| self.files.tree().root().join(path) != file.path && !self.files.is_new_in(path, name);
        let asks_libraries = match &suspect.fault {
            Fault::Method => true,
            Fault::Member(_) => policy(file).duck_typed,
            _ => false,
        };
        // The cheapest question first.
        match () {
            () if asks_libraries && language(file).is_standard_method(name, file, self.files) => {
                Some(Excuse::InLibrary)
            }
            () if file.facts.has_dynamic_member(name) => Some(Excuse::AssignedElsewhere),
            () if file.facts.defs.iter().any(|def| def.name == name) => Some(Excuse::DefinedElsewhere),
            () if self.files.paths_mentioning(name).iter().any(is_elsewhere) => Some(Excuse::UsedElsewhere),
            () => {
                (asks_libraries && language(file).may_have_method(name, file, self.files)).then_some(Excuse::InLibrary)
            }
        }
    }

    /// A bare name may be a member of an implicit receiver, with all the excuses that members have.
    fn excuse_name(&self, suspect: &Suspect<'i>) -> Option<Doubt> {
        let file = suspect.at.file;
        let Node::Name { scope, .. } = suspect.at.get().node else { return None };
        let receivers = file.facts.outward(scope).filter_map(|scope| file.facts[scope].receiver);
        receivers.map(|receiver| self.excuse_member(&self.value(file, receiver), suspect.name, file)).max().flatten()
    }

    fn excuse_member(&self, owner: &Value<'i>, name: &str, from: &'i File) -> Option<Doubt> {
        let assigned = self.assigned_on(owner, name, from);
        let Some((object, is_static)) = owner.as_object().filter(|_| assigned.is_none()) else { return assigned };
        if self.is_extended(object, name, from) {
            return Some(Doubt::Silent(Excuse::Extension));
        }
        if policy(from).has_smart_casts && !is_static && object.exactness != Exactness::Exact {
            return self.is_in_subclass(object, name, from).then_some(Doubt::Silent(Excuse::Subclass));
        }
        if !policy(from).duck_typed {
            return None;
        }
        if object.read_from.is_some_and(|variable| self.may_be_replaced(variable)) {
            return Some(Doubt::WarnIfNowhere(Excuse::Dynamic));
        }
        if object.exactness == Exactness::Exact {
            return None;
        }
        let in_subclass = |subclass: &DefRef<'i>| {
            let instance = Value::Object(Object::of(*subclass));
            match self.member(&if is_static { Value::type_of(instance) } else { instance }, name, Namespaces::ANY) {
                Lookup::Found { .. } => Some(Doubt::Silent(Excuse::Subclass)),
                // A mixin leans on the other bases of its subclasses, read or not.
                Lookup::Missing(Some(_)) if object.exactness != Exactness::Declared => self
                    .mro(&Object::of(*subclass), Some(name))
                    .has_unread_base
                    .then_some(Doubt::WarnIfNowhere(Excuse::Subclass)),
                Lookup::Missing(_) => None,
            }
        };
        let is_interface = object.exactness == Exactness::Declared && object.class.get().flags.has(Flags::INTERFACE);
        // One with a single base, and no such name of its own, lacks it as that base does.
        let may_differ = |subclass: &&DefRef<'i>| {
            let (def, facts) = (subclass.get(), &subclass.file.facts);
            def.detail().bases.len() > 1
                || !facts.extensions.is_empty()
                || def.body.is_none_or(|body| !facts.named(body, name).is_empty())
                || def.detail().bases.iter().any(|base| !matches!(self.value(subclass.file, *base), Value::Type(_)))
        };
        let by_subclass =
            self.subclasses(object.class, name).iter().filter(may_differ).map(in_subclass).max().flatten();
        by_subclass.max(is_interface.then_some(Doubt::WarnIfNowhere(Excuse::Subclass)))
    }

    /// Whether a class of the project that descends from the object's has this member itself.
    fn is_in_subclass(&self, object: &Rc<Object<'i>>, name: &str, from: &'i File) -> bool {
        self.related(name, from).iter().any(|file| {
            let members = file.facts.defs.iter().filter(|def| def.name == name);
            let mut classes = members.filter_map(|def| file.facts[def.scope].owner).map(|owner| file.def(owner));
            classes.any(|it| it.get().kind == DefKind::Class && self.mro(&Object::of(it), None).includes(object.class))
        })
    }

    /// `cart.fill()`, where `fill` is a variable of type `Cart.() -> Unit`.
    fn may_be_lambda_in_reach(&self, member: ExprRef<'i>) -> bool {
        let Node::Member { name, scope, .. } = &member.get().node else { return false };
        let found = || self.name(member.file.scope(*scope), name, Namespaces::VALUE, member.get().span.start);
        policy(member.file).receivers == Some(Receivers::AfterLocals)
            && member.get().marks.has(Marks::CALLED)
            && self.origins(&found()).iter().any(|def| def.get().kind != DefKind::Function)
    }

    /// Whether a call that fits nothing that guard has seen may fit something that it has not.
    fn may_call_unread(&self, callee: ExprRef<'i>) -> bool {
        let (file, policy) = (callee.file, policy(callee.file));
        match (&callee.get().node, policy.receivers) {
            (Node::Member { of, name, scope, .. }, _) if policy.has_extension_members && policy.overloads_inherit => {
                let reach = self.extensions_in_reach(file.scope(*scope), name);
                self.doubt_about_extensions(&self.owner(file, *of), &reach) == Some(Doubt::UNREAD)
            }
            (Node::Name { name, scope, spaces }, Some(order)) if policy.calls_look_outward => {
                let search = self.search(file.scope(*scope), name, *spaces, callee.get().span.start, order);
                let is_open = search.is_open || self.extensions_in_reach(file.scope(*scope), name).has_unread_import;
                is_open && !matches!(search.lookup.value(), Value::Type(_))
            }
            _ => false,
        }
    }

    /// Whether an extension anywhere in the project gives the name to this class, or to one that guard cannot tell.
    fn is_extended(&self, object: &Rc<Object<'i>>, name: &str, from: &'i File) -> bool {
        let mro = self.mro(object, Some(name));
        let may_be_ours = |target: &Value<'i>| match target.as_object() {
            Some((target, _)) => mro.includes(target.class),
            None => true,
        };
        self.extending(name, from)
            .into_iter()
            .any(|(file, extension)| self.value(file, extension.target).alternatives().iter().any(may_be_ours))
    }

    /// Whether other code assigns a field or a global too: from outside, or in a subclass.
    fn may_be_replaced(&self, variable: DefRef<'i>) -> bool {
        let (file, name) = (variable.file, &variable.get().name);
        let scope = &file.facts[variable.get().scope];
        let overrides = |subclass: &DefRef| {
            subclass.get().body.is_some_and(|body| !subclass.file.facts.named(body, name).is_empty())
        };
        let class = scope.owner.filter(|_| scope.kind == ScopeKind::Class).map(|owner| file.def(owner));
        self.is_dynamic_member(name, file)
            || class.is_some_and(|class| self.subclasses(class, name).iter().any(overrides))
    }

    fn excuse_call(&self, file: &'i File, callee: ExprId, name: &str) -> Option<Doubt> {
        // A C++ method's definition may add defaults to those of its declaration.
        let has_default =
            |def: &Def| def.name == name && def.detail().parameters.iter().flatten().any(|it| it.optional);
        let mut outside = file.facts.extensions.iter().flat_map(|extension| &file.facts[extension.body].defs);
        if policy(file).includes_text && outside.any(|id| has_default(&file.facts[*id])) {
            return Some(Doubt::Silent(Excuse::DefinedElsewhere));
        }
        let value = self.value(file, callee);
        let is_member = matches!(file.facts[callee].node, Node::Member { .. });
        let excuse = |part: &Value<'i>| {
            let (object, member) = match (part, part.as_object()) {
                (Value::Function(function), _) => (function.context.receiver.clone()?, name),
                (_, Some((object, _))) => (object.clone(), *policy(file).constructors.first()?),
                _ => return None,
            };
            if policy(file).has_extensions
                && policy(file).overloads_inherit
                && self.has_unseen_overload(part, member, file)
            {
                return Some(Doubt::Silent(Excuse::Extension));
            }
            if !policy(file).duck_typed {
                return None;
            }
            if object.read_from.is_some_and(|variable| self.may_be_replaced(variable)) {
                return Some(Doubt::Silent(Excuse::Reassigned));
            }
            let defs_in = |class: DefRef<'i>| {
                self.member(&Value::Object(Object::of(class)), member, Namespaces::ANY).defs().to_vec()
            };
            let is_overridden = || {
                let subclasses = self.subclasses(object.class, member);
                let is_cooperative = object.exactness == Exactness::Super && self.reaches_root(part);
                is_cooperative
                    || subclasses.iter().any(|subclass| match object.exactness {
                        Exactness::Super => subclass.get().detail().bases.len() > 1,
                        _ => defs_in(*subclass) != defs_in(object.class),
                    })
            };
            (object.exactness != Exactness::Exact && is_overridden()).then_some(Doubt::Silent(Excuse::Subclass))
        };
        let is_patched = policy(file).duck_typed && is_member && self.is_replaced_function(&value, name, file);
        value
            .alternatives()
            .iter()
            .map(excuse)
            .max()
            .flatten()
            .max(is_patched.then_some(Doubt::Silent(Excuse::Reassigned)))
    }

    /// The language's doubt that the import behind `pkg.make` or `make` leads where guard took it.
    fn doubt_about_import_of(&self, file: &'i File, mut id: ExprId) -> Option<Doubt> {
        let facts = &file.facts;
        loop {
            id = match &facts[id].node {
                Node::Module(import) => return language(file).doubt_about_import(import, file, self.files),
                Node::Member { of, .. } => *of,
                Node::Name { name, scope, .. } => {
                    let def = facts.outward(*scope).find_map(|scope| facts.named(scope, name).first())?;
                    facts[*def].value.filter(|value| facts[*def].kind == DefKind::Import && value.0 < id.0)?
                }
                _ => return None,
            };
        }
    }

    /// A test that patches a library's function does not change what the library's callers may pass.
    fn is_replaced_function(&self, callee: &Value<'i>, name: &str, from: &'i File) -> bool {
        let is_ours =
            matches!(callee, Value::Function(function) if function.defs.iter().any(|def| !def.file.is_library));
        from.facts.has_dynamic_member(name) || (is_ours && self.is_dynamic_member(name, from))
    }

    /// Whether an extension that the lookup did not pass through defines the name too.
    fn has_unseen_overload(&self, callee: &Value<'i>, name: &str, from: &'i File) -> bool {
        let seen = if let Value::Function(function) = callee { &function.defs[..] } else { &[] };
        self.extending(name, from).into_iter().any(|(file, extension)| {
            file.facts.named(extension.body, name).iter().any(|&def| !seen.contains(&file.def(def)))
        })
    }

    /// Whether a method is the root class's, which in a mixin stands for whatever class comes next.
    fn reaches_root(&self, callee: &Value<'i>) -> bool {
        let Value::Function(function) = callee else { return false };
        function.defs.iter().any(|def| {
            let owner = def.file.facts[def.get().scope].owner;
            owner.is_some_and(|owner| Some(&*def.file.facts[owner].name) == policy(def.file).root_class)
        })
    }

    /// The subclasses of `class` in the project, and those in its own library that mention `member`.
    pub fn subclasses(&self, class: DefRef<'i>, member: &str) -> Rc<[DefRef<'i>]> {
        self.kept(&self.subclasses, (class, Name::from(member)), || self.search_subclasses(class, member).into())
    }

    fn search_subclasses(&self, class: DefRef<'i>, member: &str) -> Vec<DefRef<'i>> {
        let mut files = self.related(member, class.file).to_vec();
        files.push(class.file);
        if class.file.is_library {
            files.extend(language(class.file).library_mentioning(class.file, member, self.files));
        }
        files.extend(self.related(&class.get().name, class.file).iter());
        let (mut found, mut searched) = (Vec::new(), rustc_hash::FxHashSet::default());
        while let Some(file) = files.pop().filter(|_| found.len() < MOST_SUBCLASSES) {
            if !searched.insert(std::ptr::from_ref(file)) {
                continue;
            }
            for candidate in file.facts.def_ids().map(|id| file.def(id)) {
                let has_bases = candidate.get().kind == DefKind::Class && !candidate.get().detail().bases.is_empty();
                let descends = || self.mro(&Object::of(candidate), None).includes(class);
                if has_bases && candidate != class && descends() {
                    found.push(candidate);
                    files.extend(self.related(&candidate.get().name, file).iter());
                }
            }
        }
        found
    }
}
