//! A new plugin with one skill and no servers.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::{MANIFEST, SERVERS, SKILLS, manifest, schema_id};

/// Makes the folder `name` in `parent`, and gives the files that it wrote.
pub fn scaffold(parent: &Path, name: &str, description: Option<&str>) -> Result<Vec<PathBuf>> {
    ensure!(manifest::is_name(name), "`{name}` is no plugin name: {}", manifest::NAME_RULE);
    let description =
        description.map_or_else(|| format!("Use when a task calls for {name}."), |text| text.trim().to_owned());
    ensure!((1..=1024).contains(&description.chars().count()), "a description has 1 to 1024 characters");
    let root = parent.join(name);
    let is_free = root.read_dir().map_or(!root.exists(), |mut entries| entries.next().is_none());
    ensure!(is_free, "{} is there already, and was left as it is", root.display());

    // A skill's name, unlike a plugin's, has no dots.
    let skill = name.split(['.', '-']).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    let manifest =
        json!({"$schema": schema_id("plugin"), "name": name, "version": "0.1.0", "description": description});
    let servers = json!({"$schema": schema_id("mcp"), "mcpServers": {}});
    let (quoted_name, quoted) = (json!(skill), json!(description));
    let instructions = format!(
        "---\nname: {quoted_name}\ndescription: {quoted}\n---\n\n# {name}\n\nWrite the steps that the agent is to follow here.\n"
    );
    let files = [
        (MANIFEST.to_owned(), format!("{manifest:#}\n")),
        (SERVERS.to_owned(), format!("{servers:#}\n")),
        (format!("{SKILLS}/{skill}/SKILL.md"), instructions),
    ];
    let write = |(file, text): (String, String)| {
        let path = root.join(file);
        let written =
            std::fs::create_dir_all(path.parent().unwrap_or(&root)).and_then(|()| std::fs::write(&path, text));
        written.with_context(|| format!("cannot write {}", path.display())).map(|()| path)
    };
    files.into_iter().map(write).collect()
}
