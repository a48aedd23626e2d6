use std::path::Path;

use crate::gate::{self, Request, Subject, verify};
use crate::parallel::on_deep_stack;
use crate::project::scope::Scope;
use crate::project::{Project, environment, text};
use crate::report::{Report, Threshold};

/// Why a check could not be done. A check that ran and failed is a [`Report`] whose `ok` is false.
#[derive(Debug)]
pub struct Error(anyhow::Error);

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:#}", self.0)
    }
}

impl std::error::Error for Error {}

/// A project, with its config. Checks made through it are not logged.
#[derive(Debug, Clone)]
pub struct Guard {
    project: Project,
}

impl Guard {
    pub fn open(root: impl AsRef<Path>) -> Result<Self, Error> {
        environment::read_again();
        Ok(Self { project: Project::open(root.as_ref(), None).map_err(Error)? })
    }

    /// Every check on the change since `base`, as `guard gate` makes them.
    pub fn gate(&self, base: Option<&str>) -> Result<Report, Error> {
        self.check(|project| {
            Ok(gate::run(project, Subject::Scope(Scope::Base(base.map(str::to_owned))), Request::default())?.report)
        })
    }

    /// Every wrong name in `source`, taken as the content of the file at `path`. Nothing is written there.
    pub fn verify_source(&self, path: &str, source: &str) -> Result<Report, Error> {
        self.check(|project| {
            let mut tree = project.tree();
            tree.replace(path, Some(text::decode(source.as_bytes())?));
            let report = verify::files(project, &tree, &verify::Request::of(&[path.to_owned()], None))?;
            anyhow::ensure!(
                report.checked > 0 || !report.skipped.is_empty(),
                "{path} is no source file that guard checks"
            );
            Ok(report)
        })
    }

    /// The claims in a message, each held against the log.
    pub fn claims(&self, message: &str) -> Result<Report, Error> {
        self.check(|project| Ok(gate::evidence::judge_message(project, message, Threshold::Errors)))
    }

    fn check(&self, work: impl FnOnce(&Project) -> anyhow::Result<Report>) -> Result<Report, Error> {
        environment::read_again();
        on_deep_stack(|| work(&self.project.afresh())).map_err(Error)
    }
}
