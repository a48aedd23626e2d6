use std::path::Path;

use anyhow::Result;
use clap::ValueEnum;

use super::context::{Context, Exit};
use crate::setup::doctor::{self, ClientState};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(context: &Context, _: Args) -> Result<Exit> {
    let found = doctor::examine(&context.project()?);
    context.answer(found.problems.is_empty(), &found, || {
        let config = found.config.as_ref().map_or("none".to_owned(), |path| path.display().to_string());
        let mut lines = vec![
            format!("root      {}", found.root.display()),
            format!("config    {config}"),
            format!("log       {}", found.log),
        ];
        let shown = |path: &Path| path.strip_prefix(&found.root).unwrap_or(path).display().to_string();
        lines.push(format!(
            "commits   {}",
            found.git_hook.as_deref().map_or("not gated".into(), |it| format!("gated by {}", shown(it)))
        ));
        for state in &found.clients {
            lines.push(format!("{:<10}{}", state.client.id(), describe(state, &found.root)));
            let parts = [("MCP server", &state.mcp), ("skill", &state.skill)].into_iter().filter(|_| state.registered);
            lines.extend(
                parts.filter_map(|(part, place)| Some(format!("{:10}{part} in {}", "", shown(place.as_ref()?)))),
            );
        }
        lines.extend(found.libraries.iter().map(|line| format!("library   {line}")));
        lines.extend(found.to_do.iter().map(|step| format!("to do: {step}")));
        lines.extend(found.problems.iter().map(|problem| format!("problem: {problem}")));
        lines
    })
}

fn describe(state: &ClientState, root: &Path) -> String {
    let fired = state.last_fired.map(|time| format!("last fired {}", time.strftime("%Y-%m-%d %H:%M:%S UTC")));
    let Some(profile) = state.profile.and_then(|profile| profile.to_possible_value()) else {
        return fired.map_or("not registered".to_owned(), |fired| format!("not in its usual file, but {fired}"));
    };
    let files: Vec<String> =
        state.files.iter().map(|file| file.strip_prefix(root).unwrap_or(file).display().to_string()).collect();
    format!(
        "registered in {}, profile {}, {}",
        files.join(" and "),
        profile.get_name(),
        fired.as_deref().unwrap_or("never fired here")
    )
}
