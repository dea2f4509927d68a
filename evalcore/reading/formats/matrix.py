"""A saved confusion matrix, as a table with a line and a count for each of its cells."""

import re
from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa

from evalcore.errors import AmbiguousError, InputError, Notice
from evalcore.options import MATRIX
from evalcore.reading.formats.cells import Cells
from evalcore.reading.formats.layout import is_number
from evalcore.reading.formats.source import FileOptions
from evalcore.reading.labels.class_columns import Pattern
from evalcore.tables.column import Column, Spelling
from evalcore.tables.labels import canonical
from evalcore.tables.numbers import NotNumbersError, parse_numbers
from evalcore.tables.unread import Unread
from evalcore.tables.vocabulary import METRIC_WORDS, TOTAL_WORDS, meaning, words
from evalcore.util.messages import message
from evalcore.util.wording import counted, quoted

_BINARY_CELLS = {
    "tp": ("positive", "positive"),
    "fn": ("positive", "negative"),
    "fp": ("negative", "positive"),
    "tn": ("negative", "negative"),
}
_MOST_CLASSES = 1_000
_MARGIN = re.compile(rf"all|{TOTAL_WORDS.pattern}", re.IGNORECASE)
_SIDES = {"truth": "rows", "label": "rows", "prediction": "columns"}  # where the truth is, given what the rows are

_FACING = {"truth": "prediction", "prediction": "truth"}
_MOST_MARGINS = 3  # rows or columns of labels and totals, by which a matrix may differ from a square
_LONGEST_LIST = 6  # of TP, FN, FP and TN with a line or two besides
_SMALL_HEIGHT = 30  # a taller table is first checked for whole numbers, which spares turning it all into text

_FEWEST_TO_TELL = 50  # rows; among fewer, totals may be equal by chance
_FEWEST_LINES = 3  # the labels and two classes
_ROLES = ("truth", "prediction", "count")

_Grid = list[list[str]]
_Line = tuple[str, str, str]  # the truth, the prediction and their count


def as_counted_lines(cells: Cells, options: FileOptions) -> Cells | None:
    """None if the cells are no matrix."""
    truth_on, (cells, beside) = options.matrix, _without_side_table(cells)
    if not _has_matrix_shape(cells, truth_on):
        return None
    columns = [column.read() if isinstance(column, Unread) else column for column in cells.columns]
    if len(columns[0]) > _SMALL_HEIGHT and not all(map(_ends_in_whole_numbers, columns[1:4])):
        return None
    texts = [_stripped_texts(column) for column in columns[: len(cells.headers)]]
    grid = [list(row) for row in zip(*texts, strict=True) if any(row)]
    has_header = cells.headers[0] != "column 1"
    if has_header:
        grid.insert(0, [header.strip() for header in cells.headers])
    if not grid:
        return None
    while len(grid[0]) > 1 and not any(row[-1] for row in grid):  # a separator at the end of each line
        grid = [row[:-1] for row in grid]
    notices = [Notice(message("The file is a confusion matrix, so it has no scores and no single rows."))]
    if beside:
        notices.append(
            Notice(
                counted(
                    "Left out {count} column beside the matrix.", "Left out {count} columns beside the matrix.", beside
                )
            )
        )
    if cells.is_from_numpy and truth_on is None:
        truth_on = "rows"
        notices.append(Notice(message("Its rows were read as the truth, since scikit-learn prints them so.")))
    lines = _four_counts(grid) or _labelled(grid, truth_on) or _unlabelled(grid, truth_on, has_header=has_header)
    if lines is None:
        return None
    truth, predicted, counts = zip(*lines, strict=True)
    parts = (truth, predicted, _whole_counts(counts, options.decimal))
    return Cells(
        list(_ROLES),
        [pa.chunked_array([pa.array(part, pa.string())]) for part in parts],
        notices,
        ".",
        is_typed=True,
        options=(*cells.options, "matrix"),
        roles={role: role for role in _ROLES},
    )


