//! Agent Plugins 1.0.0 packages: the conformance linter, and making, packing and trying one.

mod lint;
mod manifest;
mod pack;
mod probe;
mod scaffold;
mod secrets;
mod servers;
mod skills;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::project::{Change, Project, Tree, text};
use crate::report::{Draft, FileOutcome, Finding, Report, Threshold};
use lint::Lint;
pub use pack::pack;
pub use probe::{Probed, probe};
pub use scaffold::scaffold;

const MANIFEST: &str = "plugin.json";
const SERVERS: &str = "mcp.json";
const SKILLS: &str = "skills";

fn schema_id(kind: &str) -> String {
    format!("https://agent-plugins.org/schemas/1.0.0/{kind}.schema.json")
}

/// The report on the package in `folder`, with each breach's section and effect under `breaches`.
pub fn check(folder: &Path, strict: bool) -> Result<Report> {
    let root = dunce::canonicalize(folder).with_context(|| format!("cannot open {}", folder.display()))?;
    ensure!(root.is_dir(), "{} is not a folder: name the folder that holds {MANIFEST}", folder.display());
    let tree = Tree::new(&root);
    let Lint { breaches, checked, .. } = examine(&tree);
    let mut draft = Draft::of(breaches.iter().map(|breach| breach.finding.clone()).collect());
    checked.iter().for_each(|path| draft.record(&path.to_string_lossy(), FileOutcome::Checked));
    let mut report = draft.finalize(Threshold::strict_if(strict));
    report.set("breaches", json!(breaches));
    Ok(report)
}

/// What a change adds to the breaches of a root that is an Agent Plugins package, or was one and still has a manifest.
pub fn check_change(project: &Project, change: &Change) -> Vec<Finding> {
    let is_component = |path: &str| [MANIFEST, SERVERS].contains(&path) || Path::new(path).starts_with(SKILLS);
    if !change.files.iter().any(|file| is_component(&file.path)) {
        return Vec::new();
    }
    let (before, after) = change.trees(project);
    let was_package = is_package(&before);
    if !(is_package(&after) || was_package && after.is_file(&project.root.join(MANIFEST))) {
        return Vec::new();
    }
    let findings = |tree: &Tree| examine(tree).breaches.into_iter().map(|breach| breach.finding).collect();
    change.new_findings(if was_package { findings(&before) } else { Vec::new() }, findings(&after))
}

/// Other tools have a `plugin.json` too, so only the specification's own identifier counts.
fn is_package(tree: &Tree) -> bool {
    let names_schema = |name| tree.read(&tree.root().join(name)).is_ok_and(|text| text.contains("agent-plugins.org"));
    names_schema(MANIFEST) || names_schema(SERVERS)
}

fn examine(tree: &Tree) -> Lint<'_> {
    let mut lint = Lint::new(tree);
    manifest::check(&mut lint);
    servers::check(&mut lint);
    skills::check(&mut lint);
    lint
}

pub fn manifest_of(folder: &Path) -> Result<Value> {
    Ok(serde_json::from_str(&text::read(&folder.join(MANIFEST))?)?)
}
