"""Typed data: Parquet files, data frames and arrays."""

import json
import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evalcore.errors import InputError
from evalcore.reading.source import Source, check_unpacked, check_width
from evalcore.reading.tidy import Cells, is_vector
from evalcore.table.table import INDEX
from evalcore.wording import plural, quoted

_ARROW_ERRORS = (pa.ArrowInvalid, pa.ArrowTypeError, pa.ArrowNotImplementedError, OverflowError)


def read_parquet(source: Source) -> Cells:
    import pyarrow.parquet  # a tenth of the start-up time, which a CSV file need not pay

    try:
        with source.open() as stream:
            file = pyarrow.parquet.ParquetFile(stream)
            check_width(len(file.schema_arrow))
            check_unpacked(4 * file.metadata.num_rows * file.metadata.num_columns)
            batches, size = [], 0
            for batch in file.iter_batches():  # repeated values pack so well that only reading shows their size
                check_unpacked(size := size + batch.nbytes)
                batches.append(batch)
            return from_arrow(pa.Table.from_batches(batches, file.schema_arrow))
    except (pa.ArrowException, OSError) as error:
        raise InputError("The Parquet file is cut short or damaged. Copy or export it again.") from error


def from_frame(frame: Any) -> Cells:
    """A pandas, Polars or Arrow table, or a mapping from names to arrays."""
    if isinstance(frame, pd.DataFrame):
        named = [(name, frame.index.get_level_values(name)) for name in frame.index.names if name is not None]
        if not named and not frame.index.equals(pd.RangeIndex(len(frame))) and frame.index.nlevels == 1:
            named = [(INDEX, frame.index)]
        items = [*named, *frame.items()]
    elif isinstance(frame, Mapping):
        items = list(frame.items())
    elif hasattr(frame, "__arrow_c_stream__"):
        return from_arrow(pa.table(frame))
    else:
        raise InputError(f"Cannot read a {type(frame).__name__}. Pass a path, a data frame or a mapping of arrays.")
    columns = [column_of(values) for _, values in items]
    for (name, _), column in zip(items, columns, strict=True):
        if len(column) != len(columns[0]):
            raise InputError(
                f"{quoted(str(name))} has {plural(len(column), 'value')} and {quoted(str(items[0][0]))} has "
                f"{len(columns[0]):,}. Give them one value a row."
            )
    return from_arrow(pa.Table.from_arrays(columns, [str(name) for name, _ in items]))


def column_of(values: Any) -> pa.Array | pa.ChunkedArray:
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    if isinstance(values, np.ndarray) and values.ndim == 2:
        return pa.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1])
    try:
        is_numeric = isinstance(values, np.ndarray) and values.dtype.kind in "fiub"
        return pa.array(values, from_pandas=not is_numeric)
    except _ARROW_ERRORS:  # mixed types, such as 1 beside "a"
        return pa.array([_as_text(value) for value in values], pa.large_string())


def _as_text(value: Any) -> str | None:
    if value is None or value is pd.NA or (isinstance(value, float) and math.isnan(value)):
        return None
    if isinstance(value, list | tuple | set | frozenset | np.ndarray):
        return json.dumps(list(value), default=str, ensure_ascii=False)
    return str(value)


def from_arrow(table: pa.Table) -> Cells:
    check_width(table.num_columns)
    flat = [pair for name, cells in zip(table.column_names, table.columns, strict=True) for pair in _flat(name, cells)]
    return Cells([name for name, _ in flat], [cells for _, cells in flat], [], ".", is_typed=True)


def _flat(name: str, cells: pa.ChunkedArray) -> Iterator[tuple[str, pa.ChunkedArray]]:
    """Plain columns for one that may be nested: a column for each field, or for each place in a vector."""
    kind = cells.type
    if pa.types.is_struct(kind):
        for field, part in zip(kind, cells.flatten(), strict=True):
            yield from _flat(f"{name}.{field.name}", part)
    elif pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        sizes = pc.list_value_length(cells).drop_null().unique().to_pylist()
        is_numeric = pa.types.is_floating(kind.value_type) or pa.types.is_integer(kind.value_type)
        if is_numeric and len(sizes) == 1 and is_vector(name, cells.drop_null()[:200].to_pylist()):
            check_width(sizes[0])
            yield from ((f"{name}[{place}]", pc.list_element(cells, place)) for place in range(sizes[0]))
        else:
            yield name, pa.chunked_array([pa.array(map(_as_text, cells.to_pylist()), pa.large_string())])
    elif pa.types.is_dictionary(kind) and pa.types.is_string(kind.value_type):
        yield name, cells.cast(pa.dictionary(pa.int32(), pa.string()))
    elif pa.types.is_dictionary(kind):
        values = pa.large_string() if pa.types.is_string_view(kind.value_type) else kind.value_type
        yield from _flat(name, cells.cast(pa.dictionary(pa.int64(), values)).cast(values))
    elif pa.types.is_float16(kind):
        yield name, cells.cast(pa.float64())
    elif any(
        test(kind) for test in (pa.types.is_floating, pa.types.is_integer, pa.types.is_date, pa.types.is_timestamp)
    ):
        yield name, cells
    else:
        try:
            yield name, cells.cast(pa.large_string())
        except _ARROW_ERRORS:
            yield name, pa.chunked_array([pa.array(map(_as_text, cells.to_pylist()), pa.large_string())])
