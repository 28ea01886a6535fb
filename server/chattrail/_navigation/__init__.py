"""From a chat to its files: references, jumps, old versions and restoring."""
