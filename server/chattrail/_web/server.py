"""Running the viewer on this machine's loopback address."""

import asyncio
import logging
import os
import secrets
import socket
from collections.abc import Callable
from contextlib import suppress

import uvicorn

from chattrail._core.errors import ChattrailError, UsageError
from chattrail._history import History
from chattrail._web.app import create_app

log = logging.getLogger(__name__)

_LOOPBACK = "127.0.0.1"


def run(history: History, port: int = 0, *, announce: Callable[[str], object]) -> None:
    """Serve until interrupted. Port 0 is any free one. `announce` gets the address to open."""
    with _listen(port) as listener, suppress(KeyboardInterrupt):
        asyncio.run(_serve(history, listener, announce))


def _listen(port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise UsageError(f"A port is a number from 0 to 65535, not {port}")
    try:
        return socket.create_server((_LOOPBACK, port))
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise ChattrailError(f"Cannot listen on port {port}: {reason}. Try another") from error


async def _serve(
    history: History, listener: socket.socket, announce: Callable[[str], object]
) -> None:
    token = secrets.token_urlsafe(24)
    sync = history._background_sync(on_error=lambda reason: log.warning("%s", reason))
    app = create_app(history, token, is_syncing=lambda: not sync.complete)
    # An access log would hold the token and the words searched for.
    config = uvicorn.Config(
        app,
        access_log=False,
        log_config=None,
        log_level="warning",
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=2,
    )
    sync.start()
    try:
        await asyncio.to_thread(history._warm_up)
        announce(f"http://{_LOOPBACK}:{listener.getsockname()[1]}/{token}/")
        await uvicorn.Server(config).serve([listener])
    finally:
        await sync.stop()
