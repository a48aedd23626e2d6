use std::path::Path;

use anyhow::{Context as _, Result};

use super::context::{Context, Exit, read_input};
use super::sources::{Sources, language_of};
use crate::audit;
use crate::compat::agentseed;
use crate::gate::contract::{self, Contract};
use crate::project::Lang;

#[derive(clap::Args)]
pub struct Args {
    /// Files, folders, `-` for standard input, or source text
    #[arg(required = true, value_name = "PATH")]
    sources: Vec<String>,
    /// JSON with `requires` and `prohibits`, or a file that holds it
    #[arg(long, value_name = "JSON", required_unless_present_any = ["require", "prohibit"])]
    contract: Option<String>,
    /// A symbol that the code must define, such as `parse` or `Cart.total`; may be repeated
    #[arg(long, value_name = "SYMBOL")]
    require: Vec<String>,
    /// A name or a piece of code that it must not use, such as `os.system`; may be repeated
    #[arg(long, value_name = "CODE")]
    prohibit: Vec<String>,
    /// The language of the code [default: by suffix, else python]
    #[arg(long, short)]
    language: Option<String>,
}

pub fn run(context: &Context, args: Args) -> Result<Exit> {
    let project = context.project()?;
    let mut contract = match args.contract.as_deref() {
        None => Contract::default(),
        Some(given) => {
            let json =
                if given.trim_start().starts_with(['{', '[']) { given.into() } else { read_input(Path::new(given))? };
            serde_json::from_str(&json).context("cannot read the contract")?
        }
    };
    contract.requires.extend(args.require);
    contract.prohibits.extend(args.prohibit);
    let chosen = Lang::asked_for(args.language.as_deref())?;
    let sources = Sources::read(context, &project, &args.sources, |path, text| Lang::of_file(path, text).is_some())?;
    let files = sources.texts.iter().map(|(path, text)| Ok((&**path, &**text, language_of(path, text, chosen)?)));
    let mut held = contract::check(&contract, &files.collect::<Result<Vec<_>>>()?)?;
    held.draft.absorb(sources.unread);
    let mut report = agentseed::contract_report(held);
    audit::record_check(&project, audit::COMMAND_LINE, "contract", &mut report, sources.texts);
    context.report(&report)
}
