"""A confusion matrix as NumPy, pandas or R print it, among any other lines."""

import re

import pyarrow as pa

from evalcore.errors import ONLY_METRICS, InputError
from evalcore.reading.formats.cells import Cells
from evalcore.reading.formats.text import Text
from evalcore.tables.vocabulary import meaning

_LARGEST_TEXT = 100_000  # bytes
_TITLE_LINES = 40
_NESTED_LISTS = re.compile(r"\[\s*+(?:\[[\d\s.,e+-]++\][\s,]*+){2,}+\]")
_NAMED_COUNT = re.compile(r"(?i)\b([tf][pn]|(?:true|false) (?:positive|negative)s?) ?[:=] ?(\d+)\b(?!\.\d)")
_CLASSIFICATION_REPORT = re.compile(r"(?:.*\n){0,10}? +precision +recall +f1-score +support")
_COUNTS = re.compile(r"(?:(?: +|\t)\d+)+")


def read_printed_matrix(text: Text) -> Cells | None:
    """None unless the text holds just one."""
    if text.source.size > _LARGEST_TEXT:
        return None
    content = text.head()
    lines = [line.replace("|", " ").rstrip() for line in content.splitlines() if line.strip(" \t-=+|:")]
    bracketed = _bracketed(content)
    grid = bracketed or _wekas(content) or _crosstab(lines) or _four_counts(content) or _block(content)
    if grid is None and _CLASSIFICATION_REPORT.match(content):
        raise InputError(ONLY_METRICS)
    if grid is None:
        return None
    columns = [pa.chunked_array([pa.array(cells, pa.string())]) for cells in zip(*grid[1:], strict=True)]
    return Cells(grid[0], columns, [], None, options=("encoding",), is_from_numpy=bool(bracketed))


def _bracketed(content: str) -> list[list[str]] | None:
    """In a table or in JSON, such lists are more likely scores. So there they must be all that the file holds.

    NumPy prints them without commas, on lines of their own.
    """
    squares = [(match, rows) for match in _NESTED_LISTS.finditer(content) if (rows := _square(match[0]))]
    if len(squares) != 1:
        return None
    ((match, rows),) = squares
    is_numpys = "," not in match[0] and content[: match.start()].endswith("\n")
    if not is_numpys and re.search(r"[{\"]|,.*,", content[: match.start()]):
        return None
    return [[f"column {place + 1}" for place in range(len(rows))], *rows]


def _square(lists: str) -> list[list[str]]:
    rows = [row.replace(",", " ").split() for row in re.findall(r"\[([^][]*)\]", lists)]
    return rows if all(len(row) == len(rows) for row in rows) else []


def _four_counts(content: str) -> list[list[str]] | None:
    counts = _NAMED_COUNT.findall(content)
    return [list(line) for line in zip(*counts, strict=True)] if len(counts) == 4 else None


def _block(content: str) -> list[list[str]] | None:
    """A square of counts with commas, and lines of other results below it."""
    lines = [line.strip() for line in content.splitlines()]
    places = [place for place, line in enumerate(lines) if re.fullmatch(r"\d+(?:, *\d+)+", line)]
    rows = [lines[place].replace(",", " ").split() for place in places]
    if not rows or places[-1] - places[0] != len(rows) - 1 or any(len(row) != len(rows) for row in rows):
        return None
    below = [line for line in lines[places[-1] + 1 :] if line]
    if not below or any(line.count(",") == len(rows) - 1 for line in below):
        return None
    above = [name.strip() for name in lines[places[0] - 1].split(",")] if places[0] else []
    return [above if len(above) == len(rows) else [f"column {place + 1}" for place in range(len(rows))], *rows]


def _wekas(content: str) -> list[list[str]] | None:
    lines = re.findall(r"(?m)^([\d ]++)\| +[a-z]+ = (.*\S)", content) if content.count("<-- classified as") == 1 else []
    rows = [[label, *counts.split()] for counts, label in lines]
    is_square = bool(rows) and all(len(row) == len(rows) + 1 for row in rows)
    return [["actual", *(label for _, label in lines)], *rows] if is_square else None


def _crosstab(lines: list[str]) -> list[list[str]] | None:
    """pandas names the columns' axis beside the header and the rows' below it; R names them above it and beside it."""
    for top, header in enumerate(lines[:-2][:_TITLE_LINES]):
        for has_line_below in (True, False):
            body = _counted_rows(lines[top + 1 + has_line_below :], header)
            if body is None or (has_line_below and _COUNTS.search(lines[top + 1])):
                continue
            labels = [_label(row[0]) for row in body]
            if all(_label(row[0]) != row[0] for row in body):  # the labels name their side
                return [["", *labels], *body]
            beside = " ".join(header.split()).removesuffix(" ".join(labels)).strip()
            above = lines[top - 1].strip() if top else ""
            axes = (lines[top + 1].strip(), beside) if has_line_below else (beside, above)
            return [[" \\ ".join(axes), *labels], *body]
    return None


def _counted_rows(lines: list[str], header: str) -> list[list[str]] | None:
    """The first lines, if each is a label with a count for every label, and the header ends in those labels."""
    if "," in header:
        return None
    for size in range(2, min(len(header.split()), len(lines)) + 1):
        rows = []
        for line in lines[:size]:
            label, *counts = line.rsplit(None, size)
            if len(counts) != size or not all(map(str.isdecimal, counts)):
                break
            rows.append([" ".join(label.split()), *counts])
        labels = " ".join(_label(row[0]) for row in rows)
        bare_header = [word for word in header.split() if meaning(word).role not in ("truth", "prediction")]
        if len(rows) == size and any(
            f" {' '.join(top)}".endswith(f" {labels}") for top in (header.split(), bare_header)
        ):
            return rows
    return None


def _label(text: str) -> str:
    """Without a leading word such as “Actual”."""
    first, _, rest = text.partition(" ")
    return rest if rest and meaning(first).role in ("truth", "prediction") else text
