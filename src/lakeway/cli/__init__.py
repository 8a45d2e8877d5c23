"""The command line: a thin shell over `Project`."""

import gc
import io
import os
import signal
import sys

from lakeway.core import hidden_pandas
from lakeway.core.errors import LakewayError


def main() -> None:
    _prepare_process()
    from lakeway.cli.commands import app
    from lakeway.cli.terminal import say

    try:
        app(prog_name="lakeway")
    except LakewayError as error:
        say(f"Error: {error}")
        sys.exit(error.exit_status)
    finally:
        gc.freeze()  # or Python takes every module apart on the way out, which takes a while


def _prepare_process() -> None:
    # Every write is safe to kill, and the engine's calls would not notice KeyboardInterrupt.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    hidden_pandas.hide()
    gc.set_threshold(100_000)  # Imports make many objects and no garbage.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
