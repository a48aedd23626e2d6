//! Asks the `git` program. Paths are relative to the project's root, which may be a folder inside a checkout.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::text::{self, MAX_FILE_BYTES, Text, Unreadable};

#[derive(Debug, Clone)]
pub struct Git {
    root: PathBuf,
}

impl Git {
    /// None outside a checkout. No process is started.
    pub fn around(root: &Path) -> Option<Self> {
        root.ancestors().any(|folder| folder.join(".git").exists()).then(|| Self { root: root.to_path_buf() })
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new("git");
        command.current_dir(&self.root).args(args).stdin(Stdio::null());
        // Looking must neither take the user's index lock nor fetch from a remote.
        command.env("GIT_OPTIONAL_LOCKS", "0").env("GIT_NO_LAZY_FETCH", "1");
        command
    }

    /// Standard output, or git's own complaint as the error.
    pub fn run(&self, args: &[&str]) -> Result<String> {
        let output = self.command(args).output().context("cannot start git")?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "`git {}` failed: {}", args.join(" "), complaint.trim());
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    /// The trimmed answer, or None if git has none.
    pub fn ask(&self, args: &[&str]) -> Option<String> {
        self.run(args).ok().map(|answer| answer.trim().to_owned()).filter(|answer| !answer.is_empty())
    }

    /// The fields of a command that was given `-z`.
    pub fn fields(&self, args: &[&str]) -> Result<Vec<String>> {
        Ok(self.run(args)?.split_terminator('\0').map(str::to_owned).collect())
    }

    /// The commit that `revision` names.
    pub fn commit(&self, revision: &str) -> Option<String> {
        self.ask(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{revision}^{{commit}}")])
    }

    /// Tracked and untracked files, less the ignored. A tracked file may be missing from the disk.
    pub fn files(&self) -> Result<Vec<String>> {
        self.fields(&["ls-files", "-z", "--cached", "--others", "--exclude-standard"])
    }

    pub fn untracked(&self) -> Result<Vec<String>> {
        self.fields(&["ls-files", "-z", "--others", "--exclude-standard"])
    }

    /// The paths that `git diff` lists with these arguments.
    pub fn differing(&self, sides: &[&str]) -> Result<Vec<String>> {
        let diff = ["diff", "--name-only", "-z", "--relative", "--no-renames", "--no-ext-diff", "--no-textconv"];
        let mut paths = self.fields(&[&diff, sides, &["--"]].concat())?;
        paths.dedup();
        Ok(paths)
    }

    /// Whether the root is a folder that the checkout around it ignores.
    pub fn hides_root(&self) -> bool {
        !self.root.join(".git").exists() && self.run(&["check-ignore", "--quiet", "."]).is_ok()
    }

    /// The text of each path at `revision`, or in the index if that is empty.
    pub fn texts(&self, revision: &str, paths: &[&str]) -> Result<Vec<Result<Text, Unreadable>>> {
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        // The protocol is one request a line, so a path that holds a line break is asked for as nothing.
        let request =
            |path: &&str| if path.contains('\n') { "\n".to_owned() } else { format!("{revision}:./{path}\n") };
        let requests: String = paths.iter().map(request).collect();
        let mut command = self.command(&["cat-file", "--batch"]);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().context("cannot start git")?;
        let (mut input, output) = child.stdin.take().zip(child.stdout.take()).context("git has no pipes")?;
        let texts = std::thread::scope(|threads| {
            threads.spawn(move || input.write_all(requests.as_bytes()));
            let mut output = BufReader::new(output);
            paths.iter().map(|_| next_object(&mut output)).collect()
        });
        child.wait()?;
        texts
    }
}

fn next_object(output: &mut impl BufRead) -> Result<Result<Text, Unreadable>> {
    let mut header = String::new();
    ensure!(output.read_line(&mut header)? > 0, "`git cat-file` ended early");
    let Some(size) = header.trim_end().rsplit(' ').next().and_then(|size| size.parse::<u64>().ok()) else {
        return Ok(Err(Unreadable::Missing));
    };
    let mut bytes = Vec::new();
    let kept = output.take(size.min(MAX_FILE_BYTES + 1)).read_to_end(&mut bytes)? as u64;
    std::io::copy(&mut output.take(size - kept + 1), &mut std::io::sink())?;
    Ok(if header.contains(" blob ") { text::decode(&bytes) } else { Err(Unreadable::Special) })
}
