//! Runs the tests in the copy, on one variant of the code after another, within a budget of time.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::Progress;
use super::base::{self, Reversal};
use super::copy::{Edits, WorkingCopy};
use super::environment::Environment;
use super::trial::{Ending, Trial};
use crate::audit::entry::Run;
use crate::audit::proof::Verdict;
use crate::audit::snapshot::Snapshot;
use crate::evidence::reading::runners::Runners;
use crate::evidence::{CommandLine, Ended};
use crate::project::{Git, Project, Workspace};
use crate::run::{self, platform};
use crate::syntax::shell;

/// Why no further run can be made.
pub enum Halt {
    OutOfTime,
    Interrupted,
    Failed(anyhow::Error),
}

impl From<anyhow::Error> for Halt {
    fn from(error: anyhow::Error) -> Self {
        Self::Failed(error)
    }
}

pub struct Bench<'b> {
    pub project: &'b Project,
    pub on_progress: &'b dyn Fn(Progress),
    pub tree: &'b Snapshot,
    workspace: Workspace<'b>,
    runners: Runners,
    /// As the user gave it.
    line: CommandLine,
    /// Where it starts, from the root.
    folder: String,
    request: run::Request,
    deadline: Instant,
    copy: WorkingCopy,
    environment: Environment,
    pub present: Option<Trial>,
    /// The top-level definitions that the change adds.
    new_names: BTreeSet<String>,
    /// The packages that the tests are known to load from the copy, or not to.
    pub loaded: BTreeMap<String, bool>,
}

impl<'b> Bench<'b> {
    pub fn new(
        project: &'b Project,
        git: &Git,
        tree: &'b Snapshot,
        tests: run::Request,
        on_progress: &'b dyn Fn(Progress),
    ) -> Result<Self> {
        let deadline = Instant::now() + tests.timeout;
        let folder = project.relative(&tests.folder).filter(|_| tests.folder.is_dir());
        let folder = folder.with_context(|| format!("{} is no folder of the project", tests.folder.display()))?;
        let line = CommandLine::parse(project, &shell::join(&tests.command));
        ensure!(
            !line.runs_any(project, &Vec::from_iter(base::listed_in("installers"))),
            "the command installs Python packages, which would point your environment at the copy; install them first"
        );
        let mut request = tests.moved(Vec::new(), Default::default())?;
        // Each run would take some of guard's input, and leave the next one less.
        if std::mem::take(&mut request.foreground) {
            platform::flag_interrupts(&request.cancel)?;
        }
        on_progress(Progress::Stage("copying the project"));
        let copy = WorkingCopy::of(project, git).context("cannot copy the project")?;
        request.command = tests.command.iter().map(|word| copy.redirected(word)).collect();
        request.folder = copy.root.join(&folder);
        Ok(Self {
            project,
            on_progress,
            tree,
            workspace: Workspace::new(project.tree(), tree.files.keys().map(String::as_str)),
            runners: Runners::of(&project.config),
            line,
            folder,
            request,
            deadline,
            copy,
            environment: Environment::default(),
            present: None,
            new_names: BTreeSet::new(),
            loaded: BTreeMap::new(),
        })
    }

    /// Sets the variables that lead imports of the changed code to the copy.
    pub fn prepare(&mut self, reversal: &Reversal, new_names: BTreeSet<String>) {
        self.new_names = new_names;
        self.environment = Environment::of(self.project, &self.copy, self.tree, &self.workspace, reversal.shipped());
        self.request.variables.extend(self.environment.variables.clone());
        self.request.variables.insert("PWD".to_owned(), self.request.folder.to_string_lossy().into_owned());
    }

    pub fn folder(&self) -> &str {
        &self.folder
    }

    pub fn notes(&self) -> Vec<String> {
        self.copy.notes.clone()
    }

    pub fn package_of(&self, path: &str) -> &'b str {
        self.workspace.package_of(path)
    }

    /// The project's files that the command runs as programs.
    pub fn scripts(&self) -> Vec<String> {
        let inside = |script: &String| self.project.relative(&Path::new(&self.folder).join(script));
        self.line.scripts(self.project).iter().filter_map(inside).collect()
    }

    pub fn only_reads(&self) -> bool {
        self.line.only_reads()
    }

    pub fn takes_test_files(&self) -> bool {
        self.line.takes_test_files()
    }

    /// How long the tests take on the present code.
    pub fn usual_duration(&self) -> Duration {
        self.present.as_ref().map_or(Duration::ZERO, |trial| trial.duration)
    }

    /// The run on the present code, as the log may keep it. A failure to load may be the copy's fault, and is left out.
    pub fn present_run(&self, verdict: Verdict) -> Option<Run> {
        let is_sound =
            |trial: &&Trial| trial.ending == Ending::Passed || (verdict == Verdict::Failing && !trial.is_all_errors());
        let mut run = self.present.as_ref().filter(is_sound)?.run.clone();
        let shown = run.shows.iter_mut().flat_map(|seen| seen.subset.iter_mut().chain([&mut seen.rerun]));
        shown.chain([&mut run.command, &mut run.output]).for_each(|text| *text = self.copy.restored(text));
        Some(run)
    }

    pub fn run_present(&mut self) -> Result<Trial, Halt> {
        let trial = self.run("running the tests on the present code", &Edits::new())?;
        Ok(self.present.insert(trial).clone())
    }

    pub fn run(&mut self, stage: &'static str, edits: &Edits) -> Result<Trial, Halt> {
        (self.on_progress)(Progress::Stage(stage));
        self.run_some(edits, &[], Duration::MAX)?.ok_or(Halt::OutOfTime)
    }

    /// Runs the tests in `files`, or else all. None if that takes longer than `patience`.
    pub fn run_some(&mut self, edits: &Edits, files: &[String], patience: Duration) -> Result<Option<Trial>, Halt> {
        self.copy.show(edits).context("cannot write to the copy")?;
        let mut request = self.request.clone();
        request.command.extend_from_slice(files);
        request.timeout = self.time_left()?.min(patience);
        let finished = run::bounded(&request).map_err(anyhow::Error::from)?;
        if finished.exit_code.is_none() {
            return self.time_left().map(|_| None);
        }
        let copy = Project::absent(&self.copy.root).with_config(self.project.config.clone());
        let ended = Ended::from(finished);
        let line = CommandLine::parse(&copy, &shell::join(&request.command));
        let run = line.entry_in_copy(&copy, &self.folder, &ended, self.tree);
        Ok(Some(Trial::of(run, &ended, &self.runners, &self.copy, &self.new_names)))
    }

    pub fn time_left(&self) -> Result<Duration, Halt> {
        if self.request.cancel.load(Ordering::Relaxed) {
            return Err(Halt::Interrupted);
        }
        self.deadline.checked_duration_since(Instant::now()).ok_or(Halt::OutOfTime)
    }
}
