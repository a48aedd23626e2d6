//! TypeScript's types.

use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;

use super::expressions::ELEMENT;
use super::functions::Callable;
use super::{CALL, CONSTRUCT};
use super::{Extractor, This, at};
use crate::lang::facts::{
    Def, DefId, DefKind, Doubt, ExprId, Flags, Name, Namespaces, Node, ScopeId, Span, TypeOperator,
};

/// Left of the dot in a type, no variable or alias is in reach. The definitions that are live in every space.
const NAMESPACES: Namespaces = Namespaces::MACRO;

impl Extractor {
    pub(super) fn annotation(&mut self, annotation: Option<&TSTypeAnnotation>) -> Option<ExprId> {
        annotation.map(|annotation| self.type_of(&annotation.type_annotation))
    }

    pub(super) fn type_of(&mut self, annotation: &TSType) -> ExprId {
        match annotation {
            TSType::TSStringKeyword(_) => self.builtin("String"),
            TSType::TSNumberKeyword(_) => self.builtin("Number"),
            TSType::TSBooleanKeyword(_) => self.builtin("Boolean"),
            TSType::TSLiteralType(literal) => match &literal.literal {
                TSLiteral::StringLiteral(text) => self.literal_type("String", vec![text.value.as_str().into()]),
                TSLiteral::NumericLiteral(number) => self.literal_type("Number", vec![number.value.to_string().into()]),
                TSLiteral::BooleanLiteral(truth) => self.literal_type("Boolean", vec![truth.as_str().into()]),
                _ => ExprId::UNKNOWN,
            },
            TSType::TSNeverKeyword(_) => self.facts.synthetic(Node::Nothing),
            TSType::TSThisType(_) => self.facts.synthetic(Node::SelfType),
            TSType::TSTypeReference(reference) => {
                let of = self.type_name(&reference.type_name, Namespaces::TYPE);
                self.applied(of, reference.type_arguments.as_deref())
            }
            TSType::TSArrayType(array) => {
                let arguments = [self.type_of(&array.element_type)].into();
                let of = self.builtin("Array");
                self.facts.synthetic(Node::Apply { of, arguments })
            }
            TSType::TSTupleType(tuple) => {
                let items: Vec<_> = tuple.element_types.iter().map(|item| self.tuple_item(item)).collect();
                match items.into_iter().collect::<Option<Box<[_]>>>().filter(|items| !items.is_empty()) {
                    Some(items) => self.facts.synthetic(Node::Tuple(items)),
                    None => self.builtin("Array"),
                }
            }
            TSType::TSTypeOperatorType(operator) if operator.operator == TSTypeOperatorOperator::Readonly => {
                self.type_of(&operator.type_annotation)
            }
            TSType::TSTypeOperatorType(operator) if operator.operator == TSTypeOperatorOperator::Keyof => {
                self.derived(TypeOperator::Keys, &[&operator.type_annotation])
            }
            TSType::TSIndexedAccessType(access) => {
                self.derived(TypeOperator::Indexed, &[&access.object_type, &access.index_type])
            }
            TSType::TSUnionType(union) => self.any_of(&union.types),
            TSType::TSIntersectionType(intersection) => self.all_of(&intersection.types),
            TSType::TSConditionalType(conditional) => self.conditional_type(conditional),
            TSType::TSMappedType(mapped) => self.mapped_type(mapped),
            TSType::TSImportType(import) => {
                let module = self.module(&import.source.value, import.source.span);
                let named =
                    import.qualifier.as_ref().map(|qualifier| self.imported_name(module, qualifier, Namespaces::TYPE));
                self.applied(named.unwrap_or_default(), import.type_arguments.as_deref())
            }
            TSType::TSParenthesizedType(inner) => self.type_of(&inner.type_annotation),
            TSType::TSTypeLiteral(literal) if !literal.members.is_empty() => self.type_literal(literal),
            TSType::TSFunctionType(function) => {
                let def = self.signature(&Callable {
                    type_parameters: function.type_parameters.as_deref(),
                    this: function.this_param.as_deref(),
                    parameters: &function.params,
                    returns: Some(&function.return_type),
                    body: None,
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
                body: None,
            })),
            TSType::TSInferType(infer) => {
                let scope = self.inferring.unwrap_or(self.facts.scope);
                self.declare_in(scope, type_parameter(&infer.type_parameter.name));
                walk::walk_ts_type(self, annotation);
            }
            _ => walk::walk_ts_type(self, annotation),
        }
    }

