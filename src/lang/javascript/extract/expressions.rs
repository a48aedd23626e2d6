//! What expressions refer to, and the values that guard can follow.

use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;

use super::literals::Expectation;
use super::{Extractor, This, at};
use crate::lang::facts::{Def, DefKind, ExprId, Marks, Name, Namespaces, Node, ScopeId};

/// The member of the bundled collections that indexing and `for of` give.
pub const ELEMENT: &str = "__element";

impl Extractor {
    pub(super) fn value(&mut self, expression: &Expression) -> ExprId {
        match expression {
            Expression::Identifier(identifier) => {
                let id = self.identifier(identifier);
                self.narrowed(id, expression)
            }
            Expression::ThisExpression(this) => {
                let id = self.this_value(this.span);
                self.narrowed(id, expression)
            }
            Expression::BinaryExpression(test) if self.type_test(test) => ExprId::UNKNOWN,
            Expression::Super(_) => match self.this {
                This::Instance(class) => {
                    let class = self.facts.synthetic(Node::Def(class));
                    self.facts.synthetic(Node::Super(class))
                }
                _ => ExprId::UNKNOWN,
            },
            Expression::StringLiteral(_) => self.literal("String"),
            Expression::NumericLiteral(_) => self.literal("Number"),
            Expression::BooleanLiteral(_) => self.literal("Boolean"),
            Expression::RegExpLiteral(_) => self.literal("RegExp"),
            Expression::TemplateLiteral(template) => {
                self.visit_expressions(&template.expressions);
                self.literal("String")
            }
            Expression::ArrayExpression(array) => self.array(array, Expectation::NONE),
            Expression::ObjectExpression(object) => self.object(object, Expectation::NONE),
            Expression::FunctionExpression(_)
            | Expression::ArrowFunctionExpression(_)
            | Expression::ClassExpression(_) => {
                let (scope, span) = (self.facts.scope, at(expression.span()));
                let def = self.facts.define_in(scope, Def::new("", DefKind::Variable, span));
                self.fill(def, expression, This::Unknown);
                self.facts.synthetic(Node::Def(def))
            }
            Expression::CallExpression(call) => self.call(call),
            Expression::NewExpression(new) => self.construct(new),
            Expression::ChainExpression(chain) => match &chain.expression {
                ChainElement::CallExpression(call) => self.call(call),
                ChainElement::TSNonNullExpression(inner) => self.value(&inner.expression),
                element => {
                    let id = element.as_member_expression().map_or(ExprId::UNKNOWN, |member| self.member(member));
                    self.narrowed(id, expression)
                }
            },
            Expression::AssignmentExpression(assignment) => self.assignment(assignment),
            Expression::AwaitExpression(awaited) => {
                let inner = self.value(&awaited.argument);
                self.facts.wrap(inner, Node::Await)
            }
            Expression::ImportExpression(import) => {
                if let Some(specifier) = literal_text(&import.source) {
                    self.module(specifier, import.source.span());
                }
                walk::walk_import_expression(self, import);
                ExprId::UNKNOWN
            }
            Expression::ConditionalExpression(conditional) => self.conditional(conditional, Expectation::NONE),
            // Bundlers list their exports for Node in code that never runs: `0 && (module.exports = { twice })`.
            Expression::LogicalExpression(logical) if logical.operator.is_and() && logical.left.is_number_0() => {
                ExprId::UNKNOWN
            }
            Expression::LogicalExpression(logical) => {
                self.test(&logical.left);
                let mut parts = Vec::from_iter(self.unless_empty(&logical.left, Expectation::NONE));
                if !logical.operator.is_coalesce() {
                    self.assume(&logical.left, logical.operator.is_and(), at(logical.right.span()));
                }
                parts.extend(self.unless_empty(&logical.right, Expectation::NONE));
                if logical.operator.is_and() { ExprId::UNKNOWN } else { self.facts.union(parts) }
            }
            Expression::TSAsExpression(cast) => self.cast(&cast.expression, &cast.type_annotation),
            Expression::TSTypeAssertion(cast) => self.cast(&cast.expression, &cast.type_annotation),
            Expression::TSSatisfiesExpression(checked) => {
                let declared = self.type_of(&checked.type_annotation);
                self.declared_value(&checked.expression, Some(declared))
            }
            Expression::TSNonNullExpression(inner) => self.value(&inner.expression),
            _ => {
                if let Some(member) = expression.as_member_expression() {
                    let id = self.member(member);
                    return self.narrowed(id, expression);
                }
                self.notice_probe(expression);
                walk::walk_expression(self, expression);
                ExprId::UNKNOWN
            }
        }
    }

