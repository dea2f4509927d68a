"""Long work on large files stands still for a moment whenever someone else's click is being answered."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_CLICK_SECONDS = 0.3  # a page that takes longer is no longer waited for
_FREE_SECONDS = 0.1  # after so long a pause, the work goes on for this long whoever clicks

_clicks: dict[int, float] = {}  # when each began, by its thread
_changed = threading.Condition()
_gives_way = ContextVar("gives_way", default=False)
_free_until = 0.0


@contextmanager
def answering_a_click() -> Iterator[None]:
    _gives_way.set(False)  # a thread may draw several pages in a row
    _clicks[threading.get_ident()] = time.monotonic()
    try:
        yield
    finally:
        _end_click()


def _end_click() -> None:
    with _changed:
        _clicks.pop(threading.get_ident(), None)
        _changed.notify_all()


def give_way() -> None:
    """From now on, the work in this context pauses at each `checkpoint`."""
    _gives_way.set(True)
    _end_click()


def is_click_waiting() -> bool:
    now = time.monotonic()
    return now > _free_until and any(start > now - _CLICK_SECONDS for start in list(_clicks.values()))


def wait_for_clicks() -> None:
    global _free_until
    with _changed:
        if not _changed.wait_for(lambda: not is_click_waiting(), _CLICK_SECONDS):
            _free_until = time.monotonic() + _FREE_SECONDS


def checkpoint() -> None:
    if _clicks and _gives_way.get():
        wait_for_clicks()
