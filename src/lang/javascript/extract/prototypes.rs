//! Classes that plain JavaScript builds from functions, prototypes and `extend`.

use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::dynamic::arguments;
use super::expressions::{member_name, path_of, prototype_owner};
use super::{Extractor, This, at};
use crate::lang::facts::{Def, DefKind, ExprId, Extension, Node, ScopeId, ScopeKind};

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
        self.facts.note_dynamic_member(&name);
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
                self.facts.defs.since(first).filter(lists_mixins).map(|def| def.value.unwrap_or_default()).collect()
            }
            _ => vec![self.value(members)],
        };
        for mixin in mixins {
            let is_one = self.facts[mixin].name().is_some();
            bases.push(self.facts.wrap(if is_one { mixin } else { ExprId::UNKNOWN }, Node::TypeOf));
        }
        self.facts[def].detail_mut().bases.extend(bases);
        Some(self.facts.synthetic(Node::Def(def)))
    }
}
