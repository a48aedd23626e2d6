//! The command that a project would most likely run for a check, when the log has none to repeat.

use super::layout::Layout;
use super::reading::runners::TABLE;
use crate::project::{Project, text};
use crate::report::ClaimKind;

pub fn command(project: &Project, layout: &Layout, kind: ClaimKind) -> Option<String> {
    let files = &layout.snapshot.files;
    let is_for_it = |name: &&str| TABLE.scripts[kind.as_str()].iter().any(|word| word == name);
    let read = |name| text::read(&project.root.join(name)).ok();
    let script = || {
        let manifest: serde_json::Value = serde_json::from_str(&read("package.json")?).ok()?;
        let name = manifest["scripts"].as_object()?.keys().map(String::as_str).find(is_for_it)?;
        let managers = [("pnpm-lock.yaml", "pnpm"), ("yarn.lock", "yarn"), ("bun.lock", "bun")];
        let manager = managers.iter().find(|(lock, _)| files.contains_key(*lock)).map_or("npm", |(_, manager)| manager);
        Some(format!("{manager} run {name}"))
    };
    let target = || {
        let makefile = read("Makefile")?;
        Some(format!("make {}", makefile.lines().filter_map(|line| Some(line.split_once(':')?.0)).find(is_for_it)?))
    };
    let by_habit = || {
        let mut present = TABLE.usual.iter().filter(|row| files.keys().any(|path| path.ends_with(&row["file"])));
        present.find_map(|row| row.get(kind.as_str()).cloned())
    };
    script().or_else(target).or_else(by_habit)
}
