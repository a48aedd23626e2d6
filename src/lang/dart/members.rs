//! Lowers Dart's functions, variables and constructors, in a class or outside.

use super::CONSTRUCTORS;
use super::declarations::Lowering;
use crate::lang::CONSTRUCTOR;
use crate::lang::builder_typed::ELEMENT;
use crate::lang::facts::{
    Def, DefId, DefKind, ExprId, Flags, Namespaces, Node, Parameter, Passing, ScopeId, ScopeKind,
};
use crate::syntax::cst::Syntax;

impl Lowering {
    pub fn member(&mut self, node: Syntax) {
        let node = if node.is("member_declaration") { node.last() } else { node };
        let head = node.child("method_signature").present().unwrap_or(node);
        let first = self.out.defs.len();
        let outer = self.tests.enter(node.span());
        match head.children().find(|child| child.kind().ends_with("_signature")) {
            Some(signature) if self.is_constructor(signature) => self.constructor(node, head, signature),
            Some(signature) => self.function(node, signature),
            None if node.is("enum_entry") => {
                let entry = self.define(node, node.field("name"), DefKind::Variable, Namespaces::VALUE);
                self.out[entry].declared = Some(self.out.wrap(self.this, Node::TypeOf));
                self.expression(node.child("arguments"));
            }
            None => self.variables(node),
        }
        self.tests.leave(outer);
        let is_static = head.has("static") || node.is("enum_entry");
        let home = self.out.scope;
        for id in (first..self.out.defs.len())
            .map(|index| DefId(index as u32))
            .filter(|id| self.out[*id].scope == home && !self.out[*id].name.is_empty())
            .collect::<Vec<_>>()
        {
            match self.extension.clone() {
                _ if is_static => self.out[id].flags |= Flags::STATIC,
                Some((target, generics)) => self.make_extension(id, target, generics),
                None => {}
            }
        }
    }

    /// To the grammar, a method with no return type is one too: `invoke(intent) { ... }`.
    fn is_constructor(&self, signature: Syntax) -> bool {
        let is_method = signature.is("constructor_signature")
            && signature.first().is("identifier")
            && !signature.has("new")
            && self.class_name() != Some(signature.first().text());
        signature.kind().contains("constructor") && !is_method
    }

    fn class_name(&self) -> Option<&str> {
        self.out[self.out.scope].owner.map(|class| &*self.out[class].name)
    }

    /// Moves a member out to its library, which exports it.
    fn make_extension(&mut self, member: DefId, target: ExprId, generics: Vec<ExprId>) {
        let def = &mut self.out[member];
        if def.kind == DefKind::Variable {
            (def.kind, def.flags, def.detail_mut().returns) =
                (DefKind::Function, def.flags | Flags::PROPERTY, def.declared.take());
        }
        (def.scope, def.spaces, def.detail_mut().receiver) = (ScopeId::FILE, Namespaces::EXTENSION, Some(target));
        // Its own come first, since a call may spell those out.
        def.detail_mut().type_parameters.extend(generics);
        // Inside the extension, its bare name means it and no import.
        let (name, span) = (def.name.clone(), def.span);
        let alias = self.out.import(&name, span, ExprId::UNKNOWN);
        self.out[alias].spaces = Namespaces::VALUE | Namespaces::FUNCTION;
    }

    fn variables(&mut self, node: Syntax) {
        let declared = node.child("type").present().map(|written| self.type_of(written));
        let expected = declared.map(|declared| self.out.instance(declared)).unwrap_or_default();
        for item in node.children().filter(|child| child.kind().ends_with("_list")).flat_map(Syntax::children) {
            let variable =
                self.define(node, item.field("name").present().unwrap_or(item), DefKind::Variable, Namespaces::VALUE);
            self.out.enter(ScopeKind::Block);
            let is_needed = !self.is_library || declared.is_none();
            let value = is_needed.then(|| self.expecting(item.field("value"), expected));
            self.out.leave();
            (self.out[variable].declared, self.out[variable].value) = (declared, value);
        }
    }

