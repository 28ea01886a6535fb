"""The readers of Cursor: `editor` for its databases, `agent` for its CLI and transcripts."""
