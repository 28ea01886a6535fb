"""A tool's result as the plain text that a person would want to read."""

from collections.abc import Callable, Iterator
from functools import lru_cache

from chattrail._sources.toolkit.records import (
    Record,
    embedded,
    items,
    mapping,
    mappings,
    number,
    text,
    texts,
)

_PROSE_FIELDS = ("contents", "output", "resultForModel", "result", "markdown")


def tool_output(result: Record) -> str | None:
    """None for a result of no known shape."""
    for field in _PROSE_FIELDS:
        if prose := text(result, field):
            return prose
    if not mapping(result, "success").keys().isdisjoint(("pattern", "workspaceResults")):
        return "\n".join(_grep(result))
    for field, lines in _LISTINGS.items():
        if field in result:
            return "\n".join(lines(result))
    return None


def error_text(call: Record) -> str:
    error = embedded(call.get("error"))
    if not error:
        return text(call, "error")
    return text(error, "clientVisibleErrorMessage") or text(error, "modelVisibleErrorMessage")


def _grep(result: Record) -> Iterator[str]:
    for found in map(embedded, mapping(mapping(result, "success"), "workspaceResults").values()):
        yield from texts(mapping(found, "files"), "files")
        for file in mappings(mapping(found, "count"), "counts"):
            yield f"{text(file, 'file')}: {number(file, 'count') or 0}"
        for file in mappings(mapping(found, "content"), "matches"):
            yield text(file, "file") + _matched_lines(file)


def _matched_lines(file: Record) -> str:
    # A search can give thousands of lines, so they are first tried without the getters.
    try:
        return "".join([_label(m["lineNumber"]) + m["content"] for m in items(file, "matches")])
    except (KeyError, TypeError, ValueError):
        matches = mappings(file, "matches")
        return "".join([_label(number(m, "lineNumber") or 0) + text(m, "content") for m in matches])


@lru_cache(maxsize=4096)
def _label(line: int) -> str:
    return f"\n{line:d}: "


def _pruned_grep(result: Record) -> Iterator[str]:
    for file in mappings(result, "topFiles"):
        yield f"{text(file, 'uri')}: {number(file, 'matchCount') or 0}"


def _old_grep(result: Record) -> Iterator[str]:
    for file in mappings(mapping(result, "internal"), "results"):
        yield text(file, "resource")


def _code_search(result: Record) -> Iterator[str]:
    for found in mappings(result, "codeResults"):
        block = mapping(found, "codeBlock")
        line = number(mapping(mapping(block, "range"), "startPosition"), "line") or 1
        yield f"{text(block, 'relativeWorkspacePath')}:{line}"
        yield text(block, "contents").strip("\n")


def _glob(result: Record) -> Iterator[str]:
    for folder in mappings(result, "directories"):
        for file in mappings(folder, "files"):
            yield text(file, "relPath")


def _folder(result: Record) -> Iterator[str]:
    for file in mappings(result, "files"):
        yield text(file, "name") or text(file, "uri")


def _lints(result: Record) -> Iterator[str]:
    for file in mappings(result, "linterErrorsByFile"):
        for error in mappings(file, "errors"):
            line = number(mapping(mapping(error, "range"), "startPosition"), "line") or 1
            yield f"{text(file, 'relativeWorkspacePath')}:{line}: {text(error, 'message')}"


def _todos(result: Record) -> Iterator[str]:
    for todo in mappings(result, "finalTodos"):
        done = "completed" in text(todo, "status").lower()
        yield f"[{'x' if done else ' '}] {text(todo, 'content')}"


_LISTINGS: dict[str, Callable[[Record], Iterator[str]]] = {
    "topFiles": _pruned_grep,
    "codeResults": _code_search,
    "directories": _glob,
    "linterErrorsByFile": _lints,
    "finalTodos": _todos,
    "internal": _old_grep,
    "files": _folder,
}
