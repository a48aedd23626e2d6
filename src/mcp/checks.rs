//! The tools that check a text or a file.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::ValueEnum;
use serde_json::{Value, json};

use super::call::Call;
use super::{questions, reply};
use crate::compat::{agentseed, honestcode};
use crate::gate::{contract, policy, scan, schema, verify};
use crate::packages::{self, ManifestKind};
use crate::project::{FileKind, Lang, Project, Text, Tree, normalize, text};
use crate::report::{Draft, Fix, Place, Report, Threshold};
use crate::{audit, plugin};

const TEXT: &str = Place::Text.label();

/// A text under the name that it is judged by.
struct Source {
    path: String,
    text: Text,
    lang: Lang,
}

impl Source {
    fn given(call: &Call, project: &Project, argument: &str) -> Result<Self> {
        let (text, path) = (call.text(argument)?, call.path()?.map(|path| shown(project, &path)));
        let lang = call.language()?.or_else(|| Lang::of_file(path.as_ref()?, &text)).unwrap_or(Lang::Python);
        Ok(Self { path: path.unwrap_or_else(|| format!("snippet.{}", lang.suffixes()[0])), text, lang })
    }

    fn tree(&self, project: &Project) -> Tree {
        let mut tree = project.tree();
        tree.replace(&self.path, Some(self.text.clone()));
        tree
    }

    fn check_names(&self, project: &Project) -> Result<Report> {
        self.check_in(project, &self.tree(project), verify::BUILTIN)
    }

    fn check_in(&self, project: &Project, tree: &Tree, engine: &str) -> Result<Report> {
        let paths = std::slice::from_ref(&self.path);
        verify::files(project, tree, &verify::Request { engine, ..verify::Request::of(paths, Some(self.lang)) })
    }
}

fn shown(project: &Project, path: &Path) -> String {
    project.relative(path).unwrap_or_else(|| normalize(&project.root.join(path)).display().to_string())
}

fn logged(project: &Project, command: &str, mut report: Report, path: &str, text: &str) -> Result<Value> {
    audit::record_check(project, audit::COMMAND_LINE, command, &mut report, [(path, text)]);
    reply::of_report(project, report)
}

pub fn verify_code(call: &Call, argument: &str) -> Result<Value> {
    call.with_any_project(|project| {
        let source = Source::given(call, &project, argument)?;
        conclude_names(&project, &source, source.check_names(&project)?)
    })
}

/// A snippet leaves its imports out, so guard supplies those that it can and judges the rest.
pub fn verify_snippet(call: &Call) -> Result<Value> {
    let project = call.project()?;
    let source = Source::given(call, &project, "code")?;
    let bare = source.check_names(&project)?;
    let imports: std::collections::BTreeSet<&str> = bare
        .findings
        .iter()
        .filter_map(|finding| match &finding.typed_fix {
            Some(Fix::AddImport(statement)) => Some(&**statement),
            _ => None,
        })
        .collect();
    if imports.is_empty() || source.lang != Lang::Python {
        return conclude_names(&project, &source, bare);
    }
    let header = Vec::from_iter(imports).join("; ");
    let whole = Source { text: format!("{header}\n{}", source.text).into(), path: source.path.clone(), ..source };
    let mut report = whole.check_names(&project)?;
    report.findings.iter_mut().for_each(|finding| finding.line = (finding.line - 1).max(1));
    report.notes.push(format!("judged as if it began with `{header}`"));
    conclude_names(&project, &source, report)
}

pub fn verify_file(call: &Call) -> Result<Value> {
    let given = call.path()?.context("the argument `path` is required")?;
    let project = call.project()?;
    let (path, file) = (shown(&project, &given), project.root.join(&given));
    let text = text::read(&file).with_context(|| format!("cannot read {}", file.display()))?;
    let lang = call.language()?.or_else(|| Lang::of_file(&path, &text));
    if lang.is_none() && FileKind::of(&path).may_refer() {
        let report = verify::files(&project, &project.tree(), &verify::Request::of(std::slice::from_ref(&path), None))?;
        return Ok(reply::merged(
            logged(&project, "verify", report, &path, &text)?,
            json!({"ok": true, "success": true}),
        ));
    }
    let lang = lang.with_context(|| format!("cannot tell the language of {path}: pass `language`"))?;
    let source = Source { path, text, lang };
    let report =
        source.check_in(&project, &project.tree(), call.word("engine")?.as_deref().unwrap_or(verify::BUILTIN))?;
    Ok(reply::merged(conclude_names(&project, &source, report)?, json!({"ok": true, "success": true})))
}

