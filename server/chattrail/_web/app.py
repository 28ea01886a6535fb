"""The web viewer's routes. They only read, and Starlette runs each in a thread.

To add one, write its function in `create_app`, and list it in `routes`.
"""

import io
import json
import re
from collections.abc import Callable

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.types import ASGIApp

from chattrail._core.errors import ChattrailError, UnknownChatError, UsageError
from chattrail._history import History
from chattrail.types import Filter

_STATUSES: dict[type[Exception], int] = {UsageError: 400, UnknownChatError: 404}


def create_app(history: History, token: str, is_syncing: Callable[[], bool]) -> ASGIApp:
    """Return the viewer, with every route under `/token`."""

    def chats(request: Request) -> Response:
        query, limit = _text(request, "q"), _number(request, "limit")
        return HTMLResponse(history._front_page(_project(request), query, limit, is_syncing()))

    def chat(request: Request) -> Response:
        id, message, query = _text(request, "id"), _number(request, "message"), _text(request, "q")
        return HTMLResponse(history._transcript_page(id, (), message, query, "web"))

    def part(request: Request) -> Response:
        try:
            params = json.loads(_text(request, "params"))
        except (ValueError, RecursionError):
            raise UsageError("params must be JSON") from None
        return JSONResponse(history._transcript_part(_text(request, "id"), (), params, "web"))

    def export(request: Request) -> Response:
        summary, page = history.summary(_text(request, "id")), io.BytesIO()
        history.export(page, ids=[summary.id], format="html")
        # Named by the id alone, as the title may hold a secret.
        name = re.sub(r"[^A-Za-z0-9]", "", summary.id)[:8]
        disposition = f'attachment; filename="chat-{name}.html"'
        return HTMLResponse(page.getvalue(), headers={"Content-Disposition": disposition})

    def stats(request: Request) -> Response:
        return HTMLResponse(history._stats_page(_project(request), "web"))

    def failure(request: Request, error: Exception) -> Response:
        status = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 500)
        if request.url.path.endswith("/part"):
            return JSONResponse({"error": str(error)}, status)
        return HTMLResponse(history._error_page(str(error)), status)

    routes = [
        Route("/", chats),
        *(Route(f"/{view.__name__}", view) for view in (chat, part, export, stats)),
    ]
    return Starlette(
        routes=[Mount(f"/{token}", routes=routes)], exception_handlers={ChattrailError: failure}
    )


def _project(request: Request) -> Filter:
    return Filter(workspaces=_text(request, "project") or ())


def _text(request: Request, name: str) -> str:
    return request.query_params.get(name, "")


def _number(request: Request, name: str) -> int | None:
    text = _text(request, name)
    if text and not re.fullmatch("[0-9]{1,9}", text):
        raise UsageError(f"{name} must be a whole number")
    return int(text) if text else None
