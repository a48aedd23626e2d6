//! Lowers the statements and expressions of C and C++.

use super::declarations::Lowering;
use super::{ARROW, TARGET, is_macro_like};
use crate::lang::builder_typed::{ELEMENT, ITEM, callable};
use crate::lang::facts::{Arguments, ExprId, Marks, Namespaces, Node, ScopeKind};
use crate::syntax::cst::Syntax;

const CASTS: [&str; 4] = ["const_cast", "dynamic_cast", "reinterpret_cast", "static_cast"];

impl Lowering {
    /// Statements too, which have no value.
    pub fn expression(&mut self, node: Syntax) -> ExprId {
        match node.kind() {
            // The grammar may read `sizeof(cart_t)` and `(cart_t) - 1` as expressions.
            "identifier" | "qualified_identifier" | "template_function" => self.qualified(node, callable()),
            "this" => {
                let pointer = self.pointer_to(self.class);
                self.out.instance(pointer)
            }
            "field_expression" => {
                let mut of = self.expression(node.field("argument"));
                if node.has("->") {
                    of = if node.field("argument").is("this") {
                        self.out.wrap(self.class, Node::This)
                    } else {
                        self.out.synthetic_member(of, ARROW, Namespaces::VALUE)
                    };
                }
                let is_plain = node.has("->") || node.has(".");
                if is_plain {
                    self.segment(Some(of), node.field("field"), Namespaces::VALUE | Namespaces::FUNCTION)
                } else {
                    ExprId::UNKNOWN
                }
            }
            "subscript_expression" => {
                let of = self.expression(node.field("argument"));
                self.expression(node.last());
                self.out.synthetic_member(of, ELEMENT, Namespaces::VALUE)
            }
            "pointer_expression" => {
                let operand = self.expression(node.field("argument"));
                if node.has("*") {
                    return self.out.synthetic_member(operand, TARGET, Namespaces::VALUE);
                }
                let class = self.out.wrap(operand, Node::TypeOf);
                let pointer = self.pointer_to(class);
                self.out.instance(pointer)
            }
            "parenthesized_expression" => self.expression(node.first()),
            "cast_expression" | "compound_literal_expression" => {
                let class = self.maybe_type(node.field("type"));
                self.initializer(node.field("value"), class);
                self.out.instance(class)
            }
            "new_expression" => {
                let class = self.type_of(node.field("type"));
                self.initializer(node.field("arguments"), class);
                let pointer = self.pointer_to(class);
                self.out.instance(pointer)
            }
            "call_expression" => self.call(node),
            _ => {
                self.valueless(node);
                ExprId::UNKNOWN
            }
        }
    }

    /// The grammar may read `(count) - 1` as a cast, and `sizeof(count)` as the size of a type.
    fn maybe_type(&mut self, node: Syntax) -> ExprId {
        let is_one_word = node.field("type").is("type_identifier") && node.text() == node.field("type").text();
        if is_one_word { self.qualified(node.field("type"), callable()) } else { self.type_of(node) }
    }

