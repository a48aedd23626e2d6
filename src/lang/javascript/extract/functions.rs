//! Functions: their parameters, their bodies and what they give back.

use oxc_ast::ast::*;
use oxc_ast_visit::Visit;

use super::expressions::ELEMENT;
use super::guards::may_guard;
use super::literals::{Expectation, takes_from_context};
use super::statements::Binding;
use super::{Extractor, This, at};
use crate::lang::facts::{
    Def, DefId, DefKind, ExprId, Flags, KeyUse, Namespaces, Node, Parameter, Passing, ScopeKind, Span, Traits,
};
use crate::lang::traits::FunctionTraits;

/// What functions, arrows, methods and function types have in common.
pub struct Callable<'n, 'a> {
    pub type_parameters: Option<&'n TSTypeParameterDeclaration<'a>>,
    pub this: Option<&'n TSThisParameter<'a>>,
    pub parameters: &'n FormalParameters<'a>,
    pub returns: Option<&'n TSTypeAnnotation<'a>>,
    /// None for a signature.
    pub body: Option<Body>,
}

#[derive(Clone, Copy)]
pub struct Body {
    pub end: u32,
    pub is_async: bool,
    pub is_generator: bool,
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
                    body: Some(Body { end: arrow.span.end, is_async: arrow.r#async, is_generator: false }),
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
            body: function.body.as_ref().map(|body| Body {
                end: body.span.end,
                is_async: function.r#async,
                is_generator: function.generator,
            }),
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
        let (outer_scope, expected) = (self.facts.scope, std::mem::take(&mut self.expected_function));
        let written = at(callable.parameters.span);
        let outer_function =
            self.tests.enter(Span { end: callable.body.map_or(written.end, |body| body.end), ..written });
        let outer_this = std::mem::replace(&mut self.this, this);
        let outer_frame = std::mem::take(&mut self.frame);
        self.facts.enter_body(ScopeKind::Function, def);
        self.type_parameters(def, callable.type_parameters);
        if let Some(this) = callable.this {
            self.this = This::Declared(self.annotation(this.type_annotation.as_deref()).unwrap_or_default());
        }
        let parameters = Some(self.parameters(def, callable, expected));
        let (returns, guards) = match callable.returns.map(|returns| &returns.type_annotation) {
            Some(TSType::TSTypePredicate(guard)) => {
                (Some(ExprId::UNKNOWN), self.annotation(guard.type_annotation.as_deref()))
            }
            _ => (self.annotation(callable.returns).or_else(|| self.documented_result(def, callable.body)), None),
        };
        if let Some((declared, body)) = returns.zip(callable.body).filter(|(_, body)| !body.is_generator) {
            let result = self.facts.instance(declared);
            self.frame.expected_result = if body.is_async { self.facts.wrap(result, Node::Await) } else { result };
        }
        body(self);
        let frame = std::mem::replace(&mut self.frame, outer_frame);
        let is_inferred_guard = frame.may_guard && callable.returns.is_none();
        let guards = guards.or(is_inferred_guard.then_some(ExprId::UNKNOWN));
        let mut written = parameters.iter().flatten().zip(&callable.parameters.items);
        let has_vague_count = written.any(|(lowered, it)| lowered.optional && !it.optional && it.initializer.is_none());
        let detail = self.facts[def].detail_mut();
        (detail.parameters, detail.returns, detail.guards) = (parameters, returns, guards);
        self.facts[def].traits = Traits::Function(FunctionTraits {
            is_overload: callable.body.is_none(),
            has_vague_count,
            ..FunctionTraits::default()
        });
        self.tests.leave(outer_function);
        (self.this, self.facts.scope) = (outer_this, outer_scope);
        frame.returned
    }

    fn parameters(&mut self, function: DefId, callable: &Callable, expected: ExprId) -> Vec<Parameter> {
        let (scope, parameters) = (self.facts.scope, callable.parameters);
        // Nothing is judged in a library, so its signatures need no variables.
        let binds = callable.body.is_some() || !self.is_library;
        let mut lowered = Vec::new();
        for (index, parameter) in parameters.items.iter().enumerate() {
            self.visit_decorators(&parameter.decorators);
            let annotation = parameter.type_annotation.as_deref();
            let name: &str = parameter.pattern.get_identifier_name().map_or("_", |name| name.as_str());
            let declared = self.annotation(annotation).or_else(|| self.documented_parameter(function, name));
            parameter.initializer.iter().for_each(|default| self.unused_value(default));
            let binding = Binding { scope, kind: DefKind::Parameter, extent: parameter.span };
            if binds {
                let is_given = declared.is_none() && parameter.initializer.is_none();
                let given = self.facts.parameter_of(if is_given { expected } else { ExprId::UNKNOWN }, index);
                self.bind(&parameter.pattern, binding, declared, given);
            }
            if let Some(name) = parameter.pattern.get_binding_identifier().filter(|_| parameter.has_modifier()) {
                let field = Def { declared, ..Def::new(&name.name, DefKind::Variable, at(name.span)) };
                let class = self.facts[function].scope;
                self.facts.define_in(class, field);
            }
            let optional = !self.is_typed
                || parameter.optional
                || parameter.initializer.is_some()
                || annotation.is_some_and(|annotation| self.may_be_void(&annotation.type_annotation));
            lowered.push(Parameter { declared, ..Parameter::new(name, Passing::Position, optional) });
        }
        if let Some(rest) = &parameters.rest {
            let declared = self.annotation(rest.type_annotation.as_deref());
            let binding = Binding { scope, kind: DefKind::Parameter, extent: rest.span };
            if binds {
                self.bind(&rest.rest.argument, binding, declared, ExprId::UNKNOWN);
            }
            let name = rest.rest.argument.get_identifier_name().map_or("_", |name| name.as_str());
            lowered.push(Parameter { declared: declared.map(|all| self.element_type(all)), ..Parameter::rest(name) });
        } else if !self.is_typed {
            lowered.push(Parameter::rest("arguments"));
        }
        lowered
    }

    fn element_type(&mut self, collection: ExprId) -> ExprId {
        let collection = self.facts.instance(collection);
        let element = self.facts.synthetic_member(collection, ELEMENT, Namespaces::VALUE);
        self.facts.wrap(element, Node::TypeOf)
    }

    /// An argument of type `void` may be left out.
    fn may_be_void(&self, annotation: &TSType) -> bool {
        match annotation {
            TSType::TSVoidKeyword(_) | TSType::TSConditionalType(_) | TSType::TSIndexedAccessType(_) => true,
            TSType::TSUnionType(union) => union.types.iter().any(|part| self.may_be_void(part)),
            TSType::TSTypeReference(reference) => match &reference.type_name {
                TSTypeName::IdentifierReference(name) => {
                    let is_open = |&def: &DefId| match self.facts[def].kind {
                        DefKind::Alias => self.facts[def].value.is_some_and(|value| {
                            matches!(
                                self.facts[value].node,
                                Node::Unknown | Node::Derived { .. } | Node::Intersection(_)
                            )
                        }),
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
        self.frame.may_guard |= may_guard(expression);
        let of = if takes_from_context(expression) { self.frame.expected_result } else { ExprId::UNKNOWN };
        let value = self.expected_value(expression, Expectation { of, usage: KeyUse::Written });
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
