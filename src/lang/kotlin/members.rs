//! Lowers Kotlin's functions, properties and constructors.

use super::declarations::{Lowering, has_modifier, identifier};
use super::types::is_type;
use crate::lang::CONSTRUCTOR;
use crate::lang::builder_typed::with_rest_by_name;
use crate::lang::facts::{Def, DefId, DefKind, ExprId, Flags, Namespaces, Node, Parameter, Passing, ScopeKind, Span};
use crate::syntax::cst::Syntax;

/// The type that stands before `part` in a declaration, and the one after it.
fn types_around<'t>(node: Syntax<'t>, part: Syntax<'t>) -> [Option<Syntax<'t>>; 2] {
    let types = || node.children().filter(|child| is_type(*child));
    [types().find(|it| it.span().end <= part.span().start), types().find(|it| it.span().start >= part.span().end)]
}

impl Lowering {
    pub fn function(&mut self, node: Syntax) {
        let function = self.define(node, node.field("name"), DefKind::Function, Namespaces::FUNCTION);
        self.out.enter_body(ScopeKind::Function, function);
        self.signature_and_body(function, node);
        self.out.leave();
    }

    /// Call it in the function's scope.
    pub fn signature_and_body(&mut self, function: DefId, node: Syntax) {
        let (outer, receivers) = (self.tests.enter(node.span()), self.receivers.len());
        self.type_parameters(function, node);
        let (list, body) = (node.child("function_value_parameters"), node.child("function_body"));
        let [receiver, returns] = types_around(node, list);
        self.extend(function, receiver);
        // A parameter hides a member of the receiver.
        self.out.enter(ScopeKind::Block);
        let parameters = self.parameters(list);
        let declared = returns.map(|written| self.type_of(written));
        self.call_of(ExprId::UNKNOWN, node.child("constructor_delegation_call"));
        let result = self.expression(body.last().present().unwrap_or(node.child("block")));
        let returns = declared.unwrap_or_else(|| self.out.wrap(result, Node::TypeOf));
        let detail = self.out[function].detail_mut();
        (detail.parameters, detail.returns) = ((!list.has_error()).then_some(parameters), Some(returns));
        self.out.leave();
        self.receivers.truncate(receivers);
        self.tests.leave(outer);
    }

    /// Makes `def` an extension, if a type stands before its name.
    fn extend(&mut self, def: DefId, receiver: Option<Syntax>) {
        let Some(written) = receiver else { return };
        let declared = self.type_of(written);
        (self.out[def].spaces, self.out[def].detail_mut().receiver) = (Namespaces::EXTENSION, Some(declared));
        let (this, scope) = (self.out.instance(declared), self.out.scope);
        self.out[scope].receiver = Some(this);
        self.receivers.push((self.out[def].name.clone(), this));
    }

    pub fn constructor(&mut self, node: Syntax) {
        let constructor = self.define(node, node.child("constructor"), DefKind::Function, Namespaces::FUNCTION);
        self.out[constructor].name = CONSTRUCTOR.into();
        self.out[constructor].flags |= Flags::CONSTRUCTOR;
        self.out.enter_body(ScopeKind::Function, constructor);
        self.signature_and_body(constructor, node);
        self.out.leave();
    }

    /// Defines its properties here.
    pub fn primary_constructor(&mut self, class: Syntax) -> Option<Vec<Parameter>> {
        let list = class.child("primary_constructor").child("class_parameters").present()?;
        let mut parameters = Vec::new();
        for node in list.children().filter(|node| node.is("class_parameter")) {
            let is_rest = has_modifier(node, "vararg");
            let value = self.in_initializer(|this| {
                let (parameter, value) = this.parameter(node, is_rest, node.has("=").then(|| node.last()));
                parameters.push(parameter);
                value
            });
            if node.has("val") || node.has("var") {
                let property = self.define(node, node.child("identifier"), DefKind::Variable, Namespaces::VALUE);
                self.out[property].value = Some(value);
            }
        }
        Some(with_rest_by_name(parameters))
    }

    fn parameters(&mut self, list: Syntax) -> Vec<Parameter> {
        let tokens: Vec<Syntax> = list.tokens().filter(|token| !token.kind().ends_with("comment")).collect();
        let mut parameters = Vec::new();
        for (index, node) in tokens.iter().enumerate().filter(|(_, node)| node.is("parameter")) {
            let is_rest =
                tokens[..index].last().is_some_and(|before| before.children().any(|it| it.text() == "vararg"));
            let default = tokens.get(index + 2).filter(|_| tokens[index + 1].is("=")).copied();
            parameters.push(self.parameter(*node, is_rest, default).0);
        }
        with_rest_by_name(parameters)
    }