    /// None for the rest of a tuple.
    fn tuple_item(&mut self, item: &TSTupleElement) -> Option<ExprId> {
        match item {
            TSTupleElement::TSRestType(rest) => {
                self.type_of(&rest.type_annotation);
                None
            }
            TSTupleElement::TSOptionalType(optional) => Some(self.type_of(&optional.type_annotation)),
            TSTupleElement::TSNamedTupleMember(named) => self.tuple_item(&named.element_type),
            _ => Some(self.type_of(item.to_ts_type())),
        }
    }

    fn literal_type(&mut self, class: &'static str, spellings: Vec<Name>) -> ExprId {
        let of = self.literal(class);
        let constant = self.facts.synthetic(Node::Constant { of, spellings: spellings.into() });
        self.facts.wrap(constant, Node::TypeOf)
    }

    fn derived(&mut self, operator: TypeOperator, operands: &[&TSType]) -> ExprId {
        let operands: Box<[_]> = operands.iter().map(|operand| self.type_of(operand)).collect();
        if operands.contains(&ExprId::UNKNOWN) {
            ExprId::UNKNOWN
        } else {
            self.facts.synthetic(Node::Derived { operator, operands })
        }
    }

    fn any_of(&mut self, types: &[TSType]) -> ExprId {
        let (mut parts, mut strings) = (Vec::new(), Vec::new());
        for part in types {
            match part {
                TSType::TSNullKeyword(_) | TSType::TSUndefinedKeyword(_) => {}
                TSType::TSLiteralType(it) if let TSLiteral::StringLiteral(text) = &it.literal => {
                    strings.push(text.value.as_str().into())
                }
                _ => parts.push(self.type_of(part)),
            }
        }
        if !strings.is_empty() {
            parts.push(self.literal_type("String", strings));
        }
        self.facts.union(parts)
    }

    fn all_of(&mut self, types: &[TSType]) -> ExprId {
        let adds = |part: &&TSType| !matches!(part, TSType::TSTypeLiteral(literal) if literal.members.is_empty());
        let parts = types.iter().filter(adds).map(|part| self.type_of(part)).collect();
        self.intersection(parts)
    }

    fn intersection(&mut self, parts: Box<[ExprId]>) -> ExprId {
        if parts.contains(&ExprId::UNKNOWN) { ExprId::UNKNOWN } else { self.facts.synthetic(Node::Intersection(parts)) }
    }

    /// Whichever branch holds, a member that neither has is absent.
    fn conditional_type(&mut self, conditional: &TSConditionalType) -> ExprId {
        self.in_block(|it| {
            it.type_of(&conditional.check_type);
            let outer = it.inferring.replace(it.facts.scope);
            it.type_of(&conditional.extends_type);
            it.inferring = outer;
            let branches = [it.type_of(&conditional.true_type), it.type_of(&conditional.false_type)];
            it.intersection(branches.into())
        })
    }

    /// Only `{ [K in keyof T]: T[K] }` is followed, which has the members of `T`.
    fn mapped_type(&mut self, mapped: &TSMappedType) -> ExprId {
        self.in_block(|it| {
            it.declare(type_parameter(&mapped.key));
            let keys = it.type_of(&mapped.constraint);
            mapped.name_type.iter().for_each(|renamed| it.visit_ts_type(renamed));
            let value = mapped.type_annotation.as_ref().map(|value| it.type_of(value)).unwrap_or_default();
            let operands = |id: ExprId, wanted| match &it.facts[id].node {
                Node::Derived { operator, operands } if *operator == wanted => operands.to_vec(),
                _ => Vec::new(),
            };
            let name =
                |id: ExprId| if let Node::Name { name, .. } = &it.facts[id].node { Some(name.as_str()) } else { None };
            match (&operands(keys, TypeOperator::Keys)[..], &operands(value, TypeOperator::Indexed)[..]) {
                (&[whole], &[same, key])
                    if mapped.name_type.is_none()
                        && name(whole).is_some()
                        && name(whole) == name(same)
                        && name(key) == Some(&mapped.key.name) =>
                {
                    whole
                }
                _ => ExprId::UNKNOWN,
            }
        })
    }

