"""Results kept on the object that they were computed from, so that they live exactly as long as it does."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, Generic, ParamSpec, TypeVar

from evalcore.util import progress

P = ParamSpec("P")
T = TypeVar("T")

_RECENT = 4  # results can be as large as the rows, so only enough are kept to go back a step or two
_lock = threading.Lock()  # guards the tables of entries, and is never held during a computation


class _Entry(Generic[T]):
    """One result, and the lock with which threads that want it wait for a single computation."""

    __slots__ = ("is_done", "lock", "result")
    result: T

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.is_done = False


def _entry(owner: object, function: Callable[..., T], key: Hashable, most: int | None) -> _Entry[T]:
    """Makes the entry if it is new, and drops the one used longest ago if there are over `most`."""
    with _lock:
        caches = vars(owner).setdefault("_caches", {})
        entries: OrderedDict[Hashable, _Entry[T]] = caches.setdefault(function, OrderedDict())
        entry = entries.setdefault(key, _Entry())
        entries.move_to_end(key)
        if most is not None and len(entries) > most:
            entries.popitem(last=False)
        return entry


def _cached(function: Callable[P, T], most: int | None) -> Callable[P, T]:
    @wraps(function)
    def look_up(*args: P.args, **kwargs: P.kwargs) -> T:
        owner, key = args[0], args[1:]
        entry: _Entry[T] | None = vars(owner).get("_caches", {}).get(function, {}).get(key)
        if entry is None or most is not None:
            entry = _entry(owner, function, key, most)
        if not entry.is_done:  # most calls find it done, and take no lock
            progress.checkpoint()  # all slow work passes here often
            with entry.lock:
                if not entry.is_done:
                    entry.result = function(*args, **kwargs)
                    entry.is_done = True
        return entry.result

    return look_up


def cached(function: Callable[P, T]) -> Callable[P, T]:
    """Keeps each result on the first argument, under the other positional ones. Keywords must not change the result."""
    return _cached(function, None)


def cached_recently(function: Callable[P, T]) -> Callable[P, T]:
    """`cached` for arguments that a user can vary without end, such as thresholds. It keeps the last few results."""
    return _cached(function, _RECENT)


class cached_property(Generic[T]):
    """As in functools, but with a lock for each object: Python 3.11's makes all objects of a class take turns."""

    def __init__(self, function: Callable[[Any], T]) -> None:
        self._compute, self.__doc__ = cached(function), function.__doc__

    def __get__(self, owner: object, kind: type) -> T:
        if owner is None:
            return self  # type: ignore[return-value]
        return self._compute(owner)
