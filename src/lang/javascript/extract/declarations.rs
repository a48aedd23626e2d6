//! The declarations that only TypeScript has: interfaces, aliases, enums, namespaces and ambient modules.

use oxc_ast::ast::*;
use oxc_ast_visit::Visit;
use oxc_span::GetSpan;

use super::{Extractor, at};
use crate::lang::facts::{Def, DefId, DefKind, Doubt, Marks, Namespaces, Node, ScopeId, ScopeKind, TypeOperator};
use crate::lang::javascript::globals::is_standard_type;
use crate::lang::javascript::host_types::Host;
use crate::lang::notes::{Place, Topic};

impl Extractor {
    fn declare_type(&mut self, name: &BindingIdentifier, kind: DefKind, extent: oxc_span::Span) -> DefId {
        let def = Def { spaces: Namespaces::TYPE, extent: at(extent), ..Def::new(&name.name, kind, at(name.span)) };
        let def = self.declare(def);
        self.document(def);
        def
    }

    pub(super) fn interface(&mut self, interface: &TSInterfaceDeclaration) -> DefId {
        let def = self.declare_type(&interface.id, DefKind::Class, interface.span);
        let body = self.members_of(def);
        // Other declarations, out of sight here, may add to it.
        let is_home = match self.host {
            Some(Host::TypeScript) => true,
            Some(Host::Node) => self.facts.outward(self.facts.scope).any(|scope| self.is_declared_module(scope)),
            None => false,
        };
        let is_partial = self.is_augmenting
            || (!self.is_esm
                && !is_home
                && (self.facts.scope != ScopeId::FILE || is_standard_type(&interface.id.name)));
        // An empty interface accepts any value, or waits to be added to.
        if is_partial || (interface.body.body.is_empty() && interface.extends.is_empty()) {
            self.facts.doubt(body, Doubt::UNREAD);
        }
        if is_partial {
            let keys = interface.body.body.iter().filter_map(|signature| match signature {
                TSSignature::TSPropertySignature(property) => property.key.static_name(),
                TSSignature::TSMethodSignature(method) => method.key.static_name(),
                _ => None,
            });
            keys.for_each(|key| self.facts.note_dynamic_member(&key));
            // Node's and React's declarations restate the standard ones for projects that lack them.
            let is_standard = |base: &TSInterfaceHeritage| is_standard_type(&base.type_name.to_string());
            let restates = self.host.is_some()
                || (is_standard_type(&interface.id.name)
                    && self.is_library
                    && interface.extends.iter().all(is_standard));
            if !interface.extends.is_empty() && !restates {
                self.facts.note(Topic::Opens, &interface.id.name);
            }
        }
        self.in_block(|it| {
            it.type_parameters(def, interface.type_parameters.as_deref());
            for heritage in &interface.extends {
                let base = it.type_name(&heritage.type_name, Namespaces::TYPE);
                let base = it.applied(base, heritage.type_arguments.as_deref());
                it.facts[def].detail_mut().bases.push(base);
            }
            it.signatures(def, body, &interface.body.body);
        });
        def
    }

    pub(super) fn alias(&mut self, alias: &TSTypeAliasDeclaration) {
        let def = self.declare_type(&alias.id, DefKind::Alias, alias.span);
        self.in_block(|it| {
            it.type_parameters(def, alias.type_parameters.as_deref());
            let value = match (&alias.type_annotation, operator_named(&alias.id.name)) {
                (TSType::TSIntrinsicKeyword(_), Some(operator)) => {
                    let operands = it.facts[def].detail().type_parameters.clone().into();
                    it.facts.synthetic(Node::Derived { operator, operands })
                }
                (written, _) => it.type_of(written),
            };
            it.facts[def].value = Some(value);
        });
    }

    /// The scope of a namespace or enum, which every declaration of that name here shares.
    fn namespace_body(&mut self, name: &BindingIdentifier, extent: oxc_span::Span) -> ScopeId {
        let outer = self.facts.scope;
        let mut earlier = self.declared.get(&(outer, name.name.as_str().into())).into_iter().flatten();
        if let Some(body) =
            earlier.find_map(|&def| self.facts[def].body.filter(|_| self.facts[def].kind == DefKind::Namespace))
        {
            return body;
        }
        let def = self.declare(Def { extent: at(extent), ..Def::new(&name.name, DefKind::Namespace, at(name.span)) });
        self.document(def);
        let body = self.facts.enter_body(ScopeKind::Module, def);
        self.facts.leave();
        body
    }

    pub(super) fn enumeration(&mut self, enumeration: &TSEnumDeclaration) {
        let body = self.namespace_body(&enumeration.id, enumeration.span);
        self.within(body, |it| {
            for member in &enumeration.body.members {
                it.declare(Def::new(&member.id.static_name(), DefKind::Variable, at(member.id.span())));
                member.initializer.iter().for_each(|value| it.unused_value(value));
            }
        });
    }

    pub(super) fn namespace(&mut self, namespace: &TSNamespaceDeclaration) {
        let body = self.namespace_body(&namespace.id, namespace.span);
        // A global namespace may go on in any other file.
        if self.is_augmenting || !self.is_esm {
            self.facts.doubt(body, Doubt::UNREAD);
        }
        self.within(body, |it| match &namespace.body {
            TSNamespaceDeclarationBody::TSNamespaceDeclaration(inner) => it.namespace(inner),
            TSNamespaceDeclarationBody::TSModuleBlock(block) => it.visit_statements(&block.body),
        });
    }

    pub(super) fn declared_module(&mut self, module: &TSExternalModuleDeclaration) {
        let (outer, first) = (self.facts.scope, self.facts.defs.len());
        let scope = self.facts.add_scope(ScopeKind::Module, Some(outer));
        self.facts.note_at(Topic::DeclaresModule, &module.id.value, Place::Scope(scope));
        let Some(block) = &module.body else { return };
        if self.host == Some(Host::Node) {
            return self.within(scope, |it| it.visit_statements(&block.body));
        }
        // It sees the exports of the module that it adds to.
        self.facts.doubt(scope, Doubt::UNREAD);
        self.augment(scope, block);
        let added = self.facts.defs.since(first).filter(|def| self.facts[def.scope].kind == ScopeKind::Module);
        let added: Vec<_> = added.map(|def| def.name.clone()).collect();
        self.facts.dynamic_members.extend(added);
    }

    fn is_declared_module(&self, scope: ScopeId) -> bool {
        self.facts.notes_on(Topic::DeclaresModule).any(|note| note.place == Place::Scope(scope))
    }

    pub(super) fn augment(&mut self, scope: ScopeId, block: &TSModuleBlock) {
        let was_augmenting = std::mem::replace(&mut self.is_augmenting, true);
        // Its imports are those of the module around it, which `GLOBALS` does not see.
        let is_nested = self.facts.scope != ScopeId::FILE && scope == super::GLOBALS;
        let outer_marks = self.facts.marks;
        if is_nested {
            self.facts.marks |= Marks::QUIET;
        }
        self.within(scope, |it| it.visit_statements(&block.body));
        (self.is_augmenting, self.facts.marks) = (was_augmenting, outer_marks);
    }
}

/// The bundled declarations leave these to guard: `type Pick<T, K> = intrinsic`.
fn operator_named(name: &str) -> Option<TypeOperator> {
    match name {
        "Awaited" => Some(TypeOperator::Awaited),
        "Omit" => Some(TypeOperator::Omit),
        "Pick" => Some(TypeOperator::Pick),
        "ReturnType" => Some(TypeOperator::ReturnType),
        _ => None,
    }
}
