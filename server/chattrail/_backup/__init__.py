"""Backing up the whole archive to one file, and importing such a file."""
