"""Show a run as it goes, until it ends."""

import os
import signal
import sys
from typing import NoReturn

import typer

from lakeway.cli.prompt import Prompt
from lakeway.cli.run_reports import print_run
from lakeway.cli.terminal import bar, say
from lakeway.runtime.active_run import ActiveRun
from lakeway.runtime.attempt import abandoned
from lakeway.runtime.records import now

_REDRAW_SECONDS = 0.1
_INTERRUPTED = 130


def follow(active: ActiveRun, output: str) -> NoReturn:
    run, was_interrupted = active.run, False
    if run.mode in ("debug", "live"):
        where = "in a sandbox" if run.mode == "debug" else "LIVE, on the real tables"
        say(f"Debug run {run.id} of {run.pipeline}, {where}")
    try:
        _on_signals(signal.default_int_handler)
        _watch(active)
    except KeyboardInterrupt:
        was_interrupted = True
    finally:
        _on_signals(signal.SIG_DFL)  # so that a second Ctrl-C ends the process at once
        active.cancel()
    run = active.finish()
    print_run(run, output)
    status = 0 if run.status == "succeeded" else _INTERRUPTED if was_interrupted else 1
    if abandoned:  # An ordinary exit would wait for their threads.
        sys.stdout.flush()
        os._exit(status)
    raise typer.Exit(status)


def _watch(active: ActiveRun) -> None:
    prompt = Prompt(active)
    while not active.has_ended:
        if pause := active.wait(_REDRAW_SECONDS):
            prompt.attend(pause)
        else:
            bar.show_work(_work_of(active))


def _work_of(active: ActiveRun) -> str:
    """The latest first, since those are the innermost."""
    running = [(name, each.started or now()) for name, each in reversed(active.running.items())]
    return ", ".join(
        f"{name} {(now() - started).total_seconds():.0f}s" for name, started in running
    )


def _on_signals(handler: "signal._HANDLER") -> None:
    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, handler)
