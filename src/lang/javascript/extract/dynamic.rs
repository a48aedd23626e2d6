//! What code does to objects at run time: the members that it assigns, and the mixins that it applies.

use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::expressions::{literal_text, member_name, path_of, prototype_owner};
use super::{EXPORTS, Extractor, GLOBALS, This, at};
use crate::lang::facts::{Def, DefId, DefKind, Doubt, Excuse, ExprId, Namespaces, Node, ScopeId, ScopeKind};
use crate::lang::notes::Topic;

/// Names of the global object, with those that UMD wrappers give it.
const GLOBAL_OBJECTS: [&str; 5] = ["globalThis", "window", "global", "self", "root"];
/// Words in the name of a function that tests or asserts the type of its argument.
const TESTING_WORDS: [&str; 8] = ["assert", "ensure", "invariant", "expect", "check", "valid", "verify", "require"];
/// Words in the name of a function that adds members to an argument.
const MIXING_WORDS: [&str; 12] = [
    "assign",
    "extend",
    "mix",
    "merge",
    "inherit",
    "defin",
    "defaults",
    "prototype",
    "decorat",
    "promisify",
    "augment",
    "delegat",
];

fn mentions(name: &str, words: &[&str]) -> bool {
    let name = name.to_ascii_lowercase();
    words.iter().any(|word| name.contains(word))
}

pub fn is_global_object(expression: &Expression) -> bool {
    GLOBAL_OBJECTS.iter().any(|name| expression.get_inner_expression().is_specific_id(name))
}

pub fn arguments<'c, 'a>(call: &'c CallExpression<'a>) -> impl Iterator<Item = &'c Expression<'a>> {
    call.arguments.iter().filter_map(Argument::as_expression)
}

impl Extractor {
    pub(super) fn notice_call(&mut self, call: &CallExpression) {
        let name = call.callee_name().unwrap_or_default();
        let is_assertion = call.callee.as_member_expression().is_some_and(|it| it.object().is_specific_id("assert"));
        if name.starts_with("is") || name.starts_with("has") || is_assertion || mentions(name, &TESTING_WORDS) {
            self.tested_calls.insert(call.span.end);
            arguments(call).filter(|argument| argument.is_call_expression()).for_each(|inner| self.test(inner));
        }
        let is_import = call.callee.is_specific_id("importScripts");
        if is_import || (call.callee.is_specific_id("eval") && !self.is_strict) {
            let scope = if is_import { ScopeId::FILE } else { self.hoisting_scope() };
            self.facts.doubt(scope, Doubt::WarnIfNowhere(Excuse::Dynamic));
        }
        self.notice_mixing(call, name);
        let mut given = arguments(call);
        let Some(first) = given.next() else { return };
        let key = given.next().and_then(|key| Some((literal_text(key)?, key.span())));
        if let ("defineProperty" | "stubGlobal", Some((key, span))) = (name, key) {
            self.facts.note_dynamic_member(key);
            if is_global_object(first) {
                self.declare_in(GLOBALS, Def::new(key, DefKind::Variable, at(span)));
            }
        } else if mentions(name, &MIXING_WORDS) {
            self.mix_into(first, &arguments(call).skip(1).collect::<Vec<_>>(), name);
        } else if matches!(name, "call" | "apply") && matches!(first, Expression::ThisExpression(_)) {
            // `Base.call(this)` runs another constructor on the object.
            let callee = call.callee.as_member_expression().map(MemberExpression::object);
            if let (Some(Expression::Identifier(base)), This::Instance(class)) = (callee, self.this)
                && !self.is_typed
                && base.name.starts_with(|c: char| c == '_' || c.is_uppercase())
            {
                let base = self.implied_name(&base.name, Namespaces::VALUE);
                self.facts[class].detail_mut().bases.push(base);
            }
        }
    }

