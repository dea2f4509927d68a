"""Any supported file or frame as a table. The format is told from the content, never from the name."""

import csv
from pathlib import Path
from typing import Any

import pyarrow as pa

from evalcore.data.table import Table
from evalcore.errors import InputError
from evalcore.reading.formats.delimited import read_delimited
from evalcore.reading.formats.frames import from_frame
from evalcore.reading.formats.records import looks_like_json, read_json
from evalcore.reading.formats.source import LONGEST_LINE, FileOptions, Source
from evalcore.reading.formats.text import Text
from evalcore.reading.formats.tidy import Cells, tidy
from evalcore.reading.formats.workbook import read_workbook
from evalcore.util.wording import file_size


def read_table(data: Any, options: FileOptions, name: str = "data") -> Table:
    """`data` is a Source, a path, a data frame, a mapping of arrays or a table already read."""
    if isinstance(data, Table):
        return data
    if isinstance(data, str | Path):
        data = Source.from_path(Path(data).expanduser())
    if not isinstance(data, Source):
        return tidy(name, from_frame(data), options)
    try:
        return tidy(data.name, _cells(data, options), options)
    except InputError as error:
        raise type(error)(f"{data.name}: {error.question.evidence}", **error.question.options) from error


def is_workbook(source: Source) -> bool:
    return source.head(4) in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def _cells(source: Source, options: FileOptions) -> Cells:
    source.check_size()
    if source.head(2) == b"\x1f\x8b":
        source = source.unzipped()
    if is_workbook(source):
        return read_workbook(source, options)
    if source.head(4) == b"PAR1":
        from evalcore.reading.formats.parquet import (
            read_parquet,
        )  # a tenth of the start-up time, which CSV need not pay

        return read_parquet(source)
    text = Text.of(source, options.encoding)
    try:
        return read_json(text) if looks_like_json(text.head()) else read_delimited(text, options)
    except (UnicodeError, pa.ArrowInvalid) as error:
        raise InputError(f"The file is not all {text.encoding} text. Name its encoding.", encoding=()) from error
    except csv.Error as error:
        raise InputError(
            f"A cell is over the limit of {file_size(LONGEST_LINE)}, or a quote is never closed. Shorten or close it."
        ) from error
    except RecursionError as error:
        raise InputError("A value is too deeply nested for a table. Flatten it.") from error
