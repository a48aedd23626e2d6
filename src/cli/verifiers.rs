use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

use super::context::{Context, Exit};
use crate::gate::{engines, verify};
use crate::project::Lang;

#[derive(clap::Args)]
pub struct Args {
    /// Only those for this language
    #[arg(long, short)]
    language: Option<String>,
}

#[derive(Serialize)]
struct Row<'r> {
    name: &'r str,
    languages: &'r [Lang],
    installed: bool,
    program: Option<PathBuf>,
}

pub fn run(context: &Context, args: Args) -> Result<Exit> {
    let project = context.project()?;
    let lang = Lang::asked_for(args.language.as_deref())?;
    let mut rows = vec![Row { name: verify::BUILTIN, languages: Lang::ALL, installed: true, program: None }];
    for engine in engines::all().iter().filter(|engine| lang.is_none_or(|lang| engine.languages.contains(&lang))) {
        let program = engine.program(&project, &project.root);
        rows.push(Row { name: &engine.name, languages: &engine.languages, installed: program.is_some(), program });
    }
    let line = |row: &Row| {
        let (languages, place) = match (row.languages, &row.program) {
            ([only], Some(program)) => (only.name(), program.display().to_string()),
            ([only], None) => (only.name(), "not installed".to_owned()),
            _ => ("all", "part of guard".to_owned()),
        };
        format!("{:10}{languages:12}{place}", row.name)
    };
    context.answer(true, &json!({"verifiers": rows}), || rows.iter().map(line).collect())
}
