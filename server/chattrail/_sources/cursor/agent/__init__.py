"""The readers of what Cursor's agent keeps outside the editor's databases."""
