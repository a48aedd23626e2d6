//! Lowers the members of C#'s types.

use super::declarations::{Lowering, has_modifier, identifier};
use crate::lang::CONSTRUCTOR;
use crate::lang::builder_typed::{ELEMENT, with_rest_by_name};
use crate::lang::facts::{Def, DefId, DefKind, ExprId, Flags, Marks, Namespaces, Parameter, Passing, ScopeKind, Span};
use crate::syntax::cst::Syntax;

impl Lowering {
    pub fn member(&mut self, node: Syntax) {
        match node.kind() {
            "class_declaration"
            | "struct_declaration"
            | "interface_declaration"
            | "enum_declaration"
            | "record_declaration"
            | "union_declaration" => self.class(node),
            "delegate_declaration" => self.delegate(node),
            "method_declaration" => {
                let method = self.method(node);
                if has_modifier(node.field("parameters").first(), "this") {
                    let mut detail = self.out[method].detail().clone();
                    let first = detail.parameters.as_mut().map(|parameters| parameters.remove(0));
                    detail.receiver = Some(first.and_then(|first| first.declared).unwrap_or_default());
                    self.extension(method, Def { detail: Some(Box::new(detail)), ..self.out[method].clone() });
                }
            }
            "constructor_declaration"
            | "destructor_declaration"
            | "operator_declaration"
            | "conversion_operator_declaration"
            | "indexer_declaration" => _ = self.method(node),
            "property_declaration" | "event_declaration" => _ = self.property(node),
            "field_declaration" | "event_field_declaration" => {
                self.attributes(node);
                let list = node.child("variable_declaration");
                let declared = self.type_of(list.field("type"));
                for declarator in list.children().filter(|it| it.is("variable_declarator")) {
                    let field = self.define(node, declarator.field("name"), DefKind::Variable, Namespaces::VALUE);
                    // A `fixed` buffer is a pointer.
                    self.out[field].declared =
                        Some(if declarator.has("bracketed_argument_list") { ExprId::UNKNOWN } else { declared });
                    self.in_block(|this| this.initializer(declarator, declared));
                }
            }
            "enum_member_declaration" => {
                let constant = self.define(node, node.field("name"), DefKind::Variable, Namespaces::VALUE);
                self.out[constant].declared = self.classes.last().copied();
                self.out[constant].flags |= Flags::STATIC | Flags::EXPORTED;
                self.expression(node.field("value"));
            }
            "extension_declaration" => self.extension_block(node),
            _ => {}
        }
    }

    /// What an initialiser or an attribute declares is no member.
    fn in_block(&mut self, lower: impl FnOnce(&mut Self) -> ExprId) {
        self.out.enter(ScopeKind::Block);
        lower(self);
        self.out.leave();
    }

    /// Defines a member again in its namespace, where a `using` brings it into reach.
    fn extension(&mut self, member: DefId, def: Def) {
        self.out[member].flags |= Flags::ENTRY_POINT;
        let span = Span { end: def.span.start, ..def.span };
        let flags = (def.flags | Flags::ENTRY_POINT).without(Flags::PRIVATE);
        self.out.define_in(self.home, Def { spaces: Namespaces::EXTENSION, span, flags, body: None, ..def });
    }

    /// `extension<T>(List<T> items) { public bool IsEmpty => items.Count == 0; }`
    fn extension_block(&mut self, node: Syntax) {
        let class = self.out.scope;
        let holder = self.out.define(Def::new("", DefKind::Function, Span::default()));
        self.out.enter(ScopeKind::Function);
        self.type_parameters(holder, node);
        let written = node.child("receiver_parameter");
        let receiver = self.type_of(written.field("type"));
        let value = self.out.instance(receiver);
        self.out.local(written.field("name"), value, 0);
        for member in node.child("extension_body").children() {
            let is_property = member.is("property_declaration");
            let id = if is_property { self.property(member) } else { self.method(member) };
            let mut def = self.out[id].clone();
            if is_property {
                (def.kind, def.flags, def.detail_mut().returns) =
                    (DefKind::Function, def.flags | Flags::PROPERTY, def.declared.take());
            }
            def.detail_mut().receiver = Some(receiver);
            def.detail_mut().type_parameters.extend(&self.out[holder].detail().type_parameters);
            self.extension(id, def);
            // It is a static method of the class too, with one more parameter.
            (self.out[id].scope, self.out[id].flags) = (class, self.out[id].flags | Flags::CONDITIONAL);
        }
        self.out.leave();
    }

