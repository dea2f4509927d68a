"""Any supported file or frame as a table. The format is told from the content, never from the name."""

import csv
import re
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from evalcore.errors import InputError
from evalcore.reading.experiment.splits import part_in_name
from evalcore.reading.formats.archives import is_part, members, read_arrays, read_feather, with_partitions
from evalcore.reading.formats.cells import Cells, concatenated
from evalcore.reading.formats.delimited import read_delimited
from evalcore.reading.formats.frames import from_frame
from evalcore.reading.formats.labelled_lines import read_labelled_lines
from evalcore.reading.formats.matrix import as_counted_lines
from evalcore.reading.formats.printed import read_printed_matrix
from evalcore.reading.formats.records import looks_like_json, read_json
from evalcore.reading.formats.source import LONGEST_LINE, FileOptions, Source
from evalcore.reading.formats.tagged_words import read_conll
from evalcore.reading.formats.text import Text
from evalcore.reading.formats.tidy import tidy
from evalcore.tables.column import compacted
from evalcore.tables.origin import Origin
from evalcore.tables.table import Table
from evalcore.tables.unread import Unread
from evalcore.util.messages import message
from evalcore.util.threads import each_of
from evalcore.util.wording import file_size, listed, quoted

_NUMPY = b"\x93NUMPY"


def read_table(data: object, options: FileOptions, name: str = "data") -> Table:
    """`data` is a Source, a path, a data frame, a mapping of arrays or a table already read."""
    if isinstance(data, Table):
        return data
    if isinstance(data, str | Path):
        data = Source.from_path(Path(data).expanduser())
    if not isinstance(data, Source):
        return _table(name, from_frame(data), options)
    try:
        cells = _cells(data, options)
        columns = each_of(_compacted, cells.columns, max(map(len, cells.columns), default=0))
        cells = replace(cells, columns=list(columns))
        pa.default_memory_pool().release_unused()  # the parser's buffers
        return replace(_table(data.name, cells, options), origin=Origin.of(data.name, data.path, vars(options)))
    except InputError as error:
        evidence = message("{file}: {problem}", file=data.name, problem=error.question.evidence)
        raise type(error)(evidence, **error.question.options) from error


def _compacted(cells: pa.ChunkedArray | Unread) -> pa.ChunkedArray | Unread:
    return cells if isinstance(cells, Unread) else compacted(cells)


def read_cells(data: object) -> Cells:
    """The cells without any tidying, for a table that holds no predictions."""
    if isinstance(data, str | Path):
        data = Source.from_path(Path(data).expanduser())
    return _cells(data, FileOptions()) if isinstance(data, Source) else from_frame(data)


def _table(name: str, cells: Cells, options: FileOptions) -> Table:
    counted = as_counted_lines(cells, options)
    if counted is None and options.matrix is not None:
        raise InputError(
            message("The table is no confusion matrix, which has the same classes down and across."), matrix=()
        )
    return tidy(name, counted or cells, options)


def _parts(parts: list[Source], options: FileOptions) -> Cells:
    if parts and all(part.head(6) == _NUMPY for part in parts):
        return read_arrays(parts)
    tables = [part for part in parts if not re.search(r"(?i)(^|/)(readme|licen[sc]e)|\.(md|crc|pdf|png)$", part.name)]
    splits = [part_in_name(part.name) for part in tables]
    is_split = len(set(splits) - {None}) > 1
    if is_split and None in splits:
        raise InputError(
            message(
                "{file} lies among training and test files, and its name does not say which it is. Rename it, or leave "
                "it out.",
                file=quoted(tables[splits.index(None)].name),
            )
        )
    if len(tables) != 1 and not is_split and not (tables and all(is_part(part.name) for part in tables)):
        contents = listed(part.name for part in parts)
        if not contents:
            raise InputError(
                message("The archive or folder holds nothing, which is not one table. Give the table itself.")
            )
        raise InputError(
            message(
                "The archive or folder holds {files}, which is not one table. Give the table itself.", files=contents
            )
        )
    if any(part.head(2) == b"PK" and members(part) is not None for part in tables):
        raise InputError(message("The archive holds another archive. Unpack it."))
    read = [
        with_partitions(_cells(part, options), part.name, split if is_split else None)
        for part, split in zip(tables, splits, strict=True)
    ]
    for part, cells in zip(tables, read, strict=True):
        if cells.headers != read[0].headers:
            raise InputError(
                message(
                    "{file} has other columns than {other_file}. Export the parts together.",
                    file=quoted(part.name),
                    other_file=quoted(tables[0].name),
                )
            )
    parts_by_column = zip(*(cells.columns for cells in read), strict=True)
    notices = list(dict.fromkeys(notice for cells in read for notice in cells.notices))
    return replace(read[0], columns=list(map(concatenated, parts_by_column)), notices=notices)


def is_workbook(source: Source) -> bool:
    return source.head(4) in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def _cells(source: Source, options: FileOptions) -> Cells:
    source.check_size()
    if source.head(2) == b"\x1f\x8b":  # gzip
        source = source.unzipped()
    parts = members(source) if source.head(2) == b"PK" else None
    if parts is not None:
        return _parts(parts, options)
    if source.head(6) == _NUMPY:
        return read_arrays([source])
    if source.head(6) == b"ARROW1":
        return read_feather(source)
    if is_workbook(source):
        from evalcore.reading.formats.workbook import read_workbook  # slow to import

        return read_workbook(source, options)
    if source.head(4) == b"PAR1":
        from evalcore.reading.formats.parquet import read_parquet  # slow to import

        return read_parquet(source)
    text = Text.of(source, options.encoding)
    try:
        if printed := read_printed_matrix(text):
            return printed
        if looks_like_json(text.head()):
            return read_json(text)
        return read_labelled_lines(text) or read_conll(text, options.header) or read_delimited(text, options)
    except (UnicodeError, pa.ArrowInvalid) as error:
        raise InputError(
            message("The file is not all {encoding} text. Name its encoding.", encoding=text.encoding), encoding=()
        ) from error
    except csv.Error as error:
        raise InputError(
            message(
                "A cell is over the limit of {limit}, or a quote is never closed. Shorten or close it.",
                limit=file_size(LONGEST_LINE),
            )
        ) from error
    except RecursionError as error:
        raise InputError(message("A value is too deeply nested for a table. Flatten it.")) from error
