//! Which tools there are, and what each takes.

use std::any::TypeId;

use anyhow::{Result, bail, ensure};
use clap::Subcommand;
use rmcp::model::ToolAnnotations;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::questions;
use crate::graph::Question;
use crate::project::config;

/// The start of the name of each tool that stands for a `guard code` command.
pub const QUESTION_PREFIX: &str = "code_";
/// Names for every tool at once.
const EVERYTHING: [&str; 2] = ["code", "all"];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Effect {
    #[default]
    Reads,
    Records,
    Runs,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tool {
    pub name: String,
    set: String,
    effect: Effect,
    description: String,
    required: Vec<String>,
    /// The JSON Schema of each.
    arguments: Map<String, Value>,
}

impl Tool {
    pub fn listing(&self) -> rmcp::model::Tool {
        let mut schema = Map::from_iter([
            ("type".to_owned(), json!("object")),
            ("properties".to_owned(), self.arguments.clone().into()),
        ]);
        schema.extend((!self.required.is_empty()).then(|| ("required".to_owned(), json!(self.required))));
        let runs = self.effect == Effect::Runs;
        let hints = ToolAnnotations::new().read_only(self.effect == Effect::Reads).destructive(runs).open_world(runs);
        rmcp::model::Tool::new(self.name.clone(), self.description.clone(), schema).with_annotations(hints)
    }

    /// A misspelt argument is refused, since a check that ignored it would check something else.
    pub fn admit(&self, given: &Map<String, Value>) -> Result<()> {
        if let Some(name) = given.keys().find(|name| !self.arguments.contains_key(*name)) {
            bail!(config::unknown("argument", name, self.arguments.keys().map(String::as_str)));
        }
        for name in &self.required {
            ensure!(given.contains_key(name), "the argument `{name}` is required");
        }
        Ok(())
    }
}

/// The tools that these names of tools and of sets stand for, in their fixed order.
pub fn choose(chosen: &[String]) -> Result<Vec<Tool>> {
    let mut tools = all()?;
    let chosen: Vec<&str> = chosen.iter().map(|name| name.trim()).filter(|name| !name.is_empty()).collect();
    let chosen = if chosen.is_empty() { vec!["default"] } else { chosen };
    let known: Vec<&str> = tools.iter().flat_map(|tool| [&*tool.name, &*tool.set]).chain(EVERYTHING).collect();
    if let Some(name) = chosen.iter().find(|name| !known.contains(name)) {
        bail!(config::unknown("tool or set", name, known));
    }
    tools.retain(|tool| chosen.iter().any(|name| EVERYTHING.contains(name) || *name == tool.name || *name == tool.set));
    Ok(tools)
}

fn all() -> Result<Vec<Tool>> {
    #[derive(Deserialize)]
    struct Table {
        tool: Vec<Tool>,
    }
    let mut tools = crate::table::from_toml::<Table>(include_str!("../../config/mcp-tools.toml")).tool;
    tools.extend(Question::augment_subcommands(clap::Command::new("code")).get_subcommands().map(of_command));
    for tool in &mut tools {
        if questions::is_paged(&tool.name) {
            tool.arguments.extend(["limit", "offset"].map(|name| (name.to_owned(), json!({"type": "integer"}))));
        }
        tool.arguments.insert("root".to_owned(), json!({"type": "string", "description": "Absolute project path"}));
    }
    Ok(tools)
}

fn of_command(command: &clap::Command) -> Tool {
    let name = |argument: &clap::Arg| argument.get_id().to_string();
    Tool {
        name: format!("{QUESTION_PREFIX}{}", command.get_name()),
        set: "questions".to_owned(),
        effect: if command.get_name() == "snapshot" { Effect::Records } else { Effect::Reads },
        description: command.get_about().map(ToString::to_string).unwrap_or_default(),
        required: command.get_arguments().filter(|argument| argument.is_required_set()).map(name).collect(),
        arguments: command.get_arguments().map(|argument| (name(argument), schema_of(argument))).collect(),
    }
}

fn schema_of(argument: &clap::Arg) -> Value {
    let parsed = argument.get_value_parser().type_id();
    let mut schema = match argument.get_action() {
        clap::ArgAction::SetTrue => json!({"type": "boolean"}),
        clap::ArgAction::Append => json!({"type": "array", "items": {"type": "string"}}),
        _ if parsed == TypeId::of::<usize>() => json!({"type": "integer"}),
        _ if parsed == TypeId::of::<f64>() => json!({"type": "number"}),
        _ => json!({"type": "string"}),
    };
    if let Some(help) = argument.get_help() {
        schema["description"] = help.to_string().into();
    }
    schema
}
