"""Which of the lines that an edit removed was the earlier form of each line that it added."""

from collections.abc import Iterator, Mapping

from chattrail._blame.patch import Change
from chattrail._blame.tokens import Vocabulary

_NEIGHBOURS = 8
"""How far, in lines of a change, an earlier form is looked for."""
_SHORTEST_MOVED = 4


def forebears(
    written: Mapping[Change, list[int]],
    removed: Mapping[Change, range],
    codes: list[str],
    vocabulary: Vocabulary,
) -> Iterator[tuple[int, int]]:
    """Pairs of a written line and its forebear. Lines are indexes into `codes`."""
    weight = vocabulary.weight
    moved = {codes[line]: line for lines in removed.values() for line in lines}
    for change, lines in written.items():
        old = removed[change]
        for index, line in enumerate(lines):
            if len(codes[line]) >= _SHORTEST_MOVED and codes[line] in moved:
                yield line, moved[codes[line]]
            elif len(old) == 1 == change.added:
                yield line, old[0]
            elif old:
                middle = index * len(old) // len(lines)
                nearby = old[max(0, middle - _NEIGHBOURS) : middle + _NEIGHBOURS]
                tokens = set(codes[line])
                shared, best = max([(weight(tokens.intersection(codes[at])), at) for at in nearby])
                if 2 * shared >= min(weight(tokens), weight(set(codes[best]))):
                    yield line, best
