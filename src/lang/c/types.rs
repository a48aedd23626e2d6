//! Lowers the types, declarators and qualified names of C and C++.

use super::declarations::Lowering;
use super::{GLOBAL, POINTER};
use crate::lang::facts::{ExprId, Marks, Namespaces, Node};
use crate::syntax::cst::Syntax;

pub struct Declarator<'t> {
    pub name: Syntax<'t>,
    /// The type of a variable, or what a function returns.
    pub declared: ExprId,
    /// The part with the parameters, if it declares a function.
    pub function: Syntax<'t>,
}

impl Lowering {
    pub fn type_of(&mut self, node: Syntax) -> ExprId {
        match node.kind() {
            "struct_specifier" | "class_specifier" | "union_specifier" | "enum_specifier" => self.class(node),
            "type_identifier" | "qualified_identifier" | "template_type" => self.qualified(node, Namespaces::TYPE),
            "type_descriptor" => {
                let base = self.type_of(node.field("type"));
                let declarator = self.declarator(node.field("declarator"), base);
                if declarator.function.exists() { ExprId::UNKNOWN } else { declarator.declared }
            }
            _ => ExprId::UNKNOWN,
        }
    }

    pub fn pointer_to(&mut self, target: ExprId) -> ExprId {
        let pointer = if target == ExprId::UNKNOWN { target } else { self.out.builtin(POINTER) };
        self.out.apply(pointer, vec![target])
    }

    /// The reverse of `pointer_to`.
    pub fn pointee(&self, pointer: ExprId) -> ExprId {
        match &self.out[pointer].node {
            Node::Apply { of, arguments } if matches!(self.out[*of].node, Node::Builtin(_)) => arguments[0],
            _ => ExprId::UNKNOWN,
        }
    }

    /// `*names[3]`, read from the outside in. An array is a pointer here, and a reference is what it refers to.
    pub fn declarator<'t>(&mut self, mut node: Syntax<'t>, mut declared: ExprId) -> Declarator<'t> {
        let mut function = node.child("");
        while node.kind().ends_with("_declarator") && !node.is("structured_binding_declarator") {
            let kind = node.kind().trim_start_matches("abstract_");
            // `(*open)(void)` is a pointer to a function.
            if function.exists() && kind != "parenthesized_declarator" && kind != "attributed_declarator" {
                (function, declared) = (node.child(""), ExprId::UNKNOWN);
            }
            match kind {
                "function_declarator" => function = node,
                "pointer_declarator" | "array_declarator" => declared = self.pointer_to(declared),
                "variadic_declarator" => declared = ExprId::UNKNOWN,
                _ => {}
            }
            let inner = node.children().find(|it| {
                it.kind().ends_with("declarator")
                    || it.kind().ends_with("identifier") && it.role().is_empty()
                    || it.is("operator_name")
            });
            node = node.field("declarator").present().or(inner).unwrap_or(node.child(""));
        }
        // `Cart::operator bool() const` holds its own parameters.
        let cast = node.descendants().find(|it| it.is("operator_cast")).filter(|_| !function.exists());
        Declarator { name: node, declared, function: cast.map_or(function, |cast| cast.field("declarator")) }
    }

    /// `shop::Cart` and `add`, for `shop::Cart::add`.
    pub fn owner_of<'t>(&mut self, mut node: Syntax<'t>) -> (ExprId, Syntax<'t>) {
        let mut owner = None;
        while node.is("qualified_identifier") {
            owner = Some(match node.field("scope").present() {
                Some(scope) => self.segment(owner, scope, Namespaces::TYPE),
                None => self.out.synthetic(Node::Module(GLOBAL.into())),
            });
            node = node.field("name");
        }
        (owner.unwrap_or_default(), node)
    }

    pub fn qualified(&mut self, node: Syntax, spaces: Namespaces) -> ExprId {
        let (owner, last) = self.owner_of(node);
        self.segment((last != node).then_some(owner), last, spaces)
    }

    /// One name, with any template arguments.
    pub fn segment(&mut self, owner: Option<ExprId>, node: Syntax, spaces: Namespaces) -> ExprId {
        let name = node.field("name").present().filter(|_| node.kind().starts_with("template_")).unwrap_or(node);
        let named = match owner {
            _ if !name.kind().ends_with("identifier") || name.is("qualified_identifier") => ExprId::UNKNOWN,
            Some(owner) => self.out.member_at(owner, name, spaces),
            None => self.out.name_at(name, spaces),
        };
        if !node.is("template_type") {
            return named;
        }
        let arguments = self.template_arguments(node);
        self.out.apply(named, arguments)
    }

    /// An argument may be a value, and the grammar may have read `a < b || c > d` as a template.
    pub fn template_arguments(&mut self, node: Syntax) -> Vec<ExprId> {
        let marks = std::mem::replace(&mut self.out.marks, Marks::QUIET);
        // `unique_ptr<Item[]>` is another class than the one that the stubs have.
        let is_array = |argument: Syntax| argument.field("declarator").is("abstract_array_declarator");
        let written = node.field("arguments").children();
        let arguments = written.map(|it| if is_array(it) { ExprId::UNKNOWN } else { self.type_of(it) }).collect();
        self.out.marks = marks;
        arguments
    }
}
