//! Statements and expressions.

use super::extract::{Extractor, is_name};
use crate::lang::facts::{Arguments, Def, DefKind, Doubt, ExprId, Marks, Namespaces, Node, ScopeId};
use crate::lang::notes::Topic;
use crate::project::text::words;
use crate::syntax::cst::Syntax;

const ALWAYS_SET: [&str; 12] = [
    "$GLOBALS",
    "$_SERVER",
    "$_GET",
    "$_POST",
    "$_FILES",
    "$_COOKIE",
    "$_SESSION",
    "$_REQUEST",
    "$_ENV",
    "$http_response_header",
    "$argv",
    "$argc",
];
/// What looks like a function and is part of the grammar.
const CONSTRUCTS: [&str; 9] = ["isset", "empty", "eval", "exit", "die", "list", "array", "unset", "__halt_compiler"];

impl<'t> Extractor<'t> {
    pub fn lower(&mut self, node: Syntax<'t>) -> ExprId {
        match node.kind() {
            "variable_name" => return self.variable(node),
            "parenthesized_expression" | "clone_expression" => return self.lower(node.last()),
            "named_type" => return self.type_of(node),
            "function_call_expression" => return self.function_call(node),
            "object_creation_expression" => return self.creation(node),
            "member_call_expression" | "nullsafe_member_call_expression" | "scoped_call_expression" => {
                let callee = self.access(node, Namespaces::FUNCTION);
                return self.call(callee, node.field("arguments"));
            }
            "member_access_expression" | "nullsafe_member_access_expression" | "scoped_property_access_expression" => {
                return self.access(node, Namespaces::VALUE);
            }
            "class_constant_access_expression" if node.last().text() == "class" => {
                self.mention(node.first(), Marks::QUIET);
            }
            "class_constant_access_expression" => {
                let class = self.reference(node.first(), Namespaces::TYPE);
                return self.named_member(class, node.last(), Namespaces::VALUE);
            }
            "assignment_expression" => {
                let value = self.lower(node.field("right"));
                let is_annotated = node.parent().preceding().next().is_some_and(|it| it.is("comment"));
                self.assign(node.field("left"), if is_annotated { ExprId::UNKNOWN } else { value });
            }
            "augmented_assignment_expression" | "reference_assignment_expression" => {
                self.quietly_if(node.is("reference_assignment_expression"), node.field("right"));
                self.assign(node.field("left"), ExprId::UNKNOWN);
            }
            "foreach_statement" => {
                let mut parts = node.children();
                parts.next().into_iter().for_each(|iterated| self.quietly_if(false, iterated));
                parts.next().into_iter().for_each(|target| self.assign(target, ExprId::UNKNOWN));
                parts.for_each(|body| self.quietly_if(false, body));
            }
            "catch_clause" => {
                self.walk(node.field("type"));
                self.assign(node.field("name"), ExprId::UNKNOWN);
                self.lower(node.field("body"));
            }
            "global_declaration" | "by_ref" => self.assign_all(node),
            "static_variable_declaration" => self.assign(node.field("name"), ExprId::UNKNOWN),
            "unset_statement" => node.children().for_each(|target| self.quietly_if(true, target)),
            "error_suppression_expression" => self.quietly_if(true, node.first()),
            "binary_expression" => self.binary(node),
            "anonymous_function" | "arrow_function" => self.closure(node),
            "attribute" => {
                // PHP looks an attribute's class up only if something asks for it.
                self.mention(node.first(), Marks::QUIET);
            }
            "dynamic_variable_name" => self.open_scope(),
            kind if kind.starts_with("include") || kind.starts_with("require") => {
                self.open_scope();
                self.walk(node);
            }
            _ if is_name(node) || self.declaration(node) => {}
            _ => {
                self.read_annotations(node);
                self.walk(node);
            }
        }
        ExprId::UNKNOWN
    }

    /// `@var Child $node` says more of a variable than its declaration does.
    fn read_annotations(&mut self, node: Syntax) {
        for comment in node.tokens().filter(|token| token.is("comment") && token.text().contains("var ")) {
            let variables = comment.text().split_whitespace().filter(|word| word.starts_with('$'));
            self.frame.narrowed.extend(variables.map(|name| name.replace("$this", "this").replace("->", ".")));
        }
    }

