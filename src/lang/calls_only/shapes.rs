//! The node kinds by which the six grammars write classes, functions, variables and types.

use crate::syntax::cst::Syntax;

/// Classes whose members are all written out, in their bodies or in their bases.
const CLOSED: [&str; 10] = [
    "class_declaration",
    "class_specifier",
    "companion_object",
    "interface_declaration",
    "object_declaration",
    "protocol_declaration",
    "record_declaration",
    "struct_declaration",
    "struct_specifier",
    "union_specifier",
];
const OPEN: [&str; 5] =
    ["enum_declaration", "enum_entry", "extension_type_declaration", "mixin_declaration", "object_literal"];
const BODIES: [&str; 2] = ["class_body", "enum_class_body"];
const BASE_LISTS: [&str; 6] =
    ["base_class_clause", "base_list", "delegation_specifiers", "interfaces", "mixins", "superclass"];

pub const FUNCTIONS: [&str; 12] = [
    "constructor_declaration",
    "external_function_declaration",
    "function_declaration",
    "getter_declaration",
    "init_declaration",
    "local_function_declaration",
    "local_function_statement",
    "method_declaration",
    "preproc_function_def",
    "protocol_function_declaration",
    "secondary_constructor",
    "setter_declaration",
];
/// Code outside any function, whose names are counted as a function's are.
pub const INITIALISERS: [&str; 5] = [
    "anonymous_initializer",
    "initialized_identifier",
    "property_declaration",
    "static_final_declaration",
    "variable_declarator",
];
/// Each makes a name stand for a type or a text that is not followed.
pub const UNFOLLOWED: [&str; 9] = [
    "alias_declaration",
    "associatedtype_declaration",
    "delegate_declaration",
    "optional_type_parameter_declaration",
    "preproc_def",
    "type_alias",
    "type_parameter",
    "type_parameter_declaration",
    "typealias_declaration",
];
pub const DECLARATIONS_OF_C: [&str; 6] = [
    "declaration",
    "field_declaration",
    "function_definition",
    "optional_parameter_declaration",
    "parameter_declaration",
    "type_definition",
];
const ACCESSES: [&str; 6] = [
    "assignable_expression",
    "field_expression",
    "member_access_expression",
    "member_expression",
    "navigation_expression",
    "null_aware_member_expression",
];
/// A name directly in one of these is only read or assigned: neither bound anew nor tested for its type.
const PLAIN_USES: [&str; 13] = [
    "argument",
    "argument_list",
    "arguments",
    "assignable_expression",
    "assignment_expression",
    "binary_expression",
    "control_transfer_statement",
    "named_argument",
    "pointer_expression",
    "return_expression",
    "return_statement",
    "unary_expression",
    "value_argument",
];

pub fn is_identifier(node: Syntax) -> bool {
    node.kind().ends_with("identifier") && node.tokens().all(|part| part.span() == node.span())
}

pub fn spelling<'t>(name: Syntax<'t>) -> &'t str {
    name.text().trim_matches('`')
}

fn identifier_in(node: Syntax) -> Option<Syntax> {
    node.children().find(|part| is_identifier(*part))
}

/// The name that a node defines, or an absent node.
pub fn name_of(node: Syntax) -> Syntax {
    node.field("name").present().or_else(|| identifier_in(node)).unwrap_or(node.field("name"))
}

pub fn has_modifier(node: Syntax, word: &str) -> bool {
    let lists = node.children().filter(|part| part.kind().contains("modifier") || part.is("storage_class_specifier"));
    lists.flat_map(Syntax::descendants).any(|part| part.text() == word)
}

pub fn is_extension(node: Syntax) -> bool {
    node.is("extension_declaration") || (node.is("class_declaration") && node.has("extension"))
}

pub fn is_class(node: Syntax) -> bool {
    let has_body = node.field("body").exists() || BODIES.iter().any(|body| node.has(body));
    // The members of a union or a struct with no name of any kind belong to the one around it.
    let is_inline = node.parent().is("field_declaration") && !node.parent().field("declarator").exists();
    match node.kind() {
        "class_specifier" | "struct_specifier" | "union_specifier" => {
            has_body && (!is_inline || node.field("name").exists())
        }
        "enum_entry" => has_body,
        kind => CLOSED.contains(&kind) || OPEN.contains(&kind),
    }
}

/// Whether the compiler, a macro or another part of the class may add members that its body does not show.
pub fn hides_members(class: Syntax) -> bool {
    let has_attribute = class.has("attribute") || class.child("modifiers").has("attribute");
    OPEN.contains(&class.kind())
        || class.has("enum_class_body")
        || class.has("mixin_application_class")
        || (class.has("primary_constructor") && class.field("body").exists())
        || has_attribute
        || ["partial", "expect", "actual", "enum"].iter().any(|word| has_modifier(class, word))
}

pub fn bases(class: Syntax) -> Vec<Syntax> {
    let mut found: Vec<_> =
        class.children().filter(|part| part.is("inheritance_specifier")).map(Syntax::first).collect();
    let mut lists: Vec<_> = class.children().filter(|part| BASE_LISTS.contains(&part.kind())).collect();
    while let Some(list) = lists.pop() {
        for base in list.children() {
            match base.kind() {
                "access_specifier" | "argument_list" => {}
                "mixins" | "delegation_specifier" => lists.push(base),
                "constructor_invocation" | "explicit_delegation" | "primary_constructor_base_type" => {
                    found.push(base.first())
                }
                _ => found.push(base),
            }
        }
    }
    found
}

