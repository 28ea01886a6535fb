"""Chats and statistics as Markdown, JSON, text and HTML."""
