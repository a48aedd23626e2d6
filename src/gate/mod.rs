//! Every check on a change, with the project's policy applied.

mod base;
pub mod baseline;
pub mod contract;
pub mod engines;
pub mod evidence;
pub mod finding_outcomes;
mod loosened;
pub mod policy;
mod questions;
pub mod receipt;
pub mod renames;
pub mod scan;
pub mod schema;
pub mod scope;
pub mod verify;

use rustc_hash::FxHashSet;
use serde_json::{Value, json};

pub use questions::ask;

use crate::names::{self, Effort};
use crate::project::{Change, FileChange, FileKind, Project, files};
use crate::report::{Family, Finding, Report, Rule, Severity, Skipped};
use crate::{packages, plugin, prose, shortcuts};
use baseline::Baseline;

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// Warnings fail too.
    pub strict: bool,
    pub effort: Effort,
    /// Takes the place of the project's own baseline.
    pub baseline: Option<Baseline>,
    /// Inline marks that the change adds excuse nothing.
    pub distrusts_change: bool,
    /// The files are a whole project, so its policy is no loosening.
    pub is_whole_project: bool,
}

/// The settled report on what `change` adds. Nothing is logged.
pub fn judge(project: &Project, change: &Change, options: &Options) -> Report {
    let mut report = run_checks(project, change, options);
    if !report.findings.is_empty() {
        let mut baseline = options.baseline.clone().unwrap_or_else(|| policy::own_baseline(project, &mut report));
        spend_on_old_findings(project, change, options, &report.findings, &mut baseline);
        policy::apply_baseline(baseline, &mut report);
    }
    if !options.is_whole_project {
        report.findings.extend(loosened::check(&project.config, change, options.distrusts_change));
    }
    report.settle(options.strict);
    report
}

/// The findings that config and inline marks leave.
fn run_checks(project: &Project, change: &Change, options: &Options) -> Report {
    let mut report = Report { skipped: change.skipped.clone(), ..Report::default() };
    let mut authored = Change::default();
    for file in change.files.iter().filter(|file| !project.config.ignores(&file.path)) {
        let has_text_to_judge = file.after.is_some() && FileKind::of(&file.path).medium(file.text()).is_some();
        match files::not_authored(&file.path, file.text()) {
            Some(reason) => report.skipped.extend(has_text_to_judge.then(|| Skipped::new(&file.path, reason))),
            None => authored.files.push(file.clone()),
        }
    }
    report.absorb(names::check_change(project, change, options.effort));
    let (before, after) = change.trees(project);
    report.absorb(shortcuts::check_change(&authored, (options.effort == Effort::Full).then_some(&before)));
    report.absorb(packages::check_change(project, &authored, &after, options.effort));
    report.absorb(prose::check_change(&project.config, &authored));
    report.findings.extend(plugin::check_change(project, change));
    let is_judged = |file: &&FileChange| {
        names::has_language(&project.config, &file.path) || FileKind::of(&file.path).medium(file.text()).is_some()
    };
    report.checked = authored.files.iter().filter(is_judged).count();
    if !report.findings.is_empty() || !report.skipped.is_empty() {
        policy::apply_config(&project.config, &after, options.distrusts_change.then_some(change), &mut report);
    }
    report
}

/// What the baseline accepts in a file goes first to the findings that stood there, so it cannot cover one more.
fn spend_on_old_findings(
    project: &Project,
    change: &Change,
    options: &Options,
    new: &[Finding],
    baseline: &mut Baseline,
) {
    let paths: FxHashSet<&str> =
        new.iter().filter(|finding| baseline.holds(finding)).map(|finding| &*finding.path).collect();
    let edited = change.files.iter().filter(|file| file.before.is_some() && paths.contains(&*file.path));
    let as_new: Vec<FileChange> = edited.map(|file| FileChange::new(&file.path, None, file.after.clone())).collect();
    if as_new.is_empty() {
        return;
    }
    let surroundings = change.files.iter().map(|file| (file.path.clone(), file.after.clone()));
    let surroundings = change.surroundings.iter().cloned().chain(surroundings).collect();
    let whole = Change { surroundings, ..Change::of(as_new) };
    let standing = run_checks(project, &whole, &Options { distrusts_change: false, ..options.clone() }).findings;
    for old in whole.new_findings(new.to_vec(), standing) {
        baseline.spend(&old);
    }
}

/// The findings by stage, as AgentSeed's gate gives them.
pub fn stages(report: &Report, baseline: Option<&str>) -> Value {
    let of =
        |is_in: &dyn Fn(Rule) -> bool| report.findings.iter().filter(|finding| is_in(finding.rule)).collect::<Vec<_>>();
    let status = |findings: &[&Finding]| {
        if findings.iter().any(|finding| finding.severity == Severity::Error) { "fail" } else { "pass" }
    };
    let by_file = |findings: Vec<&Finding>| {
        let mut symbols = std::collections::BTreeMap::<String, Vec<String>>::new();
        findings
            .iter()
            .for_each(|finding| symbols.entry(finding.path.clone()).or_default().push(finding.symbol.clone()));
        symbols
    };
    let conformance = of(&|rule| rule == Rule::PluginConformance);
    let mut unparseable: Vec<&str> =
        of(&|rule| rule == Rule::SyntaxError).iter().map(|finding| &*finding.path).collect();
    unparseable.dedup();
    json!({
        "conformance": {
            "status": status(&conformance),
            "errors": conformance.iter().map(|finding| &finding.message).collect::<Vec<_>>(),
        },
        "symbols": {
            "status": status(&of(&|rule| rule.family() == Family::Names)),
            "files_checked": report.checked,
            "suspects": by_file(of(&|rule| {
                rule.family() == Family::Names && !matches!(rule, Rule::MissingImport | Rule::SyntaxError)
            })),
            "missing_imports": by_file(of(&|rule| rule == Rule::MissingImport)),
            "unparseable": unparseable,
        },
        "scan": {
            "status": status(&of(&|rule| matches!(rule.family(), Family::Prose | Family::Shortcuts))),
            "baseline": baseline,
        },
    })
}

/// The baseline that would accept every finding in `everything`, a change that adds the whole project.
pub fn standing(project: &Project, everything: &Change) -> Baseline {
    let mut report = run_checks(project, everything, &Options::default());
    report.settle(false);
    Baseline::of(&report.findings)
}
