"""Where the table starts among a file's first rows, and what its columns are called."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median_high

from evalcore.errors import InputError
from evalcore.tables.numbers import MISSING_NUMBERS
from evalcore.tables.table import folded
from evalcore.tables.vocabulary import meaning

Lines = Sequence[Sequence[str]]
EMPTY = "The file is empty. It needs a header and one row for each prediction."
_TITLE_ROWS = 40  # the header is sought among these
_LONGEST_HEADER = 200  # characters; a longer cell is prose
_COMPARED_ROWS = 300  # below a row, in which its values are sought again
_LONE_CELL_WEIGHT = 0.2  # lines of one cell are often titles or remarks, so they count for less
_NUMBER = re.compile(r"[+−*$€(-]*([\d.,]*+[' ])*[.,]*+\d[\d.,]*+(e[+-]?\d+)? ?[%€)]?", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """Data begins at row `start`, counted from 0, and `title` rows with text lie above the table."""

    headers: list[str]
    start: int
    title: int


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell.strip()))


def usual_width(rows: Lines) -> int:
    widths = Counter(len(row) for row in rows if any(map(str.strip, row)))
    if not widths:
        raise InputError(EMPTY)
    return max(widths, key=lambda width: (widths[width] * (1 if width > 1 else _LONE_CELL_WEIGHT), width))


def find_layout(rows: Lines, header: int | None) -> Layout:
    width = usual_width(rows)
    if header:
        if not 0 < header <= len(rows):
            raise InputError(f"The header cannot be on line {header}. Give a line near the top of the file.")
        top = header - 1
    else:
        top = _first_row(rows, width)
    title = sum(any(cell.strip() for cell in row) for row in rows[:top])
    body = [row for row in rows[top + 1 :] if any(map(str.strip, row))]
    if header == 0 or (header is None and _is_data(rows[top], body)):
        return Layout([f"column {place + 1}" for place in range(width)], top, title)
    width = usual_width(body) if body else width
    return Layout(_fitted(list(rows[top]), body, width), top + 1, title)


def _first_row(rows: Lines, width: int) -> int:
    """The row above the data that names most roles, else the first that is about as full as the data."""
    filled = [len(row) - list(map(str.strip, row)).count("") for row in rows]
    usual = median_high(filter(None, filled))
    enough = min(usual, max(2, (usual + 1) // 2))
    candidates = [
        place
        for place, row in enumerate(rows[:_TITLE_ROWS])
        if filled[place] and len(row) >= min(width, 2) and not (row[0].startswith("#") and len(row) != width)
    ]
    full = [place for place in candidates if filled[place] >= enough and len(rows[place]) >= width - 1]
    roles_named: dict[int, int] = {}
    for place in candidates:
        # A line of a confusion matrix, such as “Predicted no,940,10”, names a role and is no header.
        is_matrix_line = roles_named and len(rows[place]) > 2 and all(map(is_number, rows[place][1:]))
        if not is_matrix_line and not _reads_as_data(rows[place], rows[place + 1 :]):
            roles = {meaning(cell).role for cell in rows[place] if _names_role(cell)}
            # Below a full row, a single word such as “True” or “real” is a value.
            is_value = len(roles) == 1 and any(above < place and filled[above] >= usual for above in full)
            roles_named[place] = 0 if is_value else len(roles)
        elif filled[place] >= enough and (roles_named or any(map(is_number, rows[place]))):
            break
    if any(roles_named.values()):
        return max(roles_named, key=lambda place: (roles_named[place], len(rows[place]) == width, filled[place]))
    if full:
        return full[0]
    if candidates:
        return candidates[0]
    return next(place for place, count in enumerate(filled) if count)


def _names_role(cell: str) -> bool:
    return len(cell) < _LONGEST_HEADER and meaning(cell).role is not None and len(meaning(cell).rest) <= 1


def _reads_as_data(row: Sequence[str], below: Lines) -> bool:
    """Whether every cell is a number, a gap or a value that its column holds again, and not as a repeated header."""
    others = [other for other in below[:_COMPARED_ROWS] if len(other) == len(row) and (other != row or len(row) == 1)]
    is_uniform = len({folded(cell) for cell in row}) == 1 and len(row) > 1
    recurring = sum(any(other[place] == cell != "" for other in others) for place, cell in enumerate(row))
    is_token = recurring >= max(2, len(row) - 1) and not all(map(is_number, row[1:]))  # a word beside its tags
    if is_uniform or is_token:
        return True
    return all(
        is_number(cell) or folded(cell) in MISSING_NUMBERS or any(other[place] == cell for other in others)
        for place, cell in enumerate(row)
    )


def _is_data(row: Sequence[str], body: Lines) -> bool:
    cells = [cell.strip() for cell in row if cell.strip()]
    if any(len(other) != len(row) for other in body[:1]):
        return False
    # pandas numbers the columns of a bare array 0, 1, 2…
    if cells == list(map(str, range(len(cells)))):
        has_other_values = any(not cell.strip().isdecimal() for other in body[:_COMPARED_ROWS] for cell in other[:1])
        if len(cells) > 2 or not row[0].strip() or (len(cells) == 2 and (has_other_values or len(body) == 2)):
            return False
    if _reads_as_data(row, body):
        names_only_roles = bool(cells) and all(map(_names_role, cells))
        return not names_only_roles or any(cells[0] in other for other in body)
    # Beside an id or a free text, a decimal fraction gives a data row away.
    return not any(map(_names_role, cells)) and any(re.fullmatch(r"-?\d*[.,]\d{2,}", cell) for cell in cells)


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
