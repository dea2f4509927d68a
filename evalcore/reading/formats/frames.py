"""Typed data: data frames, Arrow tables and arrays."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from evalcore.errors import AmbiguousError, InputError
from evalcore.reading.formats.cells import Cells
from evalcore.reading.formats.nested import ARROW_ERRORS, as_texts, flattened
from evalcore.reading.formats.source import check_nested, check_width
from evalcore.tables.table import INDEX, ROLES_ATTRIBUTE
from evalcore.tables.unread import Unread
from evalcore.util.messages import message
from evalcore.util.wording import amount, counted, quoted


def from_frame(frame: Any) -> Cells:
    """A pandas, Polars or Arrow table, or a mapping from names to arrays."""
    import pandas as pd

    items: list[tuple[object, object]]
    if isinstance(frame, pd.Series):
        frame = frame.to_frame()
    if isinstance(frame, pd.DataFrame):
        levels = enumerate(frame.index.names)
        named = [(name, frame.index.get_level_values(level)) for level, name in levels if name is not None]
        if not named and not frame.index.equals(pd.RangeIndex(len(frame))) and frame.index.nlevels == 1:
            named = [(INDEX, frame.index)]
        items = [*named, *frame.items()]
    elif isinstance(frame, Mapping):
        items = _on_one_index(list(frame.items()))
    elif hasattr(frame, "__arrow_c_stream__"):
        return from_arrow(pa.table(frame))
    else:
        raise InputError(f"Cannot read a {type(frame).__name__}. Pass a path, a data frame or a mapping of arrays.")
    columns = [column_of(values) for _, values in items]
    for (name, _), column in zip(items, columns, strict=True):
        if len(column) != len(columns[0]):
            raise InputError(
                counted(
                    "{column} has {count} value and {other_column} has {other_count}. Give them one value a row.",
                    "{column} has {count} values and {other_column} has {other_count}. Give them one value a row.",
                    len(column),
                    column=quoted(str(name)),
                    other_column=quoted(str(items[0][0])),
                    other_count=amount(len(columns[0])),
                )
            )
    cells = from_arrow(pa.Table.from_arrays(columns, [str(name) for name, _ in items]))
    return replace(cells, roles=_roles_in(getattr(frame, "attrs", None)))


def _roles_in(attributes: object) -> dict[str, str]:
    roles = attributes.get(ROLES_ATTRIBUTE) if isinstance(attributes, dict) else None
    if not isinstance(roles, dict):
        return {}
    return {role: name for role, name in roles.items() if isinstance(name, str)}


def _on_one_index(items: list[tuple[object, object]]) -> list[tuple[object, object]]:
    """Series that have the same index in different orders are paired by it."""
    import pandas as pd

    indexed = [(name, values) for name, values in items if isinstance(values, pd.Series | pd.DataFrame)]
    moved = {}
    for name, values in indexed[1:]:
        first_index, other_index = indexed[0][1].index, values.index
        if first_index.equals(other_index) or len(first_index) != len(other_index):
            continue
        if not other_index.is_unique or not other_index.isin(first_index).all():
            continue
        if any(index.equals(pd.RangeIndex(len(first_index))) for index in (first_index, other_index)):
            raise AmbiguousError(
                f"{quoted(str(indexed[0][0]))} and {quoted(str(name))} have the same index in different orders. Call "
                ".sort_index() on both to pair them by it, or .to_numpy() to pair them by position."
            )
        moved[name] = values.loc[first_index]
    return [(name, moved.get(name, values)) for name, values in items]


def column_of(values: Any) -> pa.Array | pa.ChunkedArray:
    """One value a row. A matrix or a frame becomes a nested column, which `from_arrow` spreads out again."""
    import pandas as pd

    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    if (
        isinstance(values, str | Mapping | set)
        or not hasattr(values, "__len__")
        or getattr(values, "ndim", 1) not in (1, 2)
    ):
        raise InputError(f"Cannot read this {type(values).__name__} as a column. Pass one value for each row.")
    if hasattr(values, "columns"):
        cells = from_frame(values.reset_index(drop=True) if isinstance(values, pd.DataFrame) else values)
        return cells.columns[0] if len(cells.columns) == 1 else pa.table(cells.columns, cells.headers).to_struct_array()
    if getattr(values, "ndim", 1) == 2:
        matrix = np.asarray(values)
        flat = column_of(matrix.ravel())
        return flat if matrix.shape[1] <= 1 else pa.FixedSizeListArray.from_arrays(flat, matrix.shape[1])
    if isinstance(values, list | tuple) or getattr(values, "dtype", None) == np.dtype(object):
        check_nested(values)
    try:
        if hasattr(values, "__arrow_c_stream__") and not isinstance(values, pd.Series):
            return pa.chunked_array(values)
        is_numeric = isinstance(values, np.ndarray) and values.dtype.kind in "fiub"
        return pa.array(values, from_pandas=not is_numeric)
    except (*ARROW_ERRORS, UnicodeError):  # mixed types, such as 1 beside "a"
        return as_texts(values)


def from_arrow(table: pa.Table, unread: Mapping[str, Unread] | None = None) -> Cells:
    """The table holds a placeholder for each of the `unread` columns."""
    unread = unread or {}
    check_width(table.num_columns)
    try:
        metadata = table.schema.pandas_metadata or {}
        table, roles = _with_index(table, metadata.get("index_columns", ())), _roles_in(metadata.get("attributes"))
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError) as error:
        raise InputError(message("What pandas noted about this table is damaged. Export it again.")) from error
    flat: list[tuple[str, pa.ChunkedArray | Unread]] = []
    for name, cells in zip(table.column_names, table.columns, strict=True):
        if name in unread:
            flat.append((name, unread[name]))
        else:
            flat.extend(flattened(name, cells))
    return Cells([name for name, _ in flat], [cells for _, cells in flat], [], ".", is_typed=True, roles=roles)


def _with_index(table: pa.Table, indices: list[object]) -> pa.Table:
    """pandas keeps an evenly spaced index in the metadata alone."""
    for index in indices:
        if not isinstance(index, dict):  # the name of an ordinary column
            continue
        if not index["name"] and (index["start"], index["step"]) == (0, 1):  # the default index says nothing
            continue
        steps = range(index["start"], index["stop"], index["step"])
        if len(steps) == len(table):
            table = table.add_column(0, str(index["name"] or INDEX), [np.arange(steps.start, steps.stop, steps.step)])
    return table
