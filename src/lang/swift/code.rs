//! Lowers Swift's statements and expressions.

use super::declarations::{Lowering, identifier, is_type, type_in};
use crate::lang::builder_typed::{ELEMENT, ITEM, callable};
use crate::lang::facts::{Argument, Arguments, Def, Expr, ExprId, Namespaces, Node, ScopeKind, Span};
use crate::syntax::cst::Syntax;

/// The grammar reads `a + b.size()` as `(a + b.size)()`, and `!a.isEmpty` as `(!a).isEmpty`.
fn is_operator(node: Syntax) -> bool {
    node.field("rhs").exists()
        || matches!(
            node.kind(),
            "nil_coalescing_expression"
                | "range_expression"
                | "open_start_range_expression"
                | "ternary_expression"
                | "assignment"
        )
        || (node.is("prefix_expression") && !node.has("."))
}

impl Lowering {
    /// Statements too, which have no value.
    pub fn expression(&mut self, node: Syntax) -> ExprId {
        let class = self.classes.last().copied().unwrap_or_default();
        match node.kind() {
            "simple_identifier" => match identifier(node) {
                "Self" => class,
                "self" => self.out.wrap(class, Node::This),
                "_" | "Any" | "AnyObject" | "Optional" | "Swift" | "Void" | "defer" | "fallthrough" | "init" => {
                    ExprId::UNKNOWN
                }
                "type" if node.parent().is("call_expression") => ExprId::UNKNOWN,
                // `$name` is what a property wrapper projects.
                name if name.starts_with('$') && !name[1..].parse().is_ok_and(|index: usize| index < MOST_UNNAMED) => {
                    ExprId::UNKNOWN
                }
                name => self.out.name(name, node, callable()),
            },
            "self_expression" => self.out.wrap(class, Node::This),
            "super_expression" => self.out.wrap(class, Node::Super),
            "navigation_expression" => {
                let (of, name) = (self.operand(node.first()), node.field("suffix").first());
                let of = if node.has("?") { self.out.wrap(of, Node::Present) } else { of };
                match name.text() {
                    "self" => of,
                    text if !name.is("simple_identifier")
                        || text.starts_with('$')
                        || matches!(text, "Protocol" | "Type" | "init") =>
                    {
                        ExprId::UNKNOWN
                    }
                    _ => self.out.member(of, identifier(name), name, callable()),
                }
            }
            "call_expression" | "constructor_expression" => self.call(node),
            "try_expression" | "await_expression" | "directly_assignable_expression" => self.expression(node.last()),
            "postfix_expression" if node.has("bang") => {
                let optional = self.expression(node.first());
                self.out.wrap(optional, Node::Present)
            }
            "tuple_expression" if node.children().count() == 1 && !is_operator(node.first()) => {
                self.expression(node.first())
            }
            "as_expression" => {
                self.expression(node.first());
                let class = self.type_of(node.last());
                self.out.instance(class)
            }
            "lambda_literal" => self.expecting(node, ExprId::UNKNOWN),
            "nil_literal" => self.out.synthetic(Node::Nothing),
            "line_string_literal" | "multi_line_string_literal" => {
                node.fields("interpolation").for_each(|part| _ = self.expression(part.field("value")));
                self.out.literal("String")
            }
            _ if is_type(node) => self.type_of(node),
            _ => {
                self.valueless(node);
                ExprId::UNKNOWN
            }
        }
    }

    /// What a call or a member is of: after an operator, its last operand.
    fn operand(&mut self, node: Syntax) -> ExprId {
        if !is_operator(node) {
            return self.expression(node);
        }
        node.children().filter(|part| *part != node.last()).for_each(|part| _ = self.expression(part));
        self.operand(node.last())
    }

    fn valueless(&mut self, node: Syntax) {
        let outer = self.out.scope;
        match node.kind() {
            "statements" => {
                self.out.enter(ScopeKind::Block);
                self.parts(node);
            }
            "guard_statement" => {
                let first = self.out.defs.len();
                self.conditions(node);
                let (list, end) = (node.child("statements").span(), node.span().end);
                let bound: Vec<_> = self.out.defs.since(first).filter(|def| def.scope == outer).cloned().collect();
                self.expression(node.child("statements"));
                // In the `else`, their names still mean what they did before.
                for def in bound.into_iter().filter(|_| list != Span::default()) {
                    self.out.define(Def { value: None, visible_from: list.start, ..def.clone() });
                    self.out.define(Def { visible_from: end, ..def });
                }
            }
            "if_statement" | "while_statement" => {
                self.out.enter(ScopeKind::Block);
                self.conditions(node);
                for part in node.tokens().skip_while(|it| !it.is("{")) {
                    if part.is("else") {
                        self.out.scope = outer
                    } else if part.is_named() {
                        _ = self.expression(part)
                    }
                }
            }
            "for_statement" => {
                let (all, pattern) = (self.expression(node.field("collection")), node.field("item"));
                let declared = node.child("type_annotation").present().map(|it| self.type_of(type_in(it)));
                let item = match declared {
                    Some(declared) => self.out.instance(declared),
                    None => self.out.synthetic_member(all, ITEM, Namespaces::VALUE),
                };
                self.out.enter(ScopeKind::Block);
                self.pattern(pattern, true, item, 0);
                [node.child("where_clause"), node.child("statements")]
                    .into_iter()
                    .for_each(|part| _ = self.expression(part));
            }
            "switch_entry" | "catch_block" => {
                self.out.enter(ScopeKind::Block);
                if node.is("catch_block") && !node.has("pattern") {
                    self.out.local_named("error", Span::default(), ExprId::UNKNOWN, 0);
                }
                for part in node.children() {
                    match part.kind() {
                        "switch_pattern" | "pattern" => self.pattern(part, false, ExprId::UNKNOWN, 0),
                        _ => _ = self.expression(part),
                    }
                }
            }
            "prefix_expression" if node.has(".") => {
                // The name after the dot is a member of whichever type is expected there.
                let leftmost = node.last().descendants().find(|it| it.is("simple_identifier"));
                let first = self.out.exprs.len();
                self.expression(node.last());
                let is_it = |expr: &&mut Expr| leftmost.is_some_and(|name| name.span() == expr.span);
                self.out.exprs.built()[first..].iter_mut().filter(is_it).for_each(|expr| expr.node = Node::Unknown);
            }
            "control_transfer_statement" if node.has("break") || node.has("continue") => {}
            "tuple_expression" | "value_argument" => node.fields("value").for_each(|part| _ = self.expression(part)),
            "key_path_expression"
            | "key_path_string_expression"
            | "selector_expression"
            | "macro_invocation"
            | "availability_condition"
            | "modifiers"
            | "statement_label"
            | "playground_literal"
            | "raw_string_literal"
            | "attribute"
            | "ERROR" => {}
            _ if self.declaration(node) => {}
            _ => self.parts(node),
        }
        self.out.scope = outer;
    }

