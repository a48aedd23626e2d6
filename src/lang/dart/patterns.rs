//! Lowers Dart's patterns.

use super::declarations::Lowering;
use crate::lang::facts::{ExprId, Namespaces};
use crate::syntax::cst::Syntax;

pub fn is_pattern(node: Syntax) -> bool {
    node.kind().ends_with("_pattern")
}

impl Lowering {
    /// A pattern at the top of a `case`, which gives the variable that is matched its type.
    pub fn case(&mut self, node: Syntax, subject: Syntax, value: ExprId) {
        if let Some(class) = self.pattern(node, value) {
            self.tests.may_be_at(subject, class);
        }
    }

    /// Gives the type that the pattern tests for, if it tests for one.
    pub fn pattern(&mut self, node: Syntax, value: ExprId) -> Option<ExprId> {
        match node.kind() {
            "variable_pattern" => {
                let declared = node.child("type").present().map(|written| self.type_of(written));
                let value = declared.map_or(value, |declared| self.out.instance(declared));
                self.out.local(node.field("name"), value, node.span().start);
                declared
            }
            "object_pattern" => {
                let class = self.type_of(node);
                let object = self.out.instance(class);
                self.fields(node, object);
                Some(class)
            }
            "record_pattern" => {
                self.fields(node, ExprId::UNKNOWN);
                None
            }
            "null_check_pattern" | "null_assert_pattern" => self.pattern(node.first(), value),
            "cast_pattern" => {
                let class = self.type_of(node.field("type"));
                let value = self.out.instance(class);
                self.pattern(node.first(), value);
                Some(class)
            }
            "constant_pattern" if node.first().is("identifier") => {
                let mut names = node.children();
                let first = names.next().filter(|first| first.text() != "_")?;
                let start = self.out.name_at(first, crate::lang::builder_typed::callable());
                names.fold(start, |of, name| self.out.member_at(of, name, Namespaces::VALUE | Namespaces::TYPE));
                None
            }
            "constant_pattern" => None,
            _ => {
                for part in node.children() {
                    if is_pattern(part) { _ = self.pattern(part, ExprId::UNKNOWN) } else { _ = self.expression(part) }
                }
                None
            }
        }
    }

    /// `size: 1`, and `:var size`, which takes its name from the variable.
    fn fields(&mut self, node: Syntax, owner: ExprId) {
        for part in node.children().filter(|part| is_pattern(*part)) {
            let before = part.preceding().next().unwrap_or(node);
            let variable =
                part.descendants().find(|it| it.role() == "name").or(part.descendants().find(|it| it.is("identifier")));
            let name = if before.is("label") { Some(before.first()) } else { variable.filter(|_| before.is(":")) };
            let value = name.map(|name| self.out.member_at(owner, name, Namespaces::VALUE | Namespaces::FUNCTION));
            self.pattern(part, value.unwrap_or_default());
        }
    }
}
