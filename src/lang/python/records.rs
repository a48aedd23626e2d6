//! Classes whose constructor is made from their fields: dataclasses, attrs, named tuples and Pydantic models.

use ruff_python_ast::{self as ast, Expr, Stmt};

use super::lower::{is_literally, keyword, last_name, span};
use crate::lang::facts::{Def, Flags, ScopeId};

const FIELD_MAKERS: [&str; 5] = ["field", "Field", "ib", "attrib", "Attribute"];

/// What a class decorator makes of its class, if it is one that makes records.
pub fn made_by(decorator: &Expr, text: &str) -> Option<Flags> {
    let option = |name| decorator.as_call_expr().and_then(|call| keyword(&call.arguments, name));
    let is_keyword_only = is_literally(option("kw_only"), true) || is_literally(option("kw_only_default"), true);
    let passing = if is_keyword_only { Flags::KEYWORD_ONLY } else { Flags::default() };
    let is_attrs =
        text.starts_with("attr") || decorator.as_call_expr().map_or(decorator, |call| &call.func).is_name_expr();
    match last_name(decorator) {
        "dataclass_transform" => Some(Flags::MAKES_RECORDS | passing),
        "dataclass" if !text.contains("pydantic") && !text.contains("config") => Some(Flags::RECORD | passing),
        "define" | "frozen" | "mutable" | "s" | "attrs" if is_attrs => Some(Flags::RECORD | passing),
        _ => None,
    }
    .map(|flags| {
        let is_irregular = option("init").is_some()
            || option("these").is_some()
            || option("field_transformer").is_some()
            || (option("kw_only").is_some() && !is_keyword_only);
        if is_irregular { flags | Flags::OPEN_CONSTRUCTOR } else { flags }
    })
}

/// How an assignment in a class body would take part in a record's constructor.
pub fn field_flags(annotation: Option<&Expr>, value: Option<&Expr>, text: &str) -> Flags {
    let declared = annotation.and_then(|annotation| text.get(span(annotation).range())).unwrap_or_default();
    let maker = value.and_then(Expr::as_call_expr).filter(|call| FIELD_MAKERS.contains(&last_name(&call.func)));
    let option = |name| maker.and_then(|call| keyword(&call.arguments, name));
    if (annotation.is_none() && maker.is_none()) || declared.contains("ClassVar") || is_literally(option("init"), false)
    {
        return Flags::default();
    }
    let has_default = maker.map_or(value.is_some(), |call| {
        let by_position = call.arguments.args.first().is_some_and(|first| !first.is_ellipsis_literal_expr());
        let spreads = call.arguments.keywords.iter().any(|given| given.arg.is_none());
        by_position
            || spreads
            || ["default", "default_factory", "factory"].into_iter().any(|name| option(name).is_some())
    });
    let mut flags = Flags::FIELD;
    if has_default || declared.contains("default") {
        flags |= Flags::OPTIONAL;
    }
    if is_literally(option("kw_only"), true) {
        flags |= Flags::KEYWORD_ONLY;
    }
    flags
}

/// Adjusts the fields among `defs` by what the whole class says. Returns more flags for the class, and whether its
/// instances may have attributes beyond their fields.
pub fn settle(class: &ast::StmtClassDef, flags: Flags, text: &str, defs: &mut [Def], body: ScopeId) -> (Flags, bool) {
    let source = |node: &dyn ruff_text_size::Ranged| text.get(span(&node.range()).range()).unwrap_or_default();
    let settings = class.body.iter().flat_map(|statement| match statement {
        Stmt::FunctionDef(method) => method.decorator_list.iter().map(|decorator| source(decorator)).collect(),
        Stmt::Assign(_) | Stmt::AnnAssign(_) | Stmt::ClassDef(_) => vec![source(statement)],
        _ => Vec::new(),
    });
    let settings: String = settings
        .chain(class.arguments.as_deref().map(|given| source(given)))
        .collect::<Vec<_>>()
        .join("\n")
        .replace([' ', '"', '\''], "");
    let has_extra =
        |mode: &str| ["extra=", "extra:", "extra=Extra."].iter().any(|key| settings.contains(&format!("{key}{mode}")));
    let borrows_config = settings.contains("model_config=")
        && !["model_config={", "ConfigDict(", "model_config=dict("].iter().any(|own| settings.contains(own));
    let rewrites_input = ["alias", "model_validator(mode=before", "model_validator(mode=wrap", "pre=True"]
        .iter()
        .any(|sign| settings.contains(sign));
    let mut is_open = has_extra("allow") || has_extra("ignore") || borrows_config || rewrites_input;

    let is_record = flags.has(Flags::RECORD);
    let is_classic_attrs = class
        .decorator_list
        .iter()
        .any(|given| matches!(last_name(&given.expression), "s" | "attrs") && !source(given).contains("auto_attribs"));
    let mut is_keyword_only = false;
    for field in defs.iter_mut().filter(|def| def.scope == body && def.flags.has(Flags::FIELD)) {
        let written = text.get(field.extent.range()).unwrap_or_default();
        let is_marker = written.ends_with("KW_ONLY");
        let is_private = field.name.starts_with('_');
        is_keyword_only |= is_marker;
        // attrs drops the underscore from the argument's name; Pydantic takes no private field at all.
        is_open |= is_record
            && is_private
            && !is_marker
            && !class.decorator_list.iter().any(|given| last_name(&given.expression) == "dataclass");
        if is_marker
            || (!is_record && (is_private || field.name == "model_config"))
            || (is_classic_attrs && !written.contains("ib("))
        {
            field.flags = field.flags.without(Flags::FIELD);
        }
        if is_keyword_only {
            field.flags |= Flags::KEYWORD_ONLY;
        }
        // Pydantic 1 lets a field that may be None be left out.
        let may_be_none = !is_record && ["Optional", "None", "Any"].iter().any(|word| written.contains(word));
        if may_be_none || settings.contains(&format!("@{}.default", field.name)) {
            field.flags |= Flags::OPTIONAL;
        }
    }
    (if is_open { Flags::OPEN_FIELDS } else { Flags::default() }, has_extra("allow") || borrows_config)
}
