//! Lowers Java's statements and expressions.

use super::declarations::Lowering;
use crate::lang::builder_typed::is_capitalised;
use crate::lang::facts::{Arguments, Def, DefKind, ExprId, Namespaces, Node, ScopeKind};
use crate::syntax::cst::Syntax;

/// First parts of package names, which in an expression look like variables.
const DOMAINS: [&str; 9] = ["java", "javax", "jakarta", "jdk", "sun", "com", "org", "android", "androidx"];

impl Lowering {
    pub fn statement(&mut self, node: Syntax) {
        match node.kind() {
            "package_declaration" => self.package(node),
            "import_declaration" => self.import(node),
            "class_declaration"
            | "interface_declaration"
            | "enum_declaration"
            | "record_declaration"
            | "annotation_type_declaration" => self.class(node),
            "method_declaration" | "constructor_declaration" | "annotation_type_element_declaration" => {
                self.method(node)
            }
            "field_declaration" | "constant_declaration" | "local_variable_declaration" => self.variables(node),
            "enum_constant" => self.enum_constant(node),
            "module_declaration" | "break_statement" | "continue_statement" => {}
            "labeled_statement" => node.children().skip(1).for_each(|child| self.statement(child)),
            "compact_constructor_declaration" => self.statement(node.field("body")),
            "switch_label" => {
                // A bare name here may be a constant of the enum that is switched on.
                node.children().filter(|label| !label.is("identifier")).for_each(|label| self.statement(label));
            }
            "enhanced_for_statement" => {
                let all = self.expression(node.field("value"));
                self.out.enter(ScopeKind::Block);
                let iterator = self.out.synthetic_call(all, "iterator");
                let item = self.out.synthetic_call(iterator, "next");
                self.bind_declared(node, item);
                self.statement(node.field("body"));
                self.out.leave();
            }
            "resource" if node.field("name").exists() => {
                let value = self.expression(node.field("value"));
                self.bind_declared(node, value);
            }
            "catch_formal_parameter" => {
                let caught = node.child("catch_type").children().map(|written| self.type_of(written)).collect();
                let declared = self.out.union(caught);
                self.bind(node.field("name"), declared);
            }
            "try_with_resources_statement" => {
                self.block(node.children().take(2));
                node.children().skip(2).for_each(|clause| self.statement(clause));
            }
            "if_statement" => {
                self.block([node.field("condition"), node.field("consequence")].into_iter());
                self.statement(node.field("alternative"));
            }
            "block" | "constructor_body" | "for_statement" | "while_statement" | "catch_clause" | "switch_block"
            | "switch_rule" | "do_statement" => self.block(node.children()),
            _ => _ = self.expression(node),
        }
    }

