"""From a file's cells to a table: unique names, and none of the rows that people add around their data."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
import pyarrow.compute as pc

from evalcore.errors import InputError, Notice
from evalcore.reading.formats.cells import Cells
from evalcore.reading.formats.layout import EMPTY, Layout, is_number
from evalcore.reading.formats.nested import unpacked
from evalcore.reading.formats.source import FileOptions, check_width
from evalcore.reading.formats.tagged_words import word_by_word
from evalcore.reading.formats.units import with_serial_dates, without_unit
from evalcore.reading.labels.label_sets import may_hold_lists
from evalcore.tables.column import Column, Spelling
from evalcore.tables.numbers import MISSING_NUMBERS
from evalcore.tables.opaque import new_column
from evalcore.tables.profile import profile
from evalcore.tables.table import INDEX, Table, folded
from evalcore.tables.unread import Unread, UnreadColumn
from evalcore.tables.vocabulary import METRIC_WORDS, REMARK, TOTAL_WORDS
from evalcore.util.arrays import Ints
from evalcore.util.messages import message
from evalcore.util.wording import counted

_UNNAMED = re.compile(r"|unnamed: \d+|__index_level_0__|\.\.\.1", re.IGNORECASE)
_MOST_FOOTERS = 20
_FEWEST_ROWS_LEFT = 3  # in a shorter table, an odd row cannot be told from the data
_MOST_TWINS_COMPARED = 10  # or many columns under one header would take quadratic time
_MOST_SUMMED_COLUMNS = 200  # are looked at for a row of totals
_FEWEST_SUMMED_ROWS = 4  # among fewer, one row is too often the sum of the others by chance
_TOTAL_OVER_LARGEST = 1.5  # only a last value that stands out this much is checked against the column's sum
_TOTAL_TOLERANCE = 2e-3  # the cells above a total may have been rounded
_UNIT = re.compile(r"[(\[].*[)\]]|[-%–]+|units?", re.IGNORECASE)


def title_notice(layout: Layout) -> list[Notice]:
    if not layout.title:
        return []
    return [
        Notice(counted("Skipped {count} line above the table.", "Skipped {count} lines above the table.", layout.title))
    ]


def tidy(name: str, cells: Cells, options: FileOptions) -> Table:
    if not cells.headers:
        raise InputError(EMPTY)
    spelling = Spelling(options.decimal or cells.decimal, options.dates)
    headers = [" ".join(header.strip("\ufeff\u200b").split()) for header in cells.headers]
    columns = _as_columns(headers, cells, spelling)
    notices = list(cells.notices)
    if columns and len(columns[0]) and not cells.is_typed:
        columns = _without_added_rows(columns, notices)
    if not columns or not len(columns[0]):
        raise InputError(message("The file has a header but no rows. Export it again with the predictions in it."))
    columns = [column for column in columns if column.header or len(column.levels.values)]
    columns = [part for column in word_by_word(list(_with_headers(columns)), notices) for part in unpacked(column)]
    if not columns:
        raise InputError(EMPTY)
    if not cells.is_typed:
        columns = [with_serial_dates(without_unit(column, notices), notices) for column in columns]
    check_width(len(columns))
    return Table(
        name, _uniquely_named(columns), tuple(notices), ("decimal", "dates", *cells.options), roles=cells.roles
    )


def _as_columns(headers: list[str], cells: Cells, spelling: Spelling) -> list[Column]:
    """A column stays unread only if its header is its name. Otherwise its cells decide whether it is kept.

    That also goes for a header such as “column 3”, which an unnamed column may be about to get too.
    """
    columns: list[Column] = []
    uses = Counter(headers)
    for header, content in zip(headers, cells.columns, strict=False):
        if not isinstance(content, Unread):
            columns.append(new_column(header, header, content, spelling))
        elif uses[header] > 1 or _UNNAMED.fullmatch(header) or header.startswith("column "):
            columns.append(new_column(header, header, content.read(), spelling))
        else:
            columns.append(UnreadColumn(header, header, content, spelling))
    return columns


def _with_headers(columns: list[Column]) -> Iterator[Column]:
    for place, column in enumerate(columns):
        is_index = place == 0 or column.header.startswith("__")
        if _UNNAMED.fullmatch(column.header):
            header = INDEX if is_index else f"column {place + 1}"
            column = replace(column, name=header, header=header)
        yield column


def _uniquely_named(columns: list[Column]) -> tuple[Column, ...]:
    """Drops a column that repeats another's header and cells. Columns that only share a header are numbered."""
    by_header: dict[str, list[Column]] = {}
    distinct = []
    for column in columns:
        twins = by_header.setdefault(column.header, [])
        if not any(column.cells.equals(twin.cells) for twin in twins[:_MOST_TWINS_COMPARED]):
            twins.append(column)
            distinct.append(column)
    numbers: Counter[str] = Counter()
    taken = set(by_header)
    for place, column in enumerate(distinct):
        if len(by_header[column.header]) > 1:
            name = column.header
            while name in taken:
                numbers[column.header] += 1
                name = f"{column.header} ({numbers[column.header]})"
            taken.add(name)
            distinct[place] = replace(column, name=name)
    return tuple(distinct)


