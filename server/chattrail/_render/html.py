"""What all our pages share: templates, inlined styles and scripts, and their security policy."""

import base64
import hashlib
import re
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from chattrail._core.diffs import count_lines
from chattrail._core.text import counted, one_line, printable
from chattrail._render import wording

_MODULE_SYNTAX = re.compile(r"^import [^;]*;\n|^export ", re.MULTILINE)


class Inline(NamedTuple):
    """A style sheet or script, and the source expression by which a policy allows it alone."""

    text: Markup
    source: str


@cache
def inline(*names: str) -> Inline:
    """Assets joined into one. Modules share a scope, so each must follow those that it imports.

    A hash, unlike a nonce, leaves an export the same each time it is written.
    """
    assets = files("chattrail._render") / "assets"
    text = _MODULE_SYNTAX.sub("", "\n".join((assets / name).read_text("utf-8") for name in names))
    digest = base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
    return Inline(Markup(text), f"'sha256-{digest}'")


templates = Environment(
    loader=PackageLoader("chattrail._render"),
    autoescape=True,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=StrictUndefined,
)
templates.globals.update(inline=inline, wording=wording, count_lines=count_lines)
templates.filters.update(
    one_line=one_line, printable=printable, counted=counted, number="{:,}".format
)
