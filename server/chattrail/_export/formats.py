"""Each format as a stream of bytes that holds one chat in memory at a time."""

from collections.abc import Iterable, Iterator

import orjson

from chattrail._core.paths import Location
from chattrail._export.options import Format
from chattrail._render.conversation import as_conversation, as_lines
from chattrail._render.markdown import markdown_text
from chattrail._render.text import plain_text
from chattrail._render.transcript import Transcript


def render(
    format: Format, transcripts: Iterable[Transcript], count: int, folder: Location | None
) -> Iterator[bytes]:
    """`folder` is where the result will be saved, for its links."""
    match format:
        case Format.MD:
            return _encoded(_apart(markdown_text(each, folder) for each in transcripts))
        case Format.TXT:
            return _encoded(_apart(map(plain_text, transcripts)))
        case Format.HTML:
            return _encoded(_html(transcripts, count, folder))
        case Format.JSON:
            return _json(transcripts)
        case Format.JSONL:
            return map(_jsonl, transcripts)


def _apart(documents: Iterable[str]) -> Iterator[str]:
    for index, document in enumerate(documents):
        yield f"\n{document}" if index else document


def _encoded(texts: Iterable[str]) -> Iterator[bytes]:
    return (text.encode(errors="replace") for text in texts)


def _html(transcripts: Iterable[Transcript], count: int, folder: Location | None) -> Iterator[str]:
    from chattrail._render import page  # Its libraries take as long to import as a small export.

    if count == 1:
        return page.whole_page(next(iter(transcripts)), folder)
    return page.collection_page(transcripts, folder)


def _json(transcripts: Iterable[Transcript]) -> Iterator[bytes]:
    yield b'{"conversations": ['
    for index, transcript in enumerate(transcripts):
        entry = orjson.dumps(as_conversation(transcript), option=orjson.OPT_INDENT_2)
        yield b",\n" + entry if index else b"\n" + entry
    yield b"\n]}\n"


def _jsonl(transcript: Transcript) -> bytes:
    lines = b"".join([orjson.dumps(line) + b"\n" for line in as_lines(transcript)])
    # Some readers, Python's `splitlines` among them, end a line at these too.
    for character in "\x85\u2028\u2029" if not lines.isascii() else "":
        lines = lines.replace(character.encode(), b"\\u%04x" % ord(character))
    return lines
