"""The memory that open tables may take. Each holds a claim on it for as long as it lives."""

import gc
import threading
import time
from dataclasses import dataclass
from typing import Protocol
from weakref import WeakKeyDictionary, WeakSet

import psutil
import pyarrow as pa

from evalcore import settings
from evalcore.errors import ServerError, TooLargeError
from evalcore.tables.table import Table
from evalcore.util import progress
from evalcore.util.messages import message
from evalcore.util.wording import file_size
from evalcore.workers.pool import LONGEST_WAIT_SECONDS

OWN_BYTES = 400 * settings.MB  # the server with nothing open
LARGE_BYTES = 750 * settings.MB  # what about two million rows need
_SMALLEST_BYTES = 4 * settings.MB
_BYTES_A_ROW = 320  # sorted scores, folds, bands and the like for two models, with the temporaries of one page
_SAVED_WAIT_SECONDS = 10
_COLLECT_SECONDS = 2  # a collection holds up every click
_BATCH_BYTES = 64 * settings.MB  # small tables are closed this many at a time, so that collections are rare


class Keeper(Protocol):
    """Keeps tables open that it could do without."""

    @property
    def size(self) -> int: ...

    def shrink(self, size: int) -> int:
        """Lets go of about so many bytes, and returns how many they were."""


@dataclass(eq=False)
class Claim:
    """Memory that is set aside for a table that is still being read."""

    size: int

    def pass_to(self, table: Table) -> None:
        ledger.transfer(self, table)


class Ledger:
    """The one account of who holds memory and who could give some up. An entry ends with its holder."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._claims: WeakKeyDictionary[Claim | Table, int] = WeakKeyDictionary()
        self._keepers: WeakSet[Keeper] = WeakSet()
        self._collected = 0.0

    @property
    def claimed(self) -> int:
        with self._lock:
            return sum(self._claims.values())

    def register(self, keeper: Keeper) -> None:
        with self._lock:
            self._keepers.add(keeper)

    def transfer(self, claim: Claim, table: Table) -> None:
        with self._lock:
            del self._claims[claim]
            self._claims[table] = claim.size

    def claim(self, size: int, patience: float) -> Claim | None:
        """None if there is still no room after so many seconds."""
        deadline = time.monotonic() + patience
        while (claim := self._grant(size)) is None:
            self._make_room(size)
            if (claim := self._grant(size)) is not None or time.monotonic() >= deadline:
                break
            progress.report(0, message("Waiting for memory that other files are using"))
            time.sleep(0.2)
        return claim

    def overdraw(self, size: int) -> Claim:
        with self._lock:
            return self._enter(size)

    def collect(self) -> None:
        with self._lock:
            self._collected = time.monotonic()
        gc.collect()  # results refer back to their rows, so only the collector frees them
        pa.default_memory_pool().release_unused()

    def _enter(self, size: int) -> Claim:
        claim = Claim(size)
        self._claims[claim] = size
        return claim

    def _lacking(self, size: int) -> int:
        """No more than is claimed, since no more could be freed."""
        claimed = sum(self._claims.values())
        return min(size + max(claimed - settings.CACHE_BYTES.value, excess()), claimed)

    def _grant(self, size: int) -> Claim | None:
        with self._lock:
            return self._enter(size) if self._lacking(size) <= 0 else None

    def _make_room(self, size: int) -> None:
        with self._lock:
            lacking, keepers = self._lacking(size), list(self._keepers)
            is_due = time.monotonic() > self._collected + _COLLECT_SECONDS
        freed = 0
        # Closing other people's files is of no use while what is lacking is held by a page that is still at work.
        if 0 < lacking <= sum(keeper.size for keeper in keepers):
            wanted = max(lacking, min(_BATCH_BYTES, settings.CACHE_BYTES.value // 8))
            for keeper in keepers:
                freed += keeper.shrink(wanted - freed)
        if freed or is_due:
            self.collect()


ledger = Ledger()


def needed(rows: int, cell_bytes: int) -> int:
    """What a table comes to once every page has been opened on it."""
    return _SMALLEST_BYTES + 2 * cell_bytes + _BYTES_A_ROW * rows


def needed_by(table: Table) -> int:
    return needed(len(table), sum(column.cells.nbytes for column in table))


def excess() -> int:
    """How far the process really is over its share, as the system counts it."""
    return int(psutil.Process().memory_info().rss) - OWN_BYTES - settings.CACHE_BYTES.value


def claim_for_new(size: int, beside: int = 0) -> Claim:
    """`beside` is what the same evaluation's other files hold, and will not give up for this one."""
    limit = settings.CACHE_BYTES
    if size + beside > limit.value:
        values = {"size": file_size(size), "limit": file_size(limit.value), "variable": limit.variable}
        if beside:
            problem = message(
                "The file would take about {size} of memory beside the {others} of this evaluation's other files, "
                "and this server has {limit} for all its files ({variable}). Keep fewer rows or columns.",
                others=file_size(beside),
                **values,
            )
        else:
            problem = message(
                "The file would take about {size} of memory, and this server has {limit} for all its files "
                "({variable}). Keep fewer rows or columns.",
                **values,
            )
        raise TooLargeError(problem)
    if (claim := ledger.claim(size, LONGEST_WAIT_SECONDS)) is None:
        raise ServerError(message("Other large files are taking up this server's memory. Try again in a few minutes."))
    return claim


def claim_for_saved(size: int) -> Claim:
    """What has been saved always opens, if need be beyond the limit."""
    return ledger.claim(size, _SAVED_WAIT_SECONDS) or ledger.overdraw(size)
