"""A saved confusion matrix, as a table with a line and a count for each of its cells."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from evalcore.errors import AmbiguousError, InputError, Notice
from evalcore.options import MATRIX
from evalcore.reading.formats.layout import is_number
from evalcore.reading.formats.tidy import Cells
from evalcore.reading.labels.class_columns import Pattern
from evalcore.tables.column import Column, Spelling
from evalcore.tables.labels import canonical
from evalcore.tables.unread import Unread
from evalcore.tables.vocabulary import TOTAL_WORDS, meaning, words

_BINARY_CELLS = {
    "tp": ("positive", "positive"),
    "fn": ("positive", "negative"),
    "fp": ("negative", "positive"),
    "tn": ("negative", "negative"),
}
_MOST_CLASSES = 1_000
_MARGIN = re.compile(rf"all|{TOTAL_WORDS.pattern}", re.IGNORECASE)
_SIDES = {"truth": "rows", "label": "rows", "prediction": "columns"}  # where the truth is, given what the rows are


_MOST_MARGINS = 3  # rows or columns of labels and totals, by which a matrix may differ from a square
_LONGEST_LIST = 6  # of TP, FN, FP and TN with a line or two besides
_SMALL_HEIGHT = 30  # a taller table is first checked for whole numbers, which spares turning it all into text

_Grid = list[list[str]]
_Line = tuple[str, str, str]  # the truth, the prediction and their count


def as_counted_lines(cells: Cells, truth_on: str | None) -> Cells | None:
    """None if the cells are no matrix."""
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
    lines = _four_counts(grid) or _labelled(grid, truth_on)
    if not lines and not has_header:
        lines = _bare(grid, truth_on)
    if lines is None:
        return None
    if any(re.fullmatch(r"0[.,]\d*[1-9]\d*|.*%", count) for _, _, count in lines):
        raise InputError("The matrix holds shares, which do not say how many rows there were. Export the counts.")
    columns = [pa.chunked_array([pa.array(part, pa.string())]) for part in zip(*lines, strict=True)]
    columns[2] = pc.replace_substring_regex(columns[2], r"[,.' ](\d{3})", r"\1")
    notice = Notice("The file is a confusion matrix, so it has no scores and no single rows.")
    return Cells(
        ["truth", "prediction", "count"], columns, [notice], ".", is_typed=True, options=(*cells.options, "matrix")
    )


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
    if len(grid) > 3 and _MARGIN.fullmatch(grid[-1][0]):
        grid = grid[:-1]
    if len(grid[0]) > 3 and _MARGIN.fullmatch(grid[0][-1]):
        grid = [row[:-1] for row in grid]
    (corner, *top), body = grid[0], grid[1:]
    if len(body) < 2 or len(top) < 2 or not all(is_number(cell) or not cell for row in body for cell in row[1:]):
        return None
    row_role, rows = _without_role([row[0] for row in body])
    column_role, columns = _without_role(top)
    fewer, more = sorted((set(rows), set(columns)), key=len)
    if len(set(rows)) < len(rows) or len(set(columns)) < len(columns) or not fewer <= more:
        return None
    corner_role = meaning(re.split(r"[\\/|]| vs\b| by ", corner)[0]).role
    facing = {"truth": "prediction", "prediction": "truth"}.get(column_role or "")
    side = truth_on or _SIDES.get(row_role or facing or corner_role or "")
    return _lines(rows, columns, [row[1:] for row in body], side)


def _without_role(labels: list[str]) -> tuple[str | None, list[str]]:
    """“Actual cat” and “Actual dog” are the truth's cat and dog."""
    pattern = Pattern.shared_by(labels)
    if pattern.meaning.role not in ("truth", "prediction"):
        return None, list(map(canonical, labels))
    return pattern.meaning.role, [canonical(pattern.middle(label) or label) for label in labels]


def _bare(grid: _Grid, truth_on: str | None) -> list[_Line] | None:
    if len(grid) != len(grid[0]) or len(grid) < 2 or not all(is_number(cell) for row in grid for cell in row):
        return None
    if truth_on is None and not all(canonical(cell).isdecimal() for row in grid for cell in row):
        return None
    labels = list(map(str, range(len(grid))))
    return _lines(labels, labels, grid, truth_on)


def _lines(rows: list[str], columns: list[str], counts: _Grid, side: str | None) -> list[_Line]:
    if side is None:
        raise AmbiguousError(
            "This looks like a confusion matrix. Say whether the truth is on its rows or its columns.", matrix=MATRIX
        )
    cells = [(rows[i], columns[j], count or "0") for i, line in enumerate(counts) for j, count in enumerate(line)]
    return cells if side == "rows" else [(truth, predicted, count) for predicted, truth, count in cells]
