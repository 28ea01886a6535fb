"""From a chat to its files: references, jumps and old versions."""
