//! Packages that may not exist: in imports, in manifests and in install commands. Nothing is asked of a registry.

mod ecosystem;
mod evidence;
mod install;
mod manifests;

use anyhow::Result;
use rustc_hash::FxHashSet;

pub use manifests::Kind as ManifestKind;

use crate::index::Index;
use crate::lang::Files;
use crate::names::{self, Effort, Uninstalled};
use crate::parallel;
use crate::project::{Change, FileChange, FileKind, Lang, Lines, Project, TestRole, Tree, Workspace};
use crate::report::{Draft, FileOutcome, Finding, Fix, Gap, Place, Rule, Severity};
use crate::syntax::shell;
use ecosystem::Ecosystem;
use evidence::Evidence;

/// The unknown packages that a change starts to import or to depend on.
pub fn check_change(project: &Project, change: &Change, after: &Tree, effort: Effort) -> Draft {
    let mut draft = Draft::default();
    let importers: Vec<&FileChange> = change.files.iter().filter(|file| may_add_import(file)).collect();
    if !importers.is_empty() {
        let paths: Vec<(&str, Option<Lang>)> = importers.iter().map(|file| (&*file.path, None)).collect();
        let was_imported = |package: &str| {
            let old_lines = change
                .files
                .iter()
                .flat_map(|file| file.before.as_deref().filter(|text| text.contains(package)))
                .flat_map(str::lines);
            old_lines.into_iter().any(|line| imports(line, package))
        };
        draft.findings = unknown_imports(project, after, &paths, &was_imported, Some(effort)).findings;
    }
    for file in change.files.iter().filter(|file| FileKind::of(&file.path).test_role() != Some(TestRole::Input)) {
        let Some((kind, text)) = ManifestKind::of_path(&file.path).zip(file.after.as_deref()) else { continue };
        match check_manifest(project, after, &file.path, kind, text, file.before.as_deref()) {
            Ok(checked) => draft.absorb(checked.draft),
            Err(cause) => {
                let reason =
                    format!("its dependencies, since it does not parse: {}", cause.to_string().replace('\n', " "));
                draft.record(&file.path, FileOutcome::Partial(Gap::Added, reason));
            }
        }
    }
    draft
}

/// Every unknown import in these files of `tree`, old or new.
pub fn check_imports(project: &Project, tree: &Tree, paths: &[(&str, Option<Lang>)]) -> Draft {
    unknown_imports(project, tree, paths, &|_| false, None)
}

pub struct CheckedManifest {
    pub draft: Draft,
    pub kind: ManifestKind,
    pub dependencies: usize,
    /// Unknown packages that it had before, too.
    pub stood: Vec<String>,
}

/// Whether guard knows the packages of a language.
pub fn covers(lang: Lang) -> bool {
    Ecosystem::of(lang).is_some()
}

/// The unknown packages that a manifest has and `before`, its earlier text, had not.
pub fn check_manifest(
    project: &Project,
    tree: &Tree,
    path: &str,
    kind: ManifestKind,
    text: &str,
    before: Option<&str>,
) -> Result<CheckedManifest> {
    let (ecosystem, evidence, lines) = (kind.ecosystem(), Evidence::new(project, tree), Lines::new(text));
    let old: FxHashSet<String> = before
        .and_then(|text| kind.names(text).ok())
        .into_iter()
        .flatten()
        .map(|name| ecosystem.normal(&name))
        .collect();
    let names = kind.names(text)?;
    let unknown = names.iter().filter(|name| !evidence.knows(ecosystem, path, name));
    let (stood, added): (Vec<&String>, Vec<&String>) = unknown.partition(|name| old.contains(&ecosystem.normal(name)));
    let mut draft = Draft::of_file(path, Vec::new());
    let files = if added.is_empty() { Vec::new() } else { tree.files() };
    let workspace = Workspace::new(tree.clone(), files.iter().map(String::as_str));
    for name in added.into_iter().filter(|name| !workspace.declares(kind.tool(), name)) {
        let offset = whole_word(text, name).unwrap_or_default();
        let message = format!("`{name}` is in no lock file, not installed and not well known");
        draft.findings.push(warned(ecosystem, lines.finding(Rule::UnknownPackage, path, offset, name, message)));
    }
    Ok(CheckedManifest { draft, kind, dependencies: names.len(), stood: stood.into_iter().cloned().collect() })
}

/// The unknown packages that a shell command would install, with `known_packages` and `severities` applied.
pub fn check_command(project: &Project, command: &str) -> Vec<Finding> {
    let severity = project.config.level(Rule::UnknownPackage).map_or(Some(Severity::Warning), |level| level.severity());
    let Some(severity) =
        severity.filter(|_| ["install", " add ", " i ", " get "].iter().any(|verb| command.contains(verb)))
    else {
        return Vec::new();
    };
    let tree = project.tree();
    let evidence = Evidence::new(project, &tree);
    let steps = shell::parse(command).unwrap_or_default();
    let fetched = shell::flatten(&steps).into_iter().flat_map(|step| install::fetched(&step.words));
    let unknown = fetched.filter(|(ecosystem, name)| !evidence.knows(*ecosystem, Place::Command.label(), name));
    let describe = |(ecosystem, name): (Ecosystem, String)| {
        let message = format!("`{name}` is in no lock file, not installed and not well known");
        warned(ecosystem, Finding::new(Rule::UnknownPackage, Place::Command.label(), name, message))
            .with_severity(severity)
    };
    unknown.map(describe).collect()
}

