//! Lowers Rust's statements, expressions and patterns.

use super::items::{Lowering, identifier};
use super::macros::is_conditional;
use super::{FIELD, METHOD, standard};
use crate::lang::facts::{Arguments, Def, DefKind, ExprId, Marks, Namespaces, Node, ScopeKind};
use crate::syntax::cst::Syntax;

/// Whether an expression never gives a value: `return`, `panic!()` and their like.
fn leaves(node: Syntax) -> bool {
    matches!(node.kind(), "return_expression" | "break_expression" | "continue_expression")
        || matches!(node.field("macro").text(), "panic" | "todo" | "unimplemented" | "unreachable")
}

impl Lowering {
    /// Gives the value of a last expression that has no semicolon.
    pub fn statements(&mut self, list: Syntax) -> ExprId {
        let mut value = ExprId::UNKNOWN;
        for node in list.children() {
            let inner = if node.is("expression_statement") { node.first() } else { node };
            value = ExprId::UNKNOWN;
            if inner.is("macro_invocation") {
                self.macro_statement(inner, node);
            } else if !self.item(node) {
                value = self.expression(inner);
            }
            if leaves(inner) {
                value = self.out.synthetic(Node::Nothing);
            } else if node.has(";") || is_conditional(node) {
                value = ExprId::UNKNOWN;
            }
        }
        value
    }

    pub fn expression(&mut self, node: Syntax) -> ExprId {
        match node.kind() {
            "identifier" if node.text() != "_" => self.path(node, Namespaces::VALUE),
            "self" => self.out.name_at(node, Namespaces::VALUE),
            "scoped_identifier" => self.path(node, Namespaces::VALUE),
            "field_expression" => {
                let (of, field) = (self.expression(node.field("value")), node.field("field"));
                let spaces = if node.role() == "function" && !field.is("integer_literal") { METHOD } else { FIELD };
                self.out.member(of, identifier(field), field, spaces)
            }
            "generic_function" => {
                self.type_arguments(node.field("type_arguments"));
                self.expression(node.field("function"))
            }
            "call_expression" => self.call(node),
            "closure_expression" => self.closure(node, ExprId::UNKNOWN),
            "block" if !node.has("label") => self.within(ScopeKind::Block, |this| this.statements(node)),
            "unsafe_block" | "else_clause" => self.expression(node.last()),
            "if_expression" => {
                let then = self.within(ScopeKind::Block, |this| {
                    this.expression(node.field("condition"));
                    this.expression(node.field("consequence"))
                });
                let otherwise = self.expression(node.field("alternative"));
                self.out.union(vec![then, otherwise])
            }
            "match_expression" => {
                let subject = self.expression(node.field("value"));
                let arms = node.field("body").children().filter(|arm| arm.is("match_arm"));
                let values = arms.map(|arm| self.within(ScopeKind::Block, |this| this.arm(arm, subject))).collect();
                self.out.union(values)
            }
            "reference_expression" if !node.has("raw") => self.expression(node.field("value")),
            "parenthesized_expression" => self.expression(node.first()),
            "try_expression" => {
                let tried = self.expression(node.first());
                self.out.synthetic_member(tried, "_ok", Namespaces::VALUE)
            }
            "await_expression" => {
                let pending = self.expression(node.first());
                self.out.wrap(pending, Node::Await)
            }
            "index_expression" => {
                let (of, _) = (self.expression(node.first()), self.expression(node.last()));
                // Any other index may be a range.
                let is_single = node.last().is("integer_literal");
                if is_single { self.out.synthetic_member(of, "_element", Namespaces::VALUE) } else { ExprId::UNKNOWN }
            }
            "type_cast_expression" => {
                self.expression(node.field("value"));
                let target = self.type_of(node.field("type"));
                self.out.instance(target)
            }
            "struct_expression" => self.construction(node),
            "macro_invocation" => self.macro_expression(node),
            "string_literal" | "raw_string_literal" if node.text().starts_with(['"', 'r']) => {
                self.out.literal(&standard::primitive("str"))
            }
            _ => {
                self.valueless(node);
                ExprId::UNKNOWN
            }
        }
    }