    /// Lowers an expression whose value nothing follows. Tables of data then leave no facts.
    pub(super) fn unused_value(&mut self, expression: &Expression) {
        match expression {
            _ if expression.is_literal() => {}
            Expression::ArrayExpression(array) if array.elements.iter().all(|element| element.is_expression()) => {
                array.elements.iter().for_each(|element| self.unused_value(element.to_expression()));
            }
            _ => drop(self.value(expression)),
        }
    }

    fn unless_empty(&mut self, expression: &Expression, expected: Expectation) -> Option<ExprId> {
        (!expression.is_null_or_undefined()).then(|| self.expected_value(expression, expected))
    }

    pub(super) fn conditional(&mut self, conditional: &ConditionalExpression, expected: Expectation) -> ExprId {
        self.test(&conditional.test);
        self.value(&conditional.test);
        let mut parts = Vec::new();
        for (branch, is_true) in [(&conditional.consequent, true), (&conditional.alternate, false)] {
            self.assume(&conditional.test, is_true, at(branch.span()));
            parts.extend(self.unless_empty(branch, expected));
        }
        self.facts.union(parts)
    }

    fn cast(&mut self, expression: &Expression, annotation: &TSType) -> ExprId {
        let value = self.value(expression);
        if annotation.is_const_type_reference() {
            return value;
        }
        let declared = self.type_of(annotation);
        self.facts.wrap(declared, Node::Instance)
    }

    pub(super) fn identifier(&mut self, identifier: &IdentifierReference) -> ExprId {
        let name = identifier.name.as_str();
        match name {
            "undefined" | "arguments" => return ExprId::UNKNOWN,
            "exports" | "module" => self.exports_escape(name),
            _ => {}
        }
        let id = self.facts.name(name, at(identifier.span), Namespaces::VALUE);
        // Svelte reads a store as `$name`, and its runes begin so too.
        if self.is_svelte && name.starts_with('$') { self.facts.mark(id, Marks::QUIET) } else { id }
    }

    fn this_value(&mut self, span: oxc_span::Span) -> ExprId {
        match self.this {
            This::Unknown => ExprId::UNKNOWN,
            This::Instance(class) => {
                let class = self.facts.synthetic(Node::Def(class));
                self.facts.add(Node::This(class), at(span))
            }
            This::Declared(class) if class == ExprId::UNKNOWN => class,
            This::Declared(class) => self.facts.add(Node::This(class), at(span)),
            This::Class(class) => self.facts.synthetic(Node::Def(class)),
        }
    }

    /// Plain JavaScript may read any member and get `undefined`, so there only the members of a module, and of what
    /// has a documented type, are judged.
    pub(super) fn read_member(&mut self, of: ExprId, name: &str, span: oxc_span::Span) -> ExprId {
        let (is_module, is_documented) = match &self.facts[of].node {
            _ if self.is_typed => return self.facts.member(of, name, at(span), Namespaces::VALUE),
            Node::Name { name, scope, .. } => {
                let is_declared = || self.lookup(name, *scope).iter().any(|def| self.facts[*def].declared.is_some());
                (self.modules.contains(name), !self.documented.is_empty() && is_declared())
            }
            node => (matches!(node, Node::Module(_)), false),
        };
        let id = self.facts.member(of, name, at(span), Namespaces::VALUE);
        if is_module { id } else { self.facts.mark(id, if is_documented { Marks::DOCUMENTED } else { Marks::QUIET }) }
    }

    fn member(&mut self, member: &MemberExpression) -> ExprId {
        let Some((name, span)) = member_name(member) else {
            let of = self.value(member.object());
            let MemberExpression::ComputedMemberExpression(computed) = member else { return ExprId::UNKNOWN };
            self.unused_value(&computed.expression);
            return match &computed.expression {
                _ if !self.is_typed => ExprId::UNKNOWN,
                Expression::NumericLiteral(index) => self.facts.item(of, index.value as usize),
                Expression::StringLiteral(_) => ExprId::UNKNOWN,
                _ => self.facts.synthetic_member(of, ELEMENT, Namespaces::VALUE),
            };
        };
        if name == "prototype" {
            self.escape(member.object());
        }
        let of = self.receiver(member.object(), &name);
        match name.as_str() {
            "prototype" | "constructor" | "__proto__" => ExprId::UNKNOWN,
            _ => self.read_member(of, &name, span),
        }
    }

    /// The object of a member that is named, which lets nothing escape.
    pub(super) fn receiver(&mut self, object: &Expression, member: &str) -> ExprId {
        if self.is_exports(object) || (object.is_specific_id("module") && member != "exports") {
            return ExprId::UNKNOWN;
        }
        match prototype_owner(object) {
            Some(class) => {
                self.value(class);
                ExprId::UNKNOWN
            }
            None => self.value(object),
        }
    }

