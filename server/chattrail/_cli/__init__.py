"""The command line. `app` lists the commands, and says how to add one."""

from chattrail._cli.app import main

__all__ = ["main"]
