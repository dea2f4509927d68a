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

_FOUR = {
    "tp": ("positive", "positive"),
    "fn": ("positive", "negative"),
    "fp": ("negative", "positive"),
    "tn": ("negative", "negative"),
}
_MOST_CLASSES = 1_000
_MARGIN = re.compile(rf"all|{TOTAL_WORDS.pattern}", re.IGNORECASE)
_SIDES = {"truth": "rows", "label": "rows", "prediction": "columns"}  # where the truth is, given what the rows are


def as_counted_lines(cells: Cells, truth_on: str | None) -> Cells | None:
    """None if the cells are no matrix."""
    height, width = len(cells.columns[0]) if cells.columns else 0, len(cells.headers)
    is_square = abs(width - height) <= 3 and width <= _MOST_CLASSES
    if not height or (not is_square and max(height, width) > 6) or (cells.is_typed and truth_on is None and width != 4):
        return None
    columns = [one.read() if isinstance(one, Unread) else one for one in cells.columns]
    if height > 30 and not all(Column("", "", c[-3:], Spelling()).is_whole for c in columns[1:4]):
        return None
    has_header = cells.headers[0] != "column 1"
    body = [[(text or "").strip() for text in column.cast(pa.string()).to_pylist()] for column in columns[:width]]
    grid = [list(map(str.strip, cells.headers))] * has_header + [
        list(row) for row in zip(*body, strict=True) if any(row)
    ]
    lines = _four_counts(grid) or _labelled(grid, truth_on) or (None if has_header else _bare(grid, truth_on))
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


def _four_counts(grid: list[list[str]]) -> list[tuple[str, str, str]] | None:
    for pairs in (zip(*grid, strict=True), grid):
        counts = {_short(pair[0]): pair[1] for pair in pairs if len(pair) == 2 and is_number(pair[1])}
        if counts.keys() >= _FOUR.keys():
            return [(*cell, counts[name]) for name, cell in _FOUR.items()]
    return None


def _short(name: str) -> str:
    """TP for “True positives”."""
    parts = words(name)
    return "".join(word[0] for word in parts) if len(parts) == 2 else "".join(parts)


def _labelled(grid: list[list[str]], truth_on: str | None) -> list[tuple[str, str, str]] | None:
    if len(grid) > 3 and _MARGIN.fullmatch(grid[-1][0]):
        grid = grid[:-1]
    if len(grid[0]) > 3 and _MARGIN.fullmatch(grid[0][-1]):
        grid = [row[:-1] for row in grid]
    (corner, *top), body = grid[0], grid[1:]
    if len(body) < 2 or len(top) < 2 or not all(is_number(cell) or not cell for row in body for cell in row[1:]):
        return None
    (row_role, rows), (column_role, columns) = _without_role([row[0] for row in body]), _without_role(top)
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
    role = pattern.meaning.role if pattern.meaning.role in ("truth", "prediction") else None
    return role, [canonical((role and pattern.middle(label)) or label) for label in labels]


def _bare(grid: list[list[str]], truth_on: str | None) -> list[tuple[str, str, str]] | None:
    if len(grid) != len(grid[0]) or len(grid) < 2 or not all(is_number(cell) for row in grid for cell in row):
        return None
    if truth_on is None and not all(canonical(cell).isdecimal() for row in grid for cell in row):
        return None
    labels = list(map(str, range(len(grid))))
    return _lines(labels, labels, grid, truth_on)


def _lines(
    rows: list[str], columns: list[str], counts: list[list[str]], side: str | None
) -> list[tuple[str, str, str]]:
    if side is None:
        raise AmbiguousError(
            "This looks like a confusion matrix. Say whether the truth is on its rows or its columns.", matrix=MATRIX
        )
    cells = [(rows[i], columns[j], count or "0") for i, line in enumerate(counts) for j, count in enumerate(line)]
    return cells if side == "rows" else [(truth, said, count) for said, truth, count in cells]
