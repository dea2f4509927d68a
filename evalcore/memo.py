"""Results kept on the object they were computed from, so that they live exactly as long as it does."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, Generic, ParamSpec, Self, TypeVar, overload

P = ParamSpec("P")
T = TypeVar("T")


class _Slot(Generic[T]):
    """One result. Threads that want it at the same time wait for a single computation."""

    value: T

    def __init__(self) -> None:
        self._lock = threading.RLock()

    def fill(self, compute: Callable[[], T]) -> T:
        with self._lock:
            if "value" not in vars(self):
                self.value = compute()
            return self.value


_shelves_lock = threading.Lock()


def _slot(owner: object, name: str, key: Hashable, size: int) -> _Slot[Any]:
    with _shelves_lock:
        shelf: OrderedDict[Hashable, _Slot[Any]] = vars(owner).setdefault(f"_memo {name}", OrderedDict())
        slot = shelf[key] = shelf.pop(key) if key in shelf else _Slot()
        if len(shelf) > size:
            shelf.popitem(last=False)
        return slot


def remembered(size: int) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Keep a function's last `size` results on its first argument. The other arguments must be hashable."""

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        @wraps(function)
        def recall(*args: P.args, **kwargs: P.kwargs) -> T:
            slot = _slot(args[0], f"{function.__module__}.{function.__qualname__}", (args[1:], *kwargs.items()), size)
            return slot.fill(lambda: function(*args, **kwargs))

        return recall

    return decorate


class lazy(Generic[T]):
    """`cached_property` with a lock for each object: Python 3.11's makes all objects of a class take turns."""

    def __init__(self, function: Callable[[Any], T]) -> None:
        self._recall = remembered(1)(function)
        self._name = function.__name__
        self.__doc__ = function.__doc__

    @overload
    def __get__(self, owner: None, kind: type) -> Self: ...
    @overload
    def __get__(self, owner: object, kind: type) -> T: ...
    def __get__(self, owner: object, kind: type) -> "T | Self":
        if owner is None:
            return self
        value = vars(owner)[self._name] = self._recall(owner)
        return value
