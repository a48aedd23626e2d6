//! Classes whose constructor is made from their fields: dataclasses, attrs, named tuples and Pydantic models.

use ruff_python_ast::{self as ast, Expr, Stmt};

use super::lower::{is_literally, keyword, last_name, span};
use crate::lang::facts::{Def, ScopeId};
use crate::lang::traits::{ClassTraits, Field, Form};

const FIELD_MAKERS: [&str; 5] = ["field", "Field", "ib", "attrib", "Attribute"];

/// What a class decorator makes of its class, if it is one that makes records, and whether the constructor is then
/// beyond what guard can list.
pub fn made_by(decorator: &Expr, text: &str, has_init: bool) -> Option<(ClassTraits, bool)> {
    let option = |name| decorator.as_call_expr().and_then(|call| keyword(&call.arguments, name));
    let is_keyword_only = is_literally(option("kw_only"), true) || is_literally(option("kw_only_default"), true);
    let is_attrs =
        text.starts_with("attr") || decorator.as_call_expr().map_or(decorator, |call| &call.func).is_name_expr();
    let form = match last_name(decorator) {
        "dataclass_transform" => Form::MakesRecords,
        "dataclass" if !text.contains("pydantic") && !text.contains("config") => Form::Record,
        "define" | "frozen" | "mutable" | "s" | "attrs" if is_attrs => Form::Record,
        _ => return None,
    };
    let keeps_own = has_init && is_literally(option("init"), false);
    let is_irregular = (option("init").is_some() && !keeps_own)
        || option("these").is_some()
        || option("field_transformer").is_some()
        || (option("kw_only").is_some() && !is_keyword_only);
    Some((ClassTraits { form, is_keyword_only, has_open_fields: false }, is_irregular))
}

/// How an assignment in a class body would take part in a record's constructor.
pub fn field(annotation: Option<&Expr>, value: Option<&Expr>, text: &str) -> Option<Field> {
    let declared = annotation.and_then(|annotation| text.get(span(annotation).range())).unwrap_or_default();
    let maker = value.and_then(Expr::as_call_expr).filter(|call| FIELD_MAKERS.contains(&last_name(&call.func)));
    let option = |name| maker.and_then(|call| keyword(&call.arguments, name));
    if (annotation.is_none() && maker.is_none()) || declared.contains("ClassVar") || is_literally(option("init"), false)
    {
        return None;
    }
    let has_default = maker.map_or(value.is_some(), |call| {
        let by_position = call.arguments.args.first().is_some_and(|first| !first.is_ellipsis_literal_expr());
        let spreads = call.arguments.keywords.iter().any(|given| given.arg.is_none());
        by_position
            || spreads
            || ["default", "default_factory", "factory"].into_iter().any(|name| option(name).is_some())
    });
    Some(Field {
        is_optional: has_default || declared.contains("default"),
        is_keyword_only: is_literally(option("kw_only"), true),
    })
}

/// Adjusts the fields among `defs` by what the whole class says. Returns whether its constructor may take more than
/// those, and whether its instances may have more attributes.
pub fn settle(class: &ast::StmtClassDef, form: Form, text: &str, defs: &mut [Def], body: ScopeId) -> (bool, bool) {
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

    let is_record = form == Form::Record;
    let is_classic_attrs = class
        .decorator_list
        .iter()
        .any(|given| matches!(last_name(&given.expression), "s" | "attrs") && !source(given).contains("auto_attribs"));
    let mut is_keyword_only = false;
    for field in defs.iter_mut().filter(|def| def.scope == body && def.variable().field.is_some()) {
        let written = text.get(field.extent.range()).unwrap_or_default();
        let is_marker = written.ends_with("KW_ONLY");
        let is_private = field.name.starts_with('_');
        is_keyword_only |= is_marker;
        // attrs drops the underscore from the argument's name; Pydantic takes no private field at all.
        is_open |= is_record
            && is_private
            && !is_marker
            && !class.decorator_list.iter().any(|given| last_name(&given.expression) == "dataclass");
        let is_left_out = is_marker
            || (!is_record && (is_private || field.name == "model_config"))
            || (is_classic_attrs && !written.contains("ib("));
        // Pydantic 1 lets a field that may be None be left out.
        let may_be_none = !is_record && ["Optional", "None", "Any"].iter().any(|word| written.contains(word));
        let has_default = may_be_none || settings.contains(&format!("@{}.default", field.name));
        let settled = field.variable().field.filter(|_| !is_left_out).map(|known| Field {
            is_optional: known.is_optional || has_default,
            is_keyword_only: known.is_keyword_only || is_keyword_only,
        });
        field.set_field(settled);
    }
    (is_open, has_extra("allow") || borrows_config)
}
