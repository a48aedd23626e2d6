//! HonestCode's and registree's tools that ask about the code, as guard's questions.

use serde_json::{Map, Value};

/// Each of their arguments, with guard's name for it.
type Renames = &'static [(&'static str, &'static str)];

/// Their tool, and guard's question.
const ALIASES: [(&str, &str, Renames); 16] = [
    ("index", "stats", &[]),
    ("deps", "stats", &[]),
    ("get_project_stats", "stats", &[]),
    ("check_symbol", "signature", &[("symbol_name", "name")]),
    ("check_api", "signature", &[("api_name", "name")]),
    ("load_package_apis", "signature", &[("package_name", "name")]),
    ("explore_call_graph", "calls", &[("symbol_name", "name")]),
    ("explore_impact", "impact", &[("symbol_name", "name"), ("max_depth", "depth")]),
    ("affected_files", "affected", &[]),
    (
        "find_dead_code",
        "dead",
        &[("entrypoints", "entries"), ("ignore_patterns", "ignore"), ("include_tests", "tests")],
    ),
    ("find_similar_code", "similar", &[]),
    ("search_code", "search", &[]),
    ("get_signature", "signature", &[("class_name", "name")]),
    ("search_classes", "find", &[("query", "name")]),
    ("list_duplicates", "conflicts", &[("smells_only", "clashes_only")]),
    ("get_usages", "usages", &[("class_name", "name")]),
];

/// guard's question for one of their tools, and its arguments.
pub fn translate(tool: &str, given: &Map<String, Value>) -> Option<(&'static str, Map<String, Value>)> {
    let &(_, question, renames) = ALIASES.iter().find(|(name, ..)| *name == tool)?;
    let renamed = |(name, value): (&String, &Value)| {
        (renames.iter().find(|(theirs, _)| theirs == name).map_or(&**name, |(_, ours)| ours).to_owned(), value.clone())
    };
    let implied = match tool {
        "affected_files" => Some(("files", true.into())),
        "search_classes" => Some(("kind", "class".into())),
        "get_usages" => Some(("no_tests", (given.get("include_tests") == Some(&Value::Bool(false))).into())),
        _ => None,
    };
    Some((question, given.iter().map(renamed).chain(implied.map(|(name, value)| (name.to_owned(), value))).collect()))
}
