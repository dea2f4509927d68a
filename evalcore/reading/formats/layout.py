"""The ways in which a file's first rows could be a title, a header and data, and what their cells say for each."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from statistics import median_high

from evalcore.errors import InputError
from evalcore.tables.numbers import MISSING_NUMBERS
from evalcore.tables.table import folded
from evalcore.util.messages import message

Lines = Sequence[Sequence[str]]
EMPTY = message("The file is empty. It needs a header and one row for each prediction.")
_TITLE_ROWS = 40  # the header is sought among these
_COMPARED_ROWS = 300  # below a row, in which its values are sought again
_LONE_CELL_WEIGHT = 0.2  # lines of one cell are often titles or remarks, so they count for less
_NUMBER = re.compile(r"[+−*$€(-]*([\d.,]*+[' ])*[.,]*+\d[\d.,]*+(e[+-]?\d+)? ?[%€)]?", re.IGNORECASE)
_MEASUREMENT = re.compile(r"-?\d*[.,]\d{2,}")

# In the points of guessing/readings.py.
_STANDS_OUT = 3.0  # for a header's word above a column of numbers; taken off for a measurement there
_OWN_NAMES = 4.0  # for a header that gives every column a name of its own
_RECURS = 12.0  # taken off if every name comes again in its column, as a value does
_FULL_TITLE = 1.0  # taken off for each line above the header that is as full as the data
_SECOND_LINE = 0.5  # taken off for a header of two lines


@dataclass(frozen=True)
class Layout:
    """Data begins at row `start`, counted from 0, and `title` rows with text lie above the table."""

    headers: list[str]
    start: int
    title: int
    points: float = 0.0


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell.strip()))


def usual_width(rows: Lines) -> int:
    widths = Counter(len(row) for row in rows if any(map(str.strip, row)))
    if not widths:
        raise InputError(EMPTY)
    return max(widths, key=lambda width: (widths[width] * (1 if width > 1 else _LONE_CELL_WEIGHT), width))


def possible_layouts(rows: Lines, header: int | None) -> list[Layout]:
    """`header` is the header's line or 0 for none, if the user has said so."""
    top = _Top(rows)
    if header is None:
        return list(top.layouts())
    if not 0 <= header <= len(rows):
        raise InputError(
            message("The header cannot be on line {line}. Give a line near the top of the file.", line=header)
        )
    return [top.headed(header - 1, header, rows[header - 1]) if header else top.bare(top.first_full)]


