use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::context::{Context, Exit, read_input};
use crate::gate::verify;
use crate::project::{FileKind, Lang, Project, Tree, files};
use crate::report::Threshold;
use crate::{audit, names, references};

#[derive(clap::Args)]
pub struct Args {
    /// Files or folders, `-` for standard input, or source text
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// The language of standard input, source text and named files [default: by suffix, else python]
    #[arg(long, short)]
    language: Option<String>,
    /// Judge standard input as the content of this file
    #[arg(long, value_name = "PATH")]
    stdin_path: Option<PathBuf>,
    /// `builtin`, `auto`, or a toolchain that `guard verifiers` lists; a toolchain may run the project's code
    #[arg(long, default_value = verify::BUILTIN)]
    engine: String,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// List each name that was not found and was let go, with the reason
    #[arg(long)]
    explain: bool,
    /// Do not report this name
    #[arg(long, value_name = "NAME")]
    suppress: Vec<String>,
}

pub fn run(context: &Context, args: Args) -> Result<Exit> {
    let mut project = context.project()?;
    project.config.suppress_symbols.extend(args.suppress.iter().cloned());
    let lang = Lang::asked_for(args.language.as_deref())?;
    let mut tree = project.tree();
    let mut paths = Vec::new();
    for given in &args.paths {
        paths.extend(expand(context, &project, &mut tree, given, &args, lang)?);
    }
    paths.sort();
    paths.dedup();
    let bar = indicatif::ProgressBar::new(paths.len() as u64);
    let report = verify::files(
        &project,
        &tree,
        &verify::Request {
            paths: &paths,
            lang,
            engine: &args.engine,
            explains: args.explain,
            threshold: Threshold::strict_if(args.strict),
            progress: &|| bar.inc(1),
        },
    );
    bar.finish_and_clear();
    let mut report = report?;
    ensure!(report.checked > 0 || !report.skipped.is_empty(), "found no source file to check");
    let judged = paths.iter().filter_map(|path| Some((path, tree.read(&project.root.join(path)).ok()?)));
    audit::record_check(&project, audit::COMMAND_LINE, "verify", &mut report, judged);
    context.report(&report)
}

/// The files that one argument stands for. Text that is on no disk is put into `tree`.
fn expand(
    context: &Context,
    project: &Project,
    tree: &mut Tree,
    given: &Path,
    args: &Args,
    lang: Option<Lang>,
) -> Result<Vec<String>> {
    let shown = |path: &Path| -> Result<String> {
        let full = context.locate(project, path)?;
        Ok(project.relative(&full).unwrap_or_else(|| crate::project::normalize(&full).display().to_string()))
    };
    let path = shown(given)?;
    let full = project.root.join(&path);
    let text = match given.to_str() {
        Some("-") => read_input(given)?,
        _ if full.is_dir() => {
            let is_inside =
                |file: &String| path.is_empty() || file.strip_prefix(&path).is_some_and(|rest| rest.starts_with('/'));
            let mut found: Vec<String> = tree.files().into_iter().filter(is_inside).collect();
            if found.is_empty() {
                found = files::walk(&project.root, &full);
            }
            found.retain(|file| {
                (Lang::may_be_source(file)
                    || names::has_language(&project.config, file)
                    || references::is_referrer(file))
                    && lang.is_none_or(|lang| Lang::of_path(file) == Some(lang))
            });
            return Ok(found);
        }
        _ if full.exists() => {
            let is_source = lang.is_some()
                || names::has_language(&project.config, &path)
                || FileKind::of(&path).may_refer()
                || Lang::of_file(&path, &read_input(&full)?).is_some();
            ensure!(is_source || args.paths.len() > 1, "cannot tell the language of {path}: name it with --language");
            return Ok(vec![path]);
        }
        Some(source) if super::sources::is_text(source) => crate::project::text::decode(source.as_bytes())?,
        _ => bail!("no such file or folder: {}", given.display()),
    };
    let snippet = || format!("snippet.{}", lang.unwrap_or(Lang::Python).suffixes()[0]);
    let path = args.stdin_path.as_deref().map(shown).transpose()?.unwrap_or_else(snippet);
    tree.replace(&path, Some(text));
    Ok(vec![path])
}
