"""Bringing the archive up to date with its sources."""
