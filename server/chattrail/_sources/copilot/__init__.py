"""The reader of Copilot Chat in VS Code."""
