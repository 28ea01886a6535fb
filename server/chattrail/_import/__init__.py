"""Importing histories that were saved as files: Markdown, and our own JSON export."""