fn conclude_names(project: &Project, source: &Source, report: Report) -> Result<Value> {
    if let Some(skipped) = report.skipped.first().filter(|skipped| !skipped.partial) {
        bail!("{} was not checked: {}", skipped.path, skipped.reason);
    }
    let more = honestcode::verdict(&report, &source.path, source.lang, |name| questions::defined_in(project, name));
    Ok(reply::merged(logged(project, "verify", report, &source.path, &source.text)?, more))
}

pub fn check_contract(call: &Call) -> Result<Value> {
    call.with_any_project(|project| {
        let Source { path, text, lang } = Source::given(call, &project, "source")?;
        let report = agentseed::contract_report(contract::check(&call.document("contract")?, &[(&path, &text, lang)])?);
        logged(&project, "contract", report, &path, &text)
    })
}

pub fn check_imports(call: &Call) -> Result<Value> {
    let has_manifest = call.word("manifest")?.is_some();
    ensure!(has_manifest != call.word("source")?.is_some(), "pass either `source` or `manifest`");
    call.with_any_project(|project| {
        let (report, path, text) = if has_manifest { manifest(call, &project)? } else { imports(call, &project)? };
        logged(&project, "imports", report, &path, &text)
    })
}

fn imports(call: &Call, project: &Project) -> Result<(Report, String, Text)> {
    let source = Source::given(call, project, "source")?;
    ensure!(packages::covers(source.lang), "guard does not know the packages of {}", source.lang.name());
    let tree = source.tree(project);
    let mut report = policy::conclude_imports(
        project,
        &tree,
        packages::check_imports(project, &tree, &[(&source.path, Some(source.lang))]),
    );
    agentseed::add_imports(&mut report, Some(source.lang));
    Ok((report, source.path, source.text))
}

fn manifest(call: &Call, project: &Project) -> Result<(Report, String, Text)> {
    let text = call.text("manifest")?;
    let named =
        |name: String| ManifestKind::from_str(&name, true).map_err(|_| anyhow!("unknown manifest_kind `{name}`"));
    let kind = call.word("manifest_kind")?.map(named).transpose()?.unwrap_or_else(|| ManifestKind::of_text(&text));
    let checked = packages::check_manifest(project, &project.tree(), TEXT, kind, &text, None)
        .context("cannot read `manifest`")?;
    let mut report = policy::conclude_imports(project, &project.tree(), checked.draft.clone());
    agentseed::add_manifest(&mut report, &checked);
    Ok((report, TEXT.to_owned(), text))
}

pub fn scan_hallucination(call: &Call) -> Result<Value> {
    call.with_any_project(|mut project| {
        project.config.allowlist = call.list("allowlist")?.or(project.config.allowlist);
        let text = call.text("source")?;
        let mut draft = scan::texts(&project, &[(TEXT.to_owned(), text.clone())]);
        policy::apply_baseline(policy::own_baseline(&project, &mut draft), &mut draft);
        let mut report = draft.finalize(Threshold::Errors);
        agentseed::add_hits(&mut report);
        logged(&project, "scan", report, TEXT, &text)
    })
}

pub fn check_plugin(call: &Call) -> Result<Value> {
    let given = call.path()?.context("the argument `path` is required")?;
    let folder = if given.is_absolute() { given } else { call.project()?.root.join(given) };
    Ok(serde_json::to_value(agentseed::plugin_report(plugin::check(&folder, false)?))?)
}

pub fn schema_validate(call: &Call) -> Result<Value> {
    let validator = schema::validator(&call.document("schema")?, None)?;
    let findings = schema::violations(&validator, &call.arguments["instance"], TEXT, "");
    Ok(serde_json::to_value(agentseed::schema_report(Draft::of_file(TEXT, findings)))?)
}
