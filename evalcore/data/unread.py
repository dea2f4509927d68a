"""Columns of numbers that stay in their file until something needs them."""

from collections.abc import Callable
from dataclasses import dataclass

import pyarrow as pa

from evalcore.data.column import Column


@dataclass(frozen=True)
class Unread:
    size: int
    read: Callable[[], pa.ChunkedArray]

    def __len__(self) -> int:
        return self.size


class UnreadColumn(Column):
    """Made with `Unread` for its cells, which it reads once it is asked for more than their count and kind."""

    _held: pa.ChunkedArray | Unread

    @property
    def cells(self) -> pa.ChunkedArray:
        if isinstance(self._held, Unread):
            object.__setattr__(self, "_held", self._held.read())
        return self._held

    @cells.setter
    def cells(self, held: pa.ChunkedArray | Unread) -> None:
        object.__setattr__(self, "_held", held)

    def __len__(self) -> int:
        return len(self._held)

    @property
    def is_typed_number(self) -> bool:
        return isinstance(self._held, Unread) or super().is_typed_number
