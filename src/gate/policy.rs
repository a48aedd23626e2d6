//! What a project makes of a finding: ignored paths, severities, suppressions, inline marks and the baseline.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use rustc_hash::FxHashMap;

use super::baseline::{self, Baseline};
use crate::project::text::Unreadable;
use crate::project::{Change, Config, Lines, Project, Tree, config};
use crate::prose::fold;
use crate::report::{Draft, Family, Finding, Rule};
use crate::report::{FileOutcome, Gap, Report, Threshold};
use crate::syntax::suppressions::{self, Suppression};

/// Where the config and the baseline come from.
#[derive(Default)]
pub enum Policy {
    /// The project's own. Its baseline is read only if something is found.
    #[default]
    Own,
    /// The project's config with this baseline, or with none.
    WithBaseline(Option<PathBuf>),
    /// Those of a commit. Nothing that the change itself adds is an excuse then.
    AtRevision(String),
}

pub struct Rules {
    /// With the config that applies.
    pub project: Project,
    /// None for the project's own.
    pub baseline: Option<Baseline>,
    pub baseline_name: Option<String>,
    pub distrusts_change: bool,
    /// What has changed since the policy's commit, where the whole project is judged.
    pub since_policy: Option<Change>,
}

impl Policy {
    pub fn load(&self, project: &Project) -> Result<Rules> {
        let own = Rules {
            project: project.clone(),
            baseline: None,
            baseline_name: None,
            distrusts_change: false,
            since_policy: None,
        };
        Ok(match self {
            Self::Own => own,
            Self::WithBaseline(path) => Rules {
                baseline: Some(path.as_deref().map(Baseline::load).transpose()?.unwrap_or_default()),
                baseline_name: path.as_ref().map(|path| path.display().to_string()),
                ..own
            },
            Self::AtRevision(revision) => {
                let (project, baseline) = at_revision(project, revision)?;
                let baseline_name = Some(format!("at {revision}"));
                Rules { project, baseline: Some(baseline), baseline_name, distrusts_change: true, ..own }
            }
        })
    }
}

/// Applies the project's policy, its baseline included, to a report on whole files.
pub fn apply(project: &Project, tree: &Tree, draft: &mut Draft) {
    apply_config(&project.config, tree, None, draft);
    if !draft.findings.is_empty() {
        let baseline = own_baseline(project, draft);
        apply_baseline(baseline, draft);
    }
}

/// The report of a check whose one job is to find unknown packages, so that its warnings fail it.
pub fn conclude_imports(project: &Project, tree: &Tree, mut draft: Draft) -> Report {
    apply(project, tree, &mut draft);
    for outcome in draft.outcomes.values_mut() {
        if let FileOutcome::Partial(gap, _) = outcome {
            *gap = Gap::Standing;
        }
    }
    draft.finalize(Threshold::Warnings)
}

/// A baseline that cannot be read excuses nothing, and the report says so.
pub fn own_baseline(project: &Project, draft: &mut Draft) -> Baseline {
    Baseline::of_project(&project.root).unwrap_or_else(|error| {
        draft.record(baseline::FILE_NAMES[0], FileOutcome::Refused(format!("{error:#}")));
        Baseline::default()
    })
}

/// All of policy but the baseline. A mark excuses nothing that `distrusted` puts under it.
pub fn apply_config(config: &Config, tree: &Tree, distrusted: Option<&Change>, draft: &mut Draft) {
    let mut findings = std::mem::take(&mut draft.findings);
    findings.retain(|finding| !config.ignores(&finding.path));
    findings.sort_by(|a, b| a.path.cmp(&b.path));
    let changed: FxHashMap<&str, _> =
        distrusted.iter().flat_map(|change| &change.files).map(|file| (&*file.path, file)).collect();
    for of_file in findings.chunk_by(|a, b| a.path == b.path) {
        let text = tree.read(&tree.root().join(&of_file[0].path)).unwrap_or_default();
        let lines = Lines::new(&text);
        let changed = changed.get(&*of_file[0].path);
        let old_lines = Lines::new(changed.and_then(|file| file.before.as_deref()).unwrap_or_default());
        let is_trusted = |finding: &Finding, mark: &Suppression| match changed {
            None => true,
            // A line that is not in the old text has only the top of that file above it.
            Some(_) if mark.is_for_file => {
                let elsewhere = Finding { line: u32::MAX - 1, ..finding.clone() };
                suppressions::covering(&elsewhere, &old_lines).is_some()
            }
            Some(file) => file.hunk_adding(mark.line).or(file.hunk_adding(finding.line)).is_none(),
        };
        for mut finding in of_file.iter().cloned() {
            let level = config.level(finding.rule).map(config::Level::severity);
            finding.severity = level.flatten().unwrap_or(finding.severity);
            let mark = || {
                suppressions::covering(&finding, &lines).filter(|mark| is_trusted(&finding, mark)).map(|mark| mark.name)
            };
            let cause = if level == Some(None) { Some("severities") } else { listed(config, &finding).or_else(mark) };
            finding.suppressed_by = cause.map(str::to_owned);
            if cause.is_some() { &mut draft.suppressed } else { &mut draft.findings }.push(finding);
        }
    }
}

pub fn apply_baseline(mut baseline: Baseline, draft: &mut Draft) {
    draft.findings.sort_by_key(|finding| (finding.line, finding.column));
    let accepted = draft.findings.extract_if(.., |finding| baseline.spend(finding));
    draft.suppressed.extend(accepted.map(|finding| Finding { suppressed_by: Some("baseline".into()), ..finding }));
}

/// The config key that lists a finding's symbol.
fn listed(config: &Config, finding: &Finding) -> Option<&'static str> {
    if finding.rule.family() == Family::Names || finding.rule == Rule::UnknownReference {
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

/// The project with the config and the attributes that a commit has, and that commit's baseline.
fn at_revision(project: &Project, revision: &str) -> Result<(Project, Baseline)> {
    let git = project.git().context("--policy-from needs a git checkout")?;
    git.head()?;
    let commit =
        git.commit(revision).with_context(|| format!("`{revision}` is no commit in this repository; fetch it"))?;
    let names = [config::FILE_NAMES, baseline::FILE_NAMES].concat();
    let texts = git.texts_at(&commit, &names)?;
    // With the default policy in its place, the gate could pass what the real one fails.
    for (name, text) in names.iter().zip(&texts) {
        if let Some(cause) = text.as_ref().err().filter(|cause| **cause != Unreadable::Missing) {
            bail!("cannot read {name} at {revision}: {cause}");
        }
    }
    let (configs, baselines) = texts.split_at(config::FILE_NAMES.len());
    let config = configs.iter().flatten().next().map(|text| Config::parse(text)).transpose();
    let baseline = baselines.iter().flatten().next().map(|text| Baseline::parse(text)).transpose();
    let config = config.with_context(|| format!("cannot read the config at {revision}"))?.unwrap_or_default();
    Ok((
        project.with_config(config).with_attributes_at(&commit)?,
        baseline.with_context(|| format!("cannot read the baseline at {revision}"))?.unwrap_or_default(),
    ))
}