def _without_side_table(cells: Cells) -> tuple[Cells, int]:
    """If the first column lists the next columns' headers, just those, and the number of columns beyond them."""
    size = len(cells.columns[0]) if cells.columns else 0
    beside = len(cells.headers) - size - 1
    if size < _FEWEST_LINES or beside < _MOST_MARGINS or isinstance(cells.columns[0], Unread):
        return cells, 0
    if cells.columns[0].type != pa.string() and not pa.types.is_dictionary(cells.columns[0].type):
        return cells, 0
    if _stripped_texts(cells.columns[0]) != [header.strip() for header in cells.headers[1 : size + 1]]:
        return cells, 0
    return replace(cells, headers=cells.headers[: size + 1], columns=cells.columns[: size + 1]), beside


def _whole_counts(counts: Sequence[str], decimal: str | None) -> list[str]:
    """50.000 is fifty if every count has such decimals, and fifty thousand beside one that has none."""
    are_decimals = all(re.fullmatch(r"\d+[.,]0+", count) or count == "0" for count in counts)
    if decimal is None:
        marks = {mark for count in counts for mark in re.findall(r"[.,]", count)}
        are_grouped = all(re.fullmatch(r"\d+|[1-9]\d{0,2}([.,' ]\d{3})+", count) for count in counts)
        decimal = "," if (marks == {"."}) == (are_grouped and not are_decimals) and len(marks) == 1 else "."
    try:
        values = parse_numbers(pa.array(counts, pa.string()), decimal)
    except NotNumbersError as fault:
        raise InputError(
            message("The matrix has {value}, where a count is needed.", value=quoted(counts[fault.position]))
        ) from None
    if (values % 1 != 0).any() or any(count.endswith("%") for count in counts):
        raise InputError(
            message(
                "The matrix holds shares or weighted sums, which do not say how many rows there were. Export the "
                "counts."
            )
        )
    return [f"{value:.0f}" for value in values]


def _has_matrix_shape(cells: Cells, truth_on: str | None) -> bool:
    if not cells.columns or not len(cells.columns[0]):
        return False
    height, width = len(cells.columns[0]), len(cells.headers)
    if cells.is_typed and truth_on is None and width != len(_BINARY_CELLS):
        return False
    is_square = abs(width - height) <= _MOST_MARGINS and width <= _MOST_CLASSES
    return is_square or max(height, width) <= _LONGEST_LIST


def _ends_in_whole_numbers(cells: pa.ChunkedArray) -> bool:
    return Column("", "", cells[-3:], Spelling()).is_whole


def _stripped_texts(cells: pa.ChunkedArray) -> list[str]:
    return [(text or "").strip() for text in cells.cast(pa.string()).to_pylist()]


def _four_counts(grid: _Grid) -> list[_Line] | None:
    for pairs in (zip(*grid, strict=True), grid):
        counts = {_short(pair[0]): pair[1] for pair in pairs if len(pair) == 2 and is_number(pair[1])}
        if counts.keys() >= _BINARY_CELLS.keys():
            return [(*cell, counts[name]) for name, cell in _BINARY_CELLS.items()]
    return None


def _short(name: str) -> str:
    """TP for “True positives”."""
    parts = words(name)
    return "".join(word[0] for word in parts) if len(parts) == 2 else "".join(parts)


def _labelled(grid: _Grid, truth_on: str | None) -> list[_Line] | None:
    """The last rows and columns may hold totals or rates."""
    for _ in range(2):
        while len(grid) > _FEWEST_LINES and _is_margin(grid):
            grid = grid[:-1]
        grid = [list(line) for line in zip(*grid, strict=True)]
    return _with_labels(grid, truth_on) if min(len(grid), len(grid[0])) >= _FEWEST_LINES else None


def _is_margin(grid: _Grid) -> bool:
    """Of the last row. A class may be called “error” or “mean” too, but then it has a column, and is no sum."""
    (name, *cells), above = grid[-1], grid[1:-1]
    if not _MARGIN.fullmatch(name) and not METRIC_WORDS.search(name):
        return False
    if name not in grid[0][1:]:
        return True
    counts = [[re.sub(r"\D", "", cell) or "0" for cell in line[1:3]] for line in (*above, [name, *cells])]
    is_summed = all(sum(map(int, line[:-1])) == int(line[-1]) for line in zip(*counts, strict=True))
    return is_summed or not all(cell.isdecimal() for cell in cells)