    fn valueless(&mut self, node: Syntax) {
        match node.kind() {
            "attribute_item" | "inner_attribute_item" | "label" | "lifetime" | "ERROR" => {}
            "block" => _ = self.within(ScopeKind::Block, |this| this.statements(node)),
            "let_declaration" | "let_condition" => {
                let mut value = self.expression(node.field("value"));
                if let Some(written) = node.field("type").present() {
                    let declared = self.type_of(written);
                    value = self.out.instance(declared);
                }
                self.expression(node.field("alternative"));
                let value = if is_conditional(node) { ExprId::UNKNOWN } else { value };
                self.pattern(node.field("pattern"), value, node.span().end);
            }
            "while_expression" => {
                self.within(ScopeKind::Block, |this| node.children().for_each(|part| _ = this.expression(part)))
            }
            "for_expression" => {
                let all = self.expression(node.field("value"));
                let item = self.out.synthetic_member(all, "_item", Namespaces::VALUE);
                self.within(ScopeKind::Block, |this| {
                    this.pattern(node.field("pattern"), item, 0);
                    this.expression(node.field("body"));
                });
            }
            // To the grammar `|x| _ = f(x)` assigns to a closure, and the closure's arm below takes the right side.
            "assignment_expression" if node.field("left").is("closure_expression") => {
                _ = self.expression(node.field("left"))
            }
            _ => node.children().for_each(|child| _ = self.expression(child)),
        }
    }

    fn within<T>(&mut self, kind: ScopeKind, lower: impl FnOnce(&mut Self) -> T) -> T {
        self.out.enter(kind);
        let result = lower(self);
        self.out.leave();
        result
    }

    fn arm(&mut self, arm: Syntax, subject: ExprId) -> ExprId {
        let head = arm.field("pattern");
        head.children().filter(|part| part.role().is_empty()).for_each(|part| self.pattern(part, subject, 0));
        self.expression(head.field("condition"));
        let value = self.expression(arm.field("value"));
        if leaves(arm.field("value")) { self.out.synthetic(Node::Nothing) } else { value }
    }

    fn call(&mut self, node: Syntax) -> ExprId {
        let (function, list) = (node.field("function"), node.field("arguments"));
        let callee =
            self.expression(if function.is("generic_function") { function.field("function") } else { function });
        let types = self.type_arguments(function.field("type_arguments"));
        let (call, mut arguments) = (self.out.start_call(), Arguments { types, ..Arguments::default() });
        for argument in list.children() {
            let value = match argument.is("closure_expression") {
                true => {
                    let expected = self.out.expected(call, &arguments);
                    self.closure(argument, expected)
                }
                false => self.expression(argument),
            };
            arguments.push(value);
        }
        let is_unsure = self.unsure_depth > 0 || list.has("attribute_item");
        self.out.finish_known_call(call, callee, if is_unsure { Arguments::unknown() } else { arguments })
    }

    /// A parameter with no type has it from `expected`, a value like the closure.
    fn closure(&mut self, node: Syntax, expected: ExprId) -> ExprId {
        let lambda = self.out.enter_lambda(node);
        for (index, parameter) in node.field("parameters").tokens().filter(|it| it.is_named() || it.is("_")).enumerate()
        {
            let is_typed = parameter.is("parameter");
            let declared = if is_typed { self.type_of(parameter.field("type")) } else { ExprId::UNKNOWN };
            let value = if is_typed { self.out.instance(declared) } else { self.out.parameter_of(expected, index) };
            self.pattern(if is_typed { parameter.field("pattern") } else { parameter }, value, 0);
        }
        self.type_of(node.field("return_type"));
        let result = self.expression(node.field("body"));
        if node.role() == "left" && node.parent().is("assignment_expression") {
            self.expression(node.parent().field("right"));
        }
        let is_plain = !node.field("return_type").exists() && !node.has("async");
        self.out.leave_lambda(lambda, if is_plain { result } else { ExprId::UNKNOWN })
    }

