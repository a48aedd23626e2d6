//! Finding a bare name where it may be a member of `this`, and the type of `this` is known when the code compiles.

use rustc_hash::FxHashSet;

use super::resolver::{Lookup, Resolver, policy};
use super::scopes::{MOST_DEFINITIONS, defined_in, enclosing, merged, unshadowed};
use super::value::Value;
use crate::lang::facts::{DefKind, Doubt, Excuse, Namespaces, ScopeKind};
use crate::lang::{DefRef, Receivers, ScopeRef};

#[derive(Clone, Copy)]
enum Step<'i> {
    Own(ScopeRef<'i>),
    Receiver(ScopeRef<'i>),
    Wildcards(ScopeRef<'i>),
    Supplied,
}

pub struct Search<'i> {
    pub lookup: Lookup<'i>,
    /// Some place that was searched may hold more than guard sees.
    pub is_open: bool,
}

fn steps(start: ScopeRef<'_>, receivers: Receivers) -> Vec<Step<'_>> {
    let is_early = |scope: &ScopeRef| {
        receivers == Receivers::AfterLocals
            && scope.get().kind != ScopeKind::Class
            && scope.file.facts.is_in_function(scope.id)
    };
    let mut steps: Vec<Step> = enclosing(start).filter(is_early).map(Step::Own).collect();
    let mut last = vec![Step::Supplied];
    for scope in enclosing(start) {
        steps.extend((!is_early(&scope)).then_some(Step::Own(scope)));
        if scope.get().receiver.is_some() {
            if receivers == Receivers::Last { &mut last } else { &mut steps }.push(Step::Receiver(scope));
        }
        steps.extend((!scope.get().wildcards.is_empty()).then_some(Step::Wildcards(scope)));
    }
    steps.extend(last);
    steps
}

impl<'i> Resolver<'i> {
    pub(super) fn search(
        &self,
        start: ScopeRef<'i>,
        name: &str,
        spaces: Namespaces,
        at: u32,
        order: Receivers,
    ) -> Search<'i> {
        let policy = policy(start.file);
        let goes_on = policy.calls_look_outward && spaces.has(Namespaces::FUNCTION);
        let (mut found, mut doubt, mut may_be_hidden) = (Vec::new(), None, false);
        for step in steps(start, order) {
            let lookup = match step {
                Step::Own(scope) => self.own(start, scope, name, spaces, at),
                Step::Receiver(scope) => self.of_receiver(start, scope, name, spaces),
                Step::Wildcards(scope) => self.through_wildcards(scope, name, spaces, &mut FxHashSet::default()),
                Step::Supplied => self.supplied(start.file, name, spaces),
            };
            if let Lookup::Missing(more) = lookup {
                may_be_hidden |=
                    found.is_empty() && more.is_some() && matches!(step, Step::Receiver(_) | Step::Wildcards(_));
                doubt = doubt.max(more);
            } else {
                let is_variable = |def: &DefRef| matches!(def.get().kind, DefKind::Variable | DefKind::Parameter);
                let hides = policy.variables_hide_functions && lookup.defs().iter().any(is_variable);
                found.push(lookup);
                if !goes_on || hides {
                    break;
                }
            }
        }
        // `User.Identity` in a controller is about the base's property, whatever class `User` the project has.
        let is_hidden = |value: &Value| match value {
            _ if !may_be_hidden || spaces == Namespaces::TYPE => false,
            Value::Module(_) => false,
            _ if policy.capitalises_members => true,
            _ => !value.alternatives().iter().all(|part| matches!(part, Value::Type(_) | Value::Generic(_))),
        };
        let lookup = match merged(found) {
            Some(Lookup::Found { defs, value }) if is_hidden(&value) => Lookup::Found { defs, value: Value::Unknown },
            Some(lookup) => lookup,
            None => Lookup::Missing(doubt),
        };
        Search { lookup, is_open: doubt.is_some() }
    }

    fn own(&self, start: ScopeRef<'i>, scope: ScopeRef<'i>, name: &str, spaces: Namespaces, at: u32) -> Lookup<'i> {
        let mut defs = defined_in(scope, name, spaces);
        if scope.file.facts.named(scope.id, name).len() > MOST_DEFINITIONS {
            return Lookup::Found { defs: defs.into(), value: Value::Unknown };
        }
        defs.retain(|def| def.get().visible_from <= at);
        // A method is taken through the receiver, which knows its inherited overloads too.
        let is_method = |def: &DefRef| def.get().kind == DefKind::Function && scope.get().kind == ScopeKind::Class;
        if scope.get().receiver.is_some() && defs.iter().any(is_method) {
            return match self.of_receiver(start, scope, name, spaces) {
                Lookup::Missing(_) => Lookup::Found { defs: defs.into(), value: Value::Unknown },
                found => found,
            };
        }
        if defs.is_empty() { Lookup::Missing(scope.get().doubt) } else { self.found(&unshadowed(defs)) }
    }

    fn of_receiver(&self, start: ScopeRef<'i>, scope: ScopeRef<'i>, name: &str, spaces: Namespaces) -> Lookup<'i> {
        // The receiver of a lambda or an extension function brings no nested types along.
        if spaces == Namespaces::TYPE && scope.get().kind == ScopeKind::Function {
            return Lookup::Missing(None);
        }
        let receiver = self.owner(scope.file, scope.get().receiver.unwrap_or_default());
        if receiver == Value::Nothing {
            return Lookup::Missing(None);
        }
        let member = self.member(&receiver, name, spaces);
        let takes_extensions = policy(start.file).receivers != Some(Receivers::Nearest) && spaces != Namespaces::TYPE;
        let extended = takes_extensions.then(|| self.member_from(start, &receiver, name, spaces));
        match extended.filter(Lookup::is_found).unwrap_or(member) {
            Lookup::Missing(Some(Doubt::Silent(Excuse::UnknownReceiver))) => {
                let is_extension = takes_extensions && !self.extensions_in_reach(start, name).defs.is_empty();
                match is_extension {
                    true => Lookup::value_only(Value::Unknown),
                    false => Lookup::Missing(Some(Doubt::WarnIfNowhere(Excuse::Unread))),
                }
            }
            lookup => lookup,
        }
    }
}
