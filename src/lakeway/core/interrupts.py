"""Stop work from outside: by Ctrl-C, a cancel or a timeout.

Work that notices raises KeyboardInterrupt. It is not interrupted again while it tidies up.
"""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from contextvars import Context, ContextVar, copy_context
from queue import Empty, SimpleQueue
from typing import TypeVar

T = TypeVar("T")

_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_AGAIN_SECONDS = 0.2
LOOK_SECONDS = 0.1  # between two looks at what cannot be waited for


class Stop:
    """It takes no lock, so that a signal's handler can request it."""

    def __init__(self) -> None:
        self.is_requested = False
        self.was_noticed = False
        self._callbacks: dict[object, Callable[[], object]] = {}

    def request(self) -> None:
        self.is_requested = True
        for callback in list(self._callbacks.values()):
            callback()

    @contextmanager
    def calling(self, callback: Callable[[], object]) -> Iterator[None]:
        """On a request. The callback must be quick, and may be called twice."""
        self._callbacks[key := object()] = callback
        try:
            if self.is_requested:
                callback()
            yield
        finally:
            del self._callbacks[key]

    @contextmanager
    def governing(self) -> Iterator[None]:
        """Over the work in this block, and that of the threads that it starts."""
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)


_NEVER = Stop()
_current = ContextVar("stop", default=_NEVER)


def current() -> Stop:
    error = sys.exception()
    while error and not isinstance(error, KeyboardInterrupt):
        error = error.__context__
    return _NEVER if error else _current.get()


def check(interrupt: type[KeyboardInterrupt] = KeyboardInterrupt) -> None:
    if (stop := current()).is_requested:
        stop.was_noticed = True
        raise interrupt


def inherited() -> Context:
    """For another thread that is to do part of this one's work."""
    context = copy_context()
    context.run(_current.set, current())
    return context


@contextmanager
def catching() -> Iterator[None]:
    """Ctrl-C raises KeyboardInterrupt here, and in other threads that wait. A second one kills.

    The command line otherwise lets it end the process at once.
    """
    is_main = threading.current_thread() is threading.main_thread()
    usual = (signal.SIG_DFL, signal.default_int_handler)
    before = {each: signal.getsignal(each) for each in _SIGNALS if is_main}
    before = {each: handler for each, handler in before.items() if handler in usual}
    if not before or _current.get() is not _NEVER:
        yield
        return

    def restore() -> None:
        for each, handler in before.items():
            signal.signal(each, handler)

    def interrupt(*_: object) -> None:
        restore()
        stop.request()
        raise KeyboardInterrupt

    stop = Stop()
    for each in before:
        signal.signal(each, interrupt)
    try:
        with stop.governing():
            yield
    finally:
        restore()


def interruptible(call: Callable[[], T]) -> T:
    """On another thread, since Python sees no Ctrl-C while the main one is in a library's call."""
    with catching():
        running = start(call)
        try:
            return running.result()
        except KeyboardInterrupt:
            running.exception()  # Let it tidy up.
            raise


@contextmanager
def cancelling(cancel: Callable[[], object]) -> Iterator[None]:
    """Around calls that only `cancel`, from another thread, can cut short."""
    stop, lock, has_ended = current(), threading.Lock(), threading.Event()

    def insist() -> None:  # A cancel that comes just before its call is lost.
        while not has_ended.is_set():
            with lock, suppress(Exception):
                if not has_ended.is_set():
                    cancel()
            has_ended.wait(_AGAIN_SECONDS)

    check()
    try:
        with stop.calling(lambda: threading.Thread(target=insist, daemon=True).start()):
            yield
    except Exception:
        check()  # The error is only that of being cancelled.
        raise
    finally:
        with lock:
            has_ended.set()


def sleep(seconds: float) -> None:
    wait(Future[None](), seconds)
    check()


def start(call: Callable[[], T]) -> Future[T]:
    """On a thread of its own, which an exit does not wait for."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(call())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=inherited().run, args=[run], daemon=True).start()
    return future


def wait(future: Future[T], seconds: float | None = None) -> bool:
    """Until it is done, the time is up or a stop is requested. Says whether it is done."""
    woken: SimpleQueue[object] = SimpleQueue()
    future.add_done_callback(woken.put)
    with current().calling(lambda: woken.put(None)), suppress(Empty):
        woken.get(timeout=seconds and min(max(seconds, 0), threading.TIMEOUT_MAX))
    return future.done()


def result(future: Future[T], seconds: float | None = None) -> T:
    """An interrupt, or a TimeoutError, leaves its work running."""
    if not wait(future, seconds):
        check()
        raise TimeoutError
    return future.result()
