//! What resolved, for those who ask about the code and do not judge it.

use std::path::PathBuf;

use super::resolver::{Lookup, Resolver, language};
use super::value::{Exactness, Object, Value};
use crate::lang::facts::{DefKind, Extension, Name, Namespaces, Node, Parameter, Span};
use crate::lang::{DefRef, ExprRef, File, Located};

/// A name, member or module as written in a file.
pub struct Reference<'i> {
    pub at: ExprRef<'i>,
    /// Where it is defined, through imports and aliases. Empty if that is not known.
    pub targets: Vec<DefRef<'i>>,
    /// The files or folders of the module that it names.
    pub places: Vec<PathBuf>,
    /// The receiver may be of a subclass, whose own member would then be meant.
    pub dispatches: bool,
}

/// What a dotted name came to.
pub enum Resolved<'i> {
    Defs(Vec<DefRef<'i>>),
    Module(Name),
    /// It is known only to exist.
    Known,
    /// Its owner was found, and has these names and not the one asked for.
    Absent(Vec<Name>),
    Unknown,
}

impl<'i> Resolver<'i> {
    pub fn references(&self, file: &'i File) -> impl Iterator<Item = Reference<'i>> {
        let is_written = |at: &ExprRef| {
            let expr = at.get();
            expr.span != Span::default()
                && matches!(expr.node, Node::Name { .. } | Node::Member { .. } | Node::Module(_))
        };
        file.facts.expr_ids().map(|id| file.expr(id)).filter(is_written).map(move |at| {
            let lookup = self.lookup(at);
            let places = match (&at.get().node, lookup.value()) {
                (_, Value::Module(module)) => module.places.clone(),
                (Node::Module(import), _) => match language(file).locate(import, file, self.files) {
                    Located::Value(target) => vec![target.file.path.clone()],
                    _ => Vec::new(),
                },
                _ => Vec::new(),
            };
            let is_fixed = |part: &Value| {
                part.as_object()
                    .is_none_or(|(object, _)| matches!(object.exactness, Exactness::Exact | Exactness::Super))
            };
            let dispatches = match at.get().node {
                Node::Member { of, .. } => !self.value(file, of).alternatives().iter().all(is_fixed),
                _ => true,
            };
            Reference { at, targets: self.origins(&lookup), places, dispatches }
        })
    }

    /// A class's ancestors, and whether it has others that guard cannot read.
    pub fn ancestors(&self, class: DefRef<'i>) -> (Vec<DefRef<'i>>, bool) {
        let mro = self.mro(&Object::of(class), None);
        (mro.ancestors.iter().skip(1).map(|ancestor| ancestor.class).collect(), mro.has_unread_base)
    }

    pub fn extended_class(&self, file: &'i File, extension: &Extension) -> Option<DefRef<'i>> {
        Some(self.value(file, extension.target).alternatives().first()?.as_object()?.0.class)
    }

    /// Each set of parameters that a call may fill, less the receiver. None if the contract is open-ended.
    pub fn parameters_of(&self, def: DefRef<'i>) -> Option<Vec<Vec<Parameter>>> {
        let owner = def.file.facts[def.get().scope].owner.map(|owner| Object::of(def.file.def(owner)));
        let context =
            super::value::Context { receiver: Some(owner.unwrap_or_else(|| Object::of(def))), ..Default::default() };
        let signatures = self.signatures(&self.value_of_defs(&[def], Some(&context)))?;
        Some(signatures.into_iter().map(|signature| signature.parameters.into_owned()).collect())
    }

    /// `json.dumps`, `net/http.Client.Do` or `len`, as `from` would reach it with the right import.
    pub fn resolve_dotted(&self, from: &'i File, dotted: &str) -> Resolved<'i> {
        let separator = if dotted.contains("::") { "::" } else { "." };
        let parts: Vec<&str> = dotted.split(separator).collect();
        let imported = (1..=parts.len()).rev().find_map(|count| {
            let lookup = match language(from).locate(&parts[..count].join(separator), from, self.files) {
                Located::Module(module) => Lookup::value_only(Value::Module(module.into())),
                Located::Value(target) => self.lookup(target),
                _ => return None,
            };
            Some((lookup, count))
        });
        let bare = self.name(from.top(), parts[0], Namespaces::ANY, u32::MAX);
        let (lookup, used) = if bare.is_found() { (bare, 1) } else { imported.unwrap_or((Lookup::UNKNOWN, 1)) };
        self.follow(lookup, &parts[used..])
    }

    /// `Cart.total` in the module that `from` would import as `import`.
    pub fn resolve_imported(&self, from: &'i File, import: &str, dotted: &str) -> Resolved<'i> {
        match language(from).locate(import, from, self.files) {
            Located::Module(module) => {
                self.follow(Lookup::value_only(Value::Module(module.into())), &dotted.split('.').collect::<Vec<_>>())
            }
            _ => Resolved::Unknown,
        }
    }

    /// A member of a class that `file` defines, whether of the class or of its instances.
    pub fn resolve_member(&self, file: &'i File, class: &str, member: &str) -> Resolved<'i> {
        let mut named = file.facts.def_ids().map(|id| file.def(id)).filter(|def| def.get().name == class);
        match named.find(|def| def.get().kind == DefKind::Class) {
            Some(class) => {
                let instance = Value::Object(Object::of(class));
                let sides = [Value::type_of(instance.clone()), instance];
                let [on_class, on_instance] = sides.map(|side| self.follow(Lookup::value_only(side), &[member]));
                if matches!(on_instance, Resolved::Absent(_)) && !matches!(on_class, Resolved::Absent(_)) {
                    on_class
                } else {
                    on_instance
                }
            }
            None => Resolved::Unknown,
        }
    }

    /// Whether the language of `from` or its standard library has this name.
    pub fn is_standard(&self, name: &str, from: &'i File) -> bool {
        self.name(from.top(), name, Namespaces::ANY, u32::MAX).is_found()
            || language(from).has_standard_word(name)
            || language(from).import_for(name, from, &[], self.files).is_some()
    }

    fn follow(&self, mut lookup: Lookup<'i>, members: &[&str]) -> Resolved<'i> {
        for part in members {
            let owner = lookup.value();
            lookup = self.member(&owner, part, Namespaces::ANY);
            if matches!(lookup, Lookup::Missing(None)) {
                return Resolved::Absent(self.members_of(&owner));
            }
        }
        match (lookup.value(), self.origins(&lookup)) {
            _ if !lookup.is_found() => Resolved::Unknown,
            (Value::Module(module), _) => Resolved::Module(module.name.clone()),
            (_, defs) if defs.is_empty() => Resolved::Known,
            (_, defs) => Resolved::Defs(defs),
        }
    }
}
