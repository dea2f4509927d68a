"""From a file's cells to a table: unique names, and none of the rows that people add around their data."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalcore.arrays import Ints
from evalcore.errors import InputError, Notice
from evalcore.reading.layout import Layout, is_number
from evalcore.reading.source import FileOptions, check_width
from evalcore.reading.vocabulary import TOTAL_WORDS, meaning
from evalcore.table import Column, Spelling, Table, folded
from evalcore.table.numbers import MISSING_NUMBERS
from evalcore.table.table import INDEX
from evalcore.wording import plural, quoted

_UNNAMED = re.compile(r"|unnamed: \d+|__index_level_0__|\.\.\.1", re.IGNORECASE)
_VECTOR = re.compile(r"(?:DenseVector\()?\[\s*([-+\d.eE,\s]*\d\.?)\s*\]\)?")
_UNIT = re.compile(r"[(\[].*[)\]]|[-%–]+|units?", re.IGNORECASE)


@dataclass(frozen=True)
class Cells:
    """What a format's reader found. Typed data comes from a program, so it has no rows to tidy away."""

    headers: list[str]
    columns: list[pa.ChunkedArray]
    notices: list[Notice]
    decimal: str | None
    is_typed: bool = False


def title_notice(layout: Layout) -> list[Notice]:
    return [Notice(f"Skipped {plural(layout.title, 'line')} above the table.")] if layout.title else []


def tidy(name: str, cells: Cells, options: FileOptions) -> Table:
    if not cells.headers:
        raise InputError("The file is empty. It needs a header and one row for each prediction.")
    spelling = Spelling(options.decimal or cells.decimal, options.dates)
    headers = [" ".join(header.strip("\ufeff\u200b").split()) for header in cells.headers]
    columns = [Column(header, header, found, spelling) for header, found in zip(headers, cells.columns, strict=False)]
    notices = list(cells.notices)
    if columns and len(columns[0]) and not cells.is_typed:
        columns = _without_added_rows(columns, notices)
    if not columns or not len(columns[0]):
        raise InputError("The file has a header but no rows. Export it again with the predictions in it.")
    columns = [column for column in columns if column.header or len(column.levels.values)]
    columns = [part for column in _with_headers(columns) for part in _unpacked(column)]
    check_width(len(columns))
    return Table(name, _uniquely_named(columns), tuple(notices))


def _with_headers(columns: list[Column]) -> Iterator[Column]:
    for place, column in enumerate(columns):
        is_index = place == 0 or column.header.startswith("__")
        if _UNNAMED.fullmatch(column.header):
            header = INDEX if is_index else f"column {place + 1}"
            column = replace(column, name=header, header=header)
        yield column


def _uniquely_named(columns: list[Column]) -> tuple[Column, ...]:
    twins: dict[str, list[Column]] = {}
    kept = []
    for column in columns:
        seen = twins.setdefault(column.header, [])
        if not any(column.cells.equals(twin.cells) for twin in seen[:10]):
            seen.append(column)
            kept.append(column)
    numbers: Counter[str] = Counter()
    taken = set(twins)
    for place, column in enumerate(kept):
        if len(twins[column.header]) > 1:
            name = column.header
            while name in taken:
                numbers[column.header] += 1
                name = f"{column.header} ({numbers[column.header]})"
            taken.add(name)
            kept[place] = replace(column, name=name)
    return tuple(kept)


def is_vector(header: str, lists: Sequence[Sequence[float | None]]) -> bool:
    """Whether lists of numbers hold a score or a flag for each class, and not a set of labels."""
    if not lists or len({len(row) for row in lists}) > 1 or meaning(header).role in (None, "id"):
        return False
    values = {value for row in lists for value in row if value is not None}
    are_flags = values <= {0, 1} and (len(lists[0]) > 2 or any(list(row) not in ([0], [1], [0, 1]) for row in lists))
    return bool(values) and (are_flags or any(value % 1 for value in values))