    pub fn function(&mut self, node: Syntax, signature: Syntax) {
        let is_property = signature.is("getter_signature") || signature.is("setter_signature");
        let (kind, spaces) = if is_property {
            (DefKind::Variable, Namespaces::VALUE)
        } else {
            (DefKind::Function, Namespaces::FUNCTION)
        };
        let function = self.define(node, signature.field("name"), kind, spaces);
        if signature.field("operator").text() == "[]" {
            self.out[function].name = ELEMENT.into();
        }
        self.out.enter_body(ScopeKind::Function, function);
        self.type_parameters(function, signature);
        let (returns, list) = (self.type_of(signature.field("return_type")), signature.child("formal_parameter_list"));
        let parameters = self.parameters(list, ExprId::UNKNOWN);
        let def = &mut self.out[function];
        match is_property {
            true => def.declared = Some(parameters.first().map_or(returns, |given| given.declared.unwrap_or_default())),
            false => {
                (def.detail_mut().parameters, def.detail_mut().returns) =
                    ((!list.has_error()).then_some(parameters), Some(returns))
            }
        }
        self.body(node);
        self.out.leave();
    }

    fn body(&mut self, node: Syntax) {
        if !self.is_library {
            self.expression(node.child("function_body"));
        }
    }

    fn constructor(&mut self, node: Syntax, head: Syntax, signature: Syntax) {
        let names: Vec<Syntax> = signature.fields("name").filter(|part| part.is("identifier")).collect();
        // `Cart.empty()`, or without the class, `factory empty()` and `new empty()`.
        let is_named = names.len() > 1 || names.first().is_some_and(|name| Some(name.text()) != self.class_name());
        let name = names.last().copied().unwrap_or(signature);
        let constructor =
            self.define(node, name, DefKind::Function, if is_named { CONSTRUCTORS } else { Namespaces::FUNCTION });
        if !is_named {
            self.out[constructor].name = CONSTRUCTOR.into();
        }
        self.out[constructor].flags |= Flags::CONSTRUCTOR;
        self.out.enter_body(ScopeKind::Function, constructor);
        let list = signature.child("formal_parameter_list");
        let (parameters, returns) = (self.parameters(list, ExprId::UNKNOWN), self.out.wrap(self.this, Node::TypeOf));
        let detail = self.out[constructor].detail_mut();
        (detail.parameters, detail.returns) =
            ((list.exists() && !list.has_error()).then_some(parameters), Some(returns));
        self.type_of(signature.field("target"));
        for entry in head
            .child("initializers")
            .children()
            .chain([head.child("redirection")])
            .filter(|_| !self.is_library)
            .collect::<Vec<_>>()
        {
            let field = entry.child("field_initializer");
            self.out.member_at(self.this, field.field("name"), Namespaces::VALUE);
            [field.field("value"), entry.child("arguments"), entry.child("assertion")]
                .into_iter()
                .for_each(|part| _ = self.expression(part));
        }
        self.body(node);
        self.out.leave();
    }

    /// Defines each here. One with no type has it from `expected`, a value like the function.
    pub fn parameters(&mut self, list: Syntax, expected: ExprId) -> Vec<Parameter> {
        let optional = list.child("optional_formal_parameters");
        let mut parameters = Vec::new();
        for node in list.children().chain(optional.children()).filter(|node| node.is("formal_parameter")) {
            let inner = node.children().find(|it| it.kind().ends_with("_formal_parameter")).unwrap_or(node);
            let name = inner.field("name").present().unwrap_or(inner.child("identifier"));
            let is_named = node.parent() == optional && optional.has("{");
            let written = inner.child("type").present().map(|written| self.type_of(written));
            let declared = match inner.child("formal_parameter_list").present() {
                Some(_) if inner.has("type_parameters") => Some(ExprId::UNKNOWN),
                Some(own) => Some(self.function_type(written.unwrap_or_default(), own)),
                None if inner.is("field_formal_parameter") && written.is_none() => {
                    let field = self.out.member_at(self.this, name, Namespaces::VALUE);
                    Some(self.out.wrap(field, Node::TypeOf))
                }
                None => written,
            };
            let value = match declared {
                Some(declared) => self.out.instance(declared),
                None if is_named => ExprId::UNKNOWN,
                None => self.out.parameter_of(expected, parameters.len()),
            };
            self.out.define(Def {
                spaces: Namespaces::VALUE,
                value: Some(value),
                ..Def::new(name.text(), DefKind::Parameter, name)
            });
            // The grammar may take `required` for a type.
            let is_required = node.preceding().next().is_some_and(|before| before.is("required"))
                || node.text().starts_with("required ");
            // `{this._size}` is passed as `size`.
            let label = if is_named { name.text().trim_start_matches('_') } else { name.text() };
            let passing = if is_named { Passing::Keyword } else { Passing::Position };
            parameters.push(Parameter {
                declared,
                ..Parameter::new(label, passing, node.parent() == optional && !is_required)
            });
        }
        optional
            .fields("default_value")
            .filter(|_| !self.is_library)
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|value| _ = self.expression(value));
        parameters
    }
}
