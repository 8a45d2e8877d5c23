"""Signals for processes and threads. Windows has neither groups nor signals for one thread."""

import ctypes
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress


def kill_group(leader: int) -> None:
    """A process that began a session of its own, and all that it has started."""
    with suppress(ProcessLookupError, PermissionError):
        if os.name == "posix":
            os.killpg(leader, signal.SIGKILL)
        else:
            os.kill(leader, signal.SIGTERM)


def interrupt_main_thread() -> None:
    """As Ctrl-C would, even where it waits for input."""
    if os.name == "posix":
        signal.pthread_kill(int(threading.main_thread().ident or 0), signal.SIGINT)
    else:
        signal.raise_signal(signal.SIGINT)


@contextmanager
def keeping_ctrl_c() -> Iterator[None]:
    """Around native code that takes the signal for itself. Unlike `signal`, on any thread."""
    get, put = ctypes.pythonapi["PyOS_getsig"], ctypes.pythonapi["PyOS_setsig"]
    get.restype = ctypes.c_void_p
    handler = ctypes.c_void_p(get(signal.SIGINT))
    try:
        yield
    finally:
        put(signal.SIGINT, handler)


def memory() -> int:
    """Of this machine, in bytes."""
    if os.name != "posix":
        return 8 << 30
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
