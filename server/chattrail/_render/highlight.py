"""Syntax highlighting: code as lines of HTML, with a few CSS classes that follow the theme."""

import re
from functools import lru_cache
from html import escape

from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_by_name, find_lexer_class_for_filename
from pygments.token import Comment, Generic, Keyword, Name, Number, Operator, String, _TokenType
from pygments.util import ClassNotFound

# Pygments reads about 200 KB a second, and some of its patterns are quadratic in a line's length.
_MOST_CHARACTERS = 20_000
_LONGEST_LINE = 1_000

_TOKENS_BY_CLASS = {
    "comment": [Comment],
    "constant": [Keyword.Constant, Name.Attribute, Name.Tag, Number],
    "function": [Name.Decorator, Name.Function],
    "keyword": [Keyword, Comment.Preproc, Generic.Heading, Generic.Subheading, Operator.Word],
    "minus": [Generic.Deleted],
    "plus": [Generic.Inserted],
    "string": [String],
    "type": [Keyword.Type, Name.Builtin, Name.Class, Name.Exception],
}
_CLASSES = {token: name for name, tokens in _TOKENS_BY_CLASS.items() for token in tokens}
_ALIASES = {"jsonc": "json", "jsonl": "json", "mjs": "js", "cjs": "js", "h": "c", "txt": "text"}


def highlight(code: str, language: str) -> list[str]:
    """Return the HTML of each line of code. `language` is a fence's label or a file's path."""
    lines = code.split("\n")
    is_quick = len(code) <= _MOST_CHARACTERS and max(map(len, lines)) <= _LONGEST_LINE
    label = re.split(r"[\\/.]", language)[-1].lower()
    lexer = _lexer(_ALIASES.get(label, label)) if is_quick else None
    if lexer is None:
        return escape(code, quote=False).split("\n")
    coloured = [""]
    for _, token, text in lexer.get_tokens_unprocessed(code + "\n"):
        name = _class_of(token)
        for index, piece in enumerate(escape(text, quote=False).split("\n")):
            if index:
                coloured.append("")
            coloured[-1] += f'<span class="{name}">{piece}</span>' if name and piece else piece
    # A few lexers drop or add lines, which would misnumber a diff.
    return coloured[:-1] if len(coloured) == len(lines) + 1 else highlight(code, "")


@lru_cache(maxsize=256)
def _lexer(label: str) -> Lexer | None:
    if label in ("", "text"):
        return None
    try:
        return find_lexer_class_by_name(label)()
    except ClassNotFound:
        kind = find_lexer_class_for_filename(f"file.{label}")
        return kind() if kind else None


@lru_cache(maxsize=256)
def _class_of(token: _TokenType) -> str:
    return _CLASSES.get(token) or (_class_of(token.parent) if token.parent else "")
