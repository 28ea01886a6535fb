"""Our lines count from 1 and our columns in code points; LSP's from 0, in the client's units."""

from lsprotocol import types
from pygls.workspace import PositionCodec


def line_start(line: int) -> types.Range:
    start = types.Position(line=line - 1, character=0)
    return types.Range(start=start, end=start)


def within_line(codec: PositionCodec, line: int, before: str, covered: str) -> types.Range:
    start = codec.client_num_units(before)
    return types.Range(
        start=types.Position(line=line - 1, character=start),
        end=types.Position(line=line - 1, character=start + codec.client_num_units(covered)),
    )
