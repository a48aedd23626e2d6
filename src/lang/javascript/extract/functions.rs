//! Functions: their parameters, their bodies and what they give back.

use oxc_ast::ast::*;
use oxc_ast_visit::Visit;

use super::statements::Binding;
use super::{Extractor, This, at};
use crate::lang::facts::{Def, DefId, DefKind, ExprId, Flags, Namespaces, Node, Parameter, Passing, ScopeKind};

/// What functions, arrows, methods and function types have in common.
pub struct Callable<'n, 'a> {
    pub type_parameters: Option<&'n TSTypeParameterDeclaration<'a>>,
    pub this: Option<&'n TSThisParameter<'a>>,
    pub parameters: &'n FormalParameters<'a>,
    pub returns: Option<&'n TSTypeAnnotation<'a>>,
}

impl Extractor {
    pub(super) fn function_declaration(&mut self, function: &Function) -> DefId {
        let (name, span) = function.id.as_ref().map_or(("", function.span), |id| (id.name.as_str(), id.span));
        let def =
            Def { spaces: Namespaces::VALUE, extent: at(function.span), ..Def::new(name, DefKind::Function, at(span)) };
        // Outside strict mode, a function in a block is in reach after the block too.
        let scope = if self.is_esm || self.is_typed { self.facts.scope } else { self.hoisting_scope() };
        let def = self.declare_in(scope, def);
        self.function_or_constructor(def, function, This::Unknown);
        def
    }

