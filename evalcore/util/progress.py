"""Lets slow work say how far it is, without knowing who listens. A listener stops the work by raising an error."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

Listener = Callable[[float, str], None]
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)
_check: ContextVar[Callable[[], None] | None] = ContextVar("check", default=None)


class OutOfTimeError(Exception):
    """This is no `InputError`, which guessing would pass over."""


def report(share: float, step: str) -> None:
    if (listener := _listener.get()) is not None:
        listener(share, step)


def checkpoint() -> None:
    """A place at which `stoppable` work may stop."""
    if (check := _check.get()) is not None:
        check()


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def muted() -> AbstractContextManager[None]:
    return listening(lambda share, step: None)


@contextmanager
def stoppable(step: str, share: float, seconds: float) -> Iterator[None]:
    """Surrounds work that only computes, and so can stop at any checkpoint: for its listener, or at the time limit.

    With no listener, as on the command line, there is no limit.
    """
    listener = _listener.get()
    if listener is None or _check.get() is not None:
        yield
        return
    thread, last = threading.get_ident(), (share, step)
    deadline = time.thread_time() + seconds  # a clock that stands still while the work waits for its turn

    def remember(share: float, step: str) -> None:
        nonlocal last
        last = share, step
        listener(share, step)

    def check() -> None:
        if threading.get_ident() == thread:
            if time.thread_time() > deadline:
                raise OutOfTimeError
            listener(*last)

    token = _check.set(check)
    try:
        with listening(remember):
            yield
    finally:
        _check.reset(token)