    /// Notes the classes in `mixin(Shape, Drawing)`, `withLogging(Shape)` and `Shape.include(Drawing)`.
    fn notice_mixing(&mut self, call: &CallExpression, callee: &str) {
        let applies = ["apply", "include", "use", "with", "add", "install", "implement"]
            .iter()
            .any(|word| callee.starts_with(word));
        if self.is_typed || !(applies || mentions(callee, &MIXING_WORDS)) {
            return;
        }
        let receiver =
            call.callee.as_member_expression().map(MemberExpression::object).filter(|_| !callee.starts_with("add"));
        for given in arguments(call).chain(receiver) {
            let listed: Vec<&Expression> = match given {
                Expression::ArrayExpression(array) => {
                    array.elements.iter().filter_map(|it| it.as_expression()).collect()
                }
                _ => vec![prototype_owner(given).unwrap_or(given)],
            };
            let names =
                listed.into_iter().filter_map(path_of).filter_map(|path| path.rsplit('.').next().map(String::from));
            names
                .filter(|name| name.starts_with(char::is_uppercase) && name != "Object")
                .for_each(|name| self.facts.note(Topic::Mixes, &name));
        }
    }

    /// Whether an object's members are all spelled out somewhere in the project.
    fn is_spelled_out(&self, source: &Expression) -> bool {
        let is_own = |&def: &DefId| match self.facts[def].value.map(|value| &self.facts[value].node) {
            Some(Node::Module(specifier)) => specifier.starts_with('.'),
            Some(&Node::Literal(class)) => match self.facts[class].node {
                Node::Def(object) => self.facts[object].body.is_some_and(|body| self.facts[body].doubt.is_none()),
                _ => false,
            },
            _ => false,
        };
        match source {
            Expression::ObjectExpression(object) => !object.properties.iter().any(ObjectPropertyKind::is_spread),
            Expression::Identifier(name) => {
                !self.escaped.contains(name.name.as_str())
                    && self.lookup(&name.name, self.facts.scope).iter().any(is_own)
            }
            _ => false,
        }
    }

    fn mix_into(&mut self, target: &Expression, sources: &[&Expression], function: &str) {
        if !is_global_object(target) {
            let is_class = prototype_owner(target).is_some()
                || path_of(target).is_some_and(|it| it.starts_with(char::is_uppercase));
            let copies = matches!(function, "assign" | "defineProperties");
            if !(is_class && copies && sources.iter().all(|source| self.is_spelled_out(source))) {
                self.escape(target);
            }
            return;
        }
        match sources.first() {
            Some(Expression::ObjectExpression(object)) => {
                for key in object.properties.iter().filter_map(|property| Some(&property.as_property()?.key)) {
                    let name = key.static_name().unwrap_or_default();
                    self.declare_in(GLOBALS, Def::new(&name, DefKind::Variable, at(key.span())));
                }
            }
            _ if function == "assign" && !target.is_specific_id("self") && !target.is_specific_id("root") => {
                self.facts.note(Topic::ComputesGlobals, "");
            }
            _ => self.escape(target),
        }
    }

    /// The object may get members that guard cannot list. In TypeScript it must still declare them.
    pub(super) fn escape(&mut self, object: &Expression) {
        match prototype_owner(object).unwrap_or(object) {
            _ if self.is_typed => {}
            Expression::ThisExpression(_) => self.open(self.this),
            Expression::Identifier(name) if name.name == "self" => self.open(self.this),
            Expression::Identifier(name) => drop(self.escaped.insert(name.name.as_str().into())),
            other => {
                let name = other.as_member_expression().and_then(member_name);
                self.escaped.extend(name.map(|(name, _)| name));
            }
        }
    }

    pub(super) fn open(&mut self, this: This) {
        match this {
            This::Instance(class) | This::Class(class) => self.open_class(class),
            This::Declared(class) => self.escaped.extend(self.facts[class].name().map(Into::into)),
            This::Unknown => {}
        }
    }

