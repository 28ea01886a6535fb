"""Masking secrets in text, as a best effort.

Exports pass every byte of a chat through here, and a regular expression that has to try each
position is too slow for that. So each kind of secret is first looked for by a plain substring.
"""

import re
import string
from collections.abc import Iterator

MASK = "[REDACTED]"

_Span = tuple[int, int]


def redact(text: str) -> tuple[str, int]:
    """Return the text with each secret replaced by `MASK`, and the number of secrets."""
    kept, done = [], 0
    for start, end in sorted(_secrets(text)):
        if start >= done:
            kept.append(text[done:start])
        done = max(done, end)
    return MASK.join([*kept, text[done:]]), len(kept)


def _secrets(text: str) -> Iterator[_Span]:
    # One byte for each character, so that a position in either is a position in both.
    folded = text.encode("ascii", "replace").lower()
    yield from _provider_tokens(text, folded)
    for needle, pattern in _PREFIXED_SECRETS:
        if needle in folded:
            for found in pattern.finditer(folded):
                if _is_credential(text[slice(*found.span(1))]):
                    yield found.span(1)
    yield from _assignments(text, folded)
    if "PRIVATE KEY" in text:
        yield from (found.span(1) for found in _PRIVATE_KEY.finditer(text))


PROVIDER_TOKENS = {
    "age": r"AGE-SECRET-KEY-1[A-Z0-9]{58}",
    "AWS": r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    "Cursor": r"(?:key|crsr)_[0-9a-f]{64}\b",
    "DigitalOcean": r"do[opr]_v1_[0-9a-f]{64}",
    "GitHub": r"gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{40,}",
    "GitLab": r"gl(?:pat|rt|dt|ptt)-(?=[a-z_-]*[A-Z0-9])[\w-]{20,}",
    "Google": r"AIza[\w-]{30,}|GOCSPX-[\w-]{24,}|(?<=ya29\.)[\w.-]{30,}",
    "Groq, xAI": r"(?:gsk_|xai-)[A-Za-z0-9]{40,}",
    "Hugging Face": r"hf_[A-Za-z0-9]{30,}",
    "JWT": r"eyJ[\w-]{10,2000}+\.eyJ[\w-]{4,}\.[\w-]{10,}",
    "npm": r"npm_[A-Za-z0-9]{36,}",
    "OpenAI, Anthropic": r"sk-(?=[\w-]{0,60}?(?:[A-Z]|[a-z0-9]{20}))[\w-]{20,}",
    "PyPI": r"pypi-AgE[\w-]{50,}",
    "SendGrid": r"(?<=SG\.)[\w-]{22}\.[\w-]{43}",
    "Shopify": r"shp(?:at|ca|pa|ss)_[0-9a-f]{32}",
    "Slack": r"(?:xox[abeprs]|xapp)-\d[A-Za-z0-9-]{14,}",
    "Slack webhook": r"(?<=/B[A-Z0-9]{8}/)[A-Za-z0-9]{24}\b|(?<=/B[A-Z0-9]{10}/)[A-Za-z0-9]{24}\b",
    "Stripe": r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}",
    "Supabase": r"sbp_[0-9a-f]{40}|sb_secret_[\w-]{20,}",
}
# A token starts a word, or follows an escape such as \n or %3D.
_TOKEN = re.compile(
    r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"
    f"(?:{'|'.join(PROVIDER_TOKENS.values())})",
    re.ASCII,
)
_WORD = re.compile(r"[\w.-]*", re.ASCII)
_WORD_BYTES = (string.ascii_lowercase + string.digits + "_-").encode()
_SHAPE = bytes(ord("w" if byte in _WORD_BYTES else " ") for byte in range(256))
_LONG_WORD = b"w" * 20


def _provider_tokens(text: str, folded: bytes) -> Iterator[_Span]:
    """Yield the spans of providers' tokens. Only long words are tried, since those are rare."""
    shape = folded.translate(_SHAPE)
    end = 0
    while (start := shape.find(_LONG_WORD, end)) >= 0 and (word := _WORD.match(text, start)):
        end = word.end()
        yield from (found.span() for found in _TOKEN.finditer(text, start, end))


# A user may be an e-mail address, and a password may hold a slash unless it begins like a port.
_URL_PASSWORD = re.compile(
    rb"""://[^\s:/"'`\[]*+:((?!\d+[/?#]|/)(?:(?!://)[^\s"'`<>]){1,256})@[\w\[$<{?]"""
)
_PREFIXED_SECRETS = [
    (b"@", _URL_PASSWORD),
    (b"bearer", re.compile(rb"bearer[ \t]++((?=[a-z_.-]*+[0-9])[\w.~+/-]{12,}+=*+)(?![(\[])")),
    (
        b"authorization",
        re.compile(
            rb"authorization[\\\"']*\s*+[:=,][\s\\\"']*+"
            rb"(?:basic|bearer|token) ++([\w.~+/-]{8,}+=*+)(?![(\[])"
        ),
    ),
]
"""Patterns, each with a substring to look for first, of the secrets that follow a known prefix:
a URL's user, or the scheme of an HTTP header."""

