"""Attached images, carried inside the page."""

import base64
import re

from chattrail._core import paths
from chattrail._core.model import Image

_MOST_BYTES = 8 * 1024 * 1024
# By content, so that a chat cannot have any other file of the user's copied into an export.
_SIGNATURE = re.compile(
    rb"(?P<png>\x89PNG\r\n)|(?P<jpeg>\xff\xd8\xff)|(?P<gif>GIF8[79]a)|(?P<webp>RIFF....WEBP)",
    re.DOTALL,
)


def data_uri(image: Image) -> str | None:
    """None when the file is gone, is on another machine, or is no picture."""
    location = paths.parse(image.path) if image.path else None
    if location is None or location.local is None or location.path.startswith("//"):
        return None
    try:
        if not location.local.is_file() or location.local.stat().st_size > _MOST_BYTES:
            return None
        data = location.local.read_bytes()
    except OSError:
        return None
    kind = _SIGNATURE.match(data)
    return kind and f"data:image/{kind.lastgroup};base64,{base64.b64encode(data).decode()}"
