//! One message a line, on standard input and output. A request that cannot be read gets an error: the SDK's own
//! reader drops it, and its client waits for ever.

use std::io;

use rmcp::model::{ClientJsonRpcMessage, JsonRpcError, RequestId, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{ErrorData, RoleServer};
use serde::Deserialize;
use serde::de::IgnoredAny;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader, Empty, Stdin, Stdout};

/// A request may hold a file of the largest size, and escaped.
const MOST_BYTES: usize = 96 << 20;

pub struct Stdio {
    input: BufReader<Stdin>,
    /// The line so far. It is kept here since `receive` may be cancelled at any wait.
    line: Vec<u8>,
    /// The line is too long and has had its error, so the rest of it is dropped.
    is_overlong: bool,
    output: AsyncRwTransport<RoleServer, Empty, Stdout>,
}

/// What can be read of a message whose other fields cannot: ignoring a value neither decodes it nor limits its depth.
#[derive(Deserialize)]
struct Envelope {
    id: Option<RequestId>,
    method: Option<IgnoredAny>,
}

impl Stdio {
    pub fn new() -> Self {
        let output = AsyncRwTransport::new(tokio::io::empty(), tokio::io::stdout());
        Self { input: BufReader::new(tokio::io::stdin()), line: Vec::new(), is_overlong: false, output }
    }

    fn refuse(&mut self, id: Option<RequestId>, cause: &str) {
        let error = ErrorData::parse_error(format!("cannot read the request: {cause}"), None);
        tokio::spawn(self.output.send(ServerJsonRpcMessage::Error(JsonRpcError::new(id, error))));
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.output.send(message)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            let room = (MOST_BYTES + 1 - self.line.len()) as u64;
            (&mut self.input).take(room).read_until(b'\n', &mut self.line).await.ok()?;
            let line = Some(std::mem::take(&mut self.line)).filter(|line| !line.is_empty())?;
            let is_cut = line.len() > MOST_BYTES && !line.ends_with(b"\n");
            let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
            if std::mem::replace(&mut self.is_overlong, is_cut) || text.is_empty() {
                continue;
            }
            match (serde_json::from_slice(text), || serde_json::from_slice::<Envelope>(text)) {
                (Ok(message), _) => return Some(message),
                _ if is_cut => self.refuse(None, &format!("it is larger than {} MiB", MOST_BYTES >> 20)),
                (Err(cause), envelope) => match envelope() {
                    Ok(Envelope { id: id @ Some(_), method: Some(_) }) => self.refuse(id, &cause.to_string()),
                    // A notification or a response is never answered.
                    Ok(_) => {}
                    Err(_) => self.refuse(None, &cause.to_string()),
                },
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.output.close().await
    }
}
