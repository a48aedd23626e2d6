//! A scratch project, and the real binary run in it.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

pub const GUARD: &str = env!("CARGO_BIN_EXE_guard");
pub const NAME_RULES: [&str; 9] = [
    "undefined-name",
    "missing-import",
    "unknown-member",
    "unknown-module",
    "unknown-argument",
    "argument-count",
    "not-callable",
    "not-iterable",
    "syntax-error",
];

/// Variables of the machine that would change what guard or git does.
const FOREIGN: [&str; 19] = [
    "CI",
    "GITHUB_",
    "GITLAB_",
    "GIT_",
    "GUARD_",
    "AGENTSEED_",
    "PLUGIN_",
    "CLAUDE",
    "CODEX",
    "COPILOT_",
    "CLINE_",
    "GEMINI_",
    "APPDATA",
    "LC_",
    "VIRTUAL_ENV",
    "CONDA_",
    "XDG_",
    "GRADLE_",
    "NUGET_",
];

pub struct Sandbox {
    /// Holds the project and a home folder beside it.
    _scratch: tempfile::TempDir,
    pub root: PathBuf,
    pub home: PathBuf,
}

pub struct Outcome {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    /// A folder outside git.
    pub fn plain(files: &[(&str, &str)]) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let base = dunce::canonicalize(scratch.path()).unwrap();
        let sandbox = Self { root: base.join("project"), home: base.join("home"), _scratch: scratch };
        std::fs::create_dir(&sandbox.root).unwrap();
        std::fs::create_dir(&sandbox.home).unwrap();
        for (path, text) in files {
            sandbox.write(path, text);
        }
        sandbox
    }

    /// A repository on `main` with these files committed.
    pub fn repository(files: &[(&str, &str)]) -> Self {
        let sandbox = Self::plain(files);
        sandbox.git(&["init", "-q", "-b", "main"]);
        sandbox.commit("start");
        sandbox
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.root.join(path)).unwrap()
    }

    pub fn remove(&self, path: &str) {
        std::fs::remove_file(self.root.join(path)).unwrap();
    }

    pub fn git(&self, args: &[&str]) -> String {
        run(self.command("git").args(args), "").exits(0).stdout.trim().to_owned()
    }

    pub fn commit(&self, message: &str) {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-qm", message, "--allow-empty"]);
    }

    /// A program that starts in the project and sees none of the machine's own settings.
    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        for (name, _) in std::env::vars().filter(|(name, _)| FOREIGN.iter().any(|prefix| name.starts_with(prefix))) {
            command.env_remove(name);
        }
        command.current_dir(&self.root).env("HOME", &self.home).env("USERPROFILE", &self.home).env("LANG", "C.UTF-8");
        if cfg!(windows) {
            command
                .env("APPDATA", self.home.join("AppData/Roaming"))
                .env("LOCALAPPDATA", self.home.join("AppData/Local"));
        }
        for role in ["AUTHOR", "COMMITTER"] {
            command.env(format!("GIT_{role}_NAME"), "test").env(format!("GIT_{role}_EMAIL"), "test@example.com");
        }
        command
    }

    /// As `command`, with guard on its PATH.
    pub fn with_guard(&self, program: impl AsRef<Path>) -> Command {
        let path = std::env::var_os("PATH").unwrap();
        let folders = [Path::new(GUARD).parent().unwrap().to_owned()].into_iter().chain(std::env::split_paths(&path));
        let mut command = self.command(program);
        command.env("PATH", std::env::join_paths(folders).unwrap());
        command
    }

    pub fn guard(&self, args: &[&str]) -> Outcome {
        self.guard_with_input(args, "")
    }

    pub fn guard_with_input(&self, args: &[&str], input: &str) -> Outcome {
        run(self.command(GUARD).args(args), input)
    }

    /// The JSON report of a command that ran to a verdict.
    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        self.guard(&[&["--format", "json"], args].concat()).json()
    }
}

#[cfg(unix)]
pub use std::os::unix::fs::symlink;
#[cfg(windows)]
pub use std::os::windows::fs::symlink_file as symlink;

pub fn make_executable(script: &Path) {
    assert!(script.is_file());
    #[cfg(unix)]
    std::fs::set_permissions(script, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
}

pub fn run(command: &mut Command, input: &str) -> Outcome {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let output = std::thread::scope(|threads| {
        threads.spawn(move || stdin.write_all(input.as_bytes()));
        child.wait_with_output().unwrap()
    });
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    Outcome { code: output.status.code().unwrap_or(-1), stdout: text(&output.stdout), stderr: text(&output.stderr) }
}

impl Outcome {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that either stream holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let said = self.stdout.contains(text) || self.stderr.contains(text);
        assert!(said, "no {text:?} in\nstdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        match serde_json::from_str(&self.stdout) {
            Ok(report) => report,
            Err(error) => panic!("{error}, exit {}\nstdout:\n{}\nstderr:\n{}", self.code, self.stdout, self.stderr),
        }
    }
}

/// Each finding of a report as `path:line severity rule symbol`.
pub fn findings(report: &Value) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let line = |f: &Value| {
        format!(
            "{}:{} {} {} {}",
            text(&f["path"]),
            f["line"],
            text(&f["severity"]),
            text(&f["rule"]),
            text(&f["symbol"])
        )
    };
    report["findings"].as_array().unwrap().iter().map(line).collect()
}
