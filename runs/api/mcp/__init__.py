"""Published teams as MCP tools, at `/mcp`. Only `views` is loaded before the first request."""