    /// Makes `def` the function or class that an expression spells out.
    pub(super) fn fill(&mut self, def: DefId, value: &Expression, this: This) {
        match value {
            Expression::FunctionExpression(function) => {
                self.with_own_name(function.id.as_ref(), |it| it.function_or_constructor(def, function, this));
            }
            Expression::ClassExpression(class) => self.with_own_name(class.id.as_ref(), |it| it.class(def, class)),
            Expression::ArrowFunctionExpression(arrow) => {
                let callable = Callable {
                    type_parameters: arrow.type_parameters.as_deref(),
                    this: None,
                    parameters: &arrow.params,
                    returns: arrow.return_type.as_deref(),
                };
                let returned = self.callable(def, &callable, self.this, |it| match &arrow.body {
                    ArrowFunctionBody::FunctionBody(body) => it.visit_statements(&body.statements),
                    body => body.as_expression().into_iter().for_each(|expression| it.give_back(expression)),
                });
                self.infer_return(def, returned, arrow.r#async, false);
            }
            _ => {}
        }
    }

    /// A named function or class expression sees its own name.
    fn with_own_name(&mut self, name: Option<&BindingIdentifier>, lower: impl FnOnce(&mut Self)) {
        let Some(name) = name else { return lower(self) };
        self.in_block(|it| {
            it.declare(Def::new(&name.name, DefKind::Parameter, at(name.span)));
            lower(it);
        });
    }

    fn function_or_constructor(&mut self, def: DefId, function: &Function, this: This) {
        if self.is_typed || !self.constructors.contains(&self.facts[def].name) {
            return self.function(def, function, this);
        }
        let body = self.members_of(def);
        let span = self.facts[def].span;
        let constructor = Def { extent: at(function.span), ..Def::new("constructor", DefKind::Function, span) };
        let constructor = self.facts.define_in(body, Def { flags: Flags::CONSTRUCTOR, ..constructor });
        self.function(constructor, function, This::Instance(def));
    }

    pub(super) fn function(&mut self, def: DefId, function: &Function, this: This) {
        let callable = Callable {
            type_parameters: function.type_parameters.as_deref(),
            this: function.this_param.as_deref(),
            parameters: &function.params,
            returns: function.return_type.as_deref(),
        };
        let returned = self.callable(def, &callable, this, |it| {
            function.body.iter().for_each(|body| it.visit_statements(&body.statements));
        });
        if self.facts[def].flags.has(Flags::CONSTRUCTOR) {
            let returns_other = returned.iter().any(|&value| match &self.facts[value].node {
                Node::This(_) => false,
                Node::Call { callee, .. } => !matches!(this, This::Instance(class)
                    if self.facts[*callee].name() == Some(&self.facts[class].name)),
                _ => true,
            });
            if returns_other && !self.is_typed {
                self.open(this);
            }
        } else if !function.generator {
            self.infer_return(def, returned, function.r#async, true);
        }
    }

    /// Gives the values that the body returns.
    pub(super) fn callable(
        &mut self,
        def: DefId,
        callable: &Callable,
        this: This,
        body: impl FnOnce(&mut Self),
    ) -> Vec<ExprId> {
        self.facts[def].kind = DefKind::Function;
        self.document(def);
        let (outer_scope, first_expr) = (self.facts.scope, self.facts.exprs.len());
        let outer_this = std::mem::replace(&mut self.this, this);
        let outer_frame = std::mem::take(&mut self.frame);
        self.facts.enter_body(ScopeKind::Function, def);
        self.type_parameters(def, callable.type_parameters);
        if let Some(this) = callable.this {
            self.this = This::Declared(self.annotation(this.type_annotation.as_deref()).unwrap_or_default());
        }
        let parameters = self.parameters(def, callable.parameters);
        let returns = self.annotation(callable.returns);
        let detail = self.facts[def].detail_mut();
        (detail.parameters, detail.returns) = (Some(parameters), returns);
        body(self);
        let frame = std::mem::replace(&mut self.frame, outer_frame);
        self.mark_narrowed(&frame.narrowed, first_expr);
        (self.this, self.facts.scope) = (outer_this, outer_scope);
        frame.returned
    }

    fn parameters(&mut self, function: DefId, parameters: &FormalParameters) -> Vec<Parameter> {
        let scope = self.facts.scope;
        let named = |pattern: &BindingPattern| pattern.get_identifier_name().map_or("_", |name| name.as_str()).into();
        let mut lowered = Vec::new();
        for parameter in &parameters.items {
            self.visit_decorators(&parameter.decorators);
            let annotation = parameter.type_annotation.as_deref();
            let declared = self.annotation(annotation);
            parameter.initializer.iter().for_each(|default| self.unused_value(default));
            let binding = Binding { scope, kind: DefKind::Parameter, extent: parameter.span };
            self.bind(&parameter.pattern, binding, declared, ExprId::UNKNOWN);
            if let Some(name) = parameter.pattern.get_binding_identifier().filter(|_| parameter.has_modifier()) {
                let field = Def { declared, ..Def::new(&name.name, DefKind::Variable, at(name.span)) };
                let class = self.facts[function].scope;
                self.facts.define_in(class, field);
            }
            let optional = !self.is_typed
                || parameter.optional
                || parameter.initializer.is_some()
                || annotation.is_some_and(|annotation| self.may_be_void(&annotation.type_annotation));
            lowered.push(Parameter { name: named(&parameter.pattern), passing: Passing::Position, optional });
        }
        if let Some(rest) = &parameters.rest {
            let declared = self.annotation(rest.type_annotation.as_deref());
            let binding = Binding { scope, kind: DefKind::Parameter, extent: rest.span };
            self.bind(&rest.rest.argument, binding, declared, ExprId::UNKNOWN);
            lowered.push(Parameter { name: named(&rest.rest.argument), passing: Passing::Rest, optional: true });
        } else if !self.is_typed {
            lowered.push(Parameter { name: "arguments".into(), passing: Passing::Rest, optional: true });
        }
        lowered
    }

    /// An argument of type `void` may be left out.
    fn may_be_void(&self, annotation: &TSType) -> bool {
        match annotation {
            TSType::TSVoidKeyword(_) | TSType::TSConditionalType(_) | TSType::TSIndexedAccessType(_) => true,
            TSType::TSUnionType(union) => union.types.iter().any(|part| self.may_be_void(part)),
            TSType::TSTypeReference(reference) => match &reference.type_name {
                TSTypeName::IdentifierReference(name) => {
                    let is_open = |&def: &DefId| match self.facts[def].kind {
                        DefKind::Alias => self.facts[def].value == Some(ExprId::UNKNOWN),
                        kind => kind == DefKind::TypeParameter,
                    };
                    self.lookup(&name.name, self.facts.scope).iter().any(is_open)
                }
                _ => false,
            },
            _ => false,
        }
    }

    pub(super) fn give_back(&mut self, expression: &Expression) {
        if expression.is_null_or_undefined() {
            return;
        }
        let value = self.value(expression);
        let is_plain = matches!(
            expression,
            Expression::NewExpression(_) | Expression::ObjectExpression(_) | Expression::ThisExpression(_)
        );
        self.frame.returned.push(if is_plain || self.is_typed { value } else { ExprId::UNKNOWN });
    }

    fn infer_return(&mut self, def: DefId, returned: Vec<ExprId>, is_async: bool, has_own_this: bool) {
        if self.facts[def].detail().returns.is_some() {
            return;
        }
        let mut returns = match returned[..] {
            [only] if has_own_this && matches!(self.facts[only].node, Node::This(_)) => {
                self.facts.synthetic(Node::SelfType)
            }
            _ => {
                let value = self.facts.union(returned);
                let value = if is_async { self.facts.wrap(value, Node::Await) } else { value };
                self.facts.wrap(value, Node::TypeOf)
            }
        };
        if is_async {
            let of = self.facts.synthetic(Node::Builtin("Promise".into()));
            returns = self.facts.synthetic(Node::Apply { of, arguments: [returns].into() });
        }
        self.facts[def].detail_mut().returns = (returns != ExprId::UNKNOWN).then_some(returns);
    }
}
