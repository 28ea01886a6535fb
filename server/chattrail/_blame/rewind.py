"""Taking a file back through its edits, newest first, and noting who wrote each line.

Each edit that is found is undone: its lines are taken out and those it replaced are put back. So
an older edit meets the text much as it left it, whatever later chats did, and a line that it
wrote leads to the line that stands in its place today.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from chattrail._blame.align import Block, Run, align
from chattrail._blame.claims import Claim, believable, claims
from chattrail._blame.forebears import forebears
from chattrail._blame.patch import Change, Patch, to_patch, widened
from chattrail._blame.tokens import Vocabulary
from chattrail._core.cancel import check_cancelled
from chattrail._core.model import Hunk


class Credit(NamedTuple):
    author: int
    """The caller's number for the edit."""
    change: Change
    intact: bool
    blind: bool


class Rewind:
    """Lines are numbered from 0. Those that are put back get numbers after the file's own."""

    def __init__(self, lines: Sequence[str]) -> None:
        self.vocabulary = Vocabulary()
        self._codes = self.vocabulary.encode(lines)
        self._starts = list(accumulate(map(len, self._codes), initial=0))
        self._text = "".join(self._codes)
        self._lines: list[int] = []
        for line, code in enumerate(self._codes):
            self._lines += [line] * len(code)
        self._credits: dict[int, list[Credit]] = {}
        self.unsure: set[Change] = set()
        """The changes that another place fits just as well."""
        self._undone: list[tuple[dict[Change, list[int]], dict[Change, range]]] = []
        """For each edit, by change: the lines that it was credited with, and those put back."""

    def undo(
        self, author: int, hunks: list[Hunk], *, blind: bool = False, origin: str | None = None
    ) -> None:
        """Find an edit, credit it with its lines and undo it.

        A `blind` edit may have repeated lines that were there already. It is not undone, and
        loses any line that an older edit turns out to have written or seen.
        An edit to another file comes with `origin`, the code which that file holds today: a block
        that still stands there was not moved here.
        """
        written: dict[Change, list[int]] = {}
        restored: dict[Change, range] = {}
        twinned: list[tuple[Patch, Run]] = []
        patches = [to_patch(hunk, self.vocabulary) for hunk in hunks]
        for patch in reversed(patches):
            check_cancelled()
            blocks = self.find(patch, origin, patches) if patch.changes else []
            if blocks and patch.line is None and not blind and origin is None:
                patch, blocks = self._on_whole_lines(patch, blocks)
            runs = [run for block in blocks for run in block.runs]
            twinned += [(patch, block.longest) for block in blocks if block.rivalled]
            found = claims(runs, patch, self._text, self._lines, self.vocabulary)
            found = [claim for claim in found if self._credit(claim, author, blind=blind)]
            if not blind:
                found.sort(key=lambda claim: claim.start)
                restored |= self._put_back(patch, runs, found, written)
        self._undone.append((written, restored))
        # A twin that is gone by now was this edit's own work too, so it left no doubt.
        for patch, (source, _, size) in twinned:
            if patch.code[source : source + size] in self._text:
                first, last = patch.lines_between(source, source + size)
                self.unsure.update(filter(None, patch.written[first:last]))

    def find(
        self, patch: Patch, origin: str | None = None, siblings: Sequence[Patch] = ()
    ) -> list[Block]:
        """The places where a patch, or a part of it, can be believed to stand."""
        if patch.code and patch.code == self._text and origin is None:
            return [Block([Run(0, 0, len(patch.code))], rivalled=False)]
        near = patch.line and self._starts[max(0, min(patch.line, len(self._starts)) - 1)]
        blocks = []
        for block in align(patch.code, self._text, near):
            if block.rivalled and near is None and not _is_repeated(patch, siblings):
                continue
            runs = believable(block, patch, self.vocabulary, moved=origin is not None)
            if runs and not (origin and _mostly_within(origin, runs, patch)):
                blocks.append(Block(runs, block.rivalled))
        return blocks

    def line_at(self, token: int) -> int:
        return self._lines[min(token, len(self._lines) - 1)]

    def has_tokens(self, line: int) -> bool:
        return bool(self._codes[line])

    def owner(self, line: int) -> Credit | None:
        credits = self._credits.get(line)
        return credits[0] if credits else None

    def change_at(self, line: int) -> Change | None:
        credit = self.owner(line)
        return credit.change if credit else None

    def authors(self) -> dict[int, set[int]]:
        """For each credited line, the edits that wrote it or an earlier form of it."""
        authors = {
            line: {credit.author for credit in credits}
            for line, credits in self._credits.items()
            if credits
        }
        for written, restored in reversed(self._undone):
            if any(line in authors for lines in restored.values() for line in lines):
                for line, forebear in forebears(written, restored, self._codes, self.vocabulary):
                    if line in authors and forebear in authors:
                        authors[line] |= authors[forebear]
        return authors

    def _on_whole_lines(self, patch: Patch, blocks: list[Block]) -> tuple[Patch, list[Block]]:
        """A search and replace may begin or end inside a line, and has then changed that line."""
        _, start, size = blocks[0].runs[0]
        if size < len(patch.code) or blocks[0].rivalled:
            return patch, blocks
        first, last = start, start + size
        head, tail = patch.written[0], patch.written[-1]
        while head and head.removed and first and self._lines[first - 1] == self._lines[start]:
            first -= 1
        while tail and tail.removed and self._lines[last : last + 1] == [self._lines[last - 1]]:
            last += 1
        if last - first == size:
            return patch, blocks
        # Or else a person added the rest of the line later.
        edges = ((head, first < start), (tail, last > start + size))
        self.unsure.update(change for change, is_partial in edges if change and is_partial)
        whole = widened(patch, self._text[first:start], self._text[start + size : last])
        return whole, [Block([Run(0, first, last - first)], rivalled=False)]

    def _credit(self, claim: Claim, author: int, *, blind: bool) -> bool:
        credits = self._credits.setdefault(claim.line, [])
        if credits:
            newer = credits[-1]
            if newer.author == author and (newer.intact or not claim.intact):
                return False
            # The line is as this older edit left it, so the newer one did not change it for good.
            if (newer.blind and claim.intact >= newer.intact) or claim.intact > newer.intact:
                credits.pop()
        if claim.change:
            credits.append(Credit(author, claim.change, claim.intact, blind))
        return claim.change is not None

    def _put_back(
        self,
        patch: Patch,
        runs: list[Run],
        found: list[Claim],
        written: dict[Change, list[int]],
    ) -> dict[Change, range]:
        """Swap what was found of a patch for what it removed, and number the lines put back."""
        splices: list[tuple[int, int, Change | None]] = []
        for line, start, end, change, intact in found:
            assert change is not None
            # A changed line stays, in case it is an older edit's line to the letter.
            end = end if intact else start
            if change not in written:
                splices.append((start, end, change))
            elif splices and splices[-1][1] == start:
                splices[-1] = (splices[-1][0], end, splices[-1][2])
            else:
                splices.append((start, end, None))
            written.setdefault(change, []).append(line)
        splices += _deletions(patch, runs)
        restored = {}
        for start, end, change in sorted(splices, key=lambda splice: splice[:2], reverse=True):
            removed = change.removed if change else []
            numbers = range(len(self._codes), len(self._codes) + len(removed))
            self._codes += removed
            lines = []
            for line, code in zip(numbers, removed, strict=True):
                lines += [line] * len(code)
            self._lines[start:end] = lines
            self._text = "".join([self._text[:start], *removed, self._text[end:]])
            if change:
                restored[change] = numbers
        return restored


def _is_repeated(patch: Patch, siblings: Sequence[Patch]) -> bool:
    """Whether the edit wrote one of these lines in another place as well."""
    lines = zip(patch.written, pairwise(patch.starts), strict=True)
    added = [patch.code[start:end] for change, (start, end) in lines if change]
    longest = max(added, key=len, default=None)
    return longest is not None and any(longest in it.code for it in siblings if it is not patch)


def _mostly_within(code: str, runs: list[Run], patch: Patch) -> bool:
    """Whether `code` holds most of the lines that the runs cover."""
    held = missing = 0
    for source, _, size in runs:
        first, last = patch.lines_between(source, source + size)
        for start, end in pairwise(patch.starts[first : last + 1]):
            is_held = patch.code[start:end] in code
            held, missing = held + is_held * (end - start), missing + (not is_held) * (end - start)
    return held > 2 * missing


def _deletions(patch: Patch, runs: list[Run]) -> Iterator[tuple[int, int, Change]]:
    """Where the changes that only removed lines left their context touching."""
    for change in patch.changes:
        if change.added:
            continue
        for source, target, size in runs:
            if source < change.start < source + size or size == len(patch.code):
                at = target + change.start - source
                yield at, at, change
                break
