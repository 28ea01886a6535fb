"""Importing a backup, a Cursor folder or saved chats. Start at `importer.py`."""
