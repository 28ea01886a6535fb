"""Writing chats to files and streams."""
