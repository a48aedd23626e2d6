//! What a project makes of a finding: ignored paths, severities, suppressions, inline marks and the baseline.

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;

use super::baseline::{self, Baseline};
use crate::project::{Change, Config, Lines, Project, Tree, config};
use crate::prose::fold;
use crate::report::{Family, Finding, Report, Rule, Skipped};
use crate::syntax::suppressions;

/// Applies the project's policy, its baseline included, to a report on whole files.
pub fn apply(project: &Project, tree: &Tree, report: &mut Report) {
    apply_config(&project.config, tree, None, report);
    if !report.findings.is_empty() {
        let baseline = own_baseline(project, report);
        apply_baseline(baseline, report);
    }
}

/// A baseline that cannot be read excuses nothing, and the report says so.
pub(super) fn own_baseline(project: &Project, report: &mut Report) -> Baseline {
    Baseline::of_project(&project.root).unwrap_or_else(|error| {
        report.skipped.push(Skipped::refused(baseline::FILE_NAMES[0], format!("{error:#}")));
        Baseline::default()
    })
}

/// All of policy but the baseline. Marks on lines that `distrusted` adds excuse nothing.
pub fn apply_config(config: &Config, tree: &Tree, distrusted: Option<&Change>, report: &mut Report) {
    report.skipped.retain(|skipped| !config.ignores(&skipped.path));
    let mut findings = std::mem::take(&mut report.findings);
    findings.retain(|finding| !config.ignores(&finding.path));
    findings.sort_by(|a, b| a.path.cmp(&b.path));
    let changed: FxHashMap<&str, _> =
        distrusted.iter().flat_map(|change| &change.files).map(|file| (&*file.path, file)).collect();
    for of_file in findings.chunk_by(|a, b| a.path == b.path) {
        let text = tree.read(&tree.root().join(&of_file[0].path)).unwrap_or_default();
        let lines = Lines::new(&text);
        let is_trusted = |line: &str| {
            changed
                .get(&*of_file[0].path)
                .is_none_or(|file| file.before.as_deref().is_some_and(|old| old.contains(line.trim())))
        };
        for mut finding in of_file.iter().cloned() {
            let level = config.level(finding.rule).map(config::Level::severity);
            finding.severity = level.flatten().unwrap_or(finding.severity);
            let mark =
                || suppressions::excuse(&finding, &lines).filter(|(_, line)| is_trusted(line)).map(|(mark, _)| mark);
            let cause = if level == Some(None) { Some("severities") } else { listed(config, &finding).or_else(mark) };
            finding.suppressed_by = cause.map(str::to_owned);
            if cause.is_some() { &mut report.suppressed } else { &mut report.findings }.push(finding);
        }
    }
}

pub fn apply_baseline(mut baseline: Baseline, report: &mut Report) {
    report.findings.sort_by_key(|finding| (finding.line, finding.column));
    let accepted = report.findings.extract_if(.., |finding| baseline.spend(finding));
    report.suppressed.extend(accepted.map(|finding| Finding { suppressed_by: Some("baseline".into()), ..finding }));
}

/// The config key that lists a finding's symbol.
fn listed(config: &Config, finding: &Finding) -> Option<&'static str> {
    if finding.rule.family() == Family::Names {
        let is_named = |name: &String| match name.strip_suffix('*') {
            Some(prefix) => finding.symbol.starts_with(prefix),
            None => {
                *name == finding.symbol
                    || name
                        .rsplit_once('.')
                        .is_some_and(|(_, last)| last == finding.symbol && finding.source_line.contains(name))
            }
        };
        return config.suppress_symbols.iter().any(is_named).then_some("suppress_symbols");
    }
    if finding.rule.family() != Family::Prose && finding.rule != Rule::PlaceholderValue {
        return None;
    }
    let allows = |entry: &String| {
        let (entry, phrase) = (fold(entry), fold(&finding.symbol));
        !entry.is_empty()
            && (phrase.contains(&entry) || (entry.contains(&phrase) && fold(&finding.source_line).contains(&entry)))
    };
    let by_allowlist = config.allowlist.iter().flatten().any(allows).then_some("allowlist");
    by_allowlist.or_else(|| config.extra_allowlist.iter().any(allows).then_some("extra_allowlist"))
}

/// The config and the baseline as a commit has them.
pub fn at_revision(project: &Project, revision: &str) -> Result<(Config, Baseline)> {
    let git = project.git().context("--policy-from needs a git checkout")?;
    let commit =
        git.commit(revision).with_context(|| format!("`{revision}` is no commit in this repository; fetch it"))?;
    let texts = git.texts(&commit, &[config::FILE_NAMES, baseline::FILE_NAMES].concat())?;
    let (configs, baselines) = texts.split_at(config::FILE_NAMES.len());
    let config = configs.iter().flatten().next().map(|text| Config::parse(text)).transpose();
    let baseline = baselines.iter().flatten().next().map(|text| Baseline::parse(text)).transpose();
    Ok((
        config.with_context(|| format!("cannot read the config at {revision}"))?.unwrap_or_default(),
        baseline.with_context(|| format!("cannot read the baseline at {revision}"))?.unwrap_or_default(),
    ))
}
