"""Columns that were left in their file. Nothing reads one unasked: its `cells` raise, and its `read` reads."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

import pyarrow as pa

from evalcore.tables.column import Column, Spelling
from evalcore.tables.table import Table


class UnreadError(Exception):
    """Something needs the cells of an unread column. This is no `InputError`, which guessing would pass over."""

    def __init__(self, column: str) -> None:
        super().__init__(f"The column {column!r} has not been read.")
        self.column = column


@dataclass(frozen=True)
class Unread:
    """What a file's metadata says about a column, and the function that reads its cells."""

    type: pa.DataType
    size: int
    read: Callable[[], pa.ChunkedArray]

    def __len__(self) -> int:
        return self.size


class UnreadColumn(Column):
    """A column of which only the name, the type and the length are known."""

    _unread: Unread

    def __init__(self, name: str, header: str, unread: Unread, spelling: Spelling) -> None:
        vars(self).update(name=name, header=header, spelling=spelling, _unread=unread)  # a Column is frozen

    def __repr__(self) -> str:
        return f"UnreadColumn({self.name!r})"

    def __len__(self) -> int:
        return len(self._unread)

    @property
    def type(self) -> pa.DataType:
        return self._unread.type

    @property
    def cells(self) -> pa.ChunkedArray:
        raise UnreadError(self.name)

    def read(self) -> Column:
        return Column(self.name, self.header, self._unread.read(), self.spelling)


def with_columns_read(table: Table, names: Collection[str]) -> Table:
    """Reads the named columns from the file. The others stay the same objects, and so keep their cached results."""
    columns = list(table.columns)
    for place, column in enumerate(columns):
        if isinstance(column, UnreadColumn) and column.name in names:
            columns[place] = column.read()
    return replace(table, columns=tuple(columns))
