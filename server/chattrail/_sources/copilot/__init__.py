"""VS Code's Copilot Chat."""
