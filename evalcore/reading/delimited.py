"""CSV, TSV and their relatives."""

import codecs
import csv
import io
import re
from dataclasses import dataclass
from itertools import islice
from typing import IO

import charset_normalizer
import pyarrow as pa
import pyarrow.csv

from evalcore.errors import InputError, Notice
from evalcore.reading.layout import Layout, Rows, find_layout, usual_width
from evalcore.reading.source import BLOCK_BYTES, LONGEST_LINE, FileOptions, Source, check_width
from evalcore.reading.tidy import Cells, title_notice
from evalcore.reading.vocabulary import TOTAL_WORDS
from evalcore.table.numbers import decimal_mark
from evalcore.wording import plural, quoted

ENCODINGS = ["ascii", "utf_8", "utf_16", "cp1252", "big5", "gb18030"]
_SEPARATORS = "\t;,|，； "
_SAMPLE_ROWS = 2_000
_CODED = pa.dictionary(pa.int32(), pa.string())
_REMARK = re.compile(r"\s*(#|//|\(\d+ rows?.*\)\s*$|(source|notes?|exported|generated|end of)\b)", re.IGNORECASE)

csv.field_size_limit(LONGEST_LINE)


@dataclass(frozen=True)
class Text:
    source: Source
    encoding: str
    has_quotes: bool

    @classmethod
    def of(cls, source: Source, encoding: str | None) -> "Text":
        # Plain ASCII says nothing about an encoding, so the detector gets the first block that holds more.
        telling, has_quotes = b"", False
        with source.open() as file:
            while block := file.read(BLOCK_BYTES):
                if rest := file.readline(LONGEST_LINE):
                    block += rest + file.read(len(rest) % 2 if b"\0" in rest else 0)
                has_quotes = has_quotes or b'"' in block
                if telling.isascii() and not (telling and block.isascii()):
                    telling = block
        if encoding is None:
            found = charset_normalizer.from_bytes(telling, threshold=0.5, cp_isolation=ENCODINGS).best()
            if found is None:
                raise _unreadable()
            encoding = found.encoding
        try:
            "".encode(encoding)
        except LookupError as error:
            raise InputError(f"{quoted(encoding)} is no encoding. Try utf-8, cp1252, big5 or gb18030.") from error
        return cls(source, codecs.lookup(encoding).name.replace("ascii", "utf-8"), has_quotes)

    def open(self) -> IO[str]:
        return io.TextIOWrapper(self.source.open(), self.encoding.replace("utf-8-sig", "utf-8"), newline="")

    def head(self) -> str:
        """The first lines, whole."""
        with self.open() as file:
            head = file.read(BLOCK_BYTES // 4) + file.readline(LONGEST_LINE) + file.readline(LONGEST_LINE)
        if re.search("[\x00-\x08\x0e-\x19]", head[:2000]):
            raise _unreadable()
        return head.lstrip("\ufeff")


def _unreadable() -> InputError:
    return InputError(
        "The file is binary, or text in an unknown encoding. Save the table as CSV, Excel, Parquet or JSON, "
        "or name the encoding (--encoding)."
    )


def read_delimited(text: Text, options: FileOptions) -> Cells:
    head = text.head()
    separator = _separator(head)
    rows = _rows(head, separator, _SAMPLE_ROWS)
    check_width(usual_width(rows))
    layout = find_layout(rows, options.header)
    body = [row for row in rows[layout.start :] if len(row) == len(layout.headers)]
    decimal = options.decimal or decimal_mark(cell for row in body[:200] for cell in row[:200])
    if decimal is None and separator == ";":
        decimal = "?"
    reader = _Reader(text, separator, layout, _lines_above(head, separator, layout.start))
    if text.source.size <= BLOCK_BYTES // 4 or not body:
        table = reader.read([pa.string()] * len(layout.headers))
    else:
        types = [_storage(cells, decimal) for cells in zip(*body[: 2 + 50_000 // len(layout.headers)], strict=True)]
        try:
            table = reader.read(types)
        except pa.ArrowInvalid:  # a later cell is no plain number, which the column will explain
            table = reader.read([kind if kind == _CODED else pa.string() for kind in types])
    notices = [*title_notice(layout), *reader.notices]
    if text.encoding != "utf-8":
        notices.append(Notice(f"The text was decoded as {text.encoding}."))
    return Cells(layout.headers, table.columns, notices, decimal)


def _rows(head: str, separator: str, most: int) -> Rows:
    if separator == " ":
        head = re.sub(r"(?m)^ +| +(?=\r?$)", "", head)
    return list(islice(csv.reader(io.StringIO(head, newline=""), delimiter=separator, skipinitialspace=True), most))


def _lines_above(head: str, separator: str, rows: int) -> int:
    reader = csv.reader(io.StringIO(head, newline=""), delimiter=separator, skipinitialspace=True)
    for _ in islice(reader, rows):
        pass
    return reader.line_num


def _separator(head: str) -> str:
    if stated := re.match(r'"?sep=(.)"?\r?\n', head):
        return stated[1]

    def evenness(separator: str) -> float:
        rows = [row for row in _rows(head, separator, 100) if any(cell.strip() for cell in row)]
        width = usual_width(rows) if rows else 1
        share = sum(len(row) == width for row in rows) / len(rows) if width > 1 else 0
        return share * (0.5 if separator == " " else 1)

    return max([mark for mark in _SEPARATORS if mark in head] or ",", key=evenness)


def _storage(cells: tuple[str, ...], decimal: str | None) -> pa.DataType:
    """The cheapest type that keeps all that the sampled cells say. Labels stay text, so that 04 and 004 differ."""
    distinct = set(cells) - {""}
    if len(distinct) <= len(cells) / 2:
        return _CODED
    if all(re.fullmatch(r"0|-?[1-9]\d{0,17}", cell) for cell in distinct):
        return pa.int64() if len(distinct) > 0.9 * len(cells) > 500 else _CODED
    is_plain = all(re.fullmatch(r"-?(0|[1-9]\d{0,14})(\.\d*)?([eE][+-]?\d+)?", cell) for cell in distinct)
    return pa.float64() if is_plain and decimal == "." else pa.string()


class _Reader:
    """Arrow's parser, which is strict about the number of cells, with a verdict on each line that it refuses."""

    def __init__(self, text: Text, separator: str, layout: Layout, lines_above: int) -> None:
        self.text, self.separator, self.width, self.lines_above = text, separator, len(layout.headers), lines_above
        self.remarks: list[str] = []
        self.ragged: list[str] = []

    @property
    def notices(self) -> list[Notice]:
        skipped = f"Skipped {plural(len(self.remarks), 'line')} of remarks or totals."
        return [Notice(skipped, f"One reads {quoted(min(self.remarks))}.")] if self.remarks else []

    def read(self, types: list[pa.DataType]) -> pa.Table:
        names = [str(place) for place in range(self.width)]
        self.remarks.clear()
        head = self.text.head()
        # Arrow takes neither runs of spaces, nor a wide separator, nor a quote after a space.
        is_unusual = self.separator not in "\t;,|" or f'{self.separator} "' in head
        with self._respelled() if is_unusual else self.text.source.open() as file:
            try:
                table = pyarrow.csv.read_csv(
                    file,
                    pyarrow.csv.ReadOptions(
                        column_names=names,
                        skip_rows=0 if is_unusual else self.lines_above,
                        encoding="utf-8" if is_unusual else self.text.encoding,
                        block_size=max(4 * BLOCK_BYTES, 4 * len(head), 8_000 * self.width),
                    ),
                    pyarrow.csv.ParseOptions(
                        delimiter="," if is_unusual else self.separator,
                        newlines_in_values=self.text.has_quotes,
                        invalid_row_handler=self._judge,
                    ),
                    pyarrow.csv.ConvertOptions(column_types=dict(zip(names, types, strict=True)), null_values=[""]),
                )
            except pa.ArrowInvalid as error:
                if "Empty CSV" in str(error) or "Could not skip" in str(error):
                    return pa.table({name: pa.array([], pa.string()) for name in names})
                if self.ragged or "straddl" in str(error):
                    raise self._first_bad_line() from error
                raise
        if self.text.has_quotes and self._swallows_rows(table):
            raise self._first_bad_line()
        return table

    def _respelled(self) -> IO[bytes]:
        plain = io.StringIO()
        with self.text.open() as file:
            lines = (line.lstrip("\ufeff ").rstrip(" \r\n") + "\n" for line in islice(file, self.lines_above, None))
            csv.writer(plain).writerows(csv.reader(lines, delimiter=self.separator, skipinitialspace=True))
        return io.BytesIO(plain.getvalue().encode())

    def _is_filler(self, line: str) -> bool:
        return not line.strip(self.separator + '" \t\x1a\u00a0\u3000-=+|')

    def _is_remark(self, line: str) -> bool:
        first = re.split(rf"[{re.escape(self.separator)}:]", line.lstrip('"'))[0].strip('" ')
        return bool(_REMARK.match(line.lstrip('"')) or TOTAL_WORDS.fullmatch(first))

    def _judge(self, row: pyarrow.csv.InvalidRow) -> str:
        if self._is_filler(row.text):
            return "skip"
        is_remark = self._is_remark(row.text) and "\n" not in row.text
        (self.remarks if is_remark else self.ragged).append(row.text)
        return "skip" if is_remark else "error"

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
                written = self.separator.join(row)
                if len(row) == self.width or self._is_filler(written) or self._is_remark(written):
                    continue
                if line - start > 1:
                    break
                fault = f"Line {start:,} has {plural(len(row), 'cell')} where the header has {self.width}"
                if len(row) > self.width:
                    return InputError(f"{fault}. Put quotes round any value that contains the separator.")
                if next(reader, None) is None:
                    return InputError(f"{fault}, and is the last: the file looks cut short. Copy or export it again.")
                return InputError(f"{fault}. Add the missing cells, or remove the line.")
        return InputError(f"A quote that opens on line {start:,} is never closed. Close it, or remove it.")