fn may_add_import(file: &FileChange) -> bool {
    let lang = file.after.as_deref().and_then(|text| Lang::of_file(&file.path, text)).filter(|lang| covers(*lang));
    let words: &[&str] = match lang {
        None => return false,
        Some(Lang::Go) => &["/"],
        Some(Lang::Rust) => &["use ", "extern crate"],
        Some(_) => &["import", "require", "from "],
    };
    file.added_text().lines().any(|line| {
        words.iter().any(|word| line.contains(word)) && (lang != Some(Lang::Go) || line.trim_end().ends_with('"'))
    })
}

fn whole_word(text: &str, word: &str) -> Option<usize> {
    let in_name = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
    text.match_indices(word)
        .map(|(at, _)| at)
        .find(|at| !text[..*at].ends_with(in_name) && !text[at + word.len()..].starts_with(in_name))
}

/// Whether a line looks like an import of `package`.
fn imports(line: &str, package: &str) -> bool {
    whole_word(line, package).is_some_and(|at| {
        let lead = line[..at].trim_end_matches(['"', '\'', '(', ' ']).trim_start();
        let is_quoted = line[..at].ends_with(['"', '\'']);
        matches!(lead, "import" | "from" | "use")
            || (is_quoted
                && (package.contains('.') || ["from", "require", "import"].iter().any(|verb| lead.ends_with(verb))))
    })
}

/// `change` is the effort with which a change is judged; None for whole files.
fn unknown_imports(
    project: &Project,
    tree: &Tree,
    paths: &[(&str, Option<Lang>)],
    was_imported: &dyn Fn(&str) -> bool,
    change: Option<Effort>,
) -> Draft {
    /// The facts of this many files are held in memory at once.
    const BATCH: usize = 500;
    let (mut index, evidence) = (Index::new(project, tree.clone()), Evidence::new(project, tree));
    let (mut draft, mut suspects) = (Draft::default(), Vec::<(Ecosystem, Uninstalled)>::new());
    for batch in paths.chunks(BATCH) {
        let found = parallel::map(batch, |(path, lang)| {
            let ecosystem = lang.or_else(|| index.lang_of(path)).and_then(Ecosystem::of)?;
            Some((*path, ecosystem, names::uninstalled_imports(&index, path, *lang)))
        });
        for (path, ecosystem, (imports, outcome)) in found.into_iter().flatten() {
            suspects.extend(imports.into_iter().map(|import| (ecosystem, import)));
            outcome.into_iter().for_each(|outcome| draft.record(path, outcome));
        }
        index.release();
    }
    let mut seen = FxHashSet::default();
    suspects.retain(|(ecosystem, Uninstalled { package, finding, .. })| {
        seen.insert((finding.path.clone(), package.clone()))
            && !ecosystem.is_hosted(package)
            && !ecosystem.providers(package).iter().any(|name| evidence.is_listed(*ecosystem, name))
            && !evidence.declares_import(*ecosystem, &finding.path, package)
    });
    let judged: FxHashSet<&str> = paths.iter().map(|(path, _)| *path).collect();
    let is_imported_elsewhere = |package: &str| {
        let word = package.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or(package);
        let others = index.paths_mentioning(word).into_iter().filter(|path| !judged.contains(path));
        others
            .filter_map(|path| tree.read(&project.root.join(path)).ok())
            .any(|text| text.lines().any(|line| imports(line, package)))
    };
    let mut excused = rustc_hash::FxHashMap::default();
    let judge = |(ecosystem, Uninstalled { package, is_optional, finding }): (Ecosystem, Uninstalled)| {
        let is_known = |provider: &String| ecosystem.is_well_known(provider);
        let provider = ecosystem.providers(&package).into_iter().find(is_known);
        if provider.is_some()
            && (is_optional || change == Some(Effort::Edit) || !evidence.has_manifest(ecosystem, &finding.path))
        {
            return None;
        }
        let is_excused = *excused.entry((ecosystem, package.clone())).or_insert_with(|| {
            let is_local = |path: &String| path.split('/').any(|part| part.split('.').next() == Some(&package));
            let declares = |path: &String| {
                ecosystem.declares_in(path) && evidence.provides(ecosystem, &project.root.join(path), &package)
            };
            was_imported(&package)
                || index.paths().iter().any(|path| is_local(path) || declares(path))
                || (provider.is_some() && change.is_some() && is_imported_elsewhere(&package))
        });
        match provider {
            _ if is_excused => None,
            Some(provider) => {
                let message = format!("`{package}` is a real package, but the project neither declares nor has it");
                let finding = Finding { message, ..finding }.with_typed_fix(Fix::AddDependency(provider));
                Some(if FileKind::of(&finding.path).ships() { finding } else { finding.with_severity(Severity::Info) })
            }
            None => {
                Some(warned(ecosystem, finding)).map(|finding| match is_optional && finding.suggestions.is_empty() {
                    true => finding.with_severity(Severity::Info),
                    false => finding,
                })
            }
        }
    };
    Draft { findings: suspects.into_iter().filter_map(judge).collect(), ..draft }
}

/// Gives the finding on an unknown package its advice, which is sharper for a near miss.
fn warned(ecosystem: Ecosystem, finding: Finding) -> Finding {
    match ecosystem.near_miss(&finding.symbol) {
        Some(popular) => Finding {
            message: format!("{}, and is a near miss of `{popular}`", finding.message),
            fix: Some(format!(
                "do not install it: look-alike names are a known way to spread malware; did you mean `{popular}`?"
            )),
            suggestions: vec![popular],
            ..finding
        },
        None => finding
            .with_fix("check that it exists before you install it; list a private package under `known_packages`"),
    }
}