    /// A value of the struct or variant that a literal or a pattern names.
    fn struct_value(&mut self, name: Syntax) -> ExprId {
        let class =
            if name.is("scoped_type_identifier") { self.path(name, Namespaces::ANY) } else { self.type_of(name) };
        self.out.instance(class)
    }

    fn construction(&mut self, node: Syntax) -> ExprId {
        let value = self.struct_value(node.field("name"));
        for part in node.field("body").children() {
            let field = if part.is("shorthand_field_initializer") { part.last() } else { part.field("field") };
            if field.exists() {
                self.out.member(value, identifier(field), field, FIELD);
            }
            self.expression(part.last());
        }
        value
    }

    pub fn bind(&mut self, name: Syntax, value: ExprId, visible_from: u32) {
        let def = Def::new(identifier(name), DefKind::Variable, name);
        self.out.define(Def { spaces: Namespaces::VALUE, value: Some(value), visible_from, ..def });
    }

    pub fn pattern(&mut self, node: Syntax, value: ExprId, from: u32) {
        match node.kind() {
            "identifier" if node.text() == "None" => {}
            // It may name a constant or a variant, and not bind at all.
            "identifier" if node.text().starts_with(char::is_uppercase) => {
                let marks = std::mem::replace(&mut self.out.marks, Marks::QUIET);
                self.out.name_at(node, Namespaces::VALUE);
                self.out.marks = marks;
                self.bind(node, ExprId::UNKNOWN, from.max(node.span().end));
            }
            "identifier" | "self" => self.bind(node, value, from),
            "scoped_identifier" => _ = self.path(node, Namespaces::VALUE),
            "mut_pattern" | "ref_pattern" | "reference_pattern" => self.pattern(node.last(), value, from),
            "tuple_struct_pattern" => {
                let variant = node.field("type");
                if !variant.is("generic_type") {
                    self.path(variant, Namespaces::VALUE);
                }
                // A project may bring variants of its own with these names into reach, but only on a type of its own.
                let inner = match variant.text() {
                    "Some" | "Ok" => self.out.synthetic_member(value, "_ok", Namespaces::VALUE),
                    "Err" => self.out.synthetic_member(value, "_err", Namespaces::VALUE),
                    _ => ExprId::UNKNOWN,
                };
                node.children().skip(1).for_each(|part| self.pattern(part, inner, from));
            }
            "struct_pattern" => {
                let whole = self.struct_value(node.field("type"));
                for field in node.children().filter(|child| child.is("field_pattern")) {
                    let name = field.field("name");
                    let part = self.out.member(whole, identifier(name), name, FIELD);
                    match field.field("pattern").present() {
                        Some(inner) => self.pattern(inner, part, from),
                        None => self.bind(name, part, from),
                    }
                }
            }
            "tuple_pattern" if node.has(",") && !node.has("remaining_field_pattern") => {
                for (index, part) in node
                    .tokens()
                    .filter(|it| (it.is_named() && !it.kind().ends_with("comment")) || it.is("_"))
                    .enumerate()
                {
                    let item = self.out.item(value, index);
                    self.pattern(part, item, from);
                }
            }
            "range_pattern" | "const_block" => _ = self.expression(node),
            "generic_pattern" => {}
            "macro_invocation" | "closure_expression" => {
                node.descendants().filter(|word| word.is("identifier") && word.role() != "macro").for_each(|name| {
                    self.bind(name, ExprId::UNKNOWN, from);
                });
            }
            _ => node.children().for_each(|part| self.pattern(part, ExprId::UNKNOWN, from)),
        }
    }
}
