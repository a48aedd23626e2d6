//! Lowers Go's statements and expressions.

use super::LITERAL_KEY;
use super::declarations::{Lowering, bare};
use crate::lang::facts::{Arguments, Def, DefKind, ExprId, Marks, Namespaces, ScopeKind};
use crate::syntax::cst::Syntax;

impl Lowering {
    pub fn statement(&mut self, node: Syntax) {
        match node.kind() {
            "package_clause" => self.package(node),
            "import_spec" => self.import(node),
            "function_declaration" => self.function(node),
            "method_declaration" => self.method(node),
            "type_declaration" => self.types(node),
            "var_declaration" | "const_declaration" => self.variables(node),
            "short_var_declaration" | "receive_statement" => {
                let values = self.values(node.field("right"), node.field("left").children().count());
                self.assign(node, values);
            }
            "range_clause" => {
                let ranged = self.expression(node.field("right"));
                let parts = ["_key", "_element"].map(|part| self.out.synthetic_member(ranged, part, Namespaces::ANY));
                self.assign(node, parts.into());
            }
            "type_switch_statement" => self.type_switch(node),
            "block"
            | "if_statement"
            | "for_statement"
            | "expression_switch_statement"
            | "expression_case"
            | "default_case"
            | "communication_case" => {
                self.out.enter(ScopeKind::Block);
                node.children().for_each(|child| self.statement(child));
                self.out.leave();
            }
            kind if kind.ends_with("_statement")
                || kind.ends_with("_list")
                || matches!(kind, "for_clause" | "import_declaration" | "ERROR") =>
            {
                node.children().for_each(|child| self.statement(child));
            }
            _ => _ = self.expression(node),
        }
    }

    /// A name that `:=` finds in its own block keeps the type that it has.
    fn assign(&mut self, node: Syntax, values: Vec<ExprId>) {
        for (name, value) in node.field("left").children().zip(values) {
            if !node.has(":=") || self.bound.contains(&(self.out.scope, name.text().into())) {
                self.expression(name);
            } else {
                let def = Def { value: Some(value), ..Def::new(name.text(), DefKind::Variable, name) };
                self.declare(def, node.span().end);
            }
        }
    }

    /// What each of `count` names gets from the right side of a declaration.
    pub fn values(&mut self, right: Syntax, count: usize) -> Vec<ExprId> {
        let mut values: Vec<ExprId> = match right.kind() {
            "expression_list" => right.children().map(|value| self.expression(value)).collect(),
            _ => vec![self.expression(right)],
        };
        if let ([only], 2..) = (&values[..], count) {
            return (0..count).map(|index| self.out.item(*only, index)).collect();
        }
        values.resize(count, ExprId::UNKNOWN);
        values
    }

    fn type_switch(&mut self, node: Syntax) {
        self.out.enter(ScopeKind::Block);
        self.statement(node.field("initializer"));
        let subject = self.expression(node.field("value"));
        for case in node.children().filter(|child| child.kind().ends_with("_case")) {
            let types: Vec<ExprId> = case.fields("type").map(|written| self.type_of(written)).collect();
            let value = if let [only] = types[..] { self.out.instance(only) } else { subject };
            self.out.enter(ScopeKind::Block);
            if let Some(name) = node.field("alias").first().present() {
                self.declare(Def { value: Some(value), ..Def::new(name.text(), DefKind::Variable, name) }, 0);
            }
            self.statement(case.child("statement_list"));
            self.out.leave();
        }
        self.out.leave();
    }

