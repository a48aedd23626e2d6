//! TypeScript's types and the declarations that only it has.

use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;

use super::functions::Callable;
use super::{Extractor, This, at, note};
use crate::lang::facts::{Def, DefId, DefKind, Doubt, ExprId, Flags, Marks, Namespaces, Node, ScopeId, ScopeKind};
use crate::lang::javascript::globals::is_standard_type;

/// Left of the dot in a type, no variable or alias is in reach. The definitions that are live in every space.
const NAMESPACES: Namespaces = Namespaces::MACRO;

impl Extractor {
    pub(super) fn annotation(&mut self, annotation: Option<&TSTypeAnnotation>) -> Option<ExprId> {
        annotation.map(|annotation| self.type_of(&annotation.type_annotation))
    }

    pub(super) fn type_of(&mut self, annotation: &TSType) -> ExprId {
        match annotation {
            TSType::TSStringKeyword(_) => self.facts.builtin("String"),
            TSType::TSNumberKeyword(_) => self.facts.builtin("Number"),
            TSType::TSBooleanKeyword(_) => self.facts.builtin("Boolean"),
            TSType::TSLiteralType(literal) => match literal.literal {
                TSLiteral::StringLiteral(_) => self.facts.builtin("String"),
                TSLiteral::NumericLiteral(_) => self.facts.builtin("Number"),
                TSLiteral::BooleanLiteral(_) => self.facts.builtin("Boolean"),
                _ => ExprId::UNKNOWN,
            },
            TSType::TSThisType(_) => self.facts.synthetic(Node::SelfType),
            TSType::TSTypeReference(reference) => {
                let of = self.type_name(&reference.type_name, Namespaces::TYPE);
                self.applied(of, reference.type_arguments.as_deref())
            }
            TSType::TSArrayType(array) => {
                let arguments = [self.type_of(&array.element_type)].into();
                let of = self.facts.builtin("Array");
                self.facts.synthetic(Node::Apply { of, arguments })
            }
            TSType::TSTupleType(tuple) => {
                self.visit_ts_tuple_type(tuple);
                self.facts.builtin("Array")
            }
            TSType::TSTypeOperatorType(operator) if operator.operator == TSTypeOperatorOperator::Readonly => {
                self.type_of(&operator.type_annotation)
            }
            // Either way, a member is absent only if no part has it.
            TSType::TSUnionType(union) => self.any_of(&union.types),
            TSType::TSIntersectionType(intersection) => self.any_of(&intersection.types),
            TSType::TSParenthesizedType(inner) => self.type_of(&inner.type_annotation),
            TSType::TSTypeLiteral(literal) if !literal.members.is_empty() => {
                let (def, body) = self.anonymous_class(literal.span);
                self.signatures(def, body, &literal.members);
                self.facts.synthetic(Node::Def(def))
            }
            TSType::TSFunctionType(function) => {
                let def = self.signature(&Callable {
                    type_parameters: function.type_parameters.as_deref(),
                    this: function.this_param.as_deref(),
                    parameters: &function.params,
                    returns: Some(&function.return_type),
                });
                let function = self.facts.synthetic(Node::Def(def));
                self.facts.wrap(function, Node::TypeOf)
            }
            TSType::TSTypeQuery(query) => {
                let value = match query.expr_name.as_ts_type_name() {
                    Some(name) => self.type_name(name, Namespaces::VALUE),
                    None => ExprId::UNKNOWN,
                };
                self.applied(ExprId::UNKNOWN, query.type_arguments.as_deref());
                self.facts.wrap(value, Node::TypeOf)
            }
            _ => {
                self.opaque_type(annotation);
                ExprId::UNKNOWN
            }
        }
    }

