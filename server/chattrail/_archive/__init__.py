"""The archive: Chattrail's own SQLite database, with a module for each group of tables."""
