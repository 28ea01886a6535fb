"""What all our HTML pages share: the templates, with their styles and scripts inlined."""

import base64
import hashlib
import re
from enum import StrEnum
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from chattrail._core import wording
from chattrail._core.text import counted, one_line, printable

_MODULE_SYNTAX = re.compile(r"^import [^;]*;\n|^export ", re.MULTILINE)


class Host(StrEnum):
    """Where a page is shown."""

    EDITOR = "editor"
    """A webview, which asks the extension for more of the chat and to open files."""
    WEB = "web"
    """A browser, which asks `chattrail serve`."""
    FILE = "file"
    """An export, which holds everything and fetches nothing."""


class InlineAsset(NamedTuple):
    """A style sheet or script, with the hash by which the Content Security Policy allows it."""

    text: Markup
    source: str


@cache
def inline(*names: str) -> InlineAsset:
    """Join assets into one. Modules share a scope, so each must follow those that it imports.

    A hash, unlike a nonce, leaves an export the same each time it is written.
    """
    assets = files("chattrail._render") / "assets"
    text = _MODULE_SYNTAX.sub("", "\n".join((assets / name).read_text("utf-8") for name in names))
    digest = base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
    return InlineAsset(Markup(text), f"'sha256-{digest}'")


templates = Environment(
    loader=PackageLoader("chattrail._render"),
    autoescape=True,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=StrictUndefined,
)
templates.globals.update(inline=inline, wording=wording)
templates.filters.update(
    one_line=one_line, printable=printable, counted=counted, number="{:,}".format
)
