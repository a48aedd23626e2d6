//! The tools that ask about the code.

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value, json};

use super::call::Call;
use super::catalogue::QUESTION_PREFIX;
use super::reply::{self, MOST_ITEMS};
use crate::compat::questions::translate;
use crate::graph::{self, Page, Question};
use crate::project::Project;

pub fn is_paged(tool: &str) -> bool {
    tool.starts_with(QUESTION_PREFIX) || translate(tool, &Map::new()).is_some()
}

pub fn ask(call: &Call, tool: &str) -> Result<Value> {
    let given: Map<String, Value> = call.arguments.clone().into_iter().filter(|(_, value)| !value.is_null()).collect();
    let asked = translate(tool, &given).or_else(|| Some((tool.strip_prefix(QUESTION_PREFIX)?, given)));
    let (question, arguments) = asked.with_context(|| format!("`{tool}` asks no question"))?;
    let fields = reply::merged(arguments.into(), json!({"question": question}));
    let question = serde_json::from_value(fields).context("an argument is wrong")?;
    let limit = call.optional("limit")?.unwrap_or(MOST_ITEMS).min(MOST_ITEMS);
    answer(&call.project()?, &question, Page { limit: Some(limit), offset: call.optional("offset")?.unwrap_or(0) })
}

fn answer(project: &Project, question: &Question, page: Page) -> Result<Value> {
    let paged = graph::ask(project, question)?.page(page);
    Ok(reply::merged(json!({"ok": paged.ok, "root": project.root}), json!(paged)))
}

pub fn server_info(call: &Call) -> Result<Value> {
    let stats = answer(&call.project()?, &Question::Stats, Page::default())?;
    Ok(reply::merged(json!({"name": "guard", "version": env!("CARGO_PKG_VERSION")}), stats))
}

pub fn resolve_symbol(call: &Call) -> Result<Value> {
    let (project, names) = (call.project()?, call.list("names")?.unwrap_or_default());
    ensure!((1..=MOST_ITEMS).contains(&names.len()), "`names` must hold 1 to {MOST_ITEMS} names");
    let results = names.iter().map(|name| resolve(&project, name.trim())).collect::<Result<Vec<_>>>()?;
    let all_found = results.iter().all(|result| result["exists"] == true);
    let symbols = answer(&project, &Question::Stats, Page::default())?["symbols"].take();
    let note = if all_found { "" } else { "a name in a library that guard cannot read may still exist" };
    Ok(json!({
        "ok": all_found,
        "root": project.root,
        "results": results,
        "all_found": all_found,
        "project_symbols": symbols,
        "note": note,
    }))
}

fn resolve(project: &Project, name: &str) -> Result<Value> {
    // An agent pays for each line of the answer.
    const MOST_HOMES: usize = 5;
    ensure!(!name.is_empty(), "a name is empty");
    let every = Page { limit: Some(usize::MAX), offset: 0 };
    let found = graph::ask(project, &Question::Signature { name: name.to_owned() })?.page(every);
    let own = found.results.iter().filter(|definition| definition["library"] == false);
    let mut homes: Vec<&Value> = own.map(|definition| &definition["path"]).collect();
    homes.dedup();
    homes.truncate(MOST_HOMES);
    let mut notes = found.notes.clone();
    let left_out = found.results.len().saturating_sub(MOST_HOMES);
    notes.extend(
        (left_out > 0)
            .then(|| format!("{left_out} more definitions: name the class or the file too, as in `cart.total`")),
    );
    let brief = |definition: &Value| {
        let summary = definition["doc"].as_str().and_then(|doc| doc.split("\n\n").next());
        reply::merged(definition.clone(), json!({"doc": summary}))
    };
    let definitions: Vec<Value> = found.results.iter().take(MOST_HOMES).map(brief).collect();
    Ok(json!({
        "name": name,
        "exists": found.ok,
        "defined_in": homes,
        "stdlib_or_known_package": found.ok && homes.is_empty(),
        "suggestions": found.fields["suggestions"],
        "definitions": definitions,
        "note": notes.join("; "),
    }))
}

/// The project's files that define a name.
pub fn defined_in(project: &Project, name: &str) -> Value {
    resolve(project, name).map_or_else(|_| json!([]), |mut found| found["defined_in"].take())
}