def _without_added_rows(columns: list[Column], notices: list[Notice]) -> list[Column]:
    size = len(columns[0])
    blank = _rows_reading(columns, [""] * len(columns))
    dropped = set(_fillers(columns, blank).tolist())
    if not is_number(columns[0].header):  # a header such as 0,1 also reads as a row of data
        repeats = np.setdiff1d(_rows_reading(columns, [column.header for column in columns]), blank).tolist()
        dropped.update(repeats)
        if repeats:
            notices.append(
                Notice(
                    counted(
                        "Skipped {count} repeat of the header.", "Skipped {count} repeats of the header.", len(repeats)
                    )
                )
            )
    for skipped, is_added, rows, most in (
        (message("Skipped a row of units."), _is_units, range(size), 1),
        (message("Skipped a row of totals or remarks."), _is_footer, range(size)[::-1], _MOST_FOOTERS),
    ):
        for row in list(islice((row for row in rows if row not in dropped), most)):
            if size - len(dropped) < _FEWEST_ROWS_LEFT or not is_added(columns, row):
                break
            dropped.add(row)
            notices.append(Notice(skipped))
    if not dropped:
        return columns
    data_rows = np.delete(np.arange(size), list(dropped))
    return [column.take(data_rows) for column in columns]


def _fillers(columns: list[Column], blank: Ints) -> Ints:
    """Those of the blank rows that stand for nothing."""
    size = len(columns[0])
    if len(columns) == 1:  # a lone column is paired by position, so a gap must keep its place
        return blank[blank == np.arange(size - len(blank), size)]
    if not len(blank) or any(size - column.levels.sizes.sum() == len(blank) for column in columns):
        return blank
    has_lists = any(profile(column).role and may_hold_lists(column) for column in columns)
    return blank[:0] if has_lists else blank  # empty sets of labels


def _rows_reading(columns: list[Column], texts: list[str]) -> Ints:
    """The rows whose every cell reads as given. Number columns go first, since they rule rows out at no cost."""

    rows: Ints | None = None
    for column, text in sorted(zip(columns, texts, strict=True), key=lambda pair: not pair[0].is_typed_number):
        part = column if rows is None else column.pick(rows)
        if not part.is_typed_number:
            matching = np.flatnonzero(pc.equal(pc.utf8_trim_whitespace(part.texts.fill_null("")), text).to_numpy())
        elif text or not part.cells.null_count:
            matching = np.empty(0, np.intp)
        else:
            matching = np.flatnonzero(part.cells.is_null().to_numpy())
        rows = matching if rows is None else rows[matching]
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
    filled = [(column, text) for column, text in cells if text]
    is_above_numbers = any(
        folded(text) not in MISSING_NUMBERS and is_number(column.text(row + 1)) and column.looks_numeric
        for column, text in filled
    )
    if not is_above_numbers and not all(_is_unit_above_data(column, text, row) for column, text in filled):
        return False
    return all(_is_unique_in(column, text) for column, text in filled)


def _is_unit_above_data(column: Column, text: str, row: int) -> bool:
    return bool(_UNIT.fullmatch(text)) and not _UNIT.fullmatch(column.text(row + 1))


def _sums_the_rest(columns: list[Column], row: int) -> bool:
    """Whether a last row holds the totals of the others, under whatever word."""
    if row < _FEWEST_SUMMED_ROWS:
        return False
    numeric = [
        column
        for column in columns[:_MOST_SUMMED_COLUMNS]
        if is_number(column.text(row)) and column.looks_numeric and column.sample.kind == "number"
    ]
    peaking = [column for column in numeric if len(column) == row + 1 and _ends_in_a_peak(column)]
    sums = sum(map(_ends_in_its_sum, peaking))
    fewest_sums = 1 if len(numeric) < len(columns) else 2  # in a row of nothing but numbers, one sum could be chance
    return sums == len(peaking) and sums >= fewest_sums


def _ends_in_a_peak(column: Column) -> bool:
    sizes = np.abs(column.sample.numbers())
    return bool(sizes[-1] > _TOTAL_OVER_LARGEST * np.fmax.reduce(sizes[:-1]))


def _ends_in_its_sum(column: Column) -> bool:
    if column.kind != "number":
        return False
    values = column.numbers()
    return bool(np.isclose(values[-1], np.nansum(values[:-1]), rtol=_TOTAL_TOLERANCE))


def _is_footer(columns: list[Column], row: int) -> bool:
    cells = [(column, column.text(row)) for column in columns]
    if len(cells) > 1 and REMARK.match(cells[0][1]) and not any(text for _, text in cells[1:]):
        return _is_unique_in(*cells[0])
    if _sums_the_rest(columns, row):
        return True
    worded = [(column, text) for column, text in cells if text and not is_number(text)]
    if len(worded) != 1:
        return False
    column, word = worded[0]
    is_result = METRIC_WORDS.search(word) and (column.looks_numeric or not all(text for _, text in cells))
    if not is_result and not TOTAL_WORDS.fullmatch(word.rstrip(": ")):
        return False
    # “average” may well be a class. Then it stands among words, in a row as full as any other.
    may_be_class = folded(word) in ("average", "mean", "count") and all(text for _, text in cells)
    if may_be_class and not column.looks_numeric and profile(column).role != "id":
        return False
    return _is_unique_in(column, word)
