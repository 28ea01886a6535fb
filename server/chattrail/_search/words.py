"""What a word is. The index and the matcher share these rules, so that they agree."""

import re
import unicodedata
from functools import lru_cache

LONGEST_KEY = 40
"""A key is a word as the index holds it: without accents, in lower case, and cut to this length."""

# Scripts without reliable spaces: Thai, Lao, Myanmar, Khmer, kana, Han and Hangul.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff"
    "\uac00-\ud7af\U00020000-\U0003ffff"
)
_LETTER = rf"[^\W_{_UNSPACED}]"
_HUMP = r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z](?!s(?![a-z]))[a-z])"

RUN = re.compile(rf"(?P<name>{_LETTER}+(?:[_-]+{_LETTER}+)*)|(?P<unspaced>[{_UNSPACED}]+)")
"""A name, which is a word or a whole identifier, or else text whose words cannot be told apart."""
SIGNED_LETTER = re.compile(r"(?<![A-Za-z0-9])[A-Za-z][+#]")
"""C++ and C# get a key of their own, since their letter alone is everywhere."""

_GAP = re.compile(rf"[_-]+|{_HUMP}")
_HUMP_AT = re.compile(_HUMP)
_TWO_LETTERS = re.compile(_LETTER * 2)
_NOT_ASCII = re.compile(r"[^\0-\x7f]")
_ACCENTS = re.compile("[\u0300-\u036f]")
_PLAIN_FORMS = str.maketrans("øØłŁđĐı’", "oOlLdDi'")
_TOKEN_BYTES = bytes(
    byte if byte > 127 or chr(byte).isalnum() or byte in b"_-+#" else 32 for byte in range(256)
)
_MOST_PARTS = 16


def index_keys(text: bytes) -> bytes:
    """The keys under which a UTF-8 text is found, separated by spaces."""
    # Every chat passes through here, so Python code runs only for a token not seen lately.
    tokens = set(text.translate(_TOKEN_BYTES).split())
    return b" ".join(set(b" ".join(map(_token_keys, tokens)).split()))


def parts(name: str) -> list[str]:
    """`HTTPServer_v2` gives http, server and v2."""
    return _GAP.sub(" ", name).casefold().split()


def pairs(unspaced: str) -> list[str]:
    """Every two neighbouring characters, then the last alone: each character starts one key."""
    return [unspaced[at : at + 2] for at in range(len(unspaced))]


def is_edge(plain: str, at: int) -> bool:
    """Whether a word, or a part of an identifier, may begin or end here."""
    return at == 0 or not _TWO_LETTERS.match(plain, at - 1) or bool(_HUMP_AT.match(plain, at))


def unaccented(text: str) -> str:
    """The text in plain letters. Its case is kept, and folding that keeps its length."""
    return text if text.isascii() else _NOT_ASCII.sub(lambda found: _plain(found[0]), text)


def origins(text: str) -> list[int]:
    """For each offset in `unaccented(text)`, its end included, the offset in `text`."""
    return [at for at, character in enumerate(text) for _ in _plain(character)] + [len(text)]


@lru_cache(maxsize=8192)
def _plain(character: str) -> str:
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", character))
    plain = unicodedata.normalize("NFC", bare).translate(_PLAIN_FORMS)
    return plain if len(plain.casefold()) == len(plain) else plain.casefold()


@lru_cache(maxsize=1 << 15)
def _token_keys(token: bytes) -> bytes:
    if token.isalnum() and (token.islower() or token[1:].islower() or token.isdigit()):
        return token[:LONGEST_KEY].lower()
    plain = unaccented(token.decode(errors="replace"))
    keys = SIGNED_LETTER.findall(plain.lower())
    for name, unspaced in RUN.findall(plain):
        keys += pairs(unspaced) if unspaced else _name_keys(name)
    return " ".join(keys).encode()


def _name_keys(name: str) -> list[str]:
    """Each part, and the rest of the name from each part on.

    `max_retry_count` adds maxretrycount and retrycount, so a prefix finds any run of its parts
    in any spelling.
    """
    split = parts(name)
    starts = len(split) - 1 if len(split) <= _MOST_PARTS else 1
    rests = ["".join(split[start:]) for start in range(starts)]
    return [key[:LONGEST_KEY] for key in split + rests]
