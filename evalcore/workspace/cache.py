"""The datasets in memory: one copy of each, however many people look at it, within a fixed size."""

import gc
import threading
from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pyarrow as pa

from evalcore import settings
from evalcore.data.dataset import Dataset
from evalcore.data.table import Table
from evalcore.util.cache import cached_property

_GROWTH = 4  # sorted scores, bands and the like come to about three times the cells
_OVERHEAD_BYTES = 8 * 2**20

Key = tuple[str, tuple[str, ...], str]  # the evaluation's id, its files' ids, and its roles


@dataclass(frozen=True)
class Loaded:
    tables: Sequence[Table]
    dataset: Dataset


class _Entry:
    def __init__(self, load: Callable[[], Loaded]) -> None:
        self._load, self.size = load, 0

    @cached_property
    def loaded(self) -> Loaded:
        found = self._load()
        self.size = _OVERHEAD_BYTES + _GROWTH * sum(c.cells.nbytes for table in found.tables for c in table)
        return found


class Cache:
    def __init__(self) -> None:
        self._entries: OrderedDict[Key, _Entry] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Key, load: Callable[[], Loaded]) -> Loaded:
        with self._lock:
            entry = self._entries[key] = self._entries.pop(key) if key in self._entries else _Entry(load)
        loaded = entry.loaded
        with self._lock:
            excess = sum(other.size for other in self._entries.values()) - settings.CACHE_BYTES.value
            evicted = set()
            for other_key, other in self._entries.items():
                if excess > 0 and other_key != key:
                    evicted.add(other_key)
                    excess -= other.size
        if evicted:
            self.drop(evicted.__contains__)
        return loaded

    def drop(self, is_unwanted: Callable[[Key], bool]) -> None:
        with self._lock:
            unwanted = list(filter(is_unwanted, self._entries))
            for key in unwanted:
                del self._entries[key]
        if unwanted:
            gc.collect()  # results refer back to their rows, so only the collector frees them
            pa.default_memory_pool().release_unused()
