"""Replaying a git history as chats: some commits become edits in Cursor's stores."""

import difflib
import random
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from tests.support.cursor import EDIT_FORMS, FakeCursor, edit, reply, tool
from tests.support.repository import Repository

FORMS = (*EDIT_FORMS, "write", "sketch", "transcript")
SUFFIXES = (".py", ".ts", ".js", ".mjs", ".css", ".html", ".md", ".toml", ".rs", ".go")
CHAT_SHARE = 0.6
START = 1_600_000_000_000
DAY = 86_400_000


@dataclass
class Replay:
    repository: Repository
    cursor: FakeCursor
    commits: list
    """Oldest first."""
    chats: dict
    """The id of the chat that each commit became. The others are a person's."""


def replay(source: Path, workdir: Path, seed: int) -> Replay:
    """Copy the first-parent history at one commit a day, each chat an hour before its commit."""
    rng = random.Random(seed)
    repository = Repository(workdir / "project")
    repository.git("fetch", "-q", str(source), "HEAD")
    trees = repository.git("log", "--first-parent", "--reverse", "--format=%T", "FETCH_HEAD")
    result = Replay(repository, FakeCursor(workdir / "home"), [], {})
    previous = repository.git("mktree")
    for day, tree in enumerate(trees.split()):
        at = START + day * DAY
        parent = ["-p", result.commits[-1]] if result.commits else []
        commit = repository.git("commit-tree", tree, *parent, "-m", f"Step {day}", at=at)
        result.commits.append(commit)
        if rng.random() < CHAT_SHARE and (changes := _changes(repository, previous, tree)):
            form = rng.choice(FORMS)
            result.chats[commit] = _add_chat(result, changes, form, at - DAY // 24)
        previous = tree
    repository.git("reset", "-q", "--hard", result.commits[-1])
    return result


def _changes(repository, old_tree, new_tree):
    """Return the path, the text before and the text after of each source file that changed."""
    changes = []
    for line in repository.git("diff-tree", "-r", "-M", old_tree, new_tree).splitlines():
        facts, *paths = line.split("\t")
        _, _, old, new, status = facts.split()
        if paths[-1].endswith(SUFFIXES) and status != "D" and old != new:
            before = "" if status == "A" else repository.blob(old)
            changes.append((repository.root / paths[-1], before, repository.blob(new)))
    return changes


def _add_chat(replayed, changes, form, at):
    workspace = replayed.repository.root
    if form == "transcript":
        calls = [call for change in changes for call in _transcript_calls(*change)]
        return replayed.cursor.add_transcript(_dated_prompt(at), *calls, workspace=workspace)
    edits = [edit(*change, form=form) for change in changes]
    messages = ("Make the change", *edits, reply("Done."))
    return replayed.cursor.add_chat(form, *messages, workspace=workspace, at=at)


def _dated_prompt(at):
    time = datetime.fromtimestamp(at / 1000, UTC).strftime("%A, %b %d, %Y, %I:%M %p (UTC)")
    text = f"<timestamp>{time}</timestamp>\n<user_query>\nMake the change\n</user_query>"
    return {"role": "user", "message": {"content": [{"type": "text", "text": text}]}}


def _transcript_calls(path, before, after):
    """Yield `Write` for a new file; else `StrReplace`, with just enough context to be unique."""
    if not before:
        yield tool("Write", {"path": str(path), "contents": after})
        return
    lines, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    steps = difflib.SequenceMatcher(None, lines, new, autojunk=False).get_opcodes()
    for verb, old_start, old_end, start, end in steps:
        if verb == "equal":
            continue
        stop = start + old_end - old_start
        text, first, last = "".join(lines), start, stop
        while not (old := "".join(lines[first:last])).strip() or text.count(old) > 1:
            if first == 0 and last >= len(lines):
                break
            first, last = max(0, first - 1), last + 1
        replacement = "".join(lines[first:start] + new[start:end] + lines[stop:last])
        yield tool("StrReplace", {"path": str(path), "old_string": old, "new_string": replacement})
        lines[start:stop] = new[start:end]