    pub fn expression(&mut self, node: Syntax) -> ExprId {
        match node.kind() {
            "identifier" if node.text() != "_" => self.out.name_at(node, Namespaces::ANY),
            "selector_expression" => {
                let of = self.expression(node.field("operand"));
                self.out.member_at(of, node.field("field"), Namespaces::ANY)
            }
            "call_expression" => self.call(node),
            "parenthesized_expression" | "variadic_argument" | "literal_element" => self.expression(node.first()),
            "unary_expression" => {
                let operand = self.expression(node.field("operand"));
                if node.has("<-") { self.out.synthetic_member(operand, "_key", Namespaces::ANY) } else { operand }
            }
            "index_expression" => {
                let of = self.expression(node.field("operand"));
                self.expression(node.field("index"));
                self.out.synthetic_member(of, "_element", Namespaces::ANY)
            }
            "slice_expression" => {
                let parts: Vec<ExprId> = node.children().map(|part| self.expression(part)).collect();
                parts.first().copied().unwrap_or_default()
            }
            "type_assertion_expression" => {
                self.expression(node.field("operand"));
                let asserted = self.type_of(node.field("type"));
                self.out.instance(asserted)
            }
            "type_conversion_expression" => {
                self.expression(node.field("operand"));
                self.ambiguous_type(node.field("type"))
            }
            "type_instantiation_expression" => {
                node.children().for_each(|part| _ = self.type_of(part));
                ExprId::UNKNOWN
            }
            "composite_literal" => {
                let class = self.type_of(node.field("type"));
                let value = self.out.instance(class);
                self.elements(node.field("body"), value, node.field("type"));
                value
            }
            "func_literal" => self.anonymous_function(node),
            "interpreted_string_literal" | "raw_string_literal" => self.out.literal("string"),
            "int_literal" if node.parent().is("expression_list") => self.out.literal("int"),
            kind if kind.ends_with("_type") || kind == "type_identifier" => self.type_of(node),
            _ => {
                node.children().for_each(|child| self.statement(child));
                ExprId::UNKNOWN
            }
        }
    }

    /// The value of a conversion. To the grammar `a.b[i](x)` and `*f[i](x)` are conversions too.
    fn ambiguous_type(&mut self, written: Syntax) -> ExprId {
        let converted = self.type_of(written);
        if bare(written).is("generic_type") { ExprId::UNKNOWN } else { self.out.instance(converted) }
    }

    fn call(&mut self, node: Syntax) -> ExprId {
        let (function, list) = (node.field("function"), node.field("arguments"));
        let callee = self.expression(function);
        // Since Go 1.26 `new` takes a value too, which the grammar reads as a type: `new(true)`.
        let is_boolean =
            |argument: Syntax| argument.is("type_identifier") && matches!(argument.text(), "true" | "false");
        let values: Vec<ExprId> = list
            .children()
            .map(|argument| if is_boolean(argument) { ExprId::UNKNOWN } else { self.expression(argument) })
            .collect();
        if let Some(indices) = node.field("type_arguments").present() {
            // This may as well be an item of a slice of functions.
            indices.children().for_each(|index| _ = self.type_of(index));
            return ExprId::UNKNOWN;
        }
        let mut arguments = Arguments::counted(values.len());
        let mut last = list.last();
        while last.is("parenthesized_expression") {
            last = last.first();
        }
        if last.is("variadic_argument") {
            arguments.given.pop();
            arguments.spreads = true;
        } else if values.len() == 1 && (last.is("call_expression") || last.is("type_conversion_expression")) {
            arguments.spreads = true;
        }
        let result = self.out.call(callee, arguments);
        let first = values.first().copied().unwrap_or_default();
        match function.text() {
            name @ ("new" | "make" | "append") if self.is_local(name) => result,
            "new" | "make" => self.out.instance(first),
            "append" => first,
            _ => result,
        }
    }

    fn is_local(&self, name: &str) -> bool {
        self.out.outward(self.out.scope).any(|scope| self.bound.contains(&(scope, name.into())))
    }

    /// The elements of a literal whose value is `value`. `written` is its type, if the file spells that out.
    fn elements(&mut self, body: Syntax, value: ExprId, written: Syntax) {
        if self.is_library {
            return;
        }
        let inner = bare(written.field("element").present().unwrap_or(written.field("value")));
        for element in body.children() {
            let (key, item) = (element.field("key").first(), element.field("value").present().unwrap_or(element));
            if key.is("literal_value") {
                let key_value = self.out.synthetic_member(value, "_key", Namespaces::ANY);
                self.elements(key, key_value, bare(written.field("key")));
            } else if key.is("identifier") && !inner.exists() {
                let field = self.out.member_at(value, key, LITERAL_KEY);
                self.out.mark(field, Marks::OPAQUE);
            } else {
                self.expression(key);
            }
            if item.first().is("literal_value") {
                let item_value = self.out.synthetic_member(value, "_element", Namespaces::ANY);
                self.elements(item.first(), item_value, inner);
            } else {
                self.expression(item);
            }
        }
    }
}
