//! Each client's registration of `guard mcp`. An entry named `guard` that is there already is the user's, and stays.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::{Host, Plan, Site, json};
use crate::hook::Client;
use crate::project::text;

const NAME: &str = "guard";
const TOML_HEADER: &str = "[mcp_servers.guard]";

/// What to paste into a client that guard does not know.
pub fn snippet() -> String {
    json!({"mcpServers": {NAME: entry(Host::Other).1}}).to_string()
}

pub fn file(site: &Site) -> Option<PathBuf> {
    let path = site.path(site.client.mcp_file(site.is_user)?);
    let with_comments = path.with_extension("jsonc");
    Some(if site.client == Host::Hooked(Client::Opencode) && with_comments.exists() { with_comments } else { path })
}

/// The key that holds the servers, and guard's entry.
fn entry(host: Host) -> (&'static str, Value) {
    match host {
        Host::Hooked(Client::Opencode) => ("mcp", json!({"type": "local", "command": ["guard", "mcp"]})),
        Host::Hooked(Client::Vscode) => ("servers", json!({"type": "stdio", "command": "guard", "args": ["mcp"]})),
        _ => ("mcpServers", json!({"command": "guard", "args": ["mcp"]})),
    }
}

pub fn install(site: &Site, plan: &mut Plan) -> Result<()> {
    let Some(path) = file(site) else {
        plan.leave_to_user(match site.client {
            Host::Other => format!("add this to your client's MCP settings: {}", snippet()),
            host => format!(
                "{0} reads MCP servers from your home folder alone: `guard install --client {0} --user --only mcp`",
                host.id()
            ),
        });
        return Ok(());
    };
    plan.edit(&path, |text| {
        if site.client == Host::Hooked(Client::Codex) {
            return add_table(text.unwrap_or_default()).map(Some);
        }
        let (key, entry) = entry(site.client);
        json::edit(text, |settings| {
            let servers =
                settings.object_value_or_create(key).with_context(|| format!("its `{key}` is not an object"))?;
            if servers.get(NAME).is_none() {
                servers.append(NAME, json::input(&entry));
            }
            Ok(())
        })
    })
}

pub fn uninstall(site: &Site, plan: &mut Plan) -> Result<()> {
    let Some(path) = file(site) else { return Ok(()) };
    let (key, _) = entry(site.client);
    let runs_guard =
        |server: &Value| server.to_string().contains("\"mcp\"") && server["command"].to_string().contains(NAME);
    plan.edit(&path, |text| match text {
        Some(text) if text.contains(TOML_HEADER) => remove_table(text),
        Some(text) if runs_guard(&json::value(text)[key][NAME]) => json::edit(Some(text), |settings| {
            if let Some(servers) = settings.object_value(key) {
                servers.get(NAME).into_iter().for_each(|server| server.remove());
                settings
                    .get(key)
                    .filter(|_| servers.properties().is_empty())
                    .into_iter()
                    .for_each(|empty| empty.remove());
            }
            Ok(())
        }),
        _ => Ok(text.map(str::to_owned)),
    })
}

/// The file that registers guard's server, if it does.
pub fn registration(site: &Site) -> Option<PathBuf> {
    let path = file(site)?;
    let text = text::read(&path).ok()?;
    (json::value(&text)[entry(site.client).0][NAME].is_object() || has_table(&text).unwrap_or(false)).then_some(path)
}

fn has_table(text: &str) -> Result<bool> {
    let settings: toml::Table = toml::from_str(text).context("it is not valid TOML")?;
    Ok(settings.get("mcp_servers").is_some_and(|servers| servers.get(NAME).is_some()))
}

fn add_table(text: &str) -> Result<String> {
    if has_table(text)? {
        return Ok(text.to_owned());
    }
    let gap = if text.is_empty() {
        ""
    } else if text.ends_with('\n') {
        "\n"
    } else {
        "\n\n"
    };
    let table = format!("{gap}{TOML_HEADER}\ncommand = \"guard\"\nargs = [\"mcp\"]\n");
    let added = text.to_owned() + &if text.contains("\r\n") { table.replace('\n', "\r\n") } else { table };
    ensure!(has_table(&added).is_ok(), "its `mcp_servers` is an inline table; add guard to it yourself");
    Ok(added)
}

/// Takes out guard's table and those below it. Comments stay.
fn remove_table(text: &str) -> Result<Option<String>> {
    let mut is_own = false;
    let is_kept = |line: &&str| {
        let line = line.trim();
        if line.starts_with('[') {
            is_own = line.starts_with(TOML_HEADER) || line.starts_with("[mcp_servers.guard.");
        }
        !is_own || line.starts_with('#')
    };
    let rest: String = text.split_inclusive('\n').filter(is_kept).collect();
    ensure!(!has_table(&rest)?, "take {TOML_HEADER} out yourself");
    Ok(Some(rest).filter(|rest| !rest.trim().is_empty()))
}
