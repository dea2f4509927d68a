"""The memory that open tables may take. Each holds a claim on it for as long as it lives."""

import gc
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from weakref import WeakSet

import psutil
import pyarrow as pa

from evalcore import settings
from evalcore.data.table import Table
from evalcore.errors import TooLargeError
from evalcore.util import priority, progress
from evalcore.util.wording import file_size
from evalcore.workers.pool import LONGEST_WAIT_SECONDS

OWN_BYTES = 400 * settings.MB  # the server with nothing open
LARGE_BYTES = 750 * settings.MB  # what about two million rows need
_SMALLEST_BYTES = 4 * settings.MB
_BYTES_A_ROW = 320  # sorted scores, folds, bands and the like for two models, with the temporaries of one page
_SAVED_WAIT_SECONDS = 10
_COLLECT_SECONDS = 2  # a collection holds up every click


@dataclass(eq=False)
class Claim:
    size: int

    def pass_to(self, table: Table) -> None:
        vars(table)["_claim"] = self


_claims: WeakSet[Claim] = WeakSet()
_lock, _collected = threading.Lock(), 0.0
caches: WeakSet[Any] = WeakSet()  # each has a `size` that it could give up, and can be asked to `shrink`


def needed(rows: int, cell_bytes: int) -> int:
    """What a table comes to once every page has been opened on it."""
    return _SMALLEST_BYTES + 2 * cell_bytes + _BYTES_A_ROW * rows


def needed_by(table: Table) -> int:
    return needed(len(table), sum(column.cells.nbytes for column in table))


def excess() -> int:
    """How far the process really is over its share, as the system counts it."""
    return int(psutil.Process().memory_info().rss) - OWN_BYTES - settings.CACHE_BYTES.value


def collect() -> None:
    global _collected
    _collected = time.monotonic()
    priority.checkpoint()
    gc.collect()  # results refer back to their rows, so only the collector frees them
    pa.default_memory_pool().release_unused()


def claim_for_new(size: int, beside: int = 0) -> Claim:
    """`beside` is what the same evaluation's other files hold, and will not give up for this one."""
    limit = settings.CACHE_BYTES
    if size + beside > limit.value:
        others = f" beside the {file_size(beside)} of this evaluation's other files" * bool(beside)
        raise TooLargeError(
            f"The file would take about {file_size(size)} of memory{others}, and this server has "
            f"{file_size(limit.value)} for "
            f"all its files ({limit.variable}). Keep fewer rows or columns."
        )

    def give_up() -> None:
        raise TooLargeError("Other large files are taking up this server's memory. Try again in a few minutes.")

    return _claim(size, LONGEST_WAIT_SECONDS, give_up)


def claim_for_saved(size: int) -> Claim:
    """What has been saved always opens, if need be beyond the limit."""
    return _claim(size, _SAVED_WAIT_SECONDS, lambda: None)


def _claim(size: int, patience: float, give_up: Callable[[], None]) -> Claim:
    start, tries = time.monotonic(), 0
    while True:
        with _lock:
            claimed = sum(claim.size for claim in _claims)
            lacking = size + max(claimed - settings.CACHE_BYTES.value, excess())
            is_late = time.monotonic() - start > patience
            if is_late:
                give_up()
            if lacking <= 0 or not claimed or is_late:
                _claims.add(found := Claim(size))
                return found
        # Closing other people's files is of no use while what is lacking is held by a page that is still at work.
        freed, is_enough = 0, sum(cache.size for cache in list(caches)) >= min(lacking, claimed)
        for cache in list(caches) if is_enough else ():
            freed += cache.shrink(lacking - freed)
        if freed or time.monotonic() > _collected + _COLLECT_SECONDS:
            collect()
        if tries:
            progress.report(0, "Waiting for memory that other files are using")
            time.sleep(0.2)
        tries += 1
