"""Shut the engine's port, which has no authentication, once our own connection is open.

Only this module and `core.processes` have POSIX-only calls.
"""

import os
import socket
import stat
from collections.abc import Iterator
from contextlib import suppress

from lakeway.core.errors import LakewayError

SINGLE_USER = "LAKEWAY_SINGLE_USER"


def require_private_port() -> None:
    if os.name != "posix" and not os.environ.get(SINGLE_USER):
        raise LakewayError(
            "on this system the SQL engine's port stays open to other users of the machine",
            remedy=f"Use WSL, or set {SINGLE_USER}=1 if nobody else signs in here.",
        )


def shut_port(address: tuple[str, int]) -> bool:
    """Stop listening. False if a stranger connected first; that connection is then cut."""
    if os.name != "posix":
        return True
    for descriptor, each in _sockets():
        if each.getsockname() == address and _peer(each) is None:
            # The server still owns this descriptor, so it gets a socket that nothing can reach.
            with socket.socket(socket.AF_UNIX) as dead_end:
                dead_end.setblocking(False)
                os.dup2(dead_end.fileno(), descriptor, inheritable=False)
    ours = {each.getsockname() for _, each in _sockets() if _peer(each) == address}
    is_private = True
    for _, each in _sockets():
        if each.getsockname() == address and _peer(each) not in (None, *ours):
            is_private = False
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
    return is_private


def _sockets() -> Iterator[tuple[int, socket.socket]]:
    """Each of this process's IPv4 sockets, as its descriptor and a borrowed handle."""
    for descriptor in map(int, os.listdir("/dev/fd")):
        try:
            # To close a file's copy would drop this process's locks on it, such as SQLite's.
            if not stat.S_ISSOCK(os.fstat(descriptor).st_mode):
                continue
            copy = os.dup(descriptor)
        except OSError:
            continue
        try:
            handle = socket.socket(fileno=copy)
        except OSError:
            os.close(copy)
            continue
        with handle:
            if handle.family == socket.AF_INET:
                yield descriptor, handle


def _peer(handle: socket.socket) -> object:
    try:
        return handle.getpeername()
    except OSError:
        return None
