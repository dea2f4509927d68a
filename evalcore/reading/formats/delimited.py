"""CSV, TSV and their relatives."""

import csv
import io
import re
from itertools import islice

import pyarrow as pa

from evalcore.errors import Notice
from evalcore.reading.formats.csv_parser import CODED, Parser, typed_columns
from evalcore.reading.formats.layout import Lines, find_layout, usual_width
from evalcore.reading.formats.skimming import skimmed
from evalcore.reading.formats.source import BLOCK_BYTES, LONGEST_LINE, FileOptions, check_width
from evalcore.reading.formats.text import Text
from evalcore.reading.formats.tidy import Cells, title_notice
from evalcore.tables.numbers import decimal_mark, mark_beside_hundreds
from evalcore.tables.vocabulary import meaning

_SEPARATORS = "\t;,|，； "
_SAMPLE_ROWS = 2_000

csv.field_size_limit(LONGEST_LINE)


def read_delimited(text: Text, options: FileOptions) -> Cells:
    head = text.head()
    separator = _separator(head)
    rows = _rows(head, separator, _SAMPLE_ROWS)
    check_width(usual_width(rows))
    layout = find_layout(rows, options.header)
    body = [row for row in rows[layout.start :] if len(row) == len(layout.headers)]
    decimal = options.decimal or decimal_mark(cell for row in body[:200] for cell in row[:200])
    decimal = (
        decimal or mark_beside_hundreds(islice(zip(*body, strict=True), 200)) or ("?" if separator == ";" else None)
    )
    parser = Parser(text, separator, layout, _lines_above(head, separator, layout.start))
    if text.source.size <= BLOCK_BYTES // 4 or not body:
        columns = parser.read([pa.string()] * len(layout.headers)).columns
    else:
        sample = zip(*body[: 2 + 50_000 // len(layout.headers)], strict=True)
        storage = zip(layout.headers, sample, text.source.are_wanted(layout.headers), strict=True)
        types = [_storage(cells, decimal) if is_wanted else _unused(header) for header, cells, is_wanted in storage]
        # Without classes the rows may be a forecast, for which every column is looked at.
        if None in types and CODED in types and parser.can_skim:
            columns = skimmed(parser, types)
        else:
            columns = typed_columns(parser, [kind or pa.string() for kind in types])
    notices = [*title_notice(layout), *parser.notices]
    if text.encoding != "utf-8":
        notices.append(Notice(f"The text was decoded as {text.encoding}."))
    return Cells(layout.headers, columns, notices, decimal, options=("encoding", "header"))


def _rows(head: str, separator: str, most: int) -> Lines:
    if separator == " ":
        head = re.sub(r"(?m)^ +|(?<! ) ++(?=\r?$)", "", head)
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


def _unused(header: str) -> pa.DataType | None:
    """An id is read as text, since it is looked at for repeats. Any other column need not be read."""
    return pa.string() if meaning(header).role else None


def _storage(cells: tuple[str, ...], decimal: str | None) -> pa.DataType:
    """The cheapest type that keeps all that the sampled cells say. Labels stay text, so that 04 and 004 differ."""
    distinct = set(cells) - {""}
    if len(distinct) <= len(cells) / 2:
        return CODED
    if all(re.fullmatch(r"0|-?[1-9]\d{0,17}", cell) for cell in distinct):
        return pa.int64() if len(distinct) > 0.9 * len(cells) > 500 else CODED
    is_plain = all(re.fullmatch(r"-?(0|[1-9]\d{0,14})(\.\d*)?([eE][+-]?\d+)?", cell) for cell in distinct)
    return pa.float64() if is_plain and decimal == "." else pa.string()
