//! Lowers Dart's statements and expressions.

use super::CONSTRUCTORS;
use super::declarations::Lowering;
use super::patterns::is_pattern;
use crate::lang::builder_typed::{ELEMENT, callable, is_capitalised};
use crate::lang::facts::{Arguments, ExprId, Marks, Node, ScopeKind};
use crate::syntax::cst::Syntax;

/// The parts of a node that may have a value. `this` and `super` are keywords to the grammar.
fn operands(node: Syntax<'_>) -> impl Iterator<Item = Syntax<'_>> {
    node.tokens().filter(|it| (it.is_named() && !it.kind().ends_with("comment")) || it.is("this") || it.is("super"))
}

fn first_operand(node: Syntax<'_>) -> Syntax<'_> {
    operands(node).next().unwrap_or(node.first())
}

fn last_operand(node: Syntax<'_>) -> Syntax<'_> {
    operands(node).last().unwrap_or(node.first())
}

impl Lowering {
    /// Statements too, which have no value.
    pub fn expression(&mut self, node: Syntax) -> ExprId {
        match node.kind() {
            "identifier" | "identifier_dollar_escaped" => {
                let name = match node.text() {
                    "this" => self.this,
                    "_" | "dynamic" | "Function" | "FutureOr" | "Never" | "Null" | "Record" => ExprId::UNKNOWN,
                    _ => self.out.name_at(node, callable()),
                };
                self.tests.narrowed_at(&mut self.out, node, name)
            }
            "this" => self.this,
            "super" => match self.out[self.this].node {
                Node::This(class) => self.out.synthetic(Node::Super(class)),
                _ => ExprId::UNKNOWN,
            },
            "member_expression"
            | "null_aware_member_expression"
            | "assignable_expression"
            | "index_expression"
            | "null_aware_index_expression"
            | "cascade_member_expression"
            | "cascade_null_aware_member_expression"
            | "cascade_index_expression"
            | "cascade_null_aware_index_expression" => {
                let of = self.expression(first_operand(node));
                let value = self.selected(of, node.field("property"), node.field("index"));
                self.tests.narrowed_at(&mut self.out, node, value)
            }
            "cascade_selector" if node.has("[") => self.selected(self.cascaded, node.child(""), node.first()),
            "cascade_selector" => self.selected(self.cascaded, node.first(), node.child("")),
            "parenthesized_expression"
            | "null_assertion_expression"
            | "cascade_null_assertion_expression"
            | "function_expression_body" => self.expression(last_operand(node)),
            "unary_expression" if node.first().is("await_expression") => {
                let pending = self.expression(last_operand(node.first()));
                self.out.wrap(pending, Node::Await)
            }
            "if_null_expression" => {
                let either = operands(node).map(|part| self.expression(part)).collect();
                self.out.union(either)
            }
            "type_cast_expression" | "type_test_expression" => {
                self.expression(first_operand(node));
                let class = self.type_of(node.last().child("type"));
                self.tests.may_be_at(first_operand(node), class);
                if node.is("type_cast_expression") { self.out.instance(class) } else { ExprId::UNKNOWN }
            }
            "cascade" => {
                let target = self.expression(first_operand(node));
                for part in node.children().filter(|it| it.is("cascade_section")).flat_map(operands) {
                    self.cascaded = target;
                    self.expression(part);
                }
                target
            }
            "call_expression"
            | "cascade_call_expression"
            | "const_object_expression"
            | "new_expression"
            | "constructor_invocation" => self.call(node),
            "instantiation_expression" => {
                let generic = self.expression(node.field("function"));
                let arguments = self.type_arguments(node.field("type_arguments"));
                self.out.apply(generic, arguments)
            }
            "function_expression" => self.expecting(node, ExprId::UNKNOWN),
            "list_literal" | "set_or_map_literal" => {
                let arguments = self.type_arguments(node.child("type_arguments"));
                self.parts(node);
                let class = match arguments.len() {
                    _ if node.is("list_literal") => self.out.builtin("List"),
                    1 => self.out.builtin("Set"),
                    2 => self.out.builtin("Map"),
                    _ => ExprId::UNKNOWN,
                };
                let class = self.out.apply(class, arguments);
                self.out.instance(class)
            }
            "string_literal" => {
                let inside = node.children().flat_map(Syntax::children).filter(|it| it.is("template_substitution"));
                inside.for_each(|part| _ = self.expression(last_operand(part)));
                self.out.literal("String")
            }
            "null_literal" | "throw_expression" => {
                self.parts(node);
                self.out.synthetic(Node::Nothing)
            }
            _ => {
                self.valueless(node);
                ExprId::UNKNOWN
            }
        }
    }

    fn selected(&mut self, of: ExprId, property: Syntax, index: Syntax) -> ExprId {
        if property.is("identifier") {
            return if property.text() == "new" {
                ExprId::UNKNOWN
            } else {
                self.out.member_at(of, property, callable() | CONSTRUCTORS)
            };
        }
        self.expression(index);
        if index.exists() { self.out.synthetic_call(of, ELEMENT) } else { of }
    }

    fn parts(&mut self, node: Syntax) {
        operands(node).for_each(|part| _ = self.expression(part));
    }

    fn valueless(&mut self, node: Syntax) {
        let outer = self.out.scope;
        match node.kind() {
            "block" => {
                self.out.enter(ScopeKind::Block);
                self.parts(node);
            }
            "initialized_variable_declaration" => {
                let declared = node.child("type").present().map(|written| self.type_of(written));
                let expected = declared.map(|declared| self.out.instance(declared));
                for item in [node].into_iter().chain(node.children().filter(|it| it.is("initialized_identifier"))) {
                    let value = self.expecting(item.field("value"), expected.unwrap_or_default());
                    self.out.local(item.field("name"), expected.unwrap_or(value), item.field("name").span().start);
                }
            }
            "pattern_variable_declaration" => {
                let value = self.expression(last_operand(node));
                node.children().filter(|it| is_pattern(*it)).for_each(|part| _ = self.pattern(part, value));
            }
            "pattern_assignment" => _ = self.expression(last_operand(node)),
            "local_function_declaration" => self.function(node, node.child("function_signature")),
            "for_statement" | "for_element" => self.for_loop(node),
            "if_statement" | "if_element" => {
                let (subject, value) = (node.field("condition"), self.expression(node.field("condition")));
                self.out.enter(ScopeKind::Block);
                self.cases(operands(node).filter(|it| *it != subject && it.role() != "alternative"), subject, value);
                self.out.leave();
                self.expression(node.field("alternative"));
            }
            "switch_statement" | "switch_expression" => {
                let (subject, value) = (node.field("condition"), self.expression(node.field("condition")));
                for case in node
                    .children()
                    .chain(node.child("switch_block").children())
                    .filter(|it| it.kind().ends_with("_case") || it.kind().ends_with("_default"))
                {
                    self.out.enter(ScopeKind::Block);
                    self.cases(operands(case), subject, value);
                    self.out.leave();
                }
            }
            "try_statement" => {
                let mut caught = ExprId::UNKNOWN;
                for part in node.children() {
                    match part.kind() {
                        "type" => caught = self.type_of(part),
                        "catch_clause" => {
                            self.out.enter(ScopeKind::Block);
                            let error = self.out.instance(caught);
                            self.out.local(part.field("exception"), error, 0);
                            self.out.local(part.field("stack_trace"), ExprId::UNKNOWN, 0);
                        }
                        _ => {
                            self.expression(part);
                            (caught, self.out.scope) = (ExprId::UNKNOWN, outer);
                        }
                    }
                }
            }
            "type" | "constructor_tearoff" => _ = self.type_of(node),
            "labeled_statement" => _ = self.expression(node.last()),
            "static_member_shorthand" => _ = self.expression(node.child("arguments")),
            "label" | "break_statement" | "continue_statement" | "symbol_literal" | "type_arguments" | "annotation"
            | "ERROR" => {}
            _ => self.parts(node),
        }
        self.out.scope = outer;
    }

    fn cases<'t>(&mut self, parts: impl Iterator<Item = Syntax<'t>>, subject: Syntax, value: ExprId) {
        for part in parts {
            if is_pattern(part) { self.case(part, subject, value) } else { _ = self.expression(part) }
        }
    }

    fn for_loop(&mut self, node: Syntax) {
        let all = self.expression(node.field("value"));
        self.out.enter(ScopeKind::Block);
        let iterator =
            self.out.synthetic_member(if node.has("await") { ExprId::UNKNOWN } else { all }, "iterator", callable());
        let item = self.out.synthetic_member(iterator, "current", callable());
        let declared = node.child("type").present().map(|written| self.type_of(written));
        let item = declared.map_or(item, |declared| self.out.instance(declared));
        self.out.local(node.field("name"), item, 0);
        for part in operands(node).filter(|it| !matches!(it.role(), "value" | "name") && !it.is("type")) {
            if is_pattern(part) { _ = self.pattern(part, item) } else { _ = self.expression(part) }
        }
    }

    fn call(&mut self, node: Syntax) -> ExprId {
        let function = node.field("function");
        let (callee, mut types) = match node.kind() {
            "const_object_expression" | "new_expression" | "constructor_invocation" => {
                let class = self.type_of(node.child("type").present().unwrap_or(node));
                let name = node.field("constructor");
                (
                    if name.is("identifier") {
                        self.out.member_at(class, name, callable() | CONSTRUCTORS)
                    } else {
                        class
                    },
                    Vec::new(),
                )
            }
            _ if function.is("instantiation_expression") => {
                (self.expression(function.field("function")), self.type_arguments(function.field("type_arguments")))
            }
            _ => {
                let callee = if function.exists() {
                    self.expression(function)
                } else {
                    self.selected(self.cascaded, node.field("property"), function)
                };
                (callee, self.type_arguments(node.field("type_arguments")))
            }
        };
        let is_class = self.out[callee].name().is_some_and(is_capitalised);
        let callee = if is_class {
            self.out.mark(callee, Marks::CALLED);
            self.out.apply(callee, std::mem::take(&mut types))
        } else {
            callee
        };
        let (call, mut arguments) = (self.out.start_call(), Arguments { types, ..Arguments::default() });
        for argument in operands(node.child("arguments")) {
            let written = if argument.is("named_argument") { last_operand(argument) } else { argument };
            let expected =
                if written.is("function_expression") { self.out.expected(call, &arguments) } else { ExprId::UNKNOWN };
            let value = self.expecting(written, expected);
            match argument.child("label").first().present().filter(|_| argument.is("named_argument")) {
                Some(label) => arguments.push_keyword(label.text(), label.span(), value),
                None => arguments.push(value),
            }
        }
        self.out.finish_known_call(call, callee, arguments)
    }

    /// An expression in a place that takes a value like `expected`, from which a lambda has its types.
    pub fn expecting(&mut self, node: Syntax, expected: ExprId) -> ExprId {
        if !node.is("function_expression") {
            return self.expression(node);
        }
        let (lambda, body) = (self.out.enter_lambda(node), node.field("body"));
        self.type_parameters(lambda, node);
        self.parameters(node.child("formal_parameter_list"), expected);
        let result = self.expression(body);
        self.out.leave_lambda(lambda, if body.has("async") { ExprId::UNKNOWN } else { result })
    }
}
