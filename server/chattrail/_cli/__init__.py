from chattrail._cli.app import main

__all__ = ["main"]
