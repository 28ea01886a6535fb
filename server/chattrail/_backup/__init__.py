"""Backing up the whole archive to one file, and the format of that file."""
