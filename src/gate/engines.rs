//! The project's own toolchain as a checker of names. Several of these run project code, so only a request starts one.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use regex::{Captures, Regex, RegexBuilder};
use serde::Deserialize;

use crate::project::{Lang, Lines, Project, text};
use crate::report::{Finding, Rule, Severity};
use crate::run;

const DEFAULT_TIMEOUT_SECONDS: u64 = 600;
const MOST_OUTPUT_BYTES: usize = 32 << 20;
/// Where a project keeps its own copy of a tool.
const LOCAL_FOLDERS: [&str; 4] = [".venv/bin", "venv/bin", ".venv/Scripts", "node_modules/.bin"];

/// `config/verifiers.toml` explains the fields.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Engine {
    pub name: String,
    pub languages: Vec<Lang>,
    program: String,
    arguments: Option<Vec<String>>,
    #[serde(default)]
    manifests: Vec<String>,
    in_project: Option<Vec<String>>,
    #[serde(default)]
    environment: BTreeMap<String, String>,
    exits: Vec<i32>,
    place: String,
    heading: Option<String>,
    failure: Option<String>,
    unsure: Option<String>,
    rules: Vec<(Rule, String)>,
}

pub fn all() -> &'static [Engine] {
    static TABLE: LazyLock<BTreeMap<String, Vec<Engine>>> =
        LazyLock::new(|| crate::table::from_toml(include_str!("../../config/verifiers.toml")));
    &TABLE["verifier"]
}

fn pattern(text: &str) -> Result<Regex> {
    Ok(RegexBuilder::new(text).multi_line(true).build()?)
}

impl Engine {
    /// The project's own copy nearest to `folder`, else the one on PATH.
    pub fn program(&self, project: &Project, folder: &Path) -> Option<PathBuf> {
        let inside = folder.ancestors().take_while(|above| above.starts_with(&project.root));
        let local = std::env::join_paths(inside.flat_map(|above| LOCAL_FOLDERS.map(|name| above.join(name)))).ok();
        which::which_in(&self.program, local, folder).or_else(|_| which::which(&self.program)).ok()
    }

    /// The folder of the manifest that governs a file. An earlier name in the list wins over a nearer file.
    fn home(&self, project: &Project, path: &Path) -> Option<PathBuf> {
        let inside = || path.ancestors().skip(1).take_while(|above| above.starts_with(&project.root));
        self.manifests.iter().find_map(|name| inside().find(|above| above.join(name).is_file())).map(PathBuf::from)
    }

    pub fn can_check(&self, project: &Project, path: &str) -> bool {
        let file = project.root.join(path);
        (self.arguments.is_some() || self.home(project, &file).is_some())
            && self.program(project, file.parent().unwrap_or(&file)).is_some()
    }

    /// The name findings in these files. Any run that does not reach a verdict is an error.
    pub fn check(&self, project: &Project, paths: &[&str]) -> Result<Vec<Finding>> {
        let mut by_home: BTreeMap<Option<PathBuf>, Vec<PathBuf>> = BTreeMap::new();
        for file in paths.iter().map(|path| project.root.join(path)) {
            by_home.entry(self.home(project, &file)).or_default().push(file);
        }
        let mut findings = Vec::new();
        for (home, files) in by_home {
            let output = self.run(project, home.as_deref(), &files)?;
            findings.extend(self.read(project, home.as_deref().unwrap_or(&project.root), &output)?);
        }
        let wanted: BTreeSet<&str> = paths.iter().copied().collect();
        findings.retain(|finding| wanted.contains(&*finding.path));
        Ok(findings)
    }