    fn open_class(&mut self, class: DefId) {
        if let Some(body) = self.facts[class].body.filter(|_| self.facts[class].kind == DefKind::Class) {
            self.facts.doubt(body, Doubt::DYNAMIC);
        }
    }

    pub(super) fn assign_member(&mut self, target: &MemberExpression, value: ExprId) {
        let object = target.object();
        let computed = match target {
            MemberExpression::ComputedMemberExpression(computed) => Some(&computed.expression),
            _ => None,
        };
        let quoted = computed.and_then(|key| Some((literal_text(key)?.into(), key.span())));
        let Some((name, span)) = member_name(target).or(quoted) else {
            self.receiver(object, "");
            return computed.into_iter().for_each(|key| self.assign_computed(object, key, value));
        };
        if computed.is_some() && self.is_exports(object) {
            self.facts.doubt(EXPORTS, Doubt::DYNAMIC);
        }
        let owner = self.receiver(object, &name);
        let def = Def { value: Some(value), ..Def::new(&name, DefKind::Variable, at(span)) };
        let is_this = matches!(object, Expression::ThisExpression(_));
        if is_global_object(object) || (is_this && self.facts.enclosing(ScopeKind::Function).is_none()) {
            self.declare_in(GLOBALS, Def { value: None, ..def.clone() });
        }
        match self.this {
            This::Instance(_) if is_this && self.is_typed => {}
            This::Instance(class) if is_this => {
                let body = self.facts[class].body.unwrap_or_default();
                self.facts.define_in(body, def);
            }
            _ => {
                if name == "__proto__" {
                    self.escape(object);
                }
                self.facts.note_member_of(owner, &name);
                self.overwritten.insert(name);
            }
        }
    }

    fn assign_computed(&mut self, object: &Expression, key: &Expression, value: ExprId) {
        self.unused_value(key);
        // A constant of the file is a symbol, or a string that stands somewhere in the project.
        let is_constant = |&def: &DefId| self.facts[def].scope == ScopeId::FILE && self.facts[def].value.is_some();
        let is_fixed = match key {
            Expression::Identifier(name) => self.lookup(&name.name, self.facts.scope).iter().any(is_constant),
            _ => key.is_number_literal() || path_of(key).is_some_and(|path| path.starts_with("Symbol.")),
        };
        if self.is_exports(object) {
            self.is_commonjs = true;
            self.facts.doubt(EXPORTS, Doubt::DYNAMIC);
        } else if is_fixed {
            self.facts.note(Topic::ComputesKeys, "");
        } else if ["globalThis", "window", "global"].iter().any(|it| object.get_inner_expression().is_specific_id(it)) {
            self.facts.note(Topic::ComputesGlobals, "");
        } else if !self.is_data(value) || !matches!(object, Expression::ThisExpression(_)) {
            self.escape(object);
        }
    }

    /// Whether a value is plainly no function. Only the calls of a plain class's members are judged.
    fn is_data(&self, value: ExprId) -> bool {
        matches!(self.facts[value].node, Node::Literal(_)) || self.constructed == Some(value)
    }

    /// Opens what escaped, and forgets the values of members that other code replaces.
    pub(super) fn settle_escapes(&mut self) {
        for id in self.facts.def_ids() {
            let def = &self.facts[id];
            let is_member = self.facts[def.scope].kind == ScopeKind::Class;
            let is_replaced = is_member && !self.is_typed && self.overwritten.contains(&def.name);
            if self.escaped.contains(&def.name) {
                match def.value.map(|value| self.facts[value].node.clone()) {
                    Some(Node::Def(class)) => self.open_class(class),
                    _ if def.kind == DefKind::Class => self.open_class(id),
                    _ => self.facts[id].value = None,
                }
            }
            if is_replaced {
                self.facts[id].value = None;
            }
        }
        for name in std::mem::take(&mut self.escaped) {
            if name.starts_with(char::is_uppercase) {
                self.facts.note(Topic::Opens, &name);
            }
        }
    }
}
