use std::path::PathBuf;

use anyhow::Result;

use super::context::{Context, Exit, while_working};
use super::sources::Sources;
use crate::audit;
use crate::compat::agentseed;
use crate::gate::baseline::Baseline;
use crate::gate::{policy, scan};
use crate::project::FileKind;
use crate::project::config::Level;
use crate::report::text::counted;
use crate::report::{Family, Rule, Threshold};

#[derive(clap::Args)]
pub struct Args {
    /// Files, folders, `-` for standard input, or the text itself
    #[arg(required = true, value_name = "PATH")]
    sources: Vec<String>,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// Let stub markers pass, even with --strict
    #[arg(long)]
    stub_ok: bool,
    /// A phrase to allow; may be repeated
    #[arg(long, value_name = "PHRASE")]
    allowlist: Vec<String>,
    /// The findings to accept [default: guard.baseline.json at the root]
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Accept what is found now, by writing it to the baseline
    #[arg(long)]
    update_baseline: bool,
}

pub fn run(context: &Context, args: Args) -> Result<Exit> {
    let mut project = context.project()?;
    project.config.extra_allowlist.extend(args.allowlist);
    if args.stub_ok {
        project.config.severities.insert(Rule::StubMarker.id().to_owned(), Level::Info);
    }
    let sources =
        Sources::read(context, &project, &args.sources, |path, text| FileKind::of(path).medium(text).is_some())?;
    let mut draft = while_working(|| scan::texts(&project, &sources.texts));
    draft.absorb(sources.unread);
    let path = args.baseline.clone().unwrap_or_else(|| Baseline::path(&project.root));
    let is_required = args.baseline.is_some() && !args.update_baseline;
    let mut baseline = if is_required || path.exists() { Baseline::load(&path)? } else { Baseline::default() };
    if args.update_baseline {
        let scanned: rustc_hash::FxHashSet<&str> = sources.texts.iter().map(|(path, _)| &**path).collect();
        baseline.merge(Baseline::of(&draft.findings), |path, rule| {
            rule.family() == Family::Prose && scanned.contains(path)
        });
        baseline.clone().write(&path)?;
        draft.notes.push(format!("{} accepts {}", path.display(), counted(draft.findings.len(), "finding")));
    }
    policy::apply_baseline(baseline, &mut draft);
    let mut report = draft.finalize(Threshold::strict_if(args.strict));
    agentseed::add_hits(&mut report);
    audit::record_check(&project, audit::COMMAND_LINE, "scan", &mut report, sources.texts);
    context.report(&report)
}