def _with_labels(grid: _Grid, truth_on: str | None) -> list[_Line] | None:
    (corner, *top), body = grid[0], grid[1:]
    if not all(is_number(cell) or not cell for row in body for cell in row[1:]):
        return None
    row_role, rows = _without_role([row[0] for row in body])
    column_role, columns = _without_role(top)
    if set(rows).isdisjoint(columns):  # a header in capitals
        columns = [next((row for row in rows if row.casefold() == name.casefold()), name) for name in columns]
    is_index = rows == _numbered(len(columns)) and not row_role and not corner  # as pandas numbers the rows
    if is_index and set(rows).isdisjoint(columns) and not _name_roles(top):
        rows = columns
    fewer, more = sorted((set(rows), set(columns)), key=len)
    if len(set(rows)) < len(rows) or len(set(columns)) < len(columns) or not fewer <= more:
        return None
    row_axis, _, column_axis = re.sub(r"[/|]| vs\b| by ", r"\\", corner).partition("\\")
    facing = _FACING.get(column_role or meaning(column_axis).role or "")
    side = truth_on or _SIDES.get(row_role or facing or meaning(row_axis).role or "")
    return _lines(rows, columns, [row[1:] for row in body], side)


def _without_role(labels: list[str]) -> tuple[str | None, list[str]]:
    """“Actual cat” and “Actual dog” are the truth's cat and dog."""
    shared = Pattern.shared_by(labels)
    role_words = [re.match(r"[^\W_]*[\W_]*", shared.before), re.search(r"[\W_]*[^\W_]*$", shared.after)]
    first, last = (match[0] if match else "" for match in role_words)
    for pattern in (Pattern(shared.before, ""), Pattern(first, ""), Pattern("", last), shared):
        if pattern.meaning.role in _FACING and not pattern.meaning.rest:
            return pattern.meaning.role, [
                canonical((pattern.middle(label) or label).strip(" :_-=")) for label in labels
            ]
    return None, list(map(canonical, labels))


def _numbered(size: int) -> list[str]:
    return list(map(str, range(size)))


def _name_roles(headers: list[str]) -> bool:
    """Whether these are headers such as y_true and y_pred, over a few rows of predictions."""
    return len({meaning(header).role for header in headers}) > 1


def _unlabelled(grid: _Grid, truth_on: str | None, *, has_header: bool) -> list[_Line] | None:
    """A square of counts, of which at most the columns have names."""
    counts = grid[1:] if has_header else grid
    if len(counts) != len(grid[0]) or len(counts) < 2 or not all(is_number(cell) for row in counts for cell in row):
        return None
    if truth_on is None and not all(canonical(cell).isdecimal() for row in counts for cell in row):
        return None
    role, labels = _without_role(grid[0]) if has_header else (None, _numbered(len(counts)))
    if has_header and role is None and truth_on is None and _name_roles(grid[0]):
        return None
    return _lines(labels, labels, counts, truth_on or _SIDES.get(_FACING.get(role or "", "")))


def _lines(rows: list[str], columns: list[str], counts: _Grid, side: str | None) -> list[_Line]:
    side = side or _side_by_totals(counts)
    if side is None:
        raise AmbiguousError(
            message("This looks like a confusion matrix. Say whether the truth is on its rows or its columns."),
            matrix=MATRIX,
        )
    cells = [(rows[i], columns[j], count or "0") for i, line in enumerate(counts) for j, count in enumerate(line)]
    return cells if side == "rows" else [(truth, predicted, count) for predicted, truth, count in cells]


def _side_by_totals(counts: _Grid) -> str | None:
    """A test set may have equally many of each class, which a model's answers hardly will. It lacks no class."""
    if not all(cell.isdecimal() for line in counts for cell in line) or len(counts) != len(counts[0]):
        return None
    totals = [[sum(map(int, line)) for line in lines] for lines in (counts, zip(*counts, strict=True))]
    for are_true in ([len(set(sums)) == 1 for sums in totals], [min(sums) > 0 for sums in totals]):
        if are_true[0] != are_true[1] and sum(totals[0]) >= _FEWEST_TO_TELL:
            return MATRIX[are_true.index(True)]
    return None
