"""What readers are built from: safe access to JSON, files and SQLite, and tool calls."""