def _unpacked(column: Column) -> list[Column]:
    """A column for each place, where each cell spells a vector: Spark's [0.1,0.9] or NumPy's [0.1 0.9]."""
    if column.is_typed_number or meaning(column.header).role in (None, "id"):
        return [column]
    found = [_VECTOR.fullmatch(text) for text in column.sample.levels.texts[:200]]
    rows = [re.split(r"[,\s]+", match[1]) for match in found if match]
    if len(rows) < len(found) or not all(is_number(cell) for row in rows for cell in row):
        return [column]
    if not is_vector(column.header, [[float(cell) for cell in row] for row in rows]):
        return [column]
    inside = pc.utf8_trim(column.texts, "DenseVector()[] \t\n")
    parts = pc.utf8_split_whitespace(pc.replace_substring(pc.if_else(pc.equal(inside, ""), None, inside), ",", " "))
    if (odd := pc.index(pc.not_equal(pc.list_value_length(parts), len(rows[0])), True).as_py()) >= 0:
        raise InputError(
            f"Column {quoted(column.name)} holds lists of {len(rows[0])} numbers, but not in row {odd + 1:,}. "
            "Give every row a number for each class."
        )
    check_width(len(rows[0]))
    names = [f"{column.header}[{place}]" for place in range(len(rows[0]))]
    return [Column(name, name, pc.list_element(parts, place), Spelling(".")) for place, name in enumerate(names)]


def _without_added_rows(columns: list[Column], notices: list[Notice]) -> list[Column]:
    size = len(columns[0])
    blank = _rows_reading(columns, [""] * len(columns))
    headers = _rows_reading(columns, [column.header for column in columns])
    headers = np.setdiff1d(headers, blank) if all(map(_has_other_values, columns[:1])) else headers[:0]
    if len(headers):
        notices.append(Notice(f"Skipped {plural(len(headers), 'repeat')} of the header."))
    dropped = {*blank.tolist(), *headers.tolist()}
    for step, kind, is_added in ((1, "units", _is_units), (-1, "totals", _is_total)):
        for row in range(size)[::step]:
            if row in dropped:
                continue
            if size - len(dropped) < 3 or not is_added(columns, row):
                break
            dropped.add(row)
            notices.append(Notice(f"Skipped a row of {kind}."))
            if kind == "units":
                break
    if not dropped:
        return columns
    kept = np.delete(np.arange(size), list(dropped))
    return [column.take(kept) for column in columns]


def _has_other_values(column: Column) -> bool:
    """A header such as 0,1 over zeros and ones also reads as a row of data."""
    return not is_number(column.header)


def _rows_reading(columns: list[Column], texts: list[str]) -> Ints:
    """The rows whose every cell reads as given. Number columns go first, since they rule rows out at no cost."""
    rows: Ints | None = None
    for column, text in sorted(zip(columns, texts, strict=True), key=lambda pair: not pair[0].is_typed_number):
        part = column if rows is None else column.pick(rows)
        if not part.is_typed_number:
            found = np.flatnonzero(pc.equal(pc.utf8_trim_whitespace(part.texts.fill_null("")), text).to_numpy())
        elif text or not part.cells.null_count:
            found = np.empty(0, np.intp)
        else:
            found = np.flatnonzero(part.cells.is_null().to_numpy())
        rows = found if rows is None else rows[found]
        if not len(rows):
            break
    assert rows is not None
    return rows


def _is_unique_in(column: Column, text: str) -> bool:
    return bool(pc.sum(pc.equal(pc.utf8_trim_whitespace(column.texts), text)).as_py() == 1)


def _is_units(columns: list[Column], row: int) -> bool:
    cells = [(column, column.text(row)) for column in columns]
    if any(is_number(text) for _, text in cells):
        return False
    said = [(column, text) for column, text in cells if text]
    over_numbers = any(
        folded(text) not in MISSING_NUMBERS and is_number(column.text(row + 1)) and column.looks_numeric
        for column, text in said
    )
    if not over_numbers and not all(_UNIT.fullmatch(t) and not _UNIT.fullmatch(c.text(row + 1)) for c, t in said):
        return False
    return all(_is_unique_in(column, text) for column, text in said)


def _is_total(columns: list[Column], row: int) -> bool:
    cells = [(column, column.text(row)) for column in columns]
    worded = [(column, text) for column, text in cells if text and not is_number(text)]
    if len(worded) != 1 or not TOTAL_WORDS.fullmatch(worded[0][1].rstrip(": ")):
        return False
    column, word = worded[0]
    # “average” may well be a class. Then it stands among words, in a row as full as any other.
    may_be_class = folded(word) in ("average", "mean", "count") and all(text for _, text in cells)
    if may_be_class and not column.looks_numeric and meaning(column.header).role != "id":
        return False
    return _is_unique_in(column, word)
