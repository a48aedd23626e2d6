//! Lowers Kotlin's types.

use super::declarations::{Lowering, dotted, identifier};
use crate::lang::builder_typed::is_capitalised;
use crate::lang::facts::{DefId, ExprId, Marks, Namespaces, Node};
use crate::syntax::cst::Syntax;

pub fn is_type(node: Syntax) -> bool {
    node.kind().ends_with("_type")
}

impl Lowering {
    /// A nullable type has the members of the plain one.
    pub fn type_of(&mut self, node: Syntax) -> ExprId {
        match node.kind() {
            "user_type" => self.named_type(node),
            "nullable_type" | "parenthesized_type" | "non_nullable_type" | "type_projection" | "parameter" => {
                node.children().find(|child| is_type(*child)).map(|inner| self.type_of(inner)).unwrap_or_default()
            }
            "function_type" => {
                let receiver = node.has(".").then(|| node.children().find(|child| is_type(*child))).flatten();
                let receiver = receiver.map(|written| self.type_of(written));
                let parameters: Vec<ExprId> =
                    node.child("function_type_parameters").children().map(|it| self.type_of(it)).collect();
                let returns = self.type_of(node.last());
                self.out.function_type(receiver, &parameters, returns)
            }
            _ => ExprId::UNKNOWN,
        }
    }

    /// `Cart`, `Map.Entry<K, V>` or `java.io.File`.
    fn named_type(&mut self, node: Syntax) -> ExprId {
        let parts: Vec<Syntax> = node.children().filter(|part| part.is("identifier")).collect();
        let lists = node.children().filter(|part| part.is("type_arguments"));
        let arguments = lists.map(|list| self.type_arguments(list)).last().filter(|_| node.last().is("type_arguments"));
        let first_class =
            parts.iter().position(|part| is_capitalised(part.text())).unwrap_or(parts.len().saturating_sub(1));
        let (package, names) = parts.split_at(first_class);
        let (start, rest) = match (package.last(), names) {
            (Some(&last), _) => (self.out.add(Node::Module(dotted(package).into()), last), names),
            (None, [first, rest @ ..]) if !matches!(first.text(), "_" | "dynamic" | "Nothing") => {
                (self.out.name(identifier(*first), *first, Namespaces::TYPE), rest)
            }
            _ => return ExprId::UNKNOWN,
        };
        let named = rest.iter().fold(start, |of, &name| self.out.member(of, identifier(name), name, Namespaces::TYPE));
        self.out.apply(named, arguments.unwrap_or_default())
    }

    pub fn type_arguments(&mut self, list: Syntax) -> Vec<ExprId> {
        // The grammar may read `a < b, c > (d)` as a call with type arguments.
        let marks = self.out.marks;
        let lower = |argument: Syntax| {
            let is_plain = argument.text().starts_with(char::is_lowercase);
            self.out.marks = if is_plain { marks | Marks::QUIET } else { marks };
            self.type_of(argument)
        };
        let arguments = list.children().map(lower).collect();
        self.out.marks = marks;
        arguments
    }

    pub fn type_parameters(&mut self, owner: DefId, node: Syntax) {
        let (own, constraints) = (node.child("type_parameters").children(), node.child("type_constraints").children());
        let names = own.clone().map(|parameter| parameter.child("identifier"));
        self.out[owner].detail_mut().type_parameters =
            names.map(|name| self.out.type_parameter(identifier(name), name).1).collect();
        for bounded in own.chain(constraints).filter(|it| is_type(it.last())) {
            let bound = self.type_of(bounded.last());
            if let Some(parameter) = self.out.type_parameter_named(identifier(bounded.child("identifier"))) {
                self.out.add_bound(parameter, bound);
            }
        }
    }
}
