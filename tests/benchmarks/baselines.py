"""What Chattrail's times are compared with: a bare read of the database, and other tools."""

import shutil
import subprocess
import sys
from pathlib import Path

from tests.benchmarks.processes import timed
from tests.benchmarks.profiles import main_project

AGENTSVIEW = "agentsview==0.46.1"
CONVX = "convx-ai==0.2.7"

_FLOOR = """
import orjson, sqlite3, sys, time
db = sqlite3.connect(f"{sys.argv[1]}?mode=ro", uri=True)
started = time.perf_counter()
for prefix in ("composerData", "bubbleId"):
    query = "SELECT value FROM cursorDiskKV WHERE key >= ? AND key < ?"
    for (value,) in db.execute(query, (prefix + ":", prefix + ";")):
        orjson.loads(value)
print(time.perf_counter() - started)
"""
_QUIET = {
    "AGENTSVIEW_TELEMETRY_ENABLED": "0",
    "AGENTSVIEW_DISABLE_UPDATE_CHECK": "1",
    "AGENTSVIEW_NO_DAEMON": "1",
    "DO_NOT_TRACK": "1",
}
# agentsview fetches price lists, so the other tools get a network namespace with nothing in it.
_OFFLINE = ("unshare", "--map-root-user", "--net")


def floor(cursor):
    """Return the seconds that one core takes to read and parse every chat's rows."""
    command = [sys.executable, "-c", _FLOOR, cursor.db_path.as_uri()]
    return float(subprocess.check_output(command))


def agentsview_sync(cursor, cache):
    """Return the seconds that agentsview's first sync takes."""
    program = _installed(AGENTSVIEW, "agentsview", cache)
    data = cursor.home / ".agentsview"
    shutil.rmtree(data, ignore_errors=True)
    seconds = timed([*_OFFLINE, program, "sync"], cursor.env | _QUIET).wall
    shutil.rmtree(data)
    return seconds


def convx_export(cursor, cache):
    """Return the seconds that convx's export takes, and how many chats it wrote."""
    project = main_project(cursor)
    out = project / "convx"
    command = [*_OFFLINE, _installed(CONVX, "convx", cache), "sync", "--overwrite"]
    command += ["--source-system", "cursor", "--input-path", cursor.user_dir / "workspaceStorage"]
    command += ["--user", "dev", "--system-name", "box", "--history-subpath", out.name]
    seconds = timed(command, cursor.env, cwd=project).wall
    written = len(list(out.rglob("*.md")))
    shutil.rmtree(out)
    return seconds, written


def _installed(requirement, program, cache: Path):
    """Return the path of a program, installing it in an environment of its own if need be."""
    home = cache / f"{requirement}-{sys.implementation.cache_tag}"
    if not (home / "bin" / program).exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        subprocess.run([home / "bin/pip", "install", "-qq", requirement], check=True)
    return home / "bin" / program
