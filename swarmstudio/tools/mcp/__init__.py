"""The `mcp` kind: the tools of an MCP server, over stdio or streamable HTTP."""
