"""What an editing tool changed, from the best of the places where Cursor may have kept it."""

import base64
from collections.abc import Iterator

from chattrail._core import diffs
from chattrail._core.model import Edit, FileAction, Hunk
from chattrail._sources.cursor.agent.steps import edit_diff
from chattrail._sources.cursor.code_blocks import CodeBlocks
from chattrail._sources.toolkit import tools
from chattrail._sources.toolkit.records import Record, mapping, mappings, number, text

_EMPTY_FILE = "composer.content.e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
_SPACED_SIGNS = {"+ ", "- ", "  ", "+", "-", " ", ""}
_SIGNS = {"added": "+", "removed": "-", "unchanged": " "}


def recorded_edit(named: Edit, bubble: Record, result: Record, blocks: CodeBlocks) -> Edit | None:
    """`named`, which gives the path and status, with what its call is recorded to have done."""
    path, status, call = named.path, named.status, mapping(bubble, "toolFormerData")
    before = after = None
    if after_key := text(result, "afterContentId"):
        before_key = text(result, "beforeContentId") or _EMPTY_FILE
        before = "" if before_key == _EMPTY_FILE else blocks.content(before_key)
        after = "" if after_key == _EMPTY_FILE else blocks.content(after_key)
    hunks = tuple(_chunks(mapping(result, "diff")))
    if not hunks and before is not None and after is not None:
        return tools.rewrite(path, before, after, status)
    hunks = hunks or tuple(_precomputed(mapping(call, "additionalData"))) or _binary(call)
    if not hunks:
        return None if after is None else tools.rewrite(path, None, after, status)
    created = before == "" or result.get("fileWasCreated") is True
    if after is None:
        after = _shown_file(bubble, hunks)
    return Edit(path, FileAction.CREATED if created else FileAction.EDITED, status, hunks, after)


def shown_code(bubble: Record) -> str:
    """The code that an edit's bubble displays."""
    extra = mapping(mapping(bubble, "toolFormerData"), "additionalData")
    blocks = [mapping(extra, "codeblock"), *mappings(bubble, "codeBlocks")]
    return next((code for block in blocks if (code := text(block, "content"))), "")


def _shown_file(bubble: Record, hunks: tuple[Hunk, ...]) -> str | None:
    """The displayed code is the whole file after the edit, or else only the model's sketch."""
    code = shown_code(bubble)
    lines = diffs.split_lines(code)
    for hunk in hunks:
        written = [line[1:] for line in hunk.lines if line[0] != "-"]
        if not hunk.new_start or lines[hunk.new_start - 1 :][: len(written)] != written:
            return None
    return code if code and not tools.has_elisions(code) else None


def _chunks(diff: Record) -> Iterator[Hunk]:
    for chunk in mappings(diff, "chunks"):
        lines = diffs.split_lines(text(chunk, "diffString"))
        starts = _start(chunk, "oldStart"), _start(chunk, "newStart")
        # Cursor follows each sign with a space. Anything else is taken as a usual diff.
        if lines and _SPACED_SIGNS.issuperset([line[:2] for line in lines]):
            yield Hunk(tuple([(line[:1] or " ") + line[2:] for line in lines]), *starts)
        else:
            for hunk in diffs.parse_unified(text(chunk, "diffString")):
                yield hunk if hunk.new_start else Hunk(hunk.lines, *starts)


def _precomputed(extra: Record) -> Iterator[Hunk]:
    runs: list[list[Record]] = [[]]
    expected: dict[str, int] = {}
    for line in mappings(mapping(extra, "precomputedDiff"), "lines"):
        if line.get("isSyntheticUnchanged") or text(line, "type") not in _SIGNS:
            continue
        sides = ("originalLineNumber", "modifiedLineNumber")
        numbers = {side: at for side in sides if (at := number(line, side))}
        if any(expected.get(side, at) != at for side, at in numbers.items()):
            runs.append([])
            expected.clear()
        expected |= {side: at + 1 for side, at in numbers.items()}
        runs[-1].append(line)
    for run in runs:
        signed = tuple(_SIGNS[line["type"]] + text(line, "content") for line in run)
        # An empty file counts as one empty line, which its creation then seems to remove.
        if len(runs) == 1 and [line for line in signed if line[0] != "+"] == ["-"]:
            signed = tuple(line for line in signed if line != "-")
        if any(line[0] != " " for line in signed):
            yield Hunk(signed, _first(run, "originalLineNumber"), _first(run, "modifiedLineNumber"))


def _binary(call: Record) -> tuple[Hunk, ...]:
    try:
        return diffs.parse_unified(edit_diff(base64.b64decode(text(call, "toolCallBinary"))))
    except ValueError:
        return ()


def _first(run: list[Record], side: str) -> int | None:
    return next((start for line in run if (start := _start(line, side))), None)


def _start(record: Record, key: str) -> int | None:
    start = number(record, key)
    return start if start and start > 0 else None
