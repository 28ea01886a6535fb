"""Syntax highlighting: code as lines of HTML, with a few CSS classes that follow the theme."""

from functools import lru_cache
from html import escape

from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_by_name, find_lexer_class_for_filename
from pygments.token import Token, _TokenType
from pygments.util import ClassNotFound

# Pygments reads about 200 KB a second, and some of its patterns are quadratic in a line's length.
_MOST_CHARACTERS = 20_000
_LONGEST_LINE = 1_000

_CLASSES = {
    Token.Comment: "comment",
    Token.Comment.Preproc: "keyword",
    Token.Generic.Deleted: "minus",
    Token.Generic.Heading: "keyword",
    Token.Generic.Inserted: "plus",
    Token.Generic.Subheading: "keyword",
    Token.Keyword: "keyword",
    Token.Keyword.Constant: "constant",
    Token.Keyword.Type: "type",
    Token.Name.Attribute: "constant",
    Token.Name.Builtin: "type",
    Token.Name.Class: "type",
    Token.Name.Decorator: "function",
    Token.Name.Exception: "type",
    Token.Name.Function: "function",
    Token.Name.Tag: "constant",
    Token.Number: "constant",
    Token.Operator.Word: "keyword",
    Token.String: "string",
}
_ALIASES = {"jsonc": "json", "jsonl": "json", "mjs": "js", "cjs": "js", "h": "c", "txt": "text"}


def highlight(code: str, language: str) -> list[str]:
    """Return the HTML of each line of code. `language` is a fence's label or a file's path."""
    lines = code.split("\n")
    is_quick = len(code) <= _MOST_CHARACTERS and max(map(len, lines)) <= _LONGEST_LINE
    lexer = _lexer(_label(language)) if is_quick else None
    if lexer is None:
        return [escape(line, quote=False) for line in lines]
    coloured = [""]
    for _, token, text in lexer.get_tokens_unprocessed(code + "\n"):
        name = _class_of(token)
        for index, piece in enumerate(escape(text, quote=False).split("\n")):
            if index:
                coloured.append("")
            coloured[-1] += f'<span class="{name}">{piece}</span>' if name and piece else piece
    # A few lexers drop or add lines, which would misnumber a diff.
    return coloured[:-1] if len(coloured) == len(lines) + 1 else highlight(code, "")


def _label(language: str) -> str:
    label = language.replace("\\", "/").rpartition("/")[2].rpartition(".")[2].lower()
    return _ALIASES.get(label, label)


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