    /// Variables may come into this function by other ways than assignment.
    fn open_scope(&mut self) {
        let scope = self.facts.scope;
        self.facts.doubt(scope, Doubt::DYNAMIC);
    }

    /// With `is_probe`, the variable or property that the node reads need not exist.
    fn quietly_if(&mut self, is_probe: bool, node: Syntax<'t>) {
        let mut root = node;
        while is_probe && (root.is("subscript_expression") || root.kind().ends_with("access_expression")) {
            if root.field("name").is("name") {
                self.facts.note_dynamic_member(root.field("name").text());
            }
            root = root.first();
        }
        if is_probe && root.is("variable_name") {
            self.frame.maybe_set.push(root.text().into());
        }
        self.lower(node);
    }

    fn variable(&mut self, node: Syntax) -> ExprId {
        match (node.text(), self.class) {
            ("$this", Some(class)) => {
                let class = self.facts.synthetic(Node::Def(class));
                self.facts.add(Node::This(class), node)
            }
            (name, _) if name == "$this" || ALWAYS_SET.contains(&name) => ExprId::UNKNOWN,
            _ => {
                let id = self.facts.name_at(node, Namespaces::VALUE);
                // Top-level code shares its variables with whatever includes it, and so do its arrow functions.
                let is_own = |scope: ScopeId| {
                    let owner = self.facts[scope].owner.map(|owner| &self.facts[owner]);
                    owner.is_some_and(|owner| !owner.name.is_empty())
                };
                if self.facts.outward(self.facts.scope).any(is_own) { id } else { self.facts.mark(id, Marks::QUIET) }
            }
        }
    }

    fn assign_all(&mut self, node: Syntax<'t>) {
        node.children().for_each(|target| self.assign(target, ExprId::UNKNOWN));
    }

    fn assign(&mut self, target: Syntax<'t>, value: ExprId) {
        match target.kind() {
            "variable_name" => {
                self.frame.assigned.insert(target.text().into());
                let def = Def::new(target.text(), DefKind::Variable, target);
                self.facts.define(Def { spaces: Namespaces::VALUE, value: Some(value), ..def });
            }
            "list_literal" | "pair" | "by_ref" | "array_creation_expression" | "array_element_initializer" => {
                self.assign_all(target);
            }
            "member_access_expression" if target.field("name").is("name") => {
                // A property that is only ever assigned on `$this` is the class's own.
                let (name, object) = (target.field("name"), target.field("object"));
                match self.class.and_then(|class| self.facts[class].body).filter(|_| object.text() == "$this") {
                    Some(body) => {
                        let def = Def { spaces: Namespaces::VALUE, ..Def::new(name.text(), DefKind::Variable, name) };
                        self.facts.define_in(body, def);
                    }
                    None => self.quietly_if(true, target),
                }
            }
            "member_access_expression" => {
                if let Some(body) = self.class.and_then(|class| self.facts[class].body) {
                    self.facts.define_in(body, Def::new("__get", DefKind::Variable, 0..0));
                }
                self.lower(target);
            }
            _ => self.quietly_if(true, target),
        }
    }

    fn binary(&mut self, node: Syntax<'t>) {
        let (operator, right) = (node.field("operator").kind(), node.field("right"));
        if operator == "instanceof" {
            let tested = self.lower(node.field("left"));
            self.frame.narrowed.extend(self.facts.path_of(tested));
            self.mention(right, Marks::DOUBTFUL);
        } else {
            self.quietly_if(operator == "??", node.field("left"));
            self.lower(right);
        }
    }

    fn closure(&mut self, node: Syntax<'t>) {
        node.child("anonymous_function_use_clause").children().for_each(|used| self.quietly_if(false, used));
        let (scope, class) = (self.facts.scope, self.class);
        // A closure that is handed to `bind`, `call` or a macro runs with another `$this`.
        let call = std::iter::successors(Some(node), |it| it.parent().present()).skip(1).take(3);
        let is_rebound = { call }.any(|it| matches!(it.field("name").text(), "bind" | "bindTo" | "call" | "macro"));
        let is_kept =
            matches!(node.parent().kind(), "assignment_expression" | "return_statement") && self.binds_closures;
        self.class = class.filter(|_| !is_rebound && !is_kept);
        let def = self.facts.define(Def::new("", DefKind::Function, node));
        self.function(def, node, scope);
        self.class = class;
    }

