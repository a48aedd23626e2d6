//! Starts a conforming plugin's stdio servers as a client would, and asks each for its tools.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{ChildStdin, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use serde::Serialize;
use serde_json::{Value, json};

use super::SERVERS;
use super::servers::{DATA, ROOT};
use crate::project::{environment, text};
use crate::run::{capture, platform};

const MOST_OUTPUT_BYTES: u64 = 16 << 20;
const SHOWN_STDERR: usize = 400;

#[derive(Serialize)]
pub struct Probed {
    pub name: String,
    /// None for a remote server, which is not contacted, and for one that failed.
    pub tools: Option<Vec<String>>,
    pub error: Option<String>,
}

pub fn probe(folder: &Path, patience: Duration) -> Result<Vec<Probed>> {
    let root = dunce::canonicalize(folder)?;
    let Ok(text) = text::read(&root.join(SERVERS)) else { return Ok(Vec::new()) };
    let declared: Value = serde_json::from_str(&text)?;
    let try_one = |(name, server): (&String, &Value)| {
        let outcome = (server["type"] == "stdio").then(|| tools_of(&root, server, patience)).transpose();
        let error = outcome.as_ref().err().map(|error| format!("{error:#}"));
        Probed { name: name.clone(), tools: outcome.ok().flatten(), error }
    };
    Ok(declared["mcpServers"].as_object().into_iter().flatten().map(try_one).collect())
}

fn tools_of(root: &Path, server: &Value, patience: Duration) -> Result<Vec<String>> {
    let (data, log) = (tempfile::tempdir()?, tempfile::NamedTempFile::new()?);
    let mut command = launch(root, data.path(), server)?;
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(log.reopen()?);
    let mut child = platform::spawn_group(command, None).context("it does not start")?;
    let (input, output) = child.stdin().take().zip(child.stdout().take()).context("it has no pipes")?;
    let tools = Session { input, lines: lines_of(output), deadline: Instant::now() + patience, id: 0 }.list_tools();
    // It fails only if the server has ended by itself.
    let _ = child.kill();
    tools.map_err(|error| match text::read(log.path()).ok().filter(|said| !said.trim().is_empty()) {
        Some(said) => anyhow::anyhow!("{error:#}; it said: {}", capture::tail(said.trim(), SHOWN_STDERR)),
        None => error,
    })
}

fn launch(root: &Path, data: &Path, server: &Value) -> Result<Command> {
    let expand = |value: &Value| {
        let pieces =
            value.as_str().unwrap_or_default().split(ROOT).map(|piece| piece.replace(DATA, &data.to_string_lossy()));
        pieces.collect::<Vec<_>>().join(&root.to_string_lossy())
    };
    let name = server["command"].as_str().unwrap_or_default();
    let program = which::which_in(name, environment::variable("PATH"), root);
    let mut command = Command::new(program.with_context(|| format!("no program `{name}` can be run"))?);
    let folder = root.join(expand(&server["cwd"]));
    if folder.starts_with(data) {
        std::fs::create_dir_all(&folder)?;
    }
    command.current_dir(folder).args(server["args"].as_array().into_iter().flatten().map(expand));
    command.envs(server["env"].as_object().into_iter().flatten().map(|(name, value)| (name, expand(value))));
    command.env("PLUGIN_ROOT", root).env("PLUGIN_DATA", data);
    Ok(command)
}

fn lines_of(output: ChildStdout) -> Receiver<String> {
    let (sender, lines) = mpsc::channel();
    std::thread::spawn(move || {
        BufReader::new(output.take(MOST_OUTPUT_BYTES))
            .lines()
            .map_while(Result::ok)
            .try_for_each(|line| sender.send(line))
    });
    lines
}

struct Session {
    input: ChildStdin,
    lines: Receiver<String>,
    deadline: Instant,
    id: u64,
}

impl Session {
    fn list_tools(mut self) -> Result<Vec<String>> {
        let client = json!({"name": "guard", "version": env!("CARGO_PKG_VERSION")});
        let hello =
            self.ask("initialize", json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}))?;
        let mut params = json!({});
        if hello.get("error").is_some() {
            // A server of the 2026-07-28 revision alone has no handshake.
            params["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": "2026-07-28",
                "io.modelcontextprotocol/clientCapabilities": {},
            });
        } else if hello["result"]["capabilities"].get("tools").is_none() {
            return Ok(Vec::new());
        } else {
            self.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))?;
        }
        let mut names = Vec::new();
        loop {
            let reply = self.ask("tools/list", params.clone())?;
            let tools = reply["result"]["tools"]
                .as_array()
                .with_context(|| format!("tools/list failed: {}", reply["error"]))?;
            names.extend(tools.iter().filter_map(|tool| tool["name"].as_str()).map(str::to_owned));
            match &reply["result"]["nextCursor"] {
                Value::Null => return Ok(names),
                cursor => params["cursor"] = cursor.clone(),
            }
        }
    }

    fn send(&mut self, message: &Value) -> Result<()> {
        self.input.write_all(format!("{message}\n").as_bytes()).context("it ended without an answer")
    }

    fn ask(&mut self, method: &str, params: Value) -> Result<Value> {
        self.id += 1;
        self.send(&json!({"jsonrpc": "2.0", "id": self.id, "method": method, "params": params}))?;
        loop {
            let line = match self.lines.recv_timeout(self.deadline.saturating_duration_since(Instant::now())) {
                Ok(line) if line.trim().is_empty() => continue,
                Ok(line) => line,
                Err(RecvTimeoutError::Timeout) => bail!("it did not answer {method} in time"),
                Err(RecvTimeoutError::Disconnected) => bail!("it ended without an answer"),
            };
            let message: Value =
                serde_json::from_str(&line).context("it wrote something other than JSON-RPC to stdout")?;
            if message["id"] == self.id && message.get("method").is_none() {
                return Ok(message);
            }
        }
    }
}
