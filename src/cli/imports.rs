use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};

use super::context::{Context, Exit, read_input};
use super::sources::{Sources, language_of};
use crate::audit;
use crate::compat::agentseed;
use crate::gate::policy;
use crate::packages::{self, CheckedManifest, ManifestKind};
use crate::project::{Lang, Project, Text, Tree};
use crate::report::Report;

#[derive(clap::Args)]
pub struct Args {
    /// Files, folders, `-` for standard input, or source text [default: the project]
    #[arg(value_name = "PATH")]
    sources: Vec<String>,
    /// Judge the packages that this manifest has gained since HEAD
    #[arg(long, value_name = "PATH", conflicts_with = "sources")]
    manifest: Option<PathBuf>,
    /// The kind of the manifest [default: by its name, else by its content]
    #[arg(long, value_name = "KIND", requires = "manifest")]
    manifest_kind: Option<ManifestKind>,
    /// A package to take as real; may be repeated
    #[arg(long, value_name = "PACKAGE")]
    known: Vec<String>,
    /// The language of the code [default: by suffix, else python]
    #[arg(long, short)]
    language: Option<String>,
}

pub fn run(context: &Context, mut args: Args) -> Result<Exit> {
    let mut project = context.project()?;
    project.config.known_packages.append(&mut args.known);
    let mut tree = project.tree();
    let (mut report, texts) = match &args.manifest {
        Some(path) => {
            let text = read_input(path)?;
            let name = project.relative(&std::path::absolute(path)?).filter(|_| path != Path::new("-"));
            let name = name.unwrap_or_else(|| path.display().to_string());
            let kind =
                args.manifest_kind.or(ManifestKind::of_path(&name)).unwrap_or_else(|| ManifestKind::of_text(&text));
            let checked = manifest(&project, &tree, &name, kind, &text)?;
            let mut report = policy::conclude_imports(&project, &tree, checked.draft.clone());
            agentseed::add_manifest(&mut report, &checked);
            (report, vec![(name, text)])
        }
        None => sources(context, &project, &mut tree, &args)?,
    };

    audit::record_check(&project, audit::COMMAND_LINE, "imports", &mut report, texts);
    context.report(&report)
}

fn manifest(project: &Project, tree: &Tree, path: &str, kind: ManifestKind, text: &str) -> Result<CheckedManifest> {
    let committed = project
        .git()
        .filter(|_| !path.starts_with("..") && Path::new(path).is_relative())
        .and_then(|git| git.committed_text(path).ok());
    packages::check_manifest(project, tree, path, kind, text, committed.as_deref())
        .with_context(|| format!("cannot read {path}"))
}

fn sources(
    context: &Context,
    project: &Project,
    tree: &mut Tree,
    args: &Args,
) -> Result<(Report, Vec<(String, Text)>)> {
    let chosen = Lang::asked_for(args.language.as_deref())?;
    let whole = [project.root.display().to_string()];
    let is_wanted = |path: &str, text: &str| Lang::of_file(path, text).is_some_and(packages::covers);
    let sources =
        Sources::read(context, project, if args.sources.is_empty() { &whole } else { &args.sources }, is_wanted)?;
    let (mut draft, mut paths, mut last_manifest) = (sources.unread, Vec::new(), None);
    for (path, text) in &sources.texts {
        if let Some(kind) = ManifestKind::of_path(path) {
            draft.absorb(last_manifest.insert(manifest(project, tree, path, kind, text)?).draft.clone());
            continue;
        }
        let lang = language_of(path, text, chosen)?;
        ensure!(
            packages::covers(lang),
            "guard knows the packages of Python, JavaScript, TypeScript, Go and Rust, not of {}",
            lang.name()
        );
        tree.replace(path, Some(text.clone()));
        paths.push((&**path, Some(lang)));
    }
    draft.absorb(packages::check_imports(project, tree, &paths));
    let mut report = policy::conclude_imports(project, tree, draft);
    agentseed::add_imports(&mut report, paths.first().and_then(|(_, lang)| *lang));
    last_manifest.iter().for_each(|checked| agentseed::add_manifest(&mut report, checked));
    Ok((report, sources.texts))
}
