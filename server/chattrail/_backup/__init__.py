"""The whole archive in one file, and back."""
