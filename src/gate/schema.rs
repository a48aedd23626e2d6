//! Validates JSON and YAML against a JSON Schema. No reference is fetched from the network.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use jsonschema::{Retrieve, Uri, Validator};
use serde_json::Value;

use crate::project::{Lines, text};
use crate::report::{Finding, Rule};

/// An error quotes the value that it is about, which may be the whole document.
const LONGEST_MESSAGE: usize = 300;

/// Reads the schemas that one on disk refers to.
struct LocalFiles {
    is_allowed: bool,
}

impl Retrieve for LocalFiles {
    fn retrieve(&self, uri: &Uri<String>) -> Result<Value, Box<dyn std::error::Error + Send + Sync>> {
        let url = url::Url::parse(uri.as_str())
            .ok()
            .filter(|url| self.is_allowed && url.scheme() == "file" && url.host().is_none());
        let path = url.and_then(|url| url.to_file_path().ok()).ok_or("guard fetches no remote reference")?;
        Ok(parse(&path.to_string_lossy(), &text::read(&path)?)?.swap_remove(0))
    }
}

/// The documents in a text: at least one. A name that ends in `.json` is held to JSON.
pub fn parse(name: &str, text: &str) -> Result<Vec<Value>> {
    let is_yaml = name.ends_with(".yaml") || name.ends_with(".yml");
    let documents = match serde_json::from_str(text) {
        Ok(document) => vec![document],
        Err(error) if name.ends_with(".json") || (!is_yaml && text.trim_start().starts_with(['{', '['])) => {
            return Err(error).with_context(|| format!("{name} is not JSON"));
        }
        Err(_) => {
            // As in YAML 1.2, the `on` of a workflow is a word.
            let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
            serde_saphyr::from_multiple_with_options(text, options)
                .map_err(|error| anyhow!("{name} is not YAML: {error}"))?
        }
    };
    ensure!(!documents.is_empty(), "{name} holds no document");
    Ok(documents)
}

/// `file` is where the schema was read from. Only then may it refer to other files.
pub fn validator(schema: &Value, file: Option<&Path>) -> Result<Validator> {
    let base = file.and_then(|file| url::Url::from_file_path(std::path::absolute(file).ok()?).ok());
    let mut options = jsonschema::options().with_retriever(LocalFiles { is_allowed: base.is_some() });
    if let Some(base) = base {
        options = options.with_base_uri(base.to_string());
    }
    options.build(schema).map_err(|error| anyhow!("the schema cannot be used: {error}"))
}

/// The findings on one document. `text` is what it was parsed from, if anything.
pub fn violations(validator: &Validator, document: &Value, path: &str, text: &str) -> Vec<Finding> {
    let lines = Lines::new(text);
    let mut findings: Vec<Finding> = Vec::new();
    for error in validator.iter_errors(document) {
        let pointer =
            Some(error.instance_path().to_string()).filter(|pointer| !pointer.is_empty()).unwrap_or("/".into());
        let full = error.to_string();
        let cause = if full.len() > LONGEST_MESSAGE { error.masked().to_string() } else { full };
        let message = format!("{pointer}: {cause}");
        findings.push(lines.finding(Rule::SchemaViolation, path, locate(document, text, &pointer), pointer, message));
    }
    // A report keeps one finding for each place.
    findings.sort_by(|a, b| a.symbol.cmp(&b.symbol));
    findings.dedup_by(|later, kept| {
        let is_same_place = later.symbol == kept.symbol;
        if is_same_place {
            kept.message += &format!("; {}", &later.message[later.symbol.len() + 2..]);
        }
        is_same_place
    });
    findings
}

/// The offset of the last key of a pointer, found by counting the keys of that name which come before it.
fn locate(document: &Value, text: &str, pointer: &str) -> usize {
    fn count(value: &Value, key: &str) -> usize {
        match value {
            Value::Object(fields) => {
                fields.iter().map(|(name, value)| usize::from(name == key) + count(value, key)).sum()
            }
            Value::Array(items) => items.iter().map(|item| count(item, key)).sum(),
            _ => 0,
        }
    }
    /// Counting is linear in the document, and a document may have an error in every item.
    const LARGEST: usize = 256 << 10;
    let steps: Vec<String> =
        pointer.split('/').skip(1).map(|step| step.replace("~1", "/").replace("~0", "~")).collect();
    let last = steps.iter().rposition(|step| !step.is_empty() && step.parse::<usize>().is_err());
    let Some(last) = last.filter(|_| text.len() <= LARGEST) else { return 0 };
    let (key, mut value, mut earlier) = (&steps[last], document, 0);
    for (depth, step) in steps[..=last].iter().enumerate() {
        if let Some(items) = value.as_array() {
            let index = step.parse().unwrap_or_default();
            earlier += items.iter().take(index).map(|item| count(item, key)).sum::<usize>();
            value = &value[index];
        } else {
            let before = value.as_object().into_iter().flatten().take_while(|(name, _)| *name != step);
            earlier += before.map(|(name, value)| usize::from(name == key) + count(value, key)).sum::<usize>()
                + usize::from(step == key && depth < last);
            value = &value[step];
        }
    }
    let is_key = |at: &usize| {
        !text[..*at].ends_with(|c: char| c.is_alphanumeric() || c == '_' || c == '-')
            && text[at + key.len()..].trim_start_matches(['"', '\'', ' ']).starts_with(':')
    };
    text.match_indices(&**key).map(|(at, _)| at).filter(is_key).nth(earlier).unwrap_or_default()
}