    /// `{ value: T }` is a generic class of its own, which is given the `T` of the declaration around it.
    fn type_literal(&mut self, literal: &TSTypeLiteral) -> ExprId {
        let first = self.facts.exprs.len();
        let (def, body) = self.anonymous_class(literal.span);
        self.signatures(def, body, &literal.members);
        let mut outer: Vec<DefId> = Vec::new();
        for expr in self.facts.exprs.since(first) {
            if let Node::Name { name, scope, .. } = &expr.node {
                outer.extend(
                    self.lookup(name, *scope)
                        .iter()
                        .filter(|it| **it < def && self.facts[**it].kind == DefKind::TypeParameter),
                );
            }
        }
        outer.sort();
        outer.dedup();
        let parameters: Vec<ExprId> =
            outer.into_iter().map(|parameter| self.facts.synthetic(Node::Def(parameter))).collect();
        if !parameters.is_empty() {
            self.facts[def].detail_mut().type_parameters.clone_from(&parameters);
        }
        let class = self.facts.synthetic(Node::Def(def));
        self.facts.apply(class, parameters)
    }

    fn imported_name(&mut self, module: ExprId, name: &TSImportTypeQualifier, spaces: Namespaces) -> ExprId {
        match name {
            TSImportTypeQualifier::Identifier(name) => self.facts.synthetic_member(module, &name.name, spaces),
            TSImportTypeQualifier::QualifiedName(name) => {
                let of = self.imported_name(module, &name.left, NAMESPACES);
                self.facts.synthetic_member(of, &name.right.name, spaces)
            }
        }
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
        let arguments = self.type_arguments(arguments);
        self.facts.apply(of, arguments)
    }

    pub(super) fn type_arguments(&mut self, arguments: Option<&TSTypeParameterInstantiation>) -> Vec<ExprId> {
        arguments.iter().flat_map(|arguments| &arguments.params).map(|argument| self.type_of(argument)).collect()
    }

    pub(super) fn type_parameters(&mut self, owner: DefId, parameters: Option<&TSTypeParameterDeclaration>) {
        for parameter in parameters.iter().flat_map(|parameters| &parameters.params) {
            let def = self.declare(type_parameter(&parameter.name));
            let lowered = self.facts.synthetic(Node::Def(def));
            self.facts[owner].detail_mut().type_parameters.push(lowered);
            self.facts[def].declared = parameter.constraint.as_ref().map(|bound| self.type_of(bound));
            self.facts[def].value = parameter.default.as_ref().map(|default| self.type_of(default));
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
        self.type_of(&signature.parameter.type_annotation.type_annotation);
        let declared =
            self.annotation(Some(&signature.type_annotation)).filter(|declared| *declared != ExprId::UNKNOWN);
        if declared.is_some() {
            self.facts.define_in(body, Def { declared, ..Def::new(ELEMENT, DefKind::Variable, Span::default()) });
        }
    }

    pub(super) fn signatures(&mut self, owner: DefId, body: ScopeId, signatures: &[TSSignature]) {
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
            let callable = Callable { type_parameters, this: None, parameters, returns, body: None };
            if let TSSignature::TSMethodSignature(method) = signature {
                let def = self.member_def(body, &method.key, method.span);
                if method.kind != TSMethodSignatureKind::Method {
                    self.flag(def, Flags::PROPERTY);
                }
                self.callable(def, &Callable { this: method.this_param.as_deref(), ..callable }, This::Unknown, |_| {});
            } else {
                let name =
                    if matches!(signature, TSSignature::TSCallSignatureDeclaration(_)) { CALL } else { CONSTRUCT };
                let def = self.facts.define_in(body, Def::new(name, DefKind::Function, Span::default()));
                self.callable(def, &callable, This::Unknown, |_| {});
                let function = self.builtin("FunctionPrototype");
                self.facts[owner].detail_mut().bases.push(function);
            }
        }
    }
}

fn type_parameter(name: &BindingIdentifier) -> Def {
    Def { spaces: Namespaces::TYPE, ..Def::new(&name.name, DefKind::TypeParameter, at(name.span)) }
}
