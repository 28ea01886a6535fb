"""The case that blame is timed on: a file of 2,000 lines with 200 past edits, in a repository."""

import argparse
import inspect
import random
import tarfile
from pathlib import Path

from tests.support.cursor import EDIT_FORMS, START, FakeCursor, edit, reply
from tests.support.repository import Repository

LINES = 2000
CHATS = 50
EDITS_PER_CHAT = 4
HOUR = 3_600_000


def add_blame_case(cursor: FakeCursor, folder: Path, seed: int = 1) -> Path:
    """Add the chats to a profile, make `folder` their repository, and return the file to blame.

    Edits add up to 20 lines, and half of them replace some. After each chat a person changes
    a few lines too, so that many edits are no longer found whole.
    """
    rng = random.Random(seed)
    spare = inspect.getsource(tarfile).splitlines(keepends=True)
    versions = [inspect.getsource(argparse).splitlines(keepends=True)[:LINES]]

    def step_back(most):
        lines = list(versions[-1])
        at, other = rng.randrange(len(lines) - most), rng.randrange(len(spare) - most)
        replaced = spare[other : other + rng.choice((0, rng.randint(1, most)))]
        added = rng.randint(1, most)
        lines[at : at + added] = replaced
        versions.append(lines)

    for _ in range(CHATS):
        step_back(4)
        for _ in range(EDITS_PER_CHAT):
            step_back(20)

    repository = Repository(folder)
    file = repository.write("parser.py", "".join(versions.pop()))
    repository.commit(at=START - HOUR)
    for number in range(CHATS):
        text, edits = file.read_text(encoding="utf-8"), []
        for _ in range(EDITS_PER_CHAT):
            before, text = text, "".join(versions.pop())
            edits.append(edit(file, before, text, form=rng.choice(EDIT_FORMS)))
        at = START + number * HOUR
        messages = ("Improve the parser", *edits, reply("Done."))
        cursor.add_chat(f"Parser work {number}", *messages, workspace=folder, at=at)
        repository.write(file.name, "".join(versions.pop()))
        repository.commit(at=at + HOUR // 2)
    return file
