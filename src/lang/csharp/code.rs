//! Lowers C#'s statements and expressions.

use super::declarations::{Lowering, has_modifier, identifier};
use super::types::simple_name;
use crate::lang::Builder;
use crate::lang::builder_typed::{ELEMENT, callable};
use crate::lang::facts::{Arguments, ExprId, Marks, Namespaces, Node, ScopeKind};
use crate::syntax::cst::Syntax;

impl Lowering {
    /// Statements too, which have no value.
    pub fn expression(&mut self, node: Syntax) -> ExprId {
        match node.kind() {
            "identifier" | "generic_name" | "member_access_expression" | "member_binding_expression" => {
                let named = self.named(node, callable());
                let name = if node.is("generic_name") { node } else { node.field("name") };
                if name.is("generic_name") { self.applied(named, name) } else { named }
            }
            "this" | "base" => {
                let class = self.classes.last().copied().unwrap_or_default();
                self.out.wrap(class, if node.is("this") { Node::This } else { Node::Super })
            }
            "predefined_type" | "qualified_name" | "alias_qualified_name" => self.type_in(node, callable()),
            "parenthesized_expression" | "arrow_expression_clause" | "ref_expression" | "argument" => {
                self.expression(operand(node))
            }
            "postfix_unary_expression" => self.expression(operand(node)),
            "invocation_expression" => self.invocation(node),
            "object_creation_expression" => {
                let class = self.type_of(node.field("type"));
                self.call(class, node.field("arguments"), Vec::new());
                let made = self.out.instance(class);
                self.members_set(node.field("initializer"), made);
                made
            }
            "array_creation_expression" | "default_expression" | "cast_expression" | "as_expression" => {
                let written = node.field("type").present().unwrap_or(node.field("right"));
                node.tokens().filter(|part| *part != written).for_each(|part| _ = self.expression(part));
                // `(count) - 1` may be read as a cast.
                let spaces = if written.is("identifier") && !written.text().starts_with(char::is_uppercase) {
                    callable()
                } else {
                    Namespaces::TYPE
                };
                let class = self.type_in(written, spaces);
                self.out.instance(class)
            }
            "conditional_access_expression" => {
                let tested = self.expression(node.field("condition"));
                let outer = std::mem::replace(&mut self.tested, tested);
                let value = self.expression(node.last());
                self.tested = outer;
                value
            }
            "element_access_expression" => {
                let (of, index) = (self.expression(node.field("expression")), node.field("subscript"));
                self.expression(index);
                // Any other index may be a range.
                let is_single = index
                    .children()
                    .all(|it| !it.last().is("range_expression") && !it.text().to_lowercase().contains("range"));
                if is_single { self.out.synthetic_call(of, ELEMENT) } else { ExprId::UNKNOWN }
            }
            "await_expression" => {
                let pending = self.expression(operand(node));
                self.out.wrap(pending, Node::Await)
            }
            "with_expression" => {
                let copied = self.expression(operands(node).next().unwrap_or(node.first()));
                for set in node.children().filter(|it| it.is("with_initializer")) {
                    self.out.member(copied, identifier(set.first()), set.first(), Namespaces::VALUE);
                    self.expression(operand(set));
                }
                copied
            }
            "lambda_expression" | "anonymous_method_expression" => self.lambda(node, ExprId::UNKNOWN),
            "string_literal" | "verbatim_string_literal" | "raw_string_literal" if !node.text().ends_with('8') => {
                self.out.literal("System.String")
            }
            "null_literal" => self.out.synthetic(Node::Nothing),
            _ => {
                self.valueless(node);
                ExprId::UNKNOWN
            }
        }
    }

