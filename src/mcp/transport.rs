//! Serves on standard input and output, or over HTTP on loopback.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::sync::watch;

use super::Server;
use super::stdio::Stdio;
use crate::audit::sha256;
use crate::project::text::MAX_FILE_BYTES;
use crate::run::platform;

/// How long the commands of unfinished calls have to end.
const LAST_WAIT: Duration = Duration::from_secs(3);
const SHORTEST_TOKEN: usize = 16;
const OWN_ORIGINS: [&str; 2] = ["http://localhost", "http://127.0.0.1"];

pub fn serve_stdio(server: Server) -> Result<()> {
    until_interrupted(server.stopping.clone(), async {
        match server.serve(Stdio::new()).await {
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            running => Ok(running?.waiting().await.map(drop)?),
        }
    })
}

/// Without a token, one is made up and printed. Port 0 is any free one.
pub fn serve_http(server: Server, port: u16, token: Option<String>) -> Result<()> {
    let is_strong = token.as_ref().is_none_or(|token| token.len() >= SHORTEST_TOKEN);
    ensure!(is_strong, "GUARD_MCP_TOKEN must have at least {SHORTEST_TOKEN} characters");
    let mut random = [0; 32];
    getrandom::fill(&mut random)?;
    let shown = if token.is_some() { "$GUARD_MCP_TOKEN".to_owned() } else { hex::encode(random) };
    let digest = sha256(token.as_ref().unwrap_or(&shown));
    until_interrupted(server.stopping.clone(), async {
        let listener = tokio::net::TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await;
        let listener = listener.with_context(|| format!("cannot listen on port {port}"))?;
        let address = listener.local_addr()?;
        let config = StreamableHttpServerConfig::default()
            .with_allowed_origins(OWN_ORIGINS.map(|origin| format!("{origin}:{}", address.port())))
            .with_max_request_body_bytes(2 * MAX_FILE_BYTES as usize);
        let sessions = Arc::new(LocalSessionManager::default());
        let service = StreamableHttpService::new(move || Ok(server.clone()), sessions, config);
        let router = axum::Router::new().nest_service("/mcp", service).layer(from_fn_with_state(digest, require_token));
        eprintln!("guard: serving http://{address}/mcp\nguard: send the header Authorization: Bearer {shown}");
        Ok(axum::serve(listener, router).await?)
    })
}

/// Digests are compared, so that the time taken tells nothing of the token.
async fn require_token(State(digest): State<String>, request: Request, next: Next) -> Response {
    let given = request.headers().get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    if given.is_some_and(|(scheme, token)| scheme.eq_ignore_ascii_case("bearer") && sha256(token.trim()) == digest) {
        return next.run(request).await;
    }
    (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], "the bearer token is missing or wrong\n")
        .into_response()
}

/// Calls in flight are cancelled at the end, so that no command outlives the server.
fn until_interrupted(stopping: watch::Sender<bool>, serving: impl Future<Output = Result<()>>) -> Result<()> {
    let interrupted = Arc::new(AtomicBool::new(false));
    platform::flag_interrupts(&interrupted)?;
    let interrupt = async {
        while !interrupted.load(Ordering::Relaxed) {
            tokio::time::sleep(Duration::from_millis(200)).await;
        }
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(async {
        let outcome = tokio::select! {
            outcome = serving => outcome,
            () = interrupt => Ok(()),
        };
        stopping.send_replace(true);
        stopping.closed().await;
        outcome
    });
    runtime.shutdown_timeout(LAST_WAIT);
    outcome
}
