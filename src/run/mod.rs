//! A bounded channel for commands: no shell, a time limit, and output of a fixed size. It is no security sandbox.

pub mod capture;
pub mod platform;
mod policy;
pub mod snippet;

use std::io::{self, IsTerminal, Read, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use memchr::memmem;
use process_wrap::std::ChildWrapper;

use crate::project::config::SandboxEnv;
use crate::project::{Project, environment};
use capture::Capture;
pub use policy::is_secret_variable;

/// How long a child has to end by itself once it is asked to, and its leftovers to close their pipes.
const GRACE: Duration = Duration::from_secs(2);

#[derive(Debug, Clone)]
pub struct Request {
    /// The program and its arguments.
    pub command: Vec<String>,
    pub folder: PathBuf,
    pub timeout: Duration,
    pub environment: SandboxEnv,
    /// Set for the child, on top of its environment.
    pub variables: std::collections::BTreeMap<String, String>,
    pub memory_bytes: Option<u64>,
    /// How much of each end of each stream is kept.
    pub kept_bytes: usize,
    /// Text to look for in the whole output, the part that is not kept too.
    pub sought: Option<String>,
    /// The child gets guard's standard input and ends when guard is interrupted.
    pub foreground: bool,
    /// Output is passed on as it comes.
    pub stream: bool,
    /// Set it from another thread to end the command.
    pub cancel: Arc<AtomicBool>,
    root: PathBuf,
    allowed: Vec<String>,
}

impl Request {
    /// At the root, for up to an hour, under the project's allowlist and environment setting.
    pub fn new(project: &Project, command: Vec<String>) -> Self {
        Self {
            command,
            folder: project.root.clone(),
            timeout: Duration::from_secs(3600),
            environment: project.config.sandbox_env,
            variables: Default::default(),
            memory_bytes: None,
            kept_bytes: 1 << 20,
            sought: None,
            foreground: false,
            stream: false,
            cancel: Arc::default(),
            root: project.root.clone(),
            allowed: project.config.sandbox_allowed_prefixes.clone(),
        }
    }

    /// The same request for a copy of the project. The allowlist is held against the program that it names here.
    pub fn moved(&self, command: Vec<String>, folder: PathBuf) -> Result<Self, NotRun> {
        policy::resolve(self)?;
        Ok(Self { command, folder, allowed: Vec::new(), ..self.clone() })
    }
}

#[derive(Debug, Clone)]
pub struct Finished {
    /// None if guard ended the command. A death by signal is 128 and the signal's number.
    pub exit_code: Option<i32>,
    pub timed_out: bool,
    pub stdout: Capture,
    pub stderr: Capture,
    pub found_sought: bool,
    pub duration: Duration,
}

/// Why a command never started.
#[derive(Debug)]
pub enum NotRun {
    Malformed,
    NotFound(String),
    Refused(PathBuf),
    Failed(io::Error),
}

impl NotRun {
    /// The code that AgentSeed's `sandbox_run` gives.
    pub fn code(&self) -> i32 {
        match self {
            Self::NotFound(_) => -2,
            Self::Malformed => -3,
            Self::Failed(_) => -9,
            Self::Refused(_) => -10,
        }
    }
}

impl std::fmt::Display for NotRun {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Malformed => f.write_str("the command is empty"),
            Self::NotFound(name) if name.contains(' ') => {
                write!(f, "no program `{name}`: no shell is used, so give each argument by itself")
            }
            Self::NotFound(name) => write!(f, "no program `{name}` on PATH"),
            Self::Refused(path) => write!(f, "{} is not in `sandbox_allowed_prefixes`", path.display()),
            Self::Failed(error) => write!(f, "cannot run the command: {error}"),
        }
    }
}

impl std::error::Error for NotRun {}

/// Runs a command to its end or its time limit. Nothing is logged: `evidence::run_and_record` does that.
pub fn bounded(request: &Request) -> Result<Finished, NotRun> {
    if !request.folder.is_dir() {
        return Err(NotRun::Failed(io::Error::other(format!("{} is not a folder", request.folder.display()))));
    }
    let mut command = Command::new(policy::resolve(request)?);
    // A process outside the terminal's own group is stopped when it reads from it.
    let input = if request.foreground && !io::stdin().is_terminal() { Stdio::inherit() } else { Stdio::null() };
    command.args(&request.command[1..]).current_dir(&request.folder).envs(&request.variables);
    command.stdin(input).stdout(Stdio::piped()).stderr(Stdio::piped());
    if request.environment == SandboxEnv::Scrub {
        for (name, value) in environment::all() {
            if is_secret_variable(&name.to_string_lossy(), &value.to_string_lossy()) {
                command.env_remove(name);
            }
        }
    }
    supervise(command, request).map_err(NotRun::Failed)
}