    /// Checks the names in a type that guard does not follow.
    fn opaque_type(&mut self, annotation: &TSType) {
        match annotation {
            TSType::TSConstructorType(constructor) => drop(self.signature(&Callable {
                type_parameters: constructor.type_parameters.as_deref(),
                this: None,
                parameters: &constructor.params,
                returns: Some(&constructor.return_type),
            })),
            TSType::TSConditionalType(conditional) => self.in_block(|it| {
                it.type_of(&conditional.check_type);
                let outer = it.inferring.replace(it.facts.scope);
                it.type_of(&conditional.extends_type);
                it.inferring = outer;
                it.type_of(&conditional.true_type);
                it.type_of(&conditional.false_type);
            }),
            TSType::TSMappedType(mapped) => self.in_block(|it| {
                it.declare(type_parameter(&mapped.key));
                walk::walk_ts_type(it, annotation);
            }),
            TSType::TSInferType(infer) => {
                let scope = self.inferring.unwrap_or(self.facts.scope);
                self.declare_in(scope, type_parameter(&infer.type_parameter.name));
                walk::walk_ts_type(self, annotation);
            }
            TSType::TSImportType(import) => {
                self.module(&import.source.value, import.source.span);
                self.applied(ExprId::UNKNOWN, import.type_arguments.as_deref());
            }
            _ => walk::walk_ts_type(self, annotation),
        }
    }

    fn any_of(&mut self, types: &[TSType]) -> ExprId {
        let has_members = |part: &&TSType| {
            !matches!(part, TSType::TSNullKeyword(_) | TSType::TSUndefinedKeyword(_) | TSType::TSVoidKeyword(_))
        };
        let mut parts: Vec<ExprId> = types.iter().filter(has_members).map(|part| self.type_of(part)).collect();
        parts.dedup_by(|a, b| match (&self.facts[*a].node, &self.facts[*b].node) {
            (Node::Builtin(a), Node::Builtin(b)) => a == b,
            _ => false,
        });
        let has_void = types.iter().any(|part| matches!(part, TSType::TSVoidKeyword(_)));
        if has_void { ExprId::UNKNOWN } else { self.facts.union(parts) }
    }

    pub(super) fn type_name(&mut self, name: &TSTypeName, spaces: Namespaces) -> ExprId {
        match name {
            TSTypeName::IdentifierReference(name)
                if matches!(name.name.as_str(), "undefined" | "arguments" | "this") =>
            {
                ExprId::UNKNOWN
            }
            TSTypeName::IdentifierReference(name) => {
                let used = self.facts.name(&name.name, at(name.span), spaces);
                self.imported_type(&name.name).filter(|_| spaces == Namespaces::TYPE).unwrap_or(used)
            }
            TSTypeName::QualifiedName(name) => self.qualified_name(name, spaces),
            TSTypeName::ThisExpression(_) => ExprId::UNKNOWN,
        }
    }

    /// The type alone, of an import that may bring a value of the same name too.
    fn imported_type(&mut self, name: &str) -> Option<ExprId> {
        let &[def] = self.lookup(name, self.facts.scope) else { return None };
        let value = self.facts[def].value.filter(|_| self.facts[def].kind == DefKind::Import)?;
        let Node::Member { of, name, .. } = self.facts[value].node.clone() else { return None };
        Some(self.facts.synthetic_member(of, &name, Namespaces::TYPE))
    }

    pub(super) fn qualified_name(&mut self, name: &TSQualifiedName, spaces: Namespaces) -> ExprId {
        let of = self.type_name(&name.left, if spaces == Namespaces::VALUE { spaces } else { NAMESPACES });
        if name.right.name == "prototype" {
            return ExprId::UNKNOWN;
        }
        self.facts.member(of, &name.right.name, at(name.right.span), spaces)
    }

    pub(super) fn applied(&mut self, of: ExprId, arguments: Option<&TSTypeParameterInstantiation>) -> ExprId {
        let Some(arguments) = arguments else { return of };
        let arguments = arguments.params.iter().map(|argument| self.type_of(argument)).collect();
        if of == ExprId::UNKNOWN { of } else { self.facts.synthetic(Node::Apply { of, arguments }) }
    }