    fn block<'t>(&mut self, parts: impl Iterator<Item = Syntax<'t>>) {
        self.out.enter(ScopeKind::Block);
        parts.for_each(|part| self.statement(part));
        self.out.leave();
    }

    /// The variable of a `for` or a resource, which has `value` if its type is left to the compiler.
    fn bind_declared(&mut self, node: Syntax, value: ExprId) {
        self.annotations(node);
        let declared = match node.field("type").text() {
            "var" | "val" => self.out.wrap(value, Node::TypeOf),
            _ => self.declared_type(node.field("type"), node),
        };
        self.bind(node.field("name"), declared);
    }

    fn variable(name: Syntax, declared: ExprId) -> Def {
        let def = Def::new(name.text(), DefKind::Variable, name);
        Def { spaces: Namespaces::VALUE, declared: Some(declared), visible_from: name.span().start, ..def }
    }

    fn bind(&mut self, name: Syntax, declared: ExprId) {
        self.out.define(Self::variable(name, declared));
    }

    /// After `if (!(x instanceof T name)) return;` the name stays in reach, so there it is defined one block out too.
    fn bind_pattern(&mut self, name: Syntax, written: Syntax) {
        let declared = self.type_of(written);
        self.bind(name, declared);
        let above = std::iter::successors(Some(name), |node| node.parent().present());
        let mut within = above.take_while(|node| !node.kind().ends_with("_statement") && !node.is("switch_label"));
        let may_escape = |node: Syntax| {
            node.field("operator").is("!")
                || (node.role() == "condition" && node.parent().field("alternative").exists())
        };
        if let Some(cause) = within.find(|node| may_escape(*node)) {
            let outer = self.out[self.out.scope].parent.filter(|&outer| self.out[outer].kind != ScopeKind::Class);
            let declared = if cause.role() == "condition" { ExprId::UNKNOWN } else { declared };
            self.out.define_in(outer.unwrap_or(self.out.scope), Self::variable(name, declared));
        }
    }

    pub fn expression(&mut self, node: Syntax) -> ExprId {
        match node.kind() {
            "identifier" => self.out.name_at(node, Namespaces::VALUE),
            "this" => self.this(Node::This),
            "super" => self.this(Node::Super),
            "parenthesized_expression" => self.expression(node.first()),
            "field_access" => self.field_access(node, Namespaces::VALUE),
            "method_invocation" => {
                let callee = match node.field("object").present() {
                    // `Outer.super.f()` may name an interface or a class around this one.
                    Some(object) if !object.is("super") && node.has("super") => ExprId::UNKNOWN,
                    Some(object) => {
                        let of = self.qualifier(object);
                        self.out.member_at(of, node.field("name"), Namespaces::FUNCTION)
                    }
                    None => self.out.name_at(node.field("name"), Namespaces::FUNCTION),
                };
                self.call(callee, node)
            }
            "method_reference" => {
                let of = self.qualifier(node.first());
                if !node.has("new") {
                    self.out.member_at(of, node.last(), Namespaces::FUNCTION);
                }
                ExprId::UNKNOWN
            }
            "object_creation_expression" => self.creation(node),
            "array_creation_expression" => {
                let element = self.type_of(node.field("type"));
                let array = node.fields("dimensions").fold(element, |inner, size| self.with_dimensions(inner, size));
                node.children().filter(|child| child.role() != "type").for_each(|child| self.statement(child));
                self.out.instance(array)
            }
            "array_access" => {
                let array = self.expression(node.field("array"));
                self.expression(node.field("index"));
                self.out.type_argument(array, 0)
            }
            "cast_expression" => {
                self.expression(node.field("value"));
                let types: Vec<ExprId> = node.fields("type").map(|written| self.type_of(written)).collect();
                if let [only] = types[..] { self.out.instance(only) } else { ExprId::UNKNOWN }
            }
            "class_literal" => {
                self.type_of(node.first());
                self.out.literal("java.lang.Class")
            }
            "string_literal" => self.out.literal("java.lang.String"),
            "null_literal" => self.out.synthetic(Node::Nothing),
            "lambda_expression" => self.lambda(node, ExprId::UNKNOWN),
            "ternary_expression" => {
                self.expression(node.field("condition"));
                let either = ["consequence", "alternative"].map(|role| self.expression(node.field(role)));
                self.out.union(either.into())
            }
            _ => {
                self.valueless(node);
                ExprId::UNKNOWN
            }
        }
    }

    fn valueless(&mut self, node: Syntax) {
        match node.kind() {
            "instanceof_expression" if node.field("name").exists() => {
                self.expression(node.field("left"));
                self.bind_pattern(node.field("name"), node.field("right"));
            }
            "type_pattern" | "record_pattern_component" if node.last().is("identifier") => {
                self.bind_pattern(node.last(), node.first());
            }
            "record_pattern" => {
                self.type_of(node.first());
                self.expression(node.last());
            }
            "annotation" | "marker_annotation" => {
                self.type_of(node.field("name"));
                self.expression(node.field("arguments"));
            }
            "element_value_pair" => _ = self.expression(node.field("value")),
            "explicit_constructor_invocation" => {
                self.expression(node.field("object"));
                self.expression(node.field("arguments"));
            }
            kind if kind.ends_with("_type") || kind.ends_with("type_identifier") => _ = self.type_of(node),
            _ => node.children().for_each(|child| self.statement(child)),
        }
    }

    fn this(&mut self, node: fn(ExprId) -> Node) -> ExprId {
        let class = self.classes.last().copied().unwrap_or_default();
        self.out.wrap(class, node)
    }

    /// What stands before a dot, which may be a type as well as a value.
    fn qualifier(&mut self, node: Syntax) -> ExprId {
        match node.kind() {
            "identifier" => self.out.name_at(node, Namespaces::VALUE | Namespaces::TYPE),
            "field_access" => self.field_access(node, Namespaces::VALUE | Namespaces::TYPE),
            "type_identifier" if !is_capitalised(node.text()) => {
                self.out.name_at(node, Namespaces::VALUE | Namespaces::TYPE)
            }
            "scoped_type_identifier" => ExprId::UNKNOWN,
            kind if kind.ends_with("_type") || kind == "type_identifier" => self.type_of(node),
            _ => self.expression(node),
        }
    }

    fn field_access(&mut self, node: Syntax, spaces: Namespaces) -> ExprId {
        let (object, field) = (node.field("object"), node.field("field"));
        if field.is("this") {
            let class = self.qualifier(object);
            return self.out.instance(class);
        }
        if !object.is("super") && node.has("super") {
            return ExprId::UNKNOWN;
        }
        if let Some(parts) = spaces.has(Namespaces::TYPE).then(|| package_and_class(node)).flatten() {
            return self.qualified_type(&parts);
        }
        let of = self.qualifier(object);
        self.out.member_at(of, field, spaces)
    }

    fn call(&mut self, callee: ExprId, node: Syntax) -> ExprId {
        let (call, mut arguments) = (self.out.start_call(), Arguments::default());
        arguments.types = node.field("type_arguments").children().map(|written| self.type_of(written)).collect();
        for argument in node.field("arguments").children() {
            let value = match argument.is("lambda_expression") {
                true => {
                    let expected = self.out.expected(call, &arguments);
                    self.lambda(argument, expected)
                }
                false => self.expression(argument),
            };
            arguments.push(value);
        }
        self.out.finish_known_call(call, callee, arguments)
    }

    fn lambda(&mut self, node: Syntax, expected: ExprId) -> ExprId {
        let (lambda, list) = (self.out.enter_lambda(node), node.field("parameters"));
        for (index, written) in list.children().chain(list.is("identifier").then_some(list)).enumerate() {
            if let Some((_, def)) = self.parameter(written, DefKind::Parameter)
                && self.out[def].declared == Some(ExprId::UNKNOWN)
                && !written.field("type").exists()
            {
                (self.out[def].declared, self.out[def].value) = (None, Some(self.out.parameter_of(expected, index)));
            }
        }
        let body = node.field("body");
        let result = self.expression(body);
        self.out.leave_lambda(lambda, result)
    }

    fn creation(&mut self, node: Syntax) -> ExprId {
        // In `outer.new Inner()` the class is a member of the value before it.
        let outer = Some(node.first()).filter(|_| node.has("."));
        let class = match outer {
            Some(outer) => {
                self.expression(outer);
                ExprId::UNKNOWN
            }
            None => self.type_of(node.field("type")),
        };
        self.call(class, node);
        let made = if node.has("class_body") { self.anonymous_class(class, node) } else { class };
        self.out.instance(made)
    }
}

/// The parts of `a.b.Class`, if by the usual habits of naming `node` is that and no chain of fields.
fn package_and_class(node: Syntax) -> Option<Vec<Syntax>> {
    let class = node.field("field");
    if !is_capitalised(class.text()) {
        return None;
    }
    let (mut parts, mut rest) = (vec![class], node.field("object"));
    while rest.is("field_access") && rest.field("field").is("identifier") {
        parts.push(rest.field("field"));
        rest = rest.field("object");
    }
    parts.push(rest);
    parts.reverse();
    let is_package = rest.is("identifier") && !parts[..parts.len() - 1].iter().any(|part| is_capitalised(part.text()));
    let is_constant = !class.text().contains(char::is_lowercase) && class.text().len() > 1;
    (is_package && (!is_constant || parts.len() > 2 || DOMAINS.contains(&rest.text()))).then_some(parts)
}
