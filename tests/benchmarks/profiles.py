"""Generating the seeded Cursor profiles that the benchmark runs on, each a whole home folder."""

import random
import shutil
import subprocess
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import orjson

from tests.benchmarks.chat_generator import ChatGenerator
from tests.benchmarks.corpus import Corpus
from tests.support.cursor import START, FakeCursor

SIZES = {"usual": 200, "heavy": 2000}
_MEAN_LENGTH = 105
_LONGEST = 2000
_INTERLEAVED_CHATS = 4
"""How many chats' rows are interleaved."""


@dataclass
class Project:
    path: Path
    id: str
    files: list


def main_project(cursor):
    """Return the folder of the project that has a tenth of the chats."""
    return cursor.home / "projects/project-00"


def build(home, chats, seed=1):
    """Return a profile with this many chats, generating it unless an earlier run did."""
    finished = home / "finished"
    if not finished.exists():
        shutil.rmtree(home, ignore_errors=True)
        _write(FakeCursor(home), chats, random.Random(seed))
        finished.touch()
    return FakeCursor(home)


def set_journal_mode(cursor, mode):
    with cursor.transaction() as db:
        db.execute(f"PRAGMA journal_mode = {mode}")


def _write(cursor, chats, rng):
    corpus = Corpus(rng)
    projects = [
        _project(cursor, number, rng.sample(corpus.names, 80), corpus) for number in range(20)
    ]
    generators = list(_generators(rng, corpus, projects, chats))
    noise = rng.randbytes(1 << 22)
    with cursor.transaction() as db:
        insert = "INSERT OR IGNORE INTO cursorDiskKV VALUES (?, ?)"
        for key, value in _interleaved([generator.rows() for generator in generators]):
            db.execute(insert, (key, value))
            if key.startswith("bubbleId:"):
                start, size = rng.randrange(1 << 21), int(rng.expovariate(1 / 6500))
                blob = f"agentKv:blob:{rng.getrandbits(256):064x}"
                db.execute(insert, (blob, noise[start : start + size]))
        for number in range(chats // 5):
            draft = {"_v": 16, "composerId": f"draft-{number}", "fullConversationHeadersOnly": []}
            cursor.put(f"composerData:draft-{number}", draft)
        db.executemany(
            "INSERT INTO composerHeaders VALUES (?, ?, ?, ?, ?, ?, ?, NULL, ?)",
            (_header_row(generator.header) for generator in generators),
        )
    set_journal_mode(cursor, "WAL")
    for project in projects:
        own = [
            chat.header
            for chat in generators
            if chat.header["workspaceIdentifier"]["id"] == project.id
        ]
        cursor.add_workspace(project.path, {"composer.composerData": {"allComposers": own}})


def _generators(rng, corpus, projects, chats):
    """Yield chats of long-tailed lengths. One in twenty is a subagent, outside the main project."""
    spread = [rng.lognormvariate(0, 1.1) for _ in range(chats)]
    scale = _MEAN_LENGTH * chats / sum(spread)
    year = 365 * 24 * 3600 * 1000
    last = None
    for number, share in enumerate(spread):
        is_subagent = number % 20 == 2
        if not is_subagent:
            project = projects[0] if number % 10 == 0 else rng.choice(projects[1:])
        length = min(max(round(share * scale), 2), _LONGEST)
        start = START - year + year * number // chats
        last = ChatGenerator(rng, corpus, project, length, start, last.id if is_subagent else None)
        yield last


def _interleaved(streams):
    waiting, running = streams[::-1], []
    for turn in count():
        while waiting and len(running) < _INTERLEAVED_CHATS:
            running.append(waiting.pop())
        if not running:
            return
        stream = running[turn % len(running)]
        if row := next(stream, None):
            yield row
        else:
            running.remove(stream)


def _project(cursor, number, names, corpus):
    path = cursor.home / f"projects/project-{number:02}"
    for name in names:
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_text(corpus.files[name], encoding="utf-8")
    subprocess.run(["git", "init", "-q", path], check=True)
    return Project(path, cursor.add_workspace(path), names)


def _header_row(header):
    times = header["createdAt"], header["lastUpdatedAt"]
    flags = header["isArchived"], "subagentInfo" in header
    workspace, value = header["workspaceIdentifier"]["id"], orjson.dumps(header).decode()
    return header["composerId"], workspace, *times, *flags, times[1], value
