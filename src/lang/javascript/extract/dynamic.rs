//! What code does to objects at run time: prototypes, mixins, assigned members, and tests of what is there.

use oxc_ast::ast::*;
use oxc_span::GetSpan;
use rustc_hash::{FxHashMap, FxHashSet};

use super::expressions::{literal_text, member_name, path_of, prototype_owner};
use super::{EXPORTS, Extractor, GLOBALS, This, at, note};
use crate::lang::facts::{
    Def, DefId, DefKind, Doubt, ExprId, Extension, Marks, Node, Reason, ScopeId, ScopeKind, Spaces,
};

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

fn is_global_object(expression: &Expression) -> bool {
    GLOBAL_OBJECTS.iter().any(|name| expression.get_inner_expression().is_specific_id(name))
}

fn arguments<'c, 'a>(call: &'c CallExpression<'a>) -> impl Iterator<Item = &'c Expression<'a>> {
    call.arguments.iter().filter_map(Argument::as_expression)
}

impl Extractor {
    /// A function is a class if the file mentions its prototype, or calls `extend` on it.
    pub(super) fn find_constructors(&mut self, text: &str) {
        for use_as_class in [".prototype", ".extend ="].into_iter().filter(|_| !self.is_typed) {
            for end in memchr::memmem::find_iter(text.as_bytes(), use_as_class) {
                let start = text[..end].trim_end_matches(|c: char| c.is_alphanumeric() || matches!(c, '_' | '$')).len();
                if text[start..end].starts_with(char::is_uppercase) {
                    self.constructors.insert(text[start..end].into());
                }
            }
        }
    }

    fn narrow(&mut self, expression: &Expression) {
        if let Some(path) = path_of(expression) {
            self.frame.narrowed.entry(path).or_insert(expression.span().end);
        }
    }

    /// Makes the values of the narrowed paths unknown, in the expressions from `first` on.
    pub(super) fn blur(&mut self, narrowed: &FxHashMap<String, u32>, first: usize) {
        let last_names: FxHashSet<&str> = narrowed.keys().filter_map(|path| path.rsplit('.').next()).collect();
        for id in (first..self.facts.exprs.len()).take_while(|_| !narrowed.is_empty()).map(|index| ExprId(index as u32))
        {
            let expr = &self.facts[id];
            let path =
                expr.name().is_none_or(|name| last_names.contains(name)).then(|| self.facts.path_of(id)).flatten();
            if path.and_then(|path| narrowed.get(&path)).is_some_and(|&from| expr.span.start >= from) {
                self.facts.mark(id, Marks::OPAQUE);
            }
        }
    }

    /// Notes what a condition tests for. It lowers nothing.
    pub(super) fn test(&mut self, condition: &Expression) {
        let member = match condition {
            // The left side is seen when the operator itself is lowered.
            Expression::LogicalExpression(logical) => return self.test(&logical.right),
            Expression::UnaryExpression(unary) => return self.test(&unary.argument),
            Expression::Identifier(name) if !self.is_typed => {
                let is_imported = |&def: &DefId| self.facts[def].kind == DefKind::Import;
                if self.lookup(&name.name, self.facts.scope).iter().any(is_imported) {
                    self.facts.supply(&name.name);
                }
                return;
            }
            Expression::BinaryExpression(binary) if binary.operator.is_equality() => {
                return [&binary.left, &binary.right].into_iter().for_each(|side| self.test(side));
            }
            Expression::CallExpression(call) => return self.narrow_arguments(call),
            Expression::ChainExpression(chain) => match &chain.expression {
                ChainElement::CallExpression(call) => return self.narrow_arguments(call),
                element => element.as_member_expression(),
            },
            _ => condition.as_member_expression(),
        };
        let Some((object, name)) = member.and_then(|it| Some((it.object(), it.static_property_name()?))) else {
            return;
        };
        if is_global_object(object) {
            self.probed.insert(name.into());
        }
        if name == "constructor" {
            self.narrow(object);
        }
        if !self.is_typed {
            self.facts.supply(name);
        }
    }

