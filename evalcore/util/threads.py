"""Work on large arrays side by side. NumPy and Arrow let go of the interpreter while they compute."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

from evalcore.util import progress

S = TypeVar("S")
T = TypeVar("T")

_FEWEST_ROWS = 200_000
_THREADS = min(os.cpu_count() or 1, 4)  # each holds a few temporary columns


def each_of(work: Callable[[S], T], items: Iterable[S], rows: int) -> Iterator[T]:
    """`map`, on several cores if each piece of work goes over enough `rows` to pay for a thread."""
    if rows < _FEWEST_ROWS:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(_THREADS) as pool:
        context = copy_context()
        yield from pool.map(lambda item: context.copy().run(_quietly, work, item), items)


def _quietly(work: Callable[[S], T], item: S) -> T:
    """A page can be told of progress only from its own thread."""
    with progress.muted():
        return work(item)