/// The one identifier of a type that is neither qualified, optional nor built from others.
pub fn plain_type(node: Syntax) -> Option<Syntax> {
    match node.kind() {
        "identifier" | "type_identifier" | "namespace_identifier" => Some(node),
        "struct_specifier" | "union_specifier" => plain_type(node.field("name")),
        "type" | "user_type" if node.tokens().skip(1).all(|part| part.is("type_arguments")) => plain_type(node.first()),
        _ => None,
    }
}

/// The name in a C declarator, and the list of parameters if it declares a function.
pub fn declared(mut declarator: Syntax) -> (Syntax, Option<Syntax>) {
    let mut parameters = None;
    while declarator.kind().ends_with("declarator") {
        parameters = declarator.field("parameters").present();
        declarator = declarator.field("declarator").present().unwrap_or(declarator.last());
    }
    (declarator, parameters)
}

/// The node that holds a function's name and parameters, which Dart nests in the declaration.
pub fn signature(function: Syntax) -> Option<Syntax> {
    let inner = |node| Syntax::children(node).find(|part| part.kind().ends_with("_signature"));
    std::iter::successors(inner(function), |node| inner(*node)).last()
}

pub struct Variable<'t> {
    pub name: Syntax<'t>,
    pub declared: Option<Syntax<'t>>,
    pub value: Option<Syntax<'t>>,
    /// The statement or the parameter.
    pub whole: Syntax<'t>,
}

/// The variables, fields or parameters that a node declares, in every language but C and C++.
pub fn variables<'t>(node: Syntax<'t>) -> Vec<Variable<'t>> {
    let parent = node.parent();
    let after = |holder: Syntax<'t>, sign| holder.tokens().skip_while(|part| !part.is(sign)).nth(1);
    let one = |declared, value, whole| vec![Variable { name: name_of(node), declared, value, whole }];
    match node.kind() {
        "variable_declarator" => one(
            parent.field("type").present().filter(|kind| !kind.is("implicit_type")),
            after(node, "="),
            parent.parent(),
        ),
        "variable_declaration" if parent.is("property_declaration") => {
            one(after(node, ":"), after(parent, "="), parent)
        }
        "initialized_variable_declaration" => one(node.child("type").present(), after(node, "="), parent),
        "parameter" if node.has("...") || parent.is("function_type_parameters") => Vec::new(),
        "parameter" => one(node.field("type").present().or_else(|| after(node, ":")), None, node),
        "formal_parameter" if !node.has("formal_parameter_list") => one(node.child("type").present(), None, node),
        "class_parameter" | "enum_member_declaration" | "event_declaration" => one(None, None, node),
        "initialized_identifier" | "static_final_declaration" => one(None, None, node),
        "property_declaration" | "protocol_property_declaration" | "enum_entry" => {
            let is_single = node.fields("name").count() == 1;
            let variable = |name: Syntax<'t>| Variable {
                name: name.field("bound_identifier").present().unwrap_or(name),
                declared: after(node.child("type_annotation"), ":").filter(|_| is_single),
                value: after(node, "=").filter(|_| is_single),
                whole: node,
            };
            node.fields("name").map(variable).collect()
        }
        _ => Vec::new(),
    }
}

/// What stands before the dot, if `name` stands after it.
pub fn receiver_of(name: Syntax) -> Option<Syntax> {
    let part = if name.parent().is("navigation_suffix") { name.parent() } else { name };
    let access = part.parent();
    let is_member = ACCESSES.contains(&access.kind()) && access.last() == part && !access.has("::") && !access.has("[");
    access.tokens().next().filter(|first| is_member && *first != part && !access.has(".*"))
}

pub fn is_this(node: Syntax) -> bool {
    matches!(node.kind(), "this" | "this_expression" | "self_expression") && matches!(node.text(), "this" | "self")
}

/// The call in which brackets follow `name` at once.
pub fn call_of(name: Syntax) -> Option<Syntax> {
    // The callee may be wrapped, in `this.f` or by a grammar that binds a prefix operator first.
    let mut callee = name;
    while callee.parent().exists() && callee.parent().span().end == name.span().end && callee.parent().last() == callee
    {
        callee = callee.parent();
    }
    let call = callee.parent();
    let is_call = matches!(call.kind(), "call_expression" | "invocation_expression") && call.first() == callee;
    (is_call && call.text()[callee.text().len()..].starts_with('(')).then_some(call)
}

/// Whether this occurrence may bind the name, or narrow its type.
pub fn may_bind(name: Syntax) -> bool {
    let parent = name.parent().kind();
    let is_label = matches!(parent, "navigation_suffix" | "value_argument_label" | "label");
    let is_type = name.is("type_identifier") || matches!(parent, "user_type" | "object_creation_expression");
    !(is_label || is_type || ACCESSES.contains(&parent) || PLAIN_USES.contains(&parent) || call_of(name).is_some())
}
