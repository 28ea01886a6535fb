"""Who may see the viewer: whoever has its token, and names this machine as the host."""

import re
import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Any port, so that a forwarded one works. Another name would be a site that points itself at us.
_OWN_HOST = re.compile(r"(?:127\.0\.0\.1|localhost|\[::1\])(?::[0-9]+)?", re.IGNORECASE)
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def guarded(app: ASGIApp, token: str) -> ASGIApp:
    """The token leads the path. A cookie would also be sent to this machine's other ports."""

    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        given = scope["path"].removeprefix("/").partition("/")[0]
        is_own_host = _OWN_HOST.fullmatch(Headers(scope=scope).get("host", ""))
        is_allowed = is_own_host and secrets.compare_digest(given.encode(), token.encode())
        refusal = PlainTextResponse("Open the address that `chattrail serve` printed.\n", 403)
        await (app if is_allowed else refusal)(scope, receive, send_with_headers)

    return guard
