"""Results kept on the object that they were computed from, so that they live exactly as long as it does."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, Generic, ParamSpec, TypeVar, cast

from evalcore.util.priority import checkpoint

P = ParamSpec("P")
T = TypeVar("T")

_RECENT = 4
_lock = threading.Lock()


def _cached(function: Callable[P, T], most: int | None) -> Callable[P, T]:
    @wraps(function)
    def look_up(*args: P.args, **kwargs: P.kwargs) -> T:
        if most is None and (entry := vars(args[0]).get("_caches", {}).get(function, {}).get(args[1:])) and entry[1]:
            return cast("T", entry[1][0])  # most calls end here, with no lock
        with _lock:
            caches = vars(args[0]).setdefault("_caches", {})
            entries: OrderedDict[Hashable, tuple[threading.RLock, list[T]]] = caches.setdefault(function, OrderedDict())
            lock, result = entries.setdefault(args[1:], (threading.RLock(), []))
            entries.move_to_end(args[1:])
            if most is not None and len(entries) > most:
                entries.popitem(last=False)
        with lock:  # threads that want the same result wait for one computation
            if not result:
                checkpoint()
                result.append(function(*args, **kwargs))
        return result[0]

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
