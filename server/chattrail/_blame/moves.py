"""Telling lines that were moved out of another file from lines that only resemble its edits.

That the other file lacks them today proves little: its edit may be on a branch that was never
merged. The proof is that it held them when they arrived here. Without git, the most that
can be shown is that the file is still there and has lost what a chat wrote into it.
"""

import re
from collections.abc import Collection, Iterable, Sequence

from chattrail._blame.line_commits import Commit, TrackedFile, texts_at
from chattrail._core.diffs import split_lines

_NOT_LETTERS = re.compile(r"\W+")


def confirm_moves(
    text: str,
    found: Collection[int],
    commits: Sequence[Commit | None],
    origin_names: Iterable[TrackedFile],
    origin_text: str | None,
) -> dict[int, bool]:
    """Return the lines among `found` that count as moved, each with whether that is certain.

    `origin_text` is the other file today: empty when it is gone, None when it cannot be read.
    """
    lines = [_letters(line) for line in split_lines(text)]
    by_commit: dict[str, list[int]] = {}
    for line in found:
        first = commits[line] if commits else None
        by_commit.setdefault(first.id if first else "", []).append(line)
    revisions = tuple(f"{commit}^" if commit else "HEAD" for commit in by_commit)
    versions = [texts_at(name, revisions) for name in origin_names]
    today = _letters(origin_text or "")
    is_rename = not origin_text and 2 * sum(len(lines[at]) for at in found) > sum(map(len, lines))
    moved: dict[int, bool] = {}
    for index, (commit, numbers) in enumerate(by_commit.items()):
        block = [lines[line] for line in numbers]
        before = _letters("".join(texts[index] or "" for texts in versions))
        is_proven = _has_lost(block, before, today) if versions else bool(origin_text)
        # Lines that were written and moved since the last commit leave git nothing to show.
        is_plausible = is_rename or (not commit and origin_text != "")
        if is_proven or is_plausible:
            moved |= dict.fromkeys(numbers, is_proven and origin_text is not None)
    return moved


def _has_lost(block: list[str], before: str, today: str) -> bool:
    """Return whether a file held most of a block's lines more often than it does today."""
    lost = sum(len(line) for line in block if line and before.count(line) > today.count(line))
    return 2 * lost > sum(map(len, block))


def _letters(text: str) -> str:
    """Return the text without what a formatter may change."""
    return _NOT_LETTERS.sub("", text)
