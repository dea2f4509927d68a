"""The clicks that are being answered, so that receiving and parsing other people's uploads can wait for them."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_CLICK_SECONDS = 0.3  # a page that takes longer is no longer waited for
_FREE_SECONDS = 0.1  # after so long a pause, the uploads go on for this long whoever clicks
_HANDOVER_SECONDS = 1e-4  # long enough for a waiting thread to wake

_clicks: dict[int, float] = {}  # when each began, by its thread
_changed = threading.Condition()
_free_until = 0.0


@contextmanager
def answering_a_click() -> Iterator[None]:
    _clicks[threading.get_ident()] = time.monotonic()
    try:
        yield
    finally:
        with _changed:
            _clicks.pop(threading.get_ident(), None)
            _changed.notify_all()


def is_click_waiting() -> bool:
    now = time.monotonic()
    return now > _free_until and any(start > now - _CLICK_SECONDS for start in list(_clicks.values()))


def share_the_interpreter() -> None:
    """For each turn of a long Python loop, during which a page would wait 5 ms after every call to NumPy or Arrow."""
    if any(thread != threading.get_ident() for thread in list(_clicks)):
        time.sleep(_HANDOVER_SECONDS)


def wait_for_clicks() -> None:
    """Never call this while holding a lock that a page may need."""
    global _free_until
    with _changed:
        if not _changed.wait_for(lambda: not is_click_waiting(), _CLICK_SECONDS):
            _free_until = time.monotonic() + _FREE_SECONDS
