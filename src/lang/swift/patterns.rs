//! Lowers Swift's patterns and conditions.

use super::declarations::{Lowering, is_type, type_in};
use crate::lang::facts::{ExprId, Node};
use crate::syntax::cst::Syntax;

impl Lowering {
    /// The conditions of an `if`, a `guard` or a `while`. The grammar lists all their tokens side by side.
    pub fn conditions(&mut self, node: Syntax) {
        let is_end = |token: &Syntax| token.is("{") || token.is("else");
        let tokens: Vec<Syntax> =
            node.tokens().skip(1).take_while(|it| !is_end(it)).filter(|it| !it.kind().ends_with("comment")).collect();
        let mut depth = 0;
        let is_separator = |token: &Syntax| {
            depth += i32::from(token.is("(")) - i32::from(token.is(")"));
            depth == 0 && token.is(",")
        };
        for condition in tokens.split(is_separator) {
            let (pattern, given) =
                condition.split_at(condition.iter().position(|it| it.is("=")).unwrap_or(condition.len()));
            match pattern {
                [binding, name, rest @ ..] if binding.is("value_binding_pattern") && name.is("simple_identifier") => {
                    // `if let owner {` unwraps the variable of that name.
                    let value = self.chain(if given.is_empty() { std::slice::from_ref(name) } else { &given[1..] });
                    let declared =
                        rest.first().filter(|it| it.is("type_annotation")).map(|it| self.type_of(type_in(*it)));
                    let value = declared.map_or(value, |declared| self.out.instance(declared));
                    let value = self.out.wrap(value, Node::Present);
                    self.out.local(*name, value, condition.last().map_or(0, |last| last.span().end));
                }
                _ if given.is_empty() => _ = self.chain(pattern),
                _ => {
                    self.chain(&given[1..]);
                    self.pattern_parts(
                        pattern,
                        false,
                        ExprId::UNKNOWN,
                        condition.last().map_or(0, |last| last.span().end),
                    );
                }
            }
        }
    }

    /// The value of the first of these, which is all of them unless the grammar has split an expression.
    fn chain(&mut self, parts: &[Syntax]) -> ExprId {
        let values: Vec<ExprId> = parts.iter().filter(|it| it.is_named()).map(|part| self.expression(*part)).collect();
        if let [only] = values[..] { only } else { ExprId::UNKNOWN }
    }

    /// `binds` says that a bare name in it is a new variable, as after `let`.
    pub fn pattern(&mut self, node: Syntax, binds: bool, value: ExprId, visible_from: u32) {
        self.pattern_parts(&node.tokens().collect::<Vec<_>>(), binds, value, visible_from);
    }

    fn pattern_parts(&mut self, parts: &[Syntax], mut binds: bool, value: ExprId, visible_from: u32) {
        // `let error as DecodingError`
        let cast = parts.last().filter(|last| is_type(**last)).map(|written| self.type_of(*written));
        let whole = cast.map_or(value, |class| self.out.instance(class));
        let value = if parts.iter().any(|part| part.is("(") || part.is(".")) { ExprId::UNKNOWN } else { whole };
        for (index, part) in parts.iter().enumerate() {
            let is_label =
                parts[..index].last().is_some_and(|it| it.is(".")) || parts.get(index + 1).is_some_and(|it| it.is(":"));
            match part.kind() {
                "value_binding_pattern" => binds = true,
                "pattern" => self.pattern(*part, binds, value, visible_from),
                "simple_identifier" if is_label => {}
                "simple_identifier" if binds => _ = self.out.local(*part, value, visible_from),
                // The grammar may read `Shape.circle(let radius)` and `.circle(radius)?` as expressions.
                _ if binds || part.descendants().any(|it| it.is("value_binding_pattern")) => {
                    let names = part.descendants().filter(|it| {
                        it.is("simple_identifier")
                            && !it.parent().is("navigation_suffix")
                            && !it.parent().is("prefix_expression")
                    });
                    names
                        .filter(|it| it.text().starts_with(char::is_lowercase))
                        .for_each(|name| _ = self.out.local(name, ExprId::UNKNOWN, visible_from));
                }
                "simple_identifier" | "navigation_expression" => _ = self.expression(*part),
                _ => {}
            }
        }
    }
}
