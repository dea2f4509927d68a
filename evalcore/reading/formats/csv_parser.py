"""The rows of a CSV file as typed columns, once its separator and layout are known."""

import csv
import io
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from evalcore.errors import InputError, Notice
from evalcore.reading.formats.layout import Layout
from evalcore.reading.formats.source import BLOCK_BYTES, LONGEST_LINE
from evalcore.reading.formats.text import Text
from evalcore.tables.vocabulary import METRIC_WORDS, REMARK, TOTAL_WORDS, meaning
from evalcore.util.messages import message
from evalcore.util.threads import each_of
from evalcore.util.wording import amount, counted, quoted

CODED = pa.dictionary(pa.int32(), pa.string())
_PLAIN_SEPARATORS = "\t;,|"
_SMALLEST_BLOCK = 4 * BLOCK_BYTES  # each block becomes a chunk, for which a search compiles its pattern anew
_BLOCK_BYTES_A_COLUMN = 8_000  # Arrow makes an array for each column of each block, so a wide table needs large blocks
_ENOUGH_SEPARATORS = 20  # in one cell, to look like a swallowed row however wide the table is
_LONGEST_METRIC_NAME = 3  # words

_Dialect = dict[str, str | bool]  # keywords of Arrow's ParseOptions


def _unquoted(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    if cells.type not in (CODED, pa.string()):
        return cells
    return pc.replace_substring_regex(cells.cast(pa.string()), '^"([^"]*)"$', r"\1")


def _has_break_or_backslash(texts: pa.Array) -> bool:
    """Searches the bytes of all the cells at once, which is far quicker than matching a pattern against each cell."""
    _validity, _offsets, characters = texts.buffers()
    content = b"" if characters is None else characters.to_pybytes()
    return b"\n" in content or b"\r" in content or b"\\" in content


class Parser:
    """Arrow's parser, which is strict about the number of cells, and what to do with each line that it refuses."""

    def __init__(self, text: Text, separator: str, layout: Layout, lines_above: int) -> None:
        self.text = text
        self.separator = separator
        self.width = len(layout.headers)
        self.lines_above = lines_above
        # Some writers leave off a row's empty last cells. Such a row must still reach every column with a role.
        with_role = [
            place + 1 for place, header in enumerate(layout.headers) if meaning(header).role not in (None, "id")
        ]
        self.fewest_cells = max(with_role) if len(with_role) > 1 else self.width
        self.remarks: list[str] = []
        self.is_ragged = False
        self.padded = 0  # lines that ended early
        self.dialect: _Dialect = {}
        self.block_size = max(_SMALLEST_BLOCK, _BLOCK_BYTES_A_COLUMN * self.width)

    @property
    def notices(self) -> list[Notice]:
        notices = []
        if self.remarks:
            skipped = counted(
                "Skipped {count} line of remarks or totals.",
                "Skipped {count} lines of remarks or totals.",
                len(self.remarks),
            )
            notices.append(Notice(skipped, message("One reads {line}.", line=quoted(min(self.remarks)))))
        if self.padded:
            notices.append(
                Notice(
                    counted(
                        "{count} line ends early, and its last cells were read as blank.",
                        "{count} lines end early, and their last cells were read as blank.",
                        self.padded,
                    )
                )
            )
        return notices

    def read(self, types: list[pa.DataType]) -> pa.Table:

        head = self.text.head()
        # Arrow takes neither runs of spaces, nor a wide separator, nor a quote after a space, nor a short row.
        is_plain = self.separator in _PLAIN_SEPARATORS and f'{self.separator} "' not in head
        table = self._parse(types, head, respelled=False) if is_plain else None
        if is_plain and self.text.has_quotes and (table is None or self._may_hold_lines(table)):
            table = self._in_another_dialect(types, head) or table
        if table is None:
            table = self._parse(types, head, respelled=True)
        # A single short line is an error. Several mean that the writer leaves off empty cells.
        if table is None or self.padded == 1 or (self.text.has_quotes and self._swallows_rows(table)):
            raise self._first_bad_line()
        return table

    def _may_hold_lines(self, table: pa.Table) -> bool:
        """Whether some cell holds a line break and a row's separators, or a quote after a backslash."""
        row = f'(?s)[\r\n](.*[{self.separator}]){{{min(self.width - 1, _ENOUGH_SEPARATORS)}}}|\\\\"'
        texts = (getattr(chunk, "dictionary", chunk) for column in table.columns for chunk in column.chunks)
        suspects = (part for part in texts if part.type == pa.string() and _has_break_or_backslash(part))
        return any(pc.any(pc.match_substring_regex(part, row)).as_py() for part in suspects)

    def _in_another_dialect(self, types: list[pa.DataType], head: str) -> pa.Table | None:
        """Spark escapes a quote with a backslash. Others write quotes as plain text, and every line is a row."""
        has_escapes = any(re.search(rb'\\"[^",;\t|\r\n]', block) for block in self.text.source.blocks())
        dialects: list[_Dialect] = [{"quote_char": False}]
        if has_escapes:
            dialects.insert(0, {"escape_char": "\\"})
        for dialect in dialects:
            self.dialect = dialect
            with suppress(pa.ArrowInvalid):
                table = self._parse(types, head, respelled=False)
                if table is None:
                    continue
                if "quote_char" in dialect:
                    return pa.table(list(map(_unquoted, table.columns)), table.column_names)
                return table
        self.dialect, self.remarks = {}, []
        return None

    def _parse(self, types: list[pa.DataType], head: str, *, respelled: bool) -> pa.Table | None:
        """None if some line has the wrong number of cells."""
        names = [str(place) for place in range(self.width)]
        self.remarks, self.is_ragged = [], False
        block_size = max(self.block_size, 4 * len(head))
        reading = pyarrow.csv.ReadOptions(
            column_names=names,
            skip_rows=0 if respelled else self.lines_above,
            encoding="utf-8" if respelled else self.text.encoding,
            block_size=block_size,
        )
        parsing = pyarrow.csv.ParseOptions(
            delimiter="," if respelled else self.separator,
            newlines_in_values=self.text.has_quotes,
            ignore_empty_lines=self.width > 1 or "\r\r\n" in head,
            invalid_row_handler=self._judge,
            **self.dialect,
        )
        converting = pyarrow.csv.ConvertOptions(
            column_types=dict(zip(names, types, strict=True)), null_values=[""], check_utf8=not self.text.is_ascii
        )

        with self._respelled() if respelled else self.text.source.open() as file:
            try:
                return pyarrow.csv.read_csv(file, reading, parsing, converting)
            except pa.ArrowInvalid as error:
                if "Empty CSV" in str(error) or "Could not skip" in str(error):
                    return pa.table({name: pa.array([], pa.string()) for name in names})
                if self.is_ragged:
                    return None
                if "straddl" not in str(error):  # Arrow's word for a row that is longer than a block
                    raise
        if self.block_size >= LONGEST_LINE:
            return None
        self.block_size = LONGEST_LINE  # a row must fit in a block
        return self._parse(types, head, respelled=respelled)

    def _respelled(self) -> IO[bytes]:
        """The rows as plain UTF-8 CSV."""
        plain = io.TextIOWrapper(io.BytesIO(), "utf-8", newline="")
        writer, self.padded = csv.writer(plain), 0
        with self.text.open() as file:
            lines = (line.lstrip("\ufeff ").rstrip(" \r\n") + "\n" for line in islice(file, self.lines_above, None))
            for row in csv.reader(lines, delimiter=self.separator, skipinitialspace=True):
                if len(row) != self.width and not self._is_skipped(self.separator.join(row)):
                    if not self.fewest_cells <= len(row) < self.width:
                        raise self._first_bad_line()
                    self.padded += 1
                    row.extend([""] * (self.width - len(row)))
                writer.writerow(row)
        plain.seek(0)
        return plain.detach()

    def _is_filler(self, line: str) -> bool:
        return not line.strip(self.separator + '", \t\x1a\u00a0\u3000-=+|`')

    def _is_remark(self, line: str) -> bool:
        first = re.split(rf"[{re.escape(self.separator)},:]", line.lstrip('"'))[0].strip('" ')
        is_result = METRIC_WORDS.search(first) and len(first.split()) <= _LONGEST_METRIC_NAME and re.search(r"\d", line)
        return bool(line.startswith("#") or REMARK.match(line.lstrip('"')) or TOTAL_WORDS.fullmatch(first) or is_result)

    def _is_skipped(self, line: str) -> bool:
        return self._is_filler(line) or (self._is_remark(line) and "\n" not in line)

    def _judge(self, row: pyarrow.csv.InvalidRow) -> str:
        if not self._is_skipped(row.text):
            self.is_ragged = True
            return "error"
        if not self._is_filler(row.text):
            self.remarks.append(row.text)
        return "skip"

    def _swallows_rows(self, table: pa.Table) -> bool:
        """Whether a quote in the last cell was never closed, and so took in all the lines below."""
        last = str(table.column(-1)[-1].as_py()) if len(table) else ""
        if "\n" not in last and "\r" not in last:
            return False
        with self.text.open() as file:
            return sum(line.count('"') for line in file) % 2 == 1

    def _first_bad_line(self) -> InputError:
        with self.text.open() as file:
            lines = islice(file, self.lines_above, None)
            reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True)
            line = start = self.lines_above + 1
            for row in reader:
                start, line = line, self.lines_above + reader.line_num + 1
                is_padded = self.padded > 1 and self.fewest_cells <= len(row) < self.width
                if len(row) == self.width or is_padded or self._is_skipped(self.separator.join(row)):
                    continue
                if line - start > 1:
                    break
                fault = {
                    "line": amount(start),
                    "cells": counted("{count} cell", "{count} cells", len(row)),
                    "width": self.width,
                }
                if len(row) > self.width:
                    return InputError(
                        message(
                            "Line {line} has {cells} where the header has {width}. Put quotes round any value that "
                            "contains the separator.",
                            **fault,
                        )
                    )
                if next(reader, None) is None:
                    return InputError(
                        message(
                            "Line {line} has {cells} where the header has {width}, and is the last: the file looks cut "
                            "short. Copy or export it again.",
                            **fault,
                        )
                    )
                return InputError(
                    message(
                        "Line {line} has {cells} where the header has {width}. Add the missing cells, or remove the "
                        "line.",
                        **fault,
                    )
                )
        return InputError(
            message("A quote that opens on line {line} is never closed. Close it, or remove it.", line=amount(start))
        )


def typed_columns(parser: Parser, types: Sequence[pa.DataType]) -> list[pa.ChunkedArray]:
    """The types come from the first rows, so a later cell may not fit. Then its column stays as written."""
    try:
        columns = parser.read([pa.string() if kind == pa.int64() else kind for kind in types]).columns
    except pa.ArrowInvalid:
        columns = parser.read([kind if kind == CODED else pa.string() for kind in types]).columns

    return [_whole_numbers(cells) if kind == pa.int64() else cells for cells, kind in zip(columns, types, strict=True)]


def _whole_numbers(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    numbers = list(each_of(_as_whole, texts.chunks, len(texts)))
    return texts if any(chunk is None for chunk in numbers) else pa.chunked_array(numbers, pa.int64())


def _as_whole(texts: pa.Array) -> pa.Array | None:
    """Arrow would also take 007 and 0x10 for numbers."""
    if pc.any(pc.greater(pc.binary_length(texts.filter(pc.starts_with(texts, "0"))), 1)).as_py():
        return None
    try:
        return texts.cast(pa.int64())
    except pa.ArrowInvalid:
        return None
