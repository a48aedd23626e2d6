use std::path::Path;

use anyhow::{Result, ensure};

use super::context::{Context, Exit, read_input};
use crate::audit;
use crate::compat::agentseed;
use crate::gate::schema;
use crate::project::{Project, Text};
use crate::report::{Draft, FileOutcome, Place};

#[derive(clap::Args)]
pub struct Args {
    /// JSON or YAML: files, `-` for standard input, or JSON text. Without --schema, the last is the schema
    #[arg(required = true, value_name = "DOCUMENT")]
    documents: Vec<String>,
    /// The JSON Schema: a JSON or YAML file, or JSON text
    #[arg(long, short)]
    schema: Option<String>,
}

pub fn run(context: &Context, mut args: Args) -> Result<Exit> {
    let project = context.project()?;
    let given = args.schema.or_else(|| args.documents.pop()).unwrap_or_default();
    ensure!(!args.documents.is_empty(), "name the schema with --schema");
    let (name, text) = read(&project, &given)?;
    let file = Some(Path::new(&given)).filter(|path| path.is_file());
    let validator = schema::validator(&schema::parse(&name, &text)?[0], file)?;
    let texts = args.documents.iter().map(|given| read(&project, given)).collect::<Result<Vec<_>>>()?;
    let mut draft = Draft::default();
    for (name, text) in &texts {
        let documents = schema::parse(name, text)?;
        draft.record(name, FileOutcome::Checked);
        for (index, document) in documents.iter().enumerate() {
            if documents.len() == 1 {
                draft.findings.extend(schema::violations(&validator, document, name, text));
                continue;
            }
            for mut finding in schema::violations(&validator, document, name, "") {
                finding.symbol = format!("{}#{}", index + 1, finding.symbol);
                finding.message = format!("document {}, {}", index + 1, finding.message);
                draft.findings.push(finding);
            }
        }
    }
    let mut report = agentseed::schema_report(draft);
    audit::record_check(&project, audit::COMMAND_LINE, "schema", &mut report, texts);
    context.report(&report)
}

/// The name and the text that an argument stands for.
fn read(project: &Project, given: &str) -> Result<(String, Text)> {
    let path = Path::new(given);
    if !path.exists() && given.trim_start().starts_with(['{', '[', '"']) {
        return Ok((Place::Text.label().to_owned(), given.into()));
    }
    let name = if given == "-" {
        Some(Place::Input.label().to_owned())
    } else {
        project.relative(&std::path::absolute(path)?)
    };
    Ok((name.unwrap_or_else(|| given.to_owned()), read_input(path)?))
}
