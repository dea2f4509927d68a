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
        if data.wanted is None and cells.columns:  # a short command ends before compacting would pay
            cells = replace(cells, columns=list(each_of(compacted, cells.columns, len(cells.columns[0]))))
        pa.default_memory_pool().release_unused()  # the parser's buffers
        return replace(_table(data.name, cells, options), origin=Origin.of(data.name, data.path, vars(options)))
    except InputError as error:
        raise type(error)(f"{data.name}: {error.question.evidence}", **error.question.options) from error


def read_cells(data: object) -> Cells:
    """The cells without any tidying, for a table that holds no predictions."""
    if isinstance(data, str | Path):
        data = Source.from_path(Path(data).expanduser())
    return _cells(data, FileOptions()) if isinstance(data, Source) else from_frame(data)


def _table(name: str, cells: Cells, options: FileOptions) -> Table:
    counted = as_counted_lines(cells, options)
    if counted is None and options.matrix is not None:
        raise InputError("The table is no confusion matrix, which has the same classes down and across.", matrix=())
    return tidy(name, counted or cells, options)


def _parts(parts: list[Source], options: FileOptions) -> Cells:
    if parts and all(part.head(6) == _NUMPY for part in parts):
        return read_arrays(parts)
    tables = [part for part in parts if not re.search(r"(?i)(^|/)(readme|licen[sc]e)|\.(md|crc|pdf|png)$", part.name)]
    splits = [part_in_name(part.name) for part in tables]
    is_split = len(set(splits) - {None}) > 1
    if is_split and None in splits:
        raise InputError(
            f"{quoted(tables[splits.index(None)].name)} lies among training and test files, and its name does not say "
            "which it is. Rename it, or leave it out."
        )
    if len(tables) != 1 and not is_split and not (tables and all(is_part(part.name) for part in tables)):
        contents = listed(part.name for part in parts) or "nothing"
        raise InputError(f"The archive or folder holds {contents}, which is not one table. Give the table itself.")
    if any(part.head(2) == b"PK" and members(part) is not None for part in tables):
        raise InputError("The archive holds another archive. Unpack it.")
    read = [
        with_partitions(_cells(part, options), part.name, split if is_split else None)
        for part, split in zip(tables, splits, strict=True)
    ]
    for part, cells in zip(tables, read, strict=True):
        if cells.headers != read[0].headers:
            raise InputError(
                f"{quoted(part.name)} has other columns than {quoted(tables[0].name)}. Export the parts together."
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
        raise InputError(f"The file is not all {text.encoding} text. Name its encoding.", encoding=()) from error
    except csv.Error as error:
        raise InputError(
            f"A cell is over the limit of {file_size(LONGEST_LINE)}, or a quote is never closed. Shorten or close it."
        ) from error
    except RecursionError as error:
        raise InputError("A value is too deeply nested for a table. Flatten it.") from error