    fn valueless(&mut self, node: Syntax) {
        match node.kind() {
            "block" | "for_statement" | "while_statement" | "using_statement" | "fixed_statement" | "catch_clause" => {
                self.out.enter(ScopeKind::Block);
                self.parts(node);
                self.out.leave();
            }
            "variable_declaration" => {
                let (written, declared) = (node.field("type"), self.type_of(node.field("type")));
                for declarator in node.children().filter(|it| it.is("variable_declarator")) {
                    let value = self.initializer(declarator, declared);
                    let is_inferred = written.text().split_whitespace().last() == Some("var");
                    let value = if is_inferred { value } else { self.out.instance(declared) };
                    self.out.local(declarator.field("name"), value, declarator.span().start);
                }
            }
            "local_function_statement" => _ = self.method(node),
            "foreach_statement" => self.for_each(node),
            "catch_declaration" | "declaration_expression" => {
                let declared = self.type_of(node.field("type"));
                let value = self.out.instance(declared);
                self.out.local(node.field("name"), value, node.span().start);
                self.pattern(node.child("parenthesized_variable_designation"), ExprId::UNKNOWN);
            }
            "is_pattern_expression" => {
                let subject = self.expression(node.field("expression"));
                self.pattern(node.field("pattern"), subject);
            }
            "is_expression" => {
                self.expression(node.field("left"));
                self.type_in(node.field("right"), Namespaces::TYPE | Namespaces::VALUE);
            }
            "switch_section" | "switch_expression_arm" => {
                // The statements of all sections share one scope.
                let outer = self.out.scope;
                if node.is("switch_expression_arm") {
                    self.out.enter(ScopeKind::Block);
                }
                node.tokens().for_each(|part| self.pattern(part, ExprId::UNKNOWN));
                self.out.scope = outer;
            }
            "switch_body" => {
                self.out.enter(ScopeKind::Block);
                self.parts(node);
                self.out.leave();
            }
            "query_expression" => {
                self.out.enter(ScopeKind::Function);
                let is_variable = |it: &Syntax| {
                    it.role() == "name"
                        && it.is("identifier")
                        && (it.parent().kind().ends_with("_clause") || it.parent() == node)
                };
                node.descendants().filter(is_variable).for_each(|name| _ = self.out.local(name, ExprId::UNKNOWN, 0));
                self.parts(node);
                self.out.leave();
            }
            "implicit_object_creation_expression" => {
                self.expression(node.child("argument_list"));
                self.members_set(node.child("initializer_expression"), ExprId::UNKNOWN);
            }
            "anonymous_object_creation_expression" => {
                let tokens: Vec<Syntax> = node.tokens().collect();
                tokens.windows(2).filter(|pair| !pair[1].is("=")).for_each(|pair| _ = self.expression(pair[0]));
            }
            "labeled_statement" => _ = self.expression(node.last()),
            "goto_statement" | "ERROR" | "attribute_list" | "interpolation_format_clause" => {}
            kind if kind.starts_with("preproc") => {}
            _ => self.parts(node),
        }
    }

    fn parts(&mut self, node: Syntax) {
        for part in node.tokens() {
            match part.role() {
                "type" => _ = self.type_of(part),
                "name" => {}
                _ => _ = self.expression(part),
            }
        }
    }

    /// What follows the `=` of a variable or a parameter of this type.
    pub fn initializer(&mut self, node: Syntax, declared: ExprId) -> ExprId {
        let written = operand(node);
        match written.kind() {
            _ if !node.has("=") => ExprId::UNKNOWN,
            "lambda_expression" => {
                let expected = self.out.instance(declared);
                self.lambda(written, expected);
                ExprId::UNKNOWN
            }
            "implicit_object_creation_expression" => {
                self.expression(written.child("argument_list"));
                let made = self.out.instance(declared);
                self.members_set(written.child("initializer_expression"), made);
                made
            }
            _ => self.expression(written),
        }
    }

    /// `{ Name = "a", Tags = { 1, 2 } }`
    fn members_set(&mut self, list: Syntax, owner: ExprId) {
        for item in list.children() {
            let (left, right) = (item.field("left"), item.field("right"));
            if !item.is("assignment_expression") {
                self.expression(item);
                continue;
            }
            let member = match left.is("identifier") {
                true => self.out.member(owner, identifier(left), left, Namespaces::VALUE),
                false => self.expression(left),
            };
            if right.is("initializer_expression") {
                self.members_set(right, member)
            } else {
                _ = self.expression(right)
            }
        }
    }

