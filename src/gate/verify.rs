//! Every wrong name or reference in some files, old or new, from the built-in pass or from a toolchain.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};

use super::{engines, policy};
use crate::project::{FileKind, Lang, Project, Tree, config};
use crate::report::text::counted;
use crate::report::{Draft, FileOutcome, Report, Threshold};
use crate::{names, references};

pub const BUILTIN: &str = "builtin";
const AUTO: &str = "auto";

pub struct Request<'r> {
    /// Relative to the root, or absolute.
    pub paths: &'r [String],
    pub lang: Option<Lang>,
    /// `builtin`, `auto` or a verifier's name.
    pub engine: &'r str,
    pub explains: bool,
    pub threshold: Threshold,
    /// Called after each file of the built-in pass.
    pub progress: &'r (dyn Fn() + Sync),
}

impl<'r> Request<'r> {
    pub fn of(paths: &'r [String], lang: Option<Lang>) -> Self {
        Self { paths, lang, engine: BUILTIN, explains: false, threshold: Threshold::Errors, progress: &|| {} }
    }
}

/// The report has the project's policy applied, and names the engines that ran.
pub fn files(project: &Project, tree: &Tree, request: &Request) -> Result<Report> {
    let Request { paths, lang, engine: asked, explains, threshold, progress } = *request;
    let known = || engines::all().iter().map(|engine| &*engine.name).chain([AUTO, BUILTIN]);
    ensure!(known().any(|name| name == asked), config::unknown("engine", asked, known()));
    let mut draft = Draft::default();
    let (mut by_engine, mut built_in): (BTreeMap<usize, Vec<&str>>, Vec<String>) = Default::default();
    let is_referrer =
        |path: &&String| lang.is_none() && FileKind::of(path).may_refer() && project.relative(path.as_ref()).is_some();
    let (referrers, sources): (Vec<&String>, Vec<&String>) = paths.iter().partition(is_referrer);
    draft.absorb(references::check_files(project, tree, &referrers));
    for path in sources {
        let is_on_disk = !tree.is_replaced(&project.root.join(path)) && project.relative(path.as_ref()).is_some();
        let fits = |engine: &engines::Engine| {
            let is_for_it = is_on_disk
                && !project.config.ignores(path)
                && Lang::of_path(path).is_some_and(|lang| engine.languages.contains(&lang));
            is_for_it && (engine.name == asked || (asked == AUTO && engine.can_check(project, path)))
        };
        match (asked != BUILTIN).then(|| engines::all().iter().position(fits)).flatten() {
            Some(engine) => by_engine.entry(engine).or_default().push(path),
            None => built_in.push(path.clone()),
        }
    }
    let is_named = asked != AUTO && asked != BUILTIN;
    ensure!(
        !is_named || !by_engine.is_empty(),
        "the engine {asked} checks none of these: it takes files of its language that are saved in the project"
    );

    let mut ran = Vec::new();
    for (engine, paths) in by_engine.into_iter().map(|(number, paths)| (&engines::all()[number], paths)) {
        match engine.check(project, &paths) {
            Ok(findings) => {
                paths.iter().for_each(|path| draft.record(path, FileOutcome::Checked));
                draft.findings.extend(findings);
                ran.push(&*engine.name);
            }
            Err(cause) if is_named => return Err(cause),
            Err(cause) => {
                draft.notes.push(format!("{cause:#}"));
                built_in.extend(paths.into_iter().map(str::to_owned));
            }
        }
    }
    let own = names::check_files(project, tree, &built_in, lang, explains, progress);
    let judged =
        own.outcomes.values().filter(|it| matches!(it, FileOutcome::Checked | FileOutcome::Partial(..))).count();
    if judged > 0 && asked != BUILTIN {
        draft.notes.push(format!("the built-in pass checked {}, for want of a toolchain", counted(judged, "file")));
    }
    ran.extend((judged > 0 || ran.is_empty()).then_some(BUILTIN));
    draft.absorb(own);
    policy::apply(project, tree, &mut draft);
    let mut report = draft.finalize(threshold);
    report.set("engine", ran.join(","));
    Ok(report)
}
