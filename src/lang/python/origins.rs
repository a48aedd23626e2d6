//! What a name in this file stands for, as far as the file's own imports and definitions tell.

use ruff_python_ast::Expr;

use super::imports::is_standard_anywhere;
use super::lower::{Lowering, last_name};

/// Where a name at the top of a file comes from.
#[derive(Clone, Copy)]
pub enum Origin<'a> {
    /// The module, and the name that it has there: `from functools import cache as memo`. Empty for the module itself.
    Import {
        module: &'a str,
        name: &'a str,
        is_relative: bool,
    },
    Function,
    Class,
    /// `API_VERSION = 2` is a constant.
    Variable {
        is_constant: bool,
    },
}

impl Origin<'_> {
    /// Whether this is a relative import, and `other` an absolute one of the same name.
    pub fn is_relative_spelling_of(self, other: Self) -> bool {
        match (self, other) {
            (
                Self::Import { module, name, is_relative },
                Self::Import { module: second, name: same, is_relative: too },
            ) => {
                let is_same_module = module.rsplit('.').zip(second.rsplit('.')).all(|(a, b)| a == b);
                name == same && is_relative && !too && is_same_module
            }
            _ => false,
        }
    }
}

/// Packages that carry the standard library's names to older versions.
const BACKPORTS: [&str; 3] = ["typing_extensions", "backports", "_typeshed"];

impl<'a> Lowering<'a> {
    /// Of the first name in `a.b.c(...)`. None for a built-in name, and for one that a wildcard brings.
    pub fn origin(&self, expr: &Expr) -> Option<Origin<'a>> {
        match expr {
            Expr::Name(name) => self.origins.get(name.id.as_str()).copied(),
            Expr::Attribute(attribute) => self.origin(&attribute.value),
            Expr::Call(call) => self.origin(&call.func),
            Expr::Subscript(subscript) => self.origin(&subscript.value),
            _ => None,
        }
    }

    /// The name that the standard library gives to `expr` or to what it calls. Empty if it comes from elsewhere.
    pub fn standard_name<'e>(&self, expr: &'e Expr) -> &'e str
    where
        'a: 'e,
    {
        let callee = expr.as_call_expr().map_or(expr, |call| &call.func);
        match self.origin(expr) {
            // Libraries hand these names on through modules of their own, and typeshed defines them.
            _ if self.is_library => last_name(expr),
            None => last_name(expr),
            Some(Origin::Import { module, name, is_relative: false }) => {
                let package = module.split('.').next().unwrap_or_default();
                match is_standard_anywhere(package) || BACKPORTS.contains(&package) {
                    true if callee.is_name_expr() => name,
                    true => last_name(expr),
                    false => "",
                }
            }
            Some(_) => "",
        }
    }

    /// Whether `expr` is, or calls, a function or class that this file defines.
    pub fn is_own(&self, expr: &Expr) -> bool {
        let callee = expr.as_call_expr().map_or(expr, |call| &call.func);
        callee.is_name_expr() && matches!(self.origin(callee), Some(Origin::Function | Origin::Class))
    }
}
