//! Lowers C#'s patterns, and what else declares variables inside an expression.

use super::declarations::{Lowering, identifier};
use crate::lang::facts::{ExprId, Namespaces};
use crate::syntax::cst::Syntax;

impl Lowering {
    /// `subject` is the value that is matched.
    pub fn pattern(&mut self, node: Syntax, subject: ExprId) {
        match node.kind() {
            "declaration_pattern"
            | "recursive_pattern"
            | "var_pattern"
            | "type_pattern"
            | "declaration_expression"
            | "list_pattern" => {
                let written = node.field("type");
                let value = match written.exists() && written.text() != "var" {
                    true => {
                        let tested = self.type_in(written, Namespaces::TYPE | Namespaces::VALUE);
                        self.out.instance(tested)
                    }
                    false => subject,
                };
                for part in node.children().filter(|part| part.role() != "type") {
                    match part.kind() {
                        _ if part.role() == "name" => _ = self.out.local(part, value, part.span().start),
                        "property_pattern_clause" => part.children().for_each(|it| self.property_pattern(it, value)),
                        _ => self.pattern(part, ExprId::UNKNOWN),
                    }
                }
            }
            "parenthesized_variable_designation" => {
                let names = node.descendants().filter(|name| name.is("identifier"));
                names.for_each(|name| _ = self.out.local(name, ExprId::UNKNOWN, name.span().start));
            }
            "subpattern" => self.pattern(node.last(), ExprId::UNKNOWN),
            "constant_pattern" | "relational_pattern" => self.constant(node.first()),
            "discard" => {}
            // After `and`, the subject has the type that the left side tested for.
            "and_pattern"
            | "or_pattern"
            | "negated_pattern"
            | "parenthesized_pattern"
            | "slice_pattern"
            | "positional_pattern_clause" => {
                node.children().for_each(|part| self.pattern(part, ExprId::UNKNOWN));
            }
            _ => _ = self.expression(node),
        }
    }

    /// The grammar reads `Point(var x, _)` as a call, whose arguments may be patterns.
    fn constant(&mut self, node: Syntax) {
        if !node.is("invocation_expression") {
            self.expression(node);
            return;
        }
        let declared = node.descendants().filter(|part| part.is("declaration_expression"));
        declared.for_each(|part| self.pattern(part, ExprId::UNKNOWN));
    }

    /// `Owner.Name: "a"` in `{ Owner.Name: "a" }`.
    fn property_pattern(&mut self, node: Syntax, subject: ExprId) {
        let names = node.first().descendants().filter(|name| name.is("identifier") && node.has(":"));
        let value = names.fold(subject, |of, name| self.out.member(of, identifier(name), name, Namespaces::VALUE));
        self.pattern(node.last(), if node.has(":") { value } else { ExprId::UNKNOWN });
    }
}
