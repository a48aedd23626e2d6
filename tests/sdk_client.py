"""Calls every tool of `guard mcp` with the official SDK: both transports, both revisions. Run it in a project."""

import asyncio
import os
import secrets
import subprocess
import sys
from typing import Any

import httpx2
from mcp.client import Client
from mcp.client.stdio import StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

ARGUMENTS: dict[str, Any] = {
    "source": "import json\n",
    "code": "print(1)",
    "contract": '{"requires": ["total"]}',
    "names": ["total"],
    "command": ["git", "--version"],
    "instance": 1,
    "schema": {"type": "integer"},
    "path": ".",
    "file_path": "shop.py",
}
OPTIONAL = {"verify_file": ["file_path"], "check_imports": ["source"]}


async def call_all(client: Client, transport: str) -> None:
    async with client:
        tools = (await client.list_tools()).tools
        for tool in tools:
            names = tool.input_schema.get("required", OPTIONAL.get(tool.name, []))
            result = await client.call_tool(tool.name, {name: ARGUMENTS.get(name, "total") for name in names})
            assert not result.is_error and "ok" in result.structured_content, (tool.name, result)
        print(f"{transport}, {client.protocol_version}: every tool answered ({len(tools)})")


async def main(guard: str) -> None:
    flags, token = ["mcp", "--tools", "all"], secrets.token_hex(16)
    environment = {**os.environ, "GUARD_MCP_TOKEN": token}
    with subprocess.Popen([guard, *flags, "--http"], env=environment, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            url = server.stderr.readline().split()[-1]
            for mode in ("legacy", "auto"):
                await call_all(Client(StdioServerParameters(command=guard, args=flags), mode=mode), "stdio")
                headers = {"Authorization": f"Bearer {token}"}
                async with httpx2.AsyncClient(headers=headers, timeout=120, trust_env=False) as http:
                    await call_all(Client(streamable_http_client(url, http_client=http), mode=mode), "http")
        finally:
            server.terminate()


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