    /// A name or a member, without its type arguments.
    fn named(&mut self, node: Syntax, spaces: Namespaces) -> ExprId {
        let name = simple_name(if node.kind().starts_with("member") { node.field("name") } else { node });
        let of = match node.kind() {
            "member_binding_expression" => self.tested,
            "member_access_expression" if node.has("->") => {
                self.expression(node.field("expression"));
                ExprId::UNKNOWN
            }
            "member_access_expression" => self.expression(node.field("expression")),
            _ if matches!(name.text(), "_" | "nint" | "nuint" | "var") || name.text().starts_with("__") => {
                return ExprId::UNKNOWN;
            }
            _ => return self.out.name(identifier(name), name, spaces),
        };
        self.out.member(of, identifier(name), name, spaces)
    }

    fn invocation(&mut self, node: Syntax) -> ExprId {
        let (function, list) = (node.field("function"), node.field("arguments"));
        if function.text() == "nameof" {
            // It may name a parameter or a type parameter from an attribute, and a generic method without arguments.
            let marks = self.out.marks;
            self.out.marks |= if list.first().last().is("identifier") { Marks::default() } else { Marks::QUIET };
            self.expression(list);
            self.out.marks = marks;
            return self.out.literal("System.String");
        }
        let is_named = matches!(
            function.kind(),
            "identifier" | "generic_name" | "member_access_expression" | "member_binding_expression"
        );
        let callee = if is_named {
            self.named(function, Namespaces::FUNCTION | Namespaces::VALUE)
        } else {
            self.expression(function)
        };
        let types = self.type_arguments(if function.is("generic_name") { function } else { function.field("name") });
        self.call(callee, list, types)
    }

    fn call(&mut self, callee: ExprId, list: Syntax, types: Vec<ExprId>) -> ExprId {
        let (call, mut arguments) = (self.out.start_call(), Arguments { types, ..Arguments::default() });
        arguments.is_any_count = self.has_branches(list);
        for argument in list.children().filter(|it| it.is("argument")) {
            let value = match operand(argument) {
                lambda if lambda.is("lambda_expression") => {
                    let expected = self.out.expected(call, &arguments);
                    self.lambda(lambda, expected)
                }
                other => self.expression(other),
            };
            Builder::push_argument(&mut arguments, argument.field("name"), value);
        }
        self.out.finish_known_call(call, callee, arguments)
    }

    fn lambda(&mut self, node: Syntax, expected: ExprId) -> ExprId {
        let lambda = self.out.enter_lambda(node);
        let list = node.field("parameters");
        let loose = node.children().filter(|it| it.is("implicit_parameter"));
        for (index, parameter) in list.children().filter(|it| it.is("parameter")).chain(loose).enumerate() {
            let declared = self.type_of(parameter.field("type"));
            let value = if parameter.field("type").exists() {
                self.out.instance(declared)
            } else {
                self.out.parameter_of(expected, index)
            };
            self.out.local(parameter.field("name").present().unwrap_or(parameter), value, 0);
        }
        self.out.local(list.field("name"), ExprId::UNKNOWN, 0);
        let result = self.expression(node.field("body").present().unwrap_or(node.last()));
        let is_declared = has_modifier(node, "async") || node.field("type").exists();
        self.out.leave_lambda(lambda, if is_declared { ExprId::UNKNOWN } else { result })
    }

    fn for_each(&mut self, node: Syntax) {
        self.out.enter(ScopeKind::Block);
        let (all, written, left) = (self.expression(node.field("right")), node.field("type"), node.field("left"));
        let item = if written.text() == "var" {
            let loops = self.out.builtin(super::LOOPS);
            let mut arguments = Arguments::default();
            arguments.push(all);
            self.out.synthetic_call_with(loops, if node.has("await") { "AwaitedItem" } else { "Item" }, arguments)
        } else {
            let declared = self.type_of(written);
            self.out.instance(declared)
        };
        if written.exists() {
            _ = self.out.local(left, item, node.field("right").span().end)
        } else {
            _ = self.expression(left)
        }
        self.expression(node.field("body"));
        self.out.leave();
    }
}

fn operands(node: Syntax<'_>) -> impl Iterator<Item = Syntax<'_>> {
    node.tokens().filter(|it| {
        (it.is_named() && !it.kind().ends_with("comment") && !it.kind().starts_with("preproc"))
            || it.is("this")
            || it.is("base")
    })
}

/// The last part of a node that may have a value. `this` and `base` are keywords to the grammar.
fn operand(node: Syntax<'_>) -> Syntax<'_> {
    operands(node).last().unwrap_or(node.last())
}
