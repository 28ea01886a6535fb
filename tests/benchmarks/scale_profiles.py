"""Generating profiles that have very many of one thing: folders, windows or chats."""

import random
import shutil

from tests.benchmarks.corpus import Corpus
from tests.benchmarks.profiles import main_project, set_journal_mode
from tests.support.cursor import START, FakeCursor, user

_CHATS_PER_WINDOW = 3
_PROJECTS = 20


def build(folder, write, count):
    """Return the profile that `write` makes of this many things, unless an earlier run made it."""
    home = folder / f"{write.__name__}-{count}"
    if not (home / "finished").exists():
        shutil.rmtree(home, ignore_errors=True)
        cursor = FakeCursor(home)
        main_project(cursor).mkdir(parents=True)
        with cursor.transaction():
            write(cursor, count, Corpus(random.Random(1)))
        set_journal_mode(cursor, "WAL")
        (home / "finished").touch()
    return FakeCursor(home)


def folders(cursor, count, corpus):
    """Write folders that Cursor has opened, each with a transcript that only its slug places."""
    for number in range(count):
        folder = _project(cursor, number)
        folder.mkdir(exist_ok=True)
        cursor.add_workspace(folder)
        cursor.add_transcript(corpus.prose(100), corpus.prose(300), workspace=folder)


def windows(cursor, count, corpus):
    """Write windows that each have a few chats, and a prompt log with one prompt besides."""
    for number in range(count):
        folder = _project(cursor, number)
        prompts = {f"{number}-{at}": corpus.prose(100) for at in range(_CHATS_PER_WINDOW + 1)}
        for request, prompt in list(prompts.items())[1:]:
            first = user(prompt)
            first.fields["requestId"] = request
            cursor.add_chat(prompt[:30], first, corpus.prose(300), workspace=folder)
        log = [
            {"unixMs": START, "generationUUID": request, "textDescription": prompt}
            for request, prompt in prompts.items()
        ]
        cursor.add_workspace(folder, {"aiService.generations": log})


def chats(cursor, count, corpus):
    """Write chats of one prompt and one reply, spread evenly over the projects."""
    for number in range(count):
        prompt, folder = corpus.prose(100), _project(cursor, number % _PROJECTS)
        cursor.add_chat(prompt[:30], prompt, corpus.prose(300), workspace=folder)


def _project(cursor, number):
    return main_project(cursor).with_name(f"project-{number:02}")
