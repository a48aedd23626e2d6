//! `suppress` and `allow`: one more entry in a list of the config.

use anyhow::{Context as _, Result, ensure};
use serde_json::json;

use super::context::{Context, Exit};
use crate::project::{Config, config};

#[derive(clap::Args)]
pub struct Suppress {
    /// A name that exists although guard cannot see it; a trailing `*` matches any ending
    name: String,
}

#[derive(clap::Args)]
pub struct Allow {
    /// A word or phrase that the prose check is to let pass
    word: String,
}

pub fn suppress(context: &Context, args: Suppress) -> Result<Exit> {
    append(context, "suppress_symbols", &args.name)
}

pub fn allow(context: &Context, args: Allow) -> Result<Exit> {
    append(context, "extra_allowlist", &args.word)
}

fn append(context: &Context, key: &str, value: &str) -> Result<Exit> {
    let value = value.trim();
    ensure!(!value.is_empty(), "there is nothing to add to `{key}`");
    let root = context.project_without_config()?.root;
    let path =
        context.config.clone().or_else(|| Config::find(&root)).unwrap_or_else(|| root.join(config::FILE_NAMES[0]));
    let added = Config::append(&path, key, value).with_context(|| format!("left {} as it is", path.display()))?;
    context.answer(true, &json!({"path": path, "key": key, "value": value, "added": added}), || match added {
        true => vec![format!("added `{value}` to `{key}` in {}", path.display())],
        false => vec![format!("`{value}` is already in `{key}` in {}", path.display())],
    })
}
