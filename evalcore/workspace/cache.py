"""The datasets in memory: one copy of each, however many people look at it, within a fixed size."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from weakref import WeakValueDictionary

from evalcore import settings
from evalcore.dataset import Dataset
from evalcore.tables.table import Table
from evalcore.workspace import memory

_IDLE_SECONDS = 900  # after this long without a click, the visitor has probably left
_TRIM_SECONDS = 1  # between two tries to make room, since each collects garbage

Key = tuple[str, tuple[str, ...], str]  # the evaluation's id, its files' ids, and its roles


@dataclass(frozen=True)
class Loaded:
    tables: Sequence[Table]
    dataset: Dataset


class _Entry:
    def __init__(self) -> None:
        self.loaded: Loaded | None = None
        self.size, self.used, self.lock = 0, time.monotonic(), threading.Lock()


def _without_results(loaded: Loaded) -> Loaded:
    """Results are kept on a model's rows, so new objects round the same arrays have none."""
    models = {name: replace(rows) for name, rows in loaded.dataset.models.items()}
    return replace(loaded, dataset=replace(loaded.dataset, models=models))


class Cache:
    def __init__(self) -> None:
        self._entries: OrderedDict[Key, _Entry] = OrderedDict()
        # An entry that had to make way lives on while a page is drawn from it, and must not be loaded twice.
        self._in_use: WeakValueDictionary[Key, Loaded] = WeakValueDictionary()
        self._lock, self._trimmed = threading.Lock(), 0.0
        memory.ledger.register(self)

    def get(self, key: Key, load: Callable[[], Loaded]) -> Loaded:
        with self._lock:
            entry = self._entries.setdefault(key, _Entry())
            self._entries.move_to_end(key)
            entry.used = time.monotonic()
        with entry.lock:  # viewers who come together wait for one load
            if entry.loaded is None:
                entry.loaded = self._in_use.get(key) or load()
                entry.size = sum(map(memory.needed_by, entry.loaded.tables))
            self._make_room(key, entry)
            self._in_use[key] = vars(entry.loaded.dataset)["_loaded"] = entry.loaded
            return entry.loaded

    def _make_room(self, key: Key, entry: _Entry) -> None:
        """For the temporaries of one click. The other entries make way first, and then a large entry's own results."""

        def lacking() -> int:
            return memory.excess() + entry.size // 2

        if lacking() <= 0 or time.monotonic() < self._trimmed + _TRIM_SECONDS:
            return
        self._trimmed = time.monotonic()
        self.shrink(lacking(), but=key)
        memory.ledger.collect()
        if entry.loaded and lacking() > 0 and memory.LARGE_BYTES < entry.size <= settings.CACHE_BYTES.value:
            entry.loaded = _without_results(entry.loaded)
            memory.ledger.collect()

    @property
    def size(self) -> int:
        with self._lock:
            return sum(entry.size for entry in self._entries.values())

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
        """Unlike an entry that only makes way, a dropped one is not taken back from a page that still holds it."""
        with self._lock:
            unwanted = list(filter(is_unwanted, self._entries))
            for key in unwanted:
                del self._entries[key]
                self._in_use.pop(key, None)
        if unwanted:
            memory.ledger.collect()