fn supervise(command: Command, request: &Request) -> io::Result<Finished> {
    if request.foreground {
        platform::flag_interrupts(&request.cancel)?;
    }
    let started = Instant::now();
    let mut child = platform::spawn_group(command, request.memory_bytes)?;
    let pipes = child.stdout().take().zip(child.stderr().take());
    let (stdout, stderr) = pipes.ok_or_else(|| io::Error::other("the child has no pipes"))?;
    let readers = [Reader::start(stdout, io::stdout(), request), Reader::start(stderr, io::stderr(), request)];
    let is_over = || started.elapsed() >= request.timeout || request.cancel.load(Ordering::Relaxed);

    wait_until(|| is_over() || has_ended(&mut *child));
    let (status, duration) = (child.try_wait()?, started.elapsed());
    if status.is_none() {
        // It fails only if the group is gone already.
        let _ = platform::ask_to_stop(&mut *child);
    }
    let are_drained = || readers.iter().all(|reader| reader.thread.is_finished());
    let grace = Instant::now();
    wait_until(|| grace.elapsed() >= GRACE || (are_drained() && has_ended(&mut *child)));
    if status.is_none() || !are_drained() {
        let _ = child.kill();
    }
    // A slow reader of guard's own output is waited for; a daemon that left the group with the pipes is not.
    let grace = Instant::now();
    let is_passing_on = || readers.iter().any(|reader| reader.is_writing.load(Ordering::Relaxed));
    wait_until(|| are_drained() || (grace.elapsed() >= GRACE / 4 && (is_over() || !is_passing_on())));

    let [(stdout, in_stdout), (stderr, in_stderr)] =
        readers.map(|reader| reader.seen.lock().unwrap_or_else(PoisonError::into_inner).clone());
    Ok(Finished {
        exit_code: status.map(platform::exit_code),
        timed_out: status.is_none() && duration >= request.timeout,
        stdout,
        stderr,
        found_sought: in_stdout || in_stderr,
        duration,
    })
}

fn has_ended(child: &mut dyn ChildWrapper) -> bool {
    !matches!(child.try_wait(), Ok(None))
}

fn wait_until(mut is_done: impl FnMut() -> bool) {
    let mut pause = Duration::from_micros(500);
    while !is_done() {
        thread::sleep(pause);
        pause = (pause * 2).min(Duration::from_millis(20));
    }
}

struct Reader {
    thread: JoinHandle<()>,
    /// What was read, and whether the sought text was in it.
    seen: Arc<Mutex<(Capture, bool)>>,
    is_writing: Arc<AtomicBool>,
}

impl Reader {
    fn start(mut from: impl Read + Send + 'static, mut to: impl Write + Send + 'static, request: &Request) -> Self {
        let sought = request.sought.clone().unwrap_or_default();
        let seen = Arc::new(Mutex::new((Capture::new(request.kept_bytes), sought.is_empty())));
        let is_writing = Arc::new(AtomicBool::new(false));
        let (shared, writing, mut stream) = (seen.clone(), is_writing.clone(), request.stream);
        let thread = thread::spawn(move || {
            let (mut chunk, mut window) = (vec![0; 64 << 10], Vec::new());
            loop {
                let bytes = match from.read(&mut chunk) {
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                    Ok(0) | Err(_) => return,
                    Ok(count) => &chunk[..count],
                };
                let mut seen = shared.lock().unwrap_or_else(PoisonError::into_inner);
                seen.0.push(bytes);
                if !seen.1 {
                    window.drain(..window.len().saturating_sub(sought.len()));
                    window.extend_from_slice(bytes);
                    seen.1 = memmem::find(&window, sought.as_bytes()).is_some();
                }
                drop(seen);
                writing.store(stream, Ordering::Relaxed);
                stream = stream && to.write_all(bytes).and_then(|()| to.flush()).is_ok();
                writing.store(false, Ordering::Relaxed);
            }
        });
        Self { thread, seen, is_writing }
    }
}
