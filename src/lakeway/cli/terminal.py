"""Messages and the progress bar, on standard error."""

import logging
import shutil
import sys
import threading
import time

from lakeway.core.secrets import redact

_BAR_WIDTH = 30
_QUIET_SECONDS = 0.5  # A short load needs no bar.
# Users' text must not steer the terminal.
_VISIBLE = {code: f"\\x{code:02x}" for code in [*range(32), *range(127, 160)]} | {
    9: "\\t",
    10: "\\n",
    13: "\\r",
}

_screen = threading.RLock()


def printable(text: str) -> str:
    return text.translate(_VISIBLE)


def say(message: str) -> None:
    with _screen:
        bar.clear()
        print("\n".join(map(printable, message.split("\n"))), file=sys.stderr)


class ProgressBar:
    """One line, with the bytes that a load has read or the activities that are running."""

    def __init__(self) -> None:
        self._started = time.monotonic()
        self._is_shown = False
        self._work: str | None = None
        self._share, self._share_time = "", 0.0

    def __call__(self, done: int, total: int) -> None:
        if not total:
            return
        self._share = f"{done / total:4.0%}  {done >> 20:,} of {total >> 20:,} MB"
        self._share_time = time.monotonic()
        if self._work is None:
            self._show(f"[{'#' * (_BAR_WIDTH * done // total):.<{_BAR_WIDTH}}] {self._share}")

    def show_work(self, work: str) -> None:
        self._work = work
        is_reading = time.monotonic() - self._share_time < _QUIET_SECONDS
        self._show(work and printable(f"Running {work}{f'  {self._share}' * is_reading}"))

    def clear(self) -> None:
        if self._is_shown:
            self._draw("")

    def _show(self, line: str) -> None:
        if sys.stderr.isatty() and time.monotonic() - self._started > _QUIET_SECONDS:
            self._draw(line)

    def _draw(self, line: str) -> None:
        width = min(shutil.get_terminal_size().columns - 1, 119)
        with _screen:
            print(f"\r{line:{width}.{width}}\r", end="", file=sys.stderr, flush=True)
            self._is_shown = bool(line)


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(redact(record.getMessage()))


def show_messages() -> None:
    log = logging.getLogger("lakeway")
    log.setLevel(logging.INFO)
    log.handlers = [_Messages()]
    log.propagate = False


bar = ProgressBar()
