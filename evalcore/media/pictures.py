"""The rows' pictures. Thumbnails and measurements are made once, when first needed."""

import os
import sqlite3
import zlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TypeVar

import numpy as np
import pyarrow as pa

from evalcore.errors import ServerError
from evalcore.media.album import Album
from evalcore.tables.column import Column, Spelling
from evalcore.tables.table import MEASURES
from evalcore.util import progress
from evalcore.util.arrays import Floats, Ints, blocks, spaced
from evalcore.util.cache import cached, cached_property
from evalcore.util.wording import counted

THUMBNAIL, LARGE = 224, 1_100  # pixels
_BATCH = 256  # pictures whose measures are stored together
_FOR_LEVELS = 48  # pictures from which the range of an album of deep ones is taken
_EDITION = 2  # in the keys on a shelf, so that what another way of decoding made is not used
_AT_ONCE = 8  # pictures in one thread's memory

T = TypeVar("T")


class Shelf:
    """Bytes by key, in memory or in a SQLite file. It never creates that file, which goes with its evaluation."""

    def __init__(self, path: Path | None = None) -> None:
        self._path, self._memory = path, dict[str, bytes]()

    def _run(self, statement: str, *values: object) -> list[tuple[str, bytes]]:
        assert self._path is not None
        with (
            suppress(sqlite3.Error),
            closing(sqlite3.connect(f"{self._path.absolute().as_uri()}?mode=rw", uri=True)) as db,
            db,
        ):
            db.execute("PRAGMA synchronous = OFF")  # all of it can be made again
            db.execute("CREATE TABLE IF NOT EXISTS kept (key TEXT PRIMARY KEY, value BLOB)")
            return db.execute(statement, values).fetchall()
        return []

    def get_or_make(self, keys: Sequence[str], make: Callable[[list[int]], list[bytes]]) -> list[bytes]:
        """`make` gives those that are lacking, from their places among the keys."""
        if self._path is None:
            stored = self._memory
        else:
            marks = ",".join("?" * len(keys))
            stored = dict(self._run(f"SELECT * FROM kept WHERE key IN ({marks})", *keys))
        lacking = {key: place for place, key in enumerate(keys) if key not in stored}
        if lacking:
            new = dict(zip(lacking, make(list(lacking.values())), strict=True))
            if self._path is not None:
                pairs = ",".join(["(?, ?)"] * len(new))
                self._run(f"INSERT OR REPLACE INTO kept VALUES {pairs}", *chain.from_iterable(new.items()))
            stored |= new
        return [stored[key] for key in keys]


class Pictures:
    """`numbers` gives each row's picture in the album, or −1. `key` tells this album from others on its shelf."""

    def __init__(self, album: Album, numbers: Ints, key: str = "") -> None:
        self.album, self.numbers, self.key, self.shelf = album, numbers, key, Shelf()
        self._is_isolated = False

    def keep_on(self, shelf: Shelf) -> None:
        """From now on these are a server's pictures, and are decoded in a worker process."""
        self.shelf, self._is_isolated = shelf, True

    def _decoded(self, decode: Callable[[bytes], T], numbers: Sequence[int]) -> list[T]:
        contents = list(map(self._read, numbers))
        if not self._is_isolated:
            return list(map(decode, contents))
        from evalcore.media.imaging import in_worker

        return in_worker(decode, contents)

    def thumbnails(self, places: Ints) -> list[str]:
        """Data URIs for these rows of the table, empty where there is no picture that can be read."""
        from evalcore.media import imaging  # Pillow is slow to import

        numbers = self.numbers[places].tolist()
        try:
            made = self.shelf.get_or_make(
                [f"{self._prefix}/{number}" for number in numbers],
                lambda lacking: self._in_parts(self._scaler(THUMBNAIL), [numbers[place] for place in lacking]),
            )
        except ServerError:  # the rows are worth showing without them, and the next page tries again
            return [""] * len(numbers)
        return list(map(imaging.data_uri, made))

    def large(self, place: int) -> str:
        from evalcore.media import imaging

        try:
            (picture,) = self._decoded(self._scaler(LARGE), [int(self.numbers[place])])
        except ServerError:
            return ""
        return imaging.data_uri(picture)

    @property
    def _prefix(self) -> str:
        return f"{self.key}/{_EDITION}"

    def _scaler(self, side: int) -> Callable[[bytes], bytes]:
        from evalcore.media import imaging

        return partial(imaging.scaled, side=side, levels=self._levels)

    @cached_property
    def _levels(self) -> tuple[float, float]:
        """One black and one white for all deep pictures, so that a dark one stays dark."""
        from evalcore.media import imaging

        def find(_: list[int]) -> list[bytes]:
            sample = spaced(len(self.album.names), _FOR_LEVELS).tolist()
            lows, highs = np.transpose(
                list(filter(None, self._in_parts(imaging.levels_of, sample))) or [imaging.FULL_RANGE]
            )
            return [np.array([min(lows.min(), 0), highs.max()], float).tobytes()]

        black, white = np.frombuffer(self.shelf.get_or_make([f"{self._prefix}/levels"], find)[0]).tolist()
        return black, white

    def _read(self, number: int) -> bytes:
        return b"" if number < 0 else self.album.read(number)

    @cached_property
    def _measures(self) -> Floats:
        """In batches that are kept, so that work which is interrupted goes on where it stopped."""
        measures = np.full((len(self.album.names) + 1, len(MEASURES)), np.nan)
        used = np.unique(self.numbers[self.numbers >= 0])
        for part in blocks(len(used), _BATCH):
            progress.report(
                part.start / len(used), counted("Measuring {count} picture", "Measuring {count} pictures", len(used))
            )
            key = f"{self._prefix}/measures {zlib.crc32(used[part].tobytes())} {part.start}"
            (values,) = self.shelf.get_or_make([key], partial(self._measure, used[part]))
            measures[used[part]] = np.frombuffer(values).reshape(-1, len(MEASURES))
        return measures

    def _measure(self, numbers: Ints, _: list[int]) -> list[bytes]:
        from evalcore.media import imaging

        return [np.array(self._in_parts(partial(imaging.measured, levels=self._levels), numbers.tolist())).tobytes()]

    def _in_parts(self, decode: Callable[[bytes], T], numbers: list[int]) -> list[T]:
        with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
            parts = [numbers[part] for part in blocks(len(numbers), _AT_ONCE)]
            return list(chain(*pool.map(partial(self._decoded, decode), parts)))

    @cached
    def measure(self, name: str) -> Column:
        values = self._measures[self.numbers, list(MEASURES).index(name)].round(2)
        return Column(name, name, pa.chunked_array([pa.array(values, from_pandas=True)]), Spelling())
