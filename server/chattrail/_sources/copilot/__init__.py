"""The readers of Copilot: its chat in VS Code, and its command line."""
