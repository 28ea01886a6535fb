"""What the agent of Cursor keeps outside the editor's databases."""