    pub fn method(&mut self, node: Syntax) -> DefId {
        let method = self.define(node, node.field("name"), DefKind::Function, Namespaces::FUNCTION);
        match node.kind() {
            "constructor_declaration" if !has_modifier(node, "static") => {
                self.out[method].name = CONSTRUCTOR.into();
                self.out[method].flags |= Flags::CONSTRUCTOR;
            }
            "indexer_declaration" if !node.has("explicit_interface_specifier") => {
                self.out[method].name = ELEMENT.into()
            }
            "constructor_declaration" | "destructor_declaration" => self.out[method].name = Default::default(),
            _ => {}
        }
        self.attributes(node);
        self.out.enter_body(ScopeKind::Function, method);
        self.type_parameters(method, node);
        let returns = self.type_of(node.field("returns").present().unwrap_or(node.field("type")));
        let list = node.field("parameters");
        let parameters = self.parameters(list);
        let is_sure = !list.has_error() && !list.text().contains("__arglist") && !self.has_branches(list);
        let detail = self.out[method].detail_mut();
        detail.parameters = is_sure.then_some(parameters);
        detail.returns = Some(returns);
        self.expression(node.child("constructor_initializer"));
        self.expression(node.field("body"));
        self.accessors(node, returns);
        self.out.leave();
        method
    }

    fn property(&mut self, node: Syntax) -> DefId {
        let property = self.define(node, node.field("name"), DefKind::Variable, Namespaces::VALUE);
        self.attributes(node);
        let declared = self.type_of(node.field("type"));
        self.out[property].declared = Some(declared);
        self.out.enter(ScopeKind::Function);
        // A member of that name may be meant too, in code for an older C#.
        self.out.local_named("field", Span::default(), ExprId::UNKNOWN, 0);
        self.accessors(node, declared);
        self.out.leave();
        property
    }

    fn accessors(&mut self, node: Syntax, declared: ExprId) {
        self.expression(node.field("value"));
        for accessor in node.field("accessors").children() {
            self.out.enter(ScopeKind::Block);
            if accessor.field("name").text() != "get" {
                let value = self.out.instance(declared);
                self.out.local_named("value", Span::default(), value, 0);
            }
            self.expression(accessor.field("body"));
            self.out.leave();
        }
    }

    /// Defines each here.
    pub fn parameters(&mut self, list: Syntax) -> Vec<Parameter> {
        let mut parameters = Vec::new();
        // `params int[] rest` has no node of its own.
        for node in list.children().filter(|it| it.is("parameter")).chain(list.has("params").then_some(list)) {
            let (name, declared) = (node.field("name"), self.type_of(node.field("type")));
            let def = Def::new(identifier(name), DefKind::Parameter, name);
            self.out.define(Def { spaces: Namespaces::VALUE, declared: Some(declared), ..def });
            if node == list {
                parameters.push(Parameter::rest(identifier(name)));
                continue;
            }
            self.initializer(node, declared);
            let is_optional =
                node.has("=") || node.children().any(|it| it.is("attribute_list") && it.text().contains("Optional"));
            let parameter = Parameter::new(identifier(name), Passing::PositionOrKeyword, is_optional);
            parameters.push(Parameter { declared: Some(declared), ..parameter });
        }
        with_rest_by_name(parameters)
    }

    pub fn type_parameters(&mut self, owner: DefId, node: Syntax) {
        let names = node.child("type_parameter_list").children().map(|parameter| parameter.field("name"));
        self.out[owner].detail_mut().type_parameters =
            names.map(|name| self.out.type_parameter(identifier(name), name).1).collect();
        for clause in node.children().filter(|it| it.is("type_parameter_constraints_clause")) {
            for written in clause.children().filter_map(|constraint| constraint.field("type").present()) {
                let bound = self.type_of(written);
                if let Some(parameter) = self.out.type_parameter_named(identifier(clause.first())) {
                    self.out.add_bound(parameter, bound);
                }
            }
        }
    }

    /// `[Cached]` may mean `CachedAttribute`, and its arguments may name the members of what it is on.
    pub fn attributes(&mut self, node: Syntax) {
        let marks = std::mem::replace(&mut self.out.marks, Marks::QUIET);
        for attribute in node.children().filter(|it| it.is("attribute_list")).flat_map(Syntax::children) {
            let name = attribute.field("name");
            self.out.name(&format!("{}Attribute", name.text()), name, Namespaces::TYPE);
            for argument in attribute.child("attribute_argument_list").children() {
                self.in_block(|this| this.expression(argument.last()));
            }
        }
        self.out.marks = marks;
    }
}
