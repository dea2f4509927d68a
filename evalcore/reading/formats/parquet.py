"""Parquet files, measured before they are unpacked."""

from collections.abc import Iterator
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from evalcore.errors import InputError
from evalcore.reading.formats.frames import from_arrow
from evalcore.reading.formats.source import Source, check_unpacked, check_width
from evalcore.reading.formats.tidy import Cells

_SHORT_TEXT_BYTES = 64
_PREFIX_CODED_BATCH_ROWS = 256


def read_parquet(source: Source) -> Cells:
    try:
        with source.open() as stream:
            file = pyarrow.parquet.ParquetFile(stream, pre_buffer=False)
            check_width(file.metadata.num_columns)
            size = 0
            for part in _least_sizes(stream, file):
                check_unpacked(size := size + part)
            batches, size = [], 0
            for batch in file.iter_batches(max(2**16, 2**23 // max(file.metadata.num_columns, 1))):
                check_unpacked(size := size + batch.nbytes)
                batch.validate(full=True)
                batches.append(batch)
            return from_arrow(pa.Table.from_batches(batches, file.schema_arrow))
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError("The Parquet file is cut short or damaged. Copy or export it again.") from error


def _least_sizes(stream: IO[bytes], file: pyarrow.parquet.ParquetFile) -> Iterator[int]:
    """Bytes that the file unpacks to at least. A long value is stored once, however often it repeats."""
    places = range(file.metadata.num_columns)
    coded = pyarrow.parquet.ParquetFile(stream, metadata=file.metadata, read_dictionary=list(places))
    for group in range(file.num_row_groups):
        for place in places:
            chunk = file.metadata.row_group(group).column(place)
            yield (fixed := chunk.num_values * max(4, file.schema.column(place).length))
            if chunk.physical_type != "BYTE_ARRAY":
                continue
            if "DELTA_BYTE_ARRAY" in chunk.encodings:
                batches = file.reader.iter_batches(_PREFIX_CODED_BATCH_ROWS, [group], [place])
                yield from (batch.nbytes for batch in batches)
            elif chunk.has_dictionary_page:
                yield from _repeated_sizes(coded.reader.iter_batches(8_192, [group], [place]))
            else:
                yield max(chunk.total_uncompressed_size - fixed, 0)


def _repeated_sizes(batches: Iterator[pa.RecordBatch]) -> Iterator[int]:
    for batch in batches:
        values = batch.column(0)
        while values.type.num_fields:
            values = values.field(0) if pa.types.is_struct(values.type) else values.values
        if not pa.types.is_dictionary(values.type):
            yield values.nbytes
        elif len(lengths := pc.binary_length(values.dictionary)):
            if pc.max(lengths).as_py() <= _SHORT_TEXT_BYTES:
                return  # these grow slowly enough to be counted while the file is read
            yield pc.sum(lengths.take(values.indices), min_count=0).as_py()
