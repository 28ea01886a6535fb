"""Asking the archive: which chats, their summaries, statistics and diagnostics."""