    fn valueless(&mut self, node: Syntax) {
        let outer = self.out.scope;
        match node.kind() {
            "compound_statement" | "for_statement" | "if_statement" | "while_statement" | "switch_statement" => {
                self.out.enter(ScopeKind::Block);
                self.parts(node);
            }
            "catch_clause" | "lambda_expression" => {
                let captured = node.field("captures").children().filter(|it| it.is("lambda_capture_initializer"));
                let captured: Vec<(Syntax, ExprId)> =
                    captured.map(|it| (it.field("left"), self.expression(it.field("right")))).collect();
                self.out.enter(ScopeKind::Function);
                captured.into_iter().for_each(|(name, value)| _ = self.out.local(name, value, 0));
                let generics =
                    node.field("template_parameters").descendants().filter(|it| it.kind().ends_with("identifier"));
                generics.for_each(|name| _ = self.out.type_parameter(name.text(), name));
                self.parameters(node.field("declarator").present().unwrap_or(node).field("parameters"));
                self.expression(node.field("body"));
            }
            "for_range_loop" => {
                self.out.enter(ScopeKind::Block);
                self.parts(node.field("initializer"));
                let (all, base) = (self.expression(node.field("right")), self.type_of(node.field("type")));
                let declarator = self.declarator(node.field("declarator"), base);
                let item = match node.field("type").is("placeholder_type_specifier") {
                    true => self.out.synthetic_member(all, ITEM, Namespaces::VALUE),
                    false => self.out.instance(declarator.declared),
                };
                for name in declarator.name.descendants().filter(|it| it.is("identifier")) {
                    self.out.local(
                        name,
                        if name == declarator.name { item } else { ExprId::UNKNOWN },
                        node.field("right").span().end,
                    );
                }
                self.expression(node.field("body"));
            }
            "field_initializer" => _ = self.expression(node.last()),
            "initializer_pair" => _ = self.expression(node.field("value")),
            "type_descriptor" => _ = self.maybe_type(node),
            "offsetof_expression"
            | "gnu_asm_expression"
            | "attribute_declaration"
            | "attribute_specifier"
            | "requires_expression"
            | "concatenated_string"
            | "generic_expression"
            | "raw_string_literal"
            | "user_defined_literal"
            | "ERROR" => {}
            _ => self.parts(node),
        }
        self.out.scope = outer;
    }

    fn parts(&mut self, node: Syntax) {
        for part in node.children() {
            let is_expression = part.kind().ends_with("_expression")
                || part.kind().ends_with("identifier")
                || part.is("initializer_list");
            if is_expression || !self.out.is_in_function(self.out.scope) {
                _ = self.expression(part)
            } else {
                self.declaration(part)
            }
        }
    }

    /// What a variable of this type is given. In `{ .size = 1 }`, each name is a member of the type.
    pub fn initializer(&mut self, node: Syntax, declared: ExprId) -> ExprId {
        let made = if node.is("initializer_list") { self.out.instance(declared) } else { ExprId::UNKNOWN };
        for pair in
            node.children().filter(|it| it.is("initializer_pair") && it.field("designator").is("field_designator"))
        {
            self.out.member_at(made, pair.field("designator").first(), Namespaces::VALUE);
        }
        self.expression(node)
    }

    fn call(&mut self, node: Syntax) -> ExprId {
        let (function, list) = (node.field("function"), node.field("arguments"));
        let last = std::iter::successors(Some(function), |it| {
            it.field("field").present().or(it.field("name").present()).filter(|_| !it.kind().starts_with("template_"))
        })
        .last();
        let mut types = last
            .filter(|it| it.kind().starts_with("template_"))
            .map(|it| self.template_arguments(it))
            .unwrap_or_default();
        if CASTS.contains(&function.field("name").text()) {
            self.expression(list);
            return self.out.instance(types.pop().unwrap_or_default());
        }
        let mut callee = self.expression(function);
        // It may be a class template: `Box<Item>(item)`.
        if !types.is_empty() && callee != ExprId::UNKNOWN {
            self.out.mark(callee, Marks::CALLED);
            callee = self.out.apply(callee, types.clone());
        }
        let mut arguments = Arguments { types, ..Arguments::default() };
        let is_macro = is_macro_like(function.text());
        for argument in list.children() {
            let value = self.expression(argument);
            // A macro may be given a type, a field's name or a word to paste, and it may declare that word.
            if is_macro && argument.is("identifier") {
                self.out.note_dynamic_member(argument.text());
            }
            // A macro may stand for several arguments, or for none.
            let head = argument.field("function").present().unwrap_or(argument).text();
            arguments.is_any_count |= (is_macro_like(head)
                && head != "NULL"
                && argument.kind() != "number_literal"
                && !head.starts_with(['"', '\'']))
                || argument.is("parameter_pack_expansion");
            arguments.push(value);
        }
        let call = self.out.start_call();
        self.out.finish_known_call(call, callee, arguments)
    }
}
