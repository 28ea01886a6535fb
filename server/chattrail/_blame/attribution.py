"""From a text and the edits of its file to an author for each line. Pure, and so cached."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from chattrail._blame.fingerprints import all_marks
from chattrail._blame.indexing import Basis, unpack
from chattrail._blame.rewind import Rewind
from chattrail._blame.sketches import with_context
from chattrail._core.diffs import count_lines, diff, split_lines
from chattrail._core.file_snapshots import passages
from chattrail._core.model import Hunk

_LONGEST_BRACKET = 200
"""Lines to look back for the one that opened a closing bracket."""


class Written(NamedTuple):
    """An applied edit."""

    hunks: bytes
    basis: Basis
    committed: str | None
    """For a blind edit, the file in the last commit before it."""


class Authorship(NamedTuple):
    author: int
    """An index into the edits; likewise `earlier`, newest first."""
    exact: bool
    earlier: tuple[int, ...]


class Attribution(NamedTuple):
    lines: Mapping[int, Authorship]
    """By line, from 0."""
    open_marks: frozenset[int]
    """The marks of the lines that have no author."""


@lru_cache(maxsize=32)
def attribute(text: str, edits: tuple[Written, ...], origin: str | None = None) -> Attribution:
    """`edits` are newest first. If they changed another file, `origin` is its text today."""
    lines = split_lines(text)
    rewind = Rewind(lines)
    origin_code = origin and "".join(rewind.vocabulary.encode(split_lines(origin)))
    guessed = set()
    for author, edit in enumerate(edits):
        hunks = unpack(edit.hunks)
        if edit.basis.is_blind:
            narrowed = _narrowed(hunks, edit, edits[author + 1 :])
            if narrowed is not None:
                hunks = narrowed
            elif _is_rewrite(edit.basis, hunks, len(lines)):
                continue
            elif not edit.basis.is_whole_file:
                guessed.add(author)
        rewind.undo(author, hunks, blind=edit.basis.is_blind, origin=origin_code)

    found = {}
    authors = rewind.authors()
    for line in range(len(lines)):
        if credit := rewind.owner(line):
            is_sure = credit.change not in rewind.unsure and credit.author not in guessed
            earlier = tuple(sorted(authors[line] - {credit.author}))
            found[line] = Authorship(credit.author, credit.intact and is_sure, earlier)
    for line, like in _bare_lines(lines, rewind):
        found[line] = found[like]
    unclaimed = (line for at, line in enumerate(lines) if at not in found)
    return Attribution(found, frozenset(all_marks("\n".join(unclaimed))))


def _narrowed(hunks: list[Hunk], edit: Written, older: tuple[Written, ...]) -> list[Hunk] | None:
    """A blind edit without what is known to have been there before; None if nothing is known."""
    last_whole = next((other.hunks for other in older if other.basis.is_whole_file), None)
    known = [passages(unpack(last_whole), without="-")] if last_whole else []
    after = passages(hunks, without="-")
    # Nobody rewrites a file to the letter: such a commit was made after the edit, by a wrong clock.
    if edit.committed and split_lines(edit.committed) != split_lines(after):
        known.append(edit.committed)
    if not known:
        return None
    if edit.basis.is_whole_file:
        return list(min((diff(before, after) for before in known), key=count_lines))
    return list(with_context(hunks, "\n".join(known)))


def _is_rewrite(basis: Basis, hunks: list[Hunk], length: int) -> bool:
    """It gave most of a file that was there before, so most of its lines are not its own."""
    is_long = 3 * count_lines(hunks)[0] > 2 * length
    return basis is Basis.OVERWRITE or (basis is Basis.REVISION and is_long)


def _bare_lines(lines: list[str], rewind: Rewind) -> Iterator[tuple[int, int]]:
    """Blank lines and lone brackets or quotes inside a change, each with a line of that change."""
    coded = [at for at in range(len(lines)) if rewind.has_tokens(at)]
    for index, previous in enumerate(coded):
        following = coded[index + 1] if index + 1 < len(coded) else len(lines)
        if following == previous + 1 or (credit := rewind.owner(previous)) is None:
            continue
        is_inside = following < len(lines) and rewind.change_at(following) is credit.change
        for line in range(previous + 1, following):
            opener = None if is_inside else _opener(lines, line)
            if is_inside or (opener is not None and rewind.change_at(opener) is credit.change):
                yield line, previous


def _opener(lines: list[str], closing: int) -> int | None:
    """The line that a lone bracket or quote closes, going by indentation."""
    if not lines[closing].strip():
        return None
    depth = _indentation(lines[closing])
    for at in range(closing - 1, max(-1, closing - _LONGEST_BRACKET), -1):
        if lines[at].strip() and _indentation(lines[at]) <= depth:
            return at if _indentation(lines[at]) == depth else None
    return None


def _indentation(line: str) -> int:
    return len(line) - len(line.lstrip())
