"""The names of exported files: readable in any script, and legal on every system."""

import re
import unicodedata

from chattrail._core import paths
from chattrail._core.wording import iso_time
from chattrail._export.results import Format
from chattrail._query.results import ChatSummary

_MOST_CHARACTERS = 60
_MOST_BYTES = 150
"""Well under the usual limit of 255, even where a file system decomposes accents."""
_OWN_TAG = re.compile(r"[0-9a-f]{8}(?=-)|[0-9a-z]{1,8}\Z")


def file_names(chat: ChatSummary, format: Format) -> list[str]:
    """Return the name for a chat's file, and a spare in case another id begins the same way.

    Neither depends on the other chats. The tag at the end rules out Windows' device names.
    """
    date = iso_time(chat.created_at)[:10] if chat.created_at else ""
    stem = "-".join(filter(None, [date, _slug(chat.title) or "chat"]))
    hashed, own = paths.md5(chat.id), _OWN_TAG.match(chat.id)
    return [f"{stem}-{tag}.{format}" for tag in (own[0] if own else hashed[:8], hashed[:16])]


def _slug(title: str) -> str:
    """Return a title's first words, in lower case and composed, as file systems differ on both."""
    folded = unicodedata.normalize("NFKC", re.sub("['’]", "", title[:400])).lower()
    kept = (letter if unicodedata.category(letter)[0] in "LMN" else " " for letter in folded)
    slug = "-".join("".join(kept).split())
    short = slug[:_MOST_CHARACTERS].encode()[:_MOST_BYTES].decode(errors="ignore")
    ends_a_word = slug[len(short) :][:1] in ("", "-")
    whole_words = short.rpartition("-")[0]
    return short if ends_a_word or len(whole_words) < len(short) // 2 else whole_words
