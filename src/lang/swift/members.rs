//! Lowers Swift's functions, properties and cases.

use super::declarations::{Lowering, has_modifier, identifier, is_type, type_in};
use crate::lang::CONSTRUCTOR;
use crate::lang::builder_typed::ELEMENT;
use crate::lang::facts::{Def, DefKind, ExprId, Flags, Namespaces, Node, Parameter, Passing, ScopeKind, Span};
use crate::syntax::cst::Syntax;

/// The parts of each variable that one `let` or `var` declares, from its pattern on.
fn variables(node: Syntax<'_>) -> Vec<Vec<Syntax<'_>>> {
    let parts: Vec<Syntax> = node.children().skip_while(|part| !part.is("pattern")).collect();
    parts.chunk_by(|_, next| !next.is("pattern")).map(Vec::from).collect()
}

impl Lowering {
    pub fn function(&mut self, node: Syntax) {
        let name = node
            .tokens()
            .find(|it| it.is("simple_identifier") || it.is("init") || it.is("subscript"))
            .unwrap_or(node.child(""));
        let function = self.define(node, name, DefKind::Function, Namespaces::FUNCTION);
        match node.kind() {
            "init_declaration" => {
                (self.out[function].name, self.out[function].flags) =
                    (CONSTRUCTOR.into(), self.out[function].flags | Flags::CONSTRUCTOR)
            }
            "subscript_declaration" => self.out[function].name = ELEMENT.into(),
            _ => {}
        }
        self.out.enter_body(ScopeKind::Function, function);
        self.type_parameters(function, node);
        let tokens: Vec<Syntax> = node.children().collect();
        let mut parameters = Some(Vec::new());
        for (index, written) in tokens.iter().enumerate().filter(|(_, it)| it.is("parameter")) {
            let default = tokens
                .get(index + 1)
                .filter(|next| next.role() == "default_value")
                .inspect(|it| _ = self.expression(**it));
            let names: Vec<Syntax> = written.children().filter(|it| it.is("simple_identifier")).collect();
            let (Some(label), Some(name)) = (names.first(), names.last()) else { continue };
            let (declared, is_rest) = (self.type_of(type_in(*written)), written.text().ends_with("..."));
            let def = Def::new(identifier(*name), DefKind::Parameter, *name);
            self.out.define(Def {
                spaces: Namespaces::VALUE,
                declared: Some(if is_rest { ExprId::UNKNOWN } else { declared }),
                ..def
            });
            let parameter = match label.text() {
                "_" => Parameter::new(identifier(*name), Passing::Position, default.is_some()),
                _ => Parameter::new(identifier(*label), Passing::Keyword, default.is_some()),
            };
            // In `sum(of: 1, 2, 3)` only the first has the label.
            parameters = parameters.filter(|_| !is_rest && !written.has_error());
            parameters.iter_mut().for_each(|all| all.push(Parameter { declared: Some(declared), ..parameter.clone() }));
        }
        let returns = self.type_of(type_in(node));
        let has_error = node.children().any(|part| part.is("ERROR"));
        let detail = self.out[function].detail_mut();
        (detail.parameters, detail.returns) = (parameters.filter(|_| !has_error), Some(returns));
        self.expression(node.field("body"));
        self.accessors(node.child("computed_property"), returns);
        self.out.leave();
    }

    pub fn properties(&mut self, node: Syntax) {
        let is_local = self.out.scope != self.top && self.out[self.out.scope].kind != ScopeKind::Class;
        for parts in variables(node) {
            let part = |kind: &str| parts.iter().copied().find(|it| it.is(kind));
            let declared = part("type_annotation").map(|annotation| self.type_of(type_in(annotation)));
            let expected = declared.map(|declared| self.out.instance(declared));
            let written = parts.iter().find(|it| it.role() == "value");
            let value = written.map(|it| self.expecting(*it, expected.unwrap_or_default())).unwrap_or_default();
            // `cart?.owner`, `try? load()` and `found as? Cart` are optional.
            let may_be_nil = written.is_some_and(|it| it.text().contains('?') || it.text().ends_with(']'));
            let value = if may_be_nil { self.out.wrap(value, Node::Optional) } else { value };
            let names: Vec<Syntax> = parts[0].descendants().filter(|it| it.is("simple_identifier")).collect();
            for name in &names {
                let variable = self.define(node, *name, DefKind::Variable, Namespaces::VALUE);
                let def = &mut self.out[variable];
                // A wrapper may turn what it is given into another type.
                let is_plain = names.len() == 1 && (declared.is_some() || !node.child("modifiers").has("attribute"));
                (def.declared, def.value) = if is_plain { (declared, Some(value)) } else { (None, None) };
                def.visible_from = if is_local { written.map_or(parts[0].span().end, |it| it.span().end) } else { 0 };
            }
            for block in part("computed_property").into_iter().chain(part("willset_didset_block")) {
                self.accessors(block, declared.unwrap_or_default());
            }
        }
    }

    fn accessors(&mut self, block: Syntax, declared: ExprId) {
        for accessor in block.children() {
            self.out.enter(ScopeKind::Function);
            let value = self.out.instance(declared);
            for name in ["newValue", "oldValue"] {
                self.out.local_named(name, Span::default(), value, 0);
            }
            self.out.local(
                accessor
                    .child("simple_identifier")
                    .present()
                    .filter(|_| !accessor.is("statements"))
                    .unwrap_or(accessor.child("")),
                value,
                0,
            );
            self.expression(if accessor.is("statements") { accessor } else { accessor.child("statements") });
            self.out.leave();
        }
    }

    pub fn cases(&mut self, node: Syntax) {
        let own = self.classes.last().copied().unwrap_or_default();
        let parts: Vec<Syntax> = node.children().collect();
        for (index, name) in
            parts.iter().enumerate().filter(|(_, it)| it.is("simple_identifier") && it.role() == "name")
        {
            let payload = parts.get(index + 1).filter(|next| next.is("enum_type_parameters"));
            payload
                .iter()
                .flat_map(|list| list.children())
                .filter(|it| is_type(*it))
                .for_each(|written| _ = self.type_of(written));
            let case = self.define(
                node,
                *name,
                if payload.is_some() { DefKind::Function } else { DefKind::Variable },
                Namespaces::VALUE,
            );
            let def = &mut self.out[case];
            def.flags |= Flags::STATIC | Flags::ENTRY_POINT;
            if payload.is_some() { def.detail_mut().returns = Some(own) } else { def.declared = Some(own) }
        }
    }

    /// A struct with no `init` in its body has one that takes its stored properties.
    pub fn implicit_initializers(&mut self, node: Syntax, own: ExprId) {
        let members = node.field("body");
        let decodes = vec![Parameter::new("from", Passing::Keyword, false)];
        self.out.implicit_method(CONSTRUCTOR, Some(decodes), own, Flags::CONSTRUCTOR);
        if members.has("init_declaration") && !members.has("directive") {
            return;
        }
        let mut parameters = Vec::new();
        for property in members.children().filter(|it| it.is("property_declaration") && !has_modifier(*it, "static")) {
            for parts in
                variables(property).into_iter().filter(|parts| !parts.iter().any(|it| it.is("computed_property")))
            {
                let may_be_nil = |it: &Syntax| {
                    it.is("type_annotation") && (it.text().ends_with(['?', '!']) || it.text().contains("Optional"))
                };
                let has_default = parts.iter().any(|it| it.role() == "value" || may_be_nil(it))
                    || property.child("modifiers").has("attribute")
                    || members.has("directive");
                let names = parts[0].descendants().filter(|it| it.is("simple_identifier"));
                parameters.extend(names.map(|name| Parameter::new(identifier(name), Passing::Keyword, has_default)));
            }
        }
        self.out.implicit_method(CONSTRUCTOR, Some(parameters), own, Flags::CONSTRUCTOR);
    }
}