    /// Any call may be a type guard for an argument, and one named like a guard for its receiver.
    fn narrow_arguments(&mut self, call: &CallExpression) {
        arguments(call).for_each(|argument| self.narrow(argument));
        if let Some(member) = call.callee.as_member_expression() {
            let name = member.static_property_name().unwrap_or_default();
            let is_guard = ["is", "has", "assert"].iter().any(|word| name.len() > word.len() && name.starts_with(word));
            // A guard on `this` names a subclass, whose members are excused anyway.
            let is_this = matches!(member.object(), Expression::ThisExpression(_));
            if self.is_typed && !is_this && (name == "every" || is_guard) {
                self.narrow(member.object());
            }
        }
    }

    /// `typeof`, `instanceof` and `in`, wherever they stand.
    pub(super) fn notice_probe(&mut self, expression: &Expression) {
        match expression {
            Expression::UnaryExpression(unary) if unary.operator.is_typeof() => {
                if let Expression::Identifier(name) = &unary.argument {
                    self.probed.insert(name.name.as_str().into());
                }
                self.narrow(&unary.argument);
                self.test(&unary.argument);
            }
            Expression::UnaryExpression(unary) if unary.operator.is_not() => self.test(&unary.argument),
            Expression::BinaryExpression(binary) if binary.operator.is_instance_of() => self.narrow(&binary.left),
            Expression::BinaryExpression(binary) if binary.operator.is_in() => {
                self.narrow(&binary.right);
                if let Some(name) = literal_text(&binary.left) {
                    self.facts.supply(name);
                    self.probed.extend(is_global_object(&binary.right).then(|| name.into()));
                }
            }
            Expression::PrivateInExpression(test) => self.narrow(&test.right),
            _ => {}
        }
    }

