//! Asks the `git` program. Paths are relative to the project's root, which may be a folder inside a checkout.
//!
//! Git can be configured to run programs, and a checkout may come with its config. None is run on guard's account.

mod checkout;
mod listing;
mod objects;

use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, ensure};

use super::{environment, paths};
pub use checkout::Checkout;
pub use listing::{Difference, Mode, Stored, Tracked};
pub use objects::Objects;

/// Git sets these for its hooks. They are about one repository and one folder, and guard names both itself.
const REPOSITORY_VARIABLES: [&str; 8] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_PREFIX",
    "GIT_LITERAL_PATHSPECS",
    "GIT_GLOB_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
];
/// These hold what is being committed or pushed, so they count for the checkout that guard was started in.
const COMMIT_VARIABLES: [&str; 3] = ["GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES"];

#[derive(Debug, Clone)]
pub struct Git {
    pub checkout: Checkout,
    root: PathBuf,
    /// From the top to the root. It ends in `/` unless it is empty.
    prefix: String,
    program: Arc<OnceLock<Option<PathBuf>>>,
    filters: Arc<OnceLock<Vec<String>>>,
}

impl Git {
    /// None outside a checkout. No process is started.
    pub fn around(root: &Path) -> Option<Self> {
        let checkout = Checkout::around(root)?;
        let way = paths::relative_to(&checkout.top, root)?;
        let prefix = if way.is_empty() { way } else { way + "/" };
        Some(Self { checkout, root: root.into(), prefix, program: Arc::default(), filters: Arc::default() })
    }

    pub fn prefix(&self) -> &str {
        &self.prefix
    }

    /// It starts at the top: started lower down, git would take a folder that looks like a repository for one.
    fn command(&self) -> Result<Command> {
        let top = &self.checkout.top;
        let program = self.program.get_or_init(|| environment::program_outside("git", top));
        let mut command =
            Command::new(program.as_ref().context("cannot start git: there is none on PATH outside the checkout")?);
        command.current_dir(top).args(["--work-tree=.", "-c", "core.fsmonitor="]).stdin(Stdio::null());
        let is_own =
            || std::env::current_dir().ok().and_then(|here| Checkout::around(&here)).as_ref() == Some(&self.checkout);
        let foreign = COMMIT_VARIABLES.into_iter().filter(|name| environment::variable(name).is_some() && !is_own());
        for name in REPOSITORY_VARIABLES.into_iter().chain(foreign) {
            command.env_remove(name);
        }
        // Looking must neither take the user's index lock nor fetch from a remote.
        command.env("GIT_OPTIONAL_LOCKS", "0").env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "");
        Ok(command)
    }

    /// For a command that compares files on the disk, which would otherwise go through their filters.
    fn command_without_filters(&self) -> Result<Command> {
        let mut command = self.command()?;
        // Such a command may refresh the index, and that has a hook.
        command.args(["-c", "core.hooksPath=/dev/null"]);
        for name in self.filters() {
            ensure!(!name.contains('='), "git's config has a filter named `{name}`, which guard cannot switch off");
            for setting in ["clean=", "smudge=", "process=", "required=false"] {
                command.arg("-c").arg(paths::on_disk(Path::new(&format!("filter.{name}.{setting}"))).as_os_str());
            }
        }
        Ok(command)
    }

    /// The names of the filters that the config defines, such as `lfs`.
    fn filters(&self) -> &[String] {
        self.filters.get_or_init(|| {
            let keys = self.fields(&["config", "-z", "--name-only", "--get-regexp", "^filter\\."]).unwrap_or_default();
            let name = |key: &String| Some(key.strip_prefix("filter.")?.rsplit_once('.')?.0.to_owned());
            keys.iter().filter_map(name).collect::<std::collections::BTreeSet<_>>().into_iter().collect()
        })
    }

    /// Standard output, or git's own complaint as the error.
    fn output(&self, mut command: Command, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let args_on_disk = args.iter().map(|arg| paths::on_disk(Path::new(OsStr::new(arg))).into_owned());
        command.args(args_on_disk).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().context("cannot start git")?;
        let pipe = child.stdin.take().filter(|_| !input.is_empty());
        let output = std::thread::scope(|threads| {
            pipe.map(|mut pipe| threads.spawn(move || pipe.write_all(input)));
            child.wait_with_output()
        })?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "`git {}` failed: {}", args[0], complaint.trim());
        Ok(output.stdout)
    }

    pub fn run(&self, args: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.output(self.command()?, args, &[])?).into_owned())
    }

    /// The trimmed answer, or None if git has none.
    pub fn ask(&self, args: &[&str]) -> Option<String> {
        self.run(args).ok().map(|answer| answer.trim().to_owned()).filter(|answer| !answer.is_empty())
    }

    /// The fields of a command that was given `-z`.
    fn fields(&self, args: &[&str]) -> Result<Vec<String>> {
        Ok(split(&self.output(self.command()?, args, &[])?))
    }

    /// The commit that `revision` names.
    pub fn commit(&self, revision: &str) -> Option<String> {
        self.ask(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{revision}^{{commit}}")])
    }

    /// None before the first commit. An error if git will not work here at all, as in another user's checkout.
    pub fn head(&self) -> Result<Option<String>> {
        self.commit("HEAD").map_or_else(|| self.run(&["rev-parse", "--git-dir"]).map(|_| None), |head| Ok(Some(head)))
    }

    /// Whether the root is a folder that the checkout around it ignores.
    pub fn hides_root(&self) -> bool {
        !self.prefix.is_empty() && self.run(&["check-ignore", "--quiet", "--", &format!("./{}", self.prefix)]).is_ok()
    }

    /// The argument that limits a command to `path` and what lies below it.
    pub fn pathspec(&self, path: &str) -> String {
        format!(":(literal)./{}{path}", self.prefix)
    }

    pub fn objects(&self) -> Objects {
        Objects::new(self)
    }
}

fn split(output: &[u8]) -> Vec<String> {
    output.strip_suffix(b"\0").map(|all| all.split(|byte| *byte == 0).map(paths::spelt).collect()).unwrap_or_default()
}