    fn assignment(&mut self, assignment: &AssignmentExpression) -> ExprId {
        let Some(member) = assignment.left.as_member_expression() else {
            let variable =
                assignment.left.get_identifier_name().map_or(&[][..], |name| self.lookup(name, self.facts.scope));
            let declared = variable.first().and_then(|def| self.facts[*def].declared);
            let value = self.declared_value(&assignment.right, declared);
            self.visit_assignment_target(&assignment.left);
            return if assignment.operator.is_assign() { value } else { ExprId::UNKNOWN };
        };
        if !assignment.operator.is_assign() {
            self.value(&assignment.right);
            self.assign_member(member, ExprId::UNKNOWN);
        } else if !self.assign_export(member, &assignment.right) && !self.assign_prototype(member, &assignment.right) {
            let value = self.held_value(&assignment.right);
            // A field that starts as `null` gets its kind from its other assignments.
            if assignment.right.is_null_or_undefined() && matches!(member.object(), Expression::ThisExpression(_)) {
                member_name(member).iter().for_each(|(name, _)| self.facts.note_dynamic_member(name));
            } else {
                self.assign_member(member, value);
            }
        }
        ExprId::UNKNOWN
    }

    /// The value of a field or property. In plain JavaScript a constant there is often a placeholder.
    pub(super) fn held_value(&mut self, expression: &Expression) -> ExprId {
        if !self.is_typed && expression.is_literal() { ExprId::UNKNOWN } else { self.value(expression) }
    }

    pub(super) fn assign_name(&mut self, identifier: &IdentifierReference) {
        self.identifier(identifier);
        self.tests.forget(&identifier.name);
        self.reassigned.extend((!self.is_typed).then(|| identifier.name.as_str().into()));
        self.assigned.push((identifier.name.as_str().into(), self.facts.scope, at(identifier.span)));
    }

    /// The name of a property, after lowering what a computed one refers to.
    pub(super) fn key(&mut self, key: &PropertyKey) -> Option<Name> {
        match key {
            PropertyKey::PrivateIdentifier(private) => Some(format!("#{}", private.name).into()),
            _ => key.static_name().map(Name::from).or_else(|| {
                self.value(key.as_expression()?);
                None
            }),
        }
    }

    /// Defines `def` as the function or class that `value` spells out, if it is one.
    pub(super) fn named_value(&mut self, scope: ScopeId, def: Def, value: &Expression) -> bool {
        let is_definition = value.is_function() || matches!(value, Expression::ClassExpression(_));
        if is_definition {
            let def = self.declare_in(scope, def);
            self.fill(def, value, This::Unknown);
        }
        is_definition
    }
}

/// The name after the dot.
pub fn member_name(member: &MemberExpression) -> Option<(Name, oxc_span::Span)> {
    match member {
        MemberExpression::StaticMemberExpression(member) => {
            Some((member.property.name.as_str().into(), member.property.span))
        }
        MemberExpression::PrivateFieldExpression(member) => {
            Some((format!("#{}", member.field.name).into(), member.field.span))
        }
        MemberExpression::ComputedMemberExpression(_) => None,
    }
}

/// `Shape` in `Shape.prototype`.
pub fn prototype_owner<'e, 'a>(expression: &'e Expression<'a>) -> Option<&'e Expression<'a>> {
    let member = expression.as_member_expression()?;
    (member.static_property_name() == Some("prototype")).then(|| member.object())
}

pub fn literal_text<'e>(expression: &'e Expression) -> Option<&'e str> {
    match expression {
        Expression::StringLiteral(text) => Some(&text.value),
        Expression::TemplateLiteral(template) => template.single_quasi().map(|text| text.as_str()),
        _ => None,
    }
}

/// `a.b.c`, as `Builder::path_of` gives it.
pub fn path_of(expression: &Expression) -> Option<String> {
    let member = match expression {
        Expression::Identifier(identifier) => return Some(identifier.name.to_string()),
        Expression::ThisExpression(_) => return Some("this".into()),
        Expression::TSNonNullExpression(inner) => return path_of(&inner.expression),
        Expression::AssignmentExpression(assignment) => return assignment.left.get_identifier_name().map(String::from),
        Expression::ChainExpression(chain) => chain.expression.as_member_expression()?,
        _ => expression.as_member_expression()?,
    };
    let (name, _) = member_name(member)?;
    Some(path_of(member.object())? + "." + &name)
}
