"""The reader of Codex."""
