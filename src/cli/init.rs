//! `guard init`: config, clients, CI and the first gate, in one go.

use std::io::IsTerminal;
use std::path::PathBuf;

use anyhow::{Result, anyhow};
use clap::ValueEnum;
use serde_json::json;

use super::context::{Context, Exit, Format, while_working};
use super::install::describe;
use crate::gate::baseline::Baseline;
use crate::gate::evidence::Asked;
use crate::gate::policy::Policy;
use crate::gate::{self, Request, Subject};
use crate::project::Project;
use crate::project::config::Profile;
use crate::project::scope::Scope;
use crate::replay;
use crate::report::Report;
use crate::report::text::{counted, one_line, summary};
use crate::setup::{self, Host, Part, Plan, Site, git_hook, project};
use crate::{audit, claims};

const SHOWN_FINDINGS: usize = 5;

#[derive(clap::Args)]
pub struct Args {
    /// A client, as for `install`, or `none`; may be repeated [default: those with files here or in your home folder]
    #[arg(long, value_delimiter = ',')]
    client: Vec<String>,
    /// What the hooks block
    #[arg(long, value_enum)]
    profile: Option<Profile>,
    /// Write a GitHub Actions workflow
    #[arg(long)]
    ci: bool,
    /// The wheel, npm package, binary or git URL from which the workflow installs guard [default: the repository variable GUARD_SOURCE]
    #[arg(long, value_name = "SOURCE", requires = "ci")]
    source: Option<String>,
    /// The command with which the workflow runs your tests [default: the project's usual one]
    #[arg(long, value_name = "CMD", requires = "ci")]
    test_command: Option<String>,
    /// Run the gate before each commit, by a git hook, husky or lefthook
    #[arg(long)]
    pre_commit: bool,
    /// Ask nothing, even on a terminal
    #[arg(long)]
    no_input: bool,
    /// Replace the config, the workflow, the baseline, and guard's hooks and skill
    #[arg(long)]
    force: bool,
    /// Show the edits and make none
    #[arg(long)]
    dry_run: bool,
}

pub fn run(context: &Context, args: Args) -> Result<Exit> {
    let project = if args.force { context.project_without_config() } else { context.project() }?;
    let mut plan = Plan::default();
    project::config(&mut plan, &project.root, args.profile.unwrap_or_default(), args.force)?;
    let hosts = add_clients(&mut plan, &project, &args)?;
    add_gates(context, &mut plan, &project, &args)?;
    plan.warn_of_ignored(&project.root);
    let (steps, mut lines) = (plan.steps(), describe(&plan, args.dry_run, Some(&project.root)));
    let mut answer = json!({"dry_run": args.dry_run, "clients": hosts, "files": steps, "to_do": plan.left_to_do});
    if !args.dry_run {
        plan.apply()?;
        let (report, baseline) = first_gate(&context.project()?, args.force)?;
        lines.extend(steps.is_empty().then(|| "already set up; nothing changed".to_owned()));
        lines.extend(report.findings.iter().take(SHOWN_FINDINGS).map(one_line));
        lines.push(format!("first gate, on all files: {}", summary(&report)));
        let accepted = counted(report.findings.len(), "finding");
        lines.extend(baseline.iter().map(|_| {
            format!("guard.baseline.json accepts the {accepted} of today, so only new ones fail; `guard baseline audit` lists them")
        }));
        lines.extend(plan.left_to_do.iter().map(|step| format!("to do: {step}")));
        let has_past = replay::places::of_project(&project.root).next().is_some();
        lines.extend(
            has_past.then(|| {
                "to try: `guard replay` shows what guard would have said in your past conversations".to_owned()
            }),
        );
        let undo = "`guard uninstall` takes guard out of the clients; delete .guard/ and the other files named above";
        lines.extend((!steps.is_empty()).then(|| format!("to undo: {undo}")));
        (answer["gate"], answer["baseline"], answer["undo"]) = (json!(report), json!(baseline), json!(undo));
    }
    context.answer(true, &answer, || lines)
}

fn add_clients(plan: &mut Plan, project: &Project, args: &Args) -> Result<Vec<&'static str>> {
    let named = |name: &String| {
        let known: Vec<&str> = Host::value_variants().iter().map(|host| host.id()).collect();
        Host::from_str(name, true)
            .map_err(|_| anyhow!("unknown client `{name}`; choose from none, {}", known.join(", ")))
    };
    let hosts = match &args.client[..] {
        [] => Host::in_use(&project.root),
        names => names.iter().filter(|name| *name != "none").map(named).collect::<Result<_>>()?,
    };
    if hosts.is_empty() && args.client.is_empty() {
        plan.leave_to_user("no agent client was found: `guard install --client NAME` adds one".to_owned());
    }
    // Where the starter config does not hold the profile, the hooks must.
    let profile = args.profile.filter(|_| project.config.source.is_some());
    for &host in &hosts {
        let site = Site { profile, ..Site::project(host, &project.root) };
        let is_wanted = |part: &Part| args.force || (*part == Part::Hooks && profile.is_some()) || !site.has(*part);
        setup::install(&site, &Part::value_variants().iter().copied().filter(is_wanted).collect::<Vec<_>>(), plan)?;
    }
    Ok(hosts.into_iter().map(Host::id).collect())
}

/// The workflow and the git hook, if they are wanted.
fn add_gates(context: &Context, plan: &mut Plan, project: &Project, args: &Args) -> Result<()> {
    let is_checkout = project.git().is_some();
    let is_attended =
        std::io::stdin().is_terminal() && std::io::stderr().is_terminal() && context.format == Format::Text;
    let mut offer = |flag: &str, what: &str| -> Result<bool> {
        if is_checkout && is_attended && !args.no_input && !args.dry_run {
            eprint!("Add {what}? [y/N] ");
            let mut reply = String::new();
            std::io::stdin().read_line(&mut reply)?;
            return Ok(reply.trim_start().starts_with(['y', 'Y']));
        }
        if is_checkout {
            plan.leave_to_user(format!("if you want {what}: `guard init {flag}`"));
        }
        Ok(false)
    };
    let wants_workflow = args.ci || offer("--ci", "a GitHub Actions workflow")?;
    let wants_hook = args.pre_commit || offer("--pre-commit", "a git pre-commit hook")?;
    if wants_workflow {
        let test_command = args.test_command.clone().or_else(|| claims::usual_test_command(project));
        project::workflow(plan, project, project::Workflow { source: args.source.clone(), test_command }, args.force)?;
    }
    if wants_hook { git_hook::install(plan, project) } else { Ok(()) }
}

/// What stands today fails no later gate. Gives the baseline's path if one was written.
fn first_gate(project: &Project, force: bool) -> Result<(Report, Option<PathBuf>)> {
    let (path, policy) = (Baseline::path(&project.root), if force { Policy::WithBaseline(None) } else { Policy::Own });
    let request =
        Request { policy, evidence: Asked::Nothing, logged_as: Some(audit::COMMAND_LINE), ..Request::default() };
    let report = while_working(|| gate::run(project, Subject::Scope(Scope::All), request))?.report;
    if report.findings.is_empty() || (path.exists() && !force) {
        return Ok((report, None));
    }
    Baseline::of(&report.findings).write(&path)?;
    Ok((report, Some(path)))
}
