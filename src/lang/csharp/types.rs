//! Lowers C#'s types.

use super::ARRAY;
use super::declarations::{Lowering, identifier};
use super::namespaces::GLOBAL;
use crate::lang::facts::{ExprId, Namespaces, Node};
use crate::syntax::cst::Syntax;

const KEYWORDS: [(&str, &str); 15] = [
    ("bool", "Boolean"),
    ("byte", "Byte"),
    ("char", "Char"),
    ("decimal", "Decimal"),
    ("double", "Double"),
    ("float", "Single"),
    ("int", "Int32"),
    ("long", "Int64"),
    ("object", "Object"),
    ("sbyte", "SByte"),
    ("short", "Int16"),
    ("string", "String"),
    ("uint", "UInt32"),
    ("ulong", "UInt64"),
    ("ushort", "UInt16"),
];

/// The name in `Cart` or in `List<Cart>`.
pub fn simple_name(node: Syntax<'_>) -> Syntax<'_> {
    if node.is("generic_name") { node.first() } else { node }
}

impl Lowering {
    pub fn type_of(&mut self, node: Syntax) -> ExprId {
        self.type_in(node, Namespaces::TYPE)
    }

    /// Where the grammar may have taken a constant for a type, `spaces` holds values too: `x is Limit`.
    pub fn type_in(&mut self, node: Syntax, spaces: Namespaces) -> ExprId {
        match node.kind() {
            "identifier" if matches!(node.text(), "dynamic" | "nint" | "nuint" | "var" | "_" | "await") => {
                ExprId::UNKNOWN
            }
            "identifier" | "generic_name" => {
                let name = simple_name(node);
                let named = self.out.name(identifier(name), name, spaces);
                self.applied(named, node)
            }
            "qualified_name" | "alias_qualified_name" => {
                let of = match node.field("alias").text() {
                    "" => self.qualifier(node.field("qualifier"), spaces),
                    "global" => self.out.synthetic(Node::Module(GLOBAL.into())),
                    _ => ExprId::UNKNOWN,
                };
                let name = simple_name(node.field("name"));
                let named = self.out.member(of, identifier(name), name, spaces);
                self.applied(named, node.field("name"))
            }
            "predefined_type" => {
                let class = KEYWORDS.iter().find(|(keyword, _)| *keyword == node.text());
                class.map(|(_, class)| self.out.builtin(&format!("System.{class}"))).unwrap_or_default()
            }
            "array_type" => {
                let element = self.type_of(node.field("type"));
                self.expression(node.field("rank"));
                self.array_of(element)
            }
            "nullable_type" => {
                let wrapped = self.type_in(node.field("type"), spaces);
                self.out.wrap(wrapped, Node::Optional)
            }
            "ref_type" | "scoped_type" => self.type_of(node.field("type")),
            "tuple_type" => {
                node.children().for_each(|element| _ = self.type_of(element.field("type")));
                ExprId::UNKNOWN
            }
            _ => ExprId::UNKNOWN,
        }
    }

    /// `A.B` in `A.B.C`, which may be a namespace.
    fn qualifier(&mut self, node: Syntax, spaces: Namespaces) -> ExprId {
        if node.is("identifier") { self.out.name(identifier(node), node, spaces) } else { self.type_in(node, spaces) }
    }

    pub fn array_of(&mut self, element: ExprId) -> ExprId {
        let array = self.out.builtin(ARRAY);
        self.out.apply(array, vec![element])
    }

    /// Of the types that `named` may be, the one with as many type parameters as `node` gives arguments.
    pub fn applied(&mut self, named: ExprId, node: Syntax) -> ExprId {
        let arguments = self.type_arguments(node);
        self.out.synthetic(Node::Apply { of: named, arguments: arguments.into() })
    }

    pub fn type_arguments(&mut self, name: Syntax) -> Vec<ExprId> {
        let list = name.child("type_argument_list");
        match list.exists() && !list.first().exists() {
            // `typeof(Dictionary<,>)`
            true => vec![ExprId::UNKNOWN; 1 + list.text().matches(',').count()],
            false => list.children().map(|argument| self.type_of(argument)).collect(),
        }
    }
}
