"""The MCP server, by which an agent reads old chats."""