    fn named_member(&mut self, of: ExprId, name: Syntax<'t>, spaces: Namespaces) -> ExprId {
        if name.is("name") && name.preceding().all(|before| !before.is("{")) {
            return self.facts.member_at(of, name, spaces);
        }
        self.lower(name);
        ExprId::UNKNOWN
    }

    fn access(&mut self, node: Syntax<'t>, spaces: Namespaces) -> ExprId {
        let name = node.field("name");
        let of = match node.field("scope").present() {
            Some(scope) => self.reference(scope, Namespaces::TYPE),
            None => self.lower(node.field("object")),
        };
        let is_static_property = node.is("scoped_property_access_expression") && name.is("variable_name");
        self.named_member(of, if is_static_property { name.first() } else { name }, spaces)
    }

    fn creation(&mut self, node: Syntax<'t>) -> ExprId {
        let made = node.first();
        if !made.is("anonymous_class") {
            let class = self.reference(made, Namespaces::TYPE);
            return self.call(class, node.child("arguments"));
        }
        self.call(ExprId::UNKNOWN, made.child("arguments"));
        let class = self.class(made);
        let class = self.facts.synthetic(Node::Def(class));
        self.facts.synthetic(Node::Literal(class))
    }

    fn function_call(&mut self, node: Syntax<'t>) -> ExprId {
        let (function, arguments) = (node.field("function"), node.field("arguments"));
        let name = function.text().trim_start_matches('\\').to_lowercase();
        let spelled = |argument: Syntax<'t>| {
            let text = argument.text().trim_end_matches("::class").trim_matches(['\'', '"']);
            text.rsplit('\\').next().unwrap_or(text)
        };
        match name.as_str() {
            "isset" | "empty" => {
                arguments.children().for_each(|argument| self.quietly_if(true, argument.last()));
                return ExprId::UNKNOWN;
            }
            "extract" | "eval" | "parse_str" => self.open_scope(),
            "method_exists" | "property_exists" => self.facts.note_dynamic_member(spelled(arguments.last())),
            "extension_loaded" => {
                self.facts.note(Topic::TestsExtension, &words(arguments.text()).next().unwrap_or("?").to_lowercase())
            }
            "class_alias" => self.facts.note(Topic::ClassAlias, arguments.children().nth(1).map_or("", spelled)),
            "defined" | "is_callable" => {
                let last = spelled(arguments.first()).rsplit([':', '\'', '"']).find(|part| part.len() > 1);
                self.probed.extend(last.map(str::to_lowercase));
            }
            _ if name.ends_with("_exists") => drop(self.probed.insert(spelled(arguments.first()).to_lowercase())),
            _ => {}
        }
        let is_construct = CONSTRUCTS.contains(&name.as_str());
        let callee = if is_construct { ExprId::UNKNOWN } else { self.reference(function, Namespaces::FUNCTION) };
        self.call(callee, arguments)
    }

    fn call(&mut self, callee: ExprId, arguments: Syntax<'t>) -> ExprId {
        let mut shape = Arguments::default();
        let name = self.facts[callee].name().unwrap_or_default().to_lowercase();
        let tests_type = name.contains("instanceof") || matches!(&*name, "is_a" | "get_class" | "is_subclass_of");
        for argument in arguments.children() {
            let (keyword, value) = (argument.field("name"), argument.last());
            match keyword.present() {
                _ if value.is("variadic_unpacking") || !argument.is("argument") => {
                    (shape.spreads, shape.spreads_keywords) = (true, true);
                }
                Some(keyword) => shape.push_keyword(keyword.text(), keyword.span(), ExprId::UNKNOWN),
                None => shape.push(ExprId::UNKNOWN),
            }
            // The callee may take it by reference.
            if value.is("variable_name") {
                self.frame.maybe_set.push(value.text().into());
            }
            let value = self.lower(value);
            self.frame.narrowed.extend(self.facts.path_of(value).filter(|_| tests_type));
        }
        if callee == ExprId::UNKNOWN {
            return callee;
        }
        let result = self.facts.call(callee, shape);
        // `f(...)` makes a closure.
        if arguments.has("variadic_placeholder") { ExprId::UNKNOWN } else { result }
    }
}