_PLACEHOLDER = re.compile(
    r"[{<\[(*.…]|\$(?:[{(]|(?-i:[A-Z_][A-Z0-9_]*|[a-z_]+|\d)\b|env:)|%(?![0-9a-f]{2})|#\{"
    r"|.*(?:\$\{|\{\{|\.\.\.|…|xxx|\*\*\*|example|placeholder|change[_-]?me|redacted)"
    r"|(?:your|my|the|some|insert|replace)[_ -]\D*$|.*[_-]here$"
    r"|(?:your|my)?(?:pass(?:word|wd)?|pwd|secret|token|key|true|false|none|null|undefined)$",
    re.IGNORECASE,
)


def _is_credential(value: str) -> bool:
    """Whether the value is neither a variable nor a placeholder such as `<password>`."""
    return not _PLACEHOLDER.match(value)


_SECRET_NAMES = [
    re.compile(word + rb"(?=[\\\"'\]]{0,3}[ \t]{0,20}[:=])")
    for word in (
        rb"key(?:_base)?",
        rb"token",
        rb"secret",
        rb"pass(?:word|wd|phrase)?",
        rb"pwd",
    )
]
_NAME = re.compile(r"[A-Za-z_][\w.-]*\Z", re.ASCII)
_HARMLESS_NAME = re.compile(r"public|publishable|bypass|compass|^(?:old)?pwd$|^pass$", re.I)
_SECRET_KEY_NAME = re.compile(
    r"(?:api|secret|private|access|auth|signing|encryption|master|license|account|role|app)[_.-]?key",
    re.IGNORECASE,
)
_QUOTED = r"""\\?(?P<quote>["']) (?P<quoted>(?:(?!(?P=quote))[^\n\\]){4,4096}+) \\?(?P=quote)"""
_ENV_VALUE = re.compile(
    rf"""= (?: {_QUOTED} | (?P<bare> [^\s"'`\\=] (?:(?![&;]\w+=)[^\s"'`\\]){{3,4096}}+ ) )""",
    re.VERBOSE,
)
_CODE_VALUE = re.compile(
    rf"""[\\"'\]]* [ \t]* (?::=|=>|[:=]) [ \t]*
    (?: {_QUOTED} | (?P<bare> [^\s"'`\\=,;&(){{}}\[\]<>?]{{8,4096}}+ =*+ ) (?![(\[<]) )""",
    re.VERBOSE,
)
_EXPRESSION = re.compile(
    r"[A-Za-z_][\w.]*[(\[](?:$|.*[)\],])|[a-z_]\w*(?:\.[A-Za-z_]+)+[,;)!]*$|\w+[,)]+$|[~.]*/[\w./-]*$"
)
_VARIABLE = re.compile(r"(?:[A-Za-z_]\w*\.)+\w+$|[A-Za-z_]+(?:[0-9]{0,3}|[0-9]+[A-Za-z_]+)$")
_RANDOM = re.compile(r"(?=.*[0-9])(?=.*[A-Za-z])\S{8,}$")
_WORDS = re.compile(r"/?(?:(?:[A-Za-z]+[0-9]{0,3}|[0-9]{1,3})[_.:/-]+)+[A-Za-z]*[0-9]{0,3}$")


def _assignments(text: str, folded: bytes) -> Iterator[_Span]:
    for pattern in _SECRET_NAMES:
        done = 0
        for word in pattern.finditer(folded):
            if word.start() >= done and (span := _assigned_value(text, *word.span())):
                yield span
                done = span[1]


def _assigned_value(text: str, word_start: int, name_end: int) -> _Span | None:
    """Return the span of the value given to the name that ends here, if it looks like a secret.

    `PASSWORD=` needs no more proof. In code, and for a plain `key`, the value must look random.
    """
    named = _NAME.search(text, max(0, word_start - 40), name_end)
    if not named or _HARMLESS_NAME.search(name := named[0]):
        return None
    is_plain_key = text[word_start:name_end].lower() == "key" and not _SECRET_KEY_NAME.search(name)
    if is_plain_key and not (name.isupper() and name.endswith("_KEY")):
        return None
    is_env = name.isupper() and text.startswith("=", name_end)
    if not (given := (_ENV_VALUE if is_env else _CODE_VALUE).match(text, name_end)):
        return None
    part = "quoted" if given["quote"] else "bare"
    value = given[part]
    is_code = part == "bare" and (_EXPRESSION if is_env else _VARIABLE).match(value)
    is_proven = (is_env and not is_plain_key) or (_RANDOM.match(value) and not _WORDS.match(value))
    return given.span(part) if is_proven and not is_code and _is_credential(value) else None


_BREAK = r"""(?:\\+[nr]|\n[ \t]*\d+[|:→\t]|[\s"',>#+-]){1,40}+"""
_PRIVATE_KEY = re.compile(
    rf"""
    -----BEGIN\ [A-Z0-9 ]{{0,20}}PRIVATE\ KEY(?:\ BLOCK)?----- .{{0,200}}? (?<!\\)
    ( [A-Za-z0-9/][A-Za-z0-9+/=]{{39,}}+
      (?: {_BREAK} [A-Za-z0-9+/=]{{40,}}+ )*+
      (?: (?: {_BREAK} (?!END\ ) [A-Za-z0-9+/=]++ ){{1,2}} (?= {_BREAK} END\ ) )? )
    """,
    re.DOTALL | re.VERBOSE,
)
"""Captures a key's body, whose lines may be quoted, escaped, numbered, in a diff or cut short."""
