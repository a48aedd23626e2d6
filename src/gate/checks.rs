//! Runs every check on a change, and gives each of its files an outcome.

use rustc_hash::FxHashSet;

use super::baseline::Baseline;
use super::loosened;
use super::policy::{self, Rules};
use crate::names::{self, Effort, Options};
use crate::project::{Change, FileChange, FileKind, Project};
use crate::report::{Draft, FileOutcome, Finding, Gap, Severity, Threshold};
use crate::{packages, parallel, plugin, prose, references, shortcuts};

/// What `change` adds, less what the policy accepts.
pub fn judge(rules: &Rules, change: &Change, is_whole_project: bool, options: Options) -> Draft {
    let own = if is_whole_project { rules.since_policy.as_ref() } else { Some(change) };
    let distrusted = own.filter(|_| rules.distrusts_change);
    let mut draft = run_checks(&rules.project, change, is_whole_project, distrusted, options);
    if !draft.findings.is_empty() {
        let mut baseline = rules.baseline.clone().unwrap_or_else(|| policy::own_baseline(&rules.project, &mut draft));
        spend_on_old_findings(&rules.project, change, options.effort, &draft.findings, &mut baseline);
        policy::apply_baseline(baseline, &mut draft);
    }
    if let Some(own) = own {
        draft.findings.extend(loosened::check(&rules.project, own, rules.distrusts_change));
    }
    draft
}

/// The baseline that would accept every finding in `everything`, a change that adds the whole project.
pub fn standing(project: &Project, everything: &Change) -> Baseline {
    Baseline::of(&run_checks(project, everything, true, None, Options::default()).finalize(Threshold::Errors).findings)
}

/// The findings that config and inline marks leave.
fn run_checks(
    project: &Project,
    change: &Change,
    is_whole_project: bool,
    distrusted: Option<&Change>,
    options: Options,
) -> Draft {
    let (mut draft, authored) = sort_files(project, change);
    let (before, after) = change.trees(project);
    let of_names = || names::check_change(project, change, is_whole_project, options);
    let of_others = || {
        [
            shortcuts::check_change(&authored, (options.effort == Effort::Full).then_some(&before)),
            packages::check_change(project, &authored, &after, options.effort),
            prose::check_change(&project.config, &authored),
            references::check_change(project, change, options.effort),
        ]
    };
    // An edit is too small for any one check to use a second core.
    let (others, names) = match options.effort {
        Effort::Edit => parallel::join(of_others, of_names),
        Effort::Full => {
            let names = of_names();
            (of_others(), names)
        }
    };
    std::iter::once(names).chain(others).for_each(|part| draft.absorb(part));
    draft.findings.extend(plugin::check_change(project, change));
    policy::apply_config(&project.config, &after, distrusted, &mut draft);
    let may_be_old: FxHashSet<&str> =
        change.files.iter().filter(|file| file.before_unknown.is_some()).map(|file| &*file.path).collect();
    for finding in draft.findings.iter_mut().filter(|finding| may_be_old.contains(&*finding.path)) {
        finding.severity = finding.severity.min(Severity::Warning);
    }
    draft
}

/// The outcome that each file has unless a check finds worse, and the files that are to be judged. Data has none.
fn sort_files(project: &Project, change: &Change) -> (Draft, Change) {
    let (mut draft, mut authored) = (Draft::default(), Change::default());
    for file in &change.unread {
        project.outcome_without_text(&file.path, &file.cause).into_iter().for_each(|it| draft.record(&file.path, it));
    }
    for file in &change.files {
        let (kind, has_names) = (FileKind::of(&file.path), names::has_language(&project.config, &file.path));
        let left_out = project.left_out(&file.path, file.text());
        if left_out.is_none() {
            authored.files.push(file.clone());
        }
        let outcome = match (left_out, &file.before_unknown, kind.unchecked_language()) {
            (_, _, None) if !has_names && kind.medium(file.text()).is_none() => continue,
            (Some(_), ..) if file.after.is_none() => continue,
            (Some(why), ..) => FileOutcome::LeftOut(why),
            (_, Some(cause), _) => FileOutcome::Partial(
                Gap::Added,
                format!("its earlier text: {cause}; so its findings may be old, and its users were not judged"),
            ),
            (_, _, Some(language)) if !has_names && file.after.is_some() => {
                FileOutcome::Partial(Gap::Standing, format!("guard does not check names in {language}"))
            }
            _ => FileOutcome::Checked,
        };
        draft.record(&file.path, outcome);
    }
    (draft, authored)
}

/// What the baseline accepts in a file goes first to the findings that stood there, so it cannot cover one more.
fn spend_on_old_findings(project: &Project, change: &Change, effort: Effort, new: &[Finding], baseline: &mut Baseline) {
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
    let standing = run_checks(project, &whole, true, None, Options { effort, explains: false }).findings;
    for old in whole.new_findings(new.to_vec(), standing) {
        baseline.spend(&old);
    }
}
