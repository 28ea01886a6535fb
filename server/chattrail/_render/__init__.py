"""Turning transcripts and statistics into Markdown, JSON, text and HTML. It runs no query."""
