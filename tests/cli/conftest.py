import json
import os
import re
import subprocess
import sys

import pytest

COMMAND = [sys.executable, "-m", "chattrail"]


class Chattrail:
    """The real command, in a process of its own."""

    def __init__(self, cursor, folder):
        self.folder = folder
        unset = ("NO_COLOR", "FORCE_COLOR", "PAGER", "LESS")
        self.env = {name: value for name, value in cursor.env.items() if name not in unset}

    def __call__(self, *args, code=0, env=(), **options):
        options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE} | options
        done = subprocess.run(
            [*COMMAND, *map(str, args)],
            env=self.env | dict(env),
            cwd=self.folder,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            timeout=120,
            **options,
        )
        assert done.returncode == code, done.stderr
        assert "Traceback" not in done.stderr
        return done

    def json(self, *args):
        return json.loads(self(*args, "--json").stdout)

    def error(self, *args, code, **options):
        """The one line with which it fails."""
        (line,) = self(*args, code=code, **options).stderr.splitlines()
        assert line.startswith("error: ")
        return line

    def on_terminal(self, *args, lines=200, env=(), typed=""):
        """All that it writes to a pseudo-terminal, with its escape sequences."""
        pty = pytest.importorskip("pty", reason="Windows has no pty", exc_type=ImportError)
        ours, theirs = pty.openpty()
        screen = {"TERM": "xterm-256color", "COLUMNS": "100", "LINES": str(lines)}
        with subprocess.Popen(
            [*COMMAND, *map(str, args)],
            env=self.env | screen | dict(env),
            cwd=self.folder,
            **dict.fromkeys(("stdin", "stdout", "stderr"), theirs),
        ):
            os.close(theirs)
            os.write(ours, typed.encode())
            shown = b"".join(iter(lambda: _read(ours), b""))
        os.close(ours)
        return shown.decode().replace("\r\n", "\n")


def _read(descriptor):
    try:
        return os.read(descriptor, 65536)
    except OSError:  # Linux's way to say that the other end is closed.
        return b""


def visible(shown):
    return re.sub(r"\x1b\[[0-9;]*m|\x1b\]8;.*?\x1b\\", "", shown)


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "shop"
    folder.mkdir()
    return folder.resolve()


@pytest.fixture
def chattrail(cursor, project):
    return Chattrail(cursor, project)
