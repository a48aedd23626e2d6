use anyhow::Result;

use super::context::{Context, Exit};
use crate::mcp::{self, Server};
use crate::project::environment;

#[derive(clap::Args)]
pub struct Args {
    /// The tools to offer: names, or the sets default, questions, honestcode and registree; `code` or `all` is every one
    #[arg(long, env = "GUARD_TOOLS", value_delimiter = ',', default_value = "default", value_name = "NAME")]
    tools: Vec<String>,
    /// Serve streamable HTTP on this loopback port, not stdio. The token is GUARD_MCP_TOKEN, or a new one that is printed.
    #[arg(long, value_name = "PORT", num_args = 0..=1, default_missing_value = "0")]
    http: Option<u16>,
}

pub fn run(context: &Context, args: Args) -> Result<Exit> {
    let server = Server::new(&args.tools, context.root.clone(), context.config.clone())?;
    match args.http {
        Some(port) => mcp::serve_http(
            server,
            port,
            environment::variable("GUARD_MCP_TOKEN").map(|token| token.to_string_lossy().into_owned()),
        )?,
        None => mcp::serve_stdio(server)?,
    }
    Ok(Exit::PASSED)
}
