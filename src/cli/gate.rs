use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;

use super::context::{Context, Exit, Format, read_input, while_working};
use crate::audit;
use crate::claims::Evidence;
use crate::gate::baseline::Baseline;
use crate::gate::scope::{self, Scope};
use crate::gate::{self, Options, evidence, policy, receipt};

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
    let (project, baseline, baseline_name) = match &args.policy_from {
        Some(revision) => {
            let mut project = context.project_without_config()?;
            let (config, baseline) = policy::at_revision(&project, revision)?;
            project.config = config;
            (project, baseline, Some(format!("at {revision}")))
        }
        None => {
            let project = context.project()?;
            let own = || Some(Baseline::path(&project.root)).filter(|path| path.exists() && !args.no_baseline);
            let path = args.baseline.clone().or_else(own);
            let baseline = path.as_deref().map(Baseline::load).transpose()?.unwrap_or_default();
            (project, baseline, path.map(|path| path.display().to_string()))
        }
    };
    if args.staged && std::env::var_os("GUARD_SKIP").is_some_and(|value| value == "1") {
        let logged = audit::notice(&project, audit::COMMAND_LINE, "GUARD_SKIP=1 let a commit past the gate");
        let trace = logged.map_or_else(|error| audit::not_logged(&error), |()| "this is logged".to_owned());
        let mut report = crate::report::Report::default();
        report.notes.push(format!("skipped, since GUARD_SKIP=1; {trace}"));
        return context.report(&report);
    }
    let scope = match (args.all, args.staged) {
        (true, _) => Scope::All,
        (_, true) => Scope::Staged,
        _ => Scope::Base(args.base),
    };
    let message = args.report.as_deref().map(read_input).transpose()?;
    let scoped = scope::read(&project, &scope)?;
    let options = Options {
        strict: args.strict,
        baseline: Some(if args.no_baseline { Baseline::default() } else { baseline }),
        distrusts_change: args.policy_from.is_some() && scoped.base.is_some(),
        is_whole_project: scoped.base.is_none(),
        ..Options::default()
    };
    let mut report = while_working(scoped.change.files.len(), || gate::judge(&project, &scoped.change, &options));
    let is_empty = scoped.change.files.is_empty() && scoped.change.skipped.is_empty();
    report
        .notes
        .insert(0, format!("judged {}{}", scoped.description, if is_empty { ": there is nothing" } else { "" }));
    report
        .notes
        .extend(args.policy_from.map(|revision| format!("the config and the baseline are those of {revision}")));
    let runs = if message.is_some() { Evidence::gather(&project) } else { Evidence::of_runs(&project) };
    let uncovered = evidence::add(&project, &runs, &scoped.change, message.as_deref(), &mut report);
    if args.require_conformance {
        report.findings.extend(crate::plugin::check(&project.root, false)?.findings);
    }
    report.settle(args.strict);
    if args.coverage_strict && !uncovered.is_empty() {
        report.ok = false;
        report.notes.push("--coverage-strict fails on that; `guard run -- COMMAND` records a test run".to_owned());
    }
    if let Some(file) = &args.receipt {
        receipt::require(&project, file, args.key.as_deref(), scoped.base.as_deref(), &mut report)?;
    }
    audit::record_check(&project, audit::COMMAND_LINE, "gate", &mut report, audit::judged(&scoped.change));
    if context.format == Format::Json {
        report.set("root", project.root.to_string_lossy());
        report.set("base", scoped.base);
        report.set("verdict", if report.ok { "pass" } else { "fail" });
        report.set("elapsed_s", started.elapsed().as_secs());
        let mut stages = gate::stages(&report, baseline_name.as_deref());
        stages["coverage"] = evidence::coverage(&project, &scoped.change, &uncovered, args.coverage_strict);
        report.set("checks", stages);
        report.set("uncovered", uncovered);
    }
    context.report(&report)
}
