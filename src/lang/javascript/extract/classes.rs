//! Classes. Their members are in a scope of their own, which no bare name reaches.

use oxc_ast::ast::*;
use oxc_ast_visit::Visit;
use oxc_span::GetSpan;

use super::{Extractor, This, at};
use crate::lang::facts::{Def, DefId, DefKind, Flags, Namespaces, ScopeId, ScopeKind};
use crate::lang::notes::Topic;

impl Extractor {
    pub(super) fn class_declaration(&mut self, class: &Class) -> DefId {
        let (name, span) = class.id.as_ref().map_or(("", class.span), |id| (id.name.as_str(), id.span));
        let def = self.declare(Def { extent: at(class.span), ..Def::new(name, DefKind::Class, at(span)) });
        self.class(def, class);
        def
    }

    /// Makes `def` a class, and gives the scope of its members.
    pub(super) fn members_of(&mut self, def: DefId) -> ScopeId {
        let outer = self.facts.scope;
        let body = self.facts.add_scope(ScopeKind::Class, Some(outer));
        self.facts[body].owner = Some(def);
        (self.facts[def].kind, self.facts[def].body) = (DefKind::Class, Some(body));
        body
    }

    pub(super) fn anonymous_class(&mut self, span: oxc_span::Span) -> (DefId, ScopeId) {
        let def = self.facts.define(Def::new("", DefKind::Class, at(span)));
        (def, self.members_of(def))
    }

    pub(super) fn class(&mut self, def: DefId, class: &Class) {
        self.document(def);
        let decorators = class.decorators.iter().map(|decorator| self.value(&decorator.expression)).collect();
        // A decorator cannot change a declared type.
        if !self.is_typed {
            self.facts[def].detail_mut().decorators = decorators;
        }
        let body = self.members_of(def);
        self.in_block(|it| {
            it.type_parameters(def, class.type_parameters.as_deref());
            if let Some(heritage) = &class.heritage {
                let base = it.value(&heritage.expression);
                let base = it.applied(base, heritage.type_arguments.as_deref());
                it.facts[def].detail_mut().bases.push(base);
            }
            for implemented in &class.implements {
                let interface = it.type_name(&implemented.expression, Namespaces::TYPE);
                it.applied(interface, implemented.type_arguments.as_deref());
            }
            let outer_this = it.this;
            for element in &class.body.body {
                it.item_start = element.span().start;
                let is_static = element.r#static() || matches!(element, ClassElement::StaticBlock(_));
                it.this = if is_static { This::Class(def) } else { This::Instance(def) };
                it.class_element(body, element, if is_static { Flags::STATIC } else { Flags::default() });
            }
            it.this = outer_this;
        });
    }

    /// Defines a member. One with a computed key gets no name.
    pub(super) fn member_def(&mut self, body: ScopeId, key: &PropertyKey, extent: oxc_span::Span) -> DefId {
        let name = self.key(key).unwrap_or_else(|| {
            self.facts.note(Topic::ComputesKeys, "");
            "".into()
        });
        self.facts.define_in(body, Def { extent: at(extent), ..Def::new(&name, DefKind::Variable, at(key.span())) })
    }

    fn class_element(&mut self, body: ScopeId, element: &ClassElement, flags: Flags) {
        let (key, decorators, annotation, value) = match element {
            ClassElement::PropertyDefinition(it) => (&it.key, &it.decorators, &it.type_annotation, &it.value),
            ClassElement::AccessorProperty(it) => (&it.key, &it.decorators, &it.type_annotation, &it.value),
            ClassElement::TSIndexSignature(signature) => return self.index_signature(body, signature),
            ClassElement::StaticBlock(block) => {
                let outer = self.facts.scope;
                let scope = self.facts.add_scope(ScopeKind::Function, Some(outer));
                return self.within(scope, |it| it.visit_statements(&block.body));
            }
            ClassElement::MethodDefinition(method) => {
                self.visit_decorators(&method.decorators);
                let def = self.member_def(body, &method.key, method.span);
                self.flag(def, flags);
                match method.kind {
                    MethodDefinitionKind::Constructor => self.flag(def, Flags::CONSTRUCTOR),
                    MethodDefinitionKind::Get | MethodDefinitionKind::Set => self.flag(def, Flags::PROPERTY),
                    MethodDefinitionKind::Method => {}
                }
                return self.function(def, &method.value, self.this);
            }
        };
        self.visit_decorators(decorators);
        let def = self.member_def(body, key, element.span());
        self.flag(def, flags);
        self.facts[def].declared = self.annotation(annotation.as_deref()).or_else(|| self.documented_type());
        match value {
            Some(value) if value.is_function() && annotation.is_none() => self.fill(def, value, self.this),
            Some(value) if annotation.is_some() => drop(self.declared_value(value, self.facts[def].declared)),
            Some(value) => self.facts[def].value = Some(self.held_value(value)),
            None => {}
        }
    }
}
