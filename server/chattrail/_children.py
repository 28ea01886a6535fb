"""Starting one of our own modules as a child process."""

import subprocess
import sys

NO_WINDOW: int = getattr(subprocess, "CREATE_NO_WINDOW", 0)
"""Creation flags without which Windows opens a console for an editor's child."""


def command(module: str) -> list[str]:
    # Either flag keeps the working directory, which is someone's project, off the import path.
    return [sys.executable, "-I" if sys.flags.isolated else "-P", "-m", module]
