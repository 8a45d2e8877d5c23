"""Messages and the progress bar, on standard error."""

import logging
import shutil
import sys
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


def printable(text: str) -> str:
    return text.translate(_VISIBLE)


def say(message: str) -> None:
    bar.clear()
    print("\n".join(map(printable, message.split("\n"))), file=sys.stderr)


class ProgressBar:
    def __init__(self) -> None:
        self._started = time.monotonic()
        self._is_shown = False

    def __call__(self, done: int, total: int) -> None:
        if sys.stderr.isatty() and total and time.monotonic() - self._started > _QUIET_SECONDS:
            filled = "#" * (_BAR_WIDTH * done // total)
            amount = f"{done >> 20:,} of {total >> 20:,} MB"
            self._draw(f"[{filled:.<{_BAR_WIDTH}}] {done / total:4.0%}  {amount}")

    def clear(self) -> None:
        if self._is_shown:
            self._draw("")

    def _draw(self, line: str) -> None:
        width = min(shutil.get_terminal_size().columns - 1, 79)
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
