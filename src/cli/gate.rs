use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;

use super::context::{Context, Exit, Format, read_input, while_working};
use crate::audit::{self, review};
use crate::compat::agentseed;
use crate::gate::baseline::Baseline;
use crate::gate::evidence::{Asked, Shown};
use crate::gate::policy::Policy;
use crate::gate::{self, Request, Subject};
use crate::names::{self, Effort};
use crate::project::config::Required;
use crate::project::environment;
use crate::project::scope::Scope;
use crate::report::{Draft, Threshold};

#[derive(clap::Args)]
pub struct Args {
    /// Judge the change from the merge base with REV to the working tree [default: the default branch]
    #[arg(long, value_name = "REV", group = "scope")]
    base: Option<String>,
    /// Judge what is staged for the next commit
    #[arg(long, group = "scope")]
    staged: bool,
    /// Judge every file, old findings too
    #[arg(long, group = "scope")]
    all: bool,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// List each name that was not found and was let go, with the reason
    #[arg(long)]
    explain: bool,
    /// Take the config and the baseline from REV, and honour no inline mark that the change adds
    #[arg(long, value_name = "REV", conflicts_with_all = ["baseline", "config"])]
    policy_from: Option<String>,
    /// The findings to accept [default: guard.baseline.json at the root]
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Accept no finding from a baseline
    #[arg(long, conflicts_with = "baseline")]
    no_baseline: bool,
    /// Judge the claims of this completion report or pull request text too; `-` reads standard input
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Fail on a changed source file that no passing test run has seen at its present content
    #[arg(long)]
    coverage_strict: bool,
    /// Say which changed lines ran, by this LCOV, Cobertura or Go report; may be repeated
    #[arg(long, value_name = "FILE")]
    coverage: Vec<PathBuf>,
    /// Fail unless this kind of check has passed on the present code; may be given more than once
    #[arg(long, value_name = "KIND", value_enum, value_delimiter = ',')]
    require: Vec<Required>,
    /// Fail unless the root is an Agent Plugins package that conforms, old breaches included
    #[arg(long)]
    require_conformance: bool,
    /// Fail unless this receipt is for passing work, and matches the change
    #[arg(long, value_name = "FILE")]
    receipt: Option<PathBuf>,
    /// With --receipt: require a signature by this public key
    #[arg(long, value_name = "KEY", requires = "receipt")]
    key: Option<PathBuf>,
}

pub fn run(context: &Context, args: Args) -> Result<Exit> {
    let started = Instant::now();
    let project = if args.policy_from.is_some() { context.project_without_config() } else { context.project() }?;
    if args.staged && environment::text("GUARD_SKIP").as_deref() == Some("1") {
        let logged = audit::notice(&project, audit::COMMAND_LINE, "GUARD_SKIP=1 let a commit past the gate");
        let trace = logged.map_or_else(|error| audit::not_logged(&error), |()| "this is logged".to_owned());
        let notes = vec![format!("skipped, since GUARD_SKIP=1; {trace}")];
        return context.report(&Draft { notes, ..Draft::default() }.finalize(Threshold::Errors));
    }
    let scope = match (args.all, args.staged) {
        (true, _) => Scope::All,
        (_, true) => Scope::Staged,
        _ => Scope::Base(args.base),
    };
    let own_baseline = || Some(Baseline::path(&project.root)).filter(|path| path.exists() && !args.no_baseline);
    let message = args.report.as_deref().map(read_input).transpose()?;
    let request = Request {
        policy: args
            .policy_from
            .map_or_else(|| Policy::WithBaseline(args.baseline.or_else(own_baseline)), Policy::AtRevision),
        threshold: Threshold::strict_if(args.strict),
        names: names::Options { effort: Effort::Full, explains: args.explain },
        evidence: Asked::Work {
            message: message.as_deref(),
            requires_coverage: args.coverage_strict,
            lists_checks: context.format == Format::Github,
            required: &args.require,
            lists_standings: false,
        },
        conduct: Vec::new(),
        requires_conformance: args.require_conformance,
        receipt: args.receipt.as_deref().map(|file| (file, args.key.as_deref())),
        coverage: &args.coverage,
        logged_as: Some(audit::COMMAND_LINE),
    };
    let mut outcome = while_working(|| gate::run(&project, Subject::Scope(scope), request))?;
    if context.format == Format::Json {
        outcome.report.set("root", project.root.to_string_lossy());
        outcome.report.set("base", outcome.base.clone());
        outcome.report.set("uncovered", outcome.shown.uncovered.clone());
        if let Some(coverage) = &outcome.coverage {
            outcome.report.set("coverage", serde_json::to_value(coverage)?);
        }
        if let Some(comparison) = &outcome.receipt {
            outcome.report.set("receipt", serde_json::to_value(comparison)?);
        }
        agentseed::add_stages(&mut outcome, args.coverage_strict, started.elapsed());
    }
    if context.format == Format::Github && !outcome.change.is_empty() {
        let Shown { assurance, proof, .. } = &outcome.shown;
        outcome.report.set("assurance", assurance.as_str());
        outcome.report.notes.insert(0, format!("{}: {}", assurance.as_str(), assurance.meaning()));
        outcome
            .report
            .notes
            .extend(proof.iter().map(|it| format!("the proof, {}: {}", it.verdict.as_str(), it.reason)));
        let lines =
            proof.iter().flat_map(|proof| review::proof_lines(proof).into_iter().chain(review::unnoticed(proof)));
        outcome.report.notes.extend(lines.map(|line| line.plain()));
    }
    context.report(&outcome.report)
}
