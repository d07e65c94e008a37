"""External agents, which run in the client's process: Python functions, MCP clients and people."""
