"""Find, read, export and blame your Cursor chats."""

__version__ = "0.1.0"
