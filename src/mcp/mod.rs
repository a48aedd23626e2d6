//! The MCP server: the same checks as on the command line, as tools.

mod actions;
mod call;
mod catalogue;
mod checks;
mod locate;
mod questions;
mod reply;
mod stdio;
mod transport;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Result, anyhow};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, Implementation, ListToolsResult, PaginatedRequestParams,
    ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::{Value, json};
use tokio::sync::watch;

use crate::parallel;
use crate::project::config;
use call::Call;
use catalogue::Tool;
use locate::Locator;
pub use transport::{serve_http, serve_stdio};

const INSTRUCTIONS: &str = "Pass the project's absolute path as `root`. Ask resolve_symbol before you use a name that you \
    have not read, call verify_file after an edit, run tests through sandbox_run, and call finish_task before you say done. \
    If guard's hooks are installed, they do the last three for you.";

#[derive(Clone)]
pub struct Server {
    tools: Arc<[Tool]>,
    locator: Locator,
    /// Set when the server stops. Each call in flight holds a receiver.
    stopping: watch::Sender<bool>,
}

impl Server {
    /// `chosen` holds names of tools and of sets. `root` and `config` are those of the command line.
    pub fn new(chosen: &[String], root: Option<PathBuf>, config: Option<PathBuf>) -> Result<Self> {
        Ok(Self {
            tools: catalogue::choose(chosen)?.into(),
            locator: Locator::new(root, config)?,
            stopping: watch::Sender::new(false),
        })
    }
}

/// Ends a call's process when the call is cancelled, or dropped with its connection.
struct CancelOnDrop(Arc<AtomicBool>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("guard", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.tools.iter().map(Tool::listing).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(tool) = self.tools.iter().find(|tool| tool.name == request.name).cloned() else {
            let message = config::unknown("tool", &request.name, self.tools.iter().map(|tool| &*tool.name));
            return Err(ErrorData::invalid_params(message, None));
        };
        let mut locator = self.locator.clone();
        if !locator.is_told() {
            locator.offered = offered_roots(&context).await;
        }
        let mut stopping = self.stopping.subscribe();
        let cancel = CancelOnDrop(Arc::default());
        let call = Call { arguments: request.arguments.unwrap_or_default(), locator, cancel: cancel.0.clone() };
        let work = tokio::task::spawn_blocking(move || parallel::on_deep_stack(|| answer(&tool, &call)));
        let outcome = tokio::select! {
            joined = work => joined.unwrap_or_else(|failure| Err(anyhow!("guard failed on this call: {failure}"))),
            _ = stopping.wait_for(|is_stopping| *is_stopping) => Err(anyhow!("the server is stopping")),
            () = context.ct.cancelled() => Err(anyhow!("the call was cancelled")),
        };
        let result = match outcome {
            Ok(value) if value.get("error").is_none() => CallToolResult::structured(reply::capped(value)),
            Ok(value) => CallToolResult::structured_error(value),
            Err(error) => CallToolResult::structured_error(json!({"ok": false, "error": format!("{error:#}")})),
        };
        Ok(result.into())
    }
}

#[expect(deprecated, reason = "clients of the old handshake still name their project this way")]
async fn offered_roots(context: &RequestContext<RoleServer>) -> Vec<PathBuf> {
    const PATIENCE: Duration = Duration::from_secs(3);
    if context.client_capabilities().is_none_or(|client| client.roots.is_none()) {
        return Vec::new();
    }
    let Ok(Ok(listed)) = tokio::time::timeout(PATIENCE, context.peer.list_roots()).await else { return Vec::new() };
    listed.roots.iter().filter_map(|root| url::Url::parse(&root.uri).ok()?.to_file_path().ok()).collect()
}

fn answer(tool: &Tool, call: &Call) -> Result<Value> {
    tool.admit(&call.arguments)?;
    match &*tool.name {
        "verify_code" => checks::verify_code(call, "source"),
        "validate_types" => checks::verify_code(call, "code"),
        "verify_snippet" => checks::verify_snippet(call),
        "verify_file" | "scan_file" => checks::verify_file(call),
        "check_contract" => checks::check_contract(call),
        "check_imports" => checks::check_imports(call),
        "scan_hallucination" => checks::scan_hallucination(call),
        "check_plugin" => checks::check_plugin(call),
        "schema_validate" => checks::schema_validate(call),
        "sandbox_run" => actions::sandbox_run(call),
        "prove_change" => actions::prove_change(call),
        "execute_code" => actions::execute_code(call),
        "record_verification" => actions::record_verification(call),
        "finish_task" => actions::finish_task(call),
        "resolve_symbol" => questions::resolve_symbol(call),
        "server_info" => questions::server_info(call),
        name => questions::ask(call, name),
    }
}
