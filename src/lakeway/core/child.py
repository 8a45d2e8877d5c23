"""The process in which a user's function runs: python -m lakeway.core.child CALL_FILE REPLY_FILE.

The end of its standard input means that the run has died.
"""

import importlib
import inspect
import os
import sys
import threading
import traceback
from pathlib import Path
from typing import Any

from lakeway.core import values
from lakeway.core.processes import kill_group


def main() -> None:
    from_run = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    call = values.loads(Path(sys.argv[1]).read_text("ascii"))
    threading.Thread(target=_die_with_the_run, args=[from_run], daemon=True).start()
    sys.path.insert(0, os.getcwd())
    try:
        reply = values.dumps({"value": _result(call["module"], call["function"], call["args"])})
    except BaseException as error:
        traceback.print_exception(error.with_traceback(_users_part(error)))
        reply = values.dumps({"error": _described(error), "place": _place(error)})
    Path(sys.argv[2]).write_text(reply, "ascii")


def _result(module: str, function: str, args: dict[str, Any]) -> Any:
    value = getattr(importlib.import_module(module), function)(**args)
    if inspect.iscoroutine(value):
        import asyncio

        return asyncio.run(value)
    return list(value) if inspect.isgenerator(value) else value


def _die_with_the_run(pipe: int) -> None:
    os.read(pipe, 1)
    kill_group(os.getpid())


def _users_part(error: BaseException) -> Any:
    trace = error.__traceback__
    while trace and trace.tb_frame.f_code.co_filename == __file__:
        trace = trace.tb_next
    return trace


def _described(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def _place(error: BaseException) -> str:
    """The last line in one of the project's own files."""
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        path = Path(frame.filename)
        if path.is_relative_to(Path.cwd()) and "site-packages" not in path.parts:
            return f"{path.relative_to(Path.cwd()).as_posix()}:{frame.lineno}"
    return ""


if __name__ == "__main__":
    main()
