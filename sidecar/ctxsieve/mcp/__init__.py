"""`ctxsieve mcp`: recall, search, status and memory as tools for an agent."""
