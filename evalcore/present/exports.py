"""Tables as files to take away."""

import re
from collections.abc import Collection, Iterable, Mapping

import pyarrow as pa

from evalcore.analysis.errors.confusion import Confusion
from evalcore.analysis.errors.row_table import as_csv
from evalcore.present.blocks import TextRows
from evalcore.util.messages import message, worded, worded_throughout
from evalcore.util.wording import exact, number

_FLAGS = message("True"), message("False")
# For export.js, which puts a name and a format in their places.
EXPORT_WORDS = {
    "saveAs": message("Save as"),
    "save": message("Save {name} as {format}", name="{name}", format="{format}"),
}


def table_files(lines: TextRows) -> dict[str, str]:
    """The table's text, by extension."""
    header, *body = worded_throughout(lines)
    table = pa.Table.from_arrays(
        [pa.array([line[n] for line in body], pa.string()) for n in range(len(header))], header
    )
    return {"csv": as_csv(table).decode(), "md": as_markdown(lines)}


def as_markdown(lines: TextRows) -> str:
    header, *body = ([markdown_text(cell) for cell in line] for line in lines)
    return "".join(f"| {' | '.join(line)} |\n" for line in (header, ["---"] * len(header), *body))


def markdown_text(text: str) -> str:
    """Users' text, kept from being read as markup."""
    return re.sub(r"[\\`*_\[\]<>|~&$#@!]", r"\\\g<0>", " ".join(worded(text).split()))


def matrix_lines(confusion: Confusion) -> TextRows:
    body = zip(confusion.labels, confusion.counts.tolist(), strict=False)
    return [
        [message("True class"), *(message("Predicted {label}", label=label) for label in confusion.labels)],
        *([label, *map(exact, row)] for label, row in body),
    ]


def text_lines(table: pa.Table, in_full: Collection[str] = ()) -> TextRows:
    """Numbers are rounded, except in the columns that are wanted `in_full`."""

    def text(cell: object) -> str:
        if cell is None:
            return ""
        return number(cell) if isinstance(cell, float) else str(cell)

    named = zip(table.column_names, table.columns, strict=True)
    columns = [(cells.cast(pa.large_string()) if name in in_full else cells).to_pylist() for name, cells in named]
    return [table.column_names, *(list(map(text, line)) for line in zip(*columns, strict=True))]


def with_messages(lines: TextRows, headings: Iterable[str], own_cells: Mapping[str, Iterable[str]]) -> TextRows:
    """Arrow keeps only the English of evalcore's own `headings` and cells, so their messages are looked up again."""
    own = {heading: heading for heading in headings}
    header, *body = lines
    known = [{cell: cell for cell in (*own_cells.get(name, ()), *_FLAGS)} if name in own else {} for name in header]
    return [
        [own.get(name, name) for name in header],
        *([cells.get(cell, cell) for cells, cell in zip(known, line, strict=True)] for line in body),
    ]
