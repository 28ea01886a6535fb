"""Blame: from a line of code to the chat that wrote it. Start at `blame.py`."""
