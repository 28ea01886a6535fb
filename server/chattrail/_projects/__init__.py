"""Which chats belong to which folders, and where their files are today."""
