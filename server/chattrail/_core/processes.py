"""Starting one of our own modules as a child process."""

import gc
import signal
import subprocess
import sys

NO_WINDOW: int = getattr(subprocess, "CREATE_NO_WINDOW", 0)
"""Creation flags without which Windows opens a console for an editor's child."""


def command(module: str) -> list[str]:
    # Either flag keeps the working directory, which is someone's project, off the import path.
    return [sys.executable, "-I" if sys.flags.isolated else "-P", "-m", module]


def init_child() -> None:
    """For the child to call. Its parent decides when it ends, Ctrl+C or not."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Chats are many small objects without cycles, which the collector would scan in vain.
    gc.set_threshold(100_000)
