"""The reader of Claude Code."""
