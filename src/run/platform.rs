//! Everything that differs between operating systems.

use std::fs::{Metadata, OpenOptions};
use std::io;
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use process_wrap::std::{ChildWrapper, CommandWrap};

pub use system::*;

#[cfg(unix)]
mod system {
    use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
    use std::os::unix::process::{CommandExt, ExitStatusExt};

    use super::*;

    /// Starts `command` so that it can be ended together with all that it starts.
    pub fn spawn_group(mut command: Command, memory_bytes: Option<u64>) -> io::Result<Box<dyn ChildWrapper>> {
        if let Some(bytes) = memory_bytes {
            // The data limit, since the JVM, Go and V8 reserve far more address space than they use.
            let limit = libc::rlimit { rlim_cur: bytes as libc::rlim_t, rlim_max: bytes as libc::rlim_t };
            // SAFETY: `setrlimit` is one system call; it neither allocates nor locks.
            unsafe {
                command.pre_exec(move || match libc::setrlimit(libc::RLIMIT_DATA, &limit) {
                    0 => Ok(()),
                    _ => Err(io::Error::last_os_error()),
                });
            }
        }
        CommandWrap::from(command).wrap(process_wrap::std::ProcessGroup::leader()).spawn()
    }

    pub fn ask_to_stop(child: &mut dyn ChildWrapper) -> io::Result<()> {
        child.signal(libc::SIGTERM)
    }

    /// Sets `flag` when guard is told to stop: a child in a group of its own would not hear of it.
    pub fn flag_interrupts(flag: &Arc<AtomicBool>) -> io::Result<()> {
        let mut signals = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP].into_iter();
        signals.try_for_each(|signal| signal_hook::flag::register(signal, flag.clone()).map(drop))
    }

    /// As a shell reports it.
    pub fn exit_code(status: ExitStatus) -> i32 {
        status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0))
    }

    /// Opens neither through a link nor by waiting on a FIFO.
    pub fn plain_file() -> OpenOptions {
        let mut options = OpenOptions::new();
        options.custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK);
        options
    }

    /// Creates files that only their owner can read.
    pub fn private_file() -> OpenOptions {
        let mut options = OpenOptions::new();
        options.mode(0o600);
        options
    }

    /// Creates folders, and those above them, that only their owner can enter.
    pub fn private_folder() -> std::fs::DirBuilder {
        let mut builder = std::fs::DirBuilder::new();
        std::os::unix::fs::DirBuilderExt::mode(builder.recursive(true), 0o700);
        builder
    }

    pub fn make_executable(path: &std::path::Path) -> io::Result<()> {
        std::fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755))
    }

    pub fn make_link(target: &std::path::Path, link: &std::path::Path) -> io::Result<()> {
        std::os::unix::fs::symlink(target, link)
    }

    /// Differs after a rewrite, even one that restores the modification time.
    pub fn rewrite_mark(metadata: &Metadata) -> [i64; 3] {
        [metadata.ino() as i64, metadata.ctime(), metadata.ctime_nsec()]
    }
}

#[cfg(windows)]
mod system {
    use std::os::windows::fs::MetadataExt;

    use super::*;

    pub fn spawn_group(command: Command, memory_bytes: Option<u64>) -> io::Result<Box<dyn ChildWrapper>> {
        if memory_bytes.is_some() {
            return Err(io::Error::other("a memory limit is not supported on Windows"));
        }
        CommandWrap::from(command).wrap(process_wrap::std::JobObject).spawn()
    }

    pub fn ask_to_stop(child: &mut dyn ChildWrapper) -> io::Result<()> {
        child.start_kill()
    }

    /// The console sends Ctrl+C to the child as well.
    pub fn flag_interrupts(_: &Arc<AtomicBool>) -> io::Result<()> {
        Ok(())
    }

    pub fn exit_code(status: ExitStatus) -> i32 {
        status.code().unwrap_or(1)
    }

    pub fn plain_file() -> OpenOptions {
        OpenOptions::new()
    }

    pub fn private_file() -> OpenOptions {
        OpenOptions::new()
    }

    pub fn private_folder() -> std::fs::DirBuilder {
        let mut builder = std::fs::DirBuilder::new();
        builder.recursive(true);
        builder
    }

    /// Windows has no such bit.
    pub fn make_executable(_: &std::path::Path) -> io::Result<()> {
        Ok(())
    }

    pub fn make_link(target: &std::path::Path, link: &std::path::Path) -> io::Result<()> {
        match link.with_file_name(target).is_dir() {
            true => std::os::windows::fs::symlink_dir(target, link),
            false => std::os::windows::fs::symlink_file(target, link),
        }
    }

    pub fn rewrite_mark(metadata: &Metadata) -> [i64; 3] {
        [metadata.creation_time() as i64, 0, 0]
    }
}
