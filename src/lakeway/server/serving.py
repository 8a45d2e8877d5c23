"""Listen on loopback until Ctrl-C."""

import signal
import socket
import time
import webbrowser
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

import uvicorn

from lakeway.core import interrupts
from lakeway.core.errors import LakewayError
from lakeway.server.app import BUNDLE, guarded_app
from lakeway.server.shared import Studio
from lakeway.server.worker import warm_up

USUAL_PORT = 4470
_HEAD_START_SECONDS = 0.5  # for the page, whose first requests would wait for the cores


def serve(
    folder: Path,
    env: str | None,
    port: int | None,
    on_ready: Callable[[str], None],
    *,
    opens_browser: bool,
) -> None:
    """`on_ready` is given the address."""
    if not BUNDLE.is_dir():
        raise LakewayError("the studio has not been built", remedy="Install Lakeway with pip.")
    studio = Studio(folder, env)
    studio.project()  # A mistake in lakeway.yml is told at once.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with _listening(port) as listener, closing(studio.workers), suppress(KeyboardInterrupt):
        app = guarded_app(studio, listener.getsockname()[1])
        config = uvicorn.Config(
            app,
            log_level="error",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            timeout_graceful_shutdown=1,
        )
        on_ready(app.address)
        if opens_browser:
            interrupts.start(lambda: webbrowser.open(app.address_for_one_visit()))
        interrupts.start(lambda: _get_ready(studio))
        uvicorn.Server(config).run([listener])


def _get_ready(studio: Studio) -> None:
    time.sleep(_HEAD_START_SECONDS)
    warm_up()
    studio.workers.prepare()


def _listening(port: int | None) -> socket.socket:
    """By default on the usual port, or on any if that is taken."""
    try:
        listener = socket.create_server(("127.0.0.1", USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listening(0)
        cause = f"cannot listen on the port {port}: {error.strerror}"
        raise LakewayError(cause, remedy="Choose another with --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each reply waits 40 ms
    return listener
