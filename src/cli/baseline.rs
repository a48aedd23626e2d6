use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::json;

use super::context::{Context, Exit, while_working};
use crate::gate;
use crate::gate::baseline::{Baseline, Entry};
use crate::project::Project;
use crate::project::scope::{self, Scope};
use crate::report::text::counted;

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_enum, default_value = "audit")]
    action: Action,
    /// The baseline [default: guard.baseline.json at the root]
    file: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Action {
    /// Accept every finding that stands now, and drop those that are mended
    Update,
    /// List what is accepted, and what of it is mended
    Audit,
}

pub fn run(context: &Context, args: Args) -> Result<Exit> {
    let project = context.project()?;
    let is_named = args.file.is_some();
    let path = args.file.unwrap_or_else(|| Baseline::path(&project.root));
    match args.action {
        Action::Update => update(context, &project, &path),
        Action::Audit if is_named || path.exists() => audit(context, &project, &path),
        Action::Audit => context.answer(true, &json!({"path": null, "accepted": [], "mended": []}), || {
            vec!["there is no baseline; `guard baseline update` writes one".to_owned()]
        }),
    }
}

fn total(entries: &[Entry]) -> usize {
    entries.iter().fold(0, |sum, entry| sum.saturating_add(entry.count))
}

fn standing(project: &Project) -> Result<Baseline> {
    let change = scope::read(project, &Scope::All)?.change;
    Ok(while_working(|| gate::standing(project, &change)))
}

fn update(context: &Context, project: &Project, path: &Path) -> Result<Exit> {
    let old = if path.exists() { Baseline::load(path)? } else { Baseline::default() };
    let new = standing(project)?;
    let (accepted, added, dropped) =
        (total(&new.beyond(&Baseline::default())), total(&new.beyond(&old)), total(&old.beyond(&new)));
    new.write(path)?;
    context.answer(true, &json!({"path": path, "accepted": accepted, "added": added, "dropped": dropped}), || {
        vec![format!("{} accepts {}: {added} added, {dropped} dropped", path.display(), counted(accepted, "finding"))]
    })
}

fn audit(context: &Context, project: &Project, path: &Path) -> Result<Exit> {
    let baseline = Baseline::load(path)?;
    let (accepted, mended) = (baseline.beyond(&Baseline::default()), baseline.beyond(&standing(project)?));
    context.answer(true, &json!({"path": path, "accepted": accepted, "mended": mended}), || {
        let line = |entry: &Entry| format!("  {}: {} `{}` x{}", entry.path, entry.rule, entry.symbol, entry.count);
        let mut lines = vec![format!("{} accepts {}", path.display(), counted(total(&accepted), "finding"))];
        lines.extend(accepted.iter().map(line));
        lines.extend(
            (!mended.is_empty()).then(|| format!("{} mended; `guard baseline update` drops them", total(&mended))),
        );
        lines.extend(mended.iter().map(line));
        lines
    })
}