    fn parts(&mut self, node: Syntax) {
        node.children().for_each(|part| _ = self.expression(part));
    }

    fn call(&mut self, node: Syntax) -> ExprId {
        let (mut head, last) = (node, node.last());
        // `load(url) { }` may be read as a call of what `load(url)` gives.
        let is_prefixed = |it: &Syntax| it.is("try_expression") || it.is("await_expression");
        let first = std::iter::successors(Some(node.first()), |it| is_prefixed(it).then(|| it.last())).last();
        if let Some(first) = first.filter(|first| first.is(node.kind()))
            && !last.has("value_arguments")
            && !first.last().has("lambda_literal")
            && !first.last().text().starts_with('[')
        {
            head = first;
        }
        let (callee, list) = (self.operand(head.first()), head.last().child("value_arguments"));
        let is_whole = !is_operator(head.first());
        if list.has("[") {
            self.parts(list);
            let is_single = list.children().all(|it| {
                !it.field("name").exists()
                    && !it.last().kind().contains("range")
                    && !it.text().to_lowercase().contains("range")
            });
            return if is_single && is_whole {
                self.out.synthetic_call_with(callee, ELEMENT, Arguments::counted(list.children().count()))
            } else {
                ExprId::UNKNOWN
            };
        }
        // `move(from:to:)` names the function, and does not call it.
        if list.first().field("reference_specifier").exists() {
            return ExprId::UNKNOWN;
        }
        let (call, mut arguments) = (self.out.start_call(), Arguments::default());
        for argument in list.children().filter(|it| it.is("value_argument")) {
            let value = self.argument(argument.field("value"), call, &arguments);
            match argument.child("value_argument_label").present().filter(|label| label.text() != "_") {
                Some(label) => arguments.push_keyword(identifier(label), label.span(), value),
                None => arguments.push(value),
            }
        }
        let lambdas: Vec<Syntax> = last.children().filter(|it| it.is("lambda_literal")).collect();
        for lambda in &lambdas {
            let value =
                if lambdas.len() == 1 { self.argument(*lambda, call, &arguments) } else { self.expression(*lambda) };
            arguments.given.extend((lambdas.len() == 1).then_some(Argument { keyword: None, value }));
        }
        // Which parameter a trailing closure fills depends on types.
        let trails = !lambdas.is_empty();
        (arguments.has_trailing_lambda, arguments.spreads, arguments.spreads_keywords) =
            (lambdas.len() == 1, trails, trails);
        let result = self.out.finish_known_call(call, callee, arguments);
        if is_whole || node.parent().is("navigation_expression") { result } else { ExprId::UNKNOWN }
    }

    fn argument(&mut self, node: Syntax, call: ExprId, earlier: &Arguments) -> ExprId {
        let expected = if node.is("lambda_literal") { self.out.expected(call, earlier) } else { ExprId::UNKNOWN };
        self.expecting(node, expected)
    }

    /// An expression in a place that takes a value like `expected`, from which a closure has its types.
    pub fn expecting(&mut self, node: Syntax, expected: ExprId) -> ExprId {
        if !node.is("lambda_literal") {
            return self.expression(node);
        }
        let captured = node.child("capture_list").children().filter(|it| it.field("value").exists());
        let captured: Vec<(Syntax, ExprId)> =
            captured.map(|it| (it.child("simple_identifier"), self.expression(it.field("value")))).collect();
        let (lambda, signature) = (self.out.enter_lambda(node), node.child("lambda_function_type"));
        captured.into_iter().for_each(|(name, value)| _ = self.out.local(name, value, 0));
        for (index, parameter) in signature.first().children().filter(|it| it.is("lambda_parameter")).enumerate() {
            let declared = self.type_of(type_in(parameter));
            let value =
                if parameter.has(":") { self.out.instance(declared) } else { self.out.parameter_of(expected, index) };
            self.out.local(
                parameter.children().filter(|it| it.is("simple_identifier")).last().unwrap_or(parameter),
                value,
                0,
            );
        }
        for index in (0..MOST_UNNAMED).filter(|_| !signature.exists()) {
            let value = self.out.parameter_of(expected, index);
            self.out.local_named(&format!("${index}"), Span::default(), value, 0);
        }
        let body = node.child("statements");
        let result = self.expression(if body.children().count() == 1 { body.first() } else { body });
        self.out.leave_lambda(lambda, if type_in(signature).exists() { ExprId::UNKNOWN } else { result })
    }
}

/// `$0`, `$1` and `$2` are followed, and later ones are taken on trust.
const MOST_UNNAMED: usize = 3;