class _Top:
    """A file's first rows. `lines` are the places of those that are wide enough for a header, and are no comment."""

    def __init__(self, rows: Lines) -> None:
        self.rows, self.width = rows, usual_width(rows)
        self.filled = [len(row) - list(map(str.strip, row)).count("") for row in rows]
        self.usual = median_high(filter(None, self.filled))
        self.enough = min(self.usual, max(2, (self.usual + 1) // 2))
        self.lines = [
            place
            for place, row in enumerate(rows[:_TITLE_ROWS])
            if self.filled[place]
            and len(row) >= min(self.width, 2)
            and not (row[0].startswith("#") and len(row) != self.width)
        ] or [next(place for place, count in enumerate(self.filled) if count)]
        self.first_full = next(filter(self._is_full, self.lines), self.lines[0])

    def _is_full(self, place: int) -> bool:
        return self.filled[place] >= self.enough and len(self.rows[place]) >= self.width - 1

    def _below(self, start: int) -> Lines:
        return [row for place, row in enumerate(self.rows) if place >= start and self.filled[place]]

    def _title(self, top: int) -> int:
        return sum(map(bool, self.filled[:top]))

    def layouts(self) -> Iterator[Layout]:
        """Any line above the first that is plainly data may be the header, alone or with the line before it."""
        first, body = self.rows[self.first_full], self._below(self.first_full + 1)
        for place in self.lines:
            row, below = self.rows[place], self._below(place + 1)
            if _is_numbering(row, below) and place == self.first_full:
                yield self.headed(place, place + 1, row)
                return
            is_last = not below and place > self.lines[0]
            if self._is_full(place) and (is_last or _reads_as_data(row, below)):
                break
            is_matrix_line = place > self.first_full and len(row) > 2 and all(map(is_number, row[1:]))
            if is_matrix_line and _standing_out(self.rows[place - 1], below) > 0:
                break
            yield self.headed(place, place + 1, row)
            if place - 1 in self.lines:
                joined = _joined(self.rows[place - 1], row)
                if len(_names_in(joined)) > max(len(_names_in(self.rows[place - 1])), len(_names_in(row))):
                    yield self.headed(place - 1, place + 1, joined)
            if place > self.first_full and _standing_out(row, below) < 0:
                break
        standing_out = _standing_out(first, body)
        has_a_value = standing_out < 0 or (standing_out == 0 and any(_recurring(first, body)))
        if _reads_as_data(first, body) or (has_a_value and all(len(other) == len(first) for other in body[:1])):
            yield self.bare(self.first_full)

    def bare(self, start: int) -> Layout:
        headers = [f"column {place + 1}" for place in range(self.width)]
        return Layout(headers, start, self._title(start), _OWN_NAMES - _SECOND_LINE)

    def headed(self, top: int, start: int, cells: Sequence[str]) -> Layout:
        body = self._below(start)
        headers = _fitted(list(cells), body, usual_width(body) if body else self.width)
        has_index = not headers[0].strip()
        own_share = min((len(_names_in(headers)) + has_index) / self.usual, 1)
        points = _OWN_NAMES * own_share + _STANDS_OUT * _standing_out(self.rows[start - 1], body)
        points -= _RECURS * sum(_recurring(self.rows[start - 1], body)) / len(headers)
        points -= _FULL_TITLE * sum(count >= self.usual for count in self.filled[:top])
        return Layout(headers, start, self._title(top), points - _SECOND_LINE * (start - top - 1))


def _names_in(cells: Sequence[str]) -> set[str]:
    return set(map(folded, cells)) - {""}


def _joined(upper: Sequence[str], lower: Sequence[str]) -> list[str]:
    """A heading over several columns is written only above the first of them."""
    names, heading = [], ""
    for above, name in zip_longest(upper, lower, fillvalue=""):
        heading = above.strip() or heading
        names.append(name if heading == name else f"{heading} {name}".strip())
    return names


def _standing_out(row: Sequence[str], below: Lines) -> int:
    """1 if the row has a word above a column of numbers. Otherwise −1 if it has a measurement, and else 0."""
    columns = zip(*(other for other in below[:_TITLE_ROWS] if len(other) >= len(row)), strict=False)
    for cell, column in zip(row, columns, strict=False):
        if not _is_number_or_gap(cell) and 2 * sum(map(is_number, column)) > len(column):
            return 1
    return -any(_MEASUREMENT.fullmatch(cell.strip()) for cell in row)


def _is_number_or_gap(cell: str) -> bool:
    return is_number(cell) or folded(cell) in MISSING_NUMBERS


def _recurring(row: Sequence[str], below: Lines) -> list[bool]:
    """Whether each cell's column holds that value again, and not in a repeated header."""
    others = [other for other in below[:_COMPARED_ROWS] if len(other) == len(row) and (other != row or len(row) == 1)]
    return [cell != "" and any(other[place] == cell for other in others) for place, cell in enumerate(row)]


def _reads_as_data(row: Sequence[str], below: Lines) -> bool:
    """Whether every cell is a number, a gap or a value that comes again."""
    recurs = _recurring(row, below)
    is_uniform = len({folded(cell) for cell in row}) == 1 and len(row) > 1
    is_token = sum(recurs) >= max(2, len(row) - 1) and not all(map(is_number, row[1:]))  # a word beside its tags
    return is_uniform or is_token or all(again or _is_number_or_gap(row[place]) for place, again in enumerate(recurs))


def _is_numbering(row: Sequence[str], body: Lines) -> bool:
    """pandas numbers the columns of a bare array 0, 1, 2…"""
    cells = [cell.strip() for cell in row if cell.strip()]
    if cells != list(map(str, range(len(cells)))):
        return False
    has_other_values = any(not other[0].strip().isdecimal() for other in body[:_COMPARED_ROWS])
    return len(cells) > 2 or not row[0].strip() or (len(cells) == 2 and (has_other_values or len(body) == 2))


def _fitted(headers: list[str], body: Lines, width: int) -> list[str]:
    """Headers for rows of `width` cells, where the header line has fewer or more."""
    while len(headers) > width and not headers[-1].strip():
        headers.pop()
    lacking = width - len(headers)
    if lacking <= 0:
        return headers
    is_trailing = not any(cell.strip() for row in body if len(row) == width for cell in row[len(headers) :])
    if is_trailing or folded(headers[-1]) == "distribution":  # Weka names only the first probability
        return headers + [""] * lacking
    first = [row[0] for row in body]
    last = {row[-1] for row in body}
    is_split_number = all(map(str.isdecimal, last)) and 2 * len(last) > len(body) > 8  # an unquoted decimal comma
    if lacking == 1 and len(set(first)) == len(first) and not is_split_number:  # R names no column for its row names
        return ["", *headers]
    return headers
