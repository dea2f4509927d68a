"""CSV, TSV and their relatives."""

import csv
import io
import re
from itertools import islice

import pyarrow as pa

from evalcore.errors import Notice
from evalcore.reading.formats.cells import Cells
from evalcore.reading.formats.csv_parser import CODED, Parser, typed_columns
from evalcore.reading.formats.layout import Lines, usual_width
from evalcore.reading.formats.source import BLOCK_BYTES, LONGEST_LINE, FileOptions, check_width
from evalcore.reading.formats.text import Text
from evalcore.reading.formats.tidy import title_notice
from evalcore.reading.guessing.layouts import best_layout
from evalcore.tables.numbers import decimal_mark, mark_beside_hundreds
from evalcore.util.messages import message

_SEPARATORS = "\t;,|，； "
_SAMPLE_ROWS = 2_000
_SEPARATOR_ROWS = 100  # each separator is tried on these
_DECIMAL_SAMPLE = 200  # rows, and columns, in which the decimal mark is sought
_TYPE_SAMPLE_CELLS = 50_000  # so that choosing the types stays quick in a wide table
_SMALL_BYTES = BLOCK_BYTES // 4  # a file this small is kept as text, since types would save nothing
_FEWEST_SERIALS = 500  # nearly all different, before whole numbers are stored as integers and not as labels

csv.field_size_limit(LONGEST_LINE)


def read_delimited(text: Text, options: FileOptions) -> Cells:
    head = text.head()
    separator = _separator(head)
    rows = _rows(head, separator, _SAMPLE_ROWS)
    check_width(usual_width(rows))
    layout = best_layout(rows, options.header)
    body = [row for row in rows[layout.start :] if len(row) == len(layout.headers)]
    decimal = options.decimal or _decimal(body, separator)
    parser = Parser(text, separator, layout, _lines_above(head, separator, layout.start))
    if text.source.size <= _SMALL_BYTES or not body:
        columns = parser.read([pa.string()] * len(layout.headers)).columns
    else:
        columns = typed_columns(parser, _types(body, text.source.are_wanted(layout.headers), decimal))
    notices = [*title_notice(layout), *parser.notices]
    if text.encoding != "utf-8":
        notices.append(Notice(message("The text was decoded as {encoding}.", encoding=text.encoding)))
    return Cells(layout.headers, columns, notices, decimal, options=("encoding", "header"))


def _decimal(body: Lines, separator: str) -> str | None:
    """The decimal mark that the first rows show. "?" means that even 1.234 is in doubt."""
    cells = (cell for row in body[:_DECIMAL_SAMPLE] for cell in row[:_DECIMAL_SAMPLE])
    columns = islice(zip(*body, strict=True), _DECIMAL_SAMPLE)
    if mark := decimal_mark(cells) or mark_beside_hundreds(columns):
        return mark
    return "?" if separator == ";" else None  # semicolons are usual where the decimal mark is a comma


def _types(body: Lines, are_wanted: list[bool], decimal: str | None) -> list[pa.DataType]:
    """Numbers that are not wanted stay text, which is quicker to read and hardly larger."""
    sample = zip(*body[: 2 + _TYPE_SAMPLE_CELLS // len(are_wanted)], strict=True)
    kinds = (_storage(cells, decimal) for cells in sample)
    return [
        kind if is_wanted or kind == CODED else pa.string() for kind, is_wanted in zip(kinds, are_wanted, strict=True)
    ]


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
        rows = [row for row in _rows(head, separator, _SEPARATOR_ROWS) if any(cell.strip() for cell in row)]
        width = usual_width(rows) if rows else 1
        share = sum(len(row) == width for row in rows) / len(rows) if width > 1 else 0
        return share / 2 if separator == " " else share  # spaces also occur inside cells

    return max([mark for mark in _SEPARATORS if mark in head] or ",", key=evenness)


def _storage(cells: tuple[str, ...], decimal: str | None) -> pa.DataType:
    """The cheapest type that keeps all that the sampled cells say. Labels stay text, so that 04 and 004 differ."""
    distinct = set(cells) - {""}
    if len(distinct) <= len(cells) / 2:
        return CODED
    if all(re.fullmatch(r"0|-?[1-9]\d{0,17}", cell) for cell in distinct):
        are_serials = len(distinct) > 0.9 * len(cells) > _FEWEST_SERIALS
        return pa.int64() if are_serials else CODED
    is_plain = all(re.fullmatch(r"-?(0|[1-9]\d{0,14})(\.\d*)?([eE][+-]?\d+)?", cell) for cell in distinct)
    return pa.float64() if is_plain and decimal == "." else pa.string()