    pub(super) fn type_parameters(&mut self, owner: DefId, parameters: Option<&TSTypeParameterDeclaration>) {
        for parameter in parameters.iter().flat_map(|parameters| &parameters.params) {
            let def = self.declare(type_parameter(&parameter.name));
            let lowered = self.facts.synthetic(Node::Def(def));
            self.facts[owner].detail_mut().type_parameters.push(lowered);
            parameter.constraint.iter().chain(&parameter.default).for_each(|bound| self.visit_ts_type(bound));
        }
    }

    fn signature(&mut self, callable: &Callable) -> DefId {
        let def = self.facts.define(Def::new("", DefKind::Function, at(callable.parameters.span)));
        self.callable(def, callable, This::Unknown, |_| {});
        def
    }

    pub(super) fn index_signature(&mut self, body: ScopeId, signature: &TSIndexSignature) {
        if !matches!(signature.parameter.type_annotation.type_annotation, TSType::TSNumberKeyword(_)) {
            self.facts.doubt(body, Doubt::DYNAMIC);
        }
        self.visit_ts_index_signature(signature);
    }

    fn signatures(&mut self, owner: DefId, body: ScopeId, signatures: &[TSSignature]) {
        for signature in signatures {
            self.item_start = signature.span().start;
            let (type_parameters, parameters, returns) = match signature {
                TSSignature::TSIndexSignature(index) => {
                    self.index_signature(body, index);
                    continue;
                }
                TSSignature::TSPropertySignature(property) => {
                    let def = self.member_def(body, &property.key, property.span);
                    self.facts[def].declared = self.annotation(property.type_annotation.as_deref());
                    continue;
                }
                TSSignature::TSMethodSignature(it) => (&it.type_parameters, &it.params, &it.return_type),
                TSSignature::TSCallSignatureDeclaration(it) => (&it.type_parameters, &it.params, &it.return_type),
                TSSignature::TSConstructSignatureDeclaration(it) => (&it.type_parameters, &it.params, &it.return_type),
            };
            let (type_parameters, returns) = (type_parameters.as_deref(), returns.as_deref());
            let callable = Callable { type_parameters, this: None, parameters, returns };
            if let TSSignature::TSMethodSignature(method) = signature {
                let def = self.member_def(body, &method.key, method.span);
                if method.kind != TSMethodSignatureKind::Method {
                    self.flag(def, Flags::PROPERTY);
                }
                self.callable(def, &Callable { this: method.this_param.as_deref(), ..callable }, This::Unknown, |_| {});
            } else {
                self.signature(&callable);
                let function = self.facts.builtin("FunctionPrototype");
                self.facts[owner].detail_mut().bases.push(function);
            }
        }
    }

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
        let is_partial = self.is_augmenting
            || (!self.is_esm && (self.facts.scope != ScopeId::FILE || is_standard_type(&interface.id.name)));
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
            if !interface.extends.is_empty() {
                self.facts.note(note::OPENS, &interface.id.name);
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
            it.facts[def].value = Some(it.type_of(&alias.type_annotation));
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
        self.facts.note(note::DECLARES, &module.id.value);
        let Some(block) = &module.body else { return };
        let (outer, first) = (self.facts.scope, self.facts.defs.len());
        let scope = self.facts.add_scope(ScopeKind::Module, Some(outer));
        // It sees the exports of the module that it adds to.
        self.facts.doubt(scope, Doubt::UNREAD);
        self.augment(scope, block);
        let added = self.facts.defs[first..].iter().filter(|def| self.facts[def.scope].kind == ScopeKind::Module);
        let added: Vec<_> = added.map(|def| def.name.clone()).collect();
        self.facts.dynamic_members.extend(added);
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

fn type_parameter(name: &BindingIdentifier) -> Def {
    Def { spaces: Namespaces::TYPE, ..Def::new(&name.name, DefKind::TypeParameter, at(name.span)) }
}
