"""Text as a string with one character a token, so that `str.find` can search by tokens.

What formatters add, drop or swap is no token at all: white space, quotes, backslashes, commas,
semicolons, and parentheses with something between them. Such a string is called `code` here.
"""

import re
from collections.abc import Iterable

# Scripts from Armenian on, Chinese among them, are taken a character at a time.
_TOKEN = re.compile(r"""[0-9A-Z_a-z\u00c0-\u052f]+|[^\s,;()"'`\\\ufeff]|\(\)""")
_COMMON_WORDS = frozenset(
    """0 1 () None Ok Some True False a and as assert async await bool break case catch class const
    continue def default do elif else end err error except export false fi finally fn for from func
    function if import in int is let mut new nil not null of or pass private pub public raise return
    self static str string the then this throw to true try undefined use var void while with
    yield""".split()  # noqa: SIM905
)
_LONGEST_WORD = 8


class Vocabulary:
    """Gives each token its character. Only code from the same vocabulary can be compared."""

    def __init__(self) -> None:
        self._characters = _Characters()
        self._lines: dict[str, str] = {}

    def encode(self, line: str) -> str:
        code = self._lines.get(line)
        if code is None:
            code = "".join(map(self._characters.__getitem__, _TOKEN.findall(line)))
            self._lines[line] = code
        return code

    def weight(self, tokens: Iterable[str]) -> int:
        """How much of a line these tokens make up: a name counts for more than a sign."""
        return sum(map(self._characters.weights.__getitem__, tokens))

    def evidence(self, code: str) -> int:
        """How hard this is to write by chance: the letters of its distinct, uncommon words."""
        return sum(map(self._characters.evidence.__getitem__, set(code)))


class _Characters(dict[str, str]):
    def __init__(self) -> None:
        self.weights: dict[str, int] = {}
        self.evidence: dict[str, int] = {}

    def __missing__(self, token: str) -> str:
        character = self[token] = chr(len(self))
        if token in _COMMON_WORDS:
            self.weights[character], self.evidence[character] = 3, 0
        elif token.isascii() and len(token) == 1 and not token.isalnum():
            self.weights[character], self.evidence[character] = 1, 0
        else:
            letters = min(len(token), _LONGEST_WORD)
            self.weights[character], self.evidence[character] = max(letters, 2), letters
        return character
