"""Columns that stay in their file until something needs all their rows."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from evalcore.tables.column import Column
from evalcore.util.arrays import Ints

_MOST_PICKED = 5_000


@dataclass(frozen=True)
class Unread:
    """`pick` fetches a few rows, where the format allows that."""

    type: pa.DataType
    size: int
    read: Callable[[], pa.ChunkedArray]
    pick: Callable[[Ints], pa.ChunkedArray] | None = None

    def __len__(self) -> int:
        return self.size


class UnreadColumn(Column):
    """Made with `Unread` for its cells."""

    _held: pa.ChunkedArray | Unread

    @property
    def cells(self) -> pa.ChunkedArray:
        if isinstance(self._held, Unread):
            object.__setattr__(self, "_held", self._held.read())
        return self._held

    @cells.setter
    def cells(self, held: pa.ChunkedArray | Unread) -> None:
        object.__setattr__(self, "_held", held)

    @property
    def type(self) -> pa.DataType:
        return self._held.type

    def __len__(self) -> int:
        return len(self._held)

    def pick(self, indices: Ints) -> Column:
        if isinstance(held := self._held, Unread) and held.pick and len(indices) <= _MOST_PICKED:
            return Column(self.name, self.header, held.pick(indices), self.spelling)
        return super().pick(indices)

    def text(self, row: int) -> str:
        return Column.text(self.pick(np.array([row])), 0)
