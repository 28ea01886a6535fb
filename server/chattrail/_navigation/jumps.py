"""Jumping from a chat to its files: where each file, and the line in it, is today."""

from contextlib import suppress

from attrs import evolve

from chattrail._blame.blame import NotBlameable, read_blameable, require_blameable
from chattrail._blame.matching.matcher import EditMatcher
from chattrail._blame.matching.patch import to_patch
from chattrail._core.diffs import split_lines
from chattrail._core.model import FileAction, FileRef, Hunk
from chattrail._core.paths import Location
from chattrail._navigation.references import Anchor, ChatReferences, CurrentPath, Reference
from chattrail._navigation.results import ChatFile, Target
from chattrail._query.catalog import Catalog


def locate(
    catalog: Catalog,
    number: int,
    path: str,
    *,
    message: int | None = None,
    line: int | None = None,
    text: str | None = None,
) -> Target:
    """Return where a file link in a chat leads today.

    `line` is as the chat knew it. `text` is today's, for a file that is unsaved or remote.
    """
    references = ChatReferences(catalog, number)
    file = references.current_path(path)
    known = references.by_file().get(file, [])
    if not known and message is None:
        for child in catalog.children(number):
            if (target := locate(catalog, child, path, line=line, text=text)).line:
                return target
    meant = [one for one in known if message in (None, one.message)]
    if line is not None:
        as_given = Reference(message, FileRef(path, FileAction.MENTIONED, line))
        candidates = [*(one for one in meant if one.ref.line == line), as_given]
    else:
        # A bare name leads to what the chat did in that file, wherever it did it.
        candidates = meant + known
    _, anchors = references.first_with_anchors(file, candidates)
    exists = True if text is not None else _exists(catalog, file)
    last_seen = None if exists else references.last_seen(file)
    return Target(
        path=str(file),
        uri=file.uri if isinstance(file, Location) else None,
        line=_current_line(catalog, file, anchors, text if exists else last_seen),
        exists=exists,
        last_seen=last_seen,
    )


def chat_files(catalog: Catalog, number: int) -> list[ChatFile]:
    """Return each file of a chat once, changed ones first. A subagent's files have no message."""
    references = ChatReferences(catalog, number)
    found = []
    for file, known in references.by_file().items():
        best, anchors = references.first_with_anchors(file, known)
        line = _current_line(catalog, file, anchors)
        exists = _exists(catalog, file)
        message = (best or known[0]).message
        actions = tuple(dict.fromkeys(reference.ref.action for reference in known))
        found.append(ChatFile(str(file), actions[0], line, exists, message, actions))
    for child in catalog.children(number):
        found += [evolve(file, message=None) for file in chat_files(catalog, child)]
    by_path: dict[str, ChatFile] = {}
    for entry in sorted(found, key=lambda entry: list(FileAction).index(entry.action)):
        by_path.setdefault(entry.path, entry)
    return list(by_path.values())


def _exists(catalog: Catalog, file: CurrentPath) -> bool | None:
    return catalog.exists(file) if isinstance(file, Location) else False


def _current_line(
    catalog: Catalog, file: CurrentPath, anchors: list[Anchor], text: str | None = None
) -> int | None:
    """Return the line where the anchors' text stands today, or else their old line number."""
    if any(anchor.lines for anchor in anchors):
        with suppress(NotBlameable):
            if text is None and isinstance(file, Location):
                text = read_blameable(catalog, file)
            if text and (found := _find_line(require_blameable(text), anchors)):
                return found
    return next((anchor.line for anchor in anchors if anchor.line), None)


def _find_line(text: str, anchors: list[Anchor]) -> int | None:
    """Return the line of the first anchor still in the text, or else of one's surroundings."""
    matcher = EditMatcher(split_lines(text))
    nearby = None
    for lines, offset, line in anchors:
        hunk = Hunk(tuple(f" {one}" for one in lines), new_start=line and line - offset)
        matches = matcher.find(to_patch(hunk, matcher.vocabulary))
        runs = sorted(run for match in matches for run in match.runs)
        wanted = sum(map(len, matcher.vocabulary.encode(lines[:offset])))
        if inside := [run for run in runs if run.source <= wanted < run.source + run.size]:
            source, target, _ = max(inside, key=lambda run: run.size)
            return matcher.line_at(target + wanted - source) + 1
        if runs and nearby is None:
            before = [run for run in runs if run.source < wanted]
            token = before[-1].target + before[-1].size if before else runs[0].target
            nearby = matcher.line_at(token) + 1
    return nearby