    /// Defines it here, and gives its value too.
    fn parameter(&mut self, node: Syntax, is_rest: bool, default: Option<Syntax>) -> (Parameter, ExprId) {
        let name = node.child("identifier");
        let declared = node.children().find(|child| is_type(*child)).map(|it| self.type_of(it)).unwrap_or_default();
        let held = if is_rest {
            let array = self.out.builtin(crate::lang::java::ARRAY);
            self.out.apply(array, vec![declared])
        } else {
            declared
        };
        let value = self.out.instance(held);
        default.inspect(|written| _ = self.expecting(*written, value));
        self.out.define(Def {
            spaces: Namespaces::VALUE,
            value: Some(value),
            ..Def::new(identifier(name), DefKind::Parameter, name)
        });
        let passing = if is_rest { Passing::Rest } else { Passing::PositionOrKeyword };
        (
            Parameter {
                declared: Some(declared),
                ..Parameter::new(identifier(name), passing, is_rest || default.is_some())
            },
            value,
        )
    }

    pub fn property(&mut self, node: Syntax) {
        let variable = node.child("variable_declaration");
        let written = node
            .tokens()
            .skip_while(|token| !token.is("="))
            .find(|it| it.is_named() && !it.kind().ends_with("comment"));
        let is_local = self.out[self.out.scope].kind != ScopeKind::Class && self.out.is_in_function(self.out.scope);
        if !variable.exists() {
            let whole = written.map(|it| self.expression(it)).unwrap_or_default();
            return self.bind(node.child("multi_variable_declaration"), whole, node.span().end);
        }
        let property = self.define(node, variable.child("identifier"), DefKind::Variable, Namespaces::VALUE);
        let [receiver, _] = types_around(node, variable);
        let (home, receivers) = (self.out.scope, self.receivers.len());
        if receiver.is_some() {
            self.out.enter(ScopeKind::Function);
            self.type_parameters(property, node);
            self.extend(property, receiver);
        }
        let declared = self.declared_type(variable);
        let expected = declared.map(|declared| self.out.instance(declared)).unwrap_or_default();
        let delegate = node.child("property_delegate").last();
        let mut value = self.in_initializer(|this| match written {
            Some(written) => this.expecting(written, expected),
            None => this.expression(delegate),
        });
        if delegate.exists() {
            let is_lazy =
                delegate.descendants().find(|it| it.is("identifier")).is_some_and(|first| first.text() == "lazy");
            value =
                if is_lazy { self.out.synthetic_member(value, "value", Namespaces::VALUE) } else { ExprId::UNKNOWN };
        }
        for accessor in node.children().filter(|it| it.is("getter") || it.is("setter")) {
            let result = self.accessor(accessor, if declared.is_some() { expected } else { value });
            value = if accessor.is("getter") && written.is_none() { result } else { value };
        }
        self.out.scope = home;
        self.receivers.truncate(receivers);
        let returns = receiver.map(|_| declared.unwrap_or_else(|| self.out.wrap(value, Node::TypeOf)));
        let def = &mut self.out[property];
        match returns {
            Some(_) => {
                (def.kind, def.flags, def.detail_mut().returns) =
                    (DefKind::Function, def.flags | Flags::PROPERTY, returns)
            }
            None => (def.declared, def.value) = (declared, Some(value)),
        }
        def.visible_from = if is_local { node.span().end } else { 0 };
    }

    fn accessor(&mut self, node: Syntax, value: ExprId) -> ExprId {
        let outer = self.tests.enter(node.span());
        self.out.enter(ScopeKind::Function);
        self.out.local_named("field", Span::default(), value, 0);
        self.out.local(node.child("identifier"), value, 0);
        let result = self.expression(node.child("function_body").last());
        self.out.leave();
        self.tests.leave(outer);
        result
    }

    /// What follows the colon of `size: Int`.
    pub fn declared_type(&mut self, variable: Syntax) -> Option<ExprId> {
        variable.children().find(|child| is_type(*child)).map(|written| self.type_of(written))
    }

    /// `item`, `item: Item` or `(key, value)`.
    pub fn bind(&mut self, node: Syntax, value: ExprId, visible_from: u32) {
        if node.is("multi_variable_declaration") {
            for (number, part) in (1..).zip(node.children()) {
                let component = self.out.synthetic_call(value, &format!("component{number}"));
                self.bind(part, component, visible_from);
            }
        } else {
            let value = self.declared_type(node).map_or(value, |declared| self.out.instance(declared));
            let name = node.child("identifier");
            self.out.local_named(identifier(name), name.span(), value, visible_from);
        }
    }
}
