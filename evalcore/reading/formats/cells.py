"""What the reader of any format hands on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pyarrow as pa

from evalcore.errors import Notice
from evalcore.tables.unread import Unread


@dataclass(frozen=True)
class Cells:
    """What a format's reader found. Typed data comes from a program, so it has no rows to tidy away.

    `options` names the file options that this format has, besides those for numbers and dates.
    """

    headers: list[str]
    columns: list[pa.ChunkedArray | Unread]
    notices: list[Notice]
    decimal: str | None
    is_typed: bool = False
    options: tuple[str, ...] = ()
    roles: Mapping[str, str] = field(default_factory=dict)
    is_from_numpy: bool = False  # a matrix as NumPy prints it


def concatenated(parts: Sequence[pa.ChunkedArray]) -> pa.ChunkedArray:
    if all(pa.types.is_dictionary(part.type) for part in parts):  # together, they may need wider codes
        parts = [part.cast(pa.dictionary(pa.int32(), pa.string())) for part in parts]
    if len({part.type for part in parts}) > 1:
        parts = [part.cast(pa.large_string()) for part in parts]
    return pa.chunked_array([chunk for part in parts for chunk in part.chunks], parts[0].type)
