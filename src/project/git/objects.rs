//! Reads stored files, all through one `git cat-file`.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};

use super::Git;
use crate::project::text::{self, MAX_FILE_BYTES, Text, Unreadable};

#[derive(Debug)]
pub struct Objects {
    git: Git,
    /// Started when first needed, and again after git has given up on an object.
    running: Option<(Child, BufReader<ChildStdout>)>,
}

impl Objects {
    pub(super) fn new(git: &Git) -> Self {
        Self { git: git.clone(), running: None }
    }

    /// `name` is an object's id. One that git cannot give, as in a partial clone, is never `Missing`.
    pub fn read(&mut self, name: &str) -> Result<Text, Unreadable> {
        text::decode(&self.bytes(name)?)
    }

    /// As `read`, with nothing decoded.
    pub fn bytes(&mut self, name: &str) -> Result<Vec<u8>, Unreadable> {
        match self.ask(name) {
            Ok(Some(bytes)) if bytes.len() as u64 > MAX_FILE_BYTES => Err(Unreadable::TooLarge),
            Ok(Some(bytes)) => Ok(bytes),
            Ok(None) => Err(Unreadable::NotInClone),
            Err(_) => {
                self.stop();
                Err(Unreadable::NotInClone)
            }
        }
    }

    fn ask(&mut self, name: &str) -> io::Result<Option<Vec<u8>>> {
        let (child, output) = match &mut self.running {
            Some(running) => running,
            idle => {
                let mut command = self.git.command().map_err(io::Error::other)?;
                command
                    .args(["cat-file", "--batch"])
                    .stdin(Stdio::piped())
                    .stdout(Stdio::piped())
                    .stderr(Stdio::null());
                let mut child = command.spawn()?;
                let output = child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?;
                idle.insert((child, BufReader::with_capacity(64 << 10, output)))
            }
        };
        child.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?.write_all(format!("{name}\n").as_bytes())?;
        let mut header = String::new();
        output.read_line(&mut header)?;
        let size: u64 = match header.split_whitespace().collect::<Vec<_>>()[..] {
            [_, "missing"] => return Ok(None),
            [_, _, size] => size.parse().map_err(io::Error::other)?,
            _ => return Err(io::ErrorKind::UnexpectedEof.into()),
        };
        let mut bytes = Vec::new();
        let kept = output.take(size.min(MAX_FILE_BYTES + 1)).read_to_end(&mut bytes)? as u64;
        let passed = io::copy(&mut output.take(size - kept + 1), &mut io::sink())?;
        if kept + passed == size + 1 { Ok(Some(bytes)) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
    }

    fn stop(&mut self) {
        if let Some((mut child, output)) = self.running.take() {
            drop(output);
            // `wait` closes git's input, which ends it. How it ends no longer matters.
            let _ = child.wait();
        }
    }
}

impl Drop for Objects {
    fn drop(&mut self) {
        self.stop();
    }
}
