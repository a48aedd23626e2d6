//! Lowers Kotlin's statements and expressions.

use super::declarations::{Lowering, identifier};
use super::types::is_type;
use crate::lang::Builder;
use crate::lang::builder_typed::{callable, is_capitalised};
use crate::lang::facts::{Arguments, ExprId, Marks, Namespaces, Node, ScopeKind, Span};
use crate::syntax::cst::Syntax;

/// First parts of packages that code may spell out with no import.
const PACKAGE_ROOTS: [&str; 11] =
    ["android", "androidx", "com", "io", "jakarta", "java", "javax", "kotlin", "kotlinx", "net", "org"];

fn readable() -> Namespaces {
    Namespaces::VALUE | Namespaces::TYPE
}

/// The grammar reads `!cart.isEmpty()` as `(!cart).isEmpty()`.
fn without_prefix(mut node: Syntax<'_>) -> Syntax<'_> {
    while node.is("unary_expression") && node.field("operator").span().start == node.span().start {
        node = node.field("argument");
    }
    node
}

/// `java` in `java.util.UUID`, by the usual habits of naming.
fn starts_full_name(node: Syntax) -> bool {
    let goes_on = |it: &Syntax| it.is("navigation_expression") || it.is("unary_expression");
    let chain =
        std::iter::successors(Some(node), |part| Some(part.parent()).filter(|it| goes_on(it) && it.first() == *part));
    !is_capitalised(node.text()) && chain.skip(1).any(|part| is_capitalised(part.last().text()))
}

impl Lowering {
    /// Statements too, which have no value.
    pub fn expression(&mut self, node: Syntax) -> ExprId {
        match node.kind() {
            "identifier" | "navigation_expression" => {
                // The grammar may read `pool.submit<Int> { 1 }` as two comparisons.
                let ended = std::iter::successors(Some(node), |it| Some(it.parent()).filter(|_| it.role() == "right"));
                let may_be_called = ended.last().is_some_and(|it| it.role() == "left" && it.parent().has("<"));
                let named = self.named(node, if may_be_called { callable() } else { readable() });
                self.tests.narrowed_at(&mut self.out, node, named)
            }
            "this_expression" => {
                let this = self.this(node.child("identifier"));
                self.tests.narrowed_at(&mut self.out, node, this)
            }
            "super_expression" if !node.first().exists() => {
                let class = self.receivers.iter().rev().find_map(|(_, this)| {
                    if let Node::This(class) = self.out[*this].node { Some(class) } else { None }
                });
                self.out.wrap(class.unwrap_or_default(), Node::Super)
            }
            "parenthesized_expression" | "annotated_expression" | "spread_expression" => self.expression(node.last()),
            "labeled_expression" if !matches!(node.first().text(), "break@" | "continue@") => {
                self.expression(node.last())
            }
            "unary_expression" if node.has("!!") => self.expression(node.field("argument")),
            "binary_expression" if node.has("?:") => {
                let either = ["left", "right"].map(|role| self.expression(node.field(role)));
                self.out.union(either.into())
            }
            "as_expression" => {
                self.expression(node.field("left"));
                let class = self.tested(node.field("left"), node.field("right"));
                self.out.instance(class)
            }
            "call_expression" => self.call(node),
            "infix_expression" => self.infix(node),
            "index_expression" => {
                let of = self.expression(without_prefix(node.first()));
                let count = node.children().skip(1).map(|index| self.expression(index)).count();
                self.out.synthetic_call_with(of, "get", Arguments::counted(count))
            }
            "lambda_literal" | "anonymous_function" => self.expecting(node, ExprId::UNKNOWN),
            "object_literal" => self.anonymous_class(node, Vec::new()),
            "string_literal" | "multiline_string_literal" => {
                // After `$$`, a single `$` is plain text.
                let is_plain = node.preceding().next().is_some_and(|before| before.text().ends_with('$'));
                node.children()
                    .filter(|part| part.is("interpolation") && !is_plain)
                    .for_each(|part| _ = self.expression(part.last()));
                self.out.literal("java.lang.String")
            }
            "return_expression" | "throw_expression" => {
                node.children().filter(|part| part.role() != "label").for_each(|part| _ = self.expression(part));
                self.out.synthetic(Node::Nothing)
            }
            _ => {
                self.valueless(node);
                ExprId::UNKNOWN
            }
        }
    }

    fn valueless(&mut self, node: Syntax) {
        match node.kind() {
            "block" | "do_while_statement" => {
                // The condition of a `do` sees the variables of its body.
                let parts = node.children().flat_map(|it| {
                    if it.is("block") && !node.is("block") { it.children().collect() } else { vec![it] }
                });
                self.out.enter(ScopeKind::Block);
                parts.for_each(|part| _ = self.expression(part));
                self.out.leave();
            }
            "for_statement" => {
                let mut parts = node.children().skip_while(|part| !part.kind().ends_with("variable_declaration"));
                let (Some(variable), Some(all)) = (parts.next(), parts.next()) else { return };
                let all = self.expression(all);
                let iterator = self.out.synthetic_call(all, "iterator");
                let item = self.out.synthetic_call(iterator, "next");
                self.out.enter(ScopeKind::Block);
                self.bind(variable, item, variable.span().end.max(node.child(")").span().start));
                parts.for_each(|part| _ = self.expression(part));
                self.out.leave();
            }
            "when_expression" => self.when(node),
            "catch_block" => {
                self.out.enter(ScopeKind::Block);
                self.bind(node, ExprId::UNKNOWN, 0);
                self.expression(node.last());
                self.out.leave();
            }
            "is_expression" => {
                self.expression(node.field("left"));
                self.tested(node.field("left"), node.field("right"));
            }
            "assignment" => {
                let (left, _, value) =
                    (node.field("left"), self.expression(node.field("left")), self.expression(node.field("right")));
                if left.is("identifier")
                    && node.has("=")
                    && !matches!(self.out[value].node, Node::Unknown | Node::Nothing)
                {
                    let class = self.out.wrap(value, Node::TypeOf);
                    self.tests.may_be(left.text().into(), class, node.span().end);
                }
            }
            "callable_reference" if node.first() == node.last() && node.last().is("identifier") => {
                self.out.name(identifier(node.last()), node.last(), callable());
            }
            "callable_reference" | "labeled_expression" | "super_expression" | "ERROR" | "annotation" | "label" => {}
            _ if self.declaration(node) => {}
            _ => node.children().for_each(|part| _ = self.expression(part)),
        }
    }

    fn this(&mut self, label: Syntax) -> ExprId {
        let around = self.receivers.iter().rev();
        match label.present() {
            Some(label) => {
                around.clone().find(|(name, _)| name == identifier(label)).map(|(_, this)| *this).unwrap_or_default()
            }
            None => self.receivers.last().map(|(_, this)| *this).unwrap_or_default(),
        }
    }

    /// The type that `subject` is tested for or cast to. From here on, it has that type's members too.
    fn tested(&mut self, subject: Syntax, written: Syntax) -> ExprId {
        let class = self.type_of(written);
        self.tests.may_be_at(without_prefix(subject), class);
        if let Some(function) = self.out.enclosing(ScopeKind::Function).filter(|_| subject.is("this_expression")) {
            let both = self.out[function].receiver.into_iter().chain([self.out.instance(class)]).collect();
            self.out[function].receiver = Some(self.out.union(both));
        }
        class
    }

    fn when(&mut self, node: Syntax) {
        self.out.enter(ScopeKind::Block);
        let head = node.child("when_subject");
        let (variable, value) = (head.child("variable_declaration"), self.expression(head.last()));
        self.bind(variable, value, head.span().end);
        let subject = if variable.exists() { variable.child("identifier") } else { head.last() };
        for part in node.children().filter(|it| it.is("when_entry")).flat_map(Syntax::children) {
            if part.is("type_test") {
                self.tested(subject, part.last())
            } else {
                self.expression(part)
            };
        }
        self.out.leave();
    }

    fn named(&mut self, node: Syntax, spaces: Namespaces) -> ExprId {
        if node.is("identifier") {
            let name = match node.text() {
                "null" | "break" | "continue" => return self.out.synthetic(Node::Nothing),
                "true" | "false" | "_" | "suspend" => return ExprId::UNKNOWN,
                _ => self.out.name(identifier(node), node, spaces),
            };
            let is_root =
                PACKAGE_ROOTS.contains(&node.text()) || self.package_roots.iter().any(|root| root == node.text());
            let may_be_package = is_root || starts_full_name(node);
            return if may_be_package { self.out.mark(name, Marks::QUIET) } else { name };
        }
        let (of, name) = (self.expression(without_prefix(node.first())), node.last());
        if !node.has("::") {
            return self.out.member(of, identifier(name), name, spaces);
        }
        if name.text() != "class" {
            self.out.member(of, identifier(name), name, callable());
        }
        ExprId::UNKNOWN
    }

    fn call(&mut self, node: Syntax) -> ExprId {
        // To the grammar, `repeat(3) { }` calls what `repeat(3)` gives.
        let first = without_prefix(node.first());
        let is_split = first.is("call_expression") && !node.has("value_arguments") && !first.has("annotated_lambda");
        let head = if is_split { first } else { node };
        let mut function = without_prefix(head.first());
        // And `all ?: emptyList<Item>()` calls what `all ?: emptyList` gives.
        let is_operand = function.is("binary_expression") || function.is("infix_expression");
        while function.is("binary_expression") || function.is("infix_expression") {
            self.expression(function.first());
            function = without_prefix(function.last());
        }
        let is_named = function.is("identifier") || function.is("navigation_expression");
        let mut callee = if is_named { self.named(function, callable()) } else { self.expression(function) };
        let types = self.type_arguments(head.child("type_arguments"));
        let is_class = self.out[callee].name().is_some_and(is_capitalised);
        if is_class {
            self.out.mark(callee, Marks::CALLED);
            callee = self.out.apply(callee, types.clone());
        }
        let result =
            self.call_with(callee, types, head.child("value_arguments"), node.child("annotated_lambda").last());
        if is_operand { ExprId::UNKNOWN } else { result }
    }

    /// A call whose arguments, if it has any, are a child of `holder`.
    pub fn call_of(&mut self, callee: ExprId, holder: Syntax) -> ExprId {
        let list = holder.child("value_arguments");
        if list.exists() { self.call_with(callee, Vec::new(), list, list.child("")) } else { ExprId::UNKNOWN }
    }

    fn call_with(&mut self, callee: ExprId, types: Vec<ExprId>, list: Syntax, trailing: Syntax) -> ExprId {
        let (call, mut arguments) = (self.out.start_call(), Arguments { types, ..Arguments::default() });
        for argument in list.children().filter(|it| it.is("value_argument")) {
            let value = self.argument(argument.last(), call, &arguments);
            arguments.spreads |= argument.has("*") || argument.last().is("spread_expression");
            Builder::push_argument(
                &mut arguments,
                if argument.has("=") { argument.first() } else { argument.child("") },
                value,
            );
        }
        if trailing.exists() {
            let value = self.argument(trailing, call, &arguments);
            arguments.given.push(crate::lang::facts::Argument { keyword: None, value });
            arguments.has_trailing_lambda = true;
        }
        self.out.finish_known_call(call, callee, arguments)
    }

    fn argument(&mut self, node: Syntax, call: ExprId, earlier: &Arguments) -> ExprId {
        let takes_types = node.is("lambda_literal") || node.is("anonymous_function");
        let expected = if takes_types { self.out.expected(call, earlier) } else { ExprId::UNKNOWN };
        self.expecting(node, expected)
    }

    /// `key to value`
    fn infix(&mut self, node: Syntax) -> ExprId {
        let [left, name, right] = node.children().collect::<Vec<_>>()[..] else { return ExprId::UNKNOWN };
        let of = self.expression(left);
        // Operators may bind more tightly than the grammar has it.
        let is_plain = left.is("identifier") || left.is("string_literal") || left.is("this_expression");
        let of = if is_plain && !node.parent().is("binary_expression") { of } else { ExprId::UNKNOWN };
        let callee = self.out.member(of, identifier(name), name, Namespaces::FUNCTION);
        let (call, mut arguments) = (self.out.start_call(), Arguments::default());
        let value = self.argument(right, call, &arguments);
        arguments.push(value);
        self.out.finish_call(call, callee, arguments)
    }

    /// An expression in a place that takes a value like `expected`, from which a lambda has its types.
    pub fn expecting(&mut self, node: Syntax, expected: ExprId) -> ExprId {
        if node.is("anonymous_function") {
            let function = self.out.enter_lambda(node);
            self.signature_and_body(function, node);
            self.out.leave_lambda(function, ExprId::UNKNOWN);
            return ExprId::UNKNOWN;
        }
        if !node.is("lambda_literal") {
            return self.expression(node);
        }
        let (lambda, scope) = (self.out.enter_lambda(node), self.out.scope);
        let receiver = self.out.wrap(expected, Node::ReceiverOf);
        self.out[scope].receiver = Some(receiver);
        let outer = self.this(node.child(""));
        let this = self.out.synthetic(Node::FirstOf([receiver, outer].into()));
        self.receivers.push((Default::default(), this));
        for (index, parameter) in node.child("lambda_parameters").children().enumerate() {
            let value = self.out.parameter_of(expected, index);
            self.bind(parameter, value, 0);
        }
        if !node.has("->") {
            let value = self.out.parameter_of(expected, 0);
            self.out.local_named("it", Span::default(), value, 0);
        }
        let statements = node.children().filter(|part| !part.is("lambda_parameters") && !is_type(*part));
        let result = statements.fold(ExprId::UNKNOWN, |_, statement| self.expression(statement));
        self.receivers.pop();
        let returns_early = node.descendants().take(MOST_SEARCHED).any(|part| part.is("return@"))
            || node.descendants().nth(MOST_SEARCHED).is_some();
        self.out.leave_lambda(lambda, if returns_early { ExprId::UNKNOWN } else { result })
    }
}

/// The result of a lambda with more nodes than this is not followed.
const MOST_SEARCHED: usize = 2000;