    fn run(&self, project: &Project, home: Option<&Path>, files: &[PathBuf]) -> Result<String> {
        let (name, folder) = (&self.name, home.unwrap_or(&project.root));
        let program = self.program(project, files[0].parent().unwrap_or(folder));
        let program =
            program.with_context(|| format!("the engine {name} needs `{}`, which is not installed", self.program))?;
        let arguments = home.and(self.in_project.as_ref()).or(self.arguments.as_ref());
        let arguments =
            arguments.with_context(|| format!("the engine {name} needs a {}", self.manifests.join(" or ")))?;
        let scratch = tempfile::tempdir()?;
        let mut command = vec![program.display().to_string()];
        for argument in arguments {
            command.extend(expand(argument, files, scratch.path(), &project.root)?);
        }
        let mut request = run::Request::new(project, command);
        request.folder = folder.into();
        request.timeout = Duration::from_secs(project.config.timeout.unwrap_or(DEFAULT_TIMEOUT_SECONDS));
        request.kept_bytes = MOST_OUTPUT_BYTES;
        request.variables = self.environment.clone();
        let finished =
            run::bounded(&request).map_err(|cause| anyhow::anyhow!("the engine {name} did not start: {cause}"))?;
        let Some(exit) = finished.exit_code else {
            bail!("the engine {name} timed out after {} s", request.timeout.as_secs())
        };
        ensure!(
            !finished.stdout.is_cut() && !finished.stderr.is_cut(),
            "the engine {name} printed more than guard reads"
        );
        let output = format!("{}\n{}", finished.stdout.text(), finished.stderr.text()).replace("\r\n", "\n");
        let gave_up =
            self.failure.as_deref().map(pattern).transpose()?.is_some_and(|failure| failure.is_match(&output));
        let has_verdict =
            self.exits.contains(&exit) && !gave_up && (exit == 0 || pattern(&self.place)?.is_match(&output));
        ensure!(has_verdict, "the engine {name} failed with exit {exit}: {}", run::capture::tail(output.trim(), 400));
        Ok(output)
    }

    fn read(&self, project: &Project, folder: &Path, output: &str) -> Result<Vec<Finding>> {
        let is_unsure = self.unsure.as_deref().map(pattern).transpose()?.is_some_and(|unsure| unsure.is_match(output));
        let heading = self.heading.as_deref().map(pattern).transpose()?;
        let headings: Vec<Captures> = heading.iter().flat_map(|heading| heading.captures_iter(output)).collect();
        let mut diagnostics: BTreeMap<usize, (Rule, Captures)> = BTreeMap::new();
        for (rule, text) in &self.rules {
            for found in pattern(&text.replace("{place}", &self.place))?.captures_iter(output) {
                diagnostics.entry(found.get_match().start()).or_insert((*rule, found));
            }
        }
        let finding = |(at, (rule, found)): (usize, (Rule, Captures))| {
            let above = || {
                headings[..headings.partition_point(|heading| heading.get_match().start() < at)].last()?.name("path")
            };
            let path = project.relative(&folder.join(found.name("path").or_else(above)?.as_str()))?;
            let part = |name| found.name(name).map_or("", |part| part.as_str());
            let source = text::read(&project.root.join(&path)).unwrap_or_default();
            let (lines, line) = (Lines::new(&source), part("line").parse().ok()?);
            let column = part("column").parse::<usize>().map_or(0, |column| column.saturating_sub(1));
            let rest = lines.line(line).get(column..).unwrap_or_default();
            let offset = lines.start_of(line) + column + rest.find(part("symbol")).unwrap_or(0);
            let finding =
                lines.finding(rule, &path, offset, part("symbol"), format!("{} ({})", part("message"), self.name));
            Some(if is_unsure { finding.with_severity(Severity::Warning) } else { finding })
        };
        Ok(diagnostics.into_iter().filter_map(finding).collect())
    }
}

/// Paths are absolute, so that none can be taken for an option.
fn expand(argument: &str, files: &[PathBuf], scratch: &Path, root: &Path) -> Result<Vec<String>> {
    let shown = |path: &Path| path.display().to_string();
    let folders: BTreeSet<&Path> = files.iter().filter_map(|file| file.parent()).collect();
    Ok(match argument {
        "{files}" => files.iter().map(|file| shown(file)).collect(),
        "{packages}" => folders.into_iter().map(shown).collect(),
        "{source_roots}" => {
            let above: BTreeSet<&Path> =
                folders.into_iter().flat_map(Path::ancestors).filter(|above| above.starts_with(root)).collect();
            vec![std::env::join_paths(above)?.to_string_lossy().into_owned()]
        }
        "{scratch}" => vec![shown(scratch)],
        "{globals}" => {
            let sets = ["browser", "node"].into_iter().filter_map(|set| javascript_globals::GLOBALS.get(set));
            vec![sets.flat_map(|set| set.keys().copied()).collect::<Vec<_>>().join(",")]
        }
        plain => vec![plain.to_owned()],
    })
}
