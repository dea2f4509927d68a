"""Parquet files, measured before they are unpacked."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import accumulate
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet
from pyarrow.parquet import FileMetaData

from evalcore.errors import InputError
from evalcore.reading.formats.cells import Cells
from evalcore.reading.formats.frames import from_arrow
from evalcore.reading.formats.source import Source, check_unpacked, check_width
from evalcore.tables.unread import Unread
from evalcore.tables.vocabulary import meaning
from evalcore.util.messages import message

_TEXTS = (pa.string(), pa.large_string(), pa.string_view())
_FLOATS = (pa.float32(), pa.float64())
_FEWEST_ROWS = 50_000  # in a smaller file, no column is worth sparing
_SHORT_TEXT_BYTES = 64
_CODE_BYTES = 3  # a column that takes less than this for each value holds little but dictionary codes
# The size limit is checked after each batch, so text that may expand greatly is measured in small ones.
_PREFIX_CODED_BATCH_ROWS, _DICTIONARY_BATCH_ROWS = 256, 8_192
_FEWEST_BATCH_ROWS, _BATCH_CELLS = 2**16, 2**23


def read_parquet(source: Source) -> Cells:
    with _opened(source) as stream:
        file = pyarrow.parquet.ParquetFile(stream, pre_buffer=False)
        metadata, fields = file.metadata, list(file.schema_arrow)
        check_width(metadata.num_columns)
        for size in accumulate(_least_sizes(stream, file)):
            check_unpacked(size)
        is_flat = len({field.name for field in fields}) == len(fields) == metadata.num_columns
        if metadata.num_rows < _FEWEST_ROWS or not is_flat:
            return from_arrow(_read(stream, metadata, range(metadata.num_columns)))
        skipped = _unwanted_numbers(source, fields)
        places = sorted(set(range(len(fields))) - set(skipped))
        coded = [place for place in places if fields[place].type in _TEXTS and _repeats(metadata, place)]
        table = _read(stream, metadata, places, coded, size=8 * metadata.num_rows * len(skipped))
        unread = {}
        for place in skipped:
            field = fields[place]
            table = table.add_column(place, field.name, [pa.nulls(len(table))])
            unread[field.name] = Unread(field.type, len(table), partial(_column, source, metadata, place))
        return from_arrow(table, unread)


@contextmanager
def _opened(source: Source) -> Iterator[IO[bytes]]:
    try:
        with source.open() as stream:
            yield stream
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(message("The Parquet file is cut short or damaged. Copy or export it again.")) from error


def _unwanted_numbers(source: Source, fields: list[pa.Field]) -> list[int]:
    """Text and ids are always read, since guessing looks at their values."""
    wanted = source.are_wanted([field.name for field in fields])
    return [
        place
        for place, field in enumerate(fields)
        if not wanted[place]
        and meaning(field.name).role is None
        and (pa.types.is_integer(field.type) or field.type in _FLOATS)
    ]


def _repeats(metadata: FileMetaData, place: int) -> bool:
    """Whether the file holds little more than a code for each value. The column then stays coded."""
    chunks = (metadata.row_group(group).column(place) for group in range(metadata.num_row_groups))
    return all(
        chunk.has_dictionary_page and chunk.total_uncompressed_size < _CODE_BYTES * chunk.num_values for chunk in chunks
    )


def _column(source: Source, metadata: FileMetaData, place: int) -> pa.ChunkedArray:
    with _opened(source) as stream:
        return _read(stream, metadata, [place]).column(0)


def _read(
    stream: IO[bytes], metadata: FileMetaData, places: Sequence[int], coded: Sequence[int] = (), size: int = 0
) -> pa.Table:
    """`size` is what already counts towards the limit."""
    file = pyarrow.parquet.ParquetFile(stream, metadata=metadata, read_dictionary=coded, pre_buffer=False)
    batches, rows = [], max(_FEWEST_BATCH_ROWS, _BATCH_CELLS // max(len(places), 1))
    for batch in file.reader.iter_batches(rows, range(metadata.num_row_groups), places):
        size += batch.nbytes
        check_unpacked(size)
        batch.validate(full=True)
        batches.append(batch)
    return pa.Table.from_batches(batches, None if batches else file.schema_arrow)


def _least_sizes(stream: IO[bytes], file: pyarrow.parquet.ParquetFile) -> Iterator[int]:
    """Bytes that the file unpacks to at least. A long value is stored once, however often it repeats."""
    places = range(file.metadata.num_columns)
    coded = pyarrow.parquet.ParquetFile(stream, metadata=file.metadata, read_dictionary=list(places))
    for group in range(file.num_row_groups):
        for place in places:
            chunk = file.metadata.row_group(group).column(place)
            fixed = chunk.num_values * max(4, file.schema.column(place).length)
            yield fixed
            if chunk.physical_type != "BYTE_ARRAY":
                continue
            if "DELTA_BYTE_ARRAY" in chunk.encodings:
                batches = file.reader.iter_batches(_PREFIX_CODED_BATCH_ROWS, [group], [place])
                yield from (batch.nbytes for batch in batches)
            elif chunk.has_dictionary_page:
                yield from _repeated_sizes(coded.reader.iter_batches(_DICTIONARY_BATCH_ROWS, [group], [place]))
            else:
                yield max(chunk.total_uncompressed_size - fixed, 0)


def _repeated_sizes(batches: Iterator[pa.RecordBatch]) -> Iterator[int]:
    for batch in batches:
        values = batch.column(0)
        while values.type.num_fields:
            values = values.field(0) if pa.types.is_struct(values.type) else values.values
        if not pa.types.is_dictionary(values.type):
            yield values.nbytes
        elif len(values.dictionary):
            lengths = pc.binary_length(values.dictionary)
            if pc.max(lengths).as_py() <= _SHORT_TEXT_BYTES:
                return  # these grow slowly enough to be counted while the file is read
            yield pc.sum(lengths.take(values.indices), min_count=0).as_py()
