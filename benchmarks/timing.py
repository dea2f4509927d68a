"""The stopwatch that both sides use. It needs only the standard library, so that peers can import it."""

import gc
import time
from collections.abc import Callable, Iterator
from statistics import median
from typing import TypeVar

T = TypeVar("T")
PATIENCE_SECONDS = 60


def rounds(repeats: int) -> Iterator[int]:
    """Up to `repeats` rounds. None starts after a minute: work that slow varies little."""
    start = time.perf_counter()
    for done in range(repeats):
        if time.perf_counter() - start > PATIENCE_SECONDS:
            return
        yield done


def timed_once(work: Callable[[], T]) -> tuple[float, T]:
    gc.collect()
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def timed(work: Callable[[], T], repeats: int) -> tuple[float, T]:
    """The median seconds, and what the work returned."""
    runs = [timed_once(work) for _ in rounds(repeats)]
    return median(seconds for seconds, _ in runs), runs[-1][1]


def in_turns(repeats: int, *measures: Callable[[], float]) -> list[float]:
    """Each measure's median. They take turns, so that a busy spell on the machine slows them alike."""
    results = [[measure() for measure in measures] for _ in rounds(repeats)]
    return [median(values) for values in zip(*results, strict=True)]