    pub(super) fn notice_call(&mut self, call: &CallExpression) {
        let name = call.callee_name().unwrap_or_default();
        let is_assertion = call.callee.as_member_expression().is_some_and(|it| it.object().is_specific_id("assert"));
        if name.starts_with("is") || name.starts_with("has") || is_assertion || mentions(name, &TESTING_WORDS) {
            self.narrow_arguments(call);
            arguments(call).filter(|argument| argument.is_call_expression()).for_each(|inner| self.test(inner));
        }
        let is_import = call.callee.is_specific_id("importScripts");
        if is_import || (call.callee.is_specific_id("eval") && !self.is_strict) {
            let scope = if is_import { ScopeId::FILE } else { self.hoisting_scope() };
            self.facts.doubt(scope, Doubt::Fair(Reason::Dynamic));
        }
        let mut given = arguments(call);
        let Some(first) = given.next() else { return };
        let key = given.next().and_then(|key| Some((literal_text(key)?, key.span())));
        if let ("defineProperty" | "stubGlobal", Some((key, span))) = (name, key) {
            self.facts.supply(key);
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
                let base = self.implied_name(&base.name, Spaces::VALUE);
                self.facts[class].detail_mut().bases.push(base);
            }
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
                self.facts.note(note::TRAIT, note::COMPUTES_GLOBALS);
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
        self.receiver(object, &name);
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
                self.facts.supply(&name);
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
            self.facts.note(note::TRAIT, note::COMPUTES_KEYS);
        } else if ["globalThis", "window", "global"].iter().any(|it| object.get_inner_expression().is_specific_id(it)) {
            self.facts.note(note::TRAIT, note::COMPUTES_GLOBALS);
        } else if !self.is_data(value) || !matches!(object, Expression::ThisExpression(_)) {
            self.escape(object);
        }
    }

    /// Whether a value is plainly no function. Only the calls of a plain class's members are judged.
    fn is_data(&self, value: ExprId) -> bool {
        matches!(self.facts[value].node, Node::Literal(_)) || self.constructed == Some(value)
    }

    /// Lowers `Shape.prototype.name = function` and `Shape.prototype = { ... }`.
    pub(super) fn assign_prototype(&mut self, target: &MemberExpression, value: &Expression) -> bool {
        let Some((name, span)) = member_name(target).filter(|_| !self.is_typed) else { return false };
        let is_whole = name == "prototype";
        let class = if is_whole { Some(target.object()) } else { prototype_owner(target.object()) };
        let Some(class @ Expression::Identifier(_)) = class else { return false };
        if is_whole || name == "__proto__" {
            match value {
                Expression::ObjectExpression(object) => {
                    let (target, body) = self.extend(class, Vec::new());
                    self.properties(body, object, This::Declared(target));
                }
                _ => self.inherit(class, value),
            }
            return true;
        }
        let (target, body) = self.extend(class, Vec::new());
        let def = Def { extent: at(class.span().merge(value.span())), ..Def::new(&name, DefKind::Variable, at(span)) };
        let def = self.facts.define_in(body, def);
        self.facts.supply(&name);
        if value.is_function() {
            self.fill(def, value, This::Declared(target));
        } else {
            self.unused_value(value);
        }
        true
    }

    fn extend(&mut self, class: &Expression, bases: Vec<ExprId>) -> (ExprId, ScopeId) {
        let (target, outer) = (self.value(class), self.facts.scope);
        let body = self.facts.add_scope(ScopeKind::Class, Some(outer));
        self.facts.extensions.push(Extension { target, body, bases });
        (target, body)
    }

    /// `base` is `Base`, `Base.prototype`, `new Base()` or `Object.create(Base.prototype)`.
    fn inherit(&mut self, class: &Expression, base: &Expression) {
        let base = match base {
            Expression::CallExpression(call) if call.callee.is_specific_member_access("Object", "create") => {
                arguments(call).skip(1).for_each(|properties| self.unused_value(properties));
                arguments(call).next().unwrap_or(base)
            }
            _ => base,
        };
        let lowered = self.value(prototype_owner(base).unwrap_or(base));
        let base =
            if matches!(base, Expression::NewExpression(_)) { self.facts.wrap(lowered, Node::TypeOf) } else { lowered };
        self.extend(class, vec![base]);
    }

    /// Lowers the calls that make or derive classes: `inherits(A, B)` and `Base.extend({ ... })`.
    pub(super) fn idiom(&mut self, call: &CallExpression) -> Option<ExprId> {
        let given: Vec<&Expression> = match call.callee_name()? {
            "inherits" | "setPrototypeOf" | "extend" | "include" | "reopen" if !self.is_typed => {
                arguments(call).collect()
            }
            _ => return None,
        };
        match (call.callee_name()?, &given[..]) {
            ("extend", [members]) => self.subclass(call.callee.as_member_expression()?.object(), members),
            ("include" | "reopen", [Expression::ObjectExpression(object)]) => {
                let class = call.callee.as_member_expression()?.object();
                path_of(class).filter(|path| path.starts_with(char::is_uppercase))?;
                let (target, body) = self.extend(class, Vec::new());
                self.properties(body, object, This::Declared(target));
                Some(ExprId::UNKNOWN)
            }
            ("inherits", [class, base]) => {
                self.value(&call.callee);
                self.inherit(class, base);
                Some(ExprId::UNKNOWN)
            }
            ("setPrototypeOf", [object, base]) => {
                self.inherit(prototype_owner(object)?, base);
                self.value(&call.callee);
                Some(ExprId::UNKNOWN)
            }
            _ => None,
        }
    }

    /// `Base.extend(members)`, as in Backbone, Ember and Leaflet.
    fn subclass(&mut self, base: &Expression, members: &Expression) -> Option<ExprId> {
        if !path_of(base)?.rsplit('.').next()?.starts_with(char::is_uppercase) {
            return None;
        }
        let mut bases = vec![self.value(base)];
        let (def, body) = self.anonymous_class(members.span());
        let first = self.facts.defs.len();
        let mixins: Vec<ExprId> = match members {
            Expression::ObjectExpression(object) => {
                self.properties(body, object, This::Instance(def));
                let lists_mixins = |def: &&Def| def.scope == body && matches!(def.name.as_str(), "includes" | "mixins");
                self.facts.defs[first..].iter().filter(lists_mixins).map(|def| def.value.unwrap_or_default()).collect()
            }
            _ => vec![self.value(members)],
        };
        for mixin in mixins {
            let is_one = self.facts[mixin].name().is_some();
            bases.push(self.facts.wrap(if is_one { mixin } else { ExprId::UNKNOWN }, Node::TypeOf));
        }
        self.facts[def].detail_mut().bases.extend(bases);
        Some(self.facts.implied(Node::Def(def)))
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
                self.facts.note(note::OPENS, &name);
            }
        }
    }
}
