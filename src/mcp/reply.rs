//! The shape of a result: one object of bounded size that says where it was cut.

use anyhow::Result;
use serde_json::{Map, Value, json};

use crate::project::Project;
use crate::report::{Report, text};

pub const MOST_ITEMS: usize = 50;
const MOST_TEXT_BYTES: usize = 16_000;

/// A report, with the folder that it is about.
pub fn of_report(project: &Project, mut report: Report) -> Result<Value> {
    report.notes.extend(project.config.warnings.iter().cloned());
    report.set("root", project.root.to_string_lossy());
    report.set("summary", text::summary(&report));
    report.set("note", report.notes.join("; "));
    Ok(serde_json::to_value(report)?)
}

pub fn add_note(result: &mut Value, note: &str) {
    let mut notes: Vec<String> = serde_json::from_value(result["notes"].take()).unwrap_or_default();
    notes.push(note.to_owned());
    result["note"] = notes.join("; ").into();
    result["notes"] = notes.into();
}

/// Adds the fields of one object to another.
pub fn merged(mut result: Value, more: Value) -> Value {
    if let (Some(result), Value::Object(more)) = (result.as_object_mut(), more) {
        result.extend(more);
    }
    result
}

/// Cuts long lists and texts. `truncated` gives the full length of each, by its JSON pointer.
pub fn capped(mut result: Value) -> Value {
    let mut lengths = Map::new();
    cut(&mut result, "", &mut lengths);
    if lengths.is_empty() { result } else { merged(result, json!({"truncated": lengths})) }
}

fn cut(value: &mut Value, pointer: &str, lengths: &mut Map<String, Value>) {
    match value {
        Value::String(text) if text.len() > MOST_TEXT_BYTES => {
            lengths.insert(pointer.to_owned(), text.len().into());
            text.truncate(text.floor_char_boundary(MOST_TEXT_BYTES));
        }
        Value::Array(items) => {
            if items.len() > MOST_ITEMS {
                lengths.insert(pointer.to_owned(), items.len().into());
                // Warnings must not crowd errors out.
                items.sort_by_key(|item| item["severity"] != "error");
                items.truncate(MOST_ITEMS);
            }
            items.iter_mut().enumerate().for_each(|(at, item)| cut(item, &format!("{pointer}/{at}"), lengths));
        }
        Value::Object(fields) => {
            fields.iter_mut().for_each(|(name, field)| cut(field, &format!("{pointer}/{name}"), lengths));
        }
        _ => {}
    }
}
