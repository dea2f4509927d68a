"""The datasets in memory: one copy of each, however many people look at it, within a fixed size."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from evalcore.data.dataset import Dataset
from evalcore.data.table import Table
from evalcore.util.cache import cached_property
from evalcore.workspace import memory

_IDLE_SECONDS = 900

Key = tuple[str, tuple[str, ...], str]  # the evaluation's id, its files' ids, and its roles


@dataclass(frozen=True)
class Loaded:
    tables: Sequence[Table]
    dataset: Dataset


class _Entry:
    def __init__(self, load: Callable[[], Loaded]) -> None:
        self._load, self.size, self.used = load, 0, time.monotonic()

    @cached_property
    def loaded(self) -> Loaded:
        found = self._load()
        self.size = sum(map(memory.needed_by, found.tables))
        return found


class Cache:
    def __init__(self) -> None:
        self._entries: OrderedDict[Key, _Entry] = OrderedDict()
        self._lock = threading.Lock()
        memory.caches.add(self)

    def get(self, key: Key, load: Callable[[], Loaded]) -> Loaded:
        with self._lock:
            entry = self._entries[key] = self._entries.pop(key) if key in self._entries else _Entry(load)
            entry.used = time.monotonic()
        loaded = entry.loaded
        if self.shrink(memory.excess(), but=key):
            memory.collect()
        return loaded

    def shrink(self, size: int, but: Key | None = None) -> int:
        """Lets go of the entries that were used longest ago, until they come to `size`. Returns what they came to."""
        freed = 0
        with self._lock:
            for key, entry in list(self._entries.items()):
                if freed < size and entry.size and key != but:
                    freed += self._entries.pop(key).size
        return freed

    def drop_idle(self) -> None:
        self.drop(lambda key: self._entries[key].used < time.monotonic() - _IDLE_SECONDS)

    def drop(self, is_unwanted: Callable[[Key], bool]) -> None:
        with self._lock:
            unwanted = list(filter(is_unwanted, self._entries))
            for key in unwanted:
                del self._entries[key]
        if unwanted:
            memory.collect()
