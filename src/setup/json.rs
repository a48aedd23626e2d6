//! Edits JSON settings without disturbing their comments and layout.

use anyhow::{Context, Result};
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::Value;

/// The text after `edit` has had its top object. None if that leaves nothing at all.
pub fn edit(text: Option<&str>, edit: impl FnOnce(&CstObject) -> Result<()>) -> Result<Option<String>> {
    let text = text.filter(|text| !text.trim().is_empty()).unwrap_or("{}\n");
    let root = CstRootNode::parse(text, &Default::default()).context("it is not valid JSON")?;
    edit(&root.object_value_or_create().context("it does not hold a JSON object")?)?;
    Ok(Some(root.to_string()).filter(|text| !text.chars().all(|c| c.is_whitespace() || matches!(c, '{' | '}'))))
}

pub fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => CstInputValue::Bool(*value),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(name, value)| (name.clone(), input(value))).collect())
        }
    }
}

/// Null for text that is not JSON, with or without comments.
pub fn value(text: &str) -> Value {
    jsonc_parser::parse_to_serde_value(text, &Default::default()).unwrap_or_default()
}
